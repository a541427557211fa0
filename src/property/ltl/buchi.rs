//! A generalised Büchi automaton for the negation of a formula, with acceptance on its edges, built as a search needs it.
//!
//! A state is a set of obligations. One with none accepts whatever follows, and every path of a process can be
//! continued to a fair run. So an event that leads there is a fault at once, and safety needs no search for loops.

use indexmap::{IndexMap, IndexSet};
use smallvec::SmallVec;

use super::obligations::{FALSE, ObligationId, Obligations};
use crate::compile::Expander;
use crate::components::components;
use crate::error::Result;
use crate::event::Event;
use crate::ltl::Formula;
use crate::property::Reaction;

/// With no more obligations than this, a field is laid out for every set of them, and so is never outgrown.
const FEW_OBLIGATIONS: usize = 10;
const UNKNOWN: u32 = u32::MAX;
/// What an edge puts off if no run through it is to be accepted.
const EVERYTHING: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub struct BuchiEdge {
    pub target: u32,
    /// See [`Alternative`](super::obligations::Alternative).
    pub postponed: u64,
}

/// Where one letter leads from one state.
struct LetterEdges {
    /// To the target of the first edge, if there is one.
    reaction: Reaction,
    edges: SmallVec<[BuchiEdge; 2]>,
}

struct BuchiState {
    accepts_blanks: bool,
    is_sink: bool,
    /// By letter, once it is prepared.
    row: Option<Vec<LetterEdges>>,
}

/// State 0 is the initial one.
pub struct Buchi {
    obligations: Obligations,
    holds_on_blanks: Vec<bool>,
    states: IndexMap<Vec<ObligationId>, BuchiState>,
    /// The most states that there can be, if that is few.
    bound: Option<u64>,
    /// Each says which atoms hold of it.
    letters: IndexSet<Vec<bool>>,
    letter_of_event: Vec<u32>,
    /// Whether an event that cannot be read leads to a sink. Whether time can go on is a matter of the process, so a
    /// search must then follow it to the end of that instant.
    is_total: bool,
}

impl Buchi {
    pub fn new(formula: &Formula, is_total: bool) -> Buchi {
        let (obligations, initial) = Obligations::new(formula);
        let lasting = obligations.lasting(&initial);
        let mut buchi = Buchi {
            holds_on_blanks: obligations.on_blanks(),
            obligations,
            states: IndexMap::new(),
            bound: (lasting <= FEW_OBLIGATIONS).then(|| (1 << lasting) + u64::from(is_total)),
            letters: IndexSet::new(),
            letter_of_event: Vec::new(),
            is_total,
        };
        buchi.number(initial);
        buchi
    }

    /// As [`Monitor::greatest_state`](crate::property::Monitor::greatest_state).
    pub fn greatest_state(&self) -> (u64, bool) {
        (self.bound.unwrap_or(self.states.len() as u64) - 1, self.bound.is_some())
    }

    fn number(&mut self, obligations: Vec<ObligationId>) -> u32 {
        let accepts_blanks = obligations.iter().all(|id| self.holds_on_blanks[id.index()]);
        let state = BuchiState { accepts_blanks, is_sink: obligations == [FALSE], row: None };
        let entry = self.states.entry(obligations);
        let number = entry.index() as u32;
        entry.or_insert(state);
        number
    }

    pub(super) fn knows(&self, event: Event) -> bool {
        self.letter_of_event.get(event.index()).is_some_and(|&letter| letter != UNKNOWN)
    }

    pub(super) fn learn(&mut self, expander: &mut Expander, event: Event, letter: Vec<bool>) -> Result<()> {
        let number = self.letters.insert_full(letter).0;
        for at in 0..self.states.len() as u32 {
            if self.states[at as usize].row.as_ref().is_some_and(|row| row.len() <= number) {
                self.prepare(expander, at)?;
            }
        }
        self.letter_of_event.resize(self.letter_of_event.len().max(event.index() + 1), UNKNOWN);
        self.letter_of_event[event.index()] = number as u32;
        Ok(())
    }

    /// Gives a state its edges by every letter so far.
    pub fn prepare(&mut self, expander: &mut Expander, at: u32) -> Result<()> {
        let known = self.states[at as usize].row.as_ref().map_or(0, Vec::len);
        let mut further = Vec::new();
        for letter in known..self.letters.len() {
            further.push(self.choices(at, letter)?);
            expander.spend(std::mem::take(&mut self.obligations.work))?;
        }
        self.states[at as usize].row.get_or_insert_default().extend(further);
        Ok(())
    }

    fn choices(&mut self, at: u32, letter: usize) -> Result<LetterEdges> {
        let (state, _) = self.states.get_index(at as usize).expect("the state has been reached");
        let alternatives = self.obligations.unfold_all(state, (letter, &self.letters[letter]))?;
        if alternatives.iter().any(|alternative| alternative.next.is_empty()) {
            return Ok(LetterEdges { reaction: Reaction::Forbid, edges: SmallVec::new() });
        }
        let mut edges = SmallVec::<[BuchiEdge; 2]>::new();
        for alternative in alternatives {
            let target = self.number(alternative.next);
            // A run that comes by endlessly often can take each of two edges between the same states in turn.
            match edges.iter_mut().find(|edge| edge.target == target) {
                Some(twin) => twin.postponed &= alternative.postponed,
                None => edges.push(BuchiEdge { target, postponed: alternative.postponed }),
            }
        }
        if edges.is_empty() && self.is_total {
            edges.push(BuchiEdge { target: self.number(vec![FALSE]), postponed: EVERYTHING });
        }
        Ok(LetterEdges {
            reaction: edges.first().map_or(Reaction::Ignore, |edge| Reaction::Become(edge.target)),
            edges,
        })
    }

    /// `None` unless the state is prepared.
    #[inline]
    pub fn row(&self, at: u32) -> Option<BuchiRow<'_>> {
        let (_, &BuchiState { is_sink, ref row, .. }) = self.states.get_index(at as usize)?;
        Some(BuchiRow { at, is_sink, choices: row.as_deref()?, letter_of_event: &self.letter_of_event })
    }

    /// Whether a run is accepted that has come to this state, and has no more events.
    #[inline]
    pub fn accepts_blanks(&self, at: u32) -> bool {
        self.states[at as usize].accepts_blanks
    }

    /// Whether nothing is accepted from this state, so that time need not pass in it.
    #[inline]
    pub fn is_sink(&self, at: u32) -> bool {
        self.states[at as usize].is_sink
    }

    pub(super) fn state_count(&self) -> u32 {
        self.states.len() as u32
    }

    /// For each state so far, its strongly connected component, if a run can stay in that and be accepted.
    pub(super) fn accepting_components(&self) -> Vec<Option<u32>> {
        let edges = |at: u32| self.states[at as usize].row.iter().flatten().flat_map(|choices| &choices.edges);
        let of_state = components(self.states.len(), |at| edges(at).map(|edge| edge.target));
        let mut postponed = vec![EVERYTHING; self.states.len()];
        for (at, &part) in (0..).zip(&of_state) {
            let inner = edges(at).filter(|edge| of_state[edge.target as usize] == part);
            inner.for_each(|edge| postponed[part as usize] &= edge.postponed);
        }
        of_state.into_iter().map(|part| (postponed[part as usize] == 0).then_some(part)).collect()
    }
}

/// The edges of a prepared state.
#[derive(Clone, Copy)]
pub struct BuchiRow<'a> {
    at: u32,
    pub is_sink: bool,
    choices: &'a [LetterEdges],
    letter_of_event: &'a [u32],
}

impl<'a> BuchiRow<'a> {
    #[inline(always)]
    fn choices(self, event: Event) -> Option<&'a LetterEdges> {
        event.is_declared().then(|| &self.choices[self.letter_of_event[event.index()] as usize])
    }

    /// By the first edge. What is no letter leaves the state as it is.
    #[inline(always)]
    pub fn after(self, event: Event) -> Reaction {
        self.choices(event).map_or(Reaction::Become(self.at), |choices| choices.reaction)
    }

    #[inline(always)]
    pub fn edges(self, event: Event) -> &'a [BuchiEdge] {
        self.choices(event).map_or(&[], |choices| &choices.edges)
    }

    /// The targets of the edges after the first.
    #[inline(always)]
    pub fn other_targets(self, event: Event) -> impl Iterator<Item = u32> + 'a {
        self.edges(event).iter().skip(1).map(|edge| edge.target)
    }
}
