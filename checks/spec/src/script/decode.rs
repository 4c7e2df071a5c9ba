//! Turns any bytes into a script, so that seeds and the fuzzer share one generator.

use std::time::Duration;

use keyq::Priority;

use super::{Add, Batch, MOST_KEYS, Op, SLEEPERS, Script, Settings, Verdict};

/// Bytes, read as choices. Past their end every choice is the first, which is the plainest.
pub struct Choices<'a>(pub &'a [u8]);

pub fn random_bytes(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

impl Choices<'_> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        usize::from(self.byte()) % bound
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn of<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    pub fn maybe<T: Copy>(&mut self, odds: usize, options: &[T]) -> Option<T> {
        self.one_in(odds).then(|| self.of(options))
    }
}

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Few and round, so that deadlines tie, and clocks stop on them and a nanosecond short.
fn delay(choices: &mut Choices<'_>) -> Duration {
    let nano = Duration::from_nanos(1);
    match choices.below(16) {
        0..=9 => ms(choices.of(&[1, 2, 3, 5, 10, 20])),
        10 => Duration::ZERO,
        11 => nano,
        12 | 13 => ms(choices.of(&[1, 5, 10])) - nano,
        // Each level of a timing wheel.
        _ => Duration::from_nanos(1 << choices.below(50)),
    }
}

fn any_delay(choices: &mut Choices<'_>) -> Duration {
    if choices.one_in(32) { Duration::MAX } else { delay(choices) }
}

fn most(choices: &mut Choices<'_>) -> usize {
    choices.of(&[2, 1, 3, 5, 40])
}

fn settings(choices: &mut Choices<'_>) -> Settings {
    let capacity = choices.maybe(3, &[1, 2, 3, 6]);
    let backoffs = [(ms(1), ms(4), 2), (ms(2), ms(2), 1), (ms(1), ms(50), 3), (ms(0), ms(0), 2)];
    let groups = choices.maybe(3, &[2, 1, 2, 3, 5, 40]);
    Settings {
        groups,
        group_by_key: None,
        per_group_running: groups.and(choices.maybe(2, &[1, 1, 2, 3])),
        capacity,
        threshold: capacity.filter(|_| choices.one_in(2)).map(|most| choices.below(most + 1)),
        per_key_limit: choices.maybe(5, &[1, 2]),
        backoff: choices.maybe(2, &backoffs),
        policy: choices.one_in(8),
        max_attempts: choices.maybe(4, &[1, 2, 3]),
        respect_backoff: choices.one_in(5),
        rate: choices.maybe(4, &[(1000, 1), (200, 2), (100, 3)]),
        debounce: choices.maybe(5, &[(ms(2), ms(5)), (ms(3), ms(3)), (ms(0), ms(1))]),
        lane_share: choices.maybe(2, &[3, 4, 7]),
        idle_entries: choices.maybe(2, &[0, 1, 2]),
        timing: choices.one_in(5),
        collide: choices.one_in(8),
    }
}

/// Each script leaves out a random part of what can be done, so that the rest meets more often and
/// the paths for plain adds get their turn (Groce and others, *Swarm testing*, ISSTA 2012).
struct Swarm {
    keys: usize,
    /// Kinds of operation, each as often as its weight.
    kinds: Vec<usize>,
    /// A bit for each option of an add.
    options: u8,
}

/// The weight of each arm of `Swarm::op`. The first three are never left out.
const WEIGHTS: [usize; 18] = [6, 5, 5, 4, 3, 3, 2, 1, 1, 2, 3, 3, 2, 3, 2, 2, 1, 1];

impl Swarm {
    fn new(choices: &mut Choices<'_>, keys: usize) -> Self {
        let mut kinds = Vec::new();
        for (kind, weight) in WEIGHTS.into_iter().enumerate() {
            let times = if kind < 3 { 1 + choices.below(3) } else { choices.below(2) };
            kinds.extend(std::iter::repeat_n(kind, weight * times));
        }
        let options = choices.byte() & choices.of(&[0, 7, 255, 255]);
        Self { keys: choices.of(&[2, 1, 3, 4, 8, MOST_KEYS]).min(keys), kinds, options }
    }

    fn add(&self, choices: &mut Choices<'_>, number: u32) -> Add {
        let (key, on) = (choices.below(self.keys) as u8, choices.byte() & self.options);
        let on = |option: u8| on >> option & 1 != 0;
        Add {
            key,
            payload: on(0).then_some(number * Batch::PAYLOADS),
            event: on(1),
            lane: if on(2) {
                choices.of(&[Priority::High, Priority::Low])
            } else {
                Priority::Normal
            },
            marks: if on(3) { 1 << choices.below(8) } else { 0 },
            force: on(4),
            respect_backoff: on(5),
            skip_backoff: self.options >> 5 & 1 != 0 && number.is_multiple_of(3),
            rate_limited: on(6),
            admit: on(7).then(|| choices.one_in(2)),
        }
    }

    fn op(&self, choices: &mut Choices<'_>, number: u32) -> Op {
        let kind = choices.of(&self.kinds);
        let add = self.add(choices, number);
        let Add { key, marks, .. } = add;
        match kind {
            0 => Op::Add(add),
            1 => Op::TryGet,
            2 => {
                let verdicts = [Verdict::Done, Verdict::Done, Verdict::Finish, Verdict::Fail];
                Op::End(key, choices.of(&verdicts), 0)
            }
            3 => match choices.below(4) {
                0 => Op::End(key, Verdict::RetryAfter(any_delay(choices)), marks),
                1 => Op::End(key, Verdict::RequeueAfter(any_delay(choices)), marks),
                _ => Op::End(key, Verdict::Retry, marks),
            },
            4 | 5 => Op::Advance(delay(choices)),
            6 => {
                let timer = if choices.one_in(16) {
                    add
                } else {
                    Add { payload: None, event: false, ..add }
                };
                match choices.below(4) {
                    0 | 1 => Op::AddAfter(timer, any_delay(choices)),
                    2 => Op::MoveTimer(timer, any_delay(choices)),
                    _ => Op::CancelTimer(key),
                }
            }
            7 => Op::Forget(key),
            8 => Op::Remove(key),
            9 => {
                let payload = Op::PayloadOf(key, choices.below(2) as u64 * u64::from(number / 8));
                choices.of(&[Op::State(key), payload, Op::Dump, Op::Timing, Op::Idle])
            }
            10 | 11 => match (kind, choices.below(SLEEPERS), choices.one_in(4)) {
                (10, receiver, false) if number % 4 == 3 => Op::RecvMany(receiver, most(choices)),
                (10, receiver, false) => Op::Recv(receiver),
                (10, receiver, true) => Op::DropRecv(receiver),
                (_, producer, false) => Op::AddAsync(producer, Add { admit: None, ..add }),
                (_, producer, true) => Op::DropAddAsync(producer),
            },
            12 => Op::End(key, Verdict::Defer(any_delay(choices)), marks),
            13 => Op::Gather(key, choices.of(&[usize::MAX, 1, 2, 0])),
            14 => Op::AddMany(Batch {
                first: key,
                stride: choices.of(&[1, 0, 3]),
                keys: self.keys as u8,
                length: choices.of(&[2, 3, 2, 3, 5, 1, 0, 33, 70]),
                payloads: choices.one_in(2).then_some(number * Batch::PAYLOADS),
            }),
            15 if choices.one_in(2) => Op::DoneMany(key, most(choices)),
            15 => Op::TryGetMany(most(choices)),
            16 => Op::Regroup(choices.below(3) as u8),
            _ => choices.maybe(4, &[Op::Shutdown, Op::Shutdown, Op::Stop]).unwrap_or(Op::TryGet),
        }
    }
}

impl Script {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::on_keys(bytes, MOST_KEYS)
    }

    /// A script whose keys are all below `keys`.
    pub fn on_keys(bytes: &[u8], keys: usize) -> Self {
        let choices = &mut Choices(bytes);
        let (settings, swarm) = (settings(choices), Swarm::new(choices, keys));
        let mut ops = Vec::new();
        while !choices.is_empty() && ops.len() < 2000 {
            ops.push(swarm.op(choices, ops.len() as u32));
        }
        Self { settings, ops }
    }

    pub fn from_seed(seed: u64) -> Self {
        Self::from_bytes(&random_bytes(seed, [200, 500, 1500][seed as usize % 3]))
    }
}
