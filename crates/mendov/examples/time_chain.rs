//! Jobs for `benchmarks/chains.py`.
//!
//! `stationary CHAIN` prints the best seconds of a solve in memory. `read FASTA` only reads.

use std::time::Instant;

use mendov::files::Source;
use mendov::files::chain::read_chain;
use mendov::seq::{Alphabet, Layouts};
use mendov::{Error, Result};

fn best(mut job: impl FnMut() -> Result<()>) -> Result<f64> {
    (0..3).try_fold(f64::INFINITY, |best, _| {
        let started = Instant::now();
        job().map(|()| best.min(started.elapsed().as_secs_f64()))
    })
}

fn main() -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().map_err(Error::new)?;
    let seconds = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [job, path] if job == "stationary" => {
            let chain = read_chain(path)?;
            best(|| chain.stationary(&chain.classes(), 0).map(drop))?
        }
        [job, path] if job == "read" => {
            return Source::file(path).open(&Alphabet::dna(), Layouts::Any)?.for_each_packed(|_, _| Ok(()));
        }
        _ => return Err(Error::usage("give `stationary CHAIN` or `read FASTA`")),
    };
    println!("{seconds}");
    Ok(())
}
