//! What happens to an object once its work has passed the gates.
//!
//! ```text
//! plan ─► mux ─┬─► constructor
//!              └─► finalizers ─► children ─► hook ─► enrich ─► status
//! ```
//! A [`Plan`](crate::config::plan::Plan) is what one box declares, checked at load. The
//! [`Mux`] picks the plan of each request's target and carries it out.

mod access;
mod api;
mod children;
mod drift;
mod enrich;
mod family;
mod mux;
mod ownership;
mod primary;
mod recent;
mod registry;
mod status;
mod watches;

pub(crate) use self::access::access;
pub(crate) use self::mux::Mux;
pub(crate) use self::ownership::finalizer;
pub use self::registry::{Context, Operator};
pub(crate) use self::watches::{watched, watches};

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
