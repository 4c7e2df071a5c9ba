//! Figures as tables for a terminal, and as the page and chart under `docs/`.

mod chart;
mod page;
mod table;

pub use page::publish;

use crate::catalog::{self, Workload};
use crate::figure::{Figure, find, show, split_tenfold};
use crate::machine::Machines;
use crate::target::{Verdict, times};
use table::Table;

/// Everything, for a terminal: a row for each subject, then the targets.
pub fn text(figures: &[Figure]) -> String {
    let (machines, (figures, tenfold)) = (Machines::of(figures), split_tenfold(figures));
    let mut workloads = catalog::workloads();
    workloads.retain(|workload| machine(workload, &figures, &machines).is_some());
    let mut text = String::new();
    for workload in &workloads {
        text += &format!(
            "{}: {}\n{}\n",
            workload.name,
            workload.what,
            subjects(workload, &figures).text()
        );
    }
    text += &targets(&workloads, &figures, &tenfold, &machines).text();
    machines.legend().fold(text, |text, line| text + &line + "\n")
}

/// The letter of the machine that a workload ran on, if it ran. Its subjects all ran on the same.
fn machine(workload: &Workload, figures: &[Figure], machines: &Machines<'_>) -> Option<String> {
    let figure = figures.iter().find(|figure| figure.workload == workload.name)?;
    Some(machines.letter(figure).to_string())
}

/// A metric in words.
fn title<'a>(workload: &Workload, metric: &'a str) -> &'a str {
    match metric {
        "ns" if workload.shown.contains(&"events-per-cpu-s") => "CPU per event",
        "ns" if workload.name.starts_with("timers") => "time to set one",
        "ns" => "time per add",
        "finished" => "finished of offered",
        "cpu-ns" => "CPU, set to finished",
        "late-p99-ns" => "lateness, p99",
        "p999-ns" => "one add, p99.9",
        "idle-p50-ns" => "idle producer, p50",
        "busy-p50-ns" => "busy producer, p50",
        "quiet-p50-ns" => "quiet groups' wait, p50",
        "quiet-p99-ns" => "quiet groups' wait, p99",
        "bytes-per-key" => "heap per key",
        "kept-bytes" => "heap kept",
        "events-per-cpu-s" => "events per CPU-second",
        "peak-rss-bytes" => "peak RSS",
        "updates-per-s" => "updates per second",
        "reconciles-ahead" => "reconciles ahead of it",
        "object-cpu-ns" => "CPU per listed object",
        "object-bytes" => "RSS per object",
        "update-cpu-ns" => "CPU per update",
        "wait-p99-ns" => "wait, p99",
        "hop-ns" => "cache-line hop",
        other => other,
    }
}

/// The median, and the least and greatest run.
fn cell(figures: &[Figure], workload: &Workload, subject: &str, metric: &str) -> String {
    let Some(figure) = find(figures, workload.name, subject, metric) else { return String::new() };
    let [median, min, max] =
        [figure.median, figure.min, figure.max].map(|value| show(metric, value));
    match find(figures, workload.name, subject, "offered") {
        Some(offered) if metric == "finished" => {
            format!("{median} of {}", show(metric, offered.median))
        }
        _ if metric == "reconciles-ahead"
            && figure.median >= harness::operator::RESTART_PATIENCE as f64 =>
        {
            format!("over {}", harness::operator::RESTART_PATIENCE)
        }
        _ if min == max => median,
        _ => {
            let unit = median.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
            let [min, max] = match [&min, &max].map(|end| end.strip_suffix(unit)) {
                [Some(min), Some(max)] if unit.starts_with(' ') => [min, max],
                _ => [min.as_str(), max.as_str()],
            };
            format!("{median} ({min}–{max})")
        }
    }
}

/// How many times as much of a metric a peer needs as keyq does.
fn lead(figures: &[Figure], workload: &Workload, peer: &str, metric: &str) -> Option<f64> {
    let median =
        |subject| find(figures, workload.name, subject, metric).map(|figure| figure.median);
    Some(median(peer)? / median(workload.ours())?)
        .filter(|ratio| !peer.starts_with("keyq") && ratio.is_finite())
}

/// The metric that sums a workload up, of which less is better.
fn headline(workload: &Workload) -> &'static str {
    if workload.shown[0] == "events-per-cpu-s" { "ns" } else { workload.shown[0] }
}

fn subjects(workload: &Workload, figures: &[Figure]) -> Table {
    let metrics = || workload.shown.iter().chain(&["hop-ns"]);
    let mut header: Vec<String> = metrics().map(|metric| title(workload, metric).into()).collect();
    header.insert(0, "subject".into());
    header.insert(2, "keyq's lead".into());
    header.push("runs".into());
    let mut table = Table::new(header);
    for subject in &workload.subjects {
        let mut row: Vec<String> =
            metrics().map(|metric| cell(figures, workload, subject.name, metric)).collect();
        if row.iter().any(|cell| !cell.is_empty()) {
            let counted = workload.name != "restart";
            let lead =
                lead(figures, workload, subject.name, headline(workload)).filter(|_| counted);
            row.insert(0, subject.name.into());
            row.insert(2, lead.map(times).unwrap_or_default());
            let own = |figure: &&Figure| {
                figure.workload == workload.name && figure.subject == subject.name
            };
            row.push(
                figures.iter().filter(own).map(|figure| figure.runs).max().unwrap_or(0).to_string(),
            );
            table.push(row);
        }
    }
    table
}

fn targets(
    workloads: &[Workload],
    figures: &[Figure],
    tenfold: &[Figure],
    machines: &Machines<'_>,
) -> Table {
    let header = ["workload", "figure", "target", "measured", "result", "machine"];
    let mut table = Table::new(header.map(String::from).to_vec());
    for workload in workloads {
        for target in &workload.targets {
            let mut row =
                vec![format!("`{}`", workload.name), title(workload, target.metric).into()];
            row.extend(match target.judge(workload, figures, tenfold) {
                Some(Verdict { against, measured, met }) => [
                    target.wanted() + &against,
                    measured,
                    if met { "met" } else { "**MISS**" }.into(),
                    machine(workload, figures, machines).unwrap_or_default(),
                ],
                None => [target.wanted(), String::new(), "not measured".into(), String::new()],
            });
            table.push(row);
        }
    }
    table
}

/// Every cost for which some peer's median is below keyq's.
fn losses(workloads: &[Workload], figures: &[Figure], machines: &Machines<'_>) -> Table {
    let header = ["workload", "figure", "best peer", "keyq needs", "machine"];
    let mut table = Table::new(header.map(String::from).to_vec());
    for workload in workloads {
        let shown = workload
            .shown
            .iter()
            .map(|metric| if *metric == "events-per-cpu-s" { "ns" } else { metric });
        for metric in shown.filter(|metric| !["finished", "updates-per-s"].contains(metric)) {
            let leads = workload
                .subjects
                .iter()
                .filter_map(|peer| Some((peer, lead(figures, workload, peer.name, metric)?)));
            if let Some((peer, lead)) =
                leads.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|best| best.1 < 1.0)
            {
                let needs =
                    if lead > 0.0 { format!("{:.2}× as much", 1.0 / lead) } else { "more".into() };
                table.push(vec![
                    format!("`{}`", workload.name),
                    title(workload, metric).into(),
                    peer.name.into(),
                    needs,
                    machine(workload, figures, machines).unwrap_or_default(),
                ]);
            }
        }
    }
    table
}

/// keyq's cost for one item at the usual size, and at a larger one, where client-go shows how much
/// of the growth is the machine's. Sizes that ran on different machines are not compared.
fn growth(
    workloads: &[Workload],
    usual: &[Figure],
    larger: &[Figure],
    machines: &Machines<'_>,
) -> Table {
    let header = [
        "workload",
        "figure",
        "usual size",
        "ten times",
        "growth",
        "client-go's growth",
        "machine",
    ];
    let mut table = Table::new(header.map(String::from).to_vec());
    for workload in workloads {
        for metric in ["ns", "bytes-per-key", "object-bytes"] {
            let medians = |subject| {
                let [usual, larger] =
                    [usual, larger].map(|figures| find(figures, workload.name, subject, metric));
                let (usual, larger) = usual.zip(larger)?;
                (usual.machine == larger.machine).then_some((usual.median, larger.median))
            };
            let factor = |(usual, larger): (f64, f64)| format!("{:.2}×", larger / usual);
            if let Some(ours) = medians(workload.ours()) {
                table.push(vec![
                    format!("`{}`", workload.name),
                    title(workload, metric).into(),
                    show(metric, ours.0),
                    show(metric, ours.1),
                    factor(ours),
                    medians(catalog::CLIENT_GO.name).map(factor).unwrap_or_default(),
                    machine(workload, usual, machines).unwrap_or_default(),
                ]);
            }
        }
    }
    table
}
