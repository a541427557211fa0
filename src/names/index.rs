//! Where each name is written and what it refers to, which the resolver notes when an editor asks.

use super::{DefinitionKind, Name, Program, TypeVariableId};
use crate::source::Span;
use crate::syntax::NameKind;

/// What a written name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    Value(Name),
    /// With the place of its name.
    Module(Span),
    TypeVariable(TypeVariableId),
}

/// A name in the text, or one part of a qualified name. In a module it occurs once for each instance.
#[derive(Clone, Copy, Debug)]
pub struct WrittenName {
    pub span: Span,
    pub referent: Referent,
}

#[derive(Clone, Debug, Default)]
pub struct NameIndex {
    /// Declarations as well as uses, in the order of the text.
    pub occurrences: Vec<WrittenName>,
    /// Text in which names could only be guessed at, because it has an error or is not supported.
    pub doubtful: Vec<Span>,
    /// A place in a name, at which to list the alternatives.
    pub cursor: Option<u32>,
    /// What could be written there, the nearest scope first. A mere word of a faulty declaration has no referent.
    pub alternatives: Vec<(String, Option<Referent>)>,
}

impl NameIndex {
    /// The occurrences of the name that holds `offset`, or else ends there.
    pub fn at(&self, offset: u32) -> &[WrittenName] {
        let started = &self.occurrences[..self.occurrences.partition_point(|each| each.span.start <= offset)];
        let last = started.chunk_by(|first, second| first.span == second.span).next_back();
        last.filter(|last| last[0].span.contains(offset)).unwrap_or_default()
    }

    /// Puts the occurrences in order, with those of each stretch of text that is repeated from some start on.
    pub(super) fn complete(&mut self, repeats: &[(Span, u32)]) {
        self.occurrences.sort_by_key(|each| each.span);
        let mut copies = Vec::new();
        for &(original, start) in repeats {
            let from = self.occurrences.partition_point(|each| each.span.start < original.start);
            let inside = self.occurrences[from..].iter().take_while(|each| each.span.end <= original.end);
            let moved = |offset: u32| offset - original.start + start;
            copies.extend(
                inside
                    .map(|each| WrittenName { span: Span::new(moved(each.span.start), moved(each.span.end)), ..*each }),
            );
        }
        self.occurrences.extend(copies);
        self.occurrences.sort_by_key(|each| each.span);
    }
}

impl Program {
    /// Where the name is declared, unless it is built in. All the instances of a module share the place.
    pub fn declaration(&self, referent: Referent) -> Option<Span> {
        match referent {
            Referent::Value(Name::Variable(id)) => Some(self[id].span),
            Referent::Value(Name::Definition(id)) => Some(self[id].span),
            Referent::Value(Name::Constructor(id)) => Some(self[id].span),
            Referent::Value(Name::Builtin(_)) => None,
            Referent::Module(span) => Some(span),
            Referent::TypeVariable(id) => Some(self[id].span),
        }
    }

    pub fn kind_of(&self, referent: Referent) -> NameKind {
        use DefinitionKind::{Datatype, Function, Nametype, Subtype};
        match referent {
            Referent::Value(Name::Definition(id)) => match self[id].kind {
                Function(_) => NameKind::Function,
                Datatype(_) | Subtype(_) | Nametype(_) => NameKind::Type,
                _ => NameKind::Value,
            },
            Referent::Value(Name::Constructor(id)) if self[id].datatype.is_none() => NameKind::Channel,
            Referent::Value(Name::Constructor(_)) => NameKind::Constructor,
            Referent::Value(_) => NameKind::Value,
            Referent::Module(_) => NameKind::Module,
            Referent::TypeVariable(_) => NameKind::Type,
        }
    }
}
