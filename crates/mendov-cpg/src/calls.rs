//! From candidates to islands: which are worth reporting, and which are pieces of one island.

use mendov_seq::PackedDna;

use crate::island::is_contiguous;
use crate::{Calibration, Composition, Dinucleotides, Island};

/// Candidates that are worth reporting and this close together are pieces of one island.
const JOIN: usize = 1500;

impl Island {
    /// The confidence below which candidates are dropped by default, unless they [are long](Island::is_long).
    pub const USUAL_CUT: f64 = 0.4;
    /// The same for those that are long. Most of them that are unmarked are methylated exons, which
    /// annotations list as islands too.
    pub const CUT_IF_LONG: f64 = 0.03;

    /// Whether it is reported by default, given its confidence.
    pub fn passes_usual_cut(&self, confidence: f64) -> bool {
        confidence >= if self.is_long { Self::CUT_IF_LONG } else { Self::USUAL_CUT }
    }

    /// Takes in a later piece, and what lies between. The surer of the two speaks for the whole.
    fn extend(&mut self, piece: Self, dna: &PackedDna, calibration: &Calibration) {
        let (range, is_long) = (self.range.start..piece.range.end, self.is_long || piece.is_long);
        if piece.confidence_under(calibration) > self.confidence_under(calibration) {
            *self = piece;
        }
        self.composition = Composition::of(dna, range.clone());
        self.log_odds_bits = Dinucleotides::of(&dna.codes(range.clone())).log_odds_bits();
        (self.range, self.is_long) = (range, is_long);
    }
}

/// Joins the pieces of each island among a record's candidates, which are in order. A candidate
/// between two pieces becomes part of the island, and the others stay as they are.
pub fn join_pieces(dna: &PackedDna, candidates: Vec<Island>, calibration: &Calibration) -> Vec<Island> {
    let (mut islands, mut last_passed) = (Vec::<Island>::new(), None::<usize>);
    for candidate in candidates {
        if !candidate.passes_usual_cut(candidate.confidence_under(calibration)) {
            islands.push(candidate);
            continue;
        }
        let is_near = |&last: &usize| {
            let between = islands[last].range.end..candidate.range.start;
            between.len() <= JOIN && is_contiguous(dna, between)
        };
        if let Some(last) = last_passed.filter(is_near) {
            islands.truncate(last + 1);
            islands[last].extend(candidate, dna, calibration);
        } else {
            last_passed = Some(islands.len());
            islands.push(candidate);
        }
    }
    islands
}

#[cfg(test)]
mod tests {
    use mendov_seq::dna::{C, G, N};

    use super::*;
    use crate::Features;

    #[test]
    fn only_pieces_that_pass_are_joined_and_never_across_a_gap() {
        let mut codes = [C, G].repeat(10_000);
        codes[9_200..9_300].fill(N);
        let mut calibration = Calibration([0.0; Features::TERMS]);
        calibration.0[1] = 1.0;
        let candidate = |(start, log_odds): (usize, f64)| Island {
            range: start..start + 100,
            composition: Composition::default(),
            log_odds_bits: 0.0,
            features: Features { log_decay: log_odds, ..Features::default() },
            tandem_share: 0.0,
            is_long: false,
        };
        let candidates =
            [(0, 1.0), (500, -3.0), (1600, 2.0), (2000, -3.0), (3201, 1.0), (9000, 1.0), (9400, 1.0)];
        let islands =
            join_pieces(&PackedDna::from_codes(&codes), candidates.map(candidate).into(), &calibration);
        let ranges: Vec<_> = islands.iter().map(|island| island.range.clone()).collect();
        assert_eq!(ranges, [0..1700, 2000..2100, 3201..3301, 9000..9100, 9400..9500]);
        assert_eq!((islands[0].features.log_decay, islands[0].composition.cpg), (2.0, 850));
    }
}
