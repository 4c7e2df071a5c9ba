//! One pipeline takes up where another left off (guarantee 32).

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use keyq_kube::{
    Action, Failure, Grade, Pipeline, PipelineBuilder, PreReconcile, Progress, Request, Sentinel,
    informer::{Informers, Source},
    object::Path,
};
use keyq_testkit::{Call, Cluster, Objects, Proxy, refusal, wait_for, wait_until};
use kube::{ResourceExt, core::ApiResource, runtime::watcher};
use serde_json::json;
use tokio::task::JoinHandle;

struct Shop {
    cluster: Cluster,
    proxy: Proxy,
    resource: ApiResource,
    source: Source,
    webs: Objects,
}

/// A running pipeline, which notes each run as `NAME CAUSE FROM>TO`. It fails every step to `bad`, if it is `fussy`.
struct Process {
    pipeline: Pipeline,
    runs: Arc<Mutex<Vec<(String, Request)>>>,
    task: JoinHandle<keyq_kube::Stopped>,
}

impl Shop {
    /// With the objects `a` and `b`, in phase `p`.
    async fn open() -> Option<Self> {
        let cluster = Cluster::shared().await?;
        let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Web").await);
        let (webs, proxy) = (cluster.api(&namespace, &resource), Proxy::new(&cluster));
        for name in ["a", "b"] {
            webs.put(name, json!({"spec": {"phase": "p"}})).await;
        }
        let source = Source::new(resource.clone()).namespace(&namespace);
        Some(Self { cluster, proxy, resource, source, webs })
    }

    /// Gives the new version.
    async fn step(&self, name: &str, phase: &str) -> u64 {
        let web = self.webs.edit(name, json!({"spec": {"phase": phase}})).await;
        web.resource_version().unwrap().parse().unwrap()
    }

    /// `b` is in part 1, and the rest in part 0.
    fn builder(&self, event_aware: bool) -> PipelineBuilder {
        let phase = Sentinel::changed("phase", Path::parse("spec.phase").unwrap()).capture();
        Pipeline::builder("web", self.source.clone())
            .pre_reconcile(PreReconcile::new().sentinel(phase).event_aware(event_aware))
            .reconcile_gone(true)
            .resumable(2, |key| key.ends_with("/b").into())
    }

    fn start(&self, builder: PipelineBuilder, fussy: bool) -> Process {
        let pipeline = builder.connect(&Informers::new(self.proxy.client())).unwrap();
        let runs = Arc::<Mutex<Vec<_>>>::default();
        let (running, noted) = (pipeline.clone(), runs.clone());
        let reconcile = move |request: Request| {
            let [from, to] = ["phase.from", "phase.to"].map(|it| request.sentinels().get(it));
            let step = from.zip(to).map(|(from, to)| format!(" {from}>{to}")).unwrap_or_default();
            let words = format!("{} {}{step}", request.object().name(), request.cause());
            noted.lock().unwrap().push((words, request.clone()));
            let fails = fussy && to == Some("bad");
            async move { if fails { Err(Failure::from("bad")) } else { Ok(Action::done()) } }
        };
        Process { pipeline, runs, task: tokio::spawn(async move { running.run(reconcile).await }) }
    }

    /// The mark of part 0 that a process leaves after its first list.
    async fn first_mark(&self, event_aware: bool) -> String {
        let first = self.start(self.builder(event_aware), false);
        let progress = first.pipeline.resume(0, None).await;
        assert_eq!(
            (progress.grade(), progress.shortfall()),
            (Grade::List, Some("there is no mark"))
        );
        first.stop().await;
        progress.mark().unwrap()
    }
}

impl Process {
    fn of(&self, name: &str) -> Vec<String> {
        let runs = self.runs.lock().unwrap();
        let words =
            runs.iter().filter_map(|(words, _)| words.strip_prefix(name)?.strip_prefix(' '));
        words.map(Into::into).collect()
    }

    /// Waits for exactly these runs of one object.
    async fn runs(&self, name: &str, expected: &[&str]) {
        wait_until(&format!("{name} has run {expected:?}"), async || {
            let stats = self.pipeline.queue_stats();
            self.of(name).len() >= expected.len() && stats.pending + stats.running == 0
        })
        .await;
        assert_eq!(self.of(name), expected);
    }

    async fn name_of(&self, wanted: &str) -> String {
        wait_for(wanted, async || {
            let runs = self.runs.lock().unwrap();
            Some(runs.iter().find(|(words, _)| words == wanted)?.1.event_name()?.to_string())
        })
        .await
    }

    async fn stop(self) {
        self.pipeline.shutdown(Duration::from_secs(60));
        self.task.await.unwrap();
    }
}

fn version(progress: &Progress) -> u64 {
    progress.mark().unwrap().split('@').next().unwrap().parse().unwrap()
}

#[tokio::test]
async fn each_edit_and_deletion_that_was_missed_runs_in_order_and_before_later_ones() {
    let Some(shop) = Shop::open().await else { return };
    let mark = shop.first_mark(true).await;
    shop.step("a", "q").await;
    shop.step("a", "p").await;
    shop.webs.remove("a").await;
    shop.webs.put("a", json!({"spec": {"phase": "x"}})).await;
    shop.webs.put("brief", json!({"spec": {"phase": "p"}})).await;
    shop.step("brief", "q").await;
    shop.webs.remove("brief").await;
    shop.step("b", "q").await;

    let next = shop.start(shop.builder(true), false);
    let is_exact = |call: &Call| call.parameter("resourceVersionMatch") == Some("Exact");
    let slow = shop.proxy.hold(is_exact);
    let (progress, ()) = tokio::join!(next.pipeline.resume(0, Some(&mark)), async {
        // This edit comes while the history is being read.
        wait_until("the past is asked for", async || !shop.proxy.calls(is_exact).is_empty()).await;
        shop.step("a", "y").await;
        let heard = async || next.pipeline.informers()[0].stats().events > 0;
        wait_until("the watch has it", heard).await;
        drop(slow);
    });
    assert_eq!((progress.grade(), progress.shortfall()), (Grade::Events, None));
    let last = shop.step("a", "z").await;
    next.runs("a", &["update p>q", "update q>p", "delete", "create", "update x>y", "update y>z"])
        .await;
    next.runs("brief", &["create", "update p>q", "delete"]).await;
    assert_eq!(next.of("b"), [""; 0], "its part was not resumed");
    wait_until("the mark has passed them", async || version(&progress) >= last).await;
}

#[tokio::test]
async fn an_event_that_fails_holds_the_mark_and_comes_again_under_the_same_name() {
    let Some(shop) = Shop::open().await else { return };
    let first = shop.start(shop.builder(true), true);
    let (of_a, of_b) = tokio::join!(first.pipeline.resume(0, None), first.pipeline.resume(1, None));
    let done = shop.step("a", "q").await;
    let bad = shop.step("a", "bad").await;
    shop.step("a", "r").await;
    let other = shop.step("b", "q").await;
    let name = first.name_of("a update q>bad").await;
    assert!(name.ends_with(&format!("-update-{bad}")), "{name}");
    wait_until("the other part has moved on", async || version(&of_b) >= other).await;
    assert!((done..bad).contains(&version(&of_a)));
    // The shutdown gives the failing event up, and runs the one behind it.
    first.stop().await;
    assert!((done..bad).contains(&version(&of_a)));
    shop.step("b", "r").await;

    let next = shop.start(shop.builder(true), false);
    let marks = [of_a.mark(), of_b.mark()];
    let resume = |part: usize| next.pipeline.resume(part, marks[part].as_deref());
    let _both = tokio::join!(resume(0), resume(1));
    next.runs("a", &["create", "update q>bad", "update bad>r"]).await;
    next.runs("b", &["create", "update q>r"]).await;
    assert_eq!(next.name_of("a update q>bad").await, name);
}

#[tokio::test]
async fn a_part_that_is_let_go_of_and_taken_again_runs_what_was_pending_once_and_in_order() {
    let Some(shop) = Shop::open().await else { return };
    let slow = shop.builder(true).debounce(Duration::from_secs(3600), Duration::from_secs(3600));
    let mut process = shop.start(slow, false);
    let progress = process.pipeline.resume(0, None).await;
    shop.step("a", "q").await;
    wait_until("it is pending", async || process.pipeline.queue_stats().pending == 2).await;
    progress.close();
    shop.step("a", "r").await;
    process.pipeline.catch_up().await;
    let _again = process.pipeline.resume(0, progress.mark().as_deref()).await;
    // A shutdown ends the debounce.
    process.pipeline.shutdown(Duration::from_secs(60));
    (&mut process.task).await.unwrap();
    assert_eq!(process.of("a"), ["create", "create", "update p>q", "update q>r"]);
}

#[tokio::test]
async fn a_coalescing_controller_gets_the_deletion_and_the_last_sentinels() {
    let Some(shop) = Shop::open().await else { return };
    shop.webs.put("c", json!({"spec": {"phase": "p"}})).await;
    let mark = shop.first_mark(false).await;
    shop.webs.remove("c").await;
    shop.step("a", "q").await;
    shop.step("a", "r").await;
    let next = shop.start(shop.builder(false), false);
    let _progress = next.pipeline.resume(0, Some(&mark)).await;
    next.runs("a", &["create q>r"]).await;
    next.runs("c", &["delete"]).await;
}

#[tokio::test]
async fn where_history_is_gone_it_falls_to_the_next_grade_and_says_why() {
    let Some(shop) = Shop::open().await else { return };
    shop.webs.put("c", json!({"spec": {"phase": "p"}})).await;
    let mark = shop.first_mark(true).await;
    shop.cluster.namespace().await;
    shop.webs.remove("c").await;
    shop.step("a", "q").await;
    shop.step("a", "r").await;
    let at = mark.split('@').next().unwrap().to_owned();
    let from_mark = move |call: &Call| call.parameter("resourceVersion") == Some(&at);

    let (lists, watches) = (from_mark.clone(), from_mark.clone());
    let gone = || refusal(410, "too old resource version");

    // The mark of a quiet kind can be too old to list at, while its events are all there.
    let compacted = shop.proxy.answer(gone(), move |call| !call.is_watch() && lists(call));
    let first = shop.start(shop.builder(true), false);
    let progress = first.pipeline.resume(0, Some(&mark)).await;
    assert_eq!(progress.grade(), Grade::Events);
    first.runs("a", &["create", "update p>q", "update q>r"]).await;
    drop(compacted);

    let _no_events = shop.proxy.answer(gone(), move |call| call.is_watch() && watches(call));
    let second = shop.start(shop.builder(true), false);
    let progress = second.pipeline.resume(0, Some(&mark)).await;
    assert_eq!(progress.grade(), Grade::Changes);
    assert!(progress.shortfall().unwrap().contains("too old"));
    second.runs("a", &["create", "update p>r"]).await;
    second.runs("c", &["delete"]).await;

    let _no_list = shop.proxy.answer(gone(), from_mark);
    let third = shop.start(shop.builder(true), false);
    assert_eq!(third.pipeline.resume(0, Some(&mark)).await.grade(), Grade::List);
    let counts: Vec<_> = third.pipeline.counters().resumes().collect();
    assert_eq!(counts, [(Grade::Events, 0), (Grade::Changes, 0), (Grade::List, 1)]);
}

#[tokio::test]
async fn a_mark_for_other_settings_or_from_the_future_is_not_trusted_and_all_converges() {
    let Some(shop) = Shop::open().await else { return };
    let mark = shop.first_mark(true).await;
    shop.step("a", "q").await;
    let (future, usual) = (format!("99999{mark}"), || shop.builder(true));
    for (builder, mark, why) in [
        (usual().revision("2"), &*mark, "another configuration"),
        (shop.builder(false), &mark, "another configuration"),
        (usual().restricted_namespaces(["x"]), &mark, "another configuration"),
        (usual().primary_with(|source| source.labels("!x")), &mark, "selector"),
        (usual(), &future, "future"),
        (usual(), "0@", "cannot be read"),
    ] {
        let next = shop.start(builder, false);
        let progress = next.pipeline.resume(0, Some(mark)).await;
        assert_eq!(progress.grade(), Grade::List);
        assert!(progress.shortfall().unwrap().contains(why), "{why}");
        next.runs("a", &["create"]).await;
    }
}

#[tokio::test]
async fn bookmarks_move_the_mark_of_a_watch_in_which_nothing_happens() {
    let Some(shop) = Shop::open().await else { return };
    // The server sends a bookmark shortly before it ends a watch.
    let brief = |source: Source| source.config(watcher::Config::default().timeout(3));
    let process = shop.start(shop.builder(true).primary_with(brief), false);
    let progress = process.pipeline.resume(0, None).await;
    let before = version(&progress);
    let elsewhere = shop.cluster.api(&shop.cluster.namespace().await, &shop.resource);
    elsewhere.put("a", json!({})).await;
    wait_until("the mark has moved", async || version(&progress) > before).await;
}
