//! Distinct rows in order, read once: from memory, from a run, or as the merge of two such streams.

use super::{RunWriter, SortedRun, Storage};
use crate::error::Result;
use crate::machine::Width;

/// About so many words are handed on at a time.
const CHUNK_WORDS: usize = 1 << 12;

pub struct SortedRows<W> {
    width: W,
    /// Those from `at` on come next, and then what the source has left.
    rows: Vec<u64>,
    at: usize,
    source: RowSource<W>,
    /// No more rows than this were there to begin with.
    most: u64,
}

enum RowSource<W> {
    Nothing,
    /// With the next block.
    Run(SortedRun, usize),
    Merge(Box<[SortedRows<W>; 2]>),
}

impl<W: Width> SortedRows<W> {
    pub(super) fn in_memory(width: W, rows: Vec<u64>) -> Self {
        SortedRows { width, most: (rows.len() / width.words()) as u64, rows, at: 0, source: RowSource::Nothing }
    }

    pub fn of_run(width: W, run: SortedRun) -> Self {
        SortedRows { width, rows: Vec::new(), at: 0, most: run.len(), source: RowSource::Run(run, 0) }
    }

    /// The rows of them all. The shortest are merged first, as in a Huffman code.
    pub fn merge(width: W, streams: impl Iterator<Item = Self>) -> Self {
        let mut streams: Vec<Self> = streams.filter(|stream| stream.most > 0).collect();
        while streams.len() > 1 {
            streams.sort_unstable_by_key(|stream| std::cmp::Reverse(stream.most));
            let pair = [streams.remove(streams.len() - 1), streams.remove(streams.len() - 1)];
            let (most, source) = (pair[0].most + pair[1].most, RowSource::Merge(Box::new(pair)));
            streams.push(SortedRows { width, rows: Vec::new(), at: 0, most, source });
        }
        streams.pop().unwrap_or_else(|| SortedRows::in_memory(width, Vec::new()))
    }

    /// No more rows than this were there to begin with.
    pub fn most(&self) -> u64 {
        self.most
    }

    /// Takes the next few rows.
    pub fn next(&mut self) -> Result<Option<&[u64]>> {
        let words = self.peek()?.len();
        self.at += words;
        Ok((words > 0).then(|| &self.rows[self.at - words..self.at]))
    }

    /// The next few rows, which are none only at the end.
    pub fn peek(&mut self) -> Result<&[u64]> {
        if self.at == self.rows.len() {
            self.refill()?;
        }
        let rows = &self.rows[self.at..];
        Ok(&rows[..rows.len().min(CHUNK_WORDS.next_multiple_of(self.width.words()))])
    }

    fn refill(&mut self) -> Result<()> {
        self.at = 0;
        match &mut self.source {
            RowSource::Run(run, block) if *block < run.blocks() => {
                run.read(*block, self.width.words(), &mut self.rows)?;
                *block += 1;
            }
            RowSource::Merge(pair) => {
                let [left, right] = &mut **pair;
                let taken = merge(self.width, [left.peek()?, right.peek()?], &mut self.rows);
                (left.at, right.at) = (left.at + taken[0], right.at + taken[1]);
            }
            _ => (self.rows, self.source) = (Vec::new(), RowSource::Nothing),
        }
        Ok(())
    }

    pub fn into_run(mut self, storage: &Storage) -> Result<SortedRun> {
        let mut writer = RunWriter::new(storage, self.width.words(), self.most);
        while let Some(rows) = self.next()? {
            writer.write(rows)?;
            storage.poll()?;
        }
        writer.finish()
    }
}

/// Merges into `out` until a side is used up, and says how many words it took of each. A side with no rows has ended.
fn merge<W: Width>(width: W, [left, right]: [&[u64]; 2], out: &mut Vec<u64>) -> [usize; 2] {
    let (words, mut taken, mut end) = (width.words(), [0, 0], 0);
    if left.is_empty() || right.is_empty() {
        out.clear();
        out.extend(left.iter().chain(right));
        return [left.len(), right.len()];
    }
    out.resize(left.len() + right.len(), 0);
    while let (Some(first), Some(second)) = (left.get(taken[0]..taken[0] + words), right.get(taken[1]..taken[1] + words)) {
        let order = first.cmp(second);
        out[end..end + words].copy_from_slice(std::hint::select_unpredictable(order.is_le(), first, second));
        taken = [taken[0] + words * usize::from(order.is_le()), taken[1] + words * usize::from(order.is_ge())];
        end += words;
    }
    out.truncate(end);
    taken
}
