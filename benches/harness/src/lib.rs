//! What every Rust subject shares: the input, the workloads and the checks on their results.
//!
//! A subject is a program that runs one workload once and prints a `METRIC VALUE` line for each
//! figure. It exits with an error, and no figures, when its result is wrong. The Go subjects mirror
//! this crate, and read the same [`Plan`] on their standard input.

mod check;
pub mod keys;
pub mod operator;
mod plan;
mod process;
mod subject;
mod waits;
pub mod wake;
pub mod workloads;

pub use plan::{Kind, Plan};
pub use subject::{BATCH, Flags, Subject, Taken};

use std::process::ExitCode;

/// Named results of one run.
pub type Figures = Vec<(&'static str, f64)>;

/// The figures of a run, or what was wrong with it.
pub type Outcome = Result<Figures, String>;

/// The `main` of a queue subject: `PROGRAM SUBJECT WORKLOAD [SIZE]`.
pub fn main(run: impl FnOnce(&str, &Plan) -> Outcome) -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (subject, workload, size) = match args.as_slice() {
        [subject, workload] => (subject, workload, Some(1.0)),
        [subject, workload, size] => {
            (subject, workload, size.parse().ok().filter(|size| *size > 0.0))
        }
        _ => return report(Err("expected SUBJECT WORKLOAD [SIZE]".into())),
    };
    let Some(size) = size else { return report(Err("SIZE must be a positive number".into())) };
    match Plan::new(workload, size) {
        Some(plan) => report(run(subject, &plan)),
        None => report(Err(format!("no queue workload is called {workload:?}"))),
    }
}

/// Prints an outcome in the form that the runner reads.
pub fn report(outcome: Outcome) -> ExitCode {
    match outcome {
        Ok(figures) => {
            for (metric, value) in figures {
                println!("{metric} {value}");
            }
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

/// The value that `share` of the samples do not exceed; 0 when there are none.
pub fn quantile(samples: &mut [u64], share: f64) -> f64 {
    if samples.is_empty() {
        return 0.0;
    }
    let rank = ((samples.len() as f64 * share).ceil() as usize).clamp(1, samples.len());
    *samples.select_nth_unstable(rank - 1).1 as f64
}
