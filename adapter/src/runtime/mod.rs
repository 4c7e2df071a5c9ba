//! A drop-in for `kube::runtime`: replace that path with `keyq_kube::runtime`, and the operator runs on keyq.
//!
//! [`Controller`] is a facade over [`Pipeline`](crate::Pipeline). `Action` and `Config` are replaced because kube's
//! hide their fields, and [`finalizer()`] and [`applier`] because they are typed on those. The rest is kube's own.

pub mod controller;
pub mod finalizer;

pub use controller::{Config, Controller, applier};
pub use finalizer::finalizer;
#[allow(deprecated)]
pub use kube::runtime::metadata_watcher;
pub use kube::runtime::{
    Predicate, PredicateConfig, WatchStreamExt, conditions, events, predicates, reflector,
    scheduler, utils, wait, watcher,
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/kube-runtime.md")]
struct Manual;
