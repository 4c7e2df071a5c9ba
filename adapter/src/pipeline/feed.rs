//! The pipeline as an informer sees it.

use std::{collections::BTreeSet, sync::Arc};

use tokio::sync::watch;

use super::{Pipeline, resume::Parts};
use crate::{
    enqueue::Enqueue,
    informer::{Change, Flow, Subscriber, object::Object},
    queue::Intake,
    reconcile::Health,
};

/// The subscriber for one source: 0 is the primary, and the secondary watches follow.
pub(super) struct Feed {
    enqueue: Arc<Enqueue>,
    health: Arc<Health>,
    parts: Option<Arc<Parts>>,
    source: usize,
    unsynced: watch::Sender<BTreeSet<usize>>,
}

impl Pipeline {
    pub(super) fn feed(&self, source: usize) -> Feed {
        let (enqueue, health) = (self.0.enqueue.clone(), self.0.runner.health.clone());
        Feed {
            enqueue,
            health,
            parts: self.0.parts.clone(),
            source,
            unsynced: self.0.unsynced.clone(),
        }
    }
}

#[inline]
pub(super) fn primary(
    enqueue: &Enqueue,
    health: &Health,
    parts: Option<&Parts>,
    change: &Change,
) -> Intake {
    if let Change::Delete { last } = change {
        health.retain(|failing| failing != last.key());
    }
    match parts {
        None => enqueue.primary(change, None),
        Some(parts) => parts.primary(enqueue, change),
    }
}

impl Subscriber for Feed {
    fn change(&self, change: &Change) -> Flow {
        let intake = match self.source {
            0 => primary(&self.enqueue, &self.health, self.parts.as_deref(), change),
            source => self.enqueue.secondary(source - 1, change),
        };
        if intake != Intake::Paused {
            return Flow::Continue;
        }
        let queue = self.enqueue.queue.clone();
        Flow::Wait(Box::pin(async move { queue.room().await }))
    }

    fn leaving(&self, last: &Object) {
        if self.source == 0 {
            self.enqueue.queue.leaving(last);
        }
    }

    fn synced(&self) {
        self.unsynced.send_modify(|unsynced| _ = unsynced.remove(&self.source));
    }
}
