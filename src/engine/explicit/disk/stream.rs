//! Rows in order, read once: from memory, from a run, or as the merge of two such streams.

use std::ops::Range;

use super::{CHUNK_WORDS, RunWriter, SortedRun, Storage, Tape};
use crate::error::Result;
use crate::machine::Width;

/// What becomes of equal rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeats {
    Dropped,
    Kept,
}

pub struct SortedRows {
    words: usize,
    /// Those from `at` on come next, and then what the source has left.
    rows: Vec<u64>,
    at: usize,
    source: RowSource,
    /// No more rows than this were there to begin with.
    most: u64,
}

enum RowSource {
    Nothing,
    Run(Tape, Range<u64>),
    Merge(Box<[SortedRows; 2]>, Repeats),
}

impl From<SortedRun> for SortedRows {
    fn from(run: SortedRun) -> SortedRows {
        let (words, most, span) = (run.tape.words(), run.rows(), 0..run.tape.end());
        SortedRows { words, rows: Vec::new(), at: 0, most, source: RowSource::Run(run.tape, span) }
    }
}

impl SortedRows {
    pub(super) fn in_memory(words: usize, rows: Vec<u64>) -> Self {
        SortedRows { words, most: (rows.len() / words) as u64, rows, at: 0, source: RowSource::Nothing }
    }

    /// The rows of these and of all `runs`. The shortest are merged first, as in a Huffman code.
    pub(super) fn merge(self, runs: impl IntoIterator<Item = SortedRun>, repeats: Repeats) -> Self {
        let (mut streams, words) = (Vec::from_iter(runs.into_iter().map(SortedRows::from)), self.words);
        if streams.is_empty() {
            return self;
        }
        streams.extend((self.most > 0).then_some(self));
        loop {
            streams.sort_unstable_by_key(|stream| std::cmp::Reverse(stream.most));
            let shortest = streams.pop().expect("there is a run");
            let Some(next) = streams.pop() else { return shortest };
            let (most, source) = (shortest.most + next.most, RowSource::Merge(Box::new([shortest, next]), repeats));
            streams.push(SortedRows { words, rows: Vec::new(), at: 0, most, source });
        }
    }

    /// No more rows than this were there to begin with.
    pub fn most(&self) -> u64 {
        self.most
    }

    /// Takes the next few rows.
    pub fn next_rows(&mut self) -> Result<Option<&[u64]>> {
        let words = self.peek()?.len();
        self.at += words;
        Ok((words > 0).then(|| &self.rows[self.at - words..self.at]))
    }

    /// Shows `visit` the words after `state` of each row that begins with it. Those rows are taken, and all before them.
    #[inline]
    pub fn take_through(&mut self, state: &[u64], mut visit: impl FnMut(&[u64])) -> Result<()> {
        loop {
            if self.at == self.rows.len() {
                self.refill()?;
            }
            let Some(row) = self.rows.get(self.at..self.at + self.words) else { return Ok(()) };
            match row[..state.len()].cmp(state) {
                std::cmp::Ordering::Less => {}
                std::cmp::Ordering::Equal => visit(&row[state.len()..]),
                std::cmp::Ordering::Greater => return Ok(()),
            }
            self.at += self.words;
        }
    }

    /// The next few rows, which are none only at the end.
    fn peek(&mut self) -> Result<&[u64]> {
        if self.at == self.rows.len() {
            self.refill()?;
        }
        let rows = &self.rows[self.at..];
        Ok(&rows[..rows.len().min(CHUNK_WORDS.next_multiple_of(self.words))])
    }

    fn refill(&mut self) -> Result<()> {
        self.at = 0;
        match &mut self.source {
            RowSource::Run(tape, span) if !span.is_empty() => _ = tape.read(span, &mut self.rows)?,
            RowSource::Merge(pair, repeats) => {
                let [left, right] = &mut **pair;
                let sides = [left.peek()?, right.peek()?];
                let taken = with_width!(self.words, |width| merge(width, sides, *repeats, &mut self.rows));
                (left.at, right.at) = (left.at + taken[0], right.at + taken[1]);
            }
            _ => (self.rows, self.source) = (Vec::new(), RowSource::Nothing),
        }
        Ok(())
    }

    pub fn into_run(mut self, storage: &Storage) -> Result<SortedRun> {
        let mut writer = RunWriter::new(storage, self.words, self.most);
        while let Some(rows) = self.next_rows()? {
            writer.write(rows)?;
            storage.poll()?;
        }
        writer.finish()
    }
}

/// Merges into `out` until a side is used up, and says how many words it took of each. A side with no rows has ended.
#[inline(never)]
fn merge<W: Width>(width: W, [left, right]: [&[u64]; 2], repeats: Repeats, out: &mut Vec<u64>) -> [usize; 2] {
    let (words, mut taken, mut end, drops) = (width.words(), [0, 0], 0, repeats == Repeats::Dropped);
    if left.is_empty() || right.is_empty() {
        out.clear();
        out.extend(left.iter().chain(right));
        return [left.len(), right.len()];
    }
    out.resize(left.len() + right.len(), 0);
    while let (Some(first), Some(second)) =
        (left.get(taken[0]..taken[0] + words), right.get(taken[1]..taken[1] + words))
    {
        let order = first.cmp(second);
        out[end..end + words].copy_from_slice(std::hint::select_unpredictable(order.is_le(), first, second));
        taken[0] += words * usize::from(order.is_le());
        taken[1] += words * usize::from(order.is_gt() | (drops & order.is_eq()));
        end += words;
    }
    out.truncate(end);
    taken
}
