//! `kube-scheduler kube-runtime WORKLOAD [SIZE]`: one run of kube-runtime's scheduler.
//!
//! The scheduler is a stream that one task polls, and kube's workers are futures inside that task.
//! So producers reach it through a channel, and the first worker to arrive does all the work.

use std::pin::Pin;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt};
use harness::{Flags, Subject, Taken, workloads};
use kube::runtime::scheduler::{ScheduleRequest, Scheduler, scheduler};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::unconstrained;
use tokio::time::Instant;

/// The scheduler clones each new message, so this is cheaper to clone than kube's own `ObjectRef`.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Message {
    Resource {
        key: Arc<str>,
        gvk: u16,
    },
    /// The scheduler abandons its backlog when its input ends, so the end is a message.
    End,
}

struct Consumer {
    scheduler: Pin<Box<Scheduler<Message, BoxStream<'static, ScheduleRequest<Message>>>>>,
    ended: bool,
}

struct KubeScheduler {
    requests: UnboundedSender<ScheduleRequest<Message>>,
    consumer: Mutex<Consumer>,
    runtime: Runtime,
}

impl KubeScheduler {
    fn new() -> Self {
        let runtime = Builder::new_current_thread().enable_time().build().expect("a runtime");
        let (requests, mut receiver) = unbounded_channel();
        let input = stream::poll_fn(move |context| receiver.poll_recv(context)).boxed();
        let scheduler = runtime.block_on(async { Box::pin(scheduler(input)) });
        Self { requests, consumer: Mutex::new(Consumer { scheduler, ended: false }), runtime }
    }

    fn send(&self, message: Message, delay: Duration) {
        let sent = self.requests.send(ScheduleRequest { message, run_at: Instant::now() + delay });
        assert!(sent.is_ok(), "the scheduler has gone");
    }
}

impl Subject for KubeScheduler {
    fn add(&self, key: &str) {
        self.add_after(key, Duration::ZERO);
    }

    fn add_event(&self, _: &str, _: Flags) {
        panic!("kube's scheduler has no events");
    }

    fn add_after(&self, key: &str, delay: Duration) {
        self.send(Message::Resource { key: key.into(), gvk: 1 }, delay);
    }

    fn settle(&self) {
        let scheduler = &mut self.consumer.lock().unwrap().scheduler;
        self.runtime.block_on(unconstrained(std::future::poll_fn(|context| {
            let _ = scheduler.as_mut().hold().poll_next_unpin(context);
            Poll::Ready(())
        })));
    }

    fn take(&self, count: usize, mut run: impl FnMut(Taken<'_>)) {
        let scheduler = &mut self.consumer.lock().unwrap().scheduler;
        self.runtime.block_on(unconstrained(async {
            for _ in 0..count {
                if let Some(Message::Resource { key, .. }) = scheduler.next().await {
                    run(Taken { key: &key, flags: 0 });
                }
            }
        }));
    }

    fn work(&self, mut run: impl FnMut(Taken<'_>)) {
        let Consumer { scheduler, ended } = &mut *self.consumer.lock().unwrap();
        self.runtime.block_on(unconstrained(async {
            // What is due comes out in no fixed order, so more may follow the end.
            while let Some(message) = if *ended {
                scheduler.next().now_or_never().flatten()
            } else {
                scheduler.next().await
            } {
                match message {
                    Message::Resource { key, .. } => run(Taken { key: &key, flags: 0 }),
                    Message::End => *ended = true,
                }
            }
        }));
    }

    fn close(&self) {
        self.send(Message::End, Duration::from_millis(1));
    }
}

fn main() -> ExitCode {
    harness::main(|_, plan| workloads::run(plan, KubeScheduler::new))
}
