//! Spreads numbered items of work over a pool of threads.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// Fewer items are done before a second thread would have woken.
const ITEMS_PER_THREAD: usize = 2;

/// The calling thread and a pool of others. Most checks are small, so the pool starts only when it is first needed.
#[derive(Debug)]
pub struct Threads {
    pub count: usize,
    pool: OnceLock<Option<ThreadPool>>,
}

impl Threads {
    pub fn new(count: usize) -> Threads {
        Threads { count: count.max(1), pool: OnceLock::new() }
    }

    /// Has `workers` call `work` on each of `0..count` between them, each on its own thread, and then `finish`.
    pub fn share<T: Send, E: Send>(
        &self,
        workers: &mut [T],
        count: usize,
        work: impl Fn(&mut T, usize) -> Result<(), E> + Sync,
        finish: impl Fn(&mut T) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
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
        let mut results: Vec<_> = others.iter().map(|_| Ok(())).collect();
        let result = pool.in_place_scope(|scope| {
            others.iter_mut().zip(&mut results).for_each(|(worker, result)| scope.spawn(|_| *result = run(worker)));
            run(&mut own[0])
        });
        results.into_iter().fold(result, Result::and)
    }

    /// What `work` makes of each item, in order, or else the error of the first that fails. Each thread has one of the
    /// `buffers`, to which more are added if need be.
    pub fn map<B: Default + Send, I: Sync, R: Send, E: Send>(
        &self,
        buffers: &mut Vec<B>,
        items: &[I],
        work: impl Fn(&mut B, &I) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        buffers.resize_with(buffers.len().max(self.count.min(items.len())).max(1), B::default);
        if self.count == 1 || items.len() < 2 * ITEMS_PER_THREAD {
            return items.iter().map(|item| work(&mut buffers[0], item)).collect();
        }
        let mut workers: Vec<_> = buffers.iter_mut().take(self.count).map(|buffer| (buffer, Vec::new())).collect();
        let keep = |(buffer, results): &mut (&mut B, Vec<_>), item: usize| {
            let result = work(buffer, &items[item]);
            let goes_on = if result.is_ok() { Ok(()) } else { Err(()) };
            results.push((item, result));
            goes_on
        };
        // Items are taken in order, so all those before one that fails are finished.
        let _ = self.share(&mut workers, items.len(), keep, |_| Ok(()));
        let mut results: Vec<_> = workers.into_iter().flat_map(|(_, results)| results).collect();
        results.sort_unstable_by_key(|(item, _)| *item);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
