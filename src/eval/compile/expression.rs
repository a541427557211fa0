//! Expressions that are not process operators.

use std::cell::OnceCell;
use std::rc::Rc;

use super::Compiler;
use crate::eval::code::{
    self, Arithmetic, Comprehension, Deep, Gathered, Gathering, Invocation, Node, Nodes, Op, Origin, Shape, Statements,
};
use crate::eval::compare::Comparison;
use crate::eval::value::Value;
use crate::names::{BinaryOperator, Builtin, Collection, ExprId, ExprKind, Head, Literal, Statement, UnaryOperator};

pub fn literal(literal: &Literal) -> Value {
    match literal {
        Literal::Int(n) => Value::Int(*n),
        Literal::Bool(b) => Value::Bool(*b),
        Literal::Char(c) => Value::Char(*c),
        Literal::String(text) => Value::string(text),
    }
}

impl Compiler<'_> {
    pub(super) fn expression(&mut self, expr: ExprId) -> Node {
        self.node(expr, |this| this.operation(expr, Self::expression))
    }

    /// Wraps what `build` compiles, so that a closed expression is computed once and a deep one has stack.
    pub(super) fn node(&mut self, expr: ExprId, build: impl FnOnce(&mut Self) -> Op) -> Node {
        let span = self.program[expr].span;
        let closed = self.evaluator.analysis().of_expression(expr).is_empty();
        let parent_runs_once = self.runs_once;
        self.runs_once = closed && !repeats(&self.program[expr].kind);
        let (op, checked) = self.descend(build);
        self.runs_once = parent_runs_once;
        let mut node = Node::new(op, span);
        if matches!(node.op, Op::Constant(_) | Op::Slot(_) | Op::Global(_)) {
            return node;
        }
        if closed && !parent_runs_once {
            node = Node::new(Op::Once(node.into(), OnceCell::new()), span);
        }
        if checked { Node::new(Op::Deep(Deep::new(node)), span) } else { node }
    }

    /// `tail` compiles the parts that may give the value of the whole.
    pub(super) fn operation(&mut self, expr: ExprId, tail: fn(&mut Self, ExprId) -> Node) -> Op {
        match &self.program[expr].kind {
            ExprKind::Literal(value) => Op::Constant(literal(value)),
            ExprKind::Name(name) => self.name(expr, *name),
            ExprKind::Unary(operator, operand) => self.unary(expr, *operator, *operand),
            ExprKind::Binary(operator, left, right) => self.binary(expr, *operator, *left, *right),
            ExprKind::Dot(parts) if self.program.head_of(expr).is_some() => Op::Construct(self.expressions(parts)),
            ExprKind::Dot(parts) => Op::Dot(self.expressions(parts)),
            ExprKind::Apply(function, arguments) => self.application(expr, *function, arguments),
            ExprKind::Lambda(..) => self.function_value(Origin::Lambda(expr), self.program[expr].span),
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
                self.gathering(Gathered::Prefixes, &Head::Items(items.clone()), statements)
            }
            ExprKind::Map(entries) => {
                Op::Map(entries.iter().flat_map(|&(key, value)| [self.expression(key), self.delayed(value)]).collect())
            }
            _ => self.process(expr),
        }
    }

    pub(super) fn expressions(&mut self, exprs: &[ExprId]) -> Nodes {
        exprs.iter().map(|&expr| self.expression(expr)).collect()
    }

    fn all_delayed(&mut self, exprs: &[ExprId]) -> Nodes {
        exprs.iter().map(|&expr| self.delayed(expr)).collect()
    }

    pub(super) fn pair(&mut self, left: ExprId, right: ExprId) -> Box<[Node; 2]> {
        Box::new([self.expression(left), self.expression(right)])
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
            BinaryOperator::Add => Op::Arithmetic(Arithmetic::Add, [left, right].into()),
            BinaryOperator::Subtract => Op::Arithmetic(Arithmetic::Subtract, [left, right].into()),
            BinaryOperator::Multiply => Op::Arithmetic(Arithmetic::Multiply, [left, right].into()),
            BinaryOperator::Divide => Op::Arithmetic(Arithmetic::Divide, [left, right].into()),
            BinaryOperator::Modulo => Op::Arithmetic(Arithmetic::Modulo, [left, right].into()),
            BinaryOperator::Equal => Op::Compare(Comparison::Equal, [left, right].into()),
            BinaryOperator::NotEqual => Op::Compare(Comparison::NotEqual, [left, right].into()),
            BinaryOperator::Less => Op::Compare(Comparison::Less, [left, right].into()),
            BinaryOperator::LessOrEqual => Op::Compare(Comparison::LessOrEqual, [left, right].into()),
            BinaryOperator::Greater => Op::Compare(Comparison::Greater, [left, right].into()),
            BinaryOperator::GreaterOrEqual => Op::Compare(Comparison::GreaterOrEqual, [left, right].into()),
        }
    }

    fn set(&mut self, head: &Head, statements: &[Statement]) -> Op {
        match (head, statements) {
            (Head::Items(items), []) if items.is_empty() => Op::Constant(Value::EMPTY_SET),
            (Head::Items(items), []) if items.len() == 1 => Op::Singleton(self.expression(items[0]).into()),
            _ => self.gathering(Gathered::Members, head, statements),
        }
    }

    pub(super) fn gathering(&mut self, of: Gathered, head: &Head, statements: &[Statement]) -> Op {
        let statements = self.statements(statements);
        Op::Set(Gathering { of, statements, head: self.head(head, Self::expressions) }.into())
    }

    fn sequence(&mut self, expr: ExprId, head: &Head, statements: &[Statement]) -> Op {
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

    fn head(&mut self, head: &Head, items: fn(&mut Self, &[ExprId]) -> Nodes) -> code::Head {
        match head {
            Head::Items(all) => code::Head::Items(items(self, all)),
            Head::Range(first, last) => {
                code::Head::Range(self.expression(*first), last.map(|last| self.expression(last)))
            }
        }
    }

    pub(super) fn statements(&mut self, statements: &[Statement]) -> Statements {
        let statement = |statement: &Statement| match *statement {
            Statement::Guard(guard) => code::Statement::Guard(self.expression(guard)),
            Statement::Generator(pattern, source) => {
                let source = self.expression(source);
                code::Statement::Generator(self.pattern(pattern), source)
            }
        };
        statements.iter().map(statement).collect()
    }
}

/// Whether one evaluation of this expression may evaluate one of its parts many times.
fn repeats(kind: &ExprKind) -> bool {
    match kind {
        ExprKind::Collection { statements, .. } | ExprKind::Productions { statements, .. } => !statements.is_empty(),
        _ => matches!(kind, ExprKind::Replicated { .. } | ExprKind::Rename(..) | ExprKind::Prefix(_)),
    }
}
