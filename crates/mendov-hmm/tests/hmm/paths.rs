//! The k best paths, the best legal path and random draws, against enumeration.

use std::collections::BTreeMap;

use mendov_hmm::{Batch, Engine, Error, Model, Run, Sampler};
use mendov_prob::random::stream;

use crate::assert_close;
use crate::engine::two_states;
use crate::enumeration::{cases, walks};
use crate::random::{self, Recipe};

fn spelled(runs: &[Run]) -> Vec<usize> {
    assert!(
        runs[0].range.start == 0
            && runs
                .windows(2)
                .all(|pair| pair[0].range.end == pair[1].range.start && pair[0].group != pair[1].group)
    );
    runs.iter().flat_map(|run| vec![run.group; run.range.len()]).collect()
}

/// For each path of emitting states, `join` over its routes through silent states.
fn by_path(model: &Model, letters: &[u8], join: fn(f64, f64) -> f64) -> BTreeMap<Vec<usize>, f64> {
    let mut paths = BTreeMap::new();
    for walk in walks(model, letters) {
        let total = paths.entry(walk.states).or_insert(0.0);
        *total = join(*total, walk.probability);
    }
    paths
}

fn legal(engine: &Engine<'_>, labels: &[usize]) -> Result<Vec<usize>, Error> {
    let mut runs = Vec::new();
    engine.stream_legal(labels, |_, run| {
        runs.push(run);
        Ok(())
    })?;
    Ok(spelled(&runs))
}

#[test]
fn the_best_paths_are_the_top_of_the_sorted_list() {
    for (model, letters) in cases() {
        let (all, data) = (by_path(&model, &letters, f64::max), model.letters([&letters[..]]).unwrap());
        let best = Engine::new(model.best_routes(), &data)
            .unwrap()
            .best_paths(0, 7, model.owners())
            .unwrap_or_default();
        let mut sorted: Vec<f64> = all.values().copied().collect();
        sorted.sort_by(|a, b| b.total_cmp(a));
        assert_eq!(best.len(), sorted.len().min(7));
        for (rank, (path, expected)) in best.iter().zip(sorted).enumerate() {
            assert_close(path.log_probability, expected.ln(), 1e-12);
            assert_close(all[&spelled(&path.runs)].ln(), expected.ln(), 1e-12);
            assert!(best[..rank].iter().all(|earlier| earlier.runs != path.runs));
        }
    }
}

#[test]
fn the_legal_path_has_the_most_expected_correct_labels() {
    for (model, letters) in cases() {
        let (all, data) = (by_path(&model, &letters, |a, b| a + b), model.letters([&letters[..]]).unwrap());
        let Ok(found) = legal(&Engine::new(model.graph(), &data).unwrap(), model.owners()) else {
            assert!(all.is_empty());
            continue;
        };
        let correct = |guess: &[usize]| {
            all.iter()
                .map(|(path, p)| p * path.iter().zip(guess).filter(|(a, b)| a == b).count() as f64)
                .sum::<f64>()
        };
        assert!(all.contains_key(&found));
        assert_close(
            correct(&found).ln(),
            all.keys().map(|path| correct(path)).fold(0.0, f64::max).ln(),
            1e-12,
        );
    }
}

#[test]
fn long_paths_survive_pruning() {
    let rng = &mut stream(8, 0);
    let letters = random::dna(60_000, 0.0, rng);
    let model = random::model(Recipe { states: 5, ..Recipe::default() }, rng);
    let data = model.letters([&letters[..]]).unwrap();
    let engine = Engine::new(model.graph(), &data).unwrap();
    let best = engine.best_paths(0, 3, model.owners()).unwrap();
    assert_close(best[0].log_probability, engine.viterbi().unwrap()[0].log_probability, 1e-12);
    let labellings = [best[2].runs.iter().map(|run| (run.range.clone(), run.group)).collect()];
    let exact = mendov_hmm::Labelled::new(&data, model.owners(), &labellings).unwrap();
    assert_close(
        Engine::new(model.graph(), &exact).unwrap().log_likelihoods()[0],
        best[2].log_probability,
        1e-12,
    );

    // Every path is legal here, so the answer is each position's most probable label.
    let posterior = model.posterior([&letters[..]]).unwrap().remove(0);
    let likeliest = posterior.chunks(3).map(|row| (0..3).max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap());
    assert!(legal(&engine, model.state_labels()).unwrap().into_iter().eq(likeliest));

    let model =
        random::model(Recipe { states: 3, zero_transitions: 0.6, durations: true, ..Recipe::default() }, rng);
    let data = model.letters([&letters[..]]).unwrap();
    let labels = legal(&Engine::new(model.graph(), &data).unwrap(), model.state_labels()).unwrap();
    let labellings = [(0..).zip(labels).map(|(position, label)| (position..position + 1, label)).collect()];
    assert!(
        Batch { labellings: Some(&labellings), ..Batch::new([&letters[..]]) }
            .log_likelihoods(&model)
            .unwrap()[0]
            .is_finite()
    );
}

#[track_caller]
fn assert_frequency(count: usize, draws: usize, p: f64) {
    let expected = draws as f64 * p;
    assert!(
        (count as f64 - expected).abs() <= 5.0 * (expected * (1.0 - p)).abs().sqrt() + 2.0,
        "{count} of {draws} at {p}"
    );
}

#[test]
fn drawn_paths_follow_the_posterior() {
    const DRAWS: usize = 4000;
    for (model, letters) in cases().step_by(3) {
        let (all, data) = (by_path(&model, &letters, |a, b| a + b), model.letters([&letters[..]]).unwrap());
        let mut counts = BTreeMap::new();
        let outcome = Engine::new(model.graph(), &data).unwrap().draw_paths(
            DRAWS,
            model.owners(),
            |_, path| stream(9, path as u64),
            |_, paths| {
                for path in paths {
                    assert_close(path.log_probability, all[&spelled(&path.runs)].ln(), 1e-12);
                    *counts.entry(spelled(&path.runs)).or_insert(0) += 1;
                }
                Ok::<_, Error>(())
            },
        );
        assert_eq!(outcome.is_err(), all.is_empty());
        all.iter().for_each(|(path, p)| {
            assert_frequency(counts.get(path).copied().unwrap_or(0), DRAWS, p / all.values().sum::<f64>())
        });
    }
}

#[test]
fn draws_over_many_tiles_match_the_marginals_in_any_range() {
    let underflowing =
        two_states([1.0, 0.0], [[0.999, 0.001], [0.0, 1.0]], [[0.4, 0.1, 0.1, 0.4], [0.1, 0.4, 0.4, 0.1]]);
    let rich =
        |i: usize| if i / 300 % 5 == 1 { [1, 2, 2, 1, 3][i * 7 % 5] } else { [0, 3, 1, 0, 2, 3][i % 6] };
    let cases = [
        (underflowing, [vec![1_u8; 2000], vec![0; 6000]].concat()),
        (Model::preset("cpg").unwrap(), (0..8000).map(rich).collect()),
    ];
    for (model, letters) in cases {
        let (data, mut counts) = (model.letters([&letters[..]]).unwrap(), vec![0; letters.len()]);
        let drawn = Engine::new(model.graph(), &data).unwrap().draw_paths(
            200,
            model.state_labels(),
            |_, path| stream(10, path as u64),
            |_, paths| {
                paths
                    .iter()
                    .flat_map(|path| &path.runs)
                    .filter(|run| run.group == 0)
                    .flat_map(|run| run.range.clone())
                    .for_each(|position| counts[position] += 1);
                Ok::<_, Error>(())
            },
        );
        drawn.unwrap();
        model.posterior([&letters[..]]).unwrap()[0]
            .chunks(2)
            .zip(counts)
            .for_each(|(p, count)| assert_frequency(count, 200, p[0]));
    }
}

#[test]
fn sampled_sequences_have_their_likelihoods() {
    const DRAWS: usize = 6000;
    let triples: Vec<[u8; 3]> = (0..64).map(|word| [word >> 4, word >> 2 & 3, word & 3]).collect();
    for (model, _) in cases().step_by(7) {
        let likelihoods: Vec<f64> = model
            .log_likelihoods(triples.iter().map(|triple| &triple[..]))
            .unwrap()
            .iter()
            .map(|log| log.exp())
            .collect();
        let total: f64 = likelihoods.iter().sum();
        for (length, scale) in [(Some(3), total), (None, 1.0)] {
            let Some(sampler) = Sampler::new(&model, length).ok().filter(|_| total > 0.0) else { continue };
            let mut counts = [0; 64];
            for draw in 0..DRAWS {
                if let [a, b, c] = sampler.sample(&mut stream(11, draw as u64)).unwrap().letters[..] {
                    counts[(16 * a + 4 * b + c) as usize] += 1;
                }
            }
            counts
                .into_iter()
                .zip(&likelihoods)
                .for_each(|(count, p)| assert_frequency(count, DRAWS, p / scale));
        }
    }
}
