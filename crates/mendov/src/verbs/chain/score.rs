//! Log-likelihoods, and the comparison of chains.

use mendov_chain::Predictor;
use mendov_io::{Result, Sink};
use mendov_seq::Sequences;
use rayon::prelude::*;

use crate::verbs::comparison::Comparison;
use crate::verbs::{Likelihood, Named, Prior, Processed, Report, Source};

/// Scores every chain on the same letters: those with a full context at the highest order.
pub fn run(
    chains: &[Named<Predictor>],
    source: &Source,
    prior: Option<&Prior>,
    rows: &mut Sink<Likelihood>,
) -> Result<Report<Processed>> {
    let comparison = Comparison::new(chains, Predictor::alphabet, prior, rows)?;
    let context = chains.iter().map(|chain| chain.value.order()).max().unwrap_or(0);
    let scorers: Vec<_> = chains.iter().map(|chain| chain.value.scorer(context)).collect();
    let mut reader = source.open_states(Some(chains[0].value.alphabet()))?;
    let (mut batch, mut scored) = (Sequences::new(reader.alphabet()), Processed::new("scored"));
    while reader.read_batch(&mut batch, 1 << 23)? {
        let scores: Vec<Vec<f64>> = scorers
            .par_iter()
            .map(|scorer| (0..batch.len()).into_par_iter().map(|index| scorer(batch.get(index))).collect())
            .collect();
        comparison.write(rows, |index| (batch.id(index), batch.get(index).len()), &scores)?;
        scored.add(&batch);
    }
    Ok(Report::of(scored, &reader))
}
