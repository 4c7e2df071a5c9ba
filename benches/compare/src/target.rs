//! Targets, and whether the figures meet them. For every metric with a target, less is better.

use crate::catalog::Workload;
use crate::figure::{Figure, find, show};

pub struct Target {
    pub metric: &'static str,
    pub rule: Rule,
}

pub enum Rule {
    /// The best of the peers needs at least `factor` times as much.
    Ahead {
        factor: f64,
        peers: Vec<&'static str>,
    },
    AtMost(f64),
    /// At most `factor` times the figure of a smaller workload.
    Growth {
        factor: f64,
        from: &'static str,
    },
}

pub struct Verdict {
    pub wanted: String,
    pub measured: String,
    pub met: bool,
}

/// Rounded down, so that a miss never reads as the target.
pub fn times(ratio: f64) -> String {
    let decimals = usize::from(ratio < 100.0) + usize::from(ratio < 10.0);
    let scale = 10f64.powi(decimals as i32);
    format!("{:.decimals$}×", (ratio * scale).floor() / scale)
}

impl Target {
    /// `None` unless keyq, and something to compare it with, were measured.
    pub fn judge(&self, workload: &Workload, figures: &[Figure]) -> Option<Verdict> {
        let median = |workload, subject| {
            find(figures, workload, subject, self.metric).map(|figure| figure.median)
        };
        let ours = median(workload.name, workload.ours())?;
        let (wanted, measured, met) = match &self.rule {
            Rule::Ahead { factor, peers } => {
                let run: Vec<_> = peers
                    .iter()
                    .filter_map(|peer| Some((peer, median(workload.name, peer)?)))
                    .collect();
                let (peer, best) = run.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
                let against = match run.len() {
                    _ if peers.len() == 1 => peer.to_string(),
                    count if count == peers.len() => format!("the best peer ({peer})"),
                    count => format!("the best of {count} of the {} peers ({peer})", peers.len()),
                };
                (format!("{factor}× {against}"), times(best / ours), best / ours >= *factor)
            }
            Rule::AtMost(limit) => (
                format!("at most {}", show(self.metric, *limit)),
                show(self.metric, ours),
                ours <= *limit,
            ),
            Rule::Growth { factor, from } => {
                let growth = ours / median(from, workload.ours())?;
                let shown = format!("{:.2}×", (growth * 100.0).ceil() / 100.0);
                (format!("at most {factor}× `{from}`"), shown, growth <= *factor)
            }
        };
        Some(Verdict { wanted, measured, met })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog;

    fn verdicts(name: &str, medians: &[(&str, &str, &str, f64)]) -> Vec<(String, bool)> {
        let figures: Vec<_> = medians
            .iter()
            .map(|(w, s, m, value)| Figure::new([w, s, m], 1.0, vec![*value]))
            .collect();
        let workload =
            catalog::workloads().into_iter().find(|workload| workload.name == name).unwrap();
        let judged = workload.targets.iter().filter_map(|target| target.judge(&workload, &figures));
        judged.map(|verdict| (verdict.measured, verdict.met)).collect()
    }

    #[test]
    fn a_narrow_miss_is_a_miss_and_does_not_round_up() {
        let medians = [
            ("cycle", "keyq", "ns", 100.0),
            ("cycle", "client-go", "ns", 799.9),
            ("cycle", "mutex", "ns", 150.0),
        ];
        assert_eq!(verdicts("cycle", &medians), [("7.99×".into(), false), ("1.50×".into(), true)]);
    }

    #[test]
    fn the_best_peer_is_the_fastest_one() {
        let medians = [
            ("storm", "keyq", "ns", 10.0),
            ("storm", "client-go", "ns", 90.0),
            ("storm", "mutex", "ns", 40.0),
        ];
        assert_eq!(verdicts("storm", &medians), [("4.00×".into(), false)]);
    }

    #[test]
    fn growth_is_judged_against_the_smaller_workload_and_only_when_that_ran() {
        let medians = [("timers-1m", "keyq", "ns", 175.0), ("timers", "keyq", "ns", 100.0)];
        assert_eq!(verdicts("timers-1m", &medians), [("1.75×".into(), false)]);
        assert_eq!(verdicts("timers-1m", &medians[..1]), []);
    }
}
