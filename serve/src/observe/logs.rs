//! Text or JSON logs on standard error, with floods summarised.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::collections::HashMap;
use std::fmt::{Debug, Write as _};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tracing::callsite::Identifier;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber, error, warn};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::line;
use super::outlet::STANDARD_ERROR;

/// Each log statement may write `BURST` lines in a `WINDOW`. The rest are counted.
const BURST: u64 = 20;
const WINDOW: Duration = Duration::from_secs(10);

/// How log lines are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum LogFormat {
    /// One line for people to read
    #[default]
    Text,
    /// One JSON object to a line
    Json,
}

/// Whether the process logs through this module, and not through a subscriber of the program's own.
static INSTALLED: AtomicBool = AtomicBool::new(false);

/// While one lives, logging never waits. Dropping it writes the last summary and the backlog.
pub struct Logs(Floods);

impl Drop for Logs {
    fn drop(&mut self) {
        self.0.summarise();
        STANDARD_ERROR.leave();
    }
}

/// Sets up logging, unless the program already has.
pub fn install(format: LogFormat) -> Logs {
    let wanted = std::env::var("RUST_LOG").unwrap_or_default();
    // kube's client logs each failed request as an error, and so would repeat what keyq says.
    let usual =
        Targets::new().with_default(Level::INFO).with_target("kube_client", LevelFilter::OFF);
    let (filter, fault) = match wanted.parse() {
        Ok(filter) if !wanted.is_empty() => (filter, None),
        parsed => (usual, parsed.err()),
    };
    let floods = Floods::default();
    let subscriber = subscriber(format, filter, floods.clone(), |line| STANDARD_ERROR.push(line));
    STANDARD_ERROR.enter();
    if tracing::subscriber::set_global_default(subscriber).is_ok() {
        INSTALLED.store(true, Relaxed);
        std::thread::spawn(|| {
            let lost = |count| warn!(count, "lost log lines while nothing was reading them");
            STANDARD_ERROR.write_to(io::stderr(), lost)
        });
        if let Some(error) = fault {
            warn!(%error, "ignoring RUST_LOG, which should be like `debug` or `warn,keyq_kube=debug`");
        }
        let floods = floods.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(WINDOW);
                floods.summarise();
            }
        });
    }
    Logs(floods)
}

/// Sends panics to the log, if it is this module's. std's own hook waits for standard error.
pub fn log_panics() {
    // A process that aborts would be gone before the line was written.
    if INSTALLED.load(Relaxed) && cfg!(panic = "unwind") {
        std::panic::set_hook(Box::new(|panic| {
            let trace = Some(Backtrace::capture());
            let trace = trace.filter(|trace| trace.status() == BacktraceStatus::Captured);
            error!(target: "panic", backtrace = trace.map(tracing::field::display), "{panic}");
        }));
    }
}

fn subscriber(
    format: LogFormat,
    filter: Targets,
    floods: Floods,
    out: impl Fn(Vec<u8>) + Clone + Send + Sync + 'static,
) -> impl Subscriber + Send + Sync {
    let writer = |shape| move || Lines { shape, out: out.clone() };
    // It would print them itself, and wait for standard error.
    let lines = tracing_subscriber::fmt::layer().log_internal_errors(false);
    let lines = match format {
        LogFormat::Text => {
            lines.with_target(false).with_writer(writer(line::text as Shape)).boxed()
        }
        LogFormat::Json => {
            let lines = lines.json().flatten_event(true).with_span_list(false);
            lines.with_writer(writer(line::json)).boxed()
        }
    };
    tracing_subscriber::registry().with(lines).with(floods).with(filter)
}

#[derive(Default)]
struct Tally {
    lines: u64,
    /// The first line that was left out.
    sample: String,
}

#[derive(Clone, Default)]
struct Floods(Arc<Mutex<HashMap<Identifier, Tally>>>);

impl Floods {
    /// Reports what was left out, and starts a new window.
    fn summarise(&self) {
        let tallies = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        for Tally { lines, sample } in tallies.into_values().filter(|tally| tally.lines > BURST) {
            warn!(count = lines - BURST, like = sample, "left out a flood of similar lines");
        }
    }
}

impl<S: Subscriber> Layer<S> for Floods {
    fn event_enabled(&self, event: &Event<'_>, _: Context<'_, S>) -> bool {
        let statement = event.metadata();
        // Whoever asks for debug lines wants them all.
        if *statement.level() > Level::INFO || statement.target() == module_path!() {
            return true;
        }
        let tallies = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let lines = {
            let mut tallies = tallies();
            let tally = tallies.entry(statement.callsite()).or_default();
            tally.lines += 1;
            tally.lines
        };
        if lines == BURST + 1 {
            // Outside the lock, since a field's `Debug` may itself log.
            let mut sample = String::new();
            event.record(&mut |field: &Field, value: &dyn Debug| {
                let _ = match field.name() {
                    "message" => write!(sample, "{value:?}"),
                    name => write!(sample, " {name}={value:?}"),
                };
            });
            tallies().entry(statement.callsite()).or_default().sample = sample;
        }
        lines <= BURST
    }
}

type Shape = fn(&[u8]) -> Vec<u8>;

struct Lines<F> {
    shape: Shape,
    out: F,
}

impl<F: Fn(Vec<u8>)> Write for Lines<F> {
    /// The formatter hands over each line whole.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        (self.out)((self.shape)(line));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;
    use tracing::{debug, info_span};

    use super::*;

    fn logged(format: LogFormat, filter: &str, log: impl FnOnce(&Floods)) -> Vec<String> {
        let (sender, lines) = std::sync::mpsc::channel();
        let floods = Floods::default();
        let out = move |line| sender.send(String::from_utf8(line).unwrap()).unwrap();
        let subscriber = subscriber(format, filter.parse().unwrap(), floods.clone(), out);
        tracing::subscriber::with_default(subscriber, || log(&floods));
        lines.try_iter().collect::<String>().lines().map(Into::into).collect()
    }

    #[test]
    fn a_flood_becomes_one_summary_and_hides_no_other_line() {
        let lines = logged(LogFormat::Json, "info", |floods| {
            let fail = |n| warn!(n, "failed");
            (0..1000).for_each(fail);
            warn!("something else");
            floods.summarise();
            fail(1000);
        });
        let lines: Vec<Value> = lines.iter().map(|l| serde_json::from_str(l).unwrap()).collect();
        assert_eq!(lines.len(), 23);
        assert_eq!(lines[20]["message"], "something else");
        assert_eq!((&lines[21]["count"], &lines[21]["like"]), (&980.into(), &"failed n=20".into()));
        assert_eq!(lines[22]["n"], 1000);
    }

    #[test]
    fn debug_lines_are_all_written_when_asked_for_and_otherwise_none() {
        let log = |_: &Floods| (0..30).for_each(|n| debug!(n));
        assert_eq!(logged(LogFormat::Text, "debug", log).len(), 30);
        assert_eq!(logged(LogFormat::Text, "info", log).len(), 0);
    }

    #[test]
    fn text_from_an_object_stays_on_its_line_with_the_span() {
        for format in [LogFormat::Text, LogFormat::Json] {
            let lines = logged(format, "info", |_| {
                let _span = info_span!("reconcile", key = "shop/web").entered();
                warn!(error = %"a\nb\x1b[2J", "failed: {}", "c\r\nd");
            });
            assert_eq!(lines.len(), 1);
            assert!(lines[0].contains("shop/web") && !lines[0].contains(char::is_control));
        }
    }
}
