//! Hidden paths, as runs of one label.

use mendov_hmm::{Batch, Engine, Functions, GroupPath, Labelling, Model, Run, TileValues};
use mendov_io::{Result, Row, Sink, Text, excerpt};
use mendov_prob::random::stream;
use mendov_runtime::ordered_map;
use mendov_seq::track::{self, Piece, Segment, Writer};

use super::observed::Observed;
use super::records::{for_each_batch, place};
use super::{Labels, bands};
use crate::options::{self, Options as _, choices};
use crate::verbs::canvas::nothing_to_plot;
use crate::verbs::{Canvas, Processed, Report, Source};

/// Which path, or paths.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// How to choose the path
    #[option(default = "viterbi", conflicts = "best draws")]
    pub method: Method,
    /// Write the K most probable paths, numbered in a fifth column
    #[option(value = "K", range = 1..=1e6, conflicts = "draws plot")]
    pub best: Option<usize>,
    /// Write N random paths from the posterior, numbered in a fifth column
    #[option(range = 1..=1e6, conflicts = "plot")]
    pub draws: Option<usize>,
    /// Seeds the draws
    #[option(default = 1)]
    pub seed: u64,
}

/// Which single path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// The most probable path.
    Viterbi,
    /// The most probable label at each position, even if the model forbids the result.
    Posterior,
    /// The possible path with the most expected correct labels.
    Legal,
}

choices!(Method {
    "viterbi" => Viterbi: "The most probable path",
    "posterior" => Posterior: "The most probable label at each position, even if the model forbids the result",
    "legal" => Legal: "The possible path that is expected to get the most labels right",
});

/// The score of a path.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct PathScore {
    /// The record.
    pub id: Text,
    /// The natural logarithm of the path's joint probability with the record.
    pub log_probability: f64,
    /// As [`Segment::path`].
    pub path: usize,
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// The paths.
    pub segments: Sink<Segment>,
    /// Their scores.
    pub scores: Sink<PathScore>,
    /// A single path along the region, or else the first record. Numbers are drawn below it.
    pub plot: Canvas,
    /// Known labels, which the picture shows below the path.
    pub truth: Option<Labels>,
}

/// Decodes each record.
pub fn run(
    model: &Model,
    source: &Source,
    options: &Options,
    sinks: &mut Sinks,
) -> Result<Report<Processed>> {
    options.check()?;
    if options.best.or(options.draws).is_some() {
        return for_each_batch(source, model, "decoded", |batch, before| {
            several_paths(model, batch, before, options, sinks)
        });
    }
    let Sinks { segments, scores, plot, truth } = sinks;
    scores.omit(&["path"]);
    let mut writer = Writer::of_labels(segments, model.labels());
    let is_rescored = scores.is_wanted() && options.method != Method::Viterbi;
    let mut segmentation = None;
    let mut report = for_each_batch(source, model, "decoded", |batch, _| {
        let is_first_to_show =
            |&index: &usize| plot.is_wanted() && segmentation.is_none() && batch.length(index) > 0;
        let drawn = (0..batch.count()).find(is_first_to_show);
        let kept = vec![Vec::new(); batch.count()];
        let mut paths = Paths { batch, writer: &mut writer, current: None, last: None, kept };
        let is_kept = |sequence| is_rescored || drawn == Some(sequence);
        let mut logs = paths.decode(model, options.method, scores.is_wanted(), is_kept)?;
        if is_rescored {
            logs = Batch { labellings: Some(&paths.kept), ..batch.batch() }.log_likelihoods(model)?;
        }
        if let Some(index) = drawn {
            segmentation = Some(bands::of_path(batch, index, model.labels(), &paths.kept[index]));
        }
        let score =
            |(index, log_probability)| PathScore { id: batch.id(index).into(), log_probability, path: 1 };
        scores.extend(logs.into_iter().enumerate().map(score))
    })?;
    writer.close()?;
    if let Some((picture, truth)) = segmentation.as_mut().zip(truth.as_ref()) {
        if !truth.ids().contains(picture.record.as_str()) {
            let (files, id) = (truth.file_names(), excerpt(picture.record.as_bytes()));
            report
                .warnings
                .push(format!("{files} has no region in '{id}', which is the record that is drawn"));
        }
        bands::add(picture, "truth", truth, &truth.stranded(|name| model.label(name).is_ok()));
    }
    plot.draw(|| Ok(segmentation.ok_or_else(nothing_to_plot)?.draw()))?;
    Ok(report)
}

/// Takes one path for each sequence of a batch, in order.
struct Paths<'a, 'w> {
    batch: &'a dyn Observed,
    writer: &'a mut Writer<'w, track::Labels>,
    current: Option<usize>,
    /// The label and the last base of the run that was written last, if it went by the grid.
    last: Option<(usize, usize)>,
    /// The runs of the sequences that are to be drawn or scored.
    kept: Vec<Labelling>,
}

/// A part of one sequence's path.
struct Part {
    sequence: usize,
    /// None if the positions are not single bases, and so must be written from `runs`.
    piece: Option<Piece<track::Labels>>,
    runs: Vec<Run>,
    is_kept: bool,
}

impl Paths<'_, '_> {
    /// Returns the scores of Viterbi paths, if they are wanted.
    fn decode(
        &mut self,
        model: &Model,
        method: Method,
        is_scored: bool,
        is_kept: impl Fn(usize) -> bool + Sync,
    ) -> Result<Vec<f64>> {
        let (batch, encoder, labels) = (self.batch, self.writer.encoder(), model.state_labels());
        let emissions = batch.emissions(model)?;
        let encode = |TileValues { sequence, start, values }: TileValues<'_, u16>, labels: &[usize]| {
            let piece = place(batch, sequence, start, values.len())
                .map(|place| encoder.encode(place, values, labels));
            let is_kept = is_kept(sequence);
            let runs = if is_kept || piece.is_none() { runs(start, values, labels) } else { Vec::new() };
            Part { sequence, piece, runs, is_kept }
        };
        let mut write = |part: Part| self.write(part);
        if method == Method::Viterbi {
            return Engine::new(model.best_routes(), &*emissions)?.stream_viterbi(
                is_scored,
                |tile| encode(tile, labels),
                write,
            );
        }
        let engine = Engine::new(model.graph(), &*emissions)?;
        // Where any state can follow any other, the most probable labels are a legal path.
        if method == Method::Posterior || model.graph().is_complete() {
            let themselves: Vec<usize> = (0..model.labels().len()).collect();
            engine.stream_posterior_decoding(
                &Functions::groups(labels),
                |tile| encode(tile, &themselves),
                write,
            )?;
        } else {
            engine.stream_legal(labels, |sequence, run| {
                let (range, is_kept) = (&run.range, is_kept(sequence));
                let constant =
                    |offset| encoder.constant(offset + range.start..offset + range.end, run.group as i64);
                let piece = batch.offset(sequence).map(constant);
                let runs = (is_kept || piece.is_none()).then_some(run).into_iter().collect();
                write(Part { sequence, piece, runs, is_kept })
            })?;
        }
        Ok(Vec::new())
    }

    fn write(&mut self, Part { sequence, piece, runs, is_kept }: Part) -> Result<()> {
        if self.current.replace(sequence) != Some(sequence) {
            self.writer.start_record(self.batch.id(sequence), self.batch.track_length(sequence))?;
            self.last = None;
        }
        match piece {
            Some(piece) => self.writer.write(piece)?,
            None => self.write_by_grid(sequence, &runs)?,
        }
        if is_kept {
            self.kept[sequence].extend(runs.into_iter().map(|run| (run.range, run.group)));
        }
        Ok(())
    }

    /// A run spans the gaps between its positions, even where two parts meet.
    fn write_by_grid(&mut self, sequence: usize, runs: &[Run]) -> Result<()> {
        let (grid, encoder) = (self.batch.grid(sequence), self.writer.encoder());
        for Run { range, group } in runs {
            let bases = grid.span(range.clone());
            let start = match self.last.replace((*group, bases.end)) {
                Some((label, end)) if label == *group => end,
                _ => bases.start,
            };
            self.writer.write(encoder.constant(start..bases.end, *group as i64))?;
        }
        Ok(())
    }
}

fn runs(mut start: usize, states: &[u16], labels: &[usize]) -> Vec<Run> {
    let run = |same: &[u16]| {
        start += same.len();
        Run { range: start - same.len()..start, group: labels[same[0] as usize] }
    };
    states.chunk_by(|a, b| labels[*a as usize] == labels[*b as usize]).map(run).collect()
}

fn several_paths(
    model: &Model,
    batch: &dyn Observed,
    before: usize,
    options: &Options,
    sinks: &mut Sinks,
) -> Result<()> {
    let (emissions, labels) = (batch.emissions(model)?, model.state_labels());
    let mut write = |sequence: usize, paths: Vec<GroupPath>| {
        let (id, grid) = (Text::from(batch.id(sequence)), batch.grid(sequence));
        for (path, GroupPath { runs, log_probability }) in (1..).zip(paths) {
            sinks.segments.extend(runs.into_iter().map(|Run { range, group }| {
                let (label, bases) = (Text::from(&model.labels()[group]), grid.span(range));
                Segment { chrom: id.clone(), start: bases.start, end: bases.end, label, path }
            }))?;
            sinks.scores.push(PathScore { id: id.clone(), log_probability, path })?;
        }
        Ok(())
    };
    if let Some(count) = options.draws {
        let stream = |sequence: usize, path: usize| {
            stream(options.seed, ((before + sequence) as u64) << 24 | path as u64)
        };
        return Engine::new(model.graph(), &*emissions)?.draw_paths(count, labels, stream, write);
    }
    let (engine, count) = (Engine::new(model.best_routes(), &*emissions)?, options.best.unwrap_or(1));
    let find = |(): &mut (), sequence| Ok((sequence, engine.best_paths(sequence, count, labels)?));
    ordered_map(batch.count(), || (), find, |(sequence, paths)| write(sequence, paths))
}
