//! Ranks of draws among all chains, and their normal scores.

use statrs::distribution::{ContinuousCDF, Normal};

/// A draw and its place in the chains.
pub(super) type Placed = (f64, u32);

/// Fills `sorted` with the draws in rising order. `keys` is room to work in.
pub(super) fn sort(draws: &[f64], keys: &mut Vec<u64>, sorted: &mut Vec<Placed>) {
    // Plain integers sort twice as fast as pairs, so a place replaces the last bits of each draw.
    let mask = draws.len().next_power_of_two() as u64 - 1;
    let ordered = |x: f64| x.to_bits() ^ ((x.to_bits() as i64 >> 63) as u64 | 1 << 63);
    keys.clear();
    keys.extend(draws.iter().enumerate().map(|(place, &x)| ordered(x) & !mask | place as u64));
    keys.sort_unstable();
    sorted.clear();
    sorted.extend(keys.iter().map(|key| (draws[(key & mask) as usize], (key & mask) as u32)));
    // Only draws that differed in those bits alone can be out of order.
    if !sorted.is_sorted_by(|a, b| a.0 <= b.0) {
        let alike = |a: &Placed, b: &Placed| (ordered(a.0) ^ ordered(b.0)) <= mask;
        sorted.chunk_by_mut(alike).for_each(|run| run.sort_unstable_by(|a, b| a.0.total_cmp(&b.0)));
    }
}

/// Fills `folded` with the distances of sorted draws from `centre`, in rising order.
pub(super) fn fold(sorted: &[Placed], centre: f64, folded: &mut Vec<Placed>) {
    // The farthest draw that is left lies at one end or the other.
    let (mut low, mut high) = (0, sorted.len());
    folded.resize(sorted.len(), (0.0, 0));
    for slot in folded.iter_mut().rev() {
        let is_low = centre - sorted[low].0 > sorted[high - 1].0 - centre;
        let (x, place) = sorted[std::hint::select_unpredictable(is_low, low, high - 1)];
        *slot = ((x - centre).abs(), place);
        (low, high) = (low + usize::from(is_low), high - usize::from(!is_low));
    }
}

/// The quantile that interpolates between neighbouring draws, rounded as R rounds it.
pub(super) fn quantile(sorted: &[Placed], p: f64) -> f64 {
    let index = 1.0 + (sorted.len() - 1) as f64 * p;
    let (low, high, part) =
        (sorted[index as usize - 1].0, sorted[index.ceil() as usize - 1].0, index.fract());
    if low == high { low } else { (1.0 - part) * low + part * high }
}

/// Φ⁻¹((r − 3/8) / (S + 1/4)) for the ranks r = 1 … S.
pub(super) struct NormalScores(Vec<f64>);

impl NormalScores {
    pub fn new(count: usize) -> Self {
        let mut scores: Vec<f64> = (1..=count.div_ceil(2)).map(|rank| score(rank as f64, count)).collect();
        scores.reserve_exact(count / 2);
        (0..count / 2).rev().for_each(|i| scores.push(-scores[i]));
        Self(scores)
    }

    /// Puts each draw's score in its place. Ties share their mean rank.
    pub fn assign(&self, sorted: &[Placed], scores: &mut [f64]) {
        let mut before = 0;
        for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
            let middle = before + ties.len() / 2;
            let z =
                if ties.len() % 2 == 1 { self.0[middle] } else { score(middle as f64 + 0.5, self.0.len()) };
            ties.iter().for_each(|&(_, place)| scores[place as usize] = z);
            before += ties.len();
        }
    }
}

fn score(rank: f64, count: usize) -> f64 {
    Normal::standard().inverse_cdf((rank - 0.375) / (count as f64 + 0.25))
}

pub(super) fn histograms(draws: &[f64], length: usize, bins: usize) -> Vec<Vec<f64>> {
    let (mut sorted, mut counts) = (Vec::new(), vec![vec![0.0; bins]; draws.len() / length]);
    sort(draws, &mut Vec::new(), &mut sorted);
    let (width, mut before) = (draws.len() as f64 / bins as f64, 0);
    for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
        let (from, to) = (before as f64, (before + ties.len()) as f64);
        let reached = (from / width) as usize..bins.min((to / width).ceil() as usize);
        for bin in reached {
            let share = (to.min((bin + 1) as f64 * width) - from.max(bin as f64 * width)) / (to - from);
            ties.iter().for_each(|&(_, place)| counts[place as usize / length][bin] += share);
        }
        before += ties.len();
    }
    counts
}
