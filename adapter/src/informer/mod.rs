//! The first layer: it keeps a cache of one kind, and says what changed.
//!
//! A [`Cache`] turns watch events and lists into [`Change`]s, with or without a cluster. Its [`Store`] is the readers'
//! side.

mod cache;
mod event;
mod index;
mod store;

pub use cache::{Cache, Change, Changes};
pub use event::Event;
pub use index::Index;
pub use store::Store;
