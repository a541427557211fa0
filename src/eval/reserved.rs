//! Identities that can be told from other integers, and so renamed wherever they are stored.
//!
//! `{c..N}` is evaluated as its pinned values and some integers from a reserved range, far above any other number.
//! They are counted here from 0. This has a meaning only for a script that has been [admitted](crate::types::identities).

use hashbrown::HashMap;
use itertools::Itertools;

use super::Evaluator;
use super::code::{Ir, Statements};
use super::error::{EvalError, Fallible};
use super::generator::Order;
use super::process::{Collected, Many};
use super::set;
use super::value::Value;
use crate::error::Error;
use crate::event::Event;
use crate::names::DefinitionId;
use crate::source::Span;
use crate::stack::with_stack;
use crate::syntax::{ChainOperator, ReplicatedOperator, StatementOf};
use crate::term::{EventSet, Term, TermId};
use crate::types::identities::{Inadmissible, NUMBER_LIMIT};

pub(super) const FIRST_RESERVED: i64 = 2 * NUMBER_LIMIT;

#[derive(Clone, Copy)]
pub struct Reservation {
    /// The definition of `N`.
    pub size: DefinitionId,
    /// The greatest pinned value.
    pub pinned: i64,
    /// The number of other identities, at least 1.
    pub count: usize,
    pub families: Families,
}

/// What a replicated parallel operator over the identities is evaluated to.
#[derive(Clone, Copy)]
pub enum Families {
    /// The mark of a [`Family`].
    Marked,
    /// Its ordinary term.
    Expanded,
}

pub(super) struct ReservedRange {
    pub reservation: Reservation,
    families: HashMap<TermId, Family>,
}

/// A replicated parallel operator over the identities. Its term only marks its place, and to step that is an error.
#[derive(Clone)]
pub struct Family {
    /// The events in which all take part, unless they have alphabets.
    pub shared: Option<EventSet>,
    /// Ascending by identity. There are none unless each identity that is not pinned has one.
    pub members: Vec<FamilyMember>,
    /// The error of its being anywhere but at the top of a process.
    pub misplaced: Error,
}

#[derive(Clone, Copy)]
pub struct FamilyMember {
    /// `None` if it is pinned.
    pub identity: Option<usize>,
    pub process: TermId,
    pub alphabet: Option<EventSet>,
}

pub(super) fn as_reserved(value: i64) -> Option<usize> {
    (value >= FIRST_RESERVED).then(|| (value - FIRST_RESERVED) as usize)
}

/// Some text with each reserved integer shown as `i1`, `i2` and so on.
pub fn name_reserved(text: &str) -> String {
    let runs = text.chars().chunk_by(char::is_ascii_digit);
    let name = |run: String| run.parse().ok().and_then(as_reserved).map_or(run, |index| format!("i{}", index + 1));
    runs.into_iter().map(|(_, run)| name(run.collect())).collect()
}

impl Evaluator {
    /// Nothing may have been evaluated yet.
    pub fn reserve_identities(&mut self, reservation: Reservation) {
        self.reserved = Some(ReservedRange { reservation, families: HashMap::new() });
        self.bind_integer(reservation.size, FIRST_RESERVED + reservation.count as i64 - 1);
    }

    pub fn family_at(&self, term: TermId) -> Option<&Family> {
        self.reserved.as_ref()?.families.get(&term)
    }

    /// The error of a use of identities that admission could not see.
    pub fn inadmissible(&self, reason: Inadmissible, span: Span) -> Error {
        let size = self.reserved.as_ref().map_or("", |range| &self.program[range.reservation.size].name);
        reason.diagnostic(size, span).into()
    }

    /// The identities of an event that are not pinned, ascending.
    pub fn identities_of(&self, event: Event) -> Vec<usize> {
        let mut found = Vec::new();
        if event.is_declared() {
            self.find_identities(&Value::Dot(self.dots.of_event(event)), &mut found);
        }
        found.into_iter().sorted().dedup().collect()
    }

    fn find_identities(&self, value: &Value, found: &mut Vec<usize>) {
        match value {
            Value::Int(number) => found.extend(as_reserved(*number)),
            Value::Dot(id) => self.find_in_all(self.fields_of(*id).iter(), found),
            Value::Tuple(row) => self.find_in_all(row.items.iter(), found),
            // Admission keeps identities out of any other value in an event, or in the set of a family.
            _ => {}
        }
    }

    fn find_in_all<'a>(&self, values: impl Iterator<Item = &'a Value>, found: &mut Vec<usize>) {
        with_stack(|| values.for_each(|value| self.find_identities(value, found)));
    }

    /// `{first..last}`
    pub(super) fn closed_range(&self, first: i64, last: i64) -> Value {
        match &self.reserved {
            Some(range) if last >= FIRST_RESERVED => {
                let ranges = [(first, range.reservation.pinned), (FIRST_RESERVED, last)];
                set::from_ranges(ranges.into_iter().filter(|(first, last)| first <= last))
            }
            _ => set::range(first, last),
        }
    }

    #[inline(never)]
    pub(super) fn run_unreserved(&mut self, arithmetic: &Ir) -> Fallible<Value> {
        self.int(arithmetic).and_then(|number| self.unreserved(number))
    }

    pub(super) fn unreserved(&self, number: i64) -> Fallible<Value> {
        if number >= NUMBER_LIMIT && self.reserved.is_some() {
            return Err(EvalError::script("a proof for any number of processes needs numbers to stay below 2^61"));
        }
        Ok(Value::Int(number))
    }

    /// The term that marks the place of a replicated operator, if it is a family.
    pub(super) fn family(
        &mut self,
        operator: &Many,
        statements: &Statements,
        collected: &Collected,
        span: Span,
    ) -> Fallible<Option<TermId>> {
        use ReplicatedOperator::{Alphabetised, Chain, Parallel};
        let (Chain(ChainOperator::Interleave) | Parallel(_) | Alphabetised(_), [StatementOf::Generator(_, source)]) =
            (operator, &statements[..])
        else {
            return Ok(None);
        };
        let Some(ReservedRange { reservation: Reservation { count, families: Families::Marked, .. }, .. }) =
            self.reserved
        else {
            return Ok(None);
        };
        let drawn = self.draw(source, Order::Script)?.collect_vec();
        let mut held = Vec::new();
        drawn.iter().for_each(|value| self.find_identities(value, &mut held));
        if held.is_empty() {
            return Ok(None);
        }
        let identity = |value: &Value| if let Value::Int(number) = *value { as_reserved(number) } else { None };
        let member = |(index, (value, &process)): (usize, (&Value, &TermId))| FamilyMember {
            identity: identity(value),
            process,
            alphabet: collected.alphabets.get(index).copied(),
        };
        let is_whole = drawn.iter().filter_map(identity).count() == count && drawn.len() == collected.operands.len();
        let reason = if is_whole { Inadmissible::Placement } else { Inadmissible::PartialFamily };
        let misplaced = self.inadmissible(reason, span);
        let members = drawn.iter().zip(&collected.operands).enumerate().filter(|_| is_whole).map(member).collect();
        let shared = if let Parallel(set) = operator { Some(self.eval_events(set)?) } else { None };
        let error = self.error_term(misplaced.clone());
        let term = self.append_terms(std::iter::once::<Term>(self.term(error).clone()));
        if let Some(range) = &mut self.reserved {
            range.families.insert(term, Family { shared, members, misplaced });
        }
        Ok(Some(term))
    }
}
