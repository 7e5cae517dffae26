//! Leaving no temporary file behind when the run is stopped.

use std::io::IsTerminal;

use mendov::io::discard_unfinished_outputs;
use mendov::{Error, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// Whether the caller asked for a hang-up to be ignored, as nohup does. Only Linux tells; elsewhere a
/// run without a terminal is taken to be such a one.
fn ignores_hang_up() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.map_or_else(|| !std::io::stderr().is_terminal(), |mask| mask >> (SIGHUP - 1) & 1 == 1)
}

/// A shell stops its loop or script only if the command died of the signal. The first process of a
/// container cannot, and exits with the code that a shell would show.
fn die_of(signal: i32) -> i32 {
    if std::process::id() != 1 {
        let _ = emulate_default_handler(signal);
    }
    128 + signal
}

pub fn watch() -> Result<()> {
    let hang_up = (!ignores_hang_up()).then_some(SIGHUP);
    let start = || {
        let mut signals = Signals::new([SIGINT, SIGQUIT, SIGTERM, SIGXFSZ].into_iter().chain(hang_up))?;
        // Once SIGXFSZ is caught, a write past the size limit fails like one to a full disk.
        std::thread::Builder::new().spawn(move || {
            signals
                .forever()
                .find(|&signal| signal != SIGXFSZ)
                .map(|signal| discard_unfinished_outputs(|| die_of(signal)))
        })
    };
    start().map(drop).map_err(|cause| Error::io("cannot watch for signals", &cause))
}
