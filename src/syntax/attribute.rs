//! The `:[...]` parts of an assertion: the property that it claims, and its options.

use super::builder::Builder;
use super::token::{Lexeme, Token};
use super::tree::{AstAssertion, AstClaim, AstId, AstKind, DeclarationKind};
use super::{CspModel, PartialOrderMode};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    DeadlockFree,
    DivergenceFree,
    Deterministic,
    HasTrace,
    TimelockFree,
    ZenoFree,
    BoundedResponse,
    Symmetric,
    TauPriority,
    PartialOrder,
    SymmetryReduce,
    ForAny,
    Assuming,
}

const SPELLINGS: [(&str, AttributeKind); 15] = [
    ("deadlock free", AttributeKind::DeadlockFree),
    ("divergence free", AttributeKind::DivergenceFree),
    ("livelock free", AttributeKind::DivergenceFree),
    ("deterministic", AttributeKind::Deterministic),
    ("has trace", AttributeKind::HasTrace),
    ("timelock free", AttributeKind::TimelockFree),
    ("zeno free", AttributeKind::ZenoFree),
    ("bounded response", AttributeKind::BoundedResponse),
    ("symmetric", AttributeKind::Symmetric),
    ("tau priority over", AttributeKind::TauPriority),
    ("tau priority", AttributeKind::TauPriority),
    ("partial order reduce", AttributeKind::PartialOrder),
    ("symmetry reduce", AttributeKind::SymmetryReduce),
    ("for any", AttributeKind::ForAny),
    ("assuming", AttributeKind::Assuming),
];

impl AttributeKind {
    /// The kind of a whole `:[...]` token.
    pub(super) fn read(token: &str) -> Option<AttributeKind> {
        let words = split(token).0;
        SPELLINGS.iter().find(|spelling| spelling.0 == words).map(|spelling| spelling.1)
    }

    pub(super) fn needs_argument(self) -> bool {
        use AttributeKind::*;
        matches!(self, HasTrace | BoundedResponse | TauPriority | Symmetric | ForAny | Assuming)
    }

    fn is_option(self) -> bool {
        matches!(self, Self::TauPriority | Self::PartialOrder | Self::SymmetryReduce | Self::ForAny | Self::Assuming)
    }

    fn takes_model(self) -> bool {
        matches!(self, Self::DeadlockFree | Self::DivergenceFree | Self::Deterministic | Self::HasTrace)
    }
}

/// The words of a `:[...]` token with single spaces between them, and what its inner brackets hold.
fn split(token: &str) -> (String, Option<&str>) {
    let inside = token[2..].trim_end_matches(':').strip_suffix(']').unwrap_or_default();
    let (words, inner) = inside.split_once('[').map_or((inside, None), |(words, inner)| (words, Some(inner)));
    let words: Vec<_> = words.split(|c: char| c == '-' || c.is_whitespace()).filter(|word| !word.is_empty()).collect();
    (words.join(" "), inner.map(|inner| inner.trim().trim_end_matches(']').trim()))
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub kind: AttributeKind,
    pub model: Option<CspModel>,
    pub mode: PartialOrderMode,
    /// As many as the kind needs. The tuple of a bounded response is taken apart.
    pub arguments: Vec<AstId>,
    pub span: Span,
}

impl Builder<'_> {
    pub fn attribute(&mut self, head: Lexeme, arguments: Vec<AstId>) -> Option<Attribute> {
        self.read_attribute(head, arguments).map_err(|error| self.errors.push(error.at(head.span))).ok()
    }

    fn read_attribute(&self, head: Lexeme, arguments: Vec<AstId>) -> Result<Attribute, Diagnostic> {
        let (words, inner) = split(self.sources.snippet(head.span));
        let Token::Attribute(Some(kind)) = head.token else {
            let known = SPELLINGS.iter().map(|spelling| spelling.0);
            let nearest = known.min_by_key(|known| strsim::osa_distance(known, &words)).unwrap_or_default();
            let error = Diagnostic::error(format!("`{words}` is not a property or an option"));
            return Err(error.note(format!("the nearest is `:[{nearest}]`")));
        };
        let arguments = self.attribute_arguments(head, kind, arguments);
        let arguments = arguments.map_err(|needed| Diagnostic::error(format!("`{words}` takes {needed}")))?;
        let mut attribute =
            Attribute { kind, model: None, mode: PartialOrderMode::Precise, arguments, span: head.span };
        match (kind, inner) {
            (_, None) | (AttributeKind::PartialOrder, Some("precise")) => {}
            (AttributeKind::PartialOrder, Some("hybrid")) => attribute.mode = PartialOrderMode::Hybrid,
            (AttributeKind::PartialOrder, Some("fast")) => attribute.mode = PartialOrderMode::Fast,
            (_, Some(inner)) => {
                let model = inner.parse().ok().filter(|_| kind.takes_model());
                let refusal = || Diagnostic::error(format!("`{words}` cannot be followed by `[{inner}]`"));
                attribute.model = Some(model.ok_or_else(refusal)?);
            }
        }
        Ok(attribute)
    }

    /// Whether this can be `T` or `diff(T, {| ... |})`.
    fn is_symmetric_set(&self, id: AstId) -> bool {
        let AstKind::Apply(function, arguments) = &self.tree[id].kind else { return true };
        let [_, excluded] = arguments[..] else { return false };
        let is_diff = self.sources.snippet(self.tree[*function].span) == "diff";
        is_diff && matches!(self.tree[excluded].kind, AstKind::Productions(..))
    }

    fn attribute_arguments(
        &self,
        head: Lexeme,
        kind: AttributeKind,
        written: Vec<AstId>,
    ) -> Result<Vec<AstId>, &'static str> {
        let only = if let [only] = written[..] { Some(&self.tree[only].kind) } else { None };
        match (kind, only) {
            (AttributeKind::BoundedResponse, Some(AstKind::Tuple(parts))) if matches!(parts.len(), 2 | 3) => {
                Ok(parts.clone())
            }
            (AttributeKind::BoundedResponse, _) => Err("`(triggers, responses)` or `(triggers, responses, bound)`"),
            (AttributeKind::HasTrace, None) => Err("one sequence of events"),
            (AttributeKind::TauPriority, None) => Err("one set of events"),
            (AttributeKind::ForAny, _) if written.is_empty() => Err("the names of constants"),
            (AttributeKind::Assuming, _) if written.is_empty() => Err("a condition"),
            (AttributeKind::Symmetric, _) => {
                let are_sets = !written.is_empty() && written.iter().all(|&id| self.is_symmetric_set(id));
                let has_colon = self.sources.snippet(head.span).ends_with(':');
                (has_colon && are_sets).then_some(written).ok_or("a `:` and a list of datatypes")
            }
            _ if kind.needs_argument() || kind == AttributeKind::SymmetryReduce || written.is_empty() => Ok(written),
            _ => Err("no argument"),
        }
    }

    pub fn refinement(&self, symbol: Lexeme, implementation: AstId) -> AstClaim {
        let letters = self.sources.snippet(symbol.span).trim_matches(['[', '=']);
        AstClaim::Refinement(letters.parse().expect("the lexer knows the same models"), implementation)
    }

    pub fn assertion(
        &mut self,
        negated: bool,
        subject: AstId,
        claim: Option<AstClaim>,
        attributes: Vec<Option<Attribute>>,
    ) -> DeclarationKind {
        let mut assertion = AstAssertion { negated, subject, claim, options: Vec::new() };
        for attribute in attributes.into_iter().map_while(|attribute| attribute) {
            let repeated = assertion.options.iter().any(|option| option.kind == attribute.kind);
            match (attribute.kind.is_option(), assertion.claim.is_some()) {
                (false, false) => assertion.claim = Some(AstClaim::Property(attribute)),
                (false, true) => self.fail(attribute.span, "an assertion can make only one claim"),
                (true, false) => self.fail(attribute.span, "an option must follow a refinement or a property"),
                (true, true) if repeated => self.fail(attribute.span, "this option is given twice"),
                (true, true) => assertion.options.push(attribute),
            }
        }
        DeclarationKind::Assertion(assertion)
    }
}
