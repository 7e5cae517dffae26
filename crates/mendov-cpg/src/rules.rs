//! The classic threshold rules, for comparison with published work.

use std::ops::Range;

use mendov_seq::PackedDna;
use mendov_seq::dna::{C, G};
use rayon::prelude::*;

use crate::composition::cpg_positions;
use crate::{Composition, Island, finder, island};

/// A definition of islands by thresholds. Soft-masking is ignored, and no call spans a gap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// Maximal segments under +17 for CpG and -1 for any other step, if longer than 200 bp with
    /// more than 50% GC and a CpG ratio above 0.6.
    Ucsc,
    /// Takai and Jones (2002): at least 500 bp, 55% GC and a CpG ratio of 0.65, grown from
    /// windows of 200 bp and joined across less than 100 bp.
    TakaiJones,
}

impl Rule {
    /// The islands of each record, in order.
    pub fn find(self, records: &[&PackedDna]) -> Vec<Vec<Island>> {
        let in_part = |(record, part): (usize, Range<usize>)| {
            let ranges = match self {
                Self::Ucsc => ucsc(records[record], part),
                Self::TakaiJones => takai_jones(records[record], part),
            };
            ranges.into_iter().map(move |range| (record, range))
        };
        island::describe(records, finder::parts(records).into_par_iter().flat_map_iter(in_part).collect())
    }
}

/// A segment, with the running score before it and after it.
struct Segment {
    bases: Range<usize>,
    low: i64,
    high: i64,
    /// The nearest earlier segment that starts lower.
    lower: Option<usize>,
}

/// All maximal scoring segments in linear time (Ruzzo and Tompa 1999).
pub(crate) fn ucsc(dna: &PackedDna, part: Range<usize>) -> Vec<Range<usize>> {
    let is_island = |bases: &Range<usize>| {
        bases.len() > 200 && {
            let counts = Composition::of(dna, bases.clone());
            counts.gc_share() > 0.5 && counts.cpg_ratio() > 0.6
        }
    };
    let (mut islands, mut open) = (Vec::new(), Vec::<Segment>::new());
    for (seen, g) in (0..).zip(cpg_positions(dna, part)) {
        let low = 18 * seen - g as i64;
        let mut new = Segment { bases: g - 1..g + 1, low, high: low + 17, lower: open.len().checked_sub(1) };
        while let Some(index) = new.lower {
            let earlier = &open[index];
            if earlier.low < new.low && earlier.high >= new.high {
                break;
            }
            new.lower = earlier.lower;
            if earlier.low < new.low {
                (new.bases.start, new.low) = (earlier.bases.start, earlier.low);
                open.truncate(index);
            }
        }
        if new.lower.is_none() {
            islands.extend(open.drain(..).map(|segment| segment.bases).filter(is_island));
        }
        open.push(new);
    }
    islands.extend(open.into_iter().map(|segment| segment.bases).filter(is_island));
    islands
}

const WINDOW: usize = 200;

fn meets_takai_jones(counts: Composition) -> bool {
    counts.cpg >= 7 && counts.gc_share() >= 0.55 && counts.cpg_ratio() >= 0.65
}

fn takai_jones(dna: &PackedDna, part: Range<usize>) -> Vec<Range<usize>> {
    let meets = |bases: Range<usize>| bases.end <= part.end && meets_takai_jones(Composition::of(dna, bases));
    let (mut islands, mut start) = (Vec::<Range<usize>>::new(), part.start);
    while start + WINDOW <= part.end {
        let counts = Composition::of(dna, start..start + WINDOW);
        if !meets_takai_jones(counts) {
            // A step gains at most one C or G, and a passing window has 7 CpG and 110 C or G.
            let gc_wanted = (counts.known * 55).div_ceil(100).saturating_sub(counts.c + counts.g);
            start += gc_wanted.saturating_sub(1).max(2 * 6_usize.saturating_sub(counts.cpg)).max(1);
            continue;
        }
        let mut last = start;
        while meets(last + WINDOW..last + 2 * WINDOW) {
            last += WINDOW;
        }
        last = (last..last + WINDOW).rfind(|&last| meets(last..last + WINDOW)).unwrap_or(last);
        let island = trim(dna, start..last + WINDOW).unwrap_or(start..start + WINDOW);
        start = island.end;
        match islands.last_mut() {
            Some(before) if island.start - before.end < 100 && meets(before.start..island.end) => {
                before.end = island.end
            }
            _ => islands.push(island),
        }
    }
    islands.retain(|island| island.len() >= 500);
    islands
}

/// Takes a base from each end until the whole meets the rule.
fn trim(dna: &PackedDna, mut bases: Range<usize>) -> Option<Range<usize>> {
    let (codes, offset) = (dna.codes(bases.clone()), bases.start);
    let mut counts = Composition::of(dna, bases.clone());
    while !meets_takai_jones(counts) {
        let inside = codes
            .get(bases.start - offset..bases.end - offset)
            .filter(|inside| inside.len() >= WINDOW + 2)?;
        for (base, pair) in
            [(inside[0], &inside[..2]), (inside[inside.len() - 1], &inside[inside.len() - 2..])]
        {
            counts.known -= usize::from(base < 4);
            counts.c -= usize::from(base == C);
            counts.g -= usize::from(base == G);
            counts.cpg -= usize::from(pair == [C, G]);
        }
        bases = bases.start + 1..bases.end - 1;
    }
    Some(bases)
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    /// Stretches of 50 to 900 bases, some of them rich in C and G.
    fn patchwork(seed: u64) -> Vec<u8> {
        let rng = &mut mendov_prob::random::stream(seed, 0);
        let mut codes = Vec::new();
        while codes.len() < 6000 {
            let gc = rng.random_range(0.2..0.75);
            codes.extend(
                (0..rng.random_range(50..900))
                    .map(|_| [[0, 3], [1, 2]][usize::from(rng.random_bool(gc))][rng.random_range(0..2)]),
            );
        }
        codes
    }

    /// The definition: the best segment, shortest on a tie, then the same on either side of it.
    fn best_segments(codes: &[u8], within: Range<usize>, found: &mut Vec<Range<usize>>) {
        let cpg: Vec<usize> =
            (within.start..within.end.saturating_sub(1)).filter(|&i| codes[i..i + 2] == [C, G]).collect();
        let pairs = (0..cpg.len()).flat_map(|i| (i..cpg.len()).map(move |j| (i, j)));
        let rank = |&(i, j): &(usize, usize)| {
            (18 * (j - i) as i64 - (cpg[j] - cpg[i]) as i64, std::cmp::Reverse(j - i))
        };
        if let Some((i, j)) = pairs.max_by_key(rank) {
            best_segments(codes, within.start..cpg[i], found);
            found.push(cpg[i]..cpg[j] + 2);
            best_segments(codes, cpg[j] + 2..within.end, found);
        }
    }

    #[test]
    fn ucsc_equals_the_definition_of_maximal_segments() {
        for codes in (0..30).map(patchwork) {
            let (dna, mut expected) = (PackedDna::from_codes(&codes), Vec::new());
            best_segments(&codes, 0..codes.len(), &mut expected);
            expected.retain(|bases| {
                let count = |pattern: &[u8]| {
                    codes[bases.clone()].windows(pattern.len()).filter(|window| *window == pattern).count()
                };
                let (c, g, length) = (count(&[C]), count(&[G]), bases.len());
                length > 200 && 2 * (c + g) > length && 10 * count(&[C, G]) * length > 6 * c * g
            });
            assert_eq!(ucsc(&dna, 0..codes.len()), expected);
        }
    }

    #[test]
    fn takai_jones_calls_meet_the_rule_and_cover_clear_islands() {
        let mut clear = 0;
        for codes in (0..30).map(patchwork) {
            let dna = PackedDna::from_codes(&codes);
            let calls = takai_jones(&dna, 0..codes.len());
            assert!(
                calls
                    .iter()
                    .all(|call| call.len() >= 500 && meets_takai_jones(Composition::of(&dna, call.clone())))
            );
            assert!(calls.windows(2).all(|pair| pair[0].end <= pair[1].start));
            let passes: Vec<bool> = (0..codes.len() - WINDOW)
                .map(|i| meets_takai_jones(Composition::of(&dna, i..i + WINDOW)))
                .collect();
            for start in (0..passes.len() - 700).filter(|&start| !passes[start..start + 700].contains(&false))
            {
                assert!(calls.iter().any(|call| call.contains(&(start + 450))));
                clear += 1;
            }
        }
        assert!(clear > 0);
    }
}
