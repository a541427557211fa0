//! Each compression against its definition, on seeded random graphs.

mod bisimulations;
mod naive;
mod normal_forms;

use fastrand::Rng;

use super::Lts;

/// Runs `check` on random graphs, and names the seed of one that fails.
fn for_random_graphs(cases: u64, most_states: u32, check: impl Fn(&Lts, &mut Rng)) {
    for seed in 0..cases {
        let mut rng = Rng::with_seed(seed);
        let lts = naive::random_graph(&mut rng, most_states);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&lts, &mut rng)));
        assert!(outcome.is_ok(), "seed {seed}: {lts:?}");
    }
}
