//! The names that could be written at a place.
//!
//! A letter is put in at the cursor and the script is read again. That makes a name of whatever is being typed, so an
//! unfinished `c?x -> ` parses, and the resolver reports what is in scope when it comes to that name.

use std::path::Path;

use itertools::Itertools;

use super::{EditedFiles, ScriptAnalysis, identity};
use crate::names::{self, Name, Referent};
use crate::source::{File, Sources};
use crate::syntax::{KEYWORDS, Loader, NameKind, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuggestionKind {
    Declared(NameKind),
    /// Bound by a pattern, or merely written earlier in a declaration that does not parse.
    Variable,
    Builtin,
    Keyword,
}

#[derive(Clone, Debug)]
pub struct Suggestion {
    pub name: String,
    pub kind: SuggestionKind,
    pub type_text: Option<String>,
}

/// What could stand at a byte of a file of the script, sorted by name. In a comment or a string there is nothing.
pub fn complete(script: &ScriptAnalysis, loader: &dyn Loader, path: &Path, byte: usize) -> Vec<Suggestion> {
    let Some(mut text) = script.copies(path).next().map(|file| file.text().to_owned()) else { return Vec::new() };
    let is_qualified =
        text[..byte].trim_end_matches(is_in_name).strip_suffix("::").is_some_and(|m| m.ends_with(is_in_name));
    text.insert(byte, 'x');
    let loader = EditedFiles { loader, texts: vec![(path.to_owned(), text)] };
    let cursor = |sources: &Sources| {
        let file: &File = sources.files().iter().find(|file| identity(file, &loader) == path)?;
        Some(file.span().start + byte as u32)
    };
    let probed =
        ScriptAnalysis::of(&script.root, &loader, names::load_partly(Origin::Path(&script.root), &loader, cursor));
    let mut suggestions = probed.alternatives();
    if !is_qualified && !suggestions.is_empty() {
        let keyword = |word: &str| Suggestion { name: word.into(), kind: SuggestionKind::Keyword, type_text: None };
        suggestions.extend(KEYWORDS.map(keyword));
    }
    suggestions.sort_by(|first, second| first.name.cmp(&second.name));
    suggestions
}

pub(super) fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '\'')
}

impl ScriptAnalysis {
    fn alternatives(&self) -> Vec<Suggestion> {
        let is_being_typed = |referent: Referent| {
            self.program.declaration(referent).zip(self.index.cursor).is_some_and(|(name, at)| name.contains(at))
        };
        let alternatives = self.index.alternatives.iter().unique_by(|entry| &entry.0);
        let others = alternatives.filter(|entry| !entry.1.is_some_and(is_being_typed));
        others.map(|(name, referent)| self.suggestion(name, *referent)).collect()
    }

    fn suggestion(&self, name: &str, referent: Option<Referent>) -> Suggestion {
        let kind = match referent {
            None | Some(Referent::Value(Name::Variable(_))) => SuggestionKind::Variable,
            Some(Referent::Value(Name::Builtin(_))) => SuggestionKind::Builtin,
            Some(referent) => SuggestionKind::Declared(self.program.kind_of(referent)),
        };
        Suggestion { name: name.to_owned(), kind, type_text: referent.and_then(|referent| self.type_text(referent)) }
    }
}
