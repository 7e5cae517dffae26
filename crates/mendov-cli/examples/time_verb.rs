//! Prints the best seconds of a verb's library pipeline on one thread, for `benchmarks/everything.py`.
//!
//! ```text
//! cargo run --release --example time_verb -- RUNS AREA VERB ARGUMENTS… -o /dev/null
//! ```

use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runs: usize = std::env::args().nth(1).ok_or("usage: time_verb RUNS AREA VERB ARGUMENTS…")?.parse()?;
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let mut best = f64::INFINITY;
    for _ in 0..runs {
        let started = Instant::now();
        mendov_cli::run(std::env::args_os().skip(2))?;
        best = best.min(started.elapsed().as_secs_f64());
    }
    println!("{best}");
    Ok(())
}
