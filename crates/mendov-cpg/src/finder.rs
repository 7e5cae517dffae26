//! Calling islands from the posterior: a coarse pass everywhere, then base by base where needed.

use std::ops::Range;

use mendov_hmm::{Block, Emissions, Engine, Error, Functions, Graph, Model, PackedLetters, Table};
use mendov_seq::PackedDna;
use rayon::prelude::*;

use crate::blocks::{self, BLOCK, Blocks};
use crate::classes::{ISLAND, is_anchored};
use crate::island::describe;
use crate::steps::{Steps, step_table};
use crate::{Classes, Island, between_gaps};

/// Blocks with a larger posterior are looked at base by base…
const SUSPECT: f64 = 0.15;
/// …along with this many bases on either side, in which the model finds its footing.
const FLANK: usize = 1100;
/// Stretches of island this close together are one island.
const JOIN: usize = 300;
const SHORTEST: usize = 100;
/// Bases beyond which the classes' memory is below the rounding of any output.
const CONTEXT: usize = 200_000;

/// A range of bases in one of the parts between gaps.
type Span = (usize, Range<usize>);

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
    /// With built-in or fitted classes.
    pub fn from_classes(classes: &Classes) -> Result<Self, Error> {
        Self::new(classes.model()?)
    }

    /// With any DNA model that has the label `island`. One that differs from [`Classes::model`]
    /// in more than its backgrounds' letters is run on every base, which is slower.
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
        let parts = parts(records);
        let windows = match &self.coarse {
            Some((graph, table)) => self.suspects(graph, table, records, &parts)?,
            None => parts.iter().map(|part| part.1.clone()).enumerate().collect(),
        };
        let in_records: Vec<Span> =
            windows.iter().map(|(part, bases)| (parts[*part].0, bases.clone())).collect();
        let graph = self.model.graph();
        let runs = if let Some(table) = &self.steps {
            let runs =
                self.runs_above(graph, &Steps { windows: resolve(records, &in_records), table }, 0.5)?;
            runs.into_iter().map(|(window, steps)| (window, steps.start..steps.end + 1)).collect()
        } else {
            let letters = PackedLetters::new(&self.model, resolve(records, &in_records))?;
            self.runs_above(graph, &letters, 0.5).map_err(|error| in_record(error, &in_records))?
        };
        let placed =
            runs.into_iter().map(|(window, run)| (windows[window].0, shift(run, windows[window].1.start)));
        let calls = join(placed, JOIN).into_iter().filter(|(_, bases)| bases.len() >= SHORTEST);
        Ok(describe(records, calls.map(|(part, bases)| (parts[part].0, bases)).collect()))
    }

    /// Streams the posterior of `island` for each base of one range in each record, as
    /// [`Engine::stream_posterior`] does. Blocks name records and their positions; gaps get none.
    pub fn posterior<T: Send, E: From<Error> + Send>(
        &self,
        records: &[&PackedDna],
        ranges: &[Range<usize>],
        map: impl Fn(Block<'_, f64>) -> T + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let context = if self.coarse.is_some() { CONTEXT } else { usize::MAX };
        let mut spans = parts(records);
        spans.retain_mut(|(record, part)| {
            let wanted = &ranges[*record];
            let overlaps = !overlap(part, wanted).is_empty();
            *part =
                overlap(part, &(wanted.start.saturating_sub(context)..wanted.end.saturating_add(context)));
            overlaps
        });
        let place = |block: Block<'_, f64>| {
            let (record, span) = &spans[block.sequence];
            let start = span.start + block.start;
            let kept = overlap(&(start..start + block.values.len()), &ranges[*record]);
            (!kept.is_empty()).then(|| {
                map(Block {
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
        Ok(join(
            self.runs_above(graph, &Blocks { sequences: &sequences, table }, SUSPECT)?
                .into_iter()
                .map(window),
            0,
        ))
    }

    /// Where the posterior of `island` exceeds `level`. A run may come in several pieces.
    fn runs_above(&self, graph: &Graph, data: &dyn Emissions, level: f64) -> Result<Vec<Span>, Error> {
        let runs_of = |block: Block<'_, f64>| {
            let (mut runs, mut done) = (Vec::new(), 0);
            while let Some(below) = block.values[done..].iter().position(|&p| p > level) {
                let start = done + below;
                done = start + block.values[start..].iter().take_while(|&&p| p > level).count();
                runs.push((block.sequence, shift(start..done, block.start)));
            }
            runs
        };
        let mut all = Vec::new();
        Engine::new(graph, data)?.stream_posterior(&self.island, runs_of, |runs| {
            all.extend(runs);
            Ok::<_, Error>(())
        })?;
        Ok(all)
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

fn shift(range: Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// Merges ranges of one part that are in order and at most `distance` apart.
fn join(spans: impl Iterator<Item = Span>, distance: usize) -> Vec<Span> {
    let mut joined: Vec<Span> = Vec::new();
    for (part, range) in spans {
        match joined.last_mut() {
            Some((last_part, last)) if *last_part == part && range.start <= last.end + distance => {
                last.end = range.end
            }
            _ => joined.push((part, range)),
        }
    }
    joined
}
