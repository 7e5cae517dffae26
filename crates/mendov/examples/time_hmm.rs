//! Times the four core calls of the Rust library on one thread, for `benchmarks/hmm.py`.
//!
//! ```text
//! cargo run --release --example time_hmm -- MODEL SEQS [CALL]
//! ```

use std::hint::black_box;
use std::time::Instant;

use mendov::files::{Source, read_model};
use mendov::hmm::{Engine, Error, Functions};
use mendov::seq::{Layouts, Sequences};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [model, sequences, only @ ..] = &arguments[..] else {
        return Err("usage: time_hmm MODEL SEQS [CALL]".into());
    };
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let model = read_model(model)?;
    let mut records = Sequences::new(model.alphabet());
    Source::file(sequences).open(model.alphabet(), Layouts::Any)?.read_batch(&mut records, usize::MAX)?;

    let states = Functions::states(model.owners().len());
    let run = |call: &str| -> Result<(), Error> {
        let letters = model.letters(records.iter())?;
        let engine = Engine::new(model.graph(), &letters)?;
        match call {
            "likelihood" => drop(black_box(engine.log_likelihoods())),
            "viterbi" => drop(black_box(engine.viterbi()?)),
            // Every state's posterior is computed, but not kept: at 256 states that is 20 GB.
            "posterior" => engine.stream_posterior(
                &states,
                |block| black_box(block.values).len(),
                |_| Ok::<_, Error>(()),
            )?,
            _ => drop(black_box(engine.expected_counts()?)),
        }
        Ok(())
    };
    for call in ["likelihood", "viterbi", "posterior", "step"]
        .into_iter()
        .filter(|call| only.iter().all(|only| only == call))
    {
        let (started, mut best) = (Instant::now(), f64::MAX);
        while started.elapsed().as_secs_f64() < 0.25 {
            let once = Instant::now();
            run(call)?;
            best = best.min(once.elapsed().as_secs_f64());
        }
        println!("{call}\t{best}");
    }
    Ok(())
}
