//! Prints expressions and assertions as CSP_M that reads back as the same tree, with few brackets.
//!
//! Brackets are left out only where FDR, too, would do without them.

mod assertion;
mod definition;
mod known;
mod process;
mod value;

use hashbrown::HashSet;

use super::*;
use crate::stack::with_stack;
use crate::syntax::Level;

/// Gives the text to print in place of a name, or `None` to print the name.
pub type Substitution<'a> = dyn FnMut(Name) -> Option<String> + 'a;

impl Program {
    pub fn show(&self, id: ExprId) -> String {
        self.print(id, &mut |_| None, None)
    }

    /// The expression as a state of a process. `substitute` is asked about each use of a name that is free in it.
    /// Its text is bracketed if need be, and arithmetic and logic on known values are worked out.
    ///
    /// Only the first `length` bytes are right, so that each state of a long run of prefixes costs no more than that.
    pub fn show_with(&self, id: ExprId, length: usize, substitute: &mut Substitution) -> String {
        self.print(id, substitute, Some(length))
    }

    fn print(&self, id: ExprId, substitute: &mut Substitution, state_length: Option<usize>) -> String {
        let mut printer =
            ExprPrinter { program: self, substitute, bound: HashSet::new(), state_length, out: String::new() };
        printer.enclosed(id);
        printer.out
    }

    /// As the script would write it, qualified by its modules.
    pub fn name(&self, name: Name) -> &str {
        match name {
            Name::Variable(id) => &self[id].name,
            Name::Definition(id) => &self[id].name,
            Name::Constructor(id) => &self[id].name,
            Name::Builtin(builtin) => builtin.name(),
        }
    }
}

/// What stands around an expression, as far as the nearest brackets.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    /// The tightest operator that would end the operand of the operator on the left.
    left: Option<Level>,
    /// The level of the operator on the right.
    right: Option<Level>,
    /// A `>` would close a sequence.
    in_sequence: bool,
    /// An `@` would end the statements of a replicated operator.
    before_binder: bool,
}

impl Surroundings {
    /// For the left operand of an operator.
    fn before(self, level: Level) -> Self {
        Surroundings { right: Some(level), ..self }
    }

    /// For the right operand of an operator.
    fn after(self, level: Level) -> Self {
        Surroundings { left: Some(level.ended_by()), ..self }
    }

    /// For an operand between keywords, which FDR does not count as brackets.
    fn between_keywords(self) -> Self {
        Surroundings { left: None, right: None, ..self }
    }

    fn breaks_infix(self, level: Level) -> bool {
        let chains = !matches!(level, Level::Comparison | Level::Parallel | Level::Prefix);
        self.left >= Some(level) || self.right > Some(level) || self.right == Some(level) && !chains
    }

    fn breaks_prefix(self, level: Level) -> bool {
        self.right > Some(level) || self.right == Some(Level::Parallel) && level == Level::Parallel
    }
}

struct ExprPrinter<'a, 's> {
    program: &'a Program,
    substitute: &'a mut Substitution<'s>,
    /// What the expressions begun so far bind. Each binding has a `Name` of its own, so none is ever taken out.
    bound: HashSet<Name>,
    /// If this is a state, how much of its text is wanted.
    state_length: Option<usize>,
    out: String,
}

impl ExprPrinter<'_, '_> {
    fn is_full(&self) -> bool {
        self.state_length.is_some_and(|length| self.out.len() > length)
    }

    /// Notes what `whole` binds, apart from what the expressions inside it do.
    fn bind(&mut self, whole: Child) {
        for part in self.program.parts(whole) {
            match part {
                Child::Expr(_) => continue,
                Child::Binder(variable) => self.bound.extend([Name::Variable(variable)]),
                Child::Definition(id) => self.bound.extend([Name::Definition(id)]),
                Child::Pattern(_) => {}
            }
            with_stack(|| self.bind(part));
        }
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    /// Writes the start of an operand, apart from any symbol with which it would form another token.
    fn opening(&mut self, text: &str) -> &mut Self {
        if text.starts_with(['-', '|', '[']) && self.out.ends_with(['{', '<', '-', '[', ':']) {
            self.out.push(' ');
        }
        self.text(text)
    }

    fn separated<T>(&mut self, items: &[T], separator: &str, mut print: impl FnMut(&mut Self, &T)) -> &mut Self {
        for (index, item) in items.iter().enumerate() {
            if self.is_full() {
                break;
            }
            self.text(if index == 0 { "" } else { separator });
            print(self, item);
        }
        self
    }

    fn list(&mut self, items: &[ExprId], around: Surroundings) -> &mut Self {
        self.separated(items, ", ", |this, &item| _ = this.expr(item, around))
    }

    /// An expression that brackets of some kind already surround.
    fn enclosed(&mut self, id: ExprId) -> &mut Self {
        self.expr(id, Surroundings::default())
    }

    fn expr(&mut self, id: ExprId, around: Surroundings) -> &mut Self {
        let expr = &self.program[id];
        if self.is_full() {
            return self;
        }
        if self.state_length.is_some() {
            self.bind(Child::Expr(id));
        }
        if self.state_length.is_some() && !matches!(expr.kind, ExprKind::Name(_) | ExprKind::Literal(_)) {
            if let Some(known) = self.known(id, known::DEPTH) {
                return self.replacement(&known.to_string(), around);
            } else if let Some(branch) = self.known_branch(id, known::DEPTH) {
                return with_stack(|| self.expr(branch, around));
            }
        }
        let is_sum = self.state_length.is_some() && matches!(expr.kind, ExprKind::Binary(..));
        // `c.i + 1` is `c.(i + 1)`, but few read it so.
        let misleads =
            is_sum && [around.left, around.right].iter().any(|side| matches!(side, Some(Level::Dot | Level::Field)));
        with_stack(|| {
            if misleads || needs_brackets(&expr.kind, around) {
                self.text("(").bare(expr, Surroundings::default()).text(")");
            } else {
                self.bare(expr, around);
            }
        });
        self
    }

    fn bare(&mut self, expr: &Expr, around: Surroundings) -> &mut Self {
        let inside = Surroundings::default();
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal),
            ExprKind::Name(name) => self.name(*name, around),
            ExprKind::Unary(operator, operand) => {
                self.opening(operator.into()).expr(*operand, around.after(operator.level()))
            }
            ExprKind::Binary(operator, left, right) => {
                self.infix(*left, &format!(" {operator} "), *right, operator.level(), around)
            }
            ExprKind::Dot(parts) => self.run(parts, ".", Level::Dot, around),
            ExprKind::Apply(function, arguments) => {
                self.expr(*function, around.before(Level::Operand)).text("(").list(arguments, inside).text(")")
            }
            ExprKind::Lambda(patterns, body) => {
                self.text("\\ ").patterns(patterns).text(" @ ").expr(*body, around.after(Level::Open))
            }
            ExprKind::If { condition, then, otherwise } => {
                self.text("if ").expr(*condition, around.between_keywords());
                self.text(" then ").expr(*then, around.between_keywords());
                self.text(" else ").expr(*otherwise, around.after(Level::Open))
            }
            ExprKind::Let(definitions, body) => {
                self.definitions(definitions, expr.section, around.between_keywords());
                self.expr(*body, if definitions.is_empty() { around } else { around.after(Level::Open) })
            }
            ExprKind::Tuple(items) => self.text("(").list(items, inside).text(")"),
            ExprKind::Collection { kind, head, statements } => self.collection(*kind, head, statements),
            ExprKind::Productions { items, statements } => {
                self.text("{| ").list(items, inside).comprehension(statements, inside).text(" |}")
            }
            ExprKind::Map(entries) => self.text("(| ").pairs(entries, " => ").text(" |)"),
            ExprKind::Prefix(prefix) => self.prefix(prefix, around),
            ExprKind::Guard(condition, process) => self.infix(*condition, " & ", *process, Level::Prefix, around),
            ExprKind::Chain(operator, operands) => {
                self.run(operands, &format!(" {operator} "), operator.level(), around)
            }
            ExprKind::Compose(operator, left, right) => self.compose(operator, *left, *right, around),
            ExprKind::Hide(process, set) => self.infix(*process, " \\ ", *set, Level::Hiding, around),
            ExprKind::Project(process, set) => self.infix(*process, " |\\ ", *set, Level::Hiding, around),
            ExprKind::Rename(process, pairs) => {
                self.expr(*process, around.before(Level::Operand)).text(" [[").links(pairs, " <- ").text("]]")
            }
            ExprKind::Replicated { operator, statements, body } => self.replicated(operator, statements, *body, around),
        }
    }

    fn infix(&mut self, left: ExprId, symbol: &str, right: ExprId, level: Level, around: Surroundings) -> &mut Self {
        self.expr(left, around.before(level)).text(symbol).expr(right, around.after(level))
    }

    /// A flat run of one operator. A nested run keeps its brackets even on the left, or it would read back as flat.
    fn run(&mut self, operands: &[ExprId], symbol: &str, level: Level, around: Surroundings) -> &mut Self {
        let last = operands[operands.len() - 1];
        self.separated(operands, symbol, |this, &operand| {
            let around = around.after(level);
            this.expr(operand, if operand == last { around } else { around.before(level) });
        })
    }
}

fn needs_brackets(kind: &ExprKind, around: Surroundings) -> bool {
    use Comparator::{Greater, GreaterOrEqual};
    match kind {
        ExprKind::Binary(BinaryOperator::Compare(Greater | GreaterOrEqual), ..) if around.in_sequence => true,
        ExprKind::Prefix(prefix) if prefix.timer.is_some() && around.before_binder => true,
        ExprKind::Binary(operator, ..) => around.breaks_infix(operator.level()),
        ExprKind::Chain(operator, _) => around.breaks_infix(operator.level()),
        ExprKind::Compose(operator, ..) => around.breaks_infix(operator.level()),
        ExprKind::Dot(_) => around.breaks_infix(Level::Dot),
        ExprKind::Prefix(_) | ExprKind::Guard(..) => around.breaks_infix(Level::Prefix),
        ExprKind::Hide(..) | ExprKind::Project(..) => around.breaks_infix(Level::Hiding),
        ExprKind::Unary(operator, _) => around.breaks_prefix(operator.level()),
        ExprKind::Replicated { operator: ReplicatedOperator::Alphabetised(_), .. } => {
            around.breaks_prefix(Level::Parallel)
        }
        ExprKind::Lambda(..) | ExprKind::If { .. } | ExprKind::Let(..) | ExprKind::Replicated { .. } => {
            around.right.is_some()
        }
        _ => false,
    }
}
