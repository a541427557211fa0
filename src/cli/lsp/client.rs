//! The editor's end of the connection: what it can do, and how it is told things.

use std::cell::Cell;

use crossbeam_channel::Sender;
use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, Message, RequestId, Response, ResponseError};
use serde::Serialize;
use serde_json::Value;

/// The result of a request.
pub type RequestResult<T> = Result<T, ResponseError>;

pub fn refusal(code: ErrorCode, message: impl Into<String>) -> ResponseError {
    ResponseError { code: code as i32, message: message.into(), data: None }
}

/// A request that was understood, and cannot be met.
pub fn failure(message: impl Into<String>) -> ResponseError {
    refusal(ErrorCode::RequestFailed, message)
}

pub fn json(value: impl Serialize) -> Value {
    serde_json::to_value(value).expect("the protocol's types are JSON")
}

/// The optional parts of the protocol that an editor has.
#[derive(Clone, Copy)]
pub struct Abilities {
    pub markdown: bool,
    pub nested_symbols: bool,
    pub progress: bool,
    pub lens_refresh: bool,
    pub file_watching: bool,
}

impl Abilities {
    /// Reads only these, so that nothing else in the parameters of `initialize` can be in the way.
    fn read(capabilities: &Value) -> Abilities {
        let has = |pointer: &str| capabilities.pointer(pointer) == Some(&Value::Bool(true));
        let formats = capabilities["textDocument"]["hover"]["contentFormat"].as_array();
        Abilities {
            markdown: formats.is_some_and(|formats| formats.contains(&"markdown".into())),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            progress: has("/window/workDoneProgress"),
            lens_refresh: has("/workspace/codeLens/refreshSupport"),
            file_watching: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
        }
    }
}

pub struct EditorClient<'c> {
    sender: &'c Sender<Message>,
    pub can: Abilities,
    requests_sent: Cell<i32>,
}

impl<'c> EditorClient<'c> {
    pub fn new(sender: &'c Sender<Message>, capabilities: &Value) -> Self {
        EditorClient { sender, can: Abilities::read(capabilities), requests_sent: Cell::new(0) }
    }

    /// If the editor has gone, the main loop finds that out when it next reads.
    fn send(&self, message: impl Into<Message>) {
        let _ = self.sender.send(message.into());
    }

    pub fn reply(&self, id: RequestId, response_result: RequestResult<Value>) {
        self.send(Response { id, response_result });
    }

    pub fn notify<N: lsp::Notification>(&self, parameters: N::Params) {
        self.send(lsp_server::Notification::new(N::METHOD.as_str().to_owned(), parameters));
    }

    pub fn request<R: lsp::Request>(&self, parameters: R::Params) -> RequestId {
        let id = RequestId::from(self.requests_sent.replace(self.requests_sent.get() + 1));
        self.send(lsp_server::Request::new(id.clone(), R::METHOD.as_str().to_owned(), parameters));
        id
    }

    pub fn show(&self, kind: lsp::MessageType, message: String) {
        self.notify::<lsp::ShowMessageNotification>(lsp::ShowMessageParams { kind, message });
    }

    pub fn log(&self, message: String) {
        self.notify::<lsp::LogMessageNotification>(lsp::LogMessageParams { kind: lsp::MessageType::Error, message });
    }
}
