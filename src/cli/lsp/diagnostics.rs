//! Tells the editor of errors, warnings and verdicts, in whichever files they lie.

use std::collections::BTreeMap;

use gen_lsp_types::{self as lsp, DiagnosticSeverity, Location, Uri};

use super::client::EditorClient;
use super::scripts::OpenScripts;
use crate::analysis::ScriptAnalysis;
use crate::diagnostic::{Diagnostic, Label, Severity};

/// The diagnostics of a file, and the version of it that they are for if it is open.
#[derive(Default, PartialEq)]
struct FileDiagnostics {
    version: Option<i32>,
    diagnostics: Vec<lsp::Diagnostic>,
}

/// What the editor is showing.
#[derive(Default)]
pub struct Published(BTreeMap<Uri, FileDiagnostics>);

impl Published {
    /// Sends what differs from before. Each new version of a document gets an answer, even if that is the same.
    pub fn update<'a>(
        &mut self,
        client: &EditorClient,
        scripts: &'a OpenScripts,
        verdicts: impl Iterator<Item = (&'a ScriptAnalysis, &'a Diagnostic)>,
    ) {
        let mut files = BTreeMap::new();
        for document in scripts.documents.paths().filter_map(|path| scripts.documents.get(path)) {
            files.insert(
                document.uri.clone(),
                FileDiagnostics { version: Some(document.version), diagnostics: Vec::new() },
            );
        }
        let faults = scripts.analyses().flat_map(|script| script.diagnostics.iter().map(move |each| (&**script, each)));
        for (uri, diagnostic) in faults.chain(verdicts).filter_map(|(script, each)| convert(scripts, script, each)) {
            let known = &mut files.entry(uri).or_default().diagnostics;
            // Scripts that share a file each find its faults.
            if !known.contains(&diagnostic) {
                known.push(diagnostic);
            }
        }
        let nothing = FileDiagnostics::default();
        let cleared = self.0.keys().filter(|uri| !files.contains_key(uri)).map(|uri| (uri, &nothing));
        for (uri, file) in files.iter().filter(|&(uri, file)| self.0.get(uri) != Some(file)).chain(cleared) {
            let (uri, version, diagnostics) = (uri.clone(), file.version, file.diagnostics.clone());
            client.notify::<lsp::PublishDiagnosticsNotification>(lsp::PublishDiagnosticsParams {
                uri,
                version,
                diagnostics,
            });
        }
        self.0 = files;
    }
}

/// A fault that has no place is put at the start of the script.
fn convert(scripts: &OpenScripts, script: &ScriptAnalysis, diagnostic: &Diagnostic) -> Option<(Uri, lsp::Diagnostic)> {
    let Location { uri, range } = match diagnostic.span() {
        Some(span) => scripts.location(script, span)?,
        None => Location { uri: scripts.documents.uri(&script.root)?, range: lsp::Range::default() },
    };
    let own_words = diagnostic.labels.first().map(|label| &label.message).filter(|words| !words.is_empty());
    let lines: Vec<&str> =
        [&diagnostic.message].into_iter().chain(own_words).chain(&diagnostic.notes).map(|line| &**line).collect();
    let related = |label: &Label| {
        let location = scripts.location(script, label.span)?;
        Some(lsp::DiagnosticRelatedInformation { location, message: label.message.clone() })
    };
    let related: Vec<_> = diagnostic.labels.iter().skip(1).filter_map(related).collect();
    let severity = match diagnostic.severity {
        Severity::Error => DiagnosticSeverity::Error,
        Severity::Warning => DiagnosticSeverity::Warning,
        Severity::Note => DiagnosticSeverity::Information,
    };
    let converted = lsp::Diagnostic {
        range,
        severity: Some(severity),
        source: Some("tcsp".to_owned()),
        message: lsp::Message::String(lines.join("\n")),
        related_information: Some(related).filter(|related| !related.is_empty()),
        ..lsp::Diagnostic::default()
    };
    Some((uri, converted))
}
