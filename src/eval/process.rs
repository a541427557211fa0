//! From process operators to terms. An operand that fails becomes a [`Term::Error`], and its parent stands.

use super::Evaluator;
use super::MarkerPlace;
use super::code::{FieldStep, Ir, IrPairs, Process, Slot, Statements};
use super::error::{EvalError, Fallible};
use super::generator::Order;
use super::relation::RelationUse;
use super::value::Value;
use crate::names::ExprId;
use crate::source::Span;
use crate::syntax::ChainOperator::{ExternalChoice, Interleave, InternalChoice};
use crate::syntax::{ProcessOperator, ReplicatedOperator};
use crate::term::{Compression, ErrorId, EventSet, Operands, Operator, Relation, Term, TermId, Tock};

pub(super) type Many = ReplicatedOperator<Ir, IrPairs>;

/// What a replicated operator collects for its bindings.
#[derive(Default)]
pub(super) struct Collected {
    pub operands: Operands,
    pub alphabets: Vec<EventSet>,
    /// The links of the last operand are not used, so an error in them must wait.
    links: Vec<Result<Relation, ErrorId>>,
}

impl Evaluator {
    #[inline(never)]
    pub(super) fn run_process(&mut self, process: &Process, span: Span) -> Fallible<TermId> {
        match process {
            Process::Many(operator, tock, statements, operands) => {
                let collected = self.collect(operator, statements, operands, span)?;
                if self.reserved.is_some()
                    && let Some(family) = self.family(operator, statements, &collected, span)?
                {
                    return Ok(family);
                }
                self.many(operator, *tock, collected)
            }
            Process::Compose(operator, tock, [left, right]) => {
                let operands = smallvec::smallvec![self.operand(left)?, self.operand(right)?];
                self.compose(operator, *tock, operands, span)
            }
            Process::Hide(inner, set) => match (self.operand(inner)?, self.eval_events(set)?) {
                (inner, set) if self.size_hint(set) == Some(0) => Ok(inner),
                (inner, set) => Ok(self.operator(Operator::Hide(set), &[inner])),
            },
            Process::Marked(expr, inner) => self.operand(inner).map(|inner| self.with_marker(*expr, inner)),
            Process::Project(inner, set) => {
                let (inner, set) = (self.operand(inner)?, self.eval_events(set)?);
                Ok(self.operator(Operator::Project(set), &[inner]))
            }
            Process::Rename(inner, pairs) => {
                match (self.operand(inner)?, self.eval_relation(pairs, RelationUse::Renaming, span)?) {
                    (inner, relation) if self.pairs(relation).is_empty() => Ok(inner),
                    (inner, relation) => Ok(self.operator(Operator::Rename(relation), &[inner])),
                }
            }
            Process::Choose { event, steps, slot, menu } => self.choose(event, steps, *slot, menu),
        }
    }

    /// A delay that ends by terminating starts no process, so it is given one: `P ; SKIP` is `P`.
    fn with_marker(&mut self, expr: ExprId, process: TermId) -> TermId {
        let marker = Compression::Marker(expr);
        match (self.marked[&expr], self.term(process)) {
            (MarkerPlace::Expiry, &(Term::Wait { tock, .. } | Term::WaitBetween { tock, .. })) => {
                let skip = self.intern(Term::Skip(tock));
                let end = self.intern(Term::Compress(marker, skip));
                self.operator(Operator::Sequence, &[process, end])
            }
            _ => self.intern(Term::Compress(marker, process)),
        }
    }

    #[inline]
    pub(super) fn operand(&mut self, node: &Ir) -> Fallible<TermId> {
        let result = self.eval(node).and_then(|value| self.as_process(&value));
        result.or_else(|fault| self.failed_process(fault.at(node.span)))
    }

    #[cold]
    pub(super) fn failed_process(&mut self, fault: EvalError) -> Fallible<TermId> {
        self.defer(fault).map(|id| self.intern(Term::Error(id)))
    }

    #[inline]
    pub(super) fn as_process(&mut self, value: &Value) -> Fallible<TermId> {
        match *value {
            Value::Process(id) => Ok(id),
            Value::Failed(id) => Ok(self.intern(Term::Error(id))),
            _ => Err(self.mismatch("a process", value)),
        }
    }

    pub(super) fn operator(&mut self, operator: Operator, operands: &[TermId]) -> TermId {
        self.intern(Term::Operator(operator, operands.into()))
    }

    fn collect(
        &mut self,
        operator: &Many,
        statements: &Statements,
        operands: &[Ir],
        span: Span,
    ) -> Fallible<Collected> {
        let mut collected = Collected::default();
        self.each(statements, Order::Script, &mut |this| {
            for operand in operands {
                collected.operands.push(this.operand(operand)?);
            }
            match operator {
                Many::Alphabetised(alphabet) => collected.alphabets.push(this.eval_events(alphabet)?),
                Many::Linked(pairs) => collected.links.push(this.eval_link(pairs, span)?),
                _ => {}
            }
            Ok(())
        })?;
        Ok(collected)
    }

    fn many(&mut self, operator: &Many, tock: Tock, collected: Collected) -> Fallible<TermId> {
        let Collected { mut operands, alphabets, links } = collected;
        if let Many::Chain(ExternalChoice) = operator {
            operands.retain(|operand| *self.term(*operand) != Term::Stop(tock));
        }
        let operator = match (operator, &operands[..]) {
            (Many::Chain(InternalChoice), []) => {
                return Err(EvalError::script("this internal choice has nothing to choose from"));
            }
            (Many::Linked(_), []) => return Err(EvalError::script("this link parallel has no processes to link")),
            (Many::Chain(ExternalChoice) | Many::SynchronisingChoice(_), []) => {
                return Ok(self.intern(Term::Stop(tock)));
            }
            (_, []) => return Ok(self.intern(Term::Skip(tock))),
            (Many::Chain(InternalChoice), _) => return Ok(self.intern(Term::InternalChoice(operands))),
            (Many::Alphabetised(_), _) => Operator::Alphabetised(self.set_list(alphabets), tock),
            (_, [only]) => return Ok(*only),
            (Many::Chain(ExternalChoice), _) => Operator::ExternalChoice(None, tock),
            (Many::Chain(Interleave), _) => Operator::Parallel(None, tock),
            (Many::SynchronisingChoice(set), _) => Operator::ExternalChoice(Some(self.eval_events(set)?), tock),
            (Many::Parallel(set), _) => Operator::Parallel(Some(self.eval_events(set)?), tock),
            (Many::Sequential | Many::Linked(_), [front @ .., last]) => return self.nest(front, *last, &links),
        };
        Ok(self.intern(Term::Operator(operator, operands)))
    }

    /// Nests to the right, by the links if there are any and otherwise by `;`.
    fn nest(&mut self, front: &[TermId], last: TermId, links: &[Result<Relation, ErrorId>]) -> Fallible<TermId> {
        front.iter().enumerate().try_rfold(last, |rest, (index, &operand)| {
            let link = links.get(index).copied().transpose().map_err(|id| self.error(id))?;
            Ok(self.operator(link.map_or(Operator::Sequence, Operator::Link), &[operand, rest]))
        })
    }

    fn compose(
        &mut self,
        operator: &ProcessOperator<Ir, IrPairs>,
        tock: Tock,
        mut operands: Operands,
        span: Span,
    ) -> Fallible<TermId> {
        use ProcessOperator::*;
        match operator {
            SlidingChoice => operands.insert(1, self.intern(Term::Skip(None))),
            Timeout(delay) | TimedInterrupt(delay) => operands.insert(1, self.eval_wait(delay, tock)?),
            _ => {}
        }
        let operator = match operator {
            Sequential => Operator::Sequence,
            SlidingChoice => Operator::Timeout(None),
            Timeout(_) => Operator::Timeout(tock),
            Interrupt => Operator::Interrupt(None, tock),
            TimedInterrupt(_) => Operator::TimedInterrupt(tock),
            SynchronisingChoice(set) => Operator::ExternalChoice(Some(self.eval_events(set)?), tock),
            SynchronisingInterrupt(set) => Operator::Interrupt(Some(self.eval_events(set)?), tock),
            Exception(set) => Operator::Exception(self.eval_events(set)?),
            Parallel(set) => Operator::Parallel(Some(self.eval_events(set)?), tock),
            Alphabetised(left, right) => {
                let alphabets = vec![self.eval_events(left)?, self.eval_events(right)?];
                Operator::Alphabetised(self.set_list(alphabets), tock)
            }
            Linked(pairs) => Operator::Link(self.eval_link(pairs, span)?.map_err(|id| self.error(id))?),
        };
        Ok(self.intern(Term::Operator(operator, operands)))
    }

    fn choose(&mut self, event: &Ir, steps: &[FieldStep], slot: Slot, menu: &Ir) -> Fallible<TermId> {
        let (start, mut menus) = (self.eval_dot(event)?, Operands::new());
        self.fill(steps, start, &mut |this: &mut Self, begun| {
            this.set_slot(slot, Value::Dot(begun));
            this.operand(menu).map(|menu| menus.push(menu))
        })?;
        if menus.is_empty() {
            return Err(EvalError::script("the `$` of this prefix has nothing to choose from"));
        }
        Ok(self.intern(Term::InternalChoice(menus)))
    }

    pub(super) fn eval_events(&mut self, node: &Ir) -> Fallible<EventSet> {
        let set = self.eval(node)?;
        self.as_event_set(&set, Some(node.span)).map_err(|fault| fault.at(node.span))
    }

    /// The relation of a link, or its error, which is raised only if the link is used.
    fn eval_link(&mut self, pairs: &IrPairs, span: Span) -> Fallible<Result<Relation, ErrorId>> {
        self.eval_relation(pairs, RelationUse::Link, span).map(Ok).or_else(|fault| self.defer(fault.at(span)).map(Err))
    }

    fn eval_relation(&mut self, pairs: &IrPairs, purpose: RelationUse, span: Span) -> Fallible<Relation> {
        let mut found = Vec::new();
        self.each(&pairs.statements, Order::Any, &mut |this| {
            for (from, to) in &pairs.pairs {
                found.push((this.eval_dot(from)?, this.eval_dot(to)?));
            }
            Ok(())
        })?;
        self.relation(found, purpose, span)
    }

    /// `WAIT(d)`
    pub(super) fn eval_wait(&mut self, delay: &Ir, tock: Tock) -> Fallible<TermId> {
        let (units, skip) = (self.eval(delay)?, self.intern(Term::Skip(tock)));
        self.wait(&units, skip, tock).map_err(|fault| fault.at(delay.span))
    }

    pub(super) fn wait(&mut self, units: &Value, then: TermId, tock: Tock) -> Fallible<TermId> {
        let remaining = match *units {
            Value::Int(units @ ..0) => {
                return Err(EvalError::script(format!("a delay cannot be negative, but this one is {units}")));
            }
            Value::Int(0) => return Ok(then),
            Value::Int(units) => units,
            _ => self.as_open_delay(units)?,
        };
        Ok(self.intern(Term::Wait { remaining, then, clock: None, tock }))
    }
}
