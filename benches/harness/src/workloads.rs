//! The queue workloads. Each is timed until the queue has drained, and then checks its result.

use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::check::{Log, Runs, Witnesses, entry, verify};
use crate::process::{cpu_ns, heap_bytes};
use crate::waits::Waits;
use crate::{BATCH, Figures, Flags, Kind, Outcome, Plan, Subject, quantile, wake};

/// Runs the plan on a new queue.
pub fn run<S: Subject>(plan: &Plan, new: impl FnOnce() -> S) -> Outcome {
    match plan.kind {
        Kind::Cycle => cycle(plan, &new()),
        Kind::Storm => storm(plan, &new()),
        Kind::Pipeline if plan.batched => batched_pipeline(plan, &new()),
        Kind::Pipeline => pipeline::<false>(plan, &new()),
        Kind::Tail => pipeline::<true>(plan, &new()),
        Kind::Fair => fair(plan, &new()),
        Kind::Mixed => mixed(plan, &new()),
        Kind::Events => events(plan, &new()),
        Kind::Memory => memory(plan, new),
        Kind::Timers => timers(plan, &new()),
        Kind::Wake => wake::on_threads(plan, &new()),
    }
}

fn throughput(elapsed: Duration, offered: usize, finished: f64) -> Figures {
    vec![
        ("ns", elapsed.as_nanos() as f64 / offered as f64),
        ("offered", offered as f64),
        ("finished", finished),
    ]
}

fn each_key(plan: &Plan) -> impl Iterator<Item = u32> + use<> {
    (0..plan.keys as u32).map(|index| entry(index, 0))
}

/// Checks a workload of coalescing adds, and returns the number of items finished.
fn verify_adds(plan: &Plan, logs: &[Log], witnesses: &Witnesses) -> Result<f64, String> {
    witnesses.verify()?;
    verify(plan.keys, plan.order.iter().map(|index| entry(*index, 0)), logs, Runs::OneOrMore)
}

/// Hands the items to `add`, [`BATCH`] at a time.
#[inline]
fn in_batches<T>(mut items: impl Iterator<Item = T>, add: impl Fn(&[T])) {
    let mut batch = Vec::with_capacity(BATCH);
    loop {
        batch.extend(items.by_ref().take(BATCH));
        if batch.is_empty() {
            return;
        }
        add(&batch);
        batch.clear();
    }
}

/// Closes the queue, and logs whatever is still in it.
fn drain(queue: &impl Subject, log: &mut Log) {
    queue.close();
    queue.work(|taken| _ = log.record(taken));
}

/// Starts the producers together and waits for them. Returns when the first began, and their results.
fn produce<T: Send>(plan: &Plan, producer: impl Fn(usize) -> T + Sync) -> (Instant, Vec<T>) {
    let (line, producer) = (&Barrier::new(plan.producers), &producer);
    let (starts, results): (Vec<Instant>, Vec<T>) = thread::scope(|scope| {
        let start = |number| {
            scope.spawn(move || {
                line.wait();
                (Instant::now(), producer(number))
            })
        };
        let threads: Vec<_> = (0..plan.producers).map(start).collect();
        threads.into_iter().map(|thread| thread.join().expect("a producer panicked")).unzip()
    });
    (starts.into_iter().min().expect("a plan has a producer"), results)
}

/// Runs producers against workers, from the first add until the last worker has left.
fn flow<T: Send>(
    plan: &Plan,
    queue: &impl Subject,
    producer: impl Fn(usize) -> T + Sync,
    on_run: impl Fn(u32) + Sync,
) -> (Duration, Vec<T>, Vec<Log>) {
    let logs: Vec<Log> = (0..plan.workers).map(|_| Log::with_room(plan.order.len())).collect();
    let on_run = &on_run;
    thread::scope(|scope| {
        let start = |mut log: Log| {
            scope.spawn(move || {
                if plan.batched {
                    queue.work_batches(|taken| on_run(log.record(taken)));
                } else {
                    queue.work(|taken| on_run(log.record(taken)));
                }
                log
            })
        };
        let workers: Vec<_> = logs.into_iter().map(start).collect();
        let (began, results) = produce(plan, producer);
        queue.close();
        let logs =
            workers.into_iter().map(|worker| worker.join().expect("a worker panicked")).collect();
        (began.elapsed(), results, logs)
    })
}

fn cycle(plan: &Plan, queue: &impl Subject) -> Outcome {
    let (keys, offered) = (plan.all_keys(), plan.keys * plan.rounds);
    let mut log = Log::with_room(offered);
    let began = Instant::now();
    for _ in 0..plan.rounds {
        if plan.batched {
            in_batches(keys.iter().map(String::as_str), |batch| queue.add_batch(batch));
            queue.take_batches(keys.len(), |taken| _ = log.record(taken));
        } else {
            keys.iter().for_each(|key| queue.add(key));
            queue.take(keys.len(), |taken| _ = log.record(taken));
        }
    }
    let elapsed = began.elapsed();
    drain(queue, &mut log);
    let finished =
        verify(plan.keys, (0..plan.rounds).flat_map(|_| each_key(plan)), &[log], Runs::Exactly)?;
    Ok(throughput(elapsed, offered, finished))
}

fn storm(plan: &Plan, queue: &impl Subject) -> Outcome {
    let (keys, mut log) = (plan.all_keys(), Log::with_room(plan.keys));
    keys.iter().for_each(|key| queue.add(key));
    queue.settle();
    let (began, _) = produce(plan, |producer| {
        for _ in 0..plan.rounds {
            plan.share(producer).1.iter().for_each(|index| queue.add(&keys[*index as usize]));
        }
    });
    queue.settle();
    drain(queue, &mut log);
    let elapsed = began.elapsed();
    let finished = verify(plan.keys, each_key(plan), &[log], Runs::Exactly)?;
    Ok(throughput(elapsed, plan.order.len() * plan.rounds, finished))
}

fn pipeline<const TIME_EACH_ADD: bool>(plan: &Plan, queue: &impl Subject) -> Outcome {
    let (keys, witnesses) = (plan.all_keys(), Witnesses::new(plan.keys));
    let producer = |number| {
        let share = plan.share(number).1;
        let mut times = Vec::with_capacity(if TIME_EACH_ADD { share.len() } else { 0 });
        for index in share {
            witnesses.before_add(*index);
            let began = TIME_EACH_ADD.then(Instant::now);
            queue.add(&keys[*index as usize]);
            times.extend(began.map(|began| began.elapsed().as_nanos() as u64));
        }
        times
    };
    let (elapsed, times, logs) = flow(plan, queue, producer, |index| witnesses.during_run(index));
    let mut figures = throughput(elapsed, plan.order.len(), verify_adds(plan, &logs, &witnesses)?);
    if TIME_EACH_ADD {
        figures.push(("p999-ns", quantile(&mut times.concat(), 0.999)));
    }
    Ok(figures)
}

fn batched_pipeline(plan: &Plan, queue: &impl Subject) -> Outcome {
    let (keys, witnesses) = (plan.all_keys(), Witnesses::new(plan.keys));
    let producer = |number| {
        let share = plan.share(number).1.iter().inspect(|index| witnesses.before_add(**index));
        in_batches(share.map(|index| &*keys[*index as usize]), |batch| queue.add_batch(batch));
    };
    let (elapsed, _, logs) = flow(plan, queue, producer, |index| witnesses.during_run(index));
    Ok(throughput(elapsed, plan.order.len(), verify_adds(plan, &logs, &witnesses)?))
}

fn fair(plan: &Plan, queue: &impl Subject) -> Outcome {
    let (keys, witnesses, waits) = (plan.all_keys(), Witnesses::new(plan.keys), Waits::new(plan));
    let producer = |number| {
        for index in plan.share(number).1 {
            witnesses.before_add(*index);
            waits.before_add(*index);
            queue.add(&keys[*index as usize]);
        }
    };
    let (elapsed, _, logs) = flow(plan, queue, producer, |index| {
        witnesses.during_run(index);
        waits.during_run(index);
    });
    let figures = throughput(elapsed, plan.order.len(), verify_adds(plan, &logs, &witnesses)?);
    Ok([figures, waits.figures()?].concat())
}

/// A take must not wait here: after an add that coalesced, there may be no item for it.
fn mixed(plan: &Plan, queue: &impl Subject) -> Outcome {
    let (keys, witnesses) = (plan.all_keys(), Witnesses::new(plan.keys));
    let new_log = |number| Log::with_room(plan.share(number).1.len() + 1);
    let unused = Mutex::new((0..plan.producers).map(new_log).collect::<Vec<_>>());
    let mut leftovers = Log::with_room(plan.keys);
    let (began, mut logs) = produce(plan, |number| {
        let mut log = unused.lock().unwrap().pop().expect("a log for each thread");
        for index in plan.share(number).1 {
            witnesses.before_add(*index);
            queue.add(&keys[*index as usize]);
            queue.try_take(|taken| witnesses.during_run(log.record(taken)));
        }
        log
    });
    queue.close();
    queue.work(|taken| witnesses.during_run(leftovers.record(taken)));
    let elapsed = began.elapsed();
    logs.push(leftovers);
    Ok(throughput(elapsed, plan.order.len(), verify_adds(plan, &logs, &witnesses)?))
}

fn events(plan: &Plan, queue: &impl Subject) -> Outcome {
    let keys = plan.all_keys();
    let flags = |position: usize| (position % 4) as Flags;
    let producer = |number| {
        let (start, share) = plan.share(number);
        let events = (start..)
            .zip(share)
            .map(|(position, index)| (&*keys[*index as usize], flags(position)));
        if plan.batched {
            in_batches(events, |batch| queue.add_event_batch(batch));
        } else {
            events.for_each(|(key, flags)| queue.add_event(key, flags));
        }
    };
    let (elapsed, _, logs) = flow(plan, queue, producer, |_| ());
    let offered =
        plan.order.iter().enumerate().map(|(position, index)| entry(*index, flags(position)));
    Ok(throughput(elapsed, plan.order.len(), verify(plan.keys, offered, &logs, Runs::Exactly)?))
}

fn memory<S: Subject>(plan: &Plan, new: impl FnOnce() -> S) -> Outcome {
    let mut log = Log::with_room(plan.keys);
    let before = heap_bytes()?;
    let queue = new();
    (0..plan.keys).for_each(|index| queue.add(&plan.shape.key(index)));
    queue.settle();
    let full = heap_bytes()? - before;
    queue.take(plan.keys, |taken| _ = log.record(taken));
    let kept = heap_bytes()? - before;
    drain(&queue, &mut log);
    verify(plan.keys, each_key(plan), &[log], Runs::Exactly)?;
    Ok(vec![("bytes-per-key", full / plan.keys as f64), ("kept-bytes", kept)])
}

/// Lateness is taken from one timer in this many, which keeps clock reads out of the cost.
const TIMER_SAMPLE: usize = 16;

fn timers(plan: &Plan, queue: &impl Subject) -> Outcome {
    let (keys, mut log) = (plan.all_keys(), Log::with_room(plan.keys));
    let mut due = vec![Instant::now(); plan.keys.div_ceil(TIMER_SAMPLE)];
    let mut ran = due.clone();
    let (cpu_before, began) = (cpu_ns(), Instant::now());
    let elapsed = thread::scope(|scope| {
        scope.spawn(|| {
            queue.take(plan.keys, |taken| {
                let index = log.record(taken) as usize;
                if index.is_multiple_of(TIMER_SAMPLE) {
                    ran[index / TIMER_SAMPLE] = Instant::now();
                }
            });
        });
        for (index, (key, micros)) in keys.iter().zip(&plan.order).enumerate() {
            let delay = Duration::from_micros(u64::from(*micros));
            if index.is_multiple_of(TIMER_SAMPLE) {
                due[index / TIMER_SAMPLE] = Instant::now() + delay;
            }
            queue.add_after(key, delay);
        }
        began.elapsed()
    });
    let cpu = cpu_ns() - cpu_before;
    drain(queue, &mut log);
    let finished = verify(plan.keys, each_key(plan), &[log], Runs::Exactly)?;
    let late = |(ran, due): (&Instant, &Instant)| {
        Some(ran.checked_duration_since(*due)?.as_nanos() as u64)
    };
    let mut lateness: Vec<u64> =
        ran.iter().zip(&due).map(late).collect::<Option<_>>().ok_or("a timer fired early")?;
    let mut figures = throughput(elapsed, plan.keys, finished);
    figures.extend([
        ("cpu-ns", cpu / plan.keys as f64),
        ("late-p99-ns", quantile(&mut lateness, 0.99)),
    ]);
    Ok(figures)
}
