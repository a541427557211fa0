//! Spreads numbered items of work over threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::eval::Result;

/// Fewer items are done before a second thread would have started.
const ITEMS_PER_THREAD: usize = 2;

/// Has `workers` call `work` on each of `0..count` between them, each on its own thread, and then `finish`.
pub fn share<T: Send>(
    workers: &mut [T],
    count: usize,
    work: impl Fn(&mut T, usize) -> Result<()> + Sync,
    finish: impl Fn(&mut T) -> Result<()> + Sync,
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let run = |worker: &mut T| {
        let mut items = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&item| item < count);
        let result = items.try_for_each(|item| work(worker, item)).and_then(|()| finish(worker));
        result.inspect_err(|_| next.store(count, Relaxed))
    };
    let threads = (count / ITEMS_PER_THREAD).clamp(1, workers.len());
    let (own, others) = workers[..threads].split_at_mut(1);
    if others.is_empty() {
        return run(&mut own[0]);
    }
    std::thread::scope(|scope| {
        // A thread that cannot be started leaves its share to the others.
        let spawn = |worker| std::thread::Builder::new().spawn_scoped(scope, || run(worker)).ok();
        let handles: Vec<_> = others.iter_mut().filter_map(spawn).collect();
        let result = run(&mut own[0]);
        handles
            .into_iter()
            .map(|handle| handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .fold(result, Result::and)
    })
}
