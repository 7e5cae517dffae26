//! Prints the multiply-adds a nanosecond that one core can do at best, for `benchmarks/hmm.py`.

use std::hint::black_box;
use std::time::Instant;

use mendov_runtime::fearless_simd::{f64x8, prelude::*};
use mendov_runtime::{Isa, dispatch, vector_registers};

const ROUNDS: usize = 1 << 22;

/// `N` sums that wait for nothing but themselves.
#[inline(always)]
fn rate<S: Simd, const N: usize>(simd: S) -> f64 {
    let mut sums = black_box([f64x8::splat(simd, 1.0); N]);
    let (factor, started) = (f64x8::splat(simd, black_box(0.5)), Instant::now());
    for _ in 0..ROUNDS {
        for sum in &mut sums {
            *sum = sum.mul_add(factor, factor);
        }
    }
    black_box(sums);
    (8 * N * ROUNDS) as f64 / started.elapsed().as_nanos() as f64
}

fn main() {
    let once = |_| {
        dispatch!(Isa::current(), simd => match vector_registers(simd) {
            32.. => rate::<_, 16>(simd),
            8.. => rate::<_, 6>(simd),
            _ => rate::<_, 3>(simd),
        })
    };
    println!("{}", (0..10).map(once).fold(0.0, f64::max));
}
