//! Vectors of 64 bytes on every processor, so that results do not depend on it, and the semirings
//! that the recurrences run in.

use mendov_runtime::fearless_simd::{f32x16, i8x64, i16x32, i32x16, prelude::*};

/// One vector in memory.
pub trait Line: Copy + Send + Sync {
    type Cell: Copy;
    type Vector<S: Simd>: SimdBase<S, Element = Self::Cell>;
    const LANES: usize;

    fn from_fn(cell: impl FnMut(usize) -> Self::Cell) -> Self;
    fn load<S: Simd>(&self, simd: S) -> Self::Vector<S>;
    fn of<S: Simd>(vector: Self::Vector<S>) -> Self;
}

macro_rules! line {
    ($name:ident, $cell:ty, $vector:ident, $lanes:literal) => {
        #[derive(Clone, Copy, Debug)]
        #[repr(align(64))]
        pub struct $name(pub [$cell; $lanes]);

        impl Line for $name {
            type Cell = $cell;
            type Vector<S: Simd> = $vector<S>;
            const LANES: usize = $lanes;

            #[inline(always)]
            fn from_fn(cell: impl FnMut(usize) -> $cell) -> Self {
                Self(std::array::from_fn(cell))
            }

            #[inline(always)]
            fn load<S: Simd>(&self, simd: S) -> $vector<S> {
                $vector::load_array_ref(simd, &self.0)
            }

            #[inline(always)]
            fn of<S: Simd>(vector: $vector<S>) -> Self {
                Self(vector.to_array())
            }
        }
    };
}

line!(Floats, f32, f32x16, 16);
line!(Words, i16, i16x32, 32);
line!(Bytes, i8, i8x64, 64);

pub type Cell<R> = <<R as Semiring>::Line as Line>::Cell;
pub type Vector<R, S> = <<R as Semiring>::Line as Line>::Vector<S>;

/// How the weights of steps join into a path's, and those of paths into a cell's.
pub trait Semiring {
    type Line: Line;
    /// The weight of no path.
    const ZERO: Cell<Self>;
    /// Whether leaving the model costs nothing from any node.
    const FREE_EXITS: bool = false;

    /// The cell for a weight given as a natural logarithm.
    fn cell(ln_weight: f64) -> Cell<Self>;
    fn times<S: Simd>(a: Vector<Self, S>, b: Vector<Self, S>) -> Vector<Self, S>;
    fn plus<S: Simd>(a: Vector<Self, S>, b: Vector<Self, S>) -> Vector<Self, S>;

    #[inline(always)]
    fn times_plus<S: Simd>(a: Vector<Self, S>, b: Vector<Self, S>, c: Vector<Self, S>) -> Vector<Self, S> {
        Self::plus::<S>(Self::times::<S>(a, b), c)
    }

    /// A product that no later one can make subnormal.
    #[inline(always)]
    fn floored<S: Simd>(a: Vector<Self, S>, b: Vector<Self, S>) -> Vector<Self, S> {
        Self::times::<S>(a, b)
    }
}

/// A semiring of floats, with the `f64` operations that the states around the model need.
pub trait Real: Semiring<Line = Floats> {
    /// Whether weights are logarithms.
    const LOGARITHMIC: bool;

    fn add(a: f64, b: f64) -> f64;
    fn total<S: Simd>(vector: f32x16<S>) -> f64;

    #[inline(always)]
    fn mul(a: f64, b: f64) -> f64 {
        if Self::LOGARITHMIC { a + b } else { a * b }
    }

    #[inline(always)]
    fn div(a: f64, b: f64) -> f64 {
        if Self::LOGARITHMIC { a - b } else { a / b }
    }

    /// The weight of a probability.
    #[inline(always)]
    fn weight(p: f64) -> f64 {
        if Self::LOGARITHMIC { p.ln().max(NOTHING.into()) } else { p }
    }

    #[inline(always)]
    fn ln(weight: f64) -> f64 {
        if Self::LOGARITHMIC { weight } else { weight.ln() }
    }

    /// A product as a probability.
    #[inline(always)]
    fn probability(a: f64, b: f64) -> f32 {
        (if Self::LOGARITHMIC { (a + b).exp() } else { a * b }) as f32
    }

    /// The same for vectors, added to `sum`.
    #[inline(always)]
    fn probabilities<S: Simd>(a: f32x16<S>, b: f32x16<S>, sum: f32x16<S>) -> f32x16<S> {
        if Self::LOGARITHMIC { exp(a + b) + sum } else { a.mul_add(b, sum) }
    }

    #[inline(always)]
    fn splat<S: Simd>(simd: S, weight: f64) -> f32x16<S> {
        f32x16::splat(simd, if Self::LOGARITHMIC { weight } else { weight.max(FLOOR.into()) } as f32)
    }

    /// The factor that brings a row whose largest weight is `top` back into range, if it has left it.
    #[inline(always)]
    fn rescale(top: f64) -> Option<f64> {
        const LOW: f64 = (1u64 << 30) as f64;
        if Self::LOGARITHMIC {
            (top.abs() > 16.0).then(|| -top.round())
        } else {
            (!(LOW / 1024.0..LOW * 1e6).contains(&top)).then(|| LOW * (-top.log2().floor()).exp2())
        }
    }
}

/// Added to each match cell of [`Odds`]. Subnormal numbers would be a hundred times slower.
pub const FLOOR: f32 = 1e-28;

/// Stands for the logarithm of zero, whose differences would not be numbers.
pub const NOTHING: f32 = -1e30;

/// Sums over paths, rescaled row by row. A weight too small for a float is rounded up, so the
/// Forward total can only be too high; Backward rounds down, and any disagreement shows.
pub struct Odds;

impl Semiring for Odds {
    type Line = Floats;
    const ZERO: f32 = 0.0;

    fn cell(ln_weight: f64) -> f32 {
        if ln_weight == f64::NEG_INFINITY { 0.0 } else { (ln_weight as f32).exp().max(FLOOR) }
    }

    #[inline(always)]
    fn times<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
        a * b
    }

    #[inline(always)]
    fn plus<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
        a + b
    }

    #[inline(always)]
    fn times_plus<S: Simd>(a: f32x16<S>, b: f32x16<S>, c: f32x16<S>) -> f32x16<S> {
        a.mul_add(b, c)
    }

    #[inline(always)]
    fn floored<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
        a.mul_add(b, FLOOR)
    }
}

impl Real for Odds {
    const LOGARITHMIC: bool = false;

    #[inline(always)]
    fn add(a: f64, b: f64) -> f64 {
        a + b
    }

    #[inline(always)]
    fn total<S: Simd>(vector: f32x16<S>) -> f64 {
        vector.reduce_sum().into()
    }
}

/// Logarithms: of sums over paths, which is slow but has no limit of range, or of the best path.
pub struct Logarithms<const SUM: bool>;
pub type Logs = Logarithms<true>;
pub type Best = Logarithms<false>;

impl<const SUM: bool> Semiring for Logarithms<SUM> {
    type Line = Floats;
    const ZERO: f32 = NOTHING;

    fn cell(ln_weight: f64) -> f32 {
        (ln_weight as f32).max(NOTHING)
    }

    #[inline(always)]
    fn times<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
        a + b
    }

    #[inline(always)]
    fn plus<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
        if !SUM {
            return a.max(b);
        }
        // ln(1 + t) = 2 atanh(z), with z = t / (2 + t) at most a third.
        let t = exp((a.min(b) - a.max(b)).max(-40.0));
        let z = t / (t + 2.0);
        let square = (z * z).max(1e-12);
        let mut series = f32x16::splat(a.simd, 2.0 / 11.0);
        for odd in [9.0, 7.0, 5.0, 3.0, 1.0] {
            series = series.mul_add(square, 2.0 / odd);
        }
        z.mul_add(series, a.max(b))
    }
}

impl<const SUM: bool> Real for Logarithms<SUM> {
    const LOGARITHMIC: bool = true;

    #[inline(always)]
    fn add(a: f64, b: f64) -> f64 {
        if SUM { a.max(b) + (-(a - b).abs()).exp().ln_1p() } else { a.max(b) }
    }

    #[inline(always)]
    fn total<S: Simd>(vector: f32x16<S>) -> f64 {
        let top = vector.reduce_max();
        f64::from(top) + if SUM { f64::from(exp(vector - top).reduce_sum()).ln() } else { 0.0 }
    }
}

/// The exponential to seven digits, and never below e⁻⁶⁰.
#[inline(always)]
fn exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    use std::f32::consts::{LN_2, LOG2_E};
    let x = x.max(-60.0).min(60.0);
    let power = (x * LOG2_E).round_ties_even();
    let rest = power.mul_add(-LN_2, x);
    let mut series = f32x16::splat(x.simd, 1.0 / 720.0);
    for factorial in [120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series.mul_add(rest, 1.0 / factorial);
    }
    series * f32x16::from_bits(((power.to_int::<i32x16<S>>() + 127) << 23).cast_unsigned())
}

/// The best path in 1/500 bit, saturating.
pub struct Coarse;

impl Coarse {
    pub const PER_NAT: f64 = 500.0 / std::f64::consts::LN_2;
}

impl Semiring for Coarse {
    type Line = Words;
    const ZERO: i16 = i16::MIN;
    const FREE_EXITS: bool = true;

    fn cell(ln_weight: f64) -> i16 {
        (ln_weight * Self::PER_NAT).round() as i16
    }

    #[inline(always)]
    fn times<S: Simd>(a: i16x32<S>, b: i16x32<S>) -> i16x32<S> {
        a.saturating_add(b)
    }

    #[inline(always)]
    fn plus<S: Simd>(a: i16x32<S>, b: i16x32<S>) -> i16x32<S> {
        a.max(b)
    }
}
