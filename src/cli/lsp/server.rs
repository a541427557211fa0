//! The main loop, and the table of what the server does for each message.

use std::thread::Scope;
use std::time::Duration;

use crossbeam_channel::{Receiver, after, never, select_biased, tick};
use gen_lsp_types::{self as lsp, LspNotificationMethod as Told, LspRequestMethod as Asked, Uri};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::checks::{self, CANCEL, CHECK, EditorChecks};
use super::client::{EditorClient, RequestResult, failure, json, refusal};
use super::diagnostics::Published;
use super::navigation;
use super::scripts::OpenScripts;
use super::workers::{WorkResult, Workers};
use crate::check::Options;
use crate::cli::Status;

/// Scripts are analysed once no message has come for this long, which lets a backlog of changes drain first.
const PAUSE: Duration = Duration::from_millis(5);
/// How often progress is reported, and the files that a verdict rests on are read again.
const TICK_INTERVAL: Duration = Duration::from_millis(500);

/// The answer to `initialize`.
pub fn introduction() -> Value {
    json!({
        "serverInfo": { "name": "tcsp", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": lsp::TextDocumentSyncKind::Incremental, "save": true },
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "renameProvider": { "prepareProvider": true },
            "completionProvider": { "triggerCharacters": [":"] },
            "documentSymbolProvider": true,
            "codeLensProvider": { "resolveProvider": false },
            "codeActionProvider": true,
            "executeCommandProvider": { "commands": [CHECK, CANCEL] },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        },
    })
}

pub struct Server<'scope, 'env> {
    messages: &'env Receiver<Message>,
    client: EditorClient<'env>,
    scripts: OpenScripts,
    published: Published,
    checks: EditorChecks,
    workers: Workers<'scope, 'env>,
    /// Whether a text may have changed since the last analysis.
    is_behind: bool,
    is_shut_down: bool,
}

impl<'scope, 'env> Server<'scope, 'env> {
    /// `parameters` are those of `initialize`.
    pub fn new(connection: &'env Connection, parameters: &Value, scope: &'scope Scope<'scope, 'env>) -> Self {
        let mut scripts = OpenScripts::new();
        let listed = parameters["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let uris = listed.chain([&parameters["rootUri"]]).filter_map(|uri| Uri::parse(uri.as_str()?).ok());
        scripts.folders = uris.map(|uri| scripts.documents.path(&uri)).collect();
        scripts.folders.dedup();
        Server {
            messages: &connection.receiver,
            client: EditorClient::new(&connection.sender, &parameters["capabilities"]),
            scripts,
            published: Published::default(),
            checks: EditorChecks::default(),
            workers: Workers::new(scope),
            is_behind: false,
            is_shut_down: false,
        }
    }

    /// Runs until the editor says `exit` or goes away. As the protocol asks, that is a failure without a `shutdown`.
    pub fn serve(mut self) -> Status {
        self.watch_files();
        let (finished, ticks) = (self.workers.finished.clone(), tick(TICK_INTERVAL));
        loop {
            let pause = if self.is_behind { after(PAUSE) } else { never() };
            let ticks = if self.checks.is_showing_any() && !self.is_shut_down { ticks.clone() } else { never() };
            select_biased! {
                recv(finished) -> done => done.into_iter().for_each(|(id, result)| self.finish(id, result)),
                recv(self.messages) -> message => match message {
                    Ok(Message::Request(request)) => self.answer(request),
                    Ok(Message::Notification(told)) if told.method != Told::Exit.as_str() => self.heed(told),
                    Ok(Message::Response(response)) if response.response_result.is_ok() => self.checks.granted(&self.client, &response.id),
                    Ok(Message::Response(_)) => {}
                    _ => return if self.is_shut_down { Status::Success } else { Status::Failed },
                },
                recv(pause) -> _ => self.catch_up(),
                recv(ticks) -> _ => self.keep_watch(),
            }
        }
    }

    /// Not every editor reports a change on disk, and none reports them all.
    fn keep_watch(&mut self) {
        self.catch_up();
        self.checks.report_progress(&self.client);
    }

    fn watch_files(&self) {
        if self.client.can.file_watching {
            let method = Told::WorkspaceDidChangeWatchedFiles.as_str().to_owned();
            let register_options = Some(json!({ "watchers": [{ "globPattern": "**/*.{csp,cspm}" }] }));
            let registrations = vec![lsp::Registration { id: method.clone(), method, register_options }];
            self.client.request::<lsp::RegistrationRequest>(lsp::RegistrationParams { registrations });
        }
    }

    /// Analyses whatever has changed, and tells the editor.
    fn catch_up(&mut self) {
        self.is_behind = false;
        self.scripts.refresh();
        self.checks.drop_stale(&self.client, &self.workers, &self.scripts);
        self.publish();
    }

    fn publish(&mut self) {
        self.published.update(&self.client, &self.scripts, self.checks.diagnostics());
    }

    fn heed(&mut self, Notification { method, params }: Notification) {
        if let Err(error) = self.apply(Told::from(&*method), params) {
            self.client.log(format!("ignored `{method}`: {}", error.message));
        }
    }

    fn apply(&mut self, method: Told, parameters: Value) -> RequestResult<()> {
        let documents = &mut self.scripts.documents;
        match method {
            Told::TextDocumentDidOpen => {
                documents.open(read::<lsp::DidOpenTextDocumentParams>(parameters)?.text_document)
            }
            Told::TextDocumentDidClose => {
                documents.close(&read::<lsp::DidCloseTextDocumentParams>(parameters)?.text_document.uri)
            }
            Told::TextDocumentDidChange => {
                let lsp::DidChangeTextDocumentParams { text_document, content_changes } = read(parameters)?;
                documents.change(&text_document.text_document_identifier.uri, text_document.version, content_changes);
            }
            Told::WorkspaceDidChangeWorkspaceFolders => {
                let event = read::<lsp::DidChangeWorkspaceFoldersParams>(parameters)?.event;
                self.scripts
                    .folders
                    .retain(|folder| event.removed.iter().all(|gone| documents.path(&gone.uri) != *folder));
                self.scripts.folders.extend(event.added.iter().map(|folder| documents.path(&folder.uri)));
            }
            Told::TextDocumentDidSave | Told::WorkspaceDidChangeWatchedFiles => {}
            Told::CancelRequest => self.workers.cancel(&read(parameters["id"].clone())?),
            Told::WindowWorkDoneProgressCancel => {
                self.checks.cancel_by_bar(&self.workers, &read::<lsp::WorkDoneProgressCancelParams>(parameters)?.token);
            }
            _ => return Ok(()),
        }
        self.is_behind = !self.is_shut_down;
        Ok(())
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        if self.is_shut_down {
            return self.client.reply(id, Err(refusal(ErrorCode::InvalidRequest, "the server has been shut down")));
        }
        if Asked::from(&*method) == Asked::Shutdown {
            (self.is_shut_down, self.is_behind) = (true, false);
            self.workers.cancel_all();
            return self.client.reply(id, Ok(Value::Null));
        }
        self.catch_up();
        let answer = match Asked::from(&*method) {
            Asked::TextDocumentHover => self.hover(&id, params),
            Asked::WorkspaceExecuteCommand => self.execute(&id, params),
            method => {
                let answer = self.scripts.guarded(|| self.look_up(method, params));
                answer.unwrap_or_else(|fault| Err(refusal(ErrorCode::InternalError, fault.message))).map(Some)
            }
        };
        // With no answer yet, a worker has the request.
        if let Some(answer) = answer.transpose() {
            self.client.reply(id, answer);
        }
    }

    /// The requests that change nothing and evaluate nothing.
    fn look_up(&self, method: Asked, parameters: Value) -> RequestResult<Value> {
        let scripts = &self.scripts;
        let document = |parameters: &Value| read::<Uri>(parameters["textDocument"]["uri"].clone());
        Ok(match method {
            Asked::TextDocumentDefinition => json(scripts.definition(read(parameters)?)),
            Asked::TextDocumentReferences => json(scripts.references(read(parameters)?)),
            Asked::TextDocumentDocumentHighlight => json(scripts.highlights(read(parameters)?)),
            Asked::TextDocumentPrepareRename => json(scripts.prepare_rename(read(parameters)?)?),
            Asked::TextDocumentRename => json(scripts.rename(read(parameters)?)?),
            Asked::TextDocumentCompletion => json(scripts.complete(read(parameters)?)),
            Asked::TextDocumentDocumentSymbol => json(scripts.outline(&document(&parameters)?, self.client.can)),
            Asked::TextDocumentCodeLens => json(self.checks.lenses(scripts, &document(&parameters)?)),
            Asked::TextDocumentCodeAction => {
                json(self.checks.actions(scripts, &document(&parameters)?, read(parameters["range"].clone())?))
            }
            _ => return Err(refusal(ErrorCode::MethodNotFound, format!("`{method}` is not supported"))),
        })
    }

    fn hover(&mut self, id: &RequestId, parameters: Value) -> RequestResult<Option<Value>> {
        let Some(at) = self.scripts.cursor(&read(parameters)?) else { return Ok(Some(Value::Null)) };
        if let Some(verdict) = self.checks.hover(&self.client, &at) {
            return Ok(Some(json(verdict)));
        }
        let (options, can) = (Options { threads: 1, ..self.worker_options() }, self.client.can);
        self.workers
            .start(id.clone(), options, move |options| WorkResult::Answer(json(navigation::hover(&at, &options, can))));
        Ok(None)
    }

    fn execute(&mut self, id: &RequestId, parameters: Value) -> RequestResult<Option<Value>> {
        let lsp::ExecuteCommandParams { command, arguments, .. } = read(parameters)?;
        match (&*command, checks::command_target(&self.scripts, arguments)?) {
            (CHECK, Some(at)) => {
                let options = self.worker_options();
                self.checks.start(&self.client, &mut self.workers, id.clone(), &at, options)?;
                self.publish();
                Ok(None)
            }
            (CHECK, None) => Err(refusal(ErrorCode::InvalidParams, "this command needs a document and a position")),
            (CANCEL, at) => self.checks.cancel(&self.workers, at.as_ref()).map(|()| Some(Value::Null)),
            _ => Err(failure(format!("there is no command `{command}`"))),
        }
    }

    /// The limit on memory is for the whole process, so workers stop short of it and leave room for analysis.
    fn worker_options(&self) -> Options {
        Options { max_memory: self.scripts.options.max_memory.map(|bytes| bytes / 4 * 3), ..Options::default() }
    }

    fn finish(&mut self, id: RequestId, result: RequestResult<WorkResult>) {
        let is_cancelled = self.workers.retire(&id);
        let answer = match result {
            Ok(WorkResult::Answer(_)) if is_cancelled => Err(refusal(ErrorCode::RequestCanceled, "cancelled")),
            Ok(WorkResult::Answer(answer)) => Ok(answer),
            Ok(WorkResult::Check(checked)) => {
                self.catch_up();
                let answer = self.checks.finish(&self.client, &self.scripts, &id, (!is_cancelled).then_some(&checked));
                self.publish();
                Ok(answer)
            }
            Err(error) => {
                self.checks.finish(&self.client, &self.scripts, &id, None);
                Err(error)
            }
        };
        self.client.reply(id, answer);
    }
}

fn read<T: DeserializeOwned>(parameters: Value) -> RequestResult<T> {
    serde_json::from_value(parameters).map_err(|error| refusal(ErrorCode::InvalidParams, error.to_string()))
}
