//! What processes say to each other before their dataflow starts.
//!
//! The first process sends each worker a [`Call::Serve`], and gets a [`WorkerReply`]. When all have accepted, it sends an
//! empty message. Each worker then joins those before it in the list, waits for those after it, and replies again.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::check::{EngineKind, Options};
use crate::engine::SearchOrder;
use crate::script::{LoadError, Origin, Script, Variation};
use crate::symmetry::Symmetry;
use crate::syntax::Loader;
use crate::thresholds::Thresholds;

/// The time limit of a worker, if the check has one. It is the first process that keeps the time.
const ENDLESS: Duration = Duration::from_secs(u32::MAX as u64);

/// The first message on a connection.
#[derive(Serialize, Deserialize)]
pub enum Call {
    /// Asks only whether the worker is free.
    Probe,
    Serve(Seat, Box<Request>),
    /// From the worker with this index in a session.
    Join {
        session: u64,
        index: usize,
    },
}

/// The error is what follows the worker's name in a sentence.
pub type WorkerReply = Result<(), String>;

/// A worker's place in a session.
#[derive(Serialize, Deserialize)]
pub struct Seat {
    pub session: u64,
    /// Those of the workers, which are processes 1 and on.
    pub addresses: Vec<String>,
    pub index: usize,
}

/// All that decides the steps of a check.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    /// The name of the script, among the files.
    pub name: String,
    files: HashMap<String, String>,
    variation: Variation,
    engine: Option<EngineKind>,
    search: SearchOrder,
    symmetry: Symmetry,
    thresholds: Thresholds,
    /// A proof tries harder under one.
    has_time_limit: bool,
}

/// The words for each process of a session.
pub fn names(addresses: &[String]) -> Vec<String> {
    ["the first process".into()].into_iter().chain(addresses.iter().map(|address| worker_name(address))).collect()
}

pub fn worker_name(address: &str) -> String {
    format!("the worker at {address}")
}

impl Request {
    pub fn new(script: &Script, options: &Options) -> Request {
        let (files, &Options { engine, search, symmetry, thresholds, .. }) = (script.sources().files(), options);
        Request {
            name: files[0].name().to_owned(),
            files: files.iter().rev().map(|file| (file.name().to_owned(), file.text().to_owned())).collect(),
            variation: script.variation().clone(),
            engine,
            search,
            symmetry,
            thresholds,
            has_time_limit: options.timeout.is_some(),
        }
    }

    /// No file is read.
    pub fn load(&self) -> Result<Script, LoadError> {
        let script = Script::load_from(Origin::Path(Path::new(&self.name)), self, &self.variation.overrides)?;
        self.variation
            .openings
            .iter()
            .try_fold(script, |script, (names, conditions)| script.leave_open(names, conditions))
    }

    /// A worker keeps its `own` threads, memory and disk.
    pub fn options(&self, own: &Options) -> Options {
        let Request { engine, search, symmetry, thresholds, .. } = *self;
        let timeout = self.has_time_limit.then_some(ENDLESS);
        Options { engine, search, symmetry, thresholds, timeout, ..own.clone() }
    }
}

impl Loader for Request {
    fn read(&self, path: &Path) -> io::Result<String> {
        self.files.get(&*path.to_string_lossy()).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}
