//! Process operators.

use super::Compiler;
use crate::eval::code::{self, Fixed, Many, Node, Nodes, Op, Origin, Process};
use crate::eval::value::Value;
use crate::names::{ChainOperator, ExprId, ExprKind, Pairs, ProcessOperator, ReplicatedOperator, Statement};
use crate::term::Term;

impl Compiler<'_> {
    /// An operand of a process operator. Recursion through it is put off, even where no name says that it is a process.
    pub(super) fn operand(&mut self, expr: ExprId) -> Node {
        if self.may_recur(expr) {
            let span = self.program[expr].span;
            return Node::new(self.suspension(Origin::Expression(expr), span, Vec::new()), span);
        }
        self.node(expr, |this| this.operation(expr, Self::operand))
    }

    fn operands(&mut self, exprs: &[ExprId]) -> Nodes {
        exprs.iter().map(|&expr| self.operand(expr)).collect()
    }

    pub(super) fn process(&mut self, expr: ExprId) -> Op {
        let tock = self.tock(expr);
        let process = match &self.program[expr].kind {
            ExprKind::Prefix(prefix) => return self.prefix_process(expr, prefix),
            ExprKind::Guard(condition, then) => {
                let stop = Value::Process(self.evaluator.intern(Term::Stop(tock)));
                return Op::If([self.expression(*condition), self.operand(*then), self.constant(stop, expr)].into());
            }
            _ if self.evaluator.tree(expr).is_menu() => {
                return self.suspension(Origin::Menu(expr), self.program[expr].span, Vec::new());
            }
            ExprKind::Chain(operator, all) => Process::Many(chain(*operator), tock, Box::new([]), self.operands(all)),
            ExprKind::Compose(operator, left, right) => self.composition(expr, operator, [*left, *right]),
            ExprKind::Replicated { operator, statements, body } => self.replicated(expr, operator, statements, *body),
            ExprKind::Hide(inner, set) => {
                Process::Fixed(Fixed::Hide(self.expression(*set)), tock, self.operands(&[*inner]))
            }
            ExprKind::Project(inner, set) => {
                Process::Fixed(Fixed::Project(self.expression(*set)), tock, self.operands(&[*inner]))
            }
            ExprKind::Rename(inner, pairs) => {
                Process::Fixed(Fixed::Rename(self.pairs(pairs)), tock, self.operands(&[*inner]))
            }
            _ => unreachable!("not a process operator"),
        };
        match process {
            Process::Many(Many::Linked(_), Some(_), ..) => {
                Op::Fail("a `Timed` section cannot use link parallel".into())
            }
            _ => Op::Process(process.into()),
        }
    }

    fn composition(&mut self, expr: ExprId, operator: &ProcessOperator, operands: [ExprId; 2]) -> Process {
        let (tock, operands) = (self.tock(expr), self.operands(&operands));
        let many = |operator, operands| Process::Many(operator, tock, Box::new([]), operands);
        let fixed = |operator, operands| Process::Fixed(operator, tock, operands);
        match operator {
            ProcessOperator::Sequential => many(Many::Sequence, operands),
            ProcessOperator::SynchronisingChoice(set) => many(Many::External(Some(self.expression(*set))), operands),
            ProcessOperator::Parallel(set) => many(Many::Parallel(Some(self.expression(*set))), operands),
            ProcessOperator::Alphabetised(a, b) => many(Many::Alphabetised(self.expressions(&[*a, *b])), operands),
            ProcessOperator::Linked(pairs) => many(Many::Linked(self.pairs(pairs)), operands),
            ProcessOperator::SlidingChoice => fixed(Fixed::Timeout(None), operands),
            ProcessOperator::Timeout(delay) => fixed(Fixed::Timeout(Some(self.expression(*delay))), operands),
            ProcessOperator::Interrupt => fixed(Fixed::Interrupt(None), operands),
            ProcessOperator::SynchronisingInterrupt(set) => {
                fixed(Fixed::Interrupt(Some(self.expression(*set))), operands)
            }
            ProcessOperator::TimedInterrupt(delay) => fixed(Fixed::TimedInterrupt(self.expression(*delay)), operands),
            ProcessOperator::Exception(set) => fixed(Fixed::Exception(self.expression(*set)), operands),
        }
    }

    fn replicated(&mut self, expr: ExprId, operator: &ReplicatedOperator, all: &[Statement], body: ExprId) -> Process {
        let statements = self.statements(all);
        let operator = match operator {
            ReplicatedOperator::Chain(operator) => chain(*operator),
            ReplicatedOperator::Sequential => Many::Sequence,
            ReplicatedOperator::SynchronisingChoice(set) => Many::External(Some(self.expression(*set))),
            ReplicatedOperator::Parallel(set) => Many::Parallel(Some(self.expression(*set))),
            ReplicatedOperator::Alphabetised(set) => Many::Alphabetised(self.expressions(&[*set])),
            ReplicatedOperator::Linked(pairs) => Many::Linked(self.pairs(pairs)),
        };
        Process::Many(operator, self.tock(expr), statements, self.operands(&[body]))
    }

    fn pairs(&mut self, pairs: &Pairs) -> code::Pairs {
        self.scoped(|this| {
            let statements = this.statements(&pairs.statements);
            code::Pairs { statements, pairs: pairs.pairs.iter().map(|&(from, to)| *this.pair(from, to)).collect() }
        })
    }
}

fn chain(operator: ChainOperator) -> Many {
    match operator {
        ChainOperator::ExternalChoice => Many::External(None),
        ChainOperator::InternalChoice => Many::Internal,
        ChainOperator::Interleave => Many::Parallel(None),
    }
}
