//! Sites that lie at uneven distances along a sequence.
//!
//! The hidden chain takes a step at every base, but emits only at the sites. So between two sites
//! that are `d` bases apart, the transitions are the matrix to the power `d`. Each power is the
//! product of two with half the exponent, and expected counts go back down the same products.

use std::collections::BTreeSet;

use mendov_prob::Extended;

use crate::{Error, Graph};

/// Distances below this are found in a table, and longer ones by search.
const SHORT: usize = 1 << 16;

/// The distances between the sites of each sequence, for [`Engine::with_spacing`](crate::Engine::with_spacing).
///
/// ```
/// use mendov_hmm::{Engine, Functions, Graph, Likelihoods, Spacing};
///
/// let graph = Graph::dense(&[1.0, 0.0], &[0.9, 0.1, 0.0, 1.0])?;
/// let (data, spacing) = (Likelihoods::new(2, vec![0.0; 4], &[2])?, Spacing::new([[100, 103]])?);
/// let engine = Engine::new(&graph, &data)?.with_spacing(&spacing)?;
/// let still_in_first = engine.posterior(&Functions::states(2))?[0][2];
/// assert!((still_in_first - 0.9 * 0.9 * 0.9).abs() < 1e-12);
/// # Ok::<(), mendov_hmm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Spacing {
    /// Rising from one. With each distance come its two halves.
    distances: Vec<u64>,
    /// For each site of each sequence, the index of its distance from the site before.
    keys: Vec<Vec<u32>>,
    is_shared: bool,
}

impl Spacing {
    /// The most different distances, times the square of the number of states.
    pub const MOST_ENTRIES: usize = 1 << 24;

    /// From the positions of each sequence's sites, which must rise.
    pub fn new<P>(sequences: impl IntoIterator<Item = P>) -> Result<Self, Error>
    where
        P: IntoIterator<Item = u64> + Clone,
    {
        let sequences: Vec<P> = sequences.into_iter().collect();
        let (mut is_used, mut long) = (vec![false; SHORT], BTreeSet::new());
        for (sequence, positions) in sequences.iter().enumerate() {
            for (site, distance) in distances(positions.clone()).enumerate() {
                if distance == 0 {
                    return Err(Error::invalid(format_args!(
                        "site {site} of sequence {sequence} does not lie beyond the one before it"
                    )));
                }
                match is_used.get_mut(distance as usize) {
                    Some(is_used) => *is_used = true,
                    None => drop(long.insert(distance)),
                }
            }
        }
        let all = with_halves(is_used, long);
        let mut short_keys = vec![0; SHORT];
        for (key, &distance) in (0..).zip(&all).take_while(|(_, distance)| **distance < SHORT as u64) {
            short_keys[distance as usize] = key;
        }
        let key = |distance: u64| match short_keys.get(distance as usize) {
            Some(&key) => key,
            None => all.partition_point(|&own| own < distance) as u32,
        };
        let keys = sequences.into_iter().map(|positions| distances(positions).map(key).collect()).collect();
        Ok(Self { distances: all, keys, is_shared: false })
    }

    /// For any number of sequences that all have these sites, such as the people of a cohort.
    pub fn shared(positions: impl IntoIterator<Item = u64> + Clone) -> Result<Self, Error> {
        Ok(Self { is_shared: true, ..Self::new([positions])? })
    }

    /// For each site of a sequence, the number of the matrix that leads to it.
    pub(crate) fn keys(&self, sequence: usize) -> &[u32] {
        self.keys.get(if self.is_shared { 0 } else { sequence }).map_or(&[], Vec::as_slice)
    }

    /// The numbers of the two matrices whose product is this one.
    fn halves(&self, key: usize) -> [usize; 2] {
        halves(self.distances[key]).map(|half| self.distances[..key].partition_point(|&own| own < half))
    }
}

/// Each site's distance from the one before: one for the first site, and zero for one out of order.
fn distances(positions: impl IntoIterator<Item = u64>) -> impl Iterator<Item = u64> {
    let mut previous = None;
    let distance =
        move |position: u64| previous.replace(position).map_or(1, |last| position.saturating_sub(last));
    positions.into_iter().map(distance)
}

fn halves(distance: u64) -> [u64; 2] {
    [distance / 2, distance - distance / 2]
}

/// The short distances that are used and the long ones, with their halves and the halves of those.
fn with_halves(mut is_used: Vec<bool>, mut long: BTreeSet<u64>) -> Vec<u64> {
    let mut falling = Vec::new();
    while let Some(distance) = long.pop_last() {
        falling.push(distance);
        for half in halves(distance) {
            match is_used.get_mut(half as usize) {
                Some(is_used) => *is_used = true,
                None => drop(long.insert(half)),
            }
        }
    }
    for distance in (2..SHORT as u64).rev() {
        if is_used[distance as usize] {
            falling.push(distance);
            halves(distance).into_iter().for_each(|half| is_used[half as usize] = true);
        }
    }
    [1].into_iter().chain(falling.into_iter().rev()).collect()
}

/// A graph's matrix to the power of each distance of a [`Spacing`].
pub(crate) struct Powers<'a> {
    pub spacing: &'a Spacing,
    states: usize,
    /// The matrices end to end, each row by row.
    pub weights: Vec<Extended>,
}

impl<'a> Powers<'a> {
    pub fn new(graph: &Graph, spacing: &'a Spacing) -> Result<Self, Error> {
        let (states, count) = (graph.states(), spacing.distances.len());
        if count * states * states > Spacing::MOST_ENTRIES {
            return Err(Error::invalid(format_args!(
                "{count} different distances are too many for {states} states; round the positions"
            )));
        }
        let mut powers = Self { spacing, states, weights: vec![Extended::ZERO; states * states] };
        powers.weights.reserve((count - 1) * states * states);
        graph.edges.iter().for_each(|edge| powers.weights[edge.from * states + edge.to] = edge.weight);
        for key in 1..count {
            let halves = spacing.halves(key);
            for (from, to) in pairs(states) {
                let weight = (0..states).map(|middle| powers.through(halves, from, middle, to)).sum();
                powers.weights.push(weight);
            }
        }
        Ok(powers)
    }

    pub fn count(&self) -> usize {
        self.spacing.distances.len()
    }

    /// Where an entry of a matrix lies in `weights`.
    #[inline]
    pub fn cell(&self, key: usize, from: usize, to: usize) -> usize {
        (key * self.states + from) * self.states + to
    }

    /// The weight of the paths that are in `middle` where two halves meet.
    #[inline]
    fn through(&self, [first, second]: [usize; 2], from: usize, middle: usize, to: usize) -> Extended {
        self.weights[self.cell(first, from, middle)] * self.weights[self.cell(second, middle, to)]
    }

    /// From the expected count of each of `weights`, that of each edge over all the bases crossed.
    pub fn edge_counts(&self, graph: &Graph, mut counts: Vec<f64>) -> Vec<f64> {
        for key in (1..self.count()).rev() {
            let halves = self.spacing.halves(key);
            for (from, to) in pairs(self.states) {
                let cell = self.cell(key, from, to);
                if counts[cell] == 0.0 {
                    continue;
                }
                let count_for_weight = Extended::new(counts[cell]) * self.weights[cell].recip();
                for middle in 0..self.states {
                    let count = (count_for_weight * self.through(halves, from, middle, to)).to_f64();
                    counts[self.cell(halves[0], from, middle)] += count;
                    counts[self.cell(halves[1], middle, to)] += count;
                }
            }
        }
        graph.edges.iter().map(|edge| counts[self.cell(0, edge.from, edge.to)]).collect()
    }
}

fn pairs(states: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..states).flat_map(move |from| (0..states).map(move |to| (from, to)))
}
