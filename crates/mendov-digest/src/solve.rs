//! Choosing the method, and collecting its maps.

use std::collections::HashMap;

use mendov_prob::random::stream;
use rayon::prelude::*;

use crate::anneal::anneal;
use crate::layout::Layout;
use crate::near::{Found, Near};
use crate::search::search;
use crate::{DoubleDigest, Error, Moves, Result, Schedule};

/// Steps spent on further maps when one is known and not all are wanted.
const GLANCE: u64 = 500_000;

/// How to look for maps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Search if the totals are equal. Anneal if that finds nothing, or lengths have an error.
    #[default]
    Auto,
    /// Only the search for exact maps.
    Search,
    /// Only annealing.
    Anneal,
}

/// The settings for solving a [`DoubleDigest`].
#[derive(Clone, Copy, Debug)]
pub struct Solver {
    /// How to look.
    pub method: Method,
    /// Whether the search goes on in earnest after its first map. With exact lengths there is then no annealing.
    pub all: bool,
    /// The most maps to give.
    pub most_maps: usize,
    /// The most partial maps that the search tries.
    pub search_steps: u64,
    /// Annealing runs.
    pub restarts: usize,
    /// Steps of each; by default 200 times the square of the number of fragments, from 10,000 to 500,000.
    pub steps: Option<u64>,
    /// Annealing's neighbours.
    pub moves: Moves,
    /// Annealing's schedule.
    pub schedule: Schedule,
    /// Run i uses stream i of this seed.
    pub seed: u64,
}

impl Default for Solver {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            all: false,
            most_maps: 100,
            search_steps: 100_000_000,
            restarts: 32,
            steps: None,
            moves: Moves::Mixed,
            schedule: Schedule::Geometric,
            seed: 1,
        }
    }
}

/// An order of each enzyme's fragments along the molecule.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    /// A's fragments.
    pub a: Vec<f64>,
    /// B's fragments.
    pub b: Vec<f64>,
    /// On a circle, how far B's first fragment starts after A's; otherwise 0.
    pub offset: f64,
    /// As [`DoubleDigest::cost`] gives it; 0 for an exact map.
    pub cost: f64,
    /// Counted from 1. In maps of one group, the other enzyme cuts each fragment into the same pieces.
    pub group: usize,
}

/// How far a list of maps can be trusted to be whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every exact map is listed. If none has cost 0, there is none.
    Complete,
    /// There are more maps than [`Solver::most_maps`].
    TooManyMaps,
    /// The search ran out of steps, so there may be more exact maps.
    OutOfSteps,
    /// Annealing alone, which proves nothing of the maps it missed.
    Annealed,
}

/// The maps that were found.
#[derive(Clone, Debug)]
pub struct Solution {
    /// Best first, each once, without mirror images.
    pub maps: Vec<Map>,
    /// Whether there may be more.
    pub ending: Ending,
}

impl Solver {
    /// The settings that list every exact map, up to a million.
    pub fn all() -> Self {
        Self { all: true, most_maps: 1_000_000, search_steps: 1_000_000_000, ..Self::default() }
    }

    /// Finds the best maps.
    pub fn solve(&self, digest: &DoubleDigest) -> Result<Solution> {
        let (mut found, mut ending) = (Found::new(), Ending::Annealed);
        if self.method != Method::Anneal && digest.totals_are_equal {
            let pieces: Vec<i64> = digest.measured.iter().map(|&piece| piece as i64).collect();
            let is_complete = self.collect(digest, &pieces, 0.0, self.search_steps, &mut found);
            ending = if is_complete { Ending::Complete } else { Ending::OutOfSteps };
        } else if self.method == Method::Search {
            ending = Ending::Complete;
        }
        let wants_near_maps =
            if digest.error > 0.0 { found.len() <= self.most_maps } else { found.is_empty() && !self.all };
        if self.method == Method::Anneal || (self.method == Method::Auto && wants_near_maps) {
            self.anneal(digest, &mut found)?;
        }
        if found.len() > self.most_maps {
            ending = Ending::TooManyMaps;
        }
        let mut groups = HashMap::new();
        let to_map = |(cost, layout): (u64, Layout)| {
            let next = groups.len() + 1;
            Map {
                a: digest.as_given(0, &layout.orders[0]),
                b: digest.as_given(1, &layout.orders[1]),
                offset: layout.offset as f64 / digest.unit.recip(),
                cost: f64::from_bits(cost),
                group: *groups.entry(layout.signature()).or_insert(next),
            }
        };
        let mut maps: Vec<Map> = found.into_iter().take(self.most_maps).map(to_map).collect();
        maps.sort_by(|x, y| x.cost.total_cmp(&y.cost).then(x.group.cmp(&y.group)));
        Ok(Solution { maps, ending })
    }

    /// Adds the maps that have these pieces, and returns whether that is all of them.
    fn collect(
        &self,
        digest: &DoubleDigest,
        pieces: &[i64],
        cost: f64,
        steps: u64,
        found: &mut Found,
    ) -> bool {
        search(&digest.fragments, pieces, digest.shape, steps, |layout, steps_left| {
            found.insert((cost.to_bits(), layout.canonical(digest.shape)));
            if found.len() > self.most_maps {
                *steps_left = 0;
            } else if !self.all {
                *steps_left = GLANCE.min(*steps_left);
            }
        })
    }

    /// Adds the ends of the runs that the data can hardly tell from the best, and the maps around them.
    fn anneal(&self, digest: &DoubleDigest, found: &mut Found) -> Result<()> {
        let count = (digest.fragments[0].len() + digest.fragments[1].len()) as u64;
        let steps = self.steps.unwrap_or((200 * count * count).clamp(10_000, 500_000));
        let run = |i| anneal(digest, (self.moves, self.schedule, steps), &mut stream(self.seed, i as u64));
        let ends: Result<Vec<_>, _> = (0..self.restarts).into_par_iter().map(run).collect();
        let mut ends = ends.map_err(|error| Error(error.to_string()))?;
        ends.sort_by(|x, y| x.energy.total_cmp(&y.energy));
        let best = if found.is_empty() { ends.first().map_or(0.0, |end| end.energy) } else { 0.0 };
        let mut near = Near::new(digest, best);
        let limit = if digest.error > 0.0 { near.limit() } else { best };
        for end in ends.iter().take_while(|end| end.energy <= limit) {
            let is_full = found.len() > self.most_maps;
            if !is_full && found.insert((end.energy.to_bits(), end.state.canonical(digest.shape))) {
                self.collect(digest, &end.state.pieces(), end.energy, GLANCE, found);
            }
        }
        if digest.error > 0.0 {
            found.iter().for_each(|known| near.offer(&known.1));
            near.enumerate();
            near.flood(
                self.most_maps.saturating_mul(4),
                steps.saturating_mul(if self.all { 320 } else { 8 }),
            );
            *found = near.into_found();
        }
        Ok(())
    }
}
