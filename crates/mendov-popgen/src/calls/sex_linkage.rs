//! Telling sex chromosomes from autosomes by the calls of the two sexes.
//!
//! On X, males are haploid or lack the heterozygotes that their alleles and the females promise. On
//! Y, they lack them too and females have no calls. Z and W swap the sexes. Each site gives a
//! log-likelihood ratio for each of these against an autosome, and cumulative sums (Page 1954) find
//! where along a chromosome the verdict changes, as it does at a pseudo-autosomal boundary.

use std::f64::consts::LN_10;
use std::ops::Range;

use mendov_io::Result;

use super::{CallCounts, Groups, Inheritance, PloidyError, Sex, Site};

/// What the calls can tell apart.
const CANDIDATES: [Inheritance; 5] =
    [Inheritance::Autosomal, Inheritance::X, Inheritance::Z, Inheritance::Y, Inheritance::W];

/// A site's log-likelihood ratio for each of [`CANDIDATES`] against an autosome.
pub(super) type Evidence = [f32; CANDIDATES.len()];

/// The lead that settles a whole chromosome: odds of a million to one.
const CHROMOSOME_LEAD: f32 = 14.0;

/// The lead that pays for one boundary inside a chromosome, or overturns a name such as X.
const BOUNDARY_LEAD: f32 = 50.0;

/// A lead that a few sites often reach by chance.
const CHANCE_LEAD: f32 = 3.0;

/// Any one site may be miscalled, so its evidence is bounded. It makes a sex chromosome only where
/// no other site speaks against it.
const EVIDENCE_BOUNDS: (f64, f64) = (-30.0, 16.0);

/// With fewer of a sex, all may be homozygous along a stretch by chance, so no boundary is drawn.
const FEWEST_FOR_BOUNDARIES: usize = 10;

/// Sites are judged in blocks of this many, counted from the start of their chromosome.
pub(super) const BLOCK: usize = 256;

/// More people of one sex add time and no certainty.
const ENOUGH_PEOPLE: usize = 128;

/// What a chromosome's name says of its inheritance, and how firmly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presumption {
    /// The calls are not consulted.
    Certain(Inheritance),
    /// It holds unless several sites speak against it.
    Named(Inheritance),
    /// It holds for want of evidence.
    Default(Inheritance),
}

impl Presumption {
    /// The inheritance that is presumed.
    #[inline]
    pub fn inheritance(self) -> Inheritance {
        let (Self::Certain(inheritance) | Self::Named(inheritance) | Self::Default(inheritance)) = self;
        inheritance
    }
}

/// The males and females whose calls are compared.
pub(super) struct Sexes {
    /// Males are group 0, and females group 1.
    groups: Groups,
    /// The number of the rarer sex.
    fewest: usize,
}

/// The calls of one sex at one site.
struct Summary {
    people: f64,
    diploid: f64,
    haploid: f64,
    heterozygous: f64,
    /// From this sex's own alleles, so that sexes from different populations mislead nothing.
    expected_heterozygous: f64,
}

/// The Poisson log-likelihood ratio for a tenth of the expected number, which errors would give,
/// against all of it.
fn shortfall(observed: f64, expected: f64) -> f64 {
    0.9 * expected - LN_10 * observed
}

impl Summary {
    #[inline]
    fn of(calls: &CallCounts) -> Self {
        let (diploid, haploid) = (calls.counts.people(), calls.counts.haploid().iter().sum::<u64>());
        Self {
            people: (diploid + haploid + calls.missing) as f64,
            diploid: diploid as f64,
            // Some programs write one copy as `0/.`.
            haploid: (haploid + calls.ploidy_errors[PloidyError::Half as usize]) as f64,
            heterozygous: calls.counts.heterozygotes() as f64,
            expected_heterozygous: calls.counts.expected_heterozygotes(),
        }
    }

    fn called(&self) -> f64 {
        self.diploid + self.haploid
    }

    /// The evidence that this sex has one copy and the `other` two.
    #[inline]
    fn has_one_copy(&self, other: &Self) -> f64 {
        if self.haploid > self.diploid && other.diploid > other.haploid {
            return LN_10 * (self.haploid - self.heterozygous);
        }
        // Inbred lines lack heterozygotes in both sexes.
        let like_other = self.diploid * other.heterozygous / other.diploid.max(1.0);
        shortfall(self.heterozygous, self.expected_heterozygous.min(like_other))
    }

    /// The evidence that this sex has one copy and the `other` none.
    #[inline]
    fn has_only_copy(&self, other: &Self, is_presumed: bool) -> f64 {
        let absence = shortfall(other.called(), other.people * self.called() / self.people);
        let one_copy = if self.haploid > self.diploid {
            LN_10 * (self.haploid - self.heterozygous)
        } else {
            shortfall(self.heterozygous, self.expected_heterozygous)
        };
        // Some pipelines call females on Y, so that alone does not overturn it.
        if is_presumed { one_copy } else { one_copy.min(absence) }
    }
}

impl Sexes {
    /// None unless both sexes are there.
    pub fn new(sexes: &[Sex]) -> Option<Self> {
        let (mut members, mut fewest) = (vec![None; sexes.len()], usize::MAX);
        for (sex, group) in [(Sex::Male, 0), (Sex::Female, 1)] {
            let samples: Vec<usize> = (0..sexes.len()).filter(|&sample| sexes[sample] == sex).collect();
            fewest = fewest.min(samples.len());
            // Neighbours share a word of calls, so they are taken in runs, spread over the file.
            let runs = samples.chunks(16).step_by((samples.len() / ENOUGH_PEOPLE).max(1));
            for &sample in runs.flatten() {
                members[sample] = Some((group, sex));
            }
        }
        (fewest > 0).then(|| Self { groups: Groups::new(members), fewest })
    }

    /// `by_group` is room for the counts.
    #[inline]
    pub fn evidence(
        &self,
        site: &Site<'_>,
        presumed: Inheritance,
        by_group: &mut Vec<CallCounts>,
    ) -> Evidence {
        self.groups.count(site, Inheritance::Autosomal, by_group);
        let (males, females) = (Summary::of(&by_group[0]), Summary::of(&by_group[1]));
        let ratios = [
            0.0,
            males.has_one_copy(&females),
            females.has_one_copy(&males),
            males.has_only_copy(&females, presumed == Inheritance::Y),
            females.has_only_copy(&males, presumed == Inheritance::W),
        ];
        ratios.map(|ratio| ratio.clamp(EVIDENCE_BOUNDS.0, EVIDENCE_BOUNDS.1) as f32)
    }
}

/// How far a candidate leads the present verdict, over the sites from `since` on.
#[derive(Clone, Copy, Default)]
struct Lead {
    sum: f32,
    since: usize,
}

/// Cuts one chromosome into stretches of one inheritance, as its sites come. They count from 0.
pub(super) struct Segmenter {
    /// The first site of each stretch, and its place in [`CANDIDATES`].
    stretches: Vec<(usize, usize)>,
    leads: [Lead; CANDIDATES.len()],
    sites: usize,
    chromosome_lead: f32,
    boundary_lead: f32,
    /// No verdict waits for more later sites than this.
    longest_wait: usize,
}

impl Segmenter {
    pub fn new(presumption: Presumption, sexes: &Sexes, longest_wait: usize) -> Self {
        let presumed = CANDIDATES.iter().position(|&candidate| candidate == presumption.inheritance());
        let is_named = matches!(presumption, Presumption::Named(_));
        Self {
            stretches: vec![(0, presumed.unwrap_or(0))],
            leads: Default::default(),
            sites: 0,
            chromosome_lead: if is_named { BOUNDARY_LEAD } else { CHROMOSOME_LEAD },
            boundary_lead: if sexes.fewest < FEWEST_FOR_BOUNDARIES { f32::INFINITY } else { BOUNDARY_LEAD },
            longest_wait,
        }
    }

    /// The sites taken so far.
    pub fn sites(&self) -> usize {
        self.sites
    }

    fn present(&self) -> usize {
        self.stretches[self.stretches.len() - 1].1
    }

    /// Takes the next `block` of sites. If no other candidate leads before it and the last few sites
    /// of a whole one confirm the present verdict, the rest are not looked at.
    pub fn take(
        &mut self,
        block: Range<usize>,
        mut evidence_at: impl FnMut(usize) -> Result<Evidence>,
    ) -> Result<()> {
        let mut may_skip = self.sites > 0 && self.settled() == self.sites && block.len() == BLOCK;
        let (present, mut sums, mut seen) = (self.present(), Evidence::default(), Vec::new());
        for site in block.clone().rev() {
            let evidence = evidence_at(site)?;
            sums.iter_mut().zip(evidence).for_each(|(sum, ratio)| *sum += ratio);
            let rivals = sums.iter().enumerate().filter(|&(candidate, _)| candidate != present);
            let best_lead = rivals.map(|(_, sum)| sum - sums[present]).fold(f32::MIN, f32::max);
            may_skip &= best_lead < CHANCE_LEAD;
            if may_skip && best_lead < -BOUNDARY_LEAD {
                self.sites = block.end;
                self.leads.fill(Lead { sum: 0.0, since: block.end });
                return Ok(());
            }
            seen.push(evidence);
        }
        seen.iter().rev().for_each(|evidence| self.push(evidence));
        Ok(())
    }

    fn push(&mut self, evidence: &Evidence) {
        let present = self.present();
        self.sites += 1;
        let mut is_clear = false;
        for (candidate, lead) in self.leads.iter_mut().enumerate() {
            lead.sum += evidence[candidate] - evidence[present];
            // A stretch from the first site needs one boundary less than a later one.
            let head_start = if lead.since == 0 { self.boundary_lead } else { 0.0 };
            if candidate == present || lead.sum + head_start <= 0.0 {
                *lead = Lead { sum: 0.0, since: self.sites };
            }
            is_clear |= lead.sum > self.boundary_lead * if lead.since == 0 { 1.0 } else { 2.0 };
        }
        if is_clear || self.sites - self.settled() >= self.longest_wait {
            self.settle();
        }
    }

    /// Gives every site so far its verdict, as if the chromosome ended here.
    pub fn settle(&mut self) {
        let margin =
            |lead: &Lead| lead.sum - if lead.since == 0 { self.chromosome_lead } else { self.boundary_lead };
        let ahead = self.leads.iter().enumerate().filter(|(_, lead)| margin(lead) > 0.0);
        if let Some((candidate, lead)) = ahead.min_by(|a, b| margin(b.1).total_cmp(&margin(a.1))) {
            self.stretches.push((lead.since, candidate));
        }
        self.leads.fill(Lead { sum: 0.0, since: self.sites });
    }

    /// The number of sites whose verdict can no longer change.
    #[inline]
    pub fn settled(&self) -> usize {
        self.leads.iter().fold(self.sites, |settled, lead| settled.min(lead.since))
    }

    /// Whether some settled sites all have this verdict.
    pub fn is_all(&self, sites: Range<usize>, inheritance: Inheritance) -> bool {
        let boundaries = self.stretches.iter().map(|stretch| stretch.0).filter(|first| sites.contains(first));
        boundaries.chain([sites.start]).all(|site| self.inheritance(site) == inheritance)
    }

    /// The verdict on a settled site.
    pub fn inheritance(&self, site: usize) -> Inheritance {
        let later = self.stretches.partition_point(|&(first, _)| first <= site);
        CANDIDATES[self.stretches[later - 1].1]
    }
}
