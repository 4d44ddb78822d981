//! The two things asked of the processor directly: matching 64 bytes at once, and prefetching.

/// For each of `wanted`, a mask whose bit `i` is set where `block[i]` is that byte.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn masks<const N: usize>(block: &[u8; 64], wanted: [u8; N]) -> [u64; N] {
    use std::arch::x86_64::{__m128i, _mm_cmpeq_epi8, _mm_movemask_epi8, _mm_set1_epi8};

    let lanes: [__m128i; 4] = bytemuck::cast(*block);
    let mut masks = [0; N];
    for (mask, byte) in masks.iter_mut().zip(wanted) {
        for (at, lane) in lanes.into_iter().enumerate() {
            // SAFETY: every x86-64 processor has SSE2, and these touch no memory.
            let bits =
                unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(lane, _mm_set1_epi8(byte as i8))) };
            *mask |= u64::from(bits as u16) << (16 * at);
        }
    }
    masks
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use portable_masks as masks;

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
pub(crate) fn portable_masks<const N: usize>(block: &[u8; 64], wanted: [u8; N]) -> [u64; N] {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    wanted.map(|byte| {
        let words = block.as_chunks::<8>().0.iter().enumerate();
        words.fold(0, |mask, (at, word)| {
            let unlike = u64::from_le_bytes(*word) ^ u64::from_le_bytes([byte; 8]);
            let zero_bytes = !(((unlike & LOW_BITS) + LOW_BITS) | unlike | LOW_BITS);
            // The product gathers the top bit of each byte into the highest byte.
            mask | (zero_bytes.wrapping_mul(0x0002_0408_1020_4081) >> 56) << (8 * at)
        })
    })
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
    (0..length)
        .step_by(64)
        .for_each(|at| prefetch_line(record, at));
    prefetch_line(record, length.saturating_sub(1));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_of_matching_agree_on_every_byte() {
        for byte in 0..=255 {
            let block = std::array::from_fn(|at| byte ^ [0, 1, 0x80, 0, 0xff][at % 5]);
            let expected = (0..64)
                .filter(|&at| block[at] == byte)
                .map(|at| 1 << at)
                .sum::<u64>();
            assert_eq!(masks(&block, [byte]), [expected]);
            assert_eq!(portable_masks(&block, [byte]), [expected]);
        }
    }
}
