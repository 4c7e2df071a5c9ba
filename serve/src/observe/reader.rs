//! Whether the reader of standard output has stalled, for a program whose work waits for it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tracing::{info, warn};

const STALLED: &str = "nothing is reading the outcomes on standard output, so work waits";

/// The process has one, whatever replicas it runs.
pub static STANDARD_OUTPUT: Reader = Reader(AtomicBool::new(false));

/// The state of a reader.
#[derive(Debug)]
pub struct Reader(AtomicBool);

impl Reader {
    /// Logs each change.
    pub fn set_stalled(&self, stalled: bool) {
        match (self.0.swap(stalled, Relaxed), stalled) {
            (false, true) => warn!("{STALLED}"),
            (true, false) => info!("the outcomes are being read again"),
            _ => {}
        }
    }

    pub(super) fn fault(&self) -> Option<String> {
        self.0.load(Relaxed).then(|| STALLED.into())
    }
}
