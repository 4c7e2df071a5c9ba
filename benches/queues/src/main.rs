//! `queues SUBJECT WORKLOAD [SIZE]`: one run of keyq or of the mutex queue.

use std::process::ExitCode;

use harness::{Kind, workloads};
use queues::mutex::{MutexQueue, ParkingLot, Std};
use queues::workqueue::{Keyq, wake_on_tokio};

fn main() -> ExitCode {
    harness::main(|subject, plan| match subject {
        "keyq" if plan.kind == Kind::Wake => wake_on_tokio(plan, false),
        "keyq-apart" if plan.kind == Kind::Wake => wake_on_tokio(plan, true),
        "keyq" | "keyq-threads" | "keyq-fifo" => workloads::run(plan, || {
            let fair = plan.kind == Kind::Fair && subject != "keyq-fifo";
            if fair { Keyq::fair() } else { Keyq::new(plan.metrics) }
        }),
        "mutex-std" => workloads::run(plan, MutexQueue::<Std>::default),
        "mutex-parking-lot" => workloads::run(plan, MutexQueue::<ParkingLot>::default),
        _ => Err(format!(
            "no subject {subject:?}: there are keyq, keyq-threads, keyq-apart, keyq-fifo, mutex-std and mutex-parking-lot"
        )),
    })
}
