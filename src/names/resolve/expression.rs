//! Resolves the expressions that are not processes.

use super::declare::{BYTES_PER_PART, Pending};
use super::{Resolver, push};
use crate::names::scope::Enclosing;
use crate::names::*;
use crate::source::Span;
use crate::syntax::StatementOf;
use crate::syntax::tree::{self, AstId, AstKind, DeclarationId, Infix};

impl Resolver<'_> {
    pub(super) fn add_expr(&mut self, kind: ExprKind, span: Span) -> ExprId {
        ExprId(push(&mut self.program.exprs, Expr { kind, span, section: self.context.section }))
    }

    pub(super) fn expr(&mut self, id: AstId) -> ExprId {
        let node = &self.tree[id];
        self.nested_expr(node.span, |this| this.expr_kind(node))
    }

    pub(super) fn nested_expr(&mut self, span: Span, resolve: impl FnOnce(&mut Self) -> ExprKind) -> ExprId {
        match self.nested(span, resolve) {
            Some(kind) => self.add_expr(kind, span),
            None => ExprId(u32::MAX),
        }
    }

    pub(super) fn exprs(&mut self, ids: &[AstId]) -> Vec<ExprId> {
        ids.iter().map(|&id| self.expr(id)).collect()
    }

    pub(super) fn expr_pairs(&mut self, pairs: &[(AstId, AstId)]) -> Vec<(ExprId, ExprId)> {
        pairs.iter().map(|&(left, right)| (self.expr(left), self.expr(right))).collect()
    }

    fn expr_kind(&mut self, node: &tree::Ast) -> ExprKind {
        match &node.kind {
            AstKind::Name(name) => self.value(name).map_or_else(|| self.unknown_value(node.span), ExprKind::Name),
            AstKind::Literal(literal) => ExprKind::Literal(self.literal(literal, node.span)),
            AstKind::Tuple(items) => ExprKind::Tuple(self.exprs(items)),
            AstKind::Dot(parts) => ExprKind::Dot(self.exprs(parts)),
            AstKind::Map(entries) => ExprKind::Map(self.expr_pairs(entries)),
            AstKind::Apply(function, arguments) => ExprKind::Apply(self.expr(*function), self.exprs(arguments)),
            AstKind::Collection(kind, head, statements) => {
                let (statements, head) = self.under(statements, |this| this.head(head));
                ExprKind::Collection { kind: *kind, head, statements }
            }
            AstKind::Productions(items, statements) => {
                let (statements, items) = self.under(statements, |this| this.exprs(items));
                ExprKind::Productions { items, statements }
            }
            AstKind::Prefix(prefix, operand) => self.prefix_operator(prefix, *operand),
            AstKind::Infix(Infix::Binary(operator), left, right) => {
                ExprKind::Binary(*operator, self.expr(*left), self.expr(*right))
            }
            AstKind::Infix(infix, left, right) => self.process_operator(infix, *left, *right, node.span),
            AstKind::Chain(operator, operands) => ExprKind::Chain(*operator, self.exprs(operands)),
            AstKind::Rename(process, pairs) => ExprKind::Rename(self.expr(*process), self.pairs(pairs)),
            AstKind::Wildcard | AstKind::Communication(..) => unreachable!("the parser refuses these as expressions"),
        }
    }

    pub(super) fn literal(&mut self, literal: &Literal, span: Span) -> Literal {
        if let Literal::String(text) = literal {
            self.spend(text.len() / BYTES_PER_PART, span);
        }
        literal.clone()
    }

    fn head(&mut self, head: &Head<AstId>) -> Head<ExprId> {
        match head {
            Head::Items(items) => Head::Items(self.exprs(items)),
            Head::Range(low, high) => Head::Range(self.expr(*low), high.map(|high| self.expr(high))),
        }
    }

    /// Resolves statements, and then `inside` with their variables in scope.
    pub(super) fn under<T>(
        &mut self,
        statements: &[StatementOf<AstId>],
        inside: impl FnOnce(&mut Self) -> T,
    ) -> (Vec<Statement>, T) {
        self.scoped(|this| {
            (statements.iter().map(|s| s.map(this, Self::expr, Self::bind_pattern)).collect(), inside(this))
        })
    }

    fn prefix_operator(&mut self, prefix: &tree::PrefixOperator, operand: AstId) -> ExprKind {
        match prefix {
            tree::PrefixOperator::Unary(operator) => ExprKind::Unary(*operator, self.expr(operand)),
            tree::PrefixOperator::If(condition, then) => {
                ExprKind::If { condition: self.expr(*condition), then: self.expr(*then), otherwise: self.expr(operand) }
            }
            tree::PrefixOperator::Lambda(patterns) => {
                self.scoped(|this| ExprKind::Lambda(this.bind_patterns(patterns), this.expr(operand)))
            }
            tree::PrefixOperator::Let(declarations) => self.scoped(|this| {
                let definitions =
                    this.within(Enclosing { local: true, ..this.context }, |this| this.locally(declarations));
                ExprKind::Let(definitions, this.expr(operand))
            }),
            tree::PrefixOperator::Replicated(replicator, statements) => {
                self.replicated(replicator, statements, operand)
            }
        }
    }

    fn locally(&mut self, declarations: &[DeclarationId]) -> Vec<DefinitionId> {
        let first = self.program.definitions.len() as u32;
        let mut tasks: Vec<(Enclosing, Pending)> = Vec::new();
        self.declare_all(declarations, &mut tasks);
        let tasks = self.declare_bindings(tasks);
        let definitions = (first..self.program.definitions.len() as u32)
            .map(DefinitionId)
            .filter(|&id| self.program[id].local)
            .collect();
        self.define_all(tasks);
        definitions
    }
}
