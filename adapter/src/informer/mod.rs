//! The first layer: it keeps a cache of one kind, and says what changed.
//!
//! ```text
//! Source ─► request ─► stream ─► driver ─► Cache ─► Subscriber
//!           HTTP       events    list,     Change      the enqueue layer
//!                      in bytes  watch,      │
//!                                back off    └─► Store, for readers
//! ```
//!
//! A [`Cache`] does no I/O, so a recording can feed it as well. An [`Informer`] feeds one from a cluster, and
//! [`Informers`] lets every controller in the process share it.

mod backoff;
mod cache;
mod driver;
mod error;
mod event;
mod fresh;
mod handle;
mod history;
mod index;
pub mod object;
mod pager;
mod read;
mod recovery;
mod request;
mod sink;
mod source;
mod stats;
mod store;
mod stream;
mod watchdog;

pub use cache::{Cache, Change, Changes};
pub use error::WatchError;
pub use handle::{Informer, Informers, Subscription};
pub use index::Index;
#[doc(hidden)]
pub use request::OwnPolicy;
pub use sink::{Flow, Subscriber};
pub use source::Source;
pub use stats::Stats;
pub use store::Store;
pub(crate) use {
    backoff::Pauses,
    error::{Fault, Stage},
    history::{History, PastEvent},
    store::Foreign,
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/watches.md")]
struct Manual;
