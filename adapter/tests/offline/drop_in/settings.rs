//! A wrong setting is an error at once.

use std::{panic::AssertUnwindSafe, process::Command};

use super::{streams::reflected, *};

fn misspelt() -> Controller<ConfigMap> {
    controller().2.enqueue_gate(Gate::new().sentinels(["typo"]))
}

fn run(controller: Controller<ConfigMap>) {
    drop(controller.run(|_, _| ready(Outcome::Ok(DONE)), |_, _, _| DONE, Arc::new(())));
}

#[tokio::test]
async fn try_run_names_the_wrong_setting() {
    let streamed = || {
        let (_, stream, reader) = reflected();
        Controller::for_stream(stream, reader)
    };
    let uid_changed = PreReconcile::new().sentinel(Builtin::UidChanged);
    let read = streamed();
    read.primaries();
    for (controller, cause) in [
        (
            streamed().sentinel(Builtin::GenerationChanged),
            "a sentinel needs the controller's own watch",
        ),
        (streamed().configure(|all| all.pre_reconcile(uid_changed)), "a sentinel needs"),
        (streamed().index(Index::owner()), "an index needs the controller's own watch"),
        (read, "`primaries` needs"),
        (misspelt().named("mine"), r#"controller "mine": enqueue gate: the sentinel "typo""#),
        (controller().2.timeout(Duration::ZERO), "a timeout must be above 0"),
        (controller().2.configure(|all| all.max_workers_per_group(1)), "needs fair_by"),
    ] {
        let tried =
            controller.try_run(|_, _| ready(Outcome::Ok(DONE)), |_, _, _| DONE, Arc::new(()));
        let error = tried.err().expect(cause).to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn run_panics_at_the_call() {
    let panic = std::panic::catch_unwind(AssertUnwindSafe(|| run(misspelt()))).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("typo"));
}

#[tokio::test]
async fn run_ends_the_process_where_a_task_would_hide_the_panic() {
    const ALONE: &str = "KEYQ_TEST_ALONE";
    if std::env::var_os(ALONE).is_some() {
        return drop(tokio::spawn(async { run(misspelt()) }).await);
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    let output =
        again.args(["run_ends_the_process", "--nocapture"]).env(ALONE, "1").output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && said.contains("typo") && said.contains(file!()),
        "{said}"
    );
}
