//! The states of single processes as the search for views sees them: shapes, with slots for identities.
//!
//! A shape is a term whose identities have been moved, in order, to places with room in every gap for all those of an
//! event. Its ordinary transitions then show every way in which an event can lie among them, at any size.

use std::rc::Rc;

use hashbrown::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;

use super::composition::Composition;
use super::renaming::Renamer;
use super::steps::{LocalAction, LocalStepper, LocalTerms};
use super::subject::AdmittedClaim;
use crate::engine::views::{
    Components, EventKind, Identities, Identity, InitialStates, MOST_IDENTITIES, Owner, SPACING, ShapeId, ShapeMoves,
    ShapeTarget, ShapedState, ViewRule, place_of,
};
use crate::error::{Error, Result};
use crate::eval::{Evaluator, Families};
use crate::event::Event;
use crate::semantics::Moves;
use crate::types::identities::Inadmissible;

/// To find the shape of a new state costs about as much as this many steps of the search.
const SHAPING_WORK: u64 = 16;

pub struct Shapes {
    pub composition: Composition,
    pub initial: InitialStates,
    /// The most identities that a shape may hold.
    pub room: usize,
    /// Whether a state has been met that holds more.
    pub is_outgrown: bool,
    /// One more than the identities in a gap.
    stride: usize,
    stepper: LocalStepper,
    renamer: Renamer,
    /// Each with the number of its identities.
    shapes: IndexSet<(LocalTerms, usize)>,
    moves: HashMap<ShapeId, Rc<ShapeMoves>>,
    /// Each has the first identities.
    kinds: IndexSet<LocalAction>,
}

impl Shapes {
    pub fn new(subject: &AdmittedClaim, room: usize) -> Result<Shapes> {
        if subject.width > MOST_IDENTITIES {
            return Err(Error::Unsupported(format!("an event holds more than {MOST_IDENTITIES} identities").into()));
        }
        let stride = subject.width.max(1) + 1;
        let count = room * stride + stride - 1;
        let (mut stepper, node, system) = LocalStepper::new(subject, count, Families::Marked)?;
        let Some(composition) = Composition::of(&stepper.compiler.evaluator, system) else {
            // If an error stands in the family's place, or the family is active elsewhere, this says where.
            stepper.compiler.moves(system, stepper.whole, &mut Moves::default())?;
            return Err(stepper.compiler.evaluator.inadmissible(Inadmissible::NoFamily, subject.implementation));
        };
        let member = ShapedState { shape: ShapeId(0), owner: Owner::NONE, held: Identities::default() };
        let initial = InitialStates { fixed: Vec::new(), pinned: Vec::new(), member };
        let (renamer, (shapes, moves, kinds)) = (Renamer::new(count), Default::default());
        let mut this =
            Shapes { composition, initial, room, is_outgrown: false, stride, stepper, renamer, shapes, moves, kinds };
        this.initial = this.initial_states(&node)?;
        Ok(this)
    }

    fn initial_states(&mut self, node: &LocalTerms) -> Result<InitialStates> {
        let mut fixed = vec![self.initial_state(node, Owner::NONE, &[])?];
        for term in self.composition.fixed.clone() {
            fixed.push(self.initial_state(&LocalTerms::Process(term), Owner::NONE, &[])?);
        }
        let (members, mut pinned) = (self.composition.family.members.clone(), Vec::new());
        for member in members.iter().filter(|member| member.identity.is_none()) {
            let start = self.stepper.process(member.process)?;
            pinned.push(self.initial_state(&start, Owner::pinned(pinned.len()), &[])?);
        }
        let start = self.stepper.process(members[pinned.len()].process)?;
        Ok(InitialStates { fixed, pinned, member: self.initial_state(&start, Owner::of(SPACING), &[0])? })
    }

    fn initial_state(&mut self, start: &LocalTerms, owner: Owner, given: &[usize]) -> Result<ShapedState> {
        let (shape, support) = self.shape(start, given)?;
        Ok(ShapedState { shape, owner, held: support.iter().map(|_| SPACING).collect() })
    }

    fn slots(&self, count: usize) -> Vec<usize> {
        (1..=count).map(|slot| slot * self.stride - 1).collect()
    }

    /// The shape of a state that has been `given` some identities, and those of them that it holds.
    fn shape(&mut self, state: &LocalTerms, given: &[usize]) -> Result<(ShapeId, Vec<usize>)> {
        let (evaluator, mut support) = (&mut self.stepper.compiler.evaluator, Vec::new());
        for &term in state.terms() {
            support.extend(self.renamer.support(evaluator, term, given)?);
        }
        let support = support.into_iter().sorted().dedup().collect_vec();
        if support.len() > self.room {
            self.is_outgrown = true;
            return Err(Error::Unsupported(format!("one state holds more than {} identities", self.room).into()));
        }
        let (slots, evaluator) = (self.slots(support.len()), &mut self.stepper.compiler.evaluator);
        let shape = state.try_map(|term| self.renamer.term(evaluator, term, &support, &slots))?;
        self.stepper.work += SHAPING_WORK;
        Ok((ShapeId(self.shapes.insert_full((shape, support.len())).0 as u32), support))
    }

    fn find_moves(&mut self, shape: ShapeId) -> Result<ShapeMoves> {
        let (state, count) = self.shapes[shape.index()].clone();
        let (slots, mut moves) = (self.slots(count), ShapeMoves::default());
        // Of the events that lie alike, one is enough: that whose new identities come first in their gaps.
        let is_first = |evaluator: &Evaluator, event| {
            let identities = evaluator.identities_of(event);
            let is_taken = |identity| slots.contains(&identity) || identities.contains(&identity);
            identities.iter().all(|&identity| identity == 0 || slots.contains(&identity) || is_taken(identity - 1))
        };
        for (action, targets) in self.stepper.steps(&state, is_first)? {
            let (event, identities) = self.renamer.event(&mut self.stepper.compiler.evaluator, action.event)?;
            assert!(identities.len() < self.stride, "admission bounds the identities of an event");
            let kind = EventKind(self.kinds.insert_full(LocalAction { event, ..action }).0 as u32);
            let places = identities.iter().map(|identity| place_of(identity, &slots)).collect();
            let sources = [&slots[..], &identities].concat();
            let targets = targets.iter().map(|target| self.target(target, &sources)).try_collect()?;
            moves.0.insert((kind, places), targets);
        }
        Ok(moves)
    }

    fn target(&mut self, state: &LocalTerms, sources: &[usize]) -> Result<ShapeTarget> {
        let (shape, support) = self.shape(state, &sources.iter().copied().sorted().dedup().collect_vec())?;
        let number = |identity: &usize| 1 + sources.iter().take_while(|&source| source != identity).count() as Identity;
        Ok(ShapeTarget { shape, sources: support.iter().map(number).collect() })
    }

    /// Each kind of event by its name, and by whether it is hidden within a process.
    pub fn kinds_by_name(&self) -> HashMap<(String, bool), EventKind> {
        let name =
            |action: &LocalAction| (self.stepper.compiler.evaluator.event_name(action.event), action.is_internal);
        self.kinds.iter().map(name).zip((0..).map(EventKind)).collect()
    }

    pub fn describe(&self, kind: EventKind) -> String {
        self.stepper.compiler.evaluator.event_name(self.kinds[kind.index()].event)
    }
}

impl Components for Shapes {
    fn moves(&mut self, shape: ShapeId) -> Result<Rc<ShapeMoves>> {
        if !self.moves.contains_key(&shape) {
            let moves = self.find_moves(shape)?;
            self.moves.insert(shape, moves.into());
        }
        Ok(self.moves[&shape].clone())
    }

    fn rules(&mut self, kind: EventKind) -> Result<Rc<[ViewRule]>> {
        let (LocalAction { event, is_internal }, compiler) = (self.kinds[kind.index()], &mut self.stepper.compiler);
        let named = compiler.evaluator.identities_of(event).len();
        Ok(self.composition.rules(compiler, if is_internal { Event::TAU } else { event }, named)?.into())
    }

    fn work(&self) -> u64 {
        self.stepper.work
    }
}
