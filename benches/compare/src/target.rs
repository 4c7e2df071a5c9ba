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
    /// At most `factor` times the figure of another workload.
    Growth {
        factor: f64,
        from: &'static str,
    },
    /// At ten times the size, at most this many times the figure of the usual size.
    Tenfold(f64),
    /// The lead over a peer is at least `share` of the lead in another workload.
    KeepsLead {
        share: f64,
        peer: &'static str,
        from: &'static str,
    },
}

pub struct Verdict {
    /// Which of several peers was the best, in brackets; otherwise empty.
    pub against: String,
    pub measured: String,
    pub met: bool,
}

/// Rounded down, so that a miss never reads as the target.
pub fn times(ratio: f64) -> String {
    let decimals = usize::from(ratio < 100.0) + usize::from(ratio < 10.0);
    let scale = 10f64.powi(decimals as i32);
    format!("{:.decimals$}×", (ratio * scale).floor() / scale)
}

/// Rounded up, for the same reason.
fn grown(growth: f64, most: f64) -> (String, bool) {
    (format!("{:.2}×", (growth * 100.0).ceil() / 100.0), growth <= most)
}

impl Target {
    /// The target in words.
    pub fn wanted(&self) -> String {
        match &self.rule {
            Rule::Ahead { factor, peers } => match peers[..] {
                [peer] => format!("{factor}× {peer}"),
                _ => format!("{factor}× the best peer"),
            },
            Rule::AtMost(limit) => format!("at most {}", show(self.metric, *limit)),
            Rule::Growth { factor, from } => format!("at most {factor}× `{from}`"),
            Rule::Tenfold(factor) => format!("at most {factor}× at ten times the size"),
            Rule::KeepsLead { share, peer, from } => {
                format!("{share}× the lead over {peer} in `{from}`")
            }
        }
    }

    /// `None` unless keyq, and something to compare it with, were measured on one machine.
    pub fn judge(
        &self,
        workload: &Workload,
        figures: &[Figure],
        tenfold: &[Figure],
    ) -> Option<Verdict> {
        let Figure { median: ours, machine, .. } =
            find(figures, workload.name, workload.ours(), self.metric)?;
        let median_in = |figures, workload, subject| {
            let figure = find(figures, workload, subject, self.metric)?;
            (figure.machine == *machine).then_some(figure.median)
        };
        let median = |workload, subject| median_in(figures, workload, subject);
        let mut against = String::new();
        let (measured, met) = match &self.rule {
            Rule::Ahead { factor, peers } => {
                let run: Vec<_> = peers
                    .iter()
                    .filter_map(|peer| Some((peer, median(workload.name, peer)?)))
                    .collect();
                let (peer, best) = run.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
                if run.len() < peers.len() {
                    against = format!(" ({peer}; only {} of {} ran)", run.len(), peers.len());
                } else if peers.len() > 1 {
                    against = format!(" ({peer})");
                }
                (times(best / ours), best / ours >= *factor)
            }
            Rule::AtMost(limit) => (show(self.metric, *ours), ours <= limit),
            Rule::Growth { factor, from } => grown(ours / median(from, workload.ours())?, *factor),
            Rule::Tenfold(factor) => {
                grown(median_in(tenfold, workload.name, workload.ours())? / ours, *factor)
            }
            Rule::KeepsLead { share, peer, from } => {
                let lead = |name| Some(median(name, peer)? / median(name, workload.ours())?);
                let kept = lead(workload.name)? / lead(from)?;
                (times(kept), kept >= *share)
            }
        };
        Some(Verdict { against, measured, met })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog;

    fn figures(machine: &str, medians: &[(&str, &str, &str, f64)]) -> Vec<Figure> {
        medians
            .iter()
            .map(|(w, s, m, value)| Figure::new([w, s, m], 1.0, machine, vec![*value]))
            .collect()
    }

    fn judge(name: &str, figures: &[Figure], tenfold: &[Figure]) -> Vec<(String, bool)> {
        let workload =
            catalog::workloads().into_iter().find(|workload| workload.name == name).unwrap();
        let judged =
            workload.targets.iter().filter_map(|target| target.judge(&workload, figures, tenfold));
        judged.map(|verdict| (verdict.measured, verdict.met)).collect()
    }

    fn verdicts(name: &str, medians: &[(&str, &str, &str, f64)]) -> Vec<(String, bool)> {
        judge(name, &figures("one", medians), &[])
    }

    #[test]
    fn ten_times_the_size_is_judged_only_against_the_same_machine() {
        let run = |machine, ns| figures(machine, &[("pipeline-1", "keyq", "ns", ns)]);
        let usual = run("one", 100.0);
        assert_eq!(judge("pipeline-1", &usual, &run("one", 150.0)), [("1.50×".into(), false)]);
        assert_eq!(judge("pipeline-1", &usual, &run("another", 150.0)), []);
    }

    #[test]
    fn long_keys_may_cost_more_if_they_cost_the_peer_as_much_more() {
        for (peer, expected) in [(800.0, ("1.00×".into(), true)), (600.0, ("0.75×".into(), false))]
        {
            let medians = [
                ("pipeline-1", "keyq", "ns", 100.0),
                ("pipeline-1", "client-go", "ns", 400.0),
                ("pipeline-1-long", "keyq", "ns", 200.0),
                ("pipeline-1-long", "client-go", "ns", peer),
            ];
            assert_eq!(verdicts("pipeline-1-long", &medians), [expected]);
        }
    }

    #[test]
    fn a_narrow_miss_is_a_miss_and_does_not_round_up() {
        let medians = [
            ("cycle", "keyq", "ns", 100.0),
            ("cycle", "client-go", "ns", 699.9),
            ("cycle", "mutex", "ns", 150.0),
        ];
        assert_eq!(verdicts("cycle", &medians), [("6.99×".into(), false), ("1.50×".into(), true)]);
    }

    #[test]
    fn the_best_peer_is_the_fastest_one() {
        let medians = [
            ("storm", "keyq", "ns", 10.0),
            ("storm", "client-go", "ns", 90.0),
            ("storm", "mutex", "ns", 30.0),
        ];
        assert_eq!(verdicts("storm", &medians), [("3.00×".into(), false)]);
    }

    #[test]
    fn growth_is_judged_against_the_smaller_workload_and_only_when_that_ran() {
        let medians = [("timers-1m", "keyq", "ns", 175.0), ("timers", "keyq", "ns", 100.0)];
        assert_eq!(verdicts("timers-1m", &medians), [("1.75×".into(), false)]);
        assert_eq!(verdicts("timers-1m", &medians[..1]), []);
    }
}
