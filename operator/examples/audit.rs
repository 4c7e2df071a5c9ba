//! Prints each change of a Task's phase, and each deletion, as a line of JSON.
//!
//! The cache holds only the newest phase. The old and new values come with the event's sentinel.
//!
//! ```sh
//! kubectl apply -f examples/audit/crd.yaml
//! kubectl apply -f examples/audit/objects.yaml
//! cargo run -p keyq-operator --example audit -- run examples/audit/hook.yaml &
//! kubectl patch task backup --subresource status --type merge -p '{"status":{"phase":"Running"}}'
//! ```

use std::io::{Write, stdout};
use std::process::ExitCode;

use keyq_kube::{Action, Cause, Failure, Request};
use keyq_operator::{Context, Operator};
use serde_json::json;

fn main() -> ExitCode {
    // A Task may be deleted while its last changes still wait.
    Operator::new().hook("audit", audit).including_gone("audit").main()
}

async fn audit(request: Request, _: Context) -> Result<Action, Failure> {
    let (task, seen) = (request.key(), request.sentinels());
    if seen.flag("phase") == Some(true) {
        let line =
            json!({"task": task, "from": seen.get("phase.from"), "to": seen.get("phase.to")});
        writeln!(stdout(), "{line}")?;
    } else if request.cause() == Cause::Delete {
        writeln!(stdout(), "{}", json!({"task": task, "deleted": true}))?;
    }
    Ok(Action::done())
}
