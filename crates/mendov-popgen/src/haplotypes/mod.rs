//! Haplotype frequencies from unphased genotypes, by EM (Excoffier and Slatkin 1995).
//!
//! Loci are added one by one, and pairs of haplotypes that have become hopeless are dropped whenever
//! there are too many. The likelihood has many local maxima, so each of several searches then shakes
//! its best frequencies again and again, and keeps what improves.
//!
//! ```
//! use mendov_popgen::calls::Call::Diploid;
//! use mendov_popgen::haplotypes::{Options, estimate};
//!
//! let locus = vec![Diploid(0, 0), Diploid(0, 1), Diploid(1, 1)];
//! let found = estimate(&[locus.clone(), locus], &Options::default())?;
//! assert_eq!(found.haplotypes.len(), 2);
//! assert!((found.linkage(0, 1).r2 - 1.0).abs() < 1e-9);
//! # Ok::<(), mendov_io::Error>(())
//! ```

mod linkage;
mod pairs;

use std::collections::BTreeMap;

pub use linkage::Linkage;
use mendov_io::{Error, Result};
use mendov_prob::random::stream;
use mendov_prob::{em, normalise};
use mendov_runtime::ordered_map;
use pairs::{Pairs, Pattern};
use rand::Rng;

use crate::calls::Call;

/// The most loci in one haplotype.
pub const MOST_LOCI: usize = 200;

/// The most pairs of haplotypes held at once.
const MOST_PAIRS: usize = 10_000_000;

/// Nothing is dropped while there are fewer pairs than this, and 8 for each distinct genotype.
const FEW_PAIRS: usize = 20_000;

/// A search stops shaking after this many rounds without gain, or after visiting this many pairs.
const PATIENCE: usize = 60;
const MOST_VISITS: usize = 20_000_000;

/// How hard to search.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Independent searches, of which the best is kept.
    pub restarts: usize,
    /// Seeds them.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { restarts: 2, seed: 1 }
    }
}

/// The best frequencies found.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// Each haplotype's alleles and frequency, commonest first. Those expected in under a
    /// millionth of a copy are left out.
    pub haplotypes: Vec<(Vec<u16>, f64)>,
    /// The log-likelihood of the genotypes.
    pub log_likelihood: f64,
    /// The people with a call at any locus.
    pub people: usize,
    /// Their copies of the region: two each, or one if all their calls are haploid.
    pub copies: usize,
}

/// Groups the people by genotype. What is neither diploid nor wholly haploid is missing.
fn patterns(loci: &[Vec<Call>]) -> Vec<Pattern> {
    let mut patterns = BTreeMap::<_, f64>::new();
    for person in 0..loci.iter().map(Vec::len).min().unwrap_or(0) {
        let is_haploid = !loci.iter().any(|locus| matches!(locus[person], Call::Diploid(..)));
        let plain = |locus: &Vec<Call>| match locus[person] {
            Call::Diploid(a, b) => Call::Diploid(a.min(b), a.max(b)),
            call @ Call::Haploid(_) if is_haploid => call,
            _ => Call::Missing,
        };
        let calls: Vec<_> = loci.iter().map(plain).collect();
        if calls.iter().any(|&call| call != Call::Missing) {
            *patterns.entry((calls, is_haploid)).or_default() += 1.0;
        }
    }
    patterns.into_iter().map(|((calls, is_haploid), people)| Pattern { calls, people, is_haploid }).collect()
}

/// The allele frequencies at a locus; where nobody is called, all are taken to have the first.
fn shares(patterns: &[Pattern], locus: usize) -> Vec<f64> {
    let mut shares = vec![0.0];
    for pattern in patterns {
        let copies = match pattern.calls[locus] {
            Call::Diploid(a, b) => [Some(a), Some(b)],
            Call::Haploid(a) => [Some(a), None],
            _ => continue,
        };
        for allele in copies.into_iter().flatten().map(usize::from) {
            shares.resize(shares.len().max(allele + 1), 0.0);
            shares[allele] += pattern.people;
        }
    }
    if normalise(&mut shares) > 0.0 { shares } else { vec![1.0] }
}

fn climb(pairs: &mut Pairs<'_>, start: Vec<f64>, tolerance: f64) -> em::Fit {
    let Ok(fit) = em::fit(pairs, start, &em::Options { passes: 2000, tolerance, accelerate: true });
    fit
}

fn search(patterns: &[Pattern], seed: u64, run: usize) -> Result<(Vec<Vec<u16>>, em::Fit)> {
    let ((mut pairs, mut frequencies), mut rng) = (Pairs::new(patterns), stream(seed, run as u64));
    let few = FEW_PAIRS + 8 * patterns.len();
    for locus in 0..patterns[0].calls.len() {
        let shares = shares(patterns, locus);
        if pairs.len_with(locus, shares.len()) > few && pairs.len() > patterns.len() {
            let start = pairs.shake(&frequencies, 0.0, &mut rng);
            frequencies = climb(&mut pairs, start, 1e-2).parameters;
            pairs.trim(&frequencies, 1e-9);
        }
        if pairs.len_with(locus, shares.len()) > MOST_PAIRS {
            return Err(Error::new(format_args!(
                "by locus {} over 10 million pairs of haplotypes are possible; take fewer loci, or leave out people with many missing calls",
                locus + 1
            )));
        }
        frequencies = pairs.extend(locus, &shares, &frequencies);
    }
    let start = pairs.shake(&frequencies, 0.0, &mut rng);
    let mut best = climb(&mut pairs, start, 1e-3);
    let (mut idle, mut visits) = (0, 0);
    while idle < PATIENCE && visits < MOST_VISITS {
        mendov_runtime::check_interrupt();
        let start = pairs.shake(&best.parameters, rng.random_range(0.0..0.3), &mut rng);
        let next = climb(&mut pairs, start, 1e-3);
        visits += next.trace.len() * (pairs.len() + 8 * (patterns.len() + pairs.haplotypes.len()));
        idle = if next.objective() > best.objective() + 1e-2 { 0 } else { idle + 1 };
        if next.objective() > best.objective() {
            best = next;
        }
    }
    let best = climb(&mut pairs, best.parameters, 1e-10);
    Ok((pairs.haplotypes, best))
}

/// Estimates from each locus's calls, with the people in the same order at all loci.
pub fn estimate(loci: &[Vec<Call>], options: &Options) -> Result<Estimate> {
    let patterns = patterns(loci);
    if patterns.is_empty() || loci.len() > MOST_LOCI {
        return Err(Error::new(format_args!(
            "haplotypes need 1 to {MOST_LOCI} loci, and somebody with a call at one"
        )));
    }
    let mut best: Option<(Vec<Vec<u16>>, em::Fit)> = None;
    let keep = |found: (_, em::Fit)| {
        best = best.take().filter(|best| best.1.objective() >= found.1.objective()).or(Some(found));
        Ok(())
    };
    ordered_map(options.restarts.max(1), || (), |(), run| search(&patterns, options.seed, run), keep)?;
    let (haplotypes, fit) = best.expect("one search ran");
    let people = patterns.iter().map(|pattern| pattern.people as usize).sum::<usize>();
    let copies = people + patterns.iter().filter(|p| !p.is_haploid).map(|p| p.people as usize).sum::<usize>();
    let log_likelihood = fit.objective();
    let mut haplotypes: Vec<_> =
        haplotypes.into_iter().zip(fit.parameters).filter(|found| found.1 * copies as f64 >= 1e-6).collect();
    haplotypes.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    Ok(Estimate { haplotypes, log_likelihood, people, copies })
}
