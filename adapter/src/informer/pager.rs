//! One list, a page at a time.

use kube::api::VersionMatch;

use super::{
    error::Fault,
    event::Page,
    request::{Endpoint, Paging},
};
use crate::object::{Error, Object, Unshared, layout::Layout};

/// How many texts are copied before anything else is allocated. An object that grows leaves a hole too small for its
/// like, and such holes are of use only if they can join. A small block between each two texts would prevent that.
const SIDE_BY_SIDE: usize = 256;

/// Follows the continue tokens of a list.
pub(super) struct Pager {
    paging: Paging,
    /// That of the first page, which the later ones are a snapshot at.
    version: Option<String>,
    done: bool,
}

/// The items of one page, not yet copied.
pub(super) struct Items {
    pub bytes: Vec<u8>,
    pub layouts: Vec<Layout>,
}

impl Items {
    pub fn objects(&self, endpoint: &Endpoint) -> impl Iterator<Item = Result<Object, Error>> {
        let (managed_fields, types) = (endpoint.detail.managed_fields, &*endpoint.types);
        self.layouts.chunks(SIDE_BY_SIDE).flat_map(move |items| {
            let text =
                |item: &Layout| item.assemble(&self.bytes, managed_fields, Some(types), false);
            let texts: Vec<Result<Unshared, Error>> = items.iter().map(text).collect();
            texts.into_iter().map(|text| text.map(Object::from))
        })
    }
}

impl Pager {
    /// A list of what the server has now. Only a watch's very first may be `stale`: a later one would take the cache
    /// back in time.
    pub fn new(endpoint: &Endpoint, stale: bool) -> Self {
        let at = stale.then_some((0, VersionMatch::NotOlderThan));
        let paging = Paging { limit: endpoint.source.config.page_size, token: None, at };
        Self { paging, version: None, done: false }
    }

    /// A list of what the server had at exactly this version.
    pub fn at(endpoint: &Endpoint, version: u64) -> Self {
        let mut pager = Self::new(endpoint, false);
        pager.paging.at = Some((version, VersionMatch::Exact));
        pager
    }

    /// Begins again, for everything in one answer, if `fault` says that a token has expired. A list that is too slow for
    /// the server's history would expire every time.
    pub fn starts_over(&mut self, fault: &Fault) -> bool {
        let expired = fault.code() == Some(410) && self.paging.token.is_some();
        if expired {
            (self.paging.limit, self.paging.token, self.version) = (None, None, None);
        }
        expired
    }

    pub async fn next(&mut self, endpoint: &Endpoint) -> Result<Option<Items>, Fault> {
        if self.done {
            return Ok(None);
        }
        let bytes = endpoint.page(&self.paging).await?;
        let Page { items, version, token } = Page::scan(&bytes).map_err(Fault::Garbled)?;
        self.version = Some(self.version.take().or(version).ok_or(Fault::NoVersion)?);
        (self.done, self.paging.token) = (token.is_none(), token);
        Ok(Some(Items { bytes, layouts: items }))
    }

    /// The version that the list is at, once it has had a page.
    pub fn into_version(self) -> String {
        self.version.unwrap_or_default()
    }
}
