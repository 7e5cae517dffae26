//! A step in the middle of parallel jobs that they take one after another.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

/// A value that is handed from each job to the next.
///
/// A job waits for the one before it, so legs must go to running threads in their order, as from the
/// `produce` of [`ordered_pipeline`](crate::ordered_pipeline).
///
/// ```
/// let mut relay = mendov_runtime::Relay::new(String::new());
/// let (first, second) = (relay.next_leg(), relay.next_leg());
/// let later = std::thread::spawn(|| second.run(|text| format!("{text}b")));
/// first.run(|text| text.push('a'));
/// assert_eq!(later.join().unwrap().unwrap(), "ab");
/// ```
pub struct Relay<T>(Receiver<T>);

/// One job's turn with the value of a [`Relay`].
pub struct Leg<T> {
    before: Receiver<T>,
    after: SyncSender<T>,
}

impl<T> Relay<T> {
    /// The first leg gets `value`.
    pub fn new(value: T) -> Self {
        let (start, first) = sync_channel(1);
        drop(start.send(value));
        Self(first)
    }

    /// The turn after all that were given out so far.
    pub fn next_leg(&mut self) -> Leg<T> {
        let (after, next) = sync_channel(1);
        Leg { before: std::mem::replace(&mut self.0, next), after }
    }
}

impl<T> Leg<T> {
    /// Waits for the value, and passes it on after `step`. None if an earlier job failed before its turn.
    pub fn run<R>(self, step: impl FnOnce(&mut T) -> R) -> Option<R> {
        let mut value = self.before.recv().ok()?;
        let result = step(&mut value);
        drop(self.after.send(value));
        Some(result)
    }
}
