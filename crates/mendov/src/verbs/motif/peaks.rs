//! Sequences in memory: records, or peaks that are cut from a genome.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use mendov_io::{Error, Input, Origin, Result, Text, excerpt};
use mendov_motif::{Motif, Residues, Search};
use mendov_seq::bed::{self, Feature};
use mendov_seq::{Alphabet, Layouts, Record, SequenceReader, Strand, Strands, dna};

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

/// Which letters of records or features are taken.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Selection {
    /// This many around each summit or middle.
    pub window: Option<usize>,
    /// Whether a feature is taken whole without a window, even if it has a summit.
    pub whole_features: bool,
    /// To search one strand, each feature is read on its own.
    pub strands: Strands,
    pub skip_masked: bool,
    pub overlaps: Overlaps,
}

/// What becomes of features that overlap.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Overlaps {
    /// They become one.
    Joined,
    /// Shared bases are unknown in all but the leftmost, and a feature that would lose most of its bases is
    /// left out.
    CountedOnce,
}

impl Selection {
    pub fn new(window: Option<usize>) -> Self {
        Self {
            window,
            whole_features: false,
            strands: Strands::Both,
            skip_masked: false,
            overlaps: Overlaps::CountedOnce,
        }
    }

    /// A feature of one base is a summit too.
    fn range_of(&self, feature: &Feature<'_>) -> Range<usize> {
        let (start, length) = (feature.range.start, feature.range.len());
        let summit = feature.summit.filter(|&summit| summit < length).or((length <= 1).then_some(0));
        match (summit, self.window) {
            (Some(summit), Some(window)) => around(&(start + summit..start + summit), window),
            (Some(summit), None) if !self.whole_features || length <= 1 => {
                around(&(start + summit..start + summit), AROUND_A_SUMMIT)
            }
            _ => around(&feature.range, self.window.unwrap_or(length)),
        }
    }
}

/// The alphabet to read sequences in.
pub(super) fn alphabet_of(residues: Residues, skip_masked: bool) -> Alphabet {
    if skip_masked { residues.alphabet().skipping_masked() } else { residues.alphabet() }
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
        Self::of_reader(source, source.open(&Alphabet::written(), Layouts::Any)?, &Selection::new(window))
    }

    /// The same for a source that is open already, in [`Alphabet::written`].
    pub(crate) fn of_reader(
        source: &Source,
        mut reader: SequenceReader,
        selection: &Selection,
    ) -> Result<Self> {
        let records = Record::read_all(&mut reader)?;
        let alphabet = Record::alphabet_of(&records, source.codes.as_ref())
            .map_err(|error| error.in_file(source.name(&reader)))?;
        let mut peaks = Self::empty(source, Residues::of(&alphabet));
        peaks.warnings = Report::of((), &reader).warnings;
        let alphabet = alphabet_of(peaks.residues, selection.skip_masked);
        for record in records {
            let mut codes = record.codes(&alphabet);
            let kept = around(&(0..codes.len()), selection.window.unwrap_or(usize::MAX).min(codes.len()));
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

    /// The features in the open files of `source`.
    pub(crate) fn of_features(
        source: &Source,
        inputs: Vec<Input>,
        genome: &Source,
        selection: &Selection,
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
                let range = selection.range_of(&feature);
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
                let strand =
                    feature.strand.filter(|_| selection.strands == Strands::Given).unwrap_or(Strand::Forward);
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
        peaks.cut(genome, &alphabet_of(Residues::Dna, selection.skip_masked), pending)?;
        match selection.overlaps {
            Overlaps::Joined => peaks.join_overlaps(),
            Overlaps::CountedOnce => peaks.mask_overlaps(),
        }
        Ok(peaks)
    }

    /// Takes the letters of each locus from the genome.
    fn cut(
        &mut self,
        genome: &Source,
        alphabet: &Alphabet,
        mut pending: HashMap<Text, Vec<Pending<'_>>>,
    ) -> Result<()> {
        self.codes.resize(self.loci.len(), Vec::new());
        let mut first_id = None;
        genome.open(alphabet, Layouts::Named)?.for_each_packed(|id, record| {
            first_id.get_or_insert_with(|| excerpt(id.as_bytes()));
            for peak in pending.remove(id).unwrap_or_default() {
                if peak.start >= record.len() {
                    let (start, id, length) =
                        (peak.start, excerpt(id.as_bytes()), counted(record.len(), "base"));
                    let problem = format!("this peak starts at {start}, but {id} has {length}");
                    return Err(peak.error(problem + "; is it the right genome?"));
                }
                let locus = &mut self.loci[peak.index];
                let codes = record
                    .codes(locus.offset.min(record.len())..(locus.offset + locus.length).min(record.len()));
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

    /// The peaks that overlap others on their strand, in clusters from left to right.
    fn clusters(&self) -> Vec<Vec<usize>> {
        let track = |peak: usize| (&self.loci[peak].name, self.loci[peak].strand);
        let mut order: Vec<usize> =
            (0..self.loci.len()).filter(|&peak| !self.codes[peak].is_empty()).collect();
        order.sort_by_key(|&peak| (track(peak), self.loci[peak].offset));
        let (mut clusters, mut end) = (Vec::<Vec<usize>>::new(), 0);
        for peak in order {
            let Locus { offset, length, .. } = self.loci[peak];
            match clusters.last_mut() {
                Some(cluster) if track(cluster[0]) == track(peak) && offset < end => {
                    cluster.push(peak);
                    end = end.max(offset + length);
                }
                _ => {
                    clusters.push(vec![peak]);
                    end = offset + length;
                }
            }
        }
        clusters.retain(|cluster| cluster.len() > 1);
        clusters
    }

    /// The leftmost peak of each cluster takes all its bases, and the others are left empty.
    fn join_overlaps(&mut self) {
        for cluster in self.clusters() {
            let (first, mut joined) = (cluster[0], Vec::new());
            let Locus { offset, strand, .. } = self.loci[first];
            for peak in cluster {
                let covered = offset + joined.len() - self.loci[peak].offset;
                joined.extend(strand.read(&std::mem::take(&mut self.codes[peak])).skip(covered));
            }
            self.loci[first].length = joined.len();
            self.codes[first] = strand.read(&joined).collect();
        }
    }

    fn mask_overlaps(&mut self) {
        let mut left_out = HashSet::new();
        for cluster in self.clusters() {
            let mut end = 0_usize;
            for peak in cluster {
                let Locus { offset, length, strand, .. } = self.loci[peak];
                let covered = end.saturating_sub(offset);
                if 2 * covered > length {
                    left_out.insert(peak);
                    continue;
                }
                let start = if strand == Strand::Forward { 0 } else { length - covered };
                self.codes[peak][start..start + covered].fill(dna::N);
                end = offset + length;
            }
        }
        if !left_out.is_empty() {
            let peaks = self.codes.drain(..).zip(self.loci.drain(..)).enumerate();
            let kept = peaks.filter(|(peak, _)| !left_out.contains(peak)).map(|(_, kept)| kept).unzip();
            (self.codes, self.loci) = kept;
            let left_out = counted(left_out.len(), "peak");
            self.warnings.push(format!("left out {left_out} lying mostly within another"));
        }
    }

    /// What the reader noticed in these and in their controls.
    pub(super) fn warnings_with(&self, controls: Option<&Self>) -> Vec<String> {
        let of_controls =
            controls.iter().flat_map(|it| &it.warnings).map(|text| format!("in the controls: {text}"));
        self.warnings.iter().cloned().chain(of_controls).collect()
    }

    /// Refuses motifs of another alphabet, and DNA that was read as protein.
    pub(super) fn check_suit(&self, motifs: &[Motif]) -> Result<()> {
        if let Some(other) = motifs.first().map(Motif::residues).filter(|&other| other != self.residues) {
            let (own, other) = (self.residues.name(), other.name());
            return Err(self.blamed(Error::new(format_args!("this is {own}, but the motifs are of {other}"))));
        }
        self.residues.alphabet().refuse_dna(self.slices(), "motifs").map_err(|error| self.blamed(error))
    }

    /// Names these in an error that is about the data.
    pub(crate) fn blamed(&self, error: Error) -> Error {
        if error.is_usage() { error } else { error.in_file(&self.name) }
    }

    /// The codes, as a [`Search`] takes them.
    pub fn slices(&self) -> Vec<&[u8]> {
        self.codes.iter().map(Vec::as_slice).collect()
    }
}
