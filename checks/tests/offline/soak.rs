use std::process::Command;

use keyq_checks::soak::Ledger;

/// The exit status, and all that was printed.
fn stress(arguments: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stress"));
    let output = command.args(arguments.split(' ')).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_short_soak_of_each_mix_loses_nothing() {
    for arguments in [
        "--mix all",
        "--mix all --keys 3 --threads 7",
        "--mix all --capacity 200",
        "--mix plain --keys 50",
        "--mix events --keys 2 --threads 2",
        "--mix timers",
        "--mix=churn",
        "--mix batches --keys 100",
        "--mix all --groups 5",
        "--mix all --groups 3 --group-cap 1 --threads 8 --capacity 500",
        "--mix churn --groups 100k --group-cap 2",
    ] {
        let (status, text) = stress(&format!("--operations 400k {arguments}"));
        assert!(status == Some(0) && text.contains("ok: nothing lost"), "{arguments}:\n{text}");
    }
}

#[test]
fn bad_usage_names_the_option_and_exits_with_2() {
    for (arguments, complaint) in [
        ("--threads 1", "--threads: \"1\" is not a whole number from 2"),
        ("--keys", "--keys: needs a value"),
        ("--seconds soon", "--seconds: \"soon\""),
        ("--mix evnts", "--mix: \"evnts\" is neither"),
        ("--mix look=3", "--mix: it adds nothing"),
        ("--mix add=1,done=0", "--mix: done needs a weight"),
        ("--keys 100M --threads 64", "too large"),
        ("--group-cap 2", "--group-cap: needs --groups"),
        ("--fast", "--fast: no such option"),
    ] {
        let (status, text) = stress(arguments);
        assert!(status == Some(2) && text.contains(complaint), "{arguments}:\n{text}");
    }
}

#[test]
fn the_ledger_notices_each_kind_of_loss() {
    type Fault = fn(&Ledger) -> Result<(), String>;
    fn run(ledger: &Ledger, coalescing: bool, succeeds: bool) -> Result<(), String> {
        ledger.started(1, 0, coalescing, false).map(|()| ledger.will_end(1, succeeds))
    }
    let faults: [(&str, Fault); 8] = [
        ("an add of key 1", |ledger| {
            ledger.will_add(1);
            run(ledger, false, true)
        }),
        ("a timer of key 1", |ledger| {
            ledger.will_set_timer(1);
            run(ledger, true, true)
        }),
        ("a retry of key 1", |ledger| run(ledger, true, false)),
        ("failed 1 times, not 0", |ledger| run(ledger, true, false).and(run(ledger, true, true))),
        ("twice at once", |ledger| ledger.started(1, 0, true, false).and(run(ledger, true, true))),
        ("an event of key 1", |ledger| {
            ledger.saw_event(1, 1, ledger.will_send(1, 1)).map(|()| ledger.will_put_back(1, 1))
        }),
        ("event 1 of producer 0, not 0", |ledger| ledger.saw_event(1, 0, 1)),
        ("a new key", |ledger| {
            ledger.new_key_added(7);
            ledger.new_key_ended(8);
            Ok(())
        }),
    ];
    for (complaint, fault) in faults {
        let ledger = Ledger::new(2, 2);
        assert_eq!(ledger.audit(), Ok(()));
        let problem = fault(&ledger).and_then(|()| ledger.audit()).expect_err(complaint);
        assert!(problem.contains(complaint), "{problem}");
    }
}
