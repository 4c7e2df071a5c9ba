//! What a part has missed, as the changes that a watch from its mark would have given.
//!
//! ```text
//!   mark                      the cut                    the part opens
//!    ├── the server's history ───┼── the running watch ──────┤
//!  a list at that version     the cached objects
//! ```

use std::{
    future::pending,
    sync::{Arc, Mutex},
};

use super::{Grade, parts::Parts};
use crate::{
    guard::lock,
    informer::{Cache, Change, History, Informer, PastEvent, WatchError, object::Object},
    reconcile::CACHE_PATIENCE,
};

const INCOMPLETE: &str = "the history lacks changes that the cache has";

/// Changes in order, each with a version from which a watch would bring it again.
type Steps = Vec<(u64, Change)>;

pub(super) struct Takeover {
    pub part: usize,
    /// The version of the watch's last change at the cut.
    pub cut: u64,
    /// The part's objects at the cut, in key order.
    pub objects: Vec<Object>,
    /// What the watch has brought since.
    pub since: Mutex<Steps>,
    pub missed: Mutex<Missed>,
}

/// What happened before the cut.
pub(super) enum Missed {
    /// Still to be read, from this mark.
    From(u64),
    Read(Past),
}

pub(super) struct Past {
    pub grade: Grade,
    /// Why the grade is not the best.
    pub why: Option<String>,
    /// The objects at the mark that are still there. Each is owed a first reconcile.
    pub listed: Vec<Object>,
    pub steps: Steps,
}

impl Takeover {
    /// A past with no changes in it.
    pub fn present(&self, grade: Grade, why: Option<String>) -> Past {
        Past { grade, why, listed: self.objects.clone(), steps: Vec::new() }
    }

    /// Plays the history through a cache of its own, and then bridges whatever gap is left to the cut.
    fn retell(&self, mark: u64, history: &History, is_ours: impl Fn(&Object) -> bool) -> Past {
        let objects = match &history.objects {
            Some(Ok(objects)) => objects,
            Some(Err(error)) => return self.present(Grade::List, Some(error.to_string())),
            None if self
                .objects
                .iter()
                .any(|it| it.resource_version().parse().is_ok_and(|it: u64| it > mark)) =>
            {
                return self.present(Grade::List, Some(INCOMPLETE.into()));
            }
            None => return self.present(Grade::Events, None),
        };
        let mut cache = Cache::new();
        // Past its first list, so that nothing below counts as part of one.
        cache.end_list();
        for object in objects.iter().filter(|object| is_ours(object)) {
            cache.put(object.clone());
        }
        let play = |cache: &mut Cache, event: &PastEvent| match event.deleted {
            true => cache.remove(event.object.clone()),
            false => cache.put(event.object.clone()),
        };
        let ours = |event: &&PastEvent| event.version <= self.cut && is_ours(&event.object);
        let mut events = history.events.iter().filter(ours).peekable();
        while let Some(finished) = events.next_if(|event| event.version <= mark) {
            play(&mut cache, finished);
        }
        let store = cache.store();
        let then = |now: &Object| store.get(now.key()).filter(|then| then.uid() == now.uid());
        let listed = self.objects.iter().filter_map(then).collect();

        let (mut steps, mut reached) = (Steps::new(), mark.max(history.start));
        for event in events {
            steps.extend(play(&mut cache, event).map(|change| (reached, change)));
            reached = event.version;
        }
        let told = steps.len();
        cache.begin_list();
        for object in &self.objects {
            steps.extend(cache.listed(object.clone()).map(|change| (reached, change)));
        }
        steps.extend(cache.end_list().map(|change| (reached, change)));

        let broken = history.broken.as_ref().filter(|_| history.reached < self.cut);
        let why = broken
            .map(ToString::to_string)
            .or_else(|| (steps.len() > told).then(|| INCOMPLETE.into()));
        let grade = if why.is_some() { Grade::Changes } else { Grade::Events };
        Past { grade, why, listed, steps }
    }
}

/// Reads the past of every part that waits for it. If that takes long, it is named as a blocker.
pub(super) async fn read_history(parts: &Parts, watch: &Informer) {
    let overdue = async {
        tokio::time::sleep(CACHE_PATIENCE).await;
        let _named = parts.overdue.enter(&watch.source().to_string());
        pending().await
    };
    tokio::select! {
        () = read_for_all(parts, watch) => {}
        never = overdue => never,
    }
}

/// One list and one watch from the oldest mark serve every part, unless the server has forgotten that mark and not a
/// later one.
async fn read_for_all(parts: &Parts, watch: &Informer) {
    let waits = |takeover: Arc<Takeover>| {
        let Missed::From(mark) = *lock(&takeover.missed) else { return None };
        Some((mark, takeover))
    };
    let takeovers = parts.all.iter().filter_map(|part| lock(&part.takeover).upgrade());
    let mut waiting: Vec<_> = takeovers.filter_map(waits).collect();
    waiting.sort_unstable_by_key(|(mark, _)| *mark);

    while let Some(&(from, _)) = waiting.first() {
        let (mut wanted, mut to) = (vec![false; parts.all.len()], from);
        for (_, takeover) in &waiting {
            (wanted[takeover.part], to) = (true, to.max(takeover.cut));
        }
        let history = watch.history((from, to), &|key| wanted[parts.index_of(key)]).await;
        let expired = |error: &WatchError| error.status().is_some_and(|status| status.code == 410);
        let forgotten = match &history.objects {
            Some(Err(error)) => expired(error).then_some(history.start),
            _ => history.broken.as_ref().is_some_and(expired).then_some(history.reached),
        };
        let served = waiting.partition_point(|(mark, _)| forgotten.is_none_or(|it| *mark <= it));
        for (mark, takeover) in waiting.drain(..served.max(1)) {
            let is_ours = |object: &Object| parts.index_of(object.key()) == takeover.part;
            let past = takeover.retell(mark, &history, is_ours);
            *lock(&takeover.missed) = Missed::Read(past);
        }
    }
}
