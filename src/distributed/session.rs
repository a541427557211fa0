//! One process's part in a session: the same queries as the others, on a checker of its own.

use std::io;
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use crate::check::{Checker, Options, Outcome, Verdict};
use crate::cluster::{Observers, Peers};
use crate::limits::{Limit, Limits};
use crate::script::Script;

/// The tags of the rounds before and after a query.
const OPENING: u64 = 0;
const CLOSING: u64 = 1;

/// Connects this process to the others. Gives `options` for a check that they share.
pub fn connect(names: Vec<String>, sockets: Vec<Option<TcpStream>>, options: &Options) -> io::Result<Options> {
    let stop = Arc::new(AtomicBool::new(options.interrupt.load(Relaxed)));
    let (progress, processes) = (options.progress.clone(), names.len());
    let memory = Box::new(move |bytes| progress.set_workers(processes - 1, bytes));
    let observers = Observers { interrupt: options.interrupt.clone(), stop: stop.clone(), memory };
    let mut options = Options { interrupt: stop, ..options.clone() };
    options.cluster.0 = Some(Arc::new(Peers::start(names, sockets, observers)?));
    Ok(options)
}

/// Those of options from [`connect`].
pub fn peers(options: &Options) -> Arc<Peers> {
    options.cluster.0.clone().expect("the options are connected")
}

pub struct ClusterSession {
    pub checker: Checker,
    pub peers: Arc<Peers>,
    options: Options,
}

/// How a query has ended on one process.
#[derive(PartialEq, Serialize, Deserialize)]
struct Closing {
    /// Whether its compiled work is just what it would be with no limits, and is to be kept.
    goes_on: bool,
    /// For an assertion: whether it passed, and the number of states.
    result: Option<(bool, u64)>,
}

impl ClusterSession {
    /// The options are those from [`connect`].
    pub fn new(script: &Script, options: Options) -> ClusterSession {
        ClusterSession { checker: script.checker(options.clone()), peers: peers(&options), options }
    }

    /// Only the time limit and Ctrl-C end a wait between queries.
    fn limits(&self) -> Limits {
        Limits::new(self.options.timeout, None, self.options.interrupt.clone())
    }

    /// The number of the next query, which the first process gives. `None` if the session has ended.
    pub fn open(&self, query: Option<usize>) -> Option<usize> {
        self.peers.gather(OPENING, &query, &self.limits()).ok()?[0]
    }

    /// Ends a query, with its outcome if it was an assertion, and says whether the session goes on.
    pub fn close(&self, outcome: Option<&Outcome>) -> bool {
        if let Some(outcome) = outcome.filter(|outcome| outcome.verdict == Verdict::Inconclusive) {
            self.peers.leave(Limit::Interrupt, outcome.reason.as_deref().unwrap_or_default());
            return false;
        }
        let is_whole = self.checker.is_unspent();
        let own = Closing {
            goes_on: is_whole && !self.options.is_short_of_memory(),
            result: outcome.map(|outcome| (outcome.verdict == Verdict::Passed, outcome.statistics.states)),
        };
        let Ok(all) = self.peers.gather(CLOSING, &own, &self.limits()) else { return false };
        let goes_on = all.iter().all(|closing| closing.goes_on);
        if goes_on && all.iter().any(|closing| *closing != own) {
            self.peers.disagree();
            return false;
        }
        goes_on
    }
}

impl Drop for ClusterSession {
    fn drop(&mut self) {
        self.peers.leave(Limit::Interrupt, "it has ended its check");
    }
}
