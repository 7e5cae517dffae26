//! A fit from the data alone.
//!
//! EM finds only the nearest optimum. So many starts get a few passes each, and the best of them are
//! run to the end. Then, again and again, a state that does little is given up and another is split
//! in two; such a move is kept if it gains.

use mendov_prob::em;
use mendov_prob::normalise;
use mendov_prob::random::{Stream, cumulative, draw, stream};
use rand::Rng;
use rayon::prelude::*;

use super::clusters::Points;
use super::families::constant_track;
use super::{Batch, Method, Trained, Training};
use crate::engine::argmax;
use crate::family::{Place, places};
use crate::{Engine, Error, Family, Functions, Model, Numbers, State, Track};

/// On data of over twice this many rows, the search sees only about this many.
const SEARCHED_ROWS: usize = 100_000;
/// The passes after which candidates are compared, unless the data are small enough for more, and
/// the most that the best of them then get.
const TRIAL_PASSES: usize = 15;
const FULL_PASSES: usize = 300;
/// What a move must gain, in nats.
const LEAST_GAIN: f64 = 0.01;

impl Model {
    /// The most states that [`Model::fit`] takes.
    pub const MOST_FITTED_STATES: usize = 256;

    /// Fits a fully connected model to a batch of numbers, with no model to start from.
    ///
    /// The states are ordered by their means. `training.restarts` multiplies the effort of the
    /// search, and the options of EM apply to the last run, which is on all the data.
    ///
    /// ```
    /// use mendov_hmm::{Batch, Family, Model, Numbers, Track, Training};
    ///
    /// let counts = Numbers::new(1, vec![21.0, 19.0, 20.0, 2.0, 1.0, 3.0, 2.0], &[7])?;
    /// let tracks = vec![Track::new("reads", Family::Poisson)];
    /// let model = Model::fit(tracks, 2, &Batch::of_numbers(&counts), &Training::for_numbers())?.model;
    /// assert_eq!([0, 1].map(|state| model.states()[state].emit[0].round()), [2.0, 20.0]);
    /// # Ok::<(), mendov_hmm::Error>(())
    /// ```
    pub fn fit(
        tracks: Vec<Track>,
        states: usize,
        batch: &Batch<'_>,
        training: &Training,
    ) -> Result<Trained, Error> {
        let Some(all) = batch.numbers.filter(|_| batch.labellings.is_none()) else {
            return Err(Error::invalid(
                "a fit from the data alone takes numbers without labels; give a model to start from",
            ));
        };
        if !(1..=Self::MOST_FITTED_STATES).contains(&states) {
            return Err(Error::invalid(format_args!("ask for 1 to {} states", Self::MOST_FITTED_STATES)));
        }
        check_data(&tracks, all)?;
        let thinned = (all.all_rows().len() > 2 * SEARCHED_ROWS).then(|| all.thinned(SEARCHED_ROWS));
        let found =
            Search::new(&tracks, states, thinned.as_ref().unwrap_or(all), overall(&tracks, all)?, training)
                .run()?;
        let mut trained = by_means(&found.model)?
            .train(&mut batch.clone(), &Training { restarts: 1, resume: None, ..training.clone() })?;
        let ordered = by_means(&trained.model)?;
        if ordered != trained.model {
            // One more pass, so that the warnings have the states' new names.
            let em = em::Options { passes: 1, ..training.em };
            let again = ordered
                .train(&mut batch.clone(), &Training { em, restarts: 1, resume: None, ..training.clone() })?;
            trained = Trained { traces: trained.traces, converged: trained.converged, ..again };
        }
        if trained.free_parameters >= trained.letters {
            let (free, rows) = (trained.free_parameters, trained.letters);
            trained.warnings.push(format!(
                "the model has {free} free parameters and the data {rows} positions; try fewer states"
            ));
        }
        Ok(trained)
    }
}

fn check_data(tracks: &[Track], numbers: &Numbers<'_>) -> Result<(), Error> {
    crate::model::check_tracks(tracks).map_err(Error::Invalid)?;
    let columns: usize = tracks.iter().map(|track| track.columns.len()).sum();
    if columns != numbers.columns() {
        return Err(Error::invalid(format_args!(
            "the tracks have {columns} columns and the data {}",
            numbers.columns()
        )));
    }
    for (track, place) in tracks.iter().zip(places(tracks.iter().map(|track| track.family))) {
        track.family.kernel().check_values(numbers, place.columns.start)?;
        // The trials of a track of shares may well be constant.
        let is_constant: Vec<bool> =
            numbers.spreads()[place.columns].iter().map(|spread| spread.noise == 0.0).collect();
        let needs_all = matches!(track.family, Family::Gaussian { .. });
        if let Some(column) =
            is_constant.iter().position(|&own| own).filter(|_| needs_all || !is_constant.contains(&false))
        {
            return Err(constant_track(&track.columns[column]));
        }
    }
    Ok(())
}

/// Parameters of one track for some rows, unless they have too few of its values.
fn rough(
    track: &Track,
    place: &Place,
    numbers: &Numbers<'_>,
    rows: &[&[f64]],
    rng: &mut Stream,
) -> Option<Vec<f64>> {
    let own: Vec<&[f64]> = rows.iter().map(|row| &row[place.columns.clone()]).collect();
    let floors: Vec<f64> =
        numbers.spreads()[place.columns.clone()].iter().map(|spread| spread.floor.max(1e-100)).collect();
    track
        .family
        .kernel()
        .start(&own, &floors, rng)
        .filter(|start| track.family.check_parameters(start).is_ok())
}

/// The emissions of one state that fits all the data, however sparse a track is.
fn overall(tracks: &[Track], numbers: &Numbers<'_>) -> Result<Vec<f64>, Error> {
    let mut emit = Vec::new();
    for (track, place) in tracks.iter().zip(places(tracks.iter().map(|track| track.family))) {
        let mut rows = Vec::new();
        for column in place.columns.clone() {
            let present = numbers.all_rows().filter(|row| !row[column].is_nan());
            rows.extend(present.clone().step_by(present.count() * place.columns.len() / SEARCHED_ROWS + 1));
        }
        let too_few = || {
            Error::invalid(format_args!("the track '{}' has too few values to fit; leave it out", track.name))
        };
        emit.extend(rough(track, &place, numbers, &rows, &mut stream(0, 0)).ok_or_else(too_few)?);
    }
    Ok(emit)
}

/// A fully connected model, from weights for each state's transitions.
fn connected(
    tracks: &[Track],
    emissions: Vec<Vec<f64>>,
    starts: &[f64],
    transitions: Vec<Vec<f64>>,
) -> Result<Model, Error> {
    let state = |(index, (emit, mut next)): (usize, (Vec<f64>, Vec<f64>))| {
        normalise(&mut next);
        State {
            start: starts[index],
            emit,
            next: next.into_iter().enumerate().collect(),
            ..State::new(format!("S{}", index + 1))
        }
    };
    Model::over_tracks(
        tracks.to_vec(),
        emissions.into_iter().zip(transitions).enumerate().map(state).collect(),
    )
}

fn transitions(model: &Model) -> Vec<Vec<f64>> {
    model.states().iter().map(|state| state.next.iter().map(|next| next.1).collect()).collect()
}

fn emissions(model: &Model) -> Vec<Vec<f64>> {
    model.states().iter().map(|state| state.emit.clone()).collect()
}

/// The same model with its states in the order of their means, the first track deciding.
fn by_means(model: &Model) -> Result<Model, Error> {
    let (states, mut order) = (model.states(), (0..model.states().len()).collect::<Vec<_>>());
    let (kernel, place) = (model.tracks()[0].family.kernel(), &places(model.families())[0]);
    let mean = |state: usize| kernel.mean(&states[state].emit[place.parameters.clone()]);
    order.sort_by(|&a, &b| mean(a).total_cmp(&mean(b)));
    let renamed = |(index, &old): (usize, &usize)| State {
        name: states[index].name.clone(),
        label: states[index].label.clone(),
        next: order.iter().map(|&target| states[old].next[target].1).enumerate().collect(),
        ..states[old].clone()
    };
    Model::over_tracks(model.tracks().to_vec(), order.iter().enumerate().map(renamed).collect())
}

struct Search<'a> {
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

impl<'a> Search<'a> {
    fn new(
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

    fn run(&self) -> Result<Trained, Error> {
        let mut best = self.best_of(0, |number, rng| self.start(number, rng))?;
        let mut failures = 0;
        for round in (1..=2 * self.states + 3).filter(|_| self.states > 1) {
            let usage = self.usage(&best.model)?;
            let moved = self.best_of(round, |number, rng| self.moved(&best.model, &usage, number, rng))?;
            if merit(&moved) > merit(&best) + LEAST_GAIN {
                best = moved;
            } else {
                failures += 1;
            }
            if failures > 1 + usize::from(self.trial_passes > TRIAL_PASSES) {
                break;
            }
        }
        Ok(best)
    }

    /// Gives each candidate a few passes, and runs the best eighth to the end.
    fn best_of(
        &self,
        round: usize,
        candidate: impl Fn(usize, &mut Stream) -> Result<Model, Error> + Sync,
    ) -> Result<Trained, Error> {
        let trial = |number: usize| {
            let rng = &mut stream(self.training.seed, (round << 32 | (number + 1)) as u64);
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
        let em =
            em::Options { passes, tolerance: 1e-3_f64.max(1e-7 * self.rows.len() as f64), accelerate: true };
        // Only the last run may set a transition to zero.
        let pseudocount = self.training.pseudocount.max(Training::for_numbers().pseudocount);
        let training = Training {
            em,
            pseudocount,
            method: Method::BaumWelch,
            restarts: 1,
            resume: None,
            ..self.training.clone()
        };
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

fn merit(fit: &Trained) -> f64 {
    fit.log_likelihood - fit.unearned
}
