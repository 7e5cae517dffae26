//! The pairs of haplotypes that could be behind each genotype, and EM over them.

use std::collections::HashMap;
use std::convert::Infallible;
use std::ops::Range;

use mendov_prob::random::Stream;
use mendov_prob::{em, normalise};
use rand::Rng;

use crate::calls::Call;

/// Haplotype 0 stands for the copy that a haploid person lacks, and has weight one.
const NONE: u32 = 0;

/// The people with one genotype at all loci.
#[derive(Clone)]
pub(super) struct Pattern {
    pub calls: Vec<Call>,
    pub people: f64,
    pub is_haploid: bool,
}

#[derive(Clone)]
pub(super) struct Pairs<'a> {
    patterns: &'a [Pattern],
    /// Each pattern's part of `pairs`.
    spans: Vec<Range<usize>>,
    pairs: Vec<[u32; 2]>,
    /// Each haplotype's alleles at the loci so far.
    pub haplotypes: Vec<Vec<u16>>,
}

/// Half of the pair's probability, given weights in which [`NONE`] is one half.
#[inline(always)]
fn weight(f: &[f64], [a, b]: [u32; 2]) -> f64 {
    f[a as usize] * f[b as usize] * if a == b { 0.5 } else { 1.0 }
}

fn weights(frequencies: &[f64]) -> Vec<f64> {
    // Numbers this small only slow the processor down.
    let mut weights: Vec<_> = frequencies.iter().map(|f| f.max(1e-100)).collect();
    weights[NONE as usize] = 0.5;
    weights
}

impl<'a> Pairs<'a> {
    /// Before the first locus, with the frequencies of the one empty haplotype.
    pub fn new(patterns: &'a [Pattern]) -> (Self, Vec<f64>) {
        let pairs = patterns.iter().map(|pattern| [1, if pattern.is_haploid { NONE } else { 1 }]).collect();
        let spans = (0..patterns.len()).map(|i| i..i + 1).collect();
        (Self { patterns, spans, pairs, haplotypes: vec![Vec::new(); 2] }, vec![0.0, 1.0])
    }

    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// At most how many pairs there would be with one more locus.
    pub fn len_with(&self, locus: usize, alleles: usize) -> usize {
        let ways = |pattern: &Pattern| match pattern.calls[locus] {
            Call::Diploid(a, b) if a != b => 2,
            Call::Missing => alleles * alleles,
            _ => 1,
        };
        self.patterns.iter().zip(&self.spans).map(|(pattern, span)| ways(pattern) * span.len()).sum()
    }

    /// Appends a locus whose alleles have these `shares`, and returns frequencies that assume no
    /// linkage with it.
    pub fn extend(&mut self, locus: usize, shares: &[f64], frequencies: &[f64]) -> Vec<f64> {
        let (mut haplotypes, mut next, mut ids) = (vec![Vec::new()], vec![0.0], HashMap::new());
        let mut child = |parent: u32, allele: u16| match parent {
            NONE => NONE,
            _ => *ids.entry((parent, allele)).or_insert_with(|| {
                haplotypes.push([&self.haplotypes[parent as usize][..], &[allele]].concat());
                next.push(frequencies[parent as usize] * shares[usize::from(allele)]);
                next.len() as u32 - 1
            }),
        };
        let present = || (0..shares.len() as u16).filter(|&a| shares[usize::from(a)] > 0.0);
        let mut pairs = Vec::new();
        for (pattern, span) in self.patterns.iter().zip(&mut self.spans) {
            let ways: Vec<_> = match pattern.calls[locus] {
                Call::Diploid(a, b) if a != b => vec![(a, b), (b, a)],
                Call::Diploid(a, _) | Call::Haploid(a) => vec![(a, a)],
                _ if pattern.is_haploid => present().map(|a| (a, a)).collect(),
                _ => present().flat_map(|a| present().map(move |b| (a, b))).collect(),
            };
            let start = pairs.len();
            for &[first, second] in &self.pairs[span.clone()] {
                let distinct = ways.iter().filter(|(a, b)| first != second || a <= b);
                pairs.extend(distinct.map(|&(a, b)| [child(first, a), child(second, b)]));
            }
            *span = start..pairs.len();
        }
        (self.pairs, self.haplotypes) = (pairs, haplotypes);
        normalise(&mut next);
        next
    }

    /// Drops the pairs that have under `least` of the weight of their genotype's likeliest.
    pub fn trim(&mut self, frequencies: &[f64], least: f64) {
        let (f, mut kept) = (weights(frequencies), Vec::new());
        for span in &mut self.spans {
            let (pairs, start) = (&self.pairs[span.clone()], kept.len());
            let top = pairs.iter().map(|&pair| weight(&f, pair)).fold(0.0, f64::max);
            kept.extend(pairs.iter().filter(|&&pair| weight(&f, pair) >= least * top));
            *span = start..kept.len();
        }
        self.pairs = kept;
    }

    /// Frequencies near the given ones, in which about `share` of the genotypes have also taken a
    /// pair at random. No haplotype is so rare that EM could not bring it back.
    pub fn shake(&self, frequencies: &[f64], share: f64, rng: &mut Stream) -> Vec<f64> {
        let copy = 0.5 / self.patterns.iter().map(|pattern| pattern.people).sum::<f64>();
        let floor = copy * 0.1_f64.powf(rng.random_range(0.5..2.5));
        let mut shaken: Vec<_> = frequencies.iter().map(|f| f + floor * rng.random::<f64>()).collect();
        for span in &self.spans {
            if rng.random_bool(share) {
                let pair = self.pairs[span.start + rng.random_range(0..span.len() as u32) as usize];
                pair.iter().for_each(|&haplotype| shaken[haplotype as usize] += 2.0 * copy);
            }
        }
        em::Problem::project(self, &mut shaken);
        shaken
    }
}

impl em::Problem for Pairs<'_> {
    type Error = Infallible;

    fn step(&mut self, frequencies: &[f64]) -> Result<em::Step, Infallible> {
        let (f, mut next, mut objective) = (weights(frequencies), vec![0.0; frequencies.len()], 0.0);
        for (pattern, span) in self.patterns.iter().zip(&self.spans) {
            let pairs = &self.pairs[span.clone()];
            let total: f64 = pairs.iter().map(|&pair| weight(&f, pair)).sum();
            objective += pattern.people * (2.0 * total).ln();
            let scale = pattern.people / total;
            for &pair in pairs {
                let people = scale * weight(&f, pair);
                pair.iter().for_each(|&haplotype| next[haplotype as usize] += people);
            }
        }
        next.iter_mut().filter(|copies| **copies < 1e-50).for_each(|copies| *copies = 0.0);
        self.project(&mut next);
        Ok(em::Step { objective, next })
    }

    fn project(&self, frequencies: &mut [f64]) {
        frequencies[NONE as usize] = 0.0;
        normalise(frequencies);
    }
}
