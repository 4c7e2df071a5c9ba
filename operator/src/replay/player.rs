//! Feeds each controller's pipeline, and is the one worker that they share.

use std::collections::VecDeque;
use std::io;
use std::sync::mpsc::{self, Receiver};
use std::time::SystemTime;

use keyq_kube::informer::Change;
use keyq_kube::object::{self, Object};
use keyq_kube::{Action, Intake, Outcome, OutcomeKind, Pipeline};

use super::frames::Fault;
use super::reader::Event;
use super::server::Watched;
use super::{Cause, Record, Replay, ReplayError, Stop, Summary};
use crate::compile;
use crate::config::controller::Controller;
use crate::config::selection::Selection;
use crate::reconcile::{Emission, Emitter};

pub(super) struct Player<'a, F> {
    controllers: Vec<Playing<'a>>,
    now: SystemTime,
    /// The Events of each run whose outcome is yet to be shown.
    emitted: VecDeque<Vec<Emission>>,
    keep_managed_fields: bool,
    hold_after: Option<u64>,
    outcomes: Receiver<(usize, Record)>,
    show: F,
    pub(super) summary: &'a mut Summary,
}

struct Playing<'a> {
    config: &'a Controller,
    emitter: Emitter,
    pipeline: Pipeline,
    /// The primary watch, then the secondary ones.
    watches: Vec<Watched>,
}

impl<'a, F: FnMut(Record) -> io::Result<()>> Player<'a, F> {
    pub(super) fn new(
        replay: &Replay<'a>,
        summary: &'a mut Summary,
        show: F,
    ) -> Result<Self, ReplayError> {
        let (sender, outcomes) = mpsc::channel();
        let mut controllers = Vec::new();
        let mut keep_managed_fields = false;
        for (index, controller) in replay.config.controllers().enumerate() {
            let children: Vec<_> = (crate::reconcile::watched(controller).into_iter())
                .map(|(kind, namespace)| Selection { kind, namespace, ..Selection::default() })
                .collect();
            let secondary =
                controller.watches.iter().map(|watch| &watch.selection).chain(&children);
            let watches: Vec<_> =
                [&controller.selection].into_iter().chain(secondary).map(Watched::new).collect();
            let (sender, secret) = (sender.clone(), controller.secret_captures.clone());
            let builder = compile::for_replay(controller)
                .frozen_at(replay.now)
                .reconcile_gone(replay.gone[index])
                .observer(move |outcome: &Outcome<'_>| {
                    drop(sender.send((index, Record::new(outcome, &secret))))
                });
            keep_managed_fields |= controller.keeps_managed_fields();
            let pipeline = builder
                .build(watches[0].cache.store())
                .map_err(|error| ReplayError(Cause::Build(error)))?;
            summary.add_controller(&controller.name);
            controllers.push(Playing {
                config: controller,
                emitter: Emitter::new(&controller.name),
                pipeline,
                watches,
            });
        }
        Ok(Self {
            controllers,
            now: replay.now,
            emitted: VecDeque::new(),
            keep_managed_fields,
            hold_after: replay.hold_after,
            outcomes,
            show,
            summary,
        })
    }

    /// Gives a fault if the event had to be skipped.
    pub(super) fn play(&mut self, event: &Event) -> Result<Option<Fault>, Stop> {
        let mut object = match Object::parse(&event.json) {
            Ok(object) => object,
            Err(error) => return self.undecodable(event, &error),
        };
        if !self.keep_managed_fields {
            object = object.without_managed_fields();
        }
        self.summary.events += 1;
        let (mut watched, mut changed, mut taken) = (false, false, false);
        for controller in 0..self.controllers.len() {
            for watch in 0..self.controllers[controller].watches.len() {
                let changes = self.controllers[controller].watches[watch].receive(event, &object);
                watched |= changes.is_some();
                for change in changes.into_iter().flatten() {
                    changed = true;
                    taken |= self.enqueue(controller, watch, &change)?;
                }
            }
            if self.hold_after.is_none_or(|first| self.summary.events <= first) {
                self.work_off(controller)?;
            }
        }
        match (watched, changed, taken) {
            (false, ..) => self.summary.count_unwatched(&event.api_version, &event.kind),
            (_, false, _) => self.summary.repeats += 1,
            (_, _, false) => self.summary.keyless += 1,
            _ => {}
        }
        Ok(None)
    }

    /// As in a live watch, an object that can at least be named stops nothing else (guarantee 19).
    fn undecodable(&mut self, event: &Event, error: &object::Error) -> Result<Option<Fault>, Stop> {
        let fault = Fault { line: event.line, message: error.to_string() };
        if error.key().is_none() {
            return Err(fault.into());
        }
        self.summary.events += 1;
        let mut watches = self.controllers.iter().flat_map(|controller| &controller.watches);
        if !watches.any(|watch| watch.is_kind_of(event)) {
            self.summary.count_unwatched(&event.api_version, &event.kind);
            return Ok(None);
        }
        self.summary.undecodable += 1;
        Ok(Some(fault))
    }

    /// Whether the change led to a key.
    fn enqueue(&mut self, controller: usize, watch: usize, change: &Change) -> io::Result<bool> {
        let pipeline = &self.controllers[controller].pipeline;
        let flow = match watch.checked_sub(1) {
            None => pipeline.primary(change),
            Some(secondary) => pipeline.secondary(secondary, change),
        };
        self.show_outcomes()?;
        if flow == Intake::Paused {
            self.hold_after = None;
            self.work_off_all()?;
        }
        Ok(flow != Intake::Ignored)
    }

    fn work_off(&mut self, controller: usize) -> io::Result<()> {
        loop {
            let Playing { config, emitter, pipeline, .. } = &self.controllers[controller];
            let ran = pipeline.step(|request| {
                let entries = &config.plan_of(request.target()).events;
                self.emitted.push_back(emitter.due(entries, (request, request.object()), self.now));
                Ok(Action::done())
            });
            self.show_outcomes()?;
            if !ran {
                return Ok(());
            }
        }
    }

    fn work_off_all(&mut self) -> io::Result<()> {
        (0..self.controllers.len()).try_for_each(|controller| self.work_off(controller))
    }

    fn show_outcomes(&mut self) -> io::Result<()> {
        self.outcomes.try_iter().try_for_each(|(controller, mut record)| {
            if record.outcome == OutcomeKind::Reconciled {
                record.emits = self.emitted.pop_front().unwrap_or_default();
            }
            self.summary.count(controller, &record);
            (self.show)(record)
        })
    }

    /// Ends the hold, if there is one.
    pub(super) fn finish(mut self) -> io::Result<()> {
        self.work_off_all()?;
        for counters in self.controllers.iter().map(|controller| controller.pipeline.counters()) {
            self.summary.unevaluated += counters.condition_errors;
            self.summary.masked += counters.masked;
        }
        Ok(())
    }
}
