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

#[derive(Default)]
pub(super) struct Unfoldings(hashbrown::HashMap<Context, TermMap>);

impl Unfoldings {
    pub fn get(&self, term: TermId, context: Context) -> Option<Unfolding> {
        self.0.get(&context)?.get(term).map(Unfolding::of)
    }

    /// Gives what was known before.
    pub fn replace(&mut self, term: TermId, context: Context, known: Option<Unfolding>) -> Option<Unfolding> {
        self.0.entry(context).or_default().replace(term, known.map(Unfolding::number)).map(Unfolding::of)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn retain(&mut self, keep: impl Fn(Context) -> bool) {
        self.0.retain(|&context, _| keep(context));
    }
}
