//! How many sites a sequence may have, and what follows for one sequence.
//!
//! Every function takes the windows' *odds*: the likelihood ratio of motif to background, times the
//! prior weight of a site there from [`Occupancy::prior`].

use mendov_prob::random::Stream;
use rand::Rng;

use crate::text::Place;

/// The number of sites in each sequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Occupancy {
    /// Exactly one (OOPS).
    One,
    /// At most one (ZOOPS).
    #[default]
    ZeroOrOne,
    /// Any number that do not overlap.
    Any,
}

/// The windows of one sequence, in order.
#[derive(Clone, Copy)]
pub(super) struct Layout<'a> {
    pub places: &'a [Place],
    pub width: usize,
}

impl Occupancy {
    /// The chance of a site in a sequence, or at a position that no site covers, given `sites` in
    /// all. It is the mode under a Beta(2, 2) prior.
    pub(super) fn rate(self, sites: f64, capacity: f64, width: usize) -> f64 {
        match self {
            Self::One => 1.0,
            Self::ZeroOrOne => (sites + 1.0) / (capacity.max(sites) + 2.0),
            Self::Any => (sites + 1.0) / ((capacity - sites * width as f64).max(0.0) + sites + 2.0),
        }
    }

    /// The prior weight of a site, relative to none where a sequence can have none.
    pub(super) fn prior(self, rate: f64, width: usize) -> f64 {
        match self {
            Self::One => 1.0,
            Self::ZeroOrOne => rate / (1.0 - rate),
            Self::Any => rate / (1.0 - rate).powi(width as i32),
        }
    }

    /// The log-probability of no sites at all, which the odds are relative to.
    pub(super) fn ln_empty(self, rate: f64, capacity: f64) -> f64 {
        if self == Self::One { 0.0 } else { capacity * (-rate).ln_1p() }
    }

    /// The odds of at most one site, summed in four parts that do not wait for each other.
    fn total(self, odds: &[f64]) -> f64 {
        let (fours, rest) = odds.as_chunks::<4>();
        let sums = fours.iter().fold([0.0; 4], |sums, four| std::array::from_fn(|i| sums[i] + four[i]));
        sums.iter().chain(rest).sum::<f64>() + if self == Self::One { f64::MIN_POSITIVE } else { 1.0 }
    }

    /// Turns odds into posterior probabilities, and returns the logarithm of the sum over placements.
    pub(super) fn posterior(self, layout: Layout<'_>, odds: &mut [f64]) -> f64 {
        if self != Self::Any {
            let total = self.total(odds);
            odds.iter_mut().for_each(|odds| *odds /= total);
            return total.ln();
        }
        let ln_total = layout.condition(odds);
        // The chance that the walk from the right comes to choose among just the first i windows.
        let mut reach = vec![0.0; odds.len() + 1];
        reach[odds.len()] = 1.0;
        for (i, chance) in odds.iter_mut().enumerate().rev() {
            *chance *= reach[i + 1];
            reach[i] += reach[i + 1] - *chance;
            reach[layout.clear_of(i)] += *chance;
        }
        ln_total
    }

    /// Draws a placement from the posterior, and appends its windows to `chosen`. It spoils `odds`.
    pub(super) fn draw(
        self,
        layout: Layout<'_>,
        odds: &mut [f64],
        rng: &mut Stream,
        chosen: &mut Vec<usize>,
    ) {
        if self != Self::Any {
            let mut point = rng.random::<f64>() * self.total(odds);
            return chosen.extend(odds.iter().position(|odds| {
                point -= odds;
                point < 0.0
            }));
        }
        layout.condition(odds);
        let mut open = odds.len();
        while open > 0 {
            open -= 1;
            if rng.random::<f64>() < odds[open] {
                chosen.push(open);
                open = layout.clear_of(open);
            }
        }
    }

    /// The best window, or as many as do not overlap a better one, of those likelier than no site.
    pub(super) fn best(self, layout: Layout<'_>, odds: &[f64]) -> Vec<usize> {
        let mut ranked: Vec<usize> =
            (0..odds.len()).filter(|&i| self == Self::One || odds[i] > 1.0).collect();
        ranked.sort_by(|&a, &b| odds[b].total_cmp(&odds[a]));
        if self != Self::Any {
            ranked.truncate(1);
            return ranked;
        }
        let mut taken = std::collections::BTreeMap::new();
        for i in ranked {
            let (at, reach) = (layout.places[i].at, layout.width as u32 - 1);
            if taken.range(at.saturating_sub(reach)..=at + reach).next().is_none() {
                taken.insert(at, i);
            }
        }
        taken.into_values().collect()
    }
}

impl Layout<'_> {
    /// The number of windows that end before window `i` starts.
    fn clear_of(&self, i: usize) -> usize {
        let overlaps = |place: &&Place| place.at as usize + self.width > self.places[i].at as usize;
        i - self.places[..i].iter().rev().take_while(overlaps).count()
    }

    /// Turns odds into the chance of each window given that none after it is a site, and returns
    /// ln Z, where Z(i + 1) = Z(i) + odds(i) Z(clear of i) sums over placements in the first windows.
    fn condition(&self, odds: &mut [f64]) -> f64 {
        let mut ln_sums = Vec::with_capacity(odds.len() + 1);
        ln_sums.push(0.0_f64);
        for (i, odds) in odds.iter_mut().enumerate() {
            let ratio = *odds * (ln_sums[self.clear_of(i)] - ln_sums[i]).exp();
            *odds = ratio / (1.0 + ratio);
            ln_sums.push(ln_sums[i] + ratio.ln_1p());
        }
        ln_sums[odds.len()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Strand;

    #[test]
    fn posteriors_and_draws_match_enumeration() {
        let places = [0, 0, 1, 3, 4, 4, 7, 12].map(|at| Place { at, strand: Strand::Forward });
        let (layout, odds) = (Layout { places: &places, width: 3 }, [0.5, 2.0, 0.1, 7.0, 0.3, 1.5, 4.0, 0.2]);
        let mut rng = mendov_prob::random::stream(1, 0);
        for occupancy in [Occupancy::One, Occupancy::ZeroOrOne, Occupancy::Any] {
            let (mut total, mut expected) = (0.0, [0.0; 8]);
            for set in 0..256 {
                let sites: Vec<usize> = (0..8).filter(|i| set >> i & 1 == 1).collect();
                let allowed = match occupancy {
                    Occupancy::One => sites.len() == 1,
                    Occupancy::ZeroOrOne => sites.len() <= 1,
                    Occupancy::Any => {
                        sites.windows(2).all(|pair| places[pair[0]].at + 3 <= places[pair[1]].at)
                    }
                };
                let weight = f64::from(u8::from(allowed)) * sites.iter().map(|&i| odds[i]).product::<f64>();
                total += weight;
                sites.iter().for_each(|&i| expected[i] += weight);
            }
            let (mut posterior, mut drawn) = (odds, Vec::new());
            assert!((occupancy.posterior(layout, &mut posterior) - total.ln()).abs() < 1e-12);
            (0..20_000).for_each(|_| occupancy.draw(layout, &mut { odds }, &mut rng, &mut drawn));
            for i in 0..8 {
                let share = drawn.iter().filter(|&&window| window == i).count() as f64 / 20_000.0;
                assert!(
                    (posterior[i] - expected[i] / total).abs() < 1e-12
                        && (share - posterior[i]).abs() < 0.012
                );
            }
        }
        assert_eq!(Occupancy::Any.best(layout, &odds), [1, 3, 6]);
    }
}
