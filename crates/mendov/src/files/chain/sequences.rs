//! Scoring sequences with chains, and drawing them.

use std::path::{Path, PathBuf};

use mendov_chain::Predictor;
use mendov_io::{Error, Result};
use mendov_prob::random::{cumulative, draw, stream};
use mendov_seq::Sequences;
use rayon::prelude::*;

use super::read_predictor;
use super::solve::start_of;
use crate::files::comparison::Comparison;
use crate::files::drawn::Drawn;
use crate::files::{Destination, Report, Source, counted};

/// Writes `id model length log_likelihood`, and for several chains `posterior log_odds_bits`.
///
/// Every chain is scored on the same letters: those with a full context at the highest order.
pub fn score(chains: &[PathBuf], priors: &[f64], source: &Source, output: &Path) -> Result<Report> {
    let inputs: Vec<&Path> = source.paths().chain(chains.iter().map(PathBuf::as_path)).collect();
    let mut table = Destination::file(output).table(&inputs)?;
    let predictors: Vec<Predictor> = chains.iter().map(read_predictor).collect::<Result<_>>()?;
    let comparison =
        Comparison::new(chains, &predictors.iter().map(Predictor::alphabet).collect::<Vec<_>>(), priors)?
            .with_odds();
    let context = predictors.iter().map(Predictor::order).max().unwrap_or(0);
    let scorers: Vec<_> = predictors.iter().map(|predictor| predictor.scorer(context)).collect();
    let mut reader = source.open_states(Some(predictors[0].alphabet()))?;
    let (mut batch, mut records) = (Sequences::new(reader.alphabet()), 0);
    while reader.read_batch(&mut batch, 1 << 23)? {
        let scores: Vec<Vec<f64>> = scorers
            .par_iter()
            .map(|scorer| (0..batch.len()).into_par_iter().map(|index| scorer(batch.get(index))).collect())
            .collect();
        comparison.write(&mut table.output, &batch, records, &scores)?;
        records += batch.len();
    }
    table.finish()?;
    Ok(Report::of(format!("scored {}", counted(records, "record")), &reader))
}

/// A run of `mendov chain sample`.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The chain file.
    pub chain: PathBuf,
    /// As for [`step`](super::step). None starts in the long-run shares from an even start.
    pub start: Option<String>,
    /// States in each sequence, the start included.
    pub length: usize,
    /// How many sequences; they are named 1, 2, ….
    pub count: usize,
    /// Seeds them.
    pub seed: u64,
    /// FASTA for DNA and protein, and otherwise one sequence a line.
    pub output: PathBuf,
}

impl Sample {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        const PIECE: usize = 1 << 16;
        mendov_io::check_paths(&[&self.chain], &[&self.output])?;
        let predictor = read_predictor(&self.chain)?;
        let mut drawn = Drawn::create(&self.output, predictor.alphabet(), self.length <= 1)?;
        let chain = predictor.chain()?;
        let start = match &self.start {
            // As letters of a sequence, names have _ for a space.
            Some(start) => start_of(&chain, start).or_else(|_| start_of(&chain, &start.replace(' ', "_")))?,
            None => chain
                .limit(&chain.classes(), &start_of(&chain, "uniform")?)
                .map_err(|error| Error::new(format_args!("{error}; give --start")))?
                .to_f64(),
        };
        let (sums, sampler) = (cumulative(start), predictor.sampler());
        for record in 1..=self.count {
            let mut rng = stream(self.seed, record as u64);
            let mut letters = sampler(draw(&sums, &mut rng), rng).take(self.length);
            drawn.record(|drawn| {
                (0..self.length.div_ceil(PIECE))
                    .try_for_each(|_| drawn.write(&letters.by_ref().take(PIECE).collect::<Vec<_>>()))
            })?;
        }
        drawn.finish(None)
    }
}
