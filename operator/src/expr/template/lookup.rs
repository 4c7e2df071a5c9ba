//! Looks into the object from inside a loop.
//!
//! The object is JSON text, so finding a key means reading up to it. In a loop that would cost the
//! object's size for each item. So each large list or map is read once, and its parts are kept.

use std::borrow::Cow;
use std::collections::HashMap;

use keyq_kube::object::{Json, Kind};

use crate::expr::value::Value;

/// Anything shorter is quicker to read again.
const LARGE: usize = 256;

#[derive(Default)]
pub(super) struct Lookup<'a> {
    top: HashMap<String, Value<'a>>,
    /// By the address of their text.
    parts: HashMap<usize, Parts<'a>>,
    /// How much has been read since this was last taken.
    pub bytes: usize,
}

struct Parts<'a> {
    items: Vec<Json<'a>>,
    entries: HashMap<Cow<'a, str>, Json<'a>>,
}

impl<'a> Lookup<'a> {
    fn parts(&mut self, of: &Value<'a>) -> Option<&Parts<'a>> {
        let Value::Json(json) = of else { return None };
        let text = Some(json.raw()).filter(|text| text.len() >= LARGE)?;
        Some(self.parts.entry(text.as_ptr().addr()).or_insert_with(|| {
            self.bytes += text.len();
            Parts { items: json.items().collect(), entries: json.entries().collect() }
        }))
    }

    /// What stands under `key`, if anything does and `of` is worth keeping.
    pub fn find(&mut self, of: &Value<'a>, key: &str) -> Option<Value<'a>> {
        if let Value::Root(_) = of {
            if !self.top.contains_key(key) {
                self.bytes += of.size();
                self.top.insert(key.into(), of.index(&key.into()).ok()?);
            }
            return self.top.get(key).cloned();
        }
        let parts = self.parts(of)?;
        match of {
            Value::Json(list) if list.kind() == Kind::Array => {
                parts.items.get(key.parse::<usize>().ok()?).map(|item| (*item).into())
            }
            _ => Some(parts.entries.get(key).map_or(Value::Missing, |found| (*found).into())),
        }
    }

    pub fn length(&mut self, of: &Value<'a>) -> Option<usize> {
        self.parts(of).map(|parts| parts.items.len() + parts.entries.len())
    }
}
