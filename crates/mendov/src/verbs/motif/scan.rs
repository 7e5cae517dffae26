//! Scanning sequences for motifs.
//!
//! The input is read once for its composition and once for the hits. A q-value needs every hit of its
//! motif, so hits wait in memory; where they are too many, the input is scanned again to write them.

use std::fmt;

use mendov_io::{Result, Row, Sink, excerpt};
use mendov_motif::{Motif, Residues, Scanner, Scoring, Tally};
use mendov_runtime::ordered_map;
use mendov_seq::{Layouts, Sequences, Strands};

pub use super::hits::HitRow;
use super::hits::{Hits, Rows};
use super::locus::Locus;
use super::{SiteRow, codes_of, composition};
use crate::options;
use crate::verbs::{Report, Source, counted};

/// How to scan.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// The largest p-value of a hit
    #[option(default = "1e-4", value = "P")]
    pub p_value: f64,
    /// Sites with the background's letters to add to each motif
    #[option(default = 0.1)]
    pub pseudocount: f64,
    /// Scan both strands, or only the given one; by default both for DNA motifs, and given for RNA motifs
    pub strand: Option<Strands>,
    /// Report hits in a record named like chr1:1001-1018 at their place on chr1
    #[option(alias = "parse-genomic-coord", conflicts = "region")]
    pub genome_coordinates: bool,
    /// The most bytes of hits that wait for their q-values.
    #[option(hidden, default = 512 << 20)]
    pub memory: usize,
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// The hits with their q-values.
    pub hits: Sink<HitRow>,
    /// The same as they are found, with −10 log₁₀ p as the score.
    pub sites: Sink<SiteRow>,
}

/// What was scanned.
#[derive(Clone, Debug, Default, PartialEq, Row)]
pub struct Summary {
    /// The hits.
    pub hits: usize,
    /// The motifs.
    pub motifs: usize,
    /// The records.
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
    let mut scoring = Scoring {
        p_value: options.p_value,
        pseudocount: options.pseudocount,
        both_strands: options.strand != Some(Strands::Given),
        rna_on_both_strands: options.strand == Some(Strands::Both),
        background: Vec::new(),
    };
    scoring.check()?;
    let (wants_hits, wants_sites) = (sinks.hits.is_wanted(), sinks.sites.is_wanted());
    let source = if background.is_none() || wants_hits { &source.replayable()? } else { source };
    let residues = motifs.first().map_or(Residues::Dna, Motif::residues);
    scoring.background = match background {
        Some(frequencies) => frequencies,
        None => composition(&mut source.open(&residues.alphabet(), Layouts::Any)?)?.frequencies(),
    };
    let scanner = Scanner::new(motifs, &scoring)?;
    let rows = Rows::new(&scanner, motifs, options.genome_coordinates);
    let (no_hits, no_sites) = (sinks.hits.batch(), sinks.sites.batch());
    let (mut tally, mut waiting, mut count) = (Tally::new(&scanner), Waiting::new(options.memory), 0);
    let mut report = for_each_batch(source, residues, options, |batch, codes| {
        if wants_hits {
            tally.add_sequences(&scanner, codes);
        }
        let gather = |hits| {
            let block = rows.gather(hits, batch, codes);
            (wants_sites.then(|| rows.sites(&block, no_sites.clone())), block)
        };
        scanner.stream(codes, gather, |(sites, block)| {
            count += block.hits.len();
            if wants_hits {
                tally.add_hits(&block.hits);
                waiting.add(block);
            }
            sites.map_or(Ok(()), |sites| sinks.sites.append(sites))
        })
    })?;
    let q_values = tally.q_values(&scanner);
    let table = |block: &Hits| rows.table(block, &q_values, no_hits.clone());
    let mut append = |batch| sinks.hits.append(batch);
    if let Some(blocks) = waiting.blocks {
        ordered_map(blocks.len(), || (), |(), index| Ok(table(&blocks[index])), append)?;
    } else {
        for_each_batch(source, residues, options, |batch, codes| {
            scanner.stream(codes, |hits| table(&rows.gather(hits, batch, codes)), &mut append)
        })?;
    }
    (report.summary.hits, report.summary.motifs) = (count, motifs.len());
    report.warnings.extend(too_short(&scanner, motifs, options.p_value));
    Ok(report)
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

/// Shows `visit` all of the input, and returns its size with the reader's warnings.
fn for_each_batch(
    source: &Source,
    residues: Residues,
    options: &Options,
    mut visit: impl FnMut(&Sequences, &[&[u8]]) -> Result<()>,
) -> Result<Report<Summary>> {
    let alphabet = residues.alphabet();
    let (mut reader, mut batch) = (source.open(&alphabet, Layouts::Any)?, Sequences::new(&alphabet));
    let (mut summary, mut unplaced) = (Summary::default(), 0);
    while reader.read_batch(&mut batch, 1 << 22)? {
        let codes = codes_of(&batch);
        if summary.records == 0 {
            alphabet.refuse_dna(codes.iter().copied(), "motifs").map_err(|e| e.in_file(reader.name()))?;
        }
        if options.genome_coordinates {
            for (index, codes) in codes.iter().enumerate() {
                let locus =
                    Locus::parse(batch.id(index), codes.len()).map_err(|e| e.in_file(reader.name()))?;
                unplaced += usize::from(locus.is_none());
            }
        }
        visit(&batch, &codes)?;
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
