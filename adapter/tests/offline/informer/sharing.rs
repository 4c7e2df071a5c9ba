use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use keyq_kube::informer::{Change, Flow, Informer, Informers, Subscriber};
use keyq_testkit::wait_until;
use tokio::sync::Semaphore;

use super::{
    log::Log,
    stand_in::{StandIn, broken, status, web, webs},
};

struct Calls<F>(F);

impl<F: Fn(&Change) -> Flow + Send + Sync + 'static> Subscriber for Calls<F> {
    fn change(&self, change: &Change) -> Flow {
        self.0(change)
    }
}

#[tokio::test(start_paused = true)]
async fn one_watch_serves_every_source_of_a_kind_and_selector_and_ends_with_the_last() {
    let (mut server, client) = StandIn::new();
    let informers = Informers::new(client);
    let (lean, full) = (informers.informer(webs().metadata_only()), informers.informer(webs()));
    let mut early = Log::of(&lean);
    let list = server.list().await;
    assert!(!list.request.headers().contains_key("accept"));
    list.page(&[web("b", "1", 1), web("a", "2", 1)], "1", "");
    let watch = server.watch("1").await.open(200);

    let mut late = Log::of(&informers.informer(webs().metadata_only()));
    watch.event("DELETED", web("a", "2", 2));
    early.expect(&["listed b", "listed a", "synced", "delete a"]).await;
    late.expect(&["listed a", "listed b", "synced", "delete a"]).await;
    assert_eq!(informers.all().len(), 1);

    let others = [
        webs().labels("a=b"),
        webs().namespace("other"),
        webs().exclusive(),
        webs().keep_managed_fields(),
    ];
    let _others = others.map(|source| informers.informer(source));
    assert_eq!(informers.all().len(), 5);
    drop((lean, full, early, late));
    wait_until("the watch ends", async || watch.is_closed()).await;
}

#[tokio::test(start_paused = true)]
async fn a_subscriber_pauses_the_watch_for_any_time_and_loses_nothing() {
    let (mut server, client) = StandIn::new();
    let (informer, room) = (Informer::new(client, webs()), Arc::new(Semaphore::new(0)));
    let (permits, store) = (room.clone(), informer.store());
    let _slow = informer.subscribe(Arc::new(Calls(move |change: &Change| {
        let (permits, written) = (permits.clone(), store.contains(change.object().key()));
        Flow::Wait(Box::pin(async move {
            permits.acquire_many(if written { 1 } else { 9 }).await.unwrap().forget()
        }))
    })));
    let mut log = Log::of(&informer);
    let watch = server.serve(&[], "1").await;
    ["a", "b", "c"].into_iter().for_each(|name| watch.event("ADDED", web(name, name, 2)));
    tokio::time::sleep(Duration::from_secs(3600)).await;
    assert_eq!(informer.store().len(), 1);
    room.add_permits(3);
    log.expect(&["synced", "create a", "create b", "create c"]).await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert_eq!(informer.stats().errors, 0);
}

#[tokio::test(start_paused = true)]
async fn a_subscriber_that_panics_costs_the_others_nothing() {
    let (mut server, client) = StandIn::new();
    let informer = Informer::new(client, webs());
    let _bad = informer.subscribe(Arc::new(Calls(|_: &Change| panic!("a bug"))));
    let mut log = Log::of(&informer);
    server.serve(&[web("a", "1", 1)], "1").await.event("MODIFIED", web("a", "1", 2));
    log.expect(&["listed a", "synced", "update a"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_refetch_fills_stubs_beside_the_watch_and_collapses_no_event() {
    let (mut server, client) = StandIn::new();
    let moved = Arc::new(AtomicBool::new(false));
    let flag = moved.clone();
    let informer =
        Informer::new(client, webs().whole_only(move |key| (key == "shop/a") != flag.load(SeqCst)));
    let stubs =
        || ["shop/a", "shop/b", "shop/c"].map(|key| informer.store().get(key).unwrap().is_stub());
    let mut log = Log::of(&informer);
    let watch = server.serve(&[web("a", "1", 1), web("b", "2", 1), web("c", "3", 1)], "1").await;
    log.expect(&["listed a", "listed b", "listed c", "synced"]).await;
    assert_eq!(stubs(), [false, true, true]);

    moved.store(true, SeqCst);
    tokio::join!(informer.refetch(), async {
        server.list().await.refuse(500);
        // The list is ahead of the watch for `c`.
        server.list().await.page(&[web("a", "1", 1), web("b", "2", 1), web("c", "3", 3)], "3", "");
        wait_until("b is whole", async || stubs() == [true, false, true]).await;
        watch.event("MODIFIED", web("c", "3", 2));
        watch.event("MODIFIED", web("c", "3", 3));
    });
    log.expect(&["update c", "update c"]).await;
    assert_eq!((stubs(), log.changes().len()), ([true, false, false], 5));
    assert_eq!(informer.stats().stubs, 1);
}

/// An informer that keeps `a` whole only while the flag is set.
fn wanting_a(client: kube::Client) -> (Informer, Arc<AtomicBool>) {
    let wanted = Arc::new(AtomicBool::new(true));
    let flag = wanted.clone();
    (
        Informer::new(client, webs().whole_only(move |key| key != "shop/a" || flag.load(SeqCst))),
        wanted,
    )
}

#[tokio::test(start_paused = true)]
async fn an_object_that_becomes_a_stub_during_a_relist_that_lacks_it_is_deleted() {
    let (mut server, client) = StandIn::new();
    let (informer, wanted) = wanting_a(client);
    let mut log = Log::of(&informer);
    server.serve(&[web("a", "1", 1), web("b", "2", 1)], "1").await.event("ERROR", status(410));
    let relist = server.list().await;
    wanted.store(false, SeqCst);
    informer.refetch().await;
    relist.page(&[web("b", "2", 1)], "2", "");
    log.expect(&["listed a", "listed b", "synced", "delete a"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_refetch_ends_without_an_undecodable_object_whose_repair_is_then_a_create() {
    let (mut server, client) = StandIn::new();
    let (informer, wanted) = wanting_a(client);
    let mut log = Log::of(&informer);
    let watch = server.serve(&[web("a", "1", 1)], "1").await;
    watch.event("MODIFIED", broken("a", 2));
    wait_until("it is named", async || informer.stats().undecodable == 1).await;
    for whole in [false, true] {
        wanted.store(whole, SeqCst);
        tokio::time::timeout(Duration::from_secs(1), informer.refetch()).await.unwrap();
        assert_eq!(informer.store().contains("shop/a"), !whole);
    }
    watch.event("MODIFIED", web("a", "1", 3));
    log.expect(&["listed a", "synced", "create a"]).await;
}
