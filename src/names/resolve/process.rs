//! Resolves prefixes and the operators on processes.

use super::Resolver;
use crate::diagnostic::Diagnostic;
use crate::names::*;
use crate::source::Span;
use crate::syntax::tree::{self, FieldKind, Identifier, Infix, NodeId, NodeKind, Replicator};

impl Resolver<'_> {
    pub(super) fn process_operator(&mut self, infix: &Infix, left: NodeId, right: NodeId, span: Span) -> ExprKind {
        if let Infix::Arrow { timer, delay } = infix {
            return ExprKind::Prefix(Box::new(self.scoped(|this| this.prefix(left, timer.as_ref(), *delay, right))));
        }
        let left = self.expr(left);
        let operator = match *infix {
            Infix::Guard => return ExprKind::Guard(left, self.expr(right)),
            Infix::Hide => return ExprKind::Hide(left, self.expr(right)),
            Infix::Project => return ExprKind::Project(left, self.expr(right)),
            Infix::Sequential => ProcessOperator::Sequential,
            Infix::Timeout(None) => ProcessOperator::SlidingChoice,
            Infix::Timeout(Some(delay)) => ProcessOperator::Timeout(self.expr(delay)),
            Infix::Interrupt(None) => ProcessOperator::Interrupt,
            Infix::Interrupt(Some(delay)) => ProcessOperator::TimedInterrupt(self.expr(delay)),
            Infix::SynchronisingInterrupt(set) => ProcessOperator::SynchronisingInterrupt(self.expr(set)),
            Infix::SynchronisingChoice(set) => ProcessOperator::SynchronisingChoice(self.expr(set)),
            Infix::Parallel(set) => ProcessOperator::Parallel(self.expr(set)),
            Infix::Exception(set) => ProcessOperator::Exception(self.expr(set)),
            Infix::Alphabetised(first, second) => ProcessOperator::Alphabetised(self.expr(first), self.expr(second)),
            Infix::Linked(ref links) => ProcessOperator::Linked(self.links(links, span)),
            _ => unreachable!("the parser turns the other operators into nodes of their own, or refuses them"),
        };
        ExprKind::Compose(operator, left, self.expr(right))
    }

    fn prefix(&mut self, event: NodeId, timer: Option<&Identifier>, delay: Option<NodeId>, then: NodeId) -> Prefix {
        let (event, fields) = match &self.tree[event].kind {
            NodeKind::Communication(channel, fields) => (*channel, &fields[..]),
            _ => (event, &[][..]),
        };
        Prefix {
            event: self.expr(event),
            fields: fields.iter().map(|&field| self.field(field)).collect(),
            timer: timer.map(|name| self.timer(name)),
            delay: delay.map(|delay| self.expr(delay)),
            then: self.expr(then),
        }
    }

    fn timer(&mut self, name: &Identifier) -> VariableId {
        let variable = self.add_variable(name);
        self.bind_variable(name, variable);
        variable
    }

    fn field(&mut self, tree::Field { kind, content, restriction }: tree::Field) -> Field {
        let restriction = restriction.map(|set| self.expr(set));
        match kind {
            FieldKind::Output => Field::Output(self.expr(content)),
            FieldKind::Input => Field::Input(self.bind_pattern(content), restriction),
            FieldKind::Nondeterministic => {
                self.refuse_in_section("a `$` field", self.tree[content].span);
                Field::Nondeterministic(self.bind_pattern(content), restriction)
            }
        }
    }

    pub(super) fn pairs(&mut self, written: &tree::Pairs) -> Box<Pairs> {
        let (statements, pairs) = self.under(&written.statements, |this| this.expr_pairs(&written.pairs));
        Box::new(Pairs { pairs, statements })
    }

    fn links(&mut self, written: &tree::Pairs, span: Span) -> Box<Pairs> {
        self.refuse_in_section("link parallel", span);
        self.pairs(written)
    }

    fn refuse_in_section(&mut self, what: &str, span: Span) {
        if let Some(section) = self.context.section {
            let error = Diagnostic::error(format!("{what} has no meaning inside a `Timed` section")).at(span);
            self.report(error.label(self.program[section].span, "the section"));
        }
    }

    pub(super) fn replicated(
        &mut self,
        replicator: &Replicator,
        statements: &[tree::Statement],
        body: NodeId,
    ) -> ExprKind {
        let outside = match *replicator {
            Replicator::SynchronisingChoice(set) => Some(ReplicatedOperator::SynchronisingChoice(self.expr(set))),
            Replicator::Parallel(set) => Some(ReplicatedOperator::Parallel(self.expr(set))),
            _ => None,
        };
        let (statements, (operator, body)) = self.under(statements, |this| {
            let operator = outside.unwrap_or_else(|| match replicator {
                Replicator::Chain(operator) => ReplicatedOperator::Chain(*operator),
                Replicator::Alphabetised(alphabet) => ReplicatedOperator::Alphabetised(this.expr(*alphabet)),
                Replicator::Linked(links) => ReplicatedOperator::Linked(this.links(links, this.tree[body].span)),
                _ => ReplicatedOperator::Sequential,
            });
            (operator, this.expr(body))
        });
        ExprKind::Replicated { operator, statements, body }
    }
}
