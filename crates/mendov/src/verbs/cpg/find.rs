//! Finding the islands of a genome.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use mendov_cpg::{Classes, Finder, Found, Island, Rule};
use mendov_hmm::Model;
use mendov_io::{Error, Result, Row, Sink, Text};
use mendov_seq::PackedDna;
use mendov_seq::track::Track;
use rayon::prelude::*;

use super::genome::{Genome, Record};
use super::track::write_track;
use super::{Context, Undepleted, picture};
use crate::options::{self, Options as _, choices};
use crate::verbs::canvas::nothing_to_plot;
use crate::verbs::hmm::locate;
use crate::verbs::{Canvas, Report, Source, counted};

/// Batches searched at once. One alone leaves threads idle between its stages; each costs memory.
const SIDE_BY_SIDE: usize = 2;

/// How to find islands.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Keep islands with at least this confidence; by default 0.4, or 0.03 for a long one, and 0 with `rule`
    #[option(value = "P", range = 0..=1)]
    pub min_confidence: Option<f64>,
    /// Use the built-in model without fitting its backgrounds
    #[option(conflicts = "model rule")]
    pub no_fit: bool,
    /// Use a classic threshold rule in place of the model
    #[option(conflicts = "model track save_model")]
    pub rule: Option<Rule>,
    /// Decimal places in the track
    #[option(default = 3, range = 0..=15, requires = "track")]
    pub digits: u32,
}

choices!(Rule { "ucsc" => Ucsc, "takai-jones" => TakaiJones });

/// An island that passed the cut.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Call {
    /// Its record.
    pub chrom: Text,
    /// Its first base, counted from 0.
    pub start: usize,
    /// The base after its last.
    pub end: usize,
    /// It is made of the place alone, so every run agrees on it.
    pub name: Text,
    /// From 0 to 1.
    pub confidence: f64,
    /// Its bases.
    pub length: usize,
    /// Its CpG.
    pub cpg_count: usize,
    /// The share of C and G.
    pub gc_share: f64,
    /// Its CpG over those expected from its C and G.
    pub observed_expected: f64,
    /// The textbook's island chain against its background chain.
    pub log_odds_bits: f64,
    /// The bases of its record.
    #[row(skip)]
    pub record_length: usize,
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// The islands. With a region, those that overlap it are reported whole.
    pub islands: Sink<Call>,
    /// The posterior of each base.
    pub track: Track,
    /// The region, or else the first record.
    pub plot: Canvas,
    /// What else the picture shows.
    pub context: Context,
}

/// What was found, and how.
#[derive(Clone, Debug, Default, Row)]
pub struct Summary {
    /// The islands that passed the cut.
    pub islands: usize,
    /// The candidates that did not.
    pub cut: usize,
    /// The bases searched.
    pub bases: usize,
    /// The records searched.
    pub records: usize,
    /// A few words on the model or the rule.
    pub method: String,
    /// The model that was used, unless it was a rule.
    #[row(skip)]
    pub model: Option<Model>,
    /// The DNA that can have no islands.
    #[row(skip)]
    pub undepleted: Undepleted,
}

impl Summary {
    /// Whether the input is like a bacterium or a fly, which have no islands to find.
    pub fn lacks_depletion(&self) -> bool {
        self.islands == 0 && 2 * self.undepleted.bases > self.bases
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bases, records) = (counted(self.bases, "base"), counted(self.records, "record"));
        let (islands, cut) = (counted(self.islands, "island"), counted(self.cut, "weaker candidate"));
        write!(f, "{islands} in {bases} of {records}; {cut} cut; {}", self.method)?;
        if self.undepleted.bases > 0 { write!(f, "; {}", self.undepleted) } else { Ok(()) }
    }
}

enum Caller {
    Model(Box<Finder>),
    Rule(Rule),
}

/// Finds the islands. Any `model` has the label `island`, and is used as it is. Without one, the
/// built-in model's backgrounds are fitted to the genome.
pub fn run(
    source: &Source,
    model: Option<&Model>,
    options: &Options,
    sinks: &mut Sinks,
) -> Result<Report<Summary>> {
    options.check()?;
    let mut genome = Genome::open(source)?;
    let (caller, method) = choose_caller(&mut genome, model, options)?;
    sinks.track.check_records(|| genome.count_ahead())?;
    let finder = if let Caller::Model(finder) = &caller { Some(&**finder) } else { None };
    let mut results = Results {
        sinks,
        finder,
        cut: options.min_confidence.or(options.rule.map(|_| 0.0)),
        digits: options.digits,
        copies: HashMap::new(),
        is_drawn: false,
        summary: Summary { method, model: finder.map(|finder| finder.model().clone()), ..Summary::default() },
    };
    let mut batches: Vec<Batch> =
        (0..rayon::current_num_threads().min(SIDE_BY_SIDE)).map(|_| Batch::new()).collect();
    let (file, genome) = (source.name(&genome.reader), Mutex::new(genome));
    loop {
        batches.par_iter_mut().for_each(|batch| batch.search(&genome, &caller));
        batches.sort_by_key(|batch| batch.number);
        for Batch { records, found, .. } in &mut batches {
            let added =
                std::mem::replace(found, Ok(Vec::new())).and_then(|found| results.add(records, found));
            added.map_err(|error| {
                locate(error, &file, |index| (&records[index].id, 0..records[index].dna.len()))
            })?;
        }
        if batches.iter().any(|batch| batch.records.is_empty()) {
            break;
        }
    }
    if !results.is_drawn {
        results.sinks.plot.draw(|| Err(nothing_to_plot()))?;
    }
    let mut report = Report::of(results.summary, &genome.into_inner().expect("no search panicked").reader);
    if report.summary.lacks_depletion() {
        let warning = "no islands are called: this input shows no CpG depletion, like a bacterium or a fly, \
                       so CpG-rich stretches are nothing special in it; `rule` ucsc lists them all the same";
        report.warnings.push(warning.into());
    }
    Ok(report)
}

/// Returns the caller and a few words on it.
fn choose_caller(
    genome: &mut Genome<'_>,
    model: Option<&Model>,
    options: &Options,
) -> Result<(Caller, String)> {
    let (finder, method) = match (model, options.rule) {
        (Some(_), Some(_)) => return Err(Error::usage("`rule` cannot be used with `model`")),
        (_, Some(rule)) => return Ok((Caller::Rule(rule), "by a fixed rule".into())),
        (Some(model), _) => (Finder::new(model.clone())?, "given model".into()),
        _ if options.no_fit => (Finder::from_classes(&Classes::BUILT_IN)?, "built-in model".into()),
        _ => {
            let sample = genome.sample()?;
            let classes = sample.fit()?;
            let [.., gc, at] =
                classes.0.map(|class| format!("GC {:.2} with CpG obs/exp {:.2}", class.gc, class.cpg_ratio));
            let method = if sample.is_enough() {
                format!("backgrounds fitted to {gc} and {at}")
            } else {
                "built-in model (fitting needs 1 Mb in long, depleted records)".into()
            };
            (Finder::from_classes(&classes)?, method)
        }
    };
    Ok((Caller::Model(Box::new(finder)), method))
}

/// Some records and their candidates.
struct Batch {
    number: usize,
    records: Vec<Record>,
    found: Result<Vec<Found>>,
}

impl Batch {
    fn new() -> Self {
        Self { number: 0, records: Vec::new(), found: Ok(Vec::new()) }
    }

    /// Takes the genome's next records and searches them.
    fn search(&mut self, genome: &Mutex<Genome<'_>>, caller: &Caller) {
        let mut genome = genome.lock().unwrap_or_else(PoisonError::into_inner);
        mendov_runtime::check_interrupt();
        self.number = genome.take_turn();
        let read = genome.next_batch(&mut self.records);
        drop(genome);
        let records: Vec<&PackedDna> = self.records.iter().map(|record| &record.dna).collect();
        let by_rule = |islands| Found { islands, ..Found::default() };
        self.found = read.and_then(|()| match caller {
            _ if records.is_empty() => Ok(Vec::new()),
            Caller::Model(finder) => Ok(finder.search(&records)?),
            Caller::Rule(rule) => Ok(rule.find(&records).into_iter().map(by_rule).collect()),
        });
    }
}

/// Takes the batches in order.
struct Results<'a> {
    sinks: &'a mut Sinks,
    finder: Option<&'a Finder>,
    /// None for the usual.
    cut: Option<f64>,
    digits: u32,
    /// How many records with calls have had each id.
    copies: HashMap<String, usize>,
    is_drawn: bool,
    summary: Summary,
}

impl Results<'_> {
    fn add(&mut self, records: &[Record], found: Vec<Found>) -> Result<()> {
        for (Record { id, dna, span }, mut found) in records.iter().zip(found) {
            let is_in_span = |island: &Island| island.range.start < span.end && span.start < island.range.end;
            found.islands.retain(is_in_span);
            let candidates = found.islands.len();
            found.islands.retain(|island| self.passes(island));
            self.summary.cut += candidates - found.islands.len();
            self.add_calls(id, dna.len(), &found.islands)?;
            self.summary.records += 1;
            self.summary.bases += span.len();
            self.summary.undepleted.add(id, found.undepleted_in(span), span.len());
            if !self.is_drawn && !span.is_empty() {
                let Sinks { plot, context, .. } = &mut *self.sinks;
                plot.draw(|| Ok(picture::draw(id, dna, span.clone(), self.finder, &found, context)?))?;
                self.is_drawn = true;
            }
        }
        let finder = self.finder.filter(|_| self.sinks.track.is_wanted());
        finder.map_or(Ok(()), |finder| write_track(&mut self.sinks.track, self.digits, finder, records))
    }

    fn passes(&self, island: &Island) -> bool {
        let confidence = island.confidence();
        self.cut.map_or_else(|| island.passes_usual_cut(confidence), |cut| confidence >= cut)
    }

    fn add_calls(&mut self, id: &str, record_length: usize, islands: &[Island]) -> Result<()> {
        if islands.is_empty() {
            return Ok(());
        }
        let copy = match self.copies.entry(id.to_owned()).and_modify(|copies| *copies += 1).or_insert(1) {
            1 => String::new(),
            copies => format!(".{copies}"),
        };
        self.summary.islands += islands.len();
        self.sinks.islands.extend(islands.iter().map(|island| Call {
            chrom: id.into(),
            start: island.range.start,
            end: island.range.end,
            name: format!("CpG_{id}_{}{copy}", island.range.start).into(),
            confidence: island.confidence(),
            length: island.range.len(),
            cpg_count: island.composition.cpg,
            gc_share: island.composition.gc_share(),
            observed_expected: island.composition.cpg_ratio(),
            log_odds_bits: island.log_odds_bits,
            record_length,
        }))
    }
}
