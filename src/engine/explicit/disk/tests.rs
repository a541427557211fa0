use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;
use crate::threads::Threads;

/// States with few bits that vary, at any place in their words, so that they repeat.
fn random_states(rng: &mut Rng, masks: &[u64], count: usize) -> Vec<u64> {
    (0..count).flat_map(|_| masks.to_vec()).map(|mask| rng.u64(..) & mask).collect()
}

fn with_random_storage(seed: u64, test: impl FnOnce(&mut Rng, &Storage, &[u64])) {
    let (mut rng, folder) = (Rng::with_seed(seed), tempfile::tempdir().unwrap());
    let thresholds = Thresholds { block_words: rng.usize(1..40), sort_words: rng.usize(1..900), ..Default::default() };
    let limits = Limits::default().with_threads(Arc::new(Threads::new(rng.usize(1..4))));
    let storage = Storage::new(rng.bool().then(|| folder.path()), &thresholds, limits);
    let mut masks = vec![0; rng.usize(1..6)];
    for _ in 0..rng.usize(1..14) {
        let word = rng.usize(..masks.len());
        masks[word] |= 1 << rng.u32(..64);
    }
    test(&mut rng, &storage, &masks);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_sort_gives_its_rows_in_order() {
    for seed in 0..100 {
        with_random_storage(seed, |rng, storage, masks| {
            let (words, count) = (masks.len(), rng.usize(..3000));
            let repeats = if rng.bool() { Repeats::Kept } else { Repeats::Dropped };
            let (mut sort, rows) = (ExternalSort::new((words, 0), repeats, 1), random_states(rng, masks, count));
            rows.chunks(words * rng.usize(1..50)).for_each(|rows| sort.push(rows, storage).unwrap());
            let mut expected: Vec<_> = rows.chunks(words).collect();
            expected.sort_unstable();
            expected.dedup_by(|row, other| row == other && repeats == Repeats::Dropped);
            let mut sorted = sort.finish(storage).unwrap().remove(0);
            let chunks = std::iter::from_fn(|| sorted.next_rows().unwrap().map(<[u64]>::to_vec));
            assert!(chunks.flatten().eq(expected.concat()), "seed {seed}");
        });
    }
}

#[test]
fn an_archive_gives_each_state_the_first_depth_at_which_it_was_proposed() {
    for seed in 0..100 {
        with_random_storage(seed, |rng, storage, masks| {
            let (words, first) = (masks.len(), random_states(rng, masks, 1));
            let (mut archive, mut depths) = (Archive::new(words, 1, storage), BTreeMap::from([(first.clone(), 0)]));
            archive.keep(0, &first, storage).and_then(|()| archive.seal(storage)).unwrap();
            for depth in 1..20 {
                let (count, before) = (1 << rng.u32(..9), depths.len());
                let states = random_states(rng, masks, count);
                archive.propose(&states, storage).unwrap();
                states.chunks(words).for_each(|state| _ = depths.entry(state.to_vec()).or_insert(depth));
                assert_eq!(archive.settle(storage).unwrap() as usize, depths.len() - before, "seed {seed}");
            }
            let mut found = Vec::new();
            for depth in 0..20 {
                let mut keep = |states: &[u64]| {
                    found.extend(states.chunks(words).map(|state| (state.to_vec(), depth)));
                    Ok(())
                };
                archive.tape.scan(archive.level(depth), &mut keep).unwrap();
            }
            found.sort_unstable();
            assert!(depths.into_iter().eq(found), "seed {seed}");
        });
    }
}
