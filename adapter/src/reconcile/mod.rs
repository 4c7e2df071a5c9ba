//! The last layer: what a reconciler is asked, what it answers, and the workers that call it.

mod health;
mod pace;
mod request;
mod runner;
mod running;
#[cfg(test)]
mod tests;
mod workers;
mod writes;

pub use request::{Action, Failure, Reconciler, Request};
pub use writes::tracked;
pub(crate) use {
    health::Health,
    runner::{Runner, Settings, Verdict},
    running::Running,
    workers::{OVERDUE, Pool},
    writes::CACHE_PATIENCE,
};

pub use crate::{
    gate::requeue::Requeue,
    queue::{Backoff, Event},
};
