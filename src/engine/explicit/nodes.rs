//! Some of the stored states, numbered without gaps, so that a search among them needs memory only for those.
//!
//! The set is a bit for each slot, and a node is the rank of its bit.

use super::out_of;
use super::product::Scratch;
use super::store::{Decoder, Lookups, Slots};
use crate::error::Result;
use crate::limits::{Limit, Limits};
use crate::machine::Width;
use crate::threads::Threads;

/// One node in so many has the place of its bit noted, which bounds the search for the others.
const SAMPLED: usize = 64;

pub struct Nodes<'a, W> {
    slots: Slots<'a, W>,
    /// It may end after the last node.
    bits: Vec<u64>,
    /// For each word of bits, how many are set in those before it.
    ranks: Vec<u32>,
    sampled_words: Vec<u32>,
    count: usize,
}

/// One thread's buffers for reading the slots a piece at a time.
#[derive(Default)]
pub struct PieceReader {
    decoder: Decoder,
    places: Vec<usize>,
    records: Vec<u64>,
}

impl PieceReader {
    /// The `wanted` slots of a piece that are in use, each with its state.
    fn read<'b, W: Width>(
        &'b mut self,
        slots: &Slots<W>,
        piece: usize,
        is_wanted: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = (usize, &'b [u64])> {
        self.places.clear();
        self.records.clear();
        slots.piece(piece, |slot, record| {
            if is_wanted(slot) {
                self.places.push(slot);
                self.records.extend_from_slice(record);
            }
        });
        self.places.iter().copied().zip(slots.decode(&self.records, &mut self.decoder).chunks_exact(slots.words()))
    }
}

/// One thread's buffers for choosing nodes, and the words of bits that it has set, each with its number.
#[derive(Default)]
struct Weeder {
    scratch: Scratch,
    reader: PieceReader,
    kept: Vec<(usize, u64)>,
}

impl<'a, W: Width> Nodes<'a, W> {
    /// The states that are to be kept. All threads choose them.
    pub fn select(
        slots: Slots<'a, W>,
        (threads, limits): (&Threads, &Limits),
        keeps: impl Fn(&[u64], &mut Scratch) -> bool + Sync,
    ) -> Result<Self> {
        let mut weeders: Vec<Weeder> = (0..threads.count).map(|_| Weeder::default()).collect();
        let weed = |Weeder { scratch, reader, kept }: &mut Weeder, piece: usize| {
            for (slot, _) in reader.read(&slots, piece, |_| true).filter(|(_, state)| keeps(state, scratch)) {
                match kept.last_mut() {
                    Some((word, bits)) if *word == slot / 64 => *bits |= 1 << (slot % 64),
                    _ => kept.push((slot / 64, 1 << (slot % 64))),
                }
            }
            scratch.successors.check()?;
            limits.poll().map_err(out_of)
        };
        threads.share(&mut weeders, slots.pieces(), weed, |_| Ok(()))?;
        let words = weeders.iter().filter_map(|weeder| Some(weeder.kept.last()?.0 + 1)).max();
        let mut bits = vec![0; words.unwrap_or(0)];
        weeders.into_iter().flat_map(|weeder| weeder.kept).for_each(|(word, kept)| bits[word] = kept);
        Nodes::new(slots, bits)
    }

    /// The states whose slots have their `bits` set.
    fn new(slots: Slots<'a, W>, bits: Vec<u64>) -> Result<Self> {
        let (mut ranks, mut sampled_words, mut count) = (Vec::with_capacity(bits.len()), Vec::new(), 0usize);
        for (word, bits) in bits.iter().enumerate() {
            ranks.push(count as u32);
            count += bits.count_ones() as usize;
            sampled_words.resize(count.div_ceil(SAMPLED), word as u32);
        }
        u32::try_from(count.max(bits.len())).map_err(|_| out_of(Limit::Capacity))?;
        Ok(Nodes { slots, bits, ranks, sampled_words, count })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    fn slot(&self, node: u32) -> usize {
        let sample = node as usize / SAMPLED;
        let first = self.sampled_words[sample] as usize;
        let end = self.sampled_words.get(sample + 1).map_or(self.ranks.len(), |&word| word as usize + 1);
        let word = first + self.ranks[first..end].partition_point(|&rank| rank <= node) - 1;
        let bits = (self.ranks[word]..node).fold(self.bits[word], |bits, _| bits & (bits - 1));
        word * 64 + bits.trailing_zeros() as usize
    }

    /// The depth and the state of a node.
    pub fn get<'b>(&'b self, node: u32, decoder: &'b mut Decoder) -> (u32, &'b [u64]) {
        self.slots.get(self.slot(node), decoder)
    }

    pub fn state(&self, node: u32) -> Vec<u64> {
        self.get(node, &mut Decoder::default()).1.to_vec()
    }

    /// Of some nodes, that of the least state in the first level that has one, after its depth and its state.
    pub fn first(&self, nodes: impl Iterator<Item = u32>) -> Option<(u32, Vec<u64>, u32)> {
        let (mut first, mut decoder) = (None::<(u32, Vec<u64>, u32)>, Decoder::default());
        for node in nodes {
            let (depth, state) = self.get(node, &mut decoder);
            if first.as_ref().is_none_or(|(least, other, _)| (depth, state) < (*least, other)) {
                first = Some((depth, state.to_vec(), node));
            }
        }
        first
    }

    /// Calls `visit` with the state of each node in one piece of the slots, in order.
    pub fn visit_piece(&self, piece: usize, reader: &mut PieceReader, visit: impl FnMut(&[u64])) {
        let is_node = |slot: usize| self.bits.get(slot / 64).is_some_and(|bits| bits >> (slot % 64) & 1 != 0);
        reader.read(&self.slots, piece, is_node).map(|(_, state)| state).for_each(visit);
    }

    pub fn pieces(&self) -> usize {
        self.slots.pieces()
    }

    /// The node of each of `states`, if it is one.
    pub fn find<'b>(&'b self, states: &'b [u64], lookups: &'b mut Lookups) -> impl Iterator<Item = Option<u32>> {
        self.slots.find(states, lookups).map(|slot| {
            let (word, bit) = (slot? / 64, 1 << (slot? % 64));
            let bits = self.bits.get(word).filter(|&bits| bits & bit != 0)?;
            Some(self.ranks[word] + (bits & (bit - 1)).count_ones())
        })
    }
}
