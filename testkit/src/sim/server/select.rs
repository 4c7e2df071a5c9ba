//! Label and field selectors.

use serde_json::Value;

use super::{Call, Refusal};
use crate::sim::world::Place;

/// The objects that a list or a watch asks for.
pub(super) struct Selection {
    pub collection: Place,
    terms: Vec<Term>,
}

struct Term {
    path: Vec<String>,
    /// The values that match. `None` is any value.
    values: Option<Vec<String>>,
    negated: bool,
}

impl Selection {
    pub fn of(call: &Call, collection: Place) -> Result<Self, Refusal> {
        let mut terms = Vec::new();
        for (parameter, of_labels) in [("labelSelector", true), ("fieldSelector", false)] {
            let (selector, mut in_brackets) =
                (call.parameter(parameter).unwrap_or_default(), false);
            let ends_term = |c| {
                in_brackets = (in_brackets || c == '(') && c != ')';
                c == ',' && !in_brackets
            };
            for text in selector.split(ends_term).map(str::trim).filter(|text| !text.is_empty()) {
                let bad = || {
                    Refusal::new(
                        400,
                        "BadRequest",
                        format!("cannot parse the selector {selector:?}"),
                    )
                };
                terms.push(Term::parse(text, of_labels).ok_or_else(bad)?);
            }
        }
        Ok(Self { collection, terms })
    }

    pub fn takes(&self, place: &Place, object: &Value) -> bool {
        self.collection.contains(place) && self.terms.iter().all(|term| term.holds(object))
    }
}

impl Term {
    fn parse(text: &str, of_labels: bool) -> Option<Self> {
        let (key, values, negated) = if let Some((key, value)) = text.split_once('=') {
            (key.trim_end_matches('!'), Some(value.trim_start_matches('=')), key.ends_with('!'))
        } else if let Some((head, values)) = text.split_once('(') {
            let (key, verb) = head.trim().split_once(' ')?;
            let negated = ["in", "notin"].iter().position(|known| *known == verb.trim())? == 1;
            (key, Some(values.strip_suffix(')')?), negated)
        } else {
            (text.trim_start_matches('!'), None, text.starts_with('!'))
        };
        let key = Some(key.trim()).filter(|key| !key.is_empty() && !key.contains(' '))?;
        let path =
            if of_labels { vec!["metadata", "labels", key] } else { key.split('.').collect() };
        Some(Self {
            path: path.into_iter().map(Into::into).collect(),
            values: values
                .map(|values| values.split(',').map(|value| value.trim().into()).collect()),
            negated,
        })
    }

    fn holds(&self, object: &Value) -> bool {
        let found = self.path.iter().fold(object, |value, key| &value[key]);
        let text = found.as_str().map_or_else(|| found.to_string(), Into::into);
        let matches =
            !found.is_null() && self.values.as_ref().is_none_or(|values| values.contains(&text));
        matches != self.negated
    }
}
