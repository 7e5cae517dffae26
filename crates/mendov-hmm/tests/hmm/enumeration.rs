//! Every path through the states as written, silent ones included, one at a time.

use mendov_hmm::textbook::Tables;
use mendov_hmm::{Batch, Model, Training};
use mendov_prob::em::Options;
use mendov_prob::normalise;
use mendov_prob::random::stream;

use crate::assert_close;
use crate::random::{self, Recipe};

/// A path and its joint probability with the sequence.
pub struct Walk {
    /// The state that emits each letter.
    pub states: Vec<usize>,
    /// Each transition taken; None stands for the start or the end.
    pub moves: Vec<(Option<usize>, Option<usize>)>,
    pub probability: f64,
}

fn emission(model: &Model, state: usize, letters: &[u8]) -> f64 {
    let (emit, order) = (&model.states()[state].emit, model.states()[state].order(4));
    let (&letter, before) = letters.split_last().unwrap();
    let known: Vec<usize> =
        before.iter().rev().take(order).take_while(|&&code| code < 4).map(|&code| code.into()).collect();
    let fits =
        |context: &usize| known.iter().enumerate().all(|(back, &code)| context >> (2 * back) & 3 == code);
    let contexts: Vec<usize> = (0..emit.len() / 4).filter(fits).collect();
    let members = model.alphabet().members(letter.into());
    contexts
        .iter()
        .flat_map(|context| members.iter().map(move |&letter| emit[4 * context + letter as usize]))
        .sum::<f64>()
        / contexts.len() as f64
}

pub fn walks(model: &Model, letters: &[u8]) -> Vec<Walk> {
    let states = model.states();
    let mut done = Vec::new();
    // Each entry is about to visit a state in which it has emitted so many letters in a row.
    let mut pending: Vec<(usize, usize, Walk)> = (0..states.len())
        .map(|s| (s, 0, Walk { states: vec![], moves: vec![(None, Some(s))], probability: states[s].start }))
        .collect();
    while let Some((s, mut stay, mut walk)) = pending.pop() {
        if !states[s].is_silent() {
            if walk.states.len() == letters.len() {
                continue;
            }
            walk.states.push(s);
            walk.probability *= emission(model, s, &letters[..walk.states.len()]);
            stay += 1;
        }
        let last = walk.states.last().copied();
        let branch = |to, p: f64| Walk {
            states: walk.states.clone(),
            moves: [&walk.moves[..], &[(Some(s), to)]].concat(),
            probability: walk.probability * p,
        };
        let complete = walk.states.len() == letters.len();
        if walk.probability == 0.0 {
            continue;
        } else if complete && !model.has_end() {
            done.push(walk);
        } else if !states[s].is_silent() && stay < states[s].min_duration {
            pending.push((s, stay, walk));
        } else {
            done.extend((complete && states[s].end > 0.0).then(|| branch(None, states[s].end)));
            let stay_in = |to: usize| if states[to].is_silent() || Some(to) == last { stay } else { 0 };
            pending.extend(states[s].next.iter().map(|&(to, p)| (to, stay_in(to), branch(Some(to), p))));
        }
    }
    done
}

/// Small models of every kind, each with a short sequence.
pub fn cases() -> impl Iterator<Item = (Model, Vec<u8>)> {
    (0..240).map(|seed: usize| {
        let rng = &mut stream(1, seed as u64);
        let recipe = Recipe {
            states: 1 + seed % 3,
            order: seed / 3 % 3,
            zero_transitions: 0.3,
            zero_emissions: 0.1,
            silent: [0, 0, 1, 2][seed / 9 % 4],
            ends: seed % 5 < 2,
            durations: seed % 7 < 2,
            ..Recipe::default()
        };
        (random::model(recipe, rng), random::dna(1 + seed % 5, 0.15, rng))
    })
}

#[test]
fn textbook_tables_equal_the_sum_over_all_paths() {
    for (model, letters) in cases() {
        let (walks, data) = (walks(&model, &letters), model.letters([&letters[..]]).unwrap());
        let total: f64 = walks.iter().map(|walk| walk.probability).sum();
        let tables = Tables::new(model.graph(), &data, 0);
        assert_close(tables.log_likelihood, total.ln(), 1e-12);
        let best = walks.iter().map(|walk| walk.probability).fold(0.0, f64::max);
        assert_close(Tables::new(model.best_routes(), &data, 0).path_log_probability, best.ln(), 1e-12);
        for (position, row) in tables.posterior.iter().enumerate().filter(|_| total > 0.0) {
            for state in 0..model.states().len() {
                let found: f64 = row
                    .iter()
                    .zip(model.owners())
                    .filter(|(_, owner)| **owner == state)
                    .map(|(p, _)| p)
                    .sum();
                let through: f64 = walks
                    .iter()
                    .filter(|walk| walk.states[position] == state)
                    .map(|walk| walk.probability)
                    .sum();
                assert_close(found, through / total, 1e-12);
            }
        }
    }
}

#[test]
fn a_baum_welch_step_equals_counting_over_all_paths() {
    let once = Training {
        em: Options { passes: 1, tolerance: 0.0, accelerate: false },
        pseudocount: 0.0,
        ..Training::default()
    };
    for (model, letters) in cases() {
        let walks = walks(&model, &letters);
        let Ok(trained) = model.train(&mut Batch::new([&letters[..]]), &once) else {
            assert!(walks.is_empty());
            continue;
        };
        let uses = |from, to| {
            walks
                .iter()
                .map(|walk| {
                    walk.probability * walk.moves.iter().filter(|&&step| step == (from, to)).count() as f64
                })
                .sum()
        };
        let total: f64 = walks.iter().map(|walk| walk.probability).sum();
        for (s, (new, old)) in trained.model.states().iter().zip(model.states()).enumerate() {
            assert_close(new.start, uses(None, Some(s)) / total, 1e-10);
            let mut expected: Vec<f64> =
                old.next.iter().map(|next| Some(next.0)).chain([None]).map(|to| uses(Some(s), to)).collect();
            if normalise(&mut expected) == 0.0 {
                expected = old.next.iter().map(|next| next.1).chain([old.end]).collect();
            }
            new.next
                .iter()
                .map(|next| next.1)
                .chain([new.end])
                .zip(expected)
                .for_each(|(found, expected)| assert_close(found, expected, 1e-10));
            if old.emit.len() == 4 && letters.iter().all(|&code| code < 4) {
                let emitted = |walk: &Walk, code| {
                    walk.states.iter().zip(&letters).filter(|&pair| pair == (&s, &code)).count() as f64
                };
                let mut expected: Vec<f64> = (0..4)
                    .map(|code| walks.iter().map(|walk| walk.probability * emitted(walk, code)).sum())
                    .collect();
                let expected = if normalise(&mut expected) > 0.0 { &expected } else { &old.emit };
                new.emit
                    .iter()
                    .zip(expected)
                    .for_each(|(&found, &expected)| assert_close(found, expected, 1e-10));
            }
        }
        assert!(trained.log_likelihood >= total.ln() - 1e-12);
    }
}
