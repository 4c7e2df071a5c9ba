//! Where each program is, and how it is built.

use std::collections::BTreeSet;
use std::process::Command;

use crate::catalog::{Group, Program, Workload};
use crate::{Result, path};

#[derive(Clone, Copy, PartialEq)]
enum Toolchain {
    Queues,
    Kube,
    Go,
}

impl Program {
    fn source(self) -> (Toolchain, &'static str) {
        match self {
            Self::Queues => (Toolchain::Queues, "queues"),
            Self::Instructions => (Toolchain::Queues, "instructions"),
            Self::KubeScheduler => (Toolchain::Kube, "kube-scheduler"),
            Self::KubeOperator => (Toolchain::Kube, "kube-operator"),
            Self::KeyqOperator => (Toolchain::Kube, "keyq-operator"),
            Self::GoQueues => (Toolchain::Go, "queues"),
            Self::GoManager => (Toolchain::Go, "manager"),
            Self::ApiServer => (Toolchain::Go, "apiserver"),
        }
    }

    pub(super) fn command(self) -> Command {
        let (toolchain, name) = self.source();
        let folder = if toolchain == Toolchain::Go { "target/go" } else { "target/release" };
        let mut command = Command::new(path(folder).join(name));
        // Every server here is on loopback.
        for proxy in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
            command.env_remove(proxy);
        }
        command
    }
}

/// Builds the programs that these workloads need, and no others.
pub fn build(workloads: &[Workload]) -> Result<()> {
    let subjects =
        workloads.iter().flat_map(|workload| &workload.subjects).map(|subject| subject.program);
    let served = workloads
        .iter()
        .any(|workload| matches!(workload.group(), Group::Operator | Group::Cluster));
    let programs: BTreeSet<Program> =
        subjects.chain(served.then_some(Program::ApiServer)).collect();
    for toolchain in [Toolchain::Queues, Toolchain::Kube, Toolchain::Go] {
        let sources = programs.iter().map(|program| program.source());
        let names: Vec<&str> =
            sources.filter(|source| source.0 == toolchain).map(|source| source.1).collect();
        if names.is_empty() {
            continue;
        }
        let mut command = match toolchain {
            Toolchain::Queues => cargo(&["queues"], &names),
            // Always both packages, so that they agree on features and share one build of kube.
            Toolchain::Kube => cargo(&["kube-peers", "kube-keyq"], &names),
            Toolchain::Go => go(&names),
        };
        if !command.stdout(std::io::stderr()).status()?.success() {
            return Err(format!("could not build {}", names.join(", ")).into());
        }
    }
    Ok(())
}

fn cargo(packages: &[&str], programs: &[&str]) -> Command {
    let mut command = Command::new("cargo");
    command.current_dir(path(".")).args(["build", "--release", "--target-dir", "target"]);
    command.args(packages.iter().map(|package| format!("--package={package}")));
    command.args(programs.iter().map(|program| format!("--bin={program}")));
    command
}

fn go(programs: &[&str]) -> Command {
    let script = r#"source ../../scripts/lib/tools.sh && need_tools go go go && go build -o ../target/go/ "$@""#;
    let mut command = Command::new("bash");
    command.current_dir(path("go")).env("CGO_ENABLED", "0").args(["-c", script, "go"]);
    command.args(programs.iter().map(|program| format!("./{program}")));
    command
}
