use std::time::Duration;

use keyq_kube::{
    Backoff, Behaviour, Builtin, Conditions, Gate, PipelineBuilder, PreReconcile, Sentinel, Shed,
    Target, Watch,
    gate::sentinel_test,
    informer::{Cache, Informers, Source},
};

use super::rig::*;
use crate::informer::stand_in::StandIn;

fn maps() -> Watch {
    Watch::new(Source::kind("v1", "ConfigMap"))
}

#[test]
fn settings_that_cannot_run_are_refused_with_their_place_and_cause() {
    let typo = || Gate::new().sentinels(["typo"]);
    let deep = |behaviour| webs().max_depth(5).behaviour(behaviour);
    let on_typo = Shed::drop().conditions(Conditions::new().or(sentinel_test(["typo"], |_| true)));
    let many = (0..65).fold(PreReconcile::new(), |pre, n| {
        pre.sentinel(Sentinel::custom(format!("s{n}"), |_, _| true))
    });
    let forgetful = PreReconcile::new().reconcile_gate(Gate::new().sentinels(["labelsChanged"]));
    let cases: [(PipelineBuilder, &str); _] = [
        (webs().max_per_resource(0), "max_per_resource must be above 0"),
        (webs().max_workers_per_group(2), "needs fair_by"),
        (webs().fair_by(keyq_kube::FairBy::Namespace).max_workers_per_group(0), "above 0"),
        (webs().batch(0), "from 1 to 1000"),
        (webs().batch(1001), "from 1 to 1000"),
        (webs().workers(0), "at least one worker"),
        (webs().resync(Duration::ZERO), "resync period"),
        (webs().timeout(Duration::ZERO), "timeout"),
        (webs().max_per_second(0.0), "rate"),
        (webs().max_per_second(f64::NAN), "rate"),
        (webs().max_per_second(1e-300), "rate"),
        (webs().retry_backoff(Backoff::default().jitter(2.0)), "jitter"),
        (webs().behaviour(Behaviour::new()), "maximum depth above 0"),
        (deep(Behaviour::new().on_threshold(0, Shed::drop())), "1 to 100"),
        (deep(Behaviour::new().on_threshold(101, Shed::drop())), "1 to 100"),
        (deep(Behaviour::new().on_threshold(50, Shed::wait())), "only the limit can wait"),
        (
            deep(Behaviour::new().on_limit(on_typo)),
            r#"behaviour: the sentinel "typo" is not declared"#,
        ),
        (webs().pre_reconcile(both().enqueue_gate(typo())), r#"enqueue gate: the sentinel "typo""#),
        (webs().pre_reconcile(both().sentinel(Builtin::LabelsChanged)), "declared twice"),
        (webs().pre_reconcile(many), "the most is 64"),
        (webs().watch(maps().gate(typo())), "ConfigMap"),
        (
            webs().target("t", Target::new()).target("t", Target::new()),
            r#"target "t" is declared twice"#,
        ),
        (
            webs().pre_reconcile(both()).target("t", Target::new().pre_reconcile(forgetful)),
            r#"target "t": reconcile gate: the sentinel "labelsChanged""#,
        ),
    ];
    for (builder, expected) in cases {
        let error = builder.build(Cache::new().store()).unwrap_err().to_string();
        assert!(error.starts_with(r#"controller "web": "#) && error.contains(expected), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_largest_durations_and_depths_are_taken() {
    let builder = webs()
        .resync(Duration::MAX)
        .timeout(Duration::MAX)
        .max_per_second(f64::MAX)
        .max_depth(usize::MAX)
        .behaviour(Behaviour::new().on_threshold(99, Shed::drop()));
    let mut rig = Rig::new(builder);
    rig.create("a");
    rig.spawn(|request| async {
        take_a_second(request).await.map(|_| keyq_kube::Action::requeue(Duration::MAX))
    });
    tokio::time::sleep(100 * HOUR).await;
    assert_eq!(rig.lines.take(), ["reconciled a create"]);
}

#[tokio::test]
async fn controllers_share_their_watches_unless_one_waits_and_a_dropped_one_lets_go() {
    let informers = Informers::new(StandIn::new().1);
    let connect = |builder: PipelineBuilder| builder.watch(maps()).connect(&informers).unwrap();
    let sharing = [connect(webs()), connect(webs())];
    assert_eq!(informers.all().len(), 2);
    let waiting = connect(webs().max_depth(1).behaviour(Behaviour::new().on_limit(Shed::wait())));
    assert_eq!(informers.all().len(), 4);
    drop((sharing, waiting));
    assert_eq!(informers.all().len(), 0);
}
