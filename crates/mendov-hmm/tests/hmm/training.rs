//! Constraints, priors and the methods of training.

use mendov_hmm::{
    Batch, Checkpoint, Corpus, Error, Labelling, Method, Model, Part, Sampler, Shape, State, Trained,
    Training,
};
use mendov_prob::em::Options;
use mendov_prob::random::stream;
use mendov_seq::{Alphabet, Sequences};

use crate::assert_close;
use crate::engine::two_states;
use crate::random::{self, Recipe};

fn plain(passes: usize) -> Training {
    Training {
        em: Options { passes, tolerance: 0.0, accelerate: false },
        pseudocount: 0.0,
        ..Training::default()
    }
}

fn changed(model: &Model, change: impl Fn(&mut [State])) -> Model {
    let mut states = model.states().to_vec();
    change(&mut states);
    Model::new(model.alphabet().clone(), states).unwrap()
}

fn supervised(model: &Model, letters: &str, labels: &str, training: &Training) -> Trained {
    let records = Sequences::parse(letters, model.alphabet()).unwrap();
    let labelling: Labelling = (0..)
        .zip(labels.chars())
        .map(|(i, name)| (i..i + 1, model.state(&name.to_string()).unwrap()))
        .collect();
    model
        .train(&mut Batch { labellings: Some(&[labelling]), ..Batch::new(records.iter()) }, training)
        .unwrap()
}

/// The textbook's example under a changed promoter model.
fn textbook(change: impl Fn(&mut [State]), training: &Training) -> Vec<State> {
    supervised(&changed(&Model::preset("promoter").unwrap(), change), "GCAAATGC", "BBBPPPBB", training)
        .model
        .states()
        .to_vec()
}

#[track_caller]
fn assert_row(found: impl IntoIterator<Item = f64>, expected: &[f64]) {
    found.into_iter().zip(expected).for_each(|(found, &expected)| assert_close(found, expected, 1e-10));
}

fn next(state: &State) -> impl Iterator<Item = f64> {
    state.next.iter().map(|next| next.1)
}

#[test]
fn supervised_counts_match_the_textbook() {
    let states = textbook(|_| {}, &plain(1));
    assert_row(
        next(&states[0]).chain(states[0].emit.clone()).chain([states[0].start]),
        &[0.75, 0.25, 0.2, 0.4, 0.4, 0.0, 1.0],
    );
    let ended = textbook(|states| (states[0].next[0].1, states[0].end) = (0.75, 0.1), &plain(1));
    assert_row(next(&ended[0]).chain([ended[0].end]), &[0.6, 0.2, 0.2]);
    assert_close(
        textbook(|_| {}, &Training { start_from_frequencies: true, ..plain(1) })[0].start,
        5.0 / 8.0,
        1e-12,
    );
}

#[test]
fn a_prior_gives_the_dirichlet_mean() {
    let state = State {
        start: 1.0,
        emit: vec![0.25; 4],
        next: vec![(0, 1.0)],
        priors: vec![(Part::Emit, 20.0)],
        ..State::new("S")
    };
    let trained =
        supervised(&Model::new(Alphabet::dna(), vec![state]).unwrap(), "AAAAAAAAAAAAACCCGGGG", "", &plain(1));
    assert_row(trained.model.states()[0].emit.clone(), &[0.33, 0.23, 0.24, 0.20]);
}

#[test]
fn frozen_and_tied_parameters_take_their_constrained_optimum() {
    let frozen = textbook(|states| states[0].frozen = vec![Part::EmitEntry(0), Part::Next], &plain(1));
    assert_row(
        frozen[0].emit.iter().copied().chain(next(&frozen[0])),
        &[0.25, 0.375, 0.375, 0.0, 0.85, 0.15],
    );

    // Of seven steps, two change the state.
    let tied = textbook(
        |states| {
            (0..2).for_each(|i| {
                states[i].ties = vec![("leave".into(), Part::NextTo(1 - i)), ("letters".into(), Part::Emit)]
            })
        },
        &plain(1),
    );
    assert_row(next(&tied[0]).chain(next(&tied[1])), &[5.0 / 7.0, 2.0 / 7.0, 2.0 / 7.0, 5.0 / 7.0]);
    tied.iter().for_each(|state| assert_row(state.emit.clone(), &[3.0 / 8.0, 0.25, 0.25, 0.125]));
}

#[test]
fn ties_that_cross_rows_beat_every_point_of_a_grid() {
    // x ties A in both states. y ties C and G of the first state only.
    let tie = |states: &mut [State]| {
        states[0].ties = vec![
            ("x".into(), Part::EmitEntry(0)),
            ("y".into(), Part::EmitEntry(1)),
            ("y".into(), Part::EmitEntry(2)),
        ];
        states[1].ties = vec![("x".into(), Part::EmitEntry(0))];
    };
    let trained = supervised(
        &changed(&Model::preset("promoter").unwrap(), tie),
        "AACCCGTTAAAAAAAC",
        "BBBBBBBBPPPPPPPP",
        &plain(1),
    );
    let [first, second] = [0, 1].map(|state| &trained.model.states()[state].emit);
    let objective =
        |x: f64, y: f64| 9.0 * x.ln() + 4.0 * y.ln() + 2.0 * (1.0 - x - 2.0 * y).ln() + (1.0 - x).ln();
    let grid = (1..1000)
        .flat_map(|x| (1..500).map(move |y| objective(f64::from(x) / 1000.0, f64::from(y) / 1000.0)))
        .fold(f64::MIN, f64::max);
    assert!(first[0] == second[0] && first[1] == first[2] && objective(first[0], first[1]) >= grid);
    assert_row([first.iter().sum(), second[1]], &[1.0, 1.0 - first[0]]);
}

#[test]
fn a_state_never_visited_keeps_its_rows() {
    let model = Model::preset("promoter").unwrap();
    let trained = supervised(&model, "GCAT", "BBBB", &plain(3)).model;
    assert_row(
        trained.states()[1].emit.iter().copied().chain(next(&trained.states()[1])),
        &[0.15, 0.42, 0.30, 0.13, 0.25, 0.75],
    );
    let model = Model::preset("cpg").unwrap();
    let (letters, labellings) = ([0_u8, 3, 3, 0], [vec![(0..4, model.label("background").unwrap())]]);
    let trained = model
        .train(&mut Batch { labellings: Some(&labellings), ..Batch::new([&letters[..]]) }, &plain(2))
        .unwrap()
        .model;
    assert_row(next(&trained.states()[1]), &next(&model.states()[1]).collect::<Vec<_>>());
}

#[test]
fn every_kind_of_model_climbs_with_and_without_acceleration() {
    for seed in 0..24 {
        let rng = &mut stream(12, seed as u64);
        let recipe = Recipe {
            states: 3,
            order: seed % 3,
            zero_transitions: 0.2,
            silent: seed % 2,
            ends: seed % 4 == 0,
            durations: seed % 5 == 0,
            ..Recipe::default()
        };
        let model = changed(&random::model(recipe, rng), |states| {
            states[1].frozen.push(Part::EmitEntry(2));
            [0, 2].into_iter().for_each(|state| states[state].ties.push(("t".into(), Part::EmitAfter(0))));
        });
        let sequences: Vec<Vec<u8>> = (0..5).map(|_| random::dna(300, 0.05, rng)).collect();
        for (method, accelerate) in
            [(Method::BaumWelch, false), (Method::BaumWelch, true), (Method::Viterbi, false)]
        {
            let training = Training {
                method,
                em: Options { passes: 15, tolerance: 0.0, accelerate },
                ..Training::default()
            };
            let trained =
                model.train(&mut Batch::new(sequences.iter().map(Vec::as_slice)), &training).unwrap();
            let (trace, states) = (&trained.traces[0], trained.model.states());
            assert!(
                trace.windows(2).all(|pair| pair[1] >= pair[0] - 1e-9) && trace[14] > trace[0],
                "{seed}: {trace:?}"
            );
            assert!(
                states[1].emit[2] == model.states()[1].emit[2] && states[0].emit[..4] == states[2].emit[..4]
            );
        }
    }
}

#[test]
fn each_method_recovers_a_clear_model_from_its_sample() {
    let truth = two_states(
        [0.5, 0.5],
        [[0.99, 0.01], [0.02, 0.98]],
        [[0.45, 0.05, 0.05, 0.45], [0.1, 0.5, 0.3, 0.1]],
    );
    let letters = Sampler::new(&truth, Some(200_000)).unwrap().sample(&mut stream(13, 0)).unwrap().letters;
    let start =
        two_states([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.3, 0.2, 0.2, 0.3], [0.2, 0.3, 0.3, 0.2]]);
    for (method, error) in [(Method::BaumWelch, 0.005), (Method::Viterbi, 0.02), (Method::Posterior, 0.02)] {
        let trained = start
            .train(&mut Batch::new([&letters[..]]), &Training { method, ..Training::default() })
            .unwrap();
        assert!(trained.converged && trained.free_parameters == 9);
        assert_close(trained.bic() - trained.aic(), 9.0 * (200_000_f64.ln() - 2.0), 1e-9);
        for (found, truth) in trained.model.states().iter().zip(truth.states()) {
            assert!(
                found
                    .emit
                    .iter()
                    .copied()
                    .chain(next(found))
                    .zip(truth.emit.iter().copied().chain(next(truth)))
                    .all(|(a, b)| (a - b).abs() < error)
            );
        }
    }
}

#[test]
fn strand_symmetry_counts_both_strands() {
    let letters = random::dna(500, 0.0, &mut stream(14, 0));
    let both = Training { strand_symmetric: true, ..plain(1) };
    let pair = |x: u8, y: u8| {
        letters.windows(2).filter(|pair| **pair == [x, y] || **pair == [3 - y, 3 - x]).count() as f64
            * if x + y == 3 { 2.0 } else { 1.0 }
    };
    let model = Model::preset("cpg").unwrap();
    let labellings = [vec![(0..500, 0)]];
    let trained = model
        .train(&mut Batch { labellings: Some(&labellings), ..Batch::new([&letters[..]]) }, &both)
        .unwrap();
    for x in 0..4 {
        assert_row(
            next(&trained.model.states()[x as usize]),
            &[0, 1, 2, 3].map(|y| pair(x, y) / (0..4).map(|y| pair(x, y)).sum::<f64>()),
        );
    }
    let trained = Model::preset("promoter").unwrap().train(&mut Batch::new([&letters[..]]), &both).unwrap();
    assert!(
        trained.free_parameters == 5
            && trained
                .model
                .states()
                .iter()
                .all(|state| state.emit[0] == state.emit[3] && state.emit[1] == state.emit[2])
    );
}

/// Stops after a number of checkpoints.
struct Interrupted<'a>(Batch<'a>, usize, Option<Checkpoint>);

impl Corpus for Interrupted<'_> {
    type Error = Error;

    fn for_each_batch(
        &mut self,
        visit: &mut dyn FnMut(&Batch<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        visit(&self.0)
    }

    fn improved(&mut self, checkpoint: &dyn Fn() -> Result<Checkpoint, Error>) -> Result<(), Error> {
        (self.1, self.2) = (self.1 - 1, Some(checkpoint()?));
        if self.1 == 0 { Err(Error::Invalid("stopped".into())) } else { Ok(()) }
    }
}

#[test]
fn restarts_keep_the_best_and_resume_exactly() {
    let letters = random::dna(3000, 0.0, &mut stream(15, 0));
    let shape = Shape {
        names: vec!["a".into(), "b".into(), "c".into()],
        alphabet: Alphabet::dna(),
        order: 0,
        left_to_right: false,
    };
    let (model, batch, training) =
        (Model::random(&shape, 1).unwrap(), Batch::new([&letters[..]]), Training { restarts: 5, ..plain(8) });
    let whole = model.train(&mut batch.clone(), &training).unwrap();
    assert!(
        whole.traces.len() == 5
            && whole.traces.iter().all(|trace| trace[7] <= whole.log_likelihood)
            && whole.traces[0] != whole.traces[1]
    );
    for stop in [3, 8, 9] {
        let mut corpus = Interrupted(batch.clone(), stop, None);
        let _ = model.train(&mut corpus, &training);
        assert_eq!(
            model
                .train(&mut batch.clone(), &Training { resume: corpus.2, ..training.clone() })
                .unwrap()
                .model,
            whole.model
        );
    }
}

#[test]
fn training_on_the_posterior_path_respects_minimum_durations() {
    let truth =
        two_states([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.4, 0.1, 0.1, 0.4], [0.1, 0.4, 0.4, 0.1]]);
    let truth = changed(&truth, |states| states[1].min_duration = 50);
    let letters = Sampler::new(&truth, Some(20_000)).unwrap().sample(&mut stream(16, 0)).unwrap().letters;
    let trained = truth
        .train(&mut Batch::new([&letters[..]]), &Training { method: Method::Posterior, ..plain(3) })
        .unwrap();
    assert!(trained.model.states().iter().all(|state| (0.01..0.995).contains(&state.next[0].1)));
    assert_close(trained.model.states()[1].emit[1], 0.4, 0.02);
}

#[test]
fn ties_that_cannot_hold_are_refused() {
    let refusal = |change: fn(&mut [State])| {
        changed(&Model::preset("promoter").unwrap(), change)
            .train(&mut Batch::new([&[0_u8][..]]), &plain(1))
            .unwrap_err()
            .to_string()
    };
    let with_frozen = refusal(|states| {
        states.iter_mut().for_each(|state| state.ties = vec![("x".into(), Part::NextTo(0))]);
        states[1].frozen = vec![Part::Next];
    });
    assert!(with_frozen.contains("joins a frozen or zero value"));
    let all_equal = refusal(|states| {
        states[0].ties = (0..4)
            .map(Part::EmitEntry)
            .chain([0, 1].map(Part::NextTo))
            .map(|part| ("x".into(), part))
            .collect()
    });
    assert!(all_equal.contains("cannot hold"));
}

#[test]
fn restarts_find_states_that_take_turns() {
    let shape = |states: usize| Shape {
        names: (0..states).map(|state| format!("s{state}")).collect(),
        alphabet: Alphabet::dna(),
        order: 0,
        left_to_right: false,
    };
    for (seed, (period, states)) in (1..).zip([(2, 2), (3, 3), (3, 3), (3, 4), (4, 4), (5, 5), (7, 7)]) {
        let truth = changed(&Model::random(&shape(period), 100 + seed).unwrap(), |states| {
            (1..).zip(states).for_each(|(next, state)| state.next = vec![(next % period, 1.0)]);
        });
        let letters =
            Sampler::new(&truth, Some(10_000)).unwrap().sample(&mut stream(seed, 0)).unwrap().letters;
        let mut batch = Batch::new([&letters[..]]);
        let mut training = Training { restarts: 6, seed, ..Training::default() };
        training.em.passes = 60;
        let trained = Model::random(&shape(states), seed).unwrap().train(&mut batch, &training).unwrap();
        assert!(trained.log_likelihood >= batch.log_likelihoods(&truth).unwrap()[0], "period {period}");
    }
}
