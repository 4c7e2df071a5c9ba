//! Finding or starting a control plane through `scripts/cluster`.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, OnceLock};

/// Built in, so that a test needs no checkout. The two files are links to the repository's.
const SCRIPT: &str =
    concat!(include_str!("../scripts/tools.sh"), include_str!("../scripts/cluster"));
/// The script's exit status when its programs can be neither found nor installed.
const UNAVAILABLE: i32 = 69;

pub(crate) struct Server {
    pub(crate) directory: PathBuf,
    script: Option<Child>,
}

impl Server {
    /// The one that the tests were started under, or else one for this whole process.
    pub(crate) fn shared() -> Result<Arc<Self>, String> {
        static SHARED: OnceLock<Result<Arc<Server>, String>> = OnceLock::new();
        let find = || match std::env::var_os("KEYQ_TEST_CLUSTER") {
            Some(directory) => Ok(Arc::new(Self { directory: directory.into(), script: None })),
            None => Self::start(""),
        };
        SHARED.get_or_init(find).clone()
    }

    pub(crate) fn start(flags: &str) -> Result<Arc<Self>, String> {
        // `cat` ends when its input closes, which it does however this process ends.
        let mut script = Command::new("bash")
            .args(["-c", SCRIPT, "keyq-cluster"])
            .args(["sh", "-c", r#"echo "$KEYQ_TEST_CLUSTER"; exec cat"#])
            .env("KEYQ_APISERVER_FLAGS", flags)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot run bash: {error}"))?;
        let mut line = String::new();
        BufReader::new(script.stdout.take().unwrap()).read_line(&mut line).unwrap();
        if line.is_empty() {
            let status = script.wait().unwrap();
            assert_eq!(
                status.code(),
                Some(UNAVAILABLE),
                "the control plane did not start: see above"
            );
            return Err(
                "there is no control plane: put etcd, kube-apiserver, kube-controller-manager, \
                 kubectl and openssl on PATH, or install micromamba"
                    .into(),
            );
        }
        Ok(Arc::new(Self { directory: line.trim_end().into(), script: Some(script) }))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(script) = &mut self.script {
            // `wait` closes the input first.
            let _ = script.wait();
        }
    }
}

/// Says that the running test cannot be done here, and why. Panics instead when `CI` is set.
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    let in_ci = std::env::var_os("CI").is_some_and(|value| !value.is_empty());
    assert!(!in_ci, "{test} may not be skipped when CI is set: {reason}");
    // Not `eprintln!`, which the test harness hides when a test passes.
    let _ = writeln!(std::io::stderr(), "\n*** SKIPPED, NOT PASSED: {test}: {reason} ***");
}
