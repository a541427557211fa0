//! One process's part in a session: the same queries as the others, on a checker of its own.

use std::io;
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::check::{Checker, Options, Outcome, Verdict};
use crate::cluster::{Observers, Peers};
use crate::limits::{Limit, Limits};
use crate::script::Script;

/// The tags of the rounds before and after a query.
const OPENING: u64 = 0;
const CLOSING: u64 = 1;
const RELAY_PERIOD: Duration = Duration::from_millis(25);

/// Connects this process to the others. Gives `options` for a check that they share.
pub fn connect(names: Vec<String>, sockets: Vec<Option<TcpStream>>, options: &Options) -> io::Result<Options> {
    let stop = Arc::new(AtomicBool::new(options.interrupt.load(Relaxed)));
    let (progress, processes) = (options.progress.clone(), names.len());
    let memory = Box::new(move |bytes| progress.set_workers(processes - 1, bytes));
    relay(options.interrupt.clone(), Arc::downgrade(&stop))?;
    let observers = Observers { stop: stop.clone(), memory };
    let mut options = Options { interrupt: stop, ..options.clone() };
    options.cluster.0 = Some(Arc::new(Peers::start(names, sockets, observers)?));
    Ok(options)
}

/// Passes the user's request to stop on to the session, for as long as that lasts.
fn relay(interrupt: Arc<AtomicBool>, stop: Weak<AtomicBool>) -> io::Result<()> {
    let watch = move || {
        while stop.upgrade().is_some_and(|stop| !stop.fetch_or(interrupt.load(Relaxed), Relaxed)) {
            std::thread::sleep(RELAY_PERIOD);
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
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
#[derive(Serialize, Deserialize)]
struct Closing {
    /// Whether its compiled work is just what it would be with no limits, and whether there is room to keep that.
    is_whole: bool,
    has_room: bool,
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
        let own = Closing {
            is_whole: self.checker.is_unspent(),
            has_room: !self.options.is_short_of_memory(),
            result: outcome.map(|outcome| (outcome.verdict == Verdict::Passed, outcome.statistics.states)),
        };
        let Ok(all) = self.peers.gather(CLOSING, &own, &self.limits()) else { return false };
        let is_whole = all.iter().all(|closing| closing.is_whole);
        if is_whole && all.iter().any(|closing| closing.result != own.result) {
            self.peers.disagree();
            return false;
        }
        is_whole && all.iter().all(|closing| closing.has_room)
    }
}

impl Drop for ClusterSession {
    fn drop(&mut self) {
        self.peers.leave(Limit::Interrupt, "it has ended its check");
    }
}
