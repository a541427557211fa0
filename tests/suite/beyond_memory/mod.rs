//! Searches on disk and on several processes. Every process is on the loopback address.

#[cfg(unix)]
mod disk;
mod random;
#[cfg(unix)]
mod workers;

/// Ten to the power of N states, in wide levels.
const COUNTERS: &str = "N = 5
channel up : {0..N-1}
C(i, n) = up.i -> C(i, (n + 1) % 10) [] n == 0 & at.i -> C(i, n)
channel at : {0..N-1}
assert ||| i : {0..N-1} @ C(i, 0) :[deadlock free [F]]
";

/// The options that make a check list every state.
const EXPLICIT: &str = "--engine discrete --symmetry off --threads 1";
