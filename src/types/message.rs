//! The wording of type errors: what was expected and found, the place of the fault, and the place that set the demand.

use super::checker::Inference;
use super::display::TypePrinter;
use super::dots::{DotError, DotRelation, TypedPart};
use super::store::{Form, Ty};
use super::unify::Clash;
use crate::diagnostic::{Diagnostic, Label};
use crate::names::{Constraint, ExprId, Name};
use crate::source::Span;

/// Why a type is expected.
#[derive(Clone, Copy, Debug)]
pub enum Reason {
    /// The operator beside it makes that plain.
    Plain,
    /// A rule of the language, in words.
    Rule(&'static str),
    /// It must agree with something else, which the words name.
    Like(Span, &'static str),
    /// It is a pattern for the value, or the members, of what is written here.
    Matched(Span),
    Annotation(Span),
    Argument {
        function: ExprId,
        index: usize,
    },
    /// Recursive or earlier uses of the name being defined.
    Uses,
}

const HOW_TO_SPLIT: &str = "a pattern takes an event or a datatype's value apart only by naming how it begins";

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Inference<'_> {
    pub fn show(&self, ty: Ty) -> String {
        TypePrinter::new(self.store, self.program, &[ty]).show(ty)
    }

    /// What is written at `span` has the type `found`.
    pub fn mismatch(&self, expected: Ty, found: Ty, clash: Clash, span: Span) -> Diagnostic {
        let mut printer = TypePrinter::new(self.store, self.program, &[expected, found]);
        let (wanted, got) = (printer.show(expected), printer.show(found));
        let has_type = format!("this has type `{got}`");
        match clash {
            Clash::Class { class, culprit } => {
                let error = self.not_in_class(class, culprit, &printer.show(culprit));
                error.label(span, if expected == found { String::new() } else { has_type })
            }
            Clash::Infinite => Diagnostic::error(format!("expected `{wanted}`, found `{got}`"))
                .label(span, has_type)
                .note("no type can contain itself; for nested values declare a recursive datatype"),
            Clash::Different { expected: left, found: right } => {
                let (wanted, got) = (self.describe(expected, &wanted), self.describe(found, &got));
                let mut error = Diagnostic::error(format!("expected {wanted}, found {got}")).label(span, has_type);
                error.notes.extend(self.hint(left, right, &mut printer));
                error
            }
        }
    }

    fn describe(&self, ty: Ty, text: &str) -> String {
        let is_open = self.store.children(ty).iter().all(|&child| self.store.is_variable(child));
        match self.store.form(ty) {
            Form::Proc => "a process".into(),
            Form::Event => "an event".into(),
            Form::Set if is_open => "a set".into(),
            Form::Sequence if is_open => "a sequence".into(),
            Form::Tuple if is_open => format!("a tuple of {}", self.store.children(ty).len()),
            Form::Function if is_open => {
                format!("a function of {}", counted(self.store.children(ty).len() - 1, "argument"))
            }
            _ => format!("`{text}`"),
        }
    }

    /// A likely cause, from the innermost types that differ.
    fn hint(&self, expected: Ty, found: Ty, printer: &mut TypePrinter) -> Option<String> {
        let form = |ty| self.store.form(ty);
        let parts = self.store.children(found);
        Some(match (form(expected), form(found)) {
            (Form::Event | Form::Datatype(_), Form::Partial) if form(parts[1]) == form(expected) => format!(
                "a value of type `{}` is missing after it; `{{| c |}}` is the set of all that begin with `c`",
                printer.show(parts[0])
            ),
            (Form::Proc, Form::Event) => "an event becomes a process in a prefix, as in `e -> SKIP`".into(),
            (Form::Set, Form::Event | Form::Partial) => "`{| c |}` is the set of all events that begin with `c`".into(),
            (_, Form::Function) if form(parts[parts.len() - 1]) == form(expected) => {
                format!("this function has not been given its {}", counted(parts.len() - 1, "argument"))
            }
            (Form::Rigid(id), _) | (_, Form::Rigid(id)) => {
                format!(
                    "the annotation lets `{}` be any type, so the definition cannot choose it",
                    self.program[id].name
                )
            }
            _ => return None,
        })
    }

    fn not_in_class(&self, class: Constraint, culprit: Ty, text: &str) -> Diagnostic {
        let subject = match self.store.form(culprit) {
            Form::Proc => "processes".into(),
            Form::Function => "functions".into(),
            _ => format!("values of type `{text}`"),
        };
        let error = Diagnostic::error(match class {
            Constraint::Eq => format!("{subject} cannot be compared for equality"),
            Constraint::Ord => format!("{subject} have no order, so `<`, `<=`, `>` and `>=` do not apply"),
            Constraint::Set => format!("{subject} cannot be members of a set or keys of a map"),
            Constraint::Complete => format!("{subject} still lack fields, so they cannot be inputs, fields or types"),
            Constraint::Yieldable => format!("{subject} are neither events nor members of a datatype"),
        });
        match (class, self.store.form(culprit)) {
            (_, Form::Rigid(_)) => error.note(format!("begin the annotation with `{class:?} {text} =>`")),
            (Constraint::Eq, Form::Datatype(_)) => error.note(format!("`{text}` has a field that holds a process")),
            (Constraint::Eq, _) => error
                .note("equality is also needed by a channel's fields, the pattern `{x}`, `member`, `card` and `seq`"),
            _ => error,
        }
    }

    pub fn give_reason(&self, error: Diagnostic, reason: Reason) -> Diagnostic {
        match reason {
            Reason::Plain => error,
            Reason::Rule(rule) => error.note(rule),
            Reason::Like(span, other) => error.label(span, format!("it must have the type of {other}")),
            Reason::Matched(span) => error.label(span, "the pattern is matched against what this gives"),
            Reason::Annotation(span) => error.label(span, "expected because of this annotation"),
            Reason::Uses => error.note("the expected type comes from the way in which the defined name is used"),
            Reason::Argument { function, index } => {
                let name = self.name_of(function);
                let words = format!("in argument {} of {}", index + 1, self.call_name(name));
                self.point_to_name(error.label(self.program[function].span, words), name)
            }
        }
    }

    /// Marks the place where a name is introduced.
    pub fn point_to_name(&self, error: Diagnostic, name: Option<Name>) -> Diagnostic {
        let (span, verb) = match name {
            Some(Name::Variable(id)) => (self.program[id].span, "bound"),
            Some(Name::Definition(id)) => (self.program[id].span, "defined"),
            Some(Name::Constructor(id)) => (self.program[id].span, "declared"),
            Some(Name::Builtin(_)) | None => return error,
        };
        error.label(span, format!("{} is {verb} here", self.call_name(name)))
    }

    fn call_name(&self, name: Option<Name>) -> String {
        name.map_or("this".into(), |name| format!("`{}`", self.program.name(name)))
    }

    /// Something of type `ty` is given `arguments` arguments, and does not take that many.
    pub fn bad_call(&self, name: Option<Name>, ty: Ty, arguments: usize, span: Span) -> Diagnostic {
        let (subject, given) = (self.call_name(name), counted(arguments, "argument"));
        let error = Diagnostic::error(match self.store.form(ty) {
            Form::Function => {
                format!(
                    "{subject} takes {}, but is given {arguments}",
                    counted(self.store.children(ty).len() - 1, "argument")
                )
            }
            _ => format!("{subject} is not a function, but is given {given}"),
        });
        let error = self.point_to_name(error.at(span), name).note(format!("its type is `{}`", self.show(ty)));
        if self.store.form(ty) == Form::Partial { error.note("fields follow dots, as in `c.1.2`") } else { error }
    }

    pub fn unused_split(&self, ty: Ty, span: Span) -> Diagnostic {
        Diagnostic::warning(format!("this pattern cannot take {} apart", self.describe(ty, &self.show(ty))))
            .label(span, "this names no channel or constructor, so it matches any value that has fields")
            .note(HOW_TO_SPLIT)
    }

    pub fn broken_relation(&self, relation: &DotRelation, fault: DotError) -> Diagnostic {
        let first = relation.parts[0];
        let explain_first =
            |error: Diagnostic| error.label(first.span, format!("this has type `{}`", self.show(first.ty)));
        let mut error = match fault {
            DotError::Mismatch { span, expected, found, clash, owner } => {
                let error = self.mismatch(expected, found, clash, span);
                match owner.and_then(|owner| relation.parts.iter().find(|part| part.span == owner)) {
                    Some(part) => error.label(part.span, format!("in a field of this `{}`", self.show(part.ty))),
                    None => error,
                }
            }
            DotError::Surplus(TypedPart { span, .. }) => {
                let result = self.describe(relation.result, &self.show(relation.result));
                let error = Diagnostic::error(format!("too many fields for {result}"));
                let error = error.label(span, "no field is left for this");
                if first.matches && relation.parts.len() == 2 { error.note(HOW_TO_SPLIT) } else { explain_first(error) }
            }
            DotError::Missing(fields) => {
                let result = self.describe(relation.result, &self.show(relation.result));
                let error = Diagnostic::error(format!("too few fields for {result}"));
                explain_first(error.label(relation.span, format!("this lacks `{}` at its end", self.show(fields))))
            }
            DotError::NotYieldable(ty) => {
                let found = self.describe(ty, &self.show(ty));
                Diagnostic::error(format!("expected a channel or a constructor with some of its fields, found {found}"))
                    .label(first.span, format!("this has type `{}`", self.show(ty)))
            }
        };
        if let Some(span) = relation.used_at {
            error.labels.insert(0, Label { span, message: "in this use".into() });
        }
        error
    }
}
