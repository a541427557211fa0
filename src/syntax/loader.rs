//! Where the text of a script comes from. This is the only part of the front end that touches files.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::source::Sources;

/// Where the text of a script is.
#[derive(Clone, Copy, Debug)]
pub enum Origin<'a> {
    /// A file, to be read when the script is loaded.
    Path(&'a Path),
    /// Text in memory. Messages call it `name`, and its includes are relative to that.
    Text { name: &'a str, text: &'a str },
}

/// Supplies scripts and the files that they include.
pub trait Loader {
    fn read(&self, path: &Path) -> io::Result<String>;

    /// One spelling for all the paths of a file, by which a cycle of includes is recognised.
    fn identity(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }
}

/// Reads real files.
#[derive(Clone, Copy, Debug)]
pub struct FileSystem;

impl Loader for FileSystem {
    fn read(&self, path: &Path) -> io::Result<String> {
        // UTF-16 takes two bytes a character; whatever is cut off here is over the limit anyway.
        let most = 2 * Sources::SIZE_LIMIT as u64 + 4;
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(most).read_to_end(&mut bytes)?;
        Ok(decode(&bytes))
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }
}

/// Finds no file, for scripts that must stand alone.
#[cfg(test)]
#[derive(Clone, Copy, Debug)]
pub struct NoFiles;

#[cfg(test)]
impl Loader for NoFiles {
    fn read(&self, _: &Path) -> io::Result<String> {
        Err(io::ErrorKind::NotFound.into())
    }
}

/// UTF-8, or what a byte-order mark says. Bytes that do not decode become U+FFFD, which a comment may hold.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
