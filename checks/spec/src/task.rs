//! A future that is polled by hand, and remembers being woken.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

pub struct Task<T> {
    future: Option<Pin<Box<dyn Future<Output = T> + Send>>>,
    woken: Arc<Woken>,
}

impl<T> Default for Task<T> {
    fn default() -> Self {
        Self { future: None, woken: Arc::default() }
    }
}

impl<T> Task<T> {
    /// Polls the sleeping future, or else `new`. Each poll has a new waker, and only the last counts.
    pub fn poll(&mut self, new: impl Future<Output = T> + Send + 'static) -> Option<T> {
        let mut future = self.future.take().unwrap_or_else(|| Box::pin(new));
        self.woken = Arc::default();
        match future.as_mut().poll(&mut Context::from_waker(&Waker::from(self.woken.clone()))) {
            Poll::Ready(value) => return Some(value),
            Poll::Pending => self.future = Some(future),
        }
        None
    }

    pub fn cancel(&mut self) {
        self.future = None;
    }

    pub fn is_asleep(&self) -> bool {
        self.future.is_some()
    }

    pub fn is_woken(&self) -> bool {
        self.woken.0.load(SeqCst)
    }
}
