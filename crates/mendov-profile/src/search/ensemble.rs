//! Splitting a region that may hold several domains, by drawing alignments and grouping their domains.

use std::ops::Range;

use mendov_prob::random::stream;

use super::Query;
use crate::Workspace;
use crate::kernel::forward::Flanks;
use crate::kernel::lanes::Odds;
use crate::kernel::walk::{AtRandom, State, walk};

const SAMPLES: usize = 200;

/// A group is a domain if this share of the samples has it.
const LEAST_SUPPORT: f64 = 0.25;

/// An envelope reaches to the outermost ends that this share of its group has.
const LEAST_END_SUPPORT: f64 = 0.02;

/// Two sampled domains are alike if they overlap by this share of the shorter, and their starts or
/// their ends lie on diagonals this close.
const LEAST_OVERLAP: f64 = 0.8;
const DIAGONALS_APART: i64 = 4;

pub(super) struct Split {
    /// From left to right.
    pub envelopes: Vec<Range<usize>>,
    /// Each letter's log-odds under the composition of the domains that it was drawn into, or else 0.
    pub ln_own: Vec<f64>,
}

/// The first and last letter and cell of a sampled domain.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Segment {
    letters: [i64; 2],
    cells: [i64; 2],
}

impl Segment {
    fn is_like(self, other: Self) -> bool {
        let near = |end: usize| {
            ((self.letters[end] - self.cells[end]) - (other.letters[end] - other.cells[end])).abs()
                <= DIAGONALS_APART
        };
        (near(0) || near(1)) && overlap(self.letters, other.letters, 1) && overlap(self.cells, other.cells, 0)
    }
}

/// HMMER counts one cell fewer than it does letters, and Pfam's thresholds assume that.
fn overlap(a: [i64; 2], b: [i64; 2], extra: i64) -> bool {
    (a[1].min(b[1]) - a[0].max(b[0]) + extra) as f64
        >= LEAST_OVERLAP * ((a[1] - a[0]).min(b[1] - b[0]) + 1) as f64
}

/// The domain that a walker is in, as far back as it has come.
#[derive(Clone, Copy, Default)]
struct Open {
    segment: Option<Segment>,
    odds: [f32; 20],
}

impl Query {
    pub(super) fn split(
        &self,
        codes: &[u8],
        flanks: Flanks,
        seed: u64,
        with_own: bool,
        work: &mut Workspace,
    ) -> Split {
        let (task, letters) = (self.scorer.in_odds(codes, flanks), self.alphabet().len());
        work.lattice.fill::<Odds, true>(task);
        let odds_at = |cell| {
            std::array::from_fn(|code| if code < letters { self.scorer.match_odds(cell, code) } else { 0.0 })
        };
        let odds: Vec<[f32; 20]> = (0..self.nodes()).map(odds_at).collect();
        let (mut open, mut segments, mut own) =
            ([Open::default(); SAMPLES], Vec::new(), vec![SAMPLES as f32; codes.len()]);
        let mut close = |sample: usize, open: &mut Open| {
            let Open { segment: Some(segment), odds: sums } = std::mem::take(open) else { return };
            let ([first, last], mut mean) = (segment.letters.map(|letter| letter as usize), [0.0; 32]);
            segments.push((segment, sample));
            if !with_own {
                return;
            }
            mean[..20].copy_from_slice(&sums);
            self.complete_own_odds(&mut mean, 0.0, last - first + 1);
            for (own, &code) in own[first + 1..=last].iter_mut().zip(&codes[first + 1..]) {
                *own += mean[usize::from(code & 31)] - 1.0;
            }
        };
        let mut chooser = AtRandom(stream(seed, 0), 0.0);
        walk::<Odds>(
            task,
            &mut work.lattice,
            self.nodes(),
            SAMPLES,
            &mut chooser,
            |sample, letter, state, is_last| {
                let open = &mut open[sample];
                let (State::Match(cell) | State::Insert(cell)) = state else { return };
                if is_last {
                    close(sample, open);
                }
                let ends = Segment { letters: [letter as i64; 2], cells: [cell.into(); 2] };
                let segment = open.segment.get_or_insert(ends);
                (segment.letters[0], segment.cells[0]) = (ends.letters[0], ends.cells[0]);
                if !with_own {
                    return;
                }
                // Copies cannot overlap, so they are added in vectors.
                let (sums, odds) = (open.odds, odds[cell as usize]);
                open.odds = std::array::from_fn(|code| sums[code] + odds[code]);
            },
        );
        open.iter_mut().enumerate().for_each(|(sample, open)| close(sample, open));
        let ln_own = own.iter().map(|sum| f64::from((sum / SAMPLES as f32).max(1e-6).ln())).collect();
        Split { envelopes: envelopes(segments), ln_own }
    }
}

/// Groups the segments by single linkage, and keeps the well-supported groups.
fn envelopes(mut segments: Vec<(Segment, usize)>) -> Vec<Range<usize>> {
    segments.sort_unstable();
    let mut ungrouped: Vec<_> = segments.chunk_by(|a, b| a.0 == b.0).rev().collect();
    let mut groups = Vec::new();
    while let Some(first) = ungrouped.pop() {
        let (mut members, mut linked) = (vec![first], 0);
        while let Some(&member) = members.get(linked) {
            // Only those that start before it ends can overlap it.
            let near = ungrouped.partition_point(|other| other[0].0.letters[0] > member[0].0.letters[1]);
            members.extend(ungrouped.extract_if(near.., |other| member[0].0.is_like(other[0].0)));
            linked += 1;
        }
        groups.extend(envelope(&members.concat()));
    }
    groups.sort_unstable();
    let is_beaten = |&(index, &(letters, support)): &(usize, &([i64; 2], usize))| {
        let beats = |(other, rival): (usize, &([i64; 2], usize))| {
            (rival.1, other) > (support, index) && overlap(letters, rival.0, 1)
        };
        groups.iter().enumerate().any(beats)
    };
    let kept = groups.iter().enumerate().filter(|group| !is_beaten(group));
    kept.map(|(_, ([first, last], _))| *first as usize..*last as usize + 1).collect()
}

/// A group's first and last letter and the number of samples that have it, if there are enough.
fn envelope(members: &[(Segment, usize)]) -> Option<([i64; 2], usize)> {
    let mut seen = [false; SAMPLES];
    members.iter().for_each(|member| seen[member.1] = true);
    let support = seen.iter().filter(|&&seen| seen).count();
    if (support as f64) < LEAST_SUPPORT * SAMPLES as f64 {
        return None;
    }
    let enough = (support as f64 * LEAST_END_SUPPORT).ceil() as usize;
    let outermost = |end: usize, sign: i64| {
        let mut ends: Vec<i64> = members.iter().map(|member| sign * member.0.letters[end]).collect();
        ends.sort_unstable();
        let runs = ends.chunk_by(i64::eq);
        sign * runs.min_by_key(|run| std::cmp::Reverse(run.len().min(enough))).map_or(0, |run| run[0])
    };
    Some(([outermost(0, 1), outermost(1, -1)], support)).filter(|([first, last], _)| first <= last)
}
