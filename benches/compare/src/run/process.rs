//! A child process that speaks in lines, and never outlives its handle.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use super::Sample;
use crate::Result;

/// A subject that has lost work waits for it for ever. This turns that into a failure.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Process {
    name: String,
    child: Child,
    lines: Receiver<String>,
}

impl Process {
    pub fn start(name: &str, command: &mut Command) -> Result<Self> {
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = spawned.map_err(|error| {
            format!("cannot start {}: {error}", command.get_program().display())
        })?;
        let output = BufReader::new(child.stdout.take().expect("piped above"));
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            output.lines().map_while(std::io::Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Self { name: name.into(), child, lines })
    }

    pub fn input(&mut self) -> &mut ChildStdin {
        self.child.stdin.as_mut().expect("open until the process is ended")
    }

    fn next_line(&self) -> Result<Option<String>> {
        match self.lines.recv_timeout(PATIENCE) {
            Ok(line) => Ok(Some(line)),
            Err(RecvTimeoutError::Disconnected) => Ok(None),
            Err(RecvTimeoutError::Timeout) => {
                Err(format!("{} did not finish in {PATIENCE:?}", self.name).into())
            }
        }
    }

    pub fn line(&self) -> Result<String> {
        Ok(self.next_line()?.ok_or_else(|| format!("{} ended early", self.name))?)
    }

    /// Reads `METRIC VALUE` lines until the process has ended well.
    pub fn sample(mut self) -> Result<Sample> {
        let mut sample = Sample::new();
        while let Some(line) = self.next_line()? {
            let parsed = line
                .split_once(' ')
                .and_then(|(metric, value)| Some((metric.into(), value.parse().ok()?)));
            sample.extend([parsed.ok_or_else(|| format!("{} printed {line:?}", self.name))?]);
        }
        match self.child.wait()? {
            status if status.success() => Ok(sample),
            status => Err(format!("{} failed ({status})", self.name).into()),
        }
    }

    /// Closes the input, and waits for the process to end by itself.
    pub fn close(&mut self) {
        let _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
