//! Threads for the work on a finished chromosome.
//!
//! A chromosome ends in the middle of a scan, whose threads must not call into their own pool: one that
//! waits there may take up a task of the scan that waits for it in turn. So they rest while these work.

use mendov_io::{Error, Result};
use mendov_runtime::check_interrupt;
use rayon::prelude::*;

/// Each thread does about this many tasks between two looks at the interrupt.
const TASKS_AT_ONCE: usize = 8;

pub(super) struct Workers(rayon::ThreadPool);

impl Workers {
    /// As many as the present pool has.
    pub fn new() -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
        pool.map(Self).map_err(Error::wrap)
    }

    /// The results of `tasks` tasks, in order.
    pub fn map<T: Send>(&self, tasks: usize, task: impl Fn(usize) -> T + Sync) -> Vec<T> {
        let at_once = TASKS_AT_ONCE * self.0.current_num_threads();
        let mut results = Vec::with_capacity(tasks);
        for first in (0..tasks).step_by(at_once) {
            check_interrupt();
            let some = first..tasks.min(first + at_once);
            let work = || self.0.install(|| some.into_par_iter().map(&task).collect::<Vec<_>>());
            // A thread of another pool would go on with that pool's tasks while it waits.
            let outcome = std::thread::scope(|scope| scope.spawn(work).join());
            results.extend(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    }
}
