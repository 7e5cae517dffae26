//! Linkage disequilibrium between neighbouring sites, by which their evidence is discounted.
//!
//! Where few haplotypes are common, many people are homozygous for one of them by chance, and sites that
//! say the same would count it many times. So a site's evidence is divided by the square root of its LD
//! score: one plus its r² with each neighbour. The r² is that of the dosages, which inbreeding leaves as it is.

use std::ops::Range;

use mendov_runtime::{Isa, dispatch};

use super::held::codes;
use super::sites::{HET, HOM_REF, Marker, PANEL, PanelCalls, Sites};
use super::workers::Workers;

/// A site is compared with this many on either side, as far as they lie within so many bases.
const NEIGHBOURS: usize = 8;
const REACH: u64 = 100_000;
/// With fewer people, r² is not measured but taken to be [`typical_r2`].
const FEWEST_PEOPLE: usize = 10;
/// The sites of one task.
const SITES_AT_ONCE: usize = 2048;

/// Discounts the evidence of each marker.
pub(super) fn discount(sites: &mut Sites, workers: &Workers) {
    let count = sites.markers.len();
    let scores = workers.map(count.div_ceil(SITES_AT_ONCE), |task| {
        let wanted = task * SITES_AT_ONCE..count.min((task + 1) * SITES_AT_ONCE);
        ld_scores(sites, wanted)
    });
    for (marker, score) in sites.markers.iter_mut().zip(scores.into_iter().flatten()) {
        *marker = marker.discounted(score.sqrt().recip());
    }
}

/// The LD scores of the `wanted` sites.
fn ld_scores(sites: &Sites, wanted: Range<usize>) -> Vec<f32> {
    let around = wanted.start.saturating_sub(NEIGHBOURS)..sites.markers.len().min(wanted.end + NEIGHBOURS);
    let markers = &sites.markers[around.clone()];
    let totals = if sites.people < FEWEST_PEOPLE {
        sum_over_neighbours(markers, |_, _, distance| typical_r2(distance))
    } else {
        let sums = dispatch!(Isa::current(), _simd => sum_dosages(sites, around.clone()));
        let people = sites.people as f64;
        let precisions: Vec<_> = sums.iter().map(|own| own.precision(people)).collect();
        let by_chance = (people - 2.0).recip();
        sum_over_neighbours(markers, |a, b, distance| {
            let (Some(first), Some(second)) = (precisions[a], precisions[b]) else {
                return typical_r2(distance);
            };
            let covariance = people * f64::from(sums[a].products[b - a - 1])
                - f64::from(sums[a].dosages) * f64::from(sums[b].dosages);
            let r2 = covariance * covariance * first * second;
            (r2 - (1.0 - r2) * by_chance) as f32
        })
    };
    let own = &totals[wanted.start - around.start..][..wanted.len()];
    own.iter().map(|total| 1.0 + total.max(0.0)).collect()
}

/// Each marker's sum of `r2`, which takes an earlier marker, a later one and the bases between them.
fn sum_over_neighbours(markers: &[Marker], r2: impl Fn(usize, usize, u32) -> f32) -> Vec<f32> {
    let mut totals = vec![0.0; markers.len()];
    for (a, marker) in markers.iter().enumerate() {
        let mut own = totals[a];
        for b in a + 1..markers.len().min(a + 1 + NEIGHBOURS) {
            let distance = markers[b].position - marker.position;
            if distance >= REACH {
                break;
            }
            let r2 = r2(a, b, distance as u32);
            own += r2;
            totals[b] += r2;
        }
        totals[a] = own;
    }
    totals
}

/// About the mean of common variants in Europeans.
fn typical_r2(distance: u32) -> f32 {
    const HALVED_AT: f32 = 25_000.0;
    0.17 * HALVED_AT / (HALVED_AT + distance as f32)
}

/// Sums over the people at one site.
#[derive(Clone, Copy, Default)]
struct Sums {
    dosages: i32,
    squares: i32,
    /// With each of the following sites.
    products: [i32; NEIGHBOURS],
}

impl Sums {
    /// One over the variance, in the units of the covariance above. None if everybody has the same call.
    fn precision(&self, people: f64) -> Option<f64> {
        let variance = people * f64::from(self.squares) - f64::from(self.dosages).powi(2);
        (variance > 0.0).then(|| variance.recip())
    }
}

#[inline(always)]
fn sum_dosages(sites: &Sites, range: Range<usize>) -> Vec<Sums> {
    let mut sums = vec![Sums::default(); range.len()];
    let mut dosages = vec![Dosages::default(); range.len() + NEIGHBOURS];
    for (panel, calls) in sites.panels.iter().enumerate() {
        let present = bit_plane(u128::MAX >> (2 * (PANEL - sites.people_in(panel))));
        for (own, site) in dosages.iter_mut().zip(range.clone()) {
            *own = Dosages::new(&calls[site], sites.markers[site].likeliest_code(), present);
        }
        for (sums, near) in sums.iter_mut().zip(dosages.windows(NEIGHBOURS + 1)) {
            sums.dosages += near[0].product(Dosages::ONES);
            sums.squares += near[0].product(near[0]);
            for (sum, &other) in sums.products.iter_mut().zip(&near[1..]) {
                *sum += near[0].product(other);
            }
        }
    }
    sums
}

/// The copies of REF less one, with a bit for each person of a panel.
#[derive(Clone, Copy, Default)]
struct Dosages {
    homozygous: u64,
    /// It counts only for the homozygous.
    has_ref: u64,
}

impl Dosages {
    const ONES: Self = Self { homozygous: u64::MAX, has_ref: u64::MAX };

    /// A missing call counts as the `likeliest`, so that sites do not seem linked by lacking the same people.
    #[inline(always)]
    fn new(calls: &PanelCalls, likeliest: usize, present: u64) -> Self {
        let codes = codes(calls);
        let (low, high) = (bit_plane(codes), bit_plane(codes >> 1));
        let missing = low & !high;
        let filled = |is_set: bool| if is_set { missing } else { 0 };
        Self {
            homozygous: (!(low ^ high) | filled(likeliest != HET)) & present,
            has_ref: high | filled(likeliest == HOM_REF),
        }
    }

    /// Summed over the people.
    #[inline(always)]
    fn product(self, other: Self) -> i32 {
        let both = self.homozygous & other.homozygous;
        both.count_ones() as i32 - 2 * (both & (self.has_ref ^ other.has_ref)).count_ones() as i32
    }
}

/// The low bit of each code, with the two halves of the panel interleaved.
#[inline(always)]
fn bit_plane(codes: u128) -> u64 {
    const LOW: u64 = 0x5555_5555_5555_5555;
    (codes as u64 & LOW) | ((codes >> 64) as u64 & LOW) << 1
}

#[cfg(test)]
mod tests {
    use mendov_prob::random::stream;
    use rand::Rng;

    use super::super::held::{HeldSites, Rows, row_bytes};
    use super::super::sites::{Frequencies, MISSING};
    use super::*;

    fn unbiased_r2(x: &[f64], y: &[f64]) -> f64 {
        let people = x.len() as f64;
        let mean = |all: &[f64]| all.iter().sum::<f64>() / people;
        let covariance =
            |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(a, b)| (a - mean(x)) * (b - mean(y))).sum::<f64>();
        let r2 = covariance(x, y).powi(2) / covariance(x, x) / covariance(y, y);
        r2 - (1.0 - r2) / (people - 2.0)
    }

    #[test]
    fn scores_sum_the_squared_correlations_of_the_neighbours() {
        let mut rng = stream(1, 0);
        for people in [20, 64, 150] {
            let (mut rows, mut dosages, mut codes) = (Rows::default(), Vec::new(), vec![HET; people]);
            for site in 0..30 {
                let (frequency, usual) = [(0.1, 0.0), (0.5, 1.0), (0.9, 2.0)][site % 3];
                let position = site as u64 * 1000 + if site < 20 { 0 } else { REACH };
                rows.positions.push(position);
                rows.frequencies.push(Frequencies::new(&[frequency], 0.01));
                let mut row = vec![0x55; row_bytes(people)];
                for (person, code) in codes.iter_mut().enumerate() {
                    if site == 0 || rng.random_bool(0.3) {
                        *code = rng.random_range(0..4);
                    }
                    row[person / 4] ^= ((*code ^ MISSING) << (person % 4 * 2)) as u8;
                }
                rows.calls.extend(row);
                dosages.push(codes.iter().map(|&code| [2.0, usual, 1.0, 0.0][code]).collect::<Vec<f64>>());
            }
            let mut held = HeldSites::new(people, 1);
            held.append(&rows);
            let sites = held.take(0, 0..people, 0.001);
            for (a, score) in (10..30_usize).zip(ld_scores(&sites, 10..30)) {
                let is_near = |&b: &usize| a != b && a.abs_diff(b) <= NEIGHBOURS && (a < 20) == (b < 20);
                let total: f64 = (0..30).filter(is_near).map(|b| unbiased_r2(&dosages[a], &dosages[b])).sum();
                assert!((f64::from(score) - 1.0 - total.max(0.0)).abs() < 1e-5, "{people} people, site {a}");
            }
        }
    }
}
