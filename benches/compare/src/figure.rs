//! One measured quantity, and its line of JSON.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Figure {
    pub workload: String,
    pub subject: String,
    pub metric: String,
    pub median: f64,
    pub min: f64,
    pub max: f64,
    pub runs: usize,
    /// The multiple of the workload's usual size.
    pub size: f64,
    /// The processor that it was taken on, and the versions of the compiler and the peers.
    pub machine: String,
}

impl Figure {
    /// Sums up at least one sample.
    pub fn new(
        [workload, subject, metric]: [&str; 3],
        size: f64,
        machine: &str,
        mut samples: Vec<f64>,
    ) -> Self {
        samples.sort_by(f64::total_cmp);
        let runs = samples.len();
        let round = |value: f64| (value * 100.0).round() / 100.0;
        Self {
            workload: workload.into(),
            subject: subject.into(),
            metric: metric.into(),
            median: round((samples[(runs - 1) / 2] + samples[runs / 2]) / 2.0),
            min: round(samples[0]),
            max: round(samples[runs - 1]),
            runs,
            size,
            machine: machine.into(),
        }
    }
}

pub fn find<'a>(
    figures: &'a [Figure],
    workload: &str,
    subject: &str,
    metric: &str,
) -> Option<&'a Figure> {
    figures.iter().find(|figure| {
        figure.workload == workload && figure.subject == subject && figure.metric == metric
    })
}

/// Sets the figures of ten times the size apart, if there are others to compare them with.
pub fn split_tenfold(figures: &[Figure]) -> (Vec<Figure>, Vec<Figure>) {
    let usual = figures.iter().any(|figure| figure.size == 1.0);
    figures.iter().cloned().partition(|figure| !usual || figure.size != 10.0)
}

pub fn lines(figures: &[Figure]) -> String {
    figures.iter().map(|figure| serde_json::to_string(figure).expect("plain data") + "\n").collect()
}

pub fn read(file: &Path) -> Result<Vec<Figure>> {
    let text =
        std::fs::read_to_string(file).map_err(|error| format!("{}: {error}", file.display()))?;
    let figures =
        serde_json::Deserializer::from_str(&text).into_iter().collect::<serde_json::Result<_>>();
    Ok(figures.map_err(|error| format!("{}: {error}", file.display()))?)
}

/// A value to three significant digits, in the unit that the metric's name gives.
pub fn show(metric: &str, value: f64) -> String {
    let units: &[&str] = if metric.ends_with("ns") {
        &[" ns", " µs", " ms", " s"]
    } else if metric.contains("bytes") {
        &[" B", " kB", " MB", " GB"]
    } else if value < 1000.0 {
        return format!("{value:.0}");
    } else {
        &["", "k", "M", "G"]
    };
    let step =
        (0..units.len() as i32).rfind(|step| value >= 0.9995 * 1000f64.powi(*step)).unwrap_or(0);
    let value = value / 1000f64.powi(step);
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$}{}", units[step as usize])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_is_the_median_with_its_spread() {
        let figure = Figure::new(["cycle", "keyq", "ns"], 1.0, "", vec![9.0, 1.0, 4.0, 2.0, 3.0]);
        assert_eq!((figure.median, figure.min, figure.max, figure.runs), (3.0, 1.0, 9.0, 5));
    }

    #[test]
    fn values_are_shown_in_their_units() {
        let shown = [
            ("ns", 56.44),
            ("p999-ns", 999_900.0),
            ("kept-bytes", 32e6),
            ("finished", 7.0),
            ("x", 24_100.0),
        ];
        assert_eq!(
            shown.map(|(metric, value)| show(metric, value)),
            ["56.4 ns", "1.00 ms", "32.0 MB", "7", "24.1k"]
        );
    }
}
