//! Futures that a script leaves asleep, and whether they are woken when they must be (guarantee 8).

use keyq::Work;

use crate::model::Model;
use crate::script::{Answer, Op, SLEEPERS};
use crate::subject::{Hands, Key, Payload, Subject};
use crate::task::Task;

/// Fails unless `needed` of the sleeping `tasks`, or all of them, have been woken.
fn expect_woken<T>(tasks: &[Task<T>], needed: usize, who: &str) -> Result<(), String> {
    let asleep = tasks.iter().filter(|task| task.is_asleep());
    let needed = needed.min(asleep.clone().count());
    match asleep.filter(|task| task.is_woken()).count() {
        woken if woken < needed => Err(format!("{woken} {who} are woken, and {needed} must be")),
        _ => Ok(()),
    }
}

#[derive(Default)]
pub(super) struct Sleepers {
    receivers: [Task<Option<Work<Key, Payload>>>; SLEEPERS],
    producers: [Task<Answer>; SLEEPERS],
    idler: [Task<()>; 1],
}

impl Sleepers {
    pub(super) fn apply(&mut self, op: Op, subject: &Subject, hands: &mut Hands) -> Answer {
        let queue = subject.queue.clone();
        let ready = match op {
            Op::Recv(at) => {
                let work = self.receivers[at].poll(async move { queue.recv().await });
                work.map(|work| hands.receive(work))
            }
            Op::AddAsync(at, add) => self.producers[at].poll(subject.clone().add_async(add)),
            Op::Idle => {
                self.idler[0].poll(async move { queue.idle().await }).map(|()| Answer::Nothing)
            }
            Op::DropRecv(at) => {
                self.receivers[at].cancel();
                Some(Answer::Nothing)
            }
            Op::DropAddAsync(at) => {
                self.producers[at].cancel();
                Some(Answer::Nothing)
            }
            _ => Some(subject.apply(op, hands)),
        };
        ready.unwrap_or(Answer::Asleep)
    }

    pub(super) fn check(&self, model: &Model) -> Result<(), String> {
        let receivers = if model.is_spent() { SLEEPERS } else { model.ready() };
        expect_woken(&self.receivers, receivers, "receivers")?;
        let producers =
            if model.is_shut() { SLEEPERS } else { model.has_room_for_a_sleeper().into() };
        expect_woken(&self.producers, producers, "producers")?;
        expect_woken(&self.idler, model.is_idle().into(), "waiters for idleness")
    }
}
