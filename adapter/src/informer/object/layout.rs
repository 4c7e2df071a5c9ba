//! The one pass over an object: it notes where the well-known fields are, then copies the text into an [`Object`].

use std::{borrow::Cow, ops::Range};

use super::{
    Error, Json, Object,
    scan::{Scanner, Syntax, unescape},
    spare::Make,
};

macro_rules! fields {
    ($(#[$attribute:meta])* $vis:vis enum $Fields:ident { $($Field:ident = $name:literal $bytes:literal,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis enum $Fields {
            $(#[doc = concat!("`", $name, "`.")] $Field,)*
        }

        impl $Fields {
            const ALL: &[Self] = &[$(Self::$Field),*];

            /// The field's name in JSON.
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$Field => $name,)*
                }
            }

            #[inline]
            pub(crate) fn named(name: &[u8]) -> Option<Self> {
                match name {
                    $($bytes => Some(Self::$Field),)*
                    _ => None,
                }
            }
        }
    };
}

fields! {
    /// A field of `metadata`, for [`Object::meta`].
    #[non_exhaustive]
    pub enum Meta {
        Name = "name" b"name",
        Namespace = "namespace" b"namespace",
        GenerateName = "generateName" b"generateName",
        Uid = "uid" b"uid",
        ResourceVersion = "resourceVersion" b"resourceVersion",
        Generation = "generation" b"generation",
        CreationTimestamp = "creationTimestamp" b"creationTimestamp",
        DeletionTimestamp = "deletionTimestamp" b"deletionTimestamp",
        DeletionGracePeriodSeconds = "deletionGracePeriodSeconds" b"deletionGracePeriodSeconds",
        Labels = "labels" b"labels",
        Annotations = "annotations" b"annotations",
        Finalizers = "finalizers" b"finalizers",
        OwnerReferences = "ownerReferences" b"ownerReferences",
        ManagedFields = "managedFields" b"managedFields",
    }
}

fields! {
    pub(crate) enum Top {
        ApiVersion = "apiVersion" b"apiVersion",
        Kind = "kind" b"kind",
        Spec = "spec" b"spec",
        Status = "status" b"status",
    }
}

impl Top {
    pub fn slot(self) -> usize {
        Meta::ALL.len() + self as usize
    }
}

impl Meta {
    /// What the field must be, unless a value that starts with `first` is that, or null.
    fn objection(self, first: u8) -> Option<&'static str> {
        let (fits, wanted) = match self {
            Self::Generation | Self::DeletionGracePeriodSeconds => {
                (matches!(first, b'-' | b'0'..=b'9'), "a number")
            }
            Self::Labels | Self::Annotations => (first == b'{', "a map"),
            Self::Finalizers | Self::OwnerReferences | Self::ManagedFields => {
                (first == b'[', "a list")
            }
            _ => (first == b'"', "a string"),
        };
        (!fits && first != b'n').then_some(wanted)
    }
}

pub(super) const SLOTS: usize = Meta::ALL.len() + Top::ALL.len();

/// Where a value is, from the object's opening brace. No value ends at 0, so that marks an absent one.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline]
    pub fn range(self) -> Option<Range<usize>> {
        (self.end != 0).then_some(self.start as usize..self.end as usize)
    }
}

/// The `apiVersion` and `kind` for objects that come without, as the items in a list of a built-in kind do.
pub(crate) struct TypeNames([(Top, String); 2]);

impl TypeNames {
    pub fn new(api_version: &str, kind: &str) -> Self {
        let quoted = |text| serde_json::Value::from(text).to_string();
        Self([(Top::ApiVersion, quoted(api_version)), (Top::Kind, quoted(kind))])
    }
}

/// What one pass found in a valid JSON value that ought to be an object.
#[derive(Default)]
pub(crate) struct Layout {
    /// The whole value, in the scanner's input.
    pub extent: Range<usize>,
    spans: [Span; SLOTS],
    /// The `managedFields` member with one of its commas, from the opening brace.
    managed: Range<usize>,
}

impl Layout {
    /// Passes over one value. Only broken JSON fails here, so that the caller can go on past a bad object.
    pub fn scan(scanner: &mut Scanner<'_>) -> Result<Self, Syntax> {
        let mut layout = Self::default();
        if scanner.peek()? != b'{' {
            layout.extent = scanner.value()?;
            return Ok(layout);
        }
        layout.extent.start = scanner.at;
        let mut more = scanner.enter_map()?;
        while more {
            let name = scanner.name()?;
            if *name == *b"metadata" && scanner.peek()? == b'{' {
                layout.scan_metadata(scanner)?;
            } else {
                let value = scanner.value()?;
                if let Some(field) = Top::named(&name) {
                    layout.note(field.slot(), value);
                }
            }
            more = scanner.next_member()?;
        }
        layout.extent.end = scanner.at;
        Ok(layout)
    }

    fn scan_metadata(&mut self, scanner: &mut Scanner<'_>) -> Result<(), Syntax> {
        let mut more = scanner.enter_map()?;
        let first = scanner.at;
        while more {
            let start = scanner.at;
            let field = Meta::named(&scanner.name()?);
            let value = scanner.value()?;
            more = scanner.next_member()?;
            if field == Some(Meta::ManagedFields) {
                let cut = if more { start..scanner.at } else { (start - 1).max(first)..value.end };
                self.managed = cut.start - self.extent.start..cut.end - self.extent.start;
            }
            if let Some(field) = field {
                self.note(field as usize, value);
            }
        }
        Ok(())
    }

    /// The offsets wrap in an object too large for them, which `assemble` refuses.
    #[inline]
    fn note(&mut self, slot: usize, value: Range<usize>) {
        let base = self.extent.start;
        self.spans[slot] =
            Span { start: (value.start - base) as u32, end: (value.end - base) as u32 };
    }

    /// Whether this is the bookmark that ends a streamed list.
    pub fn ends_initial_events(&self, input: &[u8]) -> bool {
        let annotations = self.spans[Meta::Annotations as usize]
            .range()
            .map(|range| &input[self.extent.start..][range]);
        let annotations = annotations.and_then(|raw| str::from_utf8(raw).ok()).map(Json::checked);
        annotations
            .and_then(|all| all.get("k8s.io/initial-events-end"))
            .is_some_and(|value| value.text() == "true")
    }

    /// A field of the metadata, if it is a string and not empty.
    pub fn text<'a>(&self, input: &'a [u8], field: Meta) -> Option<Cow<'a, str>> {
        let raw = input[self.extent.start..].get(self.spans[field as usize].range()?)?;
        let inner =
            raw.strip_prefix(b"\"")?.strip_suffix(b"\"").filter(|inner| !inner.is_empty())?;
        Some(unescape(str::from_utf8(inner).ok()?))
    }

    pub fn build(
        &self,
        input: &[u8],
        managed_fields: bool,
        types: Option<&TypeNames>,
    ) -> Result<Object, Error> {
        self.assemble(input, managed_fields, types, false)
    }

    pub fn assemble<T: Make>(
        &self,
        input: &[u8],
        managed_fields: bool,
        types: Option<&TypeNames>,
        stub: bool,
    ) -> Result<T, Error> {
        if self.extent.len() > 1 << 30 {
            return Err(Error::invalid(None, "it is larger than 1 GiB"));
        }
        let name = self
            .text(input, Meta::Name)
            .ok_or_else(|| Error::invalid(None, "it has no metadata.name"))?;
        let namespace = self.text(input, Meta::Namespace);
        let key = namespace.as_deref().map_or(["", "", &name], |namespace| [namespace, "/", &name]);
        let invalid = |reason: String| Error::invalid(Some(key.concat()), reason);
        let json = simdutf8::compat::from_utf8(&input[self.extent.clone()])
            .map_err(|cause| invalid(cause.to_string()))?;
        for &field in Meta::ALL {
            let first =
                self.spans[field as usize].range().map(|range| json.as_bytes()[range.start]);
            if let Some(wanted) = first.and_then(|first| field.objection(first)) {
                return Err(invalid(format!("metadata.{} is not {wanted}", field.name())));
            }
        }

        let mut spans = self.spans;
        let cut =
            if managed_fields || self.managed.is_empty() { 1..1 } else { self.managed.clone() };
        if !cut.is_empty() {
            spans[Meta::ManagedFields as usize] = Span::default();
        }
        let missing = types
            .iter()
            .flat_map(|types| &types.0)
            .filter(|(field, _)| self.spans[field.slot()].end == 0);
        let added: usize =
            missing.clone().map(|(field, value)| field.name().len() + value.len() + 4).sum();
        for span in spans.iter_mut().filter(|span| span.end != 0) {
            let removed = if span.start as usize >= cut.end { cut.len() as u32 } else { 0 };
            *span = Span {
                start: span.start + added as u32 - removed,
                end: span.end + added as u32 - removed,
            };
        }

        let key_start = json.len() + added - cut.len();
        let name_start = key_start + key[0].len() + key[1].len();
        Ok(T::make(name_start + name.len(), |inner| {
            let text = &mut inner.text;
            text.push('{');
            for (field, value) in missing {
                text.extend(["\"", field.name(), "\":", value, ","]);
                let end = text.len() - 1;
                spans[field.slot()] = Span { start: (end - value.len()) as u32, end: end as u32 };
            }
            text.extend([&json[1..cut.start], &json[cut.end..]]);
            text.extend(key);
            (inner.key_start, inner.name_start) = (key_start as u32, name_start as u32);
            (inner.spans, inner.stub) = (spans, stub);
        }))
    }
}
