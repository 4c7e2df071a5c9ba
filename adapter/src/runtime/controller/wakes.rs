//! What woke each pending object, and when. The queue holds only keys.

use std::{fmt, sync::Arc, time::Duration};

use kube::{
    Resource,
    runtime::{controller::ReconcileReason, reflector::ObjectRef},
};
use tokio::time::Instant;
use tracing::Span;

use super::bridge::Typed;
use crate::{Cause, Outcome, OutcomeKind, Request, Stage, ledger::Ledger};

/// A run often writes a child and then its own status. The child's event may come first, and the run that it causes
/// would not see the status. So that run gives the primary's watch this long to bring it.
const SETTLE: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub(super) enum Reason {
    /// With the object, as kube displays a reference.
    Related(Arc<str>),
    Bulk,
    Unknown,
}

/// A related kind, as kube displays it.
pub(super) struct Kind(String);

impl Kind {
    pub fn of<T: Resource>(dyntype: &T::DynamicType) -> Self {
        Self([T::kind(dyntype), T::version(dyntype), T::group(dyntype)].join("."))
    }

    pub fn updated(&self, name: &str, namespace: Option<&str>) -> Reason {
        let dot = if namespace.is_some() { "." } else { "" };
        Reason::Related([&self.0, "/", name, dot, namespace.unwrap_or_default()].concat().into())
    }
}

#[derive(Default)]
pub(super) struct Wakes {
    /// Objects that something other than their own change has woken.
    woken: Ledger<Option<Wake>>,
    /// Objects that wait for a retry under a debounce, each with the time of its last event. The queue ends that wait
    /// at once for an event, where kube debounces it.
    retrying: Ledger<Option<Option<Instant>>>,
}

struct Wake {
    reason: Reason,
    /// If a related object changed during a run: when that run ended, and the primary's version that it saw.
    during: Option<(Instant, Box<str>)>,
}

impl Wakes {
    /// Call it before the key is queued. The latest reason counts.
    pub fn note(&self, key: &str, reason: Reason) {
        self.woken.edit(key, |wake| {
            let during = wake.take().and_then(|earlier| earlier.during);
            *wake = Some(Wake { reason, during });
        });
    }

    /// The reason for a run that starts now, or else how long it should be put off.
    #[inline]
    pub fn begin(&self, request: &Request, debounce: Duration) -> Result<Option<Reason>, Duration> {
        let unquiet = self.retrying.visit(request.key(), |retry| {
            let left = (*retry).flatten().map(|event| debounce.saturating_sub(event.elapsed()));
            left.filter(|left| !left.is_zero()).or_else(|| retry.take().and(None))
        });
        unquiet.map_or(Ok(()), Err)?;
        let too_soon = |(ended, version): &(Instant, Box<str>)| {
            // A shutdown would drop an event that is put off.
            let unchanged =
                request.event_id() == 0 && **version == *request.object().resource_version();
            Some(SETTLE.saturating_sub(ended.elapsed())).filter(|left| unchanged && !left.is_zero())
        };
        let begun = self.woken.visit(request.key(), |wake| {
            Some(match wake.as_ref()?.during.as_ref().and_then(too_soon) {
                Some(left) => Err(left),
                None => Ok(wake.take()?.reason),
            })
        });
        begun.transpose()
    }

    #[inline]
    pub fn end(&self, request: &Request) {
        self.woken.visit(request.key(), |wake| {
            if let Some(Wake { reason: Reason::Related(_), during }) = wake {
                *during = Some((Instant::now(), request.object().resource_version().into()));
            }
        });
    }

    /// Its run has failed under a debounce, and will be retried.
    pub fn retrying(&self, request: &Request) {
        if request.event_id() == 0 {
            self.retrying.edit(request.key(), |retry| *retry = Some(None));
        }
    }

    /// Hears of events that join a retry, and forgets what will lead to no run.
    #[inline]
    pub fn observe(&self, outcome: &Outcome<'_>) {
        use OutcomeKind::*;
        match (outcome.kind, outcome.stage, outcome.cause) {
            (Coalesced, ..) => self.retrying.visit(outcome.key, |retry| {
                retry.iter_mut().for_each(|event| *event = Some(Instant::now()));
            }),
            (Filtered, Stage::EnqueueGate, Cause::Watch) | (Dropped, ..) => {
                _ = self.woken.take(outcome.key)
            }
            (Filtered, Stage::EnqueueGate, _) => {}
            (Filtered | Gated, ..) => {
                _ = (self.woken.take(outcome.key), self.retrying.take(outcome.key))
            }
            _ => {}
        }
    }
}

/// kube's span for a run, under kube's target, so that filters and queries on it go on working.
#[inline]
pub(super) fn span<K: Resource<DynamicType: Clone>>(
    object: &K,
    dyntype: &K::DynamicType,
    request: &Request,
    reason: Option<Reason>,
    typed: Typed,
) -> Span {
    let reason = fmt::from_fn(|f| {
        let usual = match (request.cause(), &reason) {
            (Cause::Create, _) => ReconcileReason::ObjectUpdated,
            (_, Some(Reason::Related(other))) => {
                return write!(f, "related object updated: {other}");
            }
            (_, Some(Reason::Bulk)) | (Cause::Resync, _) => ReconcileReason::BulkReconcile,
            (_, Some(Reason::Unknown)) => ReconcileReason::Unknown,
            (Cause::Watch, _) if typed != Typed::Store => ReconcileReason::Unknown,
            (Cause::Retry, _) => ReconcileReason::ErrorPolicyRequestedRetry,
            (Cause::Requeue, _) => ReconcileReason::ReconcilerRequestedRetry,
            _ => ReconcileReason::ObjectUpdated,
        };
        write!(f, "{usual}")
    });
    tracing::info_span!(
        target: "kube_runtime::controller",
        "reconciling object",
        "object.ref" = %ObjectRef::from_obj_with(object, dyntype.clone()),
        object.reason = %reason,
        event_id = Some(request.event_id()).filter(|id| *id != 0),
    )
}
