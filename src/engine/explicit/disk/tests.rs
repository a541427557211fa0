use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::*;

/// States with few bits that vary, at any place in their words, so that they repeat.
fn random_states(rng: &mut Rng, masks: &[u64], count: usize) -> Vec<u64> {
    (0..count).flat_map(|_| masks.to_vec()).map(|mask| rng.u64(..) & mask).collect()
}

fn all<W: Width>(streams: Vec<SortedRows<W>>) -> Vec<Vec<u64>> {
    let whole = |mut stream: SortedRows<W>| {
        std::iter::from_fn(|| stream.next().unwrap().map(<[u64]>::to_vec)).flatten().collect()
    };
    streams.into_iter().map(whole).collect()
}

fn with_random_storage(seed: u64, test: impl FnOnce(&mut Rng, &Storage, &[u64])) {
    let (mut rng, folder) = (Rng::with_seed(seed), tempfile::tempdir().unwrap());
    let thresholds = Thresholds { block_words: rng.usize(1..40), sort_words: rng.usize(1..900), ..Default::default() };
    let threads = Threads::new(rng.usize(1..4));
    let storage = Storage::new(rng.bool().then(|| folder.path()), &threads, &thresholds, Limits::default());
    let mut masks = vec![0; rng.usize(1..6)];
    for _ in 0..rng.usize(1..14) {
        let word = rng.usize(..masks.len());
        masks[word] |= 1 << rng.u32(..64);
    }
    test(&mut rng, &storage, &masks);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_sort_gives_each_row_once_and_in_order() {
    for seed in 0..100 {
        with_random_storage(seed, |rng, storage, masks| {
            let (words, count) = (masks.len(), rng.usize(..3000));
            let (mut sort, rows) = (ExternalSort::new(words, words, 1), random_states(rng, masks, count));
            rows.chunks(words * rng.usize(1..50)).for_each(|rows| sort.push(rows, storage).unwrap());
            let expected: Vec<u64> = BTreeSet::from_iter(rows.chunks(words)).into_iter().flatten().copied().collect();
            assert!(all(sort.finish(storage).unwrap()) == [expected], "seed {seed}");
        });
    }
}

#[test]
fn an_archive_gives_each_state_the_first_depth_at_which_it_was_proposed() {
    for seed in 0..100 {
        with_random_storage(seed, |rng, storage, masks| {
            let (words, shards, mut depths) = (masks.len(), storage.shards(), BTreeMap::new());
            let (visited, candidates) =
                (ExternalSort::new(WithDepth(words), words, shards), ExternalSort::new(words, words, shards));
            let mut archive = Archive::new(visited, 0, (words, candidates), storage).unwrap();
            for depth in 0..20 {
                let count = 1 << rng.u32(..9);
                let states = random_states(rng, masks, count);
                archive.propose(&states, storage).unwrap();
                states.chunks(words).for_each(|state| _ = depths.entry(state.to_vec()).or_insert(u64::from(depth)));
                let level = all(archive.settle(depth, storage).unwrap()).concat();
                let mut level: Vec<_> = level.chunks(words).collect();
                level.sort_unstable();
                let expected = depths.iter().filter(|&(_, &own)| own == depth.into()).map(|(state, _)| &state[..]);
                assert!(expected.eq(level), "seed {seed}, depth {depth}");
            }
            let (wanted, mut rows) = (rng.u32(..10)..rng.u32(10..21), Vec::new());
            let mut keep = |found: &[u64]| {
                rows.extend(found.chunks(words + 1).map(|row| (row[..words].to_vec(), row[words])));
                Ok(())
            };
            archive.scan(wanted.clone(), &mut keep).unwrap();
            rows.sort_unstable();
            depths.retain(|_, depth| wanted.contains(&(*depth as u32)));
            assert!(depths.into_iter().eq(rows), "seed {seed}");
        });
    }
}
