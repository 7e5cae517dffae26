//! The sequences of a search: records, or peaks that are cut from a genome.

use std::collections::HashMap;
use std::ops::Range;

use mendov_io::{Error, Input, Origin, Result, Text, excerpt};
use mendov_motif::{Residues, Search};
use mendov_seq::bed::{self, Feature};
use mendov_seq::{Alphabet, Layouts, Record, SequenceReader, Strand, Strands};

use super::locus::Locus;
use crate::verbs::{Report, Source, counted};

/// The length taken around a summit unless a window is given.
const AROUND_A_SUMMIT: usize = 100;

/// Sequences, and where each came from.
#[derive(Clone, Debug)]
pub struct Peaks {
    /// DNA or protein.
    pub residues: Residues,
    pub(super) name: String,
    pub(super) codes: Vec<Vec<u8>>,
    pub(super) loci: Vec<Locus>,
    pub(super) warnings: Vec<String>,
}

/// A peak whose record has not come yet.
struct Pending<'a> {
    index: usize,
    /// Of the feature, before any window.
    start: usize,
    file: &'a Origin,
    line: u64,
}

impl Pending<'_> {
    fn error(&self, message: String) -> Error {
        Error::new(message).in_file(self.file.name()).at_line(self.line)
    }
}

/// `length` positions around the middle of `range`.
fn around(range: &Range<usize>, length: usize) -> Range<usize> {
    let twice_the_middle = range.start.saturating_add(range.end);
    twice_the_middle.saturating_sub(length) / 2..twice_the_middle.saturating_add(length) / 2
}

/// A feature of one base is a summit too.
fn window_of(feature: &Feature<'_>, window: Option<usize>) -> Range<usize> {
    let (start, length) = (feature.range.start, feature.range.len());
    match feature.summit.filter(|&summit| summit < length).or((length <= 1).then_some(0)) {
        Some(summit) => around(&(start + summit..start + summit), window.unwrap_or(AROUND_A_SUMMIT)),
        None => around(&feature.range, window.unwrap_or(length)),
    }
}

impl Peaks {
    fn empty(source: &Source, residues: Residues) -> Self {
        let name = match source.files() {
            [] => "the input".into(),
            [file] => file.name(),
            [file, rest @ ..] => format!("{} and {}", file.name(), counted(rest.len(), "more file")),
        };
        Self { residues, name, codes: Vec::new(), loci: Vec::new(), warnings: Vec::new() }
    }

    /// Sequences, or `window` letters from the middle of each. They are in the alphabet of
    /// [`Source::codes`], if that is set.
    pub fn of_records(source: &Source, window: Option<usize>) -> Result<Self> {
        Self::of_reader(source, source.open(&Alphabet::written(), Layouts::Any)?, window)
    }

    /// The same for a source that is open already, in [`Alphabet::written`].
    pub(crate) fn of_reader(
        source: &Source,
        mut reader: SequenceReader,
        window: Option<usize>,
    ) -> Result<Self> {
        let records = Record::read_all(&mut reader)?;
        let alphabet = Record::alphabet_of(&records, source.codes.as_ref())
            .map_err(|error| error.in_file(source.name(&reader)))?;
        let mut peaks = Self::empty(source, Residues::of(&alphabet));
        peaks.warnings = Report::of((), &reader).warnings;
        for record in records {
            let mut codes = record.codes(&alphabet);
            let kept = around(&(0..codes.len()), window.unwrap_or(usize::MAX).min(codes.len()));
            codes.truncate(kept.end);
            codes.drain(..kept.start);
            let region = source.region.as_ref().and_then(|region| region.range_in(&record.id));
            let offset = region.map_or(0, |range| range.start) + kept.start;
            peaks.loci.push(Locus {
                name: record.id.into(),
                offset,
                length: codes.len(),
                strand: Strand::Forward,
            });
            peaks.codes.push(codes);
        }
        Ok(peaks)
    }

    /// The features in the open files of `source`, or `window` bases around each summit or middle. To
    /// search one strand, each is read on its own.
    pub(crate) fn of_features(
        source: &Source,
        inputs: Vec<Input>,
        genome: &Source,
        window: Option<usize>,
        strands: Strands,
    ) -> Result<Self> {
        let mut peaks = Self::empty(source, Residues::Dna);
        let (mut pending, mut letters) = (HashMap::<Text, Vec<Pending<'_>>>::new(), 0_usize);
        let is_in_region = |Feature { chrom, range, .. }: &Feature<'_>| {
            let overlaps = |kept: Range<usize>| range.start < kept.end && kept.start < range.end;
            source.region.as_ref().is_none_or(|region| region.range_in(chrom).is_some_and(overlaps))
        };
        for (file, input) in source.files().iter().zip(inputs) {
            bed::read(input, |feature| {
                if !is_in_region(&feature) {
                    return Ok(());
                }
                let range = window_of(&feature, window);
                letters = letters.saturating_add(range.len());
                if letters > Search::MOST_LETTERS {
                    let most = counted(Search::MOST_LETTERS, "base");
                    return Err(Error::new(format_args!(
                        "the peaks so far cover over {most}; lower `window`"
                    )));
                }
                let peak =
                    Pending { index: peaks.loci.len(), start: feature.range.start, file, line: feature.line };
                pending.entry(feature.chrom.into()).or_default().push(peak);
                let strand = feature.strand.filter(|_| strands == Strands::Given).unwrap_or(Strand::Forward);
                peaks.loci.push(Locus {
                    name: feature.chrom.into(),
                    offset: range.start,
                    length: range.len(),
                    strand,
                });
                Ok(())
            })?;
        }
        // A search holds each letter about three times.
        mendov_runtime::check_memory(3.0 * letters as f64, "a search of these peaks")
            .map_err(|why| Error::new(format_args!("{why}; lower `window`")).in_file(&peaks.name))?;
        peaks.cut(genome, pending).map(|()| peaks)
    }

    /// Takes the letters of each locus from the genome.
    fn cut(&mut self, genome: &Source, mut pending: HashMap<Text, Vec<Pending<'_>>>) -> Result<()> {
        self.codes.resize(self.loci.len(), Vec::new());
        let mut first_id = None;
        genome.open(&Alphabet::dna(), Layouts::Named)?.for_each_packed(|id, dna| {
            first_id.get_or_insert_with(|| excerpt(id.as_bytes()));
            for peak in pending.remove(id).unwrap_or_default() {
                if peak.start >= dna.len() {
                    let (start, id, length) =
                        (peak.start, excerpt(id.as_bytes()), counted(dna.len(), "base"));
                    let problem = format!("this peak starts at {start}, but {id} has {length}");
                    return Err(peak.error(problem + "; is it the right genome?"));
                }
                let locus = &mut self.loci[peak.index];
                let codes =
                    dna.codes(locus.offset.min(dna.len())..(locus.offset + locus.length).min(dna.len()));
                locus.length = codes.len();
                self.codes[peak.index] = locus.strand.read(&codes).collect();
            }
            Ok(())
        })?;
        let lost: Vec<&Pending<'_>> = pending.values().flatten().collect();
        let Some(first) = lost.iter().min_by_key(|peak| peak.index) else { return Ok(()) };
        let (id, known) = (excerpt(self.loci[first.index].name.as_bytes()), first_id.unwrap_or_default());
        if 2 * lost.len() > self.codes.len() {
            let problem = format!("the genome has no record '{id}', and its first is '{known}'");
            return Err(first.error(problem + "; make the names agree"));
        }
        let lost = counted(lost.len(), "peak");
        self.warnings.push(format!("left out {lost} on records that the genome lacks, such as '{id}'"));
        Ok(())
    }

    /// The codes, as a [`Search`] takes them.
    pub fn slices(&self) -> Vec<&[u8]> {
        self.codes.iter().map(Vec::as_slice).collect()
    }
}
