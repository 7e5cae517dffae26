//! A model's hidden chain at a glance.

use std::path::Path;

use mendov_chain::{Chain, Sparse};
use mendov_hmm::State;
use mendov_io::{Number, Result};

use crate::files::chain::diagram;
use crate::files::{Destination, Report, counted, read_model};

/// Writes `state label start mean_stay stationary reachable`.
///
/// `stationary` is the long-run share of the letters. After an end, a new sequence starts.
pub fn show(path: &Path, destination: &Destination) -> Result<Report> {
    let mut table = destination.table(&[path])?;
    let model = read_model(path)?;
    let (states, restart) = (model.states(), model.states().len());
    let (mut matrix, mut start) = (Sparse::new(restart + 1), vec![0.0; restart + 1]);
    for state in states {
        let mut next = state.next.clone();
        next.sort_by_key(|entry| entry.0);
        matrix.push_row(next.into_iter().chain([(restart, state.end)]));
    }
    matrix.push_row(states.iter().map(|state| state.start).enumerate());
    let (distances, chain) = (matrix.distances([restart]), Chain::new(matrix, Vec::new())?);
    start[restart] = 1.0;
    let visits = chain.limit(&chain.classes(), &start)?.to_f64();
    let leaving = |index: usize| {
        chain.matrix().row(index).filter(|entry| entry.0 != index).map(|entry| entry.1).sum::<f64>().abs()
    };
    let letters = |(index, state): (usize, &State)| {
        if state.is_silent() {
            0.0
        } else {
            visits[index] * (1.0 + (state.min_duration - 1) as f64 * leaving(index))
        }
    };
    let mut shares: Vec<f64> = states.iter().enumerate().map(letters).collect();
    mendov_prob::normalise(&mut shares);
    table.header(["state", "label", "start", "mean_stay", "stationary", "reachable"])?;
    for (index, state) in states.iter().enumerate() {
        let stay =
            if state.is_silent() { 0.0 } else { (state.min_duration - 1) as f64 + 1.0 / leaving(index) };
        let [start, stay, share] = [state.start, stay, shares[index]].map(|value| Number(value).to_string());
        table.header([
            &*state.name,
            &state.label,
            &start,
            &stay,
            &share,
            if distances[index] == u32::MAX { "no" } else { "yes" },
        ])?;
    }
    let node = |index: usize| {
        (
            states[index].name.clone(),
            if states[index].is_silent() { "silent".into() } else { states[index].label.clone() },
        )
    };
    table.finish_with(|| {
        diagram(restart, node, chain.matrix().entries().filter(|edge| edge.0.max(edge.1) < restart))
    })?;
    let unreachable = distances[..restart].iter().filter(|&&distance| distance == u32::MAX).count();
    Ok(Report::new(format!(
        "{}, {}, order {}; {unreachable} unreachable",
        counted(restart, "state"),
        counted(model.labels().len(), "label"),
        model.order()
    )))
}
