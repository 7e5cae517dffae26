//! A fit from the data alone.
//!
//! EM finds only the nearest optimum. So a first fit is followed by rounds of moves, in each of which a
//! state is given up and another is split in two. A move is kept if it gains. [`rows`] and [`patterns`]
//! make and try the moves in the way that suits their data.

mod patterns;
mod rows;

use mendov_prob::em;
use mendov_prob::normalise;
use mendov_prob::random::{Stream, stream};
use patterns::PatternSearch;
use rows::RowSearch;

use super::families::constant_track;
use super::{Batch, Method, Trained, Training};
use crate::family::{Place, places};
use crate::{Error, Family, Model, Numbers, State, Track};

/// On data of over twice this many rows, the search sees only about this many.
const SEARCHED_ROWS: usize = 100_000;

impl Model {
    /// The most states that [`Model::fit`] takes.
    pub const MOST_FITTED_STATES: usize = 256;

    /// Fits a fully connected model to a batch of numbers, with no model to start from.
    ///
    /// The states are ordered by their means. `training.restarts` multiplies the effort of the
    /// search, and the options of EM apply to the last run, which is on all the data. The search sees all
    /// of any [`Patterns`](crate::Patterns), whose tracks must be Bernoulli, Poisson or negative binomial.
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
        let Some(all) = batch.distinct_rows().filter(|_| batch.labellings.is_none()) else {
            return Err(Error::invalid(
                "a fit from the data alone takes numbers without labels; give a model to start from",
            ));
        };
        if !(1..=Self::MOST_FITTED_STATES).contains(&states) {
            return Err(Error::invalid(format_args!("ask for 1 to {} states", Self::MOST_FITTED_STATES)));
        }
        check_data(&tracks, all)?;
        let found = if let Some(patterns) = batch.patterns {
            climb(&PatternSearch::new(&tracks, states, patterns, training)?)?
        } else {
            refuse_constant_tracks(&tracks, all)?;
            let thinned = (all.all_rows().len() > 2 * SEARCHED_ROWS).then(|| all.thinned(SEARCHED_ROWS));
            let overall = overall(&tracks, all)?;
            climb(&RowSearch::new(&tracks, states, thinned.as_ref().unwrap_or(all), overall, training))?
        };
        let mut trained = by_means(&found)?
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

/// When a search ends.
struct Limits {
    rounds: usize,
    /// It also ends after this many rounds that gain less than `least_gain`.
    failures: usize,
    /// In nats.
    least_gain: f64,
    /// Whether a gain sets the count of failures back to zero.
    forgives: bool,
}

trait Search {
    /// A fit, with whatever the search remembers of it.
    type Found: AsRef<Trained>;

    fn limits(&self) -> Limits;

    fn first(&self) -> Result<Self::Found, Error>;

    /// The best of a round of moves from `best`, unless all were given up.
    fn round(&self, best: &Self::Found, round: usize) -> Result<Option<Self::Found>, Error>;
}

impl AsRef<Trained> for Trained {
    fn as_ref(&self) -> &Self {
        self
    }
}

fn climb(search: &impl Search) -> Result<Model, Error> {
    let (limits, mut best, mut failures) = (search.limits(), search.first()?, 0);
    for round in 1..=limits.rounds {
        match search.round(&best, round)? {
            Some(moved) if merit(moved.as_ref()) > merit(best.as_ref()) + limits.least_gain => {
                best = moved;
                if limits.forgives {
                    failures = 0;
                }
            }
            _ => failures += 1,
        }
        if failures == limits.failures {
            break;
        }
    }
    Ok(best.as_ref().model.clone())
}

fn merit(fit: &Trained) -> f64 {
    fit.log_likelihood - fit.unearned
}

/// The random numbers of one candidate of a round.
fn stream_of(training: &Training, round: usize, number: usize) -> Stream {
    stream(training.seed, (round << 32 | (number + 1)) as u64)
}

/// The options for a run within the search. Only the last run may set a transition to zero.
fn within_search(training: &Training, passes: usize, tolerance: f64) -> Training {
    Training {
        em: em::Options { passes, tolerance, accelerate: true },
        pseudocount: training.pseudocount.max(Training::for_numbers().pseudocount),
        method: Method::BaumWelch,
        restarts: 1,
        resume: None,
        ..training.clone()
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
    }
    Ok(())
}

fn refuse_constant_tracks(tracks: &[Track], numbers: &Numbers<'_>) -> Result<(), Error> {
    for (track, place) in tracks.iter().zip(places(tracks.iter().map(|track| track.family))) {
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
