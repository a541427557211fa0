//! Prints literals, names, arithmetic and collections.

use super::{ExprPrinter, Surroundings};
use crate::names::*;
use crate::syntax::{self, Level};

impl ExprPrinter<'_, '_> {
    pub(super) fn literal(&mut self, literal: &Literal) -> &mut Self {
        match literal {
            Literal::Int(number) => self.opening(&number.to_string()),
            Literal::Bool(truth) => self.text(&truth.to_string()),
            Literal::Char(character) => self.text(&syntax::quoted('\'', [*character])),
            Literal::String(text) => self.text(&syntax::quoted('"', text.chars())),
        }
    }

    pub(super) fn name(&mut self, name: Name, around: Surroundings) -> &mut Self {
        let replacement = if self.bound.contains(&name) { None } else { (self.substitute)(name) };
        match replacement {
            Some(text) => self.replacement(&text, around),
            None => self.text(self.program.name(name)),
        }
    }

    pub(super) fn replacement(&mut self, text: &str, around: Surroundings) -> &mut Self {
        let alone = around.left.is_none() && around.right.is_none();
        // Dot is associative, so a dotted value may join a run of dots.
        let fits = |level| around.left.max(around.right) <= Some(level);
        if alone || syntax::level_of(text).is_some_and(fits) {
            self.opening(text)
        } else {
            self.text("(").text(text).text(")")
        }
    }

    pub(super) fn collection(&mut self, kind: Collection, head: &Head<ExprId>, statements: &[Statement]) -> &mut Self {
        let in_sequence = kind == Collection::Sequence;
        let inside = Surroundings { in_sequence, ..Surroundings::default() };
        self.text(if in_sequence { "<" } else { "{" });
        match head {
            Head::Items(items) => self.list(items, inside),
            Head::Range(low, high) => self.expr(*low, inside).text("..").list(high.as_slice(), inside),
        };
        self.comprehension(statements, inside).text(if in_sequence { ">" } else { "}" })
    }

    pub(super) fn comprehension(&mut self, statements: &[Statement], around: Surroundings) -> &mut Self {
        self.text(if statements.is_empty() { "" } else { " | " }).statements(statements, around)
    }

    pub(super) fn statements(&mut self, statements: &[Statement], around: Surroundings) -> &mut Self {
        self.separated(statements, ", ", |this, statement| {
            match *statement {
                Statement::Generator(pattern, source) => {
                    this.pattern(pattern, Level::Open).text(" <- ").expr(source, around)
                }
                Statement::Guard(condition) => this.expr(condition, around),
            };
        })
    }

    pub(super) fn pairs(&mut self, pairs: &[(ExprId, ExprId)], arrow: &str) -> &mut Self {
        self.separated(pairs, ", ", |this, &(left, right)| _ = this.enclosed(left).text(arrow).enclosed(right))
    }
}
