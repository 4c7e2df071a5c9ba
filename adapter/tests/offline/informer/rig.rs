//! An informer on a stand-in server, with a log of what it hears.

use keyq_kube::informer::{Informer, Source};

use super::{
    log::Log,
    stand_in::{Open, StandIn, web, webs},
};

pub fn start(source: Source) -> (StandIn, Informer, Log) {
    let (server, client) = StandIn::new();
    let informer = Informer::new(client, source);
    let log = Log::of(&informer);
    (server, informer, log)
}

/// A watch from version 1 of the one object `a`.
pub async fn watching() -> (StandIn, Informer, Log, Open) {
    let (mut server, informer, mut log) = start(webs());
    let watch = server.serve(&[web("a", "1", 1)], "1").await;
    log.expect(&["listed a", "synced"]).await;
    (server, informer, log, watch)
}
