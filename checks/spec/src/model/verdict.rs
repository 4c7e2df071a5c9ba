//! The end of a run (guarantees 4, 10, 15, 28 and 29).

use std::time::Duration;

use super::{Item, Model, Moment};
use crate::script::{self, Add, Answer, Key, Verdict};

impl Model {
    pub(super) fn end(&mut self, key: Key, verdict: Verdict, marks: u8, moment: &Moment) -> Answer {
        let Some((item, at_start)) = self.resource(key).running.take() else {
            return Answer::Flag(false);
        };
        let group = self.resource(key).group;
        self.free_run(group);
        let attempts = if moment.crossed_forget { at_start } else { self.resource(key).attempts };
        let skips_backoff = std::mem::take(&mut self.resource(key).skips_backoff);
        let (works, worked) = &mut self.times.works;
        (*works, *worked) = (*works + 1, *worked + (self.now - item.since));
        let mut items = vec![Item { marks: item.marks | marks, since: self.now, ..item }];
        items.append(&mut self.resource(key).gathered);
        let payloads: Vec<_> = items.iter().map(|item| item.payload).collect();
        let answer = match verdict {
            Verdict::Done => Answer::Nothing,
            Verdict::Finish => Answer::Payload(item.payload),
            Verdict::Fail => {
                self.totals.given_up += items.len() as u64;
                Answer::Failed(item.payload, payloads[1..].to_vec())
            }
            Verdict::RequeueAfter(delay) => {
                self.requeue(key, item, delay, marks, moment);
                Answer::Nothing
            }
            Verdict::Defer(delay) if !self.shut || moment.missed_shutdown => {
                self.resource(key).deferral = Some(self.after(delay, moment));
                self.put_back(key, items);
                return Answer::Nothing;
            }
            Verdict::Retry | Verdict::RetryAfter(_) | Verdict::Defer(_) => {
                if let Some(wait) = self.wait(key, attempts, verdict, moment) {
                    self.resource(key).backoff = (!skips_backoff).then(|| self.after(wait, moment));
                    self.resource(key).attempts += 1;
                    self.totals.retries += items.len() as u64;
                    self.put_back(key, items);
                    return Answer::Nothing;
                }
                self.totals.given_up += items.len() as u64;
                Answer::GivenUp(payloads)
            }
        };
        self.resource(key).attempts = 0;
        answer
    }

    fn requeue(&mut self, key: Key, item: Item, delay: Duration, marks: u8, moment: &Moment) {
        let timer = Add { key, lane: item.lane, marks, ..Add::default() };
        self.set_timer(timer, delay, false, moment);
    }

    /// The first half of a `requeue_after`, whose second is `done`. False if the key is not running.
    pub fn begin_requeue(&mut self, key: Key, delay: Duration, marks: u8, moment: &Moment) -> bool {
        let running = self.resources.get(&key).and_then(|resource| resource.running);
        running.inspect(|&(item, _)| self.requeue(key, item, delay, marks, moment)).is_some()
    }

    /// How long a failure that follows `attempts` others waits, unless it is given up.
    fn wait(
        &mut self,
        key: Key,
        attempts: u32,
        verdict: Verdict,
        moment: &Moment,
    ) -> Option<Duration> {
        let capped = self.settings.max_attempts.is_some_and(|most| attempts + 1 >= most);
        if capped || (self.shut && !moment.missed_shutdown) {
            return None;
        }
        let backoff = match verdict {
            Verdict::RetryAfter(delay) => return Some(delay),
            _ if self.settings.policy => script::policy(key, attempts)?,
            _ => {
                let default = (Duration::from_millis(5), Duration::from_secs(1000), 2);
                let (first, longest, multiplier) = self.settings.backoff.unwrap_or(default);
                (0..attempts).fold(first, |wait, _| (wait * multiplier).min(longest))
            }
        };
        Some(backoff.max(self.spend_token()))
    }

    fn put_back(&mut self, key: Key, items: Vec<Item>) {
        for item in items.into_iter().rev() {
            let mut item = Item { by_timer: false, ..item };
            let resource = self.resource(key);
            if let Some(at) = resource.coalescing().filter(|_| item.event_id == 0) {
                item.absorb(resource.pending.remove(at).expect("it was just found"));
            }
            resource.pending.push_front(item);
        }
    }
}
