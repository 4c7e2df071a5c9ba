//! Runs a script through the queue and the model on one thread, and compares them at every step.

mod shrink;
mod sleepers;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use keyq::Added;

pub use self::shrink::shrink;
use self::sleepers::Sleepers;
use crate::model::{Model, Moment};
use crate::script::{Answer, EventIds, Op, Script, Settings, Verdict, singles};
use crate::subject::{Hands, KeyType, PayloadType, Subject, Types, given_up_in};

pub type Log = Vec<(Op, Answer)>;

/// The operations up to the point where the queue went wrong, and how it did.
#[derive(Debug)]
pub struct Failure {
    pub settings: Settings,
    pub log: Log,
    pub problem: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "     {}", self.settings)?;
        for (step, (op, answer)) in self.log.iter().enumerate() {
            match answer {
                Answer::Nothing if *op != Op::TryGet => writeln!(f, "{:3}. {op}", step + 1)?,
                _ => writeln!(f, "{:3}. {op} -> {answer}", step + 1)?,
            }
        }
        write!(f, "but {}", self.problem)
    }
}

/// Runs `script` on a queue of these types. A failure is that of the shortest script found.
pub fn check<K: KeyType, P: PayloadType>(
    types: &Types<K, P>,
    script: &Script,
) -> Result<Log, Box<Failure>> {
    let compare = |script: &Script| compare_on(types, script, script.settings);
    compare(script).map_err(|first| {
        let small = shrink(script, |script| compare(script).is_err());
        // Each queue seeds its own hash, so a failure may not come back.
        compare(&small).err().unwrap_or(first)
    })
}

/// Runs `script` against a queue with `actual` settings, which differ only to show that checks fail.
pub fn compare_on<K: KeyType, P: PayloadType>(
    types: &Types<K, P>,
    script: &Script,
    actual: Settings,
) -> Result<Log, Box<Failure>> {
    let mut log = Log::new();
    let subject = || Subject::new(types.clone(), actual);
    let run = catch_unwind(AssertUnwindSafe(|| run(script, subject(), &mut log)));
    match run.unwrap_or_else(|_| Err("the next operation panicked".into())) {
        Ok(()) => Ok(log),
        Err(problem) => Err(Box::new(Failure { settings: script.settings, log, problem })),
    }
}

fn run<K: KeyType, P: PayloadType>(
    script: &Script,
    subject: Subject<K, P>,
    log: &mut Log,
) -> Result<(), String> {
    let tokens = subject.tokens();
    let mut pair = Pair {
        settings: script.settings,
        model: Model::new(script.settings),
        subject,
        hands: Hands::default(),
        sleepers: Sleepers::new(),
        event_ids: EventIds::of_one_producer(),
        last_event_id: 0,
        steps: 0,
        log,
    };
    for &op in &script.ops {
        pair.step(op)?;
    }
    // Half of the queues are worked off, and the others dropped as they are.
    if script.ops.len().is_multiple_of(2) {
        pair.step(Op::Shutdown)?;
        while !pair.model.is_idle() {
            pair.step(Op::End(0, Verdict::Done, 0))?;
            pair.step(Op::TryGet)?;
        }
    }
    pair.abandon()?;
    match (tokens.keys(), tokens.payloads()) {
        (0, 0) => Ok(()),
        (keys, payloads) => Err(format!("{keys} keys and {payloads} payloads outlived the queue")),
    }
}

struct Pair<'a, K: KeyType, P: PayloadType> {
    settings: Settings,
    model: Model,
    subject: Subject<K, P>,
    hands: Hands<K, P>,
    sleepers: Sleepers<K, P>,
    event_ids: EventIds,
    last_event_id: u64,
    /// The single calls so far.
    steps: u64,
    log: &'a mut Log,
}

impl<K: KeyType, P: PayloadType> Pair<'_, K, P> {
    fn step(&mut self, op: Op) -> Result<(), String> {
        let Some(op) = self.hands.aim(op) else { return Ok(()) };
        if matches!(op, Op::Remove(_)) && !self.model.keeps_order_in_a_removal() {
            return Ok(());
        }
        let answer = self.sleepers.apply(op, &self.subject, &mut self.hands);
        self.log.push((op, answer.clone()));

        let mut found_nothing = false;
        for (single, answer) in singles(op, &answer) {
            found_nothing = single == Op::TryGet && answer == Answer::Nothing;
            self.follow(single, answer).map_err(|problem| match single == op {
                true => problem,
                false => format!("at its {single}, {problem}"),
            })?;
        }
        self.sleepers.check(&self.model)?;
        self.check_levels(found_nothing)
    }

    /// Shows a single call to the model.
    fn follow(&mut self, op: Op, mut answer: Answer) -> Result<(), String> {
        self.event_ids.note(op, &answer);
        self.event_ids.hide(op, &mut answer)?;
        self.steps += 1;
        let mut moment = Moment::at(self.steps, self.last_event_id);
        if let Op::Add(add) = op {
            let moments = self.model.slots_set_aside(add).into_iter();
            let mut moments = moments.map(|set_aside| Moment { set_aside, ..moment });
            let explains =
                |moment: &Moment| self.model.clone().apply(op, &answer, moment) == answer;
            moment = moments.find(explains).unwrap_or(moment);
        }
        let expected = self.model.apply(op, &answer, &moment);
        self.model.ring_all(&moment);
        if answer != expected {
            return Err(format!("the model answers {expected}"));
        }
        if let Answer::Added(Added::Queued { event_id }, _) = answer {
            self.last_event_id = self.last_event_id.max(event_id);
        }
        Ok(())
    }

    /// Drops the last handle, and then the work in hand. `on_give_up` must hear of every item once.
    fn abandon(self) -> Result<(), String> {
        let Self { model, subject, hands, sleepers, .. } = self;
        let mut given_up = given_up_in(|| drop((sleepers, subject, hands)));
        given_up.sort_by_key(|&(key, _)| key);
        let expected = model.abandon(&Moment::default());
        match given_up == expected {
            true => Ok(()),
            false => Err(format!("the drop gave up {given_up:?}, and the model {expected:?}")),
        }
    }

    fn check_levels(&self, lanes_are_empty: bool) -> Result<(), String> {
        let mut stats = self.subject.queue.stats();
        let expected = self.model.stats(&stats);
        let entries = std::mem::take(&mut stats.entries);
        if stats != expected {
            return Err(format!("the queue has {stats:?}, and the model has {expected:?}"));
        }
        let (alive, expected) = (self.subject.tokens().payloads(), self.model.payloads());
        if alive != expected {
            return Err(format!("{alive} payloads are alive, and {expected} should be"));
        }
        // Guarantee 9. A key that left a lane early is remembered until workers get to its old place,
        // which they do not while its group is at its cap.
        let most = self.settings.idle_entries.map(|idle| idle + self.model.in_use());
        match most {
            Some(most) if lanes_are_empty && stats.capped_groups == 0 && entries > most => {
                Err(format!("{entries} keys are in memory, and {most} should be at most"))
            }
            _ => Ok(()),
        }
    }
}
