//! The parts of the file that a box is read from.

use std::path::Path;

use crate::expr::Notes;
use crate::yaml::{Block, Entry};

/// What every controller in the file shares.
pub(super) struct Shared<'a> {
    pub(super) notes: Notes,
    /// Stands for the text of the notes.
    pub(super) notes_digest: String,
    pub(super) folder: &'a Path,
    pub(super) finalizers: Option<Entry<'a>>,
}

/// A box's blocks, found wherever one of Orkestra's layouts puts them.
#[derive(Default)]
pub(crate) struct BoxBlocks<'a> {
    pub(super) top: Option<Block<'a>>,
    pub(super) reconciler: Option<Block<'a>>,
    pub(super) runtime: Option<Block<'a>>,
    pub(super) emit: Option<Block<'a>>,
    /// The older places of `workers`, `resync` and `queue`.
    pub(super) older: Vec<(&'static str, Entry<'a>)>,
    /// What applies unless the box says otherwise.
    pub(super) outer: Vec<(&'static str, Entry<'a>)>,
}

impl<'a> BoxBlocks<'a> {
    /// The block called `name`. Giving it in two places is an error.
    pub(crate) fn get(&self, name: &str) -> Option<Entry<'a>> {
        let places = [&self.top, &self.reconciler, &self.runtime, &self.emit];
        let older = self.older.iter().filter(|(older, _)| *older == name).map(|(_, entry)| *entry);
        let mut found =
            places.into_iter().flatten().filter_map(|block| block.get(name)).chain(older);
        let Some(first) = found.next() else {
            return self.outer.iter().find(|(outer, _)| *outer == name).map(|(_, entry)| *entry);
        };
        for again in found {
            let line = first.place().line;
            again
                .error(format_args!("`{name}` is also given on line {line}"))
                .help("keep one of the two");
        }
        Some(first)
    }
}
