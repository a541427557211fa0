//! The requests that are being answered on other threads.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::Scope;

use crossbeam_channel::{Receiver, Sender, unbounded};
use lsp_server::{ErrorCode, RequestId};
use serde_json::Value;

use super::client::{RequestResult, refusal};
use crate::check::Options;
use crate::cli::system;
use crate::diagnostic::catch_panic;
use crate::limits::release_memory;
use crate::report::Checked;

/// What a worker hands back.
pub enum WorkResult {
    Answer(Value),
    Check(Box<Checked>),
}

pub struct Workers<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    interrupts: HashMap<RequestId, Arc<AtomicBool>>,
    sender: Sender<(RequestId, RequestResult<WorkResult>)>,
    pub finished: Receiver<(RequestId, RequestResult<WorkResult>)>,
}

impl<'scope, 'env> Workers<'scope, 'env> {
    pub fn new(scope: &'scope Scope<'scope, 'env>) -> Self {
        let (sender, finished) = unbounded();
        Workers { scope, interrupts: HashMap::new(), sender, finished }
    }

    /// Does `work`, which must heed the interrupt of `options`. Its result comes through [`Workers::finished`].
    pub fn start(&mut self, id: RequestId, options: Options, work: impl FnOnce(Options) -> WorkResult + Send + 'scope) {
        self.interrupts.insert(id.clone(), options.interrupt.clone());
        let (sender, own_id) = (self.sender.clone(), id.clone());
        let started = system::spawn(self.scope, move || {
            let result = catch_panic(|| work(options));
            release_memory();
            let _ = sender.send((own_id, result.map_err(|fault| refusal(ErrorCode::InternalError, fault.message))));
        });
        if started.is_err() {
            let _ = self.sender.send((id, Err(refusal(ErrorCode::InternalError, "cannot start a thread"))));
        }
    }

    pub fn cancel(&self, id: &RequestId) {
        self.interrupts.get(id).inspect(|interrupt| interrupt.store(true, Relaxed));
    }

    pub fn cancel_all(&self) {
        self.interrupts.keys().for_each(|id| self.cancel(id));
    }

    /// Forgets a worker that has finished, and says whether it had been cancelled.
    pub fn retire(&mut self, id: &RequestId) -> bool {
        self.interrupts.remove(id).is_some_and(|interrupt| interrupt.load(Relaxed))
    }
}

/// The scope waits for its threads, so they must not be left to run on.
impl Drop for Workers<'_, '_> {
    fn drop(&mut self) {
        self.cancel_all();
    }
}
