//! All that an engine may ask of the script: models, their rows on demand, and facts about sets of events.

use std::rc::Rc;

use super::clocks::TimedProcess;
use super::{Compiler, Explorer, ModelSource};
use crate::error::Result;
use crate::event::{AtomId, Event, EventParts, PositionId};
use crate::limits::Limits;
use crate::lts::Edge;
use crate::machine::Machine;
use crate::model::{Expiries, LeafId, Model};
use crate::names::ExprId;
use crate::polyhedra::LinearForm;
use crate::term::{Context, EventSet, Term, TermId, Tock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Untimed,
    /// It mentions `tock` or a `Timed` section.
    Tock,
    Timed,
}

/// A process of an assertion, before it is compiled.
#[derive(Clone, Copy)]
pub struct Side {
    pub written: TermId,
    /// `written`, under what the check puts around it. Not head-normal.
    pub term: TermId,
    pub context: Context,
    pub style: Style,
    /// The event by which a tock-style side counts time.
    pub tock: Tock,
    /// Whether the check reads it as timed, and so has put it under maximal progress.
    pub timed: bool,
    pub has_timed_prefix: bool,
    /// Whether it uses priority, or the assertion puts it under one.
    pub has_priority: bool,
}

/// It is used on one thread. Threads of a search put aside the states that need it.
pub struct Expander<'a>(&'a mut Compiler);

impl<'a> Expander<'a> {
    pub fn new(compiler: &'a mut Compiler) -> Self {
        Expander(compiler)
    }

    /// The model of a process, in which a unit of time is one more event.
    pub fn model(&mut self, side: Side) -> Result<(Model, ModelSource)> {
        let term = self.0.head_normal_form(side.term, side.context)?;
        self.0.model(term, side.context)
    }

    /// The same for a reduction that needs whole leaves, so that even a large buffer is expanded if it can be.
    pub fn analysable_model(&mut self, side: Side) -> Result<(Model, ModelSource)> {
        let usual = std::mem::replace(&mut self.0.thresholds.buffer_contents, u64::MAX);
        let model = self.model(side);
        self.0.thresholds.buffer_contents = usual;
        model
    }

    /// The model of a process with a clock for each timer. A monitor may make the events of `urgent` so.
    pub fn clocked_model(
        &mut self,
        side: Side,
        expiries: Expiries,
        urgent: Option<EventSet>,
    ) -> Result<(Model, ModelSource)> {
        self.0.clocked_model(side, expiries, urgent)
    }

    /// In the models with clocks that are made from now on, a τ that may start a delay which makes no sense is a move
    /// of its own. A search can then drop it and lose nothing else.
    pub fn expect_dead_ends(&mut self) {
        self.0.broken_delays_are_dead_ends = true;
    }

    /// Whether a tock-style side hides its tocks. It fails as unsupported unless the side has a form that clocks can run.
    pub fn hides_tocks(&mut self, side: Side) -> Result<bool> {
        TimedProcess::new(self.0, side)?.hides_tocks(self.0)
    }

    /// See [`Semantics::split_elapsed`](crate::semantics::Semantics::split_elapsed).
    pub fn split_elapsed(&mut self, prefix: ExprId, at: Option<i64>) -> Result<bool> {
        self.0.split_elapsed(prefix, at)
    }

    /// What a bound of a timer or of a response stands for, where delays are open.
    pub fn delay_form(&self, delay: i64) -> LinearForm {
        self.0.evaluator.delay_form(delay)
    }

    /// Makes `state` ready. This is where an evaluation error shows that it has been reached.
    /// Afterwards the caller must ask [`Machine::fits`], unless the machine has ample room.
    pub fn prepare(&mut self, source: &mut ModelSource, machine: &mut Machine, state: &[u64]) -> Result<()> {
        let missing: smallvec::SmallVec<[_; 4]> = machine.missing_rows(state).collect();
        for (leaf, at) in missing {
            machine.extend(leaf, |model| self.0.expand(source, model, leaf, at))?;
        }
        for edges in machine.missing_edges(state) {
            machine.extend(edges.0, |model| self.0.add_input_edges(source, model, edges))?;
        }
        Ok(())
    }

    /// Says which states will be prepared next, so that their rows come sooner. It looks at the first
    /// [`AHEAD`](super::AHEAD).
    pub fn look_ahead<'s>(
        &mut self,
        source: &mut ModelSource,
        machine: &Machine,
        states: impl Iterator<Item = &'s [u64]>,
    ) {
        self.0.look_ahead(source, machine, states);
    }

    /// Gives one state of a leaf its whole row, with no input left symbolic. The caller must then ask as after
    /// [`Expander::prepare`].
    pub fn list_row(
        &mut self,
        source: &mut ModelSource,
        machine: &mut Machine,
        leaf: LeafId,
        state: u32,
    ) -> Result<()> {
        let table = &machine.model.network[leaf].table;
        if table.is_expanded(state) && !table.has_inputs_in(state) {
            return Ok(());
        }
        machine.extend(leaf, |model| self.0.add_whole_row(source, model, leaf, state))
    }

    /// Leaves a sentence for the outcome, should a limit end the search.
    pub fn note_for_limit(&mut self, note: String) {
        self.0.note_for_limit = Some(note);
    }

    /// Says that a search has been dropped for a limit, though the check goes on.
    pub fn note_limit(&mut self) {
        self.0.has_met_limit = true;
    }

    pub fn event_parts(&mut self, event: Event) -> Result<EventParts> {
        self.0.evaluator.event_parts(event)
    }

    pub fn event_name(&self, event: Event) -> String {
        self.0.evaluator.event_name(event)
    }

    pub fn atom_names(&self, atoms: &[AtomId]) -> Vec<String> {
        self.0.evaluator.atom_names(atoms)
    }

    pub fn channel_of_position(&self, position: PositionId) -> &str {
        self.0.evaluator.channel_of_position(position)
    }

    /// The words for a component that starts as `term`, with the place of its definition if that is known.
    pub fn component_name(&self, term: TermId) -> String {
        let (evaluator, term) = (&self.0.evaluator, self.0.call_of(term).unwrap_or(term));
        let name = evaluator.call_name(term).unwrap_or_else(|| evaluator.show_term(term, &mut |_| None));
        let place = self.0.sources.as_ref().zip(evaluator.definition_span(term));
        format!("`{name}`{}", place.map_or(String::new(), |(sources, span)| format!(" ({})", sources.describe(span))))
    }

    /// The words for the state of a component.
    pub fn state_name(&self, term: TermId) -> String {
        self.0.evaluator.show_term(self.0.call_of(term).unwrap_or(term), &mut |_| None)
    }

    /// Frees the rows that seem to be used only once, by a search that has expanded so many `states`.
    /// The states that have them are no longer ready.
    pub fn evict(&mut self, source: &mut ModelSource, machine: &mut Machine, states: u64) {
        self.0.evict(source, machine, states);
    }

    /// Undoes all evictions. Those rows have been made once, so a ration does not stop it.
    pub fn restore(&mut self, source: &mut ModelSource, machine: &mut Machine) -> Result<()> {
        self.0.unrationed(|compiler| compiler.restore(source, &mut machine.model))
    }

    /// Computes the compressions with which a side begins.
    pub fn unfold(&mut self, side: Side) -> Result<()> {
        self.0.head_normal_form(side.term, side.context).map(drop)
    }

    /// Does `work`, in which compressions that keep the meaning are charged to `allowance`. When that is spent they fail
    /// with [`Error::Postponed`](crate::error::Error::Postponed).
    pub fn compressing_within<T>(&mut self, allowance: &mut i64, work: impl FnOnce(&mut Expander) -> T) -> T {
        self.0.postponed.allowance = Some(*allowance);
        let result = work(self);
        *allowance = self.0.postponed.allowance.take().unwrap_or(0);
        result
    }

    /// Leaves what has been expanded on demand for later assertions.
    pub fn share_tables(&mut self, model: &Model) {
        for leaf in model.network.leaves.iter().filter(|leaf| !leaf.table.is_closed() && !leaf.table.has_inputs()) {
            self.0.tables.insert((leaf.term, leaf.table.context), leaf.table.clone());
        }
    }

    pub fn explorer(&mut self, side: Side) -> Result<Explorer> {
        let term = self.0.head_normal_form(side.term, side.context)?;
        Explorer::new(self.0, term, side.context)
    }

    /// Appends the edges of a state.
    pub fn edges(&mut self, explorer: &mut Explorer, state: u32, edges: &mut Vec<Edge>) -> Result<()> {
        explorer.edges(self.0, state, edges)
    }

    /// Calls `take` with each of `states` in turn and its edges, which it must remove. It may use the threads.
    pub fn edges_of_each(
        &mut self,
        explorer: &mut Explorer,
        states: &[u32],
        mut take: impl FnMut(u32, &mut Vec<Edge>),
    ) -> Result<()> {
        states.chunks(explorer.batch_size()).try_for_each(|batch| explorer.edges_of_each(self.0, batch, &mut take))
    }

    /// The set of a process that is `CHAOS`, or else `RUN` if `or_run`.
    pub fn chaos_of(&mut self, side: Side, or_run: bool) -> Result<Option<EventSet>> {
        let term = self.0.head_normal_form(side.term, side.context)?;
        Ok(match *self.0.evaluator.term(term) {
            Term::Chaos(set) => Some(set),
            Term::Run(set) => or_run.then_some(set),
            _ => None,
        })
    }

    pub fn contains(&mut self, set: EventSet, event: Event) -> Result<bool> {
        self.0.evaluator.contains(set, event)
    }

    /// The events of a set that is known to have no more than `most`.
    pub fn members(&mut self, set: EventSet, most: usize) -> Result<Option<Rc<[Event]>>> {
        let is_small = self.0.evaluator.size_hint(set).is_some_and(|size| size <= most);
        is_small.then(|| self.0.evaluator.members(set)).transpose()
    }

    pub fn limits(&self) -> &Limits {
        self.0.evaluator.limits()
    }

    pub fn thresholds(&self) -> crate::thresholds::Thresholds {
        self.0.thresholds
    }

    /// Charges `work` to any ration, and polls the limits.
    pub fn spend(&mut self, work: usize) -> Result<()> {
        self.0.spend(work)
    }

    /// See [`Compiler::rationed`].
    pub fn rationed<T>(&mut self, fuel: u64, work: impl FnOnce(&mut Expander) -> T) -> T {
        self.0.rationed(fuel, |compiler| work(&mut Expander(compiler)))
    }
}
