//! From resolved expressions to [`code`](super::code). Each piece is compiled when it is first run.

mod capture;
mod definition;
mod expression;
mod menu;
mod name;
mod pattern;
mod process;

use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::smallvec;

pub use self::capture::Captures;
use self::capture::{Analysis, Names};
pub use self::menu::MenuFit;
use super::Evaluator;
use super::code::{Body, Branch, Code, CodeFor, Delayed, FrameLayout, Ir, Op, Returns, Slot};
use crate::names::{DefinitionKind, ExprId, ExprKind, Name, Program, SectionId};
use crate::source::Span;
use crate::stack::with_stack;
use crate::term::{CodeId, Tock};

/// The stack is checked at every level of a tree that is a multiple of this.
const STACK_CHECK_INTERVAL: usize = 24;

/// Compiles one piece of code.
struct CodeGenerator<'a> {
    evaluator: &'a mut Evaluator,
    program: &'a Program,
    /// Each binding has a `Name` of its own, so an entry can stay after its scope ends.
    slots: HashMap<Name, Slot>,
    next_slot: Slot,
    frame_size: Slot,
    level: usize,
    /// Whether the expression in hand runs at most once, so that keeping its value would gain nothing.
    runs_once: bool,
}

impl Evaluator {
    fn analysis(&mut self) -> Analysis<'_> {
        Analysis { program: &self.program, types: &self.types, known: &mut self.captures }
    }

    pub(super) fn section_tock(&mut self, section: Option<SectionId>) -> Tock {
        section.map(|section| self.channel_event(self.program[section].tock))
    }

    pub(super) fn code(&mut self, origin: CodeFor) -> CodeId {
        if let Some(id) = self.codes.by_origin.get(&origin) {
            return *id;
        }
        let (captures, yields) = (self.captures(origin), self.yields(origin));
        let groups = self.groups(origin);
        let input_count = captures.len() + groups.iter().sum::<usize>();
        let id = CodeId(self.codes.all.len() as u32);
        self.codes.all.push(Code {
            origin,
            captures,
            groups,
            input_count,
            yields,
            body: None,
            menu: None,
            constant: None,
        });
        self.codes.by_origin.insert(origin, id);
        id
    }

    fn captures(&mut self, origin: CodeFor) -> Names {
        let mut analysis = self.analysis();
        match origin {
            CodeFor::Definition(id) => analysis.local(id).captures,
            CodeFor::Lambda(expr) | CodeFor::Expression(expr) | CodeFor::Type(expr) | CodeFor::Menu(expr) => {
                analysis.of_expression(expr)
            }
            CodeFor::Chosen(expr) => {
                let prefix = menu::prefix_of(analysis.program, expr);
                let free = analysis.free_in_prefix(expr, prefix.parts_from(menu::split_fields(prefix).1));
                analysis.expand(&free)
            }
            CodeFor::Builtin(_) | CodeFor::Buffer(_) | CodeFor::Loop(_) => Names::default(),
        }
    }

    fn groups(&self, origin: CodeFor) -> smallvec::SmallVec<[usize; 2]> {
        match origin {
            CodeFor::Definition(id) => match &self.program[id].kind {
                DefinitionKind::Function(clauses) => clauses[0].groups.iter().map(Vec::len).collect(),
                _ => smallvec![],
            },
            CodeFor::Lambda(expr) => match &self.program[expr].kind {
                ExprKind::Lambda(patterns, _) => smallvec![patterns.len()],
                _ => smallvec![],
            },
            CodeFor::Expression(_) | CodeFor::Type(_) | CodeFor::Menu(_) => smallvec![],
            CodeFor::Chosen(_) | CodeFor::Loop(_) => smallvec![1],
            CodeFor::Builtin(invocation) => invocation.builtin.groups().collect(),
            CodeFor::Buffer(invocation) => invocation.builtin.groups().chain([1]).collect(),
        }
    }

    fn yields(&mut self, origin: CodeFor) -> Returns {
        match origin {
            CodeFor::Definition(id) if self.is_menu_definition(id) => {
                Returns::Menu(self.section_tock(self.program[id].section))
            }
            CodeFor::Definition(id) if self.types.is_process(id) => Returns::Call,
            CodeFor::Menu(expr) | CodeFor::Chosen(expr) => {
                let tock = self.section_tock(self.program[expr].section);
                let timed = matches!(&self.program[expr].kind, ExprKind::Prefix(prefix) if prefix.timer.is_some());
                if timed { Returns::TimedMenu(tock) } else { Returns::Menu(tock) }
            }
            CodeFor::Buffer(_) => Returns::Menu(None),
            CodeFor::Expression(_) | CodeFor::Loop(_) => Returns::Call,
            CodeFor::Definition(_) | CodeFor::Lambda(_) | CodeFor::Type(_) | CodeFor::Builtin(_) => Returns::Value,
        }
    }

    #[inline]
    pub(super) fn body(&mut self, code: CodeId) -> Rc<Body<Ir>> {
        if self.codes[code].body.is_none() {
            self.codes[code].body = Some(self.compile(code, |compiler, origin| compiler.body(origin)));
        }
        self.codes[code].body.clone().expect("the body was just compiled")
    }

    #[inline]
    pub(super) fn menu(&mut self, code: CodeId) -> Rc<Body<Branch>> {
        if self.codes[code].menu.is_none() {
            self.codes[code].menu = Some(self.compile(code, |compiler, origin| compiler.menu_body(origin)));
        }
        self.codes[code].menu.clone().expect("the menu was just compiled")
    }

    #[cold]
    fn compile<T>(&mut self, code: CodeId, build: fn(&mut CodeGenerator, CodeFor) -> Body<T>) -> Rc<Body<T>> {
        let program = self.program.clone();
        let Code { origin, ref captures, input_count, yields, .. } = self.codes[code];
        let slots = captures.iter().copied().zip(0..).collect();
        let runs_once =
            input_count == 0 && matches!(yields, Returns::Value | Returns::Call) && self.codes[code].groups.is_empty();
        let (next_slot, frame_size) = (input_count as Slot, input_count as Slot);
        let mut compiler =
            CodeGenerator { evaluator: self, program: &program, slots, next_slot, frame_size, level: 0, runs_once };
        Rc::new(build(&mut compiler, origin))
    }

    /// The place in the script for which code stands.
    pub(super) fn code_span(&self, code: CodeId) -> Span {
        match self.codes[code].origin {
            CodeFor::Definition(id) => self.program[id].span,
            CodeFor::Lambda(expr) | CodeFor::Expression(expr) | CodeFor::Type(expr) => self.program[expr].span,
            CodeFor::Menu(expr) | CodeFor::Chosen(expr) => self.program[expr].span,
            CodeFor::Builtin(named) | CodeFor::Buffer(named) | CodeFor::Loop(named) => self.program[named.site].span,
        }
    }
}

impl CodeGenerator<'_> {
    fn new_slot(&mut self) -> Slot {
        self.next_slot += 1;
        self.frame_size = self.frame_size.max(self.next_slot);
        self.next_slot - 1
    }

    fn bind(&mut self, name: Name) -> Slot {
        let slot = self.new_slot();
        self.slots.insert(name, slot);
        slot
    }

    /// Compiles something whose slots may afterwards be used again.
    fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let next_slot = self.next_slot;
        let built = build(self);
        self.next_slot = next_slot;
        built
    }

    /// Compiles one level further down a tree, and says whether the stack is to be checked there.
    fn descend<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        self.level += 1;
        let built = with_stack(|| self.scoped(build));
        let checked = self.level.is_multiple_of(STACK_CHECK_INTERVAL);
        self.level -= 1;
        (built, checked)
    }

    /// Compiles something that may run in a frame of its own, given the names that it captures.
    fn framed<T>(&mut self, captures: &[Name], build: impl FnOnce(&mut Self) -> T) -> (T, FrameLayout) {
        let read: Box<[Slot]> = captures.iter().map(|name| self.slots[name]).collect();
        let outer_size = std::mem::replace(&mut self.frame_size, read.iter().max().map_or(0, |slot| slot + 1));
        let built = self.scoped(build);
        let size = self.frame_size;
        self.frame_size = size.max(outer_size);
        (built, FrameLayout { read, size })
    }

    /// Compiles something that is evaluated only if it is needed.
    fn delay(&mut self, captures: &[Name], build: impl FnOnce(&mut Self) -> Ir) -> Ir {
        let (node, frame) = self.framed(captures, build);
        if matches!(node.op, Op::Constant(_) | Op::Slot(_) | Op::Global(_) | Op::Build(..)) {
            return node;
        }
        let span = node.span;
        Ir::new(Op::Delay(Rc::new(Delayed { node, frame })), span)
    }

    fn delayed(&mut self, expr: ExprId) -> Ir {
        let captures = self.evaluator.analysis().of_expression(expr);
        self.delay(&captures, |this| this.expression(expr))
    }

    /// The slots that hold what `code` captures.
    fn captured(&self, code: CodeId, span: Span) -> Vec<Ir> {
        self.evaluator.codes[code].captures.iter().map(|name| Ir::new(Op::Slot(self.slots[name]), span)).collect()
    }

    fn tock(&mut self, expr: ExprId) -> Tock {
        self.evaluator.section_tock(self.program[expr].section)
    }
}
