//! The pipeline as an informer sees it.

use std::{collections::BTreeSet, sync::Arc};

use tokio::sync::watch;

use crate::{
    Intake,
    engine::Engine,
    informer::{Change, Flow, Subscriber},
    object::Object,
};

/// The subscriber for one source: 0 is the primary, and the secondary watches follow.
pub(super) struct Feed {
    pub engine: Arc<Engine>,
    pub source: usize,
    pub unsynced: watch::Sender<BTreeSet<usize>>,
}

impl Subscriber for Feed {
    fn change(&self, change: &Change) -> Flow {
        let intake = match self.source {
            0 => self.engine.primary(change),
            source => self.engine.secondary(source - 1, change),
        };
        if intake != Intake::Paused {
            return Flow::Continue;
        }
        let engine = self.engine.clone();
        Flow::Wait(Box::pin(async move { engine.pressure.room().await }))
    }

    fn leaving(&self, last: &Object) {
        if self.source == 0 {
            self.engine.leaving(last);
        }
    }

    fn synced(&self) {
        self.unsynced.send_modify(|unsynced| _ = unsynced.remove(&self.source));
    }
}
