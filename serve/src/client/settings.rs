//! Finding the cluster, and the proxy on the way to it.

use std::net::IpAddr;

use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use kube::Config;
use kube::config::Kubeconfig;

use crate::error::Error;

/// kube's settings, with the proxy that kubectl would choose.
pub(crate) async fn infer() -> Result<Config, Error> {
    let config = Config::infer().await;
    let mut config = config.map_err(|error| Error(format!("no cluster to run on: {error}")))?;
    let variables = ["NO_PROXY", "no_proxy"].map(|name| std::env::var(name).unwrap_or_default());
    let exempt = variables.iter().find(|list| !list.is_empty()).map_or("", String::as_str);
    let from_environment = config.proxy_url.take();
    let from_environment =
        from_environment.filter(|_| environment_applies(&config.cluster_url, exempt));
    config.proxy_url = named_proxy().or(from_environment.and_then(with_scheme));
    Ok(config)
}

/// The kubeconfig's `proxy-url`, which `NO_PROXY` does not override.
fn named_proxy() -> Option<Uri> {
    let file = Kubeconfig::read().ok()?;
    let current = file.contexts.iter().find(|one| Some(&one.name) == file.current_context.as_ref());
    let name = &current?.context.as_ref()?.cluster;
    let cluster = file.clusters.iter().find(|one| one.name == *name)?.cluster.as_ref()?;
    cluster.proxy_url.as_ref()?.parse().ok()
}

/// kube has applied `NO_PROXY`, but without Go's rules for loopback, subdomains and ports.
fn environment_applies(cluster: &Uri, exempt: &str) -> bool {
    let host = cluster.host().unwrap_or_default().trim_matches(['[', ']']);
    let local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let named = |entry: &str| cluster.authority().is_some_and(|whole| whole == entry.trim());
    let rules = Matcher::builder().https("http://proxy").no(exempt).build();
    !local && !exempt.split(',').any(named) && rules.intercept(cluster).is_some()
}

/// `HTTPS_PROXY=proxy:3128` means HTTP.
fn with_scheme(proxy: Uri) -> Option<Uri> {
    if proxy.scheme().is_some() { Some(proxy) } else { format!("http://{proxy}").parse().ok() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environments_proxy_applies_where_it_would_for_kubectl() {
        for (cluster, exempt, applies) in [
            ("https://api.shop.example:6443", "", true),
            ("https://api.shop.example:6443", "other.example", true),
            ("https://api.shop.example:6443", "a, shop.example", false),
            ("https://api.myshop.example", "shop.example", true),
            ("https://192.0.2.7:6443", "192.0.2.0/24", false),
            ("https://192.0.2.7:6443", "192.0.2.7:6443", false),
            ("https://192.0.2.7:6443", "192.0.2.7:443", true),
            ("https://127.0.0.1:6443", "", false),
            ("https://[::1]:6443", "", false),
            ("https://localhost", "", false),
            ("http://api.shop.example", "", false),
        ] {
            let found = environment_applies(&cluster.parse().unwrap(), exempt);
            assert_eq!(found, applies, "{cluster} with NO_PROXY={exempt}");
        }
    }

    #[test]
    fn a_proxy_with_no_scheme_speaks_http() {
        for (given, meant) in
            [("proxy:3128", "http://proxy:3128/"), ("socks5://p:1", "socks5://p:1/")]
        {
            assert_eq!(with_scheme(given.parse().unwrap()).unwrap().to_string(), meant);
        }
    }
}
