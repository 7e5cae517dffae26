//! Stopping a computation from outside, as Ctrl-C in a notebook must, without ending the process.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Until an interrupt is raised somewhere, a check costs one load.
static EVER_RAISED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static OBEYED: OnceCell<Interrupt> = const { OnceCell::new() };
}

/// A switch that makes the threads that obey it unwind at their next [`check_interrupt`].
///
/// Unwinding needs no error type in every algorithm, and removes unfinished files on its way.
///
/// ```
/// use mendov_runtime::{Interrupt, check_interrupt};
///
/// let interrupt = Interrupt::default();
/// interrupt.obey();
/// assert_eq!(Interrupt::catch(|| check_interrupt()), Some(()));
/// interrupt.raise();
/// assert_eq!(Interrupt::catch(|| check_interrupt()), None);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

struct Interrupted;

impl Interrupt {
    /// Binds the calling thread to this switch for good. Call it as a pool starts each thread.
    pub fn obey(&self) {
        OBEYED.with(|obeyed| drop(obeyed.set(self.clone())));
    }

    /// Stops the work, and any later work of the same threads.
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
        EVER_RAISED.store(true, Relaxed);
    }

    /// The result of `work`, or None if it was interrupted. Panics pass through.
    pub fn catch<T>(work: impl FnOnce() -> T) -> Option<T> {
        match catch_unwind(AssertUnwindSafe(work)) {
            Err(payload) if !payload.is::<Interrupted>() => resume_unwind(payload),
            outcome => outcome.ok(),
        }
    }
}

/// Unwinds if this thread's [`Interrupt`] was raised. Any loop that can run for a second calls it.
#[inline]
pub fn check_interrupt() {
    #[cold]
    fn look() {
        if OBEYED.with(|obeyed| obeyed.get().is_some_and(|interrupt| interrupt.0.load(Relaxed))) {
            resume_unwind(Box::new(Interrupted));
        }
    }
    if EVER_RAISED.load(Relaxed) {
        look();
    }
}
