//! What the lock protects.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use harness::Flags;
use hashbrown::HashTable;

/// A resource, hashed by the caller before it takes the lock. The GVK is an interned number.
#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub hash: u64,
    pub key: &'a str,
    pub gvk: u16,
}

/// Names an entry without comparing text: an entry is the only one with its allocation.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Handle {
    hash: u64,
    pub key: Arc<str>,
}

/// A place in `State::events`, counted from 1.
type Link = u32;
const NONE: Link = 0;

struct Entry {
    hash: u64,
    key: Arc<str>,
    timer: Option<Instant>,
    first_event: Link,
    last_event: Link,
    gvk: u16,
    dirty: bool,
    /// In `ready`, or with a worker.
    scheduled: bool,
}

impl Entry {
    fn handle(&self) -> Handle {
        Handle { hash: self.hash, key: self.key.clone() }
    }

    fn schedule(&mut self, ready: &mut VecDeque<Handle>) -> bool {
        let was_idle = !std::mem::replace(&mut self.scheduled, true);
        if was_idle {
            ready.push_back(self.handle());
        }
        was_idle
    }
}

struct Event {
    id: u64,
    flags: Flags,
    next: Link,
}

pub struct Item {
    pub handle: Handle,
    pub event_id: u64,
    pub flags: Flags,
}

#[derive(Default)]
pub struct State {
    table: HashTable<Entry>,
    ready: VecDeque<Handle>,
    events: Vec<Event>,
    free_event: Link,
    last_event_id: u64,
    timers: BinaryHeap<Reverse<(Instant, Handle)>>,
    /// Workers that wait and have not been notified, or more. While it is 0, no add makes a system call.
    pub sleepers: usize,
    pub closed: bool,
}

#[inline]
fn entry<'a>(
    table: &'a mut HashTable<Entry>,
    Lookup { hash, key, gvk }: Lookup<'_>,
) -> &'a mut Entry {
    let new = || Entry {
        hash,
        key: key.into(),
        timer: None,
        first_event: NONE,
        last_event: NONE,
        gvk,
        dirty: false,
        scheduled: false,
    };
    let same = |entry: &Entry| entry.hash == hash && entry.gvk == gvk && *entry.key == *key;
    table.entry(hash, same, |entry| entry.hash).or_insert_with(new).into_mut()
}

/// Each way in returns whether a worker should look.
impl State {
    #[inline]
    pub fn add(&mut self, resource: Lookup<'_>) -> bool {
        let entry = entry(&mut self.table, resource);
        entry.dirty = true;
        entry.schedule(&mut self.ready)
    }

    #[inline]
    pub fn add_event(&mut self, resource: Lookup<'_>, flags: Flags) -> bool {
        self.last_event_id += 1;
        let event = Event { id: self.last_event_id, flags, next: NONE };
        let link = if self.free_event == NONE {
            self.events.push(event);
            self.events.len() as Link
        } else {
            let link = self.free_event;
            self.free_event = std::mem::replace(&mut self.events[link as usize - 1], event).next;
            link
        };
        let entry = entry(&mut self.table, resource);
        match entry.first_event {
            NONE => entry.first_event = link,
            _ => self.events[entry.last_event as usize - 1].next = link,
        }
        entry.last_event = link;
        entry.schedule(&mut self.ready)
    }

    #[inline]
    pub fn add_at(&mut self, resource: Lookup<'_>, due: Instant) -> bool {
        let earliest = self.next_timer().is_none_or(|next| due < next);
        let entry = entry(&mut self.table, resource);
        if entry.timer.is_none_or(|set| due < set) {
            entry.timer = Some(due);
            self.timers.push(Reverse((due, entry.handle())));
        }
        earliest
    }

    #[inline]
    pub fn next_timer(&self) -> Option<Instant> {
        self.timers.peek().map(|Reverse((due, _))| *due)
    }

    fn fire_timers(&mut self) {
        let now = Instant::now();
        while self.next_timer().is_some_and(|due| due <= now) {
            let Some(Reverse((due, Handle { hash, key }))) = self.timers.pop() else { break };
            let current = |entry: &Entry| Arc::ptr_eq(&entry.key, &key) && entry.timer == Some(due);
            if let Some(entry) = self.table.find_mut(hash, current) {
                (entry.timer, entry.dirty) = (None, true);
                entry.schedule(&mut self.ready);
            }
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Item> {
        if !self.timers.is_empty() {
            self.fire_timers();
        }
        let handle = self.ready.pop_front()?;
        let entry =
            self.table.find_mut(handle.hash, |entry| Arc::ptr_eq(&entry.key, &handle.key))?;
        if entry.first_event == NONE {
            entry.dirty = false;
            return Some(Item { handle, event_id: 0, flags: 0 });
        }
        let event = &mut self.events[entry.first_event as usize - 1];
        let next = std::mem::replace(&mut event.next, self.free_event);
        self.free_event = std::mem::replace(&mut entry.first_event, next);
        Some(Item { handle, event_id: event.id, flags: event.flags })
    }

    /// Ends a run. The caller still holds the key, so that it is freed outside the lock.
    #[inline]
    pub fn finish(&mut self, Handle { hash, key }: &Handle) -> bool {
        let Ok(mut found) = self.table.find_entry(*hash, |entry| Arc::ptr_eq(&entry.key, key))
        else {
            return false;
        };
        let entry = found.get_mut();
        entry.scheduled = false;
        if entry.dirty || entry.first_event != NONE {
            return entry.schedule(&mut self.ready);
        }
        if entry.timer.is_none() {
            found.remove();
        }
        false
    }
}
