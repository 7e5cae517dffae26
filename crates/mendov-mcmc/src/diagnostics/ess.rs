//! Effective sample size, by Geyer's initial monotone sequence.

use realfft::RealFftPlanner;
use realfft::num_complex::Complex;

use super::moments::{GelmanRubin, dot};

/// Chains that mix need few lags, and this many direct sums cost about one Fourier transform.
const DIRECT_LAGS: usize = 96;

/// Room for the autocovariances of slow chains.
#[derive(Default)]
pub(super) struct Autocovariance {
    planner: Option<RealFftPlanner<f64>>,
    sums: Vec<f64>,
}

impl Autocovariance {
    /// The ESS of centred chains that lie end to end; NaN if they are too short or constant.
    #[inline(always)]
    pub fn ess(&mut self, chains: &[f64], moments: &GelmanRubin) -> f64 {
        let (n, total, variance) = (moments.length, chains.len() as f64, moments.variance());
        if n < 3 || variance == 0.0 {
            return f64::NAN;
        }
        let correlation = |sum: f64| 1.0 - (moments.within - sum / total) / variance;
        self.sums.clear();
        let (mut lag, mut even, mut odd) = (0, 1.0, correlation(self.lagged(chains, n, 1)));
        let (mut sum, mut least) = (0.0, f64::INFINITY);
        while lag + 5 < n && even + odd > 0.0 {
            least = least.min(even + odd);
            sum += least;
            lag += 2;
            (even, odd) =
                (correlation(self.lagged(chains, n, lag)), correlation(self.lagged(chains, n, lag + 1)));
        }
        let last = if even + odd >= 0.0 { even } else { even.max(0.0) };
        // With no pair to add, posterior takes a time of two.
        let time = if lag == 0 { 2.0 } else { 2.0 * sum - 1.0 + last };
        total / time.max(1.0 / total.log10())
    }

    /// Σ xₜ xₜ₊lag over all chains.
    #[inline(always)]
    fn lagged(&mut self, chains: &[f64], n: usize, lag: usize) -> f64 {
        if lag < DIRECT_LAGS {
            let mut sum = 0.0;
            for chain in chains.chunks_exact(n) {
                sum += dot(&chain[lag..], chain);
            }
            return sum;
        }
        if self.sums.is_empty() {
            self.transform(chains, n);
        }
        self.sums[lag] / self.sums.len() as f64
    }

    /// Every lag at once: the chains' power spectra are added, and transformed back once.
    fn transform(&mut self, chains: &[f64], n: usize) {
        let (size, planner) =
            ((2 * n).next_power_of_two(), self.planner.get_or_insert_with(RealFftPlanner::new));
        let forward = planner.plan_fft_forward(size);
        let (mut spectrum, mut scratch) = (forward.make_output_vec(), forward.make_scratch_vec());
        let mut power = vec![Complex::ZERO; spectrum.len()];
        for chain in chains.chunks_exact(n) {
            self.sums.clear();
            self.sums.extend(chain);
            self.sums.resize(size, 0.0);
            forward.process_with_scratch(&mut self.sums, &mut spectrum, &mut scratch).expect("planned sizes");
            power.iter_mut().zip(&spectrum).for_each(|(power, term)| power.re += term.norm_sqr());
        }
        planner.plan_fft_inverse(size).process(&mut power, &mut self.sums).expect("a real spectrum");
    }
}
