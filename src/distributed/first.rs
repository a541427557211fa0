//! The first process of a cluster, which has the script and gives the results.

use std::net::TcpStream;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::handshake::{Connection, Rejection};
use super::request::{self, Call, Request, Seat, WorkerReply};
use super::session::{self, ClusterSession};
use crate::check::{Options, Outcome, Verdict};
use crate::diagnostic::{Diagnostic, harmless};
use crate::names::{Assertion, Print, Query};
use crate::script::Script;

/// Workers with which checks can be shared. Clones are the same cluster.
#[derive(Clone)]
pub struct Cluster {
    addresses: Vec<String>,
    key: String,
    /// Why a session could not begin. No later one is tried, since each try may take seconds.
    lost: Arc<OnceLock<String>>,
}

impl Cluster {
    /// Makes sure that a worker with the secret `key` is free at each address. The error names the first that is not.
    pub fn connect(addresses: &[String], key: &str) -> Result<Cluster, String> {
        if let Some(address) = addresses.iter().duplicates().next() {
            return Err(format!("{} is named twice", request::worker_name(address)));
        }
        let cluster = Cluster { addresses: addresses.to_vec(), key: key.to_owned(), lost: Arc::default() };
        cluster.call_each(|_| Call::Probe).map(|_| cluster)
    }

    /// As [`Script::checker`]. The limits, the threads and the disk are for this process alone.
    pub fn checker(&self, script: &Script, options: Options) -> ClusterChecker {
        ClusterChecker { cluster: self.clone(), script: script.clone(), options, session: None }
    }

    /// Calls all workers at once, each with its index, and waits for their replies.
    fn call_each(&self, call: impl Fn(usize) -> Call + Sync) -> Result<Vec<Connection>, String> {
        let open = &|index: usize, address: &String| {
            let mut connection = Connection::open(address, &self.key)?;
            connection.send(&call(index))?;
            reply(&mut connection).map(|()| connection)
        };
        std::thread::scope(|scope| {
            let calls = (1..).zip(&self.addresses).map(|(index, address)| scope.spawn(move || open(index, address)));
            let calls: Vec<_> = calls.collect();
            self.blame(calls.into_iter().map(|call| call.join().expect("a call does not panic")))
        })
    }

    /// The results of all workers, or else the first rejection with its worker's name.
    fn blame<T>(&self, results: impl Iterator<Item = Result<T, Rejection>>) -> Result<Vec<T>, String> {
        let named = |address, Rejection(why)| format!("{} {}", request::worker_name(address), harmless(&why));
        results.zip(&self.addresses).map(|(result, address)| result.map_err(|why| named(address, why))).collect()
    }

    fn begin(&self, script: &Script, options: &Options) -> Result<ClusterSession, String> {
        let (session, request) = (fastrand::u64(..), Box::new(Request::new(script, options)));
        let seat = |index| Seat { session, addresses: self.addresses.clone(), index };
        let mut workers = self.call_each(|index| Call::Serve(seat(index), request.clone()))?;
        self.blame(workers.iter_mut().map(|worker| worker.send(&())))?;
        // A worker waits for those after it, so the last to fail is the one to blame.
        let mut replies: Vec<_> = workers.iter_mut().map(reply).collect();
        let last_failure = replies.iter().rposition(Result::is_err).unwrap_or(0);
        replies[..last_failure].fill_with(|| Ok(()));
        self.blame(replies.into_iter())?;
        let sockets: Vec<Option<TcpStream>> =
            [None].into_iter().chain(workers.into_iter().map(|it| Some(it.0))).collect();
        let options = session::connect(request::names(&self.addresses), sockets, options);
        Ok(ClusterSession::new(script, options.map_err(|error| format!("the cluster cannot start: {error}"))?))
    }
}

fn reply(connection: &mut Connection) -> Result<(), Rejection> {
    connection.await_reply()?;
    connection.receive::<WorkerReply>()?.map_err(Rejection)
}

/// Checks the assertions of one script on a [`Cluster`].
pub struct ClusterChecker {
    cluster: Cluster,
    script: Script,
    options: Options,
    session: Option<ClusterSession>,
}

impl ClusterChecker {
    /// As [`Checker::check`](crate::Checker::check), for one of [`Script::assertions`]. If a worker is lost, the
    /// assertion is inconclusive unless it has been seen to fail.
    pub fn check(&mut self, assertion: &Assertion) -> Outcome {
        let session = match self.open(|query| matches!(query, Query::Assertion(own) if std::ptr::eq(own, assertion))) {
            Ok(session) => session,
            Err(reason) => {
                return Outcome { reason: Some(reason), ..Outcome::new(assertion.span, Verdict::Inconclusive) };
            }
        };
        let mut outcome = session.checker.check(assertion);
        let goes_on = session.close(Some(&outcome));
        let is_cut_short = outcome.verdict == Verdict::Inconclusive;
        let is_in_doubt = outcome.verdict == Verdict::Passed && session.peers.has_failed();
        if let Some(mishap) = session.peers.mishap().filter(|_| is_cut_short || is_in_doubt) {
            let Outcome { model, timed, engine, statistics, elapsed, .. } = outcome;
            let (reason, bare) =
                (Some(harmless(mishap).into_owned()), Outcome::new(assertion.span, Verdict::Inconclusive));
            outcome = Outcome { reason, model, timed, engine, statistics, elapsed, ..bare };
        }
        self.go_on_if(goes_on);
        outcome
    }

    /// The value of one of the script's prints, as CSP_M. It needs no worker, but they all evaluate it to keep in step.
    pub fn show(&mut self, print: &Print) -> Result<String, Diagnostic> {
        let expr = self.script.printed(print)?;
        let Ok(session) = self.open(|query| matches!(query, Query::Print(own) if std::ptr::eq(own, print))) else {
            return self.script.checker(self.options.clone()).show(expr);
        };
        let (value, goes_on) = (session.checker.show(expr), session.close(None));
        self.go_on_if(goes_on);
        value
    }

    /// Has all processes begin the query that is `wanted`.
    fn open(&mut self, wanted: impl Fn(&Query) -> bool) -> Result<&mut ClusterSession, String> {
        let query = self.script.queries().iter().position(wanted).expect("the query is one of the script's");
        // A session that has ended since its last query is no reason to give up.
        self.go_on_if(self.session.as_ref().is_some_and(|session| session.open(Some(query)).is_some()));
        if self.session.is_none() {
            self.cluster.lost.get().cloned().map_or(Ok(()), Err)?;
            let begun = self.cluster.begin(&self.script, &self.options);
            // If this fails, the check finds out why.
            self.session.insert(begun.map_err(|why| self.cluster.lost.get_or_init(|| why).clone())?).open(Some(query));
        }
        Ok(self.session.as_mut().expect("a session has begun"))
    }

    fn go_on_if(&mut self, goes_on: bool) {
        if let Some(session) = self.session.take_if(|_| !goes_on) {
            let peers = session.peers.clone();
            drop(session);
            peers.wait();
            crate::limits::release_memory();
        }
    }
}

impl Drop for ClusterChecker {
    fn drop(&mut self) {
        self.go_on_if(false);
    }
}
