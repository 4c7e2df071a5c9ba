//! Waiting on conditions rather than on the clock.

use std::time::{Duration, Instant};

/// How long a wait lasts before it fails the test: enough for a heavily loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Polls until `probe` gives a value.
///
/// ```no_run
/// # async fn test(webs: keyq_testkit::Objects) {
/// let web = keyq_testkit::wait_for("the web exists", async || webs.get("shop").await.ok()).await;
/// # }
/// ```
///
/// # Panics
/// After two minutes, with a message that names `what`.
pub async fn wait_for<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let start = Instant::now();
    let mut pause = Duration::from_millis(5);
    loop {
        // Read before the probe, so that a test that was suspended still gets a last look.
        let late = start.elapsed() > PATIENCE;
        if let Ok(Some(value)) = tokio::time::timeout(PATIENCE, probe()).await {
            return value;
        }
        assert!(!late, "gave up after {PATIENCE:?} waiting until {what}");
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(Duration::from_millis(200));
    }
}

/// Polls until `holds` is true. [`Cluster`](crate::Cluster) has an example.
///
/// # Panics
/// After two minutes, with a message that names `what`.
pub async fn wait_until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    wait_for(what, async || holds().await.then_some(())).await;
}
