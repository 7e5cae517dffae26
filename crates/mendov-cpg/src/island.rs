//! A call and its statistics.

use std::ops::Range;

use mendov_seq::PackedDna;
use rayon::prelude::*;

use crate::features::WordMemory;
use crate::spans::Span;
use crate::tandem::ArraySearch;
use crate::{Calibration, Composition, Dinucleotides, Features, rules};

/// This many N in a row are a gap, at which a record is split.
pub const GAP: usize = 10;

/// The [`Island::tandem_share`] at which an array is as likely as not.
const EVEN_ODDS: f64 = 0.2;

/// The parts of a record between its gaps.
pub fn between_gaps(dna: &PackedDna) -> impl Iterator<Item = Range<usize>> {
    let gaps = dna
        .unknown()
        .iter()
        .filter(|run| run.len() >= GAP)
        .cloned()
        .chain(std::iter::once(dna.len()..dna.len()));
    gaps.scan(0, |start, gap| Some(std::mem::replace(start, gap.end)..gap.start))
        .filter(|part| !part.is_empty())
}

/// Whether a range has no gap, or only gaps that are masked repeats. Those come close together,
/// and the gaps of an assembly do not.
pub(crate) fn is_contiguous(dna: &PackedDna, bases: Range<usize>) -> bool {
    const NEARBY: usize = 10_000;
    const OTHER_GAPS: usize = 2;
    let gaps = |bases| dna.unknown_in(bases).filter(|run| run.len() >= GAP);
    let inside = gaps(bases.clone()).count();
    inside == 0 || gaps(bases.start.saturating_sub(NEARBY)..bases.end + NEARBY).count() >= inside + OTHER_GAPS
}

/// A candidate island.
#[derive(Clone, Debug, PartialEq)]
pub struct Island {
    /// 0-based and half-open.
    pub range: Range<usize>,
    /// Its bases.
    pub composition: Composition,
    /// As [`Dinucleotides::log_odds_bits`].
    pub log_odds_bits: f64,
    /// What its confidence is computed from. For an island of several pieces, this and the next are
    /// those of the surest.
    pub features: Features,
    /// The share of its CpG whose surrounding 12 bases come three times among nearby candidates.
    /// Those of a repeat with a short period count for less.
    pub tandem_share: f64,
    /// Whether it holds 500 bases or more that meet [UCSC's rule](crate::Rule::Ucsc), and is no repeat.
    pub is_long: bool,
}

impl Island {
    /// The probability under [`Calibration::BUILT_IN`].
    pub fn confidence(&self) -> f64 {
        self.confidence_under(&Calibration::BUILT_IN)
    }

    /// The calibrated probability, times the chance that this is not part of a tandem array.
    pub fn confidence_under(&self, calibration: &Calibration) -> f64 {
        calibration.confidence(&self.features) / (1.0 + (self.tandem_share / EVEN_ODDS).powi(8))
    }
}

/// Describes `(record, range)` pairs and sorts them by record, keeping their order.
pub(crate) fn describe(records: &[&PackedDna], ranges: Vec<Span>) -> Vec<Vec<Island>> {
    let island = |memory: &mut WordMemory, (record, range): &Span| {
        let codes = records[*record].codes(range.clone());
        let pairs = Dinucleotides::of(&codes);
        let (composition, features) = (
            Composition::of(records[*record], range.clone()),
            Features::of(records[*record], range.clone(), &codes, &pairs, memory),
        );
        let log_odds_bits = pairs.log_odds_bits();
        Island {
            range: range.clone(),
            composition,
            log_odds_bits,
            features,
            tandem_share: 0.0,
            is_long: false,
        }
    };
    let islands: Vec<Island> =
        ranges.par_iter().with_min_len(100).map_init(WordMemory::new, island).collect();
    let mut by_record = vec![Vec::new(); records.len()];
    ranges.iter().zip(islands).for_each(|((record, _), island)| by_record[*record].push(island));
    let with_islands = by_record.par_iter_mut().zip(records).filter(|(islands, _)| !islands.is_empty());
    with_islands.for_each_init(ArraySearch::default, |search, (islands, dna)| {
        search.mark(dna, islands);
        islands.iter_mut().for_each(|island| island.is_long = is_long(dna, island));
    });
    by_record
}

fn is_long(dna: &PackedDna, island: &Island) -> bool {
    const LONG: usize = 500;
    let is_repeat =
        island.features.alu >= 0.05 || island.features.repeated >= 0.25 || island.tandem_share >= EVEN_ODDS;
    island.range.len() >= LONG
        && !is_repeat
        && rules::ucsc(dna, island.range.clone()).iter().any(|own| own.len() >= LONG)
}
