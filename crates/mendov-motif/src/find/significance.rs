//! Whether a motif is more than chance.

use std::ops::Range;

use mendov_prob::log_sum_exp;
use statrs::function::factorial::{ln_binomial, ln_factorial};

use super::windows::{Windows, rows};
use super::{Model, Occupancy, Setting};
use crate::text::Text;

/// How a motif's E-value was found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Significance {
    /// By Fisher's exact test on sequences that the search never saw.
    HeldOut {
        /// Held-out sequences with a match, and all of them.
        sequences: [usize; 2],
        /// The same for their controls.
        controls: [usize; 2],
    },
    /// With too few sequences to hold any out: a bound on the number of alignments of random
    /// sequences that are as good.
    Alignments,
    /// Where that gives more than the other two: by a binomial test of the matches in the sequences
    /// against those in the user's controls.
    Controls {
        /// In the searched sequences, and in a sample of the controls.
        matches: [usize; 2],
        /// The places where a match could start in each.
        places: [usize; 2],
    },
}

/// Half the G statistic for `hits` among `sizes` in two samples; negative if the first has fewer.
pub(super) fn deviance(hits: [f64; 2], sizes: [f64; 2]) -> f64 {
    let term = |count: f64, size: f64| if count > 0.0 { count * (count / size).ln() } else { 0.0 };
    let fit = |hits: f64, size: f64| term(hits, size) + term(size - hits, size);
    let gain = fit(hits[0], sizes[0]) + fit(hits[1], sizes[1]) - fit(hits[0] + hits[1], sizes[0] + sizes[1]);
    gain.copysign(hits[0] * sizes[1] - hits[1] * sizes[0])
}

/// The logarithm of Fisher's one-sided p-value.
pub(super) fn ln_fisher(hits: [usize; 2], sizes: [usize; 2]) -> f64 {
    let ([own, other], all) = (sizes.map(|size| size as u64), (hits[0] + hits[1]) as u64);
    let ways: Vec<f64> =
        (hits[0] as u64..=own.min(all)).map(|k| ln_binomial(own, k) + ln_binomial(other, all - k)).collect();
    (log_sum_exp(ways) - ln_binomial(own + other, all)).min(0.0)
}

/// The logarithm of the chance that the first of two samples gets as many of all `matches`, if they
/// fall on its `places` as on the other's. A half or more is given as 1.
fn ln_binomial_test(matches: [usize; 2], places: [usize; 2]) -> f64 {
    let (own, all) = (matches[0] as u64, (matches[0] + matches[1]) as u64);
    let share = places[0] as f64 / (places[0] + places[1]) as f64;
    if places.contains(&0) || own as f64 <= share * all as f64 {
        return 0.0;
    }
    let term = |k: u64| ln_binomial(all, k) + k as f64 * share.ln() + (all - k) as f64 * (-share).ln_1p();
    // Terms are negligible twelve standard deviations on.
    log_sum_exp((own..=all.min(own + 6 * all.isqrt() + 6)).map(term)).min(0.0)
}

/// Tests whether windows with a likelihood ratio of `threshold` or more, less those that overlap an
/// earlier one, are commoner in `text` than in `controls`.
pub(super) fn against_controls(
    setting: &Setting<'_>,
    [text, controls]: [&Text; 2],
    model: &Model,
    threshold: f64,
) -> (f64, Significance) {
    let table = rows(&model.frequencies, text.residues.count());
    let matches = [text, controls].map(|counted| {
        let (windows, mut ratios) = (Windows::like(text, setting, counted, model), Vec::new());
        windows.weigh(0..windows.places.len(), &table, 1.0, &mut ratios);
        let passing = (0..ratios.len()).filter(|&window| ratios[window] >= threshold);
        let step = |(count, end): (usize, usize), site: Range<usize>| {
            if site.start < end { (count, end) } else { (count + 1, site.end) }
        };
        passing.map(|window| windows.range(window)).fold((0, 0), step).0
    });
    let places = [text, controls].map(|text| text.window_counts(model.width).iter().sum());
    (ln_binomial_test(matches, places), Significance::Controls { matches, places })
}

/// The likelihood ratios of the `each` best windows of every sequence that do not overlap, all from
/// the largest down. What the sieve held back counts as 0.
pub(super) fn best_ratios(text: &Text, windows: &Windows, model: &Model, each: usize) -> Vec<f64> {
    let (table, mut ratios) = (rows(&model.frequencies, text.residues.count()), Vec::new());
    let mut best = vec![0.0; each * text.len()];
    for group in &windows.groups {
        windows.weigh(group.windows.clone(), &table, 1.0, &mut ratios);
        let places = &windows.places[group.windows.clone()];
        for slot in &mut best[each * group.sequence..][..each] {
            let Some(top) = (0..ratios.len()).max_by(|&a, &b| ratios[a].total_cmp(&ratios[b])) else { break };
            *slot = ratios[top];
            let overlapping = ratios
                .iter_mut()
                .zip(places)
                .filter(|(_, place)| place.at.abs_diff(places[top].at) < model.width as u32);
            overlapping.for_each(|(ratio, _)| *ratio = 0.0);
        }
    }
    best.sort_unstable_by(|a, b| b.total_cmp(a));
    best
}

/// The cut that best tells sequences from controls, given the [`best_ratios`] of each.
#[derive(Clone, Copy, Debug)]
pub(super) struct Enrichment {
    pub threshold: f64,
    deviance: f64,
    /// The most matches by which any cut exceeds the controls.
    excess: f64,
}

impl Enrichment {
    /// Only windows that are likelier under the motif than under the background are matches.
    pub fn of(own: &[f64], controls: &[f64]) -> Self {
        let (mut best, mut above) = (Self { deviance: 0.0, threshold: f64::INFINITY, excess: 0.0 }, 0);
        for (i, &ratio) in own.iter().enumerate().take_while(|(_, ratio)| **ratio > 1.0) {
            above += controls[above..].iter().take_while(|&&control| control >= ratio).count();
            let (next, next_control) = (own.get(i + 1).unwrap_or(&0.0), controls.get(above).unwrap_or(&0.0));
            // Lowering the cut is all gain until a control comes in.
            if next > next_control && *next > 1.0 {
                continue;
            }
            let deviance =
                deviance([i + 1, above].map(|n| n as f64), [own, controls].map(|all| all.len() as f64));
            if deviance > best.deviance {
                // New sequences fit less well than those the motif was made from.
                (best.deviance, best.threshold) = (deviance, (ratio * next_control.max(1.0)).sqrt());
            }
            best.excess =
                best.excess.max((i + 1) as f64 - (above * own.len()) as f64 / controls.len() as f64);
        }
        best
    }

    /// Deviance alone prefers a sharp motif in a few sequences, such as a cofactor's or a repeat, to
    /// the one that explains most of them.
    pub fn strength(&self) -> f64 {
        (self.deviance * self.excess).sqrt()
    }
}

/// The logarithm of a bound on the expected number of alignments of as many sites, in random
/// sequences, with at least this log-likelihood ratio (after Hertz and Stormo 1999).
pub(super) fn ln_alignments(setting: &Setting<'_>, windows: &Windows, sites: &[usize]) -> f64 {
    let (n, width) = (sites.len(), windows.width);
    if n < 2 {
        return 0.0;
    }
    let counts = windows.count(setting, &windows.indicators(sites));
    let fitted: f64 =
        counts.iter().filter(|&&count| count > 0.0).map(|count| count * (count / n as f64).ln()).sum();
    let ratio = fitted
        + sites.iter().map(|&site| setting.background.inverse(windows.letters(site)).ln()).sum::<f64>();
    let copies = if setting.search.palindrome { 2 } else { 1 };
    // Chernoff: P(ratio ≥ x) ≤ E[exp(t ratio)] exp(−t x) for any t.
    let bound = |t: f64| {
        width as f64 / copies as f64 * ln_column_moment(&setting.prior.background, copies * n, t) - t * ratio
    };
    let tail = (0..20).map(|step| bound(1.0 - 0.75_f64.powi(step))).fold(0.0, f64::min);
    let sequences = windows.groups.len();
    let choices = windows.groups.iter().map(|group| 1.0 / group.share).sum::<f64>() / sequences as f64;
    let placements = match setting.search.occupancy {
        Occupancy::One => 0.0,
        Occupancy::ZeroOrOne => ln_binomial(sequences as u64, n as u64) + (sequences as f64).ln(),
        Occupancy::Any => ln_binomial(windows.capacity as u64, n as u64) + 2.0 * (n as f64).ln(),
    };
    tail + placements + n as f64 * choices.ln() + (setting.widths.clone().count() as f64).ln()
}

/// ln E[exp(t Σ c ln(c / nq))] for the counts c of `n` letters drawn from `background`.
fn ln_column_moment(background: &[f64], n: usize, t: f64) -> f64 {
    if n > 400 {
        // Twice the sum is chi-square by then.
        return -(background.len() as f64 - 1.0) / 2.0 * (1.0 - t).ln();
    }
    // Poisson weights keep the convolution in range; dividing by that of the total makes them multinomial.
    let poisson = |count: usize, mean: f64| count as f64 * mean.ln() - mean - ln_factorial(count as u64);
    let mut sums = vec![0.0; n + 1];
    sums[0] = 1.0;
    for mean in background.iter().map(|q| n as f64 * q) {
        // The added mean − count sums to zero over the letters.
        let gain = |c: f64| mean - c + if c > 0.0 { c * (c / mean).ln() } else { 0.0 };
        let terms: Vec<f64> =
            (0..=n).map(|count| (poisson(count, mean) + t * gain(count as f64)).exp()).collect();
        sums =
            (0..=n).map(|total| sums[..=total].iter().rev().zip(&terms).map(|(a, b)| a * b).sum()).collect();
    }
    sums[n].ln() - poisson(n, n as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tosses_of_a_coin_and_of_a_die() {
        assert!((ln_binomial_test([8, 2], [7, 7]).exp() - 56.0 / 1024.0).abs() < 1e-14);
        assert!((ln_binomial_test([2, 1], [1, 5]).exp() - 16.0 / 216.0).abs() < 1e-14);
    }

    #[test]
    fn the_lady_tasting_tea() {
        assert!((ln_fisher([4, 0], [4, 4]).exp() - 1.0 / 70.0).abs() < 1e-14);
        assert!((ln_fisher([3, 1], [4, 4]).exp() - 17.0 / 70.0).abs() < 1e-14);
    }

    #[test]
    fn a_column_moment_matches_enumeration() {
        let (q, mut expected) = ([0.1, 0.2, 0.3, 0.4], 0.0);
        for column in 0..1024 {
            let counts = [0, 1, 2, 3].map(|a| (0..5).filter(|i| column >> (2 * i) & 3 == a).count() as f64);
            let cell = |(c, q): (&f64, f64)| q.powf(*c) * (c / (5.0 * q)).powf(0.7 * c);
            expected += counts.iter().zip(q).map(cell).product::<f64>();
        }
        assert!((ln_column_moment(&q, 5, 0.7) - f64::ln(expected)).abs() < 1e-12);
    }
}
