//! A drop-in for `kube::runtime`: replace that path with `keyq_kube::runtime`, and the operator runs on keyq.
//!
//! [`Controller`] is a facade over [`Pipeline`](crate::Pipeline). The rest is kube's own, so a library that is
//! written on kube's types works with either runtime.

pub mod controller;

pub use controller::{Config, Controller, applier};
#[allow(deprecated)]
pub use kube::runtime::metadata_watcher;
pub use kube::runtime::{
    Predicate, PredicateConfig, WatchStreamExt, conditions, events, finalizer, predicates,
    reflector, scheduler, utils, wait, watcher,
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/kube-runtime.md")]
struct Manual;
