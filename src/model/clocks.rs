//! The clocks of a leaf. Its table holds the edges, and their guards and resets lie beside it.

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

use crate::lts::Edge;

/// The source of a timer that has just started.
pub const FRESH: u16 = u16::MAX;

/// For each timer after a step, its number before, or [`FRESH`].
pub type TimerSources = SmallVec<[u16; 8]>;
/// Timers by number, ascending.
pub type TimerSet = SmallVec<[u16; 4]>;

/// A timer expires at some time in this range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Timer {
    /// A negative number stands for an open delay, which only the evaluator can turn into its linear form.
    pub earliest: i64,
    /// The same goes for this.
    pub latest: i64,
}

impl Timer {
    /// That of `CHAOS`, which may offer its events at any time, or never.
    pub const ENDLESS: Timer = Timer { earliest: 0, latest: i64::MAX };

    pub fn is_endless(self) -> bool {
        self == Timer::ENDLESS
    }
}

/// How the expiry of a timer is treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expiries {
    /// As a guard where possible, and a zone stands for all that it simulates. That keeps only what is reachable.
    Folded,
    /// As a step, and a zone holds exactly the values that the clocks can have.
    Steps,
}

/// A running timer, and which of its bounds can still matter (the L and U of Behrmann et al., 2006).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Clock {
    pub timer: Timer,
    /// Some edge waits for it, so a greater value may allow more.
    pub has_lower: bool,
    /// It can stop time, so a smaller value may allow more.
    pub has_upper: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClockedEdge {
    pub edge: Edge,
    pub guard: TimerSet,
    pub sources: TimerSources,
    /// Whether the expiry of a timer might take it away, so that it needs none to have run out.
    pub is_strict: bool,
}

/// What a state of a leaf has besides its row in the table.
#[derive(Default)]
pub struct ClockRow {
    pub clocks: SmallVec<[Clock; 1]>,
    /// Sorted by edge. A state without clocks lists only the edges that start one, or are strict.
    pub edges: Box<[ClockedEdge]>,
    pub halts: Box<[TimerSet]>,
}

/// The rows of a leaf, by state. A large leaf mostly has no clocks, so those states share one empty row.
pub struct ClockRows {
    /// For each state, the place of its row, and how many edges led to it when it was first found.
    states: Vec<(u32, u32)>,
    rows: Vec<ClockRow>,
}

impl Default for ClockRows {
    fn default() -> Self {
        ClockRows { states: Vec::new(), rows: vec![ClockRow::default()] }
    }
}

impl ClockRows {
    pub fn state_count(&self) -> usize {
        self.states.len()
    }

    /// Adds a state with an empty row.
    pub fn push(&mut self, depth: u32) {
        self.states.push((0, depth));
    }

    #[inline]
    pub fn depth(&self, state: u32) -> u32 {
        self.states[state as usize].1
    }

    /// In no set order, and the empty one only once.
    pub fn iter(&self) -> impl Iterator<Item = &ClockRow> {
        self.rows.iter()
    }
}

impl Index<u32> for ClockRows {
    type Output = ClockRow;

    #[inline]
    fn index(&self, state: u32) -> &ClockRow {
        &self.rows[self.states[state as usize].0 as usize]
    }
}

impl IndexMut<u32> for ClockRows {
    /// Gives the state a row of its own.
    fn index_mut(&mut self, state: u32) -> &mut ClockRow {
        let (place, _) = &mut self.states[state as usize];
        if *place == 0 {
            *place = self.rows.len() as u32;
            self.rows.push(ClockRow::default());
        }
        &mut self.rows[*place as usize]
    }
}

impl ClockRow {
    /// Whether neither the state nor any of its edges has to do with time.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.clocks.is_empty() && self.edges.is_empty() && self.halts.is_empty()
    }

    /// The ways of taking an edge of the table; none if it has nothing to do with clocks.
    pub fn variants(&self, edge: Edge) -> &[ClockedEdge] {
        let edges = &self.edges[self.edges.partition_point(|other| other.edge < edge)..];
        &edges[..edges.iter().take_while(|other| other.edge == edge).count()]
    }
}
