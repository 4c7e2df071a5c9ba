//! What the threads of one history are to do: a few calls each, on very few keys.

use std::time::Duration;

use keyq::Priority;

use crate::script::{Add, Batch, Choices, Op, Settings, Verdict, random_bytes};

/// The one step of the clock that may race with other calls. It ends every backoff.
const STEP: Duration = Duration::from_secs(10);
/// Due at once, at the step, or after it.
const DELAYS: [Duration; 4] =
    [Duration::from_secs(1), STEP, Duration::ZERO, Duration::from_secs(15)];

#[derive(Clone, Debug)]
pub struct Plan {
    pub(super) settings: Settings,
    pub(super) keys: u8,
    /// Calls that take place before the threads start, each on behalf of one of them.
    pub(super) prologue: Vec<(usize, Op)>,
    pub(super) threads: Vec<Vec<Op>>,
    /// Chooses where threads are interrupted.
    pub(super) seed: u64,
}

impl Plan {
    pub fn from_seed(seed: u64) -> Self {
        Self::from_bytes(&random_bytes(seed, 256))
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let choices = &mut Choices(bytes);
        let mut settings = Settings {
            capacity: choices.maybe(4, &[1, 2, 3]),
            per_key_limit: choices.maybe(8, &[1, 2]),
            max_attempts: choices.maybe(6, &[1, 2]),
            respect_backoff: choices.one_in(6),
            idle_entries: choices.maybe(2, &[0, 0, 0, 1]),
            lane_share: Some(u32::MAX),
            collide: choices.one_in(4),
            ..Settings::default()
        };
        let (keys, threads) = (choices.of(&[2, 1, 3]), choices.of(&[2, 3, 3, 4]));
        // As in a script, each plan leaves some things out.
        let (options, extras) = (choices.byte() & choices.byte(), choices.byte() & choices.byte());
        let mut number = 0;
        let mut op = |choices: &mut Choices<'_>| {
            number += 1;
            op(choices, keys, options, extras, number)
        };
        let mut prologue: Vec<_> =
            (0..choices.below(7)).map(|_| (choices.below(threads), op(choices))).collect();
        let mut threads: Vec<Vec<_>> =
            (0..threads).map(|_| (0..16 / threads).map(|_| op(choices)).collect()).collect();
        for (wanted, op) in
            [(extras & 3 != 0, Op::Advance(STEP)), (choices.one_in(5), Op::Shutdown)]
        {
            let thread = choices.below(threads.len());
            if wanted {
                let at = choices.below(threads[thread].len());
                threads[thread].insert(at, op);
            }
        }
        let seed = choices.byte().into();

        settings.groups = choices.maybe(3, &[1, 2, 2]);
        settings.per_group_running = settings.groups.and(choices.maybe(2, &[1, 1, 2]));
        let variants = choices.byte() & choices.byte();
        let before = prologue.iter_mut().map(|(_, op)| op);
        for (op, number) in before.chain(threads.iter_mut().flatten()).zip(1..) {
            *op = variant(*op, choices.byte() & variants, keys, number);
        }
        Self { settings, keys, prologue, threads, seed }
    }
}

/// Turns a call into its like among batches, deferrals and gathers, each of which has a bit in `on`.
fn variant(op: Op, on: u8, keys: u8, number: u32) -> Op {
    let (on, length) = (|bit: u8| on >> bit & 1 != 0, 2 + (number % 2) as u8);
    let batch =
        |first, stride, payloads| Op::AddMany(Batch { first, stride, keys, length, payloads });
    let payloads = Some(number * Batch::PAYLOADS);
    match op {
        Op::Add(add) if on(0) => batch(add.key, 1, None),
        Op::Add(add) if on(1) => batch(add.key, 1, payloads),
        // There has to be something to gather.
        Op::Add(add) if on(2) => batch(add.key, 0, payloads),
        Op::End(key, ..) if on(2) => Op::Gather(key, [1, usize::MAX][number as usize % 2]),
        Op::TryGet if on(3) => Op::TryGetMany(length.into()),
        Op::End(key, ..) if on(3) => Op::DoneMany(key, length.into()),
        Op::End(key, _, marks) if on(4) => {
            Op::End(key, Verdict::Defer(DELAYS[number as usize % DELAYS.len()]), marks)
        }
        Op::End(key, ..) if on(5) => Op::End(key, Verdict::Fail, 0),
        op => op,
    }
}

fn op(choices: &mut Choices<'_>, keys: u8, options: u8, extras: u8, number: u32) -> Op {
    let (key, on) = (choices.below(keys.into()) as u8, choices.byte() & options);
    let on = |option: u8| on >> option & 1 != 0;
    let timer = Add {
        key,
        lane: if on(0) { choices.of(&Priority::ALL) } else { Priority::Normal },
        marks: if on(1) { 1 << (number % 8) } else { 0 },
        respect_backoff: on(2),
        skip_backoff: options >> 2 & 1 != 0 && number.is_multiple_of(2),
        ..Add::default()
    };
    let add =
        Add { payload: (on(3) || on(4)).then_some(number), event: on(5), force: on(6), ..timer };
    let (delay, extra) = (choices.of(&DELAYS), |bit: u8| extras >> bit & 1 != 0);
    match choices.below(16) {
        0..=2 if extra(0) => choices.of(&[
            Op::AddAfter(timer, delay),
            Op::AddAfter(timer, delay),
            Op::MoveTimer(timer, delay),
            Op::CancelTimer(key),
            Op::End(key, Verdict::RequeueAfter(delay), timer.marks),
        ]),
        3 | 4 if extra(1) => {
            Op::End(key, choices.of(&[Verdict::Retry, Verdict::RetryAfter(delay)]), timer.marks)
        }
        5 if extra(2) => Op::Remove(key),
        6 if extra(3) => choices.of(&[Op::State(key), Op::PayloadOf(key, 0), Op::Forget(key)]),
        kind => match kind % 3 {
            0 => Op::Add(add),
            1 => Op::TryGet,
            _ => Op::End(key, choices.of(&[Verdict::Done, Verdict::Finish]), 0),
        },
    }
}
