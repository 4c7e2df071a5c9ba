//! Comparing two values by meaning. Equal text, the usual case, is one `memcmp`.

use std::collections::BTreeMap;

use super::{Json, Kind};

/// Below this depth values are equal only if their text is, which bounds the stack.
const DEEPEST: usize = 128;

/// Whether a field has kept its value: as `==` on [`Json`], but an absent field equals `null`, `[]` and `{}`.
///
/// That holds only for the field itself. Within its value an empty map says something, as `emptyDir: {}` does.
#[inline]
pub(crate) fn equivalent(a: Option<Json<'_>>, b: Option<Json<'_>>) -> bool {
    a.map(Json::raw) == b.map(Json::raw)
        || a.filter(|a| !a.is_empty()) == b.filter(|b| !b.is_empty())
}

impl PartialEq for Json<'_> {
    fn eq(&self, other: &Self) -> bool {
        same(*self, *other, 0)
    }
}

fn same(a: Json<'_>, b: Json<'_>, depth: usize) -> bool {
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
            a.items().all(|a| others.next().is_some_and(|b| same(a, b, depth + 1)))
                && others.next().is_none()
        }
        (Kind::Object, Kind::Object) if depth < DEEPEST => same_maps(a, b, depth + 1),
        _ => false,
    }
}

/// Walks both in step while their keys agree, as an API server's do, and sorts only what is left.
fn same_maps(a: Json<'_>, b: Json<'_>, depth: usize) -> bool {
    let (mut left, mut right) = (a.entries().peekable(), b.entries().peekable());
    while let (Some((key, a)), Some((other, b))) = (left.peek(), right.peek())
        && key == other
    {
        if !same(*a, *b, depth) {
            return false;
        }
        left.next();
        right.next();
    }
    if left.peek().is_none() {
        return right.peek().is_none();
    }
    let mut right: BTreeMap<_, _> = right.collect();
    left.all(|(key, a)| right.remove(&key).is_some_and(|b| same(a, b, depth))) && right.is_empty()
}
