//! Comparing two values by meaning. Equal text, the usual case, is one `memcmp`.

use std::collections::BTreeMap;

use super::{Json, Kind};

/// Below this depth values are equal only if their text is, which bounds the stack.
const DEEPEST: usize = 128;

/// Whether two values mean the same to Kubernetes: as `==` on [`Json`], and at every depth an absent value, `null`,
/// `[]` and `{}` all equal each other.
#[inline]
pub fn equivalent(a: Option<Json<'_>>, b: Option<Json<'_>>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => a.raw() == b.raw() || same(a, b, true, 0),
        (Some(only), None) | (None, Some(only)) => blank(only, 0),
        (None, None) => true,
    }
}

impl PartialEq for Json<'_> {
    fn eq(&self, other: &Self) -> bool {
        same(*self, *other, false, 0)
    }
}

/// Empty, or a map of nothing but such values.
fn blank(value: Json<'_>, depth: usize) -> bool {
    value.is_empty()
        || value.kind() == Kind::Object
            && depth < DEEPEST
            && value.entries().all(|(_, value)| blank(value, depth + 1))
}

fn same(a: Json<'_>, b: Json<'_>, lenient: bool, depth: usize) -> bool {
    if a.raw() == b.raw() {
        return true;
    }
    match (a.kind(), b.kind()) {
        (Kind::String, Kind::String) => a.as_str() == b.as_str(),
        (Kind::Number, Kind::Number) => {
            // Integers have one spelling, zero aside, and large ones differ by less than a float can tell.
            let integer =
                |number: Json<'_>| !number.raw().contains(['.', 'e', 'E']) && number.raw() != "-0";
            !(integer(a) && integer(b)) && a.as_f64() == b.as_f64()
        }
        (Kind::Array, Kind::Array) if depth < DEEPEST => {
            let mut others = b.items();
            a.items().all(|a| others.next().is_some_and(|b| same(a, b, lenient, depth + 1)))
                && others.next().is_none()
        }
        (Kind::Object, Kind::Object) if depth < DEEPEST => same_maps(a, b, lenient, depth + 1),
        _ => lenient && blank(a, depth) && blank(b, depth),
    }
}

/// Walks both in step while their keys agree, as an API server's do, and sorts only what is left.
fn same_maps(a: Json<'_>, b: Json<'_>, lenient: bool, depth: usize) -> bool {
    let (mut left, mut right) = (a.entries().peekable(), b.entries().peekable());
    while let (Some((key, a)), Some((other, b))) = (left.peek(), right.peek())
        && key == other
    {
        if !same(*a, *b, lenient, depth) {
            return false;
        }
        left.next();
        right.next();
    }
    let spare = |value| lenient && blank(value, depth);
    if left.peek().is_none() {
        return right.all(|(_, value)| spare(value));
    }
    let mut right: BTreeMap<_, _> = right.collect();
    left.all(|(key, a)| right.remove(&key).map_or_else(|| spare(a), |b| same(a, b, lenient, depth)))
        && right.into_values().all(spare)
}
