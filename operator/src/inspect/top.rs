//! `keyq top`: depth, rates, outcomes and the noisiest keys, live.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use keyq_serve::internal::report::{Activity, Overview, TOP};
use keyq_serve::internal::stop_requested;

use super::keyboard::Keyboard;
use super::{Remote, age, table};
use crate::text::Escaped;

const INTERVAL: Duration = Duration::from_secs(1);
const NOISIEST: usize = 10;
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// Print one frame and exit
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    remote: Remote,
}

pub(crate) async fn run(arguments: &Arguments) -> Result<(), String> {
    if arguments.once {
        return show(arguments).await;
    }
    // A signal ends it the same way as `q`, so that the terminal gets its settings back.
    let quit = stop_requested().map_err(|error| format!("cannot listen for signals: {error}"))?;
    let _keyboard = Keyboard::listen(quit.clone());
    quit.run_until_cancelled(show(arguments)).await.unwrap_or(Ok(()))
}

async fn show(arguments: &Arguments) -> Result<(), String> {
    let mut before: Overview = arguments.remote.ask(TOP).await?;
    loop {
        tokio::time::sleep(INTERVAL).await;
        let now = arguments.remote.ask(TOP).await?;
        let frame = frame(&before, &now);
        let mut out = io::stdout();
        let written = match (arguments.once, out.is_terminal()) {
            (true, _) => write!(out, "{frame}"),
            (false, true) => write!(out, "{CLEAR_SCREEN}{frame}\nq quits\n"),
            (false, false) => writeln!(out, "{frame}"),
        };
        match written {
            Ok(()) if !arguments.once => before = now,
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                return Err(format!("cannot write the output: {error}"));
            }
            _ => return Ok(()),
        }
    }
}

fn frame(before: &Overview, now: &Overview) -> String {
    // After a restart the counters began again from nothing.
    let start = Overview::default();
    let before = if before.uptime_seconds < now.uptime_seconds { before } else { &start };
    let seconds = now.uptime_seconds - before.uptime_seconds;

    let titles = ["CONTROLLER", "STATE", "CACHED", "DEPTH", "RUNNING", "OLDEST", "CAPPED GROUPS"];
    let mut queues = vec![titles.map(String::from).to_vec()];
    let mut outcomes = vec![vec!["OUTCOMES".to_owned()]];
    let kinds = now.controllers.first().into_iter().flat_map(|first| &first.outcomes);
    outcomes[0].extend(kinds.map(|(kind, _)| kind.to_uppercase()));
    let mut keys = Vec::new();
    for (index, activity) in now.controllers.iter().enumerate() {
        let Activity { controller, state, cached, depth, running, .. } = activity;
        let mut row = vec![controller.clone(), state.clone()];
        row.extend([cached, depth, running].map(usize::to_string));
        row.push(if *depth == 0 { "-".into() } else { age(activity.oldest_seconds) });
        row.push(activity.capped_groups.to_string());
        queues.push(row);

        let mut row = vec![controller.clone()];
        for (kind, (_, total)) in activity.outcomes.iter().enumerate() {
            let earlier = before.controllers.get(index).and_then(|then| then.outcomes.get(kind));
            let new = total.saturating_sub(earlier.map_or(0, |&(_, total)| total));
            row.push(format!("{total} ({:.0}/s)", new as f64 / seconds));
        }
        outcomes.push(row);
        keys.extend(activity.noisiest.iter().map(|(key, rate)| (*rate, key, controller)));
    }

    keys.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut noisiest = vec![["NOISIEST KEYS", "CONTROLLER", "OUTCOMES/S"].map(String::from).into()];
    for (rate, key, controller) in keys.into_iter().take(NOISIEST) {
        noisiest.push(vec![key.clone(), controller.clone(), format!("{rate:.1}")]);
    }
    let heading = format!("up {}, {}\n", age(now.uptime_seconds), Escaped(&now.role));
    [heading, table("", &queues), table("", &outcomes), table("", &noisiest)].join("\n")
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn overview(uptime: u32, reconciled: u32) -> Overview {
        let web = json!({"controller": "web", "outcomes": [["reconciled", reconciled]]});
        from_value(json!({"uptimeSeconds": uptime, "controllers": [web]})).unwrap()
    }

    #[test]
    fn capped_groups_are_counted_in_the_last_column() {
        let mut now = overview(2, 0);
        now.controllers[0].capped_groups = 7;
        let frame = frame(&overview(1, 0), &now);
        assert!(
            frame.lines().any(|line| line.starts_with("web") && line.ends_with(" 7")),
            "{frame}"
        );
    }

    #[test]
    fn rates_cover_the_time_since_the_last_frame_or_since_a_restart() {
        assert!(frame(&overview(10, 500), &overview(12, 560)).contains("560 (30/s)"));
        assert!(frame(&overview(10, 500), &overview(2, 14)).contains("14 (7/s)"));
    }
}
