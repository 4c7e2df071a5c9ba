//! From settings to a pipeline: each stage is built, and joined to the next.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::sync::watch;

use super::{
    Pipeline, PipelineBuilder, Shared,
    outcome::{Outcomes, Why},
    resume::Parts,
};
use crate::{
    enqueue::{Checked, Enqueue},
    error::BuildError,
    gate::Evaluator,
    guard::lock,
    informer::{Informer, Informers, Source, Store},
    queue::{Queue, stable_hash},
    reconcile::Runner,
};

impl PipelineBuilder {
    /// A pipeline on a cluster's watches, which it shares with others where it can. They start when it
    /// [runs](Pipeline::run), so connect every pipeline before running any.
    pub fn connect(mut self, informers: &Informers) -> Result<Pipeline, BuildError> {
        let checked = self.check()?;
        let exclusive = self.queue.behaviour.as_ref().is_some_and(|behaviour| behaviour.waits());
        let informer = |source: &Source, managed_fields: bool| {
            let source = if exclusive { source.clone().exclusive() } else { source.clone() };
            informers.informer(if managed_fields { source.keep_managed_fields() } else { source })
        };
        let managed_fields =
            checked.boxes.all().iter().any(|one| one.sentinels.reads_managed_fields());
        let mut all = vec![informer(&self.source, managed_fields)];
        self.indexes.drain(..).for_each(|index| all[0].add_index(index));
        for one in &checked.secondaries {
            let informer = informer(&one.watch.source, one.sentinels.reads_managed_fields());
            one.watch.indexes.iter().for_each(|index| informer.add_index(index.clone()));
            all.push(informer);
        }
        let pipeline = self.assemble(checked, all[0].store(), all)?;
        let subscribe = |(informer, handler): (&Informer, _)| informer.subscribe(handler);
        let subscriptions = pipeline.informers().iter().zip(pipeline.handlers()).map(subscribe);
        lock(&pipeline.0.subscriptions).extend(subscriptions);
        Ok(pipeline)
    }

    /// A pipeline that its caller feeds, with the changes of the cache behind `store`.
    pub fn build(mut self, store: Store) -> Result<Pipeline, BuildError> {
        let cause =
            "it cannot resume: it is fed by hand, and has no watch whose history it could read";
        BuildError::unless(self.parts.is_none(), cause)
            .map_err(|error| error.within(format_args!("controller {:?}", self.name)))?;
        let checked = self.check()?;
        self.assemble(checked, store, Vec::new())
    }

    fn check(&mut self) -> Result<Checked, BuildError> {
        BuildError::unless(self.resync != Some(Duration::ZERO), "a resync period must be above 0")
            .and(BuildError::unless(
                !matches!(self.parts, Some((0, _))),
                "it needs at least one part",
            ))
            .and(self.reconcile.check())
            .and_then(|()| std::mem::take(&mut self.enqueue).check(self.queue.behaviour.as_ref()))
            .map_err(|error| error.within(format_args!("controller {:?}", self.name)))
    }

    fn assemble(
        mut self,
        checked: Checked,
        store: Store,
        informers: Vec<Informer>,
    ) -> Result<Pipeline, BuildError> {
        let parts = self.parts.take().map(|(count, part_of)| {
            let source = &self.source;
            let scope = [source.namespace_name(), source.label_selector(), source.field_selector()];
            let words = [&*self.revision, source.api_version(), source.kind_name()];
            let words = words.into_iter().chain(scope.map(Option::unwrap_or_default));
            let fingerprint = checked.fingerprint(words.fold(count as u64, stable_hash));
            let parts = Arc::new(Parts::new(count, part_of, fingerprint));
            let ownership = parts.clone().ownership(self.queue.ownership.take());
            self.queue.ownership = Some(Arc::new(ownership));
            parts
        });
        let Self { name, source, mut queue, mut reconcile, resync, frozen_at, observers, .. } =
            self;
        queue.has_events = checked.boxes.all().iter().any(|one| one.event_aware);
        reconcile.timed = !observers.is_empty();
        let outcomes =
            Arc::new(Outcomes { controller: name.clone(), tally: Default::default(), observers });
        let (a, b, c) = (outcomes.clone(), outcomes.clone(), outcomes.clone());

        let evaluator = Evaluator { controller: name.clone(), frozen_at, ..Evaluator::default() };
        let queue = Queue::new(queue, (&source, store), evaluator, move |it, end| {
            a.report(it, Why::Queue(end))
        });
        let queue =
            Arc::new(queue.map_err(|error| error.within(format_args!("controller {name:?}")))?);
        let runner = Runner::new(
            reconcile,
            queue.clone(),
            checked.boxes.clone(),
            &informers,
            move |it, verdict, took| {
                b.report(it, Why::Ran(verdict, took));
            },
        );
        let related = (1..).zip(&checked.secondaries).filter(|(_, it)| !it.watch.source.optional);
        let unsynced = related.map(|(source, _)| source).chain([0]).collect();
        let enqueue = Enqueue::new(source, checked, queue.clone(), move |it, filter| {
            c.report(it, Why::Enqueue(filter))
        });
        Ok(Pipeline(Arc::new(Shared {
            unsynced: watch::Sender::new(unsynced),
            enqueue: Arc::new(enqueue),
            queue,
            runner: Arc::new(runner),
            outcomes,
            resync: resync.filter(|_| frozen_at.is_none()),
            informers,
            freshness: Default::default(),
            parts,
            subscriptions: Mutex::default(),
            deadline: watch::Sender::new(None),
        })))
    }
}
