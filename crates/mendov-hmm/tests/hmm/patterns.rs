//! Patterns against the same rows written out, which the engine runs position by position.

use mendov_hmm::{Batch, Family, Method, Model, Numbers, Pass, Patterns, State, Track, Training};
use mendov_prob::random::{Stream, dirichlet, stream};
use rand::Rng;

use crate::assert_close;

/// A call and a count.
const ROWS: [[f64; 2]; 6] =
    [[0.0, 0.0], [1.0, 0.0], [0.0, 3.0], [1.0, 40.0], [f64::NAN, 0.0], [f64::NAN, f64::NAN]];

fn tracks() -> Vec<Track> {
    vec![Track::new("call", Family::Bernoulli), Track::new("count", Family::NegativeBinomial)]
}

fn model(states: usize, has_zero: bool, rng: &mut Stream) -> Model {
    let start = dirichlet(&vec![1.0; states], rng);
    let state = |index: usize| {
        let mut next = dirichlet(&vec![0.5; states], rng);
        next[index] += 5.0;
        if has_zero && states > 1 {
            next[(index + 1) % states] = 0.0;
        }
        mendov_prob::normalise(&mut next);
        let emit = vec![rng.random_range(0.01..0.99), rng.random_range(0.1..9.0), rng.random_range(0.5..5.0)];
        State {
            start: start[index],
            emit,
            next: next.into_iter().enumerate().collect(),
            ..State::new(index.to_string())
        }
    };
    Model::over_tracks(tracks(), (0..states).map(state).collect()).unwrap()
}

/// Sequences of many lengths and common rows, with runs both shorter and longer than a step.
fn codes(rng: &mut Stream) -> Vec<Vec<u32>> {
    let sequence = |(length, common, noise): (usize, u32, f64)| {
        (0..length).map(|_| if rng.random_bool(noise) { rng.random_range(0..6) } else { common }).collect()
    };
    [(1, 0, 0.5), (0, 0, 0.0), (2, 3, 0.0), (33, 0, 0.0), (3000, 4, 0.02), (9000, 0, 0.3), (700, 3, 0.1)]
        .map(sequence)
        .into()
}

fn written_out(codes: &[Vec<u32>]) -> Numbers<'static> {
    let values: Vec<f64> = codes.iter().flatten().flat_map(|&code| ROWS[code as usize]).collect();
    Numbers::new(2, values, &codes.iter().map(Vec::len).collect::<Vec<_>>()).unwrap()
}

#[test]
fn counts_and_scores_are_those_of_the_rows() {
    for (case, states) in [1, 2, 7, 8, 9, 17, 25, 33, 50, 70, 105, 161].into_iter().enumerate() {
        let rng = &mut stream(case as u64, 0);
        let codes = codes(rng);
        let (patterns, numbers) = (Patterns::new(2, ROWS.concat(), &codes).unwrap(), written_out(&codes));
        let count = |method| Pass::Count { method, start_from_frequencies: case % 2 == 0 };
        for (has_zero, pass) in [
            (false, count(Method::BaumWelch)),
            (true, count(Method::BaumWelch)),
            (false, count(Method::Posterior)),
            (false, Pass::Score),
        ] {
            let model = model(states, has_zero, rng);
            let [found, expected] = [Batch::of_patterns(&patterns), Batch::of_numbers(&numbers)]
                .map(|batch| batch.counts(&model, pass).unwrap());
            assert_close(found.objective, expected.objective, 1e-11);
            assert_eq!((found.letters, found.counts.len()), (expected.letters, expected.counts.len()));
            // The last four describe the columns' spreads, which only Gaussian tracks use.
            let pairs = found.counts.iter().zip(&expected.counts).rev().skip(4);
            pairs.for_each(|(&found, &expected)| assert_close(found, expected, 1e-6));
        }
    }
}

#[test]
fn runs_whose_probability_would_underflow_are_still_exact() {
    let text = "format = 2\ntracks = { call = 'bernoulli', count = 'poisson' }\n\
        [[state]]\nname = 'a'\nstart = 1\nemit.call = { p = 0.5 }\nemit.count = { mean = 0.1 }\nnext = { a = 1e-30, b = 1 }\n\
        [[state]]\nname = 'b'\nemit.call = { p = 0.5 }\nemit.count = { mean = 900 }\nnext = { a = 1e-30, b = 1 }";
    let (model, codes) = (Model::parse(text).unwrap(), [vec![0; 200]]);
    let patterns = Patterns::new(2, ROWS.concat(), &codes).unwrap();
    let found = Batch::of_patterns(&patterns).counts(&model, Pass::Score).unwrap().objective;
    assert_close(found, 200.0 * (0.5_f64.ln() - 0.1) + 199.0 * 1e-30_f64.ln(), 1e-12);
}

#[test]
fn pieces_cover_every_step_once_and_survive_the_trip_to_another_process() {
    let patterns = Patterns::new(2, ROWS.concat(), &codes(&mut stream(1, 0))).unwrap();
    let parts = [0, 1, 2].map(|phase| Patterns::from_words(&patterns.thinned(3, phase).to_words()).unwrap());
    let joined = Patterns::joined(&parts).unwrap();
    assert_eq!(joined.steps(), patterns.steps());
    let model = model(3, false, &mut stream(2, 0));
    let score =
        |patterns: &Patterns| Batch::of_patterns(patterns).counts(&model, Pass::Score).unwrap().objective;
    assert_close(score(&joined), score(&patterns.thinned(1, 0)), 1e-12);
    assert!(Patterns::new(2, ROWS.concat(), &[[6]]).is_err());
}

#[test]
fn a_fit_finds_planted_states_though_one_is_rare() {
    const PLANTED: [[f64; 4]; 4] =
        [[0.01; 4], [0.02, 0.02, 0.02, 0.5], [0.1, 0.8, 0.02, 0.02], [0.9, 0.9, 0.9, 0.05]];
    let (rng, mut state) = (&mut stream(3, 0), 0);
    let mut draw = |_| {
        if rng.random_bool(if state == 0 { 0.01 } else { 0.1 }) {
            state = if state == 0 { [1, 1, 1, 1, 2, 2, 2, 3][rng.random_range(0..8)] } else { 0 };
        }
        (0..4).map(|mark| u32::from(rng.random_bool(PLANTED[state][mark])) << mark).sum()
    };
    let values = (0..16).flat_map(|code| (0..4).map(move |mark| f64::from(code >> mark & 1))).collect();
    let patterns = Patterns::new(4, values, &[(0..150_000).map(&mut draw).collect::<Vec<u32>>()]).unwrap();
    let tracks = (0..4).map(|mark| Track::new(mark.to_string(), Family::Bernoulli)).collect();
    let model =
        Model::fit(tracks, 4, &Batch::of_patterns(&patterns), &Training::for_numbers()).unwrap().model;
    for planted in PLANTED {
        let is_close =
            |state: &State| state.emit.iter().zip(planted).all(|(p, planted)| (p - planted).abs() < 0.04);
        assert!(model.states().iter().any(is_close), "{planted:?} is not in {model}");
    }
}
