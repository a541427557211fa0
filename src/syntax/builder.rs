//! The grammar's actions for expressions. They collect the faults that the grammar is too liberal to see.

use super::precedence::Level;
use super::token::Lexeme;
use super::tree::*;
use super::{BinaryOperator, Constraint, Literal};
use crate::diagnostic::{Diagnostic, ERROR_LIMIT};
use crate::source::{Sources, Span};

pub struct Builder<'s> {
    pub(super) tree: &'s mut Tree,
    pub(super) sources: &'s Sources,
    pub(super) errors: Vec<Diagnostic>,
}

impl Builder<'_> {
    pub(super) fn fail(&mut self, span: Span, message: impl Into<String>) {
        if self.errors.len() <= ERROR_LIMIT {
            self.errors.push(Diagnostic::error(message).at(span));
        }
    }

    pub(super) fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.tree.nodes[id.0 as usize]
    }

    pub fn node(&mut self, kind: NodeKind, span: Span) -> NodeId {
        self.tree.nodes.push(Node { kind, span, bracketed: false, claimed: false });
        NodeId(self.tree.nodes.len() as u32 - 1)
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

    pub fn brackets(&mut self, items: Vec<NodeId>, span: Span) -> NodeId {
        let [only] = items[..] else { return self.node(NodeKind::Tuple(items), span) };
        let node = self.node_mut(only);
        (node.bracketed, node.span) = (true, span);
        only
    }

    pub fn prefix(&mut self, start: u32, prefix: Prefix, operand: NodeId) -> NodeId {
        let span = Span::new(start, self.tree[operand].span.end);
        self.node(NodeKind::Prefix(prefix, operand), span)
    }

    pub fn infix(&mut self, left: NodeId, infix: Infix, right: NodeId) -> NodeId {
        let span = self.tree[left].span.to(self.tree[right].span);
        let kind = match infix {
            Infix::Dot => NodeKind::Dot(vec![left, right]),
            Infix::Chain(operator) => NodeKind::Chain(operator, vec![left, right]),
            Infix::Field(kind) => NodeKind::Communication(left, vec![self.field(kind, right)]),
            infix => {
                self.check_left_operand(left, &infix, span);
                NodeKind::Infix(infix, left, right)
            }
        };
        let run = self.node_mut(left);
        match (&mut run.kind, &kind) {
            _ if run.bracketed => return self.node(kind, span),
            (NodeKind::Dot(parts), NodeKind::Dot(_)) => parts.push(right),
            (NodeKind::Chain(old, parts), NodeKind::Chain(new, _)) if old == new => parts.push(right),
            (NodeKind::Communication(_, fields), NodeKind::Communication(_, new)) => fields.extend(new),
            _ => return self.node(kind, span),
        }
        run.span = span;
        left
    }

    fn check_left_operand(&mut self, left: NodeId, infix: &Infix, whole: Span) {
        let is_comparison = |operator: &BinaryOperator| operator.level() == Level::Comparison;
        let node = self.node_mut(left);
        match (&node.kind, infix) {
            (NodeKind::Communication(_, fields), Infix::Arrow { .. }) => {
                let nondeterministic = |field: &&Field| field.kind == FieldKind::Nondeterministic;
                let late = fields.iter().skip_while(nondeterministic).find(nondeterministic).copied();
                node.claimed = true;
                if let Some(field) = late {
                    self.fail(self.tree[field.content].span, "a `$` field must come before every `?` and `!`");
                }
            }
            (NodeKind::Infix(Infix::Binary(first), ..), Infix::Binary(second))
                if !node.bracketed && is_comparison(first) && is_comparison(second) =>
            {
                let error = Diagnostic::error("comparisons cannot be chained").at(whole);
                self.errors.push(error.note("join them with `and`, or add brackets"));
            }
            _ => {}
        }
    }

    fn field(&mut self, kind: FieldKind, operand: NodeId) -> Field {
        if kind == FieldKind::Output {
            return Field { kind, content: operand, restriction: None };
        }
        let (content, restriction) = self.restricted(operand).map_or((operand, None), |(p, set)| (p, Some(set)));
        self.pattern(content);
        Field { kind, content, restriction }
    }

    /// Takes `pattern : set` apart.
    fn restricted(&mut self, id: NodeId) -> Option<(NodeId, NodeId)> {
        let node = self.node_mut(id);
        let NodeKind::Infix(Infix::Restrict, pattern, set) = node.kind else { return None };
        node.claimed = true;
        Some((pattern, set))
    }

    pub fn statement(&mut self, id: NodeId) -> Statement {
        match self.restricted(id) {
            Some((pattern, source)) => self.generator(pattern, source),
            None => Statement::Guard(id),
        }
    }

    pub fn generator(&mut self, pattern: NodeId, source: NodeId) -> Statement {
        self.pattern(pattern);
        Statement::Generator(pattern, source)
    }

    pub fn scheme(&mut self, written: Vec<(Identifier, Identifier)>, body: TypeNodeId) -> Scheme {
        let mut constraints = Vec::new();
        for (class, variable) in written {
            let constraint = match &*class.text {
                "Eq" => Constraint::Eq,
                "Ord" => Constraint::Ord,
                "Set" => Constraint::Set,
                "Complete" | "Inputable" => Constraint::Complete,
                "Yieldable" => Constraint::Yieldable,
                unknown => {
                    let error = Diagnostic::error(format!("`{unknown}` is not a type constraint")).at(class.span);
                    self.errors.push(error.note("the constraints are Eq, Ord, Set, Complete and Yieldable"));
                    continue;
                }
            };
            constraints.push((constraint, variable));
        }
        Scheme { constraints, body }
    }

    /// Claims the nodes from `first` on that stand as expressions and mean nothing there, with an error for each.
    pub(super) fn claim_rest(&mut self, first: usize) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for node in self.tree.nodes[first..].iter_mut().filter(|node| !node.claimed) {
            let message = match node.kind {
                NodeKind::Wildcard => "`_` can stand only in a pattern",
                NodeKind::Infix(Infix::Both, ..) => "`@@` can stand only in a pattern",
                NodeKind::Infix(Infix::Restrict, ..) => "`:` can stand only in an input or a generator",
                NodeKind::Communication(..) => "an event with `?`, `!` or `$` must be followed by `->`",
                _ => continue,
            };
            node.claimed = true;
            if errors.len() <= ERROR_LIMIT {
                errors.push(Diagnostic::error(message).at(node.span));
            }
        }
        errors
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
