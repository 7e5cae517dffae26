//! Precision, recall and F1 of calls against known labels, by base and by segment.

mod names;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use mendov_io::{Error, Result, Row, Sink, Text, excerpt};
use mendov_plot::{Picture, Segmentation};
use mendov_seq::Region;

use self::names::{compare_ids, compare_labels};
use super::{Labels, Unlabelled, bands};
use crate::options::{self, Options as _};
use crate::verbs::{Report, counted};

/// What matches a segment.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// The share of each that a called and a true segment must have in common to match; 1 asks for the
    /// same ends, and 0 for one base
    #[option(default = 0.5, range = 0.0..=1.0, value = "SHARE")]
    pub min_overlap: f64,
}

/// How well one label was called. A share of nothing is NaN.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Accuracy {
    /// The label.
    pub label: Text,
    /// The share of called bases that are true.
    pub base_precision: f64,
    /// The share of true bases that are called.
    pub base_recall: f64,
    /// Their harmonic mean.
    pub base_f1: f64,
    /// The share of called segments that match a true one.
    pub segment_precision: f64,
    /// The share of true segments that match a called one.
    pub segment_recall: f64,
    /// Their harmonic mean.
    pub segment_f1: f64,
    /// The bases called with this label.
    pub called_bases: usize,
    /// The bases that truly have it.
    pub true_bases: usize,
    /// The unbroken runs of called bases.
    pub called_segments: usize,
    /// The unbroken runs of true bases.
    pub true_segments: usize,
}

/// What was compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Row)]
pub struct Summary {
    /// The records that either side has.
    pub records: usize,
    /// The bases with a true label.
    pub bases: usize,
    /// Those of them that were called with it.
    pub correct_bases: usize,
    /// The bases that were left out, as their true label is not known.
    pub unknown_bases: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "compared {} in {}", counted(self.bases, "base"), counted(self.records, "record"))?;
        if self.unknown_bases > 0 {
            write!(f, ", and left out {} of unknown label", counted(self.unknown_bases, "base"))?;
        }
        Ok(())
    }
}

/// Gives a row for each label, in the order of their names.
///
/// ```
/// use mendov::io::{Input, Sink};
/// use mendov::verbs::hmm::{Labels, Unlabelled, evaluate};
///
/// let (mut calls, mut truth) = (Labels::default(), Labels::new(Unlabelled::Label("sea".into())));
/// calls.read(Input::from_bytes("calls.bed", "a\t0\t8\tisland\n")?, None)?;
/// truth.read(Input::from_bytes("truth.bed", "a\t2\t8\n")?, Some("island"))?;
/// let mut rows = Sink::collect();
/// evaluate::run(&calls, &truth, &evaluate::Options::default(), &mut rows)?;
/// assert_eq!(rows.into_rows()[0].base_precision, 0.75);
/// # Ok::<(), mendov::Error>(())
/// ```
pub fn run(
    calls: &Labels,
    truth: &Labels,
    options: &Options,
    rows: &mut Sink<Accuracy>,
) -> Result<Report<Summary>> {
    options.check()?;
    let in_files = |error: Error| error.in_file(format!("{} and {}", calls.file_names(), truth.file_names()));
    let (called_ids, true_ids) = (calls.ids(), truth.ids());
    let mut warnings = compare_ids(&called_ids, &true_ids).map_err(in_files)?;

    let (called_names, true_names) = (calls.names(), truth.names());
    let stranded_calls = calls.stranded(|name| true_names.contains(name));
    let stranded_truth = truth.stranded(|name| called_names.contains(name));
    let (mut tallies, mut summary) = (BTreeMap::<Text, Tally>::new(), Summary::default());
    for &id in called_ids.union(&true_ids) {
        let called: Vec<Part> = calls.parts(id, &stranded_calls).collect();
        let known: Vec<Part> = truth.parts(id, &stranded_truth).collect();
        let (segments, unknown_bases) = segments(&called, &known, |gap| truth.label_of_gap(id, gap))?;
        summary.unknown_bases = summary.unknown_bases.saturating_add(unknown_bases);
        for (label, segments) in segments {
            tallies.entry(label).or_default().add(&segments, options.min_overlap);
        }
        summary.records += 1;
    }
    summary.bases = tallies.values().map(|tally| tally.truth.bases).fold(0, usize::saturating_add);
    summary.correct_bases = tallies.values().map(|tally| tally.shared_bases).fold(0, usize::saturating_add);

    // Calls that list only what was found say nothing of the background, nor how far it goes.
    if let Unlabelled::Label(label) = truth.unlabelled()
        && !called_names.contains(label.as_str())
        && !true_names.contains(label.as_str())
    {
        tallies.remove(label.as_str());
    }
    warnings.extend(compare_labels(&tallies, &called_names, &true_names).map_err(in_files)?);
    rows.extend(tallies.into_iter().map(|(label, tally)| tally.accuracy(label)))?;
    Ok(Report { summary, warnings })
}

/// Draws the calls above the truth, in a region or else along the first record that both have.
pub fn picture(calls: &Labels, truth: &Labels, region: Option<&Region>) -> Result<Picture> {
    let (called_ids, true_ids) = (calls.ids(), truth.ids());
    let mut ids = called_ids.intersection(&true_ids).chain(called_ids.union(&true_ids));
    let with_range =
        |&id: &&str| Some((id.to_owned(), region.map_or(Some(0..usize::MAX), |it| it.range_in(id))?));
    let Some((record, range)) = ids.find_map(with_range) else {
        let id = excerpt(region.map_or("", Region::id).as_bytes());
        return Err(Error::usage(format_args!(
            "there is nothing to plot: neither side has the record '{id}'"
        )));
    };

    let (called_names, true_names) = (calls.names(), truth.names());
    let sides = [
        ("calls", calls, calls.stranded(|name| true_names.contains(name))),
        ("truth", truth, truth.stranded(|name| called_names.contains(name))),
    ];
    let parts = sides.iter().flat_map(|(_, labels, stranded)| labels.parts(&record, stranded));
    let covered = parts.map(|(bases, _)| bases).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    let span = if range.end == usize::MAX {
        covered.map_or(0..1, |it| it.start.max(range.start)..it.end)
    } else {
        range
    };
    if span.is_empty() {
        return Err(Error::usage("there is nothing to plot: the labels end before the region starts"));
    }
    let mut picture =
        Segmentation { record, span, labels: Vec::new(), bands: Vec::new(), signals: Vec::new() };
    sides.iter().for_each(|(name, labels, stranded)| bands::add(&mut picture, name, labels, stranded));
    Ok(picture.draw())
}

/// Bases of one record, and their label if it is known.
type Part = (Range<usize>, Option<Text>);

/// Each label's segments in one record, and the number of bases whose true label is not known.
fn segments<'a>(
    called: &[Part],
    known: &[Part],
    label_of_gap: impl Fn(Range<usize>) -> Result<Option<&'a str>>,
) -> Result<(BTreeMap<Text, Segments>, usize)> {
    let (mut segments, mut unknown_bases) = (BTreeMap::<Text, Segments>::new(), 0);
    for range in stretches(called, known) {
        let call = part_at(called, range.start).and_then(|(_, label)| label.as_deref());
        let true_label = match part_at(known, range.start) {
            Some((_, label)) => label.as_deref(),
            None if call.is_some() => label_of_gap(range.clone())?,
            None => continue,
        };
        let Some(true_label) = true_label else {
            unknown_bases += range.len();
            continue;
        };
        extend(&mut segments.entry(true_label.into()).or_default().truth, &range);
        if let Some(call) = call {
            extend(&mut segments.entry(call.into()).or_default().calls, &range);
        }
    }
    Ok((segments, unknown_bases))
}

/// The ranges, in order, within which neither side changes.
fn stretches(called: &[Part], known: &[Part]) -> Vec<Range<usize>> {
    let mut ends: Vec<usize> =
        called.iter().chain(known).flat_map(|(range, _)| [range.start, range.end]).collect();
    ends.sort();
    ends.dedup();
    ends.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

fn part_at(parts: &[Part], position: usize) -> Option<&Part> {
    let next = parts.get(parts.partition_point(|(range, _)| range.end <= position));
    next.filter(|(range, _)| range.contains(&position))
}

/// The unbroken runs of one label in one record, in order.
#[derive(Default)]
struct Segments {
    calls: Vec<Range<usize>>,
    truth: Vec<Range<usize>>,
}

fn extend(segments: &mut Vec<Range<usize>>, range: &Range<usize>) {
    match segments.last_mut() {
        Some(last) if last.end == range.start => last.end = range.end,
        _ => segments.push(range.clone()),
    }
}

/// One side's counts for one label.
#[derive(Default)]
struct Side {
    bases: usize,
    segments: usize,
    matched_segments: usize,
}

impl Side {
    /// Counts segments, and returns the bases that they share with those of the other side.
    fn add(&mut self, segments: &[Range<usize>], others: &[Range<usize>], min_overlap: f64) -> usize {
        let mut shared_bases = 0;
        for segment in segments {
            let first = others.partition_point(|other| other.end <= segment.start);
            let mut is_matched = false;
            for other in others[first..].iter().take_while(|other| other.start < segment.end) {
                let shared = segment.end.min(other.end) - segment.start.max(other.start);
                is_matched |= shared as f64 / segment.len().max(other.len()) as f64 >= min_overlap;
                shared_bases += shared;
            }
            self.bases = self.bases.saturating_add(segment.len());
            self.segments += 1;
            self.matched_segments += usize::from(is_matched);
        }
        shared_bases
    }
}

#[derive(Default)]
struct Tally {
    calls: Side,
    truth: Side,
    shared_bases: usize,
}

impl Tally {
    fn add(&mut self, Segments { calls, truth }: &Segments, min_overlap: f64) {
        self.calls.add(calls, truth, min_overlap);
        self.shared_bases = self.shared_bases.saturating_add(self.truth.add(truth, calls, min_overlap));
    }

    fn accuracy(&self, label: Text) -> Accuracy {
        let Self { calls, truth, shared_bases } = self;
        let share = |part: usize, whole: usize| part as f64 / whole as f64;
        let (base_precision, base_recall) =
            (share(*shared_bases, calls.bases), share(*shared_bases, truth.bases));
        let segment_precision = share(calls.matched_segments, calls.segments);
        let segment_recall = share(truth.matched_segments, truth.segments);
        Accuracy {
            label,
            base_precision,
            base_recall,
            base_f1: f1(base_precision, base_recall),
            segment_precision,
            segment_recall,
            segment_f1: f1(segment_precision, segment_recall),
            called_bases: calls.bases,
            true_bases: truth.bases,
            called_segments: calls.segments,
            true_segments: truth.segments,
        }
    }
}

/// 0 if either is, even where the other is NaN.
fn f1(precision: f64, recall: f64) -> f64 {
    if precision == 0.0 || recall == 0.0 { 0.0 } else { 2.0 * precision * recall / (precision + recall) }
}
