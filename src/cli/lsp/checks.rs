//! Checking one assertion from the editor.
//!
//! A check belongs to the analysis that it began with. Once any text of that script changes, the check is stopped and
//! its verdict is taken down, so a verdict is never shown beside a text of which it may be false.

use std::path::Path;
use std::sync::Arc;

use gen_lsp_types::{self as lsp, MessageType, ProgressToken, TextDocumentIdentifier, Uri};
use itertools::Itertools;
use lsp_server::{ErrorCode, RequestId};
use serde_json::{Value, json};

use super::client::{EditorClient, RequestResult, failure, json, refusal};
use super::navigation::code_hover;
use super::position::range;
use super::scripts::{OpenScripts, ScriptCursor};
use super::workers::{WorkResult, Workers};
use crate::analysis::ScriptAnalysis;
use crate::check::{Options, Verdict};
use crate::cli::progress::{self, Rate};
use crate::diagnostic::{Colour, Diagnostic, Severity};
use crate::engine::Progress;
use crate::names::Assertion;
use crate::report::text::{Detail, TextFormat};
use crate::report::{Checked, verdict_name};
use crate::source::Span;

pub const CHECK: &str = "tcsp.check";
pub const CANCEL: &str = "tcsp.cancel";

struct RunningCheck {
    request: RequestId,
    analysis: Arc<ScriptAnalysis>,
    span: Span,
    progress: (Arc<Progress>, Rate),
    /// The request by which the editor is asked for a progress bar, until it has answered.
    asked_for_bar: Option<RequestId>,
    has_bar: bool,
}

impl RunningCheck {
    fn token(&self) -> ProgressToken {
        ProgressToken::String(format!("check {}", self.request))
    }

    fn report(&self, client: &EditorClient, value: Value) {
        if self.has_bar {
            client.notify::<lsp::ProgressNotification>(lsp::ProgressParams { token: self.token(), value });
        }
    }
}

struct FinishedCheck {
    analysis: Arc<ScriptAnalysis>,
    span: Span,
    verdict: Verdict,
    /// As `tcsp check` would print it.
    text: String,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Default)]
pub struct EditorChecks {
    running: Vec<RunningCheck>,
    finished: Vec<FinishedCheck>,
}

impl EditorChecks {
    pub fn lenses(&self, scripts: &OpenScripts, uri: &Uri) -> Vec<lsp::CodeLens> {
        let commands = self.commands(scripts, uri);
        commands
            .into_iter()
            .map(|(range, command)| lsp::CodeLens { range, command: Some(command), data: None })
            .collect()
    }

    /// The commands of the assertions on the selected lines.
    pub fn actions(&self, scripts: &OpenScripts, uri: &Uri, selected: lsp::Range) -> Vec<lsp::CodeActionResponse> {
        let is_selected =
            |range: &lsp::Range| range.start.line <= selected.end.line && selected.start.line <= range.end.line;
        let commands = self.commands(scripts, uri).into_iter().filter(|entry| is_selected(&entry.0));
        commands.map(|entry| lsp::CodeActionResponse::Command(entry.1)).collect()
    }

    fn commands(&self, scripts: &OpenScripts, uri: &Uri) -> Vec<(lsp::Range, lsp::Command)> {
        let path = scripts.documents.path(uri);
        let Some(analysis) = scripts.holding(&path) else { return Vec::new() };
        let command = |&Assertion { span, .. }: &Assertion| {
            let (title, command) = match (self.running(analysis, span), self.finished(analysis, span)) {
                (Some(_), _) => ("Cancel the check".to_owned(), CANCEL),
                (None, Some(done)) => (format!("Check again ({})", verdict_name(done.verdict)), CHECK),
                (None, None) => ("Check the assertion".to_owned(), CHECK),
            };
            let title = title + &as_part_of(analysis, span);
            let range = range(&analysis.sources, span);
            let text_document = TextDocumentIdentifier { uri: uri.clone() };
            let arguments = Some(vec![json(lsp::TextDocumentPositionParams { text_document, position: range.start })]);
            (range, lsp::Command { title, tooltip: None, command: command.to_owned(), arguments })
        };
        analysis.assertions(&path).map(command).unique_by(|entry| entry.0).collect()
    }

    /// Whether there is a check or a verdict, which a change would take down.
    pub fn is_showing_any(&self) -> bool {
        !(self.running.is_empty() && self.finished.is_empty())
    }

    fn running(&self, analysis: &Arc<ScriptAnalysis>, span: Span) -> Option<&RunningCheck> {
        self.running.iter().find(|check| Arc::ptr_eq(&check.analysis, analysis) && check.span == span)
    }

    fn finished(&self, analysis: &Arc<ScriptAnalysis>, span: Span) -> Option<&FinishedCheck> {
        self.finished.iter().find(|check| Arc::ptr_eq(&check.analysis, analysis) && check.span == span)
    }

    /// Starts to check the assertion at the cursor. The request is answered when that ends.
    pub fn start(
        &mut self,
        client: &EditorClient,
        workers: &mut Workers,
        request: RequestId,
        at: &ScriptCursor,
        options: Options,
    ) -> RequestResult<()> {
        let (analysis, assertion) = (at.analysis.clone(), assertion_at(at)?.clone());
        let script = analysis.script.clone().ok_or_else(|| failure("the script has errors; correct them first"))?;
        let span = assertion.span;
        if self.running(&analysis, span).is_some() {
            return Err(failure("this assertion is already being checked"));
        }
        self.finished.retain(|old| !(Arc::ptr_eq(&old.analysis, &analysis) && old.span == span));
        let progress = (options.progress.clone(), Rate::default());
        let mut check =
            RunningCheck { request: request.clone(), analysis, span, progress, asked_for_bar: None, has_bar: false };
        let bar = lsp::WorkDoneProgressCreateParams { token: check.token() };
        check.asked_for_bar = client.can.progress.then(|| client.request::<lsp::WorkDoneProgressCreateRequest>(bar));
        self.running.push(check);
        workers.start(request, options, move |options| {
            let outcome = script.checker(options).check(&assertion);
            WorkResult::Check(Box::new(Checked::new(&script, &assertion, outcome)))
        });
        refresh_lenses(client);
        Ok(())
    }

    /// The editor has granted a request of ours, which may have been for a progress bar.
    pub fn granted(&mut self, client: &EditorClient, request: &RequestId) {
        if let Some(check) = self.running.iter_mut().find(|check| check.asked_for_bar.as_ref() == Some(request)) {
            check.has_bar = true;
            let title = format!("Checking line {}", check.analysis.sources.start(check.span).line);
            check.report(client, json!({ "kind": "begin", "title": title, "cancellable": true }));
        }
    }

    pub fn report_progress(&mut self, client: &EditorClient) {
        for check in &mut self.running {
            let message = progress::describe(&check.progress.0, &mut check.progress.1);
            check.report(client, json!({ "kind": "report", "message": message, "cancellable": true }));
        }
    }

    /// Stops the check of the assertion at the cursor, or with no cursor all of them.
    pub fn cancel(&self, workers: &Workers, at: Option<&ScriptCursor>) -> RequestResult<()> {
        let chosen: Vec<_> = match at {
            Some(at) => self.running(&at.analysis, assertion_at(at)?.span).into_iter().collect(),
            None => self.running.iter().collect(),
        };
        chosen.iter().for_each(|check| workers.cancel(&check.request));
        Ok(())
    }

    pub fn cancel_by_bar(&self, workers: &Workers, token: &ProgressToken) {
        self.running.iter().filter(|check| check.token() == *token).for_each(|check| workers.cancel(&check.request));
    }

    /// Stops and forgets the checks of texts that have changed.
    pub fn drop_stale(&mut self, client: &EditorClient, workers: &Workers, scripts: &OpenScripts) {
        self.running
            .iter()
            .filter(|check| !is_current(scripts, &check.analysis))
            .for_each(|check| workers.cancel(&check.request));
        if self.finished.extract_if(.., |check| !is_current(scripts, &check.analysis)).count() > 0 {
            refresh_lenses(client);
        }
    }

    /// Ends the check that a request began, if it began one. Gives the answer, which is null if there is no `checked`.
    pub fn finish(
        &mut self,
        client: &EditorClient,
        scripts: &OpenScripts,
        request: &RequestId,
        checked: Option<&Checked>,
    ) -> Value {
        let Some(check) = self.running.extract_if(.., |check| check.request == *request).next() else {
            return Value::Null;
        };
        check.report(client, json!({ "kind": "end" }));
        refresh_lenses(client);
        let line = check.analysis.sources.start(check.span).line;
        if !is_current(scripts, &check.analysis) {
            client.show(
                MessageType::Info,
                format!("The check of line {line} was stopped, since its script has changed or closed."),
            );
            return Value::Null;
        }
        let Some(checked) = checked else { return Value::Null };
        let done = FinishedCheck::new(check.analysis, checked);
        let kind = if done.verdict == Verdict::Passed { MessageType::Info } else { MessageType::Warning };
        let context = as_part_of(&done.analysis, done.span);
        client.show(kind, format!("The assertion on line {line}{context}: {}", verdict_name(done.verdict)));
        let answer = json!({ "verdict": verdict_name(done.verdict), "text": done.text });
        self.finished.push(done);
        answer
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = (&ScriptAnalysis, &Diagnostic)> {
        self.finished.iter().flat_map(|check| check.diagnostics.iter().map(|each| (&*check.analysis, each)))
    }

    /// The result of a check, if the cursor is on the word `assert` of its assertion.
    pub fn hover(&self, client: &EditorClient, at: &ScriptCursor) -> Option<lsp::Hover> {
        let done = self.finished(&at.analysis, assertion_at(at).ok()?.span)?;
        let (sources, word) = (&at.analysis.sources, keyword(done.span));
        let is_on_word = sources.file(word).range(word).contains(&at.byte);
        is_on_word.then(|| code_hover(&done.text, "text", range(sources, word), client.can))
    }
}

impl FinishedCheck {
    fn new(analysis: Arc<ScriptAnalysis>, checked: &Checked) -> FinishedCheck {
        let (span, verdict, sources) = (checked.assertion.span, checked.outcome.verdict, &analysis.sources);
        let mut text = TextFormat { colour: Colour::Plain, detail: Detail::Everything }.assertion(sources, checked);
        text.extend(checked.outcome.errors.iter().map(|error| error.render(sources, Colour::Plain)));
        text.truncate(text.trim_end().len());
        text.extend(includer(&analysis, span).map(|script| format!("\nChecked as part of {}", script.display())));
        let severity = match verdict {
            Verdict::Passed => Severity::Note,
            Verdict::Inconclusive => Severity::Warning,
            Verdict::Failed | Verdict::Error => Severity::Error,
        };
        let mut diagnostics = vec![Diagnostic::new(severity, text.trim_start()).at(keyword(span))];
        diagnostics.extend(checked.outcome.errors.iter().cloned());
        FinishedCheck { analysis, span, verdict, text, diagnostics }
    }
}

/// The one argument of either command, if it has one.
pub fn command_target(scripts: &OpenScripts, arguments: Option<Vec<Value>>) -> RequestResult<Option<ScriptCursor>> {
    let Some(argument) = arguments.into_iter().flatten().next() else { return Ok(None) };
    let at = serde_json::from_value(argument).map_err(|error| refusal(ErrorCode::InvalidParams, error.to_string()))?;
    scripts.cursor(&at).map(Some).ok_or_else(|| failure("this document is not open"))
}

fn assertion_at(ScriptCursor { analysis, path, byte }: &ScriptCursor) -> RequestResult<&Assertion> {
    let holds_cursor = |assertion: &&Assertion| {
        let bytes = analysis.sources.file(assertion.span).range(assertion.span);
        (bytes.start..=bytes.end).contains(byte)
    };
    // The copies can differ, since one may be in a `Timed` section, and there is room for just one verdict.
    let twice = |_| failure("this file is included more than once; `tcsp check` checks each copy of the assertion");
    let found = analysis.assertions(path).filter(holds_cursor).at_most_one().map_err(twice)?;
    found.ok_or_else(|| failure("there is no assertion here"))
}

/// The script, if an assertion is in a file that it includes. In another script the verdict may differ.
fn includer(analysis: &ScriptAnalysis, assertion: Span) -> Option<&Path> {
    (analysis.path(assertion) != analysis.root).then_some(analysis.root.as_path())
}

fn as_part_of(analysis: &ScriptAnalysis, assertion: Span) -> String {
    let name = includer(analysis, assertion).and_then(Path::file_name);
    name.map_or_else(String::new, |name| format!(" as part of {}", name.display()))
}

fn keyword(assertion: Span) -> Span {
    Span::new(assertion.start, assertion.start + "assert".len() as u32)
}

fn is_current(scripts: &OpenScripts, analysis: &Arc<ScriptAnalysis>) -> bool {
    scripts.analyses().any(|current| Arc::ptr_eq(current, analysis))
}

fn refresh_lenses(client: &EditorClient) {
    if client.can.lens_refresh {
        client.request::<lsp::CodeLensRefreshRequest>(());
    }
}
