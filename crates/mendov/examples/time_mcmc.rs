//! Times the diagnostics in memory on one thread, for `benchmarks/mcmc.py`.
//!
//! Usage: `time_mcmc DRAWS CHAINS PARAMETERS`, where DRAWS holds little-endian `f64` by chain, draw
//! and parameter. It prints the best of three times in seconds.

use std::time::Instant;

use mendov::mcmc::Draws;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, chains, parameters] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: time_mcmc DRAWS CHAINS PARAMETERS".into());
    };
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let bytes = std::fs::read(path)?;
    let numbers = |chain: &[u8]| chain.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
    let chains = bytes.chunks(bytes.len() / chains.parse::<usize>()?).map(numbers).collect();
    let draws = Draws::new(parameters.parse()?, chains)?;
    let once = |_| {
        let started = Instant::now();
        std::hint::black_box(draws.summaries());
        started.elapsed().as_secs_f64()
    };
    println!("{}", (0..3).map(once).fold(f64::INFINITY, f64::min));
    Ok(())
}
