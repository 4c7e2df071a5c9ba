//! The last layer alone: jobs in, verdicts out.

use std::sync::{Arc, Mutex};

use super::*;
use crate::{
    enqueue::target::{Boxes, Target},
    informer::Cache,
    queue::{self, Cause, tests::*},
};

#[test]
fn each_run_gets_one_verdict_and_a_failure_goes_back_to_the_queue() {
    let (mut cache, verdicts) = (Cache::new(), Arc::new(Mutex::new(Vec::new())));
    let (queue, _) = queue(queue::Settings::default(), cache.store());
    let (boxes, log) = (Arc::new(Boxes::new(&Target::new(), &[]).unwrap()), verdicts.clone());
    let settings = Settings { failure_threshold: 1, ..Settings::default() };
    let runner = Runner::new(settings, queue.clone(), boxes, &[], move |subject, verdict, _| {
        let succeeded = matches!(verdict, Verdict::Reconciled { .. });
        log.lock().unwrap().push((subject.key.to_owned(), succeeded));
    });
    for name in ["good", "bad"] {
        cache.put(object(name, "1"));
        queue.submit(&object(name, "1"), arrival(Cause::Create));
    }
    while runner.step(|it| if it.key() == "good" { Ok(Action::done()) } else { panic!("a bug") }) {}
    assert_eq!(*verdicts.lock().unwrap(), [("good".into(), true), ("bad".into(), false)]);
    assert_eq!((runner.counts.panics.get(), runner.health.is_good()), (1, false));
    assert!(queue.state("bad").backing_off);
}
