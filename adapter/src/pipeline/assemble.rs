//! From settings to a pipeline: the checks, the queue and the subscriptions.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::sync::watch;

use super::{Pipeline, PipelineBuilder, Shared};
use crate::{
    BuildError,
    clock::TokioClock,
    engine::{Engine, Graves, Health, Ledger, Pressure, Queue, Secondary},
    guard::lock,
    informer::{Informer, Informers, Source, Store},
    sentinel::SentinelSet,
    target::Boxes,
    workers::Running,
};

/// A slower pace than one start in this time is taken for a mistake.
const LONGEST_INTERVAL: Duration = Duration::from_secs(365 * 24 * 60 * 60);

impl PipelineBuilder {
    /// A pipeline on a cluster's watches, which it shares with others where it can. They start when it
    /// [runs](Pipeline::run), so connect every pipeline before running any.
    pub fn connect(mut self, informers: &Informers) -> Result<Pipeline, BuildError> {
        let (boxes, secondaries) = self.compile()?;
        let exclusive = self.behaviour.as_ref().is_some_and(|behaviour| behaviour.waits());
        let informer = |source: &Source, managed_fields: bool| {
            let source = if exclusive { source.clone().exclusive() } else { source.clone() };
            informers.informer(if managed_fields { source.keep_managed_fields() } else { source })
        };
        let managed_fields = boxes.all().iter().any(|one| one.sentinels.reads_managed_fields());
        let mut all = vec![informer(&self.source, managed_fields)];
        self.indexes.drain(..).for_each(|index| all[0].add_index(index));
        for Secondary { watch, sentinels, .. } in &secondaries {
            let informer = informer(&watch.source, sentinels.reads_managed_fields());
            watch.indexes.iter().for_each(|index| informer.add_index(index.clone()));
            all.push(informer);
        }
        let pipeline = self.assemble(all[0].store(), all, boxes, secondaries)?;
        let subscribe = |(informer, handler): (&Informer, _)| informer.subscribe(handler);
        let subscriptions = pipeline.informers().iter().zip(pipeline.handlers()).map(subscribe);
        lock(&pipeline.0.subscriptions).extend(subscriptions);
        Ok(pipeline)
    }

    /// A pipeline that its caller feeds, with the changes of the cache behind `store`.
    pub fn build(mut self, store: Store) -> Result<Pipeline, BuildError> {
        let (boxes, secondaries) = self.compile()?;
        self.assemble(store, Vec::new(), boxes, secondaries)
    }

    fn compile(&mut self) -> Result<(Boxes, Vec<Secondary>), BuildError> {
        self.check().map_err(|error| self.place(error))
    }

    fn place(&self, error: BuildError) -> BuildError {
        error.within(format_args!("controller {:?}", self.name))
    }

    fn check(&mut self) -> Result<(Boxes, Vec<Secondary>), BuildError> {
        BuildError::unless(self.workers != Some(0), "it needs at least one worker")?;
        BuildError::unless(self.resync != Some(Duration::ZERO), "a resync period must be above 0")?;
        let sane = |rate: f64| rate.is_finite() && rate * LONGEST_INTERVAL.as_secs_f64() >= 1.0;
        BuildError::unless(
            self.max_per_second.is_none_or(sane),
            "a rate must be finite, and at least one a year",
        )?;
        self.behaviour.iter().try_for_each(|behaviour| behaviour.validate(self.max_depth))?;

        let boxes = Boxes::new(&self.base, &self.targets)?;
        let mut secondaries = Vec::new();
        for watch in self.watches.drain(..) {
            let place = format!("the gate of the watch on {}", watch.source);
            secondaries.push(Secondary::new(watch, &boxes).map_err(|error| error.within(place))?);
        }

        // A test on a sentinel that no event carries would always be waived.
        let carried = || secondaries.iter().map(|secondary| &secondary.sentinels);
        let anywhere = || boxes.all().iter().map(|one| &one.sentinels).chain(carried());
        for one in boxes.all() {
            let here = || carried().chain([&one.sentinels]);
            let requeue = one.requeue.iter().flat_map(|requeue| requeue.conditions.mentioned());
            check_declared("enqueue gate", one.enqueue_gate.mentioned(), here())
                .and_then(|()| {
                    check_declared("reconcile gate", one.reconcile_gate.mentioned(), here())
                })
                .and_then(|()| check_declared("requeue", requeue, anywhere()))
                .map_err(|error| match &one.target {
                    Some(name) => error.within(format_args!("target {name:?}")),
                    None => error,
                })?;
        }
        let mentioned = self.behaviour.iter().flat_map(|behaviour| behaviour.mentioned());
        check_declared("behaviour", mentioned, anywhere())?;
        Ok((boxes, secondaries))
    }

    fn queue(&self, clock: TokioClock) -> Result<Queue, BuildError> {
        let mut queue = Queue::builder()
            .clock(clock)
            .timing(self.timing)
            .backoff(self.backoff.initial, self.backoff.max)
            .backoff_multiplier(self.backoff.multiplier)
            .jitter(self.backoff.jitter);
        if self.max_depth > 0 {
            let first_tier = self.behaviour.as_ref().map(|it| it.first_tier(self.max_depth));
            queue = queue.capacity(self.max_depth).threshold(first_tier.unwrap_or(self.max_depth));
        }
        if let Some((quiet, max)) = self.debounce.filter(|_| self.rules.frozen_at.is_none()) {
            queue = queue.debounce(quiet, max);
        }
        if self.rules.frozen_at.is_some() {
            // A replay's memory follows its live objects, not every name that it has seen.
            queue = queue.idle_entries(1024);
        }
        queue.build().map_err(|error| self.place(BuildError::new(error.to_string())))
    }

    fn assemble(
        self,
        store: Store,
        informers: Vec<Informer>,
        boxes: Boxes,
        secondaries: Vec<Secondary>,
    ) -> Result<Pipeline, BuildError> {
        let clock = TokioClock::new();
        let unsynced = watch::Sender::new((0..=secondaries.len()).collect());
        let engine = Engine {
            queue: self.queue(clock.clone())?,
            gvk: keyq::Gvk::new(
                self.source.group(),
                self.source.version(),
                self.source.kind_name(),
            ),
            has_sentinels: boxes.all().iter().any(|one| !one.sentinels.is_empty())
                || secondaries.iter().any(|one| !one.sentinels.is_empty()),

            name: self.name,
            source: self.source,
            store,
            watched: (informers.len() > 1)
                .then(|| informers[1..].iter().map(Informer::store).collect()),
            secondaries,
            namespaces: self.namespaces,
            boxes,
            pressure: Pressure::new(self.max_depth, self.behaviour.unwrap_or_default()),
            rules: self.rules,
            ownership: self.ownership,
            observers: self.observers,
            debts: Ledger::new(),
            graves: Graves::new(),
            health: Health::new(self.failure_threshold),
            tally: Default::default(),
            stopping: false.into(),
        };
        Ok(Pipeline(Arc::new(Shared {
            engine: Arc::new(engine),
            running: Arc::new(Running::new()),
            clock,
            workers: self.workers,
            interval: self.max_per_second.map(|rate| Duration::from_secs_f64(rate.recip())),
            resync: self.resync.filter(|_| self.rules.frozen_at.is_none()),
            informers,
            subscriptions: Mutex::default(),
            unsynced,
            deadline: watch::Sender::new(None),
        })))
    }
}

fn check_declared<'a>(
    place: &str,
    mut names: impl Iterator<Item = &'a str>,
    sets: impl Iterator<Item = &'a SentinelSet> + Clone,
) -> Result<(), BuildError> {
    let missing = names.find(|name| sets.clone().all(|set| set.get(name).is_none()));
    missing.map_or(Ok(()), |name| Err(BuildError::undeclared(name).within(place)))
}
