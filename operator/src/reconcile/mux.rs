//! Picks the plan of a request's target, and carries it out.

use std::any::Any;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use futures::FutureExt;
use keyq_kube::informer::Store;
use keyq_kube::object::Object;
use keyq_kube::{Action, Failure, Reconciler, Request};
use kube::Client;

use super::api::{Address, Api};
use super::children::{Children, with_input};
use super::drift::Drift;
use super::emit::{Emitter, Poster};
use super::enrich::Enricher;
use super::family::{Family, Setback};
use super::fights::Fights;
use super::primary::{CONTENDED, Primary, Written};
use super::recent::Recent;
use super::registry::{Context, Operator, Run};
use super::status::{self, Ready};
use super::{Fault, ownership, watches};
use crate::Config;
use crate::config::controller::Controller;
use crate::config::kinds::{Kind, is_built_in_group};
use crate::config::placement::Restricted;
use crate::config::plan::{Enriched, Model, Plan};
use crate::config::siblings::Siblings;
use crate::secrets::Secrets;

/// How soon a status is written again after others kept changing the object.
const AFTER_CONTENTION: Duration = Duration::from_secs(1);

/// The reconciler of one controller.
pub(crate) struct Mux {
    shared: Shared,
    base: Route,
    targets: HashMap<String, Route>,
    /// What keyq may have added, under any target.
    finalizers: Vec<String>,
    written: Recent<Written>,
    emitter: Emitter,
    poster: Arc<Poster>,
    /// No box declares anything to reconcile.
    idle: bool,
    /// The declared watches on Secrets, each with whether it is for one namespace.
    secret_watches: Vec<(usize, bool)>,
}

/// What all of a controller's targets share.
pub(super) struct Shared {
    pub name: String,
    /// keyq's own.
    pub finalizer: String,
    pub kind: Kind,
    pub siblings: Siblings,
    pub restricted: Restricted,
    pub api: Api,
    pub drift: Drift,
    pub fights: Fights,
    /// When each owner last found a namespace being deleted.
    pub closed: Recent<Instant>,
    pub adopts: bool,
    /// The kind and namespace of each watch on children.
    pub watched: Vec<(Kind, Option<String>)>,
    /// Where those start among the pipeline's secondary watches.
    pub first_watch: usize,
}

struct Route {
    plan: Plan,
    enriched: Enriched,
    /// The hook, or the constructor's reconciler.
    code: Option<Run>,
    wants_gone: bool,
}

/// Why a run stopped short.
enum Stop {
    Fault(Fault),
    Hook(Failure),
    Panic(Box<dyn Any + Send>),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl Mux {
    /// A message for each hook and constructor that `config` names and `operator` lacks.
    pub(crate) fn unregistered(config: &Config, operator: &Operator) -> Vec<String> {
        let boxes = config.controllers().flat_map(Controller::boxes);
        let mut messages: Vec<_> =
            boxes.filter_map(|one| operator.find(&one.plan.model).err()).collect();
        messages.sort();
        messages.dedup();
        messages
    }

    pub(crate) fn new(
        controller: &Controller,
        operator: &Operator,
        client: Client,
    ) -> Result<Self, String> {
        let route = |plan: &Plan, base: Option<&Route>| {
            let Some((code, build)) = operator.find(&plan.model)? else {
                return Ok(Route {
                    plan: plan.clone(),
                    enriched: plan.enriched(),
                    code: None,
                    wants_gone: false,
                });
            };
            let inherited = base.filter(|base| {
                matches!(operator.find(&base.plan.model), Ok(Some((of_base, _))) if Arc::ptr_eq(code, of_base))
            });
            let run = match inherited.and_then(|base| base.code.clone()) {
                Some(run) => run,
                None => {
                    let controller = controller.name.as_str().into();
                    build(Context { client: client.clone(), controller, code: code.clone() })
                        .map_err(|why| {
                            format!(
                                "the constructor `{}` (line {}) failed: {why}",
                                code.function, code.line
                            )
                        })?
                }
            };
            Ok::<_, String>(Route {
                plan: plan.clone(),
                enriched: plan.enriched(),
                code: Some(run),
                wants_gone: operator.wants_gone(code),
            })
        };
        let base = route(&controller.base.plan, None)?;
        let mut targets = HashMap::new();
        for (name, target) in &controller.targets {
            targets.insert(name.clone(), route(&target.plan, Some(&base))?);
        }

        let mut finalizers = Vec::new();
        let finalizer = ownership::finalizer(&controller.name);
        if controller.templated().next().is_some() {
            finalizers.clone_from(&base.plan.finalizers);
        }
        // Also where no finalizer is shared now: under an earlier configuration one may have been.
        if !finalizers.is_empty()
            || controller.templated().flat_map(Plan::children).next().is_some()
        {
            finalizers.push(finalizer.clone());
        }
        let shared = Shared {
            name: controller.name.clone(),
            finalizer,
            kind: controller.selection.kind.clone(),
            siblings: controller.siblings.clone(),
            restricted: Restricted::of(controller),
            api: Api::new(client.clone()),
            drift: Drift::default(),
            fights: Fights::default(),
            closed: Recent::default(),
            adopts: controller.adopts,
            watched: watches::watched(controller),
            first_watch: controller.watches.len(),
        };
        Ok(Self {
            shared,
            base,
            targets,
            finalizers,
            written: Recent::default(),
            emitter: Emitter::new(&controller.name),
            poster: Poster::new(controller, client),
            idle: !controller.reconciles(),
            secret_watches: (controller.watches.iter().enumerate())
                .filter(|(_, watch)| watch.selection.kind.is_secret())
                .map(|(at, watch)| (at, watch.selection.namespace.is_some()))
                .collect(),
        })
    }

    async fn primary(&self, request: &Request) -> Result<Primary<'_>, Fault> {
        let Shared { api, kind, .. } = &self.shared;
        let address = Address::of(api.endpoint(kind).await?, request.object());
        Primary::open(api, &self.written, address, request.object()).await
    }

    /// What Rust code failed with, without the values of the Secrets that keyq has shown it.
    fn discreet(&self, failure: Failure, request: &Request, secrets: &Secrets) -> Failure {
        for &(at, is_narrow) in &self.secret_watches {
            let all = request.watched(at).map(Store::list).unwrap_or_default();
            let is_near = |secret: &&Object| {
                is_narrow
                    || request
                        .object()
                        .namespace()
                        .is_none_or(|own| secret.namespace() == Some(own))
            };
            all.iter().filter(is_near).for_each(|secret| secrets.note_object(secret));
        }
        let said = failure.to_string();
        match secrets.hide(&said) {
            shown if shown == said => failure,
            shown => failure.reworded(shown),
        }
    }

    /// Runs Rust code with no templates around it.
    async fn alone(&self, run: &Run, request: &Request) -> Result<Action, Failure> {
        run(request.clone()).await.map_err(|failure| {
            let secrets = Secrets::default();
            secrets.note_object(request.object());
            self.discreet(failure, request, &secrets)
        })
    }

    /// The user's reconciler alone. Another target may have left finalizers, which must not keep
    /// the object for ever.
    async fn constructed(&self, run: &Run, request: Request) -> Result<Action, Failure> {
        let action = self.alone(run, &request).await?;
        if request.object().is_deleting() && action == Action::done() && !self.finalizers.is_empty()
        {
            let let_go = async { self.let_go(&request, &mut self.primary(&request).await?).await };
            let_go.await.map_err(|fault| fault.message)?;
        }
        Ok(action)
    }

    /// Templates and the hook, if there is one, and then the status. It also gives the object as it left it.
    async fn templated(
        &self,
        route: &Route,
        request: &Request,
    ) -> Result<(Action, Option<Object>), Failure> {
        let mut primary = self.primary(request).await.map_err(|fault| fault.message)?;
        let stop = match self.steps(route, request, &mut primary).await {
            Ok(action) => return Ok((action, primary.latest().cloned())),
            Err(stop) => stop,
        };
        let (fault, stop) = match stop {
            Stop::Fault(fault) => {
                (Fault::new(fault.reason, primary.secrets.hide(&fault.message)), None)
            }
            Stop::Hook(failure) => {
                let failure = self.discreet(failure, request, &primary.secrets);
                (Fault::new("HookFailed", &failure), Some(Stop::Hook(failure)))
            }
            panic => (Fault::new("HookFailed", "the hook panicked"), Some(panic)),
        };
        if fault.reason != CONTENDED {
            self.report(&route.plan, request, &mut primary, &fault).await;
        }
        match stop {
            Some(Stop::Hook(failure)) => Err(failure),
            // The worker logs and counts it.
            Some(Stop::Panic(panic)) => resume_unwind(panic),
            _ => Err(fault.message.into()),
        }
    }

    async fn steps(
        &self,
        route: &Route,
        request: &Request,
        primary: &mut Primary<'_>,
    ) -> Result<Action, Stop> {
        let plan = &route.plan;
        let deleting = request.object().is_deleting();
        let children = Children::new(&self.shared, request, primary);
        if !deleting {
            let needed = plan.holds_own_finalizer(&self.shared.siblings);
            let own = needed.then_some(&*self.shared.finalizer);
            let names: Vec<_> = plan.finalizers.iter().map(String::as_str).chain(own).collect();
            primary.hold(&names).await?;
        }

        let hook_first = matches!(plan.model, Model::Hybrid { first: true, .. });
        let mut action = Action::done();
        if hook_first {
            action = hook(route, request).await?;
        }
        if action.deferred_for().is_some() {
            return Ok(action);
        }
        let mut family = Family::new(Enricher::new(&self.shared.api, &route.enriched));
        if !deleting {
            children.converge(plan, primary, &mut family).await?;
        } else if primary.holds_any(&self.finalizers()) {
            children.run_on_delete(plan, primary, &mut family).await?;
        }
        if !hook_first {
            action = hook(route, request).await?;
        }

        if deleting && action == Action::done() {
            self.let_go(request, primary).await?;
        }
        if primary.is_going() || action.deferred_for().is_some() {
            return Ok(action);
        }
        let mut fields = Vec::new();
        if !family.lacks_one {
            let seen = if plan.status.reads_children() { Some(family.view().await?) } else { None };
            let seen = seen.as_deref();
            fields = with_input((request.object(), request), seen, &primary.secrets, |input| {
                status::render(&plan.status, input)
            })?;
        }
        let mut setback = family.setback;
        if let Some(Setback { fault, again_in, .. }) = &mut setback {
            fault.message = primary.secrets.hide(&fault.message);
            let sooner = action.requeue_after().into_iter().chain(*again_in).min();
            action = sooner.map_or(action, Action::requeue);
        }
        let fault = setback.as_ref().map(|setback| &setback.fault);
        let ready = self.has_ready(plan).then(|| Ready::new(fault, request.object()));
        let written = status::write(primary, &fields, ready).await;
        if let Some(Setback { fault, again_in, is_news: true }) = &setback {
            tracing::warn!(reason = fault.reason, why = fault.message, "a child is left as it is");
            // A namespace that is going takes no Events either.
            if again_in.is_some() {
                status::warn(&self.shared.api, &self.shared.name, request.object(), fault).await;
            }
        }
        match written {
            Ok(_) => Ok(action),
            // The work is done. A retry would hand the hook the same event a second time.
            Err(fault) if fault.reason == CONTENDED => {
                let wanted = action.requeue_after().unwrap_or(AFTER_CONTENTION);
                Ok(Action::requeue(wanted.min(AFTER_CONTENTION)))
            }
            Err(fault) => Err(fault.into()),
        }
    }

    fn finalizers(&self) -> Vec<&str> {
        self.finalizers.iter().map(String::as_str).collect()
    }

    /// Ends a deletion: does the garbage collector's job where it cannot, and drops the finalizers.
    async fn let_go(&self, request: &Request, primary: &mut Primary<'_>) -> Result<(), Fault> {
        if primary.holds_any(&[&self.shared.finalizer]) {
            // The collector does not wait for keyq to see `orphan`, so this spares them only at best.
            let was_orphaning = primary.holds_any(&["orphan"]);
            primary.refresh().await?;
            if !was_orphaning && !primary.holds_any(&["orphan"]) {
                Children::new(&self.shared, request, primary).delete_unreferenced().await?;
            }
        }
        primary.release(&self.finalizers()).await
    }

    fn has_ready(&self, plan: &Plan) -> bool {
        !plan.status.without_ready && !is_built_in_group(&self.shared.kind.group)
    }

    /// Puts a fault where the object's users look. A retry that fails the same way adds nothing.
    async fn report(
        &self,
        plan: &Plan,
        request: &Request,
        primary: &mut Primary<'_>,
        fault: &Fault,
    ) {
        let ready = self.has_ready(plan).then(|| Ready::new(Some(fault), request.object()));
        let changed = status::write(primary, &Vec::new(), ready).await.unwrap_or_else(|fault| {
            let error = primary.secrets.hide(&fault.message);
            tracing::warn!(error, "could not set the Ready condition");
            false
        });
        if (changed || request.attempts() == 0) && primary.latest().is_some() {
            status::warn(&self.shared.api, &self.shared.name, request.object(), fault).await;
        }
    }
}

async fn hook(route: &Route, request: &Request) -> Result<Action, Stop> {
    let Some(run) = &route.code else { return Ok(Action::done()) };
    let caught = AssertUnwindSafe(async { run(request.clone()).await }).catch_unwind().await;
    caught.map_err(Stop::Panic)?.map_err(Stop::Hook)
}

impl Reconciler for Mux {
    async fn reconcile(&self, request: Request) -> Result<Action, Failure> {
        let route = request.target().and_then(|name| self.targets.get(name)).unwrap_or(&self.base);
        let began = (!route.plan.events.is_empty()).then(tokio::time::Instant::now);
        let (action, written) = match &route.code {
            Some(run) if request.is_gone() && route.wants_gone => {
                (self.alone(run, &request).await?, None)
            }
            _ if request.is_gone() || self.idle => (Action::done(), None),
            Some(run) if route.plan.is_constructor() => {
                (self.constructed(run, request.clone()).await?, None)
            }
            _ => self.templated(route, &request).await?,
        };
        if let Some(began) = began.filter(|_| action.deferred_for().is_none()) {
            let object = written.as_ref().unwrap_or(request.object());
            let events =
                self.emitter.due(&route.plan.events, (&request, object), SystemTime::now());
            self.poster.post(&request, events, began).await;
        }
        Ok(action)
    }
}
