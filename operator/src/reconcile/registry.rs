//! Where a user's own program names its Rust code.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use keyq_kube::{Action, BoxError, Failure, Reconciler, Request};
use kube::Client;
use serde::de::DeserializeOwned;

use crate::config::controller::Controller;
use crate::config::plan::{Code, Model};

pub(super) type Run =
    Arc<dyn Fn(Request) -> BoxFuture<'static, Result<Action, Failure>> + Send + Sync>;
type Build = Box<dyn Fn(Context) -> Result<Run, BoxError> + Send + Sync>;

/// The `keyq` command, with Rust code that a configuration can name.
///
/// ```no_run
/// use keyq_kube::{Action, Request};
/// use keyq_operator::{Context, Operator};
///
/// fn main() -> std::process::ExitCode {
///     Operator::new()
///         .hook("greet", async |request: Request, _: Context| {
///             println!("hello, {}", request.key());
///             Ok(Action::done())
///         })
///         .main()
/// }
/// ```
#[derive(Default)]
#[must_use]
pub struct Operator {
    hooks: BTreeMap<String, Build>,
    constructors: BTreeMap<String, Build>,
    want_gone: BTreeSet<String>,
}

impl Operator {
    /// With no code registered, this is `keyq` itself.
    pub fn new() -> Self {
        Self::default()
    }

    /// Registers what `hooks.function: NAME` runs, between the children and the status.
    ///
    /// It also runs while the object is being deleted. keyq's finalizers stay until it returns
    /// [`Action::done`]. A later hook of the same name replaces this one.
    pub fn hook<F, R>(mut self, name: impl Into<String>, hook: F) -> Self
    where
        F: Fn(Request, Context) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Action, Failure>> + Send + 'static,
    {
        let hook = Arc::new(hook);
        let build = move |context: Context| {
            let hook = hook.clone();
            Ok(Arc::new(move |request| hook(request, context.clone()).boxed()) as Run)
        };
        self.hooks.insert(name.into(), Box::new(build));
        self
    }

    /// Registers what `constructor.function: NAME` builds: a reconciler that runs alone.
    ///
    /// It is called at start-up, once for each block that names it, and an error stops the
    /// program. A later constructor of the same name replaces this one.
    pub fn constructor<F, R>(mut self, name: impl Into<String>, constructor: F) -> Self
    where
        F: Fn(Context) -> Result<R, BoxError> + Send + Sync + 'static,
        R: Reconciler,
    {
        let build = move |context| {
            let reconciler = Arc::new(constructor(context)?);
            Ok(Arc::new(move |request| {
                let reconciler = reconciler.clone();
                async move { reconciler.reconcile(request).await }.boxed()
            }) as Run)
        };
        self.constructors.insert(name.into(), Box::new(build));
        self
    }

    /// Has the hook or constructor of this name run for objects that are gone too, with their
    /// last known state. [`Request::is_gone`] tells them apart.
    pub fn including_gone(mut self, name: impl Into<String>) -> Self {
        self.want_gone.insert(name.into());
        self
    }

    /// The code that `model` names, if it names any.
    pub(super) fn find<'m>(
        &self,
        model: &'m Model,
    ) -> Result<Option<(&'m Arc<Code>, &Build)>, String> {
        let (what, code, registered) = match model {
            Model::Declarative => return Ok(None),
            Model::Hybrid { hook, .. } => ("hook", hook, &self.hooks),
            Model::Constructor(code) => ("constructor", code, &self.constructors),
        };
        let Some(build) = registered.get(&code.function) else {
            let names: Vec<_> = registered.keys().map(String::as_str).collect();
            let help = match &names[..] {
                [] => format!(
                    "register it with keyq_operator::Operator::{what} in a program of your own"
                ),
                names => format!("this program has: {}", names.join(", ")),
            };
            let name = &code.function;
            return Err(format!(
                "no {what} is registered as `{name}` (line {}); {help}",
                code.line
            ));
        };
        Ok(Some((code, build)))
    }

    pub(super) fn wants_gone(&self, code: &Code) -> bool {
        self.want_gone.contains(&code.function)
    }

    /// Whether `controller` is handed objects that are gone: its code has asked for them, or it is
    /// there to report them or to emit Events. Code that is not registered here may have asked, for all we know.
    pub(crate) fn hands_gone_to(&self, controller: &Controller) -> bool {
        let asks = |model| match self.find(model) {
            Ok(found) => found.is_some_and(|(code, _)| self.wants_gone(code)),
            Err(_) => true,
        };
        !controller.reconciles()
            || controller.emits()
            || controller.boxes().any(|one| asks(&one.plan.model))
    }
}

impl fmt::Debug for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operator")
            .field("hooks", &self.hooks.keys())
            .field("constructors", &self.constructors.keys())
            .finish_non_exhaustive()
    }
}

/// What a hook or a constructor is given besides the request. It is cheap to clone.
#[derive(Clone)]
pub struct Context {
    pub(super) client: Client,
    pub(super) controller: Arc<str>,
    pub(super) code: Arc<Code>,
}

impl Context {
    /// The operator's own connection to the cluster. It is [tracked](keyq_kube::reconcile::tracked).
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// The controller's name under `spec.crds`.
    pub fn controller(&self) -> &str {
        &self.controller
    }

    /// Decodes the `args` of the block that named this code. With none, they are an empty map.
    pub fn args<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        T::deserialize(&self.code.args)
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("controller", &self.controller).finish_non_exhaustive()
    }
}
