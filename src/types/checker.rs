//! The state of one run over a program: the type of each name, and the errors so far.

use foldhash::{HashMap, HashSet};

use super::dots::{DotError, DotRelation, DotRule, TypedPart, TypedParts};
use super::message::Reason;
use super::scheme::Unsolved;
use super::store::{Form, Ty, TypeArena};
use crate::diagnostic::{Diagnostic, ERROR_LIMIT, Severity};
use crate::names::{Constraint, DefinitionId, ExprId, Name, Program, TypeVariableId, VariableId};
use crate::source::Span;

/// The budget of steps is this, and [`STEPS_PER_EXPRESSION`] for each expression, pattern and written type.
const BASE_STEPS: u64 = 10_000_000;
const STEPS_PER_EXPRESSION: u64 = 100;

/// The types of names. An entry is made when its name is first met.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    pub definitions: Vec<Option<Ty>>,
    pub constructors: Vec<Option<Ty>>,
    pub variables: Vec<Option<Ty>>,
    /// The finished definitions of the top level, with the dots that wait on each.
    pub generalised: HashMap<DefinitionId, Vec<DotRelation>>,
    pub rigid: HashMap<TypeVariableId, Ty>,
}

pub struct Inference<'a> {
    pub program: &'a Program,
    pub store: &'a mut TypeArena,
    pub tables: &'a mut Tables,
    /// The definitions that give the durations of `Timed` sections.
    pub durations: HashSet<DefinitionId>,
    /// Whether a type may be open only because a relation was dropped.
    pub dropped_relations: bool,
    /// Checking goes on past [`ERROR_LIMIT`]. Later errors are counted here, but get no message.
    pub error_count: usize,
    /// Found when first needed.
    pub used_variables: Option<HashSet<VariableId>>,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    budget: u64,
    /// Where the budget ran out.
    exhausted_at: Option<Span>,
}

impl<'a> Inference<'a> {
    pub fn new(program: &'a Program, store: &'a mut TypeArena, tables: &'a mut Tables) -> Self {
        tables.definitions.resize(program.definitions.len(), None);
        tables.constructors.resize(program.constructors.len(), None);
        tables.variables.resize(program.variables.len(), None);
        let size = program.exprs.len() + program.patterns.len() + program.types.len();
        let budget = BASE_STEPS + STEPS_PER_EXPRESSION * size as u64;
        store.steps_left = budget;
        Inference {
            program,
            store,
            tables,
            durations: program.sections.iter().filter_map(|section| section.duration).collect(),
            dropped_relations: false,
            error_count: 0,
            used_variables: None,
            errors: Vec::new(),
            warnings: Vec::new(),
            budget,
            exhausted_at: None,
        }
    }

    /// Hands over the errors found since the last call, or else the warnings.
    pub fn finish(&mut self) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        let [mut errors, warnings] = [&mut self.errors, &mut self.warnings].map(|found| {
            found.sort_by_key(Diagnostic::span);
            // Each instance of a module repeats the faults of its text.
            found.dedup_by(|fault, previous| fault.span() == previous.span());
            std::mem::take(found)
        });
        if let Some(last) = errors.last_mut().filter(|_| self.error_count > ERROR_LIMIT) {
            last.notes.push(format!("there are more errors than the {ERROR_LIMIT} shown"));
        }
        errors.extend(self.exhausted_at.take().map(|span| {
            Diagnostic::error("the types in this script are too large to check")
                .label(span, format!("the limit of {} steps was reached here", self.budget))
                .note("this happens when each definition doubles the type of the one before")
        }));
        self.error_count = 0;
        if errors.is_empty() { Ok(warnings) } else { Err(errors) }
    }

    pub fn report(&mut self, message: impl FnOnce(&Self) -> Diagnostic) {
        self.error_count += 1;
        if self.errors.len() < ERROR_LIMIT && self.store.steps_left > 0 {
            self.errors.push(message(self));
        }
    }

    /// Adds a note to the error just reported.
    pub fn add_note(&mut self, note: &str) {
        if let Some(error) = self.errors.last_mut().filter(|_| self.error_count <= ERROR_LIMIT) {
            error.notes.push(note.into());
        }
    }

    pub fn warn(&mut self, message: impl FnOnce(&Self) -> Diagnostic) {
        if self.warnings.len() < ERROR_LIMIT {
            self.warnings.push(Diagnostic { severity: Severity::Warning, ..message(self) });
        }
    }

    /// Ends the checking of something at the top level, written at `span`.
    pub fn close(&mut self, span: Span) -> Unsolved {
        self.solve_pending();
        let unsolved = Unsolved::take(self.store);
        self.note_exhaustion(span);
        unsolved
    }

    pub fn note_exhaustion(&mut self, span: Span) {
        if self.store.steps_left == 0 {
            self.exhausted_at.get_or_insert(span);
        }
    }

    /// The type of an expression that no definition holds, with the dots that wait on it.
    pub fn infer_alone(&mut self, expr: ExprId) -> (Ty, Vec<DotRelation>) {
        let ty = self.infer(expr);
        let unsolved = self.close(self.program[expr].span);
        (ty, unsolved.relevant_to(self.store, ty).0)
    }

    /// The type of a definition as its own body sees it.
    pub fn definition_type(&mut self, id: DefinitionId) -> Ty {
        let ty = *self.tables.definitions[id.index()].get_or_insert_with(|| self.store.variable());
        self.store.compress(ty)
    }

    pub fn variable_type(&mut self, id: VariableId) -> Ty {
        let ty = *self.tables.variables[id.index()].get_or_insert_with(|| self.store.variable());
        self.store.compress(ty)
    }

    /// The type of a name for its use at `span`.
    pub fn name_type(&mut self, name: Name, span: Span) -> Ty {
        match name {
            Name::Variable(id) => self.variable_type(id),
            Name::Constructor(id) => self.tables.constructors[id.index()].expect("dependencies are checked first"),
            Name::Builtin(builtin) => self.builtin_type(builtin, span),
            Name::Definition(id) => match &self.program[id].annotation {
                Some(scheme) => self.annotation_for_use(scheme, span),
                None => self.inferred_type(id, span),
            },
        }
    }

    /// The type of a definition for a use at `span`, whatever its annotation says.
    pub fn inferred_type(&mut self, id: DefinitionId, span: Span) -> Ty {
        let ty = self.definition_type(id);
        self.instance(id, ty, span)
    }

    /// A type from within a definition, for a use at `span`. If that is finished it is a copy, with the waiting dots.
    pub fn instance(&mut self, id: DefinitionId, ty: Ty, span: Span) -> Ty {
        let Some(relations) = self.tables.generalised.get(&id) else { return ty };
        // A script can be run without its relations, so they never get to use up the budget.
        let affordable = relations.is_empty() || self.store.steps_left > self.budget / 2;
        let ty = self.store.instantiate(ty, if affordable { relations } else { &[] }, span);
        if !affordable {
            self.note_dropped_relations(span);
        }
        self.solve_pending();
        ty
    }

    pub fn note_dropped_relations(&mut self, span: Span) {
        self.dropped_relations = true;
        self.store.record(|log| log.lost.push(span));
    }

    /// Makes what is written at `span` have the type `expected`, or reports that it does not.
    pub fn expect(&mut self, expected: Ty, found: Ty, span: Span, reason: Reason) -> bool {
        self.expect_of(None, expected, found, span, reason)
    }

    /// As [`Inference::expect`], where `name` is what is written there.
    pub fn expect_of(&mut self, name: Option<Name>, expected: Ty, found: Ty, span: Span, reason: Reason) -> bool {
        let outcome = self.store.unify(expected, found);
        if let Err(clash) = outcome {
            self.report(|checker| {
                let error = checker.mismatch(expected, found, clash, span);
                checker.point_to_name(checker.give_reason(error, reason), name)
            });
            self.widen_to_any(name);
        }
        self.solve_pending();
        outcome.is_ok()
    }

    /// Lets a variable that took part in an error have any type from now on. Its first use may have been the wrong
    /// one, and then every other would be blamed.
    pub fn widen_to_any(&mut self, name: Option<Name>) {
        if let Some(Name::Variable(id)) = name {
            self.tables.variables[id.index()] = Some(Ty::ANY);
        }
    }

    pub fn require(&mut self, class: Constraint, ty: Ty, span: Span) {
        if let Err(clash) = self.store.require(class, ty) {
            self.report(|checker| checker.mismatch(ty, ty, clash, span));
        }
    }

    /// The type of the elements of a set or a sequence.
    pub fn element_type(&mut self, collection: Form, ty: Ty, span: Span, reason: Reason) -> Ty {
        match self.store.form(ty) {
            Form::Any => return Ty::ANY,
            form if form == collection => return self.store.children(ty)[0],
            _ => {}
        }
        let element = self.store.variable();
        let expected = self.store.make(collection, &[element]);
        if self.expect(expected, ty, span, reason) { element } else { Ty::ANY }
    }

    pub fn relate(&mut self, rule: DotRule, parts: TypedParts, result: Ty, span: Span) {
        self.store.queue.add(DotRelation { rule, parts, result, span, used_at: None });
        self.solve_pending();
    }

    /// The type of some parts dotted together.
    pub fn dot(&mut self, parts: TypedParts, span: Span) -> Ty {
        if let [only] = parts[..] {
            return only.ty;
        }
        let result = self.store.variable();
        self.relate(DotRule::Dot, parts, result, span);
        result
    }

    /// Makes a value of type `ty` become one of type `result` after zero or more fields.
    pub fn yields(&mut self, ty: Ty, result: Ty, span: Span) {
        self.relate(DotRule::Yields, smallvec::smallvec![TypedPart::value(ty, span)], result, span);
    }

    fn solve_pending(&mut self) {
        for (relation, fault) in self.store.solve_pending() {
            let message = |checker: &Self| checker.broken_relation(&relation, fault);
            match fault {
                // FDR2's scripts pass channels of several widths to one process. That spoils only this use of it.
                DotError::Surplus(part) if part.matches && !relation.parts[0].matches && relation.used_at.is_some() => {
                    self.warn(message);
                }
                _ => self.report(message),
            }
        }
    }
}
