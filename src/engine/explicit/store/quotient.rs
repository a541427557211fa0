//! A map from keys of one word to depths, which stores only the bits of a key that its bucket does not imply.
//!
//! The idea is Cleary's, in "Compact hash tables using bidirectional linear probing" (1984). Here nothing is probed
//! but one cache line: a key whose bucket is full goes to a second, much smaller table of the same kind. So an entry
//! needs no bits to say where its home is, and every line that a batch will touch can be prefetched.

use std::ops::Range;

use super::ALL_DEPTHS;
use super::bucket::{Format, SLOTS, ones, with_format};
use super::geometry::{Contents, Geometry, Home, TablePlace};
use super::memory::{LINE_BYTES, Memory};
use crate::intrinsics::prefetch;
use crate::limits::{Limit, Limits};

/// Keys are looked up this many at a time, with a bit of a word for each, while the next buckets are fetched.
const GROUP: usize = 64;
/// The buckets that are moved at a time when a table is rebuilt.
const MOVED_BUCKETS: usize = 16;
/// A shard with fewer entries is kept sparser and grows faster, since its time matters and its memory does not.
const SMALL_LEN: usize = 1 << 17;
/// The entries for each hundred places at which a table grows. Its overflow is counted too.
const LOAD: usize = 105;
const SMALL_LOAD: usize = 75;
/// A table's overflow starts with room for this share of its entries, and ends with about a seventh.
const OVERFLOW_SHARE: usize = 32;

#[derive(Default)]
pub struct QuotientTable {
    place: TablePlace,
    /// Those of the overflow are counted too.
    contents: Contents,
    geometry: Geometry,
    /// The length at which it grows. Without a geometry, the room that it is to start with.
    limit: usize,
    memory: Memory,
    /// It has only keys whose buckets here are full.
    overflow: Option<Box<QuotientTable>>,
    /// Keys on their way there.
    passed: Vec<u64>,
}

impl QuotientTable {
    pub fn new(place: TablePlace) -> QuotientTable {
        QuotientTable { place, ..QuotientTable::default() }
    }

    /// Keeps its room.
    pub fn clear(&mut self) {
        self.memory.lines_mut().as_flattened_mut().fill(0);
        self.contents.len = 0;
        self.overflow.iter_mut().for_each(|overflow| overflow.clear());
    }

    /// Gives `depth` to those of `keys` that are new, and appends them to `fresh`.
    pub fn insert(&mut self, mut keys: &[u64], depth: u32, fresh: &mut Vec<u64>, limits: &Limits) -> Result<(), Limit> {
        while !keys.is_empty() {
            // However many of these are new, the load stays near its bound.
            let (batch, rest) = keys.split_at(keys.len().min(self.contents.len / 4 + GROUP));
            self.make_room(batch.iter().fold(0, |bits, key| bits | key), depth, limits)?;
            let before = fresh.len();
            with_format!(self.geometry.payload_bytes, |format| self.insert_batch(format, batch, depth, fresh));
            if !self.passed.is_empty() {
                let mut passed = std::mem::take(&mut self.passed);
                self.overflow().insert(&passed, depth, fresh, limits)?;
                passed.clear();
                self.passed = passed;
            }
            self.contents.len += fresh.len() - before;
            keys = rest;
        }
        Ok(())
    }

    #[inline(never)]
    fn insert_batch<const N: usize>(&mut self, format: Format<N>, mut keys: &[u64], depth: u32, fresh: &mut Vec<u64>) {
        let (geometry, buckets) = (self.geometry, self.memory.lines_mut());
        let (mut homes, mut later) = (&mut [Home::default(); GROUP], &mut [Home::default(); GROUP]);
        for (home, &key) in homes.iter_mut().zip(keys) {
            *home = geometry.home(key);
            prefetch(buckets, home.bucket);
        }
        let (mut added, mut passed, mut spare) = ([0; GROUP], [0; GROUP], [0; LINE_BYTES]);
        while !keys.is_empty() {
            let (group, rest) = keys.split_at(keys.len().min(GROUP));
            later.iter_mut().zip(rest).for_each(|(home, &key)| *home = geometry.home(key));
            // Whether a key is there cannot be predicted, so most of those that are there are found without a branch.
            let mut held = 0u64;
            for (&home, later) in homes[..group.len()].iter().zip(&*later) {
                prefetch(buckets, later.bucket);
                let is_key = |payload| geometry.is_payload_of(home, payload);
                held = held * 2 + u64::from(format.is_first(&buckets[home.bucket], geometry.tag(home), is_key));
            }
            let (mut adds, mut passes) = (0, 0);
            for index in ones((!held << (GROUP - group.len())).reverse_bits()) {
                let (home, key) = (homes[index], group[index]);
                let (bucket, tag) = (&mut buckets[home.bucket], geometry.tag(home));
                let is_key = |payload| geometry.is_payload_of(home, payload);
                if !format.has(bucket, tag) || format.position(bucket, tag, is_key).is_none() {
                    let is_added = format.push(bucket, &mut spare, tag, geometry.payload(home, depth));
                    (added[adds % GROUP], passed[passes % GROUP]) = (key, key);
                    (adds, passes) = (adds + usize::from(is_added), passes + usize::from(!is_added));
                }
            }
            fresh.extend_from_slice(&added[..adds]);
            self.passed.extend_from_slice(&passed[..passes]);
            (keys, homes, later) = (rest, later, homes);
        }
    }

    fn overflow(&mut self) -> &mut QuotientTable {
        let place = TablePlace { tier: self.place.tier + 1, ..self.place };
        let (contents, limit) = (Contents { len: 0, ..self.contents }, self.limit / OVERFLOW_SHARE);
        self.overflow.get_or_insert_with(|| Box::new(QuotientTable { place, contents, limit, ..Default::default() }))
    }

    #[inline]
    fn make_room(&mut self, key_bits: u64, depth: u32, limits: &Limits) -> Result<(), Limit> {
        self.contents.key_bits |= key_bits;
        self.contents.depth = self.contents.depth.max(depth);
        let has_room = self.geometry.buckets > 0 && self.contents.len < self.limit;
        if has_room && self.geometry.admits(self.contents) { Ok(()) } else { self.rebuild(limits) }
    }

    #[inline(never)]
    fn rebuild(&mut self, limits: &Limits) -> Result<(), Limit> {
        let QuotientTable { place, contents, .. } = *self;
        let is_small = place.tier == 0 && contents.len < SMALL_LEN;
        let len = if is_small { contents.len * 8 / 3 } else { contents.len * 5 / 4 };
        let least = if self.geometry.buckets == 0 { self.limit } else { 0 };
        let geometry = Geometry::new(place, contents, (len + GROUP).max(least));
        let memory = Memory::new(geometry.buckets, limits)?;
        let load = if is_small && geometry.capacity() < SMALL_LEN { SMALL_LOAD } else { LOAD };
        let limit = geometry.capacity() * load / 100;
        let mut table = QuotientTable { place, contents, geometry, limit, memory, ..QuotientTable::default() };
        let mut entries = Vec::new();
        for first in (0..self.slots()).step_by(MOVED_BUCKETS * SLOTS) {
            entries.clear();
            self.scan(first..first + MOVED_BUCKETS * SLOTS, ALL_DEPTHS, &mut |_, key, depth| {
                entries.push((key, depth))
            });
            table.add(&mut entries, limits)?;
        }
        *self = table;
        Ok(())
    }

    /// Adds entries that are known to be new, and have been counted in the contents.
    fn add(&mut self, entries: &mut Vec<(u64, u32)>, limits: &Limits) -> Result<(), Limit> {
        with_format!(self.geometry.payload_bytes, |format| self.add_batch(format, entries));
        let Some(depth) = entries.iter().map(|&(_, depth)| depth).max() else { return Ok(()) };
        let overflow = self.overflow();
        overflow.make_room(entries.iter().fold(0, |bits, (key, _)| bits | key), depth, limits)?;
        overflow.contents.len += entries.len();
        overflow.add(entries, limits)
    }

    /// Leaves those `entries` whose buckets are full.
    fn add_batch<const N: usize>(&mut self, format: Format<N>, entries: &mut Vec<(u64, u32)>) {
        let (geometry, buckets) = (self.geometry, self.memory.lines_mut());
        let mut homes = [Home::default(); MOVED_BUCKETS * SLOTS];
        for (home, &(key, _)) in homes.iter_mut().zip(&*entries) {
            *home = geometry.home(key);
            prefetch(buckets, home.bucket);
        }
        let (mut left, mut spare) = (0, [0; LINE_BYTES]);
        for (index, &home) in homes[..entries.len()].iter().enumerate() {
            let payload = geometry.payload(home, entries[index].1);
            if !format.push(&mut buckets[home.bucket], &mut spare, geometry.tag(home), payload) {
                entries[left] = entries[index];
                left += 1;
            }
        }
        entries.truncate(left);
    }

    /// Each entry has a number below this, its slot, which holds until the next insertion.
    pub fn slots(&self) -> usize {
        self.geometry.buckets * SLOTS + self.overflow.as_ref().map_or(0, |overflow| overflow.slots())
    }

    /// Visits the slot, key and depth of each entry in `slots`, which are whole buckets, and at `depths`.
    pub fn scan(&self, slots: Range<usize>, depths: Range<u32>, visit: &mut impl FnMut(usize, u64, u32)) {
        let (mut first, mut tier) = (0, Some(self));
        while let Some(table) = tier.filter(|table| table.geometry.buckets > 0 && first < slots.end) {
            let Geometry { buckets, payload_bytes, .. } = table.geometry;
            let numbers = slots.start.saturating_sub(first) / SLOTS..buckets.min((slots.end - first) / SLOTS);
            let visit = |slot, key, depth| visit(first + slot, key, depth);
            with_format!(payload_bytes, |format| table.scan_buckets(format, numbers, &depths, visit));
            (first, tier) = (first + buckets * SLOTS, table.overflow.as_deref());
        }
    }

    fn scan_buckets<const N: usize>(
        &self,
        format: Format<N>,
        numbers: Range<usize>,
        depths: &Range<u32>,
        mut visit: impl FnMut(usize, u64, u32),
    ) {
        let (geometry, buckets, span) = (self.geometry, self.memory.lines(), depths.len() as u32);
        let is_wanted = |payload| geometry.depth(payload).wrapping_sub(depths.start) < span;
        for (number, first_hash) in numbers.clone().zip(geometry.first_hashes(numbers.start)) {
            let bucket = &buckets[number];
            let wanted = if *depths == ALL_DEPTHS { format.entries(bucket) } else { format.select(bucket, is_wanted) };
            for index in ones(wanted.into()) {
                let payload = format.payload(bucket, index);
                let key = geometry.key(first_hash, format.tag(bucket, index), payload);
                visit(number * SLOTS + index, key, geometry.depth(payload));
            }
        }
    }

    /// The key and depth in a slot that is in use.
    pub fn entry(&self, slot: usize) -> (u64, u32) {
        let (geometry, number, index) = (&self.geometry, slot / SLOTS, slot % SLOTS);
        let Some(bucket) = self.memory.lines().get(number) else {
            return self.overflow.as_ref().expect("the slot is in use").entry(slot - geometry.buckets * SLOTS);
        };
        let (tag, payload) =
            with_format!(geometry.payload_bytes, |format| (format.tag(bucket, index), format.payload(bucket, index)));
        let first_hash = geometry.first_hashes(number).next().expect("they never end");
        (geometry.key(first_hash, tag, payload), geometry.depth(payload))
    }

    #[inline]
    fn home(&self, key: u64) -> Option<Home> {
        (self.geometry.buckets > 0 && key <= self.geometry.greatest_key).then(|| self.geometry.home(key))
    }

    #[inline]
    pub fn prefetch(&self, key: u64) {
        self.home(key).into_iter().for_each(|home| prefetch(self.memory.lines(), home.bucket));
    }

    /// The slot of `key`.
    pub fn find(&self, key: u64) -> Option<usize> {
        let (geometry, home) = (&self.geometry, self.home(key)?);
        let (bucket, is_key) = (&self.memory.lines()[home.bucket], |payload| geometry.is_payload_of(home, payload));
        match with_format!(geometry.payload_bytes, |format| format.position(bucket, geometry.tag(home), is_key)) {
            Some(index) => Some(home.bucket * SLOTS + index),
            None => Some(geometry.buckets * SLOTS + self.overflow.as_ref()?.find(key)?),
        }
    }
}
