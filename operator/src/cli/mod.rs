//! The `keyq` command line.

mod describe;
mod live;
mod print;
mod progress;
mod rbac;
mod record;
mod replay;
mod run;
mod table;

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::inspect::{explain, top};
use crate::text::{Escaped, counted};
use crate::{Config, ConfigError, Operator};

const EXAMPLES: &str = "\
Examples:
  keyq check operator.yaml                 find every error, and see what it would do
  keyq replay operator.yaml events.json    try it on a recording, with no cluster
  keyq run operator.yaml                   run it on the current kubeconfig's cluster

Exit status: 0 if all went well, 1 for a bad configuration or input, 2 for bad usage.";

/// Kubernetes operators from YAML, on a lock-free work queue
#[derive(Parser)]
#[command(name = "keyq", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List every error in a configuration, or say what each controller does and costs
    #[command(after_help = "Example:\n  keyq check operator.yaml")]
    Check {
        /// The configuration file, or - for standard input
        config: PathBuf,
    },
    /// Run recorded events through a configuration, with no cluster
    Replay(replay::Arguments),
    /// Run the operator on the cluster of the current kubeconfig
    Run(run::Arguments),
    /// Ask a running operator why an object was reconciled, or was not
    #[command(after_help = "Example:\n  keyq explain shop/web --address 127.0.0.1:8080")]
    Explain(explain::Arguments),
    /// Show a running operator's depth, rates, outcomes and noisiest keys, live
    #[command(after_help = "Example:\n  kubectl port-forward deployment/web 8080 &\n  keyq top")]
    Top(top::Arguments),
    /// Print what a configuration watches, for replay, with Secrets' data masked
    Record(record::Arguments),
    /// Print the least roles that a configuration needs
    Rbac(rbac::Arguments),
    /// Print a JSON Schema of the configuration, for editors
    #[command(after_help = "Example:\n  keyq schema > keyq.schema.json\n\n\
        Then start the configuration with:\n  # yaml-language-server: $schema=keyq.schema.json")]
    Schema,
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(keyq completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Operator {
    /// Does what the process's arguments say, exactly as `keyq` would. It starts a tokio runtime
    /// of its own, so call it from a plain `main`.
    pub fn main(self) -> ExitCode {
        let command = Arguments::parse().command;
        let serves = matches!(command, Command::Run(_) | Command::Record(_));
        match execute(&self, command) {
            Ok(()) | Err(Failure::ClosedPipe) => return ExitCode::SUCCESS,
            Err(Failure::Message(text)) if serves && !io::stderr().is_terminal() => {
                tell_briefly(text)
            }
            Err(Failure::Message(text)) => tell(text),
        }
        ExitCode::FAILURE
    }
}

fn execute(operator: &Operator, command: Command) -> Result<(), Failure> {
    match command {
        Command::Check { config } => check(&config),
        Command::Replay(arguments) => replay::replay(operator, &arguments),
        Command::Run(arguments) => run::run(operator, &arguments),
        Command::Explain(arguments) => {
            let ask = async { explain::run(&arguments).await.map_err(Failure::message) };
            Ok(io::stdout().write_all(run::block_on(ask)?.as_bytes())?)
        }
        Command::Top(arguments) => {
            run::block_on(async { top::run(&arguments).await.map_err(Failure::message) })
        }
        Command::Record(arguments) => record::record(&arguments),
        Command::Rbac(arguments) => rbac::rbac(arguments),
        Command::Schema => Ok(writeln!(io::stdout(), "{:#}", Config::schema())?),
        Command::Completions { shell } => completions(shell),
    }
}

/// Why a command ends early.
pub(crate) enum Failure {
    /// Whoever was reading has seen enough, which is no error.
    ClosedPipe,
    /// Ready to print.
    Message(String),
}

impl Failure {
    pub(crate) fn message(cause: impl Display) -> Self {
        Self::messages([cause])
    }

    fn messages(causes: impl IntoIterator<Item = impl Display>) -> Self {
        let red = anstyle::AnsiColor::Red.on_default().bold();
        let line = |cause: String| format!("{red}error{red:#}: {}", Escaped(&cause));
        let lines: Vec<_> = causes.into_iter().map(|cause| line(cause.to_string())).collect();
        Self::Message(lines.join("\n"))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::message(error),
        }
    }
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        let errors = error.diagnostics().iter().filter(|one| one.is_error()).count();
        Self::Message(format!("{error:#}\n{} found", counted(errors as u64, "error")))
    }
}

/// Writes a line to standard error, with its colours only on a terminal.
fn tell(text: impl Display) {
    // If this fails, there is nowhere left to say so.
    let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
}

/// As [`tell`], but a log that nobody reads cannot keep the process from ending.
fn tell_briefly(text: String) {
    let (told, ended) = std::sync::mpsc::channel::<()>();
    std::thread::spawn(move || {
        tell(text);
        drop(told);
    });
    _ = ended.recv_timeout(std::time::Duration::from_secs(2));
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// Loads a configuration and prints its warnings.
pub(crate) fn load(path: &Path) -> Result<Config, Failure> {
    let config =
        if is_stdin(path) { Config::read("<stdin>", io::stdin()) } else { Config::load(path) }?;
    config.warnings().iter().for_each(|warning| tell(format_args!("{warning:#}")));
    Ok(config)
}

fn check(path: &Path) -> Result<(), Failure> {
    let config = load(path)?;
    let mut output = anstream::stdout().lock();
    for controller in &config.declared {
        writeln!(output, "{}", describe::controller(controller))?;
    }
    let controllers = counted(config.controllers().count() as u64, "controller");
    let name = if is_stdin(path) { "<stdin>".into() } else { path.to_string_lossy() };
    Ok(writeln!(output, "{} is valid: {controllers}", Escaped(&name))?)
}

fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    let program = std::env::args_os().next().map(PathBuf::from).unwrap_or_default();
    let name = program.file_stem().map_or("keyq".into(), |name| name.to_string_lossy());
    // The generator panics if it cannot write, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), name, &mut script);
    Ok(io::stdout().write_all(&script)?)
}
