//! Ways to suggest the next state of a [`Metropolis`](crate::Metropolis) sampler.

use rand::Rng;
use rand_distr::StandardNormal;

use crate::Stream;

/// A distribution q(y | x) of candidates y for the state x.
pub trait Proposal<S> {
    /// Turns `state`, a copy of x, into a candidate.
    fn propose(&self, state: &mut S, rng: &mut Stream);

    /// Hastings's correction, ln q(x | y) − ln q(y | x). It is zero for a symmetric proposal.
    fn log_ratio(&self, _x: &S, _y: &S) -> f64 {
        0.0
    }
}

/// Any proposal: a function that changes x into y, and a function of (x, y) that gives ln q(y | x).
#[derive(Clone, Copy, Debug)]
pub struct General<D, Q>(pub D, pub Q);

impl<S, D: Fn(&mut S, &mut Stream), Q: Fn(&S, &S) -> f64> Proposal<S> for General<D, Q> {
    fn propose(&self, state: &mut S, rng: &mut Stream) {
        self.0(state, rng);
    }

    fn log_ratio(&self, x: &S, y: &S) -> f64 {
        self.1(y, x) - self.1(x, y)
    }
}

/// A function that changes x into y, with q(y | x) = q(x | y).
#[derive(Clone, Copy, Debug)]
pub struct Symmetric<D>(pub D);

impl<S, D: Fn(&mut S, &mut Stream)> Proposal<S> for Symmetric<D> {
    fn propose(&self, state: &mut S, rng: &mut Stream) {
        self.0(state, rng);
    }
}

/// A function that draws y whatever x is, and a function that gives ln q(y) up to a constant.
#[derive(Clone, Copy, Debug)]
pub struct Independence<D, Q>(pub D, pub Q);

impl<S, D: Fn(&mut Stream) -> S, Q: Fn(&S) -> f64> Proposal<S> for Independence<D, Q> {
    fn propose(&self, state: &mut S, rng: &mut Stream) {
        *state = self.0(rng);
    }

    fn log_ratio(&self, x: &S, y: &S) -> f64 {
        self.1(x) - self.1(y)
    }
}

/// Adds noise to a number, or to every number of an array or vector.
///
/// For `f64` the noise is Gaussian with this standard deviation. For `i64` it is uniform, up to
/// this far either way.
#[derive(Clone, Copy, Debug)]
pub struct RandomWalk<T>(pub T);

/// A number that a [`RandomWalk`] can move.
pub trait Coordinate: Copy {
    /// Adds symmetric noise of this scale.
    fn jitter(&mut self, scale: Self, rng: &mut Stream);
}

impl Coordinate for f64 {
    fn jitter(&mut self, scale: f64, rng: &mut Stream) {
        *self += scale * rng.sample::<f64, _>(StandardNormal);
    }
}

impl Coordinate for i64 {
    fn jitter(&mut self, scale: i64, rng: &mut Stream) {
        let reach = scale.saturating_abs();
        *self = self.wrapping_add(rng.random_range(-reach..=reach));
    }
}

impl<T: Coordinate> Proposal<T> for RandomWalk<T> {
    fn propose(&self, state: &mut T, rng: &mut Stream) {
        state.jitter(self.0, rng);
    }
}

impl<T: Coordinate> Proposal<Vec<T>> for RandomWalk<T> {
    fn propose(&self, state: &mut Vec<T>, rng: &mut Stream) {
        state.iter_mut().for_each(|x| x.jitter(self.0, rng));
    }
}

impl<T: Coordinate, const N: usize> Proposal<[T; N]> for RandomWalk<T> {
    fn propose(&self, state: &mut [T; N], rng: &mut Stream) {
        state.iter_mut().for_each(|x| x.jitter(self.0, rng));
    }
}

/// Changes one component of an array or vector, chosen uniformly, by the inner proposal.
#[derive(Clone, Copy, Debug)]
pub struct SingleComponent<P>(pub P);

impl<P> SingleComponent<P> {
    fn change<T>(&self, state: &mut [T], rng: &mut Stream)
    where
        P: Proposal<T>,
    {
        if !state.is_empty() {
            self.0.propose(&mut state[rng.random_range(0..state.len())], rng);
        }
    }

    fn correction<T: PartialEq>(&self, x: &[T], y: &[T]) -> f64
    where
        P: Proposal<T>,
    {
        x.iter().zip(y).find(|(x, y)| x != y).map_or(0.0, |(x, y)| self.0.log_ratio(x, y))
    }
}

impl<T: PartialEq, P: Proposal<T>> Proposal<Vec<T>> for SingleComponent<P> {
    fn propose(&self, state: &mut Vec<T>, rng: &mut Stream) {
        self.change(state, rng);
    }

    fn log_ratio(&self, x: &Vec<T>, y: &Vec<T>) -> f64 {
        self.correction(x, y)
    }
}

impl<T: PartialEq, P: Proposal<T>, const N: usize> Proposal<[T; N]> for SingleComponent<P> {
    fn propose(&self, state: &mut [T; N], rng: &mut Stream) {
        self.change(state, rng);
    }

    fn log_ratio(&self, x: &[T; N], y: &[T; N]) -> f64 {
        self.correction(x, y)
    }
}
