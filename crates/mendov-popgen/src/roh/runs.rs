//! From one person's posteriors in blocks to runs in bases.

use std::ops::Range;

use super::Run;
use super::blocks::Blocks;
use super::decode::MEAN_RUN;
use super::sites::{MISSING, Marker, PanelCalls, code};

/// The end of a run is sought in this many blocks on either side of where the posterior crosses a half.
const BLOCKS_AROUND_END: usize = 4;
/// The search stops once the evidence has fallen this far below its best.
const HOPELESS: f64 = 20.0;

/// One person's calls and posteriors on one chromosome.
pub(super) struct Decoded<'a> {
    pub chromosome: usize,
    pub markers: &'a [Marker],
    pub blocks: &'a Blocks,
    pub calls: &'a [PanelCalls],
    /// The person's place in the panel.
    pub person: usize,
    /// Of being inside a run, for each block.
    pub posteriors: &'a [f64],
}

impl Decoded<'_> {
    /// The runs in a range of blocks without a gap.
    pub fn runs(&self, stretch: Range<usize>) -> Vec<Run> {
        let likely = self.likely(stretch.clone());
        let run = |(index, blocks): (usize, &Range<usize>)| {
            // Neighbours share the blocks between them, so that their runs cannot overlap.
            let first =
                index.checked_sub(1).map_or(stretch.start, |last| likely[last].end.midpoint(blocks.start));
            let end = likely.get(index + 1).map_or(stretch.end, |next| blocks.end.midpoint(next.start));
            self.run(blocks, first..end, &stretch)
        };
        likely.iter().enumerate().filter_map(run).collect()
    }

    /// The ranges of blocks that are more likely inside a run than not.
    fn likely(&self, mut rest: Range<usize>) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        while let Some(first) = rest.find(|&block| self.posteriors[block] > 0.5) {
            ranges.push(first..rest.find(|&block| self.posteriors[block] <= 0.5).unwrap_or(rest.end));
        }
        ranges
    }

    fn sites(&self, blocks: &Range<usize>) -> Range<usize> {
        self.blocks.all[blocks.start].sites.start..self.blocks.all[blocks.end - 1].sites.end
    }

    fn is_called(&self, site: usize) -> bool {
        code(&self.calls[site], self.person) != MISSING
    }

    /// The run around some `likely` blocks, within the blocks of `room`. None if it has no call.
    fn run(&self, likely: &Range<usize>, room: Range<usize>, stretch: &Range<usize>) -> Option<Run> {
        let (core, around) = (self.sites(likely), BLOCKS_AROUND_END);
        let middle = core.start.midpoint(core.end - 1);
        let middle =
            (middle..core.end).chain((core.start..middle).rev()).find(|&site| self.is_called(site))?;
        let left =
            likely.start.saturating_sub(around).max(room.start)..(likely.start + around).min(likely.end);
        let right = likely.end.saturating_sub(around).max(likely.start)..(likely.end + around).min(room.end);
        let (left_sites, right_sites) = (self.sites(&left), self.sites(&right));
        // Each search starts from a call that is taken to be inside.
        let first_inside = (middle.min(left_sites.end - 1)..=middle).find(|&site| self.is_called(site))?;
        let last_inside = (middle..=middle.max(right_sites.start)).rfind(|&site| self.is_called(site))?;
        let start =
            self.end(first_inside, (left_sites.start..first_inside).rev(), left.start == stretch.start);
        let end = self.end(last_inside, last_inside + 1..right_sites.end, right.end == stretch.end) + 1;
        let site_from = |base: u64| self.markers.partition_point(|marker| marker.position < base);
        Some(Run {
            chromosome: self.chromosome,
            bases: start..end,
            sites: (site_from(start)..site_from(end)).filter(|&site| self.is_called(site)).count(),
            confidence: (self.posteriors[likely.clone()].iter().sum::<f64>() / likely.len() as f64).min(1.0),
        })
    }

    /// The outermost base of a run that holds the site `inside`: the median of its posterior, given the calls
    /// at the sites `outward`. If these `reach_gap`, the run may well go on unseen, and ends at the last call.
    fn end(&self, inside: usize, outward: impl Iterator<Item = usize>, reach_gap: bool) -> u64 {
        // Each interval between two calls, with the evidence of all the calls before it.
        let mut intervals = Vec::with_capacity(outward.size_hint().0 + 1);
        let (mut near, mut evidence, mut best) = (self.markers[inside].position, 0.0, 0.0);
        for site in outward.filter(|&site| self.is_called(site)) {
            let far = self.markers[site].position;
            intervals.push(Interval { near, far, room: near.abs_diff(far) as f64, evidence });
            evidence += self.blocks.evidence(site, code(&self.calls[site], self.person));
            (near, best) = (far, f64::max(best, evidence));
            if evidence < best - HOPELESS {
                break;
            }
        }
        intervals.push(Interval { near, far: near, room: if reach_gap { MEAN_RUN } else { 1.0 }, evidence });
        median(&intervals, best).unwrap_or(near)
    }
}

/// Where a run may end: from the call at `near` up to, and without, that at `far`.
struct Interval {
    near: u64,
    far: u64,
    /// Its prior weight, in bases.
    room: f64,
    evidence: f64,
}

/// `best` is the highest evidence of any.
fn median(intervals: &[Interval], best: f64) -> Option<u64> {
    let weights: Vec<f64> =
        intervals.iter().map(|interval| interval.room * (interval.evidence - best).exp()).collect();
    let mut rest = weights.iter().sum::<f64>() / 2.0;
    for (Interval { near, far, .. }, weight) in intervals.iter().zip(weights) {
        if rest < weight {
            let offset = (rest / weight * near.abs_diff(*far) as f64) as u64;
            return Some(if far > near { near + offset } else { near - offset });
        }
        rest -= weight;
    }
    None
}
