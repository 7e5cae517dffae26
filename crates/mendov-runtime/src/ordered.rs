//! A parallel map whose results are consumed in index order, with bounded memory.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

thread_local! {
    /// Whether this thread shares the jobs of a map or pipeline with others.
    static IS_IN_JOB: Cell<bool> = const { Cell::new(false) };
}

/// How many of rayon's threads the caller may use: one from within a job that others wait for.
pub fn free_threads() -> usize {
    if IS_IN_JOB.get() { 1 } else { rayon::current_num_threads() }
}

/// Marks the thread as in a job until it is dropped. It holds the state before.
struct InJob(bool);

impl Drop for InJob {
    fn drop(&mut self) {
        IS_IN_JOB.set(self.0);
    }
}

/// Runs `work(state, i)` for `i` in `0..jobs` on rayon's threads and hands each result to
/// `consume` in the order of `i`. Each thread makes one `state` with `init`.
///
/// At most two results more than there are threads exists at a time. The first error in index
/// order is returned, so the outcome does not depend on the number of threads. `work` and
/// `consume` must not call into rayon themselves: a waiting thread does not take other tasks.
/// A map or pipeline within them runs on their own thread.
///
/// ```
/// let mut squares = Vec::new();
/// mendov_runtime::ordered_map(4, || (), |_, i| Ok::<_, ()>(i * i), |x| Ok(squares.push(x))).unwrap();
/// assert_eq!(squares, [0, 1, 4, 9]);
/// ```
pub fn ordered_map<S, T: Send, E: Send>(
    jobs: usize,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, usize) -> Result<T, E> + Sync,
    consume: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let mut indices = 0..jobs;
    let threads = if jobs <= 1 { 1 } else { free_threads().min(jobs) };
    run(threads, 2, init, |_| Ok(indices.next()), work, consume)
}

/// Like [`ordered_map`] for jobs that `produce` makes one after another, as from a file, until it
/// returns None. Up to `waiting` more results than threads may exist at a time.
pub fn ordered_pipeline<S, J, T: Send, E: Send>(
    waiting: usize,
    init: impl Fn() -> S + Sync,
    produce: impl FnMut(&mut S) -> Result<Option<J>, E> + Send,
    work: impl Fn(&mut S, J) -> Result<T, E> + Sync,
    consume: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    run(free_threads(), waiting, init, produce, work, consume)
}

fn run<S, J, T: Send, E: Send>(
    threads: usize,
    waiting: usize,
    init: impl Fn() -> S + Sync,
    produce: impl FnMut(&mut S) -> Result<Option<J>, E> + Send,
    work: impl Fn(&mut S, J) -> Result<T, E> + Sync,
    consume: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    // Freeing a large block teaches glibc to keep that much, not to return and refault each job's result.
    static TAUGHT: std::sync::Once = std::sync::Once::new();
    TAUGHT.call_once(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(4 << 20))));
    let queue = Queue { started: 0, consumed: 0, ended: false, ready: BTreeMap::new(), error: None };
    let line = Line { queue: Mutex::new(queue), moved: Condvar::new(), window: threads + waiting };
    let (produce, consume) = (Mutex::new(produce), Mutex::new(consume));
    let serve = || {
        let _guard = StopOnPanic(&line);
        let _in_job = InJob(IS_IN_JOB.replace(IS_IN_JOB.get() || threads > 1));
        let mut state = None;
        while !lock(&line.queue).ended {
            crate::check_interrupt();
            let state = state.get_or_insert_with(&init);
            // Holding the producer while claiming a number keeps numbers in the order of the jobs.
            let mut produce = lock(&produce);
            let Some(i) = line.claim() else { return };
            let job = produce(state).transpose();
            lock(&line.queue).ended |= !matches!(job, Some(Ok(_)));
            drop(produce);
            if let Some(job) = job {
                line.deliver(i, job.and_then(|job| work(state, job)), |value| lock(&consume)(value));
            }
        }
    };
    if threads == 1 {
        serve();
    } else {
        rayon::scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| serve()));
            serve();
        });
    }
    lock(&line.queue).error.take().map_or(Ok(()), Err)
}

struct Queue<T, E> {
    started: usize,
    consumed: usize,
    /// No further job is started.
    ended: bool,
    ready: BTreeMap<usize, Result<T, E>>,
    error: Option<E>,
}

struct Line<T, E> {
    queue: Mutex<Queue<T, E>>,
    moved: Condvar,
    window: usize,
}

impl<T, E> Line<T, E> {
    fn claim(&self) -> Option<usize> {
        let full = |q: &mut Queue<T, E>| !q.ended && q.started >= q.consumed + self.window;
        let mut queue =
            self.moved.wait_while(lock(&self.queue), full).unwrap_or_else(PoisonError::into_inner);
        (!queue.ended).then(|| {
            queue.started += 1;
            queue.started - 1
        })
    }

    /// Only the thread that removes the oldest result consumes, so no two consume at once.
    fn deliver(&self, i: usize, result: Result<T, E>, consume: impl Fn(T) -> Result<(), E>) {
        let mut queue = lock(&self.queue);
        queue.ready.insert(i, result);
        loop {
            let oldest = queue.consumed;
            let Some(result) = queue.ready.remove(&oldest) else { return };
            drop(queue);
            let outcome = result.and_then(&consume);
            queue = lock(&self.queue);
            match outcome {
                Ok(()) => queue.consumed += 1,
                Err(error) => (queue.ended, queue.error) = (true, Some(error)),
            }
            self.moved.notify_all();
        }
    }
}

/// Releases the other threads, which would wait for ever on a job that panicked.
struct StopOnPanic<'a, T, E>(&'a Line<T, E>);

impl<T, E> Drop for StopOnPanic<'_, T, E> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(&self.0.queue).ended = true;
            self.0.moved.notify_all();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_and_first_error_hold_on_many_threads() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(7).build().unwrap();
        let mut seen = Vec::new();
        let work = |_: &mut (), i: usize| if i % 300 == 299 { Err(i) } else { Ok(i) };
        let keep = |i| {
            seen.push(i);
            Ok(())
        };
        assert_eq!(pool.install(|| ordered_map(1000, || (), work, keep)), Err(299));
        assert_eq!(seen, (0..299).collect::<Vec<_>>());
    }

    #[test]
    fn a_map_within_a_producer_stays_on_its_thread() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let mut jobs = 0..50;
        let produce = |(): &mut ()| {
            let own = std::thread::current().id();
            let is_own = |(): &mut (), _| if std::thread::current().id() == own { Ok(()) } else { Err(()) };
            ordered_map(100, || (), is_own, Ok).map(|()| jobs.next())
        };
        pool.install(|| {
            assert_eq!(ordered_pipeline(2, || (), produce, |(), _| Ok(()), Ok), Ok(()));
            assert_eq!(free_threads(), 3);
        });
    }
}
