//! One runtime's half of a scene: a namespace, the operator in it, and what that has seen.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use futures::{
    channel::{mpsc, oneshot},
    future::BoxFuture,
};
use k8s_openapi::{
    NamespaceResourceScope,
    api::{
        core::v1::{ConfigMap, Secret, ServiceAccount},
        rbac::v1::{Role, RoleBinding},
    },
};
use keyq_testkit::{Cluster, Objects, PATIENCE, custom_resource, wait_until};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{ApiResource, DynamicObject, Patch, PatchParams},
    runtime::reflector::ObjectRef,
};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::scene::Style;

/// The name of the objects that [`Side::settle`] writes.
pub const BARRIER: &str = "barrier";
/// A timer of this length fires after every retry or deferral that was set before it.
const LAST_TIMER: Duration = Duration::from_millis(100);

pub type Facts = BTreeMap<String, String>;
pub type Operator = fn(Arc<Context>, Inputs) -> BoxFuture<'static, ()>;

pub struct Inputs {
    pub stop: oneshot::Receiver<()>,
    pub wake_all: mpsc::UnboundedReceiver<()>,
}

pub struct Context {
    /// It may do anything but read Services.
    pub client: Client,
    pub namespace: String,
    pub webs: ApiResource,
    pub absent: ApiResource,
    pub style: Style,
    log: Mutex<Log>,
}

impl Context {
    pub fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap()
    }

    pub fn api<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    pub fn web_api(&self) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), &self.namespace, &self.webs)
    }

    pub fn reference(&self, name: &str) -> ObjectRef<DynamicObject> {
        ObjectRef::new_with(name, self.webs.clone()).within(&self.namespace)
    }
}

/// How often an object runs depends on races in either runtime. So a fact is the last of its kind, or a count that no
/// race can change.
#[derive(Default)]
pub struct Log {
    pub not_found: HashSet<String>,
    pub refusals: BTreeSet<u16>,
    facts: Facts,
    running: HashSet<String>,
    /// Grows as each run begins and ends.
    activity: usize,
    attempts: HashMap<String, u64>,
    barriers: HashMap<String, Instant>,
    passed: String,
}

impl Log {
    pub fn saw(&mut self, what: String, value: impl ToString) {
        self.facts.insert(what, value.to_string());
    }

    pub fn begin(&mut self, name: &str) {
        self.activity += 1;
        self.saw(format!("ran {name}"), "");
        if !self.running.insert(name.into()) {
            self.saw("error".into(), format!("{name} ran twice at once"));
        }
    }

    pub fn end(&mut self, name: &str) {
        self.activity += 1;
        self.running.remove(name);
    }

    pub fn failed(&mut self, name: &str) {
        self.facts.entry(format!("failed {name}")).or_default().push('x');
    }

    pub fn mapped(&mut self, setting: &ConfigMap) {
        let calls = self.facts.entry(format!("mapped {}", setting.name_any())).or_default();
        *calls += &format!("{:?}; ", setting.data);
    }

    /// How often this generation has been tried before.
    pub fn attempt(&mut self, web: &DynamicObject) -> u64 {
        let tried =
            self.attempts.entry(format!("{:?}", (web.uid(), web.metadata.generation))).or_default();
        std::mem::replace(tried, *tried + 1)
    }

    /// The requeue that barrier `n` still needs.
    pub fn barrier(&mut self, n: &Value) -> Option<Duration> {
        if self.barriers.entry(n.to_string()).or_insert_with(Instant::now).elapsed() < LAST_TIMER {
            return Some(LAST_TIMER);
        }
        self.passed = n.to_string();
        None
    }
}

pub struct Side {
    pub context: Arc<Context>,
    pub webs: Objects,
    cluster: Cluster,
    operator: Operator,
    running: Option<(oneshot::Sender<()>, mpsc::UnboundedSender<()>, JoinHandle<()>)>,
    barriers: u64,
}

impl Side {
    pub async fn new(
        cluster: &Cluster,
        webs: &ApiResource,
        style: Style,
        operator: Operator,
    ) -> Self {
        let (namespace, absent) = (cluster.namespace().await, custom_resource("Absent"));
        let mut config = cluster.config();
        config.auth_info.impersonate = Some(namespace.clone());
        let rules = json!([
            {"apiGroups": [""], "resources": ["configmaps", "secrets", "serviceaccounts"], "verbs": ["*"]},
            {"apiGroups": [webs.group, absent.group], "resources": ["*"], "verbs": ["*"]},
        ]);
        let binding = json!({"roleRef": {"kind": "Role", "name": "web"}, "subjects": [{"kind": "User", "name": namespace}]});
        let (client, log) = (config.try_into().unwrap(), Mutex::default());
        let side = Self {
            webs: cluster.api(&namespace, webs),
            context: Arc::new(Context {
                client,
                namespace,
                webs: webs.clone(),
                absent,
                style,
                log,
            }),
            cluster: cluster.clone(),
            operator,
            running: None,
            barriers: 0,
        };
        side.apply::<Role>("web", json!({"rules": rules})).await;
        side.apply::<RoleBinding>("web", binding).await;
        wait_until("the role is in force", async || {
            side.context.web_api().get_opt(BARRIER).await.is_ok()
        })
        .await;
        side.webs.put(BARRIER, json!({"spec": {"n": 0}})).await;
        side
    }

    pub fn objects<K: Resource<DynamicType = ()>>(&self) -> Objects {
        self.cluster.api(&self.context.namespace, &ApiResource::erase::<K>(&()))
    }

    /// Creates or replaces an object.
    pub async fn apply<K: Resource<DynamicType = ()>>(&self, name: &str, mut body: Value) {
        (body["apiVersion"], body["kind"]) = (json!(K::api_version(&())), json!(K::kind(&())));
        body["metadata"]["name"] = json!(name);
        let params = PatchParams::apply("test").force();
        self.objects::<K>().patch(name, &params, &Patch::Apply(body)).await.unwrap();
    }

    pub fn owned_by(&self, name: &str, uid: &str) -> Value {
        let ApiResource { api_version, kind, .. } = &self.context.webs;
        json!({"metadata": {"ownerReferences": [{"apiVersion": api_version, "kind": kind, "name": name, "uid": uid}]}})
    }

    pub async fn start(&mut self) {
        let ((stopper, stop), (waker, wake_all)) = (oneshot::channel(), mpsc::unbounded());
        let task = tokio::spawn((self.operator)(self.context.clone(), Inputs { stop, wake_all }));
        self.running = Some((stopper, waker, task));
        self.flush_webs().await;
    }

    pub async fn stop(&mut self) {
        let (stopper, _waker, task) = self.running.take().unwrap();
        drop(stopper);
        tokio::time::timeout(PATIENCE, task).await.unwrap().unwrap();
    }

    pub fn wake_all(&self) {
        self.running.as_ref().unwrap().1.unbounded_send(()).unwrap();
    }

    /// Waits until the operator is at rest, and gives what it has seen since the last call and all that it has written.
    ///
    /// Each watch keeps its order. So if a write has gone through every watch while nothing ran, nothing is left to run.
    pub async fn settle(&mut self) -> Facts {
        let began = Instant::now();
        loop {
            assert!(began.elapsed() < PATIENCE, "it never comes to rest");
            let before = self.context.log().activity;
            self.flush_related().await;
            self.flush_webs().await;
            let log = self.context.log();
            if log.activity == before && log.running.is_empty() {
                break;
            }
        }
        let mut facts = std::mem::take(&mut self.context.log().facts);
        let (all, secrets) = (Default::default(), self.objects::<Secret>());
        let (webs, secrets) = tokio::join!(self.webs.list(&all), secrets.list(&all));
        for object in
            webs.unwrap().into_iter().chain(secrets.unwrap()).filter(|it| it.name_any() != BARRIER)
        {
            let owners: Vec<_> =
                object.owner_references().iter().map(|owner| &owner.name).collect();
            let written = json!([object.finalizers(), owners, object.data]);
            let kind = if object.data["spec"].is_null() { "secret" } else { "web" };
            facts.insert(format!("wrote {kind} {}", object.name_any()), written.to_string());
        }
        facts
    }

    /// Both runtimes report a trigger for a Web that does not exist.
    async fn flush_related(&self) {
        let names = ["owns", "watches", "stream"].map(|input| format!("{input}-{}", self.barriers));
        let wake = |name| json!({"metadata": {"annotations": {"wake": name}}});
        tokio::join!(
            self.apply::<Secret>(BARRIER, self.owned_by(&names[0], "none")),
            self.apply::<ConfigMap>(BARRIER, wake(&names[1])),
            self.apply::<ServiceAccount>(BARRIER, wake(&names[2])),
        );
        let arrived = async || names.iter().all(|name| self.context.log().not_found.contains(name));
        wait_until("each related watch has brought its barrier", arrived).await;
    }

    async fn flush_webs(&mut self) {
        self.barriers += 1;
        self.webs.edit(BARRIER, json!({"spec": {"n": self.barriers}})).await;
        wait_until("the barrier has run", async || {
            self.context.log().passed == self.barriers.to_string()
        })
        .await;
    }
}
