//! An entry's turn: posting to it, and what each message does to the private part.

use super::Core;
use super::entry::Entry;
use super::extra::{Timer, adjust};
use super::node::{self, Header, JOINS, Kind, METERED, Node, PATIENT, SLOT, URGENT};
use super::state::{BARE, CACHED, DEAD, FIRST_RUNS, LISTED, RUNNING, State, TURN};
use crate::Priority;
use crate::parts::alarms::NEVER;
use crate::parts::counters::Count;
use crate::parts::epoch::Guard;
use crate::parts::ptr::Ptr;
use crate::sync::Relaxed;

/// The right to an entry's private part. Dropping it gives the turn up: see [`super::settle`].
pub(super) struct Turn<'a, K, P> {
    pub(super) core: &'a Core<K, P>,
    pub(super) guard: &'a Guard<'a>,
    pub(super) entry: Ptr<Entry<K, P>>,
    /// `RUNNING`, `FIRST_RUNS` and `CACHED` as they will be published.
    pub(super) flags: State,
    /// The lane of the valid ticket that is out.
    pub(super) ticket: Option<Priority>,
    /// The latest time that a message has told of.
    pub(super) now: u64,
    pub(super) after: AfterTurn<P>,
}

/// What is left to do once the turn is given up, as it runs user code or wakes somebody.
pub(super) struct AfterTurn<P> {
    /// Nodes to free, with their payloads.
    pub(super) to_free: Option<Ptr<Node<P>>>,
    /// Tickets to hand back, by lane.
    pub(super) tickets: [u32; 3],
    /// Capacity slots to release.
    pub(super) slots: u32,
    /// An item stopped being pending.
    pub(super) gone: bool,
    /// The wheel needs tending.
    pub(super) alarms: bool,
    /// Work ended, which earns an idle entry a try at the cache.
    pub(super) worked: bool,
}

impl<K, P> Core<K, P> {
    /// Tries to post `node` while moving from `state` to the promises in `next`, and takes the turn
    /// if it is free.
    #[inline(always)]
    #[must_use]
    pub(super) fn try_post(
        &self,
        entry: Ptr<Entry<K, P>>,
        (state, next): (State, State),
        node: Ptr<Node<P>>,
        guard: &Guard<'_>,
    ) -> bool {
        node.next.set(state.inbox());
        if state.has(TURN) {
            return entry.change(state, next.posting(node));
        }
        let posted = entry.change(state, next.in_turn());
        if posted {
            self.take_turn(entry, state.posting(node), guard);
        }
        posted
    }

    #[inline(never)]
    fn take_turn(&self, entry: Ptr<Entry<K, P>>, state: State, guard: &Guard<'_>) {
        Turn::new(self, entry, state, guard).open(state);
    }

    /// Posts a message with its `promise`. Returns the state before, or `None` if the entry is dead.
    #[inline]
    pub(super) fn post(
        &self,
        entry: Ptr<Entry<K, P>>,
        note: Header,
        promise: impl Fn(State) -> State,
        guard: &Guard<'_>,
    ) -> Option<State> {
        loop {
            let state = entry.calm_state();
            if state.has(DEAD) {
                return None;
            } else if state.has(TURN) {
                let node = self.node(note, None, guard);
                if self.try_post(entry, (state, promise(state)), node, guard) {
                    return Some(state);
                }
                // SAFETY: it was never posted.
                unsafe { self.free(node, guard) };
            } else if entry.change(state, promise(state).in_turn()) {
                self.take_turn_for(entry, state, note, guard);
                return Some(state);
            }
        }
    }

    /// A message whose poster gets the turn needs no node.
    #[inline(never)]
    fn take_turn_for(
        &self,
        entry: Ptr<Entry<K, P>>,
        state: State,
        note: Header,
        guard: &Guard<'_>,
    ) {
        let mut turn = Turn::new(self, entry, state, guard);
        turn.open(state);
        turn.obey(note);
    }

    /// Posts a message that promises nothing.
    pub(super) fn tell(&self, entry: Ptr<Entry<K, P>>, note: Header, guard: &Guard<'_>) {
        self.post(entry, note, |state| state, guard);
    }
}

impl<'a, K, P> Turn<'a, K, P> {
    /// For the thread whose CAS took the turn from `state`. It must [`Self::open`] it next.
    #[inline(always)]
    pub(super) fn new(
        core: &'a Core<K, P>,
        entry: Ptr<Entry<K, P>>,
        state: State,
        guard: &'a Guard<'a>,
    ) -> Self {
        let flags = State(state.0 & (RUNNING | FIRST_RUNS | CACHED));
        let after = AfterTurn {
            to_free: None,
            tickets: [0; 3],
            slots: 0,
            gone: false,
            alarms: false,
            worked: false,
        };
        Self { core, guard, entry, flags, ticket: state.ticket(), now: 0, after }
    }

    /// Brings the private part up to date with `state`: a bare item gets a node, an item that runs from
    /// the inbox is listed, and the rest of the inbox is read.
    #[inline(always)]
    pub(super) fn open(&mut self, state: State) {
        if state.has(BARE) {
            self.list(self.core.node(Header::default(), None, self.guard));
        }
        if state.has_mail() {
            self.read(state, state.has(FIRST_RUNS) && !state.has(LISTED));
        }
    }

    /// Applies the inbox of `state`, which this turn has taken out.
    fn read(&mut self, state: State, oldest_runs: bool) {
        let mut inbox = node::oldest_first(state.inbox());
        if oldest_runs && let Some(running) = inbox.next() {
            self.entry.items.push_back(running);
        }
        for node in inbox {
            let note = node.note.get();
            if note.kind == Kind::Item {
                self.add(node, note);
            } else {
                // SAFETY: it has left the inbox, and a message has no payload to drop.
                unsafe { self.core.free(node, self.guard) };
                self.obey(note);
            }
        }
    }

    /// Withdraws a promise, or reads the inbox instead and returns false.
    #[inline]
    #[must_use]
    pub(super) fn withdraw(&mut self, promise: impl Fn(State) -> State) -> bool {
        let state = self.entry.state();
        !self.read_mail(state) && self.entry.change(state, promise(state))
    }

    /// Returns whether `state` has mail, and reads it if that state is still current.
    #[inline(always)]
    pub(super) fn read_mail(&mut self, state: State) -> bool {
        if state.has_mail() && self.entry.change(state, state.in_turn()) {
            self.read(state, false);
        }
        state.has_mail()
    }

    #[inline(always)]
    fn obey(&mut self, note: Header) {
        self.now = self.now.max(note.time);
        match note.kind {
            Kind::Done => self.done(),
            Kind::Retry => self.retry(note),
            Kind::SetTimer | Kind::MoveTimer => self.set_timer(note),
            Kind::CancelTimer => self.clear_timer(),
            Kind::Ring => self.rung(),
            Kind::Ticket => self.after.tickets[note.lane as usize] += 1,
            Kind::ResetAttempts => self.reset_attempts(),
            Kind::Evict => (self.flags, self.after.worked) = (self.flags.without(CACHED), false),
            Kind::Nothing | Kind::Item => {}
        }
    }

    pub(super) fn has_pending(&self) -> bool {
        let items = &self.entry.items;
        items.last().is_some() && !(self.flags.has(FIRST_RUNS) && items.first() == items.last())
    }

    #[inline(always)]
    fn add(&mut self, node: Ptr<Node<P>>, note: Header) {
        self.now = self.now.max(note.time);
        if note.has(METERED) || self.core.settings.debounce.is_some() {
            self.hold(note);
        }
        self.enter(node, note);
    }

    /// Lists an item, or joins it to the coalescing one.
    #[inline(always)]
    pub(super) fn enter(&mut self, node: Ptr<Node<P>>, note: Header) {
        match self.entry.joinable.get() {
            Some(item) if note.value == 0 => self.join(item, node),
            _ => self.list(node),
        }
        if !note.has(PATIENT) {
            self.end_backoff();
            if note.has(URGENT) && self.flags.has(RUNNING) {
                self.extra_or_new().urged.set(true);
            }
        }
    }

    #[inline(always)]
    fn list(&mut self, node: Ptr<Node<P>>) {
        let note = node.note.get();
        self.count_in(note.lane);
        self.entry.items.push_back(node);
        if note.value == 0 {
            self.entry.joinable.set(Some(node));
        }
    }

    /// Makes `newer`, which is in no list, part of the pending `item`.
    fn join(&mut self, item: Ptr<Node<P>>, newer: Ptr<Node<P>>) {
        let note = newer.note.get();
        self.raise(item, note.lane);
        let spare_slot = note.has(SLOT) && item.note.get().has(SLOT);
        item.edit(|item| {
            item.marks |= note.marks;
            item.flags |= note.flags & SLOT;
        });
        // SAFETY: rule 2; neither node is running.
        unsafe {
            if let Some(payload) = newer.replace_payload(None) {
                newer.replace_payload(item.replace_payload(Some(payload)));
            }
        }
        if !note.has(JOINS) {
            self.count_gone(note.lane, spare_slot);
        }
        self.throw(newer);
    }

    fn raise(&mut self, item: Ptr<Node<P>>, lane: Priority) {
        let old = item.note.get().lane;
        if lane > old {
            self.promote(item, lane);
            self.guard.count(Count::MADE[lane as usize]);
            self.count_gone(old, false);
        }
    }

    #[inline(always)]
    pub(super) fn count_gone(&mut self, lane: Priority, frees_slot: bool) {
        self.guard.count(Count::GONE[lane as usize]);
        self.after.gone = true;
        self.after.slots += u32::from(frees_slot);
    }

    /// Frees `node` after the turn (rule 5).
    #[inline(always)]
    pub(super) fn throw(&mut self, node: Ptr<Node<P>>) {
        node.next.set(self.after.to_free.replace(node));
    }

    /// Starts or prolongs the wait of a debounce, or for a token, on behalf of an add.
    ///
    /// Only a resource's first pending item starts one, so that a backlog is never held up.
    fn hold(&mut self, note: Header) {
        let debounce = self.core.settings.debounce;
        let quiet = debounce.map_or(0, |debounce| note.time.saturating_add(debounce.quiet));
        let (until, limit) = match self.entry.extra() {
            _ if !self.has_pending() => {
                let token = if note.has(METERED) { self.core.take_token(note.time) } else { 0 };
                (token, debounce.map_or(0, |debounce| note.time.saturating_add(debounce.longest)))
            }
            Some(extra) if (note.time + 1..NEVER).contains(&extra.hold.get()) => {
                (extra.hold.get(), extra.hold_limit.get())
            }
            _ => return,
        };
        let extra = self.extra_or_new();
        extra.hold.set(until.max(quiet.min(limit)).min(NEVER - 1));
        extra.hold_limit.set(limit);
    }

    #[inline(always)]
    fn done(&mut self) {
        if self.flags.has(FIRST_RUNS)
            && let Some(node) = self.entry.items.pop()
        {
            self.count_out(node.note.get().lane);
            self.throw(node);
        }
        self.flags = self.flags.without(RUNNING | FIRST_RUNS);
        self.after.worked = true;
        self.entry.extra().inspect(|extra| extra.urged.set(false));
        self.reset_attempts();
    }

    pub(super) fn reset_attempts(&mut self) {
        if let Some(extra) = self.entry.extra() {
            extra.attempts.set(0);
            self.entry.items.first().inspect(|first| first.attempts.store(0, Relaxed));
        }
    }

    fn retry(&mut self, note: Header) {
        let entry = self.entry;
        let item =
            entry.items.first().filter(|_| self.flags.has(FIRST_RUNS)).unwrap_or_else(|| {
                let node = self.core.node(Header::default(), None, self.guard);
                self.count_in(Priority::Normal);
                entry.items.push_front(node);
                node
            });
        self.flags = self.flags.without(RUNNING | FIRST_RUNS);
        item.edit(|item| (item.marks, item.time) = (item.marks | note.marks, note.time));
        if item.note.get().value == 0
            && let Some(newer) = entry.joinable.replace(Some(item))
        {
            let before = entry.items.iter().find(|node| node.next.get() == Some(newer));
            before.and_then(|before| entry.items.remove_after(before));
            self.count_out(newer.note.get().lane);
            self.join(item, newer);
        }
        let extra = self.extra_or_new();
        adjust(&extra.attempts, 1);
        if !extra.urged.replace(false) {
            extra.backoff.set(note.value);
            self.guard.count(Count::BackoffsBegun);
        }
    }

    #[inline(always)]
    pub(super) fn end_backoff(&mut self) {
        if self.entry.extra().is_some_and(|extra| extra.backoff.replace(NEVER) != NEVER) {
            self.guard.count(Count::BackoffsEnded);
        }
    }

    fn set_timer(&mut self, note: Header) {
        let extra = self.extra_or_new();
        let (lane, marks, respects_backoff) = (note.lane, note.marks, note.has(PATIENT));
        let new = Timer { deadline: note.value, lane, marks, respects_backoff };
        extra.timer.set(Some(match extra.timer.get() {
            None => {
                self.guard.count(Count::TimersSet);
                new
            }
            Some(old) if note.kind == Kind::MoveTimer => Timer { marks: old.marks | marks, ..new },
            Some(old) => Timer {
                deadline: old.deadline.min(new.deadline),
                lane: old.lane.max(lane),
                marks: old.marks | marks,
                respects_backoff: old.respects_backoff && respects_backoff,
            },
        }));
    }

    pub(super) fn clear_timer(&mut self) {
        if self.entry.extra().is_some_and(|extra| extra.timer.replace(None).is_some()) {
            self.guard.count(Count::TimersEnded);
        }
    }

    fn rung(&mut self) {
        if let Some(alarm) = self.entry.extra().and_then(|extra| extra.alarm.replace(None)) {
            // SAFETY: an alarm that has rung belongs to whoever set it.
            unsafe { self.core.alarms.free_rung(alarm, self.guard) };
        }
    }
}
