//! Reasons, which stay data until somebody reads them.

use std::fmt;

use super::{OutcomeKind, Stage};
use crate::{Failure, gate::Shut};

/// Why an event ended as it did, in words when it is displayed.
#[derive(Clone, Copy)]
pub struct Reason<'a>(pub(crate) Why<'a>);

#[derive(Clone, Copy)]
pub(crate) enum Why<'a> {
    WatchGate { kind: &'a str, watched: &'a str, shut: Shut<'a> },
    NamespaceRestricted(&'a str),
    NamespaceNotAllowed(&'a str),
    NotOwned,
    NoPrimary,
    Gone,
    EnqueueGate(Shut<'a>),
    Shed { depth: usize, max_depth: usize, percent: Option<u8>, catch_up: bool },
    Joined,
    Covered,
    ShuttingDown,
    ReconcileGate { shut: Shut<'a>, masked: bool },
    Reconciled,
    Failed { failure: &'a Failure, given_up: bool },
}

impl Why<'_> {
    #[inline]
    pub fn place(&self) -> (Stage, OutcomeKind) {
        use OutcomeKind::*;
        match self {
            Self::WatchGate { .. } => (Stage::WatchGate, Filtered),
            Self::NamespaceRestricted(_) | Self::NamespaceNotAllowed(_) => {
                (Stage::Namespace, Filtered)
            }
            Self::NotOwned => (Stage::Ownership, Filtered),
            Self::NoPrimary | Self::Gone => (Stage::Cache, Filtered),
            Self::EnqueueGate(_) => (Stage::EnqueueGate, Filtered),
            Self::Shed { .. } => (Stage::Behaviour, Dropped),
            Self::Joined | Self::Covered => (Stage::Queue, Coalesced),
            Self::ShuttingDown => (Stage::Shutdown, Filtered),
            Self::ReconcileGate { .. } => (Stage::ReconcileGate, Gated),
            Self::Reconciled => (Stage::Reconcile, Reconciled),
            Self::Failed { .. } => (Stage::Reconcile, Failed),
        }
    }
}

impl<'a> Reason<'a> {
    /// The failure, if a reconcile failed.
    pub fn failure(&self) -> Option<&'a Failure> {
        if let Why::Failed { failure, .. } = self.0 { Some(failure) } else { None }
    }
}

impl fmt::Display for Reason<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Why::WatchGate { kind, watched, shut } => {
                write!(f, "the watch's enqueueGate, on {kind} {watched}: {shut}")
            }
            Why::NamespaceRestricted(namespace) => write!(f, "namespace {namespace} is restricted"),
            Why::NamespaceNotAllowed(namespace) => {
                write!(f, "namespace {namespace} is not among the allowed ones")
            }
            Why::NotOwned => f.write_str("this replica does not own the key"),
            Why::NoPrimary => f.write_str("no such primary is in the cache"),
            Why::Gone => {
                f.write_str("the object is gone, and the reconciler does not ask for those")
            }
            Why::EnqueueGate(shut) => write!(f, "enqueueGate: {shut}"),
            Why::Shed { depth, max_depth, percent, catch_up } => {
                match percent {
                    Some(percent) => write!(f, "onThreshold ({percent}%)")?,
                    None => f.write_str("onLimit")?,
                }
                let next = if catch_up { "a catch-up follows" } else { "catchUp is off" };
                write!(f, ": depth is {depth} of {max_depth}; {next}")
            }
            Why::Joined => f.write_str("joined the pending item"),
            Why::Covered => f.write_str("the object is gone, and its delete runs in another item"),
            Why::ShuttingDown => f.write_str("shutting down; left to the next first list"),
            Why::ReconcileGate { shut, masked } => {
                let hint = "; this update hid an earlier one that would have passed";
                write!(f, "reconcileGate: {shut}{}", if masked { hint } else { "" })
            }
            Why::Reconciled => Ok(()),
            Why::Failed { failure, given_up } => {
                write!(f, "{failure}{}", if given_up { "; given up" } else { "" })
            }
        }
    }
}

impl fmt::Debug for Reason<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}
