//! Listing the offers of a menu.

use super::Evaluator;
use super::code::{Branch, CodeFor, FieldStep, Ir, IrPrefix, Matcher, Op, Slot};
use super::dot::DotId;
use super::error::{EvalError, Fallible};
use super::field::InputWidth;
use super::generator::Order;
use super::input::Listing;
use super::scalar::Scalar;
use super::value::Value;
use crate::error::Result;
use crate::event::Event;
use crate::names::{ExprId, ExprKind};
use crate::source::Span;
use crate::stack::with_stack;
use crate::term::{Closure, Elapsed, Operator, Term, TermId, Word};

/// A prefix with more fields than this checks the stack at each of them.
const SHALLOW_FIELDS: usize = 16;

const OFFERS: &str = "the offers of a prefix";

/// An event that a menu can perform, with what follows it and the prefix that offers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    pub event: Event,
    pub next: TermId,
    pub prefix: ExprId,
}

impl Evaluator {
    /// Appends the offers of a [`Term::Menu`] or a [`Term::TimedMenu`], in the order written.
    pub fn offers(&mut self, menu: TermId, out: &mut Vec<Offer>) -> Result<()> {
        self.some_offers(menu, Listing::All, out)
    }

    /// As [`Evaluator::offers`], but only those that `listing` asks for.
    pub fn some_offers(&mut self, menu: TermId, mut listing: Listing, out: &mut Vec<Offer>) -> Result<()> {
        let before = out.len();
        match self.ahead.offers(menu) {
            Some(offers) => out.extend_from_slice(offers),
            None => {
                self.list_offers(menu, &mut listing, out)?;
                self.suspend_waiting(out);
            }
        }
        if let Listing::Only(event) = listing {
            out.extract_if(before.., |offer| offer.event != event).for_each(drop);
        }
        Ok(())
    }

    /// Appends offers, of which some wait for [`Self::suspend_waiting`] to say what follows. If it fails there are none.
    pub(super) fn list_offers(&mut self, menu: TermId, listing: &mut Listing, out: &mut Vec<Offer>) -> Result<()> {
        let (closure, elapsed) = match self.term(menu) {
            Term::Menu(closure, _) => (closure.clone(), None),
            Term::TimedMenu(closure, elapsed, _) => (closure.clone(), Some(*elapsed)),
            other => unreachable!("{other:?} is not a menu"),
        };
        let before = (out.len(), self.waiting.len());
        self.run_menu(&closure, elapsed, listing, out).map_err(|fault| {
            out.truncate(before.0);
            self.waiting.truncate(before.1);
            fault.at(self.code_span(closure.code)).into()
        })
    }

    pub(super) fn suspend_waiting(&mut self, offers: &mut [Offer]) {
        let mut waiting = std::mem::take(&mut self.waiting);
        self.suspend_all(&waiting, offers);
        waiting.clear();
        self.waiting = waiting;
    }

    fn run_menu(
        &mut self,
        closure: &Closure,
        elapsed: Option<Elapsed>,
        listing: &mut Listing,
        out: &mut Vec<Offer>,
    ) -> Fallible<()> {
        if let CodeFor::Buffer(invocation) = self.codes[closure.code].origin {
            return self.buffer_offers(closure, invocation, listing, out);
        }
        let (body, base) = (self.menu(closure.code), self.push_inputs(closure));
        if let Some(elapsed) = elapsed {
            let elapsed = self.elapsed_value(self.timed_prefix(closure), elapsed);
            self.stack.push(elapsed);
        }
        self.enter(closure.code, base, &body, |this, branch| this.offer(branch, listing, out))
    }

    /// The prefix of a [`Term::TimedMenu`].
    pub fn timed_prefix(&self, closure: &Closure) -> ExprId {
        match self.codes[closure.code].origin {
            CodeFor::Menu(expr) | CodeFor::Chosen(expr) => expr,
            other => unreachable!("{other:?} is not a timed prefix"),
        }
    }

    /// The name and the place of the `u` in a timed prefix.
    pub fn timed_variable(&self, prefix: ExprId) -> (String, Span) {
        let timer = if let ExprKind::Prefix(prefix) = &self.program[prefix].kind { prefix.timer } else { None };
        let variable = &self.program[timer.expect("a timed prefix has a variable")];
        (variable.name.clone(), variable.span)
    }

    fn offer(&mut self, branch: &Branch, listing: &mut Listing, out: &mut Vec<Offer>) -> Fallible<()> {
        match branch {
            Branch::Stop => Ok(()),
            Branch::Each(statements, branches) => {
                let mut all = |this: &mut Self| branches.iter().try_for_each(|branch| this.offer(branch, listing, out));
                if statements.is_empty() { all(self) } else { self.each(statements, Order::Script, &mut all) }
            }
            Branch::If(condition, branches) => {
                let taken = &branches[usize::from(!self.test(condition)?)];
                self.offer(taken, listing, out)
            }
            Branch::Let(bindings, body) => {
                self.bind(bindings);
                self.offer(body, listing, out)
            }
            Branch::Deep(inner) => with_stack(|| self.offer(inner, listing, out)),
            Branch::Prefix(prefix) => {
                let start = self.eval_dot(&prefix.event)?;
                let filled = match &prefix.steps[..] {
                    [front @ .., last] if !matches!(listing, Listing::All) && last.irrefutable().is_some() => {
                        self.fill(front, start, &mut |this, begun| this.offer_input(prefix, last, begun, listing, out))
                    }
                    steps => self.offer_all(prefix, steps, start, out),
                };
                filled.map_err(|fault| fault.at(prefix.event.span))
            }
        }
    }

    fn offer_all(
        &mut self,
        prefix: &IrPrefix,
        steps: &[FieldStep],
        begun: DotId,
        out: &mut Vec<Offer>,
    ) -> Fallible<()> {
        match steps {
            [] => self.spend(1, OFFERS).and_then(|()| self.complete(prefix, begun, out)),
            [front @ .., last @ FieldStep::Restricted(Matcher::Bind(slot), set)] => {
                self.fill(front, begun, &mut |this, begun| match this.scalar(set) {
                    Scalar::Bits(bits) => this.offer_small_set(prefix, (*slot, bits, set.span), begun, out),
                    _ => this.take_step(last, &[], begun, &mut |this, whole| this.complete(prefix, whole, out)),
                })
            }
            _ => self.fill(steps, begun, &mut |this, whole| this.complete(prefix, whole, out)),
        }
    }

    /// Takes the last step of a prefix, which binds a slot to each member of a set of small integers.
    fn offer_small_set(
        &mut self,
        prefix: &IrPrefix,
        (slot, mut bits, span): (Slot, u64, Span),
        begun: DotId,
        out: &mut Vec<Offer>,
    ) -> Fallible<()> {
        self.spend(bits.count_ones() as usize, OFFERS)?;
        while bits != 0 {
            let member = bits.trailing_zeros();
            bits &= bits - 1;
            self.set_int(slot, member.into());
            let whole = self.extend_by_word(begun, Word::small(member)).map_err(|fault| fault.at(span))?;
            self.complete(prefix, whole, out)?;
        }
        Ok(())
    }

    /// Takes the last step of a prefix, which is an input that can stay symbolic.
    fn offer_input(
        &mut self,
        prefix: &IrPrefix,
        last: &FieldStep,
        begun: DotId,
        listing: &mut Listing,
        out: &mut Vec<Offer>,
    ) -> Fallible<()> {
        let least_width = if let Listing::Symbolic(inputs) = listing { inputs.least_width } else { 1 };
        match (self.input(last, begun, least_width)?, listing, last.irrefutable()) {
            (Some(input), Listing::Symbolic(inputs), _) if !inputs.listed.contains(&input) => inputs.found.push(input),
            (Some(input), Listing::Only(event), Some(pattern)) => {
                if let Some((value, whole)) = self.input_value(input, *event)
                    && self.matches(pattern, value)?
                {
                    self.complete(prefix, whole, out)?;
                }
            }
            _ => self.offer_all(prefix, std::slice::from_ref(last), begun, out)?,
        }
        Ok(())
    }

    #[inline]
    pub(super) fn eval_dot(&mut self, node: &Ir) -> Fallible<DotId> {
        if let Scalar::Dot(id) = self.scalar(node) {
            return Ok(DotId(id as u32));
        }
        let value = self.eval(node)?;
        value.as_dot().ok_or_else(|| self.mismatch("an event or a channel", &value).at(node.span))
    }

    /// Calls `filled` for each way of taking the steps from `begun`, with their variables bound.
    #[inline]
    pub(super) fn fill<F>(&mut self, steps: &[FieldStep], begun: DotId, filled: &mut F) -> Fallible<()>
    where
        F: FnMut(&mut Self, DotId) -> Fallible<()>,
    {
        match steps {
            [] => self.spend(1, OFFERS).and_then(|()| filled(self, begun)),
            [step, rest @ ..] if rest.len() < SHALLOW_FIELDS => self.take_step(step, rest, begun, filled),
            [step, rest @ ..] => with_stack(|| self.take_step(step, rest, begun, filled)),
        }
    }

    fn take_step<F>(&mut self, step: &FieldStep, rest: &[FieldStep], begun: DotId, filled: &mut F) -> Fallible<()>
    where
        F: FnMut(&mut Self, DotId) -> Fallible<()>,
    {
        match step {
            FieldStep::Output(node) => {
                let value = self.eval_plain(node)?;
                let next = self.extend(begun, &value).map_err(|fault| fault.at(node.span))?;
                self.fill(rest, next, filled)?;
            }
            FieldStep::Select(value, span) => {
                if let Some(next) = self.try_extend(begun, value).map_err(|fault| fault.at(*span))? {
                    self.fill(rest, next, filled)?;
                }
            }
            // A last input takes all the fields that are left, so where none is left it takes nothing. Nothing is
            // the empty tuple, which no script can write, and which adds no field when it is output.
            FieldStep::Input(pattern, InputWidth::AllFields, _) if self.dots[begun].complete => {
                if self.matches(pattern, Value::tuple(Vec::new()))? {
                    self.fill(rest, begun, filled)?;
                }
            }
            FieldStep::Input(pattern, extent, span) => {
                for (value, next) in self.choices(begun, *extent).map_err(|fault| fault.at(*span))?.iter() {
                    if self.matches(pattern, value.clone())? {
                        self.fill(rest, *next, filled)?;
                    }
                }
            }
            FieldStep::Restricted(pattern, set) => {
                for member in self.draw(set, Order::Script)? {
                    if self.matches(pattern, member.clone())? {
                        let next = self.extend_by(begun, &member).map_err(|fault| fault.at(set.span))?;
                        self.fill(rest, next, filled)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// `begun.member`, for a member of a set.
    #[inline]
    pub(super) fn extend_by(&mut self, begun: DotId, member: &Value) -> Fallible<DotId> {
        let word = match Word::inline(member) {
            Some(word) => word,
            None => self.plain(member.clone()).map(|member| self.word(&member))?,
        };
        self.extend_by_word(begun, word)
    }

    #[inline(always)]
    fn complete(&mut self, prefix: &IrPrefix, whole: DotId, out: &mut Vec<Offer>) -> Fallible<()> {
        let (event, then) = (self.dot_event(whole)?, self.taken_branch(&prefix.then));
        let next = match &then.op {
            Op::Suspend(code, inputs) if prefix.delay.is_none() && prefix.section.is_none() => {
                let closure = self.eval_closure(*code, inputs)?;
                self.suspend_later(closure, out.len());
                TermId::TERMINATED
            }
            _ => self.continuation(prefix, then, whole)?,
        };
        out.push(Offer { event, next, prefix: prefix.expr });
        Ok(())
    }

    /// What is left of a node once the conditions that are cheap have been tested.
    #[inline(always)]
    fn taken_branch<'a>(&self, mut node: &'a Ir) -> &'a Ir {
        while let Op::If(parts) = &node.op
            && let Scalar::Bool(truth) = self.scalar(&parts[0])
        {
            node = &parts[2 - truth as usize];
        }
        node
    }

    #[inline(never)]
    fn continuation(&mut self, prefix: &IrPrefix, then: &Ir, event: DotId) -> Fallible<TermId> {
        let next = self.operand(then)?;
        if prefix.delay.is_none() && prefix.section.is_none() {
            return Ok(next);
        }
        self.after_delays(prefix, event, next).or_else(|fault| self.failed_process(fault))
    }

    /// Puts `next` after the delay of the prefix, and that after the time that the event itself takes.
    fn after_delays(&mut self, prefix: &IrPrefix, event: DotId, mut next: TermId) -> Fallible<TermId> {
        let tock = prefix.section.as_ref().map(|section| section.0);
        if let Some(delay) = &prefix.delay {
            let wait = self.eval_wait(delay, tock)?;
            next = self.operator(Operator::Sequence, &[wait, next]);
        }
        match &prefix.section {
            None => Ok(next),
            Some((_, None)) => self.wait(&Value::Int(1), next, tock),
            Some((_, Some(duration))) => {
                let units = self.duration(duration, event).map_err(|fault: EvalError| fault.at(duration.span))?;
                self.wait(&units, next, tock).map_err(|fault| fault.at(duration.span))
            }
        }
    }

    fn duration(&mut self, function: &Ir, event: DotId) -> Fallible<Value> {
        let function = self.eval(function)?;
        self.apply(&function, smallvec::smallvec![Value::Dot(event)])
    }
}
