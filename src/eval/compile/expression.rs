//! Expressions that are not process operators.

use std::cell::OnceCell;
use std::rc::Rc;

use super::CodeGenerator;
use crate::eval::code::{
    CodeFor, Comprehension, Deep, Invocation, Ir, IrList, ItemKind, Op, SetComprehension, Shape, Statements,
};
use crate::eval::value::Value;
use crate::names::{
    Arithmetic, BinaryOperator, Builtin, Collection, ExprId, ExprKind, Head, Literal, Statement, UnaryOperator,
};

pub fn literal(literal: &Literal) -> Value {
    match literal {
        Literal::Int(n) => Value::Int(*n),
        Literal::Bool(b) => Value::Bool(*b),
        Literal::Char(c) => Value::Char(*c),
        Literal::String(text) => Value::string(text),
    }
}

impl CodeGenerator<'_> {
    pub(super) fn expression(&mut self, expr: ExprId) -> Ir {
        self.node(expr, |this| this.operation(expr, Self::expression))
    }

    /// Wraps what `build` compiles, so that a closed expression is computed once and a deep one has stack.
    pub(super) fn node(&mut self, expr: ExprId, build: impl FnOnce(&mut Self) -> Op) -> Ir {
        let span = self.program[expr].span;
        let closed = self.evaluator.analysis().of_expression(expr).is_empty();
        let parent_runs_once = self.runs_once;
        self.runs_once = closed && !repeats(&self.program[expr].kind);
        let (op, checked) = self.descend(build);
        self.runs_once = parent_runs_once;
        let mut node = Ir::new(op, span);
        if self.evaluator.reserved.is_some() && matches!(node.op, Op::Arithmetic(..)) {
            node = Ir::new(Op::Unreserved(node.into()), span);
        }
        if self.evaluator.marked.contains_key(&expr) {
            node = Ir::new(Op::Process(crate::eval::code::Process::Marked(expr, node).into()), span);
        }
        if matches!(node.op, Op::Constant(_) | Op::Slot(_) | Op::Global(_)) {
            return node;
        }
        if closed && !parent_runs_once {
            node = Ir::new(Op::Once(node.into(), OnceCell::new()), span);
        }
        if checked { Ir::new(Op::Deep(Deep::new(node)), span) } else { node }
    }

    /// `tail` compiles the parts that may give the value of the whole.
    pub(super) fn operation(&mut self, expr: ExprId, tail: fn(&mut Self, ExprId) -> Ir) -> Op {
        match &self.program[expr].kind {
            ExprKind::Literal(value) => Op::Constant(literal(value)),
            ExprKind::Name(name) => self.name(expr, *name),
            ExprKind::Unary(operator, operand) => self.unary(expr, *operator, *operand),
            ExprKind::Binary(operator, left, right) => self.binary(expr, *operator, *left, *right),
            ExprKind::Dot(parts) if self.program.head_of(expr).is_some() => Op::Construct(self.expressions(parts)),
            ExprKind::Dot(parts) => Op::Dot(self.expressions(parts)),
            ExprKind::Apply(function, arguments) => self.application(expr, *function, arguments),
            ExprKind::Lambda(..) => self.function_value(CodeFor::Lambda(expr), self.program[expr].span),
            ExprKind::If { condition, then, otherwise } => {
                Op::If([self.expression(*condition), tail(self, *then), tail(self, *otherwise)].into())
            }
            ExprKind::Let(definitions, body) => Op::Let(self.bindings(definitions, *body), tail(self, *body).into()),
            ExprKind::Tuple(parts) => Op::Build(Shape::Tuple, self.all_delayed(parts)),
            ExprKind::Collection { kind: Collection::Set, head, statements } => self.set(head, statements),
            ExprKind::Collection { kind: Collection::Sequence, head, statements } => {
                self.sequence(expr, head, statements)
            }
            ExprKind::Productions { items, statements } => {
                self.set_comprehension(ItemKind::Prefixes, &Head::Items(items.clone()), statements)
            }
            ExprKind::Map(entries) => {
                Op::Map(entries.iter().flat_map(|&(key, value)| [self.expression(key), self.delayed(value)]).collect())
            }
            _ => self.process(expr),
        }
    }

    pub(super) fn expressions(&mut self, exprs: &[ExprId]) -> IrList {
        exprs.iter().map(|&expr| self.expression(expr)).collect()
    }

    pub(super) fn all_delayed(&mut self, exprs: &[ExprId]) -> IrList {
        exprs.iter().map(|&expr| self.delayed(expr)).collect()
    }

    fn unary(&mut self, site: ExprId, operator: UnaryOperator, operand: ExprId) -> Op {
        let operand = self.expression(operand);
        match operator {
            UnaryOperator::Not => Op::Not(operand.into()),
            UnaryOperator::Negate => {
                Op::Arithmetic(Arithmetic::Subtract, [self.constant(Value::Int(0), site), operand].into())
            }
            UnaryOperator::Length => {
                Op::Builtin(Invocation { builtin: Builtin::Length, tock: None, site }.into(), Box::new([operand]))
            }
        }
    }

    fn binary(&mut self, expr: ExprId, operator: BinaryOperator, left: ExprId, right: ExprId) -> Op {
        let left = self.expression(left);
        let right = if operator == BinaryOperator::Concatenate { self.delayed(right) } else { self.expression(right) };
        let truth = |truth| self.constant(Value::Bool(truth), expr);
        match operator {
            BinaryOperator::And => Op::If([left, right, truth(false)].into()),
            BinaryOperator::Or => Op::If([left, truth(true), right].into()),
            BinaryOperator::Concatenate => Op::Append([left, right].into()),
            BinaryOperator::Arithmetic(operator) => Op::Arithmetic(operator, [left, right].into()),
            BinaryOperator::Compare(comparator) => Op::Compare(comparator, [left, right].into()),
        }
    }

    fn set(&mut self, head: &Head<ExprId>, statements: &[Statement]) -> Op {
        match (head, statements) {
            (Head::Items(items), []) if items.is_empty() => Op::Constant(Value::EMPTY_SET),
            (Head::Items(items), []) if items.len() == 1 => Op::Singleton(self.expression(items[0]).into()),
            _ => self.set_comprehension(ItemKind::Members, head, statements),
        }
    }

    pub(super) fn set_comprehension(&mut self, of: ItemKind, head: &Head<ExprId>, statements: &[Statement]) -> Op {
        let statements = self.statements(statements);
        Op::Set(SetComprehension { of, statements, head: self.head(head, Self::expressions) }.into())
    }

    fn sequence(&mut self, expr: ExprId, head: &Head<ExprId>, statements: &[Statement]) -> Op {
        if let (Head::Items(items), []) = (head, statements) {
            return Op::Build(Shape::Sequence, self.all_delayed(items));
        }
        let captures = self.evaluator.analysis().of_expression(expr);
        let ((cursors, statements, head), frame) = self.framed(&captures, |this| {
            let cursors = this.next_slot;
            for _ in statements {
                this.new_slot();
            }
            (cursors, this.statements(statements), this.head(head, Self::all_delayed))
        });
        Op::Comprehension(Rc::new(Comprehension { statements, head, cursors, frame }))
    }

    fn head(&mut self, head: &Head<ExprId>, items: fn(&mut Self, &[ExprId]) -> IrList) -> Head<Ir> {
        match head {
            Head::Items(all) => Head::Items(items(self, all).into()),
            Head::Range(first, last) => Head::Range(self.expression(*first), last.map(|last| self.expression(last))),
        }
    }

    pub(super) fn statements(&mut self, statements: &[Statement]) -> Statements {
        statements.iter().map(|statement| statement.map(self, Self::expression, Self::pattern)).collect()
    }
}

/// Whether one evaluation of this expression may evaluate one of its parts many times.
fn repeats(kind: &ExprKind) -> bool {
    match kind {
        ExprKind::Collection { statements, .. } | ExprKind::Productions { statements, .. } => !statements.is_empty(),
        _ => matches!(kind, ExprKind::Replicated { .. } | ExprKind::Rename(..) | ExprKind::Prefix(_)),
    }
}
