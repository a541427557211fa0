//! Names, and applications of them. Where the function is known, no function value is made.

use super::CodeGenerator;
use crate::eval::builtin;
use crate::eval::code::{CodeFor, Invocation, Ir, ItemKind, Op, Returns, Shape};
use crate::eval::set::Operation;
use crate::eval::value::Value;
use crate::names::{Builtin, Collection, DefinitionId, ExprId, ExprKind, Head, Name};
use crate::source::Span;
use crate::term::{Closure, CodeId};

impl CodeGenerator<'_> {
    pub(super) fn name(&mut self, expr: ExprId, name: Name) -> Op {
        match name {
            Name::Variable(_) => Op::Slot(self.slots[&name]),
            Name::Constructor(id) => Op::Constant(Value::Dot(self.evaluator.dots.root(id))),
            Name::Definition(id) => self.definition(id, self.program[expr].span).op,
            Name::Builtin(builtin) => {
                let invocation = self.invocation(expr, builtin);
                if builtin.groups().next().is_none() {
                    return Op::Constant(self.evaluator.builtin_constant(invocation));
                }
                self.function_value(CodeFor::Builtin(invocation), self.program[expr].span)
            }
        }
    }

    fn invocation(&mut self, site: ExprId, builtin: Builtin) -> Invocation {
        Invocation { builtin, tock: self.tock(site), site }
    }

    pub(super) fn definition(&mut self, id: DefinitionId, span: Span) -> Ir {
        if let Some(&slot) = self.slots.get(&Name::Definition(id)) {
            return Ir::new(Op::Slot(slot), span);
        }
        let code = self.evaluator.code(CodeFor::Definition(id));
        let known = &self.evaluator.codes[code];
        let op = match known.yields {
            _ if !known.groups.is_empty() => self.function_value(CodeFor::Definition(id), span),
            Returns::Value if known.captures.is_empty() => Op::Global(code),
            Returns::Value => Op::Shared(code, self.captured(code, span).into()),
            _ => self.suspension(CodeFor::Definition(id), span, Vec::new()),
        };
        Ir::new(op, span)
    }

    pub(super) fn function_value(&mut self, origin: CodeFor, span: Span) -> Op {
        let code = self.evaluator.code(origin);
        match self.captured(code, span) {
            captured if captured.is_empty() => Op::Constant(Shape::Function(code).make(Default::default())),
            captured => Op::Build(Shape::Function(code), captured.into()),
        }
    }

    /// A call of code that yields a process. It makes the term for the call, and does not run the code.
    pub(super) fn suspension(&mut self, origin: CodeFor, span: Span, arguments: Vec<Ir>) -> Op {
        let code = self.evaluator.code(origin);
        let mut inputs = self.captured(code, span);
        inputs.extend(arguments);
        if inputs.is_empty() {
            return Op::Constant(Value::Process(self.evaluator.suspend(Closure::empty(code))));
        }
        Op::Suspend(code, inputs.into())
    }

    pub(super) fn application(&mut self, expr: ExprId, function: ExprId, arguments: &[ExprId]) -> Op {
        let Some((code, arguments)) = self.known(expr) else {
            let function = self.expression(function);
            return Op::Apply(function.into(), self.all_delayed(arguments));
        };
        let span = self.program[expr].span;
        match (self.evaluator.codes[code].origin, self.evaluator.codes[code].yields) {
            (CodeFor::Builtin(invocation), _) => self.builtin_application(invocation, &arguments),
            (_, Returns::Value) => {
                let mut inputs = self.captured(code, span);
                inputs.extend(arguments.iter().map(|&argument| self.delayed(argument)));
                Op::Call(code, inputs.into())
            }
            (origin, _) => {
                let arguments = arguments.iter().map(|&argument| self.expression(argument)).collect();
                self.suspension(origin, span, arguments)
            }
        }
    }

    /// If `expr` gives a named function exactly its groups of arguments: its code, and all the arguments.
    fn known(&mut self, mut expr: ExprId) -> Option<(CodeId, Vec<ExprId>)> {
        let mut groups = Vec::new();
        while let ExprKind::Apply(function, arguments) = &self.program[expr].kind {
            groups.push(&arguments[..]);
            expr = *function;
        }
        groups.reverse();
        let origin = match self.program[expr].kind {
            ExprKind::Name(Name::Definition(id)) => CodeFor::Definition(id),
            ExprKind::Name(Name::Builtin(builtin)) => CodeFor::Builtin(self.invocation(expr, builtin)),
            _ => return None,
        };
        let code = self.evaluator.code(origin);
        let fits = self.evaluator.codes[code].groups.iter().copied().eq(groups.iter().map(|group| group.len()));
        fits.then(|| (code, groups.concat()))
    }

    /// Whether evaluating this name or application runs code that may lead back to it.
    pub(super) fn may_recur(&mut self, expr: ExprId) -> bool {
        match self.program[expr].kind {
            ExprKind::Name(name @ Name::Definition(_)) if self.slots.contains_key(&name) => false,
            ExprKind::Name(Name::Definition(_)) | ExprKind::Apply(..) => self.known(expr).is_none_or(|(code, _)| {
                let code = &self.evaluator.codes[code];
                match code.origin {
                    CodeFor::Builtin(invocation) => !builtin::yields_process(invocation.builtin),
                    _ => code.yields == Returns::Value,
                }
            }),
            _ => false,
        }
    }

    fn builtin_application(&mut self, invocation: Invocation, arguments: &[ExprId]) -> Op {
        let operation = match (invocation.builtin, arguments.first().map(|&first| &self.program[first].kind)) {
            (Builtin::Union, _) => Operation::Union,
            (Builtin::Inter, _) => Operation::Inter,
            (Builtin::Diff, _) => Operation::Diff,
            (
                Builtin::UnionAll,
                Some(ExprKind::Collection { kind: Collection::Set, head: head @ Head::Items(_), statements }),
            ) => return self.set_comprehension(ItemKind::Sets, head, statements),
            (builtin, _) => {
                let argument = |(index, &argument): (usize, &ExprId)| match builtin::process_argument(builtin) {
                    Some(at) if at == index => self.operand(argument),
                    _ => self.expression(argument),
                };
                return Op::Builtin(invocation.into(), arguments.iter().enumerate().map(argument).collect());
            }
        };
        Op::Combine(operation, [self.expression(arguments[0]), self.expression(arguments[1])].into())
    }
}
