# shellcheck shell=bash
# The bugs that scripts/mutants plants:
#
#   mutant NAME FILE CHECKER TEST SYMPTOM OLD NEW
#
# OLD is literal text that occurs once in core/src/FILE. SYMPTOM is a regular expression.

# Spoilt memory can end a run in many ways.
CRASH='RefCell already|SIGSEGV|SIGABRT|SIGBUS|index out of bounds|misaligned pointer'

# Weakened orderings
mutant relaxed-peek raw/node.rs loom a_peek_during_a_finish 'Causality violation' \
    'compare_exchange(PEEKING, UNWATCHED, Release, Relaxed)' \
    'compare_exchange(PEEKING, UNWATCHED, Relaxed, Relaxed)'
mutant relaxed-seat parts/seats.rs loom a_payload_is_replaced 'Causality violation' \
    'store_shared(&self.seat.state, FREE);' 'self.seat.state.swap(FREE, Relaxed);'
mutant relaxed-state raw/entry.rs thread threads::under_every_kind 'data race' \
    'compare_exchange(from.0, to.0, SeqCst, Acquire)' \
    'compare_exchange(from.0, to.0, Acquire, Acquire)'

# Dropped fences
mutant unfenced-coalesce parts/seats.rs loom an_add_that_only_coalesces 'no run saw' \
    'if claimed {' 'if false {'
mutant unfenced-wake raw/take.rs loom an_add_wakes_a_worker 'deadlock' \
    'fence_after_rmw();
        self.workers.wake_one();' 'self.workers.wake_one();'
mutant unfenced-count parts/counters.rs loom an_add_at_shutdown 'left behind' \
    'fence_after_rmw();' ''

# Skipped wake-ups
mutant silent-hand-back raw/take.rs loom a_ticket_drawn_during_a_turn 'deadlock' \
    'self.lanes.hand_back(entry.bits(), lane, pin);
        self.wake_worker();' 'self.lanes.hand_back(entry.bits(), lane, pin);'
mutant selfish-cancel parts/waiters.rs loom a_cancelled_receiver 'was not woken' \
    'if self.leave(place) {' 'if self.leave(place) && false {'
mutant shared-wake-up parts/waiters.rs loom two_adds_wake_two_sleepers '1 woken for 2' \
    'if !all && before & CLAIMED == 0 {' 'if !all {'
mutant stranded-key raw/take.rs shuttle a_frozen_producer_strands 'max_steps' \
    'if woken &&' 'if false &&'
mutant unwatched-finish raw/holding.rs loom a_drain_ends 'deadlock' \
    'self.mark_finished(WATCHED);' ''
mutant silent-slot raw/capacity.rs shuttle a_freed_slot_wakes 'deadlock' \
    'self.producers.wake_one();' ''
mutant forgotten-wish parts/alarms.rs shuttle the_earliest_of_racing_timers 'was not asked' \
    '{ inbox | wish }' '{ inbox }'
mutant forgotten-alarm parts/alarms.rs loom a_timer_set_while_the_wheel_turns 'left == right' \
    'self.earliest() <= before &&' ''

# Early frees, and a leak
mutant early-epoch parts/seats.rs shuttle memory:: "$CRASH" \
    'self.epoch.load(Acquire) - 2' 'self.epoch.load(Acquire)'
mutant early-page parts/slab.rs address threads::under_every_kind 'heap-use-after-free' \
    'if page.free.load(Acquire) == LOOSE | ALL {' 'if page.free.load(Acquire) & LOOSE != 0 {'
mutant leaked-core raw/holding.rs loom the_last_of_the_handles 'outlived its work' \
    'if word & (ORPHANED | WATCHED) != 0' 'if word & WATCHED != 0'
mutant leaked-alarm raw/turn.rs address timers:: 'detected memory leaks' \
    'unsafe { self.core.alarms.free_rung(alarm, self.pin) };' 'let _ = alarm;'
mutant leaked-payload raw/node.rs shuttle a_payload_is_replaced 'not dropped exactly once' \
    'discard(payload);' 'std::mem::forget(payload);'

# Waiting for another thread
mutant spin-on-turn raw/entry.rs shuttle other_keys_go_on_past_a_frozen_thread 'max_steps' \
    'if state.has(TURN) && !MODEL { self.linger() } else { state }' \
    'if state.has(TURN) { while self.state().has(TURN) {} } self.state()'

# Steps that are no longer atomic
mutant unfrozen-table parts/index.rs shuttle keys_stay_unique 'left == right' \
    'seen = slot.fetch_or(FROZEN, AcqRel);' ''
mutant shared-ticket parts/fifo.rs shuttle two_pops_leave_a_segment 'deadlock|overlap|left == right' \
    'segment.taken.compare_exchange(at, at + 1, Relaxed, Relaxed).is_ok()' \
    'segment.taken.swap(at + 1, Relaxed) < u64::MAX'
mutant oversold-slot raw/capacity.rs loom the_last_slot_goes_to_one_add 'left == right' \
    'self.slots.0.compare_exchange(depth, depth + 1, SeqCst, Relaxed).is_err()' \
    'self.slots.0.fetch_add(1, SeqCst) == usize::MAX'
mutant check-then-push raw/add.rs loom an_add_at_shutdown 'left behind' \
    '!self.is_shut()
    }' 'true
    }'
mutant unpromised-backoff raw/finish.rs shuttle a_bare_add_after_a_retry 'outcomes reached' \
    'promise(state).with(WAITING)' 'promise(state)'
mutant hidden-start raw/add.rs loom news_that_follows_a_take 'backing_off == 0' \
    'state.has(RUNNING | TURN))' 'state.has(RUNNING))'

# Plain logic
mutant lost-rerun raw/state.rs shuttle an_add_during_a_finish 'not at rest' \
    'Some(stopped.queued(Priority::Normal))' 'Some(stopped)'
mutant lasting-sole raw/state.rs shuttle an_add_arrives_as_the_sole_item_ends 'not at rest' \
    'self.without(INBOX | SOLE).0' 'self.without(INBOX).0'
mutant absorbed-event raw/turn.rs model model:: 'test result: FAILED' \
    'Some(item) if note.value == 0 =>' 'Some(item) =>'
mutant absorbed-news raw/add.rs model model:: 'test result: FAILED' \
    '&& !(options.urgent && state.has(RUNNING | TURN))' ''
mutant early-timer raw/settle.rs model model:: 'test result: FAILED' \
    'timer.deadline <= now' 'timer.deadline <= now.saturating_add(1_000_000)'
mutant starved-lane raw/lanes.rs test lanes:: 'test result: FAILED' \
    '1 => &[Low, High, Normal],' ''
mutant merged-sentinels workqueue/mod.rs test workqueue:: 'test result: FAILED' \
    'self.add_with((key, gvk), sentinels)' \
    'let mut sentinels = sentinels;
        if std::any::type_name::<P>().ends_with("Sentinels") {
            let queue = unsafe { &*std::ptr::from_ref(self).cast::<Workqueue>() };
            let new = unsafe { &mut *(&raw mut sentinels).cast::<Sentinels>() };
            let old = queue.payload((key, gvk), 0).unwrap_or_default();
            old.iter().filter(|fact| fact.1 == "true").for_each(|fact| _ = new.insert(fact.0, fact.1));
        }
        self.add_with((key, gvk), sentinels)'
