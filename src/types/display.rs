//! Types as text, in the notation of annotations.

use std::fmt::Write;

use super::dots::{DotRelation, DotRule};
use super::store::{Form, Ty, TypeArena};
use crate::names::{Constraint, Program};
use crate::stack::with_stack;

/// A type is cut short after about this many bytes, since its text can be exponential in its size.
const LENGTH_LIMIT: usize = 400;

/// Writes types that belong together, so that a variable has the same letter in all of them.
pub struct TypePrinter<'a> {
    store: &'a TypeArena,
    program: &'a Program,
    /// The variables met so far, and their names.
    named: Vec<(Ty, String)>,
    text: String,
}

/// A type with its classes, and with the dots that wait on it after `where`.
pub fn scheme(store: &TypeArena, program: &Program, ty: Ty, relations: &[DotRelation]) -> String {
    let mut printer = TypePrinter::new(store, program, &[]);
    let mut text = printer.show(ty);
    for (index, relation) in relations.iter().enumerate() {
        let parts: Vec<_> = relation.parts.iter().map(|part| printer.show_component(part.ty)).collect();
        let verb = if relation.rule == DotRule::Yields { "yields" } else { "is" };
        let separator = if index == 0 { " where" } else { "," };
        let _ = write!(text, "{separator} {} {verb} {}", parts.join("."), printer.show(relation.result));
    }
    match &printer.constraints()[..] {
        [] => text,
        [only] => format!("{only} => {text}"),
        several => format!("({}) => {text}", several.join(", ")),
    }
}

impl<'a> TypePrinter<'a> {
    /// The names of the rigid variables near the top of `types` are given to no others.
    pub fn new(store: &'a TypeArena, program: &'a Program, types: &[Ty]) -> Self {
        let mut printer = TypePrinter { store, program, named: Vec::new(), text: String::new() };
        types.iter().for_each(|&ty| drop(printer.show(ty)));
        printer.named.retain(|&(ty, _)| !store.is_variable(ty));
        printer
    }

    pub fn show(&mut self, ty: Ty) -> String {
        self.write(ty);
        std::mem::take(&mut self.text)
    }

    fn show_component(&mut self, ty: Ty) -> String {
        self.write_component(ty);
        std::mem::take(&mut self.text)
    }

    /// The classes of the variables met so far, without those that others imply.
    fn constraints(&self) -> Vec<String> {
        let mut constraints = Vec::new();
        for (variable, name) in &self.named {
            let classes = self.store.classes(*variable);
            let implied = |class| match class {
                Constraint::Eq => classes.contains(Constraint::Ord),
                Constraint::Set => classes.contains(Constraint::Ord) || classes.contains(Constraint::Eq),
                _ => false,
            };
            constraints
                .extend(classes.iter().filter(|&class| !implied(class)).map(|class| format!("{class:?} {name}")));
        }
        constraints
    }

    fn write(&mut self, ty: Ty) {
        if self.text.len() > LENGTH_LIMIT {
            return self.text.push_str("...");
        }
        let children = self.store.children(ty);
        with_stack(|| match self.store.form(ty) {
            Form::Variable | Form::Rigid(_) => self.write_variable(self.store.resolve(ty)),
            Form::Any => self.text.push('_'),
            form @ (Form::Int | Form::Bool | Form::Char | Form::Event | Form::Proc) => {
                _ = write!(self.text, "{form:?}")
            }
            Form::Datatype(id) => self.text.push_str(&self.program[id].name),
            Form::Set => self.write_list(["{", "", "}"], &children, Self::write),
            Form::Sequence => self.write_list(["<", "", ">"], &children, Self::write),
            Form::Tuple => self.write_list(["(", ", ", ")"], &children, Self::write),
            Form::Map => self.write_list(["(| ", " => ", " |)"], &children, Self::write_component),
            Form::Dotted => self.write_list(["", ".", ""], &children, Self::write_component),
            Form::Function => {
                self.write_list(["(", ", ", ") -> "], &children[..children.len() - 1], Self::write);
                self.write(children[children.len() - 1]);
            }
            Form::Partial => {
                self.write_list(["", " => ", " => "], &self.store.components(children[0]), Self::write_component);
                self.write(children[1]);
            }
        })
    }

    fn write_component(&mut self, ty: Ty) {
        match self.store.form(ty) {
            Form::Function | Form::Partial => self.write_list(["(", "", ")"], &[ty], Self::write),
            _ => self.write(ty),
        }
    }

    fn write_list(&mut self, [open, separator, close]: [&str; 3], types: &[Ty], write: fn(&mut Self, Ty)) {
        self.text.push_str(open);
        for (index, &ty) in types.iter().enumerate() {
            self.text.push_str(if index == 0 { "" } else { separator });
            let is_cut = self.text.len() > LENGTH_LIMIT;
            write(self, ty);
            if is_cut {
                break;
            }
        }
        self.text.push_str(close);
    }

    fn write_variable(&mut self, variable: Ty) {
        let index = self.named.iter().position(|entry| entry.0 == variable).unwrap_or_else(|| {
            let name = match self.store.form(variable) {
                Form::Rigid(id) => self.program[id].name.clone(),
                _ => self.unused_name(),
            };
            self.named.push((variable, name));
            self.named.len() - 1
        });
        self.text.push_str(&self.named[index].1);
    }

    fn unused_name(&self) -> String {
        let letters = ('a'..='z').map(String::from);
        let mut names = letters.chain((self.named.len()..).map(|number| format!("t{number}")));
        names.find(|name| self.named.iter().all(|entry| entry.1 != *name)).expect("the names never end")
    }
}
