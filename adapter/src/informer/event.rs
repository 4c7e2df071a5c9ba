//! The two things that an API server sends: watch events and pages of a list.

use kube::core::Status;

use crate::object::{
    Error, Json, Meta, Object,
    layout::{Layout, TypeNames},
    scan::{Scanner, Syntax},
};

/// One event of a watch.
pub(super) enum Event {
    /// An object appeared.
    Added(Object),
    /// An object changed.
    Modified(Object),
    /// An object is gone. This is its last state.
    Deleted(Object),
    /// Nothing more happened up to this resource version.
    Bookmark(String),
    /// The server ends the watch.
    Error(Box<Status>),
}

/// A watch event whose JSON is valid, and whose object is not yet copied.
pub(super) struct Envelope<'a> {
    /// The `type`, in its quotes.
    pub verb: &'a [u8],
    pub object: Option<Layout>,
}

impl<'a> Envelope<'a> {
    pub fn scan(scanner: &mut Scanner<'a>, input: &'a [u8]) -> Result<Self, Syntax> {
        let mut envelope = Self { verb: b"", object: None };
        let mut more = scanner.enter_map()?;
        while more {
            match &*scanner.name()? {
                b"type" => envelope.verb = &input[scanner.value()?],
                b"object" => envelope.object = Some(Layout::scan(scanner)?),
                _ => _ = scanner.value()?,
            }
            more = scanner.next_member()?;
        }
        Ok(envelope)
    }

    pub fn open(
        &self,
        input: &[u8],
        managed_fields: bool,
        types: Option<&TypeNames>,
    ) -> Result<Event, Error> {
        let layout = self
            .object
            .as_ref()
            .ok_or_else(|| Error::invalid(None, "the watch event has no `object`"))?;
        let object = || layout.build(input, managed_fields, types);
        match self.verb {
            b"\"MODIFIED\"" => object().map(Event::Modified),
            b"\"ADDED\"" => object().map(Event::Added),
            b"\"DELETED\"" => object().map(Event::Deleted),
            b"\"BOOKMARK\"" => Ok(Event::Bookmark(
                layout.text(input, Meta::ResourceVersion).unwrap_or_default().into(),
            )),
            b"\"ERROR\"" => serde_json::from_slice(&input[layout.extent.clone()])
                .map(Event::Error)
                .map_err(|cause| {
                    Error::invalid(None, format!("the ERROR event holds no Status: {cause}"))
                }),
            b"" => Err(Error::invalid(None, "the watch event has no `type`")),
            other => {
                let found = String::from_utf8_lossy(&other[..other.len().min(40)]);
                let known = "ADDED, MODIFIED, DELETED, BOOKMARK or ERROR";
                Err(Error::invalid(
                    None,
                    format!("the watch event's `type` is {found}, not {known}"),
                ))
            }
        }
    }
}

/// One page of a list whose JSON is valid, and whose items are not yet copied.
#[derive(Default)]
pub(super) struct Page {
    pub items: Vec<Layout>,
    pub version: Option<String>,
    /// What to ask for the next page with.
    pub token: Option<String>,
}

impl Page {
    pub fn scan(input: &[u8]) -> Result<Self, Error> {
        let (mut page, mut has_items) = (Self::default(), false);
        let mut scanner = Scanner::new(input);
        let mut more = scanner.enter_map()?;
        while more {
            let name = scanner.name()?;
            has_items |= *name == *b"items";
            match &*name {
                b"items" if scanner.peek()? != b'n' => {
                    let mut more = scanner.enter_list()?;
                    while more {
                        page.items.push(Layout::scan(&mut scanner)?);
                        more = scanner.next_item()?;
                    }
                }
                b"metadata" => {
                    let text = String::from_utf8_lossy(&input[scanner.value()?]);
                    let metadata = Json::parse(&text)?;
                    let field = |name| {
                        Some(metadata.get(name)?.as_str()?.into_owned())
                            .filter(|text| !text.is_empty())
                    };
                    (page.version, page.token) = (field("resourceVersion"), field("continue"));
                }
                _ => _ = scanner.value()?,
            }
            more = scanner.next_member()?;
        }
        scanner.end()?;
        // Taking any other answer for an empty list would delete every object.
        if has_items {
            Ok(page)
        } else {
            Err(Error::invalid(None, "the answer to a list has no `items`"))
        }
    }
}
