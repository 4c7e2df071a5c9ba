//! What the `tracing` feature logs. This is a single test, since it needs a process to itself: a log
//! statement that another thread first reaches while the subscriber is being set stays off for good.
#![cfg(feature = "tracing")]

use std::sync::mpsc::{Sender, channel};

use keyq::{ManualClock, Queue};
use tracing::{Event, Level, Metadata, span};

struct Levels(Sender<Level>);

impl tracing::Subscriber for Levels {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }
    fn event(&self, event: &Event<'_>) {
        _ = self.0.send(*event.metadata().level());
    }
    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn tracing_reports_retries_giving_up_and_the_shutdown() {
    let (sender, levels) = channel();
    tracing::subscriber::set_global_default(Levels(sender)).unwrap();
    let queue = Queue::<String>::builder().clock(ManualClock::new()).build().unwrap();
    queue.add("a");
    queue.try_get().unwrap().retry();
    queue.shutdown();
    queue.try_get().unwrap().retry();
    assert_eq!(levels.try_iter().collect::<Vec<_>>(), [Level::DEBUG, Level::DEBUG, Level::WARN]);
}
