//! Processes that go through the same steps, and exchange data in numbered rounds.
//!
//! In a round every process sends one packet to every process. Timely dataflow carries them, and tells when a round is
//! complete. Each packet has a tag that says which step its sender is at. A round counts only if it has a packet from
//! every process, and all have the same tag, so a process that has gone or strayed is never taken for one with nothing
//! to say.

mod dataflow;
mod link;
mod packet;

use std::io;
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{JoinHandle, Thread};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::dataflow::Dataflow;
pub use self::dataflow::Observers;
pub use self::link::{PATIENCE, explain};
use self::link::{Parting, PeerStatus};
use self::packet::Packet;
use crate::limits::{Limit, Limits};

/// How often a process that waits looks at its limits.
const POLL_PERIOD: Duration = Duration::from_millis(20);

/// This process's connection to the others. Process 0 is the first, which has the user's script.
#[derive(Debug)]
pub struct Peers {
    pub index: usize,
    status: Arc<PeerStatus>,
    outgoing: Sender<Vec<Packet>>,
    incoming: Mutex<Receiver<Vec<Packet>>>,
    /// The rounds that it has sent and not yet received.
    open_rounds: AtomicUsize,
    thread: Thread,
    handle: Mutex<Option<JoinHandle<()>>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Peers {
    /// There is a name for each process, and a socket for each but this one.
    pub fn start(names: Vec<String>, sockets: Vec<Option<TcpStream>>, observers: Observers) -> io::Result<Peers> {
        let index = sockets.iter().position(Option::is_none).expect("a process has no socket to itself");
        let status = Arc::new(PeerStatus::new(names, observers.stop.clone()));
        let ((outgoing, orders), (arrivals, incoming)) = (mpsc::channel(), mpsc::channel());
        let handle = Dataflow { index, status: status.clone(), orders, arrivals, observers }.spawn(sockets)?;
        Ok(Peers {
            index,
            status,
            outgoing,
            incoming: Mutex::new(incoming),
            open_rounds: AtomicUsize::new(0),
            thread: handle.thread().clone(),
            handle: Mutex::new(Some(handle)),
        })
    }

    pub fn count(&self) -> usize {
        self.status.names.len()
    }

    /// Begins a round, with one part for each process.
    pub fn send(&self, tag: u64, parts: Vec<Vec<u64>>) {
        assert_eq!(parts.len(), self.count(), "each process gets a part");
        let packet = |(to, words)| Packet { from: self.index, to, tag: Some(tag), words };
        self.open_rounds.fetch_add(1, Relaxed);
        self.order(parts.into_iter().enumerate().map(packet).collect());
    }

    /// If the dataflow has ended, the next call of [`Peers::receive`] says why.
    fn order(&self, packets: Vec<Packet>) {
        let _ = self.outgoing.send(packets);
        self.thread.unpark();
    }

    /// Waits until no more than `lag` rounds are open. It gives the parts of those that have ended, round by round, and in
    /// each the first process's first.
    pub fn receive(&self, tag: u64, lag: usize, limits: &Limits) -> Result<Vec<Vec<u64>>, Limit> {
        let (incoming, mut parts) = (locked(&self.incoming), Vec::new());
        loop {
            match self.status.parting() {
                Some(Parting::Left(limit)) => return Err(*limit),
                Some(_) => return Err(Limit::Interrupt),
                None if self.open_rounds.load(Relaxed) <= lag => return Ok(parts),
                None => {}
            }
            match incoming.recv_timeout(POLL_PERIOD) {
                Ok(round) => self.accept(tag, round, &mut parts),
                Err(RecvTimeoutError::Timeout) => limits.poll()?,
                Err(RecvTimeoutError::Disconnected) => self.status.fail("the cluster has been lost".into()),
            }
        }
    }

    fn accept(&self, tag: u64, mut round: Vec<Packet>, parts: &mut Vec<Vec<u64>>) {
        round.sort_unstable_by_key(|packet| packet.from);
        if let Some(farewell) = round.iter().find(|packet| packet.tag.is_none()) {
            let reason: String = packet::decode(&farewell.words).unwrap_or_default();
            let name = &self.status.names[farewell.from];
            self.status.part(Parting::PeerLeft(format!("{name} gave up: {reason}")));
        } else if !round.iter().map(|packet| (packet.from, packet.tag)).eq((0..self.count()).map(|at| (at, Some(tag))))
        {
            self.disagree();
        }
        self.open_rounds.fetch_sub(1, Relaxed);
        parts.extend(round.into_iter().map(|packet| packet.words));
    }

    /// Every process's value, the first process's first. No round may be open.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, tag: u64, own: &T, limits: &Limits) -> Result<Vec<T>, Limit> {
        self.send(tag, vec![packet::encode(own); self.count()]);
        let values: Option<_> = self.receive(tag, 0, limits)?.iter().map(|words| packet::decode(words)).collect();
        values.ok_or_else(|| self.disagree())
    }

    /// Stops the work, since the processes are no longer doing the same.
    pub fn disagree(&self) -> Limit {
        self.status.fail("the processes of the cluster fell out of step, as they may if one is short of memory".into());
        Limit::Interrupt
    }

    /// Takes no part in any further round. The others learn the reason when they next need this process.
    pub fn leave(&self, limit: Limit, reason: &str) {
        self.status.part(Parting::Left(limit));
        self.order(Packet::farewells(self.index, self.count(), reason));
    }

    pub fn has_left(&self) -> bool {
        matches!(self.status.parting(), Some(Parting::Left(_)))
    }

    /// Why the work was stopped, if that was not this process's own doing.
    pub fn mishap(&self) -> Option<&str> {
        match self.status.parting()? {
            Parting::PeerLeft(reason) | Parting::Failed(reason) => Some(reason),
            Parting::Left(_) => None,
        }
    }

    /// Whether a process has died, fallen silent or strayed.
    pub fn has_failed(&self) -> bool {
        matches!(self.status.parting(), Some(Parting::Failed(_)))
    }

    /// Waits until the first process has left, or the cluster has failed.
    pub fn wait(&self) {
        let handle = locked(&self.handle).take();
        // A panic there has been seen as the loss of the cluster.
        let _ = handle.map(JoinHandle::join);
    }
}
