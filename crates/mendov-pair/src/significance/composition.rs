//! How far two sequences' own letter frequencies move λ. Sequences that are rich in the same
//! letters score higher by chance, and would otherwise take most of the best E-values.

use crate::Matrix;

/// The multiples of the background's λ at which a pair's sum is worked out.
const RATIOS: [f32; 8] = [0.3, 0.5, 0.7, 0.85, 1.0, 1.15, 1.35, 1.7];

/// A sequence's letters, without ambiguous ones.
#[derive(Clone, Debug)]
pub(crate) struct Composition {
    pub shares: [f32; 20],
    pub length: f64,
}

impl Composition {
    pub fn of(codes: &[u8], letters: usize) -> Self {
        let mut counts = [[0_usize; 32]; 2];
        // Two tables, so that a repeated letter need not wait for its own count.
        let (pairs, rest) = codes.as_chunks::<2>();
        for pair in pairs {
            counts.iter_mut().zip(pair).for_each(|(counts, &code)| counts[usize::from(code) % 32] += 1);
        }
        rest.iter().for_each(|&code| counts[0][usize::from(code) % 32] += 1);
        let counts: [usize; 20] =
            std::array::from_fn(|code| if code < letters { counts[0][code] + counts[1][code] } else { 0 });
        let length = counts.iter().sum::<usize>() as f64;
        Self { shares: counts.map(|count| (count as f64 / length.max(1.0)) as f32), length }
    }
}

/// `exp(ratio λ s(a, b))` at each ratio: for every pair of letters, or summed over a query's.
#[derive(Clone, Debug)]
pub(super) struct Odds(Vec<[f32; RATIOS.len()]>);

fn mix<'a>(shares: &[f32], rows: impl Iterator<Item = &'a [f32; 8]>) -> [f32; 8] {
    rows.zip(shares).fold([0.0; 8], |sums, (row, share)| std::array::from_fn(|k| sums[k] + share * row[k]))
}

impl Odds {
    pub fn new(matrix: &Matrix, lambda: f64) -> Self {
        let odds = |(score, _): (f64, f64)| {
            RATIOS.map(|ratio| (f64::from(ratio) * lambda * score).min(60.0).exp() as f32)
        };
        Self(matrix.by_chance().map(odds).collect())
    }

    /// The mean odds of a query's letters against each letter.
    pub fn of_query(&self, query: &Composition) -> Self {
        let letters = self.0.len().isqrt();
        Self((0..letters).map(|b| mix(&query.shares, self.0[b..].iter().step_by(letters))).collect())
    }

    /// For a query's odds: the logarithm of the pair's λ over the background's.
    pub fn ln_ratio(&self, target: &Composition) -> f64 {
        let sums = mix(&target.shares, self.0.iter());
        let ratio = match sums.iter().position(|&sum| sum > 1.0) {
            None => RATIOS[RATIOS.len() - 1],
            Some(0) => RATIOS[0],
            Some(above) => {
                // This is the mean score at 0, zero at the root, and close to a straight line.
                let [low, high] = [above - 1, above].map(|k| sums[k].max(1e-30).ln() / RATIOS[k]);
                RATIOS[above - 1] + (RATIOS[above] - RATIOS[above - 1]) * low / (low - high)
            }
        };
        f64::from(ratio).ln()
    }
}
