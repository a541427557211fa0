//! Menus: trees of `[]`, guards, `if` and `let` that end in prefixes. A whole tree is one term, however many
//! branches it has, and listing its offers makes no term but their continuations.

use super::CodeGenerator;
use crate::eval::Evaluator;
use crate::eval::code::{self, Body, Branch, CodeFor, Deep, FieldStep, Ir, Matcher, Op, Process};
use crate::eval::field::InputWidth;
use crate::names::{
    DefinitionId, DefinitionKind, ExprId, ExprKind, MenuPart, Name, PatternId, PatternKind, Prefix, PrefixField,
    Program,
};
use crate::stack::with_stack;

/// How well an expression fits in a menu, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MenuFit {
    Stop,
    Prefixes,
    /// It may offer its section's `tock`, which does not resolve a choice. So it is a menu only on its own.
    OnlyAlone,
    Other,
}

impl MenuFit {
    pub fn is_menu(self) -> bool {
        matches!(self, MenuFit::Prefixes | MenuFit::OnlyAlone)
    }

    fn in_choice(self) -> MenuFit {
        if self == MenuFit::OnlyAlone { MenuFit::Other } else { self }
    }
}

pub fn prefix_of(program: &Program, expr: ExprId) -> &Prefix {
    let ExprKind::Prefix(prefix) = &program[expr].kind else { unreachable!("not a prefix") };
    prefix
}

/// The fields up to the last `$`, and those after it.
pub fn split_fields(prefix: &Prefix) -> (&[PrefixField], &[PrefixField]) {
    let last = prefix.fields.iter().rposition(|field| matches!(field, PrefixField::Nondeterministic(..)));
    prefix.fields.split_at(last.map_or(0, |last| last + 1))
}

impl Evaluator {
    pub(super) fn menu_fit(&mut self, expr: ExprId) -> MenuFit {
        if let Some(tree) = self.menu_fits.get(&expr) {
            return *tree;
        }
        let (program, is_marked) = (self.program.clone(), self.marked.contains_key(&expr));
        let mut worst =
            |exprs: &[ExprId]| exprs.iter().map(|&e| with_stack(|| self.menu_fit(e))).max().unwrap_or(MenuFit::Stop);
        let tree = match program.menu_part(expr) {
            _ if is_marked => MenuFit::Other,
            MenuPart::Stop => MenuFit::Stop,
            MenuPart::Prefix(prefix) if may_be_tock(&program, expr, prefix) => MenuFit::OnlyAlone,
            MenuPart::Prefix(_) => MenuFit::Prefixes,
            MenuPart::Conditional(branches) => worst(&branches),
            MenuPart::Choice(operands) => worst(operands).in_choice(),
            MenuPart::Other => MenuFit::Other,
        };
        self.menu_fits.insert(expr, tree);
        tree
    }

    pub(super) fn is_menu_definition(&mut self, id: DefinitionId) -> bool {
        let program = self.program.clone();
        self.types.is_process(id)
            && match &program[id].kind {
                DefinitionKind::Value(body) => self.menu_fit(*body).is_menu(),
                DefinitionKind::Function(all) => {
                    all.iter().map(|c| self.menu_fit(c.body)).max().is_some_and(MenuFit::is_menu)
                }
                _ => false,
            }
    }
}

fn may_be_tock(program: &Program, expr: ExprId, prefix: &Prefix) -> bool {
    let Some(section) = program[expr].section.filter(|_| prefix.fields.is_empty()) else { return false };
    match program[prefix.event].kind {
        ExprKind::Name(Name::Constructor(channel)) => channel == program[section].tock,
        ExprKind::Dot(_) => false,
        _ => true,
    }
}

impl CodeGenerator<'_> {
    /// The time on offer of a timed prefix goes in the slot after the inputs.
    pub(super) fn menu_body(&mut self, origin: CodeFor) -> Body<Branch> {
        let (CodeFor::Menu(expr) | CodeFor::Chosen(expr)) = origin else {
            let CodeFor::Definition(id) = origin else { unreachable!("not a menu") };
            return self.function(id, Self::branch);
        };
        let argument = self.next_slot.saturating_sub(1);
        if let ExprKind::Prefix(prefix) = &self.program[expr].kind
            && let Some(timer) = prefix.timer
        {
            self.bind(Name::Variable(timer));
        }
        let branch = if origin == CodeFor::Menu(expr) {
            self.branch(expr)
        } else {
            self.prefix(expr, Ir::new(Op::Slot(argument), self.program[expr].span))
        };
        self.sole(branch)
    }

    fn branch(&mut self, expr: ExprId) -> Branch {
        let (branch, checked) = self.descend(|this| match &this.program[expr].kind {
            ExprKind::Prefix(prefix) => {
                let event = this.expression(prefix.event);
                this.prefix(expr, event)
            }
            ExprKind::Guard(condition, then) => {
                Branch::If(this.expression(*condition), [this.branch(*then), Branch::Stop].into())
            }
            ExprKind::If { condition, then, otherwise } => {
                Branch::If(this.expression(*condition), [this.branch(*then), this.branch(*otherwise)].into())
            }
            ExprKind::Let(definitions, body) => {
                Branch::Let(this.bindings(definitions, *body), this.branch(*body).into())
            }
            ExprKind::Chain(_, operands) => {
                Branch::Each(Vec::new(), operands.iter().map(|&o| this.branch(o)).collect())
            }
            ExprKind::Replicated { statements, body, .. } => {
                Branch::Each(this.statements(statements), Box::new([this.branch(*body)]))
            }
            _ => Branch::Stop,
        });
        if checked { Branch::Deep(Deep::new(branch)) } else { branch }
    }

    /// A prefix from after its `$` fields.
    fn prefix(&mut self, expr: ExprId, event: Ir) -> Branch {
        let (program, prefix) = (self.program, prefix_of(self.program, expr));
        let steps = self.steps(split_fields(prefix).1, InputWidth::AllFields);
        let (delay, then) = (prefix.delay.map(|delay| self.expression(delay)), self.expression(prefix.then));
        let duration = program[expr].section.and_then(|section| program[section].duration);
        let section = self.tock(expr).map(|tock| (tock, duration.map(|id| self.definition(id, program[id].span))));
        Branch::Prefix(code::IrPrefix { expr, event, steps, delay, then, section }.into())
    }

    pub(super) fn prefix_process(&mut self, expr: ExprId, prefix: &Prefix) -> Op {
        let (span, (chosen, offered)) = (self.program[expr].span, split_fields(prefix));
        if chosen.is_empty() {
            return self.suspension(CodeFor::Menu(expr), span, Vec::new());
        }
        let event = self.expression(prefix.event);
        let steps = self.steps(chosen, if offered.is_empty() { InputWidth::AllFields } else { InputWidth::OneField });
        let slot = self.new_slot();
        let op = self.suspension(CodeFor::Chosen(expr), span, vec![Ir::new(Op::Slot(slot), span)]);
        Op::Process(Process::Choose { event, steps, slot, menu: Ir::new(op, span) }.into())
    }

    /// `last` is how much the very last pattern takes.
    fn steps(&mut self, fields: &[PrefixField], last: InputWidth) -> Box<[FieldStep]> {
        let mut steps = Vec::new();
        for field in fields {
            match *field {
                PrefixField::Output(value) => steps.push(FieldStep::Output(self.expression(value))),
                PrefixField::Input(pattern, Some(set)) | PrefixField::Nondeterministic(pattern, Some(set)) => {
                    let set = self.expression(set);
                    steps.push(FieldStep::Restricted(self.pattern(pattern), set));
                }
                PrefixField::Input(pattern, None) | PrefixField::Nondeterministic(pattern, None) => {
                    match &self.program[pattern].kind {
                        PatternKind::Dot(parts) => steps.extend(parts.iter().map(|&part| self.input(part))),
                        _ => steps.push(self.input(pattern)),
                    }
                }
            }
        }
        if let Some(FieldStep::Input(_, extent, _)) = steps.last_mut() {
            *extent = last;
        }
        steps.into()
    }

    fn input(&mut self, id: PatternId) -> FieldStep {
        let span = self.program[id].span;
        match self.pattern(id) {
            Matcher::Literal(value) => FieldStep::Select(value, span),
            pattern => FieldStep::Input(pattern, InputWidth::OneField, span),
        }
    }
}
