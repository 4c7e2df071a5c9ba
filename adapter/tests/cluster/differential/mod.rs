//! One operator source, on kube-runtime and on keyq. Both go through the same seeded scenes, and after each step they
//! must have seen and written the same. `KEYQ_SEEDS=100..108` picks other scenes.

mod scene;
mod side;

use futures::future::join_all;
use keyq_testkit::{Cluster, wait_until};
use kube::api::ApiResource;
use scene::{Scene, Step, Style};
use side::{Facts, Side};

mod on_kube {
    use kube::runtime;
    include!("operator.rs");
}

mod on_keyq {
    use keyq_kube::runtime;
    include!("operator.rs");
}

#[tokio::test]
async fn both_runtimes_see_and_write_the_same_in_random_scenes() {
    let Some(cluster) = Cluster::shared().await else { return };
    let webs = cluster.install_crd("Web").await;
    let seeds = std::env::var("KEYQ_SEEDS").unwrap_or("0..4".into());
    let (first, end) = seeds.split_once("..").expect("KEYQ_SEEDS should be like 0..4");
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).collect();
    for seeds in seeds.chunks(4) {
        join_all(seeds.iter().map(|&seed| play(&cluster, &webs, seed))).await;
    }
}

async fn play(cluster: &Cluster, webs: &ApiResource, seed: u64) {
    let Scene { style, steps } = Scene::new(seed);
    let (mut kube, mut keyq) = tokio::join!(
        Side::new(cluster, webs, style, on_kube::run),
        Side::new(cluster, webs, style, on_keyq::run)
    );
    for step in [None].into_iter().chain(steps.iter().map(Some)) {
        let take = async |side: &mut Side| {
            match step {
                Some(step) => step.take(side).await,
                None => {
                    Scene::set_up(side).await;
                    side.start().await;
                }
            }
            side.settle().await
        };
        let (expected, mut got) = tokio::join!(take(&mut kube), take(&mut keyq));
        let place = format!("seed {seed}, {style:?}, at {step:?} of {steps:?}");
        assert!(excuse(step, style, &mut got), "a listed difference is gone: {place}");
        let differs = |what: &&String| expected.get(*what) != got.get(*what);
        let show =
            |what| format!("{what}: kube {:?}, keyq {:?}", expected.get(what), got.get(what));
        let differences: Vec<_> =
            expected.keys().chain(got.keys()).filter(differs).map(show).collect();
        assert!(differences.is_empty(), "{differences:#?}\n{place}");
        assert_eq!(got.get("error"), None, "{place}");
        // So that two operators which do nothing cannot agree.
        let ran = got.keys().any(|what| what.starts_with("ran "));
        assert_eq!(ran, !matches!(step, Some(Step::Unrelated)), "{place}");
    }
    for side in [&mut kube, &mut keyq] {
        let codes: &[u16] = if style.missing_kinds { &[403, 404] } else { &[] };
        wait_until("the refusals are results", async || {
            side.context.log().refusals.iter().eq(codes)
        })
        .await;
        side.stop().await;
    }
}

/// Takes out of keyq's facts what "What differs" in docs/kube-runtime.md lists for this step. False if that is not there.
fn excuse(step: Option<&Step>, style: Style, facts: &mut Facts) -> bool {
    match step {
        // A child's former owner hears too.
        Some(Step::Reparent { from, .. }) if !style.streams => ["ran", "applied", "yielded"]
            .iter()
            .all(|what| facts.remove(&format!("{what} {from}")).is_some()),
        _ => true,
    }
}
