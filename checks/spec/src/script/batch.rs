//! Batch calls. Each means what the same single calls would, so the model is only ever shown those.

use super::{Add, Answer, Key, Op, Payload, Verdict};

/// Adds of `length` keys, which go from `first` in steps of `stride`, round and round below `keys`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Batch {
    pub first: Key,
    pub stride: u8,
    pub keys: u8,
    pub length: u8,
    /// For events: the first payload, from which the others count up.
    pub payloads: Option<Payload>,
}

impl Batch {
    /// The payloads of one operation are less than this apart, and no other has any between them.
    pub const PAYLOADS: Payload = 100;

    pub fn adds(self) -> impl Iterator<Item = Add> {
        (0..u32::from(self.length)).map(move |at| Add {
            key: ((u32::from(self.first) + at * u32::from(self.stride)) % u32::from(self.keys))
                as Key,
            payload: self.payloads.map(|first| first + at),
            event: self.payloads.is_some(),
            ..Add::default()
        })
    }
}

/// The single calls that `op` stands for, with the answers that `answer` gives them. An add of a batch
/// is only told whether it was accepted, which is an [`Answer::Flag`].
pub fn singles(op: Op, answer: &Answer) -> Vec<(Op, Answer)> {
    match (op, answer) {
        (Op::AddMany(batch), Answer::Returned(returned)) => {
            let mut returned = returned.iter().peekable();
            let single = |(at, add): (usize, Add)| {
                (Op::Add(add), Answer::Flag(returned.next_if_eq(&&(at, add.payload)).is_none()))
            };
            let mut all: Vec<_> = batch.adds().enumerate().map(single).collect();
            // What is out of order, or has another's payload, is left for the model to turn down.
            all.extend(returned.next().map(|_| (op, answer.clone())));
            all
        }
        (_, Answer::Runs(runs, most)) if runs.len() <= *most => {
            let answers = runs.iter().map(|&run| Answer::Work(run)).chain([Answer::Nothing]);
            let single = |at| match op {
                Op::Recv(receiver) | Op::RecvMany(receiver, _) if at == 0 => Op::Recv(receiver),
                _ => Op::TryGet,
            };
            (0..*most).map(single).zip(answers).collect()
        }
        (Op::RecvMany(receiver, _), _) => vec![(Op::Recv(receiver), answer.clone())],
        (_, Answer::Finished(keys)) => {
            keys.iter().map(|&key| (Op::End(key, Verdict::Done, 0), Answer::Nothing)).collect()
        }
        _ => vec![(op, answer.clone())],
    }
}
