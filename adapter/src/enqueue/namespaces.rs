//! The namespace filter.

use wildmatch::WildMatch;

use super::Filter;
use crate::informer::object::Object;

/// Globs with `*` and `?`. A restriction wins, and objects of cluster scope always pass.
#[derive(Clone, Debug, Default)]
pub(crate) struct Namespaces {
    pub allowed: Vec<WildMatch>,
    pub restricted: Vec<WildMatch>,
}

impl Namespaces {
    #[inline]
    pub fn check<'a>(&self, primary: &'a Object) -> Result<(), Filter<'a>> {
        let Some(namespace) = primary.namespace() else { return Ok(()) };
        let any = |globs: &[WildMatch]| globs.iter().any(|glob| glob.matches(namespace));
        if any(&self.restricted) {
            Err(Filter::NamespaceRestricted(namespace))
        } else if self.allowed.is_empty() || any(&self.allowed) {
            Ok(())
        } else {
            Err(Filter::NamespaceNotAllowed(namespace))
        }
    }
}
