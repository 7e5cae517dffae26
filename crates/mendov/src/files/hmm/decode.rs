//! Paths as BED.

use std::path::PathBuf;

use mendov_hmm::{Batch, Block, Engine, Functions, GroupPath, Labelling, Model, Run};
use mendov_io::{Error, Number, Output, Result};
use mendov_prob::random::stream;
use mendov_runtime::ordered_map;
use mendov_seq::Sequences;
use mendov_seq::track::{self, Piece};

use super::records::{Sketch, for_each_batch, start};
use crate::files::model::Failure;
use crate::files::outputs::{self, PlotFile};
use crate::files::{Report, Source};

/// Which path, or paths.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Decoding {
    /// The most probable path.
    #[default]
    Viterbi,
    /// The most probable label at each position, even if the model forbids the result.
    Posterior,
    /// The possible path with the most expected correct labels.
    Legal,
    /// This many most probable paths.
    Best(usize),
    /// Paths drawn from the posterior.
    Draws {
        /// How many for each record.
        count: usize,
        /// Seeds them.
        seed: u64,
    },
}

/// A run of `mendov hmm decode`.
#[derive(Clone, Debug)]
pub struct Decode {
    /// The model file.
    pub model: PathBuf,
    /// The sequences.
    pub source: Source,
    /// Which path.
    pub decoding: Decoding,
    /// BED4 of runs of one label, or the same as a table. With several paths, a fifth column numbers them.
    pub output: PathBuf,
    /// The table `id log_probability`, and with several paths `path`.
    pub scores: Option<PathBuf>,
    /// A picture of the first record's path.
    pub plot: Option<PathBuf>,
}

impl Decode {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        let model = start(&self.model, &self.source, &self.output, &[&self.scores, &self.plot])?;
        let several = matches!(self.decoding, Decoding::Best(_) | Decoding::Draws { .. });
        if several && self.plot.is_some() {
            return Err(Error::usage("--plot draws a single path; leave out --best and --draws"));
        }
        let mut scores = self.scores.as_deref().map(outputs::create_table).transpose()?;
        scores.iter_mut().try_for_each(|scores| {
            writeln!(scores, "id\tlog_probability{}", if several { "\tpath" } else { "" })
        })?;
        let (report, mut files) = if several {
            self.several_paths(&model, &mut scores)?
        } else {
            self.one_path(&model, &mut scores)?
        };
        files.extend(scores);
        Output::commit_all(files)?;
        Ok(report)
    }

    /// BED, or a table with the same columns and these further ones.
    fn create(&self, further: &str) -> Result<Output> {
        let is_table = outputs::format_of(&self.output, &[("bed", false), ("tsv", true), ("csv", true)])?;
        let mut output = Output::table(&self.output)?;
        is_table.then(|| writeln!(output, "chrom\tstart\tend\tlabel{further}")).transpose()?;
        Ok(output)
    }

    fn one_path(&self, model: &Model, scores: &mut Option<Output>) -> Result<(Report, Vec<Output>)> {
        let plot = self.plot.as_deref().map(PlotFile::create).transpose()?;
        let mut sketch = plot.as_ref().map(|_| Sketch::new(model.labels().to_vec())).transpose()?;
        let mut track = track::Writer::of_labels(self.create("")?, model.labels());
        let report = for_each_batch(&self.source, model, "decoded", |batch, before| {
            let drawn = sketch.as_mut().and_then(|sketch| sketch.choose(batch, before));
            let rescored = scores.is_some() && self.decoding != Decoding::Viterbi;
            let mut path = PathWriter {
                batch,
                track: &mut track,
                current: None,
                drawn,
                rescored,
                kept: vec![Vec::new(); batch.len()],
            };
            let mut logs = self.decode(model, scores.is_some(), &mut path)?;
            if rescored {
                logs = Batch { labellings: Some(&path.kept), ..Batch::new(batch.iter()) }
                    .log_likelihoods(model)?;
            }
            if let (Some(sketch), Some(index)) = (&mut sketch, drawn) {
                for (range, label) in &path.kept[index] {
                    sketch.add_segment(*label, batch.offset(index) + range.start, range.len());
                }
            }
            for (index, log) in logs.into_iter().enumerate() {
                scores
                    .iter_mut()
                    .try_for_each(|scores| writeln!(scores, "{}\t{}", batch.id(index), Number(log)))?;
            }
            Ok(())
        })?;
        let picture = plot.zip(sketch).map(|(plot, sketch)| plot.finish(&sketch.draw()?)).transpose()?;
        Ok((report, [track.finish()?].into_iter().chain(picture).collect()))
    }

    /// Returns the scores of Viterbi paths, if they are wanted.
    fn decode(&self, model: &Model, scored: bool, path: &mut PathWriter<'_>) -> Result<Vec<f64>, Failure> {
        let (batch, encoder, is_kept) = (path.batch, path.track.encoder(), path.keeps());
        let letters = model.letters(batch.iter())?;
        let encode = |Block { sequence, start, values }: Block<'_, u16>, labels: &[usize]| {
            let mut runs = Vec::new();
            let kept = if is_kept(sequence) { values } else { &[] };
            for same in kept.chunk_by(|a, b| labels[*a as usize] == labels[*b as usize]) {
                let start = runs.last().map_or(start, |run: &Run| run.range.end);
                runs.push(Run { range: start..start + same.len(), group: labels[same[0] as usize] });
            }
            (
                sequence,
                encoder.encode_path(batch.id(sequence), batch.offset(sequence) + start, values, labels),
                runs,
            )
        };
        let (labels, mut write) =
            (model.state_labels(), |(sequence, piece, runs)| path.write(sequence, piece, runs));
        if self.decoding == Decoding::Viterbi {
            return Engine::new(model.best_routes(), &letters)?.stream_viterbi(
                scored,
                |block| encode(block, labels),
                write,
            );
        }
        let engine = Engine::new(model.graph(), &letters)?;
        // Where any state can follow any other, the most probable labels are a legal path.
        if self.decoding == Decoding::Posterior || model.graph().is_complete() {
            let themselves: Vec<usize> = (0..model.labels().len()).collect();
            engine.stream_posterior_decoding(
                &Functions::groups(labels),
                |block| encode(block, &themselves),
                write,
            )?;
        } else {
            engine.stream_legal(labels, |sequence, run| {
                let (offset, range) = (batch.offset(sequence), &run.range);
                let piece = encoder.constant(offset + range.start..offset + range.end, run.group as i64);
                write((sequence, piece, is_kept(sequence).then_some(run).into_iter().collect()))
            })?;
        }
        Ok(Vec::new())
    }

    fn several_paths(&self, model: &Model, scores: &mut Option<Output>) -> Result<(Report, Vec<Output>)> {
        let mut output = self.create("\tpath")?;
        let report = for_each_batch(&self.source, model, "decoded", |batch, before| {
            let (letters, labels) = (model.letters(batch.iter())?, model.state_labels());
            let mut write = |sequence: usize, paths: Vec<GroupPath>| {
                let (id, offset) = (batch.id(sequence), batch.offset(sequence));
                for (number, path) in (1_usize..).zip(paths) {
                    for Run { range, group } in path.runs {
                        writeln!(
                            output,
                            "{id}\t{}\t{}\t{}\t{number}",
                            offset + range.start,
                            offset + range.end,
                            model.labels()[group]
                        )?;
                    }
                    scores.iter_mut().try_for_each(|scores| {
                        writeln!(scores, "{id}\t{}\t{number}", Number(path.log_probability))
                    })?;
                }
                Ok::<_, Failure>(())
            };
            match self.decoding {
                Decoding::Draws { count, seed } => {
                    let stream = |sequence: usize, path: usize| {
                        stream(seed, ((before + sequence) as u64) << 24 | path as u64)
                    };
                    Engine::new(model.graph(), &letters)?.draw_paths(count, labels, stream, write)
                }
                Decoding::Best(count) => {
                    let engine = Engine::new(model.best_routes(), &letters)?;
                    let find =
                        |(): &mut (), sequence| Ok((sequence, engine.best_paths(sequence, count, labels)?));
                    ordered_map(batch.len(), || (), find, |(sequence, paths)| write(sequence, paths))
                }
                _ => unreachable!("these decodings give one path"),
            }
        })?;
        Ok((report, vec![output]))
    }
}

/// Takes one batch's paths in order.
struct PathWriter<'a> {
    batch: &'a Sequences,
    track: &'a mut track::Writer,
    current: Option<usize>,
    drawn: Option<usize>,
    rescored: bool,
    /// The runs of the sequences that are to be drawn or scored.
    kept: Vec<Labelling>,
}

impl PathWriter<'_> {
    fn keeps(&self) -> impl Fn(usize) -> bool + use<> {
        let (drawn, rescored) = (self.drawn, self.rescored);
        move |sequence| rescored || drawn == Some(sequence)
    }

    fn write(&mut self, sequence: usize, piece: Piece, runs: Vec<Run>) -> Result<(), Failure> {
        if self.current.replace(sequence) != Some(sequence) {
            self.track.start_record(self.batch.id(sequence), self.batch.record_length(sequence))?;
        }
        self.kept[sequence].extend(runs.into_iter().map(|run| (run.range, run.group)));
        Ok(self.track.write(piece)?)
    }
}
