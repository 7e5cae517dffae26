//! The engine against the textbook, at every instruction set the machine has.

use mendov_hmm::textbook::Tables;
use mendov_hmm::{Emissions, Engine, Error, Functions, Graph, Likelihoods, Model, State};
use mendov_prob::random::stream;
use mendov_runtime::Isa;
use mendov_seq::Alphabet;
use rand::Rng;

use crate::random::{self, Recipe};
use crate::{assert_close, enumeration};

/// The textbook's logarithms lose about this much over 20,000 letters.
const POSTERIOR: f64 = 2e-8;

pub fn check(graph: &Graph, data: &dyn Emissions) {
    let states = graph.states();
    let tables: Vec<(usize, Tables)> = (0..data.sequences())
        .filter(|&s| data.length(s) > 0)
        .map(|s| (s, Tables::new(graph, data, s)))
        .collect();
    let impossible = tables.iter().find(|(_, tables)| tables.log_likelihood == f64::NEG_INFINITY).map(
        |&(sequence, ref tables)| {
            let dead = |row: &Vec<f64>| row.iter().all(|&log| log == f64::NEG_INFINITY);
            Error::Impossible {
                sequence,
                position: tables.forward.iter().position(dead).unwrap_or(tables.forward.len()),
            }
        },
    );
    for isa in Isa::available() {
        let engine = Engine::new(graph, data).unwrap().with_isa(isa);
        let scores = engine.log_likelihoods();
        tables.iter().for_each(|(s, tables)| assert_close(scores[*s], tables.log_likelihood, 1e-11));
        let (posterior, paths, counts) =
            (engine.posterior(&Functions::states(states)), engine.viterbi(), engine.expected_counts());
        if impossible.is_some() {
            return assert_eq!(
                [posterior.err(), paths.err(), counts.err()],
                [0; 3].map(|_| impossible.clone())
            );
        }
        let (posterior, paths, counts) = (posterior.unwrap(), paths.unwrap(), counts.unwrap());
        let values: Vec<f64> = (0..states).map(|state| (state * 2 / states) as f64 * 3.0).collect();
        let means = engine.posterior(&Functions::one(&values).unwrap()).unwrap();
        let mut expected_rows = vec![0.0; counts.rows.len()];
        for (s, tables) in &tables {
            assert_close(paths[*s].log_probability, tables.path_log_probability, 1e-10);
            let mut rows = vec![0; data.length(*s)];
            data.rows(*s, 0, &mut rows);
            for (position, expected) in tables.posterior.iter().enumerate() {
                for (state, &p) in expected.iter().enumerate() {
                    assert_close(posterior[*s][position * states + state], p, POSTERIOR);
                    if let Some(uses) = expected_rows.get_mut(rows[position] as usize * states + state) {
                        *uses += p;
                    }
                }
                assert_close(
                    means[*s][position],
                    expected.iter().zip(&values).map(|(p, value)| p * value).sum(),
                    POSTERIOR,
                );
            }
        }
        let total = |of: &dyn Fn(&Tables) -> f64| tables.iter().map(|(_, tables)| of(tables)).sum::<f64>();
        assert_close(counts.log_likelihood, total(&|tables| tables.log_likelihood), 1e-11);
        for (edge, &uses) in counts.edges.iter().enumerate() {
            assert_close(uses, total(&|tables| tables.edge_counts[edge]), POSTERIOR);
        }
        for state in 0..states {
            assert_close(counts.start[state], total(&|tables| tables.posterior[0][state]), POSTERIOR);
            assert_close(
                counts.end[state],
                total(&|tables| tables.posterior.last().unwrap()[state]),
                POSTERIOR,
            );
        }
        counts
            .rows
            .iter()
            .zip(expected_rows)
            .for_each(|(&found, expected)| assert_close(found, expected, POSTERIOR));
    }
}

fn check_model(model: &Model, sequences: &[Vec<u8>]) {
    check(model.graph(), &model.letters(sequences.iter().map(Vec::as_slice)).unwrap());
}

pub fn two_states(start: [f64; 2], next: [[f64; 2]; 2], emit: [[f64; 4]; 2]) -> Model {
    let state = |i: usize| State {
        start: start[i],
        emit: emit[i].into(),
        next: (0..).zip(next[i]).collect(),
        ..State::new(i.to_string())
    };
    Model::new(Alphabet::dna(), vec![state(0), state(1)]).unwrap()
}

fn runs(runs: &[(u8, usize)]) -> Vec<u8> {
    runs.iter().flat_map(|&(code, count)| vec![code; count]).collect()
}

#[test]
fn tiny_models_of_every_kind() {
    enumeration::cases().for_each(|(model, letters)| check_model(&model, &[letters]));
}

#[test]
fn random_models_with_zeros_on_ragged_sequences() {
    for seed in 0..60 {
        let rng = &mut stream(2, seed as u64);
        let states = [1, 2, 3, 4, 5, 7, 8, 12, 17, 30][seed % 10];
        let recipe = Recipe {
            states,
            order: [0, 0, 2][seed % 3],
            zero_transitions: [0.0, 0.4, 0.9][seed / 10 % 3],
            zero_emissions: if seed % 7 == 0 { 0.3 } else { 0.0 },
            stickiness: [0.0, 30.0, 3000.0, 1e7][seed % 4],
            silent: seed % 11 / 9,
            ends: seed % 6 == 5,
            durations: seed % 13 == 0,
        };
        let model = random::model(recipe, rng);
        let mut lengths: Vec<usize> =
            (0..rng.random_range(0..20)).map(|_| rng.random_range(0..150)).collect();
        lengths.insert(lengths.len() / 2, 40_000 / states.max(2));
        check_model(
            &model,
            &lengths
                .iter()
                .map(|&length| random::dna(length, [0.0, 0.002][seed % 2], rng))
                .collect::<Vec<_>>(),
        );
    }
}

#[test]
fn the_cpg_model_with_and_without_runs_of_n() {
    let (model, rng) = (Model::preset("cpg").unwrap(), &mut stream(3, 0));
    let mut long = random::dna(20_000, 0.0, rng);
    long[7000..8000].iter_mut().for_each(|code| *code = 1 + *code % 2);
    let short: Vec<Vec<u8>> =
        (0..21).map(|i| random::dna(i * 13, if i == 9 { 0.1 } else { 0.0 }, rng)).collect();
    check_model(&model, &short);
    check_model(&model, &[long.clone()]);
    long[11_000..16_000].fill(4);
    check_model(&model, &[long]);
}

#[test]
fn a_state_that_underflows_and_comes_back() {
    let (start, next) = ([1.0, 0.0], [[0.999, 0.001], [0.0, 1.0]]);
    let model = two_states(start, next, [[0.4, 0.1, 0.1, 0.4], [0.1, 0.4, 0.4, 0.1]]);
    let letters = runs(&[(1, 2000), (0, 6000)]);
    assert_eq!(model.log_likelihoods([&letters[..]]).unwrap()[0].round(), -10_111.0);
    check_model(&model, &[letters]);
    // Far enough behind to leave the range of the max-plus lanes too.
    check_model(&model, &[runs(&[(1, 13_000), (0, 13_500)])]);

    let model = two_states(start, next, [[0.4, 0.1, 0.1, 0.4], [0.1, 0.5, 0.4, 0.0]]);
    let letters = runs(&[(1, 2000), (3, 1)]);
    assert_eq!(model.log_likelihoods([&letters[..]]).unwrap()[0].round(), -4608.0);
    check_model(&model, &vec![letters; 9]);
}

#[test]
fn transitions_of_1e_minus_300() {
    let emit = [[0.4, 0.1, 0.1, 0.4], [0.1, 0.4, 0.4, 0.1]];
    for tiny in [1e-20, 1e-60, 1e-100, 1e-300, 5e-324] {
        for start in [[1.0, 0.0], [0.5, 0.5]] {
            let model = two_states(start, [[1.0, tiny], [tiny, 1.0]], emit);
            check_model(
                &model,
                &[
                    runs(&[(0, 3000), (1, 3000), (0, 700)]),
                    runs(&[(1, 600)]),
                    random::dna(3000, 0.0, &mut stream(4, 0)),
                ],
            );
        }
    }
}

#[test]
fn models_that_never_forget() {
    let letters = [random::dna(20_000, 0.0, &mut stream(5, 0))];
    let similar = [[0.26, 0.24, 0.25, 0.25], [0.24, 0.26, 0.25, 0.25]];
    check_model(&two_states([0.3, 0.7], [[1.0, 0.0], [0.0, 1.0]], similar), &letters);
    check_model(&two_states([0.3, 0.7], [[0.0, 1.0], [1.0, 0.0]], similar), &letters);
    // Only the very last letter tells the states apart.
    let model =
        two_states([0.5, 0.5], [[1.0, 0.0], [0.0, 1.0]], [[0.5, 0.5, 0.0, 0.0], [0.5, 0.0, 0.5, 0.0]]);
    check_model(&model, &[runs(&[(0, 20_000), (2, 1)])]);
}

/// Transitions of `size` × `size` states, as blocks of a random dense model that `blocks` weighs.
fn in_blocks(blocks: &[&[f64]], size: usize, seed: u64) -> Model {
    let recipe = Recipe { states: blocks.len() * size, stickiness: 3.0, ..Recipe::default() };
    let mut states = random::model(recipe, &mut stream(8, seed)).states().to_vec();
    for (from, state) in states.iter_mut().enumerate() {
        state.next.iter_mut().for_each(|(to, p)| *p *= blocks[from / size][*to / size]);
        let sum: f64 = state.next.iter().map(|next| next.1).sum();
        state.next.iter_mut().for_each(|(_, p)| *p /= sum);
        // Alike enough that the race between the blocks stays open.
        state.emit.iter_mut().for_each(|p| *p = 0.2 + 0.2 * *p);
    }
    Model::new(Alphabet::dna(), states).unwrap()
}

#[test]
fn mixtures_cycles_and_chains_of_blocks() {
    let mixture: &[&[f64]] = &[&[1.0, 0.0, 0.0], &[0.0, 1.0, 0.0], &[0.0, 0.0, 1.0]];
    let cycle: &[&[f64]] = &[&[0.0, 1.0, 0.0], &[0.0, 0.0, 1.0], &[1.0, 0.0, 0.0]];
    let both: &[&[f64]] = &[&[0.0, 1.0, 0.0], &[1.0, 0.0, 0.0], &[0.0, 0.0, 1.0]];
    let chain: &[&[f64]] = &[&[1.0, 1e-4, 0.0], &[0.0, 1.0, 1e-4], &[0.0, 0.0, 1.0]];
    for (seed, blocks) in (0..).zip([mixture, cycle, both, chain]) {
        let rng = &mut stream(9, seed);
        let letters = [12_000, 0, 1, 700, 5001].map(|length| random::dna(length, 0.001, rng));
        check_model(&in_blocks(blocks, 1, seed), &letters);
        check_model(&in_blocks(blocks, 3, seed), &letters[..1]);
    }
}

#[test]
fn a_cycle_that_is_entered_in_any_phase_and_a_model_that_hardly_forgets() {
    let entered: &[&[f64]] = &[&[1.0, 1.0, 1.0], &[0.0, 0.0, 1.0], &[0.0, 1.0, 0.0]];
    let once: &[&[f64]] = &[&[0.0, 1.0, 1.0], &[0.0, 0.0, 1.0], &[0.0, 1.0, 0.0]];
    let sticky: &[&[f64]] = &[&[1.0, 1e-12], &[1e-12, 1.0]];
    let letters = [random::dna(9000, 0.0, &mut stream(11, 0))];
    [entered, once, sticky].into_iter().for_each(|blocks| check_model(&in_blocks(blocks, 1, 0), &letters));
}

#[test]
fn a_hopeless_component_keeps_its_small_posterior() {
    let model = two_states([0.5, 0.5], [[1.0, 0.0], [0.0, 1.0]], [[0.25; 4], [0.24, 0.26, 0.25, 0.25]]);
    let posterior = model.posterior([&runs(&[(0, 10_000)])[..]]).unwrap().remove(0);
    assert_close(posterior[2 * 5000 + 1].ln(), 10_000.0 * 0.96_f64.ln(), 1e-9);
}

#[test]
fn a_folded_group_in_which_one_sequence_is_impossible() {
    let mut states = Model::preset("cpg").unwrap().states().to_vec();
    for state in states.iter_mut().filter(|state| state.name.starts_with('C')) {
        let forbidden: f64 = [2, 6].map(|g| std::mem::take(&mut state.next[g].1)).iter().sum();
        state.next[0].1 += forbidden;
    }
    check_model(&Model::new(Alphabet::dna(), states).unwrap(), &[vec![0, 3, 0, 3], vec![3, 3, 1, 2, 3, 3]]);
}

#[test]
fn branches_that_are_far_apart_and_draw_level() {
    let model =
        two_states([0.5, 0.5], [[1.0, 0.0], [0.0, 1.0]], [[0.3, 0.2, 0.3, 0.2], [0.2, 0.3, 0.2, 0.3]]);
    check_model(&model, &[runs(&[(0, 6000), (1, 6001)])]);
}

#[test]
fn estimated_boundaries_are_corrected_where_the_letters_say_nothing() {
    let emit = [[0.7, 0.1, 0.1, 0.1], [0.02, 0.02, 0.48, 0.48]];
    let model = two_states([0.5, 0.5], [[0.999, 0.001], [0.002, 0.998]], emit);
    let letters = random::dna(150_000, 0.0, &mut stream(10, 0));
    // None, one that a job can mend, and one that needs exact boundaries from there on.
    for unknown in [0..0, 100_700..101_500, 131_000..136_000] {
        let mut letters = letters.clone();
        letters[unknown].fill(4);
        check_model(&model, &[letters]);
    }
}

#[test]
fn an_impossible_letter_is_located() {
    let model =
        two_states([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], [[0.5, 0.5, 0.0, 0.0], [0.5, 0.0, 0.5, 0.0]]);
    for position in [0, 1, 1024, 15_000, 19_999] {
        check_model(&model, &[runs(&[(0, 5)]), runs(&[(0, position), (3, 1), (0, 19_999 - position)])]);
    }
}

#[test]
fn a_callers_own_weights_of_any_range() {
    for (seed, spread) in [1.0, 30.0, 3000.0, 1.0, 30.0, 3000.0].into_iter().enumerate() {
        let (rng, states) = (&mut stream(6, seed as u64), 2 + seed);
        let model = random::model(
            Recipe { states, zero_transitions: if seed < 3 { 0.0 } else { 0.5 }, ..Recipe::default() },
            rng,
        );
        let lengths = [(3000.0 / f64::sqrt(spread)) as usize, 0, 1, 40];
        let logs = (0..lengths.iter().sum::<usize>() * states)
            .map(|_| spread * rng.random_range(-1.0..1.0))
            .collect();
        check(model.graph(), &Likelihoods::new(states, logs, &lengths).unwrap());
    }
}

#[test]
fn threads_and_fused_instruction_sets_give_the_same_bits() {
    let rng = &mut stream(7, 0);
    let letters = random::dna(600_000, 1e-5, rng);
    let dense = random::model(Recipe { states: 7, stickiness: 100.0, ..Recipe::default() }, rng);
    for model in [dense, Model::preset("cpg").unwrap()] {
        let data = model.letters([&letters[..], &letters[..999]]).unwrap();
        let run = |threads, isa| {
            let engine = Engine::new(model.graph(), &data).unwrap().with_isa(isa);
            let all = || {
                (
                    engine.log_likelihoods(),
                    engine.posterior(&model.indicator(0)),
                    engine.viterbi(),
                    engine.expected_counts(),
                )
            };
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(all)
        };
        let expected = run(1, Isa::current());
        assert!(run(5, Isa::current()) == expected);
        assert!(
            Isa::available()
                .into_iter()
                .filter(|isa| isa.name().starts_with("avx"))
                .all(|isa| run(2, isa) == expected)
        );
    }
}
