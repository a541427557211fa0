//! A cache line as a bucket of entries, each a byte of tag and `BYTES` of payload.
//!
//! The payloads come first, then the tags, and the last byte is the number of entries. So one comparison of the last
//! sixteen bytes finds the entries with a given tag, and seldom is there more than one.

use std::hint::select_unpredictable;
use std::ops::RangeInclusive;

use super::memory::{CacheLine, LINE_BYTES};
use crate::intrinsics::equal_bytes;

/// With smaller payloads the tags would not fit one comparison, and larger ones would not fit a word.
pub const PAYLOAD_BYTES: RangeInclusive<usize> = 3..=8;
pub const TAG_BITS: u32 = u8::BITS;
/// More than any bucket holds.
pub const SLOTS: usize = 16;

const LEN: usize = LINE_BYTES - 1;

pub const fn capacity(payload_bytes: usize) -> usize {
    LEN / (payload_bytes + 1)
}

/// Evaluates `$body` with `$format` bound to the [`Format`] for payloads of `$bytes`.
macro_rules! with_format {
    ($bytes:expr, |$format:ident| $body:expr) => {
        with_format!($bytes, $format, $body, 3 4 5 6 7 8)
    };
    ($bytes:expr, $format:ident, $body:expr, $($size:literal)*) => {
        match $bytes {
            $($size => {
                let $format = Format::<$size>;
                $body
            })*
            _ => unreachable!("a payload has one of the sizes"),
        }
    };
}
pub(super) use with_format;

#[derive(Clone, Copy)]
pub struct Format<const BYTES: usize>;

impl<const BYTES: usize> Format<BYTES> {
    const CAPACITY: usize = capacity(BYTES);
    const TAGS: usize = LEN - Self::CAPACITY;

    #[inline(always)]
    fn len(self, bucket: &CacheLine) -> usize {
        bucket[LEN].into()
    }

    /// A bit for each entry.
    #[inline(always)]
    pub fn entries(self, bucket: &CacheLine) -> u32 {
        (1 << bucket[LEN]) - 1
    }

    /// A bit for each place with this tag, whether it is an entry or not.
    #[inline(always)]
    fn tagged(self, bucket: &CacheLine, tag: u8) -> u32 {
        let last = *bucket.last_chunk().expect("a line has sixteen bytes");
        equal_bytes(last, tag) >> (Self::TAGS - (LINE_BYTES - last.len()))
    }

    /// Whether the first entry with this tag has a payload that is `wanted`. It takes no branch.
    #[inline(always)]
    pub fn is_first(self, bucket: &CacheLine, tag: u8, wanted: impl Fn(u64) -> bool) -> bool {
        let index = (self.tagged(bucket, tag) | 1 << Self::CAPACITY).trailing_zeros() as usize;
        (index < self.len(bucket)) & wanted(self.payload(bucket, index))
    }

    /// The entry with this tag whose payload is `wanted`.
    #[inline(always)]
    pub fn position(self, bucket: &CacheLine, tag: u8, wanted: impl Fn(u64) -> bool) -> Option<usize> {
        ones((self.tagged(bucket, tag) & self.entries(bucket)).into())
            .find(|&index| wanted(self.payload(bucket, index)))
    }

    /// Whether some entry has this tag.
    #[inline(always)]
    pub fn has(self, bucket: &CacheLine, tag: u8) -> bool {
        (self.tagged(bucket, tag).trailing_zeros() as usize) < self.len(bucket)
    }

    /// A bit for each entry whose payload is `wanted`.
    #[inline(always)]
    pub fn select(self, bucket: &CacheLine, wanted: impl Fn(u64) -> bool) -> u32 {
        let bits = (0..Self::CAPACITY).map(|index| u32::from(wanted(self.payload(bucket, index))) << index);
        bits.fold(0, |all, bit| all | bit) & self.entries(bucket)
    }

    #[inline(always)]
    pub fn tag(self, bucket: &CacheLine, index: usize) -> u8 {
        bucket[Self::TAGS + index]
    }

    /// Any index is allowed, so that a probe needs no branch. Past the entries the answer means nothing.
    #[inline(always)]
    pub fn payload(self, bucket: &CacheLine, index: usize) -> u64 {
        let bytes = bucket[index.min(Self::CAPACITY) * BYTES..].first_chunk().expect("the tags follow");
        u64::from_le_bytes(*bytes) & u64::MAX >> (64 - 8 * BYTES)
    }

    /// Adds an entry, unless the bucket is full. Then it scribbles on `spare`, which is cheaper than a branch.
    #[inline(always)]
    pub fn push(self, bucket: &mut CacheLine, spare: &mut CacheLine, tag: u8, payload: u64) -> bool {
        let has_room = self.len(bucket) < Self::CAPACITY;
        let index = self.len(bucket).min(Self::CAPACITY - 1);
        let line = select_unpredictable(has_room, bucket, spare);
        line[index * BYTES..][..BYTES].copy_from_slice(&payload.to_le_bytes()[..BYTES]);
        line[Self::TAGS + index] = tag;
        line[LEN] = index as u8 + 1;
        has_room
    }
}

/// The positions of the bits that are set.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}
