//! What the `/debug` routes send, and `keyq explain` and `keyq top` read.

use serde::{Deserialize, Serialize};

pub(crate) const EXPLAIN: &str = "/debug/explain";
pub(crate) const TOP: &str = "/debug/top";

/// What one controller knows about one key.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Explanation {
    pub(crate) controller: String,
    /// The primary watch, in words.
    pub(crate) watches: String,
    /// Watches that have not finished their first list, each with its last error.
    pub(crate) waiting_for: Vec<String>,
    /// Why this replica may not work on the key.
    pub(crate) not_owned: Option<String>,
    pub(crate) cached: bool,
    /// Whether its objects have namespaces. With none in the cache, that is not known.
    pub(crate) namespaced: Option<bool>,
    pub(crate) pending: usize,
    pub(crate) running: bool,
    pub(crate) backing_off: bool,
    pub(crate) timer: bool,
    pub(crate) attempts: u32,
    /// Oldest first.
    pub(crate) recent: Vec<Seen>,
}

/// One outcome, or several in a row that were alike.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Seen {
    pub(crate) seconds_ago: f64,
    pub(crate) times: u64,
    pub(crate) outcome: String,
    pub(crate) cause: String,
    pub(crate) event_id: u64,
    /// The sentinels that were true, separated by commas.
    pub(crate) sentinels: String,
    pub(crate) reason: String,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Overview {
    /// Leading, standing by, or which shards are held.
    pub(crate) role: String,
    pub(crate) uptime_seconds: f64,
    pub(crate) controllers: Vec<Activity>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Activity {
    pub(crate) controller: String,
    pub(crate) state: String,
    pub(crate) cached: usize,
    pub(crate) depth: usize,
    pub(crate) running: usize,
    pub(crate) oldest_seconds: f64,
    /// Totals since the start, in the pipeline's order.
    pub(crate) outcomes: Vec<(String, u64)>,
    /// Keys and their outcomes a second, noisiest first.
    pub(crate) noisiest: Vec<(String, f64)>,
}
