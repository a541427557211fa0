//! The numbers that choose between ways of doing the same work.
//!
//! They are in one place so that tests can set them at random. A tiny script then takes the paths that are meant for
//! large ones.

/// No value of any of these may change a verdict. Work is counted in steps of the evaluator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Thresholds {
    /// The work allowed for expanding a sequential component in advance. Past it, the leaf is expanded on demand.
    pub leaf_work: u64,
    /// The work allowed for finding that a term with parallel parts is small enough to be one leaf.
    pub small_network_work: u64,
    /// A buffer is expanded in advance only if it can be full in no more ways than this.
    pub buffer_contents: u64,
    /// How many networks that start late get fields of their own. A recursion may start ever new ones.
    pub late_networks: usize,
    /// An operator with more operands than this indexes them by event.
    pub few_operands: usize,
    /// The bits first given to a field whose values are found on demand, from 1 to 32.
    pub open_field_bits: u32,
    /// How many more such a field takes where that does not lengthen the state, from 0 to 31.
    pub spare_field_bits: u32,
    /// How many bits of a word are filled before the next is begun, from 1 to 64. Fewer make states wide.
    pub word_bits: u32,
    /// The states visited before rules are first compiled to lookup tables.
    pub tabulation_states: u64,
    /// Lookup tables test a leaf of more bits by its initials, and not by its state. At most 16.
    pub tabulated_field_bits: u32,
    /// They test a leaf that is expanded on demand if it has no more initials than this, or half as many as rows.
    pub few_initials: usize,
    /// A rule that multiplies out to more cases is only filtered by the tables, and then interpreted.
    pub cases_of_rule: usize,
    /// An input of this many values stays symbolic where it can, in a leaf that is expanded on demand.
    pub wide_input: usize,
    /// How many rows of a lookup table cost as much as interpreting one rule. More favours the tables.
    pub rows_per_rule: u32,
    /// A finite specification is normalised in full, and minimised, if that takes no more work than this.
    pub eager_normal_form_work: usize,
    /// The edges that a leaf keeps of rows that it seems to use only once.
    pub kept_edges: usize,
    /// The work, in explicit transitions, for which a compression is computed without a race.
    pub small_compression_work: i64,
    /// The work that a search by the script's hints does before one without them begins.
    pub first_hinted_budget: u64,
    /// The words of states that a thread takes at a time, at least 1. Fewer let threads share a narrow level.
    pub block_words: usize,
    /// With a disk, the words of successors that each thread lists at a time, at least 1. A cluster with none has fewer.
    pub slice_words: usize,
    /// The most words that are sorted in memory at a time, at least 1.
    pub sort_words: usize,
    /// With a disk, this many states go there even if memory is not short.
    pub spilled_states: u64,
    /// A search is divided among a cluster once its levels have had this many states on average.
    pub divided_level: u64,
    /// In a cluster, a search that is depth first by its own choice begins again breadth first at this many states.
    pub depth_first_states: u64,
    /// On disk or in a cluster, this many states are searched for loops in one memory, with no more peeled off.
    pub gathered_states: u64,
    /// No more than this many are, while any can be peeled off, however much memory is free.
    pub most_gathered_states: u64,
    /// The states at which tree compression is first considered, if they are wider than a word.
    pub tree_compression_states: u64,
    /// The bits that a compressed state may have, at most 64. With fewer, the numbers of its parts run out sooner.
    pub tree_key_bits: u32,
    /// How many of the states nearest to one on a counterexample are tried first as its predecessor.
    pub nearest_states: usize,
    /// The states or zones at which loops are first sought in mid-search.
    pub loop_search_states: u64,
    /// The states at which a breadth-first search first looks ahead depth-first.
    pub look_ahead_states: u64,
    /// The work, in explicit transitions, that the first choice of engine does before the others get a turn.
    pub first_budget: u64,
    /// One delay this long makes zones the first choice of engine.
    pub long_delay: i64,
    /// So do timers that have this many values between them.
    pub timer_values: i64,
    /// How many zones are expanded breadth first, so that a small process has a short counterexample.
    pub breadth_first_zones: u32,
    /// The zones of one state are bounded in blocks of this many, at least 2.
    pub zones_per_block: usize,
    /// On zones, a leaf with this many states for each list of initials has alike states described only once.
    pub states_per_initials: usize,
    /// In a location with more timers than this, expiries are steps and not guards. At most 6.
    pub guarded_timers: usize,
    /// The polyhedra that the first search of some values of the open delays may store, at least 1.
    pub first_polyhedra: usize,
    /// The work allowed for finding which choices of a timed counterexample matter.
    pub variant_work: u64,
    /// The work, in explicit transitions, after which a search first looks for symmetry unasked.
    pub symmetry_work: u64,
    /// The edges of components that are expanded on demand, from which their symmetry is first guessed.
    pub surveyed_edges: usize,
    /// The work, in transitions, after which a proof for all values of a constant may end as inconclusive.
    pub proof_work: u64,
    /// The work allowed for coverage after a check that has not seen the whole process, which may be infinite.
    pub coverage_work: u64,
    /// With this many leaves that choose what to refuse, at least 1, the explicit search has them choose last.
    pub picking_leaves: usize,
    /// The work of the first turn of each order of a diagram's variables, besides that of encoding the rules.
    pub first_diagram_turn: u64,
    /// The edges and remembered results that decision diagrams may have before garbage is first collected.
    pub uncollected_diagram_size: usize,
    /// The work that decision diagrams may always do to find the shortest counterexample.
    pub shortest_run_work: u64,
}

impl Default for Thresholds {
    fn default() -> Thresholds {
        Thresholds {
            leaf_work: 1 << 21,
            small_network_work: 1 << 14,
            buffer_contents: 1 << 12,
            late_networks: 48,
            few_operands: 8,
            open_field_bits: 16,
            spare_field_bits: 16,
            word_bits: 64,
            tabulation_states: 4,
            tabulated_field_bits: 12,
            few_initials: 64,
            cases_of_rule: 256,
            wide_input: 32,
            rows_per_rule: 12,
            eager_normal_form_work: 1 << 19,
            kept_edges: 1 << 20,
            small_compression_work: 1 << 17,
            first_hinted_budget: 1 << 16,
            block_words: 512,
            slice_words: 7 << 15,
            sort_words: 1 << 26,
            spilled_states: u64::MAX,
            divided_level: 1 << 11,
            depth_first_states: 1 << 24,
            gathered_states: 1 << 16,
            most_gathered_states: u32::MAX.into(),
            tree_compression_states: 1 << 16,
            tree_key_bits: 64,
            nearest_states: 256,
            loop_search_states: 1 << 10,
            look_ahead_states: 1 << 20,
            first_budget: 1 << 24,
            long_delay: 24,
            timer_values: 256,
            breadth_first_zones: 2048,
            zones_per_block: 16,
            states_per_initials: 4,
            guarded_timers: 4,
            first_polyhedra: 400,
            variant_work: 1 << 21,
            symmetry_work: 1 << 20,
            surveyed_edges: 1 << 15,
            proof_work: 1 << 22,
            coverage_work: 1 << 24,
            picking_leaves: 2,
            first_diagram_turn: 1 << 16,
            uncollected_diagram_size: 1 << 20,
            shortest_run_work: 1 << 29,
        }
    }
}
