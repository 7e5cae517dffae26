//! A progress bar, on a terminal and only for runs that take a while.

use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::flags::Common;

/// Clears itself when dropped.
pub struct Bar(Option<(Sender<()>, JoinHandle<()>)>);

impl Bar {
    pub fn show(common: &Common) -> Self {
        // Rows that scroll past on the same terminal would tear the bar.
        let shares_terminal = common.output.as_os_str() == "-" && std::io::stdout().is_terminal();
        if common.quiet || shares_terminal || !std::io::stderr().is_terminal() {
            return Self(None);
        }
        let (meter, (stop, stopped)) = (common.meter.clone(), channel());
        let watch = move || {
            let bar = ProgressBar::no_length();
            while stopped.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout) {
                let (done, total) = meter.reading();
                let template = if total.is_some() {
                    "{elapsed:>4} [{wide_bar}] {percent:>3}%"
                } else {
                    "{elapsed:>4} {spinner} {decimal_bytes}"
                };
                bar.set_style(
                    ProgressStyle::with_template(template).expect("a valid template").progress_chars("=> "),
                );
                bar.update(|state| {
                    state.set_len(total.unwrap_or(u64::MAX));
                    state.set_pos(done);
                });
            }
            bar.finish_and_clear();
        };
        Self(std::thread::Builder::new().spawn(watch).ok().map(|thread| (stop, thread)))
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
