//! `instructions SUBJECT`: runs itself under callgrind, and prints the instructions per operation.
//!
//! Unlike a time, the count hardly depends on what else the machine is doing.

use std::process::{Command, ExitCode};

use harness::Outcome;
use queues::mutex::{MutexQueue, Std};
use queues::operations::{KEYS, Operation};
use queues::workqueue::Keyq;

const BATCHES: usize = 5;

/// The only function that callgrind counts in, with all that it calls.
#[inline(never)]
fn counted_batches(batch: &mut dyn FnMut()) {
    (0..BATCHES).for_each(|_| batch());
}

fn run(subject: &str, name: &str) -> Outcome {
    let operation =
        Operation::ALL.into_iter().find(|known| known.name() == name).ok_or("no such operation")?;
    match subject {
        "keyq" => counted_batches(&mut operation.prepare(Keyq::new(false))),
        "mutex" => counted_batches(&mut operation.prepare(MutexQueue::<Std>::default())),
        _ => return Err(format!("no subject {subject:?}: there are keyq and mutex")),
    }
    Ok(Vec::new())
}

/// Leaves the profile beside this program, for `callgrind_annotate`.
fn count(subject: &str, operation: Operation) -> Result<(&'static str, f64), String> {
    let program = std::env::current_exe().map_err(|error| error.to_string())?;
    let profile = program.with_file_name(format!("callgrind.{subject}.{}", operation.name()));
    let output = Command::new("valgrind")
        .args(["--tool=callgrind", "--toggle-collect=*counted_batches*"])
        .arg(format!("--callgrind-out-file={}", profile.display()))
        .arg(&program)
        .args([subject, operation.name()])
        .output()
        .map_err(|error| format!("cannot run valgrind: {error}"))?;
    let log = String::from_utf8_lossy(&output.stderr);
    let total =
        log.lines().find_map(|line| line.split_once("Collected :")?.1.trim().parse::<f64>().ok());
    match total {
        Some(total) if total > 0.0 && output.status.success() => {
            Ok((operation.name(), total / (BATCHES * KEYS) as f64))
        }
        _ => Err(format!("callgrind counted nothing:\n{log}")),
    }
}

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    harness::report(match args.as_slice() {
        [subject] => {
            Operation::ALL.into_iter().map(|operation| count(subject, operation)).collect()
        }
        [subject, operation] => run(subject, operation),
        _ => Err("expected SUBJECT [OPERATION]".into()),
    })
}
