//! Finding the islands of a genome.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use mendov_cpg::{Classes, Finder, Found, Island, Rule};
use mendov_io::{Error, Output, Result};
use mendov_plot::Picture;
use mendov_seq::{PackedDna, track};
use rayon::prelude::*;

use super::calls::CallWriter;
use super::genome::{Genome, Record};
use super::picture;
use super::track::write_track;
use super::undepleted::Undepleted;
use crate::files::model::{Failure, plain, read_model};
use crate::files::outputs::{self, PlotFile};
use crate::files::{Report, Source, counted};

/// Batches searched at once. One alone leaves threads idle between its stages; each costs memory.
const SIDE_BY_SIDE: usize = 2;

/// How islands are told from the rest.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Method {
    /// The built-in model with its backgrounds fitted to the input's depleted records.
    #[default]
    Fitted,
    /// The built-in model as it is.
    BuiltIn,
    /// A model file with the label `island`.
    Model(PathBuf),
    /// A classic rule.
    Rule(Rule),
}

/// A run of `mendov cpg find`.
///
/// ```no_run
/// use mendov::files::{Source, cpg::Find};
///
/// let report = Find::new(Source::file("genome.fa.gz"), "islands.bed").run()?;
/// println!("{}", report.summary);
/// # Ok::<(), mendov::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Find {
    /// The genome. With a region, the islands that overlap it are reported whole.
    pub source: Source,
    /// BED, or by its extension `.tsv` or `.gff3`.
    pub output: PathBuf,
    /// How to find them.
    pub method: Method,
    /// By default [`Island::USUAL_CUT`], and for a rule zero.
    pub min_confidence: Option<f64>,
    /// Where to write the posterior of each base, as bedGraph or bigWig.
    pub track: Option<PathBuf>,
    /// The track's decimal places, at most 15.
    pub digits: u32,
    /// Where to write the model that was used.
    pub save_model: Option<PathBuf>,
    /// Where to draw the region, or without one the first record.
    pub plot: Option<PathBuf>,
}

enum Caller {
    Model(Box<Finder>),
    Rule(Rule),
}

impl Find {
    /// A run with the defaults.
    pub fn new(source: Source, output: impl Into<PathBuf>) -> Self {
        Self {
            source,
            output: output.into(),
            method: Method::Fitted,
            min_confidence: None,
            track: None,
            digits: 3,
            save_model: None,
            plot: None,
        }
    }

    /// Does the work. No file appears unless all of it succeeds.
    pub fn run(&self) -> Result<Report> {
        let mut results = self.create_outputs()?;
        let mut genome = Genome::open(&self.source)?;
        let (caller, note) = self.choose_caller(&mut genome)?;
        results.track.iter().try_for_each(|track| track.check_records(|| genome.count_ahead()))?;
        let (mut records, mut bases) = (0, 0);
        let mut batches: Vec<Batch> =
            (0..rayon::current_num_threads().min(SIDE_BY_SIDE)).map(|_| Batch::default()).collect();
        let file = self.source.name(&genome.reader);
        let genome = Mutex::new(genome);
        loop {
            batches.par_iter_mut().for_each(|batch| batch.search(&genome, &caller));
            batches.sort_by_key(|batch| batch.number);
            for Batch { records: batch, found, .. } in &mut batches {
                let added = std::mem::replace(found, Ok(Vec::new()))
                    .and_then(|found| results.add(&caller, batch, found));
                added.map_err(|failure| {
                    failure.locate(&file, |index| (&*batch[index].id, 0..batch[index].dna.len()))
                })?;
                records += batch.len();
                bases += batch.iter().map(|record| record.span.len()).sum::<usize>();
            }
            if batches.iter().any(|batch| batch.records.is_empty()) {
                break;
            }
        }
        let genome = genome.into_inner().expect("no search panicked");
        let summary = format!(
            "{} in {} of {}; {note}{}",
            counted(results.calls.count, "island"),
            counted(bases, "base"),
            counted(records, "record"),
            results.undepleted.summary().map(|words| format!("; {words}")).unwrap_or_default()
        );
        let mut report = Report::of(summary, &genome.reader);
        if results.calls.count == 0 && 2 * results.undepleted.bases > bases {
            report.warnings.push(
                "no islands are called: this input shows no CpG depletion, like a bacterium or a fly, \
                 so CpG-rich stretches are nothing special in it; --rule ucsc lists them all the same"
                    .into(),
            );
        }
        results.finish(&caller)?;
        Ok(report)
    }

    fn create_outputs(&self) -> Result<Results> {
        let is_rule = matches!(self.method, Method::Rule(_));
        if is_rule && (self.track.is_some() || self.save_model.is_some()) {
            return Err(Error::usage(
                "a rule has no model and no posterior; leave out --track and --save-model",
            ));
        }
        let model = if let Method::Model(path) = &self.method { Some(path.as_path()) } else { None };
        let paths: Vec<&Path> = [&self.track, &self.save_model, &self.plot]
            .into_iter()
            .flatten()
            .chain([&self.output])
            .map(PathBuf::as_path)
            .collect();
        mendov_io::check_paths(&self.source.paths().chain(model).collect::<Vec<_>>(), &paths)?;
        Ok(Results {
            track: self.track.as_deref().map(|path| outputs::create_track(path, self.digits)).transpose()?,
            model: self.save_model.as_deref().map(|path| outputs::create(path, &["toml"])).transpose()?,
            plot: self.plot.as_deref().map(PlotFile::create).transpose()?,
            calls: CallWriter::create(&self.output)?,
            cut: self.min_confidence.unwrap_or(if is_rule { 0.0 } else { Island::USUAL_CUT }),
            picture: None,
            undepleted: Undepleted::default(),
        })
    }

    /// Returns the caller and a few words on it.
    fn choose_caller(&self, genome: &mut Genome<'_>) -> Result<(Caller, String)> {
        let with_classes = |classes: &Classes| Finder::from_classes(classes).map_err(plain);
        let (finder, note) = match &self.method {
            Method::Rule(rule) => return Ok((Caller::Rule(*rule), "by a fixed rule".into())),
            Method::BuiltIn => (with_classes(&Classes::BUILT_IN)?, "built-in model".into()),
            Method::Model(path) => (
                Finder::new(read_model(path)?).map_err(|error| plain(error).in_file(path.display()))?,
                "given model".into(),
            ),
            Method::Fitted => {
                let sample = genome.sample()?;
                let classes = sample.fit().map_err(plain)?;
                let [.., gc, at] = classes
                    .0
                    .map(|class| format!("GC {:.2} with CpG obs/exp {:.2}", class.gc, class.cpg_ratio));
                let note = if sample.is_enough() {
                    format!("backgrounds fitted to {gc} and {at}")
                } else {
                    "built-in model (fitting needs 1 Mb in long, depleted records)".into()
                };
                (with_classes(&classes)?, note)
            }
        };
        Ok((Caller::Model(Box::new(finder)), note))
    }
}

/// Some records and their candidates.
struct Batch {
    number: usize,
    records: Vec<Record>,
    found: Result<Vec<Found>, Failure>,
}

impl Default for Batch {
    fn default() -> Self {
        Self { number: 0, records: Vec::new(), found: Ok(Vec::new()) }
    }
}

impl Batch {
    /// Takes the genome's next records and searches them.
    fn search(&mut self, genome: &Mutex<Genome<'_>>, caller: &Caller) {
        let mut genome = genome.lock().unwrap_or_else(PoisonError::into_inner);
        mendov_runtime::check_interrupt();
        self.number = genome.take_turn();
        let read = genome.next_batch(&mut self.records);
        drop(genome);
        let records: Vec<&PackedDna> = self.records.iter().map(|record| &record.dna).collect();
        self.found = read.map_err(Failure::from).and_then(|()| match caller {
            _ if records.is_empty() => Ok(Vec::new()),
            Caller::Model(finder) => Ok(finder.search(&records)?),
            Caller::Rule(rule) => Ok(rule
                .find(&records)
                .into_iter()
                .map(|islands| Found { islands, ..Found::default() })
                .collect()),
        });
    }
}

/// The outputs under construction.
struct Results {
    calls: CallWriter,
    cut: f64,
    track: Option<track::Writer>,
    model: Option<Output>,
    plot: Option<PlotFile>,
    picture: Option<Picture>,
    undepleted: Undepleted,
}

impl Results {
    fn add(&mut self, caller: &Caller, batch: &[Record], found: Vec<Found>) -> Result<(), Failure> {
        let finder = if let Caller::Model(finder) = caller { Some(&**finder) } else { None };
        for (Record { id, dna, span }, mut found) in batch.iter().zip(found) {
            found.islands.retain(|island| {
                island.confidence() >= self.cut
                    && island.range.start < span.end
                    && span.start < island.range.end
            });
            self.calls.write(id, &found.islands)?;
            self.undepleted.add(id, found.undepleted_in(span), span.len());
            if self.plot.is_some() && self.picture.is_none() && !span.is_empty() {
                self.picture = Some(picture::draw(id, dna, span.clone(), finder, &found)?);
            }
        }
        match (&mut self.track, finder) {
            (Some(track), Some(finder)) => write_track(track, finder, batch),
            _ => Ok(()),
        }
    }

    /// Commits every file.
    fn finish(self, caller: &Caller) -> Result<()> {
        let mut files = vec![self.calls.output];
        files.extend(self.track.map(track::Writer::finish).transpose()?);
        if let (Some(mut file), Caller::Model(finder)) = (self.model, caller) {
            write!(file, "# The model of `mendov cpg find`; pass it back with -m.\n{}", finder.model())?;
            files.push(file);
        }
        if let Some(plot) = self.plot {
            files.push(plot.finish(&self.picture.ok_or_else(|| {
                Error::new("there is nothing to plot: the input, or its region, has no letters")
            })?)?);
        }
        Output::commit_all(files)
    }
}
