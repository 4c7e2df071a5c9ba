//! The commonest add to a queue with groups.

use super::Groups;
use crate::parts::epoch::Guard;
use crate::parts::index::Hash;
use crate::raw::add::{Admit, Attempt};
use crate::raw::entry::Entry;
use crate::raw::{Core, Options};
use crate::{AsKey, Priority};

impl<K, P> Core<K, P> {
    /// An add with no payload and no options, whose item needs no node.
    ///
    /// The key's entry and its group's line are two cache misses away each. If the caller's key can name the
    /// group, this waits for both at once.
    #[inline(always)]
    pub(in crate::raw) fn add_in_group(
        &self,
        groups: &Groups<K, P>,
        hash: Hash,
        key: &impl AsKey<K>,
        admit: Admit<'_>,
        guard: &Guard<'_>,
    ) -> Attempt {
        let back_of = |group| groups.lines.back(group, Priority::Normal, guard);
        self.index.prefetch_slots(hash, guard);
        let early = key.lend(|key| self.group(groups, key)).map(|group| {
            groups.lines.prefetch(group, guard);
            self.index.likely(hash, guard).inspect(|&entry| Entry::prefetch_to_read(entry));
            back_of(group)
        });
        let entry = self.find_or_insert(hash, key, guard);
        let state = entry.state();
        if state.takes_bare() {
            let back = early.unwrap_or_else(|| back_of(self.group(groups, entry.key())));
            if self.add_bare(
                entry,
                state,
                |ticket| self.line_up(groups, back, ticket, guard),
                guard,
            ) {
                return Attempt::Queued(0);
            }
        }
        self.add_to(entry, key, Options::default(), &mut None, admit, guard)
    }
}
