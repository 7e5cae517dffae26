//! The measured lengths of a double digest, and the energy of a map.

use crate::layout::Layout;
use crate::{Error, Result, Shape};

const NAMES: [&str; 3] = ["A", "B", "A+B"];

/// The fragment lengths from enzyme A, from enzyme B, and from both together.
#[derive(Clone, Debug)]
pub struct DoubleDigest {
    pub(crate) shape: Shape,
    pub(crate) error: f64,
    /// A's and B's lengths as they were given.
    given: [Vec<f64>; 2],
    /// The same in whole units, stretched to one total.
    pub(crate) fragments: [Vec<i64>; 2],
    pub(crate) total: i64,
    /// The double digest on that scale, from the largest.
    pub(crate) measured: Vec<f64>,
    /// One unit as a length.
    pub(crate) unit: f64,
    pub(crate) totals_are_equal: bool,
}

impl DoubleDigest {
    /// The most fragments from one enzyme.
    pub const MOST_FRAGMENTS: usize = 500;
    /// The longest molecule, so that the product of two totals fits an integer.
    pub const MOST_LENGTH: f64 = 2e9;

    /// Takes the lengths from A, B and both, in any order and unit. Each may be off by the fraction `error`.
    /// So two of the three totals may differ by `error` times their sum.
    pub fn new(lengths: [&[f64]; 3], error: f64, shape: Shape) -> Result<Self> {
        if !(0.0..1.0).contains(&error) {
            return Err(Error(format!("the error is {error}; give a fraction below 1, such as 0.02")));
        }
        let sums = lengths.map(|list| list.iter().sum::<f64>());
        for (((list, name), sum), enzymes) in lengths.iter().zip(NAMES).zip(sums).zip([1, 1, 2]) {
            let most = enzymes * Self::MOST_FRAGMENTS;
            if !(1..=most).contains(&list.len()) {
                return Err(Error(format!("digest {name} has {} fragments; give 1 to {most}", list.len())));
            } else if let Some(bad) = list.iter().find(|&&length| !(1e-9..f64::INFINITY).contains(&length)) {
                return Err(Error(format!(
                    "digest {name} has a fragment of length {bad}; lengths must be positive"
                )));
            } else if sum > Self::MOST_LENGTH {
                return Err(Error(format!(
                    "digest {name} adds up to {sum}, above the limit of {}",
                    Self::MOST_LENGTH
                )));
            }
        }
        let scale = decimal_scale(&lengths.concat(), sums.into_iter().fold(0.0, f64::max));
        let whole =
            lengths.map(|list| list.iter().map(|x| ((x * scale).round() as i64).max(1)).collect::<Vec<_>>());
        let totals = whole.each_ref().map(|list| list.iter().sum::<i64>());
        let (least, most) =
            (totals.into_iter().fold(i64::MAX, i64::min), totals.into_iter().fold(0, i64::max));
        let needed = (most - least) as f64 / (most + least) as f64;
        if needed > error {
            let [a, b, ab] = totals.map(|total| total as f64 / scale);
            let allowed = if error > 0.0 {
                format!("an error of {error} allows")
            } else {
                "exact lengths allow".into()
            };
            return Err(Error(format!(
                "the fragments add up to {a} in A, {b} in B and {ab} in A+B, which differ by more than {allowed}. \
                 Look for a lost fragment or two in one band, or state an error of at least {}",
                (needed * 1e4).ceil() / 1e4
            )));
        }
        let stretch =
            if totals[0] == totals[1] && totals[1] == totals[2] { [1, 1] } else { [totals[1], totals[0]] };
        let total = totals[0] * stretch[0];
        let ratio = total as f64 / totals[2] as f64;
        let mut measured: Vec<f64> = whole[2].iter().map(|&length| length as f64 * ratio).collect();
        measured.sort_by(|x, y| y.total_cmp(x));
        Ok(Self {
            shape,
            error,
            given: [lengths[0].to_vec(), lengths[1].to_vec()],
            fragments: [0, 1].map(|side| whole[side].iter().map(|length| length * stretch[side]).collect()),
            total,
            measured,
            unit: 1.0 / (ratio * scale),
            totals_are_equal: least == most,
        })
    }

    /// The energy Σ (d − c)² / c of these orders of the given lengths; None if they are not such orders.
    ///
    /// The measured lengths c and the map's pieces d are paired from the largest. A missing d counts
    /// as 0 and a surplus one adds its length. A and B are first stretched to the total of A+B.
    /// On a circle, B's first fragment starts `offset` after A's.
    pub fn cost(&self, a: &[f64], b: &[f64], offset: f64) -> Option<f64> {
        Some(self.energy(&self.layout(a, b, offset)?, &mut Vec::new()))
    }

    /// The pieces that such a map predicts for the double digest, in order.
    pub fn pieces(&self, a: &[f64], b: &[f64], offset: f64) -> Option<Vec<f64>> {
        Some(self.layout(a, b, offset)?.pieces().into_iter().map(|piece| piece as f64 * self.unit).collect())
    }

    fn layout(&self, a: &[f64], b: &[f64], offset: f64) -> Option<Layout> {
        let in_units = |side: usize, order: &[f64]| {
            let mut unused: Vec<_> = self.given[side].iter().zip(&self.fragments[side]).collect();
            let mut take =
                |length| Some(*unused.swap_remove(unused.iter().position(|pair| pair.0 == length)?).1);
            order.iter().map(&mut take).collect::<Option<Vec<i64>>>().filter(|_| unused.is_empty())
        };
        let offset = ((offset / self.unit).round() as i64).rem_euclid(self.total);
        Some(Layout { orders: [in_units(0, a)?, in_units(1, b)?], offset })
    }

    /// `pieces` is room to work in.
    #[inline]
    pub(crate) fn energy(&self, layout: &Layout, pieces: &mut Vec<i64>) -> f64 {
        pieces.clear();
        layout.for_each_piece(|length, _| pieces.push(length));
        pieces.sort_unstable();
        let (mut largest, mut energy) = (pieces.iter().rev().map(|&d| d as f64), 0.0);
        for &c in &self.measured {
            energy += (largest.next().unwrap_or(0.0) - c).powi(2) / c;
        }
        (energy + largest.sum::<f64>()) * self.unit
    }

    /// One enzyme's order in the lengths that were given.
    pub(crate) fn as_given(&self, side: usize, order: &[i64]) -> Vec<f64> {
        let index = |length| self.fragments[side].iter().position(|known| known == length);
        order.iter().filter_map(index).map(|index| self.given[side][index]).collect()
    }

    /// The length of the molecule: the total of the double digest.
    pub fn length(&self) -> f64 {
        self.total as f64 * self.unit
    }
}

/// The least power of ten that makes all lengths whole, or the largest that keeps `total` in range.
fn decimal_scale(lengths: &[f64], total: f64) -> f64 {
    let mut scale = 1.0;
    let is_whole = |x: f64| (x - x.round()).abs() <= 1e-12 * x;
    while !lengths.iter().all(|length| is_whole(length * scale))
        && total * scale * 10.0 <= DoubleDigest::MOST_LENGTH
    {
        scale *= 10.0;
    }
    scale
}
