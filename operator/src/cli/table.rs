//! A table of outcomes that can be written as it grows.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use keyq_kube::OutcomeKind;
use keyq_kube::Sentinels;
use unicode_width::UnicodeWidthStr;

use crate::expr::CARRIED;
use crate::replay::Record;
use crate::text::{Escaped, excerpt};

type Row = (Style, [String; 7]);

const HEADINGS: [&str; 7] = ["OUTCOME", "RESOURCE", "KEY", "EVENT", "CAUSE", "SENTINELS", "REASON"];
/// Columns are fitted to this many rows at a time. They widen, and never narrow.
const BATCH: usize = 1000;
/// A cell that is wider than this pushes only its own row out.
const WIDEST: usize = 60;

pub(super) struct Table {
    colour: bool,
    widths: [usize; 7],
    rows: Vec<Row>,
    started: bool,
}

impl Table {
    pub(super) fn new(colour: bool) -> Self {
        let widths = ["reconciled".len(), 0, 0, 0, "catchUp".len(), 0, 0];
        Self { colour, widths, rows: Vec::new(), started: false }
    }

    pub(super) fn has_rows(&self) -> bool {
        self.started
    }

    pub(super) fn push(&mut self, record: &Record, output: &mut impl Write) -> io::Result<()> {
        if !std::mem::replace(&mut self.started, true) {
            self.rows.push((Style::new().bold(), HEADINGS.map(String::from)));
        }
        let style = match record.outcome {
            OutcomeKind::Reconciled => AnsiColor::Green.on_default(),
            OutcomeKind::Failed => AnsiColor::Red.on_default(),
            OutcomeKind::Dropped => AnsiColor::Yellow.on_default(),
            _ => Style::new().dimmed(),
        };
        let event = if record.event_id == 0 { "-".into() } else { record.event_id.to_string() };
        let Record { outcome, resource, key, cause, reason, .. } = record;
        // Only a run that succeeds emits, and that has no reason.
        let emits = record
            .emits
            .iter()
            .map(|it| format!("emits {} {}: {}", it.kind, it.reason, it.message));
        let reason = &(reason.clone() + &emits.collect::<Vec<_>>().join("; "));
        let cells =
            [outcome.as_str(), resource, key, &event, cause, &sentinels(&record.sentinels), reason];
        self.rows.push((style, cells.map(|cell| Escaped(cell).to_string())));
        if self.rows.len() < BATCH { Ok(()) } else { self.write(output) }
    }

    pub(super) fn write(&mut self, output: &mut impl Write) -> io::Result<()> {
        for (_, cells) in &self.rows {
            for (width, cell) in self.widths.iter_mut().zip(cells) {
                *width = cell.width().min(WIDEST).max(*width);
            }
        }
        for (style, cells) in self.rows.drain(..) {
            let last = cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or_default();
            let heading = cells[0] == HEADINGS[0];
            for (column, cell) in cells[..=last].iter().enumerate() {
                let style =
                    if self.colour && (column == 0 || heading) { style } else { Style::new() };
                let padding = if column == last {
                    0
                } else {
                    self.widths[column].saturating_sub(cell.width()) + 2
                };
                write!(output, "{style}{cell}{style:#}{:padding$}", "")?;
            }
            output.write_all(b"\n")?;
        }
        Ok(())
    }
}

/// The ones that are true, each with its captured values.
fn sentinels(sentinels: &Sentinels) -> String {
    let shown = |name: &str| {
        let captured = |end| sentinels.get(&format!("{name}.{end}")).map(excerpt);
        match (captured("from"), captured("to")) {
            (Some(from), Some(to)) => format!("{name}({from}→{to})"),
            _ => name.to_owned(),
        }
    };
    let flags = sentinels.iter().filter(|(name, value)| *value == "true" && !name.contains('.'));
    let names: Vec<_> = flags.map(|(name, _)| shown(name)).collect();
    match (sentinels.iter().all(|(name, _)| name == CARRIED), names.is_empty()) {
        (true, _) => "-".into(),
        (_, true) => "(all false)".into(),
        _ => names.join(" "),
    }
}
