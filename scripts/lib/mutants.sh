# shellcheck shell=bash
# The bugs that scripts/mutants plants:
#
#   mutant NAME FILE CHECKER TEST SYMPTOM OLD NEW
#
# OLD is literal text that occurs once in core/src/FILE. SYMPTOM is a regular expression.

# Spoilt memory can end a run in many ways.
CRASH='RefCell already|SIGSEGV|SIGABRT|SIGBUS|index out of bounds|misaligned pointer'
# The assertion of a transition in raw/entry/state.rs.
BAD_STATE='entry/state.rs'
FAILED='test result: FAILED'

# Weakened orderings
mutant relaxed-peek raw/entry/node.rs loom a_peek_during_a_finish 'Causality violation' \
    'fetch_and(!PEEKING, Release)' 'fetch_and(!PEEKING, crate::sync::Relaxed)'
mutant relaxed-claim raw/entry/node.rs loom a_peek_never_sees 'outcomes reached' \
    'PEEKING, AcqRel, Acquire)' 'PEEKING, AcqRel, std::sync::atomic::Ordering::Relaxed)'
mutant relaxed-asleep parts/waiters.rs loom a_newcomer_never 'is_pending' \
    'self.asleep.load(Acquire)' 'self.asleep.load(Relaxed)'
mutant relaxed-guard parts/epoch.rs loom a_payload_is_replaced 'Causality violation' \
    'store_shared(&self.participant.state, FREE);' 'self.participant.state.swap(FREE, Relaxed);'
mutant relaxed-state raw/entry/state.rs thread threads::under_every_kind 'data race' \
    'compare_exchange(from.0, to.0, SeqCst, Acquire)' \
    'compare_exchange(from.0, to.0, Acquire, Acquire)'
mutant relaxed-waker parts/sleeper.rs loom a_receiver_that_changes_its_waker 'Causality violation' \
    'fetch_and(!REPLACING, AcqRel)' 'fetch_and(!REPLACING, Relaxed)'

# Dropped fences
mutant unfenced-coalesce parts/epoch.rs loom an_add_that_only_coalesces 'no run saw' \
    'if claimed {' 'if false {'
mutant unfenced-wake raw/take.rs loom an_add_wakes_a_worker 'deadlock' \
    'fence_after_rmw();' ''
mutant unfenced-count parts/counters.rs loom an_add_at_shutdown 'left behind' \
    'fence_after_rmw();' ''

# Skipped wake-ups
mutant silent-hand-back raw/take.rs loom a_ticket_drawn_during_a_turn 'deadlock' \
    '.push(ticket, guard);
        self.wake_worker(guard);
    }

    /// For a ticket' '.push(ticket, guard);
    }

    /// For a ticket'
mutant selfish-cancel parts/waiters.rs loom a_cancelled_receiver 'was not woken' \
    'if self.leave(place, collector) {' 'if self.leave(place, collector) && false {'
mutant shared-wake-up parts/sleeper.rs loom two_adds_wake_two_sleepers '1 woken for 2' \
    'let claimed = before & CLAIMED == 0;' 'let claimed = true;'
mutant relaxed-seat parts/sleeper.rs loom the_seat_passes 'Causality violation' \
    'swap(VACANT, Release)' 'swap(VACANT, Relaxed)'
mutant forgotten-seat parts/waiters.rs loom a_drain_ends 'deadlock' \
    'self.count(self.seat.wake());' ''
mutant unseen-move parts/waiters.rs loom a_sleeper_is_woken_while 'was not woken' \
    'self.moves.fetch_add(1, SeqCst);' ''
mutant stranded-key raw/take.rs shuttle a_frozen_producer_strands 'max_steps' \
    'if woken &&' 'if false &&'
mutant unwatched-finish raw/lifetime.rs loom a_drain_ends 'deadlock' \
    'self.flag_finished(WATCHED);' ''
mutant silent-slot raw/capacity.rs shuttle a_freed_slot_wakes 'deadlock' \
    'self.call_producers(slots, true, guard);' 'let _ = guard;'
mutant selfish-producer raw/producers.rs shuttle a_cancelled_producer 'was not woken' \
    'call_producers(was_called.into(), true' 'call_producers(0, was_called'
mutant unjoined-producer raw/key_waiters.rs shuttle a_forced_add_wakes 'deadlock' \
    'if joinable &&' 'if joinable && false &&'
mutant silent-compaction raw/compact.rs loom a_valid_ticket_survives 'deadlock' \
    'self.wake_worker(guard);' ''
mutant silent-group raw/groups/mod.rs shuttle a_worker_is_woken_for_the_rest 'deadlock' \
    'self.send_to_back(groups, rest, guard);
            }' 'groups.lanes.back(rest.lane()).push(rest, guard);
            }'
mutant silent-batch raw/batch.rs shuttle a_batch_wakes_a_sleeper 'no woken worker' \
    '(0..tickets).all(' '(0..1).all('
mutant forgotten-request parts/alarms.rs shuttle the_earliest_of_racing_timers 'was not asked' \
    'if !(unfinished || requested) {' 'if !unfinished || requested && false {'
mutant forgotten-alarm parts/alarms.rs loom a_timer_set_while_the_wheel_turns 'left == right' \
    'just been used.
        self.absorb(driven, guard);' 'just been used.'
mutant unsent-reminder raw/entry/turn.rs shuttle does_not_wait_for_a_frozen_wheel 'waits for the frozen' \
    'if rare.reminders != 0 && rare.reminded_at == drawn {' 'if true {'
mutant unasked-clock parts/alarms.rs loom a_cancel_while_the_wheel_turns 'was not asked' \
    'driven.wheel.earliest().min(promised)' 'driven.wheel.earliest()'
mutant sifted-alarm parts/alarms.rs shuttle an_alarm_survives_the_sifting 'was not asked' \
    'self.send(top, &bottom.below)' '(top, bottom)'
mutant orphaned-inbox raw/entry/turn.rs shuttle a_turn_that_is_handed_over_loses 'left unread' \
    'self.replace_alarm(0, drive)' 'self.replace_alarm(9 << 40, drive)'

# Early frees, and a leak
mutant early-epoch parts/epoch.rs shuttle memory:: "$CRASH" \
    'self.epoch.load(Acquire) - 2' 'self.epoch.load(Acquire)'
mutant early-page parts/slab.rs address threads::under_every_kind 'heap-use-after-free' \
    '.load(Acquire) == LOOSE | Page::<T>::ALL {' '.load(Acquire) & LOOSE != 0 {'
mutant leaked-core raw/lifetime.rs loom the_last_of_the_handles 'outlived its work' \
    'if word & (ORPHANED | WATCHED) != 0' 'if word & WATCHED != 0'
mutant leaked-alarm parts/alarms.rs address timers:: 'detected memory leaks' \
    'self.slab.free(unsafe { SlabBox::from_raw(handle.0) }, guard);' 'let _ = guard;'
mutant leaked-payload raw/entry/node.rs shuttle a_payload_is_replaced 'not dropped exactly once' \
    'discard(payload);' 'std::mem::forget(payload);'
mutant leaked-permit raw/visit.rs shuttle dropped_work_frees 'deadlock' \
    'self.give_permit_back();
        let extra' 'let extra'

# Waiting for another thread
mutant spin-on-turn raw/entry/mod.rs shuttle other_keys_go_on_past_a_frozen_thread 'max_steps' \
    'if state.is_in_turn() && !MODEL { self.pause() } else { state }' \
    'if state.is_in_turn() { while self.state().is_in_turn() {} } self.state()'

# Steps that are no longer atomic
mutant unfrozen-table parts/index.rs shuttle keys_stay_unique 'left == right' \
    'seen = slot.fetch_or(FROZEN, AcqRel);' ''
mutant unsealed-slot parts/index.rs shuttle a_key_stays_unique_when 'two entries' \
    '=> seen | SEALED,' '=> seen,'
mutant shared-ticket parts/fifo.rs shuttle two_pops_leave_a_segment "deadlock|overlap|left == right|$BAD_STATE|assertion" \
    'segment.taken.compare_exchange(at, at + 1, Relaxed, Relaxed).is_ok()' \
    'segment.taken.swap(at + 1, Relaxed) < u64::MAX'
mutant shared-bundle parts/fifo.rs shuttle single_and_batched_takes "overlap|left == right|$BAD_STATE|assertion|$CRASH" \
    'segment.taken.compare_exchange(position, next, SeqCst, Relaxed).is_ok()' \
    'segment.taken.swap(next, SeqCst) < u64::MAX'
mutant oversold-slot raw/capacity.rs loom the_last_slot_goes_to_one_add 'left == right' \
    'self.slots.used.compare_exchange(depth, depth + 1, SeqCst, Relaxed).is_err()' \
    'self.slots.used.fetch_add(1, SeqCst) == usize::MAX'
mutant late-parking raw/groups/permits.rs shuttle the_end_of_a_run_finds 'deadlock' \
    'if change(word | (1 << PARKED_SHIFT | starving) << lane) {' \
    'if runs.word.fetch_or((1 << PARKED_SHIFT | starving) << lane, AcqRel) < u64::MAX {'
mutant stale-line raw/groups/lines.rs shuttle an_add_meets_the_end 'deadlock' \
    'if top != DEAD {' 'if top == DEAD {
                return None;
            } else {'
mutant early-line-end raw/groups/lines.rs shuttle an_add_meets_the_end 'deadlock' \
    'line.inbox.compare_exchange(EMPTY, DEAD, AcqRel, Acquire).is_err()' \
    'line.inbox.swap(DEAD, AcqRel) == u64::MAX'
mutant check-then-push raw/add.rs loom an_add_at_shutdown 'left behind' \
    '!self.is_shut()
    }' 'true
    }'
mutant uncounted-batch raw/batch.rs loom a_batch_of_events_at_shutdown 'left behind' \
    'return self.core.count_made(LANE, self.spare, self.guard);' \
    'return self.core.count_made(LANE, self.spare, self.guard) || true;'
mutant unposted-backoff raw/entry/state.rs shuttle a_bare_add_after_a_retry 'outcomes reached' \
    'self.dirty(lane)).with(GUARDED)' 'self.dirty(lane))'
mutant hidden-start raw/entry/state.rs loom news_that_follows_a_take 'backing_off == 0' \
    'self.has(RUNNING | TURN)' 'self.has(RUNNING)'
mutant stale-peek raw/inspect.rs loom a_peek_never_sees 'outcomes reached' \
    'visit.turn.take_inbox();' ''
mutant barging-producer raw/capacity.rs shuttle a_newcomer_never_takes 'is_pending' \
    '{ self.producers_ahead() }' '{ self.producers_ahead() * 0 }'

# Plain logic
mutant lost-rerun raw/entry/state.rs shuttle an_add_during_a_finish 'not at rest' \
    'true => stopped.scheduling(Priority::Normal),' 'true => (stopped, Then::Nothing),'
mutant lasting-sole raw/entry/state.rs shuttle an_add_arrives_as_the_sole_item_ends "not at rest|$BAD_STATE" \
    'self.without(INBOX | SOLE).with(node)' 'self.without(INBOX).with(node)'
mutant absorbed-event raw/visit.rs model model:: "$FAILED" \
    'Some(pending) if header.event_id == 0 =>' 'Some(pending) =>'
mutant absorbed-news raw/add.rs model model:: "$FAILED" \
    '&& !(options.skips_backoff && state.may_be_running())' ''
mutant early-timer raw/settle.rs model model:: "$FAILED" \
    'timer.deadline <= now' 'timer.deadline <= now.saturating_add(1_000_000)'
mutant greedy-group raw/groups/mod.rs model model:: "$FAILED" \
    'self.send_to_back(groups, rest, guard);
            }' 'self.return_to_front(groups, rest, guard);
            }'
mutant ageless-ticket raw/entry/turn.rs test groups:: "$FAILED" \
    'rare.generation.saturating_add(1)' 'u8::MAX'
mutant deserted-lane raw/lanes.rs test groups:: "$FAILED" \
    'waiting[lane as usize]).unwrap_or(High)' 'waiting[lane as usize]).map_or(High, |_| High)'
mutant cut-deferral raw/visit.rs shuttle no_racing_add_ends 'cut short' \
    '|extra| !extra.deferred' '|_| true'
mutant counted-deferral raw/visit.rs model model:: "$FAILED" \
    'saturating_add((!deferred).into())' 'saturating_add(1)'
mutant gathered-join raw/entry/items.rs model model:: "$FAILED" \
    '.filter(|header| header.event_id != 0)?' '?'
mutant lasting-batch raw/entry/items.rs test gathering:: "$FAILED|$CRASH" \
    'node.leads.set(false)' 'node.leads.set(node.leads.get())'
mutant starved-lane raw/lanes.rs test lanes:: "$FAILED" \
    '1 => Low,' ''
mutant merged-sentinels workqueue/mod.rs test workqueue:: "$FAILED" \
    'self.add_with((key, gvk), sentinels)' \
    'let mut sentinels = sentinels;
        if std::any::type_name::<P>().ends_with("Sentinels") {
            let queue = unsafe { &*std::ptr::from_ref(self).cast::<Workqueue>() };
            let new = unsafe { &mut *(&raw mut sentinels).cast::<Sentinels>() };
            let old = queue.payload((key, gvk), 0).unwrap_or_default();
            old.iter().filter(|fact| fact.1 == "true").for_each(|fact| _ = new.insert(fact.0, fact.1));
        }
        self.add_with((key, gvk), sentinels)'
