//! The requests about the name at the cursor: hover, definition, references and rename.

use std::collections::HashMap;

use gen_lsp_types::{self as lsp, Location, MarkupKind};
use itertools::Itertools;

use super::client::{Abilities, RequestResult, failure};
use super::position::range;
use super::scripts::{OpenScripts, ScriptCursor};
use crate::analysis::{self, NameFacts, ScriptAnalysis};
use crate::check::Options;
use crate::source::Span;

/// This evaluates, so it belongs on a worker.
pub fn hover(
    ScriptCursor { analysis, path, byte }: &ScriptCursor,
    options: &Options,
    can: Abilities,
) -> Option<lsp::Hover> {
    let name = analysis.name_at(path, *byte)?;
    let text = analysis.describe(path, *byte, options).iter().map(as_declarations).join("\n");
    Some(code_hover(&text, "csp", range(&analysis.sources, name), can))
}

fn as_declarations(NameFacts { name, is_module, type_text, value }: &NameFacts) -> String {
    let heading = match type_text {
        Some(ty) => format!("{name} :: {ty}"),
        None if *is_module => format!("module {name}"),
        None => name.clone(),
    };
    match value {
        Some(Ok(value)) => format!("{heading}\n{name} = {value}"),
        Some(Err(why)) => format!("{heading}\n-- {why}"),
        None => heading,
    }
}

/// Shows text as it is. The fence is longer than any in the text, so a script's strings cannot become markup.
pub fn code_hover(text: &str, language: &str, range: lsp::Range, can: Abilities) -> lsp::Hover {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    let (kind, value) = match can.markdown {
        true => (MarkupKind::Markdown, format!("{fence}{language}\n{text}\n{fence}")),
        false => (MarkupKind::PlainText, text.to_owned()),
    };
    lsp::Hover { contents: lsp::Contents::MarkupContent(lsp::MarkupContent { kind, value }), range: Some(range) }
}

impl OpenScripts {
    pub fn definition(&self, parameters: lsp::DefinitionParams) -> Option<lsp::DefinitionResponse> {
        let ScriptCursor { analysis, path, byte } = self.cursor(&parameters.text_document_position_params)?;
        let places = analysis.declarations(&path, byte).into_iter().filter_map(|span| self.location(&analysis, span));
        Some(lsp::DefinitionResponse::Definition(lsp::Definition::LocationList(places.unique().collect())))
    }

    /// Those in every script that includes the declaration.
    pub fn references(&self, parameters: lsp::ReferenceParams) -> Option<Vec<Location>> {
        let ScriptCursor { analysis, path, byte } = self.cursor(&parameters.text_document_position_params)?;
        let declarations = analysis.declarations(&path, byte);
        let mut found: Vec<_> =
            analysis.references(&path, byte).into_iter().map(|span| self.location(&analysis, span)).collect();
        for &declaration in &declarations {
            let (path, byte) =
                (analysis.path(declaration), analysis.sources.file(declaration).range(declaration).start);
            for script in self.all_holding(path) {
                found.extend(script.references(path, byte).into_iter().map(|span| self.location(&script, span)));
            }
        }
        let declared: Vec<_> = declarations.iter().map(|&span| self.location(&analysis, span)).collect();
        found.retain(|place| parameters.context.include_declaration || !declared.contains(place));
        Some(found.into_iter().flatten().unique().collect())
    }

    pub fn highlights(&self, parameters: lsp::DocumentHighlightParams) -> Option<Vec<lsp::DocumentHighlight>> {
        let ScriptCursor { analysis, path, byte } = self.cursor(&parameters.text_document_position_params)?;
        let here = analysis.references(&path, byte).into_iter().filter(|&span| analysis.path(span) == path);
        let ranges = here.map(|span| range(&analysis.sources, span)).unique();
        Some(ranges.map(|range| lsp::DocumentHighlight { range, kind: None }).collect())
    }

    pub fn prepare_rename(
        &self,
        parameters: lsp::PrepareRenameParams,
    ) -> RequestResult<Option<lsp::PrepareRenameResult>> {
        let Some(at) = self.cursor(&parameters.text_document_position_params) else { return Ok(None) };
        let name = at.analysis.renameable(&at.path, at.byte).map_err(failure)?;
        Ok(Some(lsp::PrepareRenameResult::Range(range(&at.analysis.sources, name))))
    }

    pub fn rename(&self, parameters: lsp::RenameParams) -> RequestResult<Option<lsp::WorkspaceEdit>> {
        let Some(at) = self.cursor(&parameters.text_document_position_params) else { return Ok(None) };
        let (new, holding) = (&parameters.new_name, |path: &_| self.all_holding(path));
        let places =
            analysis::rename(&at.analysis, (&at.path, at.byte), new, &self.documents, holding).map_err(failure)?;
        let mut changes = HashMap::<_, Vec<_>>::new();
        for (script, span) in places {
            self.require_known_column(&script, span)?;
            let unreachable = || failure(format!("{} has no URI", script.path(span).display()));
            let Location { uri, range } = self.location(&script, span).ok_or_else(unreachable)?;
            changes.entry(uri).or_default().push(lsp::TextEdit { range, new_text: new.clone() });
        }
        Ok(Some(lsp::WorkspaceEdit { changes: Some(changes), ..lsp::WorkspaceEdit::default() }))
    }

    /// An editor may count bytes that are not UTF-8 in another way, and would then change the wrong characters.
    fn require_known_column(&self, script: &ScriptAnalysis, span: Span) -> RequestResult<()> {
        let file = script.sources.file(span);
        let start = file.range(span).start;
        let before = &file.text()[file.line_range(file.line_index(start)).start..start];
        if self.documents.get(script.path(span)).is_none() && before.contains(char::REPLACEMENT_CHARACTER) {
            return Err(failure(format!(
                "the line at {} is not UTF-8; open that file first",
                script.sources.describe(span)
            )));
        }
        Ok(())
    }
}
