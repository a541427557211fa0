//! `BUFFER`, `WEAK_BUFFER` and `SIGNAL_BUFFER`: queues that take the first event of a pair and later give the second.

use itertools::Itertools;

use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::eval::code::{CodeFor, Invocation};
use crate::eval::elapsed::RangeOrigin;
use crate::eval::error::{EvalError, Fallible};
use crate::eval::value::{Items, Value};
use crate::eval::{Evaluator, Listing, Offer};
use crate::event::Event;
use crate::names::{DefinitionId, ExprId};
use crate::source::Span;
use crate::term::{Closure, Term, TermId};

/// A `BUFFER` whose capacity is left open. It has no transitions of its own: a proof keeps its contents.
#[derive(Clone)]
pub struct OpenBuffer {
    pub capacity: DefinitionId,
    /// Each event that it takes, with the one that it later gives.
    pub pairs: Vec<[Event; 2]>,
    /// Where `BUFFER` is named.
    pub site: ExprId,
}

impl OpenBuffer {
    /// The fault of one, named at `site`, that lies where no proof can keep its contents.
    pub fn misplaced(site: Span) -> Error {
        let message = "this buffer's capacity is left open, so it must be there from the start, and for ever";
        let advice = "only parallel operators, hiding and renaming may stand above it: \
                      no prefix, choice, `;`, interrupt, priority or `chase`";
        Diagnostic::error(message).at(site).note(advice).into()
    }
}

fn open_capacity(value: &Value) -> Option<DefinitionId> {
    let Value::Elapsed(range) = value else { return None };
    if let RangeOrigin::Capacity(constant) = range.origin { Some(constant) } else { None }
}

impl Evaluator {
    pub fn open_buffer(&mut self, term: TermId) -> Result<Option<OpenBuffer>> {
        let Some((site, inputs)) = self.buffer_inputs(term) else { return Ok(None) };
        let Some(capacity) = open_capacity(&inputs[0]) else { return Ok(None) };
        let pairs = self.as_pairs(&inputs[1])?.into_iter();
        let pairs: Fallible<_> = pairs.map(|[a, b]| Ok([self.as_event(&a)?, self.as_event(&b)?])).collect();
        Ok(Some(OpenBuffer { capacity, pairs: pairs.map_err(|fault| fault.at(self.program[site].span))?, site }))
    }

    /// Whether `term` is an empty buffer that can be full in more than the `most` ways.
    pub fn is_larger_buffer(&mut self, term: TermId, most: u64) -> Result<bool> {
        let Some((_, inputs)) = self.buffer_inputs(term) else { return Ok(false) };
        let [Value::Int(capacity), .., pairs, held] = &inputs[..] else { return Ok(false) };
        if self.length(held)? > 0 {
            return Ok(false);
        }
        let messages = self.ordered(pairs)?.len() as u64;
        let full = messages.saturating_pow(u32::try_from(*capacity).unwrap_or(u32::MAX));
        Ok(messages > 0 && full.max(*capacity as u64) > most)
    }

    /// Where a buffer is named, and its arguments followed by what it holds.
    fn buffer_inputs(&self, term: TermId) -> Option<(ExprId, Vec<Value>)> {
        let Term::Menu(closure, _) = self.term(term) else { return None };
        let CodeFor::Buffer(named) = self.codes[closure.code].origin else { return None };
        Some((named.site, self.inputs(closure).collect()))
    }

    /// The pairs that a buffer with room offers to take, as far as `listing` asks for them.
    fn wanted_pairs(&mut self, pairs: &Value, listing: &mut Listing) -> Fallible<Vec<[Value; 2]>> {
        let least_width = match listing {
            Listing::All => return self.as_pairs(pairs),
            Listing::Only(_) => 1,
            Listing::Symbolic(inputs) => inputs.least_width,
        };
        match (self.buffer_input(pairs, least_width)?, listing) {
            (Some(input), Listing::Symbolic(inputs)) if !inputs.listed.contains(&input) => {
                inputs.found.push(input);
                Ok(Vec::new())
            }
            (Some(input), Listing::Only(event)) => {
                Ok(Vec::from_iter(self.input_value(input, *event).map(|(given, taken)| [Value::Dot(taken), given])))
            }
            _ => self.as_pairs(pairs),
        }
    }

    /// The arguments are the capacity, the signals for full and for empty if there are any, and the pairs.
    pub(super) fn buffer(&mut self, invocation: Invocation, arguments: &[Value]) -> Fallible<TermId> {
        let [capacity, signals @ .., pairs] = arguments else { unreachable!("a buffer has two arguments or more") };
        let capacity = if signals.is_empty() && open_capacity(capacity).is_some() { 1 } else { self.as_int(capacity)? };
        if capacity < 1 {
            return Err(EvalError::script(format!("a buffer needs at least one place, but this one has {capacity}")));
        }
        let mut events = self.event_pairs(pairs)?.into_flattened();
        for signal in signals {
            events.push(self.as_event(signal)?);
        }
        if let Some(repeated) = events.into_iter().duplicates().next() {
            return Err(EvalError::script(format!(
                "{} has more than one use in this buffer",
                self.event_name(repeated)
            )));
        }
        let code = self.code(CodeFor::Buffer(invocation));
        self.suspend_with(code, &[arguments, &[Value::sequence(Items::new())]].concat())
    }

    pub(in crate::eval) fn buffer_offers(
        &mut self,
        closure: &Closure,
        named: Invocation,
        listing: &mut Listing,
        out: &mut Vec<Offer>,
    ) -> Fallible<()> {
        let inputs: Vec<Value> = self.inputs(closure).collect();
        if open_capacity(&inputs[0]).is_some() {
            return Err(OpenBuffer::misplaced(self.program[named.site].span).into());
        }
        let [Value::Int(capacity), signals @ .., pairs, held] = &inputs[..] else {
            unreachable!("a buffer is made with a capacity and what it holds")
        };
        let mut moves: Vec<(Value, Value)> = Vec::new();
        if self.length(held)? < *capacity {
            for [input, output] in self.wanted_pairs(pairs, listing)? {
                moves.push((input, self.append(held.clone(), Value::sequence(Items::from_elem(output, 1)))?));
            }
        } else {
            moves.extend(signals.first().map(|full| (full.clone(), held.clone())));
        }
        moves.extend(self.split_first(held)?.or_else(|| signals.get(1).map(|empty| (empty.clone(), held.clone()))));
        for (event, held) in moves {
            let next = self.suspend_with(closure.code, &[&inputs[..inputs.len() - 1], &[held]].concat())?;
            out.push(Offer { event: self.as_event(&event)?, next, prefix: named.site });
        }
        Ok(())
    }
}
