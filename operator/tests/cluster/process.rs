//! A child process whose output is collected, and which is killed when the test ends.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use keyq_testkit::{wait_for, wait_until};
use serde::de::DeserializeOwned;
use serde_json::Value;

type Lines = Arc<Mutex<Vec<String>>>;

pub struct Process {
    child: Child,
    out: Lines,
    log: Lines,
    readers: [JoinHandle<()>; 2],
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (out, log) = (Lines::default(), Lines::default());
        let readers = [
            collect(child.stdout.take().unwrap(), out.clone()),
            collect(child.stderr.take().unwrap(), log.clone()),
        ];
        Self { child, out, log, readers }
    }

    /// The lines of standard output so far.
    pub fn out(&self) -> Vec<String> {
        self.out.lock().unwrap().clone()
    }

    /// The lines of standard error so far.
    pub fn log(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }

    /// Waits for a line on standard error that contains `text`.
    pub async fn says(&self, text: &str) -> String {
        let find = async || self.log().into_iter().find(|line| line.contains(text));
        wait_for(&format!("the log says {text:?}"), find).await
    }

    /// A field of the first JSON log line that contains `text`.
    pub async fn field(&self, text: &str, field: &str) -> String {
        let line: Value = serde_json::from_str(&self.says(text).await).unwrap();
        line[field].as_str().unwrap().to_owned()
    }

    pub fn press(&mut self, keys: &str) {
        self.child.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    /// `name` is as for kill(1).
    pub fn signal(&self, name: &str) {
        signal(&self.child, name);
    }

    /// Waits for the process to end, and for all of its output.
    pub async fn exit(&mut self) -> ExitStatus {
        let status = wait_for("the process ends", async || self.child.try_wait().unwrap()).await;
        wait_until("its output ends", async || self.readers.iter().all(|r| r.is_finished())).await;
        status
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let log = self.log();
            let end = log[log.len().saturating_sub(40)..].join("\n");
            eprintln!("--- the end of the log of process {}:\n{end}", self.child.id());
        }
    }
}

pub fn signal(child: &Child, name: &str) {
    let script = format!("kill -s {name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

/// A line of output that must be JSON. Skipping a torn one would look like lost work, or hide it.
pub fn json_line<T: DeserializeOwned>(line: &str) -> T {
    serde_json::from_str(line).unwrap_or_else(|error| panic!("{error} in the line {line:?}"))
}

fn collect(pipe: impl Read + Send + 'static, lines: Lines) -> JoinHandle<()> {
    std::thread::spawn(move || {
        for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
            lines.lock().unwrap().push(String::from_utf8_lossy(&line).into());
        }
    })
}
