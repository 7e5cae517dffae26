//! Counting, for every motif and threshold, the members of each stratum that have a site.
//!
//! Hits arrive in the order of the members and are not kept, so memory does not grow with them.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::ops::Range;

use mendov_prob::random::{Stream, stream};
use rand::Rng;

use super::strata::{Shape, Strata};
use super::tail::Draw;
use crate::{Hit, Motif, Scanner};

/// The p-values of sites that are tried as thresholds. They are fixed, so that the choice among them
/// has a known price.
pub(super) const THRESHOLDS: [f64; 8] = [1e-7, 1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 2e-4, 5e-4];
/// The smallest central part is a sequence halved this often.
pub(super) const HALVINGS: usize = 5;

/// What was seen of one motif at one threshold.
pub(super) struct Count {
    pub site_p_value: f64,
    /// The sequences whose best site lies in their whole, in their central half, in their central quarter, ….
    pub within: [usize; HALVINGS + 1],
    /// The sequences that would have a site at the rate of their strata's controls.
    pub expected: f64,
    /// The strata in which some member has a site.
    pub draws: Vec<Draw>,
}

impl Count {
    pub fn with_site(&self) -> usize {
        self.within[0]
    }
}

/// Scans all members with a scanner that is graded by [`THRESHOLDS`], and gives each motif's counts from its
/// loosest threshold on.
pub(super) fn count(scanner: &Scanner, motifs: &[Motif], strata: &Strata, seed: u64) -> Vec<Vec<Count>> {
    let members: Vec<&[u8]> = strata.members().collect();
    let mut counter = Counter::new(motifs, &strata.shapes, &members, seed);
    let add = |hits: Vec<Hit>| {
        for same in hits.chunk_by(|a, b| a.sequence() == b.sequence()) {
            counter.move_to(same[0].sequence());
            counter.add(same);
        }
        Ok::<_, Infallible>(())
    };
    let Ok(()) = scanner.stream(&members, |hits| hits, add);
    counter.move_to(members.len());
    (0..motifs.len()).map(|motif| counter.counts(motif, scanner.levels(motif))).collect()
}

/// A motif's best site in the current member, as a key that is least for the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Best {
    level: u32,
    /// Breaks ties at random, since the first or last site would not lie evenly.
    lot: u32,
    start: u32,
}

impl Best {
    const NONE: Self = Self { level: u32::MAX, lot: 0, start: 0 };
}

/// A value for each level of a motif's hits. A site passes the threshold of its level, and all later ones.
type ByLevel<T> = [T; THRESHOLDS.len()];

/// The running counts of the members whose best site of one motif is at one level.
#[derive(Clone, Copy, Default)]
struct Totals {
    /// The sequences, by the smallest central part that holds the site.
    by_centrality: [u32; HALVINGS + 1],
    /// The controls, each weighted by the sequences that it stands for.
    expected: f64,
}

struct Counter<'a> {
    motifs: &'a [Motif],
    members: &'a [&'a [u8]],
    /// Of the current stratum and those after it.
    shapes: &'a [Shape],
    /// The current member, and the first of its stratum.
    member: usize,
    first_member: usize,
    /// For each motif, and the motifs that have one.
    best: Vec<Best>,
    in_member: Vec<usize>,
    /// For each motif, the members of the current stratum that pass each threshold; and the motifs that have any.
    marked: Vec<ByLevel<u8>>,
    in_stratum: Vec<usize>,
    totals: Vec<ByLevel<Totals>>,
    /// For each shape that occurs, in order, and each number of members that pass, each motif and each
    /// threshold: the number of such strata.
    strata: Vec<(Shape, Vec<ByLevel<u32>>)>,
    rng: Stream,
}

impl<'a> Counter<'a> {
    fn new(motifs: &'a [Motif], shapes: &'a [Shape], members: &'a [&'a [u8]], seed: u64) -> Self {
        let table = |&shape: &Shape| (shape, vec![ByLevel::default(); (shape.members() + 1) * motifs.len()]);
        Self {
            motifs,
            members,
            shapes,
            member: 0,
            first_member: 0,
            best: vec![Best::NONE; motifs.len()],
            in_member: Vec::new(),
            marked: vec![ByLevel::default(); motifs.len()],
            in_stratum: Vec::new(),
            totals: vec![ByLevel::default(); motifs.len()],
            strata: shapes.iter().collect::<BTreeSet<_>>().into_iter().map(table).collect(),
            rng: stream(seed, u64::MAX),
        }
    }

    /// Takes hits of the current member.
    fn add(&mut self, hits: &[Hit]) {
        let mut last = None;
        for hit in hits {
            // A palindrome's two strands are one site.
            let site = Some((hit.start, hit.motif(), hit.level()));
            if std::mem::replace(&mut last, site) == site {
                continue;
            }
            let best = &mut self.best[hit.motif()];
            if *best == Best::NONE {
                self.in_member.push(hit.motif());
            }
            *best = Best { level: hit.level(), lot: self.rng.random(), start: hit.start as u32 }.min(*best);
        }
    }

    /// Ends the members before this one.
    fn move_to(&mut self, member: usize) {
        while self.member < member {
            self.end_member();
            self.member += 1;
            if self.member == self.first_member + self.shapes[0].members() {
                self.end_stratum();
                (self.first_member, self.shapes) = (self.member, &self.shapes[1..]);
            }
        }
    }

    fn end_member(&mut self) {
        let (shape, codes) = (self.shapes[0], self.members[self.member]);
        let is_control = self.member - self.first_member >= shape.sequences;
        let weight = shape.sequences as f64 / shape.controls as f64;
        let runs: Vec<Range<usize>> = self.motifs[0].residues().runs(codes).collect();
        for motif in self.in_member.drain(..) {
            let Best { level, start, .. } = std::mem::replace(&mut self.best[motif], Best::NONE);
            let marked = &mut self.marked[motif];
            if *marked == ByLevel::default() {
                self.in_stratum.push(motif);
            }
            (0..).zip(marked).for_each(|(threshold, count)| *count += u8::from(level <= threshold));
            let totals = &mut self.totals[motif][level as usize];
            if is_control {
                totals.expected += weight;
            } else {
                let site = start as usize..start as usize + self.motifs[motif].width();
                totals.by_centrality[centrality(&runs, codes.len(), site)] += 1;
            }
        }
    }

    fn end_stratum(&mut self) {
        let place = self.strata.partition_point(|(shape, _)| *shape < self.shapes[0]);
        let strata = &mut self.strata[place].1;
        for motif in self.in_stratum.drain(..) {
            for (threshold, marked) in std::mem::take(&mut self.marked[motif]).into_iter().enumerate() {
                strata[usize::from(marked) * self.motifs.len() + motif][threshold] += 1;
            }
        }
    }

    /// A motif's counts at each of its rising `thresholds`, from the loosest down.
    fn counts(&self, motif: usize, thresholds: &[f64]) -> Vec<Count> {
        let count = |(threshold, &site_p_value): (usize, &f64)| {
            let mut draws = Vec::new();
            for (shape, strata) in &self.strata {
                for marked in 1..=shape.members() {
                    if let times @ 1.. = strata[marked * self.motifs.len() + motif][threshold] as usize {
                        draws.push(Draw { members: shape.members(), drawn: shape.sequences, marked, times });
                    }
                }
            }
            let passing = &self.totals[motif][..=threshold];
            let within = |halvings: usize| {
                passing.iter().flat_map(|totals| &totals.by_centrality[halvings..]).sum::<u32>() as usize
            };
            let expected = passing.iter().map(|totals| totals.expected).sum();
            Count { site_p_value, within: std::array::from_fn(within), expected, draws }
        };
        thresholds.iter().enumerate().rev().map(count).collect()
    }
}

/// How often the places for a site can be halved, keeping those nearest the centre, before `site` is lost.
/// Places lie in the `runs` of unambiguous letters of a sequence of this `length`.
fn centrality(runs: &[Range<usize>], length: usize, site: Range<usize>) -> usize {
    let mirror_image = length - site.end;
    let as_near = site.start.min(mirror_image)..site.start.max(mirror_image) + 1;
    let (mut places, mut near_places) = (0, 0);
    for run in runs {
        let starts = run.start..(run.end + 1).saturating_sub(site.len());
        places += starts.len();
        near_places += (starts.start.max(as_near.start)..starts.end.min(as_near.end)).len();
    }
    (1..=HALVINGS).filter(|halvings| near_places << halvings <= places).count()
}
