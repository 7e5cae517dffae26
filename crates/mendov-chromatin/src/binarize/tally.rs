//! Counting what files of any kind have in each bin.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use mendov_io::table::is_among;
use mendov_io::{Error, Format, Input, Result, excerpt, format_extension};
use mendov_seq::Strand;

use super::depths::{Depths, Stored};
use super::{Binarizer, Pairing, bam, bed, track};
use crate::{Assembly, listed};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Bam,
    BedReads,
    Peaks,
    Track,
}

/// The pooled files of a mark or of a control.
pub(super) struct Pooled {
    /// The first file, for messages.
    pub file: String,
    /// For each chromosome of the sizes.
    pub chromosomes: Vec<Stored>,
    /// For each of those, the bins that the reads could have fallen in.
    pub background: Vec<Range<usize>>,
    /// Whether any count above zero is a call already, and needs no test.
    pub is_called: bool,
    pub warnings: Vec<String>,
}

impl Binarizer {
    pub(super) fn pool(&self, files: &BTreeSet<PathBuf>, sizes: &Assembly) -> Result<Pooled> {
        let mut tally = Tally::new(self, sizes);
        let mut were_called = None;
        for path in files {
            let mut input = Input::open(path)?;
            let kind = self.kind_of(path, &mut input)?;
            let is_called = kind == Kind::Peaks || (kind == Kind::Track && self.threshold.is_some());
            if were_called.replace(is_called) == Some(!is_called) {
                return Err(
                    input.error("peaks and reads cannot be pooled; give a mark of a cell type only one kind")
                );
            }
            tally.start_file(input.name());
            let read = match kind {
                Kind::BedReads if self.pairing == Pairing::Fragments => Err(Error::new(
                    "`paired` needs BAM; give `center` for BED of whole fragments, or `mixed` if other files are BAM",
                )),
                Kind::Bam => bam::read(input, &mut tally),
                Kind::BedReads => bed::read_reads(input, &mut tally),
                Kind::Peaks => bed::read_peaks(input, &mut tally),
                Kind::Track => track::read(input, &mut tally),
            };
            let unit = match kind {
                Kind::Bam | Kind::BedReads => "reads",
                Kind::Peaks => "peaks",
                Kind::Track => "intervals",
            };
            read.and_then(|()| tally.end_file(unit)).map_err(|error| error.in_file(path.display()))?;
        }
        let file = files.first().map(|path| path.display().to_string()).unwrap_or_default();
        let background = (0..tally.depths.len()).map(|own| tally.background(own, files.len())).collect();
        let chromosomes = tally.depths.into_iter().map(Depths::store).collect();
        Ok(Pooled {
            file,
            chromosomes,
            background,
            is_called: were_called == Some(true),
            warnings: tally.warnings,
        })
    }

    /// Text formats have no signature, so the name or an option must say what their intervals mean.
    fn kind_of(&self, path: &Path, input: &mut Input) -> Result<Kind> {
        let needed = "BAM, BED, bedGraph, wiggle or bigWig";
        let head = input.peek()?;
        if head.starts_with(b"CRAM") || Format::of(head) == Some(Format::Sam) {
            return Err(
                input.error(format_args!("this needs {needed}; `samtools view -b` converts SAM and CRAM"))
            );
        }
        let declares_track = |line: &str| {
            let is_track_line =
                line.starts_with("track") && (line.contains("type=bedGraph") || line.contains("type=wiggle"));
            is_track_line || line.starts_with("fixedStep") || line.starts_with("variableStep")
        };
        let is_declared = String::from_utf8_lossy(head).lines().take(20).any(declares_track);
        let extension = format_extension(path);
        Ok(match input.check_format(&[Format::Bam, Format::Bed, Format::BigWig], needed)? {
            Some(Format::Bam) => Kind::Bam,
            Some(Format::BigWig) => Kind::Track,
            _ if extension == "bam" => {
                return Err(input.error("this BAM is empty or damaged; fetch or write it again"));
            }
            _ if is_declared || is_among(&extension, "bedgraph bg bdg wig wiggle") => Kind::Track,
            _ if self.peaks || is_among(&extension, "narrowpeak broadpeak gappedpeak") => Kind::Peaks,
            _ => Kind::BedReads,
        })
    }
}

/// The bins of a genome as they are being filled.
pub(super) struct Tally<'a> {
    pub settings: &'a Binarizer,
    pub sizes: &'a Assembly,
    /// Those of a chromosome are made when it is first met.
    depths: Vec<Depths>,
    /// For each file that speaks only of some bins, those of each chromosome.
    spans: Vec<Vec<Range<usize>>>,
    warnings: Vec<String>,
    pub file: String,
    /// Of the present file: what lay on a listed chromosome, what of that lay past its end, and the rest.
    listed: u64,
    past_end: u64,
    unlisted: BTreeMap<Vec<u8>, u64>,
    /// Of the present file, if it is BED of reads.
    pub bed_reads: bed::ReadShapes,
    /// The chromosome that was asked for last.
    latest: usize,
}

impl<'a> Tally<'a> {
    fn new(settings: &'a Binarizer, sizes: &'a Assembly) -> Self {
        Self {
            settings,
            sizes,
            depths: vec![Depths::default(); sizes.chromosomes().len()],
            spans: Vec::new(),
            bed_reads: bed::ReadShapes::default(),
            warnings: Vec::new(),
            file: String::new(),
            listed: 0,
            past_end: 0,
            unlisted: BTreeMap::new(),
            latest: 0,
        }
    }

    fn start_file(&mut self, name: &str) {
        (self.file, self.listed, self.past_end) = (name.into(), 0, 0);
        self.unlisted.clear();
        self.bed_reads = bed::ReadShapes::default();
    }

    /// Says that the present file has no data outside these bins of each chromosome, as a track of one region.
    pub fn limit_background(&mut self, spans: Vec<Range<usize>>) {
        self.spans.push(spans);
    }

    /// The bins of a chromosome that any of so many `files` speaks of.
    fn background(&self, chromosome: usize, files: usize) -> Range<usize> {
        if self.spans.len() < files {
            return 0..self.sizes.bins(chromosome, self.settings.bin);
        }
        let spans = self.spans.iter().map(|own| own[chromosome].clone()).filter(|span| !span.is_empty());
        spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
    }

    pub fn warn(&mut self, message: impl std::fmt::Display) {
        self.warnings.push(format!("{}: {message}", self.file));
    }

    /// Counts a read, a peak or an interval that starts here, and gives its chromosome if the sizes have that.
    #[inline]
    pub fn locate(&mut self, name: &[u8], start: usize) -> Option<usize> {
        if self.sizes.chromosomes()[self.latest].0.as_bytes() != name {
            let Some(place) = self.sizes.place(name) else {
                match self.unlisted.get_mut(name) {
                    Some(count) => *count += 1,
                    None => drop(self.unlisted.insert(name.into(), 1)),
                }
                return None;
            };
            self.latest = place;
        }
        self.listed += 1;
        self.past_end += u64::from(start >= self.sizes.chromosomes()[self.latest].1);
        Some(self.latest)
    }

    /// The whole bins of a chromosome.
    #[inline]
    pub fn depths(&mut self, chromosome: usize) -> &mut Depths {
        let depths = &mut self.depths[chromosome];
        if depths.small.is_empty() {
            *depths = Depths::new(self.sizes.bins(chromosome, self.settings.bin));
        }
        depths
    }

    /// Counts a read at its centre, or else where its fragment's centre is expected.
    #[inline]
    pub fn add_read(&mut self, chromosome: usize, bases: Range<usize>, strand: Strand) {
        let (first, last, shift) = (bases.start as i64, bases.end as i64 - 1, self.settings.shift as i64);
        let point = match strand {
            _ if self.settings.center => (first + last) / 2,
            Strand::Forward => first + shift,
            Strand::Reverse => last - shift,
        };
        self.add_point(chromosome, point);
    }

    /// The division rounds towards zero, so as in ChromHMM a point just before the start is in the first bin.
    #[inline]
    pub fn add_point(&mut self, chromosome: usize, point: i64) {
        let bin = point / self.settings.bin as i64;
        let depths = self.depths(chromosome);
        if (0..depths.small.len() as i64).contains(&bin) {
            depths.add(bin as usize, 1);
        }
    }

    /// Reports what could not be placed, and fails if that is most.
    fn end_file(&mut self, unit: &str) -> Result<()> {
        let (unlisted, sizes) = (self.unlisted.values().sum::<u64>(), self.sizes);
        let all = self.listed + unlisted;
        let mut problems = Vec::new();
        if unlisted > 0 {
            let names = listed(self.unlisted.keys().map(|name| String::from_utf8_lossy(name)));
            problems.push(format!(
                "{unlisted} of {all} {unit} are on chromosomes that {} lacks ({names})",
                sizes.file
            ));
        }
        if self.past_end > 0 {
            problems.push(format!(
                "{} of {all} {unit} start past the end that {} gives their chromosome",
                self.past_end, sizes.file
            ));
        }
        if 2 * (unlisted + self.past_end) > all {
            let first = excerpt(sizes.chromosomes()[0].0.as_bytes());
            let advice =
                format!("the sizes have names such as {first}; give those of the same assembly, spelt alike");
            return Err(Error::new(format_args!("{}; {advice}", problems.join(", and "))));
        }
        problems.iter().for_each(|problem| self.warn(format_args!("{problem}, and were left out")));
        if all == 0 {
            self.warn(format_args!("there are no {unit} in it"));
        }
        Ok(())
    }

    /// Compares the lengths that a file gives the chromosomes in use with the sizes. One that differs may
    /// be the mitochondrion, or cut short for a trial. If several and most do, this is another assembly.
    pub fn compare_lengths(&mut self, lengths: &[(String, usize)]) -> Result<()> {
        let sizes = self.sizes;
        let is_used = |name: &str| {
            sizes.place(name.as_bytes()).is_some_and(|place| !self.depths[place].small.is_empty())
        };
        let (same, differing): (Vec<_>, Vec<_>) = lengths
            .iter()
            .filter(|(name, _)| is_used(name))
            .partition(|(name, own)| sizes.length(name) == Some(*own));
        let Some((name, own)) = differing.iter().min() else { return Ok(()) };
        let (other, name) = (sizes.length(name).unwrap_or(0), excerpt(name.as_bytes()));
        let problem = format!("{name} has {own} bases here and {other} in {}", sizes.file);
        if differing.len() > same.len().max(1) {
            return Err(Error::new(format_args!(
                "{problem}, and other chromosomes differ too; give files and sizes of one assembly"
            )));
        }
        self.warn(format_args!("{problem}; are they of one assembly?"));
        Ok(())
    }
}
