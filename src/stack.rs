//! Room on the stack for recursions that are as deep as a script or a search is long.

/// For a thread on which scripts are loaded and checked. This much makes it rare to grow, and costs only address space.
pub const THREAD_STACK_BYTES: usize = 64 << 20;

/// Runs one step of such a recursion, on a new stack if this one is nearly full.
///
/// The margin covers the two dozen levels that the evaluator descends between calls. New stacks are large, since each
/// costs a system call.
#[inline]
pub fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 16 << 20, step)
}
