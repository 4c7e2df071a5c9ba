//! One end-to-end run: a server, and operators that watch it.

use std::io::{self, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::time::Instant;

use harness::operator::Mode;

use super::Sample;
use super::cluster::Cluster;
use super::process::Process;
use crate::catalog::{DROP_IN, EVENT_AWARE, KUBE, MANAGER, Program, RAW_READER, Subject, Traffic};
use crate::{Result, path};

pub fn scaled(traffic: Traffic, size: f64) -> Traffic {
    let scale = |count: usize| (count as f64 * size).ceil() as usize;
    match traffic.mode {
        // The list must outlast the count of reconciles, and there is only ever one change.
        Mode::Restart => Traffic { objects: scale(traffic.objects).max(5000), ..traffic },
        _ => {
            Traffic { objects: scale(traffic.objects), updates: scale(traffic.updates), ..traffic }
        }
    }
}

/// A plain operator reconciles everything, whatever the workload would like.
pub fn as_seen_by(subject: Subject, traffic: Traffic) -> Traffic {
    if [KUBE, MANAGER, DROP_IN].contains(&subject) {
        Traffic { mode: Mode::Ungated, ..traffic }
    } else {
        traffic
    }
}

fn server(traffic: Traffic, cluster: Option<&Cluster>) -> Result<Process> {
    let Traffic { objects, updates, small, rate, .. } = traffic;
    let mut command = Program::ApiServer.command();
    command.args(
        format!("-objects={objects} -updates={updates} -small={small} -rate={rate}").split(' '),
    );
    if let Some(cluster) = cluster {
        command.arg("-cluster").env("KUBECONFIG", &cluster.kubeconfig);
    }
    Process::start("the API server", &mut command)
}

fn start(
    subject: Subject,
    traffic: Traffic,
    kubeconfig: &Path,
    namespace: Option<&str>,
) -> Result<Process> {
    let least = traffic.objects + if subject == EVENT_AWARE { traffic.updates } else { 0 };
    let mut command = subject.program.command();
    command.env("KUBECONFIG", kubeconfig).arg(subject.name);
    command
        .args([format!("{:?}", traffic.mode), traffic.objects.to_string(), least.to_string()])
        .args(namespace);
    Process::start(subject.name, &mut command)
}

pub fn on_stand_in(subject: Subject, traffic: Traffic) -> Result<Sample> {
    let mut server = server(traffic, None)?;
    let address = server.line()?;
    if subject == RAW_READER {
        writeln!(server.input())?;
        return read_raw(&address, traffic);
    }
    let kubeconfig = path(&format!("target/kubeconfig-{}", std::process::id()));
    let config = serde_json::json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "stand-in",
        "clusters": [{"name": "stand-in", "cluster": {"server": format!("http://{address}")}}],
        "contexts": [{"name": "stand-in", "context": {"cluster": "stand-in", "user": "nobody"}}],
        "users": [{"name": "nobody", "user": {}}],
    });
    std::fs::write(&kubeconfig, config.to_string())?;
    let listed = start(subject, traffic, &kubeconfig, None)
        .and_then(|operator| Ok((operator.line()?, operator)));
    std::fs::remove_file(&kubeconfig)?;
    let (_, operator) = listed?;
    writeln!(server.input())?;
    let sample = operator.sample()?;

    let queued =
        if traffic.mode == Mode::Ungated { traffic.updates } else { traffic.updates.div_ceil(10) };
    let most = traffic.objects + queued;
    match sample.get("finished") {
        Some(finished) if *finished > most as f64 => {
            Err(format!("{} reconciled {finished} times, for {most} events", subject.name).into())
        }
        _ => Ok(derive(sample, traffic)),
    }
}

/// A real server is slow to write, so all the operators watch the same writes at once. Its own
/// controllers add some updates, so the number of reconciles has no exact limit.
pub fn on_cluster(
    subjects: &[Subject],
    traffic: Traffic,
    cluster: &Cluster,
) -> Result<Vec<Sample>> {
    let mut writer = server(traffic, Some(cluster))?;
    let namespace = writer.line()?;
    let mut operators = Vec::new();
    for subject in subjects {
        let operator =
            start(*subject, as_seen_by(*subject, traffic), &cluster.kubeconfig, Some(&namespace))?;
        operator.line()?;
        operators.push(operator);
    }
    writeln!(writer.input())?;
    operators.into_iter().map(|operator| Ok(derive(operator.sample()?, traffic))).collect()
}

fn read_raw(address: &str, traffic: Traffic) -> Result<Sample> {
    let mut stream = TcpStream::connect(address)?;
    let began = Instant::now();
    let target = "/apis/apps/v1/deployments?watch=true&end=true";
    write!(stream, "GET {target} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n")?;
    let bytes = io::copy(&mut BufReader::with_capacity(1 << 18, stream), &mut io::sink())?;
    let updates = traffic.updates as f64;
    Ok(Sample::from([
        ("updates-per-s".into(), updates / began.elapsed().as_secs_f64()),
        ("update-bytes".into(), bytes as f64 / updates),
    ]))
}

/// Turns an operator's totals into rates.
fn derive(mut sample: Sample, traffic: Traffic) -> Sample {
    let [cpu, list_cpu, wall] = ["cpu-ns", "list-cpu-ns", "updates-wall-ns"]
        .map(|metric| sample.remove(metric).unwrap_or(f64::NAN));
    if traffic.mode != Mode::Paced {
        sample.remove("wait-p99-ns");
    }
    if traffic.mode == Mode::Restart {
        return sample;
    }
    let (objects, updates) = (traffic.objects as f64, traffic.updates as f64);
    let derived = [
        ("offered", objects + updates),
        ("ns", cpu / (objects + updates)),
        ("events-per-cpu-s", (objects + updates) / cpu * 1e9),
        ("object-cpu-ns", list_cpu / objects),
        ("object-bytes", sample.get("peak-rss-bytes").unwrap_or(&f64::NAN) / objects),
        ("update-cpu-ns", (cpu - list_cpu) / updates),
        ("updates-per-s", updates / wall * 1e9),
    ];
    sample.extend(derived.map(|(metric, value)| (metric.into(), value)));
    sample
}
