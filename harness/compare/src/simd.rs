//! What is asked of the processor directly: matching and reading many bytes at once, and prefetching.

/// How many records ahead of their use bytes are asked for.
pub(crate) const AHEAD: usize = 12;

/// A mask whose bit `i` is set where `block[i]` is `byte`.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn mask(block: &[u8; 64], byte: u8) -> u64 {
    use std::arch::x86_64::{__m128i, _mm_cmpeq_epi8, _mm_movemask_epi8, _mm_set1_epi8};

    let lanes: [__m128i; 4] = bytemuck::cast(*block);
    // SAFETY: every x86-64 processor has SSE2, and these touch no memory.
    let bits = |lane| unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(lane, _mm_set1_epi8(byte as i8))) as u16 as u64 };
    bits(lanes[0]) | bits(lanes[1]) << 16 | bits(lanes[2]) << 32 | bits(lanes[3]) << 48
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use portable_mask as mask;

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
pub(crate) fn portable_mask(block: &[u8; 64], byte: u8) -> u64 {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    let words = block.as_chunks::<8>().0.iter().enumerate();
    words.fold(0, |mask, (at, word)| {
        let unlike = u64::from_le_bytes(*word) ^ u64::from_le_bytes([byte; 8]);
        let zero_bytes = !(((unlike & LOW_BITS) + LOW_BITS) | unlike | LOW_BITS);
        // The product gathers the top bit of each byte into the highest byte.
        mask | (zero_bytes.wrapping_mul(0x0002_0408_1020_4081) >> 56) << (8 * at)
    })
}

/// A mask whose bit `i` is set where byte `i` of `bytes` is more than nine.
#[inline(always)]
pub(crate) fn above_nine(bytes: u128) -> u16 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as in `mask`.
    return unsafe {
        use std::arch::x86_64::{_mm_adds_epu8, _mm_movemask_epi8, _mm_set1_epi8};
        _mm_movemask_epi8(_mm_adds_epu8(bytemuck::cast(bytes), _mm_set1_epi8(127 - 9))) as u16
    };
    #[cfg(not(target_arch = "x86_64"))]
    (bytes.to_le_bytes().iter().rev()).fold(0, |mask, &byte| mask << 1 | u16::from(byte > 9))
}

/// The number whose decimal digits are the bytes of `digits`, the lowest first.
#[inline(always)]
pub(crate) fn sixteen_digits(digits: u128) -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as in `mask`.
    return unsafe {
        use std::arch::x86_64::*;
        // Neighbours are joined into numbers of two digits, then four, then eight.
        let twos = _mm_srli_epi16::<8>(_mm_mullo_epi16(bytemuck::cast(digits), _mm_set1_epi16(10 << 8 | 1)));
        let fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
        let eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10_000));
        let halves = _mm_cvtsi128_si64(eights) as u64;
        (halves & 0xffff_ffff) * 100_000_000 + (halves >> 32)
    };
    #[cfg(not(target_arch = "x86_64"))]
    (digits.to_le_bytes().iter()).fold(0, |number, &digit| number * 10 + u64::from(digit))
}

/// Asks for the cache line of `items[at]`, which is about to be read.
#[inline(always)]
pub(crate) fn prefetch_line<T>(items: &[T], at: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch is a hint, which cannot fault whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(at).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (items, at);
}

/// Asks for a record, or for as much of a long one as the processor needs to carry on by itself.
#[inline(always)]
pub(crate) fn prefetch(record: &[u8]) {
    let length = record.len().min(512);
    (0..length).step_by(64).for_each(|at| prefetch_line(record, at));
    prefetch_line(record, length.saturating_sub(1));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_of_matching_agree_on_every_byte() {
        for byte in 0..=255 {
            let block = std::array::from_fn(|at| byte ^ [0, 1, 0x80, 0, 0xff][at % 5]);
            let expected = (0..64).filter(|&at| block[at] == byte).map(|at| 1 << at).sum::<u64>();
            assert_eq!(mask(&block, byte), expected);
            assert_eq!(portable_mask(&block, byte), expected);
        }
    }
}
