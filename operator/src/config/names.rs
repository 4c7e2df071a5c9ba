//! Kubernetes' rules for names. What passes them is safe in a URL or a selector as it stands.

use keyq_serve::internal::digest;

use crate::text::excerpt;
use crate::yaml::Entry;

type Checked = Result<String, String>;

fn check(text: &str, valid: bool, what: &str, rule: &str) -> Checked {
    match valid {
        true => Ok(text.to_owned()),
        false => Err(format!("`{}` is not {what}: {rule}", excerpt(text))),
    }
}

/// Letters and digits, with `inner` allowed between them.
fn is_word(text: &str, inner: &str, longest: usize) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric();
    text.len() <= longest
        && text.starts_with(plain)
        && text.ends_with(plain)
        && text.chars().all(|c| plain(c) || inner.contains(c))
}

fn is_lowercase_word(text: &str, inner: &str, longest: usize) -> bool {
    is_word(text, inner, longest) && !text.contains(|c: char| c.is_ascii_uppercase())
}

pub(crate) fn namespace(text: &str) -> Checked {
    let rule = "use up to 63 lower-case letters, digits and dashes";
    check(text, is_lowercase_word(text, "-", 63), "a namespace", rule)
}

pub(super) fn namespace_glob(text: &str) -> Checked {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-*?".contains(c);
    let rule = "use lower-case letters, digits, dashes, `*` and `?`, with one pattern to an item";
    check(text, !text.is_empty() && text.chars().all(allowed), "a namespace pattern", rule)
}

pub(super) fn object(text: &str) -> Checked {
    let valid =
        !text.contains(|c: char| "/%".contains(c) || c.is_control()) && !text.contains("{{");
    check(text, valid, "an object's name", "it takes no namespace, `%` or template")
}

pub(super) fn group(text: &str) -> Checked {
    let valid = text.is_empty() || is_lowercase_word(text, "-.", 253);
    check(text, valid, "an API group", "use a domain in lower case, without the version")
}

pub(super) fn version(text: &str) -> Checked {
    check(text, is_lowercase_word(text, "-", 63), "an API version", "write it like v1 or v2beta1")
}

pub(super) fn kind(text: &str) -> Checked {
    check(text, is_word(text, "-", 63), "a kind", "write it as in a manifest, like ConfigMap")
}

pub(super) fn plural(text: &str) -> Checked {
    check(
        text,
        is_lowercase_word(text, "-", 63),
        "a plural",
        "write it in lower case, like configmaps",
    )
}

pub(crate) fn label_key(text: &str) -> Checked {
    let (prefix, name) = text.split_once('/').unwrap_or(("a", text));
    let valid = is_lowercase_word(prefix, "-.", 253) && is_word(name, "-_.", 63);
    check(text, valid, "a label's key", "write it like app or example.com/app")
}

pub(super) fn label_value(text: &str) -> Checked {
    let rule = "use up to 63 letters and digits, with `-`, `_` or `.` between them";
    check(text, text.is_empty() || is_word(text, "-_.", 63), "a label's value", rule)
}

pub(super) fn field_key(text: &str) -> Checked {
    check(text, is_word(text, "-_.", 253), "a field", "write it like metadata.name")
}

pub(super) fn sentinel(text: &str) -> Checked {
    let rule = "use letters and digits, with `_` or `-` between them";
    check(text, is_word(text, "-_", 63), "a sentinel's name", rule)
}

/// For a value that is compared as it is written.
pub(super) fn warn_of_template(entry: Entry<'_>) {
    if entry.scalar().is_some_and(|text| text.contains("{{")) {
        (entry.warn(format_args!(
            "`{}` takes no template, so this never matches",
            excerpt(entry.name())
        )))
        .help("write the value out, or test it in a gate");
    }
}

/// What a kind allows in a name.
pub(crate) struct Rule {
    longest: usize,
    /// Besides lower-case letters and digits.
    inner: &'static str,
    letter_first: bool,
    /// Upper case and colons too.
    loose: bool,
}

impl Rule {
    pub(crate) fn of(group: &str, kind: &str) -> Self {
        let (longest, inner) = match (group, kind) {
            ("", "Service" | "Namespace") | ("apps", "StatefulSet") => (63, "-"),
            ("batch", "Job") => (63, "-."),
            ("batch", "CronJob") => (52, "-."),
            _ => (253, "-."),
        };
        let letter_first = (group, kind) == ("", "Service");
        Self { longest, inner, letter_first, loose: group == "rbac.authorization.k8s.io" }
    }

    pub(crate) fn allows(&self, name: &str) -> bool {
        if self.loose {
            return name.len() <= self.longest
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c));
        }
        is_lowercase_word(name, self.inner, self.longest)
            && name.split('.').all(|part| is_word(part, "-", self.longest))
            && !(self.letter_first && name.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// A name like `name` that it allows. It ends in a digest, so no two names come to the same.
    /// Children have these names in clusters, so this must never change.
    pub(crate) fn mend(&self, name: &str) -> String {
        let words =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
        if !stem.starts_with(|c: char| c.is_ascii_lowercase()) {
            stem.insert_str(0, "x-");
        }
        // 52 in all leaves room for what the controllers of StatefulSets and CronJobs append.
        stem.truncate(41);
        format!("{}-{}", stem.trim_end_matches('-'), &digest(name)[6..])
    }
}
