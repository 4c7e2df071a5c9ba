//! Taking up where another process left off (guarantee 32).
//!
//! The cache never goes back in time. The events that were missed are read from the API server's history, beside the
//! running watch, and are queued ahead of what that watch brings.

mod parts;
mod takeover;

use std::{
    fmt,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

pub(super) use parts::{PartOf, Parts};
use takeover::{Missed, Past, Takeover};
use tokio::time::Instant;

use super::Pipeline;
use crate::{
    enqueue::Enqueue,
    guard::lock,
    informer::{Change, Informer},
    named::named,
    queue::{Position, Tracker},
};

/// A server may forget an event soon after this, so a mark that is held back for as long is worth a warning.
const HELD_BACK: Duration = Duration::from_secs(60);

named! {
    /// How much of what it had missed a pipeline got as it [resumed](Pipeline::resume).
    Grade {
        /// Every event.
        Events "events",
        /// One create, update or delete for each object that changed, with sentinels across the gap.
        Changes "changes",
        /// Only the objects as they are now, as after any start.
        List "list",
    }
}

/// A part that has been [resumed](Pipeline::resume), and how far its work has got. Dropping it closes it.
#[must_use = "dropping it stops the part's work"]
pub struct Progress {
    parts: Arc<Parts>,
    part: usize,
    tracker: Arc<Tracker>,
    controller: String,
    grade: Grade,
    why: Option<String>,
    /// The version at which an event holds the mark, and since when, until that has been logged.
    held: Mutex<(u64, Option<Instant>)>,
}

impl Pipeline {
    /// Starts work on one part of a [resumable](super::PipelineBuilder::resumable) pipeline, from the
    /// [mark](Progress::mark) that its last holder left. `keyq-serve` does this for each Lease under `--resume`.
    ///
    /// Each object is queued as by a first list, and then every change since the mark, in order. Where the server has
    /// forgotten those, or the mark is absent or not this pipeline's, it settles for a lower [`Grade`]. It takes the
    /// place of [`adopt`](Self::adopt), so the keys must be [owned](crate::Ownership) by then. It is safe to cancel.
    ///
    /// It is for `keyq-serve` alone, and may change in any release.
    ///
    /// # Panics
    /// If the pipeline is not resumable, or has no such part.
    #[doc(hidden)]
    pub async fn resume(&self, part: usize, mark: Option<&str>) -> Progress {
        let parts = self.0.parts.clone().expect("only a resumable pipeline resumes");
        assert!(part < parts.all.len(), "there is no part {part} among {}", parts.all.len());
        let watch = &self.informers()[0];
        watch.synced().await;
        let mark = trusted(mark, &parts, watch).await;

        let (all, store) = (parts.clone(), watch.store());
        let cut = watch.between_events(move |cut| {
            if let Some(earlier) = all.all[part].tracker.load_full() {
                close(&all, part, &earlier);
            }
            let mut objects = store.list();
            objects.retain(|object| all.index_of(object.key()) == part);
            objects.sort_unstable_by(|a, b| a.key().cmp(b.key()));
            let (since, missed) = (Mutex::default(), Mutex::new(Missed::From(cut)));
            let takeover = Arc::new(Takeover { part, cut, objects, since, missed });
            *lock(&takeover.missed) = match mark {
                Ok(mark) if mark < cut => Missed::From(mark),
                Ok(_) => Missed::Read(takeover.present(Grade::Events, None)),
                Err(why) => Missed::Read(takeover.present(Grade::List, Some(why.into()))),
            };
            *lock(&all.all[part].takeover) = Arc::downgrade(&takeover);
            takeover
        });
        let takeover = cut.await;

        let past = loop {
            let take = || match &mut *lock(&takeover.missed) {
                Missed::Read(past) => {
                    let (listed, steps) = Default::default();
                    let nothing = Past { grade: past.grade, why: None, listed, steps };
                    Some(std::mem::replace(past, nothing))
                }
                Missed::From(_) => None,
            };
            if let Some(past) = take() {
                break past;
            }
            let _turn = parts.reading.lock().await;
            if matches!(*lock(&takeover.missed), Missed::From(_)) {
                takeover::read_history(&parts, watch).await;
            }
        };
        let (enqueue, controller) = (self.0.enqueue.clone(), self.name().to_owned());
        watch.between_events(move |_| open(parts, &takeover, past, &enqueue, controller)).await
    }
}

/// The version in a mark, or why it is of no use.
async fn trusted(mark: Option<&str>, parts: &Parts, watch: &Informer) -> Result<u64, &'static str> {
    const UNREADABLE: &str = "the mark cannot be read";
    let (version, settings) = mark.ok_or("there is no mark")?.split_once('@').ok_or(UNREADABLE)?;
    let version = version.parse::<std::num::NonZeroU64>().map_err(|_| UNREADABLE)?.get();
    if u64::from_str_radix(settings, 16) != Ok(parts.fingerprint) {
        return Err("the mark is for another configuration, kind or selector");
    }
    // The last holder may have heard a later bookmark than this watch has.
    if version > watch.store().version() && watch.is_before(version).await {
        return Err("the mark is in the server's future, as after a restore");
    }
    Ok(version)
}

/// Queues all that the part has missed. It runs on the watch's task, so no change can slip in between.
fn open(
    parts: Arc<Parts>,
    takeover: &Takeover,
    Past { grade, why, listed, mut steps }: Past,
    enqueue: &Enqueue,
    controller: String,
) -> Progress {
    let part = takeover.part;
    *lock(&parts.all[part].takeover) = Weak::new();
    steps.append(&mut lock(&takeover.since));
    // A worker may start on an object's first event while its deletion is still to be queued.
    for (_, change) in &steps {
        if let Change::Delete { last } = change {
            enqueue.queue.leaving(last);
        }
    }
    let tracker = Arc::new(Tracker::new(enqueue.queue.store().clone(), parts.stop.clone()));
    parts.all[part].tracker.store(Some(tracker.clone()));
    for new in listed {
        enqueue.primary(&Change::Create { new, initial: true }, None);
    }
    for (after, change) in steps {
        enqueue.primary(&change, Some(Position { tracker: &tracker, after, resumed: true }));
    }
    parts.resumes[grade as usize].bump();
    Progress { parts, part, tracker, controller, grade, why, held: Mutex::default() }
}

fn close(parts: &Parts, part: usize, tracker: &Arc<Tracker>) {
    tracker.close();
    parts.all[part].tracker.compare_and_swap(tracker, None);
}

impl Progress {
    /// How much of what the part had missed was recovered.
    pub fn grade(&self) -> Grade {
        self.grade
    }

    /// Why that is less than every event.
    pub fn shortfall(&self) -> Option<&str> {
        self.why.as_deref()
    }

    /// A short text for the next holder's [`resume`](Pipeline::resume), which says up to where every event has finished.
    /// There is none for a kind whose resource versions are not numbers.
    ///
    /// Under an [`Ownership`](crate::Ownership) that can lapse, read the mark first, and store it only if the keys are
    /// still owned after that.
    pub fn mark(&self) -> Option<String> {
        let (version, is_held) = self.tracker.mark();
        let mut held = lock(&self.held);
        if !is_held || held.0 != version {
            *held = (version, Some(Instant::now()));
        } else if held.1.take_if(|since| since.elapsed() >= HELD_BACK).is_some() {
            tracing::warn!(
                controller = self.controller, part = self.part, version, waited = ?HELD_BACK,
                "an unfinished event holds the mark back, so a restart may find its history gone",
            );
        }
        (version != 0).then(|| format!("{version}@{:016x}", self.parts.fingerprint))
    }

    /// Starts nothing more in the part, and leaves its pending events to the next holder. Call it before the keys stop
    /// being owned. The mark still passes the events that are running now, as they succeed.
    pub fn close(&self) {
        close(&self.parts, self.part, &self.tracker);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.close();
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Progress({}, part {}, {})", self.controller, self.part, self.grade)
    }
}
