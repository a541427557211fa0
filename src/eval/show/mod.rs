//! Values and terms as CSP_M. Printing evaluates nothing: a part that is still delayed is shown as `...`.

mod term;
mod value;

use super::Evaluator;
use super::code::CodeFor;
use super::error::{EvalError, Fallible};
use super::value::Value;
use crate::event::Event;
use crate::limits::checkpoint;
use crate::stack::with_stack;
use crate::term::{CodeId, Term, TermId};

/// How much to print, in bytes and in levels of process operators.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Bounds {
    length: usize,
    depth: usize,
}

impl Bounds {
    /// For a value inside a message.
    const BRIEF: Bounds = Bounds { length: 100, depth: 4 };
    const TERM: Bounds = Bounds { length: 2000, depth: 12 };
    const EVENT: Bounds = Bounds { length: 4000, depth: 12 };
    const FULL: Bounds = Bounds { length: 1 << 26, depth: 12 };
}

type TermNamer<'a> = &'a mut dyn FnMut(TermId) -> Option<String>;

struct ValuePrinter<'a, 'n> {
    evaluator: &'a Evaluator,
    name: TermNamer<'n>,
    bounds: Bounds,
    text: String,
    /// The length of what is set aside while `text` holds a value to be put in an expression.
    set_aside: usize,
    depth: usize,
}

impl ValuePrinter<'_, '_> {
    fn is_full(&self) -> bool {
        self.set_aside + self.text.len() > self.bounds.length
    }

    fn write(&mut self, text: &str) {
        checkpoint(1, "printing a value");
        if self.is_full() {
            return;
        }
        // `{-` opens a comment, and `<-` is an arrow.
        if text.starts_with('-') && self.text.ends_with(['{', '<']) {
            self.text.push(' ');
        }
        self.text.push_str(text);
    }

    /// Prints one level further down, if the bounds allow.
    fn inside(&mut self, print: impl FnOnce(&mut Self)) {
        if self.depth >= self.bounds.depth || self.is_full() {
            return self.write("...");
        }
        self.depth += 1;
        print(self);
        self.depth -= 1;
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, separator: &str, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if self.is_full() {
                return;
            }
            self.write(if index > 0 { separator } else { "" });
            with_stack(|| print(self, item));
        }
    }

    fn values<'v>(&mut self, open: &str, values: impl IntoIterator<Item = &'v Value>, close: &str) {
        self.write(open);
        self.list(values, ", ", Self::value);
        self.write(close);
    }

    /// The name of code, with as many groups of arguments as it has been given.
    fn call(&mut self, code: CodeId, inputs: &[Value], groups: usize) {
        let (program, code) = (&self.evaluator.program, &self.evaluator.codes[code]);
        let (captured, mut arguments) = inputs.split_at(code.captures.len());
        match code.origin {
            CodeFor::Definition(id) => self.write(&program[id].name),
            CodeFor::Builtin(named) | CodeFor::Buffer(named) | CodeFor::Loop(named) => self.write(named.builtin.name()),
            CodeFor::Lambda(expr)
            | CodeFor::Expression(expr)
            | CodeFor::Type(expr)
            | CodeFor::Menu(expr)
            | CodeFor::Chosen(expr) => {
                self.write("(");
                self.source(expr, &code.captures, captured);
                self.write(")");
            }
        }
        for &count in code.groups.iter().take(groups) {
            self.values("(", &arguments[..count], ")");
            arguments = &arguments[count..];
        }
    }
}

impl Evaluator {
    fn print(&self, bounds: Bounds, name: TermNamer, print: impl FnOnce(&mut ValuePrinter)) -> String {
        let mut printer = ValuePrinter { evaluator: self, name, bounds, text: String::new(), set_aside: 0, depth: 0 };
        print(&mut printer);
        if printer.is_full() {
            let end = (0..=bounds.length).rfind(|&end| printer.text.is_char_boundary(end));
            printer.text.replace_range(end.unwrap_or(0).., "...");
        }
        printer.text
    }

    pub(super) fn brief(&self, value: &Value) -> String {
        self.print(Bounds::BRIEF, &mut |_| None, |printer| printer.value(value))
    }

    pub(super) fn brief_call(&self, code: CodeId, inputs: &[Value]) -> String {
        self.print(Bounds::BRIEF, &mut |_| None, |printer| printer.call(code, inputs, usize::MAX))
    }

    /// Evaluates a value all the way down, and prints all of it.
    pub(super) fn full_text(&mut self, value: &Value) -> Fallible<String> {
        let value = self.plain(value.clone())?;
        let print = || self.print(Bounds::FULL, &mut |_| None, |printer| printer.value(&value));
        let text = self.watched(usize::MAX, "the text of a value", print)?;
        if text.len() > Bounds::FULL.length {
            return Err(EvalError::script(format!(
                "this value takes more than {} MiB to print",
                Bounds::FULL.length >> 20
            )));
        }
        Ok(text)
    }

    /// A process, with a name at its top replaced by what that name stands for.
    pub(super) fn definition_text(&mut self, mut term: TermId) -> super::Result<String> {
        if let Term::Call(_) = self.term(term) {
            term = self.unfold(term)?;
        } else if let Some(text) = self.menu_definition(term)? {
            return Ok(text);
        }
        match self.term(term) {
            Term::Error(id) => Err(self.error(*id)),
            _ => Ok(self.show_term(term, &mut |_| None)),
        }
    }

    pub fn event_name(&self, event: Event) -> String {
        match event {
            Event::TAU => "τ".into(),
            Event::TICK => "✓".into(),
            Event::TIME => "time".into(),
            Event::EXPIRY => "expiry".into(),
            Event::ACCEPTANCE | Event::UNCHASED => "acceptance".into(),
            _ => match self.print(Bounds::EVENT, &mut |_| None, |printer| printer.dot(self.dots.of_event(event))) {
                // The number keeps apart two events that begin alike.
                cut if cut.ends_with("...") => format!("{cut}#{}", event.0),
                name => name,
            },
        }
    }

    /// A term as CSP_M, bounded in depth and in length. `name` may supply the text of any subterm.
    pub fn show_term(&self, term: TermId, name: &mut dyn FnMut(TermId) -> Option<String>) -> String {
        self.print(Bounds::TERM, name, |printer| printer.term(term))
    }

    /// `PHIL(0)`, for a call or a menu that is a named process.
    pub fn call_name(&self, term: TermId) -> Option<String> {
        let (Term::Call(closure) | Term::Menu(closure, _)) = self.term(term) else { return None };
        let named = matches!(self.codes[closure.code].origin, CodeFor::Definition(_));
        named.then(|| self.show_term(term, &mut |_| None))
    }
}
