//! Prints a running operator's outcomes from a thread of its own, so that they go out in batches.
//!
//! A reader that falls far behind holds the reconciles back, and no line is skipped. The one
//! exception is a shutdown, which a stalled reader must not be able to prevent. What is lost then
//! is counted, and the run fails.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use keyq_kube::Outcome;
use keyq_serve::internal::{STANDARD_OUTPUT, stop_requested};
use tokio_util::sync::CancellationToken;
use tracing::warn;

use super::print::{Format, Printer};
use crate::replay::Record;
use crate::text::counted;

const BACKLOG: usize = 4096;
/// A wait for the reader that lasts this long is a stall.
const NOTABLE: Duration = Duration::from_secs(2);
/// How long a run that is ending waits for its reader.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Live {
    /// `None` ends the thread, whoever else still holds a sender.
    outlet: Arc<Outlet<Option<Record>>>,
    /// Outcomes that have come, and are not known to be written.
    unwritten: Arc<AtomicU64>,
    printed: Receiver<io::Result<()>>,
}

impl Live {
    pub(super) fn start(format: Format) -> io::Result<Self> {
        let (sender, records) = mpsc::sync_channel(BACKLOG);
        let (done, printed) = mpsc::channel();
        let ending = stop_requested()?;
        let on_exit = ending.clone().drop_guard();
        let unwritten = Arc::<AtomicU64>::default();
        let count = unwritten.clone();
        thread::Builder::new().name("keyq-print".into()).spawn(move || {
            let _on_exit = on_exit;
            done.send(print(&records, Printer::new(format), &count))
        })?;
        Ok(Self { outlet: Outlet::new(sender, ending, PATIENCE).into(), unwritten, printed })
    }

    pub(super) fn observer(
        &self,
        secret_captures: Vec<String>,
    ) -> impl Fn(&Outcome<'_>) + Send + Sync + use<> {
        let (outlet, unwritten) = (self.outlet.clone(), self.unwritten.clone());
        move |outcome| {
            unwritten.fetch_add(1, Relaxed);
            outlet.send(Some(Record::new(outcome, &secret_captures)));
        }
    }

    /// Ends on a signal, or when nothing more can be written.
    pub(super) async fn closed(&self) {
        self.outlet.ending.cancelled().await;
    }

    /// Writes what is left.
    pub(super) fn finish(self) -> io::Result<()> {
        self.outlet.ending.cancel();
        self.outlet.send(None);
        let printed =
            (!self.outlet.given_up.load(Relaxed)).then(|| self.printed.recv_timeout(PATIENCE).ok());
        let printed =
            printed.flatten().unwrap_or_else(|| Err(io::Error::other("nothing is reading them")));
        let lost = counted(self.unwritten.load(Relaxed), "outcome");
        printed.map_err(|error| {
            // That is how `head` ends a run, so it is no failure.
            if error.kind() == io::ErrorKind::BrokenPipe {
                warn!("stopped because standard output was closed, with up to {lost} not printed");
            }
            io::Error::new(error.kind(), format!("up to {lost} could not be printed: {error}"))
        })
    }
}

fn print(
    records: &Receiver<Option<Record>>,
    mut printer: Printer,
    unwritten: &AtomicU64,
) -> io::Result<()> {
    loop {
        // Whatever has piled up goes out together.
        let first = records.recv().unwrap_or_default();
        let (mut count, mut ended) = (0, false);
        for next in [first].into_iter().chain(records.try_iter()).take(BACKLOG / 8) {
            let Some(record) = next else {
                ended = true;
                break;
            };
            printer.print(record)?;
            count += 1;
        }
        printer.flush()?;
        unwritten.fetch_sub(count, Relaxed);
        if ended {
            return Ok(());
        }
    }
}

struct Outlet<T> {
    sender: SyncSender<T>,
    ending: CancellationToken,
    patience: Duration,
    /// Held by the one sender that is looking for room. The others sleep on it.
    turn: Mutex<()>,
    given_up: AtomicBool,
}

impl<T> Outlet<T> {
    fn new(sender: SyncSender<T>, ending: CancellationToken, patience: Duration) -> Self {
        let (turn, given_up) = Default::default();
        Self { sender, ending, patience, turn, given_up }
    }

    /// Waits for room: without end, or for `patience` once the run is ending.
    fn send(&self, item: T) {
        let Err(TrySendError::Full(item)) = self.sender.try_send(item) else { return };
        // The runtime's other tasks move to another thread.
        tokio::task::block_in_place(|| self.wait_to_send(item));
    }

    fn wait_to_send(&self, mut item: T) {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let (began, mut ending_since) = (Instant::now(), None);
        while !self.given_up.load(Relaxed) {
            let Err(TrySendError::Full(again)) = self.sender.try_send(item) else {
                return STANDARD_OUTPUT.set_stalled(false);
            };
            item = again;
            if began.elapsed() >= NOTABLE {
                STANDARD_OUTPUT.set_stalled(true);
            }
            if self.ending.is_cancelled()
                && ending_since.get_or_insert_with(Instant::now).elapsed() >= self.patience
            {
                self.given_up.store(true, Relaxed);
            }
            thread::sleep(Duration::from_millis(2));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outlet() -> (Outlet<u32>, Receiver<u32>) {
        let (sender, receiver) = mpsc::sync_channel(1);
        (Outlet::new(sender, CancellationToken::new(), Duration::ZERO), receiver)
    }

    #[test]
    fn a_slow_reader_misses_nothing() {
        let (outlet, receiver) = outlet();
        thread::spawn(move || (0..50).for_each(|item| outlet.send(item)));
        assert!(receiver.iter().eq(0..50));
    }

    #[test]
    fn a_stalled_reader_cannot_hold_up_a_run_that_is_ending() {
        let (outlet, _receiver) = outlet();
        thread::scope(|scope| {
            scope.spawn(|| (0..50).for_each(|item| outlet.send(item)));
            outlet.ending.cancel();
        });
        assert!(outlet.given_up.load(Relaxed));
    }
}
