//! The real queue, driven by a script's operations.

mod hands;
mod types;

use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::SeqCst};

use keyq::{Added, ManualClock, Offer, Queue};

pub use self::hands::{Hands, given_up_in};
use self::types::number;
pub use self::types::{Key, KeyType, Payload, PayloadType, Tokens, Types};
use crate::script::{self, Add, Answer, Asked, Batch, FAR_OFF, Listed, Op, Settings, Times};

#[derive(Clone)]
pub struct Subject<K = u8, P = ()> {
    pub queue: Queue<Key<K>, Payload<P>>,
    types: Types<K, P>,
    /// How many keys have been made, which picks the next among equal ones.
    made: Arc<AtomicUsize>,
    clock: ManualClock,
    collide: bool,
    /// The last [`Op::Regroup`].
    shift: Arc<AtomicU8>,
    tokens: Arc<Tokens>,
}

impl<K: KeyType, P: PayloadType> Subject<K, P> {
    pub fn new(types: Types<K, P>, settings: Settings) -> Self {
        let clock = ManualClock::new();
        let mut builder = Queue::builder()
            .clock(clock.clone())
            .respect_backoff(settings.respect_backoff)
            .timing(settings.timing)
            .on_give_up(hands::on_give_up);
        macro_rules! set {
            ($($setting:ident),*) => {$(
                if let Some(value) = settings.$setting {
                    builder = builder.$setting(value);
                }
            )*};
        }
        set!(capacity, threshold, per_key_limit, max_attempts, lane_share, idle_entries);
        set!(per_group_running);
        let shift = Arc::new(AtomicU8::new(0));
        if settings.groups.is_some() {
            let shift = shift.clone();
            builder = builder.fair_by(move |key| {
                let group = settings.group(key.number, shift.load(SeqCst));
                // Unlike `panic!`, this calls no hook, which under libFuzzer would end the process.
                group.unwrap_or_else(|| resume_unwind(Box::new(()))).into()
            });
        }
        if let Some((first, longest, multiplier)) = settings.backoff {
            builder = builder.backoff(first, longest).backoff_multiplier(multiplier.into());
        }
        if settings.policy {
            builder = builder.retry_policy(|key, attempts| script::policy(key.number, attempts));
        }
        if let Some((per_second, burst)) = settings.rate {
            builder = builder.retry_rate(per_second.into(), burst);
        }
        if let Some((quiet, longest)) = settings.debounce {
            builder = builder.debounce(quiet, longest);
        }
        let queue = builder.build().expect("a script's settings are possible");
        let (made, tokens) = Default::default();
        Self { queue, types, made, clock, collide: settings.collide, shift, tokens }
    }

    pub fn tokens(&self) -> Arc<Tokens> {
        self.tokens.clone()
    }

    fn key(&self, number: script::Key) -> Key<K> {
        let equal = &self.types.keys[usize::from(number)];
        let value = equal[self.made.fetch_add(1, SeqCst) % equal.len()].clone();
        Key { number, value, collides: self.collide, _token: self.tokens.keys.clone() }
    }

    fn payload(&self, number: script::Payload) -> Payload<P> {
        Payload {
            number,
            _value: (self.types.payload)(number),
            _token: self.tokens.payloads.clone(),
        }
    }

    fn add_many(&self, batch: Batch) -> Answer {
        let keys: Vec<_> = batch.adds().map(|add| self.key(add.key)).collect();
        let position = |key: &Key<K>| keys.element_offset(key).expect("it is one of the batch");
        Answer::Returned(if batch.payloads.is_some() {
            let payloads = batch.adds().filter_map(|add| Some(self.payload(add.payload?)));
            let returned = self.queue.add_events(keys.iter().zip(payloads)).into_iter();
            returned.map(|(key, payload)| (position(key), Some(payload.number))).collect()
        } else {
            self.queue.add_many(&keys).into_iter().map(|key| (position(key), None)).collect()
        })
    }

    fn offer<'a>(&'a self, key: &'a Key<K>, add: Add) -> Offer<'a, Key<K>, Payload<P>, &'a Key<K>> {
        let mut offer = self.queue.offer(key).priority(add.lane).marks(add.marks);
        if let Some(number) = add.payload {
            offer = offer.payload(self.payload(number));
        }
        offer = if add.event { offer.event() } else { offer };
        offer = if add.force { offer.force() } else { offer };
        offer = if add.respect_backoff { offer.respect_backoff() } else { offer };
        offer = if add.skip_backoff { offer.skip_backoff() } else { offer };
        if add.rate_limited { offer.rate_limited() } else { offer }
    }

    pub async fn add_async(self, add: Add) -> Answer {
        added(self.offer(&self.key(add.key), add).add_async().await, None)
    }

    /// Performs any operation that involves no future.
    pub fn apply(&self, op: Op, hands: &mut Hands<K, P>) -> Answer {
        let (queue, key) = (&self.queue, &self.key(op.key().unwrap_or(0)));
        match op {
            Op::Add(add @ Add { admit: None, .. }) => added(self.offer(key, add).add(), None),
            Op::Add(add) => {
                let mut asked = None;
                let offer = self.offer(key, add).admit(|pressure| {
                    asked = Some((pressure.depth, pressure.at_limit, pressure.key_at_limit));
                    add.admit == Some(true)
                });
                added(offer.add(), asked)
            }
            Op::AddAfter(add, delay) => added(self.offer(key, add).add_after(delay), None),
            Op::MoveTimer(add, delay) => added(self.offer(key, add).move_timer(delay), None),
            Op::CancelTimer(_) => Answer::Flag(queue.cancel_timer(key)),
            Op::TryGet => hands.receive(queue.try_get()),
            Op::End(key, verdict, marks) => hands.end(key, verdict, marks),
            Op::Gather(key, most) => hands.gather(key, most),
            Op::AddMany(batch) => self.add_many(batch),
            Op::TryGetMany(most) => hands.receive_many(queue.try_get_many(most), most),
            Op::DoneMany(from, most) => hands.done_many(queue, from, most),
            Op::Remove(_) => Answer::Count(queue.remove(key)),
            Op::PayloadOf(_, event_id) => Answer::Payload(number(queue.payload(key, event_id))),
            Op::State(_) => {
                let mut state = queue.state(key);
                state.timer = state.timer.map(|left| left.min(FAR_OFF));
                Answer::State(state)
            }
            Op::Stop => {
                let left = queue.stop().into_iter();
                let mut left: Vec<_> = left
                    .map(|item| (item.key.number, item.event_id, number(item.payload)))
                    .collect();
                left.sort_by_key(|item| item.0);
                Answer::Leftovers(left)
            }
            Op::Dump => {
                let mut all = queue.dump();
                all.sort_by_key(|item| item.key.number);
                let listed = |item: &keyq::Pending<Key<K>>| Listed {
                    key: item.key.number,
                    event_id: item.event_id,
                    lane: item.priority,
                    deferred: item.deferred,
                    capped: item.capped,
                };
                Answer::Dump(all.iter().map(listed).collect())
            }
            Op::Timing => Answer::Timing(queue.timing().map(|timing| Times {
                waits: (timing.wait.count, timing.wait.sum),
                works: (timing.work.count, timing.work.sum),
                unfinished: timing.unfinished,
                longest_running: timing.longest_running,
                oldest_pending: timing.oldest_pending,
            })),
            _ => {
                match op {
                    Op::Forget(_) => queue.forget(key),
                    Op::Advance(by) => self.clock.advance(by),
                    Op::Regroup(shift) => self.shift.store(shift, SeqCst),
                    Op::Shutdown => queue.shutdown(),
                    _ => unreachable!("{op} needs a future"),
                }
                Answer::Nothing
            }
        }
    }
}

fn added<P: PayloadType>(added: Added<Payload<P>>, asked: Asked) -> Answer {
    let added = match added {
        Added::Queued { event_id } => Added::Queued { event_id },
        Added::Coalesced => Added::Coalesced,
        Added::Refused(payload) => Added::Refused(number(payload)),
        Added::ShutDown(payload) => Added::ShutDown(number(payload)),
        other => unreachable!("the model knows nothing of {other:?}"),
    };
    Answer::Added(added, asked)
}
