//! The queue's settings, and the core that they make.

use std::{sync::Arc, time::Duration};

use super::{Backoff, Core, Ownership, behaviour::Behaviour, clock::TokioClock};
use crate::error::BuildError;

#[derive(Default)]
pub(crate) struct Settings {
    pub max_depth: usize,
    pub behaviour: Option<Behaviour>,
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
}

impl Settings {
    /// A `frozen` one is for a replay.
    pub(super) fn core(&self, clock: TokioClock, frozen: bool) -> Result<Core, BuildError> {
        self.behaviour.iter().try_for_each(|behaviour| behaviour.validate(self.max_depth))?;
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
        if frozen {
            // A replay's memory follows its live objects, not every name that it has seen.
            core = core.idle_entries(1024);
        } else if let Some((quiet, max)) = self.debounce {
            core = core.debounce(quiet, max);
        }
        core.build().map_err(|error| BuildError::new(error.to_string()))
    }
}
