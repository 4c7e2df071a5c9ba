//! This replica's standing among the others, in words.

use std::fmt;
use std::sync::Arc;

use crate::lease::{Holdings, NamespacedName};

#[derive(Debug)]
pub(crate) enum Role {
    Alone,
    Elected(NamespacedName, Arc<Holdings>),
    Sharded(NamespacedName, Arc<Holdings>),
}

impl Role {
    pub(crate) fn new(
        lease: Option<NamespacedName>,
        sharded: bool,
        holdings: Arc<Holdings>,
    ) -> Self {
        match lease {
            None => Self::Alone,
            Some(lease) if sharded => Self::Sharded(lease, holdings),
            Some(lease) => Self::Elected(lease, holdings),
        }
    }

    /// Why this replica may not work on `key`, and where to ask instead.
    pub(super) fn why_not(&self, key: &str) -> Option<String> {
        match self {
            Self::Alone => None,
            Self::Elected(lease, holdings) => (!holdings.holds(0))
                .then(|| format!("this replica is standing by; ask the holder of Lease {lease}")),
            Self::Sharded(lease, holdings) => {
                let shard = holdings.shard_of(key);
                let ask = format!("ask the holder of Lease {lease}-shard-{shard}");
                (!holdings.holds(shard)).then(|| format!("its shard is not this replica's; {ask}"))
            }
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Alone => write!(f, "with no Lease"),
            Self::Elected(lease, holdings) if holdings.holds(0) => write!(f, "leading {lease}"),
            Self::Elected(lease, _) => write!(f, "standing by for {lease}"),
            Self::Sharded(lease, holdings) => {
                let (held, all) = (holdings.held().count(), holdings.shards());
                write!(f, "holding {held} of the {all} shards of {lease}")
            }
        }
    }
}
