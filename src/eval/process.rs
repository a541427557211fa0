//! From process operators to terms. An operand that fails becomes a [`Term::Error`], and its parent stands.

use super::Evaluator;
use super::code::{Fixed, Many, Node, Pairs, Process, Slot, Statements, Step};
use super::error::{Fallible, Fault};
use super::gather::Order;
use super::relation::Purpose;
use super::value::Value;
use crate::source::Span;
use crate::term::{ErrorId, EventSet, Operands, Operator, Relation, Term, TermId, Tock};

/// What a replicated operator collects for its bindings.
#[derive(Default)]
struct Collected {
    operands: Operands,
    alphabets: Vec<EventSet>,
    /// The links of the last operand are not used, so an error in them must wait.
    links: Vec<Result<Relation, ErrorId>>,
}

impl Evaluator {
    #[inline(never)]
    pub(super) fn run_process(&mut self, process: &Process, span: Span) -> Fallible<TermId> {
        match process {
            Process::Many(operator, tock, statements, operands) => {
                let collected = self.collect(operator, statements, operands, span)?;
                self.many(operator, *tock, collected)
            }
            Process::Fixed(operator, tock, operands) => {
                let operands = operands.iter().map(|operand| self.operand(operand)).collect::<Fallible<_>>()?;
                self.fixed(operator, *tock, operands, span)
            }
            Process::Choose { event, steps, slot, menu } => self.choose(event, steps, *slot, menu),
        }
    }

    #[inline]
    pub(super) fn operand(&mut self, node: &Node) -> Fallible<TermId> {
        let result = self.eval(node).and_then(|value| self.as_process(&value));
        result.or_else(|fault| self.failed_process(fault.at(node.span)))
    }

    #[cold]
    pub(super) fn failed_process(&mut self, fault: Fault) -> Fallible<TermId> {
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
        operands: &[Node],
        span: Span,
    ) -> Fallible<Collected> {
        let mut collected = Collected::default();
        self.each(statements, Order::Script, &mut |this| {
            for operand in operands {
                collected.operands.push(this.operand(operand)?);
            }
            if let Many::Alphabetised(alphabets) = operator {
                for alphabet in alphabets {
                    collected.alphabets.push(this.eval_events(alphabet)?);
                }
            }
            if let Many::Linked(pairs) = operator {
                let link = this.eval_relation(pairs, Purpose::Link, span);
                collected.links.push(link.map(Ok).or_else(|fault| this.defer(fault.at(span)).map(Err))?);
            }
            Ok(())
        })?;
        Ok(collected)
    }

    fn many(&mut self, operator: &Many, tock: Tock, collected: Collected) -> Fallible<TermId> {
        let Collected { mut operands, alphabets, links } = collected;
        if let Many::External(None) = operator {
            operands.retain(|operand| *self.term(*operand) != Term::Stop(tock));
        }
        let term = match (operator, &operands[..]) {
            (Many::Internal, []) => return Err(Fault::script("this internal choice has nothing to choose from")),
            (Many::Linked(_), []) => return Err(Fault::script("this link parallel has no processes to link")),
            (Many::Sequence | Many::Parallel(_) | Many::Alphabetised(_), []) => Term::Skip(tock),
            (_, []) => Term::Stop(tock),
            (Many::Internal, _) => Term::InternalChoice(operands),
            (Many::Alphabetised(_), _) => {
                Term::Operator(Operator::Alphabetised(self.set_list(alphabets), tock), operands)
            }
            (_, [only]) => return Ok(*only),
            (Many::External(set), _) => {
                Term::Operator(Operator::ExternalChoice(self.optional_events(set)?, tock), operands)
            }
            (Many::Parallel(set), _) => Term::Operator(Operator::Parallel(self.optional_events(set)?, tock), operands),
            (Many::Sequence | Many::Linked(_), [front @ .., last]) => return self.nest(front, *last, &links),
        };
        Ok(self.intern(term))
    }

    /// Nests to the right, by the links if there are any and otherwise by `;`.
    fn nest(&mut self, front: &[TermId], last: TermId, links: &[Result<Relation, ErrorId>]) -> Fallible<TermId> {
        front.iter().enumerate().try_rfold(last, |rest, (index, &operand)| {
            let link = links.get(index).copied().transpose().map_err(|id| self.error(id))?;
            Ok(self.operator(link.map_or(Operator::Sequence, Operator::Link), &[operand, rest]))
        })
    }

    fn fixed(&mut self, operator: &Fixed, tock: Tock, mut operands: Operands, span: Span) -> Fallible<TermId> {
        let operator = match operator {
            Fixed::Interrupt(set) => Operator::Interrupt(self.optional_events(set)?, tock),
            Fixed::Exception(set) => Operator::Exception(self.eval_events(set)?),
            Fixed::Project(set) => Operator::Project(self.eval_events(set)?),
            Fixed::Timeout(None) => {
                operands.insert(1, self.intern(Term::Skip(None)));
                Operator::Timeout(None)
            }
            Fixed::Timeout(Some(delay)) => {
                operands.insert(1, self.eval_wait(delay, tock)?);
                Operator::Timeout(tock)
            }
            Fixed::TimedInterrupt(delay) => {
                operands.insert(1, self.eval_wait(delay, tock)?);
                Operator::TimedInterrupt(tock)
            }
            Fixed::Hide(set) => match self.eval_events(set)? {
                set if self.size_hint(set) == Some(0) => return Ok(operands[0]),
                set => Operator::Hide(set),
            },
            Fixed::Rename(pairs) => match self.eval_relation(pairs, Purpose::Renaming, span)? {
                relation if self.is_empty_relation(relation) => return Ok(operands[0]),
                relation => Operator::Rename(relation),
            },
        };
        Ok(self.intern(Term::Operator(operator, operands)))
    }

    fn choose(&mut self, event: &Node, steps: &[Step], slot: Slot, menu: &Node) -> Fallible<TermId> {
        let (start, mut menus) = (self.eval_dot(event)?, Operands::new());
        self.fill(steps, start, &mut |this: &mut Self, begun| {
            this.set_slot(slot, Value::Dot(begun));
            this.operand(menu).map(|menu| menus.push(menu))
        })?;
        if menus.is_empty() {
            return Err(Fault::script("the `$` of this prefix has nothing to choose from"));
        }
        Ok(self.intern(Term::InternalChoice(menus)))
    }

    fn eval_events(&mut self, node: &Node) -> Fallible<EventSet> {
        let set = self.eval(node)?;
        self.as_event_set(&set, Some(node.span)).map_err(|fault| fault.at(node.span))
    }

    fn optional_events(&mut self, node: &Option<Node>) -> Fallible<Option<EventSet>> {
        node.as_ref().map(|node| self.eval_events(node)).transpose()
    }

    fn eval_relation(&mut self, pairs: &Pairs, purpose: Purpose, span: Span) -> Fallible<Relation> {
        let mut found = Vec::new();
        self.each(&pairs.statements, Order::Any, &mut |this| {
            for [from, to] in &pairs.pairs {
                found.push((this.eval_dot(from)?, this.eval_dot(to)?));
            }
            Ok(())
        })?;
        self.relation(found, purpose, span)
    }

    /// `WAIT(d)`
    pub(super) fn eval_wait(&mut self, delay: &Node, tock: Tock) -> Fallible<TermId> {
        let (units, skip) = (self.int(delay)?, self.intern(Term::Skip(tock)));
        self.wait(units, skip, tock).map_err(|fault| fault.at(delay.span))
    }

    pub(super) fn wait(&mut self, remaining: i64, then: TermId, tock: Tock) -> Fallible<TermId> {
        match remaining {
            ..0 => Err(Fault::script(format!("a delay cannot be negative, but this one is {remaining}"))),
            0 => Ok(then),
            _ => Ok(self.intern(Term::Wait { remaining, then, clock: None, tock })),
        }
    }
}
