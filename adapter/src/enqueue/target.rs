//! The effective box: the settings that apply to one object, by the target that it names.
//!
//! ```
//! use keyq_kube::{Builtin, Gate, PreReconcile, Target};
//!
//! let base = PreReconcile::new()
//!     .sentinel(Builtin::GenerationChanged)
//!     .enqueue_gate(Gate::new().sentinels(["generationChanged"]));
//! // For objects annotated `orkestra.orkspace.io/serve-target: audited`.
//! let audited = Target::new().pre_reconcile(PreReconcile::new().event_aware(true));
//! ```

use std::{borrow::Cow, sync::Arc, time::Duration};

use super::sentinel::{Sentinel, SentinelSet};
use crate::{
    error::BuildError,
    gate::{Gate, requeue::Requeue},
    informer::object::Object,
};

/// The annotations that name an object's target. The first that is set counts.
pub const ANNOTATIONS: &[&str] =
    &["orkestra.orkspace.io/serve-alias", "orkestra.orkspace.io/serve-target"];

/// The target that `object` names, whether or not anybody declared it.
fn named_by(object: &Object) -> Option<Cow<'_, str>> {
    ANNOTATIONS.iter().find_map(|key| object.annotation(key).filter(|name| !name.is_empty()))
}

/// Sentinels, both gates and event awareness: all that comes before a reconcile.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PreReconcile {
    sentinels: Vec<Sentinel>,
    enqueue_gate: Gate,
    reconcile_gate: Gate,
    event_aware: bool,
}

impl PreReconcile {
    /// No sentinels, open gates, and coalescing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Declares a sentinel, to be computed for each update. That never turns on event awareness.
    pub fn sentinel(mut self, sentinel: impl Into<Sentinel>) -> Self {
        self.sentinels.push(sentinel.into());
        self
    }

    /// The gate before the queue, for creates, updates and secondary events. It sees the primary object and the
    /// event's sentinels.
    ///
    /// ```
    /// use keyq_kube::{Builtin, Gate, PreReconcile};
    ///
    /// let only_spec_changes = PreReconcile::new()
    ///     .sentinel(Builtin::GenerationChanged)
    ///     .enqueue_gate(Gate::new().sentinels(["generationChanged"]));
    /// ```
    pub fn enqueue_gate(self, enqueue_gate: Gate) -> Self {
        Self { enqueue_gate, ..self }
    }

    /// The gate after the queue, for all work. It sees the current object and the item's sentinels, which are the
    /// *last* update's unless the box is event-aware.
    pub fn reconcile_gate(self, reconcile_gate: Gate) -> Self {
        Self { reconcile_gate, ..self }
    }

    /// Whether each observed create, update, delete and secondary event is an item of its own.
    pub fn event_aware(self, event_aware: bool) -> Self {
        Self { event_aware, ..self }
    }
}

/// What differs for the objects that name one target. Each setting replaces the base's whole; the rest is inherited.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Target {
    pub(crate) pre_reconcile: Option<PreReconcile>,
    pub(crate) requeue: Option<Requeue>,
    pub(crate) timeout: Option<Duration>,
}

impl Target {
    /// A target that inherits everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Its own sentinels, gates and event awareness.
    pub fn pre_reconcile(self, pre_reconcile: PreReconcile) -> Self {
        Self { pre_reconcile: Some(pre_reconcile), ..self }
    }

    /// Its own requeue.
    pub fn requeue(self, requeue: Requeue) -> Self {
        Self { requeue: Some(requeue), ..self }
    }

    /// Its own limit on one reconcile.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }
}

/// The base, or one target merged with it.
#[derive(Debug)]
pub(crate) struct EffectiveBox {
    pub target: Option<Arc<str>>,
    pub sentinels: SentinelSet,
    pub enqueue_gate: Gate,
    pub reconcile_gate: Gate,
    pub event_aware: bool,
    /// Whether a later update can hide an earlier one from the reconcile gate.
    pub can_mask: bool,
    pub requeue: Option<Requeue>,
    pub timeout: Option<Duration>,
}

impl EffectiveBox {
    fn merge(name: Option<&str>, own: &Target, base: &Target) -> Result<Self, BuildError> {
        let pre = own.pre_reconcile.as_ref().or(base.pre_reconcile.as_ref());
        let PreReconcile { sentinels, enqueue_gate, reconcile_gate, event_aware } =
            pre.cloned().unwrap_or_default();
        let timeout = own.timeout.or(base.timeout);
        BuildError::unless(timeout != Some(Duration::ZERO), "a timeout must be above 0")?;
        let can_mask = !event_aware && reconcile_gate.mentioned().next().is_some();
        Ok(Self {
            target: name.map(Arc::from),
            sentinels: SentinelSet::new(sentinels)?,
            enqueue_gate,
            reconcile_gate,
            event_aware,
            can_mask,
            requeue: own.requeue.as_ref().or(base.requeue.as_ref()).cloned(),
            timeout,
        })
    }
}

/// Every box of one controller, the base first.
#[derive(Debug)]
pub(crate) struct Boxes(Vec<EffectiveBox>);

impl Boxes {
    pub fn new(base: &Target, targets: &[(String, Target)]) -> Result<Self, BuildError> {
        let mut all = vec![EffectiveBox::merge(None, base, base)?];
        for (name, target) in targets {
            if all.iter().any(|other| other.target.as_deref() == Some(name)) {
                return Err(BuildError::new(format!("the target {name:?} is declared twice")));
            }
            let merged = EffectiveBox::merge(Some(name), target, base);
            all.push(merged.map_err(|error| error.within(format_args!("target {name:?}")))?);
        }
        Ok(Self(all))
    }

    #[inline]
    pub fn of(&self, primary: &Object) -> &EffectiveBox {
        let (base, targets) = (&self.0[0], &self.0[1..]);
        if targets.is_empty() {
            return base;
        }
        let find =
            |name: Cow<'_, str>| targets.iter().find(|one| one.target.as_deref() == Some(&name));
        named_by(primary).and_then(find).unwrap_or(base)
    }

    pub fn all(&self) -> &[EffectiveBox] {
        &self.0
    }
}
