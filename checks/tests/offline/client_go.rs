//! The same scripts through client-go's work queue (`checks/go`) and through keyq.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use keyq::{ManualClock, Queue, Work};
use keyq_checks::seeds;

/// What `scripts/lib/tools.sh` exits with when Go is neither there nor to be had.
const UNAVAILABLE: i32 = 69;

/// A line of answers for each script. `None` if there is no Go, which is a failure in CI.
fn client_go(name: &str, scripts: &[String]) -> Option<Vec<String>> {
    let file = |kind| {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}.{kind}", std::process::id()))
    };
    std::fs::write(file("scripts"), scripts.join("\n")).unwrap();
    let command = "source ../scripts/lib/tools.sh; need_tools go go go gofmt || exit
        CGO_ENABLED=0 go test -C go -count=1 -vet=off . -args -scripts \"$0\" -answers \"$1\"";
    let output = Command::new("bash")
        .args(["-c", command])
        .args([file("scripts"), file("answers")])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    std::fs::remove_file(file("scripts")).unwrap();
    if output.status.code() == Some(UNAVAILABLE) && std::env::var_os("CI").is_none() {
        // Past the test harness, which would hide it.
        let _ = writeln!(std::io::stderr(), "SKIPPED: the comparison with client-go: {said}");
        return None;
    }
    assert!(output.status.success(), "{said}");
    let answers = std::fs::read_to_string(file("answers")).unwrap();
    std::fs::remove_file(file("answers")).unwrap();
    assert_eq!(answers.lines().count(), scripts.len());
    Some(answers.lines().map(String::from).collect())
}

struct Keyq {
    queue: Queue<String>,
    clock: ManualClock,
    held: BTreeMap<String, Work<String>>,
    steps: Vec<String>,
    answers: Vec<String>,
}

impl Keyq {
    fn new() -> Self {
        let clock = ManualClock::new();
        let queue = Queue::builder().clock(clock.clone()).build().unwrap();
        Self { queue, clock, held: BTreeMap::new(), steps: Vec::new(), answers: Vec::new() }
    }

    fn step(&mut self, text: &str) {
        let words: Vec<_> = text.split(' ').collect();
        let key = *words.get(1).unwrap_or(&"");
        let delay = Duration::from_millis(words[words.len() - 1].parse().unwrap_or(0));
        match words[0] {
            "add" => _ = self.queue.add(key),
            "after" => _ = self.queue.add_after(key, delay),
            "get" => self.answers.push(self.queue.try_get().map_or("none".into(), |work| {
                let answer = format!("{}/{}", work.key(), work.attempts());
                self.held.insert(work.key().clone(), work);
                answer
            })),
            "done" => self.held.remove(key).unwrap().done(),
            "requeue" => self.held.remove(key).unwrap().requeue_after(delay),
            "retry" => self.held.remove(key).unwrap().retry(),
            "forget" => self.queue.forget(key),
            "wait" => self.clock.advance(delay),
            "len" => self.answers.push(self.queue.len().to_string()),
            "shutdown" => self.queue.shutdown(),
            _ => panic!("unknown step {text:?}"),
        }
        self.clock.advance(Duration::from_micros(1));
        self.steps.push(text.into());
    }

    /// Whether the step would meet one of the `DIFFERENCES`, or names work that is not held.
    fn must_skip(&self, verb: &str, key: &str, millis: u64, keys: &[&str]) -> bool {
        let state = self.queue.state(key);
        let any =
            |test: fn(keyq::KeyState) -> bool| keys.iter().any(|&key| test(self.queue.state(key)));
        match verb {
            "add" => state.backing_off,
            "after" => state.backing_off || (millis == 0 && state.timer.is_some()),
            "done" => !state.running,
            "requeue" => !state.running || (millis == 0 && state.timer.is_some()),
            "retry" => {
                !state.running
                    || state.pending != 0
                    || state.timer.is_some()
                    || self.queue.is_shut_down()
            }
            "len" => any(|state| state.pending != 0 && (state.running || state.backing_off)),
            "shutdown" => any(|state| state.backing_off),
            _ => false,
        }
    }
}

fn random_run(seed: u64) -> Keyq {
    let (mut rng, mut keyq) = (fastrand::Rng::with_seed(seed), Keyq::new());
    let keys = &["a", "b", "c", "d", "e", "f"][..rng.usize(1..=6)];
    let verbs = "add add after get get get done done retry retry requeue forget wait len";
    let verbs: Vec<_> = verbs.split(' ').collect();
    while keyq.steps.len() < 200 {
        let verb = if rng.u16(..400) == 0 { "shutdown" } else { verbs[rng.usize(..verbs.len())] };
        let (key, millis) = (keys[rng.usize(..keys.len())], [0, 1, 2, 5, 10, 30][rng.usize(..6)]);
        if !keyq.must_skip(verb, key, millis, keys) {
            keyq.step(&match verb {
                "after" | "requeue" => format!("{verb} {key} {millis}"),
                "wait" => format!("{verb} {millis}"),
                "get" | "len" | "shutdown" => verb.into(),
                _ => format!("{verb} {key}"),
            });
        }
    }
    keyq
}

#[test]
fn random_scripts_get_the_same_answers_from_client_go() {
    let run = |seed| {
        let keyq = random_run(seed);
        (keyq.steps.join("; "), keyq.answers.join(" "))
    };
    let (scripts, ours): (Vec<_>, Vec<_>) = seeds(1000).map(run).unzip();
    assert!(ours.iter().any(|answers| answers.contains("/3")), "no key failed three times");
    let Some(theirs) = client_go("random", &scripts) else { return };
    for ((script, ours), theirs) in scripts.iter().zip(ours).zip(theirs) {
        assert_eq!(ours, theirs, "keyq (left) and client-go (right) differ on: {script}");
    }
}

/// Each with a script, client-go's answers, and keyq's. `a/1` is key `a` after one failure.
const DIFFERENCES: [[&str; 4]; 8] = [
    ["len counts an add that waits for a run", "add a; get; add a; len", "a/0 0", "a/0 1"],
    ["len counts an item that backs off", "add a; get; retry a; len", "a/0 0", "a/0 1"],
    [
        "an add ends a backoff, and no second run follows",
        "add a; get; retry a; add a; get; done a; wait 5; get",
        "a/0 a/1 a/0",
        "a/0 a/1 none",
    ],
    [
        "an add during a run that fails waits for the backoff",
        "add a; get; add a; retry a; get",
        "a/0 a/1",
        "a/0 none",
    ],
    [
        "a retry leaves the key's timer alone",
        "add a; get; after a 20; retry a; wait 5; get; done a; wait 20; get",
        "a/0 a/1 none",
        "a/0 a/1 a/0",
    ],
    [
        "a delay of zero replaces a later timer",
        "after a 20; after a 0; get; done a; wait 20; get",
        "a/0 a/0",
        "a/0 none",
    ],
    [
        "a shutdown hands out what was backing off",
        "add a; get; retry a; shutdown; get",
        "a/0 none",
        "a/0 a/1",
    ],
    [
        "a failure after a shutdown is given up, which resets the count",
        "add a; get; add a; shutdown; retry a; get",
        "a/0 a/1",
        "a/0 a/0",
    ],
];

#[test]
fn keyq_differs_from_client_go_as_documented() {
    let scripts = DIFFERENCES.map(|[_, script, ..]| script.to_owned());
    let answers = client_go("differences", &scripts);
    for (at, [difference, script, theirs, ours]) in DIFFERENCES.into_iter().enumerate() {
        let mut keyq = Keyq::new();
        script.split("; ").for_each(|step| keyq.step(step));
        assert_eq!(keyq.answers.join(" "), ours, "keyq: {difference}");
        if let Some(answers) = &answers {
            assert_eq!(answers[at], theirs, "client-go: {difference}");
        }
    }
}
