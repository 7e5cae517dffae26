//! The kernels against the general HMM engine and against plain versions, on random profiles.
//!
//! In these tests a block holds only a few rows, so that most cases are worked out from checkpoints.

mod band;
mod engine;
mod files;
mod filters;
mod general;

use mendov_prob::random::{Stream, cumulative, dirichlet, draw};
use mendov_seq::Alphabet;
use rand::Rng;

use crate::counts::Counts;
use crate::{Profile, Transitions};

/// Some of its gaps are impossible. The smaller `spread`, the more conserved its columns.
fn random_profile(alphabet: &Alphabet, nodes: usize, spread: f64, rng: &mut Stream) -> Profile {
    let mut profile = Counts { weight: 1.0, ..Counts::new(alphabet, nodes) }.estimate(1.0);
    let letters = alphabet.len();
    let row =
        |_| dirichlet(&vec![spread; letters], rng).into_iter().map(|p| 0.99 * p + 0.01 / letters as f64);
    profile.matches = (0..nodes).flat_map(row).collect();
    for t in &mut profile.transitions[..nodes] {
        let mut some = |most: f64| if rng.random_bool(0.1) { 0.0 } else { most * rng.random::<f64>() };
        let (mi, md, ii, dd) = (some(0.2), some(0.2), some(0.9), some(0.9));
        *t = Transitions { mm: 1.0 - mi - md, mi, md, im: 1.0 - ii, ii, dm: 1.0 - dd, dd };
    }
    (profile.transitions[0].dm, profile.transitions[0].dd, profile.name) = (1.0, 0.0, "random".into());
    profile
}

/// A few pieces of the family, with gaps, among random letters.
fn random_sequence(profile: &Profile, pieces: usize, rng: &mut Stream) -> Vec<u8> {
    let (mut codes, letters) = (Vec::new(), profile.alphabet.len() as u8);
    for _ in 0..pieces {
        (0..rng.random_range(1..6)).for_each(|_| codes.push(rng.random_range(0..letters)));
        let mut node = rng.random_range(1..=profile.len().div_ceil(3));
        while node <= profile.len() && rng.random_bool(0.99) {
            codes.push(draw(&cumulative(profile.emissions(node).iter().copied()), rng) as u8);
            node += if rng.random_bool(0.9) { 1 } else { rng.random_range(0..9) };
        }
    }
    codes
}
