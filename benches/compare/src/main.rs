//! The runner behind `scripts/compare`: it builds the subjects, runs them in turn, and compares.

mod catalog;
mod figure;
mod machine;
mod options;
mod report;
mod run;
mod target;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use options::Options;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A path inside `benches/`.
fn path(inside: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(inside)
}

fn compare(options: &Options) -> Result<()> {
    let figures = match &options.from {
        Some(file) => figure::read(file)?,
        None => {
            if options.build {
                run::build(&options.workloads)?;
            }
            if !options.run {
                return Ok(());
            }
            run::all(options)?
        }
    };
    if !options.json {
        print!("{}", report::text(&figures));
    } else if options.from.is_some() {
        print!("{}", figure::lines(&figures));
    }
    if options.publish {
        report::publish(figures)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let (error, status) =
        match Options::parse(lexopt::Parser::from_env()).map(|options| compare(&options)) {
            Ok(Ok(())) => return ExitCode::SUCCESS,
            Ok(Err(error)) => (error.to_string(), 1),
            Err(error) => (format!("{error}\nSee scripts/compare --help."), 2),
        };
    eprintln!("compare: {error}");
    ExitCode::from(status)
}
