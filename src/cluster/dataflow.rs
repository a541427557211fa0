//! The thread that runs this process's timely worker.
//!
//! It has two dataflows, each an exchange: one of packets, with a time for each round, and one of heartbeats. It does
//! nothing else, so a process is heard from however long its search keeps quiet.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::net::{Shutdown, TcpStream};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

use timely::WorkerConfig;
use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::{Allocator, Hooks};
use timely::dataflow::InputHandleVec;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::{Input, Operator};
use timely::worker::Worker;

use super::link::{Parting, PeerSocket, PeerStatus};
use super::packet::Packet;
use crate::limits::{Limit, resident_bytes};

const HEARTBEAT: Duration = Duration::from_millis(250);
/// How often it looks for broken links.
const TICK: Duration = Duration::from_millis(25);
/// How long an orderly end may take. After a failure a worker keeps its sockets open for as long, so that the first
/// process blames the one that failed.
const GRACE: Duration = Duration::from_secs(1);

/// How the cluster and the work that it serves affect each other.
pub struct Observers {
    /// Set when the cluster can no longer serve.
    pub stop: Arc<AtomicBool>,
    /// Is told how much memory the other processes use between them.
    pub memory: Box<dyn Fn(u64) + Send>,
}

pub struct Dataflow {
    pub index: usize,
    pub status: Arc<PeerStatus>,
    /// The packets of each round, and last the farewells.
    pub orders: Receiver<Vec<Packet>>,
    pub arrivals: Sender<Vec<Packet>>,
    pub observers: Observers,
}

/// One exchange of packets, with what has come out of it.
struct Channel {
    /// `None` once this process has no more to send.
    input: Option<InputHandleVec<u64, Packet>>,
    output: Rc<RefCell<Arrived>>,
}

#[derive(Default)]
struct Arrived {
    rounds: BTreeMap<u64, Vec<Packet>>,
    /// All earlier rounds are complete.
    frontier: u64,
}

impl Channel {
    fn new(worker: &mut Worker) -> Channel {
        let output = Rc::new(RefCell::new(Arrived::default()));
        let arrived = output.clone();
        let input = worker.dataflow::<u64, _, _>(|scope| {
            let (input, packets) = scope.new_input::<Vec<Packet>>();
            packets.sink(Exchange::new(|packet: &Packet| packet.to as u64), "Deliver", move |(packets, frontier)| {
                let mut arrived = arrived.borrow_mut();
                packets.for_each(|time, packets| {
                    let round = *time.least().expect("a packet is sent in some round");
                    arrived.rounds.entry(round).or_default().append(packets)
                });
                arrived.frontier = frontier.frontier().first().copied().unwrap_or(u64::MAX);
            });
            input
        });
        Channel { input: Some(input), output }
    }

    /// Sends the packets of the next round.
    fn send(&mut self, mut packets: Vec<Packet>) {
        if let Some(input) = &mut self.input {
            input.send_batch(&mut packets);
            input.advance_to(input.time() + 1);
        }
    }

    fn complete_round(&self) -> Option<Vec<Packet>> {
        let Arrived { rounds, frontier } = &mut *self.output.borrow_mut();
        rounds.first_entry().filter(|round| round.key() < frontier).map(|round| round.remove())
    }

    fn has_farewell_of(&self, process: usize) -> bool {
        self.output.borrow().rounds.values().flatten().any(|packet| packet.from == process && packet.tag.is_none())
    }

    fn has_ended(&self) -> bool {
        self.output.borrow().frontier == u64::MAX
    }
}

impl Dataflow {
    pub fn spawn(self, sockets: Vec<Option<TcpStream>>) -> io::Result<JoinHandle<()>> {
        let link = |(process, socket): (usize, Option<TcpStream>)| {
            socket.map(|socket| PeerSocket::new(socket, process, self.status.clone())).transpose()
        };
        let links: Vec<_> = sockets.into_iter().enumerate().map(link).collect::<io::Result<_>>()?;
        let own: Vec<PeerSocket> = links.iter().flatten().map(PeerSocket::try_clone).collect::<io::Result<_>>()?;
        let hooks = Hooks::default();
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let (mut builders, threads) = initialize_networking_from_sockets(local, links, self.index, 1, hooks)?;
        Builder::new().spawn(move || {
            let allocator = Allocator::Tcp(builders.remove(0).build());
            // A worker that has no clock never sleeps.
            let (config, clock) = (WorkerConfig::default().idle_spin(Duration::ZERO), Some(Instant::now()));
            let mut worker = Worker::new(config, allocator, clock);
            // A worker that is dropped ends its streams in good order, which the others must not see after a failure.
            if !self.run(&mut worker) {
                own.iter().for_each(|link| _ = link.shutdown(Shutdown::Both));
            }
            drop((worker, threads));
        })
    }

    /// Says whether both dataflows have ended, on all processes.
    fn run(&self, worker: &mut Worker) -> bool {
        let (mut rounds, mut beats) = (Channel::new(worker), Channel::new(worker));
        let (mut next_beat, mut memory) = (Instant::now(), vec![0; self.status.names.len()]);
        let mut failed: Option<Instant> = None;
        while !rounds.has_ended() {
            if Instant::now() >= next_beat {
                next_beat = Instant::now() + HEARTBEAT;
                self.beat(&mut beats, &mut memory);
            }
            self.take_orders(&mut rounds);
            worker.step_or_park(Some(TICK));
            self.deliver(&mut rounds);
            if (0..memory.len()).any(|process| self.status.is_broken(process)) {
                let waits = self.index != 0 && !self.status.is_broken(0);
                if !waits || failed.get_or_insert_with(Instant::now).elapsed() > GRACE {
                    return false;
                }
            }
        }
        (rounds.input, beats.input) = (None, None);
        let ending = Instant::now();
        while worker.step_or_park(Some(TICK)) {
            if ending.elapsed() > GRACE {
                return false;
            }
        }
        true
    }

    /// Tells the others how much memory this process uses, and takes in what they have said of theirs.
    fn beat(&self, beats: &mut Channel, memory: &mut [u64]) {
        let (from, words) = (self.index, vec![resident_bytes()]);
        let others = (0..memory.len()).filter(|&to| to != from);
        beats.send(others.map(|to| Packet { from, to, tag: Some(0), words: words.clone() }).collect());
        for packet in std::mem::take(&mut beats.output.borrow_mut().rounds).into_values().flatten() {
            memory[packet.from] = packet.words[0];
        }
        (self.observers.memory)(memory.iter().sum());
    }

    fn take_orders(&self, rounds: &mut Channel) {
        for packets in self.orders.try_iter() {
            let is_last = packets.iter().any(|packet| packet.tag.is_none());
            rounds.send(packets);
            rounds.input.take_if(|_| is_last);
        }
    }

    /// A worker may be far from its next round when the first process leaves, and so is stopped from here.
    fn deliver(&self, rounds: &mut Channel) {
        if self.index != 0 && rounds.input.is_some() && rounds.has_farewell_of(0) {
            self.status.part(Parting::Left(Limit::Interrupt));
            self.observers.stop.store(true, Relaxed);
            rounds.input = None;
        }
        while let Some(round) = rounds.complete_round() {
            // Nobody is waiting for it if this process has left.
            let _ = self.arrivals.send(round);
        }
    }
}
