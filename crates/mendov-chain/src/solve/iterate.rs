//! Iteration, for chains whose elimination would fill in. No result goes unchecked.
//!
//! Write J for the chain of jumps: Q with each row divided by its chance of moving. If t satisfies
//! `(I − J) t ≥ 1`, it bounds the expected jumps until an exit. A residual r then moves `x[i]` by at
//! most `t[i] max |r|`, and the entries of `y` together by at most `Σ |r[i]| t[i]`.

use std::sync::OnceLock;

use mendov_io::{Error, Result};
use mendov_prob::Extended;

use super::Solution;
use crate::Sparse;

/// The largest error bound that is accepted, relative to the whole solution.
const ACCEPTED: f64 = 1e-8;
/// Iteration gives up after about this many multiply-adds.
const MOST_WORK: usize = 2_000_000_000;

pub(crate) struct Iteration {
    jumps: Sparse,
    reversed: OnceLock<Sparse>,
    moving: Vec<f64>,
    /// The t above.
    times: Vec<f64>,
}

fn not_converged() -> Error {
    Error::new(format_args!("iteration did not converge to a checked error of {ACCEPTED:e}"))
}

/// The chain of jumps, and each state's chance of moving.
fn jumps(mut matrix: Sparse, exits: &[f64]) -> (Sparse, Vec<f64>) {
    let scale = |(state, exit): (usize, &f64)| {
        let values = matrix.values_mut(state);
        let moving = exit + values.iter().sum::<f64>();
        values.iter_mut().for_each(|value| *value /= moving);
        moving
    };
    let moving = exits.iter().enumerate().map(scale).collect();
    (matrix, moving)
}

/// A t for the system `x − product(x) = b`.
fn time_bound(
    product: &(impl Fn(usize, &[f64]) -> f64 + ?Sized),
    size: usize,
    cost: usize,
) -> Result<Vec<f64>> {
    let ones = vec![1.0; size];
    let times = bicgstab(product, &ones, vec![0.0; size], cost, |residual, _| largest(residual) < 0.3);
    let slack = 1.0 - largest(&residual_bound(product, &ones, &times));
    if slack > 0.5 { Ok(times.into_iter().map(|time| time / slack).collect()) } else { Err(not_converged()) }
}

impl Iteration {
    pub fn new(matrix: Sparse, exits: &[f64]) -> Result<Self> {
        let (jumps, moving) = jumps(matrix, exits);
        let times = time_bound(&|state, x: &[f64]| jumps.dot(state, x), moving.len(), jumps.count())?;
        // Rounding alone leaves a residual of some ulps, which t multiplies.
        if largest(&times) * 8.0 * f64::EPSILON > ACCEPTED {
            return Err(not_converged());
        }
        Ok(Self { jumps, reversed: OnceLock::new(), moving, times })
    }

    fn solve(matrix: &Sparse, b: &[f64], error: impl Fn(&[f64], &[f64]) -> f64) -> Result<(Vec<f64>, f64)> {
        let product = |state, x: &[f64]| matrix.dot(state, x);
        let mut x = bicgstab(&product, b, vec![0.0; b.len()], matrix.count(), |residual, x| {
            error(residual, x) < 1e-4 * ACCEPTED
        });
        // Once more from the true residual, which the method's own drifts away from.
        x = bicgstab(&product, b, x, matrix.count(), |residual, x| error(residual, x) < 1e-4 * ACCEPTED);
        x.iter_mut().for_each(|value| *value = value.max(0.0));
        let bound = error(&residual_bound(&product, b, &x), &x);
        if bound <= ACCEPTED { Ok((x, bound)) } else { Err(not_converged()) }
    }

    pub fn totals(&self, rewards: &[Extended]) -> Result<Solution> {
        let (b, longest): (Vec<f64>, _) = (
            rewards.iter().zip(&self.moving).map(|(reward, moving)| reward.to_f64() / moving).collect(),
            largest(&self.times),
        );
        let (x, bound) = Self::solve(&self.jumps, &b, |residual, x| {
            longest * largest(residual) / largest(x).max(f64::MIN_POSITIVE)
        })?;
        Ok(Solution { values: x.into_iter().map(Extended::new).collect(), error_bound: Some(bound) })
    }

    pub fn visits(&self, start: &[Extended]) -> Result<Solution> {
        let b: Vec<f64> = start.iter().map(|mass| mass.to_f64()).collect();
        // The exits together carry the whole start, so Σ |r| bounds the error of their flows.
        let mass = b.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let (y, bound) =
            Self::solve(self.reversed.get_or_init(|| self.jumps.transpose()), &b, |residual, _| {
                residual.iter().map(|r| r.abs()).sum::<f64>() / mass
            })?;
        Ok(Solution {
            values: y.iter().zip(&self.moving).map(|(jumps, moving)| Extended::new(jumps / moving)).collect(),
            error_bound: Some(bound),
        })
    }
}

/// Damped Gauss-Seidel sweeps, which never subtract, checked through the times to one state.
pub(super) fn stationary(matrix: &Sparse) -> Result<Solution> {
    /// Without damping, a sweep can cycle for ever.
    const KEPT: f64 = 0.05;
    let size = matrix.height();
    let (jumps, moving) = jumps(matrix.clone(), &vec![0.0; size]);
    let (reversed, mut y) = (jumps.transpose(), vec![1.0; size]);
    for sweep in 0..MOST_WORK / jumps.count() {
        mendov_runtime::check_interrupt();
        let (kept, mut settled) = (if sweep < 30 { 0.0 } else { KEPT }, true);
        for state in 0..size {
            let inflow = reversed.dot(state, &y);
            settled &= (inflow - y[state]).abs() <= 1e-14 * inflow;
            y[state] = kept * y[state] + (1.0 - kept) * inflow;
        }
        if settled {
            break;
        }
    }
    // With this state's value fixed, the others solve a system whose exit is that state.
    let anchor = (0..size).max_by(|&a, &b| y[a].total_cmp(&y[b])).unwrap_or(0);
    let times = time_bound(
        &|state, x: &[f64]| if state == anchor { 0.0 } else { jumps.dot(state, x) },
        size,
        jumps.count(),
    )?;
    let residual = residual_bound(&|state, y: &[f64]| reversed.dot(state, y), &vec![0.0; size], &y);
    let error: f64 = residual.iter().zip(times).map(|(r, time)| r * time).sum();
    // An error in jumps may fall on the state that is slowest to move.
    let shares: Vec<f64> = y.iter().zip(&moving).map(|(jumps, moving)| jumps / moving).collect();
    let bound = 2.0 * error / moving.iter().copied().fold(1.0, f64::min) / shares.iter().sum::<f64>();
    if bound <= ACCEPTED {
        Ok(Solution { values: shares.into_iter().map(Extended::new).collect(), error_bound: Some(bound) })
    } else {
        Err(not_converged())
    }
}

/// The largest magnitude; NaN counts as infinite.
fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |top, value| {
        if value.abs() <= top {
            top
        } else if value.is_nan() {
            f64::INFINITY
        } else {
            value.abs()
        }
    })
}

/// `|b − x + product(x)|`, plus the rounding that could hide in it.
fn residual_bound(product: &(impl Fn(usize, &[f64]) -> f64 + ?Sized), b: &[f64], x: &[f64]) -> Vec<f64> {
    (0..b.len()).map(|i| (b[i] - x[i] + product(i, x)).abs() + f64::EPSILON * x[i].abs()).collect()
}

/// Van der Vorst's BiCGSTAB for `x − product(x) = b`, until `done(residual, x)` or it stalls.
fn bicgstab(
    product: &(impl Fn(usize, &[f64]) -> f64 + ?Sized),
    b: &[f64],
    mut x: Vec<f64>,
    cost: usize,
    done: impl Fn(&[f64], &[f64]) -> bool,
) -> Vec<f64> {
    let size = b.len();
    let apply = |x: &[f64], out: &mut [f64]| (0..size).for_each(|i| out[i] = x[i] - product(i, x));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    // An irregular shadow residual avoids the breakdowns that a sparse or constant one meets.
    let shadow: Vec<f64> = (1..=size).map(|i| (i as f64 * 0.618_033_988_749_895).fract() + 0.1).collect();
    let (mut v, mut t) = (vec![0.0; size], vec![0.0; size]);
    apply(&x, &mut t);
    let mut r: Vec<f64> = b.iter().zip(&t).map(|(b, t)| b - t).collect();
    let (mut p, mut rho) = (r.clone(), dot(&shadow, &r));
    for _ in 0..MOST_WORK / (2 * cost + 10 * size) {
        mendov_runtime::check_interrupt();
        if done(&r, &x) {
            break;
        }
        apply(&p, &mut v);
        let alpha = rho / dot(&shadow, &v);
        r.iter_mut().zip(&v).for_each(|(r, v)| *r -= alpha * v);
        apply(&r, &mut t);
        let omega = dot(&t, &r) / dot(&t, &t).max(f64::MIN_POSITIVE);
        if !(alpha * omega).is_finite() {
            break;
        }
        (0..size).for_each(|i| (x[i], r[i]) = (x[i] + alpha * p[i] + omega * r[i], r[i] - omega * t[i]));
        let next = dot(&shadow, &r);
        let beta = next / std::mem::replace(&mut rho, next) * alpha / omega;
        (0..size).for_each(|i| p[i] = r[i] + beta * (p[i] - omega * v[i]));
    }
    x
}
