//! Blocks of rows in a file that only grows. A short tape stays in memory, and so does any where there is no disk.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::{CHUNK_WORDS, Storage, coding};
use crate::engine::explicit::out_of;
use crate::error::{Error, Result};
use crate::limits::Limit;

/// Blocks are written when they have so many bytes for each of the words that a thread takes at a time.
const SPOOLED_BYTES: usize = 64;

/// The bytes of a block, and its rows.
type BlockHeader = [u32; 2];

pub struct Tape {
    words: usize,
    folder: Option<Arc<Path>>,
    file: Option<File>,
    /// The length of the file, and the blocks that come after it.
    written: u64,
    tail: Vec<u8>,
    spooled_bytes: usize,
    /// The last block that was read.
    block: Vec<u8>,
}

impl Tape {
    /// For rows of so many `words`.
    pub fn new(storage: &Storage, words: usize) -> Tape {
        let (folder, spooled_bytes) = (storage.folder.clone(), storage.block_words * SPOOLED_BYTES);
        Tape { words, folder, file: None, written: 0, tail: Vec::new(), spooled_bytes, block: Vec::new() }
    }

    pub fn words(&self) -> usize {
        self.words
    }

    /// Where the next block will begin.
    pub fn end(&self) -> u64 {
        self.written + self.tail.len() as u64
    }

    /// Appends any number of rows.
    pub fn extend(&mut self, rows: &[u64]) -> Result<()> {
        rows.chunks(CHUNK_WORDS.next_multiple_of(self.words)).try_for_each(|rows| self.append(rows))
    }

    /// Appends one block.
    pub(super) fn append(&mut self, rows: &[u64]) -> Result<()> {
        let (start, body) = (self.tail.len(), self.tail.len() + size_of::<BlockHeader>());
        self.tail.resize(body, 0);
        coding::encode(rows, self.words, &mut self.tail);
        let header: BlockHeader = [(self.tail.len() - body) as u32, (rows.len() / self.words) as u32];
        self.tail[start..body].copy_from_slice(bytemuck::bytes_of(&header));
        if self.tail.len() >= self.spooled_bytes { self.write().map_err(disk_error) } else { Ok(()) }
    }

    fn write(&mut self) -> io::Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(folder)?),
        };
        file.seek(SeekFrom::Start(self.written))?;
        file.write_all(&self.tail)?;
        self.written += self.tail.len() as u64;
        self.tail.clear();
        Ok(())
    }

    /// For a tape that is whole, and may be kept for long.
    pub(super) fn shrink(&mut self) {
        self.tail.shrink_to_fit();
    }

    /// Takes the first block off `span`, and makes `rows` its rows. Says whether there was one.
    pub fn read(&mut self, span: &mut Range<u64>, rows: &mut Vec<u64>) -> Result<bool> {
        if span.is_empty() {
            rows.clear();
            return Ok(false);
        }
        let [bytes, count] = match (&mut self.file, span.start.checked_sub(self.written)) {
            (Some(file), None) => {
                file.seek(SeekFrom::Start(span.start)).and_then(|_| read_block(file, &mut self.block))
            }
            (_, at) => read_block(&self.tail[at.unwrap_or_default() as usize..], &mut self.block),
        }
        .map_err(disk_error)?;
        span.start += size_of::<BlockHeader>() as u64 + u64::from(bytes);
        coding::decode(&mut self.block, count as usize, self.words, rows);
        Ok(true)
    }

    /// Shows `visit` the rows in `span`, a few at a time.
    pub fn scan(&mut self, mut span: Range<u64>, visit: &mut dyn FnMut(&[u64]) -> Result<()>) -> Result<()> {
        let mut rows = Vec::new();
        while self.read(&mut span, &mut rows)? {
            visit(&rows)?;
        }
        Ok(())
    }
}

fn read_block(mut source: impl Read, block: &mut Vec<u8>) -> io::Result<BlockHeader> {
    let mut header = BlockHeader::default();
    source.read_exact(bytemuck::bytes_of_mut(&mut header))?;
    block.resize(header[0] as usize, 0);
    source.read_exact(block).map(|()| header)
}

fn disk_error(error: io::Error) -> Error {
    out_of(Limit::Disk(error.kind()))
}
