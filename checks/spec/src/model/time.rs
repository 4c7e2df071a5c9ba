//! Timers, the ends of waits, and the rate limit (guarantees 10, 11 and 15).

use std::time::Duration;

use keyq::Added;

use super::{Item, Model, Moment, Timer};
use crate::script::{Add, Answer, Key};

/// Something that happens to a resource at a set time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alarm {
    Timer,
    Backoff,
    Deferral,
    Hold,
}

impl Model {
    pub(super) fn advance(&mut self, by: Duration) {
        self.now += by;
        self.token_debt = self.token_debt.saturating_sub(by);
    }

    pub(super) fn after(&self, delay: Duration, moment: &Moment) -> Duration {
        moment.stale_time.unwrap_or(self.now).saturating_add(delay)
    }

    /// Takes a token from the bucket, and returns the wait until it has one to give.
    pub(super) fn spend_token(&mut self) -> Duration {
        let Some((per_second, burst)) = self.settings.rate else { return Duration::ZERO };
        let interval = Duration::from_secs(1) / per_second;
        self.token_debt += interval;
        self.token_debt.saturating_sub(interval * burst)
    }

    pub(super) fn offer_timer(
        &mut self,
        add: Add,
        delay: Duration,
        moves: bool,
        moment: &Moment,
    ) -> Answer {
        let added = if add.payload.is_some() || add.event {
            Added::Refused(add.payload)
        } else if self.shut && !moment.missed_shutdown {
            Added::ShutDown(None)
        } else if self.set_timer(add, delay, moves, moment) {
            Added::Coalesced
        } else {
            Added::Queued { event_id: 0 }
        };
        Answer::Added(added, None)
    }

    /// Returns whether the timer was set already.
    pub(super) fn set_timer(
        &mut self,
        add: Add,
        delay: Duration,
        moves: bool,
        moment: &Moment,
    ) -> bool {
        let Add { lane, marks, respect_backoff: respects_backoff, .. } = add;
        let mut new = Timer { due: self.after(delay, moment), lane, marks, respects_backoff };
        let timer = &mut self.resource(add.key).timer;
        if let Some(old) = timer {
            new.marks |= old.marks;
            if !moves {
                new.due = new.due.min(old.due);
                new.lane = new.lane.max(old.lane);
                new.respects_backoff &= old.respects_backoff;
            }
        }
        timer.replace(new).is_some()
    }

    /// What is due. After a shutdown, everything is.
    pub fn due(&self) -> Vec<(Key, Alarm)> {
        let mut due = Vec::new();
        for (&key, resource) in &self.resources {
            for (alarm, time) in [
                (Alarm::Timer, resource.timer.map(|timer| timer.due)),
                (Alarm::Backoff, resource.backoff),
                (Alarm::Deferral, resource.deferral),
                (Alarm::Hold, resource.hold.map(|hold| hold.until)),
            ] {
                if time.is_some_and(|time| self.shut || time <= self.now) {
                    due.push((key, alarm));
                }
            }
        }
        due
    }

    pub fn ring(&mut self, key: Key, alarm: Alarm, moment: &Moment) {
        match alarm {
            Alarm::Backoff => self.resource(key).backoff = None,
            Alarm::Deferral => self.resource(key).deferral = None,
            Alarm::Hold => self.resource(key).hold = None,
            Alarm::Timer => {
                let timer = self.resource(key).timer.take().expect("it is due");
                let in_time = moment.missed_shutdown && timer.due <= self.now;
                if (self.shut && !in_time) || moment.met_shutdown {
                    self.totals.timers_dropped += 1;
                } else {
                    let Timer { lane, marks, .. } = timer;
                    let item =
                        Item { lane, marks, by_timer: true, since: self.now, ..Item::default() };
                    self.enter(key, item, timer.respects_backoff);
                }
            }
        }
        self.line_up(moment);
    }

    pub fn ring_all(&mut self, moment: &Moment) {
        self.due().into_iter().for_each(|(key, alarm)| self.ring(key, alarm, moment));
    }
}
