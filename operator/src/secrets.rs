//! Keeps the values of Secrets out of messages.
//!
//! keyq's own complaints about an expression that reads a Secret lose all that they quote
//! ([`without_values`]). Text from elsewhere, such as the API server's, is searched for the values
//! that the run has handled ([`Secrets::hide`]).

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use k8s_openapi::ByteString;
use keyq_kube::object::Object;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value as Json;

/// What stands in a value's place.
pub(crate) const HIDDEN: &str = "[hidden]";

/// Where a Secret holds its values. kubectl keeps a copy of them in that annotation.
pub(crate) const PLACES: [&[&str]; 3] = [
    &["data"],
    &["stringData"],
    &["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"],
];

/// Any run of this many bytes of a value is hidden, so a value that was cut or escaped is too.
const RUN: usize = 8;

/// The values that one reconcile has handled. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Arc<Mutex<Known>>);

#[derive(Default)]
struct Known {
    /// Secrets, which are decoded only if there is a message to search.
    objects: Vec<Object>,
    values: Vec<String>,
    are_copied_out: bool,
}

impl Secrets {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes the values of `object`, if it is a Secret.
    pub fn note_object(&self, object: &Object) {
        if object.kind() == "Secret" && object.api_version() == "v1" {
            self.known().objects.push(object.clone());
        }
    }

    /// Notes each text and number in `value`.
    pub fn note(&self, value: &Json) {
        match value {
            Json::String(text) => self.known().values.push(text.clone()),
            Json::Number(number) => self.known().values.push(number.to_string()),
            Json::Array(items) => items.iter().for_each(|item| self.note(item)),
            Json::Object(fields) => fields.values().for_each(|field| self.note(field)),
            _ => {}
        }
    }

    /// Notes that a child which is no Secret holds one of the values.
    pub fn note_copy(&self) {
        self.known().are_copied_out = true;
    }

    /// Whether a value may come back through any child.
    pub fn are_copied_out(&self) -> bool {
        self.known().are_copied_out
    }

    /// `message` without any noted value, in base64 or plain, in upper or lower case.
    pub fn hide(&self, message: &str) -> String {
        let known = self.known();
        if known.objects.is_empty() && known.values.is_empty() {
            return message.into();
        }
        let lower = message.to_ascii_lowercase();
        let mut search = Search::new(&lower);
        let data = known.objects.iter().filter_map(|secret| secret.root().get("data"));
        let stored = data.flat_map(|data| data.entries()).map(|(_, value)| value.text());
        for value in stored.chain(known.values.iter().map(Into::into)) {
            search.mark(&value);
            if let Ok(ByteString(plain)) = ByteString::deserialize(Json::from(value)) {
                search.mark(&String::from_utf8_lossy(&plain));
            }
        }
        let (mut shown, mut hiding) = (String::new(), false);
        for (at, character) in message.char_indices() {
            let hidden = search.marked[at..at + character.len_utf8()].contains(&true);
            match (hidden, std::mem::replace(&mut hiding, hidden)) {
                (true, true) => {}
                (true, false) => shown.push_str(HIDDEN),
                (false, _) => shown.push(character),
            }
        }
        shown
    }
}

/// Finds values in one message, in time that grows with their lengths added, not multiplied.
struct Search<'m> {
    message: &'m str,
    /// Where each run of the message starts, until it is found.
    runs: HashMap<&'m [u8], Vec<usize>>,
    marked: Vec<bool>,
}

impl<'m> Search<'m> {
    fn new(message: &'m str) -> Self {
        let mut runs: HashMap<_, Vec<_>> = HashMap::new();
        for (at, run) in message.as_bytes().windows(RUN).enumerate() {
            runs.entry(run).or_default().push(at);
        }
        Self { message, runs, marked: vec![false; message.len()] }
    }

    fn mark(&mut self, value: &str) {
        let value = value.to_ascii_lowercase();
        let escaped = Json::from(value.as_str()).to_string();
        for form in [value.trim(), &escaped[1..escaped.len() - 1]] {
            for run in form.as_bytes().windows(RUN) {
                for at in self.runs.remove(run).unwrap_or_default() {
                    self.marked[at..at + RUN].fill(true);
                }
            }
            if (1..RUN).contains(&form.len()) {
                self.mark_word(form);
            }
        }
    }

    /// A short value counts only where it stands alone, or `a` would wipe out the message.
    fn mark_word(&mut self, word: &str) {
        for (at, _) in self.message.match_indices(word) {
            let (before, after) = (&self.message[..at], &self.message[at + word.len()..]);
            if !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
            {
                self.marked[at..at + word.len()].fill(true);
            }
        }
    }
}

/// One of keyq's own complaints, without the texts and numbers that it quotes.
pub(crate) fn without_values(complaint: &str) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\]|\\.)*"|`[^`]*`|-?(?-u:\b)[0-9][0-9.]*"#).expect("it is valid")
    });
    QUOTED.replace_all(complaint, HIDDEN).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_hidden_however_the_message_spells_it() {
        let secrets = Secrets::default();
        let data = json!({"long": ByteString("correct \"horse\"\nbattery".into()), "pin": "NDIx"});
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": data});
        secrets.note_object(&Object::from_value(&secret).unwrap());
        secrets.note(&json!({"derived": ["pé", ""]}));
        for (message, shown) in [
            (r#"bad: "correct \"horse\"\nbattery"."#, r#"bad: "[hidden]"."#),
            ("cut: CORRECT \"HO…", "cut: [hidden]…"),
            ("Y29ycmVjdCAiaG9yc2UiCmJhdHRlcnk= is long", "[hidden] is long"),
            ("421, NDIx and pé, not 4210", "[hidden], [hidden] and [hidden], not 4210"),
        ] {
            assert_eq!(secrets.hide(message), shown);
        }
    }

    #[test]
    fn a_complaint_keeps_its_words_and_loses_its_values() {
        let complaint = r#"note a1: div: -1.5 and "a\"b" give no `c`"#;
        assert_eq!(
            without_values(complaint),
            "note a1: div: [hidden] and [hidden] give no [hidden]"
        );
    }
}
