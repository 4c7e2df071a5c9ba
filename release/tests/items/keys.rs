//! What serves as a key. rustdoc does not list this, because `AsKey` is sealed.

use std::borrow::Borrow;
use std::hash::Hash;

use keyq::{AsKey, Gvk, Resource};

fn borrowed<K, Q>(key: &Q) -> impl AsKey<K>
where
    K: Borrow<Q>,
    Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
{
    key
}

fn resource(key: (&str, Gvk)) -> impl AsKey<Resource> {
    key
}
