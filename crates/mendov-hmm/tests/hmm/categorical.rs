//! Plain matrices, with lanes across the states or along the sequence, against the textbook.

use mendov_hmm::textbook::Tables;
use mendov_hmm::{Categorical, Emissions, Engine, Graph, Likelihoods};
use mendov_prob::normalise;
use mendov_prob::random::stream;
use rand::Rng;

use crate::{assert_close, random};

#[test]
fn short_and_long_sequences_with_zeros_and_tiny_weights() {
    let mut possible = 0;
    for seed in 0..300 {
        let rng = &mut stream(seed, 0);
        let (states, length) = (rng.random_range(1..45), [1, 2, 30, 200, 600][seed as usize % 5]);
        let (zeros, power) = ([0.0, 0.3, 0.8][seed as usize % 3], [1, 1, 50, 150][seed as usize % 4]);
        let [start, transitions, emissions] =
            [(1, states), (states, states), (states, 4)].map(|(rows, width)| {
                let row = |_| {
                    let mut row: Vec<f64> = random::row(width, zeros, rng);
                    let top = row.iter().copied().fold(0.0, f64::max);
                    row.iter_mut().for_each(|p| *p = (*p / top).powi(power));
                    normalise(&mut row);
                    row
                };
                (0..rows).flat_map(row).collect::<Vec<f64>>()
            });
        let (model, codes) =
            (Categorical::new(&start, &transitions, &emissions).unwrap(), random::dna(length, 0.0, rng));
        let logs = codes.iter().flat_map(|&code| emissions[code.into()..].iter().step_by(4).map(|p| p.ln()));
        let (graph, data) = (
            Graph::dense(&start, &transitions).unwrap(),
            Likelihoods::new(states, logs.collect(), &[length]).unwrap(),
        );
        let (tables, sequences) = (Tables::new(&graph, &data, 0), [codes[..].into()]);
        assert_close(model.log_likelihood(&sequences).unwrap(), tables.log_likelihood, 1e-11);
        let (mut path, mut posterior) = (vec![0_u16; length], vec![0.0; length * states]);
        let score = model.viterbi_into(&sequences, &mut path);
        if tables.log_likelihood == f64::NEG_INFINITY {
            assert!(score.is_err() && model.posterior_into(&sequences, &mut posterior).is_err());
            continue;
        }
        possible += 1;
        let best = tables.viterbi[length - 1][tables.path[length - 1]];
        assert_close(score.unwrap(), best + data.log_factor(0), 1e-9);
        model.posterior_into(&sequences, &mut posterior).unwrap();
        posterior.iter().zip(tables.posterior.concat()).for_each(|(&found, p)| assert_close(found, p, 1e-8));
        let edges = Engine::new(&graph, &data).unwrap().expected_counts().unwrap().edges;
        let found = model.expected_counts(&sequences).unwrap().transitions;
        found
            .into_iter()
            .zip(graph.as_matrix(&edges))
            .for_each(|(found, uses)| assert_close(found, uses, 1e-8));
    }
    assert!(possible > 200);
}
