//! The exact test for any number of alleles, with or without haploid males.
//!
//! The tables with the observed allele counts are the leaves of a tree that fills one cell at each
//! level: first the males' alleles, then for each allele its homozygotes and the partners of its
//! other copies. A branch less likely than the observed table counts towards p as a whole, so only
//! likelier ones are opened. Where those are too many, random descents estimate the same sum
//! (Knuth 1975). Unlike shuffling, that has no floor of one over the number of draws.

use mendov_prob::random::{Stream, draw, stream};

use rand::Rng;

use super::law::{Cell, Factorials, Law};
use super::{Counts, Method, Options, Outcome};

/// Enumeration gives up after opening this many branches, or at this depth.
const MOST_BRANCHES: u64 = 200_000;
const MOST_DEPTH: usize = 400;

/// A tree with more branches than this has its size estimated before any more are opened.
const FEW_BRANCHES: u64 = 2000;
const SIZE_DESCENTS: u32 = 64;

/// Descents stop once the standard error, as a share of p, is below a fifth of √p, kept within these
/// limits. A large p needs few digits.
const RELATIVE_ERRORS: [f64; 2] = [0.01, 0.05];

/// Powers that flatten each cell's law, so that descents reach tables as rare as the observed one.
const FLATTENINGS: [f64; 10] = [1.0, 0.85, 0.7, 0.55, 0.4, 0.3, 0.2, 0.1, 0.04, 0.0];
const PILOT_DESCENTS: u64 = 100;

/// Above about this p-value, tables drawn as they come are the cheaper estimate.
const COMMON: f64 = 0.03;

/// A node of the tree. Alleles are ranked from the rarest.
#[derive(Clone, Copy)]
struct Node {
    /// The first allele whose homozygotes are not yet placed.
    allele: usize,
    /// The copies left of it and all later ones.
    copies: u64,
    /// Copies still to be drawn, as males or as partners of the allele before.
    wanted: u64,
    /// The allele to draw next, and the copies of it and all later ones.
    partner: usize,
    pool: u64,
}

/// What both searches share: the copies left of each allele, and how to weigh a table.
struct Tree<'a> {
    left: Vec<u64>,
    root: Node,
    exact_test: ExactTest<'a>,
}

/// Weighs tables against the observed one, whose probability is known up to rounding.
#[derive(Clone, Copy)]
pub(super) struct ExactTest<'a> {
    factorials: &'a Factorials,
    /// Logarithms closer than this are tied.
    slack: f64,
    tie_weight: f64,
}

impl<'a> ExactTest<'a> {
    #[inline(always)]
    pub fn new(factorials: &'a Factorials, copies: u64, options: &Options) -> Self {
        let slack = 1e-11 + 16.0 * f64::EPSILON * factorials.ln(copies);
        Self { factorials, slack, tie_weight: if options.mid_p { 0.5 } else { 1.0 } }
    }

    /// For the last cell: the probability of values no likelier than `ln_observed`, as a multiple of
    /// `exp(ln_observed - slack)`.
    #[inline(always)]
    fn last(&self, law: &Law<'_>, ln_observed: f64) -> f64 {
        let split = law.split(ln_observed - self.slack);
        let ends = [split.likely.start, split.likely.end.wrapping_sub(1)];
        let ends = &ends[..(split.likely.end - split.likely.start).min(2) as usize];
        let ties = ends.iter().filter(|&&x| law.ln_p(x) <= ln_observed + self.slack).count();
        split.rest + ties as f64 * self.tie_weight * (1.0 + self.slack)
    }

    /// `ln p` for two alleles and no males, where the tree is one cell.
    #[inline(always)]
    pub fn two_alleles(&self, [first, het, second]: [u64; 3]) -> f64 {
        let (rare, common) = (first.min(second), first.max(second));
        let cell = Cell::Homozygotes { copies: 2 * rare + het, others: 2 * common + het };
        let law = Law::new(cell, self.factorials);
        let ln_observed = law.ln_p(rare);
        if rare == law.mode && self.tie_weight == 1.0 {
            return 0.0;
        }
        (ln_observed - self.slack + self.last(&law, ln_observed).ln()).min(0.0)
    }
}

impl Tree<'_> {
    fn cell(&self, node: Node) -> Cell {
        if node.wanted > 0 {
            let copies = self.left[node.partner];
            Cell::Drawn { copies, others: node.pool - copies, drawn: node.wanted }
        } else {
            let copies = self.left[node.allele];
            Cell::Homozygotes { copies, others: node.copies - copies }
        }
    }

    fn is_last(&self, node: Node) -> bool {
        node.wanted == 0 && node.allele + 2 == self.left.len()
    }

    /// Puts `x` in the node's cell. The last allele makes up what is still wanted; it is never
    /// looked up, since it is "the others" of every cell.
    fn child(&mut self, node: Node, x: u64) -> Node {
        let next = if node.wanted > 0 {
            let pool = node.pool - self.left[node.partner];
            self.left[node.partner] -= x;
            Node { copies: node.copies - x, wanted: node.wanted - x, partner: node.partner + 1, pool, ..node }
        } else {
            let (allele, own) = (node.allele + 1, self.left[node.allele]);
            let copies = node.copies - own;
            Node { allele, copies, wanted: own - 2 * x, partner: allele, pool: copies }
        };
        if next.partner + 1 == self.left.len() {
            Node { copies: next.copies - next.wanted, wanted: 0, ..next }
        } else {
            next
        }
    }

    /// The sum below a node, in the unit of [`ExactTest::last`]. `ln_observed` is relative to the node.
    fn enumerate(&mut self, node: Node, ln_observed: f64, depth: usize, budget: &mut u64) -> Option<f64> {
        *budget = budget.checked_sub(1).filter(|_| depth < MOST_DEPTH)?;
        let law = Law::new(self.cell(node), self.exact_test.factorials);
        if self.is_last(node) {
            return Some(self.exact_test.last(&law, ln_observed));
        }
        let split = law.split(ln_observed - self.exact_test.slack);
        let (mut sum, before) = (split.rest, self.left[node.partner]);
        for x in split.likely {
            let child = self.child(node, x);
            let below = self.enumerate(child, ln_observed - law.ln_p(x), depth + 1, budget);
            self.left[node.partner] = before;
            sum += below?;
        }
        Some(sum)
    }

    /// The whole sum, unless that takes too many branches.
    fn sum(&mut self, ln_observed: f64) -> Option<f64> {
        self.enumerate(self.root, ln_observed, 0, &mut { FEW_BRANCHES }).or_else(|| {
            // Whether a test is exact does not depend on the user's seed.
            let mut rng = stream(0, 0);
            let sizes = (0..SIZE_DESCENTS).map(|_| self.guess_size(ln_observed, &mut rng));
            let is_in_reach = sizes.sum::<f64>() / f64::from(SIZE_DESCENTS) < 2.0 * MOST_BRANCHES as f64;
            is_in_reach.then(|| self.enumerate(self.root, ln_observed, 0, &mut { MOST_BRANCHES }))?
        })
    }

    /// An unbiased estimate of the branches that [`Tree::enumerate`] opens, from one random descent.
    fn guess_size(&mut self, mut ln_observed: f64, rng: &mut Stream) -> f64 {
        let (mut node, start, mut width, mut size) = (self.root, self.left.clone(), 1.0, 1.0);
        while !self.is_last(node) {
            let law = Law::new(self.cell(node), self.exact_test.factorials);
            let likely = law.split(ln_observed - self.exact_test.slack).likely;
            if likely.is_empty() {
                break;
            }
            width *= (likely.end - likely.start) as f64;
            size += width;
            let x = rng.random_range(likely);
            ln_observed -= law.ln_p(x);
            node = self.child(node, x);
        }
        self.left = start;
        size
    }

    /// The logarithm of an unbiased estimate of [`Tree::enumerate`] at the root.
    fn descend(&mut self, mut ln_observed: f64, power: f64, rng: &mut Stream) -> f64 {
        let (mut node, start, mut sums) = (self.root, self.left.clone(), Vec::new());
        // The estimate is kept as a multiple of the inverse chance of the path so far.
        let (mut ln_weight, mut estimate) = (0.0, 0.0);
        loop {
            let law = Law::new(self.cell(node), self.exact_test.factorials);
            if self.is_last(node) {
                estimate += self.exact_test.last(&law, ln_observed);
                break;
            }
            let split = law.split(ln_observed - self.exact_test.slack);
            estimate += split.rest;
            if split.likely.is_empty() {
                break;
            }
            let (top, mut total) = (law.ln_p(law.mode), 0.0);
            let weight = |x| rough_exp(power * (law.ln_p(x) - top));
            sums.clear();
            sums.extend(split.likely.clone().map(|x| {
                total += weight(x);
                total
            }));
            let x = split.likely.start + draw(&sums, rng) as u64;
            let chance = weight(x) / total;
            (ln_weight, estimate) = (ln_weight - chance.ln(), estimate * chance);
            ln_observed -= law.ln_p(x);
            node = self.child(node, x);
        }
        self.left = start;
        ln_weight + estimate.max(f64::MIN_POSITIVE).ln()
    }

    /// Like [`Tree::descend`], from one table drawn by its own probability.
    fn draw(&mut self, ln_observed: f64, rng: &mut Stream) -> f64 {
        let (mut node, start, mut ln_path) = (self.root, self.left.clone(), 0.0);
        let ln_cut = ln_observed - self.exact_test.slack;
        let estimate = loop {
            let law = Law::new(self.cell(node), self.exact_test.factorials);
            if self.is_last(node) {
                break self.exact_test.last(&law, ln_observed - ln_path).max(f64::MIN_POSITIVE).ln()
                    - ln_path;
            }
            let x = law.invert(rng.random());
            ln_path += law.ln_p(x);
            if ln_path < ln_cut {
                break -ln_cut;
            }
            node = self.child(node, x);
        };
        self.left = start;
        estimate
    }

    /// The power for descents, or None if tables as rare as the observed one come up by themselves.
    fn flattening(&mut self, ln_observed: f64, rng: &mut Stream) -> Option<f64> {
        let hits: f64 =
            (0..10 * PILOT_DESCENTS).map(|_| (self.draw(ln_observed, rng) + ln_observed).exp()).sum();
        if hits > COMMON * (10 * PILOT_DESCENTS) as f64 {
            return None;
        }
        // All powers have the same mean, so the steadiest has the highest upper quartile.
        let pilot = |power| {
            let mut logs: Vec<_> =
                (0..PILOT_DESCENTS).map(|_| self.descend(ln_observed, power, rng)).collect();
            logs.sort_by(f64::total_cmp);
            (power, logs[logs.len() * 3 / 4])
        };
        let better = |best: (f64, f64), next: (f64, f64)| if next.1 > best.1 + 0.5 { next } else { best };
        FLATTENINGS.map(pilot).into_iter().reduce(better).map(|best| best.0)
    }

    /// The logarithm of the mean of many descents, and its relative standard error.
    fn sample(&mut self, ln_observed: f64, options: &Options) -> (f64, f64) {
        let mut rng = stream(options.seed, 0);
        let power = self.flattening(ln_observed, &mut rng);
        let (mut ln_unit, mut sum, mut squares, mut error) = (f64::MIN, 0.0, 0.0, f64::NAN);
        let mut count = 0.0;
        for done in 1..=options.draws.max(2) {
            mendov_runtime::check_interrupt();
            let ln_value = match power {
                Some(power) => self.descend(ln_observed, power, &mut rng),
                None => self.draw(ln_observed, &mut rng),
            };
            if ln_value > ln_unit {
                let shrink = (ln_unit - ln_value).exp();
                (ln_unit, sum, squares) = (ln_value, sum * shrink, squares * shrink * shrink);
            }
            let value = (ln_value - ln_unit).exp();
            (sum, squares, count) = (sum + value, squares + value * value, done as f64);
            error = ((squares * count / (sum * sum) - 1.0).max(0.0) / (count - 1.0)).sqrt();
            if done % 1000 == 0 {
                let p = (ln_observed + ln_unit).exp() * sum / count;
                let [least, most] = RELATIVE_ERRORS;
                if error < (p.sqrt() / 5.0).clamp(least, most) && (done >= 2000 || p > 2.0 * most) {
                    break;
                }
            }
        }
        (ln_unit + (sum / count).ln(), error)
    }
}

/// Within 7% of `exp(x)`, for `x` from −700 to 0, by straight lines between the powers of two. Any weights
/// leave a descent unbiased, and these take a fraction of the time.
#[inline(always)]
fn rough_exp(x: f64) -> f64 {
    let exponent = x.max(-700.0) * std::f64::consts::LOG2_E + 1023.0;
    f64::from_bits((exponent * (1_u64 << 52) as f64) as i64 as u64)
}

/// Tests counts in which at least two alleles occur. `males` is their haploid calls, or empty.
pub(super) fn test(counts: &Counts, males: &[u64], factorials: &Factorials, options: &Options) -> Outcome {
    let mut left = counts.copies(males);
    left.retain(|&copies| copies > 0);
    left.sort_unstable();
    let (copies, wanted): (u64, u64) = (left.iter().sum(), males.iter().sum());
    let ln_all = |counts: &[u64]| counts.iter().map(|&n| factorials.ln(n)).sum::<f64>();
    let ln_observed = ln_all(&left) - factorials.ln(copies) + factorials.ln(wanted) - ln_all(males)
        + factorials.ln(counts.people())
        - ln_all(&counts.genotypes)
        + counts.heterozygotes() as f64 * std::f64::consts::LN_2;
    let exact_test = ExactTest::new(factorials, copies, options);
    let root = Node { allele: 0, copies, wanted, partner: 0, pool: copies };
    let mut tree = Tree { left, root, exact_test };
    let exact = if options.monte_carlo { None } else { tree.sum(ln_observed) };
    let (method, (ln_sum, relative_error)) = match exact {
        Some(sum) => (Method::Exact, (sum.ln(), 0.0)),
        None => (Method::MonteCarlo, tree.sample(ln_observed, options)),
    };
    Outcome { method, ln_p: (ln_observed - exact_test.slack + ln_sum).min(0.0), relative_error }
}
