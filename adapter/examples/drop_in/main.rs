//! One operator, built on kube-runtime and on keyq. The two differ in the one import below.
//!
//! ```sh
//! cargo run -p keyq-kube --example drop_in -- keyq default     # or: kube default
//! kubectl create configmap hello --from-literal=text=world
//! kubectl label configmap hello greeting=yes
//! kubectl get secret hello -o yaml
//! ```

mod on_kube {
    use kube::runtime;
    include!("operator.rs");
}

mod on_keyq {
    use keyq_kube::runtime;
    include!("operator.rs");
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let stop = async { _ = tokio::signal::ctrl_c().await };
    let report = |line| println!("{line}");
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["kube", namespace] => {
            on_kube::run(kube::Client::try_default().await?, namespace, stop, report).await
        }
        ["keyq", namespace] => {
            on_keyq::run(kube::Client::try_default().await?, namespace, stop, report).await
        }
        _ => return Err("usage: drop_in kube|keyq NAMESPACE".into()),
    }
    Ok(())
}
