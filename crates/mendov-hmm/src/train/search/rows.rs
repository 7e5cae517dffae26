//! The search on rows of numbers. Starts and splits come from clusters of the rows. Many candidates get
//! a few passes each, and the best of them are run to the end.

use mendov_prob::random::{Stream, cumulative, draw};
use rand::Rng;
use rayon::prelude::*;

use super::{Limits, Search, connected, emissions, merit, rough, stream_of, transitions, within_search};
use crate::engine::argmax;
use crate::family::{Place, places};
use crate::train::clusters::Points;
use crate::{Batch, Engine, Error, Functions, Model, Numbers, Track, Trained, Training};

/// The passes after which candidates are compared, unless the data are small enough for more, and
/// the most that the best of them then get.
const TRIAL_PASSES: usize = 15;
const FULL_PASSES: usize = 300;
/// What a move must gain, in nats.
const LEAST_GAIN: f64 = 0.01;

pub(super) struct RowSearch<'a> {
    tracks: &'a [Track],
    states: usize,
    numbers: &'a Numbers<'a>,
    rows: Vec<&'a [f64]>,
    points: Points,
    training: &'a Training,
    /// The emissions of one state that fits all rows.
    overall: Vec<f64>,
    /// The number of starts, and of moves in a round.
    effort: usize,
    trial_passes: usize,
}

impl Search for RowSearch<'_> {
    type Found = Trained;

    fn limits(&self) -> Limits {
        Limits {
            rounds: if self.states > 1 { 2 * self.states + 3 } else { 0 },
            failures: 2 + usize::from(self.trial_passes > TRIAL_PASSES),
            least_gain: LEAST_GAIN,
            forgives: false,
        }
    }

    fn first(&self) -> Result<Trained, Error> {
        self.best_of(0, |number, rng| self.start(number, rng))
    }

    fn round(&self, best: &Trained, round: usize) -> Result<Option<Trained>, Error> {
        let usage = self.usage(&best.model)?;
        self.best_of(round, |number, rng| self.moved(&best.model, &usage, number, rng)).map(Some)
    }
}

impl<'a> RowSearch<'a> {
    pub fn new(
        tracks: &'a [Track],
        states: usize,
        numbers: &'a Numbers<'a>,
        overall: Vec<f64>,
        training: &'a Training,
    ) -> Self {
        let (rows, points): (Vec<_>, _) = (numbers.all_rows().collect(), Points::of(tracks, numbers));
        let parameters =
            places(tracks.iter().map(|track| track.family)).last().map_or(0, |last| last.parameters.end);
        // About a second's work, reckoned from the sizes so that the result is the same on any machine.
        let pass = rows.len() * states * (states + 3 * parameters + 20);
        let effort = if states == 1 && parameters <= 2 {
            1
        } else {
            (40_000_000 / pass).min(32 * (states - 1)).clamp(8, 128) * training.restarts.max(1)
        };
        let trial_passes = if pass < 50_000 { 3 * TRIAL_PASSES } else { TRIAL_PASSES };
        Self { tracks, states, numbers, rows, points, training, overall, effort, trial_passes }
    }

    /// Gives each candidate a few passes, and runs the best eighth to the end.
    fn best_of(
        &self,
        round: usize,
        candidate: impl Fn(usize, &mut Stream) -> Result<Model, Error> + Sync,
    ) -> Result<Trained, Error> {
        let trial = |number: usize| {
            let rng = &mut stream_of(self.training, round, number);
            self.train(&candidate(number, rng)?, self.trial_passes)
        };
        let mut trials: Vec<Trained> =
            (0..self.effort).into_par_iter().map(trial).collect::<Result<_, _>>()?;
        // Candidates at one optimum would crowd out the others.
        trials.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        trials.dedup_by(|a, b| (a.log_likelihood - b.log_likelihood).abs() < LEAST_GAIN);
        trials.truncate(self.effort.div_ceil(8));
        let finished: Vec<Trained> =
            trials.par_iter().map(|trial| self.train(&trial.model, FULL_PASSES)).collect::<Result<_, _>>()?;
        let best = finished
            .into_iter()
            .reduce(|best, other| if merit(&other) > merit(&best) + 1e-4 { other } else { best });
        Ok(best.expect("there is at least one candidate"))
    }

    fn train(&self, model: &Model, passes: usize) -> Result<Trained, Error> {
        let training = within_search(self.training, passes, 1e-3_f64.max(1e-7 * self.rows.len() as f64));
        model.train(&mut Batch::of_numbers(self.numbers), &training)
    }

    /// One state's emissions for some rows. A track with no value among them gets the overall ones.
    fn emissions(&self, rows: &[&[f64]], rng: &mut Stream) -> Vec<f64> {
        let of_track = |(track, place): (&Track, Place)| {
            rough(track, &place, self.numbers, rows, rng)
                .unwrap_or_else(|| self.overall[place.parameters].to_vec())
        };
        self.tracks
            .iter()
            .zip(places(self.tracks.iter().map(|track| track.family)))
            .flat_map(of_track)
            .collect()
    }

    /// The emissions for each cluster of `positions`.
    fn of_clusters(
        &self,
        positions: &[usize],
        clusters: &[usize],
        count: usize,
        rng: &mut Stream,
    ) -> Vec<Vec<f64>> {
        let mut members = vec![Vec::new(); count];
        positions
            .iter()
            .zip(clusters)
            .for_each(|(&position, &cluster)| members[cluster].push(self.rows[position]));
        let of_members = |mut rows: Vec<&'a [f64]>| {
            // A state that starts on a point or two stays there.
            while rows.len() < 4 {
                rows.push(self.rows[rng.random_range(0..self.rows.len())]);
            }
            self.emissions(&rows, rng)
        };
        members.into_iter().map(of_members).collect()
    }

    /// The first start is plain k-means.
    fn start(&self, number: usize, rng: &mut Stream) -> Result<Model, Error> {
        let (positions, states): (Vec<usize>, _) = ((0..self.rows.len()).collect(), self.states);
        let clusters = match number {
            0 => self.points.cluster(&positions, states, 20, rng),
            _ => self.points.random_view(rng).cluster(&positions, states, [0, 10][number % 2], rng),
        };
        let mut counts =
            vec![vec![0.1 * (positions.len() as f64) / (states * states) as f64; states]; states];
        clusters.windows(2).for_each(|pair| counts[pair[0]][pair[1]] += 1.0);
        if number % 4 >= 2 {
            // Clusters say nothing of states that emit alike and differ in where they lead.
            counts.iter_mut().flatten().for_each(|count| *count *= rng.random::<f64>().powi(3) + 1e-3);
        }
        connected(
            self.tracks,
            self.of_clusters(&positions, &clusters, states, rng),
            &vec![1.0 / states as f64; states],
            counts,
        )
    }

    fn usage(&self, model: &Model) -> Result<Usage, Error> {
        let posterior = Engine::new(model.graph(), &model.measurements(self.numbers)?)?
            .posterior(&Functions::states(self.states))?;
        let mut usage =
            Usage { positions: vec![Vec::new(); self.states], by_worth: (0..self.states).collect() };
        let mut worth = vec![0.0; self.states];
        for (position, row) in posterior.iter().flat_map(|rows| rows.chunks_exact(self.states)).enumerate() {
            usage.positions[argmax(row.iter().copied()).unwrap_or(0)].push(position);
            worth.iter_mut().zip(row).for_each(|(worth, p)| *worth -= (1.0 - p).max(1e-6).ln());
        }
        usage.by_worth.sort_by(|&a, &b| worth[a].total_cmp(&worth[b]));
        Ok(usage)
    }

    /// The model with one state given up and another split. The first move only frees starts and
    /// transitions that have gone to zero.
    fn moved(&self, model: &Model, usage: &Usage, number: usize, rng: &mut Stream) -> Result<Model, Error> {
        let (mut emissions, mut next, states) = (emissions(model), transitions(model), self.states);
        let given_up = usage.by_worth[(rng.random::<f64>().powi(2) * states as f64) as usize];
        let size =
            |state: usize| if state == given_up { 0.0 } else { (usage.positions[state].len() as f64).sqrt() };
        let split = draw(&cumulative((0..states).map(|state| size(state) + 1e-9)), rng);
        // With the positions of both, the two are merged and divided afresh.
        let positions =
            [&usage.positions[split][..], if number % 4 == 1 { &usage.positions[given_up] } else { &[] }]
                .concat();
        if number > 0 && !positions.is_empty() {
            let halves = self.points.random_view(rng).cluster(&positions, 2, [0, 10][number / 4 % 2], rng);
            for (state, own) in
                [split, given_up].into_iter().zip(self.of_clusters(&positions, &halves, 2, rng))
            {
                emissions[state] = own;
            }
            next[given_up] = next[split].clone();
            for row in &mut next {
                let (both, share) = (row[split], rng.random_range(0.1..0.9));
                (row[split], row[given_up]) = (both * share, both * (1.0 - share));
            }
        }
        // Now and then the transitions are shaken too.
        let shake = if number % 4 == 2 { 1.0 } else { 0.0 };
        next.iter_mut()
            .flatten()
            .for_each(|p| *p += 0.02 / states as f64 + shake * rng.random::<f64>().powi(4));
        connected(self.tracks, emissions, &vec![1.0 / states as f64; states], next)
    }
}

/// What a model's states do.
struct Usage {
    /// Those at which each is the most probable.
    positions: Vec<Vec<usize>>,
    /// The states, from the one that others could best stand in for.
    by_worth: Vec<usize>,
}
