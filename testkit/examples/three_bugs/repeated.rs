//! A reconciler that is not safe to repeat: it charges for an order, and then records that it has.
//!
//! If the record is not written, or not yet in the cache, the next run charges again. The fix gives
//! the bank a key by which it knows a charge that it has already made.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt;
use keyq_kube::runtime::controller::{Action, Controller};
use keyq_testkit::{Simulation, custom_resource};
use kube::api::{Api, DynamicObject, Patch};
use kube::{Error, ResourceExt};
use serde_json::json;

use crate::Version;

/// The uid of the order behind each charge.
#[derive(Clone, Default)]
pub struct Bank(Arc<Mutex<Vec<String>>>);

impl Bank {
    fn charge(&self, uid: String) {
        self.0.lock().unwrap().push(uid);
    }

    fn charge_once(&self, uid: String) {
        if !self.0.lock().unwrap().contains(&uid) {
            self.charge(uid);
        }
    }
}

async fn reconcile(
    order: Arc<DynamicObject>,
    context: Arc<(Api<DynamicObject>, Bank, Version)>,
) -> Result<Action, Error> {
    let (orders, bank, version) = &*context;
    if order.data["status"]["paid"] != true {
        let uid = order.uid().unwrap_or_default();
        match version {
            Version::Buggy => bank.charge(uid),
            Version::Fixed => bank.charge_once(uid),
        }
        let paid = Patch::Merge(json!({"status": {"paid": true}}));
        orders.patch_status(&order.name_any(), &Default::default(), &paid).await?;
    }
    Ok(Action::await_change())
}

pub fn simulation(version: Version) -> Simulation<Bank> {
    let kind = custom_resource("Order");
    let simulation =
        Simulation::new(kind.clone(), json!({"spec": {"price": 10}}), move |client, bank| {
            let orders = Api::<DynamicObject>::default_namespaced_with(client, &kind);
            Controller::new_with(orders.clone(), Default::default(), kind.clone())
                .run(
                    reconcile,
                    |_, _, _| Action::requeue(Duration::from_secs(1)),
                    Arc::new((orders, bank, version)),
                )
                .for_each(async |_| {})
        });
    simulation.always(|_, bank| {
        let charges = bank.0.lock().unwrap();
        charges.iter().try_for_each(|uid| {
            match charges.iter().filter(|other| *other == uid).count() {
                1 => Ok(()),
                times => Err(format!("the order {uid} was charged {times} times")),
            }
        })
    })
}
