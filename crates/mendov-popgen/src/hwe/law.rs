//! The two laws that every exact test is built from. Both are log-concave, so the values at least
//! as likely as a given cut form one run around the mode.

use std::ops::Range;

use statrs::function::factorial::ln_factorial;

/// `ln n!`, from a table while that lasts.
#[derive(Clone, Debug)]
pub(super) struct Factorials(Vec<f64>);

impl Factorials {
    pub fn up_to(most: u64) -> Self {
        Self((0..=most.min(1 << 21)).map(ln_factorial).collect())
    }

    #[inline(always)]
    pub fn ln(&self, n: u64) -> f64 {
        self.0.get(n as usize).copied().unwrap_or_else(|| ln_factorial(n))
    }

    #[inline(always)]
    fn ln_choose(&self, n: u64, k: u64) -> f64 {
        self.ln(n) - self.ln(k) - self.ln(n - k)
    }
}

/// The law of one cell of a genotype table, given the cells before it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cell {
    /// The homozygotes for an allele, when its copies and the others are paired at random
    /// (Levene 1949).
    Homozygotes { copies: u64, others: u64 },
    /// The copies of an allele among some drawn without replacement.
    Drawn { copies: u64, others: u64, drawn: u64 },
}

/// A [`Cell`] with its constants worked out.
pub(super) struct Law<'a> {
    cell: Cell,
    factorials: &'a Factorials,
    ln_scale: f64,
    least: u64,
    most: u64,
    pub mode: u64,
}

/// A law parted at a cut.
pub(super) struct Split {
    /// The values whose probability reaches the cut.
    pub likely: Range<u64>,
    /// The probability of all others, as a multiple of the cut.
    pub rest: f64,
}

impl<'a> Law<'a> {
    #[inline(always)]
    pub fn new(cell: Cell, factorials: &'a Factorials) -> Self {
        let (ln_scale, least, most, near) = match cell {
            Cell::Homozygotes { copies, others } => {
                let all = copies + others;
                let scale = factorials.ln(all / 2) - factorials.ln_choose(all, copies);
                let near = (copies + 1) * (copies + 2) / (2 * all + 6);
                (scale, copies.saturating_sub(others) / 2, copies / 2, near)
            }
            Cell::Drawn { copies, others, drawn } => {
                let all = copies + others;
                let scale = factorials.ln(copies) + factorials.ln(others) - factorials.ln_choose(all, drawn);
                let near = (drawn + 1) * (copies + 1) / (all + 2);
                (scale, drawn.saturating_sub(others), copies.min(drawn), near)
            }
        };
        Self { cell, factorials, ln_scale, least, most, mode: near.clamp(least, most) }
    }

    #[inline(always)]
    pub fn ln_p(&self, x: u64) -> f64 {
        let ln = |n| self.factorials.ln(n);
        self.ln_scale
            + match self.cell {
                Cell::Homozygotes { copies, others } => {
                    let het = copies - 2 * x;
                    het as f64 * std::f64::consts::LN_2 - ln(x) - ln(het) - ln((others - het) / 2)
                }
                Cell::Drawn { copies, others, drawn } => {
                    -ln(x) - ln(copies - x) - ln(drawn - x) - ln(others + x - drawn)
                }
            }
    }

    /// `p(x + 1) / p(x)` as numerator and denominator.
    #[inline(always)]
    fn ratio(&self, x: u64) -> (f64, f64) {
        let real = |n: u64| n as i64 as f64;
        match self.cell {
            Cell::Homozygotes { copies, others } => {
                let het = copies - 2 * x;
                (real(het * (het - 1)), real(2 * (x + 1) * (others + 2 - het)))
            }
            Cell::Drawn { copies, others, drawn } => {
                (real((copies - x) * (drawn - x)), real((x + 1) * (others + x + 1 - drawn)))
            }
        }
    }

    /// The value at which the probabilities, summed outwards from the mode, pass `share`.
    #[inline(always)]
    pub fn invert(&self, mut share: f64) -> u64 {
        let top = self.ln_p(self.mode).exp();
        let (mut low, mut high, mut last) = ((self.mode, top), (self.mode, top), self.mode);
        share -= top;
        while share > 0.0 {
            if low.0 > self.least && (low.1 > high.1 || high.0 == self.most) {
                let (above, below) = self.ratio(low.0 - 1);
                low = (low.0 - 1, low.1 * below / above);
                (share, last) = (share - low.1, low.0);
            } else if high.0 < self.most {
                let (above, below) = self.ratio(high.0);
                high = (high.0 + 1, high.1 * above / below);
                (share, last) = (share - high.1, high.0);
            } else {
                break;
            }
        }
        last
    }

    /// Parts the values at the probability `exp(ln_cut)`.
    #[inline(always)]
    pub fn split(&self, ln_cut: f64) -> Split {
        let height = self.ln_p(self.mode) - ln_cut;
        if height < 0.0 {
            return Split { likely: 0..0, rest: (-ln_cut).exp() };
        }
        let start = first(self.least..self.mode, |x| self.ln_p(x) >= ln_cut);
        let end = first(self.mode + 1..self.most + 1, |x| self.ln_p(x) < ln_cut);
        let term = |x| (self.ln_p(x) - ln_cut).exp();
        let rest = if start == self.least && end > self.most {
            0.0
        } else if height < 2.0 && end - start > 2 {
            // The run is short and the tails are heavy, so the difference loses no digits.
            (-ln_cut).exp() - sum(term(start), (start..end - 1).map(|x| self.ratio(x)))
        } else {
            let down = (self.least..start.saturating_sub(1)).rev().map(|x| self.ratio(x));
            let below =
                if start > self.least { sum(term(start - 1), down.map(|(a, b)| (b, a))) } else { 0.0 };
            let up = (end..self.most).map(|x| self.ratio(x));
            below + if end <= self.most { sum(term(end), up) } else { 0.0 }
        };
        Split { likely: start..end, rest }
    }
}

/// The first value that passes a test which all later ones pass too, or else the end.
#[inline(always)]
fn first(Range { mut start, mut end }: Range<u64>, passes: impl Fn(u64) -> bool) -> u64 {
    while start < end {
        let middle = start.midpoint(end);
        (start, end) = if passes(middle) { (start, middle) } else { (middle + 1, end) };
    }
    start
}

/// A series from its first term and the ratios of its terms, until these no longer matter.
/// Inlined into a large caller, the sum is kept in memory and every term waits for it.
#[inline(never)]
fn sum(mut term: f64, ratios: impl Iterator<Item = (f64, f64)>) -> f64 {
    let mut sum = term;
    for (above, below) in ratios {
        term *= above / below;
        sum += term;
        if term < 1e-14 * sum {
            break;
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn laws_sum_to_one_and_peak_at_their_mode() {
        let factorials = Factorials::up_to(50);
        for (copies, others) in (0..60).flat_map(|copies| (0..60).map(move |others| (copies, others))) {
            let paired = ((copies + others) % 2 == 0).then_some(Cell::Homozygotes { copies, others });
            for cell in
                paired.into_iter().chain([Cell::Drawn { copies, others, drawn: (copies + others) / 3 }])
            {
                let law = Law::new(cell, &factorials);
                let all = || (law.least..=law.most).map(|x| law.ln_p(x));
                assert!((all().map(f64::exp).sum::<f64>() - 1.0).abs() < 1e-12, "{cell:?}");
                assert!(all().all(|ln_p| ln_p <= law.ln_p(law.mode) + 1e-12), "{cell:?}");
            }
        }
    }
}
