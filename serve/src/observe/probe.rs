//! A view of one running controller.

use std::fmt::{self, Display};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use keyq_kube::informer::{Informer, Source};
use keyq_kube::{Blocker, Outcome, OutcomeKind, Pipeline, Sentinels};
use prometheus_client::metrics::histogram::Histogram;

use super::Role;
use super::recent::{Note, Recent};
use super::report::{Activity, Explanation};

const NOISIEST: usize = 10;
/// Each is a bound in controller-runtime too, so that a query on `le` finds it.
const RECONCILE_SECONDS: [f64; 14] =
    [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 20.0, 30.0, 60.0];

/// What is kept of a controller's outcomes, beyond the pipeline's own counts.
pub(crate) struct Recorder {
    /// The controller reads Secrets, so an error of its reconciler may quote one.
    sees_secrets: bool,
    /// Its primary, in words.
    watches: String,
    recent: Recent,
    pub(super) reconcile_time: Histogram,
    pub(super) done: AtomicU64,
    pub(super) requeued: AtomicU64,
}

impl Recorder {
    pub(crate) fn new(sources: &[&Source]) -> Self {
        let is_secret = |source: &&Source| (source.group(), source.kind_name()) == ("", "Secret");
        Self {
            sees_secrets: sources.iter().any(is_secret),
            watches: sources.first().map(ToString::to_string).unwrap_or_default(),
            recent: Recent::default(),
            reconcile_time: Histogram::new(RECONCILE_SECONDS),
            done: 0.into(),
            requeued: 0.into(),
        }
    }

    pub(crate) fn record(&self, outcome: &Outcome<'_>) {
        if let Some(duration) = outcome.duration {
            self.reconcile_time.observe(duration.as_secs_f64());
        }
        if outcome.kind == OutcomeKind::Reconciled {
            if outcome.requeued { &self.requeued } else { &self.done }.fetch_add(1, Relaxed);
        }
        // Every other reason is made of the configuration's words, and of names.
        let reason: &dyn Display = match outcome.reason.failure() {
            Some(_) if self.sees_secrets => &"see the log (the error could quote a Secret)",
            _ => &outcome.reason,
        };
        let note = Note {
            outcome: outcome.kind.as_str(),
            cause: outcome.cause.as_str(),
            event_id: outcome.event_id,
            sentinels: &TrueNames(outcome.sentinels),
            reason,
        };
        self.recent.record(outcome.key, note);
    }
}

/// The names of the true sentinels. A captured value is left out even if it is the word `true`.
struct TrueNames<'a>(&'a Sentinels);

impl Display for TrueNames<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let captured = |name: &str| name.ends_with(".from") || name.ends_with(".to");
        let names = self.0.iter().filter(|&(name, value)| value == "true" && !captured(name));
        let mut names = names.enumerate();
        names.try_for_each(|(n, (name, _))| write!(f, "{}{name}", if n == 0 { "" } else { "," }))
    }
}

pub(crate) struct Probe {
    pub(crate) pipeline: Pipeline,
    pub(crate) recorder: Arc<Recorder>,
}

impl Probe {
    /// Why the controller is not ready.
    pub(super) fn fault(&self) -> Option<&'static str> {
        self.pipeline.blockers().first().map(|blocker| blocker.what)
    }

    /// The same, and every other reason. Only the `detailed` form names objects.
    pub(super) fn faults(&self, detailed: bool) -> Option<String> {
        let words =
            |blocker: &Blocker| if detailed { blocker.to_string() } else { blocker.what.into() };
        let all: Vec<_> = self.pipeline.blockers().iter().map(words).collect();
        (!all.is_empty()).then(|| all.join("; "))
    }

    fn waiting_for(&self) -> Vec<String> {
        let describe = |watch: &Informer| match watch.stats().last_error {
            Some(error) => format!("{} ({error})", watch.source()),
            None => watch.source().to_string(),
        };
        // A drop-in controller may be at work though a related watch has no list.
        let awaited = |watch: &&Informer| !watch.is_synced() && !self.pipeline.is_synced();
        self.pipeline.informers().iter().filter(awaited).map(describe).collect()
    }

    pub(super) fn explain(&self, key: &str, role: &Role) -> Explanation {
        let (cache, waiting_for) = (self.pipeline.cache(), self.waiting_for());
        let state = self.pipeline.key_state(key);
        let cached = cache.contains(key);
        // Any cached key tells, and listing them all is costly.
        let namespaced = match cached {
            true => Some(key.contains('/')),
            false => cache.keys().first().map(|any| any.contains('/')),
        };
        Explanation {
            controller: self.pipeline.name().into(),
            watches: self.recorder.watches.clone(),
            blocked_by: self.faults(true).filter(|_| waiting_for.is_empty()),
            waiting_for,
            not_owned: role.why_not(key),
            cached,
            namespaced,
            pending: state.pending,
            running: state.running,
            backing_off: state.backing_off,
            deferred: state.deferred,
            capped: state.capped,
            timer: state.timer.is_some(),
            attempts: state.attempts,
            recent: self.recorder.recent.of(key),
        }
    }

    pub(super) fn activity(&self) -> Activity {
        let (queue, counters) = (self.pipeline.queue_stats(), self.pipeline.counters());
        let oldest = self.pipeline.queue_timing().map(|timing| timing.oldest_pending);
        let total = |&kind: &OutcomeKind| (kind.as_str().into(), counters.total(kind));
        Activity {
            controller: self.pipeline.name().into(),
            state: self.fault().unwrap_or("ready").into(),
            cached: self.pipeline.cache().len(),
            depth: queue.pending,
            running: queue.running,
            capped_groups: queue.capped_groups,
            oldest_seconds: oldest.unwrap_or_default().as_secs_f64(),
            outcomes: OutcomeKind::ALL.iter().map(total).collect(),
            noisiest: self.recorder.recent.noisiest(NOISIEST),
        }
    }
}

impl fmt::Debug for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Probe({})", self.pipeline.name())
    }
}
