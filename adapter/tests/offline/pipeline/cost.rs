//! What an event costs in allocations, and that nothing is kept for ever.

use allocation_counter::measure;
use keyq_kube::{
    Action, Facts, Gate, KeyFrom, OutcomeKind, Pipeline, PipelineBuilder, PreReconcile, Sentinel,
    Target, Watch, informer::Source, object::Path,
};
use serde_json::json;

use super::rig::*;

fn bare(builder: PipelineBuilder) -> (Server, Pipeline) {
    let server = Server::default();
    let pipeline = builder.observer(|_| {}).build(server.cache.store()).unwrap();
    (server, pipeline)
}

fn drain(pipeline: &Pipeline) {
    while pipeline.step(|_| Ok(Action::done())) {}
}

#[test]
fn an_event_that_is_filtered_or_coalesced_allocates_nothing() {
    let scaled = Sentinel::changed("scaled", Path::parse("spec.replicas").unwrap());
    let gate =
        Gate::new().sentinels(["generationChanged", "scaled"]).when(field_is("spec.on", "true"));
    let watch = Watch::new(Source::kind("v1", "ConfigMap")).key_from(KeyFrom::Label("web".into()));
    let builder = webs().pre_reconcile(both().sentinel(scaled).enqueue_gate(gate)).watch(watch);
    let (mut server, pipeline) =
        bare(builder.allowed_namespaces(["sh*"]).target("other", Target::new()).max_depth(9));
    pipeline.primary(&server.put("a", json!({"spec": {"on": true}})));
    let spec = server.put("a", json!({"spec": {"replicas": 2}}));
    let status = server.put("a", json!({"status": {"x": 1}}));
    let watched = Server::default().put("x", label("web", "a"));
    let feed = |times| {
        for _ in 0..times {
            pipeline.primary(&spec);
            pipeline.primary(&status);
            pipeline.secondary(0, &watched);
        }
    };
    feed(100);
    assert_eq!(measure(|| feed(1000)).count_total, 0);
    let counters = pipeline.counters();
    assert_eq!(
        (counters.total(OutcomeKind::Filtered), counters.total(OutcomeKind::Coalesced)),
        (1100, 2200)
    );
}

#[test]
fn an_event_that_is_reconciled_allocates_next_to_nothing() {
    for pre in [PreReconcile::new(), both(), aware()] {
        let (mut server, pipeline) = bare(webs().pre_reconcile(pre));
        server.put("a", json!({}));
        let update = server.put("a", json!({"spec": {}}));
        let cycle = |times| {
            for _ in 0..times {
                pipeline.primary(&update);
                drain(&pipeline);
            }
        };
        cycle(1000);
        // The queue's segments, each of which serves many items.
        let allocations = measure(|| cycle(10_000)).count_total;
        assert!(allocations < 200, "{allocations}");
    }
}

#[test]
fn deleted_objects_are_let_go() {
    let shut = Gate::new().when(|_: &Facts| false);
    let cases = [
        (both(), OutcomeKind::Reconciled),
        (aware(), OutcomeKind::Reconciled),
        (both().enqueue_gate(shut.clone()), OutcomeKind::Filtered),
        (aware().reconcile_gate(shut), OutcomeKind::Gated),
    ];
    for (pre, create_ends) in cases {
        let (mut server, pipeline) = bare(webs().pre_reconcile(pre).reconcile_gone(true));
        let handler = pipeline.handlers().remove(0);
        server.cache.on_leaving(move |last| handler.leaving(last));
        let ballast = json!({"data": "x".repeat(4000)});
        let mut churn = |names: std::ops::Range<u32>| {
            for name in names.map(|name| name.to_string()) {
                pipeline.primary(&server.put(&name, ballast.clone()));
                drain(&pipeline);
                pipeline.primary(&server.remove(&name));
                drain(&pipeline);
            }
        };
        churn(0..50);
        // A cache frees what it removes in batches, so some of it is always still there.
        let kept = measure(|| churn(50..300)).bytes_current;
        assert!(kept < 400_000, "{kept} bytes of 1,000,000");
        assert!(pipeline.counters().total(create_ends) >= 300);
    }
}
