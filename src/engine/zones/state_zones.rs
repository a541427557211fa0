//! The zones that a search keeps for each discrete state.
//!
//! A large discrete space has mostly one zone a state. Those lie end to end, and only a state with more gets a bucket.
//! Many of them are equal too, so one that was stored lately is shared.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashSet;

use super::bucket::{Bucket, BucketFormat};
use super::matrix::{Bound, LuBounds, Zone};

const NONE: u32 = u32::MAX;
/// Marks the number of a bucket, as against that of a node.
const BUCKET: u32 = 1 << 31;

/// The cache of matrices has about one slot for this many nodes.
const NODES_PER_SLOT: usize = 16;

/// Matrices, end to end.
struct Singles<T> {
    entries: Vec<T>,
    /// A cache, by hash, of where matrices start and how long they are. They may have been overwritten since.
    recent: Vec<(u32, u32)>,
    /// The starts of those that several nodes have had, which are never overwritten.
    shared: HashSet<u32>,
}

impl<T: Bound> Singles<T> {
    /// Where a matrix starts. It may take the place of one of its size that is `replaced`.
    fn store(&mut self, matrix: &[T], replaced: Option<u32>, nodes: usize) -> usize {
        self.recent.resize((nodes / NODES_PER_SLOT).next_power_of_two(), (0, 0));
        let slot = FixedState::default().hash_one(matrix) as usize & (self.recent.len() - 1);
        let (start, length) = self.recent[slot];
        if self.entries[start as usize..][..length as usize] == *matrix {
            self.shared.insert(start);
            return start as usize;
        }
        let start = replaced.filter(|start| !self.shared.contains(start)).map_or(self.entries.len(), |at| at as usize);
        self.entries.resize(self.entries.len().max(start + matrix.len()), T::ZERO);
        self.entries[start..][..matrix.len()].copy_from_slice(matrix);
        self.recent[slot] = (start as u32, matrix.len() as u32);
        start
    }
}

/// A state, with the bounds of its clocks.
type BoundedState<'a> = (u32, &'a [LuBounds]);

pub struct StateZones<T> {
    zones_per_block: usize,
    /// For each state that has a zone: its one node, or its bucket.
    homes: Vec<u32>,
    /// For each node: where its entries start among the `singles`, or its slot in a bucket. `NONE` once it is replaced.
    places: Vec<u32>,
    singles: Singles<T>,
    buckets: Vec<Bucket<T>>,
}

enum StateHome<'a, T> {
    Empty,
    Single(u32),
    Bucket(&'a Bucket<T>),
}

impl<T: Bound> StateZones<T> {
    pub fn new(zones_per_block: usize) -> Self {
        let singles = Singles { entries: Vec::new(), recent: Vec::new(), shared: HashSet::new() };
        StateZones { zones_per_block, homes: Vec::new(), places: Vec::new(), singles, buckets: Vec::new() }
    }

    /// Whether so many numbers are in use that the search must stop before they run out.
    pub fn is_full(&self) -> bool {
        self.places.len() > BUCKET as usize / 2
    }

    #[inline]
    fn home(&self, state: u32) -> StateHome<'_, T> {
        match self.homes.get(state as usize) {
            None | Some(&NONE) => StateHome::Empty,
            Some(&node @ ..BUCKET) => StateHome::Single(node),
            Some(&bucket) => StateHome::Bucket(&self.buckets[(bucket - BUCKET) as usize]),
        }
    }

    /// Whether no larger zone has replaced that of a node.
    pub fn is_kept(&self, node: u32) -> bool {
        self.places[node as usize] != NONE
    }

    #[inline]
    fn single(&self, node: u32, size: usize) -> Zone<'_, T> {
        Zone { entries: &self.singles.entries[self.places[node as usize] as usize..][..size * size], size }
    }

    #[inline]
    pub fn zone(&self, node: u32, state: u32, size: usize) -> Option<Zone<'_, T>> {
        self.is_kept(node).then(|| match self.home(state) {
            StateHome::Bucket(bucket) => bucket.zone(self.places[node as usize] as usize, size),
            _ => self.single(node, size),
        })
    }

    /// Whether a zone stored as node `since` or later simulates `zone`. `threshold` is only a buffer.
    #[inline]
    pub fn simulates(
        &self,
        (state, lu_bounds): BoundedState,
        zone: Zone<T>,
        since: u32,
        threshold: &mut Vec<T>,
    ) -> bool {
        match self.home(state) {
            StateHome::Empty => false,
            StateHome::Single(node) => node >= since && zone.is_simulated_by(self.single(node, zone.size), lu_bounds),
            StateHome::Bucket(bucket) => {
                zone.threshold(lu_bounds, threshold);
                bucket.covers(BucketFormat { lu_bounds, block: self.zones_per_block }, threshold, since)
            }
        }
    }

    /// Adds a zone as the next node, in place of those that it simulates. Each of these is passed to `replaced`.
    pub fn push(&mut self, (state, lu_bounds): BoundedState, zone: Zone<T>, mut replaced: impl FnMut(u32)) -> u32 {
        let (node, format) = (self.places.len() as u32, BucketFormat { lu_bounds, block: self.zones_per_block });
        self.homes.resize(self.homes.len().max(state as usize + 1), NONE);
        let has_room = self.singles.entries.len() < BUCKET as usize;
        let place = match self.home(state) {
            StateHome::Empty if has_room => {
                self.homes[state as usize] = node;
                self.singles.store(zone.entries, None, node as usize)
            }
            StateHome::Single(other) if has_room && self.single(other, zone.size).is_simulated_by(zone, lu_bounds) => {
                let place = std::mem::replace(&mut self.places[other as usize], NONE);
                self.homes[state as usize] = node;
                replaced(other);
                self.singles.store(zone.entries, Some(place), node as usize)
            }
            _ => {
                let bucket = self.bucket(state, format);
                let bucket = &mut self.buckets[bucket];
                for slot in bucket.simulated_by(format, zone) {
                    self.places[bucket.nodes[bucket.nodes.len() - 1] as usize] = slot as u32;
                    let other = bucket.swap_remove(format, slot);
                    self.places[other as usize] = NONE;
                    replaced(other);
                }
                bucket.push(format, node, zone);
                bucket.nodes.len() - 1
            }
        };
        self.places.push(place as u32);
        node
    }

    /// The number of the bucket of a state, which is made if need be.
    fn bucket(&mut self, state: u32, format: BucketFormat) -> usize {
        let mut bucket = Bucket::new();
        match self.home(state) {
            StateHome::Bucket(_) => return (self.homes[state as usize] - BUCKET) as usize,
            StateHome::Single(node) => {
                bucket.push(format, node, self.single(node, format.lu_bounds.len()));
                self.places[node as usize] = 0;
            }
            StateHome::Empty => {}
        }
        self.homes[state as usize] = BUCKET + self.buckets.len() as u32;
        self.buckets.push(bucket);
        self.buckets.len() - 1
    }
}
