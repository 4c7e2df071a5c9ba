//! The expressions of a configuration: conditions, templates, notes and durations.
//!
//! Each is checked and compiled once, against a [`Scope`] that says which names it may use. It is
//! then evaluated against an [`Input`], straight from the object's JSON text.

mod calendar;
mod condition;
mod field;
mod notes;
mod observed;
#[cfg(feature = "unstable-fuzzing")]
mod probe;
mod reads;
mod regexes;
mod scope;
mod subject;
mod template;
#[cfg(test)]
mod tests;
mod value;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use keyq_kube::Facts;
use keyq_kube::object::Json;
pub(crate) use keyq_serve::internal::{format_duration, parse_duration};

use self::calendar::Calendar;
pub(crate) use self::condition::{CONDITION, Condition};
pub(crate) use self::notes::{NOTES, Notes};
pub(crate) use self::observed::{CARRIED, Extract, Observed};
#[cfg(feature = "unstable-fuzzing")]
pub use self::probe::probe_expressions;
pub(crate) use self::reads::{ANY, How, Read};
pub(crate) use self::scope::{Enrich, Scope};
pub(crate) use self::subject::Subject;
pub(crate) use self::template::{Template, Uses};
pub(crate) use self::value::Value;
use crate::secrets::Secrets;

/// What an expression sees.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    facts: &'a Facts<'a>,
    /// `{"children": …}`, which hides any field of that name in the object.
    children: Option<Json<'a>>,
    /// For clock tests that name no zone of their own.
    zone: Option<&'a TimeZone>,
    /// Told of each value that a template makes from a Secret's.
    secrets: Option<&'a Secrets>,
}

impl<'a> Input<'a> {
    pub fn new(facts: &'a Facts<'a>) -> Self {
        Self { facts, children: None, zone: None, secrets: None }
    }

    /// Makes `.children` the value of that key in the map `children`.
    pub fn with_children(self, children: Json<'a>) -> Self {
        Self { children: Some(children), ..self }
    }

    pub fn with_secrets(self, secrets: &'a Secrets) -> Self {
        Self { secrets: Some(secrets), ..self }
    }

    fn is_in(&self, calendar: &Calendar, zone: Option<&TimeZone>) -> Result<bool, String> {
        let now = Timestamp::try_from(self.facts.now()).map_err(|error| error.to_string())?;
        calendar.contains(now, zone.or(self.zone).unwrap_or(&TimeZone::UTC))
    }
}

impl std::fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Input").field(self.facts.object()).finish()
    }
}

/// The end of a message: the candidate that `word` may be a slip for, or nothing.
fn did_you_mean<'c>(word: &str, candidates: impl Iterator<Item = &'c str>) -> String {
    let near = crate::text::nearest(word, candidates);
    near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}
