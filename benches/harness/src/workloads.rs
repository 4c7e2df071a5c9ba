//! The queue workloads. Each is timed until the queue has drained, and then checks its result.

use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use crate::check::{Log, Runs, Witnesses, entry, verify};
use crate::keys::{key, keys};
use crate::process::{cpu_ns, heap_bytes};
use crate::{Figures, Flags, Kind, Outcome, Plan, Subject, quantile, wake};

/// Runs the plan on a new queue.
pub fn run<S: Subject>(plan: &Plan, new: impl FnOnce() -> S) -> Outcome {
    match plan.kind {
        Kind::Cycle => cycle(plan, &new()),
        Kind::Storm => storm(plan, &new()),
        Kind::Pipeline => pipeline::<false>(plan, &new()),
        Kind::Tail => pipeline::<true>(plan, &new()),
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
                queue.work(|taken| on_run(log.record(taken)));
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
    let (keys, offered) = (keys(plan.keys), plan.keys * plan.rounds);
    let mut log = Log::with_room(offered);
    let began = Instant::now();
    for _ in 0..plan.rounds {
        keys.iter().for_each(|key| queue.add(key));
        queue.take(keys.len(), |taken| _ = log.record(taken));
    }
    let elapsed = began.elapsed();
    drain(queue, &mut log);
    let finished =
        verify(plan.keys, (0..plan.rounds).flat_map(|_| each_key(plan)), &[log], Runs::Exactly)?;
    Ok(throughput(elapsed, offered, finished))
}

fn storm(plan: &Plan, queue: &impl Subject) -> Outcome {
    let (keys, mut log) = (keys(plan.keys), Log::with_room(plan.keys));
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
    let (keys, witnesses) = (keys(plan.keys), Witnesses::new(plan.keys));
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
    let finished =
        verify(plan.keys, plan.order.iter().map(|index| entry(*index, 0)), &logs, Runs::OneOrMore)?;
    witnesses.verify()?;
    let mut figures = throughput(elapsed, plan.order.len(), finished);
    if TIME_EACH_ADD {
        figures.push(("p999-ns", quantile(&mut times.concat(), 0.999)));
    }
    Ok(figures)
}

fn events(plan: &Plan, queue: &impl Subject) -> Outcome {
    let keys = keys(plan.keys);
    let flags = |position: usize| (position % 4) as Flags;
    let producer = |number| {
        let (start, share) = plan.share(number);
        for (position, index) in (start..).zip(share) {
            queue.add_event(&keys[*index as usize], flags(position));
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
    (0..plan.keys).for_each(|index| queue.add(&key(index)));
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
    let (keys, mut log) = (keys(plan.keys), Log::with_room(plan.keys));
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
