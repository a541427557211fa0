//! What is known of the head-normal form of each term, in each context.

use crate::term::{Context, TermId, TermMap};

/// No term has this number.
const BEGUN: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
pub(super) enum Unfolding {
    Begun,
    Done(TermId),
}

impl Unfolding {
    fn of(number: u32) -> Unfolding {
        if number == BEGUN { Unfolding::Begun } else { Unfolding::Done(TermId(number)) }
    }

    fn number(self) -> u32 {
        if let Unfolding::Done(term) = self { term.0 } else { BEGUN }
    }
}

/// Contexts are few, and quicker to compare than to hash.
#[derive(Default)]
pub(super) struct Unfoldings(Vec<(Context, TermMap)>);

impl Unfoldings {
    pub fn get(&self, term: TermId, context: Context) -> Option<Unfolding> {
        self.0[self.place(context)?].1.get(term).map(Unfolding::of)
    }

    #[inline]
    fn place(&self, context: Context) -> Option<usize> {
        self.0.iter().rposition(|(other, _)| *other == context)
    }

    /// Gives what was known before.
    pub fn replace(&mut self, term: TermId, context: Context, known: Option<Unfolding>) -> Option<Unfolding> {
        let place = self.place(context).unwrap_or_else(|| {
            self.0.push((context, TermMap::default()));
            self.0.len() - 1
        });
        self.0[place].1.replace(term, known.map(Unfolding::number)).map(Unfolding::of)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn retain(&mut self, keep: impl Fn(Context) -> bool) {
        self.0.retain(|&(context, _)| keep(context));
    }
}
