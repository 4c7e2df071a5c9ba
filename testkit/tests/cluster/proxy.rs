//! Each fault of the proxy does what it says.

use std::time::{Duration, Instant};

use futures::{FutureExt, StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::ConfigMap;
use keyq_testkit::{Call, Cluster, Proxy, refusal, wait_until};
use kube::Api;
use kube::api::{ApiResource, WatchEvent};
use serde_json::json;

#[tokio::test]
async fn a_proxy_holds_lags_rewrites_answers_hangs_and_cuts() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, proxy) = (cluster.namespace().await, Proxy::new(&cluster));
    let direct = cluster.api(&namespace, &ApiResource::erase::<ConfigMap>(&()));
    let proxied = Api::<ConfigMap>::namespaced(proxy.client(), &namespace);
    let now = proxied.list(&Default::default()).await.unwrap().metadata.resource_version.unwrap();
    let mut watch = proxied.watch(&Default::default(), &now).await.unwrap().boxed();

    let held = proxy.hold(Call::is_watch);
    direct.put("a", json!({"data": {"k": "plain"}})).await;
    wait_until("the event is held", async || held.hits() > 0).await;
    assert_eq!(proxied.get("a").await.unwrap().data.unwrap()["k"], "plain");
    assert!(watch.next().now_or_never().is_none());
    let rewritten = proxy.rewrite(|line| line.replace("plain", "edited"), Call::is_watch);
    drop(held);
    let Some(WatchEvent::Added(a)) = watch.try_next().await.unwrap() else { panic!() };
    assert_eq!(a.data.unwrap()["k"], "edited");
    drop(rewritten);

    let (lag, began) = (Duration::from_millis(300), Instant::now());
    let _lagging = proxy.lag(lag, Call::is_watch);
    direct.put("b", json!({})).await;
    watch.try_next().await.unwrap();
    assert!(began.elapsed() >= lag);

    let _refused = proxy.answer(refusal(409, "made up"), |call| call.names("b"));
    let error = proxied.delete("b", &Default::default()).await.unwrap_err();
    assert!(error.to_string().contains("made up") && direct.get("b").await.is_ok());

    let hung = proxy.hang(Call::is_write);
    let delete = tokio::spawn(async move { proxied.delete("a", &Default::default()).await });
    wait_until("the write hangs", async || hung.hits() == 1).await;
    assert!(direct.get_opt("a").await.unwrap().is_none() && !delete.is_finished());
    proxy.cut();
    assert!(delete.await.unwrap().is_err());
    assert_eq!(proxy.calls(Call::is_write).len(), 2);
}
