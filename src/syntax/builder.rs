//! The grammar's actions for expressions. They collect the faults that the grammar is too liberal to see.

use super::recovery::SetAside;
use super::token::Lexeme;
use super::tree::*;
use super::{BinaryOperator, FieldOf, Literal, StatementOf};
use crate::diagnostic::{Diagnostic, ERROR_LIMIT};
use crate::source::{Sources, Span};

pub struct Builder<'s> {
    pub(super) tree: &'s mut Tree,
    pub(super) sources: &'s Sources,
    pub(super) set_aside: &'s SetAside,
    pub(super) errors: Vec<Diagnostic>,
    /// Places in faulty declarations that no message points to, as when there are too many.
    pub(super) unworded: Vec<u32>,
}

impl<'s> Builder<'s> {
    pub(super) fn new(tree: &'s mut Tree, sources: &'s Sources, set_aside: &'s SetAside) -> Self {
        Builder { tree, sources, set_aside, errors: Vec::new(), unworded: Vec::new() }
    }

    pub(super) fn fail(&mut self, span: Span, message: impl Into<String>) {
        if self.errors.len() <= ERROR_LIMIT {
            self.errors.push(Diagnostic::error(message).at(span));
        } else {
            self.unworded.push(span.start);
        }
    }

    pub fn node(&mut self, kind: AstKind, span: Span) -> AstId {
        self.tree.nodes.push(Ast { kind, span, bracketed: false, claimed: false });
        AstId(self.tree.nodes.len() as u32 - 1)
    }

    pub fn type_node(&mut self, kind: TypeKind, span: Span) -> TypeNodeId {
        self.tree.types.push(TypeNode { kind, span });
        TypeNodeId(self.tree.types.len() as u32 - 1)
    }

    pub fn identifier(&self, name: Lexeme) -> Identifier {
        Identifier { text: self.sources.snippet(name.span).into(), span: name.span }
    }

    /// A name that is being declared.
    pub fn binder(&mut self, name: Lexeme) -> Identifier {
        let identifier = self.identifier(name);
        self.check_binder(&identifier);
        identifier
    }

    pub(super) fn check_binder(&mut self, name: &Identifier) {
        if name.is_qualified() {
            self.fail(name.span, format!("a qualified name such as `{}` cannot be declared", name.text));
        }
    }

    pub fn literal(&mut self, literal: Lexeme) -> Literal {
        let text = self.sources.snippet(literal.span);
        match text.as_bytes()[0] {
            b'"' => Literal::String(unescape(text).collect::<String>().into()),
            b'\'' => Literal::Char(unescape(text).next().expect("the lexer wants one character")),
            _ => Literal::Int(text.parse().unwrap_or_else(|_| {
                self.fail(literal.span, format!("this number is above the largest integer, {}", i64::MAX));
                0
            })),
        }
    }

    pub fn brackets(&mut self, items: Vec<AstId>, span: Span) -> AstId {
        let [only] = items[..] else { return self.node(AstKind::Tuple(items), span) };
        let node = &mut self.tree[only];
        (node.bracketed, node.span) = (true, span);
        only
    }

    pub fn prefix(&mut self, start: u32, prefix: PrefixOperator, operand: AstId) -> AstId {
        let span = Span::new(start, self.tree[operand].span.end);
        self.node(AstKind::Prefix(prefix, operand), span)
    }

    pub fn infix(&mut self, left: AstId, infix: Infix, right: AstId) -> AstId {
        let span = self.tree[left].span.to(self.tree[right].span);
        let kind = match infix {
            Infix::Dot => AstKind::Dot(vec![left, right]),
            Infix::Chain(operator) => AstKind::Chain(operator, vec![left, right]),
            Infix::Field(kind) => AstKind::Communication(left, vec![self.field(kind, right)]),
            infix => {
                self.check_left_operand(left, &infix, span);
                AstKind::Infix(infix, left, right)
            }
        };
        let run = &mut self.tree[left];
        match (&mut run.kind, &kind) {
            _ if run.bracketed => return self.node(kind, span),
            (AstKind::Dot(parts), AstKind::Dot(_)) => parts.push(right),
            (AstKind::Chain(old, parts), AstKind::Chain(new, _)) if old == new => parts.push(right),
            (AstKind::Communication(_, fields), AstKind::Communication(_, new)) => fields.extend(new),
            _ => return self.node(kind, span),
        }
        run.span = span;
        left
    }

    fn check_left_operand(&mut self, left: AstId, infix: &Infix, whole: Span) {
        use BinaryOperator::Compare;
        let node = &mut self.tree[left];
        match (&node.kind, infix) {
            (AstKind::Communication(_, fields), Infix::Arrow { .. }) => {
                let chosen =
                    |field: &FieldOf<_>| if let FieldOf::Nondeterministic(id, _) = *field { Some(id) } else { None };
                let late = fields.iter().map(chosen).skip_while(Option::is_some).flatten().next();
                node.claimed = true;
                if let Some(pattern) = late {
                    self.fail(self.tree[pattern].span, "a `$` field must come before every `?` and `!`");
                }
            }
            (AstKind::Infix(Infix::Binary(Compare(_)), ..), Infix::Binary(Compare(_))) if !node.bracketed => {
                let error = Diagnostic::error("comparisons cannot be chained").at(whole);
                self.errors.push(error.note("join them with `and`, or add brackets"));
            }
            _ => {}
        }
    }

    fn field(&mut self, kind: FieldKind, operand: AstId) -> FieldOf<AstId> {
        if kind == FieldKind::Output {
            return FieldOf::Output(operand);
        }
        let (content, set) = self.restricted(operand).map_or((operand, None), |(p, set)| (p, Some(set)));
        self.pattern(content);
        if kind == FieldKind::Input { FieldOf::Input(content, set) } else { FieldOf::Nondeterministic(content, set) }
    }

    /// Takes `pattern : set` apart.
    fn restricted(&mut self, id: AstId) -> Option<(AstId, AstId)> {
        let node = &mut self.tree[id];
        let AstKind::Infix(Infix::Restrict, pattern, set) = node.kind else { return None };
        node.claimed = true;
        Some((pattern, set))
    }

    pub fn statement(&mut self, id: AstId) -> StatementOf<AstId> {
        match self.restricted(id) {
            Some((pattern, source)) => self.generator(pattern, source),
            None => StatementOf::Guard(id),
        }
    }

    pub fn generator(&mut self, pattern: AstId, source: AstId) -> StatementOf<AstId> {
        self.pattern(pattern);
        StatementOf::Generator(pattern, source)
    }

    pub fn scheme(&mut self, written: Vec<(Identifier, Identifier)>, body: TypeNodeId) -> AstScheme {
        let mut constraints = Vec::new();
        for (class, variable) in written {
            if let Ok(constraint) = class.text.parse() {
                constraints.push((constraint, variable));
            } else {
                let error = Diagnostic::error(format!("`{}` is not a type constraint", class.text)).at(class.span);
                self.errors.push(error.note("the constraints are Eq, Ord, Set, Complete and Yieldable"));
            }
        }
        AstScheme { constraints, body }
    }

    /// An error for each `_`, `@@`, `:` and `c?x`, from node `first` on, that no pattern, prefix or generator took.
    pub(super) fn claim_rest(&mut self, first: usize) {
        for index in first..self.tree.nodes.len() {
            let node = &mut self.tree.nodes[index];
            let message = match node.kind {
                _ if node.claimed => continue,
                AstKind::Wildcard => "`_` can stand only in a pattern",
                AstKind::Infix(Infix::Both, ..) => "`@@` can stand only in a pattern",
                AstKind::Infix(Infix::Restrict, ..) => "`:` can stand only in an input or a generator",
                AstKind::Communication(..) => "an event with `?`, `!` or `$` must be followed by `->`",
                _ => continue,
            };
            node.claimed = true;
            let span = node.span;
            self.fail(span, message);
        }
    }
}

/// The characters that a quoted literal stands for.
fn unescape(quoted: &str) -> impl Iterator<Item = char> {
    let mut characters = quoted[1..quoted.len() - 1].chars();
    std::iter::from_fn(move || match characters.next()? {
        '\\' => characters.next().map(|escaped| match escaped {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }),
        plain => Some(plain),
    })
}
