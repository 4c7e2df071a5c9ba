//! A simulation's steps: as text, and as drawn from bytes.

use std::fmt;

use serde_json::Value;

/// Something that goes wrong in a [`Simulation`](crate::Simulation), with the steps that stand for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// `delete a` asks for an object's deletion. `recreate a` also makes a new one of that name at once.
    Deletions,
    /// After `slow`, each write and each read of one object waits, and so keeps its worker busy.
    /// `answer` serves the oldest of them. `fast` serves all, and ends the fault.
    SlowRequests,
    /// After `lag primary` or `lag others`, the watches of those kinds hear nothing, and so their caches
    /// go stale. `catch-up` delivers what they missed, all at once. So do 20 requests with no pause.
    StaleReads,
    /// `relist` makes every watch lose its place and list again, which takes 10 seconds. Events that it
    /// had not yet heard are never delivered.
    Relists,
    /// `fail-write 1` has the operator's next write refused, and `fail-write 2` the one after that.
    FailedWrites,
    /// `lose-reply 1` has the operator's next write carried out, but answered with a timeout.
    LostReplies,
    /// `restart` drops the operator and all its tasks, wherever they are, and starts it again.
    Restarts,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    Create(String),
    /// An object's name, and the edit's.
    Edit(String, String),
    Delete(String),
    Recreate(String),
    Slow,
    Answer,
    Fast,
    LagPrimary,
    LagOthers,
    CatchUp,
    Relist,
    FailWrite(u32),
    LoseReply(u32),
    Restart,
    /// In seconds.
    Wait(u32),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Step::Create(name) => write!(f, "create {name}"),
            Step::Edit(name, edit) => write!(f, "edit {name} {edit}"),
            Step::Delete(name) => write!(f, "delete {name}"),
            Step::Recreate(name) => write!(f, "recreate {name}"),
            Step::Slow => f.write_str("slow"),
            Step::Answer => f.write_str("answer"),
            Step::Fast => f.write_str("fast"),
            Step::LagPrimary => f.write_str("lag primary"),
            Step::LagOthers => f.write_str("lag others"),
            Step::CatchUp => f.write_str("catch-up"),
            Step::Relist => f.write_str("relist"),
            Step::FailWrite(nth) => write!(f, "fail-write {nth}"),
            Step::LoseReply(nth) => write!(f, "lose-reply {nth}"),
            Step::Restart => f.write_str("restart"),
            Step::Wait(seconds) => write!(f, "wait {seconds}s"),
        }
    }
}

pub(super) fn print(steps: &[Step]) -> String {
    steps.iter().map(Step::to_string).collect::<Vec<_>>().join("; ")
}

/// Steps end at a semicolon, or at the end of a line.
pub(super) fn parse(script: &str, edits: &[(String, Value)]) -> Result<Vec<Step>, String> {
    let texts = script.split([';', '\n']).map(str::trim).filter(|text| !text.is_empty());
    let step = |(number, text)| match parse_step(text) {
        Some(Step::Edit(_, edit)) if edits.iter().all(|known| known.0 != edit) => {
            Err(format!("step {number}, {text:?}: the simulation has no edit called {edit:?}"))
        }
        Some(step) => Ok(step),
        None => Err(format!(
            "step {number}, {text:?}, is none of: create NAME, edit NAME EDIT, delete NAME, recreate NAME, slow, \
             answer, fast, lag primary, lag others, catch-up, relist, fail-write N, lose-reply N, restart, wait Ns"
        )),
    };
    (1..).zip(texts).map(step).collect()
}

fn parse_step(text: &str) -> Option<Step> {
    let number = |text: &str| text.parse().ok().filter(|&number| number > 0);
    Some(match text.split_whitespace().collect::<Vec<_>>()[..] {
        ["create", name] => Step::Create(name.into()),
        ["edit", name, edit] => Step::Edit(name.into(), edit.into()),
        ["delete", name] => Step::Delete(name.into()),
        ["recreate", name] => Step::Recreate(name.into()),
        ["slow"] => Step::Slow,
        ["answer"] => Step::Answer,
        ["fast"] => Step::Fast,
        ["lag", "primary"] => Step::LagPrimary,
        ["lag", "others"] => Step::LagOthers,
        ["catch-up"] => Step::CatchUp,
        ["relist"] => Step::Relist,
        ["fail-write", nth] => Step::FailWrite(number(nth)?),
        ["lose-reply", nth] => Step::LoseReply(number(nth)?),
        ["restart"] => Step::Restart,
        ["wait", time] => Step::Wait(number(time.strip_suffix('s')?)?),
        _ => return None,
    })
}

/// The input that a seed stands for. A later step often mends what an earlier one broke, so most are short.
pub(super) fn bytes(seed: u64) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let steps = rng.choice([4, 6, 8, 12, 24]).unwrap_or_default();
    (0..1 + 2 * steps).map(|_| rng.u8(..)).collect()
}

/// Any bytes make a script. The first picks the faults that it uses, so that those meet more often.
/// Each further pair is one step.
pub(super) fn decode(bytes: &[u8], edits: &[(String, Value)], without: &[Fault]) -> Vec<Step> {
    use Fault::*;
    const LONGEST: usize = 200;
    let Some((chosen, bytes)) = bytes.split_first() else { return Vec::new() };
    let faults =
        [Deletions, SlowRequests, StaleReads, Relists, FailedWrites, LostReplies, Restarts];
    let faults = faults
        .into_iter()
        .filter(|&fault| chosen >> fault as u8 & 1 == 1 && !without.contains(&fault));
    // `None` is an edit.
    let kinds: Vec<_> = [None; 3].into_iter().chain(faults.map(Some)).collect();
    let (mut made, mut slow, mut lagging) = ([false; 2], false, false);

    let step = |pair: &[u8]| {
        // Half of the scripts have one object.
        let (object, choice) = (usize::from(pair[1] & chosen >> 7), usize::from(pair[1] / 2));
        let name = String::from(["a", "b"][object]);
        let nth = [1, 1, 2, 3][choice % 4];
        match kinds[usize::from(pair[0]) % kinds.len()] {
            None | Some(Deletions) if !std::mem::replace(&mut made[object], true) => {
                Step::Create(name)
            }
            None if edits.is_empty() || choice % 8 == 7 => {
                Step::Wait([1, 1, 10, 60][choice / 8 % 4])
            }
            None => Step::Edit(name, edits[(choice - choice / 8) % edits.len()].0.clone()),
            Some(Deletions) if choice % 2 == 0 => Step::Recreate(name),
            Some(Deletions) => {
                made[object] = false;
                Step::Delete(name)
            }
            Some(SlowRequests) if slow && choice % 3 != 0 => Step::Answer,
            Some(SlowRequests) => {
                slow = !slow;
                if slow { Step::Slow } else { Step::Fast }
            }
            Some(StaleReads) => {
                lagging = !lagging || choice % 3 == 0;
                match (lagging, choice % 4) {
                    (false, _) => Step::CatchUp,
                    (true, 0) => Step::LagOthers,
                    (true, _) => Step::LagPrimary,
                }
            }
            Some(Relists) => Step::Relist,
            Some(FailedWrites) => Step::FailWrite(nth),
            Some(LostReplies) => Step::LoseReply(nth),
            Some(Restarts) => Step::Restart,
        }
    };
    bytes.chunks_exact(2).take(LONGEST).map(step).collect()
}

#[cfg(test)]
#[test]
fn every_step_is_drawn_and_reads_back_as_it_prints() {
    let edits = [("up".to_owned(), Value::Null), ("down".to_owned(), Value::Null)];
    let mut kinds = std::collections::HashSet::new();
    for seed in 0..200 {
        let steps = decode(&bytes(seed), &edits, &[]);
        assert_eq!(parse(&print(&steps), &edits).as_ref(), Ok(&steps));
        kinds.extend(steps.iter().map(std::mem::discriminant));
        assert!(!decode(&bytes(seed), &edits, &[Fault::Restarts]).contains(&Step::Restart));
    }
    assert_eq!(kinds.len(), 15);
}
