//! Sites at uneven distances, against the textbook on every base and against plain matrix powers.

use mendov_hmm::textbook::Tables;
use mendov_hmm::{Emissions, Engine, Error, Functions, Graph, Likelihoods, Model, Spacing};
use mendov_prob::random::{Stream, stream};
use mendov_runtime::Isa;
use rand::Rng;

use crate::assert_close;
use crate::random::{self, Recipe};

/// The code of N, which says nothing.
const UNSEEN: u8 = mendov_seq::dna::N;

fn positions(sites: usize, widest: u64, rng: &mut Stream) -> Vec<u64> {
    let next =
        |position: &mut u64, _| Some(std::mem::replace(position, *position + rng.random_range(1..=widest)));
    (0..sites).scan(0, next).collect()
}

/// The score of the best path through the sites, each step being a plain power of the matrix.
fn best_score(
    graph: &Graph,
    first: &[f64],
    logs: &[Vec<f64>],
    positions: &[u64],
    path: Option<&[u16]>,
) -> f64 {
    let states = graph.states();
    let allowed = |site: usize, state: usize| path.is_none_or(|path| usize::from(path[site]) == state);
    let keep = |site, state, score: f64| if allowed(site, state) { score } else { f64::NEG_INFINITY };
    let mut scores: Vec<f64> = (0..states).map(|state| keep(0, state, first[state])).collect();
    for site in 1..positions.len() {
        let mut next = vec![f64::NEG_INFINITY; states];
        for (from, &score) in scores.iter().enumerate() {
            let mut row: Vec<f64> = (0..states).map(|state| f64::from(state == from)).collect();
            for _ in positions[site - 1]..positions[site] {
                let before = std::mem::replace(&mut row, vec![0.0; states]);
                graph.edges().for_each(|(from, to, weight)| row[to] += before[from] * weight);
            }
            for to in 0..states {
                next[to] = next[to].max(keep(site, to, score + row[to].ln() + logs[site][to]));
            }
        }
        scores = next;
    }
    scores.into_iter().fold(f64::NEG_INFINITY, f64::max)
}

/// `bases` has an unseen position for each base between the `sites`, whose log weights are `logs`.
fn check(graph: &Graph, sites: &dyn Emissions, bases: &dyn Emissions, logs: &[Vec<f64>], positions: &[u64]) {
    let (states, tables) = (graph.states(), Tables::new(graph, bases, 0));
    let spacing = Spacing::new([positions.iter().copied()]).unwrap();
    for isa in Isa::available() {
        let engine = Engine::new(graph, sites).unwrap().with_isa(isa).with_spacing(&spacing).unwrap();
        assert_close(engine.log_likelihoods()[0], tables.log_likelihood, 1e-10);
        if tables.log_likelihood == f64::NEG_INFINITY {
            let is_dead =
                |&position: &u64| tables.forward[position as usize].iter().all(|log| log.is_infinite());
            let position = positions.iter().position(is_dead).unwrap();
            return assert_eq!(engine.expected_counts(), Err(Error::Impossible { sequence: 0, position }));
        }
        let posterior = engine.posterior(&Functions::states(states)).unwrap();
        for (found, &position) in posterior[0].chunks(states).zip(positions) {
            found
                .iter()
                .zip(&tables.posterior[position as usize])
                .for_each(|(&a, &b)| assert_close(a, b, 1e-7));
        }
        let counts = engine.expected_counts().unwrap();
        counts.edges.iter().zip(&tables.edge_counts).for_each(|(&a, &b)| assert_close(a, b, 1e-7));
        for state in (0..states).filter(|_| !counts.rows.is_empty()) {
            let expected = positions.iter().map(|&position| tables.posterior[position as usize][state]).sum();
            assert_close(counts.rows.iter().skip(state).step_by(states).sum(), expected, 1e-7);
        }
        let path = engine.viterbi().unwrap().remove(0);
        let score = |path| best_score(graph, &tables.forward[0], logs, positions, path);
        assert_close(score(Some(&path.states)), score(None), 1e-9);
        assert_close(path.log_probability, score(None), 1e-9);
    }
}

fn check_letters(model: &Model, letters: &[u8], positions: &[u64]) {
    let mut bases = vec![UNSEEN; positions[positions.len() - 1] as usize + 1];
    positions.iter().zip(letters).for_each(|(&position, &letter)| bases[position as usize] = letter);
    let logs_of =
        |&letter: &u8| model.states().iter().map(|state| state.emit[letter as usize].ln()).collect();
    let [sites, bases] = [letters, &bases].map(|letters| model.letters([letters]).unwrap());
    check(model.graph(), &sites, &bases, &letters.iter().map(logs_of).collect::<Vec<_>>(), positions);
}

#[test]
fn letters_under_random_models_with_zeros() {
    for seed in 0..36 {
        let rng = &mut stream(seed, 0);
        let recipe = Recipe {
            states: 1 + seed as usize % 6,
            zero_transitions: [0.0, 0.5, 0.9][seed as usize / 6 % 3],
            zero_emissions: if seed % 5 == 0 { 0.4 } else { 0.0 },
            stickiness: if seed % 2 == 0 { 30.0 } else { 0.0 },
            ..Recipe::default()
        };
        let sites = if seed < 18 { rng.random_range(1..200) } else { 3000 };
        check_letters(&random::model(recipe, rng), &random::dna(sites, 0.0, rng), &positions(sites, 7, rng));
    }
}

#[test]
fn densities_far_apart_under_models_that_never_forget() {
    let matrices: [&[f64]; 3] = [
        &[0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0],
        &[0.999, 0.001, 0.0, 0.0, 0.999, 0.001, 0.0, 0.0, 1.0],
        &[0.9, 0.05, 0.05, 0.1, 0.8, 0.1, 0.3, 0.3, 0.4],
    ];
    for (seed, (matrix, depth)) in
        (0..).zip(matrices.into_iter().flat_map(|matrix| [(matrix, 2.0), (matrix, 3000.0)]))
    {
        let (rng, sites) = (&mut stream(seed, 1), 2500);
        let positions = positions(sites, 4, rng);
        let logs: Vec<Vec<f64>> =
            (0..sites).map(|_| (0..3).map(|_| -depth * rng.random::<f64>()).collect()).collect();
        let mut bases = vec![vec![0.0; 3]; positions[sites - 1] as usize + 1];
        positions.iter().zip(&logs).for_each(|(&position, own)| bases[position as usize].clone_from(own));
        let [sites, bases] =
            [&logs, &bases].map(|logs| Likelihoods::new(3, logs.concat(), &[logs.len()]).unwrap());
        check(&Graph::dense(&[0.5, 0.3, 0.2], matrix).unwrap(), &sites, &bases, &logs, &positions);
    }
}

#[test]
fn a_long_distance_has_the_closed_form() {
    let (leave, distance) = (1e-7, 3_000_017);
    let graph = Graph::dense(&[1.0, 0.0], &[1.0 - leave, leave, 0.0, 1.0]).unwrap();
    let data = Likelihoods::new(2, vec![0.0; 8], &[2, 2]).unwrap();
    let spacing = Spacing::shared([5, 5 + distance]).unwrap();
    let engine = Engine::new(&graph, &data).unwrap().with_spacing(&spacing).unwrap();
    let stays = (distance as f64 * f64::ln_1p(-leave)).exp();
    assert_close(engine.posterior(&Functions::states(2)).unwrap()[1][2], stays, 1e-8);
    let edges = engine.expected_counts().unwrap().edges;
    assert_close(edges[1], 2.0 * (1.0 - stays), 1e-8);
    assert_close(edges.iter().sum(), 2.0 * distance as f64, 1e-10);
    assert!(engine.best_paths(0, 1, &[0, 1]).is_err());
}

#[test]
fn sites_must_rise_and_match_the_data() {
    assert!(Spacing::new([[3, 3]]).is_err() && Spacing::new([[3, 2]]).is_err());
    let (graph, data) =
        (Graph::dense(&[1.0], &[1.0]).unwrap(), Likelihoods::new(1, vec![0.0; 3], &[3]).unwrap());
    assert!(Engine::new(&graph, &data).unwrap().with_spacing(&Spacing::new([[1, 2]]).unwrap()).is_err());
}
