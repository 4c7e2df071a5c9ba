//! What the soak's workers do.

use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;

use super::load::{BY_TIMER, Key, LONGEST_BATCH, Load, Payload, soon};
use super::options::Ending;
use super::violation;

type Work = keyq::Work<Key, Payload>;

/// Works until the shutdown. It sleeps with no timeout, so a lost wake-up shows as a stall.
pub(super) fn work(load: &Load, mut rng: Rng) {
    let Load { queue, options, .. } = load;
    let mut works = Vec::new();
    loop {
        let mut ending = options.mix.ending(&mut rng);
        if ending == Ending::Many {
            queue.get_many(&mut works, rng.usize(1..=LONGEST_BATCH));
        } else {
            works.extend(queue.get());
        }
        if works.is_empty() {
            return;
        }
        load.operations.add(2);
        if ending == Ending::Gather {
            works[0].gather(rng.usize(1..=LONGEST_BATCH));
            ending = options.mix.ending(&mut rng);
        }
        run(load, &mut works, ending).unwrap_or_else(|problem| violation(problem));
        if ending == Ending::Many {
            queue.done_many(works.drain(..));
        }
        let Some(work) = works.pop() else { continue };
        match ending {
            Ending::Retry => work.retry(),
            Ending::Defer => work.defer(soon(&mut rng)),
            Ending::Requeue if matches!(work.key(), Key::Known(_)) => {
                work.requeue_after(soon(&mut rng));
            }
            _ if rng.u8(..8) == 0 => drop(work.finish()),
            _ => work.done(),
        }
    }
}

/// Checks the works that one call has handed out, and records how they are about to end.
fn run(load: &Load, works: &mut [Work], ending: Ending) -> Result<(), String> {
    let runs = |work: &Work| load.runs_by_group.get(work.key().group(load.options.groups?));
    let cap = load.options.group_cap.unwrap_or(usize::MAX);
    for work in works.iter() {
        if runs(work).is_some_and(|runs| runs.fetch_add(1, Relaxed) >= cap) {
            return Err(format!("guarantee 27: {work:?} runs beside {cap} others of its group"));
        }
    }
    for work in works {
        match *work.key() {
            Key::New(_, due) if !due.is_zero() && load.start.elapsed() < due => {
                return Err(format!("guarantee 11: the timer of {work:?} fired early"));
            }
            Key::New(..) if matches!(ending, Ending::Retry | Ending::Defer) => {}
            Key::New(number, _) => load.ledger.new_key_ended(number),
            Key::Known(key) => run_known(load, key, work, ending)?,
        }
        runs(work).inspect(|runs| _ = runs.fetch_sub(1, Relaxed));
    }
    Ok(())
}

fn run_known(load: &Load, key: usize, work: &mut Work, ending: Ending) -> Result<(), String> {
    let (ledger, coalescing) = (&load.ledger, work.event_id() == 0);
    ledger.started(key, work.attempts(), coalescing, work.marks() & BY_TIMER != 0)?;
    for (event_id, payload) in work.items() {
        let event = payload.and_then(|payload| payload.event);
        if (event_id == 0) == event.is_some() || payload.is_some_and(|it| *it.key != key) {
            return Err(format!("guarantees 1 and 2: {work:?} has another item's payload"));
        }
        event.map_or(Ok(()), |(producer, number)| ledger.saw_event(key, producer, number))?;
    }
    if matches!(ending, Ending::Retry | Ending::Defer) {
        let events = work.items().filter_map(|(_, payload)| payload?.event);
        events.for_each(|(producer, _)| ledger.will_put_back(key, producer));
    }
    if ending == Ending::Requeue {
        ledger.will_set_timer(key);
        work.mark(BY_TIMER);
    }
    if ending != Ending::Defer {
        ledger.will_end(key, ending != Ending::Retry);
        return Ok(());
    }
    if coalescing {
        ledger.will_add(key);
    }
    ledger.will_defer(key);
    Ok(())
}
