//! A real control plane of the runner's own. The user's current cluster is never touched.

use std::path::PathBuf;
use std::process::Command;

use super::process::Process;
use crate::{Result, path};

pub struct Cluster {
    process: Process,
    pub kubeconfig: PathBuf,
}

impl Cluster {
    pub fn start() -> Result<Self> {
        let mut command = Command::new(path("../scripts/cluster"));
        command.env_remove("KUBECONFIG").env_remove("KEYQ_TEST_CLUSTER");
        let process = Process::start(
            "scripts/cluster",
            command.args(["sh", "-c", "echo \"$KUBECONFIG\"; cat"]),
        )?;
        Ok(Self { kubeconfig: process.line()?.into(), process })
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.process.close();
    }
}
