//! Reasons, which stay data until somebody reads them.

use std::{fmt, time::Duration};

use super::{OutcomeKind, Stage};
use crate::{
    enqueue::Filter,
    queue::End,
    reconcile::{Failure, Verdict},
};

/// Why an event ended as it did, in words when it is displayed.
#[derive(Clone, Copy)]
pub struct Reason<'a>(pub(super) Why<'a>);

/// What the stage that ended an event said.
#[derive(Clone, Copy)]
pub(crate) enum Why<'a> {
    Enqueue(Filter<'a>),
    Queue(End<'a>),
    Ran(Verdict<'a>, Option<Duration>),
}

impl Why<'_> {
    #[inline]
    pub fn place(&self) -> (Stage, OutcomeKind) {
        use {OutcomeKind::*, Why::*};
        match self {
            Enqueue(Filter::WatchGate { .. }) => (Stage::WatchGate, Filtered),
            Enqueue(Filter::NamespaceRestricted(_) | Filter::NamespaceNotAllowed(_)) => {
                (Stage::Namespace, Filtered)
            }
            Enqueue(Filter::NotOwned) | Queue(End::NotOwned) => (Stage::Ownership, Filtered),
            Enqueue(Filter::NoPrimary) | Queue(End::Gone) => (Stage::Cache, Filtered),
            Enqueue(Filter::Gate(_)) => (Stage::EnqueueGate, Filtered),
            Enqueue(Filter::ShuttingDown) | Queue(End::ShuttingDown) => (Stage::Shutdown, Filtered),
            Queue(End::Shed { .. } | End::ResourceFull { .. }) => (Stage::Behaviour, Dropped),
            Queue(End::Joined | End::Covered) => (Stage::Queue, Coalesced),
            Queue(End::Gated { .. }) => (Stage::ReconcileGate, Gated),
            Ran(Verdict::Reconciled { .. }, _) => (Stage::Reconcile, Reconciled),
            Ran(Verdict::Failed { .. }, _) => (Stage::Reconcile, Failed),
        }
    }
}

impl<'a> Reason<'a> {
    /// The failure, if a reconcile failed.
    pub fn failure(&self) -> Option<&'a Failure> {
        if let Why::Ran(Verdict::Failed { failure, .. }, _) = self.0 { Some(failure) } else { None }
    }
}

impl fmt::Display for Reason<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Why::*;
        let next = |catch_up| if catch_up { "a catch-up follows" } else { "catchUp is off" };
        match self.0 {
            Enqueue(Filter::WatchGate { kind, watched, shut }) => {
                write!(f, "the watch's enqueueGate, on {kind} {watched}: {shut}")
            }
            Enqueue(Filter::NamespaceRestricted(name)) => {
                write!(f, "namespace {name} is restricted")
            }
            Enqueue(Filter::NamespaceNotAllowed(name)) => {
                write!(f, "namespace {name} is not among the allowed ones")
            }
            Enqueue(Filter::NotOwned) | Queue(End::NotOwned) => {
                f.write_str("this replica does not own the key")
            }
            Enqueue(Filter::NoPrimary) => f.write_str("no such primary is in the cache"),
            Enqueue(Filter::Gate(shut)) => write!(f, "enqueueGate: {shut}"),
            Enqueue(Filter::ShuttingDown) | Queue(End::ShuttingDown) => {
                f.write_str("shutting down; left to the next first list")
            }
            Queue(End::Gone) => {
                f.write_str("the object is gone, and the reconciler does not ask for those")
            }
            Queue(End::Shed { depth, max_depth, percent, catch_up }) => {
                match percent {
                    Some(percent) => write!(f, "onThreshold ({percent}%)")?,
                    None => f.write_str("onLimit")?,
                }
                write!(f, ": depth is {depth} of {max_depth}; {}", next(catch_up))
            }
            Queue(End::ResourceFull { most, catch_up }) => {
                write!(f, "maxPerResource: it has {most} waiting; {}", next(catch_up))
            }
            Queue(End::Joined) => f.write_str("joined the pending item"),
            Queue(End::Covered) => {
                f.write_str("the object is gone, and its delete runs in another item")
            }
            Queue(End::Gated { shut, masked }) => {
                let hint = "; this update hid an earlier one that would have passed";
                write!(f, "reconcileGate: {shut}{}", if masked { hint } else { "" })
            }
            Ran(Verdict::Reconciled { .. }, _) => Ok(()),
            Ran(Verdict::Failed { failure, given_up }, _) => {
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
