//! A seed's style of controller, and its steps.

use std::time::Duration;

use fastrand::Rng;
use k8s_openapi::api::core::v1::{ConfigMap, Secret, ServiceAccount};
use keyq_testkit::wait_until;
use kube::ResourceExt;
use serde_json::json;

use super::side::Side;

/// The Webs that are never deleted, and so may own the spare Secret.
const LASTING: [&str; 2] = ["a", "b"];
const PASSING: [&str; 2] = ["c", "d"];
const SETTINGS: [&str; 2] = ["red", "blue"];

#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// `for_stream` and `owns_stream`, in place of `new` and `owns`.
    pub streams: bool,
    /// It also owns a kind that has no CRD, and one that it may not read.
    pub missing_kinds: bool,
    pub debounce: Duration,
    pub concurrency: u16,
}

type Name = &'static str;

#[derive(Clone, Debug)]
pub enum Step {
    Create {
        web: Name,
        setting: Name,
        fail: u8,
    },
    Edit {
        web: Name,
        n: u32,
        fail: u8,
    },
    Burst {
        web: Name,
        from: u32,
    },
    Delete(Name),
    Recreate(Name),
    DeleteChild(Name),
    SpoilChild(Name),
    /// Gives the spare Secret to another owner.
    Reparent {
        from: Name,
        to: Name,
    },
    Set {
        setting: Name,
        value: u32,
    },
    Unset(Name),
    Stream {
        web: Name,
        n: u32,
    },
    WakeAll,
    /// A Secret without an owner, and a ConfigMap that no Web names.
    Unrelated,
    /// With what happens while it is down.
    Restart(Box<Step>),
}

pub struct Scene {
    pub style: Style,
    pub steps: Vec<Step>,
}

impl Scene {
    /// Each scene has every kind of step, and any four seeds in a row have each pair of styles.
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (streams, missing_kinds) = (seed & 1 != 0, seed & 2 != 0);
        let debounce = Duration::from_millis(if streams == missing_kinds { 0 } else { 30 });
        let style =
            Style { streams, missing_kinds, debounce, concurrency: [0, 1, 3][rng.usize(..3)] };
        let mut kinds: Vec<_> = (0..13).collect();
        rng.shuffle(&mut kinds);
        let mut world = World { rng, webs: vec!["a", "b", "c"], settings: SETTINGS.into(), n: 0 };
        let step = |kind| match kind {
            12 => {
                let meanwhile = [0, 1, 3, 5, 8, 9][world.rng.usize(..6)];
                Step::Restart(world.step(meanwhile).into())
            }
            kind => world.step(kind),
        };
        let mut steps: Vec<_> = kinds.into_iter().map(step).collect();
        steps.insert(world.rng.usize(..=steps.len()), Step::Unrelated);
        Self { style, steps }
    }

    /// What is there before the operator starts.
    pub async fn set_up(side: &mut Side) {
        for (web, setting) in [("a", "red"), ("b", "blue"), ("c", "red")] {
            Step::Create { web, setting, fail: 0 }.take(side).await;
            Step::Set { setting, value: 0 }.take(side).await;
        }
        Step::Reparent { from: "", to: LASTING[0] }.take(side).await;
    }
}

/// Enough of the cluster's state to pick a step that is possible.
struct World {
    rng: Rng,
    webs: Vec<Name>,
    settings: Vec<Name>,
    n: u32,
}

impl World {
    fn step(&mut self, kind: usize) -> Step {
        self.n += 10;
        let (web, n, fail) =
            (self.rng.choice(self.webs.clone()).unwrap(), self.n, self.rng.u8(..3));
        let setting = self.rng.choice(SETTINGS).unwrap();
        let [present, absent] = [true, false]
            .map(|wanted| PASSING.into_iter().find(|web| self.webs.contains(web) == wanted));
        match (kind, present, absent) {
            (0, _, Some(web)) => {
                self.webs.push(web);
                Step::Create { web, setting, fail }
            }
            (2, ..) => Step::Burst { web, from: n },
            (3, Some(web), _) => {
                self.webs.retain(|other| *other != web);
                Step::Delete(web)
            }
            (4, Some(web), _) => Step::Recreate(web),
            (5, ..) => Step::DeleteChild(web),
            (6, ..) => Step::SpoilChild(web),
            (7, ..) => Step::Reparent { from: LASTING[0], to: LASTING[1] },
            (9, ..) if self.settings.contains(&setting) => {
                self.settings.retain(|other| *other != setting);
                Step::Unset(setting)
            }
            (8 | 9, ..) => {
                self.settings.push(setting);
                Step::Set { setting, value: n }
            }
            (10, ..) => Step::Stream { web, n },
            (11, ..) => Step::WakeAll,
            _ => Step::Edit { web, n, fail: fail + 1 },
        }
    }
}

impl Step {
    pub async fn take(&self, side: &mut Side) {
        let webs = side.webs.clone();
        match *self {
            Self::Create { web, setting, fail } => {
                webs.put(web, json!({"spec": {"n": 0, "setting": setting, "fail": fail}})).await;
            }
            Self::Edit { web, n, fail } => {
                _ = webs.edit(web, json!({"spec": {"n": n, "fail": fail}})).await
            }
            Self::Burst { web, from } => {
                for n in from..from + 5 {
                    webs.edit(web, json!({"spec": {"n": n, "fail": 0}})).await;
                }
            }
            Self::Delete(web) => webs.remove(web).await,
            Self::Recreate(web) => {
                webs.remove(web).await;
                wait_until("it is gone", async || webs.get_opt(web).await.unwrap().is_none()).await;
                webs.put(web, json!({"spec": {"n": 1, "setting": SETTINGS[1]}})).await;
            }
            Self::DeleteChild(web) => side.objects::<Secret>().remove(web).await,
            Self::SpoilChild(web) => {
                _ = side.objects::<Secret>().edit(web, json!({"data": {"text": ""}})).await
            }
            Self::Reparent { to, .. } => {
                let uid = webs.get(to).await.unwrap().uid().unwrap();
                side.apply::<Secret>("spare", side.owned_by(to, &uid)).await;
            }
            Self::Set { setting, value } => {
                side.apply::<ConfigMap>(setting, json!({"data": {"value": value.to_string()}}))
                    .await;
            }
            Self::Unset(setting) => side.objects::<ConfigMap>().remove(setting).await,
            Self::Stream { web, n } => {
                let annotations = json!({"wake": web, "n": n.to_string()});
                side.apply::<ServiceAccount>(
                    "waker",
                    json!({"metadata": {"annotations": annotations}}),
                )
                .await;
            }
            Self::WakeAll => side.wake_all(),
            Self::Unrelated => {
                side.apply::<Secret>("orphan", json!({})).await;
                side.apply::<ConfigMap>("unused", json!({})).await;
            }
            Self::Restart(ref meanwhile) => {
                side.stop().await;
                Box::pin(meanwhile.take(side)).await;
                side.start().await;
            }
        }
    }
}
