//! The checks of the queue, on a user's own key, payload and settings.

mod laws;
mod settings;
mod soak;

use std::fmt::{self, Debug};
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use keyq::{Builder, Queue};
use keyq_spec::script::{MOST_KEYS, Script, random_bytes};
use keyq_spec::sequence;
use keyq_spec::subject::Types;

use crate::finding::{Finding, assert_none};

/// Checks a [`Queue`] of your own key and payload types, with your own settings.
///
/// ```
/// use keyq_testkit::QueueCheck;
///
/// #[derive(Clone, Debug, PartialEq, Eq, Hash)]
/// struct Order {
///     tenant: u64,
///     number: u32,
/// }
///
/// let keys = (0..12).map(|number| Order { tenant: u64::from(number % 3), number });
/// QueueCheck::new(keys, |n| format!("payload {n}"))
///     .builder(|| keyq::Queue::builder().capacity(8).fair_by(|order: &Order| order.tenant))
///     .seeds(0..20)
///     .run();
/// ```
///
/// It checks three things, in this order.
///
/// 1. **Your types.** Equal keys must hash alike, and be in the same group. A clone must equal its
///    original.
/// 2. **Random scripts** of calls, on one thread, against a model of the queue's guarantees.
/// 3. **A soak** on four threads, after which no work may be missing.
#[must_use]
pub struct QueueCheck<K, P> {
    keys: Vec<K>,
    payload: Arc<dyn Fn(u32) -> P + Send + Sync>,
    builder: Box<dyn Fn() -> Builder<K, P> + Send + Sync>,
    seeds: Range<u64>,
}

impl<K, P> QueueCheck<K, P>
where
    K: Hash + Eq + Clone + Debug + Send + Sync + 'static,
    P: PartialEq + Clone + Debug + Send + Sync + 'static,
{
    /// A check with these sample keys. `payload` makes a payload from a number, the same each time.
    ///
    /// If your `Eq` is written by hand, include keys that are equal but not identical, such as `Shop`
    /// and `shop`. Only those can show a `Hash` that disagrees with it. Every key is compared with
    /// every other, and the scripts and the soak use the first 40 that differ.
    ///
    /// # Panics
    /// If there are no keys, or more than 1,000.
    pub fn new(
        keys: impl IntoIterator<Item = K>,
        payload: impl Fn(u32) -> P + Send + Sync + 'static,
    ) -> Self {
        let keys: Vec<_> = keys.into_iter().take(1001).collect();
        assert!((1..=1000).contains(&keys.len()), "a QueueCheck needs from 1 to 1,000 keys");
        Self { keys, payload: Arc::new(payload), builder: Box::new(Queue::builder), seeds: 0..200 }
    }

    /// Your settings: pass the function that your program makes its builder with.
    ///
    /// The soak uses them as they are, except for the clock and `on_give_up`. Half of the scripts use
    /// them, and the other half draw their own. The model knows neither jitter nor a `retry_policy`,
    /// and only whole multipliers and rates, so the scripts leave those out or round them.
    pub fn builder(self, builder: impl Fn() -> Builder<K, P> + Send + Sync + 'static) -> Self {
        Self { builder: Box::new(builder), ..self }
    }

    /// One script is run for each seed, and 100 adds of the soak. The default is `0..200`.
    pub fn seeds(self, seeds: Range<u64>) -> Self {
        Self { seeds, ..self }
    }

    /// Runs the checks.
    ///
    /// # Panics
    /// With the report, if one fails.
    #[track_caller]
    pub fn run(&self) {
        assert_none(self.find());
    }

    /// Runs the checks, and returns the first fault.
    ///
    /// ```
    /// // NaN does not equal itself, so a queue could never find this key again.
    /// #[derive(Clone, Debug, PartialEq)]
    /// struct Price(f32);
    /// impl Eq for Price {}
    /// impl std::hash::Hash for Price {
    ///     fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
    ///         hasher.write_u32(self.0.to_bits());
    ///     }
    /// }
    ///
    /// let finding = keyq_testkit::QueueCheck::new([Price(f32::NAN)], |_| ()).find().unwrap();
    /// assert!(finding.to_string().contains("Price(NaN) does not equal itself"));
    /// ```
    pub fn find(&self) -> Option<Finding> {
        let lengths = [200, 500, 1500].into_iter().cycle();
        let inputs = self.seeds.clone().zip(lengths).map(|(seed, n)| random_bytes(seed, n));
        let checked = self
            .scripts(inputs)
            .and_then(|types| soak::run(&types, (self.builder)(), self.seeds.clone()));
        checked.err().map(finding)
    }

    /// Checks the types, and runs the one script that `bytes` stand for. Call it from a fuzz target.
    ///
    /// ```
    /// let check = keyq_testkit::QueueCheck::new(["a", "b"], |n| n);
    /// check.fuzz(b"any bytes at all, such as those that libFuzzer hands to its target");
    /// ```
    ///
    /// # Panics
    /// With the report, if a check fails.
    #[track_caller]
    pub fn fuzz(&self, bytes: &[u8]) {
        assert_none(self.scripts([bytes]).err().map(finding));
    }

    fn scripts(
        &self,
        inputs: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<Types<K, P>, String> {
        (self.builder)()
            .build()
            .map_err(|error| format!("the settings are impossible: {error}"))?;
        let outline = (self.builder)().into_outline();
        let mut keys = laws::sets_of_equal_keys(&self.keys)?;
        laws::check_payloads(&*self.payload)?;
        let groups =
            outline.fair_by.as_ref().map(|fair_by| laws::groups(&keys, fair_by)).transpose()?;
        keys.truncate(MOST_KEYS);
        let own = settings::for_model(&outline, groups.as_deref());
        let types = Types { keys: keys.into(), payload: self.payload.clone() };

        for input in inputs {
            let (choice, bytes) = input.as_ref().split_first().unwrap_or((&0, &[]));
            let mut script = Script::on_keys(bytes, types.keys.len());
            if choice % 2 == 0 {
                script.settings = own;
            }
            sequence::check(&types, &script).map_err(|failure| {
                let names = types.keys.iter().enumerate();
                let names: String =
                    names.map(|(n, equal)| format!("  k{n} is {:?}\n", equal[0])).collect();
                format!("the queue disagrees with its model.\n{names}{failure}")
            })?;
        }
        Ok(types)
    }
}

fn finding(report: String) -> Finding {
    Finding { report, script: None }
}

impl<K: Debug, P> Debug for QueueCheck<K, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueueCheck").field("keys", &self.keys).finish_non_exhaustive()
    }
}
