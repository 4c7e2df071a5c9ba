//! An executor for one thread, which polls tasks in the order of their wake-ups and counts those.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Wake, Waker};

#[derive(Default)]
struct Woken {
    tasks: VecDeque<usize>,
    ever: u64,
}

struct Alarm(usize, Arc<Mutex<Woken>>);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        let mut woken = self.1.lock().unwrap();
        woken.tasks.push_back(self.0);
        woken.ever += 1;
    }
}

type Task<'a> = (Pin<Box<dyn Future<Output = ()> + 'a>>, Waker);

#[derive(Default)]
pub struct Tasks<'a> {
    tasks: Vec<Option<Task<'a>>>,
    woken: Arc<Mutex<Woken>>,
}

impl<'a> Tasks<'a> {
    /// Starts `future`, and runs until every task sleeps.
    pub fn spawn(&mut self, future: impl Future<Output = ()> + 'a) {
        let number = self.tasks.len();
        let waker = Waker::from(Arc::new(Alarm(number, self.woken.clone())));
        self.tasks.push(Some((Box::pin(future), waker)));
        self.woken.lock().unwrap().tasks.push_back(number);
        self.run();
    }

    /// Runs until every task sleeps.
    pub fn run(&mut self) {
        loop {
            let Some(number) = self.woken.lock().unwrap().tasks.pop_front() else { return };
            self.tasks[number].take_if(|(future, waker)| {
                future.as_mut().poll(&mut Context::from_waker(waker)).is_ready()
            });
        }
    }

    /// The wake-ups since this was last asked.
    pub fn take_wake_ups(&self) -> u64 {
        std::mem::take(&mut self.woken.lock().unwrap().ever)
    }

    pub fn unfinished(&self) -> usize {
        self.tasks.iter().flatten().count()
    }
}

/// Polls `future` twice, and drops it while it still waits.
pub fn abandon(future: impl Future) {
    let mut future = std::pin::pin!(future);
    for _ in 0..2 {
        assert!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    }
}
