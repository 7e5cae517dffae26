//! Calling islands from the posterior: a coarse pass over depleted DNA, then base by base where
//! needed.

use std::ops::Range;

use mendov_hmm::{Engine, Error, Functions, Graph, Model, PackedLetters, Table, TileValues};
use mendov_seq::PackedDna;
use rayon::prelude::*;

use crate::blocks::{self, BLOCK, Symbols};
use crate::classes::{ISLAND, is_anchored};
use crate::island::{describe, is_contiguous};
use crate::spans::{self, Span, join, join_if, overlap, runs_above, shift};
use crate::steps::{Steps, step_table};
use crate::{Calibration, Classes, Island, between_gaps, join_pieces, surroundings};

/// Blocks with a larger posterior are looked at base by base…
const SUSPECT: f64 = 0.15;
/// …along with this many bases on either side, in which the model finds its footing.
const FLANK: usize = 1100;
/// Stretches of island this close together are one candidate.
const JOIN: usize = 300;
const SHORTEST: usize = 100;
/// Bases beyond which the classes' memory is below the rounding of any output.
const CONTEXT: usize = 200_000;

/// What a search found in one record.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    /// Every candidate, in order, whatever its confidence.
    pub islands: Vec<Island>,
    /// The stretches without CpG depletion, in order. They can have no islands. For a bacterial
    /// contig, this is the whole record.
    pub undepleted: Vec<Range<usize>>,
}

impl Found {
    /// How many of these bases are undepleted.
    pub fn undepleted_in(&self, bases: &Range<usize>) -> usize {
        self.undepleted.iter().map(|stretch| overlap(stretch, bases).len()).sum()
    }
}

/// Finds CpG islands with a hidden Markov model.
pub struct Finder {
    model: Model,
    island: Functions,
    /// The model over blocks, where that is known to see what the model itself sees.
    coarse: Option<(Graph, Table)>,
    /// Weights that treat both strands alike, where the model is of the built-in kind.
    steps: Option<Table>,
}

impl Finder {
    /// Bases with a larger posterior are part of a candidate.
    pub const LEVEL: f64 = 0.3;

    /// With built-in or fitted classes.
    pub fn from_classes(classes: &Classes) -> Result<Self, Error> {
        Self::new(classes.model()?)
    }

    /// With any DNA model that has the label `island`. One that differs from [`Classes::model`]
    /// in more than its backgrounds' letters is run as written on every base, undepleted DNA
    /// included, which is slower.
    pub fn new(model: Model) -> Result<Self, Error> {
        PackedLetters::new(&model, Vec::new())?;
        let island = model.label(ISLAND).map_err(|_| {
            Error::Invalid(format!("no state has label = \"{ISLAND}\"; give it to the island states"))
        })?;
        let coarse = || {
            let columns: Vec<_> =
                model.states().iter().map(|state| blocks::symbol_probabilities(&state.emit)).collect();
            Ok::<_, Error>((blocks::block_graph(&model)?, blocks::block_table(&columns)?))
        };
        let anchored = is_anchored(&model);
        let (coarse, steps) =
            (anchored.then(coarse).transpose()?, anchored.then(|| step_table(&model)).transpose()?);
        Ok(Self { island: model.indicator(island), coarse, steps, model })
    }

    /// Skips the coarse pass, to check what it costs in accuracy.
    pub fn exhaustive(self) -> Self {
        Self { coarse: None, ..self }
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Every candidate of each record, in order, whatever its confidence.
    pub fn find(&self, records: &[&PackedDna]) -> Result<Vec<Vec<Island>>, Error> {
        Ok(self.search(records)?.into_iter().map(|found| found.islands).collect())
    }

    /// The candidates of each record, and where it is undepleted.
    pub fn search(&self, records: &[&PackedDna]) -> Result<Vec<Found>, Error> {
        let mut found = self.search_pieces(records)?;
        for (Found { islands, .. }, dna) in found.iter_mut().zip(records) {
            *islands = join_pieces(dna, std::mem::take(islands), &Calibration::BUILT_IN);
        }
        Ok(found)
    }

    /// The same before [`join_pieces`].
    pub fn search_pieces(&self, records: &[&PackedDna]) -> Result<Vec<Found>, Error> {
        let undepleted = self.undepleted(records);
        let parts = spans::without(parts(records), &undepleted);
        let windows = match &self.coarse {
            Some((graph, table)) => self.suspects(graph, table, records, &parts)?,
            None => parts.iter().map(|part| part.1.clone()).enumerate().collect(),
        };
        let in_records: Vec<Span> =
            windows.iter().map(|(part, bases)| (parts[*part].0, bases.clone())).collect();
        let graph = self.model.graph();
        let runs = if let Some(table) = &self.steps {
            let steps = Steps { windows: resolve(records, &in_records), table };
            let runs = runs_above(graph, &steps, &self.island, Self::LEVEL)?;
            runs.into_iter().map(|(window, steps)| (window, steps.start..steps.end + 1)).collect()
        } else {
            let letters = PackedLetters::new(&self.model, resolve(records, &in_records))?;
            runs_above(graph, &letters, &self.island, Self::LEVEL)
                .map_err(|error| in_record(error, &in_records))?
        };
        let placed = runs.into_iter().map(|(window, run)| {
            let (record, bases) = &in_records[window];
            (*record, shift(run, bases.start))
        });
        let mut calls = join_if(placed, |record, between| {
            between.len() <= JOIN && is_contiguous(records[record], between)
        });
        // A candidate that runs into undepleted DNA is only the edge of it.
        let is_edge = |record: usize, bases: &Range<usize>| {
            spans::of_sequence(&undepleted, record)
                .any(|stretch| stretch.start <= bases.end && bases.start <= stretch.end)
        };
        calls.retain(|(record, bases)| bases.len() >= SHORTEST && !is_edge(*record, bases));
        let mut found: Vec<Found> = describe(records, calls)
            .into_iter()
            .map(|islands| Found { islands, ..Found::default() })
            .collect();
        undepleted.into_iter().for_each(|(record, stretch)| found[record].undepleted.push(stretch));
        Ok(found)
    }

    /// The stretches that are not searched. A model of another kind is trusted to know its own.
    fn undepleted(&self, records: &[&PackedDna]) -> Vec<Span> {
        if self.steps.is_none() {
            return Vec::new();
        }
        surroundings::undepleted(&records.iter().map(|&dna| (dna, 0..dna.len())).collect::<Vec<_>>())
    }

    /// Streams the posterior of `island` for each base of one range in each record, as
    /// [`Engine::stream_posterior`] does. Blocks name records and their positions. Gaps and
    /// undepleted stretches get none.
    pub fn posterior<T: Send, E: From<Error> + Send>(
        &self,
        records: &[&PackedDna],
        ranges: &[Range<usize>],
        map: impl Fn(TileValues<'_, f64>) -> T + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let context = if self.coarse.is_some() { CONTEXT } else { usize::MAX };
        let mut spans = spans::without(parts(records), &self.undepleted(records));
        spans.retain_mut(|(record, part)| {
            let wanted = &ranges[*record];
            let overlaps = !overlap(part, wanted).is_empty();
            *part =
                overlap(part, &(wanted.start.saturating_sub(context)..wanted.end.saturating_add(context)));
            overlaps
        });
        let place = |block: TileValues<'_, f64>| {
            let (record, span) = &spans[block.sequence];
            let start = span.start + block.start;
            let kept = overlap(&(start..start + block.values.len()), &ranges[*record]);
            (!kept.is_empty()).then(|| {
                map(TileValues {
                    sequence: *record,
                    start: kept.start,
                    values: &block.values[kept.start - start..kept.end - start],
                })
            })
        };
        let letters = PackedLetters::new(&self.model, resolve(records, &spans))?;
        Engine::new(self.model.graph(), &letters)?
            .stream_posterior(&self.island, place, |result| result.map_or(Ok(()), &mut consume))
    }

    /// The windows of each part that may hold an island.
    fn suspects(
        &self,
        graph: &Graph,
        table: &Table,
        records: &[&PackedDna],
        parts: &[Span],
    ) -> Result<Vec<Span>, Error> {
        const SHARE: usize = 1 << 16;
        let mut all = vec![0; records.iter().map(|dna| dna.len().div_ceil(BLOCK)).sum()];
        let mut rest = &mut all[..];
        let mut symbols: Vec<&mut [u8]> = records
            .iter()
            .map(|dna| rest.split_off_mut(..dna.len().div_ceil(BLOCK)).unwrap_or_default())
            .collect();
        let shares = records
            .iter()
            .zip(&mut symbols)
            .flat_map(|(dna, symbols)| symbols.chunks_mut(SHARE).enumerate().map(move |share| (dna, share)));
        shares
            .collect::<Vec<_>>()
            .into_par_iter()
            .for_each(|(dna, (share, symbols))| blocks::summarise(dna, share * SHARE, symbols));
        let sequences: Vec<&[u8]> =
            parts.iter().map(|(record, bases)| &symbols[*record][blocks::covering(bases.clone())]).collect();
        let window = |(part, run): Span| {
            let (bases, run) = (&parts[part].1, shift(run, parts[part].1.start / BLOCK));
            (part, overlap(bases, &((run.start * BLOCK).saturating_sub(FLANK)..run.end * BLOCK + FLANK)))
        };
        let runs = runs_above(graph, &Symbols { sequences: &sequences, table }, &self.island, SUSPECT)?;
        Ok(join(runs.into_iter().map(window), 0))
    }
}

/// `(record, bases)` for each part between gaps.
pub(crate) fn parts(records: &[&PackedDna]) -> Vec<Span> {
    (0..).zip(records).flat_map(|(record, dna)| between_gaps(dna).map(move |part| (record, part))).collect()
}

fn resolve<'a>(records: &[&'a PackedDna], spans: &[Span]) -> Vec<(&'a PackedDna, Range<usize>)> {
    spans.iter().map(|(record, bases)| (records[*record], bases.clone())).collect()
}

fn in_record(error: Error, spans: &[Span]) -> Error {
    match error {
        Error::Impossible { sequence, position } => {
            Error::Impossible { sequence: spans[sequence].0, position: spans[sequence].1.start + position }
        }
        other => other,
    }
}
