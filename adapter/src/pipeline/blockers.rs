//! What keeps a controller from its work, in words (guarantee 30).

use std::{fmt, time::Duration};

use super::{Pipeline, Shared};
use crate::{informer::Informer, reconcile::OVERDUE};

/// How often a running pipeline looks at itself.
const LOOK_EVERY: Duration = Duration::from_secs(10);

/// One thing that keeps a whole controller from its work. It displays as both parts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blocker {
    /// A few fixed words, which name no object.
    pub what: &'static str,
    /// Which watches or objects, and the errors that they had. It may be empty.
    pub detail: String,
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.what, if self.detail.is_empty() { "" } else { "; " }, self.detail)
    }
}

impl Pipeline {
    /// Whatever keeps it from its work now. While it [runs](Self::run), each is also logged as it begins and ends.
    pub fn blockers(&self) -> Vec<Blocker> {
        let Shared { queue, runner, freshness, parts, .. } = &*self.0;
        let mut all = Vec::new();
        let mut name =
            |what, details: Vec<String>| all.push(Blocker { what, detail: details.join("; ") });
        if !self.is_synced() {
            let unsynced = self.needed().filter(|watch| !watch.is_synced());
            name("not synced", unsynced.map(describe).collect());
        }
        let synced = self.needed().filter(|watch| watch.is_synced());
        let failing: Vec<_> =
            synced.filter_map(|it| Some(format!("{} ({})", it.source(), it.problem()?))).collect();
        if !failing.is_empty() {
            name("a watch is failing", failing);
        }
        let behind: Vec<_> = freshness.behind.keys().into_iter().map(String::from).collect();
        if !behind.is_empty() {
            name("a cache is behind the server", behind);
        }
        for watch in parts.iter().flat_map(|parts| parts.overdue.keys()) {
            name("missed events cannot be read", vec![watch.into()]);
        }
        if !self.is_healthy() {
            name("past failureThreshold", Vec::new());
        }
        let mut overdue = runner.overdue.keys();
        if self.workers().is_some_and(|workers| overdue.len() >= workers)
            && queue.stats().pending > 0
        {
            overdue.sort_unstable();
            let keys = overdue[..overdue.len().min(5)].join(", ");
            name("every worker is held", vec![format!("for over {OVERDUE:?}, by {keys}")]);
        }
        if let Some(key) = queue.held_for(OVERDUE) {
            name(
                "a full queue has paused a watch",
                vec![format!("for over {OVERDUE:?}, at {key}")],
            );
        }
        all
    }

    /// Does what only the passing of time calls for. It never ends.
    pub(super) async fn keep_watch(self) {
        let (controller, mut known) = (self.name(), Vec::<Blocker>::new());
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            self.0.queue.resume_if_stalled(OVERDUE / 2);
            self.0.runner.writes.sweep();
            let now = self.blockers();
            let lacks = |all: &[Blocker], one: &Blocker| all.iter().all(|it| it.what != one.what);
            for blocker in now.iter().filter(|one| lacks(&known, one)) {
                tracing::warn!(controller, %blocker, "the controller is blocked");
            }
            for Blocker { what, .. } in known.iter().filter(|one| lacks(&now, one)) {
                tracing::info!(controller, blocker = what, "that no longer blocks the controller");
            }
            known = now;
        }
    }
}

fn describe(watch: &Informer) -> String {
    match watch.stats().last_error {
        Some(error) => format!("{} ({error})", watch.source()),
        None => watch.source().to_string(),
    }
}
