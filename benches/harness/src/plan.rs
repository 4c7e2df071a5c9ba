//! The size and input of each queue workload, stated once for all subjects.

use std::io::{self, Write};
use std::time::Duration;

use crate::keys::{Shape, uniform, zipf};

/// The routine that a workload runs. Several workloads share one, with different input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Cycle,
    Storm,
    Pipeline,
    Tail,
    Fair,
    Mixed,
    Events,
    Memory,
    Timers,
    Wake,
}

/// Everything that a subject is told about a workload.
#[derive(Clone, Debug)]
pub struct Plan {
    pub kind: Kind,
    /// Whether the queue records wait and work times.
    pub metrics: bool,
    /// Whether items are added, taken and finished [`BATCH`](crate::BATCH) to a call.
    pub batched: bool,
    pub shape: Shape,
    pub keys: usize,
    pub rounds: usize,
    pub producers: usize,
    pub workers: usize,
    /// The key of each add. For [`Kind::Timers`], the delay of each key in microseconds.
    pub order: Vec<u32>,
}

impl Plan {
    /// The plan of the named workload at `size` times its usual size.
    pub fn new(workload: &str, size: f64) -> Option<Self> {
        let scaled = |count: usize| ((count as f64 * size) as usize).max(1);
        let plan = |kind, keys, order| Self {
            kind,
            metrics: false,
            batched: false,
            shape: Shape::Short,
            keys,
            rounds: 1,
            producers: 1,
            workers: 1,
            order,
        };
        let pipeline = |kind, threads, draw: fn(usize, usize) -> Vec<u32>| Self {
            producers: threads,
            workers: threads,
            ..plan(kind, scaled(100_000), draw(scaled(100_000), scaled(1_000_000)))
        };
        let mixed = |threads| {
            let keys = scaled(5000).max(5000);
            Self { producers: threads, ..plan(Kind::Mixed, keys, uniform(keys, scaled(1_000_000))) }
        };
        // The lead leaves time to set every timer before the first is due.
        let timers = |count, lead: Duration| {
            let lead = lead.mul_f64(size).as_micros() as u32;
            let span = (1e6 * size.min(1.0)) as usize;
            plan(
                Kind::Timers,
                count,
                uniform(span, count).into_iter().map(|delay| lead + delay).collect(),
            )
        };
        Some(match workload {
            // A smaller `cycle` or `storm` has fewer rounds over the usual keys, a larger one more keys.
            "cycle" | "cycle-metrics" => Self {
                metrics: workload == "cycle-metrics",
                rounds: scaled(50).min(50),
                ..plan(Kind::Cycle, scaled(10_000).max(10_000), Vec::new())
            },
            "storm" => {
                let keys = scaled(1000).max(1000);
                Self {
                    producers: 2,
                    rounds: scaled(30),
                    ..plan(Kind::Storm, keys, uniform(keys, 100_000))
                }
            }
            "pipeline-1" => pipeline(Kind::Pipeline, 1, uniform),
            "pipeline-4" => pipeline(Kind::Pipeline, 4, uniform),
            "pipeline-cores" => pipeline(Kind::Pipeline, (Self::cores() / 2).max(1), uniform),
            "skewed" => pipeline(Kind::Pipeline, 4, zipf),
            "tail" => pipeline(Kind::Tail, 4, uniform),
            "events" => pipeline(Kind::Events, 1, uniform),
            "fair" => Self { shape: Shape::Lopsided, ..pipeline(Kind::Fair, 4, uniform) },
            "mixed" => mixed(2),
            "mixed-4" => mixed(4),
            "distinct" => {
                plan(Kind::Pipeline, scaled(1_000_000), (0..scaled(1_000_000) as u32).collect())
            }
            "memory" => plan(Kind::Memory, scaled(1_000_000), Vec::new()),
            "timers" => timers(scaled(100_000), Duration::from_millis(150)),
            "timers-1m" => timers(scaled(1_000_000), Duration::from_millis(1000)),
            "wake" | "wake-apart" => plan(Kind::Wake, scaled(400).max(40), Vec::new()),
            "cycle-batch" | "pipeline-1-batch" | "pipeline-4-batch" | "events-batch" => {
                Self { batched: true, ..Self::new(workload.strip_suffix("-batch")?, size)? }
            }
            "cycle-long" | "storm-long" | "pipeline-1-long" | "distinct-long" | "memory-long" => {
                Self { shape: Shape::Long, ..Self::new(workload.strip_suffix("-long")?, size)? }
            }
            _ => return None,
        })
    }

    /// The cores that this process may use.
    pub fn cores() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    pub(crate) fn all_keys(&self) -> Vec<String> {
        self.shape.keys(self.keys)
    }

    /// The part of the order that one producer offers, and where that part starts.
    pub(crate) fn share(&self, producer: usize) -> (usize, &[u32]) {
        let bound = |producer| self.order.len() * producer / self.producers;
        (bound(producer), &self.order[bound(producer)..bound(producer + 1)])
    }

    /// Writes the plan for a Go subject: a line of settings, then the order in little-endian words.
    pub fn write_to(&self, mut output: impl Write) -> io::Result<()> {
        let Self { kind, metrics, batched, shape, keys, rounds, producers, workers, order } = self;
        writeln!(
            output,
            "{kind:?} {metrics} {batched} {shape:?} {keys} {rounds} {producers} {workers} {}",
            order.len()
        )?;
        output.write_all(&order.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>())
    }
}
