//! Scripts as a person reads them: close to the calls that they stand for.

use std::fmt::{Display, Formatter, Result};

use keyq::Priority;

use super::{Add, Answer, Batch, Op, Run, Settings};

/// Writes each call whose condition holds.
fn calls(f: &mut Formatter<'_>, calls: impl IntoIterator<Item = Option<String>>) -> Result {
    calls.into_iter().flatten().try_for_each(|call| write!(f, ".{call}"))
}

impl Display for Settings {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(if self.collide { "(keys hash alike) builder()" } else { "builder()" })?;
        let backoff = |(first, longest, multiplier)| {
            format!("backoff({first:?}, {longest:?}).backoff_multiplier({multiplier})")
        };
        let settings = [
            self.capacity.map(|slots| format!("capacity({slots})")),
            self.threshold.map(|slots| format!("threshold({slots})")),
            self.per_key_limit.map(|slots| format!("per_key_limit({slots})")),
            self.backoff.map(backoff),
            self.policy.then(|| "retry_policy(script::policy)".into()),
            self.max_attempts.map(|most| format!("max_attempts({most})")),
            self.respect_backoff.then(|| "respect_backoff(true)".into()),
            self.rate.map(|rate| format!("retry_rate{rate:?}")),
            self.debounce.map(|waits| format!("debounce{waits:?}")),
            self.lane_share.map(|share| format!("lane_share({share})")),
            self.idle_entries.map(|entries| format!("idle_entries({entries})")),
            self.timing.then(|| "timing(true)".into()),
            self.groups.map(|groups| format!("fair_by(one of {groups} groups)")),
            self.per_group_running.map(|most| format!("per_group_running({most})")),
        ];
        calls(f, settings)
    }
}

impl Display for Add {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "offer(k{})", self.key)?;
        let options = [
            self.payload.map(|payload| format!("payload({payload})")),
            self.event.then(|| "event()".into()),
            (self.lane != Priority::Normal).then(|| format!("priority({:?})", self.lane)),
            (self.marks != 0).then(|| format!("marks({})", self.marks)),
            self.force.then(|| "force()".into()),
            self.respect_backoff.then(|| "respect_backoff()".into()),
            self.skip_backoff.then(|| "skip_backoff()".into()),
            self.rate_limited.then(|| "rate_limited()".into()),
            self.admit.map(|admit| format!("admit(|_| {admit})")),
        ];
        calls(f, options)
    }
}

impl Display for Batch {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let item = |add: Add| match add.payload {
            Some(payload) => format!("(k{}, {payload})", add.key),
            None => format!("k{}", add.key),
        };
        let call = if self.payloads.is_some() { "add_events" } else { "add_many" };
        write!(f, "{call}([{}])", self.adds().map(item).collect::<Vec<_>>().join(", "))
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Op::Add(add) => write!(f, "{add}.add()"),
            Op::AddAfter(add, delay) => write!(f, "{add}.add_after({delay:?})"),
            Op::MoveTimer(add, delay) => write!(f, "{add}.move_timer({delay:?})"),
            Op::CancelTimer(key) => write!(f, "cancel_timer(k{key})"),
            Op::TryGet => write!(f, "try_get()"),
            Op::End(key, verdict, 0) => write!(f, "work of k{key}: {verdict:?}"),
            Op::End(key, verdict, marks) => write!(f, "work of k{key}: mark({marks}), {verdict:?}"),
            Op::Forget(key) => write!(f, "forget(k{key})"),
            Op::Remove(key) => write!(f, "remove(k{key})"),
            Op::Advance(by) => write!(f, "clock.advance({by:?})"),
            Op::Shutdown => write!(f, "shutdown()"),
            Op::Stop => write!(f, "stop()"),
            Op::State(key) => write!(f, "state(k{key})"),
            Op::PayloadOf(key, event_id) => write!(f, "payload(k{key}, {event_id})"),
            Op::Dump => write!(f, "dump()"),
            Op::Timing => write!(f, "timing()"),
            Op::Recv(receiver) => write!(f, "receiver {receiver} polls recv()"),
            Op::DropRecv(receiver) => write!(f, "receiver {receiver} is dropped"),
            Op::AddAsync(producer, add) => write!(f, "producer {producer} polls {add}.add_async()"),
            Op::DropAddAsync(producer) => write!(f, "producer {producer} is dropped"),
            Op::Idle => write!(f, "poll idle()"),
            Op::Gather(key, most) => write!(f, "work of k{key}: gather({most})"),
            Op::Regroup(shift) => write!(f, "fair_by shifts keys by {shift}"),
            Op::AddMany(batch) => write!(f, "{batch}"),
            Op::TryGetMany(most) => write!(f, "try_get_many({most})"),
            Op::RecvMany(receiver, most) => {
                write!(f, "receiver {receiver} polls recv_many({most})")
            }
            Op::DoneMany(key, most) => write!(f, "done_many(up to {most} works, from k{key})"),
        }
    }
}

impl Display for Answer {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Answer::Nothing => write!(f, "nothing"),
            Answer::Added(added, None) => write!(f, "{added:?}"),
            Answer::Work(Run { key, event_id, payload, lane, marks, attempts }) => write!(
                f,
                "k{key} (EventID {event_id}, payload {payload:?}, {lane:?}, marks {marks}, attempts {attempts})"
            ),
            Answer::Runs(runs, _) => {
                let runs: Vec<_> = runs.iter().map(|&run| Answer::Work(run).to_string()).collect();
                write!(f, "[{}]", runs.join(", "))
            }
            other => write!(f, "{other:?}"),
        }
    }
}
