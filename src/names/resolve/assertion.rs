//! Resolves assertions and print statements.

use super::Resolver;
use crate::diagnostic::Diagnostic;
use crate::names::*;
use crate::source::Span;
use crate::syntax::Temporal;
use crate::syntax::tree::{self, AstClaim, AstId, Attribute, AttributeKind, DeclarationId, DeclarationKind};

impl Resolver<'_> {
    pub(super) fn query(&mut self, id: DeclarationId) {
        let tree::Declaration { kind, span } = &self.tree[id];
        let query = match kind {
            DeclarationKind::Assertion(assertion) => Query::Assertion(self.assertion(assertion, *span)),
            DeclarationKind::Print(text, parsed) => {
                let expr = parsed.clone().map_err(|error| *error).and_then(|node| self.printed(node));
                if expr.is_err() {
                    self.note_doubtful(*span);
                }
                Query::Print(Print { span: *span, text: text.clone(), expr })
            }
            _ => unreachable!("only assertions and prints are queries"),
        };
        self.program.queries.push(query);
    }

    /// A faulty print statement leaves nothing in the program, and does not stop it from loading.
    fn printed(&mut self, node: AstId) -> Result<ExprId, Diagnostic> {
        let (errors, extent) = (self.errors.len(), self.program.extent());
        let noted = self.index.as_ref().map_or(0, |index| index.occurrences.len());
        let id = self.expr(node);
        if self.errors.len() == errors || self.size > SIZE_LIMIT {
            return Ok(id);
        }
        self.program.truncate(extent);
        self.unknowns.retain(|id| id.index() < self.program.definitions.len());
        self.index.iter_mut().for_each(|index| index.occurrences.truncate(noted));
        Err(self.errors.split_off(errors).swap_remove(0))
    }

    fn assertion(&mut self, written: &tree::AstAssertion, span: Span) -> Assertion {
        let subject = self.expr(written.subject);
        let claim = match &written.claim {
            &Some(AstClaim::Refinement(model, right)) => {
                Claim::Refinement { specification: subject, model, implementation: self.expr(right) }
            }
            Some(AstClaim::Property(property)) => self.property(subject, property),
            Some(AstClaim::Temporal(temporal)) => {
                let Temporal { text, ltl } = temporal.as_deref().expect("a faulty formula stops the parser");
                if ltl.is_err() {
                    self.index.iter_mut().for_each(|index| index.doubtful.push(span));
                }
                let ltl = ltl.as_ref().map(|ltl| ltl.map(|events| self.expr(events))).map_err(Clone::clone);
                let property = Property::Temporal(Box::new(Temporal { text: text.clone(), ltl }));
                Claim::Property { process: subject, property, model: None }
            }
            None => Claim::Boolean(subject),
        };
        let mut options = AssertionOptions::default();
        for option in &written.options {
            match option.kind {
                AttributeKind::TauPriority => options.tau_priority = Some(self.expr(option.arguments[0])),
                AttributeKind::PartialOrder => options.partial_order = Some(option.mode),
                AttributeKind::ForAny => options.any = self.open_constants(&option.arguments),
                AttributeKind::Assuming => options.assuming = self.exprs(&option.arguments),
                _ => {
                    options.symmetry = Some(option.span);
                    option.arguments.iter().for_each(|&unused| self.note_loosely(self.tree[unused].span));
                }
            }
        }
        Assertion { span, negated: written.negated, claim, options }
    }

    fn open_constants(&mut self, written: &[AstId]) -> Vec<ExprId> {
        let (errors, names) = (self.errors.len(), self.exprs(written));
        if self.errors.len() == errors && self.size <= SIZE_LIMIT {
            let known = names.iter().filter(|&&name| !self.is_unknown(name));
            let faults: Vec<_> = known.filter_map(|&name| self.program.open_constant(name).err()).collect();
            self.errors.extend(faults);
        }
        names
    }

    /// Whether this names a stand-in for something faulty.
    fn is_unknown(&self, id: ExprId) -> bool {
        let ExprKind::Name(Name::Definition(id)) = self.program[id].kind else { return false };
        self.unknowns.contains(&id)
    }

    /// `id` is a datatype, or the `diff` of one and some of its values.
    fn require_datatype(&mut self, id: ExprId) {
        let Some(Expr { kind, span, .. }) = self.program.exprs.get(id.index()) else { return };
        if let ExprKind::Apply(_, arguments) = kind {
            return self.require_datatype(arguments[0]);
        }
        let is_datatype = |id| matches!(self.program[id], Definition { kind: DefinitionKind::Datatype(_), .. });
        if !matches!(*kind, ExprKind::Name(Name::Definition(id)) if is_datatype(id)) && !self.is_unknown(id) {
            self.fail(*span, "the name of a datatype is needed here");
        }
    }

    fn property(&mut self, process: ExprId, written: &Attribute) -> Claim {
        let property = match (written.kind, &self.exprs(&written.arguments)[..]) {
            (AttributeKind::DeadlockFree, _) => Property::DeadlockFree,
            (AttributeKind::DivergenceFree, _) => Property::DivergenceFree,
            (AttributeKind::Deterministic, _) => Property::Deterministic,
            (AttributeKind::TimelockFree, _) => Property::TimelockFree,
            (AttributeKind::ZenoFree, _) => Property::ZenoFree,
            (AttributeKind::HasTrace, &[trace]) => Property::HasTrace(trace),
            (AttributeKind::BoundedResponse, &[triggers, responses, ref bound @ ..]) => {
                Property::BoundedResponse { triggers, responses, bound: bound.first().copied() }
            }
            (AttributeKind::Symmetric, datatypes) => {
                datatypes.iter().for_each(|&id| self.require_datatype(id));
                return Claim::Symmetric(process, datatypes.to_vec());
            }
            _ => unreachable!("the parser has checked the property and its arguments"),
        };
        Claim::Property { process, property, model: written.model }
    }
}
