//! Variances within and between chains.

/// Sums run in this many lanes on every processor, so they vectorise and round alike everywhere.
const LANES: usize = 16;

#[inline(always)]
fn sum_of(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b[..a.len()].as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
    std::hint::black_box(sums).iter().sum::<f64>() + rest
}

/// Σ aᵢbᵢ over the length of `a`.
#[inline(always)]
pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_of(a, b, |a, b| a * b)
}

/// The variances behind R̂, for m chains of n draws.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GelmanRubin {
    /// B: n times the variance of the chains' means. NaN for one chain.
    pub between: f64,
    /// W: the mean of the chains' variances.
    pub within: f64,
    /// The mean of all draws.
    pub mean: f64,
    /// n.
    pub length: usize,
}

impl GelmanRubin {
    /// Takes chains of `length` that lie end to end, and subtracts from each its mean.
    #[inline(always)]
    pub(super) fn centre(chains: &mut [f64], length: usize) -> Self {
        let (n, mut m, mut mean, mut spread) = (length as f64, 0.0, 0.0, 0.0);
        let origin = chains[0];
        for chain in chains.chunks_exact_mut(length) {
            // Measuring from a draw leaves exact zeros for a constant chain, and keeps digits under a large mean.
            let first = chain[0];
            let offset = sum_of(chain, chain, |x, _| x - first) / n;
            chain.iter_mut().for_each(|x| *x = *x - first - offset);
            let own = first - origin + offset;
            m += 1.0;
            let change = own - mean;
            mean += change / m;
            spread += change * (own - mean);
        }
        let within = dot(chains, chains) / (m * (n - 1.0));
        Self { between: n * spread / (m - 1.0), within, mean: origin + mean, length }
    }

    /// The estimate of the target's variance, (n − 1)/n W + B/n.
    pub fn variance(&self) -> f64 {
        let n = self.length as f64;
        ((n - 1.0) * self.within + self.between) / n
    }

    /// √R̂, the factor by which longer chains might narrow the distribution.
    pub fn rhat(&self) -> f64 {
        (self.variance() / self.within).sqrt()
    }
}
