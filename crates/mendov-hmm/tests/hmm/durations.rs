//! Minimum durations as delays, against the same model with a state for each of their steps.

use mendov_hmm::{
    Batch, Emissions, Engine, Error, Functions, GroupPath, Labelled, Labelling, Likelihoods, Method, Model,
    Pass, Run, Sampler, State,
};
use mendov_prob::random::{Stream, stream};
use rand::Rng;

use crate::assert_close;
use crate::engine::two_states;
use crate::random::{self, Recipe};

fn with_durations(model: &Model, durations: &[usize]) -> Model {
    let mut states = model.states().to_vec();
    states.iter_mut().zip(durations).for_each(|(state, &duration)| state.min_duration = duration);
    Model::new(model.alphabet().clone(), states).unwrap().delayed().unwrap()
}

fn random_model(seed: u64, rng: &mut Stream) -> Model {
    let recipe = Recipe {
        states: [1, 2, 2, 3, 4, 5, 9][rng.random_range(0..7)],
        order: rng.random_range(0..3),
        zero_transitions: [0.0, 0.5][rng.random_range(0..2)],
        zero_emissions: [0.0, 0.0, 0.05, 0.3][rng.random_range(0..4)],
        stickiness: [0.0, 30.0][rng.random_range(0..2)],
        silent: rng.random_range(0..3),
        ends: seed.is_multiple_of(3),
        durations: false,
    };
    let mut durations: Vec<usize> =
        (0..recipe.states).map(|_| [1, 1, 2, 7, 30][rng.random_range(0..5)]).collect();
    durations[rng.random_range(0..recipe.states)] = rng.random_range(100..130);
    with_durations(&random::model(recipe, rng), &durations)
}

/// Random models, each with a sequence of its own or of random letters.
fn cases() -> impl Iterator<Item = (Model, Vec<u8>)> {
    (0..240).map(|seed| {
        let rng = &mut stream(30, seed);
        let (model, length) = (random_model(seed, rng), [1, 2, 40, 115, 400, 2500][rng.random_range(0..6)]);
        let letters = match Sampler::new(&model, Some(length)).unwrap().sample(rng) {
            Ok(sampled) if seed % 4 > 0 => sampled.letters.iter().map(|&letter| letter as u8).collect(),
            _ => random::dna(length, 0.2, rng),
        };
        (model, letters)
    })
}

#[track_caller]
fn assert_all_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    found.iter().zip(expected).for_each(|(&found, &expected)| assert_close(found, expected, tolerance));
}

fn labelling(states: impl IntoIterator<Item = usize>) -> [Labelling; 1] {
    [(0..).zip(states).map(|(position, state)| (position..position + 1, state)).collect()]
}

fn spelled(runs: &[Run]) -> impl Iterator<Item = usize> {
    runs.iter().flat_map(|run| std::iter::repeat_n(run.group, run.range.len()))
}

/// The log-probability of a path of states as written, by the best routes through silent states.
fn score_path(model: &Model, data: &dyn Emissions, states: impl IntoIterator<Item = usize>) -> f64 {
    let labellings = labelling(states);
    let labelled = Labelled::new(data, model.owners(), &labellings).unwrap();
    Engine::new(model.best_routes(), &labelled).unwrap().log_likelihoods()[0]
}

/// Compares likelihood, posterior and best path. Returns whether the sequence is possible.
fn compare(model: &Model, data: &dyn Emissions, expanded: &Model, expanded_data: &dyn Emissions) -> bool {
    let engine = Engine::new(model.graph(), data).unwrap();
    let reference = Engine::new(expanded.graph(), expanded_data).unwrap();
    assert_all_close(&engine.log_likelihoods(), &reference.log_likelihoods(), 1e-11);
    let found = engine.posterior(&Functions::groups(model.owners()));
    let path = Engine::new(model.best_routes(), data).unwrap().viterbi();
    let expected = match reference.posterior(&Functions::groups(expanded.owners())) {
        Ok(expected) => expected,
        Err(error) => {
            assert_eq!(
                [found.err(), path.err(), engine.expected_counts().err()],
                [0; 3].map(|_| Some(error.clone()))
            );
            return false;
        }
    };
    for (&found, &expected) in found.unwrap()[0].iter().zip(&expected[0]) {
        assert!(
            (found - expected).abs() <= 1e-8 * expected + 1e-90 && found <= 1.0,
            "{found} is not {expected}"
        );
    }
    let best =
        Engine::new(expanded.best_routes(), expanded_data).unwrap().viterbi().unwrap()[0].log_probability;
    let path = path.unwrap().remove(0);
    assert_close(path.log_probability, best, 1e-9);
    assert_close(score_path(expanded, expanded_data, path.states.into_iter().map(usize::from)), best, 1e-9);
    true
}

#[test]
fn likelihoods_posteriors_and_paths_are_those_of_the_expanded_model() {
    let possible = cases().filter(|(model, letters)| {
        let expanded = model.expanded().unwrap();
        let [data, expanded_data] = [model, &expanded].map(|model| model.letters([&letters[..]]).unwrap());
        compare(model, &data, &expanded, &expanded_data)
    });
    assert!((120..230).contains(&possible.count()));
}

#[test]
fn states_may_differ_by_any_factor() {
    for seed in 0..60 {
        let rng = &mut stream(31, seed);
        let model = random_model(seed, rng);
        let (expanded, states) = (model.expanded().unwrap(), model.owners().len());
        let spread = [5.0, 60.0, 300.0, 2000.0][seed as usize % 4];
        let mut log = |_| {
            if rng.random_bool(0.002) { f64::NEG_INFINITY } else { -spread * rng.random::<f64>().powi(3) }
        };
        let rows: Vec<Vec<f64>> = (0..700).map(|_| (0..states).map(&mut log).collect()).collect();
        let [data, expanded_data] = [&model, &expanded].map(|model| {
            let logs = rows.iter().flat_map(|row| model.owners().iter().map(|&owner| row[owner])).collect();
            Likelihoods::new(model.owners().len(), logs, &[rows.len()]).unwrap()
        });
        compare(&model, &data, &expanded, &expanded_data);
    }
}

#[test]
fn training_counts_are_those_of_the_expanded_model() {
    for (index, (model, letters)) in cases().enumerate() {
        let expanded = model.expanded().unwrap();
        let known = [vec![(letters.len() / 3..letters.len() / 2, 0)], vec![], vec![]];
        let batch = Batch {
            labellings: (index % 2 == 0).then_some(&known[..]),
            ..Batch::new([&letters[..], &[], &letters[..letters.len() * 3 / 4]])
        };
        let count = |model, batch: &Batch<'_>, method| {
            batch.counts(model, Pass::Count { method, start_from_frequencies: index % 5 == 0 })
        };
        let [found, expected] = [&model, &expanded].map(|model| count(model, &batch, Method::BaumWelch));
        assert_eq!(found.as_ref().err(), expected.as_ref().err());
        let (Ok(found), Ok(expected)) = (found, expected) else { continue };
        assert_close(found.objective, expected.objective, 1e-11);
        assert_all_close(&found.counts, &expected.counts, 1e-9);

        // Labels that leave one path leave no ties to break.
        if model.labels().len() == model.owners().len() {
            let path =
                labelling(model.viterbi([&letters[..]]).unwrap()[0].states.iter().map(|&state| state.into()));
            let batch = Batch { labellings: Some(&path), ..Batch::new([&letters[..]]) };
            for method in [Method::Viterbi, Method::Posterior] {
                let [found, expected] =
                    [&model, &expanded].map(|model| count(model, &batch, method).unwrap());
                assert_all_close(&found.counts, &expected.counts, 1e-9);
            }
        }
    }
}

#[test]
fn best_legal_drawn_and_sampled_paths_are_those_of_the_expanded_model() {
    for (model, letters) in cases() {
        let expanded = model.expanded().unwrap();
        let [found, expected] = [&model, &expanded].map(|model| {
            let sampled = Sampler::new(model, Some(letters.len())).unwrap().sample(&mut stream(32, 0));
            sampled.map(|sampled| sampled.letters)
        });
        assert_eq!(found, expected);

        let [found, expected] = [&model, &expanded].map(|model| other_paths(model, &letters));
        assert_eq!(found.as_ref().err(), expected.as_ref().err());
        let (Ok(found), Ok(expected)) = (found, expected) else { continue };
        let data = model.letters([&letters[..]]).unwrap();
        assert_eq!(found.best.len(), expected.best.len());
        for (found, expected) in found.best.iter().zip(&expected.best) {
            assert_close(found.log_probability, expected.log_probability, 1e-11);
            assert_close(score_path(&model, &data, spelled(&found.runs)), expected.log_probability, 1e-11);
        }
        for (found, expected) in found.drawn.iter().zip(&expected.drawn) {
            assert_eq!(found.runs, expected.runs);
            assert_close(found.log_probability, expected.log_probability, 1e-11);
        }
        assert!(score_path(&model, &data, spelled(&found.legal)).is_finite());
        assert_close(found.expected_correct, expected.expected_correct, 1e-9);
    }
}

struct OtherPaths {
    best: Vec<GroupPath>,
    drawn: Vec<GroupPath>,
    legal: Vec<Run>,
    expected_correct: f64,
}

fn other_paths(model: &Model, letters: &[u8]) -> Result<OtherPaths, Error> {
    let data = model.letters([letters])?;
    let best = Engine::new(model.best_routes(), &data)?.best_paths(0, 4, model.owners())?;
    let (engine, mut drawn, mut legal) = (Engine::new(model.graph(), &data)?, Vec::new(), Vec::new());
    engine.draw_paths(
        3,
        model.owners(),
        |_, path| stream(33, path as u64),
        |_, paths| {
            drawn = paths;
            Ok::<_, Error>(())
        },
    )?;
    engine.stream_legal(model.owners(), |_, run| {
        legal.push(run);
        Ok::<_, Error>(())
    })?;
    let states = Functions::groups(model.owners());
    let posterior = engine.posterior(&states)?.remove(0);
    let expected_correct =
        posterior.chunks(states.count()).zip(spelled(&legal)).map(|(p, state)| p[state]).sum();
    Ok(OtherPaths { best, drawn, legal, expected_correct })
}

#[test]
fn durations_of_a_million_follow_a_planted_sequence() {
    const MILLION: usize = 1_000_000;
    let (stay, emit) = (0.999_999, [[0.6, 0.0, 0.1, 0.3], [0.0, 0.6, 0.3, 0.1]]);
    let model = two_states([0.5, 0.5], [[stay, 1.0 - stay], [1.0 - stay, stay]], emit);
    let model = with_durations(&model, &[MILLION; 2]);
    // A and C give their states away, and stand at both ends of each run. The last is cut short.
    let runs = [(0, 1_700_000), (1, MILLION), (0, 1_200_000), (1, 600_000)];
    let states: Vec<u8> =
        runs.iter().flat_map(|&(state, length)| std::iter::repeat_n(state, length)).collect();
    let letter = |(t, &state): (usize, &u8)| if t % 10 == 4 { 2 } else { state };
    let letters: Vec<u8> = states.iter().enumerate().map(letter).collect();
    let emitted = 4_050_000.0 * 0.6_f64.ln() + 290_000.0 * 0.1_f64.ln() + 160_000.0 * 0.3_f64.ln();
    let expected = 0.5_f64.ln() + 3.0 * (1.0 - stay).ln() + 900_000.0 * stay.ln() + emitted;

    assert_close(model.log_likelihoods([&letters[..]]).unwrap()[0], expected, 1e-13);
    let path = model.viterbi([&letters[..]]).unwrap().remove(0);
    assert_close(path.log_probability, expected, 1e-13);
    assert!(path.states.iter().zip(&states).all(|(&found, &planted)| found == planted.into()));
    let data = model.letters([&letters[..]]).unwrap();
    let engine = Engine::new(model.graph(), &data).unwrap();
    assert!(
        engine.posterior(&model.indicator(1)).unwrap()[0]
            .iter()
            .zip(&states)
            .all(|(&p, &state)| p == state.into())
    );
    assert_all_close(&engine.expected_counts().unwrap().edges, &[900_000.0, 2.0, 1.0, 0.0], 1e-9);

    let too_short = [&letters[..2_699_999], &[0]].concat();
    assert_eq!(model.viterbi([&too_short[..]]), Err(Error::Impossible { sequence: 0, position: 2_699_999 }));
}

#[test]
fn threads_change_no_bit() {
    let rng = &mut stream(34, 0);
    let model = with_durations(&random::model(Recipe { states: 3, ..Recipe::default() }, rng), &[500, 1, 40]);
    let sequences: Vec<Vec<u8>> = (0..20).map(|i| random::dna(i % 5 * 6000, 0.01, rng)).collect();
    let data = model.letters(sequences.iter().map(Vec::as_slice)).unwrap();
    let engine = Engine::new(model.graph(), &data).unwrap();
    let all = || (engine.viterbi(), engine.posterior(&Functions::states(3)), engine.expected_counts());
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(all);
    assert!(on(1) == on(3));
}

#[test]
fn durations_beyond_the_limits_are_refused() {
    let model = with_durations(&Model::preset("promoter").unwrap(), &[Model::LONGEST_DURATION; 2]);
    assert!(model.log_likelihoods([&[0_u8, 1][..]]).unwrap()[0].is_finite());
    assert!(model.expanded().unwrap_err().to_string().contains("more than 65536 states"));
    let state = |index: usize| State { name: index.to_string(), ..model.states()[0].clone() };
    let refusal = Model::new(model.alphabet().clone(), (0..11).map(state).collect()).unwrap_err();
    assert!(refusal.to_string().contains("add up to more than"));
}
