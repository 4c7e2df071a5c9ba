//! Runs a plan on real threads.
//!
//! Calls take well under a microsecond, so left alone they would hardly ever overlap, least of all on
//! a busy machine. On Linux a signal therefore stops threads in the middle of calls for a moment.

use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use super::{Call, History, Plan};
use crate::script::{Answer, Op, Verdict, singles};
use crate::subject::{Hands, Subject, Types};

struct Recorder<'a> {
    subject: &'a Subject,
    ticks: &'a AtomicU64,
    thread: usize,
    hands: Hands,
    calls: Vec<Call>,
}

impl Recorder<'_> {
    /// A verdict with no work in hand becomes a `try_get`.
    fn call(&mut self, op: Op) -> &Answer {
        let op = self.hands.aim(op).unwrap_or(Op::TryGet);
        let start = self.ticks.fetch_add(1, SeqCst);
        let answer = self.subject.apply(op, &mut self.hands);
        let end = self.ticks.fetch_add(1, SeqCst);
        let call = |(op, answer)| Call { thread: self.thread, start, end, op, answer };
        self.calls.extend(singles(op, &answer).into_iter().map(call));
        &self.calls[self.calls.len() - 1].answer
    }

    /// Finishes the work in hand, and then all that is ready, as far as a history has room.
    fn work_off(&mut self) {
        while self.calls.len() < 100 {
            if *self.call(Op::End(0, Verdict::Finish, 0)) == Answer::Nothing {
                return;
            }
        }
    }
}

impl Plan {
    pub fn record(&self) -> History {
        let (subject, ticks) = (&Subject::new(Types::plain(), self.settings), &AtomicU64::new(1));
        let recorder = |thread| {
            let calls = Vec::with_capacity(32);
            Recorder { subject, ticks, thread, hands: Hands::default(), calls }
        };
        let mut recorders: Vec<_> = (0..self.threads.len()).map(recorder).collect();
        for &(thread, op) in &self.prologue {
            recorders[thread].call(op);
        }
        let gate = &Barrier::new(self.threads.len());
        std::thread::scope(|scope| {
            for (recorder, ops) in recorders.iter_mut().zip(&self.threads) {
                scope.spawn(move || jostle::run(recorder, ops, gate, self.seed));
            }
        });

        // With the threads gone, nothing is excused: whatever was lost shows now.
        let mut last = recorder(0);
        for mut recorder in recorders {
            last.hands.take_over(&mut recorder.hands);
            last.calls.append(&mut recorder.calls);
        }
        if self.seed.is_multiple_of(2) {
            (0..self.keys).for_each(|key| _ = last.call(Op::State(key)));
        }
        last.work_off();
        last.call(Op::Advance(Duration::from_secs(3600)));
        last.work_off();
        last.calls.sort_by_key(|call| call.start);
        let mut stats = subject.queue.stats();
        stats.entries = 0;
        History { settings: self.settings, calls: last.calls, stats: Some(stats) }
    }
}

#[cfg(target_os = "linux")]
mod jostle {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    use std::time::Instant;

    use super::*;
    use crate::interrupt::Interrupter;

    const FUSE: Duration = Duration::from_micros(15);
    /// Nanoseconds from lighting the fuse to starting the call. It follows the machine's latency, so
    /// that the signal tends to land inside the call.
    static LEAD: AtomicU64 = AtomicU64::new(15_000);

    pub(super) fn run(recorder: &mut Recorder<'_>, ops: &[Op], gate: &Barrier, seed: u64) {
        let mut rng = fastrand::Rng::with_seed(seed << 8 | recorder.thread as u64);
        let (ticks, pause) = (recorder.ticks, AtomicU64::new(0));
        let (rang, in_call) = (AtomicBool::new(false), AtomicBool::new(false));
        // Stays put until the others have made some calls, or seem to have none left.
        let action = || {
            rang.store(true, SeqCst);
            let until = ticks.load(SeqCst) + pause.load(SeqCst);
            for _ in 0..3 {
                if in_call.load(SeqCst) && ticks.load(SeqCst) < until {
                    std::thread::sleep(Duration::from_micros(30));
                }
            }
        };
        let body = |interrupter: &Interrupter| {
            gate.wait();
            for &op in ops {
                pause.store(rng.u64(2..12), SeqCst);
                rang.store(false, SeqCst);
                let (lit, lead) = (Instant::now(), LEAD.load(Relaxed));
                interrupter.after(FUSE);
                let wait = Duration::from_nanos(lead + rng.u64(..1000));
                while lit.elapsed() < wait {}
                let early = rang.load(SeqCst);
                in_call.store(true, SeqCst);
                recorder.call(op);
                in_call.store(false, SeqCst);
                if early {
                    LEAD.store(lead.saturating_sub(100), Relaxed);
                } else if !rang.load(SeqCst) {
                    interrupter.after(Duration::ZERO);
                    LEAD.store((lead + 100).min(100_000), Relaxed);
                }
            }
        };
        // SAFETY: the action only uses atomics and sleeps.
        unsafe { Interrupter::with(&action, body) };
    }
}

#[cfg(not(target_os = "linux"))]
mod jostle {
    use super::*;

    pub(super) fn run(recorder: &mut Recorder<'_>, ops: &[Op], gate: &Barrier, _seed: u64) {
        gate.wait();
        ops.iter().for_each(|&op| _ = recorder.call(op));
    }
}
