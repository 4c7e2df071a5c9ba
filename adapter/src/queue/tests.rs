//! The queue alone: arrivals in, jobs out.

use std::sync::{Arc, Mutex};

use keyq::Sentinels;
use serde_json::json;

use super::*;
use crate::{
    gate::{Facts, Gate},
    informer::{Cache, Foreign, object::Object},
};

pub fn object(name: &str, uid: &str) -> Object {
    Object::from_value(&json!({"metadata": {"name": name, "uid": uid}})).unwrap()
}

/// With a count of the events that ended in it.
pub fn queue(settings: Settings, store: Store) -> (Arc<Queue>, Arc<Mutex<usize>>) {
    let ended = Arc::<Mutex<usize>>::default();
    let count = ended.clone();
    let report = move |_: Subject<'_>, _: End<'_>| *count.lock().unwrap() += 1;
    let queue =
        Queue::new(settings, (&Source::kind("v1", "Pod"), store), Evaluator::default(), report);
    (Arc::new(queue.unwrap()), ended)
}

pub fn arrival(cause: Cause) -> Arrival {
    Arrival::new(cause, Sentinels::new())
}

fn shut() -> Gate {
    Gate::new().when(|_: &Facts| false)
}

#[test]
fn owed_work_that_is_gated_leaves_a_debt_which_dies_with_its_object() {
    let (mut cache, web, gate) = (Cache::new(), object("web", "1"), shut());
    let (queue, ended) = queue(Settings::default(), cache.store());
    cache.put(web.clone());
    queue.submit(&web, arrival(Cause::Create));
    assert!(queue.try_job().unwrap().next(|_| &gate).is_none());
    assert_eq!((*ended.lock().unwrap(), queue.debts.is_empty()), (1, false));
    queue.forget("web");
    assert!(queue.debts.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_job_that_is_dropped_comes_back_as_owed_work() {
    for event in [false, true] {
        let (mut cache, web, open) = (Cache::new(), object("web", "1"), Gate::new());
        let (queue, _) = queue(Settings::default(), cache.store());
        cache.put(web.clone());
        queue.submit(&web, Arrival { event, ..arrival(Cause::Update) });
        assert_eq!(queue.try_job().unwrap().next(|_| &open).unwrap().first.cause, Cause::Update);
        tokio::time::advance(std::time::Duration::from_secs(1)).await;
        queue.clock().ring();
        assert_eq!(queue.try_job().unwrap().next(|_| &open).unwrap().first.cause, Cause::Retry);
    }
}

#[test]
fn an_object_without_work_that_is_deleted_after_a_shutdown_is_not_kept() {
    let (queue, _) = queue(Settings { keep_gone: true, ..Settings::default() }, Store::default());
    let last = object("web", "1");
    queue.shutdown();
    queue.leaving(&last);
    assert!(!queue.tombstones.is_empty());
    queue.skip_delete(&last);
    assert!(queue.tombstones.is_empty());
}

#[test]
fn a_store_that_tells_of_no_deletions_is_left_no_debts() {
    struct Always(Object);

    impl Foreign for Always {
        fn get(&self, _: &str) -> Option<Object> {
            Some(self.0.clone())
        }

        fn list(&self) -> Vec<Object> {
            vec![self.0.clone()]
        }

        fn len(&self) -> usize {
            1
        }
    }

    let (web, gate) = (object("web", "1"), shut());
    let (queue, ended) = queue(Settings::default(), Store::foreign(Always(web.clone())));
    queue.submit(&web, arrival(Cause::Watch));
    assert!(queue.try_job().unwrap().next(|_| &gate).is_none());
    assert_eq!((*ended.lock().unwrap(), queue.debts.is_empty()), (1, true));
}

#[test]
fn the_deletes_of_one_name_cost_the_same_however_many_wait() {
    const DELETES: usize = 500;
    for event in [false, true] {
        let settings = Settings { keep_gone: true, has_events: event, ..Settings::default() };
        let ((queue, _), open) = (queue(settings, Store::default()), Gate::new());
        let before = item::COMPARISONS.get();
        for uid in 0..DELETES {
            let last = object("web", &uid.to_string());
            queue.leaving(&last);
            queue.submit_delete(&last, Arrival { event, forced: true, ..arrival(Cause::Delete) });
        }
        let mut uids = Vec::new();
        while let Some(mut job) = queue.try_job() {
            while job.is_open()
                && let Some(due) = job.next(|_| &open)
            {
                uids.push(due.object.uid().parse::<usize>().unwrap());
                job.succeeded(&due);
            }
        }
        assert_eq!((uids, queue.tombstones.is_empty()), ((0..DELETES).collect(), true));
        assert!((DELETES..5 * DELETES).contains(&(item::COMPARISONS.get() - before)));
    }
}
