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

use self::capture::{Analysis, Names};
use self::menu::Tree;
use super::code::{Body, Branch, Code, Delayed, Frame, Node, Op, Origin, Slot, Yield};
use super::{Evaluator, builtin};
use crate::names::{DefinitionKind, ExprId, ExprKind, Name, Program, SectionId};
use crate::source::Span;
use crate::term::{CodeId, Tock};

/// The stack is checked at every level of a tree that is a multiple of this.
const STACK_CHECK_INTERVAL: usize = 24;

/// What has been found out about the script's expressions.
#[derive(Default)]
pub struct Facts {
    captures: capture::Captures,
    trees: HashMap<ExprId, Tree>,
}

/// Compiles one piece of code.
struct Compiler<'a> {
    evaluator: &'a mut Evaluator,
    program: &'a Program,
    /// Every binding is its own name, so none needs removing when its scope ends.
    slots: HashMap<Name, Slot>,
    next_slot: Slot,
    frame_size: Slot,
    level: usize,
    /// Whether the expression in hand runs at most once, so that keeping its value would gain nothing.
    runs_once: bool,
}

impl Evaluator {
    fn analysis(&mut self) -> Analysis<'_> {
        Analysis { program: &self.program, types: &self.types, known: &mut self.facts.captures }
    }

    pub(super) fn section_tock(&mut self, section: Option<SectionId>) -> Tock {
        section.map(|section| self.dots.event(self.dots.root(self.program[section].tock)))
    }

    pub(super) fn code(&mut self, origin: Origin) -> CodeId {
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

    fn captures(&mut self, origin: Origin) -> Names {
        let mut analysis = self.analysis();
        match origin {
            Origin::Definition(id) => analysis.local(id).captures,
            Origin::Lambda(expr) | Origin::Expression(expr) | Origin::Type(expr) | Origin::Menu(expr) => {
                analysis.of_expression(expr)
            }
            Origin::Chosen(expr) => {
                let prefix = menu::prefix_of(analysis.program, expr);
                let free = analysis.free_in_prefix(expr, prefix, None, menu::split_fields(prefix).1);
                analysis.expand(&free)
            }
            Origin::Builtin(_) | Origin::Buffer(_) | Origin::Loop(_) => Names::default(),
        }
    }

    fn groups(&self, origin: Origin) -> smallvec::SmallVec<[usize; 2]> {
        match origin {
            Origin::Definition(id) => match &self.program[id].kind {
                DefinitionKind::Function(clauses) => clauses[0].groups.iter().map(Vec::len).collect(),
                _ => smallvec![],
            },
            Origin::Lambda(expr) => match &self.program[expr].kind {
                ExprKind::Lambda(patterns, _) => smallvec![patterns.len()],
                _ => smallvec![],
            },
            Origin::Expression(_) | Origin::Type(_) | Origin::Menu(_) => smallvec![],
            Origin::Chosen(_) | Origin::Loop(_) => smallvec![1],
            Origin::Builtin(invocation) => builtin::groups(invocation.builtin).into(),
            Origin::Buffer(invocation) => smallvec![builtin::groups(invocation.builtin)[0], 1],
        }
    }

    fn yields(&mut self, origin: Origin) -> Yield {
        match origin {
            Origin::Definition(id) if self.is_menu_definition(id) => {
                Yield::Menu(self.section_tock(self.program[id].section))
            }
            Origin::Definition(id) if self.types.is_process(id) => Yield::Call,
            Origin::Menu(expr) | Origin::Chosen(expr) => {
                let tock = self.section_tock(self.program[expr].section);
                let timed = matches!(&self.program[expr].kind, ExprKind::Prefix(prefix) if prefix.timer.is_some());
                if timed { Yield::TimedMenu(tock) } else { Yield::Menu(tock) }
            }
            Origin::Buffer(_) => Yield::Menu(None),
            Origin::Expression(_) | Origin::Loop(_) => Yield::Call,
            Origin::Definition(_) | Origin::Lambda(_) | Origin::Type(_) | Origin::Builtin(_) => Yield::Value,
        }
    }

    #[inline]
    pub(super) fn body(&mut self, code: CodeId) -> Rc<Body<Node>> {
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
    fn compile<T>(&mut self, code: CodeId, build: fn(&mut Compiler, Origin) -> Body<T>) -> Rc<Body<T>> {
        let program = self.program.clone();
        let Code { origin, ref captures, input_count, yields, .. } = self.codes[code];
        let slots = captures.iter().copied().zip(0..).collect();
        let runs_once =
            input_count == 0 && matches!(yields, Yield::Value | Yield::Call) && self.codes[code].groups.is_empty();
        let (next_slot, frame_size) = (input_count as Slot, input_count as Slot);
        let mut compiler =
            Compiler { evaluator: self, program: &program, slots, next_slot, frame_size, level: 0, runs_once };
        Rc::new(build(&mut compiler, origin))
    }

    /// The place in the script for which code stands.
    pub(super) fn code_span(&self, code: CodeId) -> Span {
        match self.codes[code].origin {
            Origin::Definition(id) => self.program[id].span,
            Origin::Lambda(expr) | Origin::Expression(expr) | Origin::Type(expr) => self.program[expr].span,
            Origin::Menu(expr) | Origin::Chosen(expr) => self.program[expr].span,
            Origin::Builtin(named) | Origin::Buffer(named) | Origin::Loop(named) => self.program[named.site].span,
        }
    }
}

impl Compiler<'_> {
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
        let built = super::deep(|| self.scoped(build));
        let checked = self.level.is_multiple_of(STACK_CHECK_INTERVAL);
        self.level -= 1;
        (built, checked)
    }

    /// Compiles something that may run in a frame of its own, given the names that it captures.
    fn framed<T>(&mut self, captures: &[Name], build: impl FnOnce(&mut Self) -> T) -> (T, Frame) {
        let read: Box<[Slot]> = captures.iter().map(|name| self.slots[name]).collect();
        let outer_size = std::mem::replace(&mut self.frame_size, read.iter().max().map_or(0, |slot| slot + 1));
        let built = self.scoped(build);
        let size = self.frame_size;
        self.frame_size = size.max(outer_size);
        (built, Frame { read, size })
    }

    /// Compiles something that is evaluated only if it is needed.
    fn delay(&mut self, captures: &[Name], build: impl FnOnce(&mut Self) -> Node) -> Node {
        let (node, frame) = self.framed(captures, build);
        if matches!(node.op, Op::Constant(_) | Op::Slot(_) | Op::Global(_) | Op::Build(..)) {
            return node;
        }
        let span = node.span;
        Node::new(Op::Delay(Rc::new(Delayed { node, frame })), span)
    }

    fn delayed(&mut self, expr: ExprId) -> Node {
        let captures = self.evaluator.analysis().of_expression(expr);
        self.delay(&captures, |this| this.expression(expr))
    }

    /// The slots that hold what `code` captures.
    fn captured(&self, code: CodeId, span: Span) -> Vec<Node> {
        self.evaluator.codes[code].captures.iter().map(|name| Node::new(Op::Slot(self.slots[name]), span)).collect()
    }

    fn tock(&mut self, expr: ExprId) -> Tock {
        self.evaluator.section_tock(self.program[expr].section)
    }
}
