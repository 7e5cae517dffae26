//! The E step for a batch of sequences, in terms of the model's own parameters.

use super::{Batch, Method};
use crate::{Block, Counts, Emissions, Engine, Error, Functions, Labelled, Model};

/// Calls `run` with a batch's emissions, restricted by its labels if it has any.
pub(super) fn with_emissions<T>(
    model: &Model,
    batch: &Batch<'_>,
    run: impl FnOnce(&dyn Emissions, usize) -> Result<T, Error>,
) -> Result<T, Error> {
    let letters = model.letters(batch.sequences.iter().copied())?;
    let rows = letters.table().rows();
    match batch.labellings {
        Some(labellings) => run(&Labelled::new(&letters, model.state_labels(), labellings)?, rows),
        None => run(&letters, rows),
    }
}

/// Adds a batch's counts to `totals`, and each state's letters to `occupancy`. Returns the
/// objective: the log-likelihood, or for Viterbi training that of the best paths.
pub(super) fn count(
    model: &Model,
    batch: &Batch<'_>,
    method: Method,
    totals: &mut [f64],
    occupancy: &mut [f64],
) -> Result<f64, Error> {
    with_emissions(model, batch, |data, plain_rows| {
        let engine =
            Engine::new(if method == Method::Viterbi { model.best_routes() } else { model.graph() }, data)?;
        let counts = match method {
            Method::BaumWelch => engine.expected_counts()?,
            Method::Viterbi | Method::Posterior => along_paths(&engine, method)?,
        };
        model.add_transition_counts(&counts, totals);
        model.owners().iter().cycle().zip(&counts.rows).for_each(|(&state, uses)| occupancy[state] += uses);
        add_emission_counts(model, &counts.rows, plain_rows, totals);
        Ok(counts.log_likelihood)
    })
}

/// A table row with an ambiguous letter or a short context is a sum of several parameters. Its
/// uses are shared among them in proportion, which is again an exact E step.
fn add_emission_counts(model: &Model, rows: &[f64], plain_rows: usize, totals: &mut [f64]) {
    let (contexts, layout, letters) = (model.contexts(), model.layout(), model.alphabet().len());
    let count = contexts.count();
    for (row, uses) in rows
        .chunks_exact(model.owners().len())
        .enumerate()
        .filter(|(_, uses)| uses.iter().any(|&uses| uses > 0.0))
    {
        let (members, context) = (model.alphabet().members((row % plain_rows / count) as u32), row % count);
        if members.len() == letters {
            continue;
        }
        let length = (0..=contexts.order).find(|&length| contexts.first(length) <= context).unwrap_or(0);
        for (&state, &uses) in model.owners().iter().zip(uses).filter(|(_, uses)| **uses > 0.0) {
            let emit = &model.states()[state].emit;
            let own = emit.len() / letters;
            let full_contexts =
                ((context - contexts.first(length)) % own..own).step_by(contexts.of_length(length));
            let entries = full_contexts
                .flat_map(|full| members.iter().map(move |&letter| full * letters + letter as usize));
            let sum: f64 = entries.clone().map(|entry| emit[entry]).sum();
            entries.for_each(|entry| totals[layout.emit(state).start + entry] += uses * (emit[entry] / sum));
        }
    }
}

/// Counts along one decoded path for each sequence. A step of a posterior-decoded path that the
/// model forbids is not counted.
fn along_paths(engine: &Engine<'_>, method: Method) -> Result<Counts, Error> {
    let (graph, data, states) = (engine.graph, engine.data, engine.graph.states());
    let mut counts = engine.no_counts();
    let with_rows = |block: Block<'_, u16>| {
        let rows = engine.rows_of(&block, 1);
        (
            block.start == 0,
            block.start + rows.len() == data.length(block.sequence),
            block.values.to_vec(),
            rows,
        )
    };
    let mut previous = None;
    let add = |(starts, ends, path, rows): (bool, bool, Vec<u16>, Vec<u32>)| {
        if starts {
            counts.start[path[0] as usize] += 1.0;
            previous = None;
        }
        for (state, row) in path.iter().map(|&state| usize::from(state)).zip(rows) {
            if let Some(edge) = previous.replace(state).and_then(|from| graph.edge(from, state)) {
                counts.edges[edge] += 1.0;
            }
            counts.rows[row as usize * states + state] += 1.0;
        }
        counts.end[path[path.len() - 1] as usize] += f64::from(ends);
        Ok::<_, Error>(())
    };
    let scores = if method == Method::Viterbi {
        engine.stream_viterbi(true, with_rows, add)?
    } else {
        engine.stream_posterior_decoding(&Functions::states(states), with_rows, add)?;
        engine.log_likelihoods()
    };
    counts.log_likelihood =
        (0..).zip(scores).filter(|&(sequence, _)| data.length(sequence) > 0).map(|(_, score)| score).sum();
    Ok(counts)
}
