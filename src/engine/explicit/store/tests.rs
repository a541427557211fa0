use fastrand::Rng;
use hashbrown::{HashMap, HashSet};

use super::*;
use crate::intrinsics::{equal_bytes, equal_bytes_by_words};

/// A store beside the map that it must agree with.
struct Twins {
    store: StateStore<usize>,
    inbox: Inbox,
    depths: HashMap<Vec<u64>, u32>,
    /// For each encoding that it has had, whether it was compressed.
    history: Vec<bool>,
}

impl Twins {
    fn new(words: usize, threads: usize, tree_key_bits: u32) -> Twins {
        let thresholds = Thresholds { tree_compression_states: 100, tree_key_bits, ..Thresholds::default() };
        let store = StateStore::new(words, threads, &thresholds, Limits::default());
        Twins { store, inbox: Inbox::default(), depths: HashMap::new(), history: Vec::new() }
    }

    fn add_level(&mut self, depth: u32, states: &[u64]) {
        let (words, store, mut level) = (self.store.width, &mut self.store, LevelRecords::default());
        store.expect(&mut self.inbox, states.len());
        states.chunks(100 * words).for_each(|states| store.post(&mut self.inbox, states).unwrap());
        store.absorb(&mut self.inbox, &mut level, depth).unwrap();
        if store.review([&mut self.inbox].into_iter(), depth, self.depths.len() as u64).unwrap() {
            level = store.slots().levels(depth..depth + 1, &Limits::default()).unwrap().concat().into();
            self.history.push(matches!(store.encoding, Encoding::Compressed(_)));
        }
        let (mut blocks, mut fresh) = (Vec::new(), Vec::new());
        level.drain_into(&mut blocks, 7 * store.record_words());
        blocks.iter().for_each(|block| block.consume(|records| fresh.extend_from_slice(records)));
        let is_new = |state: &&[u64]| self.depths.try_insert(state.to_vec(), depth).is_ok();
        let (mut expected, mut decoder) = (states.chunks(words).filter(is_new).collect::<Vec<_>>(), Decoder::default());
        let mut found: Vec<_> = store.decode(&fresh, &mut decoder).chunks(words).collect();
        expected.sort_unstable();
        found.sort_unstable();
        assert!(found == expected, "the new states at depth {depth}");
    }

    fn compare(&mut self, rng: &mut Rng) {
        let (slots, mut decoder, mut lookups) = (self.store.slots(), Decoder::default(), Lookups::default());
        let mut listed = HashSet::new();
        for piece in 0..slots.pieces() {
            slots.piece(piece, |slot, record| {
                let mut state = slots.decode(record, &mut decoder).to_vec();
                assert_eq!(slots.get(slot, &mut decoder), (self.depths[&state], &state[..]));
                assert_eq!(slots.find(&state, &mut lookups).next(), Some(Some(slot)));
                assert!(listed.insert(state.clone()));
                let word = rng.usize(..state.len());
                state[word] ^= 1 << rng.u32(..64);
                assert_eq!(slots.find(&state, &mut lookups).flatten().count() == 1, self.depths.contains_key(&state));
            });
        }
        assert_eq!(listed.len(), self.depths.len());
        let (depth, mut level) = (self.depths.values().copied().max().unwrap_or(0), Vec::new());
        let keep = |records: &[u64]| {
            level.extend_from_slice(records);
            Ok::<_, ()>(())
        };
        slots.scan_level(depth, 7, keep).unwrap();
        assert_eq!([level], *slots.levels(depth..depth + 1, &Limits::default()).unwrap());
    }
}

/// Levels of states in which more and more bits vary, at depths that grow by leaps.
fn random_search(seed: u64, words: usize, levels: usize, widest: usize) -> Vec<bool> {
    let mut rng = Rng::with_seed(seed);
    let mut twins = Twins::new(words, [1, 4, 64][rng.usize(..3)], [12, 30, 64, 64][rng.usize(..4)]);
    let (mut masks, mut depth, pace, reach) = (vec![0u64; words], 0, rng.usize(1..8), rng.u32(8..=64));
    for _ in 0..levels {
        (0..pace).for_each(|_| masks[rng.usize(..words)] |= 1 << rng.u32(..reach));
        let count = rng.usize(1..=widest);
        let states: Vec<u64> = (0..count * words).map(|word| rng.u64(..) & masks[word % words]).collect();
        twins.add_level(depth, &states);
        depth += 1 + rng.u32(..=depth.min(1 << 16));
    }
    twins.compare(&mut rng);
    twins.history
}

#[test]
fn holds_exactly_the_words_that_were_inserted_as_keys_and_depths_widen() {
    for seed in 0..40 {
        random_search(seed, 1, 40, 1 << (seed % 12));
    }
}

#[test]
fn holds_exactly_the_wide_states_that_were_inserted_through_every_change_of_encoding() {
    let histories = (0..60).map(|seed| random_search(seed, [2, 3, 7, 20][seed as usize % 4], 16, 1 << (5 + seed % 6)));
    let changes: HashSet<_> =
        histories.flat_map(|history| history.windows(2).map(<[_]>::to_vec).collect::<Vec<_>>()).collect();
    assert!(changes.contains(&vec![true, true]) && changes.contains(&vec![true, false]));
}

#[test]
fn large_dictionaries_hold_exactly_their_vectors() {
    let mut rng = Rng::with_seed(3);
    let states: Vec<u64> = (0..200_000).flat_map(|_| [rng.u64(..4), rng.u64(..200) << 50, rng.u64(..200)]).collect();
    let tree = StateTree::new(tree::Window { word: 0, shift: 0, bits: 2 }, vec![(0..3, 40)]);
    for encoding in [Encoding::Whole, Encoding::Compressed(RwLock::new(tree))] {
        let mut twins = Twins::new(3, 1, 64);
        twins.store = StateStore { shards: encoding.shards(4), encoding, next_choice: u64::MAX, ..twins.store };
        (0..).zip(states.chunks(3 * 50_000)).for_each(|(depth, states)| twins.add_level(depth, states));
        twins.compare(&mut rng);
    }
}

#[test]
fn a_table_of_huge_pages_holds_exactly_its_keys() {
    let (mut table, mut fresh) = (QuotientTable::new(TablePlace { shard: 5, shard_bits: 4, tier: 0 }), Vec::new());
    let keys: Vec<u64> = (0..600_000).map(|number| number << 4 | 5).collect();
    (0..2).for_each(|depth| table.insert(&keys, depth, &mut fresh, &Limits::default()).unwrap());
    assert_eq!(fresh.len(), keys.len());
    assert!(keys.iter().all(|&key| table.find(key).is_some_and(|slot| table.entry(slot) == (key, 0))));
}

#[test]
fn a_wide_level_keeps_its_records_whole_and_in_order() {
    let (mut level, words) = (LevelRecords::default(), (0..900_000).collect::<Vec<u64>>());
    for records in words.chunks(3 * 7001) {
        level.fresh.extend_from_slice(records);
        level.settle(3, &Limits::default()).unwrap();
    }
    let (mut blocks, mut found) = (Vec::new(), Vec::new());
    level.drain_into(&mut blocks, 3 * 100);
    assert!(blocks.iter().all(|block| block.words() % 3 == 0));
    blocks.iter().for_each(|block| block.consume(|records| found.extend_from_slice(records)));
    assert!(found == words);
}

#[test]
fn both_ways_of_comparing_bytes_find_the_equal_ones() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..10_000 {
        let mut random = || [0, 1, 0x7F, 0x80, 0x81, 0xFF][rng.usize(..6)];
        let (bytes, byte): ([u8; 16], u8) = (std::array::from_fn(|_| random()), random());
        let expected = (0..16).map(|index| u32::from(bytes[index] == byte) << index).sum();
        assert_eq!((equal_bytes(bytes, byte), equal_bytes_by_words(bytes, byte)), (expected, expected));
    }
}

#[test]
fn a_large_store_that_is_cleared_takes_all_its_states_as_new() {
    for words in [1, 2] {
        let (mut rng, mut inbox) = (Rng::with_seed(0), Inbox::default());
        let states: Vec<u64> = std::iter::repeat_with(|| rng.u64(..)).take(words << 18).collect();
        let mut store = StateStore::new(words, 1, &Thresholds::default(), Limits::default());
        for _ in 0..2 {
            let mut level = LevelRecords::default();
            (0..2).for_each(|_| store.add(&mut inbox, &states, &mut level, 0).unwrap());
            assert_eq!(level.words(), states.len());
            store.clear();
        }
    }
}
