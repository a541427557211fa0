//! Zones as difference-bound matrices (Dill, 1989) over whole numbers.
//!
//! Entry `(i, j)` is the greatest value of clock `i` less clock `j`, and clock 0 is always 0; so timer
//! number `t` is clock `t + 1`. Matrices are always tight, and each operation here keeps them so in
//! quadratic time. There is no extrapolation: a search ends because a zone is dropped when another
//! *simulates* it (the a≼LU test of Herbreteau, Srivathsan and Walukiewicz, 2012).

use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{Add, Neg};

use crate::dbm::{self, Dbm};
use crate::model::FRESH;

/// Entries are sums of constants. Leaving room for this many makes it rare to outgrow them late in a search.
const HEADROOM: i128 = 16;

/// An integer type for entries. A search starts with the narrowest, and starts again if that is outgrown.
pub trait Bound:
    Copy + Ord + Hash + Debug + Send + Sync + Add<Output = Self> + Neg<Output = Self> + Into<i128> + 'static
{
    type Wider: Bound;
    const ZERO: Self;
    const INFINITE: Self;
    /// No constant and no finite stored entry is larger, so that the sums in one step stay finite.
    const LARGEST: Self;

    /// `value` must be below [`Bound::INFINITE`].
    fn from_constant(value: impl Into<i128>) -> Self;

    fn has_room_for(constant: i128) -> bool {
        constant * HEADROOM <= Self::LARGEST.into()
    }

    /// The sum with a finite value.
    #[inline(always)]
    fn plus(self, finite: Self) -> Self {
        if self == Self::INFINITE { self } else { self + finite }
    }
}

macro_rules! bounds {
    ($($integer:ty => $wider:ty),*) => {$(
        impl Bound for $integer {
            type Wider = $wider;
            const ZERO: Self = 0;
            const INFINITE: Self = Self::MAX / 2;
            const LARGEST: Self = Self::MAX / 32;

            #[inline(always)]
            fn from_constant(value: impl Into<i128>) -> Self {
                value.into() as Self
            }
        }
    )*};
}
bounds!(i16 => i32, i32 => i64, i64 => i128, i128 => i128);

/// Up to where the value of a clock matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LuBounds {
    /// No guard asks for more than this.
    pub lower: i128,
    /// No value above this lets more time pass than a greater one does.
    pub upper: i64,
}

impl LuBounds {
    pub const ORIGIN: LuBounds = LuBounds { lower: 0, upper: 0 };
}

/// A tight, non-empty matrix of `size` rows.
#[derive(Clone, Copy)]
pub struct Zone<'a, T> {
    pub entries: &'a [T],
    pub size: usize,
}

impl<'a> Zone<'a, i64> {
    pub fn of(dbm: &'a Dbm) -> Self {
        const { assert!(dbm::INFINITE == i64::INFINITE) };
        Zone { entries: dbm.entries(), size: dbm.clocks() + 1 }
    }
}

impl<'a, T: Bound> Zone<'a, T> {
    #[inline(always)]
    fn row(self, clock: usize) -> &'a [T] {
        &self.entries[clock * self.size..][..self.size]
    }

    /// The greatest value of a timer's clock.
    #[inline(always)]
    pub fn most(self, timer: u16) -> T {
        self.entries[(timer as usize + 1) * self.size]
    }

    /// Whether some valuation gives each of these timers a value in its range.
    pub fn meets(self, ranges: &[(u16, i128, Option<i64>)]) -> bool {
        let clocks =
            || ranges.iter().map(|&(timer, least, most)| (timer as usize + 1, least, most)).chain([(0, 0, Some(0))]);
        clocks().all(|(first, least, _)| {
            clocks().all(|(second, _, most)| {
                let bound = self.row(first)[second];
                bound == T::INFINITE || most.is_none_or(|most| least - i128::from(most) <= bound.into())
            })
        })
    }

    /// Whether the entries are small enough to be stored.
    #[inline]
    pub fn fits(self) -> bool {
        self.entries
            .iter()
            .fold(true, |fits, &entry| fits & (entry >= -T::LARGEST) & ((entry <= T::LARGEST) | (entry == T::INFINITE)))
    }

    /// Writes to `out` the zone after a move, which needs each timer of `guard` to have reached its value.
    /// Zones are closed under the maximum, so the guard can be met if each of its bounds can.
    #[inline]
    pub fn step(self, guard: &[(u16, i64)], sources: &[u16], out: &mut Vec<T>) {
        debug_assert!(guard.iter().all(|&(timer, least)| self.most(timer) >= T::from_constant(least)));
        const { assert!(FRESH.wrapping_add(1) == 0, "a fresh timer is a copy of clock 0") };
        let (size, clock) = (sources.len() + 1, |source: u16| usize::from(source.wrapping_add(1)));
        out.resize(size * size, T::ZERO);
        let (floor, rows) = out.split_at_mut(size);
        let (origin, floor) = floor.split_at_mut(1);
        origin[0] = T::ZERO;
        floor.iter_mut().zip(sources).for_each(|(floor, &source)| *floor = self.entries[clock(source)]);
        for &(timer, least) in guard {
            let (row, least) = (self.row(timer as usize + 1), T::from_constant(least));
            for (floor, &source) in floor.iter_mut().zip(sources) {
                *floor = row[clock(source)].plus(-least).min(*floor);
            }
        }
        for (index, &first) in sources.iter().enumerate() {
            let (row, out) = (self.row(clock(first)), &mut rows[index * size..][..size]);
            let most = row[0];
            out[0] = most;
            for ((entry, &second), &floor) in out[1..].iter_mut().zip(sources).zip(&*floor) {
                *entry = row[clock(second)].min(most.plus(floor));
            }
        }
    }

    /// Whether some valuation has no timer of `limits` past its value. Zones are closed under the minimum too.
    #[inline]
    pub fn may_be_within(self, limits: &[(u16, i64)]) -> bool {
        limits.iter().all(|&(timer, most)| -self.row(0)[timer as usize + 1] <= T::from_constant(most))
    }

    /// Writes to `out` the valuations that are within `limits`, of which there must be some.
    pub fn limit(self, limits: &[(u16, i64)], out: &mut Vec<T>) {
        self.bound_above(limits, |row| row[0], out);
    }

    /// Writes to `out` what time makes of the zone while no timer of `invariant` passes its value, unless that is empty.
    #[inline]
    pub fn delay(self, invariant: &[(u16, i64)], out: &mut Vec<T>) -> bool {
        let is_possible = self.may_be_within(invariant);
        if is_possible {
            self.bound_above(invariant, |_| T::INFINITE, out);
        }
        is_possible
    }

    /// Gives each clock the upper bound that follows from `limits`, or the one that it `keeps` if that is less.
    #[inline(always)]
    fn bound_above(self, limits: &[(u16, i64)], keeps: impl Fn(&[T]) -> T, out: &mut Vec<T>) {
        let floor = self.row(0);
        out.clear();
        out.extend_from_slice(floor);
        for row in self.entries.chunks_exact(self.size).skip(1) {
            let through = limits.iter().map(|&(timer, most)| row[timer as usize + 1].plus(T::from_constant(most)));
            let most = through.fold(keeps(row), T::min);
            out.push(most);
            out.extend(row[1..].iter().zip(&floor[1..]).map(|(&entry, &floor)| entry.min(most.plus(floor))));
        }
    }

    /// The least entries that a matrix must have in row `clock` to simulate this one.
    #[inline(always)]
    fn demands(self, clock: usize, lu_bounds: &'a [LuBounds]) -> impl Iterator<Item = T> + 'a {
        // A bound that is far above every entry acts as any greater one does.
        let lower = T::from_constant(lu_bounds[clock].lower.min(T::INFINITE.into() / 2));
        self.row(clock).iter().zip(self.row(0)).zip(lu_bounds).map(move |((&entry, &floor), bounds)| {
            if -floor <= T::from_constant(bounds.upper) { entry.min(lower + floor) } else { -T::INFINITE }
        })
    }

    /// Writes to `out` the least entries of a matrix that simulates this one. See [`reaches`].
    #[inline]
    pub fn threshold(self, lu_bounds: &[LuBounds], out: &mut Vec<T>) {
        out.clear();
        (0..self.size).for_each(|clock| out.extend(self.demands(clock, lu_bounds)));
    }

    /// Whether each of this zone's valuations can do no more than some valuation of `other`.
    #[inline]
    pub fn is_simulated_by(self, other: Zone<T>, lu_bounds: &[LuBounds]) -> bool {
        (0..self.size)
            .all(|clock| self.demands(clock, lu_bounds).zip(other.row(clock)).all(|(least, &entry)| least <= entry))
    }
}

/// Whether no entry is below its threshold. Blocks are compared without branching, which vectorises.
#[inline]
pub fn reaches<T: Bound>(entries: &[T], threshold: &[T]) -> bool {
    let block = |(entries, threshold): (&[T], &[T])| {
        entries.iter().zip(threshold).fold(true, |all, (entry, least)| all & (entry >= least))
    };
    let ((blocks, rest), (least_blocks, least_rest)) = (entries.as_chunks::<16>(), threshold.as_chunks::<16>());
    blocks.iter().zip(least_blocks).all(|(entries, least)| block((entries, least))) && block((rest, least_rest))
}
