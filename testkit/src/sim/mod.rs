//! A whole operator against an API server in memory, under seeded faults, on a driven clock.

mod run;
mod script;
mod server;
mod shrink;
mod world;

use std::fmt::{self, Debug};
use std::ops::Range;
use std::time::Duration;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use kube::Client;
use kube::core::ApiResource;
use serde_json::Value;

pub use self::script::Fault;
use self::script::Step;
pub use self::world::World;
use crate::finding::{Finding, assert_none};

type Operator<S> = Box<dyn Fn(Client, S) -> LocalBoxFuture<'static, String>>;
type Check<S> = Box<dyn Fn(&World, &S) -> Result<(), String>>;

/// Runs your operator through random edits and faults, with no cluster, and checks what you say must hold.
///
/// The operator gets an ordinary [`Client`], so it can be a `Pipeline`, a kube-style `Controller`, or
/// anything else that uses one. Behind that client is an API server in memory.
///
/// ```
/// use keyq_kube::informer::{Informers, Source};
/// use keyq_kube::{Action, BoxError, Pipeline, Request};
/// use keyq_testkit::{Simulation, custom_resource};
/// use kube::api::{Api, ApiResource, DynamicObject, Patch};
/// use serde_json::json;
///
/// /// Copies each object's generation into its status.
/// async fn operator(client: kube::Client, webs: ApiResource) -> Result<(), BoxError> {
///     let api = Api::<DynamicObject>::default_namespaced_with(client.clone(), &webs);
///     let pipeline = Pipeline::builder("webs", Source::new(webs)).connect(&Informers::new(client))?;
///     let reconcile = move |request: Request| {
///         let (api, web) = (api.clone(), request.object().clone());
///         async move {
///             let status = Patch::Merge(json!({"status": {"seen": web.generation()}}));
///             api.patch_status(web.name(), &Default::default(), &status).await?;
///             Ok(Action::done())
///         }
///     };
///     pipeline.run(reconcile).await;
///     Ok(())
/// }
///
/// let webs = custom_resource("Web");
/// Simulation::new(webs.clone(), json!({"spec": {"replicas": 1}}), move |client, ()| operator(client, webs.clone()))
///     .edit("scale", json!({"spec": {"replicas": 5}}))
///     .at_rest(|world, ()| {
///         match world.all("Web").find(|web| web["status"]["seen"] != web["metadata"]["generation"]) {
///             Some(web) => Err(format!("the status is behind: {web}")),
///             None => Ok(()),
///         }
///     })
///     .seeds(0..20)
///     .run();
/// ```
///
/// Each seed stands for a script of steps: objects `a` and `b` are created, edited, deleted and made
/// again, among [faults](Fault). A script that fails is shrunk, and printed with the operator's writes.
///
/// `S` is whatever lies outside the cluster, such as a mock of a payment service. Each script gets a
/// new one, which outlasts the operator's restarts. It is usually an `Arc<Mutex<…>>`, or `()`.
///
/// # Limits
/// - It starts runtimes of its own, so call it from a plain `#[test]`, not from `#[tokio::test]`.
/// - Only tokio's clock is driven. The operator must not wait for real I/O, and a script repeats
///   only as far as the operator's own choices do.
/// - The server checks no schema, fills in no defaults and runs no controller but the garbage
///   collector. An apply or a strategic merge replaces whole lists, and managers never conflict.
///   A request that it does not know fails the run, by name. For the rest, use a [`Cluster`](crate::Cluster).
#[must_use]
pub struct Simulation<S = ()> {
    primary: ApiResource,
    template: Value,
    operator: Operator<S>,
    given: Vec<(ApiResource, Value)>,
    edits: Vec<(String, Value)>,
    without: Vec<Fault>,
    always: Vec<Check<S>>,
    at_rest: Vec<Check<S>>,
    rest: Duration,
    seeds: Range<u64>,
    /// The real time for which an operator may keep the clock from moving.
    patience: Duration,
}

impl<S: Default + Clone> Simulation<S> {
    /// A simulation whose scripts make objects of the kind `primary`, each from `template`.
    ///
    /// The template needs no name, `apiVersion` or `kind`. Its namespace is `default` unless it names
    /// one; for a kind of cluster scope, name `""`. `operator` is called at each start, and must run
    /// until it is dropped.
    ///
    /// # Panics
    /// If `template` is not a JSON object.
    pub fn new<F>(
        primary: ApiResource,
        template: Value,
        operator: impl Fn(Client, S) -> F + 'static,
    ) -> Self
    where
        F: Future<Output: Debug> + 'static,
    {
        assert!(template.is_object(), "the template must be a JSON object, not {template}");
        let operator = move |client, state| {
            operator(client, state).map(|end| format!("{end:?}")).boxed_local()
        };
        Self {
            primary,
            template,
            operator: Box::new(operator),
            given: Vec::new(),
            edits: Vec::new(),
            without: Vec::new(),
            always: Vec::new(),
            at_rest: Vec::new(),
            rest: Duration::from_secs(600),
            seeds: 0..200,
            patience: Duration::from_secs(60),
        }
    }

    /// Adds an edit that scripts may make: a merge patch, which may change the status too.
    ///
    /// An edit that changes nothing causes no event, so give at least two values for each field.
    ///
    /// # Panics
    /// If `name` is not one word, or is taken, or if `patch` is not a JSON object.
    pub fn edit(mut self, name: &str, patch: Value) -> Self {
        let is_word = !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || c == ';');
        assert!(is_word, "an edit's name must be one word, not {name:?}");
        assert!(self.edits.iter().all(|edit| edit.0 != name), "two edits are called {name:?}");
        assert!(patch.is_object(), "the edit {name:?} must be a JSON object, not {patch}");
        self.edits.push((name.into(), patch));
        self
    }

    /// Adds an object that is there from the start, such as a Secret that the operator reads. Its
    /// namespace follows the same rule as the template's.
    ///
    /// # Panics
    /// If it has no `metadata.name`.
    pub fn given(mut self, resource: ApiResource, object: Value) -> Self {
        assert!(
            object["metadata"]["name"].is_string(),
            "a given object needs a metadata.name: {object}"
        );
        self.given.push((resource, object));
        self
    }

    /// Leaves a fault out of the random scripts, because your operator does not claim to survive it.
    pub fn without(mut self, fault: Fault) -> Self {
        self.without.push(fault);
        self
    }

    /// Adds something that must hold after each step, and after each of the operator's writes.
    ///
    /// ```
    /// # fn test(simulation: keyq_testkit::Simulation) {
    /// simulation
    ///     .always(|world, ()| match world.get("Secret", "root-key") {
    ///         Some(_) => Ok(()),
    ///         None => Err("the operator deleted the root key".into()),
    ///     })
    ///     .run();
    /// # }
    /// ```
    pub fn always(mut self, check: impl Fn(&World, &S) -> Result<(), String> + 'static) -> Self {
        self.always.push(Box::new(check));
        self
    }

    /// Adds something that must hold at the end, once the faults are over and the operator has had
    /// [time](Self::time_to_rest) to catch up.
    pub fn at_rest(mut self, check: impl Fn(&World, &S) -> Result<(), String> + 'static) -> Self {
        self.at_rest.push(Box::new(check));
        self
    }

    /// How long the operator gets to catch up, on the driven clock. The default is ten minutes.
    ///
    /// A periodic requeue or resync hides work that was lost. Choose a time below its period to see that.
    pub fn time_to_rest(self, rest: Duration) -> Self {
        Self { rest, ..self }
    }

    /// One script is run for each seed. The default is `0..200`.
    pub fn seeds(self, seeds: Range<u64>) -> Self {
        Self { seeds, ..self }
    }

    /// Runs the scripts.
    ///
    /// # Panics
    /// With the report, if a check fails, or if the operator ends, panics or never comes to rest.
    #[track_caller]
    pub fn run(&self) {
        assert_none(self.find());
    }

    /// Runs the scripts, and returns the first fault, shrunk.
    ///
    /// ```
    /// # fn test(buggy: keyq_testkit::Simulation, fixed: keyq_testkit::Simulation) {
    /// let finding = buggy.without(keyq_testkit::Fault::Restarts).find().expect("it has a bug");
    /// fixed.replay(finding.script().unwrap());
    /// # }
    /// ```
    ///
    /// # Panics
    /// Inside a tokio runtime.
    pub fn find(&self) -> Option<Finding> {
        self.seeds.clone().find_map(|seed| self.shrunk(&script::bytes(seed)))
    }

    /// Runs one script, as a report prints it: `create a; edit a scale; restart`. Keep a script that
    /// once failed as a test of its own.
    ///
    /// # Panics
    /// As [`run`](Self::run) does, and if a step is unknown.
    #[track_caller]
    pub fn replay(&self, script: &str) {
        let steps =
            script::parse(script, &self.edits).unwrap_or_else(|problem| panic!("{problem}"));
        assert_none(run::play(self, &steps).err().map(|failure| failure.finding(&steps)));
    }

    /// Runs the one script that `bytes` stand for. Call it from a fuzz target.
    ///
    /// # Panics
    /// As [`run`](Self::run) does.
    #[track_caller]
    pub fn fuzz(&self, bytes: &[u8]) {
        assert_none(self.shrunk(bytes));
    }

    fn shrunk(&self, bytes: &[u8]) -> Option<Finding> {
        let steps: Vec<Step> = script::decode(bytes, &self.edits, &self.without);
        let failure = run::play(self, &steps).err()?;
        let (steps, failure) = shrink::shrink(steps, failure, |steps| run::play(self, steps).err());
        Some(failure.finding(&steps))
    }
}

impl<S> Debug for Simulation<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("primary", &self.primary.kind).finish_non_exhaustive()
    }
}

#[cfg(test)]
#[test]
fn an_operator_that_spins_is_reported_and_not_waited_for() {
    let spin = async |_, ()| {
        loop {
            tokio::task::yield_now().await;
        }
    };
    let simulation =
        Simulation::new::<_>(crate::custom_resource("Web"), serde_json::json!({}), spin);
    let finding = Simulation { patience: Duration::from_millis(50), ..simulation }.find().unwrap();
    assert!(finding.to_string().contains("never waits"), "{finding}");
}
