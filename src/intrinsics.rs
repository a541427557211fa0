//! The two instructions that hash tables need and safe Rust does not offer.

/// Asks for the cache line of `items[at]`, which need not exist.
#[inline(always)]
pub fn prefetch<T>(items: &[T], at: usize) {
    let address = items.as_ptr().wrapping_add(at);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that cannot fault, whatever the address, and every x86-64 has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch is a hint that cannot fault, whatever the address.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{0}]", in(reg) address, options(nostack, preserves_flags, readonly));
    }
    let _ = address;
}

/// A bit for each of `bytes` that equals `byte`.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn equal_bytes(bytes: [u8; 16], byte: u8) -> u32 {
    use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_movemask_epi8, _mm_set1_epi8};
    // SAFETY: these work on registers alone, and every x86-64 has SSE2.
    unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(bytemuck::cast(bytes), _mm_set1_epi8(byte as i8))) as u32 }
}

#[cfg(not(target_arch = "x86_64"))]
pub use equal_bytes_by_words as equal_bytes;

/// The same in ordinary arithmetic, eight bytes at a time.
#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
pub fn equal_bytes_by_words(bytes: [u8; 16], byte: u8) -> u32 {
    const LOW_BITS: u64 = 0x7F7F_7F7F_7F7F_7F7F;
    let half = |word: u64| {
        let difference = word ^ u64::from_le_bytes([byte; 8]);
        let zeros = !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS);
        // The product gathers the top bits of all bytes in the last one.
        (zeros.wrapping_mul(0x0002_0408_1020_4081) >> 56) as u32
    };
    let both = u128::from_le_bytes(bytes);
    half(both as u64) | half((both >> 64) as u64) << 8
}
