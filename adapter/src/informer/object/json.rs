use std::borrow::Cow;

use serde::Deserialize;

use super::{
    Error, Path,
    scan::{Scanner, unescape},
};

/// A view of one valid JSON value. Reading it allocates only for a string with escapes.
///
/// `==` compares meaning: white space, the order of a map's keys and the spelling of strings and numbers never count.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a>(&'a str);

/// The six kinds of JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "JSON has no other kinds")]
pub enum Kind {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool,
    /// A number.
    Number,
    /// A string.
    String,
    /// A list.
    Array,
    /// A map.
    Object,
}

impl<'a> Json<'a> {
    /// Checks that `text` is one JSON value.
    ///
    /// ```
    /// use keyq_kube::object::Json;
    ///
    /// assert!(Json::parse(r#"{"a": 1, "b": 2}"#)? == Json::parse(r#"{"b":2,"a":1.0}"#)?);
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    ///
    /// # Errors
    /// If it is not. The error has the offset.
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        let mut scanner = Scanner::new(text.as_bytes());
        let value = scanner.value()?;
        scanner.end()?;
        Ok(Self(&text[value]))
    }

    /// `text` has passed the scanner, and has no white space around it.
    #[inline]
    pub(super) fn checked(text: &'a str) -> Self {
        Self(text)
    }

    /// The value as it is written.
    #[inline]
    pub fn raw(self) -> &'a str {
        self.0
    }

    /// What kind of value it is.
    #[inline]
    pub fn kind(self) -> Kind {
        match self.0.as_bytes()[0] {
            b'n' => Kind::Null,
            b't' | b'f' => Kind::Bool,
            b'"' => Kind::String,
            b'[' => Kind::Array,
            b'{' => Kind::Object,
            _ => Kind::Number,
        }
    }

    /// Whether it is `null`.
    #[inline]
    pub fn is_null(self) -> bool {
        self.kind() == Kind::Null
    }

    /// Whether it is `null`, `[]` or `{}`.
    pub fn is_empty(self) -> bool {
        match self.kind() {
            Kind::Null => true,
            Kind::Array | Kind::Object => self.0[1..].trim_ascii_start().len() == 1,
            _ => false,
        }
    }

    /// A string's text.
    #[inline]
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        (self.kind() == Kind::String).then(|| unescape(self.between_quotes()))
    }

    /// A number that is written as an integer and fits.
    pub fn as_i64(self) -> Option<i64> {
        self.0.parse().ok()
    }

    /// Any number.
    pub fn as_f64(self) -> Option<f64> {
        self.0.parse().ok()
    }

    /// A boolean.
    pub fn as_bool(self) -> Option<bool> {
        self.0.parse().ok()
    }

    /// A string's text, empty text for `null`, and any other value as it is written.
    ///
    /// ```
    /// use keyq_kube::object::Json;
    ///
    /// let list = Json::parse(r#"["a", null, 1.50]"#)?;
    /// assert!(list.items().map(Json::text).eq(["a", "", "1.50"]));
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    pub fn text(self) -> Cow<'a, str> {
        self.as_str().unwrap_or(Cow::Borrowed(if self.is_null() { "" } else { self.0 }))
    }

    /// A map's value for `key`.
    ///
    /// ```
    /// use keyq_kube::object::Json;
    ///
    /// let spec = Json::parse(r#"{"ports": [80, 443]}"#)?;
    /// assert_eq!(spec.get("ports").and_then(|ports| ports.index(0)).and_then(Json::as_i64), Some(80));
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    pub fn get(self, key: &str) -> Option<Self> {
        let mut scanner = Scanner::new(self.0.as_bytes());
        let mut more = scanner.enter_map().ok()?;
        while more {
            let (name, value) = (scanner.name().ok()?, scanner.value().ok()?);
            if *name == *key.as_bytes() {
                return Some(Self(&self.0[value]));
            }
            more = scanner.next_member().ok()?;
        }
        None
    }

    /// A list's item, counted from 0.
    pub fn index(self, index: usize) -> Option<Self> {
        self.items().nth(index)
    }

    /// The value at `path`.
    pub fn at(self, path: &Path) -> Option<Self> {
        path.follow(self, 0)
    }

    /// A map's entries as they are written; none for any other value.
    ///
    /// ```
    /// use keyq_kube::object::Json;
    ///
    /// let labels = Json::parse(r#"{"tier": "front", "app": "web"}"#)?;
    /// assert!(labels.entries().map(|(key, _)| key).eq(["tier", "app"]));
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    pub fn entries(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let mut scanner = Scanner::new(self.0.as_bytes());
        let mut more = scanner.enter_map().unwrap_or(false);
        std::iter::from_fn(move || {
            more.then_some(())?;
            scanner.peek().ok()?;
            let start = scanner.at + 1;
            let name = match scanner.name().ok()? {
                Cow::Borrowed(name) => Cow::Borrowed(&self.0[start..start + name.len()]),
                Cow::Owned(name) => Cow::Owned(String::from_utf8(name).ok()?),
            };
            let value = scanner.value().ok()?;
            more = scanner.next_member().ok()?;
            Some((name, Self(&self.0[value])))
        })
    }

    /// A list's items; none for any other value.
    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        let mut scanner = Scanner::new(self.0.as_bytes());
        let mut more = scanner.enter_list().unwrap_or(false);
        std::iter::from_fn(move || {
            more.then_some(())?;
            let value = scanner.value().ok()?;
            more = scanner.next_item().ok()?;
            Some(Self(&self.0[value]))
        })
    }

    /// Decodes this value alone.
    ///
    /// ```
    /// use keyq_kube::object::Json;
    ///
    /// assert_eq!(Json::parse("[80, 443]")?.decode::<Vec<u16>>()?, [80, 443]);
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    ///
    /// # Errors
    /// If the value does not fit `T`.
    pub fn decode<T: Deserialize<'a>>(self) -> Result<T, serde_json::Error> {
        serde_json::from_str(self.0)
    }

    /// The value must be a string.
    #[inline]
    pub(super) fn between_quotes(self) -> &'a str {
        &self.0[1..self.0.len() - 1]
    }
}
