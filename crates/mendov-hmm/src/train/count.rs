//! The E step for a batch of sequences, in terms of the model's own parameters.

use super::families::{add_statistics, extra_counts};
use super::{Batch, Method, runs};
use crate::counts::add_counts;
use crate::emissions::Weights;
use crate::graph::Visit;
use crate::{Counts, Emissions, Engine, Error, Functions, Labelled, Model, Run, TileValues};

/// What training asks of the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pass {
    /// Counts, as [`Training`](super::Training) describes them.
    Count {
        /// Where they come from.
        method: Method,
        /// Whether every position counts as a start.
        start_from_frequencies: bool,
    },
    /// The log-likelihood alone.
    Score,
}

/// What a [`Pass`] finds in some sequences. Empty ones are left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ParameterCounts {
    /// The log-likelihood, or for Viterbi training that of the best paths.
    pub objective: f64,
    /// The length of the sequences together.
    pub letters: usize,
    /// The count of each of the model's parameters, and over numbers their statistics; empty for [`Pass::Score`].
    pub counts: Vec<f64>,
}

impl ParameterCounts {
    /// Adds those of other sequences under the same model.
    pub fn add(&mut self, other: &Self) {
        self.objective += other.objective;
        self.letters += other.letters;
        add_counts(&mut self.counts, &other.counts);
    }
}

impl Batch<'_> {
    /// One pass of training over these sequences.
    pub fn counts(&self, model: &Model, pass: Pass) -> Result<ParameterCounts, Error> {
        let mut counts = Vec::new();
        let objective = match pass {
            Pass::Count { method, start_from_frequencies } => {
                counts.resize(count_length(model), 0.0);
                count(model, self, method, start_from_frequencies, &mut counts)?
            }
            Pass::Score => self.score(model)?,
        };
        Ok(ParameterCounts { objective, letters: self.lengths().iter().sum(), counts })
    }

    fn score(&self, model: &Model) -> Result<f64, Error> {
        let unlabelled = self.patterns.filter(|_| self.labellings.is_none());
        let patterned = unlabelled.map(|patterns| model.patterned(patterns)).transpose()?;
        if let Some(log_likelihood) = patterned.and_then(|data| runs::log_likelihood(model, &data)) {
            return Ok(log_likelihood);
        }
        let scores = self.lengths().into_iter().zip(self.log_likelihoods(model)?);
        Ok(scores.filter(|&(length, _)| length > 0).map(|(_, score)| score).sum())
    }

    fn lengths(&self) -> Vec<usize> {
        match (self.patterns, self.numbers) {
            (Some(patterns), _) => {
                (0..patterns.sequences()).map(|sequence| patterns.length(sequence)).collect()
            }
            (_, Some(numbers)) => (0..numbers.sequences()).map(|sequence| numbers.length(sequence)).collect(),
            _ => self.sequences.iter().map(|sequence| sequence.len()).collect(),
        }
    }

    /// Calls `run` with the emissions, which are also given as such if labels restrict them.
    pub(super) fn with_emissions<T>(
        &self,
        model: &Model,
        run: impl FnOnce(&dyn Emissions, Option<&Labelled<'_>>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let data: &dyn Emissions = match (self.patterns, self.numbers) {
            (Some(patterns), _) => &model.patterned(patterns)?,
            (_, Some(numbers)) => &model.measurements(numbers)?,
            _ => &model.letters(self.sequences.iter().copied())?,
        };
        let Some(labellings) = self.labellings else { return run(data, None) };
        let labelled = Labelled::new(data, model.state_labels(), labellings)?;
        run(&labelled, Some(&labelled))
    }
}

pub(super) fn count_length(model: &Model) -> usize {
    model.layout().len() + extra_counts(model)
}

/// Adds a batch's counts to `totals`, and returns the objective.
fn count(
    model: &Model,
    batch: &Batch<'_>,
    method: Method,
    start_from_frequencies: bool,
    totals: &mut [f64],
) -> Result<f64, Error> {
    let mut counts = match batch.patterns {
        Some(patterns) => {
            let data = model.patterned(patterns)?;
            let is_usual = method == Method::BaumWelch && batch.labellings.is_none();
            let across_runs = is_usual.then(|| runs::expected_counts(model, &data)).flatten();
            let mut counts = across_runs.map_or_else(|| in_engine(model, batch, method), Ok)?;
            data.to_statistics(&mut counts);
            counts
        }
        None => in_engine(model, batch, method)?,
    };
    if start_from_frequencies {
        counts.start.fill(0.0);
        // A state's first statistic is its number of positions.
        let positions =
            counts.statistics.iter().step_by((counts.statistics.len() / model.owners().len()).max(1));
        for (&state, count) in model.owners().iter().cycle().zip(counts.rows.iter().chain(positions)) {
            counts.start[model.compiled.copies[state].start] += count;
        }
    }
    model.add_transition_counts(&counts, method == Method::Viterbi, totals);
    if let Some(numbers) = batch.distinct_rows() {
        let extra = &mut totals[model.layout().len()..];
        add_statistics(model, &counts.statistics, numbers.spreads(), batch.lengths().iter().sum(), extra);
    } else {
        add_emission_counts(model, &counts.rows, totals);
    }
    Ok(counts.log_likelihood)
}

fn in_engine(model: &Model, batch: &Batch<'_>, method: Method) -> Result<Counts, Error> {
    batch.with_emissions(model, |data, labelled| {
        let engine =
            Engine::new(if method == Method::Viterbi { model.best_routes() } else { model.graph() }, data)?;
        let mut counts = if method == Method::BaumWelch {
            engine.expected_counts()?
        } else {
            along_paths(model, &engine, method)?
        };
        labelled.into_iter().for_each(|labelled| labelled.merge_copies(&mut counts.rows));
        Ok(counts)
    })
}

/// A table row with an ambiguous letter or a short context is a sum of several parameters. Its
/// count is shared among them in proportion, which is again an exact E step.
fn add_emission_counts(model: &Model, rows: &[f64], totals: &mut [f64]) {
    let (contexts, layout, letters) = (model.contexts(), model.layout(), model.alphabet().len());
    let context_count = contexts.count();
    for (row, counts) in rows.chunks_exact(model.owners().len()).enumerate() {
        if !counts.iter().any(|&count| count > 0.0) {
            continue;
        }
        let (members, context) =
            (model.alphabet().members((row / context_count) as u32), row % context_count);
        if members.len() == letters {
            continue;
        }
        let length = (0..=contexts.order).find(|&length| contexts.first(length) <= context).unwrap_or(0);
        for (&state, &count) in model.owners().iter().zip(counts).filter(|(_, count)| **count > 0.0) {
            let emit = &model.states()[state].emit;
            let own = emit.len() / letters;
            let full_contexts =
                ((context - contexts.first(length)) % own..own).step_by(contexts.of_length(length));
            let entries = full_contexts
                .flat_map(|full| members.iter().map(move |&letter| full * letters + letter as usize));
            let sum: f64 = entries.clone().map(|entry| emit[entry]).sum();
            entries.for_each(|entry| totals[layout.emit(state).start + entry] += count * (emit[entry] / sum));
        }
    }
}

struct Subpath {
    sequence: usize,
    start: usize,
    path: Vec<u16>,
}

/// Counts along one decoded path for each sequence.
fn along_paths(model: &Model, engine: &Engine<'_>, method: Method) -> Result<Counts, Error> {
    let (graph, data, states) = (engine.graph, engine.data, engine.graph.states());
    let (mut counts, mut visit, mut rows) = (engine.no_counts(), Visit::default(), Vec::new());
    let mut add = |Subpath { sequence, start, path }| {
        if start == 0 {
            counts.start[path[0] as usize] += 1.0;
            visit = Visit::begin(graph, path[0].into());
        }
        rows.resize(path.len(), 0);
        data.rows(sequence, start, &mut rows);
        for ((position, &state), &row) in (start..).zip(&path).zip(&rows) {
            let state = usize::from(state);
            if position > 0 && !visit.serve() {
                graph.edge(visit.state, state).into_iter().for_each(|edge| counts.edges[edge] += 1.0);
                visit.move_to(graph, state);
            }
            counts.rows.get_mut(row as usize * states + state).into_iter().for_each(|count| *count += 1.0);
        }
        if data.densities().is_some() {
            let certain =
                path.iter().flat_map(|&own| (0..states).map(move |state| f64::from(state == own.into())));
            Weights::default().count(data, sequence, start, &certain.collect::<Vec<_>>(), &mut counts);
        }
        counts.end[path[path.len() - 1] as usize] += f64::from(start + path.len() == data.length(sequence));
        Ok::<_, Error>(())
    };
    let own = |TileValues { sequence, start, values }: TileValues<'_, u16>| Subpath {
        sequence,
        start,
        path: values.to_vec(),
    };
    let scores = if method == Method::Viterbi {
        engine.stream_viterbi(true, own, add)?
    } else {
        // The most probable states may be no path at all, and counting them would break the model.
        if graph.is_complete() {
            engine.stream_posterior_decoding(&Functions::states(states), own, add)?;
        } else {
            engine.stream_legal(model.owners(), |sequence, Run { range, group }| {
                let copies = &model.compiled.copies[group];
                let state =
                    |position: usize| (copies.start + position - range.start).min(copies.end - 1) as u16;
                range.clone().step_by(4096).try_for_each(|start| {
                    let path = (start..range.end.min(start + 4096)).map(state).collect();
                    add(Subpath { sequence, start, path })
                })
            })?;
        }
        engine.log_likelihoods()
    };
    counts.log_likelihood =
        (0..).zip(scores).filter(|&(sequence, _)| data.length(sequence) > 0).map(|(_, score)| score).sum();
    Ok(counts)
}
