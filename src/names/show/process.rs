//! Prints prefixes and the operators on processes.

use super::{Printer, Surroundings};
use crate::names::*;
use crate::syntax::Level;

pub(super) fn symbol(operator: ChainOperator) -> &'static str {
    match operator {
        ChainOperator::ExternalChoice => "[]",
        ChainOperator::InternalChoice => "|~|",
        ChainOperator::Interleave => "|||",
    }
}

pub(super) fn level(operator: &ProcessOperator) -> Level {
    use ProcessOperator::*;
    match operator {
        Sequential => Level::Sequential,
        SlidingChoice | Timeout(_) => Level::Timeout,
        Interrupt | TimedInterrupt(_) | SynchronisingInterrupt(_) => Level::Interrupt,
        SynchronisingChoice(_) => Level::ExternalChoice,
        Exception(_) | Parallel(_) | Alphabetised(..) | Linked(_) => Level::Parallel,
    }
}

impl Printer<'_, '_> {
    pub(super) fn links(&mut self, links: &Pairs, arrow: &str) -> &mut Self {
        self.pairs(&links.pairs, arrow).comprehension(&links.statements, Surroundings::default())
    }

    pub(super) fn prefix(&mut self, prefix: &Prefix, around: Surroundings) -> &mut Self {
        let next = |field: usize| if field < prefix.fields.len() { Level::Field } else { Level::Prefix };
        self.expr(prefix.event, around.before(next(0)));
        for (index, field) in prefix.fields.iter().enumerate() {
            let around = around.after(Level::Field).before(next(index + 1));
            match *field {
                Field::Output(value) => self.text("!").expr(value, around),
                Field::Input(pattern, set) => self.text("?").input(pattern, set, around),
                Field::Nondeterministic(pattern, set) => self.text("$").input(pattern, set, around),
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
        operator: &ProcessOperator,
        left: ExprId,
        right: ExprId,
        around: Surroundings,
    ) -> &mut Self {
        use ProcessOperator::*;
        let after = around.after(level(operator));
        self.expr(left, around.before(level(operator)));
        match *operator {
            SlidingChoice => return self.text(" [>").delayed(None, right, after),
            Timeout(delay) => return self.text(" [>").delayed(Some(delay), right, after),
            Interrupt => return self.text(" /\\").delayed(None, right, after),
            TimedInterrupt(delay) => return self.text(" /\\").delayed(Some(delay), right, after),
            Sequential => self.text(" ; "),
            SynchronisingChoice(set) => self.text(" [+ ").enclosed(set).text(" +] "),
            SynchronisingInterrupt(set) => self.text(" /+ ").enclosed(set).text(" +\\ "),
            Exception(set) => self.text(" [| ").enclosed(set).text(" |> "),
            Parallel(set) => self.text(" [| ").enclosed(set).text(" |] "),
            Alphabetised(first, second) => self.text(" [").enclosed(first).text(" || ").enclosed(second).text("] "),
            Linked(ref links) => self.text(" [").links(links, " <-> ").text("] "),
        }
        .expr(right, after)
    }

    pub(super) fn replicated(
        &mut self,
        operator: &ReplicatedOperator,
        statements: &[Statement],
        body: ExprId,
        around: Surroundings,
    ) -> &mut Self {
        use ReplicatedOperator::*;
        match *operator {
            Chain(operator) => self.opening(symbol(operator)),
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
