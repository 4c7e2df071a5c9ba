//! Futures that a script leaves asleep, and whether they are woken when they must be (guarantee 8).

use keyq::{Queue, Work};

use crate::model::Model;
use crate::script::{Answer, Op, SLEEPERS};
use crate::subject::{Hands, Key, KeyType, Payload, PayloadType, Subject};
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

enum Received<K: KeyType, P: PayloadType> {
    One(Option<Work<Key<K>, Payload<P>>>),
    /// With the most that was asked for.
    Many(Vec<Work<Key<K>, Payload<P>>>, usize),
}

async fn receive<K: KeyType, P: PayloadType>(
    queue: Queue<Key<K>, Payload<P>>,
    op: Op,
) -> Received<K, P> {
    let Op::RecvMany(_, most) = op else { return Received::One(queue.recv().await) };
    let mut works = Vec::new();
    assert_eq!(queue.recv_many(&mut works, most).await, works.len());
    Received::Many(works, most)
}

pub(super) struct Sleepers<K: KeyType, P: PayloadType> {
    receivers: [Task<Received<K, P>>; SLEEPERS],
    producers: [Task<Answer>; SLEEPERS],
    idler: [Task<()>; 1],
}

impl<K: KeyType, P: PayloadType> Sleepers<K, P> {
    pub(super) fn new() -> Self {
        let (receivers, producers, idler) = Default::default();
        Self { receivers, producers, idler }
    }

    pub(super) fn apply(
        &mut self,
        op: Op,
        subject: &Subject<K, P>,
        hands: &mut Hands<K, P>,
    ) -> Answer {
        let queue = subject.queue.clone();
        let ready = match op {
            Op::Recv(at) | Op::RecvMany(at, _) => {
                self.receivers[at].poll(receive(queue, op)).map(|received| match received {
                    Received::One(work) => hands.receive(work),
                    Received::Many(works, most) => hands.receive_many(works, most),
                })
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
        for at in (0..SLEEPERS).filter(|&at| model.can_join(at)) {
            expect_woken(&self.producers[at..=at], 1, "producers that could join an item")?;
        }
        expect_woken(&self.idler, model.is_idle().into(), "waiters for idleness")
    }
}
