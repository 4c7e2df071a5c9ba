//! What must be possible while the victim is frozen.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use keyq::{Priority, Work};

use super::{CAPACITY, Key, SHARED_KEYS, Scene, Stage, Subject};
use crate::task::Task;

pub(super) struct Probe<'a> {
    stage: &'a Stage<'a>,
    new_keys: u64,
    /// The keys that were added and have not run.
    owed: BTreeSet<u64>,
}

impl<'a> Probe<'a> {
    pub(super) fn new(stage: &'a Stage<'a>) -> Self {
        Self { stage, new_keys: 1 << 62, owed: BTreeSet::new() }
    }

    pub(super) fn run(&mut self) -> Result<(), String> {
        let queue = self.stage.queue.lock().unwrap().clone();
        match self.stage.trial.scene {
            Scene::Waking => self.wake_a_worker(&queue)?,
            Scene::Shutdown => {
                self.owed.extend(0..SHARED_KEYS);
                return self.work_off(&queue, 1);
            }
            _ => {}
        }
        self.use_the_victims_keys(&queue)?;
        self.use_new_keys(&queue)
    }

    fn new_key(&mut self) -> Key {
        self.new_keys += 1;
        self.owed.insert(self.new_keys);
        self.stage.key(self.new_keys)
    }

    fn finish(&mut self, work: Work<Key, u64>) {
        self.owed.remove(&work.key().0);
        work.done();
    }

    /// Runs all that is ready, and fails if more than `excused` keys, or groups, are then still owed a run.
    fn work_off(&mut self, queue: &Subject, excused: usize) -> Result<(), String> {
        while let Some(work) = queue.try_get() {
            self.finish(work);
        }
        let late = std::mem::take(&mut self.owed);
        let units: BTreeSet<_> = late.iter().map(|&key| self.stage.trial.scene.unit(key)).collect();
        match units.len() > excused {
            true => Err(format!("keys {late:?} are ready, and did not run")),
            false => Ok(()),
        }
    }

    /// Every lock-free call returns, also on the key that the victim is at, and the other keys run.
    fn use_the_victims_keys(&mut self, queue: &Subject) -> Result<(), String> {
        let scene = self.stage.trial.scene;
        let timers = matches!(scene, Scene::Timers | Scene::SystemClock);
        for number in (0..SHARED_KEYS).chain([self.stage.key.load(SeqCst)]) {
            let key = &self.stage.key(number);
            let _ = queue.offer(key).force().add();
            // These would take a plain queue off its short paths, and the victim with it.
            if !matches!(scene, Scene::Plain | Scene::Waking | Scene::Batches | Scene::Removals) {
                let _ =
                    queue.offer(key).force().payload(number).event().priority(Priority::High).add();
                queue.forget(key);
            }
            if timers {
                queue.add_after(key, Duration::from_secs(1));
                queue.cancel_timer(key);
            }
            self.owed.insert(number);
        }
        // A thread that fires timers may be at one resource while it has the work of another in hand.
        // On the default clock, that clock's own thread may be at a third.
        let excused =
            scene.reach() + usize::from(timers) + usize::from(scene == Scene::SystemClock);
        self.work_off(queue, excused)
    }

    /// Keys that the victim cannot be at all run, and it holds no more than one slot for each of its own.
    fn use_new_keys(&mut self, queue: &Subject) -> Result<(), String> {
        let count = if self.stage.trial.scene == Scene::Growth { 100 } else { CAPACITY - 1 };
        for _ in 0..count {
            if !queue.add(&self.new_key()).is_accepted() {
                return Err(format!("an add was refused with {} slots in use", queue.depth()));
            }
        }
        self.work_off(queue, 0)
    }

    /// A worker that is polled only when it has been woken gets new work.
    fn wake_a_worker(&mut self, queue: &Subject) -> Result<(), String> {
        let mut own = Task::default();
        let mut shared = self.stage.receiver.try_lock();
        // If the victim is itself a sleeping worker, one wake-up may go to it.
        let (worker, adds) = match &mut shared {
            Ok(shared) => (&mut **shared, 1),
            Err(_) => (&mut own, 2),
        };
        for add in 0..=adds {
            if add != 0 {
                queue.add(&self.new_key());
            }
            while !worker.is_asleep() || worker.is_woken() {
                let queue = queue.clone();
                if let Some(work) = worker.poll(async move { queue.recv().await }).flatten() {
                    self.finish(work);
                }
            }
        }
        match self.owed.is_empty() {
            true => Ok(()),
            false => Err("a worker slept through an add".into()),
        }
    }
}
