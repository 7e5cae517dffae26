//! Genes and other regions of a genome, from GTF, GFF3 or BED.

mod transcripts;

use std::collections::BTreeSet;
use std::ops::Range;

use mendov_io::{Input, Result, Text};

use crate::{Strand, bed, gff};

/// A transcript, or any other region.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    /// The record it lies on.
    pub chrom: Text,
    /// 0-based and half-open.
    pub range: Range<usize>,
    /// None if the file does not say.
    pub strand: Option<Strand>,
    /// Its name; for a transcript of GTF or GFF3, that of its gene.
    pub name: Option<Text>,
    /// The id of its gene, in GTF or GFF3.
    pub gene_id: Option<Text>,
    /// In order and apart. There are none if the file gives none.
    pub exons: Vec<Range<usize>>,
    /// From the first coding base to the last; empty if there is none.
    pub coding: Range<usize>,
    /// BED's red, green and blue.
    pub colour: Option<[u8; 3]>,
}

impl Element {
    /// The first base that is transcribed, counted from 0. Without a strand, it is the leftmost.
    pub fn transcription_start(&self) -> usize {
        let Range { start, end } = self.range;
        if self.strand == Some(Strand::Reverse) { end.saturating_sub(1).max(start) } else { start }
    }
}

/// The elements of a file, in its order.
///
/// ```
/// use mendov_seq::annotation::Annotation;
///
/// let gtf = "1\t.\texon\t11\t20\t.\t-\t.\tgene_id \"g\"; transcript_id \"t\";\n\
///            1\t.\texon\t41\t50\t.\t-\t.\tgene_id \"g\"; transcript_id \"t\";\n";
/// let genes = Annotation::read_genes(mendov_io::Input::from_bytes("a.gtf", gtf)?, |_| true)?;
/// assert_eq!((genes.elements[0].transcription_start(), genes.elements[0].exons.len()), (49, 2));
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotation {
    /// Those on the records that were wanted.
    pub elements: Vec<Element>,
    /// Every record that the file names, wanted or not.
    pub chroms: BTreeSet<Text>,
}

impl Annotation {
    /// The transcripts on the wanted records. A gene without transcripts counts as one, and so does
    /// each line of BED.
    pub fn read_genes(mut input: Input, is_wanted: impl Fn(&str) -> bool) -> Result<Self> {
        if !gff::is_gff(&mut input)? {
            return Self::read_bed(input, is_wanted, |feature| feature.gene.or(feature.name));
        }
        let (mut records, mut genes) = (Records::new(is_wanted), transcripts::Assembler::default());
        gff::read(input, |feature| if records.wants(feature.chrom) { genes.add(&feature) } else { Ok(()) })?;
        Ok(Self { elements: genes.finish(), chroms: records.seen })
    }

    /// Each line of BED or GFF on the wanted records.
    pub fn read_regions(mut input: Input, is_wanted: impl Fn(&str) -> bool) -> Result<Self> {
        if !gff::is_gff(&mut input)? {
            return Self::read_bed(input, is_wanted, |feature| feature.name);
        }
        let (mut records, mut elements) = (Records::new(is_wanted), Vec::new());
        gff::read(input, |feature| {
            if records.wants(feature.chrom) {
                elements.push(Element {
                    chrom: feature.chrom.into(),
                    range: feature.range()?,
                    strand: feature.strand,
                    name: feature.attribute("Name").or_else(|| feature.attribute("ID")).map(Text::from),
                    ..Element::default()
                });
            }
            Ok(())
        })?;
        Ok(Self { elements, chroms: records.seen })
    }

    fn read_bed(
        input: Input,
        is_wanted: impl Fn(&str) -> bool,
        name_of: for<'a> fn(&bed::Feature<'a>) -> Option<&'a str>,
    ) -> Result<Self> {
        let (mut records, mut elements) = (Records::new(is_wanted), Vec::new());
        bed::read(input, |feature| {
            elements.extend(records.wants(feature.chrom).then(|| of_bed(&feature, name_of(&feature))));
            Ok(())
        })?;
        Ok(Self { elements, chroms: records.seen })
    }
}

fn of_bed(feature: &bed::Feature<'_>, name: Option<&str>) -> Element {
    Element {
        chrom: feature.chrom.into(),
        range: feature.range.clone(),
        strand: feature.strand,
        name: name.filter(|&name| name != ".").map(Text::from),
        gene_id: None,
        exons: merged(feature.blocks().unwrap_or_default()),
        coding: feature.thick().unwrap_or_default(),
        colour: feature.colour(),
    }
}

/// The bases that any of the ranges has, as ranges in order and apart.
///
/// ```
/// assert_eq!(mendov_seq::annotation::merged(vec![7..9, 0..3, 2..5, 5..6]), [0..6, 7..9]);
/// ```
pub fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
    ranges
}

/// The least range that has the bases of both. An empty range has none.
pub fn spanning(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b.clone(),
        (_, true) => a.clone(),
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}

/// Notes each record, and asks once for each run of its lines whether it is wanted.
struct Records<F> {
    is_wanted: F,
    seen: BTreeSet<Text>,
    last: Option<(Text, bool)>,
}

impl<F: Fn(&str) -> bool> Records<F> {
    fn new(is_wanted: F) -> Self {
        Self { is_wanted, seen: BTreeSet::new(), last: None }
    }

    fn wants(&mut self, chrom: &str) -> bool {
        self.last.take_if(|(last, _)| last != chrom);
        let judge = || {
            self.seen.insert(chrom.into());
            (chrom.into(), (self.is_wanted)(chrom))
        };
        self.last.get_or_insert_with(judge).1
    }
}
