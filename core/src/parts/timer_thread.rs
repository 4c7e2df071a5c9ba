//! The one thread that wakes every queue of the process which uses the default clock.
//!
//! A queue asks by lowering the deadline of its [`Client`], and pushing that onto a lock-free stack. The
//! thread empties the stack into an ordered map of its own, and parks until the first deadline in it.

use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU64, fence};
use std::sync::{Arc, OnceLock};
use std::task::Waker;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::alarms::NEVER;
use crate::sync::contain;

/// The least time from one timed wake-up of the thread to the next. Deadlines that are closer together
/// share a wake-up, which costs more than firing several timers does. A worker may nap to fire them sooner.
pub(crate) const REST: Duration = Duration::from_micros(500);

const ABSENT: u8 = 0;
const STARTING: u8 = 1;
const RUNNING: u8 = 2;

static STATE: AtomicU8 = AtomicU8::new(ABSENT);
/// Set only by the thread itself, so nobody ever waits for it.
static THREAD: OnceLock<Thread> = OnceLock::new();
/// Clients whose deadline has changed. The stack holds a count of each.
static CHANGED: AtomicPtr<Client> = AtomicPtr::new(null_mut());

/// What the thread knows of one queue.
pub(crate) struct Client {
    start: Instant,
    /// In nanoseconds since `start`.
    deadline: AtomicU64,
    /// Whether it is on the stack, where `below` is the next one.
    stacked: AtomicBool,
    below: AtomicPtr<Client>,
    /// The deadline under which it is in the thread's map. Only the thread uses it.
    mapped: AtomicU64,
    waker: Waker,
}

impl Client {
    pub(crate) fn new(waker: Waker) -> Arc<Self> {
        Arc::new(Self {
            start: Instant::now(),
            deadline: AtomicU64::new(NEVER),
            stacked: AtomicBool::new(false),
            below: AtomicPtr::new(null_mut()),
            mapped: AtomicU64::new(NEVER),
            waker,
        })
    }

    #[inline]
    pub(crate) fn now(&self) -> Duration {
        self.start.elapsed()
    }

    /// Asks for a wake-up at `deadline`, unless an earlier one is due. It comes once [`start`] has succeeded.
    pub(crate) fn wake_at(self: &Arc<Self>, deadline: u64) {
        if self.deadline.fetch_min(deadline, SeqCst) > deadline {
            self.report_change();
        }
    }

    /// Makes the thread forget this client.
    pub(crate) fn cancel(self: &Arc<Self>) {
        if self.deadline.swap(NEVER, SeqCst) != NEVER {
            self.report_change();
        }
    }

    fn report_change(self: &Arc<Self>) {
        if self.stacked.swap(true, SeqCst) {
            return;
        }
        let raw = Arc::into_raw(self.clone()).cast_mut();
        let _ = CHANGED.fetch_update(SeqCst, SeqCst, |top| {
            self.below.store(top, SeqCst);
            Some(raw)
        });
        // Pairs with the fence in `run`: the thread sees the stack, or is unparked.
        fence(SeqCst);
        THREAD.get().inspect(|thread| thread.unpark());
    }

    /// Its key in the thread's map.
    fn key(&self, deadline: u64) -> Option<(Instant, usize)> {
        let at = self.start.checked_add(Duration::from_nanos(deadline));
        at.filter(|_| deadline != NEVER).map(|at| (at, std::ptr::from_ref(self).addr()))
    }
}

/// Starts the thread if there is none. Returns whether it is known to run.
#[inline]
pub(crate) fn start() -> bool {
    STATE.load(SeqCst) == RUNNING || spawn()
}

#[cold]
fn spawn() -> bool {
    if let Err(state) = STATE.compare_exchange(ABSENT, STARTING, SeqCst, SeqCst) {
        return state == RUNNING;
    }
    let started = thread::Builder::new().name("keyq-timers".into()).spawn(run).is_ok();
    STATE.store(if started { RUNNING } else { ABSENT }, SeqCst);
    started
}

fn run() {
    THREAD.get_or_init(thread::current);
    fence(SeqCst);
    let (mut waiting, mut rested) = (BTreeMap::new(), Instant::now());
    loop {
        let mut top = CHANGED.swap(null_mut(), SeqCst);
        while !top.is_null() {
            // SAFETY: `report_change` made it from an `Arc`, whose count the swap has passed to this thread.
            let client = unsafe { Arc::from_raw(top) };
            top = client.below.load(SeqCst);
            client.stacked.store(false, SeqCst);
            // One that is overdue lines up behind the others that are, so that a busy queue starves none.
            let deadline = client.deadline.load(SeqCst).max(client.now().as_nanos() as u64);
            if let Some(old) = client.key(client.mapped.swap(deadline, SeqCst)) {
                waiting.remove(&old);
            }
            if let Some(new) = client.key(deadline) {
                waiting.insert(new, client);
            }
        }
        let Some(first) = waiting.first_entry() else {
            thread::park();
            continue;
        };
        let (due, now) = (first.key().0, Instant::now());
        if due > now {
            thread::park_timeout(due.max(rested) - now);
        } else {
            rested = now + REST;
            let client = first.remove();
            client.deadline.store(NEVER, SeqCst);
            contain(|| client.waker.wake_by_ref());
        }
    }
}
