//! Makes a failing script as short and as plain as it can be.

use super::run::{Cause, Failure};
use super::script::Step;

/// Drops and simplifies steps for as long as the script fails for the same cause.
pub(super) fn shrink(
    mut steps: Vec<Step>,
    mut failure: Failure,
    play: impl Fn(&[Step]) -> Option<Failure>,
) -> (Vec<Step>, Failure) {
    // Each try at an operator that spins would take a minute.
    while failure.cause != Cause::Spins {
        let same = |steps: Vec<Step>| {
            Some((play(&steps).filter(|new| new.cause == failure.cause)?, steps))
        };
        let Some(smaller) = smaller(&steps).into_iter().find_map(same) else { break };
        (failure, steps) = smaller;
    }
    (steps, failure)
}

/// The scripts to try next, with the boldest cuts first.
fn smaller(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut all = Vec::new();
    for length in [64, 16, 8, 4, 2, 1].into_iter().filter(|&length| length <= steps.len()) {
        for at in (0..=steps.len() - length).step_by(length.div_ceil(2)) {
            all.push([&steps[..at], &steps[at + length..]].concat());
        }
    }
    for (at, step) in steps.iter().enumerate() {
        let plainer = match step {
            Step::FailWrite(nth @ 2..) => Step::FailWrite(nth - 1),
            Step::LoseReply(nth @ 2..) => Step::LoseReply(nth - 1),
            Step::LoseReply(1) => Step::FailWrite(1),
            Step::Wait(2..) => Step::Wait(1),
            Step::Recreate(name) => Step::Delete(name.clone()),
            _ => continue,
        };
        all.push([&steps[..at], &[plainer], &steps[at + 1..]].concat());
    }
    all
}
