//! Prints prefixes and the operators on processes.

use itertools::Either;

use super::{ExprPrinter, Surroundings};
use crate::names::*;
use crate::syntax::Level;

impl ExprPrinter<'_, '_> {
    pub(super) fn links(&mut self, links: &Pairs, arrow: &str) -> &mut Self {
        self.pairs(&links.pairs, arrow).comprehension(&links.statements, Surroundings::default())
    }

    pub(super) fn prefix(&mut self, prefix: &Prefix, around: Surroundings) -> &mut Self {
        let next = |field: usize| if field < prefix.fields.len() { Level::Field } else { Level::Prefix };
        self.expr(prefix.event, around.before(next(0)));
        for (index, field) in prefix.fields.iter().enumerate() {
            let around = around.after(Level::Field).before(next(index + 1));
            match *field {
                PrefixField::Output(value) => self.text("!").expr(value, around),
                PrefixField::Input(pattern, set) => self.text("?").input(pattern, set, around),
                PrefixField::Nondeterministic(pattern, set) => self.text("$").input(pattern, set, around),
            };
        }
        if let Some(timer) = prefix.timer {
            let name = self.program.name(Name::Variable(timer));
            self.text("@").text(name);
        }
        self.text(" ->").delayed(prefix.delay, prefix.then, around.after(Level::Prefix))
    }

    fn input(&mut self, pattern: PatternId, set: Option<ExprId>, around: Surroundings) -> &mut Self {
        self.pattern(pattern, Level::Dot).text(if set.is_some() { ":" } else { "" }).list(set.as_slice(), around)
    }

    /// What follows `->`, `[>` or `/\`. There, a leading `{` would be a delay, and a `<` would make a delay a set.
    fn delayed(&mut self, delay: Option<ExprId>, operand: ExprId, around: Surroundings) -> &mut Self {
        if let Some(delay) = delay {
            self.text("{").enclosed(delay).text("}");
        }
        let start = self.text(" ").out.len();
        if self.expr(operand, around).out[start..].starts_with(['{', '<']) {
            self.out.insert(start, '(');
            self.text(")");
        }
        self
    }

    pub(super) fn compose(
        &mut self,
        operator: &Composer,
        left: ExprId,
        right: ExprId,
        around: Surroundings,
    ) -> &mut Self {
        use ProcessOperator::*;
        let (mut arguments, after) = (operator.arguments().into_iter(), around.after(operator.level()));
        self.expr(left, around.before(operator.level())).text(" ");
        for text in <&str>::from(operator).split('_') {
            match arguments.next() {
                Some(Either::Left(expr)) => self.text(text).enclosed(expr),
                Some(Either::Right(links)) => self.text(text).links(links, " <-> "),
                None => self.text(text),
            };
        }
        match operator {
            SlidingChoice | Timeout(_) | Interrupt | TimedInterrupt(_) => self.delayed(None, right, after),
            _ => self.text(" ").expr(right, after),
        }
    }

    pub(super) fn replicated(
        &mut self,
        operator: &Replicator,
        statements: &[Statement],
        body: ExprId,
        around: Surroundings,
    ) -> &mut Self {
        use ReplicatedOperator::*;
        match *operator {
            Chain(operator) => self.opening(operator.into()),
            Sequential => self.text(";"),
            SynchronisingChoice(set) => self.opening("[+ ").enclosed(set).text(" +]"),
            Parallel(set) => self.opening("[| ").enclosed(set).text(" |]"),
            Alphabetised(_) => self.opening("||"),
            Linked(ref links) => self.opening("[").links(links, " <-> ").text("]"),
        };
        self.text(" ").statements(statements, Surroundings { before_binder: true, ..around.between_keywords() });
        match *operator {
            Alphabetised(set) => self.text(" @ [").enclosed(set).text("] ").expr(body, around.after(Level::Parallel)),
            _ => self.text(" @ ").expr(body, around.after(Level::Open)),
        }
    }
}
