//! Hidden paths, as runs of one label.

use mendov_hmm::{Batch, Engine, Functions, GroupPath, Labelling, Model, Run, TileValues};
use mendov_io::{Result, Row, Sink, Text};
use mendov_prob::random::stream;
use mendov_runtime::ordered_map;
use mendov_seq::Sequences;
use mendov_seq::track::{self, Piece, Segment, Writer};

use super::records::{for_each_batch, place};
use super::sketch::Sketch;
use crate::options::{self, Options as _, choices};
use crate::verbs::{Canvas, Processed, Report, Source};

/// Which path, or paths.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Which path
    #[option(default = "viterbi", conflicts = "best draws")]
    pub method: Method,
    /// The K most probable paths, numbered in a fifth column
    #[option(value = "K", range = 1..=1e6, conflicts = "draws plot")]
    pub best: Option<usize>,
    /// N paths drawn from the posterior, numbered in a fifth column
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
    "posterior" => Posterior: "The most probable label at each position",
    "legal" => Legal: "The possible path with the most expected correct labels",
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
    /// A single path along the region, or else the first record.
    pub plot: Canvas,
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
    let Sinks { segments, scores, plot } = sinks;
    scores.omit(&["path"]);
    let (mut sketch, mut writer) =
        (Sketch::new(plot, model.labels())?, Writer::of_labels(segments, model.labels()));
    let is_rescored = scores.is_wanted() && options.method != Method::Viterbi;
    let report = for_each_batch(source, model, "decoded", |batch, before| {
        let (drawn, kept) = (sketch.choose(batch, before), vec![Vec::new(); batch.len()]);
        let mut paths = Paths { batch, writer: &mut writer, current: None, kept };
        let is_kept = |sequence| is_rescored || drawn == Some(sequence);
        let mut logs = paths.decode(model, options.method, scores.is_wanted(), is_kept)?;
        if is_rescored {
            logs =
                Batch { labellings: Some(&paths.kept), ..Batch::new(batch.iter()) }.log_likelihoods(model)?;
        }
        if let Some(index) = drawn {
            for (range, label) in &paths.kept[index] {
                sketch.add_segment(*label, batch.offset(index) + range.start, range.len());
            }
        }
        let score =
            |(index, log_probability)| PathScore { id: batch.id(index).into(), log_probability, path: 1 };
        scores.extend(logs.into_iter().enumerate().map(score))
    })?;
    writer.close()?;
    plot.draw(|| sketch.draw())?;
    Ok(report)
}

/// Takes one path for each sequence of a batch, in order.
struct Paths<'a, 'w> {
    batch: &'a Sequences,
    writer: &'a mut Writer<'w, track::Labels>,
    current: Option<usize>,
    /// The runs of the sequences that are to be drawn or scored.
    kept: Vec<Labelling>,
}

/// A part of one sequence's path.
struct Part {
    sequence: usize,
    piece: Piece<track::Labels>,
    kept: Vec<Run>,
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
        let letters = model.letters(batch.iter())?;
        let encode = |TileValues { sequence, start, values }: TileValues<'_, u16>, labels: &[usize]| Part {
            sequence,
            piece: encoder.encode(place(batch, sequence, start, values.len()), values, labels),
            kept: if is_kept(sequence) { runs(start, values, labels) } else { Vec::new() },
        };
        let mut write = |part: Part| self.write(part);
        if method == Method::Viterbi {
            return Engine::new(model.best_routes(), &letters)?.stream_viterbi(
                is_scored,
                |tile| encode(tile, labels),
                write,
            );
        }
        let engine = Engine::new(model.graph(), &letters)?;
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
                let (offset, range) = (batch.offset(sequence), &run.range);
                let piece = encoder.constant(offset + range.start..offset + range.end, run.group as i64);
                write(Part { sequence, piece, kept: is_kept(sequence).then_some(run).into_iter().collect() })
            })?;
        }
        Ok(Vec::new())
    }

    fn write(&mut self, Part { sequence, piece, kept }: Part) -> Result<()> {
        if self.current.replace(sequence) != Some(sequence) {
            self.writer.start_record(self.batch.id(sequence), self.batch.record_length(sequence))?;
        }
        self.kept[sequence].extend(kept.into_iter().map(|run| (run.range, run.group)));
        self.writer.write(piece)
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
    batch: &Sequences,
    before: usize,
    options: &Options,
    sinks: &mut Sinks,
) -> Result<()> {
    let (letters, labels) = (model.letters(batch.iter())?, model.state_labels());
    let mut write = |sequence: usize, paths: Vec<GroupPath>| {
        let (id, offset) = (Text::from(batch.id(sequence)), batch.offset(sequence));
        for (path, GroupPath { runs, log_probability }) in (1..).zip(paths) {
            sinks.segments.extend(runs.into_iter().map(|Run { range, group }| {
                let label = Text::from(&model.labels()[group]);
                Segment {
                    chrom: id.clone(),
                    start: offset + range.start,
                    end: offset + range.end,
                    label,
                    path,
                }
            }))?;
            sinks.scores.push(PathScore { id: id.clone(), log_probability, path })?;
        }
        Ok(())
    };
    if let Some(count) = options.draws {
        let stream = |sequence: usize, path: usize| {
            stream(options.seed, ((before + sequence) as u64) << 24 | path as u64)
        };
        return Engine::new(model.graph(), &letters)?.draw_paths(count, labels, stream, write);
    }
    let (engine, count) = (Engine::new(model.best_routes(), &letters)?, options.best.unwrap_or(1));
    let find = |(): &mut (), sequence| Ok((sequence, engine.best_paths(sequence, count, labels)?));
    ordered_map(batch.len(), || (), find, |(sequence, paths)| write(sequence, paths))
}
