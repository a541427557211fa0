//! A process that serves one session after another.
//!
//! Each caller gets a thread, so one that is slow or sends rubbish holds up nothing else. There is one seat, which a
//! session has from its first call until its dataflow ends.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::Builder;
use std::time::{Duration, Instant};

use super::handshake::{Connection, Rejection};
use super::request::{self, Call, Request, Seat, WorkerReply};
use super::session::{self, ClusterSession};
use crate::check::Options;
use crate::cluster::PATIENCE;
use crate::diagnostic::{catch_panic, harmless};
use crate::limits::{Limit, release_memory};
use crate::names::Query;
use crate::stack::THREAD_STACK_BYTES;

/// More callers than this at once are turned away.
const MOST_CALLERS: usize = 256;
/// How long a caller waits for a session that may be about to end.
const SEAT_WAIT: Duration = Duration::from_secs(3);
/// The pause after the system has failed to give a connection, as it does when it is out of descriptors.
const RETRY: Duration = Duration::from_millis(100);

/// Something for a worker's log. The texts cannot steer a terminal.
#[derive(Debug)]
pub enum WorkerEvent<'a> {
    /// It has begun to work on the script of this name.
    Serving { script: &'a str, caller: SocketAddr },
    /// It is free again, with the reason if that was a failure of the cluster.
    Ended { failure: Option<&'a str> },
    /// It has turned a caller away, with what follows "the caller" in a sentence.
    Refused { caller: SocketAddr, why: &'a str },
}

/// Lends this process's threads, memory and disk to whoever has its secret.
pub struct ClusterWorker {
    listener: TcpListener,
    key: String,
    options: Options,
    /// The session that has the seat, and where the calls of its other workers go.
    seat: Mutex<Option<(u64, Sender<Joiner>)>>,
    vacated: Condvar,
    /// Held while a check has its memory, which may be for a little longer than it has the seat.
    checking: Mutex<()>,
}

/// Another worker of the session, with its index.
type Joiner = (usize, Connection);

/// Frees the seat when it is dropped.
struct Occupant<'a>(&'a ClusterWorker, Receiver<Joiner>);

impl Drop for Occupant<'_> {
    fn drop(&mut self) {
        *self.0.seat.lock().unwrap_or_else(PoisonError::into_inner) = None;
        self.0.vacated.notify_one();
    }
}

impl ClusterWorker {
    /// Listens on `address` and no other. Of the `options`, only the threads, the memory limit and the disk count.
    pub fn bind(address: &str, key: &str, options: Options) -> io::Result<ClusterWorker> {
        let listener = TcpListener::bind(address)?;
        let (seat, vacated, checking) = Default::default();
        Ok(ClusterWorker { listener, key: key.to_owned(), options, seat, vacated, checking })
    }

    /// Where it listens, with the port that the system chose if it was given 0.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Serves for ever.
    pub fn serve(&self, log: impl Fn(WorkerEvent) + Sync) -> ! {
        let (callers, log) = (&AtomicUsize::new(0), &log);
        std::thread::scope(|scope| {
            loop {
                let Ok((socket, caller)) = self.listener.accept() else {
                    std::thread::sleep(RETRY);
                    continue;
                };
                let answer = move || {
                    if let Ok(Err(Rejection(why))) = catch_panic(|| self.answer(socket, caller, log)) {
                        log(WorkerEvent::Refused { caller, why: &harmless(&why) });
                    }
                    callers.fetch_sub(1, Relaxed);
                };
                if callers.fetch_add(1, Relaxed) >= MOST_CALLERS || Builder::new().spawn_scoped(scope, answer).is_err()
                {
                    callers.fetch_sub(1, Relaxed);
                }
            }
        })
    }

    fn answer(&self, socket: TcpStream, caller: SocketAddr, log: &impl Fn(WorkerEvent)) -> Result<(), Rejection> {
        let mut connection = Connection::accept(socket, &self.key)?;
        match connection.receive()? {
            Call::Probe => self.take_seat(0, &mut connection).map(drop),
            Call::Join { session, index } => match &*self.seat.lock().unwrap_or_else(PoisonError::into_inner) {
                Some((own, joins)) if *own == session && joins.send((index, connection)).is_ok() => Ok(()),
                _ => Err(Rejection("came too late for its session".into())),
            },
            Call::Serve(seat, request) => {
                let occupant = self.take_seat(seat.session, &mut connection)?;
                let options = self.connect(connection, &seat, &occupant, &request.options(&self.options))?;
                let peers = session::peers(&options);
                log(WorkerEvent::Serving { script: &harmless(&request.name), caller });
                std::thread::scope(|scope| {
                    let thread = Builder::new().stack_size(THREAD_STACK_BYTES);
                    if let Err(error) = thread.spawn_scoped(scope, || self.check(&request, options)) {
                        peers.leave(Limit::Interrupt, &format!("it cannot start a thread: {error}"));
                    }
                    peers.wait();
                    drop(occupant);
                    let failure = peers.mishap().filter(|_| peers.has_failed()).map(harmless);
                    log(WorkerEvent::Ended { failure: failure.as_deref() });
                });
                Ok(())
            }
        }
    }

    /// Tells the caller whether it has the seat.
    fn take_seat(&self, session: u64, connection: &mut Connection) -> Result<Occupant<'_>, Rejection> {
        let seat = self.seat.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.vacated.wait_timeout_while(seat, SEAT_WAIT, |seat| seat.is_some());
        let (mut seat, (sender, joins)) = (waited.unwrap_or_else(PoisonError::into_inner).0, mpsc::channel());
        let occupant = seat.is_none().then(|| {
            *seat = Some((session, sender));
            Occupant(self, joins)
        });
        drop(seat);
        connection
            .send::<WorkerReply>(&occupant.as_ref().map(drop).ok_or_else(|| "is busy with another check".into()))?;
        occupant.ok_or_else(|| Rejection("came while another check was running".into()))
    }

    /// Connects to every other process of the session.
    fn connect(
        &self,
        mut first: Connection,
        seat: &Seat,
        occupant: &Occupant,
        options: &Options,
    ) -> Result<Options, Rejection> {
        first.await_reply()?;
        first.receive::<()>()?;
        let others = self.meet(seat, occupant);
        first.send::<WorkerReply>(&others.as_ref().map(drop).map_err(String::clone))?;
        let others = others.map_err(|why| Rejection(format!("was told that this worker {why}")))?;
        let sockets = [Some(first)].into_iter().chain(others).map(|connection| connection.map(|it| it.0)).collect();
        Ok(session::connect(request::names(&seat.addresses), sockets, options)?)
    }

    /// A connection to each worker but this one.
    fn meet(&self, seat: &Seat, Occupant(_, joins): &Occupant) -> Result<Vec<Option<Connection>>, String> {
        let (&Seat { session, index, ref addresses }, started) = (seat, Instant::now());
        let mut workers: Vec<Option<Connection>> = addresses.iter().map(|_| None).collect();
        for (address, worker) in addresses.iter().zip(&mut workers).take(index - 1) {
            let joined = Connection::open(address, &self.key)
                .and_then(|mut connection| connection.send(&Call::Join { session, index }).map(|()| connection));
            let blame = |Rejection(why)| format!("finds that {} {why}", request::worker_name(address));
            *worker = Some(joined.map_err(blame)?);
        }
        while let Some(missing) = workers[index..].iter().position(Option::is_none) {
            let join = joins.recv_timeout(PATIENCE.saturating_sub(started.elapsed()));
            let blame = |_| format!("has not heard from {}", request::worker_name(&addresses[index + missing]));
            let (from, connection) = join.map_err(blame)?;
            workers[from - 1] = Some(connection);
        }
        Ok(workers)
    }

    /// Answers the queries that the first process names, until the session ends.
    fn check(&self, request: &Request, options: Options) {
        let _checking = self.checking.lock().unwrap_or_else(PoisonError::into_inner);
        let peers = session::peers(&options);
        let reason = match catch_panic(|| options.start_limits().watch(|| request.load())) {
            Ok(Ok(Ok(script))) => {
                let mut session = ClusterSession::new(&script, options);
                while let Some(query) = session.open(None) {
                    let outcome = match &script.queries()[query] {
                        Query::Assertion(assertion) => Some(session.checker.check(assertion)),
                        Query::Print(print) => {
                            script.printed(print).map(|expr| session.checker.show(expr)).ok().and(None)
                        }
                    };
                    if !session.close(outcome.as_ref()) {
                        break;
                    }
                }
                drop(session);
                return release_memory();
            }
            Ok(Ok(Err(error))) => error.to_string(),
            Ok(Err(stopped)) => stopped.to_string(),
            Err(fault) => fault.message,
        };
        peers.leave(Limit::Interrupt, &reason);
    }
}
