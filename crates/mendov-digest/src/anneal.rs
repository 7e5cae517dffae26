//! The double digest as a problem for the general annealer.

use mendov_mcmc::proposal::Symmetric;
use mendov_mcmc::{Annealing, Cooling, Minimum, Stream};
use rand::Rng;
use rand::seq::SliceRandom;

use crate::layout::Layout;
use crate::{DoubleDigest, Shape};

/// The neighbours of a map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Moves {
    /// Swap any two fragments, move one, or reverse a run, in one enzyme or in both.
    #[default]
    Mixed,
    /// Swap two neighbouring fragments, as in the textbook.
    Adjacent,
}

/// The kind of cooling. Its constants follow from the lengths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Schedule {
    /// By a constant factor.
    #[default]
    Geometric,
    /// As 1/t, as in the textbook.
    Inverse,
    /// As 1 / ln(1 + t).
    Logarithmic,
}

/// One run from a random map.
pub(crate) fn anneal(
    digest: &DoubleDigest,
    (moves, schedule, steps): (Moves, Schedule, u64),
    rng: &mut Stream,
) -> mendov_mcmc::Result<Minimum<Layout>> {
    // The energy is a length. That of a random map is near the mean piece.
    let piece = digest.length() / digest.measured.len() as f64;
    let (first, last) = (piece * 0.1, piece * 0.002);
    let cooling = match schedule {
        Schedule::Geometric => Cooling::Geometric { first, last },
        Schedule::Inverse => Cooling::Inverse(5.0 * last * steps.max(1) as f64),
        Schedule::Logarithmic => Cooling::Logarithmic(3.0 * first),
    };
    let mut start = Layout { orders: digest.fragments.clone(), offset: 0 };
    // The order in which the lengths were given must not matter.
    for order in &mut start.orders {
        order.sort_unstable();
        order.shuffle(rng);
    }
    let neighbour = |layout: &mut Layout, rng: &mut Stream| {
        if digest.shape == Shape::Circular && rng.random_ratio(1, 5) {
            turn(digest, layout, rng);
        } else {
            reorder(layout, moves, rng);
        }
    };
    let mut pieces = Vec::new();
    let energy = |layout: &Layout| digest.energy(layout, &mut pieces);
    Annealing { cooling, steps, goal: Some(0.0) }.minimise(energy, Symmetric(neighbour), start, rng)
}

fn reorder(layout: &mut Layout, moves: Moves, rng: &mut Stream) {
    let [a, b] = &mut layout.orders;
    let (order, other) = if rng.random_range(0..a.len() + b.len()) < a.len() { (a, b) } else { (b, a) };
    if order.len() < 2 {
        return;
    }
    let i = rng.random_range(0..order.len() - 1);
    if moves == Moves::Adjacent {
        return order.swap(i, i + 1);
    }
    let j = rng.random_range(i + 1..order.len());
    match rng.random_range(0..6) {
        0 => order.swap(i, j),
        1 => order[i..=j].rotate_left(1),
        2 => order[i..=j].rotate_right(1),
        3 => order[i..=j].reverse(),
        _ => {
            // Turning the same stretch in both enzymes keeps the pieces inside it.
            let [from, to] = [i, j + 1].map(|end| nearest_cut(other, order[..end].iter().sum()));
            order[i..=j].reverse();
            other[from..to].reverse();
        }
    }
}

/// How many fragments lie before the cut that is nearest to `position`.
pub(crate) fn nearest_cut(order: &[i64], position: i64) -> usize {
    let mut end = 0;
    let mut is_before = |&&length: &&i64| {
        end += length;
        end - length / 2 < position
    };
    order.iter().filter(&mut is_before).count()
}

/// Turns B around the circle: so that two cuts meet or lie one piece apart, or by a measuring error.
fn turn(digest: &DoubleDigest, layout: &mut Layout, rng: &mut Stream) {
    let piece = digest.measured.get(rng.random_range(0..=digest.measured.len())).copied().unwrap_or(0.0);
    let offset = if digest.error > 0.0 && rng.random() {
        layout.offset + (piece * digest.error * rng.random_range(-2.0..2.0)) as i64
    } else {
        let [a, b] = layout
            .orders
            .each_ref()
            .map(|order| order[..rng.random_range(0..order.len())].iter().sum::<i64>());
        a - b + piece as i64 * if rng.random() { 1 } else { -1 }
    };
    layout.offset = offset.rem_euclid(digest.total);
}
