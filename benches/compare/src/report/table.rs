//! A table of text, for a terminal or as Markdown. Columns with no values are left out.

pub struct Table {
    /// The header, then the body.
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(header: Vec<String>) -> Self {
        Self { rows: vec![header] }
    }

    pub fn push(&mut self, row: Vec<String>) {
        self.rows.push(row);
    }

    fn used(&self) -> Vec<Vec<&str>> {
        let columns = (0..self.rows[0].len())
            .filter(|column| self.rows[1..].iter().any(|row| !row[*column].is_empty()));
        self.rows
            .iter()
            .map(|row| columns.clone().map(|column| row[column].as_str()).collect())
            .collect()
    }

    pub fn text(&self) -> String {
        let plain = |row: Vec<&str>| row.iter().map(|cell| cell.replace(['`', '*'], "")).collect();
        let rows: Vec<Vec<String>> = self.used().into_iter().map(plain).collect();
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let line = |row: &Vec<String>| {
            let cells =
                row.iter().enumerate().map(|(column, cell)| format!("  {cell:0$}", width(column)));
            cells.collect::<String>().trim_end().to_owned() + "\n"
        };
        rows.iter().map(line).collect()
    }

    pub fn markdown(&self) -> String {
        if self.rows.len() == 1 {
            return "None.\n".into();
        }
        let rows = self.used();
        let mut lines: Vec<String> =
            rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
        lines.insert(1, "|---".repeat(rows[0].len()) + "|\n");
        lines.concat()
    }
}
