//! The soak behind `scripts/stress`.

use std::process::ExitCode;

use keyq_checks::heap::Watched;
use keyq_checks::soak::{self, Options, USAGE};

#[global_allocator]
static ALLOCATOR: Watched = Watched;

fn main() -> ExitCode {
    let arguments = || std::env::args_os().skip(1).map(|text| text.to_string_lossy().into_owned());
    if arguments().any(|argument| argument == "--help" || argument == "-h") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let options = match Options::parse(arguments()) {
        Ok(options) => options,
        Err(problem) => {
            eprintln!("error: {problem}\nsee scripts/stress --help");
            return ExitCode::from(2);
        }
    };
    // The other threads would wait for one that has panicked.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(1);
    }));
    soak::run(options);
    ExitCode::SUCCESS
}
