//! What an editor asks of a script that may be half written, answered as plain data. Knows nothing of any protocol.
//!
//! A [`ScriptAnalysis`] is one run of the front end that goes on past errors. Nothing is kept from one text to the next:
//! the front end is fast enough, and no answer can then be stale.

mod completion;
mod hover;
mod rename;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

pub use completion::{Suggestion, SuggestionKind, complete};
pub use hover::NameFacts;
pub use rename::rename;

use crate::diagnostic::Diagnostic;
use crate::names::{self, Assertion, NameIndex, PartialProgram, Program, Query, WrittenName};
use crate::script::Script;
use crate::source::{File, Sources, Span};
use crate::syntax::{Loader, Origin};
use crate::types::{self, Soundness, Types};

/// Some bytes of a file, with its line ends made `\n`. Unlike a span, it means the same in every script.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FilePlace {
    /// As [`Loader::identity`] spells it.
    pub path: PathBuf,
    pub start: usize,
    pub end: usize,
}

/// A script with all that it includes, as far as it can be understood.
pub struct ScriptAnalysis {
    pub root: PathBuf,
    pub sources: Sources,
    /// The errors, or the warnings if there are none.
    pub diagnostics: Vec<Diagnostic>,
    /// There is one only if there is no error.
    pub script: Option<Script>,
    /// The identity of each of the sources.
    paths: Vec<PathBuf>,
    program: Arc<Program>,
    types: Arc<Types>,
    index: NameIndex,
    has_gaps: bool,
}

impl ScriptAnalysis {
    pub fn new(root: &Path, loader: &dyn Loader) -> ScriptAnalysis {
        ScriptAnalysis::of(root, loader, names::load_partly(Origin::Path(root), loader, |_| None))
    }

    /// That of a script which could not be analysed, for the reason given.
    pub fn failed(root: &Path, reason: Diagnostic) -> ScriptAnalysis {
        let (sources, program, index) = Default::default();
        let nothing = PartialProgram { sources, program, index, errors: vec![reason], has_gaps: true };
        ScriptAnalysis::of(root, &crate::syntax::FileSystem, nothing)
    }

    fn of(root: &Path, loader: &dyn Loader, partial: PartialProgram) -> ScriptAnalysis {
        let PartialProgram { sources, program, index, mut errors, has_gaps } = partial;
        let soundness = if errors.is_empty() { Soundness::Whole } else { Soundness::Patched };
        let (types, type_errors) = types::check_partly(&program, soundness);
        errors.extend(type_errors.into_iter().filter(|_| !has_gaps));
        let (program, types) = (Arc::new(program), Arc::new(types));
        let script = errors.is_empty().then(|| Script::from_parts(sources.clone(), program.clone(), types.clone()));
        let diagnostics = script.as_ref().map_or(errors, Script::lint);
        let paths = sources.files().iter().map(|file| identity(file, loader)).collect();
        ScriptAnalysis { root: root.to_owned(), sources, diagnostics, script, paths, program, types, index, has_gaps }
    }

    /// Whether this file is part of the script.
    pub fn covers(&self, path: &Path) -> bool {
        self.root == path || self.paths.iter().any(|own| own == path)
    }

    /// A file of the script, once for each time that it is included.
    pub fn copies(&self, path: &Path) -> impl Iterator<Item = &File> {
        self.sources.files().iter().zip(&self.paths).filter(move |entry| entry.1 == path).map(|entry| &**entry.0)
    }

    /// The file that holds a span.
    pub fn path(&self, span: Span) -> &Path {
        &self.paths[self.sources.file_index(span)]
    }

    fn place(&self, span: Span) -> FilePlace {
        let Range { start, end } = self.sources.file(span).range(span);
        FilePlace { path: self.path(span).to_owned(), start, end }
    }

    /// The name at a byte of a file, once for each instance of its module and each copy of the file.
    fn occurrences_at(&self, path: &Path, byte: usize) -> impl Iterator<Item = &WrittenName> {
        self.copies(path).flat_map(move |file| self.index.at(file.span().start + byte as u32))
    }

    /// The name at a byte of a file, without its qualifiers, if it is known.
    pub fn name_at(&self, path: &Path, byte: usize) -> Option<Span> {
        self.occurrences_at(path, byte).next().map(|occurrence| occurrence.span)
    }

    /// Where the name at a byte of a file is declared. There are several places only if the file is included twice.
    pub fn declarations(&self, path: &Path, byte: usize) -> Vec<Span> {
        self.occurrences_at(path, byte).filter_map(|each| self.program.declaration(each.referent)).unique().collect()
    }

    /// Everywhere that the name at a byte of a file is written, its declaration included.
    pub fn references(&self, path: &Path, byte: usize) -> Vec<Span> {
        let identify = |each: &WrittenName| self.program.declaration(each.referent).ok_or(each.referent);
        let wanted: Vec<_> = self.occurrences_at(path, byte).map(identify).dedup().collect();
        let found = self.index.occurrences.iter().filter(|each| wanted.contains(&identify(each)));
        found.map(|each| each.span).dedup().collect()
    }

    /// Those that are written in a file. They can be checked only if there is a [`ScriptAnalysis::script`].
    pub fn assertions(&self, path: &Path) -> impl Iterator<Item = &Assertion> {
        self.program.queries.iter().filter_map(move |query| match query {
            Query::Assertion(assertion) if self.path(assertion.span) == path => Some(assertion),
            _ => None,
        })
    }
}

/// One spelling for the path of a file that `loader` has read.
pub fn identity(file: &File, loader: &dyn Loader) -> PathBuf {
    loader.identity(Path::new(file.name()))
}

/// Reads some files as they would be after a change.
struct EditedFiles<'a> {
    loader: &'a dyn Loader,
    /// By identity.
    texts: Vec<(PathBuf, String)>,
}

impl Loader for EditedFiles<'_> {
    fn read(&self, path: &Path) -> std::io::Result<String> {
        let identity = self.identity(path);
        let edited = self.texts.iter().find(|entry| entry.0 == identity);
        edited.map_or_else(|| self.loader.read(path), |entry| Ok(entry.1.clone()))
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.loader.identity(path)
    }
}
