//! The offers of menus that are about to be asked for. Their continuations are interned together, which is faster.

use std::ops::Range;

use super::{Evaluator, Listing, Offer};
use crate::term::TermId;

/// With this many offers there is enough to overlap, and no further menu is listed.
const ENOUGH_OFFERS: usize = 256;

/// Each menu here has all its offers.
#[derive(Default)]
pub(super) struct MenusAhead {
    menus: Vec<TermId>,
    places: Vec<Range<usize>>,
    offers: Vec<Offer>,
}

impl MenusAhead {
    #[inline]
    pub fn offers(&self, menu: TermId) -> Option<&[Offer]> {
        let index = self.menus.iter().position(|&listed| listed == menu)?;
        Some(&self.offers[self.places[index].clone()])
    }
}

impl Evaluator {
    /// Lists menus for [`Evaluator::some_offers`] to hand out later. It stops at one that fails
    /// or leaves an input symbolic, since that shows when the menu is asked for.
    pub fn list_ahead(&mut self, menus: &[TermId], mut listing: Listing) {
        debug_assert!(!matches!(listing, Listing::Only(_)));
        let mut ahead = std::mem::take(&mut self.ahead);
        ahead.menus.clear();
        ahead.places.clear();
        ahead.offers.clear();
        for &menu in menus {
            let start = ahead.offers.len();
            if start >= ENOUGH_OFFERS
                || self.list_offers(menu, &mut listing, &mut ahead.offers).is_err()
                || matches!(&listing, Listing::Symbolic(inputs) if !inputs.found.is_empty())
            {
                break;
            }
            ahead.menus.push(menu);
            ahead.places.push(start..ahead.offers.len());
        }
        self.suspend_waiting(&mut ahead.offers);
        self.ahead = ahead;
    }

    /// The offers of each of those menus.
    pub fn listed_ahead(&self) -> impl Iterator<Item = &[Offer]> {
        self.ahead.places.iter().map(|place| &self.ahead.offers[place.clone()])
    }
}
