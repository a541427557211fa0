//! The declarations of one file as a tree, for finding one's way about it.

use std::io;
use std::path::Path;

use super::tree::{AstId, AstKind, DeclarationId, DeclarationKind, Identifier, PrefixOperator, Tree};
use super::{Loader, NameKind, Origin, parse_partly};
use crate::source::{Sources, Span};

/// Whatever is nested deeper is left out.
const DEPTH_LIMIT: usize = 32;
/// The most characters of an assertion that its entry shows.
const TITLE_LIMIT: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutlineKind {
    Name(NameKind),
    Section,
    Assertion,
}

#[derive(Clone, Debug)]
pub struct OutlineEntry {
    pub title: String,
    pub kind: OutlineKind,
    /// The whole declaration, with every clause of a function.
    pub span: Span,
    /// The part of it that names it.
    pub name: Span,
    pub children: Vec<OutlineEntry>,
}

/// Finds every file empty.
struct EmptyFiles;

impl Loader for EmptyFiles {
    fn read(&self, _: &Path) -> io::Result<String> {
        Ok(String::new())
    }
}

/// The text may have errors. What it includes is left out.
pub fn outline(text: &str) -> (Sources, Vec<OutlineEntry>) {
    let (mut tree, mut sources) = (Tree::default(), Sources::default());
    let parsed = parse_partly(&mut tree, &mut sources, Origin::Text { name: "", text }, &EmptyFiles);
    let entries = Outliner { tree: &tree, sources: &sources, depth: 0 }.entries(&parsed.declarations);
    (sources, entries)
}

#[derive(Clone, Copy)]
struct Outliner<'a> {
    tree: &'a Tree,
    sources: &'a Sources,
    depth: usize,
}

impl Outliner<'_> {
    fn entries(self, declarations: &[DeclarationId]) -> Vec<OutlineEntry> {
        let inner = Outliner { depth: self.depth + 1, ..self };
        let mut entries: Vec<OutlineEntry> = Vec::new();
        for entry in declarations.iter().filter(|_| self.depth < DEPTH_LIMIT).flat_map(|&id| inner.entries_of(id)) {
            let is_clause = |other: &OutlineEntry| other.kind == OutlineKind::Name(NameKind::Function);
            match entries.last_mut() {
                Some(last) if is_clause(last) && is_clause(&entry) && last.title == entry.title => {
                    last.span.end = entry.span.end;
                    last.children.extend(entry.children);
                }
                _ => entries.push(entry),
            }
        }
        entries
    }

    fn entries_of(self, id: DeclarationId) -> Vec<OutlineEntry> {
        let span = self.tree[id].span;
        let named = |name: &Identifier, kind, children| entry(name, kind, span, children);
        match &self.tree[id].kind {
            DeclarationKind::Binding(pattern, value) => {
                let mut names = self.tree.pattern_names(*pattern);
                names.sort_by_key(|name| name.span);
                let mut locals = self.locals(*value);
                names.iter().map(|name| named(name, NameKind::Value, std::mem::take(&mut locals))).collect()
            }
            DeclarationKind::Clause(clause) => vec![named(&clause.name, NameKind::Function, self.locals(clause.body))],
            DeclarationKind::Channels(names, _) => {
                names.iter().map(|name| named(name, NameKind::Channel, Vec::new())).collect()
            }
            DeclarationKind::Datatype(name, variants) => {
                let each = variants.iter().map(|each| entry(&each.name, NameKind::Constructor, each.span, Vec::new()));
                vec![named(name, NameKind::Type, each.collect())]
            }
            DeclarationKind::Subtype(name, _) | DeclarationKind::Nametype(name, _) => {
                vec![named(name, NameKind::Type, Vec::new())]
            }
            DeclarationKind::Module(module) => {
                let members = self.entries(&[&module.private[..], &module.public[..]].concat());
                vec![named(&module.name, NameKind::Module, members)]
            }
            DeclarationKind::Instance { name, .. } => vec![named(name, NameKind::Module, Vec::new())],
            DeclarationKind::Timed { word, body, .. } => {
                let (title, children) = ("Timed".to_owned(), self.entries(body));
                vec![OutlineEntry { title, kind: OutlineKind::Section, span, name: *word, children }]
            }
            DeclarationKind::Assertion(_) => vec![self.assertion(span)],
            DeclarationKind::Unread(unread) => {
                unread.declared.iter().map(|(name, kind)| named(name, *kind, Vec::new())).collect()
            }
            DeclarationKind::Annotation(..) | DeclarationKind::Import(_) | DeclarationKind::Print(..) => Vec::new(),
        }
    }

    fn locals(self, body: AstId) -> Vec<OutlineEntry> {
        match &self.tree[body].kind {
            AstKind::Prefix(PrefixOperator::Let(declarations), _) => self.entries(declarations),
            _ => Vec::new(),
        }
    }

    fn assertion(self, span: Span) -> OutlineEntry {
        let words: Vec<_> = self.sources.snippet(span).split_whitespace().collect();
        let title = words.join(" ").chars().take(TITLE_LIMIT).collect();
        OutlineEntry { title, kind: OutlineKind::Assertion, span, name: span, children: Vec::new() }
    }
}

fn entry(name: &Identifier, kind: NameKind, span: Span, children: Vec<OutlineEntry>) -> OutlineEntry {
    OutlineEntry { title: name.text.to_string(), kind: OutlineKind::Name(kind), span, name: name.span, children }
}
