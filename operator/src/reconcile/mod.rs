//! What happens to an object once its work has passed the gates.
//!
//! ```text
//! plan ─► mux ─┬─► constructor ─────────────────────────────────────────┬─► emit
//!              └─► finalizers ─► children ─► hook ─► enrich ─► status ──┘
//! ```
//! A [`Plan`](crate::config::plan::Plan) is what one box declares, checked at load. The
//! [`Mux`] picks the plan of each request's target and carries it out.

mod access;
mod api;
mod children;
mod drift;
mod emit;
mod enrich;
mod family;
mod fault;
mod fights;
mod managers;
mod mux;
mod ownership;
mod primary;
mod recent;
mod registry;
mod status;
mod watches;

pub(crate) use self::access::access;
pub(crate) use self::emit::{Emission, Emitter};
use self::fault::Fault;
pub(crate) use self::mux::Mux;
pub(crate) use self::ownership::finalizer;
pub use self::registry::{Context, Operator};
pub(crate) use self::watches::{watched, watches};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reconcilers.md")]
struct Manual;
