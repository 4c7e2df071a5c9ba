//! Turns a checked configuration into the adapter's plain Rust values.

mod gates;
mod watches;

use std::sync::Arc;

use keyq_kube::informer::Source;
use keyq_kube::reconcile::tracked;
use keyq_kube::{
    Backoff, Behaviour, BoxError, Pipeline, PipelineBuilder, Reconciler, Requeue, Shed, Target,
};
use kube::Client;

use crate::config::Config;
use crate::config::controller::Controller;
use crate::config::operator_box::{self, After, OperatorBox};
use crate::config::queue::{self, Response, Tuning};
use crate::config::selection::Selection;
use crate::expr::{Input, parse_duration};
use crate::reconcile::{self, Mux, Operator};

impl Operator {
    /// The pipeline and the reconciler of each enabled controller, in file order, for a program
    /// that has a runtime of its own. Give each pair to a [`Replica`](crate::serve::Replica), or
    /// connect the one and run the other on it.
    ///
    /// Call it within that runtime, so that the reconcilers get a [`tracked`] client.
    ///
    /// It fails if `config` names code that is not registered, or if a constructor fails.
    pub fn build(
        &self,
        config: &Config,
        client: &Client,
    ) -> Result<Vec<(PipelineBuilder, impl Reconciler + use<>)>, BoxError> {
        let client = match tokio::runtime::Handle::try_current() {
            Ok(_) => tracked(client.clone()),
            Err(_) => {
                tracing::warn!(
                    "built outside a tokio runtime, so no run waits for its last one's writes"
                );
                client.clone()
            }
        };
        let build = |controller| {
            let mux = Mux::new(controller, self, client.clone())?;
            Ok((builder(controller).reconcile_gone(self.hands_gone_to(controller)), mux))
        };
        config.controllers().map(build).collect()
    }
}

/// A controller's pipeline, ready for a cluster to feed.
pub(crate) fn builder(controller: &Controller) -> PipelineBuilder {
    fed_by(controller, true)
}

/// The same, for a recording to feed.
pub(crate) fn for_replay(controller: &Controller) -> PipelineBuilder {
    fed_by(controller, false)
}

fn fed_by(controller: &Controller, cluster: bool) -> PipelineBuilder {
    let mut primary = source(&controller.selection);
    if controller.reads_managed_fields() {
        primary = primary.keep_managed_fields();
    }
    if controller.needs_only_metadata() {
        primary = primary.metadata_only();
    }
    let mut builder = Pipeline::builder(&controller.name, primary)
        .revision(&controller.revision)
        .allowed_namespaces(controller.allowed_namespaces.iter().cloned())
        .restricted_namespaces(controller.restricted_namespaces.iter().cloned());
    let base = &controller.base;
    builder = set(
        builder,
        base.pre_reconcile.as_ref().map(gates::pre_reconcile),
        PipelineBuilder::pre_reconcile,
    );
    builder = set(builder, base.requeue.as_ref().map(requeue), PipelineBuilder::requeue);
    builder = set(builder, base.timeout.flatten(), PipelineBuilder::timeout);
    for (name, own) in &controller.targets {
        builder = builder.target(name, target(own));
    }
    let declared = (controller.watches.iter().zip(controller.watches_only_metadata()))
        .map(|(watch, only_metadata)| watches::watch(watch, only_metadata));
    let children = reconcile::watches(controller, cluster);
    builder = declared.chain(children).fold(builder, PipelineBuilder::watch);
    tune(builder, &controller.tuning)
}

/// Calls a builder's method if there is a value for it.
fn set<B, T>(builder: B, value: Option<T>, method: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => method(builder, value),
        None => builder,
    }
}

fn source(selection: &Selection) -> Source {
    let join = |pairs: &[(String, String)]| {
        // Only a field's value can hold these: a label's was checked at load.
        let escape =
            |value: &str| value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        let terms: Vec<_> =
            pairs.iter().map(|(key, value)| format!("{key}={}", escape(value))).collect();
        (!terms.is_empty()).then(|| terms.join(","))
    };
    let mut source = Source::kind(selection.kind.api_version(), &selection.kind.name);
    source = set(source, selection.kind.plural.as_ref(), Source::plural);
    source = set(source, selection.namespace.as_ref(), Source::namespace);
    source = set(source, join(&selection.labels), Source::labels);
    set(source, join(&selection.fields), Source::fields)
}

fn target(own: &OperatorBox) -> Target {
    let mut target = Target::new();
    target =
        set(target, own.pre_reconcile.as_ref().map(gates::pre_reconcile), Target::pre_reconcile);
    target = set(target, own.requeue.as_ref().map(requeue), Target::requeue);
    set(
        target,
        own.timeout.map(|timeout| timeout.unwrap_or(std::time::Duration::MAX)),
        Target::timeout,
    )
}

fn requeue(requeue: &operator_box::Requeue) -> Requeue {
    let after = match &requeue.after {
        After::Never => Requeue::after_with(|_| Ok(None)),
        After::Fixed(after) => Requeue::after(*after),
        After::Template { compiled, .. } => {
            let template = Arc::clone(compiled);
            Requeue::after_with(move |facts| match template.render(&Input::new(facts))?.trim() {
                "" => Ok(None),
                text => {
                    Ok(Some(parse_duration(text).map_err(|why| template.uses().discreet(why))?))
                }
            })
        }
    };
    after.conditions(gates::conditions(&requeue.conditions))
}

fn tune(mut builder: PipelineBuilder, tuning: &Tuning) -> PipelineBuilder {
    builder = set(builder, tuning.max_per_second, PipelineBuilder::max_per_second);
    builder = set(builder, tuning.resync, PipelineBuilder::resync);
    builder = set(builder, tuning.max_depth, PipelineBuilder::max_depth);
    builder = set(builder, tuning.behaviour.as_ref().map(behaviour), PipelineBuilder::behaviour);
    builder = set(builder, tuning.max_per_resource, PipelineBuilder::max_per_resource);
    builder = set(builder, tuning.fair_by.clone(), PipelineBuilder::fair_by);
    builder = set(builder, tuning.max_workers_per_group, PipelineBuilder::max_workers_per_group);
    builder = set(builder, tuning.failure_threshold, PipelineBuilder::failure_threshold);
    builder = set(builder, tuning.debounce, |builder, (quiet, max)| builder.debounce(quiet, max));
    let queue::Backoff { initial, max, multiplier, jitter, max_attempts } = tuning.backoff;
    let mut backoff = Backoff::new(initial, max).multiplier(multiplier);
    backoff = set(backoff, jitter, Backoff::jitter);
    backoff = set(backoff, max_attempts, |backoff, attempts| backoff.max_attempts(attempts as u32));
    builder.workers(tuning.workers()).retry_backoff(backoff)
}

fn behaviour(declared: &queue::Behaviour) -> Behaviour {
    let shed = |shed: &queue::Shed| {
        let response = match shed.response {
            Response::Drop => Shed::drop(),
            Response::Count => Shed::count(),
            Response::Wait => Shed::wait(),
        };
        response.conditions(gates::conditions(&shed.conditions))
    };
    let mut behaviour = Behaviour::new().catch_up(declared.catch_up);
    if let Some((percent, declared)) = &declared.on_threshold {
        behaviour = behaviour.on_threshold(*percent, shed(declared));
    }
    set(behaviour, declared.on_limit.as_ref().map(shed), Behaviour::on_limit)
}
