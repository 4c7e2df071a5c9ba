//! What the `/debug` routes send, and `keyq explain` and `keyq top` read.

use serde::{Deserialize, Serialize};

pub const EXPLAIN: &str = "/debug/explain";
pub const TOP: &str = "/debug/top";

/// What one controller knows about one key.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Explanation {
    pub controller: String,
    /// The primary watch, in words.
    pub watches: String,
    /// Watches that have not finished their first list, each with its last error.
    pub waiting_for: Vec<String>,
    /// Whatever else keeps the whole controller from its work.
    pub blocked_by: Option<String>,
    /// Why this replica may not work on the key.
    pub not_owned: Option<String>,
    pub cached: bool,
    /// Whether its objects have namespaces. With none in the cache, that is not known.
    pub namespaced: Option<bool>,
    pub pending: usize,
    pub running: bool,
    pub backing_off: bool,
    pub deferred: bool,
    /// Its group has all the workers that it may.
    pub capped: bool,
    pub timer: bool,
    pub attempts: u32,
    /// Oldest first.
    pub recent: Vec<Seen>,
}

/// One outcome, or several in a row that were alike.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Seen {
    pub seconds_ago: f64,
    pub times: u64,
    pub outcome: String,
    pub cause: String,
    pub event_id: u64,
    /// The sentinels that were true, separated by commas.
    pub sentinels: String,
    pub reason: String,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Overview {
    /// Leading, standing by, or which shards are held.
    pub role: String,
    pub uptime_seconds: f64,
    pub controllers: Vec<Activity>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Activity {
    pub controller: String,
    pub state: String,
    pub cached: usize,
    pub depth: usize,
    pub running: usize,
    pub capped_groups: usize,
    pub oldest_seconds: f64,
    /// Totals since the start, in the pipeline's order.
    pub outcomes: Vec<(String, u64)>,
    /// Keys and their outcomes a second, noisiest first.
    pub noisiest: Vec<(String, f64)>,
}
