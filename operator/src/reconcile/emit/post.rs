//! Making Events, in a way that can delay a run a little but never fail it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use keyq_kube::Request;
use keyq_kube::object::Object;
use kube::{Client, Error};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout_at};
use tracing::{Instrument, debug, warn};

use super::Emission;
use crate::config::controller::Controller;
use crate::reconcile::api::{Api, has_code};
use crate::reconcile::status;

/// The longest that a run waits for its Events.
const WAIT: Duration = Duration::from_secs(5);
/// A request that keeps failing is given up after this long.
const PATIENCE: Duration = Duration::from_secs(30);
const PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(2));
/// How many runs may have Events that are still to be made.
const BACKLOG: usize = 1000;

pub(in crate::reconcile) struct Poster {
    api: Api,
    controller: String,
    /// The shortest `timeout` of any box.
    timeout: Option<Duration>,
    backlog: Arc<Semaphore>,
    /// A run has waited in vain, and no request has been answered since. The next ones do not wait.
    struggling: AtomicBool,
    has_warned_of_role: AtomicBool,
}

impl Poster {
    pub fn new(controller: &Controller, client: Client) -> Arc<Self> {
        Arc::new(Self {
            api: Api::new(client),
            controller: controller.name.clone(),
            timeout: controller.boxes().filter_map(|one| one.timeout.flatten()).min(),
            backlog: Semaphore::new(BACKLOG).into(),
            struggling: false.into(),
            has_warned_of_role: false.into(),
        })
    }

    /// Makes the Events of a run that `began` then, in order. What takes too long goes on without the run,
    /// but holds the mark back, so that a process that resumes makes what this one could not.
    pub async fn post(self: &Arc<Self>, request: &Request, events: Vec<Emission>, began: Instant) {
        if events.is_empty() {
            return;
        }
        let left = |limit: Duration| (limit / 10 * 9).saturating_sub(began.elapsed());
        let until = Instant::now() + self.timeout.map_or(WAIT, left).min(WAIT);
        let Ok(Ok(place)) = timeout_at(until, self.backlog.clone().acquire_owned()).await else {
            return warn!(lost = events.len(), "too many Events are waiting, so these are dropped");
        };
        let (this, object, mark) = (self.clone(), request.object().clone(), request.hold_mark());
        let task = async move {
            for event in events {
                this.make(&object, event).await;
            }
            drop((place, mark));
        };
        let task = tokio::spawn(task.in_current_span());
        if !self.struggling.load(Relaxed) && timeout_at(until, task).await.is_err() {
            self.struggling.store(true, Relaxed);
        }
    }

    async fn make(&self, object: &Object, event: Emission) {
        let Emission { name, kind, reason, message, mut id, mut id_of_repeat } = event;
        let mut body = status::event(&self.controller, object, [kind, &reason, &message]);
        let stem = body["metadata"]["generateName"].take();
        let (began, mut pause) = (Instant::now(), PAUSES.0);
        let error = loop {
            body["metadata"]["name"] = format!("{}{id}", stem.as_str().unwrap_or_default()).into();
            let answer = self.api.post_event(object.namespace().unwrap_or("default"), &body).await;
            let may_pass = answer.as_ref().is_err_and(may_pass);
            if !may_pass {
                self.struggling.store(false, Relaxed);
            }
            match answer {
                Ok(()) => return,
                Err(error) if has_code(&error, 409) => match id_of_repeat.take() {
                    Some(other) => id = other,
                    None => return,
                },
                Err(error) if !may_pass || began.elapsed() >= PATIENCE => break error,
                Err(error) => {
                    // With no answer it may have been made, and then a conflict is with itself.
                    id_of_repeat.take_if(|_| !matches!(error, Error::Api(_)));
                    sleep(pause).await;
                    pause = (pause * 2).min(PAUSES.1);
                }
            }
        };
        self.complain(&name, &error);
    }

    fn complain(&self, name: &str, error: &Error) {
        let Error::Api(status) = error else {
            return warn!(name, %error, "could not emit an Event");
        };
        let error = &status.message;
        let mut causes = status.details.iter().flat_map(|details| &details.causes);
        match status.code {
            // Nobody is left to read it.
            code if code == 404 || causes.any(|cause| cause.reason == "NamespaceTerminating") => {
                debug!(name, error, "the namespace takes no more Events");
            }
            403 if self.has_warned_of_role.swap(true, Relaxed) => {}
            403 => warn!(
                error,
                "`emit.events` needs the verb `create` on `events`, which `keyq rbac` grants; \
                 going on without those Events"
            ),
            _ => warn!(name, error, "could not emit an Event"),
        }
    }
}

fn may_pass(error: &Error) -> bool {
    !matches!(error, Error::Api(status) if status.code < 500 && ![401, 408, 429].contains(&status.code))
}
