//! Scanning sequences for motifs.
//!
//! The input is read once for its composition and once for the hits. A q-value needs every hit of its
//! motif, so hits wait in memory; where they are too many, the input is scanned again to write them.

use std::fmt;

use mendov_io::{Batch, Error, Result, Row, Sink, excerpt};
use mendov_motif::{Composition, Motif, QValues, Residues, Scanner, Scoring, Tally};
use mendov_runtime::ordered_map;
use mendov_seq::{Alphabet, Layouts, Sequences, Strand, Strands};

pub use super::hits::HitRow;
use super::hits::{Hits, Rows};
use super::locus::Locus;
use super::peaks::alphabet_of;
use super::{Peaks, SiteRow, check_q_value, codes_of, composition};
use crate::options;
use crate::verbs::{Report, Source, counted};

/// How to scan.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// The largest p-value of a hit
    #[option(default = "1e-4", value = "P")]
    pub p_value: f64,
    /// Also leave out the hits with a larger q-value than this
    #[option(value = "Q")]
    pub q_value: Option<f64>,
    /// Added to each column's counts, and shared among the letters as in the background
    #[option(default = 0.1)]
    pub pseudocount: f64,
    /// Scan both strands, or only the given one; by default both for DNA motifs, and given for RNA motifs
    pub strand: Option<Strands>,
    /// Leave out soft-masked letters: those in lower case, and those that a 2bit file marks
    pub skip_masked: bool,
    /// Report hits in a record named like chr1:1001-1018 at their place on chr1
    #[option(alias = "parse-genomic-coord", conflicts = "region")]
    pub genome_coordinates: bool,
    /// The most bytes of hits that wait for their q-values.
    #[option(hidden, default = 512 << 20)]
    pub memory: usize,
}

impl Options {
    /// It has no background yet.
    fn scoring(&self) -> Result<Scoring> {
        self.q_value.map_or(Ok(()), check_q_value)?;
        let scoring = Scoring {
            p_value: self.p_value,
            pseudocount: self.pseudocount,
            both_strands: self.strand != Some(Strands::Given),
            rna_on_both_strands: self.strand == Some(Strands::Both),
            background: Vec::new(),
        };
        scoring.check().map(|()| scoring)
    }

    fn needs_q_values(&self, sinks: &Sinks) -> bool {
        sinks.hits.is_wanted() || self.q_value.is_some()
    }
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// The hits with their q-values.
    pub hits: Sink<HitRow>,
    /// The same with −10 log₁₀ p as the score.
    pub sites: Sink<SiteRow>,
}

/// What was scanned.
#[derive(Clone, Debug, Default, PartialEq, Row)]
pub struct Summary {
    /// The hits.
    pub hits: usize,
    /// The motifs.
    pub motifs: usize,
    /// The records or peaks.
    pub records: usize,
    /// Their letters.
    pub letters: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (hits, motifs) = (counted(self.hits, "hit"), counted(self.motifs, "motif"));
        let (records, letters) = (counted(self.records, "record"), counted(self.letters, "letter"));
        write!(f, "{hits} of {motifs} in {records} ({letters})")
    }
}

/// Gives every hit. The background is by default the composition of the input.
pub fn run(
    motifs: &[Motif],
    source: &Source,
    background: Option<Vec<f64>>,
    options: &Options,
    sinks: &mut Sinks,
) -> Result<Report<Summary>> {
    let scoring = options.scoring()?;
    let is_read_twice = background.is_none() || options.needs_q_values(sinks);
    let source = if is_read_twice { &source.replayable()? } else { source };
    let alphabet = alphabet_of(motifs.first().map_or(Residues::Dna, Motif::residues), options.skip_masked);
    let background = match background {
        Some(frequencies) => frequencies,
        None => composition(&mut source.open(&alphabet, Layouts::Any)?)?.frequencies(),
    };
    let read = |visit: &mut Visit<'_>| for_each_batch(source, &alphabet, options.genome_coordinates, visit);
    scan(motifs, &Scoring { background, ..scoring }, read, options, sinks)
}

/// The same for peaks, whose hits are placed where the peaks came from.
pub fn run_on_peaks(
    motifs: &[Motif],
    peaks: &Peaks,
    background: Option<Vec<f64>>,
    options: &Options,
    sinks: &mut Sinks,
) -> Result<Report<Summary>> {
    let (scoring, codes) = (options.scoring()?, peaks.slices());
    if codes.is_empty() {
        return Err(peaks.blamed(Error::new("there are no peaks to scan")));
    }
    peaks.check_suit(motifs)?;
    let background =
        background.unwrap_or_else(|| Composition::of(peaks.residues, codes.iter().copied()).frequencies());
    let read = |visit: &mut Visit<'_>| {
        visit(&codes, &|peak| peaks.loci[peak].clone())?;
        let letters = codes.iter().map(|codes| codes.len()).sum();
        let summary = Summary { records: codes.len(), letters, ..Summary::default() };
        Ok(Report { summary, warnings: peaks.warnings.clone() })
    };
    scan(motifs, &Scoring { background, ..scoring }, read, options, sinks)
}

/// Takes some sequences, and a function that tells where each lies.
type Visit<'a> = dyn FnMut(&[&[u8]], &(dyn Fn(usize) -> Locus + Sync)) -> Result<()> + 'a;

/// `read` shows its argument all of the input, and returns its size with any warnings.
fn scan(
    motifs: &[Motif],
    scoring: &Scoring,
    read: impl Fn(&mut Visit<'_>) -> Result<Report<Summary>>,
    options: &Options,
    sinks: &mut Sinks,
) -> Result<Report<Summary>> {
    let scanner = Scanner::new(motifs, scoring)?;
    let rows = Rows::new(&scanner, motifs);
    let no_hits = sinks.hits.is_wanted().then(|| sinks.hits.batch());
    let no_sites = sinks.sites.is_wanted().then(|| sinks.sites.batch());
    let written = |block: &Hits, q_values: Option<&QValues>| Written {
        count: block.hits.len(),
        hits: no_hits.clone().zip(q_values).map(|(batch, q_values)| rows.table(block, q_values, batch)),
        sites: no_sites.clone().map(|batch| rows.sites(block, batch)),
    };
    let (needs_q_values, mut count) = (options.needs_q_values(sinks), 0);
    let mut append = |written: Written| {
        count += written.count;
        written.hits.map_or(Ok(()), |batch| sinks.hits.append(batch))?;
        written.sites.map_or(Ok(()), |batch| sinks.sites.append(batch))
    };
    let mut scan_and_write = |write: &(dyn Fn(&Hits) -> Written + Sync)| {
        read(&mut |codes, locus| {
            scanner.stream(codes, |hits| write(&rows.gather(hits, codes, locus)), &mut append)
        })
    };

    let mut report = if needs_q_values {
        let (mut tally, mut waiting) = (Tally::new(&scanner), Waiting::new(options.memory));
        let report = read(&mut |codes, locus| {
            tally.add_sequences(&scanner, codes);
            let keep = |block: Hits| {
                tally.add_hits(&block.hits);
                waiting.add(block);
                Ok::<_, Error>(())
            };
            scanner.stream(codes, |hits| rows.gather(hits, codes, locus), keep)
        })?;
        let q_values = tally.q_values(&scanner);
        let write = |block: &Hits| match options.q_value {
            Some(cut) => written(&rows.filtered(block, |hit| q_values.of(hit) <= cut), Some(&q_values)),
            None => written(block, Some(&q_values)),
        };
        match waiting.blocks {
            Some(blocks) => ordered_map(blocks.len(), || (), |(), index| Ok(write(&blocks[index])), append)?,
            None => _ = scan_and_write(&write)?,
        }
        report
    } else {
        scan_and_write(&|block| written(block, None))?
    };
    (report.summary.hits, report.summary.motifs) = (count, motifs.len());
    report.warnings.extend(too_short(&scanner, motifs, options.p_value));
    Ok(report)
}

/// The rows of one block, for each sink that wants them.
struct Written {
    count: usize,
    hits: Option<Batch<HitRow>>,
    sites: Option<Batch<SiteRow>>,
}

/// Hits that wait for their q-values.
struct Waiting {
    /// None once they have outgrown their room.
    blocks: Option<Vec<Hits>>,
    free_bytes: usize,
}

impl Waiting {
    fn new(free_bytes: usize) -> Self {
        Self { blocks: Some(Vec::new()), free_bytes }
    }

    fn add(&mut self, block: Hits) {
        match &mut self.blocks {
            _ if block.hits.is_empty() => {}
            Some(blocks) if block.bytes() <= self.free_bytes => {
                self.free_bytes -= block.bytes();
                blocks.push(block);
            }
            _ => self.blocks = None,
        }
    }
}

/// Shows `visit` all records, and returns their size with the reader's warnings.
fn for_each_batch(
    source: &Source,
    alphabet: &Alphabet,
    genome_coordinates: bool,
    visit: &mut Visit<'_>,
) -> Result<Report<Summary>> {
    let (mut reader, mut batch) = (source.open(alphabet, Layouts::Any)?, Sequences::new(alphabet));
    let (mut summary, mut unplaced) = (Summary::default(), 0);
    while reader.read_batch(&mut batch, 1 << 22)? {
        let codes = codes_of(&batch);
        if summary.records == 0 {
            alphabet.refuse_dna(codes.iter().copied(), "motifs").map_err(|e| e.in_file(reader.name()))?;
        }
        let mut on_genome = Vec::new();
        if genome_coordinates {
            let placed =
                codes.iter().enumerate().map(|(index, codes)| Locus::parse(batch.id(index), codes.len()));
            on_genome = placed.collect::<Result<_>>().map_err(|e| e.in_file(reader.name()))?;
            unplaced += on_genome.iter().filter(|locus| locus.is_none()).count();
        }
        let locus = |index: usize| {
            on_genome.get(index).cloned().flatten().unwrap_or_else(|| Locus {
                name: batch.id(index).into(),
                offset: batch.offset(index),
                length: codes[index].len(),
                strand: Strand::Forward,
            })
        };
        visit(&codes, &locus)?;
        summary.records += batch.len();
        summary.letters += batch.total_length();
    }
    let mut report = Report::of(summary, &reader);
    if unplaced > 0 {
        let records = counted(unplaced, "record");
        report.warnings.push(format!(
            "positions in {records} with no id like chr1:1001-1018 count from the record's start"
        ));
    }
    Ok(report)
}

/// The warning for motifs whose best word is too common to be a hit.
fn too_short(scanner: &Scanner, motifs: &[Motif], p_value: f64) -> Option<String> {
    let weak = (0..motifs.len()).filter(|&motif| scanner.threshold_bits(motif).is_none());
    let needed = weak.clone().map(|motif| scanner.least_p_value(motif)).reduce(f64::max)?;
    let unit = 10_f64.powf(needed.log10().floor());
    let rounded_up = ((needed / unit).ceil() * unit).min(1.0);
    let ids: Vec<String> = weak.map(|motif| excerpt(motifs[motif].id.as_bytes())).collect();
    Some(format!(
        "{} too short to reach p = {p_value:e}: {}; give `p_value` {rounded_up:.0e} or more",
        counted(ids.len(), "motif"),
        ids.join(" ")
    ))
}
