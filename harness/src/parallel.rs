//! Building on every core. Nothing here runs while times are taken.

use std::{panic, sync::LazyLock, thread};

use rayon::{
    ThreadPool, ThreadPoolBuilder,
    iter::{ParallelBridge, ParallelIterator},
};

/// Apart from rayon's global pool, all of whose threads may be waiting for the cache entry that these jobs fill.
static BUILD_STEPS: LazyLock<ThreadPool> = LazyLock::new(new_pool);

/// `work` applied to each item, on as many threads as there are cores. Results keep the items' order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    // The bridge hands items out in order, where splitting would give one thread all of the first half.
    let mut results: Vec<(usize, R)> =
        items.iter().enumerate().par_bridge().map(|(index, item)| (index, work(item))).collect();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// The same for the steps of one build, whose cache entry the caller has locked. `work` must lock none itself.
///
/// All builds share one pool for their steps, so that nesting does not multiply the number of compilers.
#[doc(hidden)]
pub fn steps_in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    // One of rayon's own threads would take up another build while it waited, and that may want the same lock.
    thread::scope(|scope| scope.spawn(|| BUILD_STEPS.install(|| in_parallel(items, &work))).join())
        .unwrap_or_else(|panic| panic::resume_unwind(panic))
}

/// Runs both at once. `waiting` mostly waits, as for a download, so it gets threads of its own and takes none from
/// `working`.
pub(crate) fn overlapped<A: Send, B>(
    waiting: impl FnOnce() -> A + Send,
    working: impl FnOnce() -> B,
) -> (A, B) {
    thread::scope(|scope| {
        let waiter = scope.spawn(|| new_pool().install(waiting));
        let worked = working();
        (waiter.join().unwrap_or_else(|panic| panic::resume_unwind(panic)), worked)
    })
}

fn new_pool() -> ThreadPool {
    ThreadPoolBuilder::new().build().expect("this process can start threads")
}

#[cfg(test)]
mod tests {
    use std::{collections::HashSet, sync::Mutex};

    use super::*;

    #[test]
    fn builds_that_share_a_lock_finish_and_share_their_steps_threads() {
        let lock = Mutex::new(());
        let threads = in_parallel(&[(); 50], |()| {
            let _held = lock.lock().unwrap();
            steps_in_parallel(&[(); 20], |()| thread::current().id())
        });
        assert!(threads.concat().into_iter().collect::<HashSet<_>>().len() <= rayon::current_num_threads());
    }
}
