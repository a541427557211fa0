//! Menus: trees of `[]`, guards, `if` and `let` that end in prefixes. A whole tree is one term, however many
//! branches it has, and listing its offers makes no term but their continuations.

use super::Compiler;
use crate::eval::code::{self, Body, Branch, Deep, Node, Op, Origin, Pattern, Process, Step};
use crate::eval::field::Extent;
use crate::eval::{Evaluator, deep};
use crate::names::{
    Builtin, ChainOperator, DefinitionId, DefinitionKind, ExprId, ExprKind, Field, Name, PatternId, PatternKind,
    Prefix, Program, ReplicatedOperator,
};

/// How well an expression fits in a menu, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tree {
    Stop,
    Prefixes,
    /// It may offer its section's `tock`, which does not resolve a choice. So it is a menu only on its own.
    Lone,
    Other,
}

impl Tree {
    pub fn is_menu(self) -> bool {
        matches!(self, Tree::Prefixes | Tree::Lone)
    }

    fn in_choice(self) -> Tree {
        if self == Tree::Lone { Tree::Other } else { self }
    }
}

pub fn prefix_of(program: &Program, expr: ExprId) -> &Prefix {
    let ExprKind::Prefix(prefix) = &program[expr].kind else { unreachable!("not a prefix") };
    prefix
}

/// The fields up to the last `$`, and those after it.
pub fn split_fields(prefix: &Prefix) -> (&[Field], &[Field]) {
    let last = prefix.fields.iter().rposition(|field| matches!(field, Field::Nondeterministic(..)));
    prefix.fields.split_at(last.map_or(0, |last| last + 1))
}

impl Evaluator {
    pub(super) fn tree(&mut self, expr: ExprId) -> Tree {
        if let Some(tree) = self.facts.trees.get(&expr) {
            return *tree;
        }
        let program = self.program.clone();
        let mut worst = |exprs: &[ExprId]| exprs.iter().map(|&e| deep(|| self.tree(e))).max().unwrap_or(Tree::Stop);
        let tree = match &program[expr].kind {
            ExprKind::Name(Name::Builtin(Builtin::Stop)) => Tree::Stop,
            ExprKind::Prefix(prefix) if prefix.timer.is_some() || !split_fields(prefix).0.is_empty() => Tree::Other,
            ExprKind::Prefix(prefix) if may_be_tock(&program, expr, prefix) => Tree::Lone,
            ExprKind::Prefix(_) => Tree::Prefixes,
            ExprKind::Guard(_, body) | ExprKind::Let(_, body) => worst(&[*body]),
            ExprKind::If { then, otherwise, .. } => worst(&[*then, *otherwise]),
            ExprKind::Chain(ChainOperator::ExternalChoice, operands) => worst(operands).in_choice(),
            ExprKind::Replicated {
                operator: ReplicatedOperator::Chain(ChainOperator::ExternalChoice), body, ..
            } => worst(&[*body]).in_choice(),
            _ => Tree::Other,
        };
        self.facts.trees.insert(expr, tree);
        tree
    }

    pub(super) fn is_menu_definition(&mut self, id: DefinitionId) -> bool {
        let program = self.program.clone();
        self.types.is_process(id)
            && match &program[id].kind {
                DefinitionKind::Value(body) => self.tree(*body).is_menu(),
                DefinitionKind::Function(all) => all.iter().map(|c| self.tree(c.body)).max().is_some_and(Tree::is_menu),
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

impl Compiler<'_> {
    /// The time on offer of a timed prefix goes in the slot after the inputs.
    pub(super) fn menu_body(&mut self, origin: Origin) -> Body<Branch> {
        let (Origin::Menu(expr) | Origin::Chosen(expr)) = origin else {
            let Origin::Definition(id) = origin else { unreachable!("not a menu") };
            return self.function(id, Self::branch);
        };
        let argument = self.next_slot.saturating_sub(1);
        if let ExprKind::Prefix(prefix) = &self.program[expr].kind
            && let Some(timer) = prefix.timer
        {
            self.bind(Name::Variable(timer));
        }
        let branch = if origin == Origin::Menu(expr) {
            self.branch(expr)
        } else {
            self.prefix(expr, Node::new(Op::Slot(argument), self.program[expr].span))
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
                Branch::Each(Box::new([]), operands.iter().map(|&o| this.branch(o)).collect())
            }
            ExprKind::Replicated { statements, body, .. } => {
                Branch::Each(this.statements(statements), Box::new([this.branch(*body)]))
            }
            _ => Branch::Stop,
        });
        if checked { Branch::Deep(Deep::new(branch)) } else { branch }
    }

    /// A prefix from after its `$` fields.
    fn prefix(&mut self, expr: ExprId, event: Node) -> Branch {
        let (program, prefix) = (self.program, prefix_of(self.program, expr));
        let steps = self.steps(split_fields(prefix).1, Extent::AllFields);
        let (delay, then) = (prefix.delay.map(|delay| self.expression(delay)), self.expression(prefix.then));
        let duration = program[expr].section.and_then(|section| program[section].duration);
        let section = self.tock(expr).map(|tock| (tock, duration.map(|id| self.definition(id, program[id].span))));
        Branch::Prefix(code::Prefix { expr, event, steps, delay, then, section }.into())
    }

    pub(super) fn prefix_process(&mut self, expr: ExprId, prefix: &Prefix) -> Op {
        let (span, (chosen, offered)) = (self.program[expr].span, split_fields(prefix));
        if chosen.is_empty() {
            return self.suspension(Origin::Menu(expr), span, Vec::new());
        }
        if self.tock(expr).is_some() {
            return Op::Fail("a `Timed` section cannot use a `$` field".into());
        }
        if chosen.iter().any(|field| matches!(field, Field::Input(..))) {
            return Op::Fail("a `$` field cannot follow a `?` field".into());
        }
        let event = self.expression(prefix.event);
        let steps = self.steps(chosen, if offered.is_empty() { Extent::AllFields } else { Extent::OneField });
        let slot = self.new_slot();
        let op = self.suspension(Origin::Chosen(expr), span, vec![Node::new(Op::Slot(slot), span)]);
        Op::Process(Process::Choose { event, steps, slot, menu: Node::new(op, span) }.into())
    }

    /// `last` is how much the very last pattern takes.
    fn steps(&mut self, fields: &[Field], last: Extent) -> Box<[Step]> {
        let mut steps = Vec::new();
        for field in fields {
            match *field {
                Field::Output(value) => steps.push(Step::Output(self.expression(value))),
                Field::Input(pattern, Some(set)) | Field::Nondeterministic(pattern, Some(set)) => {
                    let set = self.expression(set);
                    steps.push(Step::Restricted(self.pattern(pattern), set));
                }
                Field::Input(pattern, None) | Field::Nondeterministic(pattern, None) => {
                    match &self.program[pattern].kind {
                        PatternKind::Dot(parts) => steps.extend(parts.iter().map(|&part| self.input(part))),
                        _ => steps.push(self.input(pattern)),
                    }
                }
            }
        }
        if let Some(Step::Input(_, extent, _)) = steps.last_mut() {
            *extent = last;
        }
        steps.into()
    }

    fn input(&mut self, id: PatternId) -> Step {
        let span = self.program[id].span;
        match self.pattern(id) {
            Pattern::Literal(value) => Step::Select(value, span),
            pattern => Step::Input(pattern, Extent::OneField, span),
        }
    }
}
