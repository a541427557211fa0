//! Chooses the encoding of wide states between levels, and moves the states from one encoding to another.
//!
//! A choice is made only each time that the store has doubled, so all conversions together take linear time.

use std::collections::BTreeMap;
use std::sync::RwLock;

use super::cuts::StateSample;
use super::tree::StateTree;
use super::{ALL_DEPTHS, Decoder, Encoding, Inbox, LevelRecords, StateStore, read, unpoisoned};
use crate::limits::Limit;
use crate::machine::Width;

/// One state in so many is sampled, but no fewer than the least.
const SAMPLE_SHARE: usize = 32;
const LEAST_SAMPLE: usize = 1 << 10;
/// The records that are converted at a time.
const CHUNK: usize = 1 << 12;

/// States or records, by their depth.
type Levels = BTreeMap<u32, Vec<u64>>;

impl<W: Width> StateStore<W> {
    /// Whether a [review](Self::review) might make the states larger.
    pub fn may_convert<'a>(&self, mut inboxes: impl Iterator<Item = &'a Inbox>, states: u64) -> bool {
        matches!(self.encoding, Encoding::Compressed(_))
            && (states >= self.next_choice || inboxes.any(|inbox| !inbox.misfits.is_empty()))
    }

    /// Ends the level at `depth`, before which the store had so many `states`. Says whether the encoding has changed.
    /// If so all earlier records are void, and the level may have gained states that the inboxes held back.
    pub fn review<'a>(
        &mut self,
        inboxes: impl Iterator<Item = &'a mut Inbox>,
        depth: u32,
        states: u64,
    ) -> Result<bool, Limit> {
        let misfits: Vec<u64> = inboxes.flat_map(|inbox| std::mem::take(&mut inbox.misfits)).collect();
        let is_due = states >= self.next_choice;
        let stays = match &self.encoding {
            Encoding::Word => true,
            Encoding::Whole => !is_due,
            Encoding::Compressed(tree) => {
                misfits.is_empty() && (!is_due || read(tree).has_spare_numbers() && read(tree).pays(states as usize))
            }
        };
        if stays {
            return Ok(false);
        }
        let tree = is_due.then(|| self.sample(states as usize).tree(self.key_bits)).flatten();
        self.next_choice = states * 2;
        // A tree that is short of numbers still beats none, until they run out.
        let serves = |tree: &RwLock<StateTree>| misfits.is_empty() && read(tree).pays(states as usize);
        if tree.is_none() && if let Encoding::Compressed(old) = &self.encoding { serves(old) } else { true } {
            return Ok(false);
        }
        let encoding = tree.map_or(Encoding::Whole, |tree| Encoding::Compressed(RwLock::new(tree)));
        let misfits = self.convert(encoding, Levels::from([(depth, misfits)]))?;
        if !misfits.is_empty() {
            self.convert(Encoding::Whole, misfits)?;
        }
        Ok(true)
    }

    /// Slots are in the order of hashes, or of time within a shard. So the sample is whole shards, or an even part of
    /// one.
    fn sample(&mut self, states: usize) -> StateSample {
        let (width, count) = (self.width, self.shards.len());
        let wanted = (states / SAMPLE_SHARE).max(LEAST_SAMPLE);
        let (stride, mut seen, mut records) = ((states / count / wanted).max(1), 0, Vec::new());
        for shard in self.shards.iter_mut().map(|shard| unpoisoned(shard.get_mut())) {
            if seen / stride >= wanted {
                break;
            }
            shard.scan(width, 0..shard.slots(), ALL_DEPTHS, |_, record, _| {
                if seen % stride == 0 {
                    records.extend_from_slice(record);
                }
                seen += 1;
            });
        }
        StateSample {
            population: states,
            words: width.words(),
            states: self.decode(&records, &mut Decoder::default()).to_vec(),
        }
    }

    /// Stores all states in `encoding`, and `others` too. Returns those that do not fit it.
    fn convert(&mut self, encoding: Encoding, others: Levels) -> Result<Levels, Limit> {
        let shards = encoding.shards(self.shards.len());
        let (shards, old) =
            (std::mem::replace(&mut self.shards, shards), std::mem::replace(&mut self.encoding, encoding));
        let (mut inbox, mut decoder, mut misfits) = (Inbox::default(), Decoder::default(), Levels::new());
        let mut add = |depth: u32, states: &[u64]| {
            self.add(&mut inbox, states, &mut LevelRecords::default(), depth)?;
            if !inbox.misfits.is_empty() {
                misfits.entry(depth).or_default().append(&mut inbox.misfits);
            }
            self.limits.poll()
        };
        // Each old shard is freed as soon as it has been read, so the two are never both whole.
        for shard in shards.into_iter().map(|shard| unpoisoned(shard.into_inner())) {
            let mut levels = Levels::new();
            shard.scan(self.width, 0..shard.slots(), ALL_DEPTHS, |_, record, depth| {
                levels.entry(depth).or_default().extend_from_slice(record)
            });
            drop(shard);
            for (depth, records) in levels {
                let mut chunks = records.chunks(CHUNK * old.record_words(self.width.words()));
                chunks.try_for_each(|records| add(depth, old.decode(records, &mut decoder)))?;
            }
        }
        // These come last, since one that was stored already must keep its depth.
        for (depth, states) in others {
            states.chunks(CHUNK * self.width.words()).try_for_each(|states| add(depth, states))?;
        }
        Ok(misfits)
    }
}
