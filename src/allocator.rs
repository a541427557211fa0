//! The program's allocator: mimalloc, but with each large block a mapping of its own.
//!
//! Most of a large search is in a few arrays that double. mimalloc copies such an array and keeps the old one for a while,
//! so the peak is half as large again as the data. Linux can grow a mapping without copying, and takes one back at once.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::null_mut;

use mimalloc::MiMalloc;

/// A smaller block is better used again than faulted in afresh.
const LEAST_MAPPED: usize = 1 << 20;
/// Every mapping is aligned to a page, which is at least this large.
const PAGE: usize = 4 << 10;

pub struct Allocator;

fn is_mapped(layout: Layout) -> bool {
    layout.size() >= LEAST_MAPPED && layout.align() <= PAGE
}

fn or_null(mapping: *mut libc::c_void) -> *mut u8 {
    if mapping == libc::MAP_FAILED { null_mut() } else { mapping.cast() }
}

/// Zeroed memory, or null.
fn map(size: usize) -> *mut u8 {
    let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping overlaps nothing, and the advice changes no contents. It may be refused.
    unsafe {
        let block = or_null(libc::mmap(null_mut(), size, protection, flags, -1, 0));
        if !block.is_null() {
            libc::madvise(block.cast(), size, libc::MADV_HUGEPAGE);
        }
        block
    }
}

// SAFETY: the layout of a block says whether it is a mapping, and callers pass the layout with which it was last sized.
// So each block goes back to where it came from, and a mapping is always named by its whole length.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if is_mapped(layout) { map(layout.size()) } else { unsafe { MiMalloc.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if is_mapped(layout) { map(layout.size()) } else { unsafe { MiMalloc.alloc_zeroed(layout) } }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_mapped(layout) {
            unsafe { libc::munmap(block.cast(), layout.size()) };
        } else {
            unsafe { MiMalloc.dealloc(block, layout) }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        unsafe {
            let new = Layout::from_size_align_unchecked(size, old.align());
            if is_mapped(new) {
                // Arrays that are large now have left all their smaller sizes behind, and those would count in the peak.
                mimalloc::collect(true);
            }
            match (is_mapped(old), is_mapped(new)) {
                (false, false) => MiMalloc.realloc(block, old, size),
                (true, true) => or_null(libc::mremap(block.cast(), old.size(), size, libc::MREMAP_MAYMOVE)),
                _ => {
                    let moved = self.alloc(new);
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, old.size().min(size));
                        self.dealloc(block, old);
                    }
                    moved
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::LEAST_MAPPED;

    #[test]
    fn an_array_keeps_its_contents_as_it_grows_into_a_mapping_and_shrinks_out_of_it() {
        let mut numbers = Vec::new();
        (0..LEAST_MAPPED as u32).for_each(|number| numbers.push(number));
        for length in [LEAST_MAPPED, LEAST_MAPPED / 2 + 1, 1000] {
            numbers.truncate(length);
            numbers.shrink_to_fit();
            assert!(numbers.iter().copied().eq(0..length as u32));
        }
    }

    #[test]
    fn a_mapping_starts_zeroed_and_one_that_is_too_large_is_refused() {
        assert!(vec![0u8; 2 * LEAST_MAPPED + 1].iter().all(|&byte| byte == 0));
        let mut bytes = vec![1u8; LEAST_MAPPED];
        assert!(bytes.try_reserve(isize::MAX as usize / 2).is_err() && bytes.iter().all(|&byte| byte == 1));
    }
}
