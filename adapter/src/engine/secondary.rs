//! A secondary watch, as a controller keeps it.

use std::sync::Mutex;

use crate::{BuildError, Builtin, Watch, secondary::Keys, sentinel::SentinelSet, target::Boxes};

/// A [`Watch`] with the sentinels that its gate names.
pub(crate) struct Secondary {
    pub watch: Watch,
    pub sentinels: SentinelSet,
    /// Only this watch's task takes it.
    pub keys: Mutex<Keys>,
}

impl Secondary {
    pub fn new(watch: Watch, boxes: &Boxes) -> Result<Self, BuildError> {
        let mut named = Vec::<crate::Sentinel>::new();
        for name in watch.gate.mentioned() {
            if named.iter().all(|earlier| earlier.name() != name) {
                let declared = boxes.all().iter().find_map(|one| one.sentinels.get(name)).cloned();
                let found = declared.or_else(|| Builtin::from_name(name).map(Into::into));
                named.push(found.ok_or_else(|| BuildError::undeclared(name))?);
            }
        }
        Ok(Self { watch, sentinels: SentinelSet::new(named)?, keys: Mutex::default() })
    }
}
