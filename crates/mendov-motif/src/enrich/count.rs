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
const THRESHOLDS: [f64; 9] = [1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 3e-7, 1e-7];
pub(super) const LOOSEST: f64 = THRESHOLDS[0];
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

/// Scans all members, and gives each motif's counts from its loosest threshold on.
pub(super) fn count(scanner: &Scanner, motifs: &[Motif], strata: &Strata, seed: u64) -> Vec<Vec<Count>> {
    let members: Vec<&[u8]> = strata.members().collect();
    let mut counter = Counter::new(scanner, motifs, &strata.shapes, &members, seed);
    let add = |hits: Vec<Hit>| {
        for same in hits.chunk_by(|a, b| a.sequence() == b.sequence()) {
            counter.move_to(same[0].sequence());
            counter.add(same);
        }
        Ok::<_, Infallible>(())
    };
    let Ok(()) = scanner.stream(&members, |hits| hits, add);
    counter.move_to(members.len());
    counter.finish()
}

/// A motif's thresholds that differ in their sites, each with the number of levels that pass it.
fn thresholds(scanner: &Scanner, motif: usize) -> Vec<(f64, u32)> {
    let reachable = THRESHOLDS.map(|p_value| p_value.max(scanner.least_p_value(motif)).min(1.0));
    let mut thresholds = reachable.map(|p_value| (p_value, scanner.levels_within(motif, p_value))).to_vec();
    thresholds.dedup_by_key(|(_, levels)| *levels);
    thresholds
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

/// For each threshold, the sequences and the controls of the current stratum that have a site.
type Marked = [[u8; THRESHOLDS.len()]; 2];

/// The running counts of one motif at one threshold.
#[derive(Clone, Copy, Default)]
struct Totals {
    within: [u32; HALVINGS + 1],
    expected: f64,
}

struct Counter<'a> {
    motifs: &'a [Motif],
    members: &'a [&'a [u8]],
    /// Of the current stratum and those after it.
    shapes: &'a [Shape],
    thresholds: Vec<Vec<(f64, u32)>>,
    /// The levels of the same, padded with zeros.
    levels: Vec<[u32; THRESHOLDS.len()]>,
    /// The current member, and the first of its stratum.
    member: usize,
    first_member: usize,
    /// For each motif, and the motifs for which that is not empty.
    best: Vec<Best>,
    in_member: Vec<usize>,
    marked: Vec<Marked>,
    in_stratum: Vec<usize>,
    totals: Vec<[Totals; THRESHOLDS.len()]>,
    /// For each shape that occurs, in order, and each number of members with a site, each motif and each
    /// threshold: the number of such strata.
    strata: Vec<(Shape, Vec<[u32; THRESHOLDS.len()]>)>,
    rng: Stream,
}

impl<'a> Counter<'a> {
    fn new(
        scanner: &Scanner,
        motifs: &'a [Motif],
        shapes: &'a [Shape],
        members: &'a [&'a [u8]],
        seed: u64,
    ) -> Self {
        let thresholds: Vec<_> = (0..motifs.len()).map(|motif| thresholds(scanner, motif)).collect();
        let padded =
            |own: &Vec<(f64, u32)>| std::array::from_fn(|i| own.get(i).map_or(0, |threshold| threshold.1));
        let table =
            |&shape: &Shape| (shape, vec![[0; THRESHOLDS.len()]; (shape.members() + 1) * motifs.len()]);
        Self {
            motifs,
            members,
            shapes,
            levels: thresholds.iter().map(padded).collect(),
            thresholds,
            member: 0,
            first_member: 0,
            best: vec![Best::NONE; motifs.len()],
            in_member: Vec::new(),
            marked: vec![Marked::default(); motifs.len()],
            in_stratum: Vec::new(),
            totals: vec![Default::default(); motifs.len()],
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
        let is_control = self.member - self.first_member >= self.shapes[0].sequences;
        let codes = self.members[self.member];
        let runs: Vec<Range<usize>> = self.motifs[0].residues().runs(codes).collect();
        for motif in self.in_member.drain(..) {
            let best = std::mem::replace(&mut self.best[motif], Best::NONE);
            let passed = self.levels[motif].iter().filter(|&&levels| best.level < levels).count();
            let marked = &mut self.marked[motif];
            if marked[0][0] == 0 && marked[1][0] == 0 {
                self.in_stratum.push(motif);
            }
            for (threshold, count) in marked[usize::from(is_control)].iter_mut().enumerate() {
                *count += u8::from(threshold < passed);
            }
            if !is_control {
                let site = best.start as usize..best.start as usize + self.motifs[motif].width();
                let halvings = centrality(&runs, codes.len(), site);
                self.totals[motif][..passed].iter_mut().for_each(|totals| totals.within[halvings] += 1);
            }
        }
    }

    fn end_stratum(&mut self) {
        let shape = self.shapes[0];
        let weight = shape.sequences as f64 / shape.controls as f64;
        let place = self.strata.partition_point(|(other, _)| *other < shape);
        let strata = &mut self.strata[place].1;
        for motif in self.in_stratum.drain(..) {
            let [sequences, controls] = std::mem::take(&mut self.marked[motif]);
            let marked = (0..THRESHOLDS.len())
                .map(|threshold| usize::from(sequences[threshold] + controls[threshold]));
            for (threshold, marked) in marked.enumerate().take_while(|(_, marked)| *marked > 0) {
                strata[marked * self.motifs.len() + motif][threshold] += 1;
                self.totals[motif][threshold].expected += weight * f64::from(controls[threshold]);
            }
        }
    }

    fn finish(self) -> Vec<Vec<Count>> {
        let count = |motif: usize, threshold: usize| {
            let mut draws = Vec::new();
            for (shape, strata) in &self.strata {
                for marked in 1..=shape.members() {
                    if let times @ 1.. = strata[marked * self.motifs.len() + motif][threshold] as usize {
                        draws.push(Draw { members: shape.members(), drawn: shape.sequences, marked, times });
                    }
                }
            }
            let Totals { within, expected } = self.totals[motif][threshold];
            // A site was counted only in the smallest part that holds it.
            let within = std::array::from_fn(|halvings| within[halvings..].iter().sum::<u32>() as usize);
            Count { site_p_value: self.thresholds[motif][threshold].0, within, expected, draws }
        };
        let of_motif = |motif: usize| {
            (0..self.thresholds[motif].len()).map(|threshold| count(motif, threshold)).collect()
        };
        (0..self.motifs.len()).map(of_motif).collect()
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
