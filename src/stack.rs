//! Room on the stack for recursions that are as deep as a script or a search is long.

/// Runs one step of such a recursion, on a new stack if this one is nearly full.
#[inline]
pub fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, step)
}
