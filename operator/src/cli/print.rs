//! Outcomes on standard output.

use std::fmt::Display;
use std::io::{self, Stdout, Write};

use super::table::Table;
use crate::replay::Record;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    /// A table, for people
    Table,
    /// One line of JSON for each outcome, and nothing else
    Json,
}

/// Lines are collected until they come to this many bytes.
const BATCH: usize = 64 << 10;

/// Each write is of whole lines. A hook may print too, and after half a line its own would tear both.
pub(super) struct Printer<W = Stdout> {
    output: W,
    lines: Vec<u8>,
    table: Option<Table>,
}

impl Printer {
    pub(super) fn new(format: Format) -> Self {
        let colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        let table = matches!(format, Format::Table).then(|| Table::new(colour));
        Self { output: io::stdout(), lines: Vec::new(), table }
    }
}

impl<W: Write> Printer<W> {
    pub(super) fn print(&mut self, record: Record) -> io::Result<()> {
        match &mut self.table {
            Some(table) => table.push(&record, &mut self.lines)?,
            None => record.write_json(&mut self.lines)?,
        }
        if self.lines.len() < BATCH { Ok(()) } else { self.write() }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        if let Some(table) = &mut self.table {
            table.write(&mut self.lines)?;
        }
        self.write()
    }

    /// Ends a table with its summary.
    pub(super) fn finish(mut self, summary: impl Display) -> io::Result<()> {
        self.flush()?;
        if let Some(table) = &self.table {
            writeln!(self.lines, "{}{summary}", if table.has_rows() { "\n" } else { "" })?;
        }
        self.write()
    }

    fn write(&mut self) -> io::Result<()> {
        let written = self.output.write_all(&self.lines);
        self.lines.clear();
        written.and_then(|()| self.output.flush())
    }
}

#[cfg(test)]
mod tests {
    use keyq_kube::{OutcomeKind, Sentinels};

    use super::*;

    #[derive(Default)]
    struct Writes(Vec<String>);

    impl Write for Writes {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.push(String::from_utf8_lossy(bytes).into());
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_backlog_goes_out_in_batches_of_whole_lines() {
        for (table, headings) in [(None, 0), (Some(Table::new(true)), 1)] {
            let mut printer = Printer { output: Writes::default(), lines: Vec::new(), table };
            for event_id in 0..5_000 {
                let record = Record {
                    outcome: OutcomeKind::Reconciled,
                    resource: "web".into(),
                    key: "shop/web".into(),
                    event_id,
                    cause: "update",
                    sentinels: Sentinels::new(),
                    reason: "x".repeat(if event_id == 7 { 2 * BATCH } else { 9 }),
                    event_name: None,
                    emits: Vec::new(),
                };
                printer.print(record).unwrap();
            }
            printer.flush().unwrap();

            let Writes(writes) = printer.output;
            assert!((2..20).contains(&writes.len()), "{} writes", writes.len());
            assert!(writes.iter().all(|text| text.ends_with('\n')));
            assert_eq!(writes.concat().lines().count(), 5_000 + headings);
        }
    }
}
