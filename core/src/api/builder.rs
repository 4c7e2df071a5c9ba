//! A queue's settings, and their checks.

use std::fmt;
use std::hash::Hash;
use std::time::Duration;

use super::clock::nanos;
use super::retries::{Rate, Retries};
use crate::{Clock, Queue};

type GiveUp<K, P> = Box<dyn Fn(&K, Option<P>) + Send + Sync>;
pub(crate) type GroupOf<K> = Box<dyn Fn(&K) -> u64 + Send + Sync>;

#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    pub(crate) capacity: Option<usize>,
    pub(crate) threshold: Option<usize>,
    pub(crate) per_key: Option<usize>,
}

impl Limits {
    pub(crate) fn on(self) -> bool {
        self.capacity.is_some() || self.per_key.is_some()
    }
}

/// In nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct Debounce {
    pub(crate) quiet: u64,
    pub(crate) longest: u64,
}

pub(crate) struct Settings<K, P> {
    pub(crate) limits: Limits,
    pub(crate) retries: Retries<K>,
    pub(crate) respect_backoff: bool,
    pub(crate) on_give_up: Option<GiveUp<K, P>>,
    pub(crate) debounce: Option<Debounce>,
    pub(crate) timer_jitter: f64,
    pub(crate) lane_share: u32,
    pub(crate) idle_entries: usize,
    pub(crate) timing: bool,
    pub(crate) group_of: Option<GroupOf<K>>,
    pub(crate) per_group_running: Option<usize>,
    pub(crate) clock: Option<Box<dyn Clock>>,
}

impl<K, P> Default for Settings<K, P> {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            retries: Retries::default(),
            respect_backoff: false,
            on_give_up: None,
            debounce: None,
            timer_jitter: 0.0,
            lane_share: 16,
            idle_entries: 1 << 17,
            timing: false,
            group_of: None,
            per_group_running: None,
            clock: None,
        }
    }
}

/// A setting that cannot work, from [`Builder::build`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildError {
    setting: &'static str,
    problem: String,
}

impl BuildError {
    /// The name of the builder's method whose value is at fault.
    pub fn setting(&self) -> &str {
        self.setting
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.setting, self.problem)
    }
}

impl std::error::Error for BuildError {}

/// The settings of a queue to be, from [`Queue::builder`]. What is left off costs nothing.
///
/// ```
/// use std::time::Duration;
///
/// let queue = keyq::Queue::<String, u32>::builder()
///     .capacity(10_000)
///     .backoff(Duration::from_millis(50), Duration::from_secs(60))
///     .max_attempts(5)
///     .on_give_up(|key, payload| eprintln!("gave up on {key:?} with {payload:?}"))
///     .build()?;
/// # Ok::<(), keyq::BuildError>(())
/// ```
#[must_use]
pub struct Builder<K, P = ()> {
    pub(super) settings: Settings<K, P>,
    pub(super) rate: Option<(f64, u32)>,
}

impl<K: Hash + Eq + Send + Sync + 'static, P: Send + 'static> Builder<K, P> {
    pub(crate) fn new() -> Self {
        Self { settings: Settings::default(), rate: None }
    }

    fn set(mut self, change: impl FnOnce(&mut Settings<K, P>)) -> Self {
        change(&mut self.settings);
        self
    }

    /// Limits the slots. An add that makes an item holds one until the item is handed out. Off by default.
    ///
    /// ```
    /// let queue = keyq::Queue::<String>::builder().capacity(1).build()?;
    /// queue.add("a");
    /// assert!(queue.add("a").is_accepted()); // it joins the pending item
    /// assert!(!queue.add("b").is_accepted());
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn capacity(self, slots: usize) -> Self {
        self.set(|settings| settings.limits.capacity = Some(slots))
    }

    /// Asks an add's [judgement](crate::Offer::admit) from this many slots in use. Needs a capacity.
    pub fn threshold(self, slots: usize) -> Self {
        self.set(|settings| settings.limits.threshold = Some(slots))
    }

    /// Limits the slots of each key, so that a stuck one cannot take them all. Off by default.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::builder().per_key_limit(1).build()?;
    /// assert_eq!(queue.add_events([("a", 1), ("a", 2), ("b", 3)]), [("a", 2)]);
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn per_key_limit(self, slots: usize) -> Self {
        self.set(|settings| settings.limits.per_key = Some(slots))
    }

    /// The wait after a first failure, and the longest wait. By default 5 ms and 1000 s.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let (clock, second) = (keyq::ManualClock::new(), Duration::from_secs(1));
    /// let builder = keyq::Queue::<String>::builder().backoff(second, second * 60);
    /// let queue = builder.clock(clock.clone()).build()?;
    /// queue.add("a");
    /// queue.try_get().unwrap().retry();
    /// assert!(queue.try_get().is_none());
    /// clock.advance(second);
    /// assert!(queue.try_get().is_some());
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn backoff(self, first: Duration, longest: Duration) -> Self {
        self.set(|settings| (settings.retries.first, settings.retries.longest) = (first, longest))
    }

    /// The factor by which each further failure lengthens the wait. By default 2.
    pub fn backoff_multiplier(self, multiplier: f64) -> Self {
        self.set(|settings| settings.retries.multiplier = multiplier)
    }

    /// Lengthens each backoff at random by up to this fraction, within the longest. By default 0.
    pub fn jitter(self, fraction: f64) -> Self {
        self.set(|settings| settings.retries.jitter = fraction)
    }

    /// Replaces the backoff. `policy` gets the key and its [attempts](crate::Work::attempts) before this
    /// failure, and returns the wait, or `None` to give the item up.
    ///
    /// ```
    /// let once = |_: &String, attempts| (attempts == 0).then_some(std::time::Duration::ZERO);
    /// let queue = keyq::Queue::<String>::builder().retry_policy(once).build()?;
    /// queue.add("a");
    /// queue.get().unwrap().retry();
    /// queue.get().unwrap().retry();
    /// assert_eq!(queue.stats().given_up, 1);
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn retry_policy(
        self,
        policy: impl Fn(&K, u32) -> Option<Duration> + Send + Sync + 'static,
    ) -> Self {
        self.set(|settings| settings.retries.policy = Some(Box::new(policy)))
    }

    /// Limits retries over all keys with a token bucket: each waits for its backoff and its token.
    /// [Rate-limited adds](crate::Offer::rate_limited) draw from the same bucket. Off by default.
    pub fn retry_rate(self, per_second: f64, burst: u32) -> Self {
        Self { rate: Some((per_second, burst)), ..self }
    }

    /// Gives an item up at this many failures of its key in a row. By default it is retried for ever.
    pub fn max_attempts(self, attempts: u32) -> Self {
        self.set(|settings| settings.retries.max_attempts = Some(attempts))
    }

    /// Receives each item whose retry is turned down: by the cap, the policy or a shutdown. It runs on
    /// the thread that gave the verdict, before the key's next item can start.
    ///
    /// It also receives the items that are still pending once the last handle and the last work are gone.
    ///
    /// ```
    /// let (sender, lost) = std::sync::mpsc::channel();
    /// let queue = keyq::Queue::<String, u32>::builder()
    ///     .max_attempts(1)
    ///     .on_give_up(move |key, payload| _ = sender.send((key.clone(), payload)))
    ///     .build()?;
    /// assert!(queue.add_event("a", 7).is_accepted());
    /// queue.try_get().unwrap().retry();
    /// assert_eq!(lost.try_recv(), Ok(("a".into(), Some(7))));
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn on_give_up(self, receive: impl Fn(&K, Option<P>) + Send + Sync + 'static) -> Self {
        self.set(|settings| settings.on_give_up = Some(Box::new(receive)))
    }

    /// Whether every add and timer lets a backoff run its course. By default they end it.
    pub fn respect_backoff(self, respect: bool) -> Self {
        self.set(|settings| settings.respect_backoff = respect)
    }

    /// Holds a key back until it has had no add for `quiet`, but no longer than `longest` after the first.
    ///
    /// Only an add to a key with nothing pending starts a wait. Timers and retries start none.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let (clock, second) = (keyq::ManualClock::new(), Duration::from_secs(1));
    /// let builder = keyq::Queue::<String>::builder().debounce(second, second * 10);
    /// let queue = builder.clock(clock.clone()).build()?;
    /// queue.add("a");
    /// assert!(queue.try_get().is_none());
    /// clock.advance(second);
    /// assert!(queue.try_get().is_some());
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn debounce(self, quiet: Duration, longest: Duration) -> Self {
        let debounce = Debounce { quiet: nanos(quiet), longest: nanos(longest) };
        self.set(|settings| settings.debounce = Some(debounce))
    }

    /// Lengthens each timer at random by up to this fraction, so that they spread out. By default 0.
    pub fn timer_jitter(self, fraction: f64) -> Self {
        self.set(|settings| settings.timer_jitter = fraction)
    }

    /// Each lane that has work gets at least one in this many items. By default 16.
    pub fn lane_share(self, one_in: u32) -> Self {
        self.set(|settings| settings.lane_share = one_in)
    }

    /// Makes groups of keys take turns within each lane, so that a group with a backlog delays no other.
    ///
    /// `group_of` gives the number of a key's group. It is asked each time the key becomes ready, on the
    /// thread that makes it so. Any add may ask it, so it should be quick. If it panics, the key is in group 0.
    ///
    /// ```
    /// let queue = keyq::Queue::<(u64, u32)>::builder().fair_by(|&(tenant, _)| tenant).build()?;
    /// (0..1000).for_each(|n| _ = queue.add(&(1, n)));
    /// queue.add(&(2, 0));
    /// let tenants: Vec<_> = queue.try_get_many(3).iter().map(|work| work.key().0).collect();
    /// assert_eq!(tenants, [1, 2, 1]);
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn fair_by(self, group_of: impl Fn(&K) -> u64 + Send + Sync + 'static) -> Self {
        self.set(|settings| settings.group_of = Some(Box::new(group_of)))
    }

    /// Limits how many items of one group run at once. The others stay pending, and hold no worker. It
    /// needs [`Self::fair_by`].
    ///
    /// ```
    /// let queue = keyq::Queue::<u64>::builder().fair_by(|key| key / 10).per_group_running(1).build()?;
    /// queue.add_many([11u64, 12]);
    /// let first = queue.try_get().unwrap();
    /// assert!(queue.try_get().is_none() && queue.state(12u64).capped);
    /// first.done();
    /// assert_eq!(*queue.try_get().unwrap().key(), 12);
    /// # Ok::<(), keyq::BuildError>(())
    /// ```
    pub fn per_group_running(self, runs: usize) -> Self {
        self.set(|settings| settings.per_group_running = Some(runs))
    }

    /// How many idle keys stay in memory, which makes their next add faster. By default 131,072.
    ///
    /// A large key counts once for each 192 bytes that it and its entry take. The queue judges its size by
    /// what it feeds to a hasher.
    pub fn idle_entries(self, entries: usize) -> Self {
        self.set(|settings| settings.idle_entries = entries)
    }

    /// Whether to measure what [`Queue::timing`] reports, at three clock reads an item. Off by default.
    pub fn timing(self, on: bool) -> Self {
        self.set(|settings| settings.timing = on)
    }

    /// The source of time. By default it is the monotonic clock, with one thread for the whole process
    /// that starts at the first deadline.
    pub fn clock(self, clock: impl Clock) -> Self {
        self.set(|settings| settings.clock = Some(Box::new(clock)))
    }

    /// Makes the queue.
    ///
    /// ```
    /// let error = keyq::Queue::<String>::builder().capacity(0).build().unwrap_err();
    /// assert_eq!(error.setting(), "capacity");
    /// ```
    ///
    /// # Errors
    /// If a setting is impossible. The error names it.
    pub fn build(mut self) -> Result<Queue<K, P>, BuildError> {
        if let Some((setting, problem)) = self.problem() {
            return Err(BuildError { setting, problem });
        }
        let rate =
            |(per_second, burst): (f64, u32)| Rate { interval: (1e9 / per_second) as u64, burst };
        self.settings.retries.rate = self.rate.map(rate);
        Ok(Queue::with(self.settings))
    }

    fn problem(&self) -> Option<(&'static str, String)> {
        let Settings { limits, retries, debounce, timer_jitter, lane_share, .. } = &self.settings;
        let Retries { first, longest, multiplier, jitter, .. } = retries;
        let zero = || "must be at least 1, not 0".to_owned();
        let not_a_fraction = |value: &f64| !(0.0..=1.0).contains(value);
        Some(if limits.capacity == Some(0) {
            ("capacity", zero())
        } else if limits.per_key == Some(0) {
            ("per_key_limit", zero())
        } else if self.settings.per_group_running == Some(0) {
            ("per_group_running", zero())
        } else if self.settings.per_group_running.is_some() && self.settings.group_of.is_none() {
            ("per_group_running", "needs fair_by, which says what the groups are".to_owned())
        } else if retries.max_attempts == Some(0) {
            ("max_attempts", zero())
        } else if limits.threshold > limits.capacity {
            ("threshold", "needs a capacity that is no smaller".to_owned())
        } else if longest < first {
            ("backoff", format!("the longest wait, {longest:?}, is under the first, {first:?}"))
        } else if !(1.0..f64::INFINITY).contains(multiplier) {
            ("backoff_multiplier", format!("must be a number from 1 up, not {multiplier}"))
        } else if not_a_fraction(jitter) {
            ("jitter", format!("must be from 0 to 1, not {jitter}"))
        } else if not_a_fraction(timer_jitter) {
            ("timer_jitter", format!("must be from 0 to 1, not {timer_jitter}"))
        } else if *lane_share < 3 {
            ("lane_share", format!("must be at least 3, one for each lane, not {lane_share}"))
        } else if debounce.is_some_and(|debounce| debounce.longest < debounce.quiet) {
            ("debounce", "the longest wait is under the quiet period".to_owned())
        } else {
            let (rate, burst) = self.rate.filter(|&(rate, burst)| !(rate > 0.0 && burst > 0))?;
            ("retry_rate", format!("needs a rate and a burst above 0, not {rate} and {burst}"))
        })
    }
}

impl<K, P> fmt::Debug for Builder<K, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").finish_non_exhaustive()
    }
}
