//! The body of every benchmark operator's reconciler: it keeps count, and ends the process.
//!
//! The server marks each object's last spec and last status. A run is over when every object has
//! been reconciled in its last state, so an operator that loses an update never reports a figure.
//! The operator prints `listed` when it is ready for the updates, which the server holds until then.

use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU8, AtomicUsize};
use std::time::{Duration, Instant, SystemTime};

use crate::process::{cpu_ns, peak_rss_bytes};
use crate::{Figures, quantile};

/// The pod template's annotation that says when the spec changed, in nanoseconds since 1970.
pub const CHANGED_AT: &str = "bench.example/changed-at";

/// How long a reconcile takes in [`Mode::Restart`].
pub const RESTART_RECONCILE: Duration = Duration::from_millis(1);

/// In [`Mode::Restart`], the change is sent after this many reconciles of the first list.
const RESTART_HEAD_START: usize = 100;

/// In [`Mode::Restart`], the count stops here.
pub const RESTART_PATIENCE: usize = 1000;

const SEEN: u8 = 1;
const SETTLED: u8 = 2;

/// What the operator is asked to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// Reconcile changes of generation.
    Gated,
    /// Reconcile every change.
    Ungated,
    /// As `Gated`, and record how long each change waited.
    Paced,
    /// As `Gated`, with one slow worker, until the first change is reconciled.
    Restart,
}

/// The command line of an operator: `SUBJECT MODE OBJECTS LEAST_RECONCILES [NAMESPACE]`.
pub struct Job {
    pub subject: String,
    pub mode: Mode,
    pub namespace: Option<String>,
    pub tally: Tally,
}

impl Job {
    pub fn from_args() -> Result<Self, String> {
        let args: Vec<String> = std::env::args().skip(1).collect();
        let [subject, mode, objects, least, rest @ ..] = args.as_slice() else {
            return Err("expected SUBJECT MODE OBJECTS LEAST_RECONCILES [NAMESPACE]".into());
        };
        let modes = [Mode::Gated, Mode::Ungated, Mode::Paced, Mode::Restart];
        let mode = modes
            .into_iter()
            .find(|known| format!("{known:?}") == *mode)
            .ok_or(format!("no mode {mode}"))?;
        let number = |text: &String| text.parse().map_err(|error| format!("{text:?}: {error}"));
        let tally = Tally {
            mode,
            least_reconciles: number(least)?,
            objects: (0..number(objects)?).map(|_| AtomicU8::new(0)).collect(),
            seen: AtomicUsize::new(0),
            settled: AtomicUsize::new(0),
            reconciles: AtomicUsize::new(0),
            listed: Mutex::new(None),
            times: Mutex::new(Vec::new()),
        };
        Ok(Self { subject: subject.clone(), mode, namespace: rest.first().cloned(), tally })
    }
}

/// What a reconciler read from its typed object.
pub struct Sight<'a> {
    pub name: &'a str,
    pub last_spec: bool,
    pub last_status: bool,
    pub changed_at: Option<&'a str>,
}

/// The count of one run.
pub struct Tally {
    mode: Mode,
    least_reconciles: usize,
    objects: Vec<AtomicU8>,
    seen: AtomicUsize,
    settled: AtomicUsize,
    reconciles: AtomicUsize,
    /// When `listed` was printed, and the CPU time used by then.
    listed: Mutex<Option<(Instant, f64)>>,
    /// Waits in `Paced`; the start of each reconcile in `Restart`.
    times: Mutex<Vec<u64>>,
}

impl Tally {
    /// Counts one reconcile. The last one prints the figures and ends the process.
    pub fn reconcile(&self, sight: &Sight<'_>) {
        if self.mode == Mode::Restart {
            return self.behind_the_list(sight);
        }
        if self.mode == Mode::Paced
            && let Some(changed_at) = changed_at(sight)
        {
            self.times.lock().unwrap().push(now().saturating_sub(changed_at));
        }
        let index: usize =
            sight.name.rsplit('-').next().and_then(|digits| digits.parse().ok()).expect("a name");
        let settled = sight.last_spec && (sight.last_status || self.mode != Mode::Ungated);
        let marks = if settled { SEEN | SETTLED } else { SEEN };
        let new = marks & !self.objects[index].fetch_or(marks, Relaxed);
        if new & SEEN != 0 && self.seen.fetch_add(1, Relaxed) + 1 == self.objects.len() {
            self.announce_listed();
        }
        if new & SETTLED != 0 {
            self.settled.fetch_add(1, Relaxed);
        }
        // Whichever reconcile counts last sees the marks of all the others.
        let reconciles = self.reconciles.fetch_add(1, AcqRel) + 1;
        if self.settled.load(Relaxed) == self.objects.len() && reconciles >= self.least_reconciles {
            let wait = quantile(&mut self.times.lock().unwrap(), 0.99);
            self.finish(vec![("finished", reconciles as f64), ("wait-p99-ns", wait)]);
        }
    }

    fn behind_the_list(&self, sight: &Sight<'_>) {
        let mut starts = self.times.lock().unwrap();
        if let Some(sent) = changed_at(sight) {
            let ahead = starts.iter().filter(|start| **start >= sent).count();
            self.finish(vec![("reconciles-ahead", ahead as f64)]);
        }
        starts.push(now());
        if starts.len() == RESTART_HEAD_START {
            self.announce_listed();
        } else if starts.len() == RESTART_HEAD_START + RESTART_PATIENCE {
            self.finish(vec![("reconciles-ahead", RESTART_PATIENCE as f64)]);
        }
    }

    fn announce_listed(&self) {
        *self.listed.lock().unwrap() = Some((Instant::now(), cpu_ns()));
        println!("listed");
    }

    fn finish(&self, mut figures: Figures) -> ! {
        // The lock is never given back, so a second reconcile cannot print as well.
        let listed = self.listed.lock().unwrap();
        let (at, list_cpu) = listed.expect("every object settled before all were listed");
        figures.extend([
            ("cpu-ns", cpu_ns()),
            ("list-cpu-ns", list_cpu),
            ("updates-wall-ns", at.elapsed().as_nanos() as f64),
            ("peak-rss-bytes", peak_rss_bytes().expect("peak RSS")),
        ]);
        crate::report(Ok(figures));
        std::process::exit(0)
    }
}

fn changed_at(sight: &Sight<'_>) -> Option<u64> {
    sight.changed_at?.parse().ok().filter(|nanos| *nanos != 0)
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as u64)
}
