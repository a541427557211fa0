//! The grammar's actions for declarations, and the rules on which of them may stand where.

use hashbrown::{HashMap, HashSet};

use super::builder::Builder;
use super::token::Lexeme;
use super::tree::*;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

impl Builder<'_> {
    pub fn declaration(&mut self, kind: DeclarationKind, span: Span) -> DeclarationId {
        self.tree.declarations.push(Declaration { kind, span });
        DeclarationId(self.tree.declarations.len() as u32 - 1)
    }

    /// `left = body`, which is a function's clause if the left side looks like a call.
    pub fn equation(&mut self, left: AstId, body: AstId) -> DeclarationKind {
        let (mut head, mut groups) = (left, Vec::new());
        while let AstKind::Apply(function, arguments) = &self.tree[head].kind {
            groups.push(arguments.clone());
            head = *function;
        }
        match self.tree[head].kind.clone() {
            AstKind::Name(name) if !groups.is_empty() => {
                self.check_binder(&name);
                let groups = groups.into_iter().rev().map(|group| self.patterns(group)).collect();
                DeclarationKind::Clause(AstClause { name, groups, body })
            }
            _ => {
                self.pattern(left);
                DeclarationKind::Binding(left, body)
            }
        }
    }

    fn dotted_parts(&self, id: AstId) -> Vec<AstId> {
        match &self.tree[id].kind {
            AstKind::Dot(parts) => parts.clone(),
            _ => vec![id],
        }
    }

    pub fn channels(&self, names: Vec<Identifier>, fields: Option<AstId>) -> DeclarationKind {
        DeclarationKind::Channels(names, fields.map_or_else(Vec::new, |fields| self.dotted_parts(fields)))
    }

    pub fn variants(&mut self, alternatives: Vec<AstId>) -> Vec<Variant> {
        alternatives.into_iter().filter_map(|id| self.variant(id)).collect()
    }

    fn variant(&mut self, id: AstId) -> Option<Variant> {
        let mut fields = self.dotted_parts(id);
        let first = &self.tree[fields.remove(0)];
        let AstKind::Name(name) = &first.kind else {
            self.fail(first.span, "each alternative must start with the name of a constructor");
            return None;
        };
        Some(Variant { name: name.clone(), fields, span: self.tree[id].span })
    }

    pub fn module(
        &mut self,
        name: Identifier,
        parameters: Vec<AstId>,
        private: Vec<DeclarationId>,
        public: Vec<DeclarationId>,
    ) -> DeclarationKind {
        self.scope(Place::Module, [&private[..], &public[..]].concat());
        DeclarationKind::Module(AstModule { name, parameters: self.patterns(parameters), private, public })
    }

    /// A fault in a print statement is kept with it, since FDR reads the statement only when it evaluates it.
    pub fn print(&mut self, statement: Lexeme) -> DeclarationKind {
        let rest = Span::new(statement.span.start + "print".len() as u32, statement.span.end);
        let parsed = super::parser::parse_span(self.tree, self.sources, rest);
        let shown = parsed.as_ref().map_or(rest, |&id| self.tree[id].span);
        let parsed = parsed.map_err(|mut errors| Box::new(errors.swap_remove(0)));
        DeclarationKind::Print(self.sources.snippet(shown).trim().to_owned(), parsed)
    }

    /// Checks the declarations that make up one scope.
    pub fn scope(&mut self, place: Place, declarations: Vec<DeclarationId>) -> Vec<DeclarationId> {
        let mut members = Vec::new();
        let mut pending: Vec<_> = declarations.iter().rev().map(|&id| (id, false)).collect();
        while let Some((id, in_section)) = pending.pop() {
            let declaration = &self.tree[id];
            if let Some(fault) = misplacement(&declaration.kind, place, in_section) {
                self.errors.push(Diagnostic::error(fault).at(declaration.span));
            }
            match &declaration.kind {
                DeclarationKind::Timed { body, .. } => pending.extend(body.iter().rev().map(|&id| (id, true))),
                kind => members.push(kind),
            }
        }
        self.errors.extend(annotation_faults(self.tree, &members));
        declarations
    }
}

fn misplacement(kind: &DeclarationKind, place: Place, in_section: bool) -> Option<String> {
    let (what, in_modules) = match kind {
        DeclarationKind::Channels(..) => ("a channel", true),
        DeclarationKind::Datatype(..) => ("a datatype", true),
        DeclarationKind::Subtype(..) => ("a subtype", true),
        DeclarationKind::Nametype(..) => ("a nametype", true),
        DeclarationKind::Module(_) => ("a module", true),
        DeclarationKind::Instance { .. } => ("an instance", true),
        DeclarationKind::Assertion(_) => ("an assertion", false),
        DeclarationKind::Print(..) => ("a print statement", false),
        _ => return None,
    };
    let around = match place {
        Place::Let => "a `let`",
        Place::Module if !in_modules => "a module",
        _ if in_section && matches!(kind, DeclarationKind::Print(..)) => "a `Timed` section",
        _ => return None,
    };
    Some(format!("{what} cannot stand inside {around}"))
}

fn annotation_faults(tree: &Tree, members: &[&DeclarationKind]) -> Vec<Diagnostic> {
    let annotated = members.iter().flat_map(|kind| match kind {
        DeclarationKind::Annotation(names, _) => &names[..],
        _ => &[],
    });
    if annotated.clone().next().is_none() {
        return Vec::new();
    }
    let defined: HashSet<_> =
        members.iter().flat_map(|kind| defined_names(tree, kind)).map(|name| &name.text).collect();
    let mut seen = HashMap::new();
    let fault = |name: &Identifier| {
        let Identifier { text, span } = name;
        if let Some(earlier) = seen.insert(text.clone(), *span) {
            let error = Diagnostic::error(format!("`{text}` has two type annotations"));
            return Some(error.at(*span).label(earlier, "the other one"));
        }
        let missing = || Diagnostic::error(format!("`{text}` has a type annotation but no definition beside it"));
        (!defined.contains(text)).then(|| missing().at(*span))
    };
    annotated.filter_map(fault).collect()
}

fn defined_names<'t>(tree: &'t Tree, kind: &'t DeclarationKind) -> Vec<&'t Identifier> {
    match kind {
        DeclarationKind::Binding(pattern, _) => tree.pattern_names(*pattern),
        DeclarationKind::Clause(AstClause { name, .. })
        | DeclarationKind::Subtype(name, _)
        | DeclarationKind::Nametype(name, _) => vec![name],
        DeclarationKind::Channels(names, _) => names.iter().collect(),
        DeclarationKind::Datatype(name, variants) => variants.iter().map(|each| &each.name).chain([name]).collect(),
        DeclarationKind::Unread(unread) => unread.declared.iter().map(|declared| &declared.0).collect(),
        _ => Vec::new(),
    }
}
