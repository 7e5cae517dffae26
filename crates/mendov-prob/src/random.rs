//! Seeded random streams that are the same on every platform and for any number of threads.

use rand::{Rng, SeedableRng};
use rand_distr::{Distribution, Gamma};

/// The generator behind every random choice in mendov.
pub type Stream = rand_xoshiro::Xoshiro256PlusPlus;

/// Stream number `index` of a seed. Give each independent task its own index.
pub fn stream(seed: u64, index: u64) -> Stream {
    let key: u64 = Stream::seed_from_u64(seed).random();
    Stream::seed_from_u64(key.wrapping_add(index))
}

/// A draw from the Dirichlet distribution.
///
/// # Panics
/// If a concentration is not positive.
pub fn dirichlet(concentrations: &[f64], rng: &mut impl Rng) -> Vec<f64> {
    let gamma = |&alpha: &f64| Gamma::new(alpha, 1.0).expect("a positive concentration").sample(rng);
    let mut draw: Vec<f64> = concentrations.iter().map(gamma).collect();
    crate::normalise(&mut draw);
    draw
}

/// An index drawn in proportion to the steps of a running sum. A step of zero is never drawn.
///
/// ```
/// use mendov_prob::random::{draw, stream};
///
/// assert_eq!(draw(&[0.0, 2.0, 2.0], &mut stream(1, 0)), 1);
/// ```
#[inline]
pub fn draw(cumulative: &[f64], rng: &mut impl Rng) -> usize {
    let total = cumulative[cumulative.len() - 1];
    let point = (rng.random::<f64>() * total).min(total.next_down());
    // Counting has no branch to mispredict.
    if cumulative.len() <= 16 {
        cumulative.iter().filter(|&&sum| sum <= point).count()
    } else {
        cumulative.partition_point(|&sum| sum <= point)
    }
}

/// The running sums that [`draw`] takes.
pub fn cumulative(weights: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let running = |sum: &mut f64, weight| {
        *sum += weight;
        Some(*sum)
    };
    weights.into_iter().scan(0.0, running).collect()
}
