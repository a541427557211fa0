//! The sockets beneath timely, and what is known of the processes at their ends.
//!
//! Timely answers any error of a socket with a panic, which spreads to its other threads. So it is shown none. An error
//! is noted with the name of the process, and what is written afterwards is dropped. A reader hands on only whole messages,
//! and after an error the empty one with which timely ends a stream.

use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use timely::communication::allocator::zero_copy::stream::Stream;

use crate::limits::Limit;

/// A process from which nothing has come for this long is given up.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// The header of one of timely's messages is six words, of which this one is the length of the rest.
const HEADER_BYTES: usize = 6 * size_of::<u64>();
const LENGTH_FIELD: usize = 4;

/// Why a process takes no further part.
#[derive(Debug)]
pub enum Parting {
    /// Of its own accord.
    Left(Limit),
    PeerLeft(String),
    Failed(String),
}

#[derive(Debug)]
pub struct PeerStatus {
    pub names: Vec<String>,
    /// Only the first is kept, since the others follow from it.
    parting: OnceLock<Parting>,
    stop: Arc<AtomicBool>,
    /// For each process, whether its socket has failed or closed.
    broken: Vec<AtomicBool>,
}

impl PeerStatus {
    pub fn new(names: Vec<String>, stop: Arc<AtomicBool>) -> PeerStatus {
        let broken = names.iter().map(|_| AtomicBool::new(false)).collect();
        PeerStatus { names, parting: OnceLock::new(), stop, broken }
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

pub struct PeerSocket {
    socket: TcpStream,
    process: usize,
    status: Arc<PeerStatus>,
    /// What timely has yet to read of the last message.
    message: Cursor<Vec<u8>>,
}

impl PeerSocket {
    pub fn new(socket: TcpStream, process: usize, status: Arc<PeerStatus>) -> io::Result<PeerSocket> {
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(None)?;
        Ok(PeerSocket { socket, process, status, message: Cursor::default() })
    }

    fn note(&self, error: &io::Error) {
        self.status.fail(format!("{} {}", self.status.names[self.process], explain(error)));
        self.status.broken[self.process].store(true, Relaxed);
        // That wakes a writer too.
        let _ = self.socket.shutdown(Shutdown::Both);
    }

    fn read_message(&mut self) -> io::Result<()> {
        let (mut socket, message) = (&self.socket, self.message.get_mut());
        message.resize(HEADER_BYTES, 0);
        socket.read_exact(message)?;
        let length = u64::from_be_bytes(message.as_chunks().0[LENGTH_FIELD]);
        let read = socket.take(length).read_to_end(message)?;
        if read as u64 == length { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }
}

impl Read for PeerSocket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.message.get_ref().len();
        // An empty message is the last.
        if self.message.position() == length as u64 && length != HEADER_BYTES {
            if let Err(error) = self.read_message() {
                self.note(&error);
                *self.message.get_mut() = vec![0; HEADER_BYTES];
            }
            self.message.set_position(0);
        }
        self.message.read(buffer)
    }
}

impl Write for PeerSocket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _ = self.socket.write_all(bytes).inspect_err(|error| self.note(error));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for PeerSocket {
    fn try_clone(&self) -> io::Result<PeerSocket> {
        PeerSocket::new(self.socket.try_clone()?, self.process, self.status.clone())
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.socket.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        let _ = self.socket.shutdown(how);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use timely::communication::networking::MessageHeader;

    use super::*;

    #[test]
    fn a_message_that_breaks_off_is_read_as_the_end_of_the_stream() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (mut far, mut whole) = (TcpStream::connect(listener.local_addr().unwrap()).unwrap(), Vec::new());
        let status = Arc::new(PeerStatus::new(vec!["the other".into()], Arc::default()));
        let mut link = PeerSocket::new(listener.accept().unwrap().0, 0, status.clone()).unwrap();
        let header = MessageHeader { channel: 1, source: 2, target_lower: 3, target_upper: 4, length: 5, seqno: 6 };
        header.write_to(&mut whole).and_then(|()| whole.write_all(b"hello")).unwrap();
        far.write_all(&[&whole[..], &whole[..whole.len() - 1]].concat()).unwrap();
        drop(far);
        let mut read = Vec::new();
        link.read_to_end(&mut read).unwrap();
        let (first, last) = read.split_at(whole.len());
        assert_eq!(first, whole);
        assert_eq!(MessageHeader::try_read(last).map(|end| (end.length, end.required_bytes())), Some((0, last.len())));
        assert!(status.is_broken(0));
    }
}
