//! Every workload, with its subjects and its targets.

use harness::Plan;
use harness::operator::Mode;

use crate::target::{Rule, Target};

/// A program that a run needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Program {
    Queues,
    Instructions,
    KubeScheduler,
    KubeOperator,
    KeyqOperator,
    GoQueues,
    GoManager,
    ApiServer,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Subject {
    pub name: &'static str,
    pub program: Program,
}

impl Subject {
    /// The names under which the program runs it. The best of them counts.
    pub fn variants(&self) -> Vec<&'static str> {
        if *self == MUTEX { vec!["mutex-std", "mutex-parking-lot"] } else { vec![self.name] }
    }
}

const fn subject(name: &'static str, program: Program) -> Subject {
    Subject { name, program }
}

const KEYQ: Subject = subject("keyq", Program::Queues);
const KEYQ_THREADS: Subject = subject("keyq-threads", Program::Queues);
const KEYQ_APART: Subject = subject("keyq-apart", Program::Queues);
const KEYQ_FIFO: Subject = subject("keyq-fifo", Program::Queues);
const MUTEX: Subject = subject("mutex", Program::Queues);
pub const CLIENT_GO: Subject = subject("client-go", Program::GoQueues);
const SIDE_MAP: Subject = subject("client-go-sentinels", Program::GoQueues);
const PRIORITY_QUEUE: Subject = subject("controller-runtime", Program::GoQueues);
const SCHEDULER: Subject = subject("kube-runtime", Program::KubeScheduler);

const OPERATOR: Subject = subject("keyq", Program::KeyqOperator);
pub const EVENT_AWARE: Subject = subject("keyq-event-aware", Program::KeyqOperator);
const RESUMABLE: Subject = subject("keyq-resume", Program::KeyqOperator);
pub const DROP_IN: Subject = subject("keyq-drop-in", Program::KeyqOperator);
pub const KUBE: Subject = subject("kube-runtime", Program::KubeOperator);
const KUBE_TUNED: Subject = subject("kube-runtime-tuned", Program::KubeOperator);
pub const MANAGER: Subject = subject("controller-runtime", Program::GoManager);
const MANAGER_TUNED: Subject = subject("controller-runtime-tuned", Program::GoManager);
const MANAGER_JSON: Subject = subject("controller-runtime-tuned-json", Program::GoManager);
/// Reads the watch and throws it away, to show how fast the stand-in can go.
pub const RAW_READER: Subject = subject("raw-reader", Program::ApiServer);

/// What an operator is given.
#[derive(Clone, Copy, PartialEq)]
pub struct Traffic {
    pub mode: Mode,
    pub objects: usize,
    pub updates: usize,
    /// Objects of 1 KB, not 3 KB.
    pub small: bool,
    /// Updates a second; 0 is as fast as they are read.
    pub rate: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Queue,
    Instructions,
    StandIn(Traffic),
    Cluster(Traffic),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Queue,
    Operator,
    Cluster,
    Instructions,
}

impl Group {
    pub fn name(self) -> &'static str {
        match self {
            Self::Queue => "queue",
            Self::Operator => "operator",
            Self::Cluster => "cluster",
            Self::Instructions => "instructions",
        }
    }
}

pub struct Workload {
    pub name: &'static str,
    pub what: &'static str,
    pub job: Job,
    pub subjects: Vec<Subject>,
    /// The metrics that the tables show.
    pub shown: &'static [&'static str],
    pub targets: Vec<Target>,
}

impl Workload {
    pub fn group(&self) -> Group {
        match self.job {
            Job::Queue => Group::Queue,
            Job::StandIn(_) => Group::Operator,
            Job::Cluster(_) => Group::Cluster,
            Job::Instructions => Group::Instructions,
        }
    }

    /// How often a subject runs, unless the user says otherwise. The time goes to the figures that
    /// vary and have targets, and not to peers that are both slow to run and far behind.
    pub fn runs(&self, subject: Subject, quick: bool) -> usize {
        match self.job {
            Job::Queue if quick && self.shown.contains(&"finished") => 3,
            _ if quick || self.name.starts_with("memory") => 1,
            Job::Queue if subject == PRIORITY_QUEUE => 2,
            Job::Queue => 5,
            Job::StandIn(_) if [KUBE, MANAGER, EVENT_AWARE].contains(&subject) => 1,
            Job::StandIn(_)
                if ["gated", "ungated", "paced-1k", "paced-5k"].contains(&self.name) =>
            {
                3
            }
            _ => 1,
        }
    }

    /// keyq's subject, which the targets are about.
    pub fn ours(&self) -> &'static str {
        self.subjects[0].name
    }

    fn subjects(self, subjects: &[Subject]) -> Self {
        Self { subjects: subjects.to_vec(), ..self }
    }

    fn shown(self, shown: &'static [&'static str]) -> Self {
        Self { shown, ..self }
    }

    fn target(mut self, metric: &'static str, rule: Rule) -> Self {
        self.targets.push(Target { metric, rule });
        self
    }

    fn ahead(self, metric: &'static str, factor: f64, peers: &[Subject]) -> Self {
        self.target(
            metric,
            Rule::Ahead { factor, peers: peers.iter().map(|peer| peer.name).collect() },
        )
    }

    /// keyq's lead over client-go is within a tenth of its lead in another workload.
    fn keeps_lead(self, metric: &'static str, from: &'static str) -> Self {
        self.target(metric, Rule::KeepsLead { share: 0.9, peer: CLIENT_GO.name, from })
    }

    fn grows_little(self, metric: &'static str, from: &'static str) -> Self {
        self.target(metric, Rule::Growth { factor: 1.5, from })
    }
}

fn workload(name: &'static str, what: &'static str, job: Job) -> Workload {
    Workload { name, what, job, subjects: Vec::new(), shown: &[], targets: Vec::new() }
}

pub fn workloads() -> Vec<Workload> {
    let counted = |name| subject(name, Program::Instructions);
    let instructions =
        workload("instructions", "instructions per operation, by callgrind", Job::Instructions)
            .subjects(&[counted("keyq"), counted("mutex")])
            .shown(&["cycle", "coalesce", "event", "new-key", "later-timer"]);
    queues().into_iter().chain(operators()).chain([instructions]).collect()
}

fn queues() -> Vec<Workload> {
    let all = [KEYQ, CLIENT_GO, PRIORITY_QUEUE, SCHEDULER, MUTEX];
    let peers = &all[1..];
    let queue =
        |name, what| workload(name, what, Job::Queue).subjects(&all).shown(&["ns", "finished"]);
    let pipeline = |name, what, best| {
        queue(name, what).ahead("ns", 3.5, &[CLIENT_GO]).ahead("ns", best, peers)
    };
    let timers = |name, what| queue(name, what).shown(&["ns", "cpu-ns", "late-p99-ns"]);
    let batched_pipeline =
        |name, what| queue(name, what).ahead("ns", 7.0, &[CLIENT_GO]).ahead("ns", 1.5, &[MUTEX]);
    let mixed = |name, what| {
        queue(name, what).subjects(&[KEYQ, CLIENT_GO, PRIORITY_QUEUE, MUTEX]).ahead(
            "ns",
            2.0,
            &[MUTEX],
        )
    };
    let mut list = vec![
        queue("cycle", "one thread adds 10,000 keys, then takes and finishes them; 50 times")
            .ahead("ns", 7.0, &[CLIENT_GO])
            .ahead("ns", 1.5, &[MUTEX]),
        queue("cycle-metrics", "`cycle` with wait and work times recorded on both sides")
            .subjects(&[KEYQ, CLIENT_GO, PRIORITY_QUEUE]),
        queue("storm", "two threads make 3M adds of 1,000 keys that are already pending").ahead("ns", 4.0, peers),
        pipeline("pipeline-1", "one producer, one worker, 1M adds drawn evenly from 100,000 keys", 1.5)
            .target("ns", Rule::Tenfold(1.25)),
        pipeline("pipeline-4", "the same with four producers and four workers", 2.5),
        pipeline("skewed", "`pipeline-4` with keys drawn by Zipf's law, exponent 0.99", 2.5),
        queue("distinct", "one producer, one worker, 1M keys that are each added once")
            .ahead("ns", 5.0, &[CLIENT_GO])
            .ahead("ns", 1.0, &[MUTEX]),
        queue("events", "one producer, one worker, 1M events with two sentinels over 100,000 keys")
            .subjects(&[KEYQ, CLIENT_GO, SIDE_MAP, MUTEX])
            .ahead("ns", 10.0, &[SIDE_MAP])
            .ahead("ns", 1.5, &[MUTEX]),
        queue("memory", "the heap with 1M keys pending, their text included, and after they drain")
            .shown(&["bytes-per-key", "kept-bytes"])
            .target("bytes-per-key", Rule::AtMost(140.0))
            .target("kept-bytes", Rule::AtMost(32e6)),
        queue("cycle-batch", "`cycle` with 32 items to a call").ahead("ns", 10.0, &[CLIENT_GO]),
        batched_pipeline("pipeline-1-batch", "`pipeline-1` with 32 items to a call"),
        batched_pipeline("pipeline-4-batch", "`pipeline-4` with 32 items to a call"),
        queue("events-batch", "`events` with 32 items to a call")
            .subjects(&[KEYQ, CLIENT_GO, SIDE_MAP, MUTEX])
            .ahead("ns", 25.0, &[SIDE_MAP]),
        queue("fair", "`pipeline-4` over 1,000 namespaces, one of which has half the keys and adds")
            .subjects(&[KEYQ, KEYQ_FIFO])
            .shown(&["ns", "finished", "quiet-p50-ns", "quiet-p99-ns"])
            .grows_little("ns", "pipeline-4"),
        mixed("mixed", "two threads each add one of 5,000 keys, then take and finish one item; 1M adds"),
        mixed("mixed-4", "the same with four threads"),
        queue("cycle-long", "`cycle` on keys of 40 to 90 bytes"),
        queue("storm-long", "`storm` on keys of 40 to 90 bytes"),
        queue("pipeline-1-long", "`pipeline-1` on keys of 40 to 90 bytes").keeps_lead("ns", "pipeline-1"),
        queue("distinct-long", "`distinct` on keys of 40 to 90 bytes"),
        queue("memory-long", "`memory` on keys of 40 to 90 bytes")
            .shown(&["bytes-per-key", "kept-bytes"])
            .ahead("bytes-per-key", 1.15, &[CLIENT_GO]),
        timers("timers", "100,000 timers that fall due over one second")
            .ahead("ns", 3.0, &[CLIENT_GO])
            .ahead("cpu-ns", 1.0, &[MUTEX])
            .ahead("late-p99-ns", 1.0, &[CLIENT_GO]),
        timers("timers-1m", "the same with 1M timers")
            .subjects(&[KEYQ, MUTEX])
            .ahead("late-p99-ns", 1.0, &[MUTEX])
            .grows_little("ns", "timers")
            .grows_little("cpu-ns", "timers"),
        queue("tail", "`pipeline-4` with every add timed").shown(&["p999-ns"]).ahead("p999-ns", 50.0, &[CLIENT_GO]),
        queue("wake", "from an add to a sleeping worker holding the item; the producer then sleeps, or computes")
            .subjects(&[KEYQ, KEYQ_THREADS, CLIENT_GO, PRIORITY_QUEUE, SCHEDULER, MUTEX])
            .shown(&["idle-p50-ns", "busy-p50-ns"])
            .ahead("idle-p50-ns", 1.0, &[CLIENT_GO]),
        queue("wake-apart", "the same, with keyq's worker task on a runtime of its own")
            .subjects(&[KEYQ_APART, CLIENT_GO])
            .shown(&["idle-p50-ns", "busy-p50-ns"])
            .ahead("busy-p50-ns", 1.0, &[CLIENT_GO]),
    ];
    if Plan::cores() > 8 {
        list.push(queue(
            "pipeline-cores",
            "`pipeline-1` with half the cores producing and half working",
        ));
    }
    list
}

fn operators() -> Vec<Workload> {
    let tuned = [KUBE_TUNED, MANAGER_TUNED];
    let all = [OPERATOR, KUBE, KUBE_TUNED, MANAGER, MANAGER_TUNED];
    let traffic =
        |mode, objects, updates| Traffic { mode, objects, updates, small: false, rate: 0 };
    let usual = |name, what, mode| {
        workload(name, what, Job::StandIn(traffic(mode, 20_000, 200_000))).shown(&[
            "events-per-cpu-s",
            "peak-rss-bytes",
            "finished",
            "updates-per-s",
        ])
    };
    let against_tuned = |workload: Workload, factor, extra: &[Subject]| {
        workload
            .subjects(&[&all[..], extra].concat())
            .ahead("ns", factor, &[KUBE_TUNED])
            .ahead("ns", factor, &[MANAGER_TUNED])
            .ahead("peak-rss-bytes", 3.0, &tuned)
    };
    let scale = |name, what, objects| {
        let traffic =
            Traffic { small: true, rate: 100_000, ..traffic(Mode::Paced, objects, 300_000) };
        workload(name, what, Job::StandIn(traffic)).subjects(&[OPERATOR]).shown(&[
            "object-cpu-ns",
            "object-bytes",
            "update-cpu-ns",
            "updates-per-s",
            "wait-p99-ns",
        ])
    };
    let paced = |name, what, rate, factor| {
        workload(
            name,
            what,
            Job::StandIn(Traffic { rate, ..traffic(Mode::Gated, 20_000, 10 * rate) }),
        )
        .subjects(&all)
        .shown(&["update-cpu-ns", "finished", "updates-per-s"])
        .ahead("update-cpu-ns", factor, &tuned)
    };
    let restart = Traffic { small: true, ..traffic(Mode::Restart, 100_000, 1) };
    let real = |name, what, mode| {
        workload(name, what, Job::Cluster(traffic(mode, 500, 5000))).subjects(&all).shown(&[
            "events-per-cpu-s",
            "peak-rss-bytes",
            "finished",
            "updates-per-s",
        ])
    };
    let gated = usual(
        "gated",
        "20,000 Deployments, then 200,000 updates; only spec changes count",
        Mode::Gated,
    );
    let ungated = usual("ungated", "the same, and every update is queued", Mode::Ungated);
    vec![
        against_tuned(gated, 5.0, &[RAW_READER])
            .ahead("ns", 10.0, &[KUBE_TUNED])
            .ahead("ns", 8.0, &[MANAGER_TUNED])
            .ahead("peak-rss-bytes", 5.0, &tuned),
        against_tuned(ungated, 2.5, &[EVENT_AWARE, RESUMABLE]),
        paced("paced-1k", "`gated` at 1,000 updates a second, for 10 s", 1000, 4.0),
        paced("paced-5k", "the same at 5,000 a second", 5000, 6.0),
        Workload {
            job: Job::StandIn(traffic(Mode::Gated, 2000, 20_000)),
            ..usual(
                "gated-json",
                "a tenth of `gated`, with Go held to JSON, as for a custom resource",
                Mode::Gated,
            )
            .subjects(&[OPERATOR, MANAGER_JSON])
        },
        usual(
            "drop-in",
            "`ungated`, by the plain kube operator with only its imports changed",
            Mode::Ungated,
        )
        .subjects(&[DROP_IN, KUBE])
        .ahead("ns", 1.0, &[KUBE])
        .ahead("peak-rss-bytes", 2.0, &[KUBE]),
        workload(
            "restart",
            "one change behind a first list of 100,000; one worker, 1 ms each",
            Job::StandIn(restart),
        )
        .subjects(&[OPERATOR, KUBE_TUNED, MANAGER_TUNED])
        .shown(&["reconciles-ahead"])
        .target("reconciles-ahead", Rule::AtMost(10.0)),
        scale(
            "scale-100k",
            "100,000 objects of 1 KB, then 100,000 gated updates a second for 3 s",
            100_000,
        ),
        scale("scale", "the same with 1M objects", 1_000_000)
            .target("wait-p99-ns", Rule::AtMost(1e9))
            .grows_little("update-cpu-ns", "scale-100k")
            .grows_little("object-cpu-ns", "scale-100k")
            .grows_little("object-bytes", "scale-100k"),
        real(
            "cluster-gated",
            "`gated` on a real API server: 500 Deployments, 5,000 updates",
            Mode::Gated,
        )
        .ahead("ns", 3.0, &tuned),
        real("cluster-ungated", "`ungated` on a real API server", Mode::Ungated),
    ]
}
