//! The types of expressions. The operators on processes are in [`super::process`].

use super::checker::Inference;
use super::dots::{TypedPart, TypedParts};
use super::message::Reason;
use super::store::{Form, Ty, Tys};
use crate::names::*;
use crate::source::Span;
use crate::stack::with_stack;

impl Inference<'_> {
    /// Makes an expression have a type. It is passed down to the branches of an `if`, so the wrong one is marked.
    pub fn check(&mut self, expr: ExprId, expected: Ty, reason: Reason) {
        let expected = if expected == Ty::INT { self.store.number(expr) } else { expected };
        with_stack(|| match self.program[expr].kind {
            ExprKind::If { condition, then, otherwise } => {
                self.check(condition, Ty::BOOL, Reason::Plain);
                let open = self.store.is_variable(expected);
                self.check(then, expected, reason);
                let like_then = Reason::Like(self.program[then].span, "the other branch");
                self.check(otherwise, expected, if open { like_then } else { reason });
            }
            ExprKind::Let(ref definitions, body) => {
                self.check_local(definitions);
                self.check(body, expected, reason);
            }
            _ => {
                let found = self.infer(expr);
                self.expect_of(self.name_of(expr), expected, found, self.program[expr].span, reason);
            }
        })
    }

    pub fn name_of(&self, expr: ExprId) -> Option<Name> {
        if let ExprKind::Name(name) = self.program[expr].kind { Some(name) } else { None }
    }

    pub fn infer(&mut self, expr: ExprId) -> Ty {
        crate::limits::checkpoint(1, super::PHASE);
        let span = self.program[expr].span;
        let ty = with_stack(|| match &self.program[expr].kind {
            ExprKind::Literal(literal) => self.literal_type(literal),
            ExprKind::Name(name) => self.name_type(*name, span),
            ExprKind::Unary(operator, operand) => self.infer_unary(*operator, *operand),
            ExprKind::Binary(operator, left, right) => self.infer_binary(*operator, *left, *right),
            ExprKind::Dot(parts) => self.infer_dot(expr, parts),
            ExprKind::Apply(function, arguments) => self.infer_call(*function, arguments, span),
            ExprKind::Lambda(patterns, body) => self.infer_lambda(patterns, *body),
            ExprKind::If { .. } | ExprKind::Let(..) => {
                let ty = self.store.variable();
                self.check(expr, ty, Reason::Plain);
                ty
            }
            ExprKind::Tuple(parts) => {
                let parts: Tys = parts.iter().map(|&part| self.infer(part)).collect();
                self.store.make(Form::Tuple, &parts)
            }
            ExprKind::Collection { kind, head, statements } => self.infer_collection(*kind, head, statements, span),
            ExprKind::Productions { items, statements } => self.infer_productions(items, statements),
            ExprKind::Map(entries) => {
                let key = self.infer_alike(entries.iter().map(|entry| entry.0), "the first key");
                let value = self.infer_alike(entries.iter().map(|entry| entry.1), "the first value");
                self.require(Constraint::Set, key, span);
                self.store.make(Form::Map, &[key, value])
            }
            _ => {
                self.check_operands(expr);
                Ty::PROC
            }
        });
        let ty = if ty == Ty::INT { self.store.int() } else { ty };
        self.store.record(|log| log.expressions.push((expr, ty)));
        ty
    }

    pub fn literal_type(&mut self, literal: &Literal) -> Ty {
        match literal {
            Literal::Int(_) => self.store.int(),
            Literal::Bool(_) => Ty::BOOL,
            Literal::Char(_) => Ty::CHAR,
            Literal::String(_) => self.store.make(Form::Sequence, &[Ty::CHAR]),
        }
    }

    fn infer_dot(&mut self, expr: ExprId, written: &[ExprId]) -> Ty {
        let errors_before = self.error_count;
        let parts = self.infer_parts(expr);
        let ty = self.dot(parts, self.program[expr].span);
        if self.error_count == errors_before {
            return ty;
        }
        let compares = |&part: &ExprId| match self.program[part].kind {
            ExprKind::Binary(BinaryOperator::Compare(comparator), ..) => comparator.is_equality(),
            _ => false,
        };
        if written.iter().any(compares) {
            self.add_note("a comparison binds more tightly than a dot: write `x == (c.1)`, not `x == c.1`");
        }
        Ty::ANY
    }

    /// The parts between the dots of an expression, or else the expression itself.
    pub fn infer_parts(&mut self, expr: ExprId) -> TypedParts {
        let parts = match &self.program[expr].kind {
            ExprKind::Dot(parts) => parts,
            _ => std::slice::from_ref(&expr),
        };
        parts.iter().map(|&part| TypedPart::value(self.infer(part), self.program[part].span)).collect()
    }

    /// The one type of some expressions. `first` is what a message calls the first of them.
    fn infer_alike(&mut self, exprs: impl IntoIterator<Item = ExprId>, first: &'static str) -> Ty {
        let mut exprs = exprs.into_iter();
        let Some(model) = exprs.next() else { return self.store.variable() };
        let (ty, errors_before) = (self.infer(model), self.error_count);
        for expr in exprs {
            // After one difference it is not known which is right.
            let expected = if self.error_count == errors_before { ty } else { Ty::ANY };
            self.check(expr, expected, Reason::Like(self.program[model].span, first));
        }
        if self.error_count == errors_before {
            return ty;
        }
        self.widen_to_any(self.name_of(model));
        Ty::ANY
    }

    fn infer_unary(&mut self, operator: UnaryOperator, operand: ExprId) -> Ty {
        let (expected, result) = match operator {
            UnaryOperator::Negate => (Ty::INT, Ty::INT),
            UnaryOperator::Not => (Ty::BOOL, Ty::BOOL),
            UnaryOperator::Length => (self.some_sequence(), Ty::INT),
        };
        self.check(operand, expected, Reason::Plain);
        result
    }

    fn some_sequence(&mut self) -> Ty {
        let element = self.store.variable();
        self.store.make(Form::Sequence, &[element])
    }

    fn infer_binary(&mut self, operator: BinaryOperator, left: ExprId, right: ExprId) -> Ty {
        use BinaryOperator::*;
        let (ty, reason) = match operator {
            Arithmetic(_) => (Ty::INT, Reason::Plain),
            And | Or => (Ty::BOOL, Reason::Plain),
            Concatenate => (self.some_sequence(), Reason::Like(self.program[left].span, "the left side")),
            Compare(comparator) => return self.infer_comparison(comparator, left, right),
        };
        self.check(left, ty, Reason::Plain);
        self.check(right, ty, reason);
        ty
    }

    fn infer_comparison(&mut self, comparator: Comparator, left: ExprId, right: ExprId) -> Ty {
        let class = if comparator.is_equality() { Constraint::Eq } else { Constraint::Ord };
        let ty = self.infer_alike([left, right], "the left side");
        self.require(class, ty, self.program[left].span.to(self.program[right].span));
        Ty::BOOL
    }

    fn infer_call(&mut self, function: ExprId, arguments: &[ExprId], span: Span) -> Ty {
        let (ty, name) = (self.infer(function), self.name_of(function));
        if self.store.is_variable(ty) {
            let signature = self.store.variables(arguments.len() + 1);
            let expected = self.store.make(Form::Function, &signature);
            self.expect(expected, ty, self.program[function].span, Reason::Plain);
        }
        let mut signature = self.store.children(ty);
        if self.store.form(ty) != Form::Function || signature.len() != arguments.len() + 1 {
            if self.store.form(ty) != Form::Any {
                self.report(|checker| checker.bad_call(name, ty, arguments.len(), span));
            }
            signature = smallvec::smallvec![Ty::ANY; arguments.len() + 1];
        }
        let result = signature[arguments.len()];
        let (is_fixed, errors_before) = (self.store.is_ground(result), self.error_count);
        for (index, &argument) in arguments.iter().enumerate() {
            self.check(argument, signature[index], Reason::Argument { function, index });
        }
        if is_fixed || self.error_count == errors_before { result } else { Ty::ANY }
    }

    fn infer_lambda(&mut self, patterns: &[PatternId], body: ExprId) -> Ty {
        let parameters = self.store.variables(patterns.len());
        for (&pattern, &ty) in patterns.iter().zip(&parameters) {
            self.check_pattern(pattern, ty, Reason::Plain);
        }
        let result = self.infer(body);
        self.store.function(&parameters, result)
    }

    fn infer_collection(&mut self, kind: Collection, head: &Head<ExprId>, statements: &[Statement], span: Span) -> Ty {
        self.check_statements(statements, Some(kind));
        let element = match head {
            Head::Items(items) => self.infer_alike(items.iter().copied(), "the first element"),
            Head::Range(first, last) => {
                last.iter().chain([first]).for_each(|&bound| self.check(bound, Ty::INT, Reason::Plain));
                self.store.int()
            }
        };
        if kind == Collection::Set {
            self.require(Constraint::Set, element, span);
        }
        self.store.make(kind.into(), &[element])
    }

    fn infer_productions(&mut self, items: &[ExprId], statements: &[Statement]) -> Ty {
        self.check_statements(statements, Some(Collection::Set));
        let complete = self.store.variable();
        for &item in items {
            let (parts, span) = (self.infer_parts(item), self.program[item].span);
            // The first part says what is produced, even while the types of the fields are unknown.
            let first = parts[0].ty;
            if parts.len() > 1 && self.store.form(first) == Form::Partial {
                self.yields(first, complete, span);
            }
            let ty = self.dot(parts, span);
            self.yields(ty, complete, span);
        }
        self.store.make(Form::Set, &[complete])
    }

    /// The generators draw from collections of the kind `source`, or from either kind if there is none.
    pub fn check_statements(&mut self, statements: &[Statement], source: Option<Collection>) {
        for statement in statements {
            match *statement {
                Statement::Guard(condition) => self.check(condition, Ty::BOOL, Reason::Plain),
                Statement::Generator(pattern, expr) => {
                    let (ty, span) = (self.infer(expr), self.program[expr].span);
                    let (form, rule) = match (source, self.store.form(ty)) {
                        (Some(Collection::Sequence), _) | (None, Form::Sequence) => {
                            (Form::Sequence, "a generator here draws from a sequence; `seq(S)` lists a set")
                        }
                        _ => (Form::Set, "a generator here draws from a set; `set(s)` collects a sequence"),
                    };
                    let element = self.element_type(form, ty, span, Reason::Rule(rule));
                    self.check_pattern(pattern, element, Reason::Matched(span));
                }
            }
        }
    }
}

impl From<Collection> for Form {
    fn from(collection: Collection) -> Form {
        match collection {
            Collection::Set => Form::Set,
            Collection::Sequence => Form::Sequence,
        }
    }
}
