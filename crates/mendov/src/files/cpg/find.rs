//! Finding the islands of a genome.

use std::ops::Range;
use std::path::{Path, PathBuf};

use mendov_cpg::{Classes, Finder, Island, Rule, Sample};
use mendov_hmm::Block;
use mendov_io::{Error, Output, Result};
use mendov_plot::Picture;
use mendov_seq::{Alphabet, Layouts, PackedDna, SequenceReader, Spool, track};

use super::calls::CallWriter;
use super::picture;
use crate::files::model::{Failure, plain, read_model};
use crate::files::outputs::{self, PlotFile};
use crate::files::{Report, Source, counted};

/// Records are searched together until they hold this many bases.
const BATCH: usize = 32 << 20;
/// What a record costs beside its bases.
const RECORD: usize = 2000;

/// How islands are told from the rest.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Method {
    /// The built-in model with its backgrounds fitted to the whole input.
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

/// A record, and the part of it that was asked for.
struct Record {
    id: String,
    dna: PackedDna,
    span: Range<usize>,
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
        let (caller, note) = self.choose_caller(&mut genome, &mut results)?;
        let (mut batch, mut spare) = (Vec::new(), PackedDna::default());
        let (mut records, mut bases) = (0, 0);
        while genome.next_batch(&mut batch, &mut spare)? {
            let place = |index: usize| (&*batch[index].id, 0..batch[index].dna.len());
            results.add(&caller, &batch).map_err(|failure| failure.locate(genome.reader.name(), place))?;
            records += batch.len();
            bases += batch.iter().map(|record| record.span.len()).sum::<usize>();
            spare = batch.pop().map(|record| record.dna).unwrap_or_default();
        }
        let summary = format!(
            "{} in {} of {}; {note}",
            counted(results.calls.count, "island"),
            counted(bases, "base"),
            counted(records, "record")
        );
        let mut report = Report::of(summary, &genome.reader);
        report.warnings.extend(results.finish(&caller)?);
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
        mendov_io::ensure_distinct(&self.source.paths().chain(model).collect::<Vec<_>>(), &paths)?;
        Ok(Results {
            track: self.track.as_deref().map(|path| outputs::create_track(path, self.digits)).transpose()?,
            model: self.save_model.as_deref().map(|path| outputs::create(path, &["toml"])).transpose()?,
            plot: self.plot.as_deref().map(PlotFile::create).transpose()?,
            calls: CallWriter::create(&self.output)?,
            cut: self.min_confidence.unwrap_or(if is_rule { 0.0 } else { Island::USUAL_CUT }),
            picture: None,
            no_islands: None,
        })
    }

    /// Returns the caller and a few words on it.
    fn choose_caller(&self, genome: &mut Genome<'_>, results: &mut Results) -> Result<(Caller, String)> {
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
                results.no_islands = sample.lacks_depletion().then(|| sample.composition().cpg_ratio());
                let classes = sample.fit().map_err(plain)?;
                let [.., gc, at] = classes
                    .0
                    .map(|class| format!("GC {:.2} with CpG obs/exp {:.2}", class.gc, class.cpg_ratio));
                let note = if sample.is_enough() {
                    format!("backgrounds fitted to {gc} and {at}")
                } else {
                    "built-in model (fitting needs 1 Mb)".into()
                };
                (with_classes(&classes)?, note)
            }
        };
        Ok((Caller::Model(Box::new(finder)), note))
    }
}

/// The wanted records, straight from the input or, once that has been sampled, from a spool.
struct Genome<'a> {
    source: &'a Source,
    reader: SequenceReader,
    spool: Option<Spool>,
    found_any: bool,
}

impl<'a> Genome<'a> {
    fn open(source: &'a Source) -> Result<Self> {
        Ok(Self {
            source,
            reader: source.open(&Alphabet::dna(), Layouts::Named)?,
            spool: None,
            found_any: false,
        })
    }

    /// Reads everything, so that neither the region nor the order of records sways the fit.
    fn sample(&mut self) -> Result<Sample> {
        let (mut sample, mut spool, mut dna, mut bases) =
            (Sample::default(), Spool::default(), PackedDna::default(), 0);
        while let Some(id) = self.reader.read_packed(&mut dna)? {
            sample.add(&dna);
            if self.source.region.as_ref().is_none_or(|region| region.range_in(id).is_some()) {
                bases += dna.len() as u64;
                spool.push(id, &mut dna)?;
            }
        }
        self.source.meter.start(Some(bases));
        self.spool = Some(spool);
        Ok(sample)
    }

    /// `dna` lends its memory to the first record.
    fn next_batch(&mut self, batch: &mut Vec<Record>, dna: &mut PackedDna) -> Result<bool> {
        batch.clear();
        let mut size = 0;
        while size < BATCH {
            let id = match &mut self.spool {
                Some(spool) => spool.pop(dna)?.inspect(|_| self.source.meter.advance(dna.len() as u64)),
                None => self.reader.read_packed(dna)?.map(str::to_owned),
            };
            let Some(id) = id else { break };
            let span = match &self.source.region {
                None => 0..dna.len(),
                Some(region) => match region.range_in(&id) {
                    Some(range) => {
                        region.clip(range, dna.len()).map_err(|error| error.in_file(self.reader.name()))?
                    }
                    None => continue,
                },
            };
            size += dna.len() + RECORD;
            self.found_any = true;
            batch.push(Record { id, dna: std::mem::take(dna), span });
        }
        match &self.source.region {
            Some(region) if !self.found_any => Err(self.reader.region_not_found(region)),
            _ => Ok(!batch.is_empty()),
        }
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
    /// The CpG ratio of a genome that shows no depletion.
    no_islands: Option<f64>,
}

impl Results {
    fn add(&mut self, caller: &Caller, batch: &[Record]) -> Result<(), Failure> {
        let records: Vec<&PackedDna> = batch.iter().map(|record| &record.dna).collect();
        let (found, finder) = match caller {
            Caller::Rule(rule) => (rule.find(&records), None),
            Caller::Model(finder) if self.no_islands.is_some() => {
                (vec![Vec::new(); batch.len()], Some(&**finder))
            }
            Caller::Model(finder) => (finder.find(&records)?, Some(&**finder)),
        };
        for (Record { id, dna, span }, mut islands) in batch.iter().zip(found) {
            islands.retain(|island| {
                island.confidence() >= self.cut
                    && island.range.start < span.end
                    && span.start < island.range.end
            });
            self.calls.write(id, &islands)?;
            if self.plot.is_some() && self.picture.is_none() && !span.is_empty() {
                self.picture = Some(picture::draw(id, dna, span.clone(), finder, &islands)?);
            }
        }
        match (&mut self.track, finder) {
            (Some(track), Some(finder)) => write_track(track, finder, batch),
            _ => Ok(()),
        }
    }

    /// Commits every file, and returns a warning if one is due.
    fn finish(self, caller: &Caller) -> Result<Option<String>> {
        let mut files = vec![self.calls.output];
        files.extend(self.track.map(track::Writer::finish).transpose()?);
        if let (Some(mut file), Caller::Model(finder)) = (self.model, caller) {
            write!(file, "# The model of `mendov cpg find`; pass it back with -m.\n{}", finder.model())?;
            files.push(file);
        }
        if let Some(plot) = self.plot {
            files.push(plot.finish(
                &self.picture.ok_or_else(|| Error::new("there is nothing to plot: every record is empty"))?,
            )?);
        }
        Output::commit_all(files)?;
        Ok(self.no_islands.map(|ratio| {
            format!(
                "no islands are called: this input shows no CpG depletion (observed/expected {ratio:.2}), like a bacterium or a fly, \
                 so CpG-rich stretches are nothing special in it; --no-fit calls them all the same"
            )
        }))
    }
}

/// Gaps get the value zero, so that the track covers every base.
fn write_track(track: &mut track::Writer, finder: &Finder, batch: &[Record]) -> Result<(), Failure> {
    let encoder = track.encoder();
    let (mut started, mut covered) = (0, 0);
    let mut advance = |track: &mut track::Writer, record: usize, bases: Range<usize>| {
        while started <= record {
            if let Some(before) = started.checked_sub(1) {
                track.write(encoder.zeros(covered..batch[before].span.end))?;
            }
            if let Some(next) = batch.get(started) {
                track.start_record(&next.id, next.dna.len())?;
                covered = next.span.start;
            }
            started += 1;
        }
        track.write(encoder.zeros(std::mem::replace(&mut covered, bases.end)..bases.start))
    };
    let (records, spans): (Vec<_>, Vec<_>) =
        batch.iter().map(|record| (&record.dna, record.span.clone())).unzip();
    let encode = |Block { sequence, start, values }: Block<'_, f64>| {
        (sequence, start..start + values.len(), encoder.encode(&batch[sequence].id, start, values))
    };
    finder.posterior(&records, &spans, encode, |(record, bases, piece)| {
        advance(track, record, bases)?;
        Ok::<_, Failure>(track.write(piece)?)
    })?;
    Ok(advance(track, batch.len(), 0..0)?)
}
