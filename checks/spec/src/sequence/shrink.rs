//! Makes a failing script as short and as plain as it can be.

use crate::script::{Add, Op, Script, Settings, Verdict};

/// Drops operations, settings and options for as long as the script still `fails`.
pub fn shrink(script: &Script, fails: impl Fn(&Script) -> bool) -> Script {
    let mut best = script.clone();
    loop {
        let before = best.clone();
        let attempt = |best: &mut Script, change: &dyn Fn(&mut Script)| {
            let mut smaller = best.clone();
            change(&mut smaller);
            let better = smaller != *best && fails(&smaller);
            if better {
                *best = smaller;
            }
            better
        };
        for length in [256, 64, 16, 8, 4, 3, 2, 1] {
            let mut at = 0;
            while at < best.ops.len() {
                let run = at..best.ops.len().min(at + length);
                if !attempt(&mut best, &|script| drop(script.ops.drain(run.clone()))) {
                    at += length.div_ceil(4);
                }
            }
        }
        for plainer in PLAINER_SETTINGS {
            attempt(&mut best, &|script| plainer(&mut script.settings));
        }
        for at in 0..best.ops.len() {
            for plainer in PLAINER_ADDS {
                attempt(&mut best, &|script| match &mut script.ops[at] {
                    Op::Add(add) | Op::AddAsync(_, add) => plainer(add),
                    Op::AddAfter(add, _) | Op::MoveTimer(add, _) => plainer(add),
                    Op::End(_, _, marks @ 1..) => *marks = 0,
                    Op::End(_, verdict, _) => *verdict = Verdict::Done,
                    Op::AddMany(batch) => batch.length = batch.length * 3 / 4,
                    _ => {}
                });
            }
        }
        if best == before {
            return best;
        }
    }
}

const PLAINER_SETTINGS: [fn(&mut Settings); 15] = [
    |settings| settings.threshold = None,
    |settings| (settings.capacity, settings.threshold) = (None, None),
    |settings| settings.per_key_limit = None,
    |settings| settings.backoff = None,
    |settings| settings.policy = false,
    |settings| settings.max_attempts = None,
    |settings| settings.respect_backoff = false,
    |settings| settings.rate = None,
    |settings| settings.debounce = None,
    |settings| settings.lane_share = None,
    |settings| settings.idle_entries = None,
    |settings| settings.timing = false,
    |settings| settings.collide = false,
    |settings| settings.per_group_running = None,
    |settings| (settings.groups, settings.per_group_running) = (None, None),
];

const PLAINER_ADDS: [fn(&mut Add); 10] = [
    |add| add.key = 0,
    |add| add.payload = None,
    |add| add.event = false,
    |add| add.lane = keyq::Priority::Normal,
    |add| add.marks = 0,
    |add| add.force = false,
    |add| add.respect_backoff = false,
    |add| add.skip_backoff = false,
    |add| add.rate_limited = false,
    |add| add.admit = None,
];
