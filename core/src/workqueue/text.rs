//! The text of a [`Resource`](super::Resource), kept where it costs no allocation and no further cache miss.

use std::borrow::Cow;
use std::hash::Hasher;

/// What is left of an entry's 96 bytes.
const INLINE: usize = 46;

#[repr(u8)]
pub(super) enum Text {
    /// A `len` above `INLINE` occurs only inside an entry. The text then goes on in the entry's tail.
    Inline { len: u8, bytes: [u8; INLINE] },
    /// A borrowed one only claims to be `'static`, so nothing may copy the reference out.
    Elsewhere(Cow<'static, str>),
}

const _: () = assert!(size_of::<Text>() == 2 + INLINE, "`bytes` must end where the text does");

impl Text {
    #[inline]
    pub(super) fn joining(parts: &[&str]) -> Self {
        if parts.iter().map(|part| part.len()).sum::<usize>() > INLINE {
            return Self::Elsewhere(parts.concat().into());
        }
        let (mut bytes, mut len) = ([0; INLINE], 0);
        for part in parts {
            bytes[len..len + part.len()].copy_from_slice(part.as_bytes());
            len += part.len();
        }
        Self::Inline { len: len as u8, bytes }
    }

    /// The text, and the bytes of it that must follow it in memory.
    ///
    /// # Safety
    /// Unless there are none, the result is only moved or dropped until they stand there, in the same
    /// allocation, whose provenance is exposed. It is not moved again.
    #[inline]
    pub(super) unsafe fn with_tail(text: &str) -> (Self, &[u8]) {
        match (text.as_bytes().split_first_chunk(), u8::try_from(text.len())) {
            (Some((&bytes, tail)), Ok(len)) => (Self::Inline { len, bytes }, tail),
            _ => (Self::joining(&[text]), &[]),
        }
    }

    /// # Safety
    /// The result is dropped before `text` ends.
    #[inline(always)]
    pub(super) unsafe fn lent(text: &str) -> Self {
        // SAFETY: `as_str` is the only reader, and what it returns ends with the borrow of the result.
        Self::Elsewhere(Cow::Borrowed(unsafe { &*std::ptr::from_ref(text) }))
    }

    #[inline(always)]
    pub(super) fn as_str(&self) -> &str {
        match self {
            Self::Inline { len, bytes } => {
                let len = usize::from(*len);
                // A reference to `bytes` covers no tail, so a longer text is read through the entry's pointer.
                let start = match len <= INLINE {
                    true => bytes.as_ptr(),
                    false => std::ptr::with_exposed_provenance(bytes.as_ptr().addr()),
                };
                // SAFETY: `joining` copied whole strings into that many bytes, or `with_tail` split one
                // between `bytes` and the tail that follows them.
                unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(start, len)) }
            }
            Self::Elsewhere(text) => text,
        }
    }

    #[inline(always)]
    pub(super) fn equals(&self, text: &str) -> bool {
        let (wanted, held) = (text.as_bytes(), self.as_str().as_bytes());
        wanted.len() == held.len()
            && if let Some(blocks_wanted) = blocks::<16>(wanted) {
                same(blocks_wanted, blocks(held))
            } else if let Some(blocks_wanted) = blocks::<32>(wanted) {
                same(blocks_wanted, blocks(held))
            } else {
                wanted == held
            }
    }
}

impl Clone for Text {
    fn clone(&self) -> Self {
        Self::joining(&[self.as_str()])
    }
}

/// Three blocks that between them cover `text`, if it has a length for that. Blocks of 16 and 32 bytes serve
/// the lengths that most keys have, and hashing and comparing them takes no loop and no call.
#[inline(always)]
fn blocks<const N: usize>(text: &[u8]) -> Option<[&[u8; N]; 3]> {
    let last = text.len().wrapping_sub(N);
    // SAFETY: it is only called if `N` bytes follow `last`, and so every place before that.
    let block = |at: usize| unsafe { &*text.as_ptr().add(at).cast() };
    if last <= 2 * N { Some([block(0), block(last / 2), block(last)]) } else { None }
}

#[inline(always)]
fn same<const N: usize>([a, b, c]: [&[u8; N]; 3], other: Option<[&[u8; N]; 3]>) -> bool {
    other.is_some_and(|[x, y, z]| a == x && b == y && c == z)
}

#[inline(always)]
pub(super) fn feed(text: &str, kind: usize, hasher: &mut impl Hasher) {
    let text = text.as_bytes();
    hasher.write_u128((kind as u128) << 64 | text.len() as u128);
    let mut feed_block = |block: &[u8]| {
        block.as_chunks().0.iter().for_each(|&chunk| hasher.write_u128(u128::from_ne_bytes(chunk)));
    };
    if let Some([first, middle, last]) = blocks::<16>(text) {
        feed_block(first);
        feed_block(middle);
        feed_block(last);
    } else if let Some([first, middle, last]) = blocks::<32>(text) {
        feed_block(first);
        feed_block(middle);
        feed_block(last);
    } else {
        hasher.write(text);
    }
}
