//! How hard a controller works, and what its queue does under pressure.

use std::time::Duration;

use keyq_kube::FairBy;

use super::blocks::BoxBlocks;
use super::conditions::{self, Conditions};
use super::names;
use crate::expr::{Scope, format_duration, parse_duration};
use crate::yaml::{Block, Entry, Field, Shape, Type, field, ignored, misplaced};

const DEFAULT_WORKERS: usize = 1;
const MAX_WORKERS: i64 = 100_000;
const MAX_COUNT: i64 = 1_000_000_000;

pub(super) static QUEUE: Shape = Shape::new(
    "queue",
    &[
        field(
            "maxDepth",
            Type::Int,
            "The depth that `behaviour` acts on. Alone, it drops nothing.",
        ),
        field("behaviour", Type::Block(&BEHAVIOUR), "What to do with events as the queue fills."),
        field("maxPerResource", Type::Int, "The most events that may wait for one object."),
        field(
            "fairBy",
            Type::Either(&[Type::Block(&FAIR_BY), Type::OneOf(&["namespace"])]),
            "Serve namespaces, or the values of a label, in turn.",
        ),
        field("maxWorkersPerGroup", Type::Int, "The most workers for one group of `fairBy`."),
        field("failureThreshold", Type::Int, "This many objects failing in a row degrade health."),
        field(
            "debounce",
            Type::Either(&[Type::Block(&DEBOUNCE), Type::Duration]),
            "Wait for edits to settle.",
        ),
        field(
            "retryBackoff",
            Type::Either(&[Type::Block(&BACKOFF), Type::Duration]),
            "The pauses between retries. One duration is the first pause.",
        ),
        ignored("shared type"),
    ],
);

static FAIR_BY: Shape = Shape::new(
    "fairBy",
    &[field("label", Type::Text, "Objects with the same value of it are one group.").required()],
);

static DEBOUNCE: Shape = Shape::new(
    "debounce",
    &[
        field("quiet", Type::Duration, "Run once the object has been left alone this long.")
            .required(),
        field("max", Type::Duration, "Wait no longer than this. Ten times `quiet` by default."),
    ],
);

static BACKOFF: Shape = Shape::new(
    "retryBackoff",
    &[
        field("initial", Type::Duration, "The first pause. 5ms by default."),
        field("max", Type::Duration, "The longest pause. 1000s by default."),
        field("multiplier", Type::Number, "Each pause is this many times the last. 2 by default."),
        field("jitter", Type::Number, "The share of each pause that is random, from 0 to 1."),
        field("maxAttempts", Type::Int, "Give up after this many failures. 0 never does."),
    ],
);

static BEHAVIOUR: Shape = Shape::new(
    "behaviour",
    &[
        field(
            "onThreshold",
            Type::Block(&ON_THRESHOLD),
            "Applies from `value` percent of `maxDepth`.",
        ),
        field("onLimit", Type::Block(&ON_LIMIT), "Applies from `maxDepth`."),
        field(
            "catchUp",
            Type::Bool,
            "Run an object that lost events once there is room. On by default.",
        ),
    ],
);

const DROP: Field = field("drop", Type::Bool, "With false, events are only counted.");

static ON_THRESHOLD: Shape = Shape::new(
    "onThreshold",
    &[
        field("value", Type::Int, "A percentage of `maxDepth`, from 1 to 100.").required(),
        DROP,
        conditions::WHEN,
        conditions::OR,
        conditions::FAIL_POLICY,
        misplaced("wait", "the watch can pause only at the limit; move it to `onLimit`"),
    ],
);

static ON_LIMIT: Shape = Shape::new(
    "onLimit",
    &[
        DROP,
        field("wait", Type::Bool, "Pause the watch until there is room, and drop nothing."),
        conditions::WHEN,
        conditions::OR,
        conditions::FAIL_POLICY,
        misplaced("value", "the limit is `maxDepth`; use `onThreshold` for a percentage"),
    ],
);

/// The settings that a target cannot change. `None` is off, or the pipeline's default.
#[derive(Default)]
pub(crate) struct Tuning {
    workers: Option<usize>,
    pub(crate) max_per_second: Option<f64>,
    pub(crate) resync: Option<Duration>,
    pub(crate) max_depth: Option<usize>,
    pub(crate) behaviour: Option<Behaviour>,
    pub(crate) max_per_resource: Option<usize>,
    pub(crate) fair_by: Option<FairBy>,
    pub(crate) max_workers_per_group: Option<usize>,
    pub(crate) failure_threshold: Option<usize>,
    /// The quiet time and the longest wait.
    pub(crate) debounce: Option<(Duration, Duration)>,
    pub(crate) backoff: Backoff,
}

pub(crate) struct Backoff {
    pub(crate) initial: Duration,
    pub(crate) max: Duration,
    pub(crate) multiplier: f64,
    pub(crate) jitter: Option<f64>,
    pub(crate) max_attempts: Option<usize>,
}

impl Default for Backoff {
    fn default() -> Self {
        let (initial, max) = (Duration::from_millis(5), Duration::from_secs(1000));
        Self { initial, max, multiplier: 2.0, jitter: None, max_attempts: None }
    }
}

pub(crate) struct Behaviour {
    pub(crate) on_threshold: Option<(u8, Shed)>,
    pub(crate) on_limit: Option<Shed>,
    pub(crate) catch_up: bool,
}

pub(crate) struct Shed {
    pub(crate) response: Response,
    pub(crate) conditions: Conditions,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Response {
    Drop,
    Count,
    Wait,
}

/// A duration for which zero means off.
pub(super) fn period(entry: Entry<'_>) -> Option<Duration> {
    entry.parse(parse_duration).filter(|period| !period.is_zero())
}

/// A number of things for which zero means no limit, or the default.
fn count(entry: Entry<'_>) -> Option<usize> {
    entry.integer(0..=MAX_COUNT).filter(|&count| count > 0).map(|count| count as usize)
}

fn number_in(
    entry: Entry<'_>,
    allowed: impl std::ops::RangeBounds<f64>,
    wanted: &str,
) -> Option<f64> {
    Some(entry.number()?)
        .filter(|number| allowed.contains(number))
        .or_else(|| entry.mismatch(wanted))
}

impl Tuning {
    pub(crate) fn workers(&self) -> usize {
        self.workers.unwrap_or(DEFAULT_WORKERS)
    }

    /// The `onThreshold` and `onLimit` blocks that are declared.
    pub(crate) fn sheds(&self) -> impl Iterator<Item = &Shed> {
        self.behaviour.iter().flat_map(|behaviour| {
            behaviour.on_threshold.iter().map(|(_, shed)| shed).chain(&behaviour.on_limit)
        })
    }

    pub(super) fn read(reconciler: &BoxBlocks<'_>, scope: &Scope) -> Self {
        let queue = reconciler.get("queue").and_then(|queue| queue.block(&QUEUE));
        let in_queue = |name| queue.as_ref()?.get(name);
        let tuning = Self {
            workers: reconciler.get("workers").and_then(workers),
            max_per_second: reconciler.get("maxPerSecond").and_then(rate),
            resync: reconciler.get("resync").and_then(period),
            max_depth: in_queue("maxDepth").and_then(count),
            behaviour: queue.as_ref().and_then(|queue| behaviour(queue, scope)),
            max_per_resource: in_queue("maxPerResource").and_then(count),
            fair_by: in_queue("fairBy").and_then(fair_by),
            max_workers_per_group: in_queue("maxWorkersPerGroup").and_then(count),
            failure_threshold: in_queue("failureThreshold").and_then(count),
            debounce: in_queue("debounce").and_then(debounce),
            backoff: in_queue("retryBackoff").and_then(backoff).unwrap_or_default(),
        };
        queue.inspect(|queue| tuning.check_limits(queue));
        tuning
    }

    /// The limits on one group and on one object only make sense beside other settings.
    fn check_limits(&self, queue: &Block<'_>) {
        if let Some((entry, most)) = queue.get("maxWorkersPerGroup").zip(self.max_workers_per_group)
        {
            if queue.lacks("fairBy") {
                (entry.error("`maxWorkersPerGroup` needs `fairBy`"))
                    .help("set `fairBy: namespace` beside it, or remove it");
            } else if most >= self.workers() {
                (entry.warn("this cap lets one group have every worker"))
                    .help("lower it, or raise `workers`");
            }
        }
        if let Some((entry, most)) = queue.get("maxPerResource").zip(self.max_per_resource)
            && self.max_depth.is_some_and(|depth| most >= depth)
        {
            (entry.warn("this limit lets one object have every slot"))
                .help("make it less than `maxDepth`");
        }
    }
}

fn fair_by(entry: Entry<'_>) -> Option<FairBy> {
    match entry.scalar() {
        Some("namespace") => Some(FairBy::Namespace),
        _ if entry.is_map() => {
            entry.block(&FAIR_BY)?.get("label")?.parse(names::label_key).map(FairBy::Label)
        }
        _ => entry.mismatch("`namespace` or `{label: KEY}`"),
    }
}

fn rate(entry: Entry<'_>) -> Option<f64> {
    entry.number().filter(|&rate| rate != 0.0)?;
    number_in(entry, 0.000_001.., "0 for no limit, or at least 0.000001")
}

fn workers(entry: Entry<'_>) -> Option<usize> {
    if entry.scalar() == Some("0") {
        entry
            .warn("`workers: 0` means the default")
            .help("to stop a controller, set `enabled: false`");
        return None;
    }
    entry.integer(1..=MAX_WORKERS).map(|workers| workers as usize)
}

/// Reads the `max` of a block, which must not be less than its `low` field.
fn max_from(block: &Block<'_>, low_name: &str, low: Option<Duration>) -> Option<Duration> {
    let entry = block.get("max")?;
    let max = period(entry)?;
    if let Some(low) = low.filter(|&low| max < low) {
        let (max, low) = (format_duration(max), format_duration(low));
        entry
            .error(format_args!("`max` is {max}, less than `{low_name}`"))
            .help(format_args!("make it {low} or more"));
    }
    Some(max)
}

fn debounce(entry: Entry<'_>) -> Option<(Duration, Duration)> {
    let (quiet, max) = if entry.is_scalar() {
        (period(entry), None)
    } else {
        let block = entry.block(&DEBOUNCE)?;
        let quiet = block.get("quiet").and_then(period);
        (quiet, max_from(&block, "quiet", quiet))
    };
    quiet.map(|quiet| (quiet, max.unwrap_or(quiet.saturating_mul(10))))
}

fn backoff(entry: Entry<'_>) -> Option<Backoff> {
    let mut backoff = Backoff::default();
    let (initial, max) = if entry.is_scalar() {
        (period(entry), None)
    } else {
        let block = entry.block(&BACKOFF)?;
        let multiplier = block.get("multiplier").and_then(|m| number_in(m, 1.0.., "1 or more"));
        backoff.multiplier = multiplier.unwrap_or(backoff.multiplier);
        backoff.jitter = block.get("jitter").and_then(|j| number_in(j, 0.0..=1.0, "from 0 to 1"));
        backoff.max_attempts = block.get("maxAttempts").and_then(count);
        let initial = block.get("initial").and_then(period);
        (initial, max_from(&block, "initial", initial))
    };
    // Whichever of the two is left out gives way to the other.
    backoff.initial = initial.unwrap_or(backoff.initial.min(max.unwrap_or(Duration::MAX)));
    backoff.max = max.unwrap_or(backoff.max.max(backoff.initial));
    Some(backoff)
}

fn behaviour(queue: &Block<'_>, scope: &Scope) -> Option<Behaviour> {
    let block = queue.block("behaviour", &BEHAVIOUR)?;
    let depth = queue.get("maxDepth").and_then(|depth| depth.integer(0..=MAX_COUNT));
    if queue.lacks("maxDepth") || depth == Some(0) {
        (block.entry().error("`behaviour` needs a `maxDepth` above 0"))
            .help("set `maxDepth` beside it, or remove it");
    } else if block.lacks("onThreshold") && block.lacks("onLimit") {
        (block
            .entry()
            .warn("this `behaviour` has no `onThreshold` or `onLimit`, so drops nothing"))
        .help("to drop at `maxDepth`, write `onLimit: {drop: true}`");
    }
    let on_threshold = block.block("onThreshold", &ON_THRESHOLD).and_then(|block| {
        let shed = shed(&block, scope);
        Some((block.get("value")?.integer(1..=100)? as u8, shed))
    });
    Some(Behaviour {
        on_threshold,
        on_limit: block.block("onLimit", &ON_LIMIT).map(|block| shed(&block, scope)),
        catch_up: block.get("catchUp").and_then(Entry::boolean).unwrap_or(true),
    })
}

fn shed(block: &Block<'_>, scope: &Scope) -> Shed {
    let flag = |name| block.get(name).and_then(Entry::boolean);
    let response = match (flag("wait"), flag("drop")) {
        (Some(true), Some(true)) => {
            block
                .entry()
                .error("`onLimit` cannot both `wait` and `drop`")
                .help("keep one of the two");
            Response::Wait
        }
        (Some(true), _) => Response::Wait,
        (_, Some(false)) => Response::Count,
        _ => Response::Drop,
    };
    Shed { response, conditions: Conditions::read(block, scope) }
}
