//! The manual's commands that need a cluster, each pasted into a shell as it stands.

use std::fs;
use std::path::{Path, PathBuf};

use keyq_testkit::{Cluster, code_blocks, unique, wait_until};

use crate::process::Process;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The lines of the one shell block in `page` that contains `text`.
fn snippet(page: &str, text: &str) -> Vec<String> {
    let mut blocks = code_blocks(page, "sh");
    blocks.retain(|block| block.contains(text));
    assert_eq!(blocks.len(), 1, "blocks with {text:?} in {page}");
    blocks[0].lines().map(str::to_owned).collect()
}

/// A folder in which `operator.yaml` is the declarative example.
struct Shell {
    cluster: Cluster,
    folder: PathBuf,
}

impl Shell {
    fn new(cluster: Cluster) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(unique("pages"));
        fs::create_dir_all(&folder).unwrap();
        for (target, name) in [
            ("examples", "examples"),
            ("examples/declarative/config.yaml", "operator.yaml"),
            ("examples/declarative/crd.yaml", "crd.yaml"),
        ] {
            std::os::unix::fs::symlink(Path::new(ROOT).join(target), folder.join(name)).unwrap();
        }
        Self { cluster, folder }
    }

    /// With `exec`, a signal reaches the program itself.
    fn start(&self, line: &str) -> Process {
        let [keyq, kubectl] = [env!("CARGO_BIN_EXE_keyq").into(), self.cluster.kubeconfig()]
            .map(|file: PathBuf| file.parent().unwrap().display().to_string());
        let mut shell = self.cluster.command("bash");
        shell.env("PATH", format!("{keyq}:{kubectl}:{}", std::env::var("PATH").unwrap()));
        shell.env("KUBECACHEDIR", self.folder.join("cache")).current_dir(&self.folder);
        Process::spawn(shell.args(["-o", "pipefail", "-c", &format!("exec {line}")]))
    }

    async fn run(&self, line: &str) -> String {
        let mut process = self.start(line);
        assert!(process.exit().await.success(), "{line}");
        process.out().join("\n")
    }

    async fn run_until_it_works(&self, line: &str) {
        wait_until(line, async || self.start(line).exit().await.success()).await;
    }

    /// Runs `line` until `events.json` has both of the example's objects, and replays that.
    async fn record_and_replay(&self, line: &str, replay: &str) {
        let events = self.folder.join("events.json");
        let mut recorder = self.start(line);
        wait_until("both objects are recorded", async || {
            let text = fs::read_to_string(&events).unwrap_or_default();
            text.contains("\"plain\"") && text.contains("\"eager\"") && text.ends_with("}\n")
        })
        .await;
        recorder.signal("TERM");
        recorder.exit().await;
        let outcomes = self.run(replay).await;
        for key in ["default/plain", "default/eager"] {
            let ran = |line: &str| line.starts_with("reconciled") && line.contains(key);
            assert!(outcomes.lines().any(ran), "{key} after {line}:\n{outcomes}");
        }
        fs::remove_file(events).unwrap();
    }
}

#[tokio::test]
async fn the_commands_in_the_manual_work_as_they_stand() {
    // Its own server, since the pages use fixed names.
    let Some(cluster) = Cluster::own("").await else { return };
    let shell = Shell::new(cluster);

    // `scripts/packages` tries the install.
    let readme = snippet("README.md", "keyq run");
    let [install, setup @ .., run, watch] = &readme[..] else { panic!("{readme:?}") };
    assert!(install.starts_with("cargo install"));
    // On a loaded server, discovery can lag behind a CRD that is established.
    for line in setup {
        shell.run_until_it_works(line).await;
    }

    // Nothing changes the objects yet, so no recording is stopped in the middle of an event.
    let recording = snippet("docs/observing.md", "keyq record");
    let [record, replay] = &recording[..] else { panic!("{recording:?}") };
    shell.record_and_replay(record, replay).await;
    let by_kubectl = snippet("docs/command-line.md", "--output-watch-events").concat();
    shell.record_and_replay(&by_kubectl.replace("KIND", "apps"), replay).await;

    let (operator, watcher) = (shell.start(run.strip_suffix('&').unwrap()), shell.start(watch));
    for name in ["plain-deployment", "eager-deployment"] {
        wait_until(name, async || watcher.out().iter().any(|line| line.starts_with(name))).await;
    }
    drop((operator, watcher));

    shell.run("kubectl create namespace shop").await;
    shell.run(&snippet("docs/operating.md", "keyq rbac").concat()).await;
    let may = "kubectl auth can-i update leases/web -n shop --as system:serviceaccount:shop:web";
    shell.run_until_it_works(may).await;

    for line in snippet("docs/replicas.md", "--shards") {
        shell.run("kubectl delete leases -n shop --all").await;
        shell.run("kubectl delete deployment plain-deployment").await;
        let mut replica = shell.start(&line);
        shell.run_until_it_works("kubectl get deployment plain-deployment").await;
        assert_ne!(shell.run("kubectl get leases -n shop -o name").await, "", "{line}");
        replica.signal("TERM");
        assert!(replica.exit().await.success(), "{line}");
    }
    fs::remove_dir_all(&shell.folder).unwrap();
}
