//! The bodies of definitions, lambdas and the other kinds of code.

use super::CodeGenerator;
use super::capture::{Local, binders};
use crate::eval::code::{
    Bindings, Body, CodeClause, CodeFor, Ir, ItemKind, Matcher, Op, Process, SetComprehension, SetProduct, Slot,
};
use crate::eval::set;
use crate::eval::value::Value;
use crate::names::{
    Child, DefinitionId, DefinitionKind, ExprId, ExprKind, Name, PatternId, PatternKind, SubtypeClause,
};
use crate::source::Span;
use crate::stack::with_stack;
use crate::syntax::{Head, ProcessOperator};

impl CodeGenerator<'_> {
    pub(super) fn body(&mut self, origin: CodeFor) -> Body<Ir> {
        let program = self.program;
        let slots = |count: Slot, span: Span| (0..count).map(|slot| Ir::new(Op::Slot(slot), span)).collect();
        let result = match origin {
            CodeFor::Definition(id) => match &program[id].kind {
                DefinitionKind::Function(_) => return self.function(id, Self::expression),
                _ => self.value_definition(id),
            },
            CodeFor::Lambda(expr) => {
                let ExprKind::Lambda(patterns, body) = &program[expr].kind else { unreachable!("not a lambda") };
                let clause = self.clause(patterns, *body, Self::expression);
                return Body::new(self.frame_size, Box::new([clause]));
            }
            CodeFor::Expression(expr) => self.expression(expr),
            CodeFor::Type(expr) => self.type_expression(expr),
            CodeFor::Builtin(invocation) => {
                let span = program[invocation.site].span;
                Ir::new(Op::Builtin(invocation.into(), slots(self.next_slot, span)), span)
            }
            CodeFor::Loop(invocation) => {
                let span = program[invocation.site].span;
                let again = Ir::new(Op::Suspend(self.evaluator.code(origin), slots(1, span)), span);
                let operands = [Ir::new(Op::Slot(0), span), again];
                Ir::new(Op::Process(Process::Compose(ProcessOperator::Sequential, None, operands).into()), span)
            }
            CodeFor::Menu(_) | CodeFor::Chosen(_) | CodeFor::Buffer(_) => {
                unreachable!("a menu has no value to compute")
            }
        };
        self.sole(result)
    }

    /// A body with no patterns.
    pub(super) fn sole<T>(&self, result: T) -> Body<T> {
        Body::new(self.frame_size, Box::new([CodeClause { patterns: Box::new([]), result }]))
    }

    pub(super) fn function<T>(&mut self, id: DefinitionId, result: fn(&mut Self, ExprId) -> T) -> Body<T> {
        let clauses = match &self.program[id].kind {
            DefinitionKind::Function(all) => {
                all.iter().map(|c| self.clause(&c.groups.concat(), c.body, result)).collect()
            }
            DefinitionKind::Value(body) => Box::from([self.clause(&[], *body, result)]),
            _ => unreachable!("only functions and values have clauses"),
        };
        Body::new(self.frame_size, clauses)
    }

    /// The arguments are the last slots in use. One that is just a variable stays where it is.
    fn clause<T>(
        &mut self,
        arguments: &[PatternId],
        body: ExprId,
        result: fn(&mut Self, ExprId) -> T,
    ) -> CodeClause<T> {
        let first = self.next_slot - arguments.len() as Slot;
        self.scoped(|this| {
            let mut patterns: Vec<(Slot, Matcher)> = Vec::new();
            for (&argument, slot) in arguments.iter().zip(first..) {
                match this.program[argument].kind {
                    PatternKind::Wildcard => {}
                    PatternKind::Variable(variable) => _ = this.slots.insert(Name::Variable(variable), slot),
                    _ => patterns.push((slot, this.pattern(argument))),
                }
            }
            CodeClause { patterns: patterns.into(), result: result(this, body) }
        })
    }

    fn value_definition(&mut self, id: DefinitionId) -> Ir {
        let (program, span) = (self.program, self.program[id].span);
        let op = match &program[id].kind {
            DefinitionKind::Value(expr) => return self.expression(*expr),
            DefinitionKind::Nametype(expr) => return self.type_expression(*expr),
            DefinitionKind::Pattern(pattern, expr) => {
                let (value, compiled) = (self.delayed(*expr), self.pattern(*pattern));
                let slots =
                    binders(program, Child::Pattern(*pattern)).into_iter().map(|v| self.slots[&Name::Variable(v)]);
                return Ir::new(Op::Destructure((compiled, value).into(), slots.collect()), program[*pattern].span);
            }
            DefinitionKind::Part { whole, variable } => {
                let DefinitionKind::Pattern(pattern, _) = program[*whole].kind else { unreachable!("not a whole") };
                let index = binders(program, Child::Pattern(pattern)).partition_point(|other| other < variable);
                Op::Select(self.definition(*whole, span).into(), index)
            }
            DefinitionKind::Datatype(constructors) => {
                let dots = &self.evaluator.dots;
                Op::Constant(set::beginning_with(dots, constructors.iter().map(|&id| dots.root(id)).collect()))
            }
            DefinitionKind::Subtype(clauses) => {
                let head = Head::Items(clauses.iter().map(|clause| self.subtype_clause(clause)).collect());
                Op::Set(SetComprehension { of: ItemKind::Sets, statements: Vec::new(), head }.into())
            }
            DefinitionKind::Parameter => Op::Fail("a module's parameter has a value only in an instance".into()),
            DefinitionKind::Function(_) => unreachable!("a function is not a value definition"),
        };
        Ir::new(op, span)
    }

    fn subtype_clause(&mut self, clause: &SubtypeClause) -> Ir {
        let fields = clause.fields.iter().map(|&field| self.type_expression(field)).collect();
        Ir::new(Op::Product(SetProduct::Clause(clause.constructor), fields), clause.span)
    }

    /// In a type, a tuple or a dot of sets stands for their product.
    fn type_expression(&mut self, expr: ExprId) -> Ir {
        let (product, factors) = match &self.program[expr].kind {
            ExprKind::Tuple(factors) => (SetProduct::Tuples, factors),
            ExprKind::Dot(factors) => (SetProduct::Dotted, factors),
            _ => return self.expression(expr),
        };
        self.node(expr, |this| {
            Op::Product(product, factors.iter().map(|&f| with_stack(|| this.type_expression(f))).collect())
        })
    }

    /// Gives a slot to each bound definition of a `let` that its body needs, after those that it uses.
    pub(super) fn bindings(&mut self, definitions: &[DefinitionId], body: ExprId) -> Bindings {
        let mut analysis = self.evaluator.analysis();
        let used = analysis.reach(definitions, body).1;
        let mut bound: Vec<_> = used.into_iter().map(|id| (id, analysis.local(id))).filter(|d| d.1.bound).collect();
        bound.sort_by_key(|definition| definition.1.rank);
        let bind = |(id, local): (DefinitionId, Local)| {
            let value = self.delay(&local.captures, |this| this.value_definition(id));
            (self.bind(Name::Definition(id)), value)
        };
        bound.into_iter().map(bind).collect()
    }

    pub(super) fn constant(&self, value: Value, expr: ExprId) -> Ir {
        Ir::new(Op::Constant(value), self.program[expr].span)
    }
}
