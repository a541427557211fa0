//! Symmetry reduction: a search visits one of the states that differ only by a permutation of values (Ip and Dill,
//! "Better verification through symmetry", 1996).
//!
//! Nothing is declared, and nothing is taken from the script's text. Sets of values are guessed from the events of the
//! compiled model, and an exchange of two is used only once it is proved to map leaves to leaves, rules to rules and the
//! monitor to itself. Components that are expanded on demand are proved as the search comes to their states. If that
//! fails, the search starts again without the exchange.
//!
//! The reduced graph is bisimilar to the whole one, up to the names of events. So it keeps every fault of a state, its
//! depth, and every condition on cycles that does not gather events along them.

mod cases;
mod counterparts;
mod group;
mod labels;
mod lifting;
mod look;
mod obstacle;
mod orbits;
mod profiles;
mod reader;
mod reduction;
mod sorts;
mod survey;
mod transposition;

pub use self::lifting::{LONGEST_LOOP, Lifting, endless_unrolling};
pub use self::orbits::Sorter;
pub use self::reader::MonitoredModel;
pub use self::reduction::SymmetryReduction;

/// When a search visits only one of the states that differ by a permutation of values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Symmetry {
    /// Once a search is large, and only if that pays. `:[symmetry reduce]` makes this [`Symmetry::On`].
    #[default]
    Auto,
    /// From the start. The result says why, if there is none.
    On,
    /// Never.
    Off,
}

/// Hashes two words into one. It is used only for guesses, and for keys that are checked to be distinct.
#[inline(always)]
fn mix(first: u64, second: u64) -> u64 {
    let product = u128::from(first ^ 0x9E37_79B9_7F4A_7C15) * u128::from(second ^ 0xD1B5_4A32_D192_ED03);
    product as u64 ^ (product >> 64) as u64
}
