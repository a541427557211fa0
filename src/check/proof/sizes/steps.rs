//! The transitions of one process of a system, or of a node of the specification's normal form.

use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::subject::{AdmittedClaim, Evaluated};
use crate::compile::Compiler;
use crate::error::{Error, Result};
use crate::eval::{Evaluator, Families};
use crate::event::Event;
use crate::semantics::{Move, Moves};
use crate::source::Span;
use crate::stack::with_stack;
use crate::term::{Context, Equivalence, Operator, Term, TermId};
use crate::types::identities::Inadmissible;

/// The evaluator's steps that are allowed for the transitions of one state.
const FUEL: u64 = 1 << 26;
/// The states of the specification that one node of its normal form may hold.
const LARGEST_NODE: usize = 1 << 16;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum LocalTerms {
    Process(TermId),
    /// Ascending, and closed under τ.
    Specification(Vec<TermId>),
}

impl LocalTerms {
    pub fn terms(&self) -> &[TermId] {
        match self {
            LocalTerms::Process(term) => std::slice::from_ref(term),
            LocalTerms::Specification(terms) => terms,
        }
    }

    pub fn try_map(&self, mut image: impl FnMut(TermId) -> Result<TermId>) -> Result<LocalTerms> {
        Ok(match self {
            LocalTerms::Process(term) => LocalTerms::Process(image(*term)?),
            LocalTerms::Specification(terms) => LocalTerms::Specification(
                terms.iter().map(|&term| image(term)).process_results(|images| images.sorted().collect())?,
            ),
        })
    }
}

/// A τ is told by the event that was hidden, since that may bring the process new identities.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LocalAction {
    pub event: Event,
    pub is_internal: bool,
}

impl LocalAction {
    pub fn of(step: &Move) -> LocalAction {
        let is_internal = step.event == Event::TAU;
        LocalAction { event: if is_internal { step.cause } else { step.event }, is_internal }
    }
}

/// For each action, its targets in the order of the script.
pub type LocalSteps = IndexMap<LocalAction, Vec<LocalTerms>>;

/// The amounts with which a move can be made, where time passes a unit at a time.
pub fn amounts(moves: &Moves, index: u32) -> std::ops::RangeInclusive<i64> {
    moves.choices(index).unwrap_or(1..=1)
}

pub struct LocalStepper {
    pub compiler: Compiler,
    /// How the implementation is read as a whole, how its processes are, and how the specification is.
    pub whole: Context,
    process: Context,
    specification: Context,
    places: [Span; 2],
    /// Where τ leads from a state of the specification. Most events of a `RUN` come back to the same one.
    after_tau: HashMap<TermId, Vec<TermId>>,
    /// The moves that have been listed.
    pub work: u64,
}

impl LocalStepper {
    /// With the initial states of the specification and of the implementation.
    pub fn new(
        subject: &AdmittedClaim,
        count: usize,
        families: Families,
    ) -> Result<(LocalStepper, LocalTerms, TermId)> {
        let Evaluated { mut compiler, specification, implementation } = subject.evaluate(count, families)?;
        let whole = implementation.context;
        let process = if implementation.timed { whole.at_least(Equivalence::Branching) } else { whole };
        let system = compiler.head_normal_form(implementation.term, whole)?;
        let start = compiler.head_normal_form(specification.term, specification.context)?;
        let places = [subject.specification, subject.implementation];
        let mut stepper = LocalStepper {
            compiler,
            whole,
            process,
            specification: specification.context,
            places,
            after_tau: HashMap::new(),
            work: 0,
        };
        let node = stepper.fuelled(|this| this.closure(vec![start]))?;
        Ok((stepper, node, system))
    }

    pub fn process(&mut self, term: TermId) -> Result<LocalTerms> {
        self.compiler.head_normal_form(term, self.process).map(LocalTerms::Process)
    }

    /// Those by the events that are `wanted`.
    pub fn steps(&mut self, state: &LocalTerms, wanted: impl Fn(&Evaluator, Event) -> bool) -> Result<LocalSteps> {
        self.fuelled(|this| {
            let is_process = matches!(state, LocalTerms::Process(_));
            let (context, mut found) =
                (if is_process { this.process } else { this.specification }, IndexMap::<_, Vec<_>>::new());
            let is_wanted = |evaluator: &Evaluator, action: LocalAction| {
                (is_process || !action.is_internal) && wanted(evaluator, action.event)
            };
            for &term in state.terms() {
                for (action, target) in this.transitions(term, context, is_wanted)? {
                    found.entry(action).or_default().push(target);
                }
            }
            let mut states = |targets: Vec<TermId>| match state {
                LocalTerms::Process(_) => Ok(targets.into_iter().map(LocalTerms::Process).collect()),
                LocalTerms::Specification(_) => this.closure(targets).map(|node| vec![node]),
            };
            found.into_iter().map(|(action, targets)| Ok((action, states(targets)?))).collect()
        })
    }

    fn fuelled<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.compiler.evaluator.set_fuel(Some(FUEL));
        let result = work(self);
        self.compiler.evaluator.set_fuel(None);
        result.map_err(|error| {
            if error == Error::Fuel { Error::Unsupported("one state has too many transitions".into()) } else { error }
        })
    }

    fn closure(&mut self, terms: Vec<TermId>) -> Result<LocalTerms> {
        let (mut reached, mut next) = (IndexSet::<TermId>::from_iter(terms), 0);
        while let Some(&term) = reached.get_index(next) {
            reached.extend(self.after_tau(term)?);
            if reached.len() > LARGEST_NODE {
                let reason = format!("the specification reaches more than {LARGEST_NODE} states with no event");
                return Err(Error::Unsupported(reason.into()));
            }
            next += 1;
        }
        Ok(LocalTerms::Specification(reached.into_iter().sorted().collect()))
    }

    fn after_tau(&mut self, term: TermId) -> Result<&[TermId]> {
        if !self.after_tau.contains_key(&term) {
            let steps = self.transitions(term, self.specification, |_, action| action.is_internal)?;
            if steps.iter().any(|(action, _)| !self.compiler.evaluator.identities_of(action.event).is_empty()) {
                return Err(self.compiler.evaluator.inadmissible(Inadmissible::Hiding, self.places[0]));
            }
            self.after_tau.insert(term, steps.into_iter().map(|(_, target)| target).collect());
        }
        self.work += 1;
        Ok(&self.after_tau[&term])
    }

    fn transitions(
        &mut self,
        term: TermId,
        context: Context,
        wanted: impl Fn(&Evaluator, LocalAction) -> bool,
    ) -> Result<Vec<(LocalAction, TermId)>> {
        self.check_operators(term)?;
        let (mut moves, mut found) = (Moves::default(), Vec::new());
        self.compiler.moves(term, context, &mut moves).map_err(perhaps_unreachable)?;
        self.work += moves.indices().len() as u64;
        for (index, step) in moves.iter() {
            let action = LocalAction::of(step);
            for amount in wanted(&self.compiler.evaluator, action).then(|| amounts(&moves, index)).into_iter().flatten()
            {
                self.compiler.spend(1)?;
                found.push((action, self.compiler.target(&moves, index, amount, context)?));
            }
        }
        Ok(found)
    }

    /// What `URGENT` does depends on whether an event with new identities is possible, and so on which exist.
    fn check_operators(&self, term: TermId) -> Result<()> {
        let evaluator = &self.compiler.evaluator;
        match evaluator.term(term) {
            Term::Operator(Operator::Urgent(..), _) => {
                Err(evaluator.inadmissible(Inadmissible::Urgency, self.places[1]))
            }
            Term::Operator(operator, operands) => {
                let mut active = operands[..operator.active(operands.len())].iter();
                with_stack(|| active.try_for_each(|&operand| self.check_operators(operand)))
            }
            _ => evaluator.family_at(term).map_or(Ok(()), |family| Err(family.misplaced.clone())),
        }
    }
}

/// A view may be that of no real state, so an error there is not the script's.
fn perhaps_unreachable(error: Error) -> Error {
    let Error::Script(diagnostic) = &error else { return error };
    Error::Unsupported(format!("the views cannot rule out an error: {}", diagnostic.message).into())
}
