//! Spreads numbered items of work over a pool of threads.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;

/// Fewer items are done before a second thread would have woken.
const ITEMS_PER_THREAD: usize = 2;

/// The calling thread and a pool of others. Most checks are small, so the pool starts only when it is first needed.
pub struct Threads {
    pub count: usize,
    pool: OnceLock<Option<ThreadPool>>,
}

impl Threads {
    pub fn new(count: usize) -> Threads {
        Threads { count: count.max(1), pool: OnceLock::new() }
    }

    /// Has `workers` call `work` on each of `0..count` between them, each on its own thread, and then `finish`.
    pub fn share<T: Send>(
        &self,
        workers: &mut [T],
        count: usize,
        work: impl Fn(&mut T, usize) -> Result<()> + Sync,
        finish: impl Fn(&mut T) -> Result<()> + Sync,
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let run = &|worker: &mut T| {
            let mut items = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&item| item < count);
            let result = items.try_for_each(|item| work(worker, item)).and_then(|()| finish(worker));
            result.inspect_err(|_| next.store(count, Relaxed))
        };
        let threads = (count / ITEMS_PER_THREAD).clamp(1, workers.len());
        let (own, others) = workers[..threads].split_at_mut(1);
        // If the pool cannot be started, the calling thread does it all.
        let start = || ThreadPoolBuilder::new().num_threads(self.count - 1).build().ok();
        let Some(pool) = (threads > 1).then(|| self.pool.get_or_init(start).as_ref()).flatten() else {
            return run(&mut own[0]);
        };
        let mut results = vec![Ok(()); others.len()];
        let result = pool.in_place_scope(|scope| {
            others.iter_mut().zip(&mut results).for_each(|(worker, result)| scope.spawn(|_| *result = run(worker)));
            run(&mut own[0])
        });
        results.into_iter().fold(result, Result::and)
    }
}
