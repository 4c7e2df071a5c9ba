//! Reports each file in a folder once it has stopped changing, on two worker threads.
//!
//! `cargo run -p keyq --example debounce -- FOLDER` watches a folder of yours until it is interrupted.
//! With no argument it makes a folder and edits two files in it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use keyq::Queue;

const QUIET: Duration = Duration::from_millis(300);
/// A file that never stops changing is still reported this often.
const LONGEST: Duration = Duration::from_secs(5);

fn work(queue: &Queue<PathBuf>) {
    while let Some(work) = queue.get() {
        match fs::read(work.key()) {
            Ok(bytes) => println!("{:?} settled at {} bytes", work.key(), bytes.len()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                println!("{:?} is gone", work.key())
            }
            Err(_) => {
                work.retry();
                continue;
            }
        }
        work.done();
    }
}

/// Adds each file whose time or size changes, for as long as `go_on` says. Returns the number of changes.
fn watch(
    folder: &Path,
    queue: &Queue<PathBuf>,
    mut go_on: impl FnMut() -> io::Result<bool>,
) -> io::Result<u64> {
    let (mut stamps, mut changes) = (HashMap::new(), 0);
    while go_on()? {
        for path in fs::read_dir(folder)?.flatten().map(|entry| entry.path()) {
            let Some(file) = path.metadata().ok().filter(fs::Metadata::is_file) else { continue };
            let stamp = (file.modified()?, file.len());
            if stamps.insert(path.clone(), stamp) != Some(stamp) {
                queue.add(&path);
                changes += 1;
            }
        }
        thread::sleep(Duration::from_millis(20));
    }
    Ok(changes)
}

fn demonstrate(folder: &Path, queue: &Queue<PathBuf>) -> io::Result<u64> {
    fs::create_dir(folder)?;
    let (start, mut text) = (Instant::now(), String::new());
    let changes = watch(folder, queue, || {
        let go_on = text.is_empty() || start.elapsed() < Duration::from_millis(500);
        text.push('x');
        ["a.txt", "b.txt"].iter().try_for_each(|name| fs::write(folder.join(name), &text))?;
        Ok(go_on)
    });
    queue.wait_idle(None);
    fs::remove_dir_all(folder)?;
    changes
}

/// Returns the number of changes, and the queue's counters.
fn run(folder: Option<PathBuf>) -> Result<(u64, keyq::Stats), Box<dyn std::error::Error>> {
    let queue = Queue::builder()
        .debounce(QUIET, LONGEST)
        .max_attempts(5)
        .on_give_up(|path, _| eprintln!("{path:?} cannot be read"))
        .build()?;
    let scratch = env::temp_dir().join(format!("keyq-debounce-{}", std::process::id()));
    let changes = thread::scope(|scope| {
        scope.spawn(|| work(&queue));
        scope.spawn(|| work(&queue));
        let changes = match &folder {
            Some(folder) => watch(folder, &queue, || Ok(true)),
            None => demonstrate(&scratch, &queue),
        };
        queue.shutdown();
        changes
    });
    let changes =
        changes.map_err(|error| format!("{}: {error}", folder.unwrap_or(scratch).display()))?;
    Ok((changes, queue.stats()))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (changes, stats) = run(env::args_os().nth(1).map(PathBuf::from))?;
    println!("{changes} changes, {} reports", stats.adds);
    Ok(())
}

#[test]
fn every_change_is_reported_or_joins_a_report() {
    let (changes, stats) = run(None).unwrap();
    assert!(stats.adds >= 2);
    assert_eq!((stats.adds + stats.coalesced, stats.pending, stats.retries), (changes, 0, 0));
}
