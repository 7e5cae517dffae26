//! Where work runs: away from the interpreter, which stays free and watches for Ctrl-C.
//!
//! Each long call borrows a pool to itself, so that interrupting it harms no other. Rayon's global
//! pool is never started, as it would not survive a fork.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use mendov::Interrupt;
use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Multiply-adds, roughly, that take under a millisecond. Waking a thread would be a large share.
const SMALL: usize = 1 << 22;
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// How long an interrupted pipeline has to tidy up, before it is left to do so on its own.
const GRACE: Duration = Duration::from_secs(1);

/// Zero until set or first read.
static THREADS: AtomicUsize = AtomicUsize::new(0);
static IDLE: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

thread_local! {
    static LOCAL_THREADS: Cell<usize> = const { Cell::new(0) };
}

#[pyfunction]
pub fn set_threads(count: usize) {
    THREADS.store(count, Relaxed);
}

/// For the calling thread alone; zero withdraws it. Returns the former value.
#[pyfunction]
pub fn set_local_threads(count: usize) -> usize {
    LOCAL_THREADS.replace(count)
}

#[pyfunction]
pub fn get_threads() -> usize {
    if THREADS.load(Relaxed) == 0 {
        let limit = std::env::var("RAYON_NUM_THREADS").ok().and_then(|text| text.parse().ok());
        set_threads(limit.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from));
    }
    Some(LOCAL_THREADS.get()).filter(|&count| count > 0).unwrap_or_else(|| THREADS.load(Relaxed))
}

fn no_threads(cause: rayon::ThreadPoolBuildError) -> PyErr {
    PyOSError::new_err(format!("cannot start the threads: {cause}; lower mendov.set_threads"))
}

/// Runs `work`, and makes an exception of a panic or an interrupt.
fn guarded<T>(work: impl FnOnce() -> T) -> PyResult<T> {
    let outcome = catch_unwind(AssertUnwindSafe(|| Interrupt::catch(work))).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        PyRuntimeError::new_err(format!("a bug in mendov: {}", text.unwrap_or("it panicked")))
    })?;
    outcome.ok_or_else(|| PyRuntimeError::new_err("interrupted"))
}

struct Pool {
    threads: ThreadPool,
    interrupt: Interrupt,
    process: u32,
}

impl Pool {
    fn borrow() -> PyResult<Self> {
        let (count, process) = (get_threads(), std::process::id());
        let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        // A fork leaves the threads behind, perhaps with their locks held.
        idle.extract_if(.., |pool| pool.process != process).for_each(std::mem::forget);
        idle.retain(|pool| pool.threads.current_num_threads() == count);
        if let Some(pool) = idle.pop() {
            return Ok(pool);
        }
        let interrupt = Interrupt::default();
        let obeyed = interrupt.clone();
        let builder = ThreadPoolBuilder::new().num_threads(count).stack_size(8 << 20);
        Ok(Self {
            threads: builder.start_handler(move |_| obeyed.obey()).build().map_err(no_threads)?,
            interrupt,
            process,
        })
    }

    /// Waits for the work's result. A signal handler that raises interrupts it.
    fn watch<T: Send>(&self, py: Python<'_>, mut result: Receiver<T>) -> PyResult<T> {
        let mut wait = |time| {
            let result = &mut result;
            py.detach(move || result.recv_timeout(time))
        };
        loop {
            match wait(LOOK_EVERY) {
                Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| {
                    self.interrupt.raise();
                    drop(wait(GRACE));
                })?,
                outcome => return outcome.map_err(|_| PyRuntimeError::new_err("the work was lost")),
            }
        }
    }

    fn give_back(self) {
        IDLE.lock().unwrap_or_else(PoisonError::into_inner).push(self);
    }
}

/// Runs `work` on the calling thread alone, which keeps the interpreter.
pub fn here<T>(work: impl FnOnce() -> T) -> PyResult<T> {
    if rayon::current_thread_index().is_none() {
        // From now on rayon counts this thread as a pool of one.
        std::mem::forget(
            ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().map_err(no_threads)?,
        );
    }
    guarded(work)
}

/// Runs `work`, which takes about `cost` multiply-adds and may borrow arrays.
pub fn compute<T: Send>(py: Python<'_>, cost: usize, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    if cost < SMALL {
        return here(work);
    }
    let (pool, (send, result)) = (Pool::borrow()?, channel());
    let outcome = pool.threads.in_place_scope(|scope| {
        scope.spawn(move |_| drop(send.send(guarded(work))));
        pool.watch(py, result)
    })?;
    pool.give_back();
    outcome
}

/// Runs `work`, which may wait on a file for ever and so borrows nothing.
pub fn launch<T: Send + 'static>(py: Python<'_>, work: impl FnOnce() -> T + Send + 'static) -> PyResult<T> {
    let (pool, (send, result)) = (Pool::borrow()?, channel());
    pool.threads.spawn(move || drop(send.send(guarded(work))));
    let outcome = pool.watch(py, result)?;
    pool.give_back();
    outcome
}
