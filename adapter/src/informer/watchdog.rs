//! Notices an open watch that will never deliver: its connection is dead, or its version is in the server's future.

use std::{hash::BuildHasher, time::Duration};

use tokio::time::sleep;

use super::{error::Fault, request::Endpoint, stats::Counters};

/// How long after a watch should have ended we give up on it.
const GRACE: Duration = Duration::from_secs(5);
/// kube-apiserver sends a bookmark every minute, but only to a watch whose kind has moved on since it was opened. So
/// silence proves nothing before the first bookmark, and the server is asked to end each watch within this time instead.
const TWO_BOOKMARKS: u32 = 120;
/// kube's usual timeout. A streamed list must not be cut short.
const LONG: u32 = 290;
/// After a silence, a short watch that ends on time soon shows that the server can be heard again.
const AFTER_SILENCE: u32 = 5;
/// A resumed watch that brings nothing for this long has its version checked.
const SUSPICIOUS: Duration = Duration::from_secs(10);

/// The times that apply to one watch request.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// Its `timeoutSeconds`.
    pub timeout: u32,
    /// How long it may be silent.
    pub silence: Duration,
    /// The same for a server that may be ignoring the timeout.
    pub silence_of_a_stranger: Duration,
}

impl Limits {
    pub fn new(configured: Option<u32>, streams_list: bool, after_silence: bool) -> Self {
        let longest = configured.unwrap_or(if streams_list { LONG } else { TWO_BOOKMARKS });
        // With 0 the server picks: up to an hour, unless it was started with other flags.
        let seconds = if longest == 0 { 3600 } else { longest };
        let timeout = match configured {
            _ if streams_list => longest,
            _ if after_silence => AFTER_SILENCE.min(seconds),
            Some(configured) => configured,
            // At random, so that watches which began together do not all come back together.
            None => longest - (std::hash::RandomState::new().hash_one(()) % 20) as u32,
        };
        let lenient = if configured.is_some() { seconds } else { LONG };
        let [silence, silence_of_a_stranger] =
            [seconds, lenient].map(|seconds| Duration::from_secs(seconds.into()) + GRACE);
        Self { timeout, silence, silence_of_a_stranger }
    }

    /// How long it may be silent once bookmarks are coming.
    pub fn silence_between_bookmarks(self) -> Duration {
        self.silence.min(Duration::from_secs(TWO_BOOKMARKS.into()) + GRACE)
    }
}

/// Every server that is built on Kubernetes' own library gives each answer an audit ID, and honours `timeoutSeconds`.
pub(super) fn is_from_kubernetes<B>(answer: &http::Response<B>) -> bool {
    answer.headers().contains_key("audit-id")
}

/// Ends when the server has been silent for `limit`. It needs no resetting, which would cost more than reading an event.
pub(super) async fn silence(counters: &Counters, limit: Duration) -> Fault {
    loop {
        let left = limit.saturating_sub(counters.silence().unwrap_or_default());
        if left.is_zero() {
            return Fault::Silent(limit);
        }
        sleep(left).await;
    }
}

/// Ends if the server has not reached the version that a watch was resumed `from`, as after a restore from a backup.
/// The server accepts such a watch, and leaves it waiting.
pub(super) async fn rollback(endpoint: Endpoint, from: Option<u64>) -> Fault {
    if let Some(ours) = from {
        sleep(SUSPICIOUS).await;
        // If the question fails, the next watch asks it again.
        if let Ok(Some(servers)) = endpoint.latest_version().await
            && servers < ours
        {
            return Fault::RolledBack { ours, servers };
        }
    }
    std::future::pending().await
}
