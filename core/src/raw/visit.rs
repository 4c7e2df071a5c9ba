//! A visit to an entry: sending it an item or a message, and what each does in its turn.

use std::sync::Arc;

use super::Core;
use super::entry::{
    EntryRef, Header, Input, Item, Message, PutBack, Running, Stack, State, Ticket, Timer, Turn,
};
use super::groups::Permit;
use crate::Priority;
use crate::parts::alarms::NEVER;
use crate::parts::counters::Count;
use crate::parts::epoch::Guard;
use crate::parts::sleeper::Sleeper;

/// A turn, and what must be done after it. [`Core::visit`] makes and ends it.
pub(super) struct Visit<'g, K, P> {
    pub(super) turn: Turn<'g, K, P>,
    /// The latest time that an input has told of.
    pub(super) now: u64,
    pub(super) after: AfterTurn<K, P>,
}

/// What is left to do once the turn is given up, as it runs user code or wakes somebody (rule 5).
pub(super) struct AfterTurn<K, P> {
    /// Items to free, with their payloads.
    pub(super) to_free: Stack<P>,
    /// Capacity slots to release.
    pub(super) slots: u32,
    /// An item stopped being pending.
    pub(super) gone: bool,
    pub(super) drive_wheel: bool,
    /// Work ended, which earns an idle entry a try at the cache.
    pub(super) worked: bool,
    pub(super) permit: Option<Permit>,
    pub(super) others: Option<Box<Others<K, P>>>,
}

/// What a visit must give back to other threads. Few have any.
pub(super) struct Others<K, P> {
    pub(super) tickets: Vec<Ticket<K, P>>,
    pub(super) producers: Vec<Arc<Sleeper>>,
}

impl<K, P> Default for Others<K, P> {
    fn default() -> Self {
        Self { tickets: Vec::new(), producers: Vec::new() }
    }
}

impl<K, P> AfterTurn<K, P> {
    #[inline(always)]
    pub(super) fn nothing() -> Self {
        Self {
            to_free: Stack::new(),
            slots: 0,
            gone: false,
            drive_wheel: false,
            worked: false,
            permit: None,
            others: None,
        }
    }

    pub(super) fn others(&mut self) -> &mut Others<K, P> {
        self.others.get_or_insert_default()
    }
}

impl<K, P> Core<K, P> {
    /// Tries once to add `item` in a turn: this thread's if that is free, and else the one under way.
    #[inline(never)]
    pub(super) fn try_send_item(
        &self,
        (entry, state): (EntryRef<'_, K, P>, State),
        item: Item<P>,
        guard: &Guard<'_>,
    ) -> Result<(), Item<P>> {
        if state.is_in_turn() {
            return entry.try_post_item(state, item);
        }
        let Some(turn) = Turn::try_take_for_item(self, (entry, state), &item, guard) else {
            return Err(item);
        };
        self.visit(
            turn,
            #[inline(always)]
            |visit| visit.add(item),
        );
        Ok(())
    }

    /// Has `message` applied in a turn. Returns the state before, or `None` if the entry is dead.
    #[inline(never)]
    pub(super) fn send(
        &self,
        entry: EntryRef<'_, K, P>,
        message: Message<K, P>,
        guard: &Guard<'_>,
    ) -> Option<State> {
        self.send_inline(entry, message, guard)
    }

    /// [`Self::send`] for the commonest messages, whose callers then hold only the code for their own.
    #[inline(always)]
    pub(super) fn send_inline(
        &self,
        entry: EntryRef<'_, K, P>,
        message: Message<K, P>,
        guard: &Guard<'_>,
    ) -> Option<State> {
        let state = entry.state();
        let Some(turn) = Turn::try_take_for(self, (entry, state), &message, guard) else {
            return self.send_contended(entry, message, guard);
        };
        self.visit(
            turn,
            #[inline(always)]
            |visit| visit.apply(message),
        );
        Some(state)
    }

    #[cold]
    #[inline(never)]
    fn send_contended(
        &self,
        entry: EntryRef<'_, K, P>,
        mut message: Message<K, P>,
        guard: &Guard<'_>,
    ) -> Option<State> {
        loop {
            let state = entry.state_after_pause();
            if state.is_dead() {
                return None;
            } else if state.is_in_turn() {
                match entry.try_post(state, message, &self.storage, guard) {
                    Ok(()) => return Some(state),
                    Err(unsent) => message = unsent,
                }
            } else if let Some(turn) = Turn::try_take_for(self, (entry, state), &message, guard) {
                self.visit(turn, |visit| visit.apply_posted(message));
                return Some(state);
            }
        }
    }

    /// Takes the entry's turn, unless another thread has it and does not give it up at once.
    #[inline(always)]
    pub(super) fn try_take_turn<'g>(
        &'g self,
        entry: EntryRef<'g, K, P>,
        guard: &'g Guard<'g>,
    ) -> Option<Turn<'g, K, P>> {
        loop {
            let state = entry.state_after_pause();
            if state.is_in_turn() || state.is_dead() {
                return None;
            } else if let Some(turn) = Turn::try_take(self, (entry, state), guard) {
                return Some(turn);
            }
        }
    }
}

impl<'g, K, P> Visit<'g, K, P> {
    #[inline(always)]
    pub(super) fn core(&self) -> &'g Core<K, P> {
        self.turn.core()
    }

    #[inline(always)]
    pub(super) fn count(&self, count: Count) {
        self.turn.guard().count(count);
    }

    /// Applies what the turn has taken out of the inbox.
    #[inline(always)]
    pub(super) fn read(&mut self) {
        if self.turn.has_input() {
            self.read_inputs();
        }
    }

    /// Returns their number.
    #[inline(never)]
    pub(super) fn read_inputs(&mut self) -> usize {
        let mut inputs = 0;
        while let Some(input) = self.turn.next_input() {
            inputs += 1;
            match input {
                Input::Item(item) => self.add(item),
                Input::Message(message) => self.apply_posted(message),
            }
        }
        inputs
    }

    #[cold]
    #[inline(never)]
    fn apply_posted(&mut self, message: Message<K, P>) {
        self.apply(message);
    }

    #[inline(always)]
    fn apply(&mut self, message: Message<K, P>) {
        match message {
            Message::Done(work) => self.done(work),
            Message::PutBack(work, how) => self.put_back(work, how),
            Message::SetTimer { timer, replace, now } => {
                self.now = self.now.max(now);
                self.set_timer(timer, replace);
            }
            Message::CancelTimer => self.clear_timer(),
            Message::Expired(expired, now) => {
                self.now = self.now.max(now);
                self.turn.free_alarm(expired);
            }
            Message::Ticket(ticket) => {
                if let Some(valid) = self.turn.spend_if_void(ticket) {
                    self.after.others().tickets.push(valid);
                }
            }
            Message::ResetAttempts => self.turn.reset_attempts(),
            Message::Evict(place) => {
                self.turn.leave_cache(place);
                self.after.worked = false;
            }
            Message::Producer(registration) => {
                self.turn.rare_or_new().producers.get_or_insert_default().register(*registration);
            }
            Message::Check => {}
        }
    }

    #[inline(always)]
    fn add(&mut self, item: Item<P>) {
        let header = item.header();
        self.now = self.now.max(header.time);
        if header.has(Header::RATE_LIMITED) || self.core().settings.debounce.is_some() {
            self.hold_back(header);
        }
        self.enter(item);
    }

    /// Lists an item, or joins it to the coalescing one.
    #[inline(always)]
    pub(super) fn enter(&mut self, item: Item<P>) {
        let header = item.header();
        match self.turn.joinable() {
            Some(pending) if header.event_id == 0 => self.join(pending, item),
            _ => self.turn.list(item),
        }
        if !header.has(Header::RESPECTS_BACKOFF) {
            if self.turn.extra().is_some_and(|extra| !extra.deferred) {
                self.end_put_back();
            }
            if header.has(Header::SKIPS_BACKOFF) && self.turn.is_running() {
                self.turn.extra_or_new().skips_backoff = true;
            }
        }
    }

    /// Makes `newer` part of the `pending` coalescing item.
    fn join(&mut self, pending: Header, mut newer: Item<P>) {
        let added = newer.header();
        let joined = Header {
            lane: pending.lane.max(added.lane),
            marks: pending.marks | added.marks,
            flags: pending.flags | added.flags & Header::HAS_SLOT,
            ..pending
        };
        self.turn.update_joinable(joined, &mut newer);
        if joined.lane != pending.lane {
            self.count(Count::MADE[joined.lane as usize]);
            self.count_gone(pending.lane, false);
        }
        if !added.has(Header::JOINS) {
            self.count_gone(
                added.lane,
                added.has(Header::HAS_SLOT) && pending.has(Header::HAS_SLOT),
            );
        }
        self.after.to_free.push(newer);
    }

    #[inline(always)]
    pub(super) fn count_gone(&mut self, lane: Priority, frees_slot: bool) {
        self.count(Count::GONE[lane as usize]);
        self.after.gone = true;
        if frees_slot {
            self.after.slots += 1;
            if self.core().settings.limits.per_key.is_some() {
                self.turn.entry().slots.release();
            }
        }
    }

    /// Starts or prolongs the wait of a debounce, or for a token, on behalf of an add.
    ///
    /// Only a resource's first pending item starts one, so that a backlog is never held up.
    fn hold_back(&mut self, add: Header) {
        let debounce = self.core().settings.debounce;
        let quiet = debounce.map_or(0, |debounce| add.time.saturating_add(debounce.quiet));
        let (until, limit) = match self.turn.rare() {
            _ if !self.turn.has_pending() => {
                let limited = add.has(Header::RATE_LIMITED);
                let token = if limited { self.core().take_token(add.time) } else { 0 };
                (token, debounce.map_or(0, |debounce| add.time.saturating_add(debounce.longest)))
            }
            Some(rare) if (add.time + 1..NEVER).contains(&rare.held_until) => {
                (rare.held_until, rare.held_limit)
            }
            _ => return,
        };
        let rare = self.turn.rare_or_new();
        (rare.held_until, rare.held_limit) = (until.max(quiet.min(limit)).min(NEVER - 1), limit);
    }

    #[inline(always)]
    fn done(&mut self, work: Running<K, P>) {
        self.turn.finish(work, &mut self.after.to_free);
        self.after.worked = true;
        if let Some(extra) = self.turn.extra_mut() {
            extra.skips_backoff = false;
            self.turn.reset_attempts();
            self.give_permit_back();
        }
    }

    fn put_back(&mut self, work: Running<K, P>, PutBack { now, until, deferred }: PutBack) {
        self.now = self.now.max(now);
        if let Some(newer) = self.turn.put_back(work, now)
            && let Some(pending) = self.turn.joinable()
        {
            self.join(pending, newer);
        }
        self.give_permit_back();
        let extra = self.turn.extra_or_new();
        extra.attempts = extra.attempts.saturating_add((!deferred).into());
        if !std::mem::take(&mut extra.skips_backoff) || deferred {
            (extra.put_back_until, extra.deferred) = (until, deferred);
            self.count(if deferred { Count::DeferralsBegun } else { Count::BackoffsBegun });
        }
    }

    fn give_permit_back(&mut self) {
        if let Some(permit) = self.turn.rare_mut().and_then(|rare| rare.permit.take()) {
            self.after.permit = Some(permit);
        }
    }

    /// Ends the backoff or the deferral, if there is one.
    #[inline(always)]
    pub(super) fn end_put_back(&mut self) {
        if let Some(extra) = self.turn.extra_mut()
            && std::mem::replace(&mut extra.put_back_until, NEVER) != NEVER
        {
            let deferred = std::mem::take(&mut extra.deferred);
            self.count(if deferred { Count::DeferralsEnded } else { Count::BackoffsEnded });
        }
    }

    #[inline(always)]
    fn set_timer(&mut self, new: Timer, replace: bool) {
        let guard = self.turn.guard();
        let timer = &mut self.turn.extra_or_new().timer;
        *timer = Some(match *timer {
            None => {
                guard.count(Count::TimersSet);
                new
            }
            Some(old) if replace => Timer { marks: old.marks | new.marks, ..new },
            Some(old) => Timer {
                deadline: old.deadline.min(new.deadline),
                lane: old.lane.max(new.lane),
                marks: old.marks | new.marks,
                respects_backoff: old.respects_backoff && new.respects_backoff,
            },
        });
    }

    pub(super) fn clear_timer(&mut self) {
        if self.turn.extra_mut().is_some_and(|extra| extra.timer.take().is_some()) {
            self.count(Count::TimersEnded);
        }
    }
}
