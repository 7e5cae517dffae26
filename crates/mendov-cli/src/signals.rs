//! Leaving no temporary file behind when the run is stopped.

use std::io::IsTerminal;

use mendov::io::discard_unfinished_outputs;
use mendov::{Error, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

pub fn watch() -> Result<()> {
    // Under nohup there is no terminal, and a hang-up must stay ignored.
    let hang_up = std::io::stderr().is_terminal().then_some(SIGHUP);
    let start = || {
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hang_up))?;
        // Once SIGXFSZ is caught, a write past the size limit fails like one to a full disk.
        std::thread::Builder::new().spawn(move || {
            signals
                .forever()
                .find(|&signal| signal != SIGXFSZ)
                .map(|signal| discard_unfinished_outputs(128 + signal))
        })
    };
    start().map(drop).map_err(|cause| Error::io("cannot watch for signals", &cause))
}
