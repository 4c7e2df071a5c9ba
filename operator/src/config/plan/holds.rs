//! The `when` and `or` of a child or a status field.

use crate::config::conditions::Conditions;
use crate::expr::{Condition, Input};

/// Unlike in a gate, a failure here is the resource's: guessing could delete a child.
pub(super) fn holds(conditions: &Conditions, input: &Input) -> Result<bool, String> {
    let test = |condition: &Condition| {
        condition.evaluate(input).map_err(|why| format!("{condition}: {why}"))
    };
    for condition in &conditions.all {
        if !test(condition)? {
            return Ok(false);
        }
    }
    for condition in &conditions.any {
        if test(condition)? {
            return Ok(true);
        }
    }
    Ok(conditions.any.is_empty())
}
