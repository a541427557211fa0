//! Identities of which only the order is known.
//!
//! Those of a view are the first multiples of [`SPACING`]. The numbers between stand for identities that the view does
//! not mention, so an event can be placed among them with nothing renumbered.

use std::ops::Deref;

use smallvec::SmallVec;

/// Never 0.
pub type Identity = u16;

/// The most that one state of a process, or one event, may hold.
pub const MOST_IDENTITIES: usize = 6;

/// Leaves room in each gap for all of those, and for the identity of the process itself.
pub const SPACING: Identity = MOST_IDENTITIES as Identity + 2;

/// A short list of numbers that are not 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identities([Identity; MOST_IDENTITIES + 1]);

impl Identities {
    pub fn map(mut self, mut image: impl FnMut(Identity) -> Identity) -> Identities {
        self.0.iter_mut().take_while(|identity| **identity != 0).for_each(|identity| *identity = image(*identity));
        self
    }
}

impl std::hash::Hash for Identities {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u128(self.0.iter().fold(0, |packed, &identity| packed << Identity::BITS | u128::from(identity)));
    }
}

impl Deref for Identities {
    type Target = [Identity];

    fn deref(&self) -> &[Identity] {
        &self.0[..self.0.iter().take_while(|&&identity| identity != 0).count()]
    }
}

impl FromIterator<Identity> for Identities {
    fn from_iter<I: IntoIterator<Item = Identity>>(items: I) -> Identities {
        let mut list = Identities::default();
        items.into_iter().enumerate().for_each(|(index, item)| list.0[index] = item);
        list
    }
}

/// Where `item` lies in an ascending list: 1 before the first, 2 at it, 3 between that and the second, and so on.
pub fn place_of<T: Ord>(item: &T, list: &[T]) -> Identity {
    let before = list.iter().take_while(|&other| other < item).count();
    (2 * before + 1 + usize::from(list.get(before) == Some(item))) as Identity
}

/// Some identities, ascending and without repeats.
#[derive(Clone, Default)]
pub struct IdentitySet(SmallVec<[Identity; 16]>);

impl Deref for IdentitySet {
    type Target = [Identity];

    fn deref(&self) -> &[Identity] {
        &self.0
    }
}

impl Extend<Identity> for IdentitySet {
    fn extend<I: IntoIterator<Item = Identity>>(&mut self, identities: I) {
        for identity in identities {
            let at = self.0.iter().take_while(|&&other| other < identity).count();
            if self.0.get(at) != Some(&identity) {
                self.0.insert(at, identity);
            }
        }
    }
}

impl FromIterator<Identity> for IdentitySet {
    fn from_iter<I: IntoIterator<Item = Identity>>(identities: I) -> IdentitySet {
        let mut ranks = IdentitySet::default();
        ranks.extend(identities);
        ranks
    }
}

impl IdentitySet {
    /// The first `count` multiples of [`SPACING`].
    pub fn first(count: usize) -> IdentitySet {
        IdentitySet((1..=count as Identity).map(|rank| rank * SPACING).collect())
    }

    /// What one of these becomes when they are renumbered as the first multiples of [`SPACING`].
    pub fn spaced(&self, identity: Identity) -> Identity {
        self.0.iter().take_while(|&&other| other <= identity).count() as Identity * SPACING
    }

    /// The same for one of these or of `others`, which go into the gaps.
    pub fn spaced_with(&self, others: &IdentitySet, identity: Identity) -> Identity {
        let below = self.0.iter().take_while(|&&other| other <= identity).last().copied().unwrap_or(0);
        self.spaced(identity) + others.iter().filter(|&&other| below < other && other <= identity).count() as Identity
    }
}

/// Visits each ascending list whose items have these `places` in `list`, up to the order of all that is known.
/// The identities that are known are the first `count` multiples of [`SPACING`], and `list` has only those.
pub fn each_placement(places: &[Identity], list: &[Identity], count: usize, visit: &mut impl FnMut(Identities)) {
    extend_placement(Identities::default(), 0, places, list, (count as Identity + 1) * SPACING, visit);
}

fn extend_placement(
    mut placed: Identities,
    done: usize,
    places: &[Identity],
    list: &[Identity],
    end: Identity,
    visit: &mut impl FnMut(Identities),
) {
    let Some(place) = places.get(done).map(|&place| usize::from(place)) else { return visit(placed) };
    let (first, bound) = if place % 2 == 0 {
        (list[place / 2 - 1], list[place / 2 - 1] + 1)
    } else {
        let previous = done.checked_sub(1).map_or(0, |index| placed.0[index]);
        let below = (place / 2).checked_sub(1).map_or(0, |index| list[index]);
        (previous.max(below) + 1, list.get(place / 2).copied().unwrap_or(end))
    };
    // A new identity in a gap, then the known one that ends the gap, and so on.
    let next = |&identity: &Identity| {
        Some(if identity % SPACING == 0 { identity + 1 } else { identity.next_multiple_of(SPACING) })
    };
    for identity in std::iter::successors(Some(first), next).take_while(|&identity| identity < bound) {
        placed.0[done] = identity;
        extend_placement(placed, done + 1, places, list, end, visit);
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn placements_are_all_the_orders_and_no_others() {
        let (known, list) = (IdentitySet::first(3), [2 * SPACING]);
        let order = |pair: &[Identity]| pair.iter().map(|item| place_of(item, &known)).collect_vec();
        for places in [[1, 1], [1, 2], [1, 3], [2, 3], [3, 3]] {
            let mut found = Vec::new();
            each_placement(&places, &list, known.len(), &mut |pair| found.push(order(&pair)));
            let fits = |pair: &Vec<Identity>| pair.iter().map(|item| place_of(item, &list)).eq(places);
            let expected = (1..4 * SPACING).combinations(2).filter(fits).map(|pair| order(&pair)).sorted().dedup();
            assert_eq!(found, expected.collect_vec());
        }
    }
}
