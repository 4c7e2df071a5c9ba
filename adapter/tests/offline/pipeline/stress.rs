//! Real threads: a watch against several workers.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use keyq_kube::{
    Action, Backoff, Behaviour, Cause, Gate, OutcomeKind, PipelineBuilder, Request, Shed,
    informer::Flow,
};
use keyq_testkit::wait_until;
use serde_json::json;

use super::rig::*;

const KEYS: u64 = 12;
const CHANGES: u64 = 6000;

/// Edits, deletes and recreates objects under failing workers, until all is quiet. Returns each success.
async fn storm(builder: PipelineBuilder) -> (Rig, Vec<Request>) {
    let backoff = Backoff::new(SECOND / 1000, SECOND / 1000);
    let mut rig = Rig::new(builder.workers(4).reconcile_gone(true).retry_backoff(backoff));
    let (calls, done) = (AtomicU64::new(0), Arc::new(Mutex::new(Vec::new())));
    let log = done.clone();
    let run = rig.spawn(move |request: Request| {
        let (log, fails) = (log.clone(), calls.fetch_add(1, Relaxed) % 29 == 7);
        async move {
            tokio::task::yield_now().await;
            if fails {
                return fail(&request);
            }
            log.lock().unwrap().push(request);
            Ok(Action::done())
        }
    });
    let handler = rig.pipeline.handlers().remove(0);
    for step in 0..CHANGES {
        let key = format!("w{}", step % KEYS);
        let change = match step / KEYS % 10 {
            4 => rig.primaries.remove(&key),
            // Every object is born shut out, and only a change of status lets it in.
            5 => rig.primaries.put(&key, json!({})),
            6 => rig.primaries.put(&key, json!({"status": {"go": true}})),
            _ => rig.primaries.put(&key, json!({"spec": {"step": step}, "status": {"go": true}})),
        };
        if let Flow::Wait(room) = handler.change(&change) {
            room.await;
        }
    }
    let settled = |done: &[Request]| {
        let last = |live: &keyq_kube::object::Object| {
            done.iter().any(|it| it.object().as_json() == live.as_json())
        };
        rig.pipeline.cache().list().iter().all(last)
    };
    wait_until("every last state to be reconciled", async || {
        let stats = rig.pipeline.queue_stats();
        stats.pending + stats.running == 0 && settled(&done.lock().unwrap())
    })
    .await;
    rig.pipeline.shutdown(HOUR);
    assert!(run.await.unwrap().drained);
    let done = std::mem::take(&mut *done.lock().unwrap());
    (rig, done)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn every_event_runs_once_and_in_order_through_a_small_queue_that_waits() {
    let builder = webs()
        .pre_reconcile(aware())
        .max_depth(5)
        .behaviour(Behaviour::new().on_limit(Shed::wait()));
    let (rig, done) = storm(builder).await;
    let mut last = HashMap::new();
    for request in &done {
        assert!(last.insert(request.key(), request.event_id()) < Some(request.event_id()));
    }
    assert_eq!(done.len() as u64, CHANGES);
    assert!(
        rig.pipeline.counters().waited > 0
            && rig.pipeline.counters().total(OutcomeKind::Failed) > 0
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn every_object_converges_and_every_deleted_uid_runs_once_through_gates_and_shedding() {
    for event_aware in [false, true] {
        let pre = both()
            .event_aware(event_aware)
            .enqueue_gate(Gate::new().sentinels(["generationChanged"]))
            .reconcile_gate(Gate::new().when(field_is("status.go", "true")));
        let builder = webs()
            .pre_reconcile(pre)
            .max_depth(2)
            .behaviour(Behaviour::new().on_limit(Shed::drop()));
        let (_, done) = storm(builder).await;
        let is_delete =
            |it: &&Request| it.is_gone() && (!event_aware || it.cause() == Cause::Delete);
        let mut deleted: Vec<_> =
            done.iter().filter(is_delete).map(|it| it.object().uid()).collect();
        assert_eq!(deleted.len() as u64, CHANGES / 10);
        deleted.sort_unstable();
        deleted.dedup();
        assert_eq!(deleted.len() as u64, CHANGES / 10);
    }
}
