//! Waiting until a cache shows what the server has now (guarantee 31).

use std::{collections::HashMap, sync::Arc, time::Duration};

use tokio::time::sleep;

use super::{
    Store,
    backoff::Backoff,
    error::{Fault, Stage},
    pager::Pager,
    request::Endpoint,
};
use crate::object::Meta;

/// The first and the longest pause between two looks at the cache.
const LOOKS: (Duration, Duration) = (Duration::from_millis(2), Duration::from_millis(100));

/// Which objects the server had at one moment.
struct Snapshot {
    version: String,
    /// The version of each, by key.
    objects: HashMap<Box<str>, Box<str>>,
}

/// Lists the metadata beside the watch, and waits for the watch to bring what that list shows.
pub(super) async fn catch_up(mut endpoint: Endpoint, store: &Store) {
    endpoint.detail.body = false;
    let mut backoff = Backoff::new(&endpoint.source);
    loop {
        let ours = store.version();
        let fault = match Snapshot::take(&endpoint).await {
            Ok(snapshot) => match snapshot.version.parse() {
                // The watch will notice that too, and list again.
                Ok(servers) if servers < ours => Fault::RolledBack { ours, servers },
                Ok(version) => return snapshot.reached(version, store).await,
                // Versions that are not numbers have no order, so only an exact match will do.
                Err(_) if snapshot.equals(store) => return,
                Err(_) => {
                    sleep(backoff.next()).await;
                    continue;
                }
            },
            Err(fault) => fault,
        };
        let pause = backoff.after(&fault);
        let error = endpoint.error(Stage::List, fault);
        tracing::warn!(%error, "cannot tell yet whether a cache is up to date");
        sleep(pause).await;
    }
}

impl Snapshot {
    async fn take(endpoint: &Endpoint) -> Result<Self, Fault> {
        endpoint.discover().await?;
        let (mut pager, mut objects) = (Pager::new(endpoint, false), HashMap::new());
        loop {
            let items = match pager.next(endpoint).await {
                Ok(Some(items)) => items,
                Ok(None) => return Ok(Self { version: pager.into_version(), objects }),
                Err(fault) if pager.starts_over(&fault) => {
                    objects.clear();
                    continue;
                }
                Err(fault) => return Err(fault),
            };
            for (layout, object) in items.layouts.iter().zip(items.objects(endpoint)) {
                let key =
                    object.as_ref().map_or_else(|error| error.key(), |object| Some(object.key()));
                let version = layout.text(&items.bytes, Meta::ResourceVersion).unwrap_or_default();
                objects.extend(key.map(|key| (key.into(), version.into())));
            }
        }
    }

    /// The list's version counts writes to every kind, so the watch of a quiet kind may never get there. It is enough
    /// that it has brought the newest object, and the deletion of each cached one that the list lacks.
    async fn reached(self, version: u64, store: &Store) {
        let versions = self.objects.values().filter_map(|version| version.parse().ok());
        let newest = versions.max().unwrap_or(0);
        until(|| store.version() >= version.min(newest)).await;
        let mut deleted = store.keys();
        deleted.retain(|key| !self.objects.contains_key(&**key));
        drop(self);
        let lingers = |key: &Arc<str>| store.contains(key);
        until(|| {
            while deleted.pop_if(|key| !lingers(key)).is_some() {}
            deleted.is_empty() || store.version() >= version
        })
        .await;
    }

    fn equals(&self, store: &Store) -> bool {
        store.len() == self.objects.len()
            && self.objects.iter().all(|(key, version)| {
                store.get(key).is_some_and(|cached| cached.resource_version() == &**version)
            })
    }
}

/// Looking costs the watch nothing. Being told would cost it something for each event.
async fn until(mut holds: impl FnMut() -> bool) {
    let mut pause = LOOKS.0;
    while !holds() {
        sleep(pause).await;
        pause = (pause * 2).min(LOOKS.1);
    }
}
