//! Plays one script. Each life of the operator has a runtime of its own, so a restart ends its tasks too.
//!
//! The runtime's clock is paused, and tokio moves it only when every task waits. So a sleep of one
//! millisecond ends when the operator has done all that it can.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self as std_mpsc, RecvTimeoutError};
use std::time::Duration;

use futures::future::LocalBoxFuture;
use kube::core::ApiResource;
use serde_json::Value;
use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, sleep};

use super::script::{self, Step};
use super::server::{self, Call, Refusal, Server};
use super::world::Place;
use super::{Check, Simulation};
use crate::Finding;

const TICK: Duration = Duration::from_millis(1);
/// Lists are answered this long after a `relist`. Watches come back after a random pause, and this
/// keeps that from deciding what happens next.
const RELIST: Duration = Duration::from_secs(10);
/// So many requests, with no time passing, are a loop.
const MOST_AT_ONCE: u32 = 500;
/// After so many, lagging watches catch up. An operator may well go on until its cache does.
const MOST_WHILE_LAGGING: u32 = 20;
/// The writes that a report shows for one step.
const SHOWN: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cause {
    Always(usize),
    AtRest(usize),
    Ended,
    Panicked,
    Loops,
    Spins,
    NotServed,
}

type Played = Result<(), (Cause, String)>;

/// What happened, as a heading for each step with the operator's writes below it.
type Trace = Vec<(String, Vec<String>)>;

pub(super) struct Failure {
    pub cause: Cause,
    problem: String,
    trace: Trace,
}

impl Failure {
    pub fn finding(self, steps: &[Step]) -> Finding {
        let mut report = format!("the simulation failed: {}\n\n", self.problem);
        for (heading, writes) in &self.trace {
            report += &format!("  {heading}\n");
            report.extend(writes.iter().take(SHOWN).map(|write| format!("      {write}\n")));
            if writes.len() > SHOWN {
                report += &format!("      and {} more\n", writes.len() - SHOWN);
            }
        }
        let script = script::print(steps);
        report += &format!("\nRun it again with .replay({script:?})");
        Finding { report, script: Some(script) }
    }
}

pub(super) fn play<S: Default + Clone>(
    simulation: &Simulation<S>,
    steps: &[Step],
) -> Result<(), Failure> {
    assert!(
        tokio::runtime::Handle::try_current().is_err(),
        "a Simulation starts runtimes of its own: call it from a plain #[test], not from #[tokio::test]"
    );
    let (progress, stuck) = watchdog(simulation.patience);
    let mut run = Run {
        simulation,
        state: S::default(),
        server: Server::new(
            std::iter::once(&simulation.primary).chain(simulation.given.iter().map(|it| &it.0)),
        ),
        trace: Vec::new(),
        slow: false,
        relisting: false,
        held: VecDeque::new(),
        writes: 0,
        spoilt: Vec::new(),
        burst: 0,
        progress,
        stuck,
    };
    let played = catch_unwind(AssertUnwindSafe(|| run.lives(steps))).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err((
            Cause::Panicked,
            format!("the operator or a check panicked: {}", text.unwrap_or_default()),
        ))
    });
    played.map_err(|(cause, problem)| Failure { cause, problem, trace: run.trace })
}

/// Notifies once nothing has been sent for `patience`, in real time. It ends with the sender.
fn watchdog(patience: Duration) -> (std_mpsc::Sender<()>, Arc<Notify>) {
    let (progress, reports) = std_mpsc::channel();
    let stuck = Arc::new(Notify::new());
    let alarm = stuck.clone();
    std::thread::spawn(move || {
        loop {
            match reports.recv_timeout(patience) {
                Ok(()) => {}
                Err(RecvTimeoutError::Timeout) => alarm.notify_one(),
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    });
    (progress, stuck)
}

struct Run<'a, S> {
    simulation: &'a Simulation<S>,
    state: S,
    server: Server,
    trace: Trace,
    slow: bool,
    relisting: bool,
    /// The requests that wait for one of those two to end.
    held: VecDeque<Call>,
    /// How many writes the operator has made.
    writes: u32,
    /// The numbers of the writes that will fail, and whether each is carried out first.
    spoilt: Vec<(u32, bool)>,
    /// The requests since the clock last moved.
    burst: u32,
    progress: std_mpsc::Sender<()>,
    stuck: Arc<Notify>,
}

/// The operator from one start to the next.
struct Life {
    operator: LocalBoxFuture<'static, String>,
    calls: mpsc::UnboundedReceiver<Call>,
}

impl<S: Clone> Run<'_, S> {
    fn lives(&mut self, steps: &[Step]) -> Played {
        for (resource, object) in &self.simulation.given {
            let name = object["metadata"]["name"].as_str().unwrap_or_default();
            _ = self.server.create_for_script(
                resource,
                &place(resource, object, name),
                object.clone(),
            );
        }
        let lives: Vec<_> = steps.split(|step| *step == Step::Restart).collect();
        for (number, steps) in lives.iter().enumerate() {
            self.trace.push((
                if number == 0 { "(the operator starts)" } else { "restart" }.into(),
                Vec::new(),
            ));
            let mut builder = tokio::runtime::Builder::new_current_thread();
            let runtime =
                builder.enable_all().start_paused(true).build().expect("a runtime starts");
            runtime.block_on(self.life(steps, number + 1 == lives.len()))?;
            self.held.clear();
        }
        Ok(())
    }

    async fn life(&mut self, steps: &[Step], is_last: bool) -> Played {
        let (client, calls) = server::client();
        let life =
            &mut Life { operator: (self.simulation.operator)(client, self.state.clone()), calls };
        self.settle(life).await?;
        for step in steps {
            self.trace.push((step.to_string(), Vec::new()));
            self.step(step, life).await?;
            self.settle(life).await?;
        }
        if is_last {
            self.trace.push((
                format!("(the faults end, and {:?} pass)", self.simulation.rest),
                Vec::new(),
            ));
            self.spoilt.clear();
            for step in [Step::CatchUp, Step::Fast] {
                self.step(&step, life).await?;
                self.settle(life).await?;
            }
            self.pass(self.simulation.rest, life).await?;
            self.settle(life).await?;
            self.check(&self.simulation.at_rest, Cause::AtRest)?;
        }
        Ok(())
    }

    /// A step that cannot apply, such as an edit of an object that is gone, does nothing.
    async fn step(&mut self, step: &Step, life: &mut Life) -> Played {
        let Simulation { primary, template, edits, .. } = self.simulation;
        let at = |name: &str| place(primary, template, name);
        match step {
            Step::Create(name) => {
                _ = self.server.create_for_script(primary, &at(name), template.clone())
            }
            Step::Edit(name, edit) => {
                for (_, patch) in edits.iter().filter(|known| known.0 == *edit) {
                    _ = self.server.edit_for_script(&at(name), patch);
                }
            }
            Step::Delete(name) => _ = self.server.delete(&at(name), &Value::Null),
            Step::Recreate(name) => {
                _ = self.server.delete(&at(name), &Value::Null);
                _ = self.server.create_for_script(primary, &at(name), template.clone());
            }
            Step::Slow => self.slow = true,
            Step::Answer => self.held.pop_front().map_or(Ok(()), |call| self.serve(call))?,
            Step::Fast => {
                self.slow = false;
                std::mem::take(&mut self.held).into_iter().try_for_each(|call| self.serve(call))?;
            }
            Step::LagPrimary => self.server.lag(true),
            Step::LagOthers => self.server.lag(false),
            Step::CatchUp => _ = self.server.catch_up(),
            Step::Relist => {
                self.relisting = true;
                self.server.expire_watches();
                self.pass(RELIST, life).await?;
                self.relisting = false;
                let (mut lists, others): (Vec<_>, Vec<_>) =
                    self.held.drain(..).partition(Call::is_of_many);
                self.held = others.into();
                lists.sort_by_key(Call::to_string);
                lists.into_iter().try_for_each(|call| self.serve(call))?;
            }
            Step::FailWrite(nth) => self.spoilt.push((self.writes.saturating_add(*nth), false)),
            Step::LoseReply(nth) => self.spoilt.push((self.writes.saturating_add(*nth), true)),
            Step::Wait(seconds) => self.pass(Duration::from_secs((*seconds).into()), life).await?,
            Step::Restart => unreachable!("a restart ends a life"),
        }
        self.server.propagate();
        Ok(())
    }

    /// Lets the operator run until a tick passes with no request, or for a second if none does.
    async fn settle(&mut self, life: &mut Life) -> Played {
        for _ in 0..1000 {
            self.pass(TICK, life).await?;
            if self.burst == 0 {
                break;
            }
        }
        self.check(&self.simulation.always, Cause::Always)
    }

    /// Serves the operator while this much time passes.
    async fn pass(&mut self, time: Duration, life: &mut Life) -> Played {
        let (mut end, mut now) = (std::pin::pin!(sleep(time)), Instant::now());
        self.burst = 0;
        loop {
            _ = self.progress.send(());
            let call = tokio::select! {
                biased;
                Some(call) = life.calls.recv() => call,
                end = &mut life.operator => return Err((Cause::Ended, format!("the operator ended, with {end}"))),
                () = self.stuck.notified() => {
                    return Err((Cause::Spins, "the operator never waits, so the clock cannot move".into()));
                }
                () = &mut end => return Ok(()),
            };
            self.burst =
                if std::mem::replace(&mut now, Instant::now()) == now { self.burst + 1 } else { 1 };
            if self.burst == MOST_WHILE_LAGGING && self.server.catch_up() {
                self.trace.push(("(the watches catch up)".into(), Vec::new()));
                self.server.propagate();
            }
            if self.burst > MOST_AT_ONCE {
                let problem = format!(
                    "the operator never comes to rest: it made {MOST_AT_ONCE} requests with no pause. \
                     Does each run change something that starts the next?"
                );
                return Err((Cause::Loops, problem));
            } else if if call.is_of_many() { self.relisting } else { self.slow } {
                self.held.push_back(call);
            } else {
                self.serve(call)?;
            }
        }
    }

    fn serve(&mut self, call: Call) -> Played {
        let (request, is_write, before) =
            (call.to_string(), call.is_write(), self.server.world.version());
        self.writes += u32::from(is_write);
        let spoilt = self
            .spoilt
            .iter()
            .find(|spoilt| is_write && spoilt.0 == self.writes)
            .map(|spoilt| spoilt.1);
        let mut answer = match spoilt {
            Some(false) => {
                Err(Refusal::new(500, "InternalError", "the script has this write fail"))
            }
            _ => self.server.serve(&call),
        };
        let mut result = match &answer {
            Err(Refusal { code: 501, message, .. }) => {
                return Err((
                    Cause::NotServed,
                    format!("{request}: the server in memory {message}"),
                ));
            }
            Err(refusal) => format!("{} {}", refusal.code, refusal.reason),
            Ok(_) if self.server.world.version() == before => "no change".into(),
            Ok(_) => "done".into(),
        };
        if spoilt == Some(true) {
            result += ", but the reply is lost";
            answer = Err(Refusal::new(504, "Timeout", "the script has this reply lost"));
        }
        call.answer(answer);
        self.server.propagate();
        if let Some((_, writes)) = self.trace.last_mut().filter(|_| is_write) {
            writes.push(format!("{request}: {result}"));
            self.check(&self.simulation.always, Cause::Always)?;
        }
        Ok(())
    }

    fn check(&self, checks: &[Check<S>], cause: fn(usize) -> Cause) -> Played {
        let run = |(at, check): (_, &Check<S>)| {
            check(&self.server.world, &self.state).map_err(|text| (cause(at), text))
        };
        checks.iter().enumerate().try_for_each(run)
    }
}

fn place(resource: &ApiResource, object: &Value, name: &str) -> Place {
    Place {
        api_version: resource.api_version.clone(),
        plural: resource.plural.clone(),
        namespace: object["metadata"]["namespace"].as_str().unwrap_or("default").into(),
        name: name.into(),
    }
}
