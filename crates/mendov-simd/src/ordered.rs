//! A parallel map whose results are consumed in index order, with bounded memory.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Runs `work(state, i)` for `i` in `0..jobs` on rayon's threads and hands each result to
/// `consume` in the order of `i`. Each thread makes one `state` with `init`.
///
/// At most one result more than there are threads exists at a time. The first error in index
/// order is returned, so the outcome does not depend on the number of threads. `work` and
/// `consume` must not call into rayon themselves: a waiting thread does not take other tasks.
///
/// ```
/// let mut squares = Vec::new();
/// mendov_simd::ordered_map(4, || (), |_, i| Ok::<_, ()>(i * i), |x| Ok(squares.push(x))).unwrap();
/// assert_eq!(squares, [0, 1, 4, 9]);
/// ```
pub fn ordered_map<S, T: Send, E: Send>(
    jobs: usize,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, usize) -> Result<T, E> + Sync,
    mut consume: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let threads = if jobs <= 1 { jobs } else { rayon::current_num_threads().min(jobs) };
    if threads <= 1 {
        let mut state = None;
        return (0..jobs).try_for_each(|i| consume(work(state.get_or_insert_with(&init), i)?));
    }
    let line = Line {
        queue: Mutex::new(Queue { started: 0, consumed: 0, end: jobs, ready: BTreeMap::new(), error: None }),
        moved: Condvar::new(),
        window: threads + 1,
    };
    let consume = Mutex::new(consume);
    let serve = || {
        let _guard = StopOnPanic(&line);
        let mut state = None;
        while let Some(i) = line.claim() {
            let result = work(state.get_or_insert_with(&init), i);
            line.deliver(i, result, |value| lock(&consume)(value));
        }
    };
    rayon::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| serve());
        }
        serve();
    });
    lock(&line.queue).error.take().map_or(Ok(()), Err)
}

struct Queue<T, E> {
    started: usize,
    consumed: usize,
    /// No job from here on is started.
    end: usize,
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
        let full = |q: &mut Queue<T, E>| q.started < q.end && q.started >= q.consumed + self.window;
        let mut queue =
            self.moved.wait_while(lock(&self.queue), full).unwrap_or_else(PoisonError::into_inner);
        (queue.started < queue.end).then(|| {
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
                Err(error) => (queue.end, queue.error) = (0, Some(error)),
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
            lock(&self.0.queue).end = 0;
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
}
