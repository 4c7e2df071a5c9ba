//! Scripts: a queue's settings, operations on it, and their answers.

mod batch;
mod decode;
mod event_ids;
mod print;

use std::time::Duration;

use keyq::Priority;

pub use self::batch::{Batch, singles};
pub use self::decode::{Choices, random_bytes};
pub use self::event_ids::{EventIds, UNTOLD};

pub type Key = u8;
pub type Payload = u32;

/// The most keys that a script uses.
pub const MOST_KEYS: usize = 40;

/// How many receivers, and how many producers, a script may leave asleep.
pub const SLEEPERS: usize = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    pub settings: Settings,
    pub ops: Vec<Op>,
}

/// What is `None` or false is left at the builder's default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    pub capacity: Option<usize>,
    pub threshold: Option<usize>,
    pub per_key_limit: Option<usize>,
    /// The first wait, the longest, and the multiplier.
    pub backoff: Option<(Duration, Duration, u32)>,
    /// Whether [`policy`] replaces the backoff.
    pub policy: bool,
    pub max_attempts: Option<u32>,
    pub respect_backoff: bool,
    /// Tokens a second, and the burst.
    pub rate: Option<(u32, u32)>,
    /// The quiet period, and the longest wait.
    pub debounce: Option<(Duration, Duration)>,
    pub lane_share: Option<u32>,
    pub idle_entries: Option<usize>,
    pub timing: bool,
    /// Whether all keys hash alike.
    pub collide: bool,
    /// With `fair_by`, the number of groups that [`Self::group`] makes.
    pub groups: Option<u8>,
    /// Each key's group, below `groups`, in place of the script's own choice.
    pub group_by_key: Option<[u8; MOST_KEYS]>,
    pub per_group_running: Option<usize>,
}

impl Settings {
    /// What `fair_by` answers, which changes with [`Op::Regroup`]. `None` stands for a panic.
    pub fn group(&self, key: Key, shift: u8) -> Option<u8> {
        match self.group_by_key {
            Some(groups) => Some(groups[usize::from(key)]),
            None => Some((key >> shift) % self.groups?).filter(|_| key != 7),
        }
    }
}

/// A user's retry policy, which gives up at the third failure.
pub fn policy(key: Key, attempts: u32) -> Option<Duration> {
    (attempts < 2).then(|| Duration::from_millis(u64::from(key % 3) + u64::from(attempts)))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Add {
    pub key: Key,
    pub payload: Option<Payload>,
    pub event: bool,
    pub lane: Priority,
    pub marks: u8,
    pub force: bool,
    pub respect_backoff: bool,
    pub skip_backoff: bool,
    pub rate_limited: bool,
    /// What the caller's judgement says, if there is one.
    pub admit: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    Done,
    Finish,
    Fail,
    Retry,
    RetryAfter(Duration),
    RequeueAfter(Duration),
    Defer(Duration),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add(Add),
    AddAfter(Add, Duration),
    MoveTimer(Add, Duration),
    CancelTimer(Key),
    TryGet,
    /// A verdict, with marks, on the running work of a key.
    End(Key, Verdict, u8),
    Forget(Key),
    Remove(Key),
    Advance(Duration),
    Shutdown,
    Stop,
    State(Key),
    PayloadOf(Key, u64),
    Dump,
    Timing,
    /// Polls a receiver's `recv`, starting one if it is not asleep.
    Recv(usize),
    DropRecv(usize),
    /// Polls a producer's `add_async`, starting this one if it is not asleep.
    AddAsync(usize, Add),
    DropAddAsync(usize),
    /// Polls `idle`.
    Idle,
    /// On the running work of a key, with the most that it may take.
    Gather(Key, usize),
    /// Changes the answers of [`Settings::group`].
    Regroup(u8),
    /// `add_many`, or `add_events` if the batch has payloads.
    AddMany(Batch),
    TryGetMany(usize),
    /// Like [`Op::Recv`], but what it starts is a `recv_many`.
    RecvMany(usize, usize),
    /// Finishes up to so many of the works in hand, from this key on.
    DoneMany(Key, usize),
}

impl Op {
    /// The key that it names.
    pub fn key(&self) -> Option<Key> {
        use Op::*;
        match *self {
            Add(add) | AddAfter(add, _) | MoveTimer(add, _) | AddAsync(_, add) => Some(add.key),
            CancelTimer(key) | End(key, ..) | Forget(key) | Remove(key) => Some(key),
            State(key) | PayloadOf(key, _) | Gather(key, _) => Some(key),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Run {
    pub key: Key,
    pub event_id: u64,
    pub payload: Option<Payload>,
    pub lane: Priority,
    pub marks: u8,
    pub attempts: u32,
}

/// A pending item, as `dump` lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listed {
    pub key: Key,
    pub event_id: u64,
    pub lane: Priority,
    pub deferred: bool,
    pub capped: bool,
}

/// What an add's judgement was told: the depth, whether at a limit, and whether at the key's.
pub type Asked = Option<(usize, bool, bool)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Nothing,
    /// A future is not ready.
    Asleep,
    Added(keyq::Added<Payload>, Asked),
    Work(Run),
    Flag(bool),
    Count(usize),
    Payload(Option<Payload>),
    /// What `on_give_up` received during the call, in order.
    GivenUp(Vec<Option<Payload>>),
    /// What `fail` returned, and what `on_give_up` received of the gathered items.
    Failed(Option<Payload>, Vec<Option<Payload>>),
    /// How many were taken, and the work's items and marks after that.
    Gathered(usize, Vec<(u64, Option<Payload>)>, u8),
    /// What a batch of adds handed back: each one's position, and its payload.
    Returned(Vec<(usize, Option<Payload>)>),
    /// What a batch took, and the most that it was to take.
    Runs(Vec<Run>, usize),
    Finished(Vec<Key>),
    State(keyq::KeyState),
    /// By key, and then in order.
    Dump(Vec<Listed>),
    Leftovers(Vec<(Key, u64, Option<Payload>)>),
    Timing(Option<Times>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Times {
    /// How many, and their sum.
    pub waits: (u64, Duration),
    pub works: (u64, Duration),
    pub unfinished: Duration,
    pub longest_running: Duration,
    pub oldest_pending: Duration,
}

/// The queue counts nanoseconds in 64 bits, so any longer time left reads as this.
pub const FAR_OFF: Duration = Duration::from_secs(100 * 365 * 86_400);
