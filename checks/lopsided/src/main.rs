//! Guarantees 25 and 26, tried: loads in which one role far outweighs the rest.
//!
//! Each scene is played at two sizes, each time in a process of its own, and reports figures: steps,
//! wake-ups and bytes, and never a time. `scripts/stress --lopsided` builds this with the counter of
//! [`steps`] in it.

mod bytes;
mod clock;
mod figure;
mod scenes;
mod steps;
mod tasks;

use std::process::{Command, ExitCode, Stdio};

use figure::Figure;
use scenes::{SCENES, Scene};

const USAGE: &str = "\
usage: scripts/stress --lopsided [--quick] [SCENE]...

Plays each scene at two sizes, and fails if a cost grows that must not. --quick makes the larger size
smaller. Exit status: 0 if all held, 1 if not, 2 on bad usage. The scenes are:";

fn usage() -> String {
    SCENES.iter().fold(USAGE.to_owned(), |text, scene| format!("{text}\n  {}", scene.name))
}

fn named(name: &str) -> Result<&'static Scene, String> {
    let scene = SCENES.iter().find(|scene| scene.name == name);
    scene.ok_or_else(|| format!("no scene is called {name:?}"))
}

fn play_apart(scene: &Scene, size: u64) -> Result<Vec<Figure>, String> {
    let mut command = Command::new(std::env::current_exe().map_err(|error| error.to_string())?);
    command.args(["--play", scene.name, &size.to_string()]).stderr(Stdio::inherit());
    let output = command.output().map_err(|error| error.to_string())?;
    if !output.status.success() {
        return Err(format!("at size {size} it ended with {}", output.status));
    }
    String::from_utf8_lossy(&output.stdout).lines().map(Figure::decode).collect()
}

/// Prints the scene's figures, and returns what is wrong with them.
fn judge(scene: &Scene, quick: bool) -> Result<(), String> {
    let (small, large) = (scene.sizes[0], scene.sizes[if quick { 1 } else { 2 }]);
    println!("{:52} {small:12} {large:12}", scene.name);
    let mut faults = Vec::new();
    for (before, after) in play_apart(scene, small)?.iter().zip(play_apart(scene, large)?) {
        let fault = before.fault(&after);
        let row = format!("  {:50} {:12.1} {:12.1}", after.name, before.value, after.value);
        println!("{row}{}", if fault.is_some() { "  FAILED" } else { "" });
        faults.extend(fault);
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("; ")) }
}

fn run(arguments: &[&str]) -> Result<ExitCode, String> {
    if arguments.iter().any(|argument| matches!(*argument, "--help" | "-h")) {
        println!("{}", usage());
        return Ok(ExitCode::SUCCESS);
    }
    if steps::count(usage) == 0 {
        return Err("this build counts no steps".into());
    }
    if let ["--play", name, size] = arguments {
        let size = size.parse().map_err(|_| format!("{size:?} is not a size"))?;
        (named(name)?.play)(size).iter().for_each(|figure| println!("{}", figure.encode()));
        return Ok(ExitCode::SUCCESS);
    }
    let names = arguments.iter().filter(|argument| **argument != "--quick");
    let mut scenes = names.map(|name| named(name)).collect::<Result<Vec<_>, _>>()?;
    if scenes.is_empty() {
        scenes.extend(SCENES);
    }
    let fault = |scene: &&Scene| {
        let problem = judge(scene, arguments.contains(&"--quick")).err()?;
        Some(format!("VIOLATION: {}: {problem}", scene.name))
    };
    let faults: Vec<_> = scenes.iter().filter_map(fault).collect();
    if faults.is_empty() {
        println!("ok: no cost grew in {} scenes", scenes.len());
        return Ok(ExitCode::SUCCESS);
    }
    eprintln!("{}", faults.join("\n"));
    Ok(ExitCode::FAILURE)
}

fn main() -> ExitCode {
    let arguments = std::env::args_os().skip(1).map(|text| text.to_string_lossy().into_owned());
    let arguments: Vec<_> = arguments.collect();
    run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()).unwrap_or_else(|problem| {
        eprintln!("error: {problem}\nsee scripts/stress --lopsided --help");
        ExitCode::from(2)
    })
}
