//! The maps around the best ones that inexact lengths cannot rule out.

use std::collections::{BTreeSet, HashMap};

use crate::anneal::nearest_cut;
use crate::layout::Layout;
use crate::{DoubleDigest, Shape};

/// Small problems are enumerated, if that means no more maps than this.
const FEW: f64 = 1e6;

/// Canonical layouts with their costs, whose bits sort as they do.
pub(crate) type Found = BTreeSet<(u64, Layout)>;

/// The maps met so far that cost little more than the best.
pub(crate) struct Near<'a> {
    digest: &'a DoubleDigest,
    best: f64,
    /// For each pair of orders, its offsets and their costs.
    known: HashMap<[Vec<i64>; 2], Vec<(i64, f64)>>,
    unvisited: Found,
    pieces: Vec<i64>,
}

impl<'a> Near<'a> {
    pub fn new(digest: &'a DoubleDigest, best: f64) -> Self {
        Self { digest, best, known: HashMap::new(), unvisited: Found::new(), pieces: Vec::new() }
    }

    /// Errors of a fraction e in every length give a true map a cost of a few e² times the total.
    pub fn limit(&self) -> f64 {
        2.0 * self.best + 4.0 * self.digest.error.powi(2) * self.digest.length()
    }

    fn cost_at(&mut self, layout: &mut Layout, offset: i64) -> f64 {
        layout.offset = offset.rem_euclid(self.digest.total);
        self.digest.energy(layout, &mut self.pieces)
    }

    /// Turns B around the circle to the nearest minimum.
    fn settle(&mut self, layout: &mut Layout, mut cost: f64) -> f64 {
        let mut offset = layout.offset;
        let mut step = (self.digest.total as f64 * self.digest.error / 8.0) as i64;
        while step > 0 {
            let mut tried =
                [offset - step, offset + step].into_iter().map(|to| (to, self.cost_at(layout, to)));
            match tried.find(|next| next.1 < cost) {
                Some(next) => (offset, cost) = next,
                None => step /= 2,
            }
        }
        self.cost_at(layout, offset)
    }

    /// Keeps this map if it is new and within the limit.
    pub fn offer(&mut self, layout: &Layout) {
        let (mut cost, shape) = (self.digest.energy(layout, &mut self.pieces), self.digest.shape);
        if cost > 4.0 * self.limit() {
            return;
        }
        let mut layout = layout.clone();
        if shape == Shape::Circular && cost > 0.0 {
            cost = self.settle(&mut layout, cost);
        }
        if cost > self.limit() {
            return;
        }
        let mut layout = layout.canonical(shape);
        let (offset, mut offsets) = (layout.offset, self.known.remove(&layout.orders).unwrap_or_default());
        // Two offsets are one map unless the cost rises between them.
        let is_known = offsets.iter().any(|&(other, other_cost)| {
            let ridge = cost.max(other_cost) * (1.0 + 1e-9);
            other == offset
                || (1..4).all(|k| self.cost_at(&mut layout, offset + (other - offset) / 4 * k) <= ridge)
        });
        if !is_known || (cost == 0.0 && !offsets.contains(&(offset, cost))) {
            offsets.push((offset, cost));
            self.best = self.best.min(cost);
            self.unvisited.insert((cost.to_bits(), Layout { orders: layout.orders.clone(), offset }));
        }
        self.known.insert(layout.orders, offsets);
    }

    /// Offers every pair of orders, if there are few.
    pub fn enumerate(&mut self) {
        let digest = self.digest;
        let fixed = usize::from(digest.shape == Shape::Circular);
        let [n, m] = digest.fragments.each_ref().map(Vec::len);
        let turns = if fixed == 1 { n * m * (2 * digest.measured.len() + 1) } else { 1 };
        if (1..=n - fixed).chain(1..=m - fixed).chain([turns]).map(|k| k as f64).product::<f64>() > FEW {
            return;
        }
        let mut layout = Layout { orders: digest.fragments.clone(), offset: 0 };
        layout.orders.iter_mut().for_each(|order| order.sort_unstable());
        loop {
            if fixed == 1 {
                self.offer_turns(&mut layout);
            } else {
                self.offer(&layout);
            }
            if !layout.orders.iter_mut().any(|order| next_order(&mut order[fixed..])) {
                return;
            }
        }
    }

    /// Offers the offsets at which a cut of A and one of B meet, or lie one piece apart.
    fn offer_turns(&mut self, layout: &mut Layout) {
        let digest = self.digest;
        let [a, b] = layout
            .orders
            .each_ref()
            .map(|order| (0..order.len()).map(|i| order[..i].iter().sum()).collect::<Vec<i64>>());
        for meeting in a.iter().flat_map(|a| b.iter().map(move |b| a - b)) {
            for gap in digest.measured.iter().flat_map(|&piece| [piece as i64, -piece as i64]).chain([0]) {
                layout.offset = (meeting + gap).rem_euclid(digest.total);
                self.offer(layout);
            }
        }
    }

    /// Offers the neighbours of up to `maps` maps, cheapest first, in about `steps` steps.
    pub fn flood(&mut self, maps: usize, mut steps: u64) {
        let mut next = Layout::default();
        for _ in 0..maps {
            mendov_runtime::check_interrupt();
            let Some((_, layout)) = self.unvisited.pop_first() else { return };
            for side in 0..2 {
                for (i, j) in (0..layout.orders[side].len()).flat_map(|j| (0..j).map(move |i| (i, j))) {
                    let Some(left) = steps.checked_sub(5) else { return };
                    steps = left;
                    for kind in 0..5 {
                        next.clone_from(&layout);
                        let run = &mut next.orders[side][i..=j];
                        match kind {
                            0 => run.swap(0, j - i),
                            1 => run.rotate_left(1),
                            2 => run.rotate_right(1),
                            _ => run.reverse(),
                        }
                        if kind == 4 {
                            let other = &mut next.orders[1 - side];
                            let [from, to] = [i, j + 1]
                                .map(|end| nearest_cut(other, layout.orders[side][..end].iter().sum()));
                            other[from..to].reverse();
                        }
                        self.offer(&next);
                    }
                }
            }
        }
    }

    pub fn into_found(self) -> Found {
        let limit = self.limit();
        let maps = self.known.iter().flat_map(|(orders, offsets)| {
            let within = offsets.iter().filter(move |known| known.1 <= limit);
            within.map(|&(offset, cost)| (cost.to_bits(), Layout { orders: orders.clone(), offset }))
        });
        maps.collect()
    }
}

/// Steps to the next order as a dictionary has them. After the last comes the first, and false.
fn next_order(order: &mut [i64]) -> bool {
    let tail = (1..order.len()).rfind(|&i| order[i - 1] < order[i]).unwrap_or(0);
    order[tail..].reverse();
    if tail > 0 {
        order.swap(tail - 1, tail + order[tail..].partition_point(|&x| x <= order[tail - 1]));
    }
    tail > 0
}
