//! Queue behaviour: what happens to an event that finds the queue deep.
//!
//! The queue does the arithmetic on slots. Only for an add that would create an item past a drop point does it ask
//! for the judgement made here.
//!
//! ```
//! use keyq_kube::{Behaviour, Conditions, Facts, Shed};
//!
//! let batch = |facts: &Facts| facts.object().label("tier").as_deref() == Some("batch");
//! let behaviour = Behaviour::new()
//!     .on_threshold(60, Shed::drop().conditions(Conditions::new().when(batch)))
//!     .on_limit(Shed::wait());
//! ```

use crate::{
    error::BuildError,
    gate::{Conditions, Facts, Reading},
};

/// Two tiers of depth, each with its own [`Shed`]. An event is dropped if either says so.
///
/// Never dropped, and not counted in depth: an add that only joins a pending item, the first list, a delete, an
/// object that is being deleted, a retry, a requeue, a resync and a catch-up.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Behaviour {
    threshold: Option<(u8, Shed)>,
    limit: Option<Shed>,
    no_catch_up: bool,
}

/// What one tier does to an event for which its conditions are true, or to every event if it has none.
///
/// A sentinel test counts as *not* met wherever a gate would wave it through.
#[derive(Clone, Debug)]
#[must_use]
pub struct Shed {
    response: Response,
    conditions: Conditions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Response {
    Drop,
    Count,
    Wait,
}

impl Shed {
    /// Drops the event.
    pub fn drop() -> Self {
        Self { response: Response::Drop, conditions: Conditions::new() }
    }

    /// Admits the event, and counts it as [spared](crate::Counters::spared).
    pub fn count() -> Self {
        Self { response: Response::Count, ..Self::drop() }
    }

    /// Keeps the event, and pauses its watch until there is room. It is for the limit only, and the controller then
    /// shares its watches with no other.
    pub fn wait() -> Self {
        Self { response: Response::Wait, ..Self::drop() }
    }

    /// Applies only where these hold.
    pub fn conditions(self, conditions: Conditions) -> Self {
        Self { conditions, ..self }
    }
}

/// The judgement on one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Admit,
    /// Admitted by a tier that only counts.
    Spare,
    Wait,
    /// With the percentage, if it was the threshold that said so.
    Drop(Option<u8>),
    /// Dropped because its resource has all the slots that it may.
    ResourceFull,
}

impl Behaviour {
    /// No tiers, and catch-up on.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies `shed` from `percent` (1 to 100) of the maximum depth.
    ///
    /// ```
    /// use keyq_kube::{Behaviour, Shed};
    ///
    /// // Count events from 80% of the maximum depth, and pause the watch at 100%.
    /// let behaviour = Behaviour::new().on_threshold(80, Shed::count()).on_limit(Shed::wait());
    /// ```
    pub fn on_threshold(self, percent: u8, shed: Shed) -> Self {
        Self { threshold: Some((percent, shed)), ..self }
    }

    /// Applies `shed` from the maximum depth.
    pub fn on_limit(self, shed: Shed) -> Self {
        Self { limit: Some(shed), ..self }
    }

    /// Whether a resource that lost events gets one run in the low lane, once the depth is below the lowest drop
    /// point. It is on by default: without it, the cluster may not converge.
    pub fn catch_up(self, catch_up: bool) -> Self {
        Self { no_catch_up: !catch_up, ..self }
    }

    pub(crate) fn validate(&self, max_depth: usize) -> Result<(), BuildError> {
        BuildError::unless(max_depth > 0, "a behaviour needs a maximum depth above 0")?;
        let Some((percent, shed)) = &self.threshold else { return Ok(()) };
        BuildError::unless((1..=100).contains(percent), "a threshold is from 1 to 100 percent")?;
        BuildError::unless(
            shed.response != Response::Wait,
            "only the limit can wait, not the threshold",
        )
    }

    /// Each tier, with the depth at which it starts and, for the threshold, its percentage.
    fn tiers(&self, max_depth: usize) -> impl Iterator<Item = (usize, Option<u8>, &Shed)> {
        let threshold = self.threshold.as_ref().map(|(percent, shed)| {
            let start = (max_depth as u128 * u128::from(*percent)).div_ceil(100);
            (start as usize, Some(*percent), shed)
        });
        threshold.into_iter().chain(self.limit.as_ref().map(|shed| (max_depth, None, shed)))
    }

    /// The depth from which the queue must ask.
    pub(crate) fn first_tier(&self, max_depth: usize) -> usize {
        self.tiers(max_depth).next().map_or(max_depth, |(start, ..)| start)
    }

    /// The depth below which catch-ups are queued, if there are to be any.
    pub(crate) fn catch_up_below(&self, max_depth: usize) -> Option<usize> {
        let lowest = self.tiers(max_depth).find(|(.., shed)| shed.response == Response::Drop);
        lowest.filter(|_| !self.no_catch_up).map(|(start, ..)| start)
    }

    pub(crate) fn catches_up(&self) -> bool {
        !self.no_catch_up
    }

    pub(crate) fn waits(&self) -> bool {
        self.limit.as_ref().is_some_and(|shed| shed.response == Response::Wait)
    }

    pub(crate) fn mentioned(&self) -> impl Iterator<Item = &str> {
        self.tiers(0).flat_map(|(.., shed)| shed.conditions.mentioned())
    }

    pub(crate) fn judge(
        &self,
        depth: usize,
        max_depth: usize,
        facts: &Facts<'_>,
        reading: Reading<'_>,
    ) -> Verdict {
        let reading = Reading { permits: false, ..reading };
        let mut verdict = Verdict::Admit;
        for (start, percent, shed) in self.tiers(max_depth) {
            if depth >= start && shed.conditions.check(facts, reading).is_ok() {
                verdict = match shed.response {
                    Response::Drop => return Verdict::Drop(percent),
                    Response::Wait => Verdict::Wait,
                    Response::Count => Verdict::Spare,
                };
            }
        }
        verdict
    }
}
