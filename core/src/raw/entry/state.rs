//! An entry's state word: its flags, the top of its inbox, and every transition between two states.
//!
//! A transition is one CAS. It asserts the state that it starts from, and returns what its caller must now
//! do, or `None` if the word has changed meanwhile. Debug builds also hold both states against the rules
//! that stand beside the flags.

use crate::Priority;
use crate::parts::ptr::ADDRESS;
use crate::sync::{Acquire, AtomicU64, SeqCst, fence_after_rmw};

/// Some thread has the turn. Until it gives that up, others change only the inbox and the posted flags.
const TURN: u64 = 1 << 0;
/// The entry is on its way out of the index. Set with no other flag, and for good.
const DEAD: u64 = 1 << 1;
/// The entry has a place in the idle cache.
const CACHED: u64 = 1 << 2;
/// The entry has a valid ticket, in the lane of `TICKET_LANE`. Never set with `RUNNING`.
const QUEUED: u64 = 1 << 3;
/// The newest node that was posted.
const INBOX: u64 = ADDRESS;
/// Posted flag: a coalescing item is pending, in the lane of `ITEM_LANE`.
const DIRTY: u64 = 1 << 48;
/// The coalescing item has no node: it is first in line, in the normal lane, and carries nothing. Set only
/// with `DIRTY`, and never with `TURN`, `LISTED` or `EXTRA`.
const BARE: u64 = 1 << 49;
/// An item is running.
const RUNNING: u64 = 1 << 50;
/// The running item has a node: the first in the entry's list or, without `LISTED`, the oldest in its
/// inbox. Set only with `RUNNING`.
const FIRST_RUNS: u64 = 1 << 51;
/// Posted flag: a new item needs a turn, because it may end a wait or let a waiting producer join it. Set
/// only with `TURN` or `EXTRA`.
const GUARDED: u64 = 1 << 52;
/// Posted flag: the resource's timer is set. Set only with `TURN` or `EXTRA`.
const TIMER: u64 = 1 << 53;
/// The entry's list of nodes is not empty.
const LISTED: u64 = 1 << 54;
/// The entry has an `Extra`.
const EXTRA: u64 = 1 << 55;
const ITEM_SHIFT: u32 = 56;
const ITEM_LANE: u64 = 3 << ITEM_SHIFT;
const TICKET_SHIFT: u32 = 58;
const TICKET_LANE: u64 = 3 << TICKET_SHIFT;
/// The entry's only item, pending or running, is the one node in its inbox. Never set with `TURN`, `BARE`,
/// `LISTED` or `EXTRA`.
const SOLE: u64 = 1 << 60;
/// One flag for each lane: the entry has a void ticket there. Set only with `EXTRA`.
const VOID_SHIFT: u32 = 61;
const VOID: u64 = 7 << VOID_SHIFT;

/// A value of the state word.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(in crate::raw) struct State(u64);

/// What a poster knows will be true once its node is applied, and so sets in the CAS that posts it.
#[derive(Clone, Copy)]
pub(super) enum Posted {
    Nothing,
    /// A coalescing item is pending in this lane or a higher one.
    Item(Priority),
    /// Running work goes back to wait. If it is coalescing, this is its lane.
    PutBack(Option<Priority>),
    Timer(bool),
}

/// What the thread that made a transition must do next.
#[derive(Clone, Copy, PartialEq)]
#[must_use]
pub(super) enum Then {
    Nothing,
    /// Put a ticket of this lane out.
    PushTicket(Priority),
    /// Give the entry a place in the idle cache.
    EnterCache,
    /// Unlink the entry from the index.
    Unlink,
}

/// The flags of an entry's holds, as a turn finds them and will leave them.
#[derive(Clone, Copy, Default)]
pub(super) struct Holds(u64);

impl Holds {
    #[inline(always)]
    pub(super) fn running(self) -> bool {
        self.0 & RUNNING != 0
    }

    /// Whether an item is running and has a node.
    #[inline(always)]
    pub(super) fn first_runs(self) -> bool {
        self.0 & FIRST_RUNS != 0
    }

    /// The lane of the valid ticket that is out.
    #[inline(always)]
    pub(super) fn ticket(self) -> Option<Priority> {
        State(self.0).ticket()
    }

    #[inline(always)]
    pub(super) fn take_ticket(&mut self) -> Option<Priority> {
        let ticket = self.ticket();
        self.0 &= !(QUEUED | TICKET_LANE);
        ticket
    }

    #[inline(always)]
    pub(super) fn run_first(&mut self) {
        self.0 |= RUNNING | FIRST_RUNS;
    }

    #[inline(always)]
    pub(super) fn stop_running(&mut self) {
        self.0 &= !(RUNNING | FIRST_RUNS);
    }

    pub(super) fn leave_cache(&mut self) {
        self.0 &= !CACHED;
    }
}

/// The private part of an entry, as far as the state tells of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Contents {
    pub(super) listed: bool,
    /// The lane of the pending coalescing item.
    pub(super) joinable: Option<Priority>,
    /// The flags that come from an `Extra`, if there is one: see [`Self::with_extra`].
    extra: u64,
}

impl Contents {
    #[inline(always)]
    pub(super) fn new(listed: bool, joinable: Option<Priority>) -> Self {
        Self { listed, joinable, extra: 0 }
    }

    #[inline(always)]
    pub(super) fn with_extra(self, timer: bool, guarded: bool, void: [bool; 3]) -> Self {
        let void = void.into_iter().rev().fold(0, |bits, void| bits << 1 | u64::from(void));
        let extra =
            State(EXTRA | void << VOID_SHIFT).with_if(timer, TIMER).with_if(guarded, GUARDED);
        Self { extra: extra.0, ..self }
    }

    #[inline(always)]
    fn state(self, holds: Holds) -> State {
        let state = State(self.extra | holds.0).with_if(self.listed, LISTED);
        self.joinable.map_or(state, |lane| state.dirty(lane))
    }
}

/// What anybody may ask of a state.
impl State {
    /// That of an entry which has just been made.
    pub(in crate::raw) const NEW: Self = Self(0);
    /// That of an idle entry in the cache.
    pub(in crate::raw) const RESTING: Self = Self(CACHED);

    #[inline(always)]
    pub(in crate::raw) fn is_dead(self) -> bool {
        self.has(DEAD)
    }

    #[inline(always)]
    pub(in crate::raw) fn is_in_turn(self) -> bool {
        self.has(TURN)
    }

    /// Whether an item runs, or a turn may be starting one that it has yet to publish.
    #[inline(always)]
    pub(in crate::raw) fn may_be_running(self) -> bool {
        self.has(RUNNING | TURN)
    }

    /// Whether a coalescing item is pending.
    #[inline(always)]
    pub(in crate::raw) fn is_dirty(self) -> bool {
        self.has(DIRTY)
    }

    pub(in crate::raw) fn has_timer(self) -> bool {
        self.has(TIMER)
    }

    /// Whether the entry has no item, running work, timer or turn.
    #[inline(always)]
    pub(in crate::raw) fn is_idle(self) -> bool {
        self.without(CACHED) == Self::NEW
    }

    /// Whether the flags show that no event is pending, given that an item is running.
    pub(in crate::raw) fn has_no_events(self) -> bool {
        self.is_plain() || self.has(SOLE)
    }

    /// Whether an add in `lane` that carries nothing would change nothing.
    #[inline(always)]
    pub(in crate::raw) fn absorbs(self, lane: Priority, respects_backoff: bool) -> bool {
        self.has(DIRTY)
            && self.0 & ITEM_LANE >= (lane as u64) << ITEM_SHIFT
            && (respects_backoff || !self.has(GUARDED))
    }

    /// Whether an item can be added with neither a node nor a turn.
    #[inline(always)]
    pub(in crate::raw) fn takes_bare(self) -> bool {
        self.is_plain() && !self.has(DIRTY)
    }

    /// Whether an item of `lane` that is not held back can be added without a turn.
    #[inline(always)]
    pub(in crate::raw) fn takes_item(self, lane: Priority) -> bool {
        // Beside void tickets, a new one needs its generation from the private part.
        !self.has(TURN | DEAD | GUARDED)
            && self.ticket().map_or(self.has(RUNNING) || !self.has(VOID), |ticket| ticket >= lane)
    }

    #[inline(always)]
    pub(super) fn has_void_ticket(self, lane: Priority) -> bool {
        self.has(1 << (VOID_SHIFT + lane as u32))
    }

    #[inline(always)]
    pub(super) fn has_bare_item(self) -> bool {
        self.has(BARE)
    }

    /// Whether the running item is the oldest node in the inbox.
    #[inline(always)]
    pub(super) fn runs_from_inbox(self) -> bool {
        self.has(FIRST_RUNS) && !self.has(LISTED)
    }

    /// The address of the newest node in the inbox, or zero.
    #[inline(always)]
    pub(super) fn inbox(self) -> u64 {
        self.0 & INBOX
    }
}

impl State {
    #[inline(always)]
    fn has(self, any_of: u64) -> bool {
        self.0 & any_of != 0
    }

    #[inline(always)]
    fn with(self, flags: u64) -> Self {
        Self(self.0 | flags)
    }

    #[inline(always)]
    fn with_if(self, wanted: bool, flags: u64) -> Self {
        self.with(if wanted { flags } else { 0 })
    }

    #[inline(always)]
    fn without(self, flags: u64) -> Self {
        Self(self.0 & !flags)
    }

    /// Whether the flags tell all there is to know: no turn, no node and no `Extra`.
    #[inline(always)]
    fn is_plain(self) -> bool {
        !self.has(TURN | DEAD | INBOX | LISTED | EXTRA)
    }

    #[inline(always)]
    fn ticket(self) -> Option<Priority> {
        self.has(QUEUED).then(|| Priority::from_bits(self.0 >> TICKET_SHIFT))
    }

    #[inline(always)]
    fn queued(self, lane: Priority) -> Self {
        self.without(TICKET_LANE).with(QUEUED | (lane as u64) << TICKET_SHIFT)
    }

    #[inline(always)]
    fn dirty(self, lane: Priority) -> Self {
        self.without(ITEM_LANE).with(DIRTY | (self.0 & ITEM_LANE).max((lane as u64) << ITEM_SHIFT))
    }

    #[inline(always)]
    fn clean(self) -> Self {
        self.without(DIRTY | BARE | ITEM_LANE)
    }

    #[inline(always)]
    fn with_top(self, node: u64) -> Self {
        self.without(INBOX | SOLE).with(node)
    }

    #[inline(always)]
    fn posting(self, posted: Posted) -> Self {
        match posted {
            Posted::Nothing => self,
            Posted::Item(lane) => self.dirty(lane),
            Posted::PutBack(lane) => lane.map_or(self, |lane| self.dirty(lane)).with(GUARDED),
            Posted::Timer(set) => self.without(TIMER).with_if(set, TIMER),
        }
    }

    /// The state with a new item of `lane`, for which a resource that was not ready gets a ticket.
    #[inline(always)]
    fn scheduling(self, lane: Priority) -> (Self, Then) {
        match self.has(RUNNING | QUEUED) {
            true => (self, Then::Nothing),
            false => (self.queued(lane), Then::PushTicket(lane)),
        }
    }

    /// What becomes of an entry that nothing holds.
    #[inline(always)]
    fn unheld(cache: bool) -> (Self, Then) {
        if cache { (Self::RESTING, Then::EnterCache) } else { (Self(DEAD), Then::Unlink) }
    }

    /// Whether the flags keep the rules that stand beside them.
    fn is_valid(self) -> bool {
        let only_with = |flags, any_of| !self.has(flags) || self.has(any_of);
        let never_with = |flags, any_of| !self.has(flags) || !self.has(any_of);
        never_with(DEAD, !DEAD)
            && never_with(QUEUED, RUNNING)
            && only_with(TICKET_LANE, QUEUED)
            && only_with(BARE | ITEM_LANE, DIRTY)
            && never_with(BARE, TURN | LISTED | EXTRA)
            && only_with(FIRST_RUNS, RUNNING)
            && only_with(GUARDED | TIMER, TURN | EXTRA)
            && only_with(VOID, EXTRA)
            && only_with(SOLE, INBOX)
            && never_with(SOLE, TURN | BARE | LISTED | EXTRA)
            && only_with(QUEUED, BARE | INBOX | LISTED | TURN)
    }
}

pub(super) struct StateWord(AtomicU64);

impl StateWord {
    pub(super) fn new() -> Self {
        Self(AtomicU64::new(State::NEW.0))
    }

    #[inline(always)]
    pub(super) fn load(&self) -> State {
        State(self.0.load(Acquire))
    }

    /// It ends in a `SeqCst` fence. Where it starts an item, that pairs with the fence of an add which saw
    /// the item pending and wrote nothing (guarantee 6). Where it ends a turn, it puts the turn's counts
    /// before the look for sleepers.
    #[inline(always)]
    fn change(&self, from: State, to: State) -> Option<()> {
        debug_assert!(from.is_valid() && to.is_valid() && !from.has(DEAD), "{from:x?} to {to:x?}");
        self.0.compare_exchange(from.0, to.0, SeqCst, Acquire).ok()?;
        fence_after_rmw();
        Some(())
    }

    // Without a turn. Each of these also returns `None` from a state that needs one.

    /// Makes a coalescing item that has no node.
    #[inline(always)]
    pub(super) fn add_bare(&self, from: State) -> Option<Then> {
        from.takes_bare().then_some(())?;
        debug_assert!(!from.has(QUEUED));
        let (to, then) = from.scheduling(Priority::Normal);
        self.change(from, to.dirty(Priority::Normal).with(BARE)).map(|()| then)
    }

    /// Makes an item, whose `node` stays in the inbox until somebody takes the turn. If it is the entry's
    /// only one and `may_be_sole`, it will need no turn at all.
    #[inline(always)]
    pub(super) fn add_item(
        &self,
        from: State,
        node: u64,
        (lane, coalescing): (Priority, bool),
        may_be_sole: bool,
    ) -> Option<Then> {
        from.takes_item(lane).then_some(())?;
        debug_assert!(!(coalescing && from.has(DIRTY)));
        let (to, then) = if coalescing { from.dirty(lane) } else { from }.scheduling(lane);
        self.change(from, to.with_top(node).with_if(may_be_sole && from.is_idle(), SOLE))
            .map(|()| then)
    }

    /// Spends the caller's ticket to start a bare or sole item. Returns the sole one's node, which stays in
    /// the inbox, or zero. The caller must then give the item a verdict.
    #[inline(always)]
    pub(super) fn start(&self, from: State) -> Option<u64> {
        (from.is_plain() || from.has(SOLE)).then_some(())?;
        debug_assert!(from.has(QUEUED) && from.has(BARE | SOLE), "{from:x?}");
        let started = from.clean().without(QUEUED | TICKET_LANE).with(RUNNING);
        self.change(from, started.with_if(from.has(SOLE), FIRST_RUNS)).map(|()| from.inbox())
    }

    /// Ends the caller's work on an item that has no node.
    #[inline(always)]
    pub(super) fn finish_bare(&self, from: State) -> Option<Then> {
        debug_assert!(from.has(RUNNING));
        // An entry that goes idle outside the cache needs a guard, to find it a place or free it.
        (from.is_plain() && from.has(BARE | CACHED)).then_some(())?;
        let stopped = from.without(RUNNING);
        let (to, then) = match from.has(BARE) {
            true => stopped.scheduling(Priority::Normal),
            false => (stopped, Then::Nothing),
        };
        self.change(from, to).map(|()| then)
    }

    /// Ends the caller's work on the entry's last item, which is bare or sole. The caller must free the node
    /// in the inbox of `from`, if there is one. An entry outside the cache dies unless `cache` wants it.
    #[inline(always)]
    pub(super) fn finish_last(&self, from: State, cache: impl FnOnce() -> bool) -> Option<Then> {
        debug_assert!(from.has(RUNNING));
        (from.has(SOLE) || from.without(CACHED) == State(RUNNING)).then_some(())?;
        let (to, then) =
            if from.has(CACHED) { (State::RESTING, Then::Nothing) } else { State::unheld(cache()) };
        self.change(from, to).map(|()| then)
    }

    /// Leaves `node` for the thread that has the turn.
    #[inline(always)]
    pub(super) fn post(&self, from: State, node: u64, posted: Posted) -> Option<()> {
        from.has(TURN).then_some(())?;
        self.change(from, from.posting(posted).with_top(node))
    }

    /// Takes the turn, and the inbox of `from` with it. The caller must list a bare item, apply the inbox
    /// and then its own step, and end the turn.
    #[inline(always)]
    pub(super) fn take_turn(&self, from: State, posted: Posted) -> Option<Holds> {
        (!from.has(TURN | DEAD)).then_some(())?;
        self.change(from, from.posting(posted).without(INBOX | SOLE | BARE).with(TURN))?;
        Some(Holds(from.0 & (RUNNING | FIRST_RUNS | CACHED | QUEUED | TICKET_LANE)))
    }

    // For the thread that has the turn.

    /// Takes the inbox of `from` out, which the caller must apply.
    #[inline(always)]
    pub(super) fn take_inbox(&self, from: State) -> Option<()> {
        debug_assert!(from.has(TURN) && from.has(INBOX));
        self.change(from, from.without(INBOX))
    }

    /// Like [`Self::take_inbox`], and lets no later add join the coalescing item. Once the caller has
    /// applied the inbox, it must start or remove that item.
    #[inline(always)]
    pub(super) fn close_item(&self, from: State) -> Option<()> {
        debug_assert!(from.has(TURN));
        self.change(from, from.without(INBOX).clean())
    }

    /// Says that the timer is no longer set, unless the inbox may say otherwise. The caller must fire it.
    pub(super) fn close_timer(&self, from: State) -> Option<()> {
        debug_assert!(from.has(TURN));
        (!from.has(INBOX)).then_some(())?;
        self.change(from, from.without(TIMER))
    }

    /// Gives the turn up, if the inbox is empty. The resource gets a ticket in the `ready` lane unless it
    /// has one. If nothing holds the entry, it dies unless `cache` wants it.
    #[inline(always)]
    pub(super) fn end_turn(
        &self,
        from: State,
        (contents, holds): (Contents, Holds),
        ready: Option<Priority>,
        cache: impl FnOnce() -> bool,
    ) -> Option<Then> {
        debug_assert!(from.has(TURN) && holds.ticket().is_none_or(|lane| Some(lane) == ready));
        (!from.has(INBOX)).then_some(())?;
        let (to, then) = match (contents.state(holds), ready) {
            (State::NEW, _) => State::unheld(cache()),
            (to, Some(lane)) => to.scheduling(lane),
            (to, None) => (to, Then::Nothing),
        };
        self.change(from, to).map(|()| then)
    }

    /// Gives the turn up with the inbox unread, and the posted flags as they are. The caller has set an
    /// alarm and made a reminder, so that somebody takes the turn again.
    pub(super) fn hand_over(
        &self,
        from: State,
        (contents, holds): (Contents, Holds),
    ) -> Option<()> {
        debug_assert!(from.has(TURN) && contents.extra != 0);
        let to = contents.state(holds).without(TIMER).with(from.0 & (INBOX | TIMER) | GUARDED);
        let lane = Priority::from_bits(from.0 >> ITEM_SHIFT);
        self.change(from, if from.has(DIRTY) { to.dirty(lane) } else { to })
    }
}
