//! The sockets beneath timely, and what is known of the processes at their ends.
//!
//! Timely answers any error of a socket with a panic, which spreads to its other threads. So it is shown none. An error
//! is noted with the name of the process, what is written afterwards is dropped, and a reader waits for the dataflow to end.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use timely::communication::allocator::zero_copy::stream::Stream;

use crate::limits::Limit;

/// A process from which nothing has come for this long is given up.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// Why a process takes no further part.
#[derive(Debug)]
pub enum Parting {
    /// Of its own accord.
    Left(Limit),
    PeerLeft(String),
    Failed(String),
}

#[derive(Debug)]
pub struct Standing {
    pub names: Vec<String>,
    /// Only the first is kept, since the others follow from it.
    parting: OnceLock<Parting>,
    stop: Arc<AtomicBool>,
    /// For each process, whether its socket has failed or closed.
    broken: Vec<AtomicBool>,
    /// Set when the dataflow is gone: whether it ended as timely expects.
    pub is_clean: OnceLock<bool>,
}

impl Standing {
    pub fn new(names: Vec<String>, stop: Arc<AtomicBool>) -> Standing {
        let broken = names.iter().map(|_| AtomicBool::new(false)).collect();
        Standing { names, parting: OnceLock::new(), stop, broken, is_clean: OnceLock::new() }
    }

    pub fn parting(&self) -> Option<&Parting> {
        self.parting.get()
    }

    /// Unless this process has left, that stops its work.
    pub fn part(&self, parting: Parting) {
        if !matches!(self.parting.get_or_init(|| parting), Parting::Left(_)) {
            self.stop.store(true, Relaxed);
        }
    }

    pub fn fail(&self, reason: String) {
        self.part(Parting::Failed(reason));
    }

    pub fn is_broken(&self, process: usize) -> bool {
        self.broken[process].load(Relaxed)
    }
}

/// What an error of its socket says about a process, after its name.
pub fn explain(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => format!("has been silent for {} s", PATIENCE.as_secs()),
        ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => "has gone".into(),
        _ => format!("cannot be reached: {error}"),
    }
}

pub struct Link {
    socket: TcpStream,
    process: usize,
    standing: Arc<Standing>,
}

impl Link {
    pub fn new(socket: TcpStream, process: usize, standing: Arc<Standing>) -> io::Result<Link> {
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(None)?;
        Ok(Link { socket, process, standing })
    }

    fn note(&self, error: &io::Error) {
        self.standing.fail(format!("{} {}", self.standing.names[self.process], explain(error)));
        self.standing.broken[self.process].store(true, Relaxed);
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let error = loop {
            match self.socket.read(buffer) {
                Ok(0) => break ErrorKind::UnexpectedEof.into(),
                Ok(count) => return Ok(count),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => break error,
            }
        };
        self.note(&error);
        // This unwinding is no panic: it does not call the hook.
        if *self.standing.is_clean.wait() { Ok(0) } else { std::panic::resume_unwind(Box::new(())) }
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _ = self.socket.write_all(bytes).inspect_err(|error| self.note(error));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Link> {
        Ok(Link { socket: self.socket.try_clone()?, process: self.process, standing: self.standing.clone() })
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.socket.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        let _ = self.socket.shutdown(how);
        Ok(())
    }
}
