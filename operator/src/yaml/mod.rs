//! YAML with its places kept.
//!
//! A file becomes a tree of [`Node`]s, which the rest of the loader reads through an [`Entry`].
//! Every accessor reports its own error and returns `None`, so reading carries on and one pass
//! finds everything. A [`Shape`] lists a block's fields, for the check and the JSON Schema alike.

pub(crate) mod diagnostic;
mod entry;
mod scalar;
mod shape;
mod tree;

pub(crate) use entry::Entry;
pub(crate) use shape::{Block, Field, Shape, Type, field, ignored, misplaced, older, refused};
pub(crate) use tree::{Document, parse};
