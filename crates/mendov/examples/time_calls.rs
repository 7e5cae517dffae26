//! Times, on one thread, the library calls behind the Python package's array methods, for
//! `benchmarks/python.py`. Each line has a call's name and its best seconds.
//!
//! ```text
//! cargo run --release --example time_calls -- MODEL SEQUENCE
//! ```

use std::hint::black_box;
use std::time::Instant;

use mendov::files::{Source, read_model};
use mendov::hmm::{Engine, Functions, Likelihoods, Sampler};
use mendov::mcmc::{Chains, Field, Gibbs, Visiting};
use mendov::seq::{Layouts, Sequences};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn time<T>(name: &str, mut call: impl FnMut() -> Outcome<T>) -> Outcome {
    let mut best = f64::INFINITY;
    for _ in 0..3 {
        let started = Instant::now();
        black_box(call()?);
        best = best.min(started.elapsed().as_secs_f64());
    }
    println!("{name}\t{best}");
    Ok(())
}

fn main() -> Outcome {
    let [_, model, path] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: time_calls MODEL SEQUENCE".into());
    };
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let model = read_model(model)?;
    let read = || -> Outcome<_> {
        let mut records = Sequences::new(model.alphabet());
        Source::file(path).open(model.alphabet(), Layouts::Any)?.read_batch(&mut records, usize::MAX)?;
        Ok(records)
    };
    let records = read()?;
    time("read", read)?;
    time("log_likelihood of text", || Ok(model.log_likelihoods(read()?.iter())?))?;
    time("log_likelihood", || Ok(model.log_likelihoods(records.iter())?))?;
    time("viterbi", || Ok(model.viterbi(records.iter())?))?;
    time("posterior", || Ok(model.posterior(records.iter())?))?;
    let length = records.total_length();
    time("sample", || {
        Ok(Sampler::new(&model, Some(length))?.sample(&mut mendov::prob::random::stream(1, 1))?)
    })?;

    let (states, length) = (model.states().len(), length / 10);
    let row = |code: u32| model.states().iter().map(move |state| state.emit[code as usize].ln());
    let logs: Vec<f64> = records.get(0).iter().take(length).flat_map(row).collect();
    time("Inference", || {
        let data = Likelihoods::new(states, logs.clone(), &[length])?;
        let engine = Engine::new(model.graph(), &data)?;
        Ok((engine.viterbi()?, engine.posterior(&Functions::states(states))?, engine.expected_counts()?))
    })?;

    time("gibbs", || {
        let mut ring = Field::new(vec![3; 100])?;
        (0..100)
            .try_for_each(|site| ring.add_clique(&[site, (site + 1) % 100], |x| f64::from(x[0] != x[1])))?;
        let start = |_, _: &mut _| Gibbs::new(&ring, Visiting::Systematic, vec![0; 100]);
        Ok(Chains::default().run(start, |x| x.iter().map(|&value| value as f64).collect::<Vec<_>>())?.draws)
    })
}
