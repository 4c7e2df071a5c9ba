//! An entry's turn: how it is taken and given up.

use super::extra::Rare;
use super::node::{Header, Item, Stack, Storage};
use super::state::{Contents, Holds, Posted, Then};
use super::{CachePlace, Entry, EntryRef, Input, Message, Private, State, Ticket};
use crate::Priority;
use crate::parts::counters::Count;
use crate::parts::epoch::Guard;
use crate::parts::index::{Index, SHARDS};
use crate::raw::Core;
use crate::sync::Relaxed;

/// The right to an entry's private part. At most one exists for an entry, and giving it up consumes it.
#[must_use = "the resource is stuck until the turn is given up"]
pub(in crate::raw) struct Turn<'g, K, P> {
    pub(super) core: &'g Core<K, P>,
    pub(super) guard: &'g Guard<'g>,
    pub(super) entry: EntryRef<'g, K, P>,
    pub(super) holds: Holds,
    /// What was taken out of the inbox and is not yet applied.
    unread: Stack<P>,
}

/// What the end of a turn has made, for the caller to put in its place.
#[must_use]
pub(in crate::raw) enum Ended<K, P> {
    Nothing,
    Ready(Ticket<K, P>),
    Cached(CachePlace<K, P>),
}

impl<K, P> Ended<K, P> {
    /// Unlinks an entry that has died, and makes the hold that any other transition has asked for.
    ///
    /// # Safety
    /// A transition of `entry` has just given `then`, which is not acted on elsewhere.
    #[inline(always)]
    pub(super) unsafe fn after(
        then: Then,
        entry: EntryRef<'_, K, P>,
        core: &Core<K, P>,
        guard: &Guard<'_>,
    ) -> Self {
        match then {
            Then::EnterCache => Self::Cached(CachePlace(entry.pointer())),
            Then::Unlink => {
                // SAFETY: the transition found no hold and set `DEAD`, after which there is no other.
                unsafe { core.index.remove(entry.hash, entry, guard) };
                Self::Nothing
            }
            _ => Ticket::after(then, entry.pointer()).map_or(Self::Nothing, Self::Ready),
        }
    }
}

/// Each returns `None` if the entry is no longer in `state`, or that state is dead or in a turn.
impl<'g, K, P> Turn<'g, K, P> {
    #[inline(always)]
    pub(in crate::raw) fn try_take(
        core: &'g Core<K, P>,
        (entry, state): (EntryRef<'g, K, P>, State),
        guard: &'g Guard<'g>,
    ) -> Option<Self> {
        Self::try_take_posting(core, (entry, state), Posted::Nothing, guard)
    }

    /// Takes the turn in order to add `item`, which posters are told of at once.
    #[inline(always)]
    pub(in crate::raw) fn try_take_for_item(
        core: &'g Core<K, P>,
        at: (EntryRef<'g, K, P>, State),
        item: &Item<P>,
        guard: &'g Guard<'g>,
    ) -> Option<Self> {
        Self::try_take_posting(core, at, item.posted(), guard)
    }

    /// Takes the turn in order to apply `message`, which posters are told of at once.
    #[inline(always)]
    pub(in crate::raw) fn try_take_for(
        core: &'g Core<K, P>,
        at: (EntryRef<'g, K, P>, State),
        message: &Message<K, P>,
        guard: &'g Guard<'g>,
    ) -> Option<Self> {
        Self::try_take_posting(core, at, message.posted(), guard)
    }

    #[inline(always)]
    fn try_take_posting(
        core: &'g Core<K, P>,
        (entry, state): (EntryRef<'g, K, P>, State),
        posted: Posted,
        guard: &'g Guard<'g>,
    ) -> Option<Self> {
        let holds = entry.word.take_turn(state, posted)?;
        // SAFETY: `take_turn` took the inbox out, and a running node in it is listed below.
        let unread = unsafe { Stack::of_inbox(state) };
        let mut turn = Self { core, guard, entry, holds, unread };
        if state.runs_from_inbox() {
            let running = turn.unread.pop_raw().expect("the running item is in the inbox");
            // SAFETY: the node has left the inbox, and `first_runs` marks it as running.
            unsafe { turn.link_last(running) };
        } else if state.has_bare_item() {
            let bare = core.storage.item(Header::default(), None, guard).0.into_raw();
            turn.private_mut().joinable = Some(bare);
            // SAFETY: the node is new.
            unsafe { turn.link_last(bare) };
        }
        Some(turn)
    }
}

impl<'g, K, P> Turn<'g, K, P> {
    #[inline(always)]
    pub(in crate::raw) fn core(&self) -> &'g Core<K, P> {
        self.core
    }

    #[inline(always)]
    pub(in crate::raw) fn guard(&self) -> &'g Guard<'g> {
        self.guard
    }

    #[inline(always)]
    pub(in crate::raw) fn entry(&self) -> EntryRef<'g, K, P> {
        self.entry
    }

    #[inline(always)]
    pub(super) fn private(&self) -> &Private<K, P> {
        // SAFETY: `take_turn` set `TURN`, and only a call that consumes `self` clears it.
        self.entry.private.with(|private| unsafe { &*private })
    }

    #[inline(always)]
    pub(super) fn private_mut(&mut self) -> &mut Private<K, P> {
        // SAFETY: as in `private`; and the result borrows `self` exclusively.
        self.entry.private.with_mut(|private| unsafe { &mut *private })
    }

    #[inline(always)]
    pub(in crate::raw) fn is_running(&self) -> bool {
        self.holds.running()
    }

    #[inline(always)]
    pub(in crate::raw) fn has_input(&self) -> bool {
        !self.unread.is_empty()
    }

    /// The oldest input that this turn has taken out of the inbox and not yet applied.
    #[inline(always)]
    pub(in crate::raw) fn next_input(&mut self) -> Option<Input<K, P>> {
        Some(self.core.storage.open(self.unread.pop()?, self.guard))
    }

    /// Takes out what has been posted since, for [`Self::next_input`]. Returns whether there was any.
    #[inline(always)]
    pub(in crate::raw) fn take_inbox(&mut self) -> bool {
        loop {
            let state = self.entry.state();
            if state.inbox() == 0 {
                return false;
            } else if self.entry.word.take_inbox(state).is_some() {
                // SAFETY: `take_inbox` took it out, and during a turn the running nodes are listed.
                self.unread = unsafe { Stack::of_inbox(state) };
                return true;
            }
        }
    }

    /// Like [`Self::take_inbox`], and no later add joins the coalescing item. The caller applies the
    /// inputs, and then starts or removes that item.
    #[inline(always)]
    pub(in crate::raw) fn close_item(&mut self) {
        loop {
            let state = self.entry.state();
            if self.entry.word.close_item(state).is_some() {
                // SAFETY: `close_item` took it out, and during a turn the running nodes are listed.
                self.unread = unsafe { Stack::of_inbox(state) };
                return;
            }
        }
    }

    /// Tells posters that the timer is no longer set. It fails if something has been posted.
    pub(in crate::raw) fn try_close_timer(&mut self) -> bool {
        self.entry.word.close_timer(self.entry.state()).is_some()
    }

    pub(in crate::raw) fn leave_cache(&mut self, place: CachePlace<K, P>) {
        assert!(place.0 == self.entry.pointer());
        self.holds.leave_cache();
    }

    /// Counts the valid ticket as void, if one is out.
    #[inline(always)]
    pub(in crate::raw) fn void_ticket(&mut self) {
        if let Some(lane) = self.holds.take_ticket() {
            let rare = self.rare_or_new();
            rare.void[lane as usize] += 1;
            rare.generation = rare.generation.saturating_add(1);
            self.guard.count(Count::VoidsMade);
        }
    }

    /// Spends `ticket` if it is void, and else gives it back.
    ///
    /// Tickets of the last generation are alike. The void ones among them are older, so they are spent first.
    #[inline(always)]
    pub(in crate::raw) fn spend_if_void(&mut self, ticket: Ticket<K, P>) -> Option<Ticket<K, P>> {
        assert!(ticket.entry(self.guard).pointer() == self.entry.pointer());
        if ticket.is_reminder() {
            self.rare_mut().expect("it counts its reminders").reminders -= 1;
            self.guard.count(Count::VoidsSpent);
            return None;
        }
        let may_be_void = |rare: &&mut Rare<P, [()]>| {
            rare.generation == u8::MAX || rare.generation != ticket.generation()
        };
        match self.rare_mut().filter(may_be_void).map(|rare| &mut rare.void[ticket.lane() as usize])
        {
            Some(void @ 1..) => *void -= 1,
            _ => return Some(ticket),
        }
        self.guard.count(Count::VoidsSpent);
        None
    }

    #[inline(always)]
    fn summary(&self) -> (Contents, Holds) {
        let joinable = self.joinable().map(|item| item.lane);
        let mut contents = Contents::new(self.private().last.is_some(), joinable);
        if let Some(extra) = self.extra() {
            let rare = self.rare();
            let guarded = extra.waits() || rare.is_some_and(|rare| rare.producers.is_some());
            let void = rare.map_or([false; 3], |rare| rare.void.map(|void| void != 0));
            contents = contents.with_extra(extra.timer.is_some(), guarded, void);
        }
        (contents, self.holds)
    }

    /// Voids a ticket that is out in the wrong lane, and frees what the entry no longer needs. Returns the
    /// lane in which the resource is ready, if it is.
    #[inline(always)]
    pub(in crate::raw) fn tidy(&mut self) -> Option<Priority> {
        let waits = self.holds.running() || self.extra().is_some_and(|extra| extra.waits());
        let ready = if waits { None } else { self.top_lane() };
        if self.holds.ticket() != ready {
            self.void_ticket();
        }
        if self.extra().is_some() {
            self.shed_extra();
        }
        ready
    }

    /// Gives the turn up after [`Self::tidy`], or gives it back if something has been posted. An entry that
    /// nothing holds any more is unlinked, unless `cache` wants it.
    #[inline(always)]
    pub(in crate::raw) fn try_end(
        self,
        ready: Option<Priority>,
        cache: impl FnOnce(&Entry<K, P>) -> bool,
    ) -> Result<Ended<K, P>, Self> {
        let (entry, generation) = (self.entry, self.rare().map_or(0, |rare| rare.generation));
        let Some(then) =
            entry.word.end_turn(entry.state(), self.summary(), ready, || cache(&entry))
        else {
            return Err(self);
        };
        // SAFETY: `end_turn` has just given `then` for this entry.
        Ok(match unsafe { Ended::after(then, entry, self.core, self.guard) } {
            Ended::Ready(ticket) => Ended::Ready(ticket.with_generation(generation)),
            ended => ended,
        })
    }

    /// Gives the turn up with the inbox unread. The next thread at this entry goes on from there.
    ///
    /// Two are called to it. An alarm that is due at once brings the clock's, since there may be no worker. A
    /// reminder brings a worker, since the thread at the wheel may have stalled. The caller must put the
    /// `reminders` out after the turn.
    #[cold]
    #[inline(never)]
    pub(in crate::raw) fn try_hand_over(
        mut self,
        drive: &mut bool,
        reminders: &mut Vec<Ticket<K, P>>,
    ) -> Result<(), Self> {
        if self.replace_alarm(0, drive) {
            loop {
                let state = self.entry.state();
                // The news of an expiry must not be left unread. If it is posted after this, the CAS fails.
                if self.alarm_has_expired() {
                    break;
                }
                reminders.extend(self.remind());
                if self.entry.word.hand_over(state, self.summary()).is_some() {
                    return Ok(());
                }
            }
        }
        Err(self)
    }

    /// A new reminder, unless the last one has yet to be drawn. One that was drawn may lie in the inbox. It was
    /// counted before it was posted, so the caller loads the state first.
    fn remind(&mut self) -> Option<Ticket<K, P>> {
        let drawn = self.core.reminders_drawn.load(Relaxed);
        let rare = self.rare_or_new();
        if rare.reminders != 0 && rare.reminded_at == drawn {
            return None;
        }
        (rare.reminders, rare.reminded_at) = (rare.reminders + 1, drawn);
        self.guard.count(Count::VoidsMade);
        Some(Ticket::reminder(self.entry.pointer()))
    }
}

impl<K, P> Storage<K, P> {
    /// Drops every payload, and frees all that the entries point to.
    ///
    /// # Safety
    /// The queue is being dropped: no other thread, no turn and no work is left, and no hold is used again.
    pub(in crate::raw) unsafe fn free_all(core: &Core<K, P>, guard: &Guard<'_>) {
        let (storage, index): (&Self, &Index<_>) = (&core.storage, &core.index);
        for entry in (0..SHARDS).flat_map(|shard| index.records(shard, guard)) {
            let state = entry.state();
            let holds = Holds::default();
            // SAFETY: nobody reads the state again, so the inbox is as good as taken out. A node that
            // still counts as running has had its verdict, since no work is left.
            let unread = unsafe { Stack::of_inbox(state) };
            let mut turn = Turn { core, guard, entry, holds, unread };
            while let Some(input) = turn.next_input() {
                if let Input::Item(item) = input {
                    storage.free(item, guard);
                }
            }
            if let Some(extra) = turn.private_mut().extra.take() {
                // SAFETY: the queue is being dropped.
                unsafe { storage.free_extra(extra, guard) };
            }
            while let Some(item) = turn.pop_pending() {
                storage.free(item, guard);
            }
        }
        // SAFETY: each node was in an inbox or a list, and each `Extra` and alarm handle at an entry.
        unsafe {
            storage.nodes.free_pages(guard);
            storage.extras.free_pages(guard);
            storage.rares.free_pages(guard);
            storage.alarms.free_all(guard);
        }
    }
}
