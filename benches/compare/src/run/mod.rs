//! Runs the subjects of each workload in turn, each in a fresh process, and sums up their samples.

mod cluster;
mod hop;
mod operator;
mod process;
mod programs;

pub use programs::build;

use std::collections::BTreeMap;
use std::time::Instant;

use harness::Plan;

use crate::Result;
use crate::catalog::{Job, Program, Subject, Traffic, Workload};
use crate::figure::{self, Figure};
use crate::options::Options;
use cluster::Cluster;
use process::Process;

/// The metrics of one run.
type Sample = BTreeMap<String, f64>;

/// Where the figures are kept as they come, so that a failure late in a long run loses none.
const LAST_RUN: &str = "target/last-run.jsonl";

pub fn all(options: &Options) -> Result<Vec<Figure>> {
    let machine = crate::machine::describe();
    let mut runner = Runner { size: options.size, machine, cluster: None, done: Vec::new() };
    let mut figures = Vec::new();
    for workload in &options.workloads {
        let began = Instant::now();
        let runs = |subject| options.runs.unwrap_or(workload.runs(subject, options.quick));
        let new = runner
            .workload(workload, runs)
            .map_err(|error| format!("{}: {error}", workload.name))?;
        eprintln!("{}: {:.1} s", workload.name, began.elapsed().as_secs_f64());
        if options.json {
            print!("{}", figure::lines(&new));
        }
        figures.extend(new);
        std::fs::write(crate::path(LAST_RUN), figure::lines(&figures))?;
    }
    Ok(figures)
}

struct Runner {
    size: f64,
    machine: String,
    cluster: Option<Cluster>,
    /// A plain operator has no gate, so several workloads are the same run for it. It runs once.
    done: Vec<((Subject, Traffic, usize), Sample)>,
}

impl Runner {
    fn workload(
        &mut self,
        workload: &Workload,
        runs: impl Fn(Subject) -> usize,
    ) -> Result<Vec<Figure>> {
        let mut samples: BTreeMap<&str, Vec<Sample>> = BTreeMap::new();
        for round in 0.. {
            let mut subjects = workload.subjects.clone();
            subjects.retain(|subject| round < runs(*subject));
            if subjects.is_empty() {
                break;
            }
            for (variant, sample) in self.round(workload, subjects, round)? {
                samples.entry(variant).or_default().push(sample);
            }
        }
        let sum_up = |subject: &Subject, variant: &str| -> Vec<Figure> {
            let values = |metric| {
                samples[variant].iter().filter_map(|sample| sample.get(metric).copied()).collect()
            };
            let figure = |metric| {
                Figure::new(
                    [workload.name, subject.name, metric],
                    self.size,
                    &self.machine,
                    values(metric),
                )
            };
            samples[variant][0].keys().map(|metric| figure(metric.as_str())).collect()
        };
        let best = |subject: &Subject| {
            let first_shown = |figures: &Vec<Figure>| {
                figure::find(figures, workload.name, subject.name, workload.shown[0])
                    .map_or(0.0, |found| found.median)
            };
            let variants = subject.variants().into_iter().map(|variant| sum_up(subject, variant));
            variants.min_by(|a, b| first_shown(a).total_cmp(&first_shown(b))).unwrap_or_default()
        };
        Ok(workload.subjects.iter().flat_map(best).collect())
    }

    /// One run of each of these subjects. Each round starts with a different one.
    fn round(
        &mut self,
        workload: &Workload,
        mut subjects: Vec<Subject>,
        round: usize,
    ) -> Result<Vec<(&'static str, Sample)>> {
        let first = round % subjects.len();
        subjects.rotate_left(first);
        if let Job::Cluster(traffic) = workload.job {
            let cluster = match &mut self.cluster {
                Some(cluster) => cluster,
                none => none.insert(Cluster::start()?),
            };
            let samples =
                operator::on_cluster(&subjects, operator::scaled(traffic, self.size), cluster)?;
            return Ok(subjects.iter().map(|subject| subject.name).zip(samples).collect());
        }
        let mut samples = Vec::new();
        for subject in subjects {
            for variant in subject.variants() {
                let hop = hop::measure();
                let mut sample = match workload.job {
                    Job::StandIn(traffic) => self.operator(subject, traffic, round)?,
                    Job::Instructions => {
                        Process::start(variant, subject.program.command().arg(variant))?.sample()?
                    }
                    _ => self.queue(workload, subject.program, variant)?,
                };
                sample.extend(hop.map(|hop| ("hop-ns".into(), hop)));
                samples.push((variant, sample));
            }
        }
        Ok(samples)
    }

    fn queue(&self, workload: &Workload, program: Program, variant: &str) -> Result<Sample> {
        let mut command = program.command();
        if program != Program::GoQueues {
            return Process::start(
                variant,
                command.args([variant, workload.name, &self.size.to_string()]),
            )?
            .sample();
        }
        let plan = Plan::new(workload.name, self.size).ok_or("the harness has no plan for it")?;
        let mut process = Process::start(variant, command.arg(variant))?;
        plan.write_to(process.input())
            .map_err(|error| format!("{variant} did not read its plan: {error}"))?;
        process.sample()
    }

    fn operator(&mut self, subject: Subject, traffic: Traffic, round: usize) -> Result<Sample> {
        let traffic = operator::as_seen_by(subject, operator::scaled(traffic, self.size));
        if let Some((_, sample)) =
            self.done.iter().find(|(run, _)| *run == (subject, traffic, round))
        {
            return Ok(sample.clone());
        }
        let sample = operator::on_stand_in(subject, traffic)?;
        self.done.push(((subject, traffic, round), sample.clone()));
        Ok(sample)
    }
}
