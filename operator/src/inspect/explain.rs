//! `keyq explain`: why was this object reconciled, or not?

use keyq_serve::internal::report::{EXPLAIN, Explanation, Seen};

use super::{Remote, age, table};
use crate::text::Escaped;

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The object: NAMESPACE/NAME, or NAME alone if it is cluster-scoped
    #[arg(value_name = "NAMESPACE/NAME")]
    key: String,
    #[command(flatten)]
    remote: Remote,
}

pub(crate) async fn run(arguments: &Arguments) -> Result<String, String> {
    let key: String = form_urlencoded::byte_serialize(arguments.key.as_bytes()).collect();
    let mut answers: Vec<Explanation> =
        arguments.remote.ask(&format!("{EXPLAIN}?key={key}")).await?;
    // Controllers of other kinds have nothing to say, unless nobody has.
    let concerned = |answer: &Explanation| {
        let is_blocked = !answer.waiting_for.is_empty() || answer.blocked_by.is_some();
        answer.cached || !answer.recent.is_empty() || is_blocked
    };
    if answers.iter().any(concerned) {
        answers.retain(concerned);
    }
    let sections: Vec<_> = answers.iter().map(|answer| section(&arguments.key, answer)).collect();
    Ok(sections.join("\n"))
}

fn section(key: &str, answer: &Explanation) -> String {
    let heading = format!("{key} in controller {}: {}", answer.controller, verdict(key, answer));
    let mut text = format!("{}\n", Escaped(&heading));
    if let Some(why) = &answer.blocked_by {
        text += &format!("  the controller is not ready: {}\n", Escaped(why));
    }
    if !answer.recent.is_empty() {
        let titles = ["AGO", "OUTCOME", "TIMES", "CAUSE", "EVENT", "TRUE SENTINELS", "REASON"];
        let mut rows = vec![titles.map(String::from).to_vec()];
        rows.extend(answer.recent.iter().map(row));
        text += &table("  ", &rows);
    }
    text
}

fn row(seen: &Seen) -> Vec<String> {
    let Seen { seconds_ago, times, outcome, cause, event_id, sentinels, reason } = seen.clone();
    let event = if event_id == 0 { "-".into() } else { event_id.to_string() };
    let sentinels = if sentinels.is_empty() { "-".into() } else { sentinels };
    vec![age(seconds_ago), outcome, times.to_string(), cause, event, sentinels, reason]
}

/// The first thing in the object's way, in the order in which it would meet them.
fn verdict(key: &str, answer: &Explanation) -> String {
    let Explanation { watches, attempts, pending, .. } = answer;
    if !answer.waiting_for.is_empty() {
        return format!("nothing runs before the first list of {}", answer.waiting_for.join("; "));
    }
    if answer.running {
        return "a reconcile is running now".into();
    }
    if !answer.cached && *pending == 0 {
        let absent =
            format!("it is not in the cache: it does not exist, or is not among {watches}");
        return match (key.contains('/'), answer.namespaced) {
            (false, Some(true)) => format!(
                "its objects have namespaces, so give NAMESPACE/NAME (it watches {watches})"
            ),
            (false, None) => format!("{absent}; if it has a namespace, give NAMESPACE/NAME"),
            _ => absent,
        };
    }
    if let Some(why) = &answer.not_owned {
        return why.clone();
    }
    if answer.backing_off {
        return format!("waiting for a retry (failures in a row: {attempts})");
    }
    if answer.deferred {
        return "deferred by its reconciler, or until the caches show its last run's writes".into();
    }
    if answer.capped {
        return format!("its group has all of maxWorkersPerGroup (items pending: {pending})");
    }
    if *pending > 0 {
        return format!("waiting for a worker (items pending: {pending})");
    }
    let last = match answer.recent.last() {
        None => "its outcomes are too old to be on record".into(),
        Some(Seen { outcome, cause, reason, seconds_ago, .. }) => {
            let colon = if reason.is_empty() { "" } else { ": " };
            let outcome = if outcome == "failed" { "failed" } else { &format!("was {outcome}") };
            let cause = if cause == "watch" { "event from a watch" } else { cause };
            format!("its last {cause} {outcome} {} ago{colon}{reason}", age(*seconds_ago))
        }
    };
    format!("{}; {last}", if answer.timer { "a later run is scheduled" } else { "idle" })
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn the_verdict_names_the_first_thing_in_the_objects_way() {
        let gated =
            json!([{"outcome": "gated", "cause": "update", "reason": "no\n", "secondsAgo": 3}]);
        let watched =
            json!([{"outcome": "failed", "cause": "watch", "reason": "", "secondsAgo": 1}]);
        for (answer, expected) in [
            (json!({"waitingFor": ["webs: forbidden"]}), "the first list of webs: forbidden"),
            (json!({"watches": "webs in shop"}), "or is not among webs in shop"),
            (json!({"cached": true, "notOwned": "standing by"}), ": standing by"),
            (json!({"pending": 1, "backingOff": true, "attempts": 4}), "in a row: 4"),
            (json!({"pending": 1, "deferred": true}), "deferred by its reconciler"),
            (json!({"pending": 1, "capped": true}), "all of maxWorkersPerGroup"),
            (json!({"cached": true, "pending": 2}), "waiting for a worker"),
            (json!({"cached": true, "recent": gated}), "last update was gated 3s ago: no\\n"),
            (json!({"cached": true, "recent": watched}), "last event from a watch failed 1s ago"),
        ] {
            let text = section("shop/web", &from_value(answer).unwrap());
            assert!(text.lines().next().unwrap().contains(expected), "{text}");
        }
    }

    #[test]
    fn what_blocks_the_controller_is_shown_even_for_an_object_that_it_has_not_seen() {
        let answer = from_value(json!({"blockedBy": "a watch is failing; webs\n"})).unwrap();
        assert!(section("shop/web", &answer).ends_with("not ready: a watch is failing; webs\\n\n"));
    }

    #[test]
    fn a_bare_name_is_asked_for_its_namespace_unless_the_kind_has_none() {
        for (key, namespaced, asks) in [
            ("web", Some(true), true),
            ("web", None, true),
            ("web", Some(false), false),
            ("shop/web", Some(true), false),
        ] {
            let text = verdict(key, &Explanation { namespaced, ..Explanation::default() });
            assert_eq!(text.contains("give NAMESPACE/NAME"), asks, "{text}");
        }
    }
}
