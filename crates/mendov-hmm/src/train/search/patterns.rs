//! The search on [`Patterns`], which are long, and so alike that clusters of them say little.
//!
//! A state is split by moving its means apart at random, and the first fit grows from one state by such
//! splits. A candidate is trained by stepwise EM, and given up as soon as it falls hopelessly behind.

use mendov_prob::normalise;
use mendov_prob::random::Stream;
use rand::Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::{Limits, Search, connected, emissions, merit, overall, stream_of, transitions, within_search};
use crate::family::places;
use crate::train::stepwise::{Parts, Stepwise};
use crate::{Batch, Error, Family, Model, Patterns, Track, Trained, Training};

/// The moves in a round. Few, since each is made from the best fit of the rounds before.
const MOVES: usize = 4;
/// An epoch of a trial has this many M steps, and is one pass if the data are long enough for as many parts.
const STEPS_IN_EPOCH: usize = 8;
const EPOCHS: usize = 6;
/// The fewest steps of the data in a part.
const SMALLEST_PART: usize = 10_000;
/// A trial goes on while this many more epochs like its last could catch up with the best fit.
const EPOCHS_TO_CATCH_UP: f64 = 3.0;
/// The passes over all parts that finish a promising trial.
const FINISHING_PASSES: usize = 4;
/// Stepwise EM ends within about this of its optimum, in nats for each step of the data.
const UNSETTLED: f64 = 2e-4;
/// The objectives of two trials at one optimum differ by up to this many times that.
const SLACK: f64 = 8.0;
/// A part is too small to show that a transition never happens.
const PSEUDOCOUNT: f64 = 0.05;
/// The standard deviation of a split's change to the logarithm of a mean, or of its odds.
const SPLIT_SPREAD: f64 = 0.7;

pub(super) struct PatternSearch<'a> {
    tracks: &'a [Track],
    states: usize,
    /// All the data in pieces, and those dealt out into parts.
    whole: Patterns,
    parts: Vec<Patterns>,
    /// Its start probabilities are the states' frequencies, since pieces start anywhere.
    training: Training,
    /// The emissions of one state that fits all patterns.
    overall: Vec<f64>,
}

/// A fit, and the objective in the last epoch of its trial.
pub(super) struct Found {
    fit: Trained,
    trial_objective: f64,
}

impl AsRef<Trained> for Found {
    fn as_ref(&self) -> &Trained {
        &self.fit
    }
}

impl Search for PatternSearch<'_> {
    type Found = Found;

    fn limits(&self) -> Limits {
        let effort = if self.states > 1 { self.training.restarts.max(1) } else { 0 };
        Limits {
            rounds: effort * (12 + self.states).min(40),
            failures: effort * self.states.saturating_sub(4).clamp(4, 12),
            least_gain: self.unsettled(),
            forgives: true,
        }
    }

    fn first(&self) -> Result<Found, Error> {
        let rng = &mut stream_of(&self.training, 0, 0);
        let mut model = connected(self.tracks, vec![self.overall.clone()], &[1.0], vec![vec![1.0]])?;
        loop {
            let (grown, trial_objective) =
                self.trial(&model, 2, f64::NEG_INFINITY)?.expect("there is nothing to catch up with");
            let (mut draft, count) = (Draft::of(&grown), grown.states().len());
            if count == self.states {
                return self.finish(&grown, trial_objective);
            }
            for state in
                draft.by_signal(self.tracks).into_iter().take(count.div_ceil(2).min(self.states - count))
            {
                draft.split(self.tracks, state, rng);
            }
            model = draft.model(self.tracks)?;
        }
    }

    fn round(&self, best: &Found, round: usize) -> Result<Option<Found>, Error> {
        let try_move = |number: usize| {
            let (rng, mut draft) =
                (&mut stream_of(&self.training, round, number), Draft::of(&best.fit.model));
            draft.split(self.tracks, rng.random_range(0..self.states), rng);
            draft.give_up(rng.random_range(0..self.states));
            let Some((model, trial_objective)) =
                self.trial(&draft.model(self.tracks)?, EPOCHS, best.trial_objective)?
            else {
                return Ok(None);
            };
            let score = self.train(&model, 0)?.log_likelihood;
            (score > merit(&best.fit) - self.unsettled())
                .then(|| self.finish(&model, trial_objective))
                .transpose()
        };
        let found: Vec<Option<Found>> =
            (0..MOVES).into_par_iter().map(try_move).collect::<Result<_, Error>>()?;
        Ok(found.into_iter().flatten().max_by(|a, b| merit(&a.fit).total_cmp(&merit(&b.fit))))
    }
}

impl<'a> PatternSearch<'a> {
    pub fn new(
        tracks: &'a [Track],
        states: usize,
        patterns: &Patterns,
        training: &Training,
    ) -> Result<Self, Error> {
        let has_one_mean =
            |family| matches!(family, Family::Bernoulli | Family::Poisson | Family::NegativeBinomial);
        if let Some(track) = tracks.iter().find(|track| !has_one_mean(track.family)) {
            let family = track.family.name();
            return Err(Error::invalid(format_args!(
                "a fit to patterns cannot start a {family} track; give rows"
            )));
        }
        let count = (patterns.steps() / SMALLEST_PART).clamp(1, STEPS_IN_EPOCH);
        // Each epoch must see every part equally often.
        let count = 1 << count.ilog2();
        Ok(Self {
            tracks,
            states,
            whole: patterns.thinned(1, 0),
            parts: (0..count).map(|part| patterns.thinned(count, part)).collect(),
            training: Training { start_from_frequencies: true, pseudocount: PSEUDOCOUNT, ..training.clone() },
            overall: overall(tracks, &patterns.distinct)?,
        })
    }

    fn unsettled(&self) -> f64 {
        UNSETTLED * self.whole.steps() as f64
    }

    /// The model after some epochs and its objective in the last, unless it cannot catch up with `rival`.
    fn trial(&self, model: &Model, epochs: usize, rival: f64) -> Result<Option<(Model, f64)>, Error> {
        let (mut parts, training) = (Parts::new(&self.parts), within_search(&self.training, 0, 0.0));
        let mut run = Stepwise::new(model, &mut parts, &training)?;
        let mut latest = f64::NEG_INFINITY;
        for _ in 0..epochs {
            let objective = run.advance(STEPS_IN_EPOCH)? * self.parts.len() as f64 / STEPS_IN_EPOCH as f64;
            let gain = (objective - latest).max(0.0);
            if objective + EPOCHS_TO_CATCH_UP * gain + SLACK * self.unsettled() < rival {
                return Ok(None);
            }
            latest = objective;
        }
        Ok(Some((run.settle()?, latest)))
    }

    fn finish(&self, model: &Model, trial_objective: f64) -> Result<Found, Error> {
        Ok(Found { fit: self.train(model, FINISHING_PASSES)?, trial_objective })
    }

    fn train(&self, model: &Model, passes: usize) -> Result<Trained, Error> {
        model.train(&mut Batch::of_patterns(&self.whole), &within_search(&self.training, passes, 0.0))
    }
}

/// A fully connected model whose states are being changed.
struct Draft {
    frequencies: Vec<f64>,
    next: Vec<Vec<f64>>,
    emissions: Vec<Vec<f64>>,
}

impl Draft {
    fn of(model: &Model) -> Self {
        let frequencies = model.states().iter().map(|state| state.start).collect();
        Self { frequencies, next: transitions(model), emissions: emissions(model) }
    }

    /// Transitions that have all but died out get another chance.
    fn model(mut self, tracks: &[Track]) -> Result<Model, Error> {
        normalise(&mut self.frequencies);
        for row in &mut self.next {
            row.iter_mut().zip(&self.frequencies).for_each(|(p, frequency)| *p += 1e-4 * frequency.sqrt());
        }
        connected(tracks, self.emissions, &self.frequencies, self.next)
    }

    /// The states, from the one that holds the most of what is not zero, and so may have most to divide.
    fn by_signal(&self, tracks: &[Track]) -> Vec<usize> {
        let places = places(tracks.iter().map(|track| track.family));
        let signal = |state: usize| {
            let means = places.iter().map(|place| self.emissions[state][place.parameters.start].sqrt());
            self.frequencies[state] * means.sum::<f64>()
        };
        let mut states: Vec<usize> = (0..self.next.len()).collect();
        states.sort_by(|&a, &b| signal(b).total_cmp(&signal(a)));
        states
    }

    /// Adds a twin of a state. They change places half as often as the state was left, so that they
    /// can come to differ over long stretches.
    fn split(&mut self, tracks: &[Track], state: usize, rng: &mut Stream) {
        let (twin, stay) = (self.next.len(), self.next[state][state]);
        self.frequencies[state] /= 2.0;
        self.frequencies.push(self.frequencies[state]);
        self.next.push(self.next[state].clone());
        for row in &mut self.next {
            row[state] /= 2.0;
            row.push(row[state]);
        }
        let swap = (1.0 - stay).clamp(0.002, 0.5) / 2.0;
        for (own, other) in [(state, twin), (twin, state)] {
            (self.next[own][own], self.next[own][other]) = (stay * (1.0 - swap), stay * swap);
        }

        self.emissions.push(self.emissions[state].clone());
        for (track, place) in tracks.iter().zip(places(tracks.iter().map(|track| track.family))) {
            let factor = f64::exp(SPLIT_SPREAD * rng.sample::<f64, _>(StandardNormal));
            for (own, factor) in [(state, factor), (twin, factor.recip())] {
                let mean = &mut self.emissions[own][place.parameters.start];
                *mean = scaled(track.family, *mean, factor);
            }
        }
    }

    /// Removes a state. What led to it leads to where it led.
    fn give_up(&mut self, state: usize) {
        self.frequencies.remove(state);
        self.emissions.remove(state);
        let mut onward = self.next.remove(state);
        onward.remove(state);
        normalise(&mut onward);
        for row in &mut self.next {
            let through = row.remove(state);
            row.iter_mut().zip(&onward).for_each(|(p, share)| *p += through * share);
        }
    }
}

/// A mean, or for Bernoulli its odds, times a factor. One at the edge of its range is first moved off it.
fn scaled(family: Family, mean: f64, factor: f64) -> f64 {
    const MARGIN: f64 = 1e-5;
    if family == Family::Bernoulli {
        let p = mean.clamp(MARGIN, 1.0 - MARGIN);
        p * factor / (p * factor + 1.0 - p)
    } else {
        mean.max(MARGIN) * factor
    }
}
