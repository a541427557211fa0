//! The requests that list names: completion and the outline.

use gen_lsp_types::{self as lsp, CompletionItemKind, SymbolKind, Uri};

use super::client::Abilities;
use super::position::range;
use super::scripts::OpenScripts;
use crate::analysis::{self, Suggestion, SuggestionKind};
use crate::source::Sources;
use crate::syntax::{self, Loader, NameKind, OutlineEntry, OutlineKind};

impl OpenScripts {
    pub fn complete(&self, parameters: lsp::CompletionParams) -> Option<lsp::CompletionResponse> {
        let at = self.cursor(&parameters.text_document_position_params)?;
        let suggestions = analysis::complete(&at.analysis, &self.documents, &at.path, at.byte);
        Some(lsp::CompletionResponse::CompletionItemList(suggestions.into_iter().map(completion_item).collect()))
    }

    pub fn outline(&self, uri: &Uri, can: Abilities) -> Option<lsp::DocumentSymbolResponse> {
        let (sources, entries) = syntax::outline(&self.documents.read(&self.documents.path(uri)).ok()?);
        let symbols = entries.into_iter().map(|entry| symbol(&sources, entry)).collect();
        Some(match can.nested_symbols {
            true => lsp::DocumentSymbolResponse::DocumentSymbolList(symbols),
            false => lsp::DocumentSymbolResponse::SymbolInformationList(flattened(symbols, uri, None)),
        })
    }
}

fn completion_item(Suggestion { name, kind, type_text }: Suggestion) -> lsp::CompletionItem {
    let (rank, kind) = match kind {
        SuggestionKind::Variable => (0, CompletionItemKind::Variable),
        SuggestionKind::Declared(kind) => (1, icons(kind).0),
        SuggestionKind::Builtin => (2, CompletionItemKind::Function),
        SuggestionKind::Keyword => (3, CompletionItemKind::Keyword),
    };
    let sort_text = Some(format!("{rank}{name}"));
    lsp::CompletionItem { label: name, kind: Some(kind), detail: type_text, sort_text, ..Default::default() }
}

fn icons(kind: NameKind) -> (CompletionItemKind, SymbolKind) {
    match kind {
        NameKind::Value => (CompletionItemKind::Constant, SymbolKind::Constant),
        NameKind::Function => (CompletionItemKind::Function, SymbolKind::Function),
        NameKind::Channel => (CompletionItemKind::Event, SymbolKind::Event),
        NameKind::Constructor => (CompletionItemKind::EnumMember, SymbolKind::EnumMember),
        NameKind::Type => (CompletionItemKind::Enum, SymbolKind::Enum),
        NameKind::Module => (CompletionItemKind::Module, SymbolKind::Module),
    }
}

#[allow(deprecated, reason = "the protocol's own type still has the field")]
fn symbol(sources: &Sources, entry: OutlineEntry) -> lsp::DocumentSymbol {
    let kind = match entry.kind {
        OutlineKind::Name(kind) => icons(kind).1,
        OutlineKind::Section => SymbolKind::Namespace,
        OutlineKind::Assertion => SymbolKind::Boolean,
    };
    lsp::DocumentSymbol {
        name: entry.title,
        detail: None,
        kind,
        tags: None,
        deprecated: None,
        range: range(sources, entry.span),
        selection_range: range(sources, entry.name),
        children: Some(entry.children.into_iter().map(|child| symbol(sources, child)).collect()),
    }
}

#[allow(deprecated, reason = "the protocol's own type still has the field")]
fn flattened(symbols: Vec<lsp::DocumentSymbol>, uri: &Uri, container: Option<&str>) -> Vec<lsp::SymbolInformation> {
    let mut flat = Vec::new();
    for lsp::DocumentSymbol { name, kind, range, children, .. } in symbols {
        let members = flattened(children.unwrap_or_default(), uri, Some(&name));
        let container_name = container.map(str::to_owned);
        let base_symbol_information = lsp::BaseSymbolInformation { name, kind, tags: None, container_name };
        let location = lsp::Location { uri: uri.clone(), range };
        flat.push(lsp::SymbolInformation { deprecated: None, location, base_symbol_information });
        flat.extend(members);
    }
    flat
}
