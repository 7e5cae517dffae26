//! The two-state chain along the blocks of a chromosome, on the engine.

use std::ops::Range;

use mendov_hmm::{Emissions, Engine, Functions, Graph, Spacing, Table};
use mendov_io::Result;

use super::blocks::{self, Blocks, UNCALLED};
use super::map::Curve;
use super::runs::Decoded;
use super::sites::{PANEL, Sites};
use super::{Options, Person};

/// The chain takes a step every so many bases: with a map, every thousandth of a centimorgan.
const STEP: f64 = 1000.0;
/// What is expected before the calls are seen: the mean bases in a run, and the share of the genome in runs.
pub(super) const MEAN_RUN: f64 = 2e6;
const SHARE_IN_RUNS: f64 = 0.05;
/// Sparse sites cannot tell such a run from chance. There the mean run is long enough to expect this much
/// evidence, up to a limit.
const EVIDENCE_IN_RUN: f64 = 20.0;
const LONGEST_MEAN_RUN: f64 = 1e7;
/// About the most posteriors that a thread holds.
const MOST_POSTERIORS: usize = 1 << 20;

/// The scores of some people, as the engine sees them.
struct Scores<'a> {
    people: &'a [u8],
    blocks: usize,
    table: &'a Table,
}

impl Emissions for Scores<'_> {
    fn sequences(&self) -> usize {
        self.people.len() / self.blocks
    }

    fn length(&self, _person: usize) -> usize {
        self.blocks
    }

    fn table(&self) -> &Table {
        self.table
    }

    fn rows(&self, person: usize, start: usize, rows: &mut [u32]) {
        let scores = &self.people[person * self.blocks + start..];
        rows.iter_mut().zip(scores).for_each(|(row, &score)| *row = score.into());
    }
}

/// Finds the runs of one group on one chromosome.
pub(super) struct Decoder<'a> {
    sites: &'a Sites,
    options: &'a Options,
    blocks: Blocks,
    /// The ranges of blocks between the gaps, for a person with a call in every block.
    stretches: Vec<Range<usize>>,
    graph: Graph,
    spacing: Spacing,
    table: Table,
}

impl<'a> Decoder<'a> {
    /// There must be a site.
    pub fn new(sites: &'a Sites, curve: &Curve, options: &'a Options) -> Result<Self> {
        let blocks = Blocks::new(&sites.markers, curve, options);
        let stretches = blocks.stretches(0..blocks.all.len());
        let covered: u64 =
            stretches.iter().map(|stretch| blocks.bases(stretch)).map(|bases| bases.end - bases.start).sum();
        let evidence: f64 = sites.markers.iter().map(|marker| f64::from(marker.expected)).sum();
        let visible = EVIDENCE_IN_RUN / evidence * covered as f64 * curve.mean_rate;
        let leave = STEP / visible.clamp(MEAN_RUN, LONGEST_MEAN_RUN);
        let enter = leave * SHARE_IN_RUNS / (1.0 - SHARE_IN_RUNS);
        let graph =
            Graph::dense(&[1.0 - SHARE_IN_RUNS, SHARE_IN_RUNS], &[1.0 - enter, enter, leave, 1.0 - leave])?;
        let spacing = Spacing::shared(steps(&blocks, &stretches, curve))?;
        Ok(Self { sites, options, blocks, stretches, graph, spacing, table: blocks::emissions() })
    }

    /// The bases between the gaps.
    pub fn covered(&self) -> impl Iterator<Item = Range<u64>> {
        self.stretches.iter().map(|stretch| self.blocks.bases(stretch))
    }

    /// What the people of a panel have on this chromosome.
    pub fn decode(&self, panel: usize, chromosome: usize) -> Result<Vec<Person>> {
        let people = self.sites.people_in(panel);
        let (calls, blocks) = (&self.sites.panels[panel], self.blocks.all.len());
        let scores = self.blocks.scores(calls);
        let (inside, mut posteriors) = (Functions::one(&[0.0, 1.0])?, Vec::new());
        let mut found = Vec::with_capacity(people);
        let people_at_once = (MOST_POSTERIORS / blocks).clamp(1, PANEL);
        for some in scores[..people * blocks].chunks(people_at_once * blocks) {
            let data = Scores { people: some, blocks, table: &self.table };
            posteriors.resize(some.len(), 0.0);
            Engine::new(&self.graph, &data)?
                .with_spacing(&self.spacing)?
                .posterior_into(&inside, &mut posteriors)?;
            for (scores, posteriors) in some.chunks(blocks).zip(posteriors.chunks(blocks)) {
                let (markers, person) = (&self.sites.markers[..], found.len());
                let decoded =
                    Decoded { chromosome, markers, blocks: &self.blocks, calls, person, posteriors };
                found.push(self.person(&decoded, scores));
            }
        }
        Ok(found)
    }

    fn person(&self, decoded: &Decoded<'_>, scores: &[u8]) -> Person {
        let stretches = if scores.contains(&UNCALLED) {
            self.blocks.stretches((0..scores.len()).filter(|&block| scores[block] != UNCALLED))
        } else {
            self.stretches.clone()
        };
        let Options { min_length, min_confidence, .. } = *self.options;
        let mut person = Person::default();
        for stretch in stretches {
            let bases = self.blocks.bases(&stretch);
            person.covered += bases.end - bases.start;
            person.runs.extend(decoded.runs(stretch));
        }
        person
            .runs
            .retain(|run| run.bases.end - run.bases.start >= min_length && run.confidence >= min_confidence);
        person
    }
}

/// The step of the chain at which each block lies. They rise, and across a gap the chain forgets its state.
fn steps(blocks: &Blocks, stretches: &[Range<usize>], curve: &Curve) -> Vec<u64> {
    const ACROSS_GAP: f64 = 32.0 * LONGEST_MEAN_RUN / STEP;
    let mut steps = Vec::with_capacity(blocks.all.len());
    let mut step = 0;
    for stretch in stretches {
        let mut previous = f64::NEG_INFINITY;
        for block in &blocks.all[stretch.clone()] {
            let place = curve.at(block.bases.start.midpoint(block.bases.end)) * curve.mean_rate / STEP;
            step += (place - previous).round().clamp(1.0, ACROSS_GAP) as u64;
            steps.push(step);
            previous = place;
        }
    }
    steps
}
