//! Finding the next *stop* in a string: a quote, a backslash or a control character. Most of a scan is this.

use wide::u8x16;

/// One bit for each stop.
#[inline(always)]
fn stops(block: &[u8; 16]) -> u32 {
    let block = u8x16::from_array(*block);
    // Flipping bit 1 moves the quote (0x22) to 0x20, next to the control characters, so one comparison finds both.
    let flipped = block ^ u8x16::splat(2);
    let low = flipped.min(u8x16::splat(0x20)).simd_eq(flipped);
    (low | block.simd_eq(u8x16::splat(b'\\'))).to_bitmask()
}

/// The offset of the first stop from `at`, or of the end.
#[inline(always)]
pub(super) fn next_stop(bytes: &[u8], mut at: usize) -> usize {
    while let Some(block) = bytes.get(at..at + 16).and_then(<[u8]>::first_chunk) {
        match stops(block) {
            0 => at += 16,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    while bytes.get(at).is_some_and(|&byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
        at += 1;
    }
    at
}

/// The stops in 64 bytes. Kubernetes' strings are short, so one look serves several, and the end of each is then a
/// shift away from the last instead of a load and a comparison.
pub(super) struct Window {
    start: usize,
    bits: u64,
}

impl Window {
    /// No slice is long enough to reach this start.
    pub const EMPTY: Self = Self { start: isize::MAX as usize, bits: 0 };

    /// The same as [`next_stop`].
    #[inline(always)]
    pub fn next_stop(&mut self, bytes: &[u8], mut at: usize) -> usize {
        let offset = at.wrapping_sub(self.start);
        let mut ahead = if offset < 64 { self.bits >> offset } else { 0 };
        while ahead == 0 {
            let Some(window) = bytes.get(at..at + 64) else {
                std::hint::cold_path();
                return next_stop(bytes, at);
            };
            let blocks = window.as_chunks().0.iter().enumerate();
            ahead = blocks.fold(0, |bits, (n, block)| bits | u64::from(stops(block)) << (16 * n));
            *self = Self { start: at, bits: ahead };
            at += if ahead == 0 { 64 } else { 0 };
        }
        at + ahead.trailing_zeros() as usize
    }
}
