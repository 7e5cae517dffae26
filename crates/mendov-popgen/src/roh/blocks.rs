//! Blocks of neighbouring sites, which the chain crosses in one step.
//!
//! Everybody has thousands of short stretches without a heterozygous call, from ancestors of long ago. Dense
//! sites would make runs of them all, even after the discount for their nearest neighbours. So a block's
//! evidence is scaled down until, on average, a run gains no more from it than its genetic length allows.

use std::ops::Range;

use mendov_hmm::Table;

use super::Options;
use super::map::Curve;
use super::sites::{HET, HOM_ALT, HOM_REF, MISSING, Marker, PANEL, PanelCalls};

/// A block is complete when it spans this many bases and a run expects this much evidence of it…
const SHORTEST: u64 = 10_000;
const ENOUGH_EVIDENCE: f32 = 2.0;
/// …and in any case before it spans this many.
const LONGEST: u64 = 100_000;

/// Unless told, a gap is this many bases, or this many times the median distance between sites if that is more.
const USUAL_GAP: u64 = 1_000_000;
const DISTANCES_IN_GAP: u64 = 20;

/// Evidence is summed in whole numbers of this many to the unit.
const FINE: f32 = 512.0;
/// A block's sum is rounded to a score of this many to the unit, which is its row of [`emissions`].
const COARSE: f32 = 8.0;
/// The score of no evidence, and that of a block without a call.
const NEUTRAL: i16 = 128;
pub(super) const UNCALLED: u8 = 0;

pub(super) struct Block {
    /// Its markers.
    pub sites: Range<usize>,
    /// From the first to the last of them.
    pub bases: Range<u64>,
}

/// The blocks of one group on one chromosome.
pub(super) struct Blocks {
    pub all: Vec<Block>,
    /// For each marker and code, the evidence that is left after scaling, in [`FINE`] units.
    weights: Vec<[i16; 4]>,
    /// No run crosses more bases than this without a call.
    pub max_gap: u64,
}

impl Blocks {
    pub fn new(markers: &[Marker], curve: &Curve, options: &Options) -> Self {
        let max_gap = options.max_gap.unwrap_or_else(|| usual_gap(markers));
        let mut blocks = Self { all: Vec::new(), weights: Vec::with_capacity(markers.len()), max_gap };
        let mut first = 0;
        while first < markers.len() {
            let end = first + sites_in_first_block(&markers[first..], max_gap);
            let bases = markers[first].position..markers[end - 1].position + 1;
            // A block reaches half-way to its neighbours.
            let before = markers[first.saturating_sub(1)].position;
            let after = markers.get(end).map_or(bases.end, |next| next.position);
            let length = curve.at(after.midpoint(bases.end)) - curve.at(before.midpoint(bases.start));
            blocks.weigh(&markers[first..end], length / options.ld_length as f64);
            blocks.all.push(Block { sites: first..end, bases });
            first = end;
        }
        blocks
    }

    /// Adds the weights of a block from which a run may expect `most` evidence.
    fn weigh(&mut self, markers: &[Marker], most: f64) {
        let expected: f32 = markers.iter().map(|marker| marker.expected).sum();
        let share = (most as f32 / expected).min(1.0);
        let scaled = |marker: &Marker| {
            marker.discounted(share).evidence.map(|evidence| (evidence * FINE).round() as i16)
        };
        self.weights.extend(markers.iter().map(scaled));
    }

    /// The scaled evidence of a call.
    #[inline]
    pub fn evidence(&self, site: usize, code: usize) -> f64 {
        f64::from(self.weights[site][code]) / f64::from(FINE)
    }

    /// The scores of a panel, person by person and within that block by block.
    pub fn scores(&self, calls: &[PanelCalls]) -> Vec<u8> {
        // Several blocks are written at once, so that each person's line of the cache is fetched once.
        const AT_ONCE: usize = 64;
        let (count, mut tile) = (self.all.len(), [[UNCALLED; PANEL]; AT_ONCE]);
        let mut scores = vec![UNCALLED; PANEL * count];
        for (blocks, first) in self.all.chunks(AT_ONCE).zip((0..).step_by(AT_ONCE)) {
            for (block, own) in blocks.iter().zip(&mut tile) {
                *own = block_scores(&calls[block.sites.clone()], &self.weights[block.sites.clone()]);
            }
            for person in 0..PANEL {
                let (own, place) =
                    (&mut scores[person * count + first..][..blocks.len()], person % 8 * 8 + person / 8);
                own.iter_mut().zip(&tile).for_each(|(score, all)| *score = all[place]);
            }
        }
        scores
    }

    /// The ranges of blocks between the gaps, for a person with a call in the `called` ones.
    pub fn stretches(&self, called: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
        let mut stretches: Vec<Range<usize>> = Vec::new();
        for block in called {
            let gap_after =
                |last: usize| self.all[block].bases.start.saturating_sub(self.all[last].bases.end);
            match stretches.last_mut() {
                Some(stretch) if gap_after(stretch.end - 1) <= self.max_gap => stretch.end = block + 1,
                _ => stretches.push(block..block + 1),
            }
        }
        stretches
    }

    /// From the first site of some blocks to the last.
    pub fn bases(&self, blocks: &Range<usize>) -> Range<u64> {
        self.all[blocks.start].bases.start..self.all[blocks.end - 1].bases.end
    }
}

fn usual_gap(markers: &[Marker]) -> u64 {
    // Fewer distances cannot tell what is usual from a gap.
    const FEWEST: usize = 10;
    let mut distances: Vec<u64> =
        markers.windows(2).map(|pair| pair[1].position - pair[0].position).collect();
    let middle = distances.len() / 2;
    let median = if distances.len() < FEWEST { 0 } else { *distances.select_nth_unstable(middle).1 };
    USUAL_GAP.max(DISTANCES_IN_GAP * median)
}

/// Sites at one position share a block.
fn sites_in_first_block(markers: &[Marker], max_gap: u64) -> usize {
    let mut evidence = 0.0;
    let ends_block = |pair: &[Marker]| {
        evidence += pair[0].expected;
        let (span, distance) = (pair[1].position - markers[0].position, pair[1].position - pair[0].position);
        let is_complete = span >= LONGEST || (span >= SHORTEST && evidence >= ENOUGH_EVIDENCE);
        distance > 0 && (is_complete || distance > max_gap)
    };
    markers.windows(2).position(ends_block).map_or(markers.len(), |last| last + 1)
}

/// The scores of the first person in each word of calls, then of the second, and so on. Selecting by
/// masks lets the compiler treat the words as one vector.
fn block_scores(calls: &[PanelCalls], weights: &[[i16; 4]]) -> [u8; PANEL] {
    const ALL_MISSING: u16 = 0x5555 * MISSING as u16;
    let (mut sums, mut called) = ([[0_i16; 8]; 8], [0_u16; 8]);
    for (words, weight) in calls.iter().zip(weights) {
        let mut words = *words;
        called.iter_mut().zip(words).for_each(|(called, word)| *called |= word ^ ALL_MISSING);
        for sums in sums.iter_mut().rev() {
            for (sum, word) in sums.iter_mut().zip(&mut words) {
                let (high, low) = (*word as i16 >> 15, (*word << 1) as i16 >> 15);
                let with_ref = weight[HOM_REF] & low | weight[HET] & !low;
                *sum = sum.saturating_add(with_ref & high | weight[HOM_ALT] & !(high | low));
                *word <<= 2;
            }
        }
    }
    let step = (FINE / COARSE) as i16;
    let mut scores = [UNCALLED; PANEL];
    for (place, (scores, sums)) in scores.as_chunks_mut::<8>().0.iter_mut().zip(sums).enumerate() {
        for ((score, sum), called) in scores.iter_mut().zip(sums).zip(called) {
            let rounded = (sum.saturating_add(step / 2) >> step.ilog2()) + NEUTRAL;
            *score = if called >> (2 * place) & 3 == 0 { UNCALLED } else { rounded.clamp(1, 255) as u8 };
        }
    }
    scores
}

/// For each score, its weights outside a run and inside.
pub(super) fn emissions() -> Table {
    // The share of a run's blocks that look as if outside, as where reads of a duplication are misplaced.
    const MISREAD: f64 = 0.003;
    let row = |score: u8| {
        let evidence =
            if score == UNCALLED { 0.0 } else { f64::from(i16::from(score) - NEUTRAL) / f64::from(COARSE) };
        let ratio = (1.0 - MISREAD) * evidence.exp() + MISREAD;
        [1.0 / (1.0 + ratio), ratio / (1.0 + ratio)]
    };
    Table::new(2, (0..=u8::MAX).flat_map(row).collect()).expect("the weights are shares")
}
