//! What happens to an object once its work has passed the gates.
//!
//! ```text
//! plan ─► mux ─┬─► constructor
//!              └─► finalizers ─► children ─► hook ─► enrich ─► status
//! ```
//! A [`Plan`] is what one box declares, checked at load. The [`Mux`] picks the plan of each
//! request's target and carries it out.

mod api;
mod children;
mod drift;
mod enrich;
mod family;
mod mux;
mod needs;
mod ownership;
pub(crate) mod plan;
mod primary;
mod recent;
mod registry;
mod status;

pub(crate) use self::mux::Mux;
pub(crate) use self::needs::{access, costs, describe, watched, watches};
pub(crate) use self::plan::Plan;
pub use self::registry::{Context, Operator};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reconcilers.md")]
struct Manual;

/// Why one resource could not be reconciled, as its `Ready` condition and its Event will say.
#[derive(Debug)]
struct Fault {
    reason: &'static str,
    message: String,
}

impl Fault {
    fn new(reason: &'static str, message: impl std::fmt::Display) -> Self {
        Self { reason, message: message.to_string() }
    }

    fn template(place: &str, why: impl std::fmt::Display) -> Self {
        Self::new("TemplateFailed", format_args!("{place}: {why}"))
    }

    /// A request about `what` failed.
    fn request(what: impl std::fmt::Display, error: &kube::Error) -> Self {
        match error {
            kube::Error::Api(status) if (400..500).contains(&status.code) => {
                Self::new("Rejected", format_args!("{what}: {}", status.message))
            }
            other => Self::new("RequestFailed", format_args!("{what}: {other}")),
        }
    }
}
