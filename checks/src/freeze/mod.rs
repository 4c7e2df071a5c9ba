//! Guarantee 7, tried: one thread is frozen in the middle of a call, and another must get on.
//!
//! The victim calls the queue in a loop until a timer's signal stops it. While it waits in the handler,
//! the `probe` uses the same queue and the same keys. Nothing here measures time, except that a probe
//! which never ends is given up on.

mod probe;
mod victim;

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::io::{PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::Duration;

use keyq::{Clock, Queue, Work};

pub use self::victim::Call;
use crate::heap;
use crate::task::Task;

/// The keys that both threads use. Those above are used once.
const SHARED_KEYS: u64 = 8;
const CAPACITY: usize = 6;
/// The resources in one of the victim's batches.
const BATCH: usize = 3;
/// An allocation of this size is no key and no item, but a table, a segment or a piece of the slab.
const GROWTH_BYTES: usize = 192;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scene {
    /// Plain adds of known keys.
    Plain,
    /// Payloads, events and lanes, with the calls that look inside.
    Items,
    /// Keys never seen before, in bursts, and a small cache of idle ones.
    Growth,
    /// Timers and retries, on a clock that the victim drives.
    Timers,
    /// The same on the default clock, with its thread.
    SystemClock,
    /// A receiver that sleeps and is woken.
    Waking,
    Capacity,
    /// A new queue each time, which the victim shuts down.
    Shutdown,
    /// Keys that are added and removed, until their void tickets have to be cleared out of the lanes.
    Removals,
    /// `fair_by`, with lanes and removals.
    Groups,
    /// The same, with one run at a time in each group.
    CappedGroups,
    Batches,
    BatchesAtCapacity,
}

impl Scene {
    /// What a frozen thread may hold up as one: the key's group, or else just the key.
    fn unit(self, key: u64) -> u64 {
        let grouped = matches!(self, Scene::Groups | Scene::CappedGroups) && key < SHARED_KEYS;
        if grouped { key / 2 } else { key }
    }

    /// How many of those one of the victim's calls names or is handed.
    fn reach(self) -> usize {
        if matches!(self, Scene::Batches | Scene::BatchesAtCapacity) { BATCH } else { 1 }
    }
}

pub struct Trial {
    pub scene: Scene,
    /// How often the victim is to be frozen in each of the scene's calls.
    pub freezes: u64,
    pub seed: u64,
    /// After this many tenths of a second, a probe counts as blocked.
    pub patience: u32,
    /// Runs in each key's `Hash`, and so inside the queue's calls: the place to plant a wait.
    pub in_hash: fn(),
}

#[derive(Clone, Copy, Debug)]
struct Key(u64, fn());

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.1();
        hasher.write_u64(self.0);
    }
}

/// A clock with no lock, which wakes nobody: due timers are fired by `try_get`.
struct Driven(Arc<AtomicU64>);

impl Clock for Driven {
    fn now(&self) -> Duration {
        Duration::from_micros(self.0.load(SeqCst))
    }

    fn wake_at(&self, _: Duration, _: Waker) {}
}

type Subject = Queue<Key, u64>;

struct Stage<'a> {
    trial: &'a Trial,
    /// Replaced only between calls, when nobody is frozen.
    queue: Mutex<Subject>,
    micros: Arc<AtomicU64>,
    /// A worker that either thread may poll.
    receiver: Mutex<Task<Option<Work<Key, u64>>>>,
    /// The call that the victim is in, as its number plus one, and the last key that it named.
    call: AtomicUsize,
    key: AtomicU64,
    grew: AtomicBool,
    blocked: AtomicBool,
    over: AtomicBool,
}

impl Stage<'_> {
    fn key(&self, number: u64) -> Key {
        Key(number, self.trial.in_hash)
    }

    /// The victim's signal handler: unless it is in the allocator or in no call, it tells the probe,
    /// and waits for its answer.
    fn freeze(&self, frozen: &PipeWriter, thawed: &PipeReader) {
        if heap::inside() || self.call.load(SeqCst) == 0 || self.over.load(SeqCst) {
            return;
        }
        self.grew.store(heap::take_largest() >= GROWTH_BYTES, SeqCst);
        let mut answer = libc::pollfd { fd: thawed.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: it is one valid `pollfd`.
        let mut answered = || unsafe { libc::poll(&mut answer, 1, 100) } == 1;
        let (mut frozen, mut thawed) = (frozen, thawed);
        // It counts naps, not time, so that a suspended machine is no failure.
        if frozen.write(&[0]).is_ok() && (0..self.trial.patience).any(|_| answered()) {
            let _ = thawed.read(&mut [0]);
        } else {
            self.blocked.store(true, SeqCst);
            self.over.store(true, SeqCst);
        }
    }
}

impl Trial {
    fn queue(&self, micros: &Arc<AtomicU64>) -> Subject {
        let tick = Duration::from_micros(1);
        let builder = Queue::builder().backoff(tick, 50 * tick);
        let scene = self.scene;
        let group = move |key: &Key| scene.unit(key.0);
        let builder = match scene {
            Scene::Growth => builder.idle_entries(16),
            Scene::Capacity => builder.capacity(CAPACITY),
            Scene::BatchesAtCapacity => builder.capacity(CAPACITY - 1 + BATCH),
            Scene::Groups => builder.fair_by(group),
            Scene::CappedGroups => builder.fair_by(group).per_group_running(1),
            Scene::Timers | Scene::Shutdown => builder.clock(Driven(micros.clone())),
            _ => builder,
        };
        builder.build().expect("the settings are possible")
    }

    /// Returns how often the victim was frozen in each call, or what could not go on.
    pub fn run(&self) -> Result<BTreeMap<Call, u64>, String> {
        assert_ne!(heap::live(), 0, "the global allocator must be `heap::Watched`");
        let micros = Arc::default();
        let stage = Stage {
            trial: self,
            queue: Mutex::new(self.queue(&micros)),
            micros,
            receiver: Mutex::default(),
            call: AtomicUsize::new(0),
            key: AtomicU64::new(0),
            grew: AtomicBool::new(false),
            blocked: AtomicBool::new(false),
            over: AtomicBool::new(false),
        };
        let pipe = || std::io::pipe().expect("no pipe");
        let ((mut frozen, tell_frozen), (thawed, mut thaw)) = (pipe(), pipe());
        let mut tally: BTreeMap<_, _> = self.scene.calls().iter().map(|&call| (call, 0)).collect();
        std::thread::scope(|scope| {
            let (stage, thawed) = (&stage, &thawed);
            scope.spawn(move || victim::run(stage, &|| stage.freeze(&tell_frozen, thawed)));
            let mut probe = probe::Probe::new(stage);
            let mut outcome = Ok(());
            while !stage.over.load(SeqCst) {
                frozen.read_exact(&mut [0]).expect("the victim has panicked");
                let call = Call::ALL[stage.call.load(SeqCst).saturating_sub(1)];
                let call = match stage.grew.load(SeqCst) && tally.contains_key(&Call::Growing) {
                    true => Call::Growing,
                    false => call,
                };
                outcome = probe.run();
                if stage.blocked.load(SeqCst) {
                    outcome = Err("the probe was blocked until the victim went on".into());
                }
                outcome = outcome.map_err(|problem| format!("frozen in {call:?}: {problem}"));
                *tally.entry(call).or_default() += 1;
                if outcome.is_ok() && tally.values().sum::<u64>() > 1000 * (self.freezes + 100) {
                    outcome = Err(format!("some call is hardly ever reached: {tally:?}"));
                }
                if outcome.is_err() || tally.values().all(|&freezes| freezes >= self.freezes) {
                    stage.over.store(true, SeqCst);
                }
                thaw.write_all(&[0]).expect("the pipe is open");
            }
            outcome
        })?;
        // The victim may give up between two rounds of the probe.
        if stage.blocked.load(SeqCst) {
            return Err("the probe was blocked before it could begin".into());
        }
        Ok(tally)
    }
}
