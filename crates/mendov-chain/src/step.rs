//! Distributions and matrices after k steps, for any k.

use faer::Mat;
use mendov_io::{Error, Result};

use crate::classes::gcd;
use crate::solve::check_memory;
use crate::{Chain, Sparse};

/// Sparse multiply-adds beyond which stepping would take minutes.
const MOST_WORK: f64 = 4e10;
/// How many times faster a multiply-add is in a dense product.
const DENSE_GAIN: f64 = 25.0;

impl Chain {
    /// The distribution after `steps` steps. The chains, which share their states, take turns.
    pub fn distribution_after(chains: &[Self], start: &[f64], steps: u64) -> Result<Vec<f64>> {
        let first = same_states(chains)?;
        first.check_distribution(start)?;
        let per_step =
            chains.iter().map(|chain| chain.matrix.count() as f64).sum::<f64>() / chains.len() as f64;
        let squaring = squaring_work(chains, steps);
        let mut walker = Walker::new(start);
        // Walking may end early, so it gets as long as squaring would take.
        if walker.walk(
            chains,
            steps,
            squaring.min(MOST_WORK),
            steps as f64 * per_step > squaring.min(MOST_WORK),
        )? {
            mendov_prob::normalise(&mut walker.current);
            return Ok(walker.current);
        }
        let row = Mat::from_fn(1, start.len(), |_, state| start[state]);
        Ok(power(chains, steps, row)?.row(0).iter().copied().collect())
    }

    /// The chain whose one step is `steps` of these, taken in turn.
    pub fn matrix_after(chains: &[Self], steps: u64) -> Result<Self> {
        let first = same_states(chains)?;
        let (size, mut matrix) = (first.size(), Sparse::new(first.size()));
        let product = power(chains, steps, check_dense(size).map(|()| Mat::identity(size, size))?)?;
        product.row_iter().for_each(|row| matrix.push_row(row.iter().copied().enumerate()));
        Self::new(matrix, first.names.clone())
    }

    pub(crate) fn to_dense(&self) -> Mat<f64> {
        let mut dense = Mat::zeros(self.size(), self.size());
        self.matrix.entries().for_each(|(from, to, p)| dense[(from, to)] = p);
        dense
    }
}

fn same_states(chains: &[Chain]) -> Result<&Chain> {
    let first = chains.first().ok_or_else(|| Error::new("no chain was given"))?;
    match chains.iter().position(|chain| chain.size() != first.size() || chain.names != first.names) {
        Some(other) => Err(Error::new(format_args!(
            "chain {} has other states than the first, or has them in another order",
            other + 1
        ))),
        None => Ok(first),
    }
}

fn check_dense(size: usize) -> Result<()> {
    check_memory(48.0 * (size as f64).powi(2), "a full matrix of these states")
}

fn squaring_work(chains: &[Chain], steps: u64) -> f64 {
    (chains[0].size() as f64).powi(3) * (chains.len() as f64 + (steps as f64 + 1.0).log2()) / DENSE_GAIN
}

/// `rows` times the product of the steps, by repeated squaring.
fn power(chains: &[Chain], steps: u64, mut rows: Mat<f64>) -> Result<Mat<f64>> {
    if squaring_work(chains, steps) > 10.0 * MOST_WORK {
        return Err(Error::new(format_args!(
            "{steps} steps are too many for a chain this large that has not settled; ask for fewer, or for the limit"
        )));
    }
    check_dense(chains[0].size())?;
    // Without normalising, each squaring would double the rounding error of the row sums.
    let times = |a: &Mat<f64>, b: &Mat<f64>| {
        let mut product = a * b;
        let sums: Vec<f64> = product.row_iter().map(|row| row.sum()).collect();
        product.col_iter_mut().for_each(|column| column.iter_mut().zip(&sums).for_each(|(p, sum)| *p /= sum));
        product
    };
    let (mut rounds, rest) = (steps / chains.len() as u64, (steps % chains.len() as u64) as usize);
    let mut round =
        chains[1..].iter().fold(chains[0].to_dense(), |product, chain| times(&product, &chain.to_dense()));
    while rounds > 0 {
        mendov_runtime::check_interrupt();
        if rounds % 2 == 1 {
            rows = times(&rows, &round);
        }
        rounds /= 2;
        if rounds > 0 {
            round = times(&round, &round);
        }
    }
    Ok(chains[..rest].iter().fold(rows, |rows, chain| times(&rows, &chain.to_dense())))
}

/// A distribution moved a step at a time, at a cost that follows its support.
struct Walker {
    current: Vec<f64>,
    support: Vec<usize>,
    next: Vec<f64>,
}

impl Walker {
    fn new(start: &[f64]) -> Self {
        Self {
            current: start.to_vec(),
            support: (0..start.len()).filter(|&state| start[state] > 0.0).collect(),
            next: vec![0.0; start.len()],
        }
    }

    /// Returns the work done.
    fn step(&mut self, chain: &Chain) -> usize {
        let (mut reached, mut work) = (Vec::with_capacity(self.support.len()), 8);
        for &state in &self.support {
            let mass = std::mem::take(&mut self.current[state]);
            work += chain.matrix.row(state).len();
            for (to, flow) in chain.matrix.row(state).map(|(to, p)| (to, mass * p)) {
                if self.next[to] == 0.0 && flow > 0.0 {
                    reached.push(to);
                }
                self.next[to] += flow;
            }
        }
        std::mem::swap(&mut self.current, &mut self.next);
        self.support = reached;
        work
    }

    /// Whether it arrived within the `budget`. With `shortcuts` it skips whole periods once the
    /// distribution repeats, and stops once it is the limit.
    fn walk(&mut self, chains: &[Chain], mut steps: u64, budget: f64, shortcuts: bool) -> Result<bool> {
        let (mut period, mut limit) = (chains.len(), None);
        if let ([chain], true) = (chains, shortcuts) {
            let classes = chain.classes();
            period = classes.recurrent().fold(1, |lcm, class| {
                (lcm / gcd(lcm, classes.all[class].period)).saturating_mul(classes.all[class].period)
            });
            limit = (period == 1)
                .then(|| chain.limit(&classes, &self.current).ok())
                .flatten()
                .map(|limit| limit.to_f64());
        }
        let stride = period.saturating_mul(64_usize.div_ceil(period)) as u64;
        let (mut done, mut work, mut earlier) = (0, 0.0, self.current.clone());
        while done < steps && work <= budget {
            mendov_runtime::check_interrupt();
            work += self.step(&chains[(done % chains.len() as u64) as usize]) as f64;
            done += 1;
            if shortcuts && done % stride == 0 {
                let distance =
                    |other: &[f64]| self.current.iter().zip(other).map(|(a, b)| (a - b).abs()).sum::<f64>();
                // Small entries must have settled too, each relative to itself.
                let is_close = |other: &[f64]| {
                    self.current.iter().zip(other).all(|(a, b)| (a - b).abs() <= 1e-9 * b + 1e-300)
                };
                // A step never moves two distributions further apart, so both bounds last.
                if limit.as_ref().is_some_and(|limit| distance(limit) < 1e-13 && is_close(limit)) {
                    self.current = limit.unwrap_or_default();
                    return Ok(true);
                }
                if limit.is_none()
                    && is_close(&earlier)
                    && distance(&earlier) * ((steps - done) / stride) as f64 <= 1e-13
                {
                    steps = done + (steps - done) % stride;
                }
                earlier.clone_from(&self.current);
                work += earlier.len() as f64;
            }
        }
        Ok(done == steps)
    }
}
