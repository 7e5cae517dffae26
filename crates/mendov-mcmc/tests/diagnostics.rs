//! The diagnostics against R's posterior package and arithmetic by hand.

use mendov_mcmc::{Draws, Summary};

/// Autoregressive chains with ties, from a generator that R can repeat exactly.
fn chains(count: usize, length: usize, memory: f64) -> Vec<Vec<f64>> {
    let mut seed = 1_u64;
    let mut chain = |_| {
        let mut value = 0.0;
        let mut next = |_| {
            seed = seed * 48_271 % 2_147_483_647;
            value = memory * value + (seed % 1000) as f64;
            (value / 10.0).floor()
        };
        (0..length).map(&mut next).collect()
    };
    (0..count).map(&mut chain).collect()
}

fn summary(chains: Vec<Vec<f64>>) -> Summary {
    Draws::new(1, chains).unwrap().summaries()[0]
}

#[test]
fn the_figures_are_those_of_posterior_1_4() {
    let cases = [
        (4, 100, 0.5, [101.8, 34.4604673434, 3.1271528977, 120.070507773, 188.463502479, 1.0311023296]),
        (
            3,
            333,
            0.99,
            [3533.6006006, 1283.49959098, 572.767037757, 4.40067652064, 11.2568508116, 1.83609073073],
        ),
        (
            1,
            51,
            -0.6,
            [32.1176470588, 44.3750592377, 4.81460971647, 84.9485002168, 46.0440985733, 0.984247847984],
        ),
    ];
    for (count, length, memory, expected) in cases {
        let s = summary(chains(count, length, memory));
        for (found, expected) in
            [s.mean, s.sd, s.mcse_mean, s.ess_bulk, s.ess_tail, s.rhat].iter().zip(expected)
        {
            assert!((found / expected - 1.0).abs() < 1e-9, "{s:?}: {expected}");
        }
    }
}

#[test]
fn gelman_and_rubins_variances() {
    let chains = vec![vec![1.0, 2.0, 3.0, 4.0], vec![2.0, 3.0, 4.0, 5.0], vec![4.0, 5.0, 6.0, 9.0]];
    let found = Draws::new(1, chains).unwrap().gelman_rubin(0);
    assert!((found.between - 13.0).abs() < 1e-12 && (found.within - 8.0 / 3.0).abs() < 1e-12);
    assert!((found.rhat() - 1.40312152).abs() < 1e-8);
}

#[test]
fn neither_scale_nor_a_large_mean_changes_the_verdict() {
    let plain = summary(chains(4, 100, 0.5));
    for (scale, shift) in [(2_f64.powi(-700), 0.0), (2_f64.powi(700), 0.0), (1.0, 2_f64.powi(50))] {
        let moved = |chain: Vec<f64>| chain.iter().map(|x| x * scale + shift).collect();
        let found = summary(chains(4, 100, 0.5).into_iter().map(moved).collect());
        assert_eq!((found.ess_bulk, found.rhat), (plain.ess_bulk, plain.rhat));
        assert!((found.mcse_mean / scale / plain.mcse_mean - 1.0).abs() < 1e-9);
    }
}

#[test]
fn constant_stuck_and_tiny_chains() {
    let constant = summary(vec![vec![0.1; 50]; 3]);
    assert!(constant.is_constant() && constant.mean == 0.1 && constant.rhat.is_nan());
    assert_eq!(summary(vec![vec![0.1; 50], vec![0.3; 50]]).rhat, f64::INFINITY);
    for length in 1..8 {
        assert_eq!(summary(chains(2, length, 0.5)).ess_bulk.is_nan(), length < 6);
    }
}

#[test]
fn tied_ranks_are_spread_over_their_bins() {
    let draws = Draws::new(1, vec![vec![0.0, 0.0, 0.0], vec![0.0, 1.0, 2.0]]).unwrap();
    assert_eq!(draws.rank_histograms(0, 3), [[1.5, 1.5, 0.0], [0.5, 0.5, 2.0]]);
}
