//! The lazy evaluator of CSP_M. Evaluating a process ends in a [`Term`], to which the semantics gives transitions.
//!
//! Expressions are compiled to slots when first run. Arguments, local values and the parts of tuples and sequences
//! are delayed; what a term holds is evaluated, since it identifies a state, but an error there waits to be used.

mod ahead;
mod atoms;
mod builtin;
mod call;
mod code;
mod compare;
mod compile;
mod dot;
mod elapsed;
mod error;
mod events;
mod field;
mod generator;
mod identity;
mod input;
mod linear;
mod map;
mod menu;
mod normal_form;
mod open;
mod pattern;
mod permute;
mod persistent;
mod process;
mod recent;
mod relation;
mod reserved;
mod run;
mod scalar;
mod sequence;
mod set;
mod show;
mod store;
mod terms;
#[cfg(test)]
mod tests;
mod thunk;
mod unchecked;
mod value;
mod word_lists;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;

pub use self::builtin::buffer::OpenBuffer;
use self::code::CodeFor;
use self::error::{EvalError, Fallible};
pub use self::input::{InputId, Listing, SymbolicInputs};
pub use self::menu::Offer;
pub use self::permute::Permutation;
pub use self::reserved::{Families, Family, Reservation, name_reserved};
use self::value::Value;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::limits::{Limit, Limits};
use crate::names::{DefinitionId, ExprId, Program};
use crate::source::Span;
use crate::term::{Closure, EventSet, Term, TermId};
use crate::types::Types;

type IndexMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;
type IndexSet<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// The number of steps between two polls of the limits. One step may compare two long values.
const POLL_INTERVAL: u64 = 256;

/// No more values than this are sorted without a watch on the limits, which would cost as much as the sort.
const FEW_VALUES: usize = 32;

/// When a marked process passes its marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkerPlace {
    Start,
    /// Only for a `WAIT` or a `WAIT_BETWEEN`.
    Expiry,
}

#[derive(Default)]
pub struct Evaluator {
    program: Arc<Program>,
    types: Arc<Types>,
    limits: Limits,
    /// The steps left until the next poll. They have already been taken out of `fuel`.
    steps: i64,
    fuel: Option<u64>,
    /// The frames of the calls in progress. The one in hand starts at `base`.
    stack: Vec<Value>,
    base: usize,
    depth: u32,
    /// The number of integers that have been drawn from ranges with no end.
    open_draws: u64,
    captures: compile::Captures,
    menu_fits: HashMap<ExprId, compile::MenuFit>,
    /// The processes whose terms carry a marker, for coverage. They are set before anything is evaluated.
    pub marked: HashMap<ExprId, MarkerPlace>,
    /// The constants that have another value than the script gives them, which a state must not show.
    bound_integers: HashMap<DefinitionId, i64>,
    codes: code::Codes,
    shared: HashMap<Closure, Value>,
    /// Those that are still to be interned.
    waiting: Vec<store::Continuation>,
    ahead: ahead::MenusAhead,
    inputs: input::Inputs,
    atoms: atoms::Atoms,
    store: store::Interner,
    dots: dot::Dots,
    outside: unchecked::Outside,
    declarations: field::Declarations,
    all_events: Option<Value>,
    event_sets: events::EventSets,
    relations: relation::Relations,
    transposes: HashMap<Value, Value>,
    listed_maps: RefCell<HashMap<Value, Rc<[Value]>>>,
    errors: IndexSet<Error>,
    open: Option<Box<linear::OpenDelays>>,
    /// It is there once some value has stood for several.
    process_guard: Option<open::ProcessGuard>,
    reserved: Option<reserved::ReservedRange>,
}

impl Evaluator {
    pub fn new(program: Arc<Program>, types: Arc<Types>) -> Evaluator {
        let mut evaluator = Evaluator { program, types, ..Default::default() };
        evaluator.dots.declare(&evaluator.program);
        evaluator.intern(Term::Terminated);
        evaluator
    }

    /// Goes on with a program that has been appended to, so that a test can compare the ids of separate expressions.
    #[cfg(test)]
    pub fn set_program(&mut self, program: Arc<Program>, types: Arc<Types>) {
        self.dots.declare(&program);
        (self.program, self.types, self.all_events) = (program, types, None);
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
        // What an earlier query has printed is part of no error to come.
        self.process_guard.iter().for_each(|guard| guard.printed.set(None));
    }

    /// Allows about this many more steps before failing with [`Error::Fuel`], and gives what was left before.
    pub fn set_fuel(&mut self, fuel: Option<u64>) -> Option<u64> {
        let left = std::mem::replace(&mut self.fuel, fuel).map(|left| left.saturating_add_signed(self.steps));
        if left.is_some() || fuel.is_some() {
            self.steps = 0;
        }
        left
    }

    /// Gives a top-level constant another value. Nothing may have been evaluated yet.
    fn bind_constant(&mut self, constant: DefinitionId, value: Value) {
        let code = self.code(CodeFor::Definition(constant));
        self.codes[code].constant = Some(value);
    }

    /// As if the script defined `constant` as `value`. Nothing may have been evaluated yet.
    pub fn bind_integer(&mut self, constant: DefinitionId, value: i64) {
        self.bound_integers.insert(constant, value);
        self.bind_constant(constant, Value::Int(value));
    }

    pub fn process(&mut self, expr: ExprId) -> Result<TermId> {
        self.evaluate(expr, Self::as_process)
    }

    pub fn event_set(&mut self, expr: ExprId) -> Result<EventSet> {
        self.evaluate(expr, |this, value| this.as_event_set(value, Some(this.program[expr].span)))
    }

    /// The events that complete an event with fields missing, or any in a set of them.
    pub fn completions(&mut self, expr: ExprId) -> Result<EventSet> {
        self.evaluate(expr, |this, value| this.as_completions(value, this.program[expr].span))
    }

    /// As [`Evaluator::completions`], once for each member of a set of sets, and otherwise once for the whole.
    pub fn completions_of_each(&mut self, expr: ExprId) -> Result<Vec<EventSet>> {
        self.evaluate(expr, |this, value| {
            let members = if value.is_set_of_sets() { this.ordered(value)?.collect() } else { vec![value.clone()] };
            members.iter().map(|member| this.as_completions(member, this.program[expr].span)).collect()
        })
    }

    #[cfg(test)]
    pub fn event(&mut self, expr: ExprId) -> Result<Event> {
        self.evaluate(expr, Self::as_event)
    }

    /// A sequence of events.
    pub fn trace(&mut self, expr: ExprId) -> Result<Vec<Event>> {
        self.evaluate(expr, |this, value| {
            this.elements(value)?
                .iter()
                .map(|event| this.force(event).and_then(|event| this.as_event(&event)))
                .collect()
        })
    }

    pub fn integer(&mut self, expr: ExprId) -> Result<i64> {
        self.evaluate(expr, |this, value| this.as_int(value))
    }

    pub fn boolean(&mut self, expr: ExprId) -> Result<bool> {
        self.evaluate(expr, |this, value| this.as_bool(value))
    }

    /// The value as CSP_M. A named process is shown by its definition.
    pub fn show(&mut self, expr: ExprId) -> Result<String> {
        self.evaluate(expr, |this, value| match value {
            Value::Process(term) => Ok(this.definition_text(*term)?),
            _ => this.full_text(value),
        })
    }

    fn evaluate<T>(&mut self, expr: ExprId, read: impl FnOnce(&mut Self, &Value) -> Fallible<T>) -> Result<T> {
        let result = self.evaluate_closed(CodeFor::Expression(expr)).and_then(|value| read(self, &value));
        Ok(result.map_err(|fault| fault.at(self.program[expr].span))?)
    }

    /// The body of a [`Term::Call`], which may be another call.
    pub fn unfold(&mut self, call: TermId) -> Result<TermId> {
        let Term::Call(closure) = self.term(call).clone() else { unreachable!("only a call can be unfolded") };
        let (body, base) = (self.body(closure.code), self.push_inputs(&closure));
        let result = self.enter(closure.code, base, &body, Self::eval).and_then(|value| self.as_process(&value));
        Ok(result.map_err(|fault| fault.at(self.code_span(closure.code)))?)
    }

    /// Where a call or a menu is defined.
    pub fn definition_span(&self, term: TermId) -> Option<Span> {
        match self.term(term) {
            Term::Call(closure) | Term::Menu(closure, _) | Term::TimedMenu(closure, ..) => {
                Some(self.code_span(closure.code))
            }
            _ => None,
        }
    }

    /// Counts steps of work. If that reaches a limit, the message names `growing` as the cause.
    #[inline]
    fn spend(&mut self, steps: usize, growing: &'static str) -> Fallible<()> {
        self.steps = self.steps.saturating_sub_unsigned(steps as u64);
        if self.steps < 0 { self.poll(growing) } else { Ok(()) }
    }

    /// Checks that the limits allow making this many values.
    fn reserve(&mut self, values: usize, growing: &'static str) -> Fallible<()> {
        self.spend(values, growing)?;
        self.limits.reserve(values.saturating_mul(size_of::<Value>())).map_err(|limit| EvalError::limit(limit, growing))
    }

    /// Sorts, compares or prints about `count` values, which cannot fail except at a limit.
    fn watched<T>(&self, count: usize, growing: &'static str, work: impl FnOnce() -> T) -> Fallible<T> {
        if count <= FEW_VALUES {
            return Ok(work());
        }
        self.limits.watch(work).map_err(|stopped| EvalError::limit(stopped.limit, growing))
    }

    #[cold]
    fn poll(&mut self, growing: &'static str) -> Fallible<()> {
        let (overdrawn, mut granted) = (std::mem::take(&mut self.steps).unsigned_abs(), POLL_INTERVAL);
        if let Some(fuel) = &mut self.fuel {
            let left = std::mem::take(fuel).checked_sub(overdrawn).ok_or(Error::Fuel)?;
            granted = granted.min(left);
            *fuel = left - granted;
        }
        self.steps = granted as i64;
        let full = self.store.is_nearly_full() || self.dots.is_nearly_full();
        if full { Err(Limit::Capacity) } else { self.limits.poll() }.map_err(|limit| EvalError::limit(limit, growing))
    }
}
