//! A call and its statistics.

use std::ops::Range;

use mendov_seq::PackedDna;
use rayon::prelude::*;

use crate::confidence::WordMemory;
use crate::{Calibration, Composition, Dinucleotides, Features};

/// This many N in a row are a gap in the assembly, which no island spans.
pub const GAP: usize = 10;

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

/// A candidate island.
#[derive(Clone, Debug, PartialEq)]
pub struct Island {
    /// 0-based and half-open.
    pub range: Range<usize>,
    /// Its bases.
    pub composition: Composition,
    /// As [`Dinucleotides::log_odds_bits`].
    pub log_odds_bits: f64,
    /// What its confidence is computed from.
    pub features: Features,
}

impl Island {
    /// The confidence below which candidates are dropped by default.
    pub const USUAL_CUT: f64 = 0.25;

    /// The probability under [`Calibration::BUILT_IN`].
    pub fn confidence(&self) -> f64 {
        Calibration::BUILT_IN.confidence(&self.features)
    }
}

/// Describes `(record, range)` pairs and sorts them by record, keeping their order.
pub(crate) fn describe(records: &[&PackedDna], ranges: Vec<(usize, Range<usize>)>) -> Vec<Vec<Island>> {
    let island = |memory: &mut WordMemory, (record, range): &(usize, Range<usize>)| {
        let codes = records[*record].codes(range.clone());
        let pairs = Dinucleotides::of(&codes);
        let (composition, features) =
            (Composition::of(records[*record], range.clone()), Features::of(&codes, &pairs, memory));
        Island { range: range.clone(), composition, log_odds_bits: pairs.log_odds_bits(), features }
    };
    let islands: Vec<Island> =
        ranges.par_iter().with_min_len(100).map_init(WordMemory::new, island).collect();
    let mut by_record = vec![Vec::new(); records.len()];
    ranges.iter().zip(islands).for_each(|((record, _), island)| by_record[*record].push(island));
    by_record
}
