//! `/metrics`. Everything is read from the pipelines and watches at the time of the scrape.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use keyq::{Histogram, Stats, Timing};
use keyq_kube::informer::{Informer, Informers};
use keyq_kube::{Counters, OutcomeKind};
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, MetricEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;

use super::{Probe, Role};

type Labels<'a> = Vec<(&'static str, &'a str)>;

#[derive(Debug)]
pub(super) struct Metrics {
    /// Set when the replica starts to run.
    pub(super) probes: OnceLock<Vec<Probe>>,
    pub(super) informers: Informers,
    pub(super) role: Role,
}

impl Metrics {
    pub(super) fn probes(&self) -> &[Probe] {
        self.probes.get().map_or(&[], Vec::as_slice)
    }

    /// The shared watches, and then those that drop-in controllers have to themselves.
    fn watches(&self) -> Vec<Informer> {
        let mut all = self.informers.all();
        for watch in self.probes().iter().flat_map(|probe| probe.pipeline.informers()) {
            if !all.iter().any(|known| std::ptr::eq(known.source(), watch.source())) {
                all.push(watch.clone());
            }
        }
        all
    }
}

impl Collector for Metrics {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let page = &mut Page(encoder);
        let controllers: Vec<_> = self.probes().iter().filter_map(Reading::of).collect();
        workqueue(page, &controllers)?;
        controller_runtime(page, &controllers)?;
        pipeline(page, &controllers)?;
        watches(page, &self.watches())?;
        leases(page, &self.role)
    }
}

/// One controller, read once for the whole page.
struct Reading<'a> {
    probe: &'a Probe,
    name: &'a str,
    queue: Stats,
    timing: Timing,
    counters: Counters,
}

impl<'a> Reading<'a> {
    fn of(probe: &'a Probe) -> Option<Self> {
        let pipeline = &probe.pipeline;
        let (queue, counters) = (pipeline.queue_stats(), pipeline.counters());
        Some(Self {
            probe,
            name: pipeline.name(),
            queue,
            timing: pipeline.queue_timing()?,
            counters,
        })
    }
}

/// client-go's names. It calls the label `name`, and controller-runtime adds `controller`.
#[rustfmt::skip]
fn workqueue(page: &mut Page, all: &[Reading]) -> fmt::Result {
    let rows: Vec<_> = all.iter().map(|c| (vec![("name", c.name), ("controller", c.name)], c)).collect();
    page.family("workqueue_depth", "Pending items", &rows, |c| gauge(c.queue.pending))?;
    page.family("workqueue_adds", "Adds that made an item", &rows, |c| counter(c.queue.adds))?;
    page.family("workqueue_retries", "Items put back after a failure", &rows, |c| counter(c.queue.retries))?;
    page.family("workqueue_queue_duration_seconds", "Time from add to start", &rows, |c| Buckets(&c.timing.wait))?;
    page.family("workqueue_work_duration_seconds", "Time from start to end", &rows, |c| Buckets(&c.timing.work))?;
    page.family("workqueue_unfinished_work_seconds", "Time that all running items have taken", &rows, |c| seconds(c.timing.unfinished))?;
    page.family("workqueue_longest_running_processor_seconds", "Time that the longest running item has taken", &rows, |c| seconds(c.timing.longest_running))
}

#[rustfmt::skip]
fn controller_runtime(page: &mut Page, all: &[Reading]) -> fmt::Result {
    let failed = |c: &Reading| c.counters.total(OutcomeKind::Failed);
    let mut results = Vec::new();
    for c in all {
        let (done, requeued) = (c.probe.recorder.done.load(Relaxed), c.probe.recorder.requeued.load(Relaxed));
        for (result, count) in [("success", done), ("requeue_after", requeued), ("error", failed(c))] {
            results.push((vec![("controller", c.name), ("result", result)], count));
        }
    }
    page.family("controller_runtime_reconcile", "Reconciles, by result", &results, |&count| counter(count))?;
    let rows = by_controller(all);
    page.family("controller_runtime_reconcile_errors", "Reconciles that failed", &rows, |c| counter(failed(c)))?;
    page.family("controller_runtime_terminal_reconcile_errors", "Failures that were not retried", &rows, |c| counter(c.counters.given_up))?;
    page.family("controller_runtime_reconcile_panics", "Reconciles that panicked", &rows, |c| counter(c.counters.panics))?;
    page.family("controller_runtime_reconcile_timeouts", "Reconciles that overran their timeout", &rows, |c| counter(c.counters.timeouts))?;
    page.family("controller_runtime_reconcile_time_seconds", "Time in the reconciler", &rows, |c| c.probe.recorder.reconcile_time.clone())?;
    page.family("controller_runtime_active_workers", "Items that are running", &rows, |c| gauge(c.queue.running))?;
    let bounded: Vec<_> = rows.into_iter().filter_map(|(labels, c)| Some((labels, c.probe.pipeline.workers()?))).collect();
    page.family("controller_runtime_max_concurrent_reconciles", "Workers", &bounded, |&workers| gauge(workers))
}

#[rustfmt::skip]
fn pipeline(page: &mut Page, all: &[Reading]) -> fmt::Result {
    let (mut outcomes, mut lanes, mut resumes) = (Vec::new(), Vec::new(), Vec::new());
    for c in all {
        for (stage, kind, count) in c.counters.iter() {
            outcomes.push((vec![("controller", c.name), ("stage", stage.as_str()), ("outcome", kind.as_str())], count));
        }
        resumes.extend(c.counters.resumes().map(|(grade, count)| (vec![("controller", c.name), ("grade", grade.as_str())], count)));
        for (lane, depth) in ["high", "normal", "low"].into_iter().zip(c.queue.pending_by_lane) {
            lanes.push((vec![("controller", c.name), ("lane", lane)], depth));
        }
    }
    page.family("keyq_outcomes", "How events ended, and at which stage", &outcomes, |&count| counter(count))?;
    page.family("keyq_resumes", "Leases taken under --resume, by how much of the past was recovered", &resumes, |&count| counter(count))?;
    page.family("keyq_lane_depth", "Pending items, by lane", &lanes, |&depth| gauge(depth))?;
    let rows = by_controller(all);
    page.family("keyq_oldest_pending_seconds", "Age of the oldest pending item", &rows, |c| seconds(c.timing.oldest_pending))?;
    page.family("keyq_timers", "Keys with a requeue scheduled", &rows, |c| gauge(c.queue.timers))?;
    page.family("keyq_backing_off", "Keys that wait for a retry", &rows, |c| gauge(c.queue.backing_off))?;
    page.family("keyq_deferred", "Keys whose run is put off", &rows, |c| gauge(c.queue.deferred))?;
    page.family("keyq_capped_groups", "Groups that have maxWorkersPerGroup runs", &rows, |c| gauge(c.queue.capped_groups))?;
    page.family("keyq_ready", "1 if nothing blocks the controller", &rows, |c| gauge(c.probe.fault().is_none().into()))?;
    page.family("keyq_ignored", "Secondary changes that concerned no primary", &rows, |c| counter(c.counters.ignored))?;
    page.family("keyq_over_limit", "Events admitted past maxDepth", &rows, |c| counter(c.counters.over_limit))?;
    page.family("keyq_spared", "Events that a behaviour with drop off would have dropped", &rows, |c| counter(c.counters.spared))?;
    page.family("keyq_waits", "Events that paused their watch", &rows, |c| counter(c.counters.waited))?;
    page.family("keyq_write_waits", "Runs that waited for the caches to show earlier writes", &rows, |c| counter(c.counters.waited_for_writes))?;
    page.family("keyq_overdue_waits", "Waits for a cache that passed their limit", &rows, |c| counter(c.counters.overdue_waits))?;
    page.family("keyq_catch_ups", "Runs queued to make up for dropped events", &rows, |c| counter(c.counters.catch_ups))?;
    page.family("keyq_condition_errors", "Conditions that failed to evaluate", &rows, |c| counter(c.counters.condition_errors))?;
    page.family("keyq_masked", "Items gated because a later update hid one that would have passed", &rows, |c| counter(c.counters.masked))
}

#[rustfmt::skip]
fn watches(page: &mut Page, all: &[Informer]) -> fmt::Result {
    // Two watches that are not shared can have one description, so each also has a number.
    let all = all.iter().enumerate();
    let all: Vec<_> = all.map(|(id, one)| (one.source().to_string(), id.to_string(), one.stats())).collect();
    let rows: Vec<_> = all.iter().map(|(watch, id, stats)| (vec![("watch", &**watch), ("id", &**id)], stats)).collect();
    page.family("keyq_cache_objects", "Objects in the cache", &rows, |w| gauge(w.objects))?;
    page.family("keyq_cache_bytes", "Size of their JSON", &rows, |w| gauge(w.bytes))?;
    page.family("keyq_watch_events", "Events received", &rows, |w| counter(w.events))?;
    page.family("keyq_watch_relists", "Lists after the first", &rows, |w| counter(w.relists))?;
    page.family("keyq_watch_errors", "Requests and streams that failed", &rows, |w| counter(w.errors))?;
    page.family("keyq_watch_undecodable", "Objects that could not be read", &rows, |w| counter(w.undecodable))?;
    let heard: Vec<_> = rows.into_iter().filter_map(|(labels, w)| Some((labels, w.silence?))).collect();
    page.family("keyq_watch_silence_seconds", "Time since the server last spoke", &heard, |&time| seconds(time))
}

#[rustfmt::skip]
fn leases(page: &mut Page, role: &Role) -> fmt::Result {
    let (Role::Elected(lease, holdings) | Role::Sharded(lease, holdings)) = role else { return Ok(()) };
    let rows = [(vec![("name", &*lease.name)], holdings.held().count())];
    if matches!(role, Role::Elected(..)) {
        return page.family("leader_election_master_status", "1 on the leader, 0 on a standby", &rows, |&held| gauge(held));
    }
    page.family("keyq_shards", "Shards in all", &rows, |_| gauge(holdings.shards()))?;
    page.family("keyq_shards_held", "Shards that this replica holds", &rows, |&held| gauge(held))
}

fn by_controller<'a>(all: &'a [Reading]) -> Vec<(Labels<'a>, &'a Reading<'a>)> {
    all.iter().map(|c| (vec![("controller", c.name)], c)).collect()
}

fn counter(value: u64) -> ConstCounter {
    ConstCounter::new(value)
}

fn gauge(value: usize) -> ConstGauge {
    ConstGauge::new(value as i64)
}

fn seconds(value: std::time::Duration) -> ConstGauge<f64> {
    ConstGauge::new(value.as_secs_f64())
}

struct Page<'a>(DescriptorEncoder<'a>);

impl Page<'_> {
    /// One metric, with a sample for each row.
    fn family<R, M: EncodeMetric>(
        &mut self,
        name: &str,
        help: &str,
        rows: &[(Labels, R)],
        read: impl Fn(&R) -> M,
    ) -> fmt::Result {
        let Some((_, first)) = rows.first() else { return Ok(()) };
        let mut family = self.0.encode_descriptor(name, help, None, read(first).metric_type())?;
        rows.iter().try_for_each(|(labels, row)| read(row).encode(family.encode_family(labels)?))
    }
}

struct Buckets<'a>(&'a Histogram);

impl EncodeMetric for Buckets<'_> {
    fn encode(&self, mut encoder: MetricEncoder) -> fmt::Result {
        // The queue's counts are running totals. The encoder adds them up again itself.
        let Histogram { buckets, count, sum, .. } = self.0;
        let bounds = buckets.iter().map(|&(bound, total)| (bound.as_secs_f64(), total));
        let mut below = 0;
        let own = |(bound, total): (f64, u64)| {
            let own = total.saturating_sub(below);
            below += own;
            (bound, own)
        };
        let buckets: Vec<_> = bounds.chain([(f64::INFINITY, *count)]).map(own).collect();
        encoder.encode_histogram::<NoLabelSet>(sum.as_secs_f64(), below, &buckets, None)
    }

    fn metric_type(&self) -> MetricType {
        MetricType::Histogram
    }
}
