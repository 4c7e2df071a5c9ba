//! Small bar charts, one for each main workload, in one SVG. Shorter is better in all of them.

use super::{headline, title};
use crate::catalog::Workload;
use crate::figure::{Figure, find, show};
use crate::machine::Machines;

const COLUMNS: usize = 2;
const PANEL_WIDTH: usize = 470;
const LABEL_WIDTH: usize = 190;
const BAR_WIDTH: f64 = 200.0;
const ROW: usize = 19;
const MARGIN: usize = 16;

const STYLE: &str = "text{font:12px sans-serif;fill:#24292f}.title{font-weight:bold;font-size:13px}\
.name{text-anchor:end}.ours{fill:#0b6bcb}.peer{fill:#aeb6bf}line{stroke:#24292f}";

struct Panel<'a> {
    title: String,
    bars: Vec<&'a Figure>,
}

fn panels<'a>(
    workloads: &[Workload],
    figures: &'a [Figure],
    machines: &Machines<'_>,
) -> Vec<Panel<'a>> {
    let queues = [
        "cycle",
        "storm",
        "pipeline-1",
        "pipeline-4",
        "pipeline-1-batch",
        "pipeline-4-batch",
        "distinct",
        "events",
        "memory",
        "timers",
    ];
    let wanted = queues.into_iter().chain(["gated", "ungated"]).map(|name| (name, None));
    let panel = |(name, metric): (&str, Option<&str>)| {
        let workload = workloads.iter().find(|workload| workload.name == name)?;
        let metric = metric.unwrap_or(headline(workload));
        let bars: Vec<_> =
            workload.subjects.iter().filter_map(|s| find(figures, name, s.name, metric)).collect();
        let machine = machines.letter(bars.first()?);
        let title = format!("{name}: {} (machine {machine})", title(workload, metric));
        Some(Panel { title, bars })
    };
    wanted
        .chain([("gated", Some("peak-rss-bytes")), ("drop-in", Some("peak-rss-bytes"))])
        .filter_map(panel)
        .collect()
}

fn draw_panel(panel: &Panel<'_>, left: usize, top: usize) -> String {
    let mut svg = format!(
        "<g transform=\"translate({left} {top})\">\n<text class=\"title\">{}</text>\n",
        panel.title
    );
    let longest = panel.bars.iter().map(|bar| bar.max).fold(f64::MIN_POSITIVE, f64::max);
    for (row, bar) in (1..).zip(&panel.bars) {
        let [median, min, max] =
            [bar.median, bar.min, bar.max].map(|value| value / longest * BAR_WIDTH);
        let class = if bar.subject.starts_with("keyq") { "ours" } else { "peer" };
        svg += &format!(
            "<g transform=\"translate({LABEL_WIDTH} {})\"><text class=\"name\" x=\"-6\">{}</text>\
             <rect class=\"{class}\" y=\"-11\" width=\"{median:.1}\" height=\"14\"/>\
             <line x1=\"{min:.1}\" x2=\"{max:.1}\" y1=\"-4\" y2=\"-4\"/><text x=\"{:.1}\">{}</text></g>\n",
            row * ROW,
            bar.subject,
            max + 6.0,
            show(&bar.metric, bar.median),
        );
    }
    svg + "</g>\n"
}

pub fn draw(workloads: &[Workload], figures: &[Figure], machines: &Machines<'_>) -> String {
    let (mut body, mut top) = (String::new(), 2 * MARGIN);
    for row in panels(workloads, figures, machines).chunks(COLUMNS) {
        body.extend(
            row.iter()
                .enumerate()
                .map(|(at, panel)| draw_panel(panel, MARGIN + at * PANEL_WIDTH, top)),
        );
        top += (row.iter().map(|panel| panel.bars.len()).max().unwrap_or(0) + 2) * ROW;
    }
    let key =
        "Shorter is better. A bar is the median, and its line runs from the best run to the worst.";
    for line in std::iter::once(key.to_owned()).chain(machines.legend()) {
        body += &format!("<text x=\"{MARGIN}\" y=\"{top}\">{line}</text>\n");
        top += ROW;
    }
    let (width, height) = (COLUMNS * PANEL_WIDTH + MARGIN, top);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" role=\"img\">\n<title>keyq and its peers</title>\n<style>{STYLE}</style>\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n"
    )
}
