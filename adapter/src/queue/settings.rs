//! The queue's settings, and the core that they make.

use std::{sync::Arc, time::Duration};

use super::{Backoff, Core, FairBy, Ownership, behaviour::Behaviour, clock::TokioClock};
use crate::{error::BuildError, informer::Store};

/// A worker looks through a batch once for each uid in it.
const LARGEST_BATCH: usize = 1000;

#[derive(Default)]
pub(crate) struct Settings {
    pub max_depth: usize,
    pub behaviour: Option<Behaviour>,
    pub max_per_resource: Option<usize>,
    pub fair_by: Option<FairBy>,
    pub max_workers_per_group: Option<usize>,
    /// The most events in one run.
    pub batch: Option<usize>,
    pub debounce: Option<(Duration, Duration)>,
    pub backoff: Backoff,
    pub timing: bool,
    /// Whether deleted objects are handed out.
    pub keep_gone: bool,
    /// Whether any arrival can be an item of its own.
    pub has_events: bool,
    pub ownership: Option<Arc<dyn Ownership>>,
    /// Each run cancels the resource's timer.
    pub runs_replace_timers: bool,
    /// Any event ends a backoff, even one that came during the failed run.
    pub any_event_ends_backoff: bool,
    /// A first list waits in the same lane as changes do.
    pub one_lane: bool,
    /// An update that adds a finalizer is owed work.
    pub owes_new_finalizers: bool,
}

impl Settings {
    fn check(&self) -> Result<(), BuildError> {
        let per_group = self.max_workers_per_group;
        BuildError::unless(self.max_per_resource != Some(0), "max_per_resource must be above 0")?;
        BuildError::unless(per_group != Some(0), "max_workers_per_group must be above 0")?;
        BuildError::unless(
            per_group.is_none() || self.fair_by.is_some(),
            "max_workers_per_group needs fair_by",
        )?;
        let fits = |most| (1..=LARGEST_BATCH).contains(&most);
        BuildError::unless(self.batch.is_none_or(fits), "a batch is from 1 to 1000 events")?;
        self.behaviour.iter().try_for_each(|behaviour| behaviour.validate(self.max_depth))
    }

    /// A `frozen` one is for a replay.
    pub(super) fn core(
        &self,
        clock: TokioClock,
        store: &Store,
        frozen: bool,
    ) -> Result<Core, BuildError> {
        self.check()?;
        let mut core = Core::builder()
            .clock(clock)
            .timing(self.timing)
            .backoff(self.backoff.initial, self.backoff.max)
            .backoff_multiplier(self.backoff.multiplier)
            .jitter(self.backoff.jitter);
        if self.max_depth > 0 {
            let first_tier = self.behaviour.as_ref().map(|it| it.first_tier(self.max_depth));
            core = core.capacity(self.max_depth).threshold(first_tier.unwrap_or(self.max_depth));
        }
        if let Some(most) = self.max_per_resource {
            core = core.per_key_limit(most);
        }
        if let Some(fair_by) = self.fair_by.clone() {
            let store = store.clone();
            core = core.fair_by(move |resource| fair_by.group_of(resource.key(), &store));
        }
        if let Some(most) = self.max_workers_per_group {
            core = core.per_group_running(most);
        }
        if frozen {
            // A replay's memory follows its live objects, not every name that it has seen.
            core = core.idle_entries(1024);
        } else if let Some((quiet, max)) = self.debounce {
            core = core.debounce(quiet, max);
        }
        core.build().map_err(|error| BuildError::new(error.to_string()))
    }
}
