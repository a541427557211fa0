//! A loaded script: the way into the library.
//!
//! A [`Script`] exists only once its text has been parsed, resolved and type-checked, so nothing unchecked can
//! reach an engine.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::check::{Checker, Options};
use crate::diagnostic::{Colour, Diagnostic, Severity};
use crate::names::{self, Assertion, DefinitionId, Expr, ExprId, ExprKind, Name, Print, Program, Query};
use crate::source::{Sources, Span};
pub use crate::syntax::Origin;
use crate::syntax::{FileSystem, Loader};
use crate::types::{self, ExpressionType, Types};

/// A well-typed script, with all that it includes. Clones share their contents.
#[derive(Clone, Debug)]
pub struct Script {
    sources: Sources,
    program: Arc<Program>,
    types: Arc<Types>,
    variation: Arc<Variation>,
}

/// How a script differs from its files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Variation {
    pub overrides: Vec<(String, String)>,
    /// The names and the conditions of each call of [`Script::leave_open`].
    pub openings: Vec<(Vec<String>, Vec<String>)>,
}

impl Script {
    /// Loads a script. Each override, a name and an expression, replaces the definition of a top-level constant.
    pub fn load(origin: Origin, overrides: &[(String, String)]) -> Result<Script, LoadError> {
        Script::load_from(origin, &FileSystem, overrides)
    }

    pub(crate) fn load_from(
        origin: Origin,
        loader: &dyn Loader,
        overrides: &[(String, String)],
    ) -> Result<Script, LoadError> {
        let (sources, program) = names::load(origin, loader, overrides);
        Script::checked(sources, program, Arc::new(Variation { overrides: overrides.to_vec(), openings: Vec::new() }))
    }

    fn checked(
        sources: Sources,
        program: Result<Program, Vec<Diagnostic>>,
        variation: Arc<Variation>,
    ) -> Result<Script, LoadError> {
        match program.and_then(|program| Ok((types::check(&program)?, program))) {
            Ok((types, program)) => {
                Ok(Script { variation, ..Script::from_parts(sources, Arc::new(program), Arc::new(types)) })
            }
            Err(diagnostics) => Err(LoadError { sources, diagnostics }),
        }
    }

    /// No phase may have found an error in them.
    pub(crate) fn from_parts(sources: Sources, program: Arc<Program>, types: Arc<Types>) -> Script {
        Script { sources, program, types, variation: Arc::default() }
    }

    /// Loads a file as it stands.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Script, LoadError> {
        Script::load(Origin::Path(path.as_ref()), &[])
    }

    /// Loads text as it stands. Its includes are relative to the current folder.
    pub fn from_text(text: &str) -> Result<Script, LoadError> {
        Script::load(Origin::Text { name: "<text>", text }, &[])
    }

    /// The assertions and prints, in the order written.
    pub fn queries(&self) -> &[Query] {
        &self.program.queries
    }

    /// The assertions, in the order written.
    pub fn assertions(&self) -> impl Iterator<Item = &Assertion> {
        self.queries().iter().filter_map(|query| match query {
            Query::Assertion(assertion) => Some(assertion),
            Query::Print(_) => None,
        })
    }

    /// An assertion as it is written, on one line and without the word `assert`.
    pub fn describe(&self, assertion: &Assertion) -> String {
        self.program.quote_assertion(&self.sources, assertion)
    }

    /// The line, counted from 1 in its own file, on which `span` starts.
    pub fn line(&self, span: Span) -> usize {
        self.sources.start(span).line
    }

    /// What is doubtful in the script, but does not stop it from loading.
    pub fn warnings(&self) -> &[Diagnostic] {
        self.types.warnings()
    }

    /// The [warnings](Script::warnings), with the faulty prints and the recursions that grow for ever.
    pub(crate) fn lint(&self) -> Vec<Diagnostic> {
        let faulty_prints = self.queries().iter().filter_map(|query| match query {
            Query::Print(print) => self.printed(print).err(),
            Query::Assertion(_) => None,
        });
        let prints = faulty_prints.map(|fault| Diagnostic { severity: Severity::Warning, ..fault });
        self.warnings().iter().cloned().chain(prints).chain(self.program.growth_warnings()).collect()
    }

    /// The text of the script and of its includes, which [`Diagnostic::render`] needs.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    pub(crate) fn variation(&self) -> &Variation {
        &self.variation
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }

    /// A checker for this script's assertions. Those given to one checker share compiled work.
    pub fn checker(&self, options: Options) -> Checker {
        Checker::new(self.program.clone(), self.types.clone(), self.sources.clone(), options)
    }

    /// The expression of a `print` for [`Checker::show`], or its fault, which does not stop a script from loading.
    pub fn printed(&self, print: &Print) -> Result<ExprId, Diagnostic> {
        let expr = print.expr.clone()?;
        self.types.print_fault(expr).map_or(Ok(expr), |fault| Err(fault.clone()))
    }

    /// Reads an expression in the scope of the script, for [`Checker::show`] of a checker made afterwards.
    pub fn add_expression(&mut self, text: &str) -> Result<ExprId, LoadError> {
        self.add_typed(text).map(|(expr, _)| expr)
    }

    /// As [`Script::add_expression`], with the expression's type.
    pub(crate) fn add_typed(&mut self, text: &str) -> Result<(ExprId, ExpressionType), LoadError> {
        let program = Arc::make_mut(&mut self.program);
        let added = program.add_expression(&mut self.sources, "<expression>", text);
        let typed = added.and_then(|expr| Ok((expr, Arc::make_mut(&mut self.types).add_expression(program, expr)?)));
        typed.map_err(|diagnostics| LoadError { sources: self.sources.clone(), diagnostics })
    }

    /// An expression that names a definition outside any `let`, even one that is private to a module.
    pub(crate) fn add_name(&mut self, id: DefinitionId) -> ExprId {
        let program = Arc::make_mut(&mut self.program);
        let (span, section) = (program[id].span, program[id].section);
        program.exprs.push(Expr { kind: ExprKind::Name(Name::Definition(id)), span, section });
        ExprId(program.exprs.len() as u32 - 1)
    }

    /// This script with `:[for any]: names` and `:[assuming]: conditions` added to each of its assertions.
    pub fn leave_open(self, names: &[String], conditions: &[String]) -> Result<Script, LoadError> {
        if names.is_empty() && conditions.is_empty() || self.assertions().next().is_none() {
            return Ok(self);
        }
        let (mut sources, mut program) = (self.sources, Arc::unwrap_or_clone(self.program));
        let added = program.leave_open(&mut sources, names, conditions);
        let mut variation = self.variation;
        Arc::make_mut(&mut variation).openings.push((names.to_vec(), conditions.to_vec()));
        // Each assertion reports the same fault in what they now share.
        Script::checked(sources, added.map(|()| program), variation)
            .map_err(|error| LoadError { diagnostics: error.diagnostics.into_iter().unique().collect(), ..error })
    }

    /// See [`Program::close`].
    pub(crate) fn close(&mut self, is_given: impl Fn(&str) -> bool) {
        Arc::make_mut(&mut self.program).close(is_given);
    }

    /// This script with more declarations after it. They replace its constants, each with a note, and hide its other
    /// names from whatever is added later, each with a warning.
    pub(crate) fn with_declarations(&self, origin: Origin) -> Result<(Script, Vec<Diagnostic>), LoadError> {
        let (mut sources, mut program) = (self.sources.clone(), Program::clone(&self.program));
        let added = program.add_script(&mut sources, origin, &FileSystem, &[]);
        let messages = program.replace_constants(&self.program, |id| self.types.is_process(id));
        Ok((Script::checked(sources, added.map(|()| program), self.variation.clone())?, messages))
    }

    pub(crate) fn types(&self) -> &Types {
        &self.types
    }
}

/// Why a script did not load. It displays as the messages beside their source lines.
#[derive(Clone)]
pub struct LoadError {
    /// As much text as was read.
    pub sources: Sources,
    /// At least one.
    pub diagnostics: Vec<Diagnostic>,
}

impl LoadError {
    /// Every message with its source lines.
    pub fn render(&self, colour: Colour) -> String {
        self.diagnostics.iter().map(|diagnostic| diagnostic.render(&self.sources, colour)).collect()
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.render(Colour::Plain).trim_end())
    }
}

// `main` and `unwrap` show an error through `Debug`, where the whole text of the script would bury the message.
impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for LoadError {}
