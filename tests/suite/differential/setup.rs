//! The settings of tcsp that choose how a check is done, and that no verdict may depend on.

use std::fmt::{Display, Formatter, Result};

use fastrand::Rng;
use tcsp::{Engine, Options, SearchOrder, Symmetry, Thresholds};

#[derive(Clone, Copy, PartialEq)]
pub struct Setup {
    engine: Option<Engine>,
    threads: usize,
    search: SearchOrder,
    symmetry: Symmetry,
    has_disk: bool,
    thresholds: Thresholds,
}

impl Setup {
    /// What a user gets, on one thread.
    pub fn plain(engine: Option<Engine>) -> Setup {
        Setup {
            engine,
            threads: 1,
            search: SearchOrder::Auto,
            symmetry: Symmetry::Auto,
            has_disk: false,
            thresholds: Thresholds::default(),
        }
    }

    /// Mostly extremes, so that a tiny script takes the paths that are meant for large ones.
    pub fn random(engine: Option<Engine>, rng: &mut Rng) -> Setup {
        if rng.u8(0..5) == 0 {
            return Setup::plain(engine);
        }
        let search = pick(rng, &[SearchOrder::Auto, SearchOrder::Auto, SearchOrder::Breadth, SearchOrder::Depth]);
        let (threads, thresholds) = (pick(rng, &[1, 1, 1, 1, 2, 3]), random_thresholds(rng));
        let (symmetry, has_disk) = (pick(rng, &[Symmetry::Auto, Symmetry::On]), rng.u8(0..4) == 0);
        Setup { engine, threads, search, symmetry, has_disk, thresholds }
    }

    /// Gives one setting after another its usual value, for as long as `shows_fault` holds.
    pub fn shrink(mut self, shows_fault: impl Fn(Setup) -> bool) -> Setup {
        while let Some(plainer) = self.plainer().into_iter().find(|&plainer| plainer != self && shows_fault(plainer)) {
            self = plainer;
        }
        self
    }

    fn plainer(self) -> Vec<Setup> {
        let mut setups =
            vec![Setup::plain(self.engine), Setup { threads: 1, ..self }, Setup { search: SearchOrder::Auto, ..self }];
        setups.extend([Setup { symmetry: Symmetry::Auto, ..self }, Setup { has_disk: false, ..self }]);
        setups.extend(with_one_usual(self.thresholds).into_iter().map(|thresholds| Setup { thresholds, ..self }));
        setups
    }

    pub fn options(self) -> Options {
        let Setup { engine, threads, search, symmetry, has_disk, thresholds } = self;
        let disk = has_disk.then(std::env::temp_dir);
        Options { engine, threads, search, symmetry, disk, thresholds, ..Options::default() }
    }
}

/// Leaves out the thresholds that have their usual values.
impl Display for Setup {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "-- engine: {:?}, threads: {}, search: {:?},", self.engine, self.threads, self.search)?;
        write!(f, " symmetry: {:?}, disk: {},", self.symmetry, self.has_disk)?;
        let [own, usual] = [self.thresholds, Thresholds::default()].map(|thresholds| format!("{thresholds:#?}"));
        let mut unusual = own.lines().zip(usual.lines()).filter(|(own, usual)| own != usual);
        unusual.try_for_each(|(field, _)| write!(f, " {}", field.trim()))
    }
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(0..items.len())]
}

/// Every field has to be named, so a new threshold does not compile until it is varied too.
macro_rules! vary {
    ($($field:ident: $extremes:expr,)*) => {
        fn random_thresholds(rng: &mut Rng) -> Thresholds {
            let usual = Thresholds::default();
            Thresholds { $($field: if rng.u8(0..3) == 0 { usual.$field } else { pick(rng, &$extremes) },)* }
        }

        fn with_one_usual(thresholds: Thresholds) -> Vec<Thresholds> {
            vec![$(Thresholds { $field: Thresholds::default().$field, ..thresholds },)*]
        }
    };
}

vary! {
    leaf_work: [0, 1, 30, 300],
    small_network_work: [0, 0, 1, 30, 300],
    late_networks: [0, 1, 2],
    few_operands: [0, 1, 2],
    open_field_bits: [1, 1, 2, 32],
    spare_field_bits: [0, 0, 1, 31],
    word_bits: [1, 2, 5],
    tabulation_states: [0, 1, u64::MAX],
    tabulated_field_bits: [0, 1, 2],
    few_initials: [0, 3],
    cases_of_rule: [0, 1, 2],
    wide_input: [1, 1, 2],
    rows_per_rule: [0, 1, 1000, 1000],
    eager_normal_form_work: [0, 1, 20],
    kept_edges: [0, 0, 4],
    small_compression_work: [0, 0, 40],
    first_hinted_budget: [0, 0, 100],
    block_words: [1, 1, 3],
    slice_words: [1, 4, 40],
    sort_words: [1, 5, 60],
    spilled_states: [0, 2, 10],
    divided_level: [0, 0, 2],
    depth_first_states: [0, 3],
    gathered_states: [0, 0, 3],
    most_gathered_states: [0, 0, 4],
    tree_compression_states: [0, 1, 3, 8],
    tree_key_bits: [1, 3, 6, 12],
    nearest_states: [0, 1, 2],
    loop_search_states: [0, 1, 3],
    look_ahead_states: [0, 1, 3],
    long_delay: [0, 1, 3, i64::MAX],
    timer_values: [0, 4, i64::MAX],
    breadth_first_zones: [0, 1, 3],
    zones_per_block: [2, 2, 3],
    states_per_initials: [0, 0, 1],
    guarded_timers: [0, 1, 2, 5],
    first_polyhedra: [1, 8],
    variant_work: [0, 1 << 6, 1 << 12],
    symmetry_work: [0, 1 << 4, 1 << 8],
    surveyed_edges: [0, 1 << 4, 1 << 8],
    buffer_contents: [0, 2],
    proof_work: [1 << 16, 1 << 18],
    coverage_work: [1 << 24],
    picking_leaves: [1, usize::MAX],
    first_diagram_turn: [0, 0, 1, 4],
    uncollected_diagram_size: [0, 0, 30],
    shortest_run_work: [1 << 24],
    first_budget: [0, 1 << 8, 1 << 12, 1 << 14],
}
