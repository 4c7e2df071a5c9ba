//! Where the cache holds an object.

use std::{hint::black_box, sync::Arc};

use arc_swap::ArcSwap;

use super::{Inner, Object, layout::SLOTS};

/// A place for an object, which one writer replaces while readers go on.
pub(crate) struct Slot(ArcSwap<Inner>);

impl Slot {
    pub fn new(object: &Object) -> Self {
        Self(ArcSwap::new(object.0.clone()))
    }

    #[inline]
    pub fn get(&self) -> Object {
        Object(self.0.load_full())
    }

    #[inline]
    pub fn set(&self, object: &Object) {
        self.0.store(object.0.clone());
    }

    /// Reads what updates will compare, to bring that into the processor's cache. Each step is taken for all the
    /// slots before the next, with no locked instruction between, so that their misses overlap.
    #[inline]
    pub fn warm<const N: usize>(slots: [Option<&Self>; N]) {
        let held = slots.map(|slot| slot.map(|slot| slot.0.load()));
        let held = || held.iter().flatten();
        for inner in held() {
            black_box((Arc::strong_count(inner), inner.text.len(), inner.stub));
            black_box([inner.spans[0], inner.spans[SLOTS / 2], inner.spans[SLOTS - 1]]);
        }
        for inner in held() {
            // Not only the metadata, since this memory will soon hold another object.
            let lines = inner.text.as_bytes().chunks(64).take(64);
            black_box(lines.fold(0, |bits, line| bits ^ line[0]));
        }
    }
}
