//! Prints a running operator's outcomes from a thread of its own, so that they go out in batches.
//!
//! A reader that falls far behind holds the reconciles back, and no line is skipped. The one
//! exception is a shutdown, which a stalled reader must not be able to prevent.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::thread;
use std::time::{Duration, Instant};

use keyq_kube::Outcome;
use keyq_serve::internal::stop_requested;
use tokio_util::sync::CancellationToken;

use super::print::{Format, Printer};
use crate::replay::Record;

const BACKLOG: usize = 4096;
/// How long a run that is ending waits for its reader.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Live {
    /// `None` ends the thread, whoever else still holds a sender.
    outlet: Arc<Outlet<Option<Record>>>,
    printed: Receiver<io::Result<()>>,
}

impl Live {
    pub(super) fn start(format: Format) -> io::Result<Self> {
        let (sender, records) = mpsc::sync_channel(BACKLOG);
        let (done, printed) = mpsc::channel();
        let ending = stop_requested()?;
        let on_exit = ending.clone().drop_guard();
        thread::Builder::new().name("keyq-print".into()).spawn(move || {
            let _on_exit = on_exit;
            done.send(print(&records, Printer::new(format)))
        })?;
        let outlet = Outlet { sender, ending, patience: PATIENCE, stalled: AtomicBool::new(false) };
        Ok(Self { outlet: outlet.into(), printed })
    }

    pub(super) fn observer(&self) -> impl Fn(&Outcome<'_>) + Send + Sync + use<> {
        let outlet = self.outlet.clone();
        move |outcome| outlet.send(Some(Record::new(outcome)))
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
            (!self.outlet.stalled.load(Relaxed)).then(|| self.printed.recv_timeout(PATIENCE).ok());
        printed.flatten().unwrap_or_else(|| {
            Err(io::Error::other("the last outcomes were not printed: nothing is reading them"))
        })
    }
}

fn print(records: &Receiver<Option<Record>>, mut printer: Printer) -> io::Result<()> {
    loop {
        let next = match records.try_recv() {
            Ok(next) => next,
            Err(_) => printer.flush().map(|()| records.recv().unwrap_or_default())?,
        };
        let Some(record) = next else { return printer.flush() };
        printer.print(record)?;
    }
}

struct Outlet<T> {
    sender: SyncSender<T>,
    ending: CancellationToken,
    patience: Duration,
    stalled: AtomicBool,
}

impl<T> Outlet<T> {
    /// Waits for room: without end, or for `patience` once the run is ending.
    fn send(&self, item: T) {
        let Err(TrySendError::Full(mut item)) = self.sender.try_send(item) else { return };
        // The runtime's other tasks, which renew Leases and answer probes, move to another thread.
        tokio::task::block_in_place(|| {
            let mut since = None;
            while !self.stalled.load(Relaxed) {
                thread::sleep(Duration::from_millis(2));
                let Err(TrySendError::Full(again)) = self.sender.try_send(item) else { return };
                item = again;
                if self.ending.is_cancelled()
                    && since.get_or_insert_with(Instant::now).elapsed() >= self.patience
                {
                    self.stalled.store(true, Relaxed);
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outlet() -> (Outlet<u32>, Receiver<u32>) {
        let (sender, receiver) = mpsc::sync_channel(1);
        let (ending, stalled) = Default::default();
        (Outlet { sender, ending, patience: Duration::ZERO, stalled }, receiver)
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
        assert!(outlet.stalled.load(Relaxed));
    }
}
