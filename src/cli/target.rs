//! From the paths on a command line to the scripts that they name.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use walkdir::WalkDir;

use super::{CliError, output};
use crate::check::Options;
use crate::diagnostic::Diagnostic;
use crate::limits::{Stopped, release_memory};
use crate::names::{ExprId, Query};
use crate::script::{LoadError, Origin, Script};
use crate::source::{Sources, Span};
use crate::syntax;

/// A script, and the part of it that is wanted.
#[derive(Debug)]
pub struct ScriptTarget {
    pub name: String,
    content: Content,
    /// The lines on which the wanted queries start. Empty for all of them.
    pub lines: Vec<usize>,
}

#[derive(Debug)]
enum Content {
    File(PathBuf),
    /// Standard input, which can be read only once.
    Text(String),
    /// Why the path names no script.
    Missing(String),
}

pub fn is_script(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("csp") || extension.eq_ignore_ascii_case("cspm")
}

impl ScriptTarget {
    /// A file, or `-` for standard input.
    pub fn script(path: &Path) -> ScriptTarget {
        match path == Path::new("-") {
            true => ScriptTarget { name: "<stdin>".into(), content: read_standard_input(), lines: Vec::new() },
            false => ScriptTarget::new(path, Content::File(path.to_owned())),
        }
    }

    /// As [`ScriptTarget::script`], or `script:LINE`.
    pub fn selection(path: &Path) -> ScriptTarget {
        let (path, line) = split_line(path);
        ScriptTarget { lines: Vec::from_iter(line), ..ScriptTarget::script(path) }
    }

    /// As [`ScriptTarget::selection`], or the scripts below a folder in the order of their names. Each script comes once.
    pub fn all(paths: &[PathBuf]) -> Vec<ScriptTarget> {
        let mut targets = IndexMap::<PathBuf, ScriptTarget>::new();
        for (path, line) in paths.iter().map(|path| split_line(path)) {
            let found = if path.is_dir() && line.is_none() { below(path) } else { vec![Ok(path.to_owned())] };
            for script in found {
                match script {
                    Ok(path) => {
                        let selected = || ScriptTarget { lines: Vec::from_iter(line), ..ScriptTarget::script(&path) };
                        targets.entry(path.clone()).and_modify(|target| target.widen(line)).or_insert_with(selected);
                    }
                    Err((path, why)) => {
                        _ = targets.insert(path.clone(), ScriptTarget::new(&path, Content::Missing(why)))
                    }
                }
            }
        }
        targets.into_values().collect()
    }

    fn new(path: &Path, content: Content) -> ScriptTarget {
        ScriptTarget { name: path.display().to_string(), content, lines: Vec::new() }
    }

    fn widen(&mut self, line: Option<usize>) {
        match line {
            Some(line) if !self.lines.is_empty() => self.lines.push(line),
            _ => self.lines.clear(),
        }
    }

    pub fn origin(&self) -> Result<Origin<'_>, LoadError> {
        match &self.content {
            Content::File(path) => Ok(Origin::Path(path)),
            Content::Text(text) => Ok(Origin::Text { name: &self.name, text }),
            Content::Missing(why) => {
                Err(LoadError { sources: Sources::default(), diagnostics: vec![Diagnostic::error(why)] })
            }
        }
    }

    pub fn load(&self, overrides: &[(String, String)]) -> Result<Script, LoadError> {
        Script::load(self.origin()?, overrides)
    }

    /// Loads the one script of a command, shows its warnings, and reads an expression in its scope.
    pub fn load_with(&self, overrides: &[(String, String)], expression: &str) -> Result<(Script, ExprId), LoadError> {
        let mut script = self.load(overrides)?;
        output::diagnose(script.sources(), script.warnings());
        script.add_expression(expression).map(|expr| (script, expr))
    }

    /// The indices of the wanted queries. A line on which none starts is an error.
    pub fn select(&self, script: &Script) -> Result<Vec<usize>, LoadError> {
        let line = |query: &Query| Some(span(query)).filter(|&at| is_own(script, at)).map(|at| script.line(at));
        let lines: Vec<_> = script.queries().iter().map(line).collect();
        let missing = self.lines.iter().filter(|&&wanted| !lines.contains(&Some(wanted)));
        let diagnostics: Vec<_> = missing.map(|&line| self.no_assertion(script, line)).collect();
        if !diagnostics.is_empty() {
            return Err(LoadError { sources: script.sources().clone(), diagnostics });
        }
        let wanted = |index: &usize| self.lines.is_empty() || lines[*index].is_some_and(|at| self.lines.contains(&at));
        Ok((0..lines.len()).filter(wanted).collect())
    }

    fn no_assertion(&self, script: &Script, line: usize) -> Diagnostic {
        let error = Diagnostic::error(format!("no assertion starts on line {line} of {}", self.name));
        let own = script.assertions().map(|assertion| assertion.span).filter(|&span| is_own(script, span));
        match own.map(|span| script.line(span)).min_by_key(|start| start.abs_diff(line)) {
            Some(nearest) => error.note(format!("the nearest starts on line {nearest}")),
            None => error,
        }
    }
}

/// Does some loading within the limits of `options`, whose clock starts now.
pub fn within<T>(options: &Options, load: impl FnOnce() -> T) -> Result<T, Stopped> {
    options.start_limits().watch(load).inspect_err(|_| release_memory())
}

/// As [`within`], for a command that cannot go on without what it loads.
pub fn require<T>(options: &Options, load: impl FnOnce() -> Result<T, LoadError>) -> Result<T, CliError> {
    Ok(within(options, load).map_err(CliError::Stopped)??)
}

fn span(query: &Query) -> Span {
    match query {
        Query::Assertion(assertion) => assertion.span,
        Query::Print(print) => print.span,
    }
}

/// Whether `span` is in the script itself, and not in a file that it includes.
fn is_own(script: &Script, span: Span) -> bool {
    script.sources().file_index(span) == 0
}

/// A file whose name ends in a colon and digits is still that file.
fn split_line(path: &Path) -> (&Path, Option<usize>) {
    let parts = path.to_str().filter(|_| !path.exists()).and_then(|text| text.rsplit_once(':'));
    parts.and_then(|(script, line)| Some((Path::new(script), Some(line.parse().ok()?)))).unwrap_or((path, None))
}

/// The scripts below a folder, and the places that could not be searched, with the reason.
fn below(folder: &Path) -> Vec<Result<PathBuf, (PathBuf, String)>> {
    let script = |entry: walkdir::Result<walkdir::DirEntry>| match entry {
        Ok(entry) => (is_script(entry.path()) && !entry.path().is_dir()).then(|| Ok(entry.into_path())),
        Err(error) => Some(Err((error.path().unwrap_or(folder).to_owned(), error.to_string()))),
    };
    let mut found: Vec<_> = WalkDir::new(folder).sort_by_file_name().into_iter().filter_map(script).collect();
    if found.is_empty() {
        found.push(Err((folder.to_owned(), format!("there is no .csp or .cspm file below {}", folder.display()))));
    }
    found
}

fn read_standard_input() -> Content {
    // UTF-16 takes two bytes a character, so whatever is cut off is over the limit, and loading says so.
    let mut bytes = Vec::new();
    match io::stdin().take(2 * Sources::SIZE_LIMIT as u64 + 4).read_to_end(&mut bytes) {
        Ok(_) => Content::Text(syntax::decode(&bytes)),
        Err(error) => Content::Missing(format!("cannot read standard input: {error}")),
    }
}
