//! Prints patterns, and the definitions of a `let`. Annotations are left out.

use super::{ExprPrinter, Surroundings};
use crate::names::*;
use crate::stack::with_stack;
use crate::syntax::Level;

impl ExprPrinter<'_, '_> {
    pub(super) fn patterns(&mut self, patterns: &[PatternId]) -> &mut Self {
        self.separated(patterns, ", ", |this, &pattern| _ = this.pattern(pattern, Level::Open))
    }

    /// Brackets the pattern if it binds more loosely than `least`.
    pub(super) fn pattern(&mut self, id: PatternId, least: Level) -> &mut Self {
        let kind = &self.program[id].kind;
        let level = match kind {
            PatternKind::Both(..) => Level::Both,
            PatternKind::Dot(_) => Level::Dot,
            PatternKind::Literal(Literal::Int(..0)) => Level::Sum,
            PatternKind::Concatenation { .. } => Level::Concatenation,
            _ => Level::Operand,
        };
        let (open, close) = if level < least { ("(", ")") } else { ("", "") };
        with_stack(|| _ = self.text(open).bare_pattern(kind));
        self.text(close)
    }

    fn bare_pattern(&mut self, kind: &PatternKind) -> &mut Self {
        match kind {
            PatternKind::Wildcard => self.text("_"),
            PatternKind::Literal(literal) => self.literal(literal),
            PatternKind::Variable(id) => self.text(&self.program[*id].name),
            PatternKind::Constructor(id) => self.text(&self.program[*id].name),
            PatternKind::Tuple(items) => self.text("(").patterns(items).text(")"),
            PatternKind::Sequence(items) => self.text("<").patterns(items).text(">"),
            PatternKind::Set(element) => self.text("{").patterns(element.as_slice()).text("}"),
            PatternKind::Dot(parts) => self.separated(parts, ".", |this, &part| _ = this.pattern(part, Level::Or)),
            PatternKind::Both(left, right) => self.pattern(*left, Level::Dot).text(" @@ ").pattern(*right, Level::Dot),
            PatternKind::Concatenation { front, middle, back } => {
                if !front.is_empty() || back.is_empty() {
                    self.text("<").patterns(front).text("> ^ ");
                }
                self.pattern(*middle, Level::Operand);
                if back.is_empty() { self } else { self.text(" ^ <").patterns(back).text(">") }
            }
        }
    }

    /// `let ... within `, or nothing if there are no definitions. `section` is the one around the `let`.
    pub(super) fn definitions(&mut self, ids: &[DefinitionId], section: Option<SectionId>, around: Surroundings) {
        let program = self.program;
        let is_duration = |id: DefinitionId| program[id].name == DURATION_NAME;
        let mut written: Vec<_> =
            ids.iter().copied().filter(|&id| program.whole_of(id).is_none() && !is_duration(id)).collect();
        written.sort_by_key(|&id| program[id].span);
        if written.is_empty() {
            return;
        }
        self.text("let ").separated(&written, "\n", |this, &id| match program[id].section {
            Some(own) if Some(own) != section => _ = this.section_header(own).definition(id, around).text(" }"),
            _ => _ = this.definition(id, around),
        });
        self.text(" within ");
    }

    fn section_header(&mut self, section: SectionId) -> &mut Self {
        match self.program[section].duration.map(|id| &self.program[id].kind) {
            Some(DefinitionKind::Value(function)) => self.text("Timed(").enclosed(*function).text(") { "),
            _ => self.text("Timed { "),
        }
    }

    fn definition(&mut self, id: DefinitionId, around: Surroundings) -> &mut Self {
        let Definition { name, kind, .. } = &self.program[id];
        match kind {
            DefinitionKind::Value(value) => self.text(name).text(" = ").expr(*value, around),
            DefinitionKind::Pattern(pattern, value) => {
                self.pattern(*pattern, Level::Open).text(" = ").expr(*value, around)
            }
            DefinitionKind::Function(clauses) => self.separated(clauses, "\n", |this, clause| {
                this.text(name)
                    .separated(&clause.groups, "", |this, group| _ = this.text("(").patterns(group).text(")"));
                this.text(" = ").expr(clause.body, around);
            }),
            _ => unreachable!("a `let` has no other kind of written definition"),
        }
    }
}
