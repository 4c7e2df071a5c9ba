//! Why a run failed, in the words of its `Ready` condition and its Event: the cause, then the
//! place, then what to do.

use std::fmt::Display;

use kube::core::Status;

/// An Event's message may have this many bytes.
const LONGEST: usize = 1024;
/// The server quotes a whole pod template where it calls one invalid.
const LONGEST_VALUE: usize = 80;

#[derive(Debug)]
pub(super) struct Fault {
    pub reason: &'static str,
    pub message: String,
}

impl Fault {
    pub fn new(reason: &'static str, message: impl Display) -> Self {
        Self { reason, message: message.to_string() }
    }

    pub fn template(place: &str, why: impl Display) -> Self {
        Self::new("TemplateFailed", format_args!("{place}: {why}"))
    }

    /// A request about `what` failed.
    pub fn request(what: impl Display, error: &kube::Error) -> Self {
        let kube::Error::Api(status) = error else {
            let causes =
                std::iter::successors(Some(error as &dyn std::error::Error), |e| e.source());
            let root = causes.take(16).last().map(ToString::to_string).unwrap_or_default();
            return Self::new(
                "RequestFailed",
                format_args!("{root} ({what}); keyq will try again"),
            );
        };
        // An apply that does not fit the schema is answered with 500.
        let misfit = status.message.strip_prefix("failed to create typed patch object");
        if let Some((_, cause)) = misfit.and_then(|rest| rest.split_once("): ")) {
            let cause = cause.trim_start_matches("errors:").split_whitespace().collect::<Vec<_>>();
            let advice = "correct that field in the configuration";
            return Self::new("Rejected", format_args!("{} ({what}); {advice}", cause.join(" ")));
        }
        let is_final = (400..500).contains(&status.code) && status.code != 429;
        let reason = if is_final { "Rejected" } else { "RequestFailed" };
        Self::new(reason, format_args!("{} ({what}); {}", cause(status), advice(status)))
    }

    /// Its message, with the middle cut out if it is too long for an Event.
    pub fn brief(&self) -> String {
        let message = &self.message;
        if message.len() <= LONGEST {
            return message.clone();
        }
        let start = &message[..message.floor_char_boundary(LONGEST - 300)];
        format!("{start} … {}", &message[message.ceil_char_boundary(message.len() - 290)..])
    }
}

/// The fields that the server found invalid, and its words on each.
pub(super) fn invalid_fields(status: &Status) -> impl Iterator<Item = (&str, &str)> {
    let details = status.details.iter().filter(|_| status.code == 422);
    details.flat_map(|details| &details.causes).map(|cause| (&*cause.field, &*cause.message))
}

pub(super) fn is_immutable(status: &Status) -> bool {
    let words = [
        "immutable",
        "updates to statefulset spec",
        "updates to parameters",
        "updates to provisioner",
        "updates to reclaimPolicy",
        "may not change",
        "may not be changed",
        "cannot change",
    ];
    invalid_fields(status).any(|(_, why)| words.iter().any(|word| why.contains(word)))
}

fn cause(status: &Status) -> String {
    let mut causes: Vec<_> = invalid_fields(status)
        .map(|(field, why)| match field {
            "" | "<nil>" => without_long_value(why),
            _ => format!("{field}: {}", without_long_value(why)),
        })
        .collect();
    causes.dedup();
    match causes.join("; ") {
        causes if !causes.is_empty() => causes,
        _ if status.message.is_empty() => format!("the API server answered {}", status.code),
        _ => status.message.clone(),
    }
}

/// Makes `field is immutable` of `Invalid value: {"a": …}: field is immutable`.
fn without_long_value(why: &str) -> String {
    let Some(rest) = why.strip_prefix("Invalid value: ") else { return why.into() };
    let (mut depth, mut quoted, mut escaped) = (0, false, false);
    let end = rest.bytes().position(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = quoted,
            b'"' => quoted = !quoted,
            b'{' | b'[' | b'(' if !quoted => depth += 1,
            b'}' | b']' | b')' if !quoted => depth -= 1,
            _ => {}
        }
        byte == b':' && depth == 0 && !quoted
    });
    match end.filter(|end| *end > LONGEST_VALUE) {
        Some(end) => rest[end + 1..].trim_start().into(),
        None => why.into(),
    }
}

fn advice(status: &Status) -> &'static str {
    let says = |words| status.message.contains(words);
    match status.code {
        422 if is_immutable(status) => {
            "undo the change, or delete that object for keyq to make anew"
        }
        400 | 413 | 422 => "correct the value in the object or the configuration",
        401 => "renew the operator's credentials",
        403 if says("attempting to grant RBAC permissions") => {
            "give the operator those permissions, or `escalate` and `bind`"
        }
        403 if says(" cannot ") => "apply the roles that `keyq rbac` prints",
        403 => "change the object, or the quota or policy that forbids it",
        404 if says("namespaces ") => "create that namespace",
        404 => "check that its CRD is installed",
        _ => "keyq will try again",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_message_keeps_its_cause_and_its_advice() {
        let brief = Fault::new("Rejected", format!("cause {} advice", "é".repeat(2000))).brief();
        assert!(brief.starts_with("cause") && brief.ends_with("advice") && brief.len() <= LONGEST);
    }
}
