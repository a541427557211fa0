//! Opens a connection between two processes of one version, each of which proves that it has the secret.
//!
//! Each sends its version and a random challenge. The caller then answers both challenges with an HMAC, and only a
//! right answer gets the worker's. Until then a worker reads a fixed number of bytes, and interprets none.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Instant;

use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::Sha256;

use crate::cluster::{PATIENCE, explain};
use crate::diagnostic::harmless;
use crate::source::Sources;

const MAGIC: &[u8] = b"tcsp cluster\n";
const VERSION_BYTES: usize = 64;
/// Those of a challenge, and of a proof.
const DIGEST_BYTES: usize = 32;
/// JSON takes at most six bytes for one of a script.
const LONGEST_MESSAGE: usize = 8 * Sources::SIZE_LIMIT;

/// Why there is no connection, as what follows the name of the other process.
#[derive(Debug)]
pub struct Rejection(pub String);

impl From<io::Error> for Rejection {
    fn from(error: io::Error) -> Rejection {
        Rejection(explain(&error))
    }
}

/// The processes must take the very same steps, so any change to the source makes another version.
fn version() -> String {
    let order = if cfg!(target_endian = "little") { "le" } else { "be" };
    format!("{} ({}, {}{order})", env!("CARGO_PKG_VERSION"), env!("TCSP_SOURCE_DIGEST"), usize::BITS)
}

/// A connection whose other end has the secret.
pub struct Connection(pub TcpStream);

impl Connection {
    /// Calls the worker at `address`.
    pub fn open(address: &str, key: &str) -> Result<Connection, Rejection> {
        let mut connection = Connection::new(connect(address)?)?;
        let own = connection.greet()?;
        let challenges = [own, check_version(connection.greeting()?)?];
        connection.0.write_all(&proof(key, "caller", &challenges).finalize().into_bytes())?;
        connection.verify(proof(key, "worker", &challenges)).map(|()| connection)
    }

    pub fn accept(socket: TcpStream, key: &str) -> Result<Connection, Rejection> {
        let mut connection = Connection::new(socket)?;
        let (theirs, own) = (connection.greeting()?, connection.greet()?);
        let challenges = [check_version(theirs)?, own];
        let verified = connection.verify(proof(key, "caller", &challenges));
        let answer = proof(key, "worker", &challenges).finalize().into_bytes();
        connection.0.write_all(if verified.is_ok() { &answer } else { &[0; DIGEST_BYTES] })?;
        verified.map(|()| connection)
    }

    fn new(socket: TcpStream) -> io::Result<Connection> {
        socket.set_nodelay(true)?;
        socket.set_write_timeout(Some(PATIENCE))?;
        Ok(Connection(socket))
    }

    /// Gives the challenge that it has sent.
    fn greet(&mut self) -> io::Result<[u8; DIGEST_BYTES]> {
        let mut challenge = [0; DIGEST_BYTES];
        getrandom::fill(&mut challenge).map_err(io::Error::other)?;
        self.0.write_all(&[MAGIC, format!("{:VERSION_BYTES$}", version()).as_bytes(), &challenge].concat())?;
        Ok(challenge)
    }

    /// The other's version and challenge.
    fn greeting(&mut self) -> Result<([u8; VERSION_BYTES], [u8; DIGEST_BYTES]), Rejection> {
        if self.read::<{ MAGIC.len() }>()? != MAGIC {
            return Err(Rejection("is not tcsp".into()));
        }
        Ok((self.read()?, self.read()?))
    }

    fn verify(&mut self, expected: Hmac<Sha256>) -> Result<(), Rejection> {
        let given = self.read::<DIGEST_BYTES>()?;
        expected.verify_slice(&given).map_err(|_| Rejection("has another secret".into()))
    }

    /// The time allowed is for all the bytes, so that a trickle of them cannot hold a worker's thread.
    fn read<const COUNT: usize>(&mut self) -> io::Result<[u8; COUNT]> {
        let (mut bytes, mut filled, started) = ([0; COUNT], 0, Instant::now());
        while filled < COUNT {
            let left = PATIENCE.checked_sub(started.elapsed()).filter(|left| !left.is_zero());
            self.0.set_read_timeout(Some(left.ok_or(ErrorKind::TimedOut)?))?;
            match self.0.read(&mut bytes[filled..]) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                count => filled += count?,
            }
        }
        Ok(bytes)
    }

    pub fn send<T: Serialize>(&mut self, message: &T) -> Result<(), Rejection> {
        let text = serde_json::to_vec(message).expect("a message is plain data");
        Ok(self.0.write_all(&[&(text.len() as u64).to_be_bytes()[..], &text].concat())?)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Rejection> {
        let (length, mut text) = (u64::from_be_bytes(self.read()?), Vec::new());
        (&mut self.0).take(length.min(LONGEST_MESSAGE as u64)).read_to_end(&mut text)?;
        serde_json::from_slice(&text).map_err(|_| Rejection("sent a message that makes no sense".into()))
    }

    /// Waits for a reply that may take up to twice the usual patience.
    pub fn await_reply(&mut self) -> io::Result<()> {
        self.0.set_read_timeout(Some(2 * PATIENCE))?;
        self.0.peek(&mut [0]).map(drop)
    }
}

/// Tries each address that the name has.
fn connect(name: &str) -> io::Result<TcpStream> {
    let mut result = Err(ErrorKind::AddrNotAvailable.into());
    for address in name.to_socket_addrs()? {
        result = result.or_else(|_| TcpStream::connect_timeout(&address, PATIENCE));
    }
    result
}

fn check_version<T>((theirs, challenge): ([u8; VERSION_BYTES], T)) -> Result<T, Rejection> {
    let (theirs, own) = (String::from_utf8_lossy(&theirs), version());
    if theirs.trim_end() == own {
        return Ok(challenge);
    }
    Err(Rejection(format!("has version {} of tcsp, and this is {own}", harmless(theirs.trim_end()))))
}

fn proof(key: &str, role: &str, challenges: &[[u8; DIGEST_BYTES]; 2]) -> Hmac<Sha256> {
    let mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).expect("a key may have any length");
    mac.chain_update(role).chain_update(challenges.as_flattened())
}
