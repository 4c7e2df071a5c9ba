//! A key and a payload that count their copies, for guarantee 16.

use std::cell::Cell;

use super::checker::Plain;

pub const A: char = 'a';
pub const B: char = 'b';
pub const C: char = 'c';
pub const D: char = 'd';

thread_local! {
    static ALIVE: Cell<i32> = const { Cell::new(0) };
    static KEYS_MADE: Cell<u32> = const { Cell::new(0) };
}

/// How many keys the queue has copied, which is one for each entry that it has made.
pub fn keys_made() -> u32 {
    KEYS_MADE.get()
}

/// How many keys and payloads there are.
pub fn values_alive() -> i32 {
    ALIVE.get()
}

pub(super) fn assert_all_dropped() {
    KEYS_MADE.set(0);
    assert_eq!(ALIVE.get(), 0, "keys and payloads that were not dropped exactly once");
}

#[derive(Hash, PartialEq, Eq)]
struct Counted;

impl Counted {
    fn new() -> Self {
        ALIVE.set(ALIVE.get() + 1);
        Self
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get() - 1);
    }
}

#[derive(Hash, PartialEq, Eq)]
pub struct Key(char, Counted);

impl Key {
    pub fn new(name: char) -> Self {
        Self(name, Counted::new())
    }

    pub fn name(&self) -> char {
        self.0
    }
}

impl Clone for Key {
    fn clone(&self) -> Self {
        KEYS_MADE.set(KEYS_MADE.get() + 1);
        Self::new(self.0)
    }
}

/// A payload whose making, reading and dropping loom must find ordered.
pub struct Load {
    value: u32,
    memory: Plain,
    _counted: Counted,
}

impl Load {
    pub fn new(value: u32) -> Self {
        let memory = Plain::default();
        memory.write();
        Self { value, memory, _counted: Counted::new() }
    }

    pub fn read(&self) -> u32 {
        self.memory.read();
        self.value
    }
}

impl Clone for Load {
    fn clone(&self) -> Self {
        Self::new(self.read())
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.memory.write();
    }
}
