//! Islands among genes.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use mendov_io::{Error, Result, Row, Sink, Text, excerpt};
use mendov_seq::annotation::{Annotation, Element};
use mendov_seq::{Sizes, Strand};

use super::flanks::flanks;
use super::spellings::{Spellings, examples};
use crate::options::{self, Options as _};
use crate::verbs::{Report, counted};

/// What counts as near.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// An island within this many bases of a start of transcription is at a promoter
    #[option(default = 1000, value = "BASES")]
    pub promoter: usize,
}

/// An island and its gene. The gene's fields are None on a chromosome without genes.
#[derive(Clone, Debug, Default, PartialEq, Row)]
pub struct Annotated {
    /// Its record.
    pub chrom: Text,
    /// Its first base, counted from 0.
    pub start: usize,
    /// The base after its last.
    pub end: usize,
    /// Its name, as given.
    pub name: Option<Text>,
    /// The gene with the nearest start of transcription.
    pub gene: Option<Text>,
    /// That gene's id in GTF or GFF3.
    pub gene_id: Option<Text>,
    /// Its strand.
    pub strand: Option<Strand>,
    /// That start, counted from 0.
    pub tss: Option<usize>,
    /// From that start to the island's nearest base: 0 if the island has it, and negative upstream.
    pub distance: Option<i64>,
    /// `promoter`, `gene_body` or `intergenic`; if only starts are known, `promoter` or `distal`.
    pub context: Option<&'static str>,
    /// A gene that the island overlaps.
    pub host_gene: Option<Text>,
}

/// A shore or a shelf.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Flank {
    /// Its record.
    pub chrom: Text,
    /// Its first base, counted from 0.
    pub start: usize,
    /// The base after its last.
    pub end: usize,
    /// `shore` or `shelf`.
    pub name: &'static str,
    /// The bases of its record, if they are known.
    #[row(skip)]
    pub record_length: Option<usize>,
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// The islands, in their order.
    pub islands: Sink<Annotated>,
    /// The shores and shelves, which overlap neither each other nor an island.
    pub flanks: Sink<Flank>,
}

/// How many there were of each.
#[derive(Clone, Debug, Default, PartialEq, Row)]
pub struct Summary {
    /// All islands.
    pub islands: usize,
    /// Those at a promoter.
    pub promoter: usize,
    /// The others that overlap a gene.
    pub gene_body: usize,
    /// Those that do neither.
    pub intergenic: usize,
    /// Those at no promoter, if only the starts of genes are known.
    pub distal: usize,
    /// The shores and shelves.
    pub flanks: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&counted(self.islands, "island"))?;
        let parts = [
            (self.promoter, "at promoters"),
            (self.gene_body, "in gene bodies"),
            (self.intergenic, "intergenic"),
            (self.distal, "distal (the genes' ends are not given)"),
            (self.flanks, "shores and shelves"),
        ];
        let mut parts = parts.into_iter().filter(|(count, _)| *count > 0);
        parts.try_for_each(|(count, what)| write!(f, "; {count} {what}"))
    }
}

/// Finds each island's gene, and the flanks. Without `sizes`, flanks may run past the end of a record.
pub fn run(
    islands: &[Element],
    genes: Option<&Annotation>,
    sizes: Option<&Sizes>,
    options: &Options,
    sinks: &mut Sinks,
) -> Result<Report<Summary>> {
    options.check()?;
    let mut report = Report::new(Summary { islands: islands.len(), ..Summary::default() });
    let records = by_record(islands);
    let lengths = sizes.map(|sizes| lengths(&records, sizes, &mut report.warnings)).transpose()?;
    if let Some(genes) = genes {
        let ids: Vec<&str> = records.iter().map(|(id, _)| *id).collect();
        place_all(islands, &ids, &genes.elements, options, &mut sinks.islands, &mut report)?;
    } else {
        sinks.islands.omit(&["gene", "gene_id", "strand", "tss", "distance", "context", "host_gene"]);
        sinks.islands.extend(islands.iter().map(Annotated::of))?;
    }
    if !sinks.flanks.is_wanted() {
        return Ok(report);
    }
    for (index, (id, islands)) in records.iter().enumerate() {
        let record_length = lengths.as_ref().map(|lengths| lengths[index]);
        for (Range { start, end }, name) in
            flanks(islands.iter().map(|it| it.range.clone()).collect(), record_length)
        {
            sinks.flanks.push(Flank { chrom: (*id).into(), start, end, name, record_length })?;
            report.summary.flanks += 1;
        }
    }
    Ok(report)
}

/// A record's id and its elements.
type Record<'a> = (&'a str, Vec<&'a Element>);

/// In the order in which the records first come.
fn by_record(elements: &[Element]) -> Vec<Record<'_>> {
    let (mut records, mut indices) = (Vec::new(), HashMap::new());
    for element in elements {
        let index = *indices.entry(&element.chrom).or_insert_with(|| {
            records.push((element.chrom.as_str(), Vec::new()));
            records.len() - 1
        });
        records[index].1.push(element);
    }
    records
}

/// The length of each record, which must hold its islands.
fn lengths(records: &[Record<'_>], sizes: &Sizes, warnings: &mut Vec<String>) -> Result<Vec<usize>> {
    let ids: Vec<&str> = records.iter().map(|(id, _)| *id).collect();
    let spellings = Spellings::new(&ids, sizes.ids(), "`sizes`");
    warnings.extend(spellings.warning.clone());
    let known: HashMap<&str, usize> = sizes.0.iter().map(|(id, length)| (id.as_str(), *length)).collect();
    let length = |(id, islands): &Record<'_>| {
        let (shown, end) = (excerpt(id.as_bytes()), islands.iter().map(|it| it.range.end).max().unwrap_or(0));
        match spellings.get(id).map(|name| known[name]) {
            None => Err(Error::new(format_args!(
                "there are islands on '{shown}', but `sizes` has only {}; name them alike",
                spellings.examples
            ))),
            Some(length) if length < end => Err(Error::new(format_args!(
                "an island on '{shown}' ends at {end}, but `sizes` gives it {length} bases; are they of one assembly?"
            ))),
            Some(length) => Ok(length),
        }
    };
    records.iter().map(length).collect()
}

fn place_all(
    islands: &[Element],
    ids: &[&str],
    transcripts: &[Element],
    options: &Options,
    rows: &mut Sink<Annotated>,
    report: &mut Report<Summary>,
) -> Result<()> {
    let records = by_record(transcripts);
    let spellings = Spellings::new(ids, records.iter().map(|(id, _)| *id), "`genes`");
    let (missing, of_genes) = (examples(&spellings.missing), &spellings.examples);
    if !ids.is_empty() && spellings.missing.len() == ids.len() {
        return Err(Error::new(format_args!(
            "no chromosome is in both files: the islands are on {missing}, and `genes` has {of_genes}; name them alike"
        )));
    }
    report.warnings.extend(spellings.warning.clone());
    if !spellings.missing.is_empty() {
        report
            .warnings
            .push(format!("`genes` has no gene on {missing}, so the islands there have no context"));
    }
    let has_bodies = transcripts.iter().any(|it| it.range.len() > 1);
    let unstranded = transcripts.iter().filter(|it| it.strand.is_none()).count();
    if unstranded > 0 {
        let genes = counted(unstranded, "gene");
        report.warnings.push(format!(
            "`genes` gives no strand for {genes}, so + was assumed; BED has + or - in its sixth column"
        ));
    }
    let genes: HashMap<&str, Genes<'_>> =
        records.into_iter().map(|(id, all)| (id, Genes::new(all))).collect();
    for island in islands {
        let Some(genes) = spellings.get(&island.chrom).map(|id| &genes[id]) else {
            rows.push(Annotated::of(island))?;
            continue;
        };
        let nearest = genes.nearest_start(&island.range);
        let host =
            Some(nearest).filter(|it| overlaps(it, &island.range)).or(genes.overlapping(&island.range));
        let (distance, summary) = (distance(&island.range, nearest), &mut report.summary);
        let (context, count) = match host {
            _ if distance.unsigned_abs() <= options.promoter as u64 => ("promoter", &mut summary.promoter),
            Some(_) => ("gene_body", &mut summary.gene_body),
            None if has_bodies => ("intergenic", &mut summary.intergenic),
            None => ("distal", &mut summary.distal),
        };
        *count += 1;
        rows.push(Annotated {
            gene: nearest.name.clone(),
            gene_id: nearest.gene_id.clone(),
            strand: nearest.strand,
            tss: Some(nearest.transcription_start()),
            distance: Some(distance),
            context: Some(context),
            host_gene: host.and_then(|host| host.name.clone()),
            ..Annotated::of(island)
        })?;
    }
    Ok(())
}

impl Annotated {
    fn of(island: &Element) -> Self {
        let Range { start, end } = island.range;
        Self { chrom: island.chrom.clone(), start, end, name: island.name.clone(), ..Self::default() }
    }
}

pub(super) fn overlaps(element: &Element, range: &Range<usize>) -> bool {
    element.range.start < range.end && range.start < element.range.end
}

/// The first and the last base. An empty range stands for the base after it.
fn ends(island: &Range<usize>) -> (i128, i128) {
    (island.start as i128, (island.end as i128 - 1).max(island.start as i128))
}

fn distance(island: &Range<usize>, transcript: &Element) -> i64 {
    let ((first, last), start) = (ends(island), transcript.transcription_start() as i128);
    let rightwards = start.clamp(first, last) - start;
    (if transcript.strand == Some(Strand::Reverse) { -rightwards } else { rightwards }) as i64
}

/// The transcripts of one record; there is at least one.
struct Genes<'a> {
    /// In the order of their starts of transcription. Of those that share one, the first is kept.
    by_start: Vec<&'a Element>,
    /// From the left, those that reach further right than any before.
    furthest: Vec<&'a Element>,
}

impl<'a> Genes<'a> {
    fn new(transcripts: Vec<&'a Element>) -> Self {
        let (mut by_start, mut furthest) = (transcripts.clone(), transcripts);
        by_start.sort_by_key(|it| it.transcription_start());
        by_start.dedup_by_key(|it| it.transcription_start());
        furthest.sort_by_key(|it| it.range.start);
        furthest.dedup_by(|later, earlier| later.range.end <= earlier.range.end);
        Self { by_start, furthest }
    }

    /// The start nearest to the island's middle is also the nearest to its borders.
    fn nearest_start(&self, island: &Range<usize>) -> &'a Element {
        let (first, last) = ends(island);
        let twice_the_offset = |it: &Element| 2 * it.transcription_start() as i128 - (first + last);
        let next = self.by_start.partition_point(|it| twice_the_offset(it) < 0);
        let around = self.by_start[next.saturating_sub(1)..].iter().take(2);
        around.min_by_key(|it| twice_the_offset(it).abs()).expect("there is a transcript")
    }

    fn overlapping(&self, island: &Range<usize>) -> Option<&'a Element> {
        let begun = &self.furthest[..self.furthest.partition_point(|it| it.range.start < island.end)];
        begun.last().copied().filter(|it| overlaps(it, island))
    }
}
