//! Renaming that cannot change what a script means.
//!
//! No list of the ways in which one name can capture another is kept here. The edits are made on a copy, that is
//! resolved, and every name in it must lead to the same declaration as before.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};

use super::completion::is_in_name;
use super::{EditedFiles, FilePlace, ScriptAnalysis};
use crate::diagnostic::{ERROR_LIMIT, Severity};
use crate::names::{Name, Referent};
use crate::source::Span;
use crate::syntax::{self, Loader};

/// Each place that gets the new name, in one of the scripts that hold it.
pub type Renamed = Vec<(Arc<ScriptAnalysis>, Span)>;

/// Renames what is at a byte of a file, or says why that is not safe. `scripts_with` gives every script that includes
/// a file, since a name in a shared file must change in them all.
pub fn rename(
    script: &ScriptAnalysis,
    (path, byte): (&Path, usize),
    new: &str,
    loader: &dyn Loader,
    scripts_with: impl FnMut(&Path) -> Vec<Arc<ScriptAnalysis>>,
) -> Result<Renamed, String> {
    let start = script.renameable(path, byte)?;
    let old = script.sources.snippet(start);
    if !syntax::is_plain_name(new) {
        return Err(match syntax::KEYWORDS.contains(&new) {
            true => format!("`{new}` is a keyword"),
            false => format!("`{new}` is not a name, which is a letter, then letters, digits and `_`, then any `'`"),
        });
    }
    let (scripts, places) = spread(script.place(start), scripts_with);
    for script in scripts.values() {
        script.require_certainty(old, new)?;
        script.require_renameable(&places, new)?;
        script.require_same_meaning(&ScriptAnalysis::new(&script.root, &script.edited(&places, new, loader)), new)?;
    }
    Ok(places.into_values().collect())
}

type RenamedPlaces = BTreeMap<FilePlace, (Arc<ScriptAnalysis>, Span)>;

/// The references to the name at a place, and in turn the references to those in any other script.
fn spread(
    start: FilePlace,
    mut scripts_with: impl FnMut(&Path) -> Vec<Arc<ScriptAnalysis>>,
) -> (BTreeMap<PathBuf, Arc<ScriptAnalysis>>, RenamedPlaces) {
    let (mut holders, mut scripts, mut places) = (BTreeMap::new(), BTreeMap::new(), RenamedPlaces::new());
    let (mut pending, mut followed) = (vec![start], BTreeSet::new());
    while let Some(FilePlace { path, start, .. }) = pending.pop() {
        for script in holders.entry(path.clone()).or_insert_with(|| scripts_with(&path)).iter() {
            scripts.entry(script.root.clone()).or_insert_with(|| script.clone());
            if !followed.insert((script.root.clone(), script.declarations(&path, start))) {
                continue;
            }
            for span in script.references(&path, start) {
                if places.insert(script.place(span), (script.clone(), span)).is_none() {
                    pending.push(script.place(span));
                }
            }
        }
    }
    (scripts, places)
}

impl ScriptAnalysis {
    /// The name at a byte of a file, if it is the script's own.
    pub fn renameable(&self, path: &Path, byte: usize) -> Result<Span, String> {
        let name = self.name_at(path, byte).ok_or("there is no known name here")?;
        let refuse = |why: &str| Err(format!("`{}` {why}", self.sources.snippet(name)));
        for occurrence in self.occurrences_at(path, byte) {
            match occurrence.referent {
                Referent::Value(Name::Builtin(_)) => return refuse("is built in"),
                Referent::Value(Name::Constructor(id)) if self.program.is_tock(id) => return refuse(TOCK),
                _ => {}
            }
        }
        Ok(name)
    }

    /// In another script the same text may name a built-in, or nothing.
    fn require_renameable(&self, places: &RenamedPlaces, new: &str) -> Result<(), String> {
        for place in places.keys() {
            for occurrence in self.occurrences_at(&place.path, place.start) {
                if new == "tock" && matches!(occurrence.referent, Referent::Value(Name::Constructor(_))) {
                    return Err(format!("`tock` {TOCK}"));
                }
                self.renameable(&place.path, place.start)
                    .map_err(|why| format!("in {}, {why}", self.root.display()))?;
            }
        }
        Ok(())
    }

    /// Text that was not understood may use either name in any way.
    fn require_certainty(&self, old: &str, new: &str) -> Result<(), String> {
        if self.has_gaps || self.error_count() >= ERROR_LIMIT {
            return Err(format!("too little of {} can be read; correct its errors first", self.root.display()));
        }
        for &text in &self.index.doubtful {
            let mut words = self.sources.snippet(text).split(|character| !is_in_name(character));
            if let Some(word) = words.find(|&word| word == old || word == new) {
                let place = self.sources.describe(text);
                return Err(format!("`{word}` is written in the declaration at {place}, which could not be read"));
            }
        }
        Ok(())
    }

    fn error_count(&self) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count()
    }

    fn edited<'l>(&self, places: &RenamedPlaces, new: &str, loader: &'l dyn Loader) -> EditedFiles<'l> {
        let mut texts = Vec::new();
        for (path, places) in &places.keys().chunk_by(|place| &place.path) {
            let Some(file) = self.copies(path).next() else { continue };
            let (mut text, mut copied) = (String::new(), 0);
            for place in places {
                text.extend([&file.text()[copied..place.start], new]);
                copied = place.end;
            }
            texts.push((path.clone(), text + &file.text()[copied..]));
        }
        EditedFiles { loader, texts }
    }

    /// Each name with its declaration, where both are given by their rank among the names, which an edit leaves alone.
    fn bindings(&self) -> Vec<(Span, (usize, Option<usize>))> {
        let spans: Vec<_> = self.index.occurrences.iter().map(|each| each.span).dedup().collect();
        let rank = |span: Span| spans.partition_point(|&other| other < span);
        let occurrences = self.index.occurrences.iter();
        occurrences
            .map(|each| (each.span, (rank(each.span), self.program.declaration(each.referent).map(rank))))
            .collect()
    }

    fn require_same_meaning(&self, after: &ScriptAnalysis, new: &str) -> Result<(), String> {
        if after.error_count() > self.error_count() {
            let is_new = |message: &String| self.diagnostics.iter().all(|old| old.message != *message);
            let error = after.diagnostics.iter().find(|error| is_new(&error.message)).unwrap_or(&after.diagnostics[0]);
            let place = error.span().map_or(String::new(), |span| format!(" at {}", after.sources.describe(span)));
            return Err(format!("the name `{new}` would cause an error{place}: {}", error.message));
        }
        let changed = self.bindings().into_iter().zip_longest(after.bindings()).find_map(|pair| match pair {
            EitherOrBoth::Both(before, after) if before.1 == after.1 => None,
            EitherOrBoth::Both((span, _), _) | EitherOrBoth::Left((span, _)) => Some((&self.sources, span)),
            EitherOrBoth::Right((span, _)) => Some((&after.sources, span)),
        });
        let Some((sources, span)) = changed else { return Ok(()) };
        Err(format!(
            "the name `{new}` would change what `{}` means at {}",
            sources.snippet(span),
            sources.describe(span)
        ))
    }
}

const TOCK: &str = "is the name by which the channel of time is known";
