//! Chains against exact fractions, closed forms and their own definitions.

use mendov_chain::{Chain, Counts, Matrix, Sparse};
use mendov_io::Input;
use mendov_prob::random::stream;
use mendov_seq::{Alphabet, Layouts, PackedDna, SequenceReader, Sequences};
use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};
use rand::prelude::*;

/// Rows from weights, which may repeat a column.
fn chain_of(size: usize, mut weights: impl FnMut(usize) -> Vec<(usize, f64)>) -> Chain {
    let mut matrix = Sparse::new(size);
    for state in 0..size {
        let mut row = std::collections::BTreeMap::new();
        weights(state).into_iter().for_each(|(to, weight)| *row.entry(to).or_insert(0.0) += weight);
        let total: f64 = row.values().sum();
        matrix.push_row(row.into_iter().map(|(to, weight)| (to, weight / total)));
    }
    Chain::new(matrix, Vec::new()).unwrap()
}

fn stationary(chain: &Chain) -> Vec<f64> {
    chain.stationary(&chain.classes(), 0).unwrap().to_f64()
}

fn assert_relative(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found:e} is not {expected:e}");
}

/// Gauss-Jordan elimination on the balance equations, in fractions.
fn exact_stationary(chain: &Chain) -> Vec<f64> {
    let size = chain.size();
    let mut rows = vec![vec![BigRational::zero(); size + 1]; size];
    for (from, to, p) in chain.matrix().entries().filter(|edge| edge.0 != edge.1) {
        let p = BigRational::from_float(p).unwrap();
        rows[to][from] += &p;
        rows[from][from] -= p;
    }
    rows[size - 1].fill(BigRational::one());
    for column in 0..size {
        let pivot: Vec<_> = rows[column].iter().map(|value| value / &rows[column][column]).collect();
        for row in &mut rows {
            let factor = row[column].clone();
            row.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= &factor * pivot);
        }
        rows[column] = pivot;
    }
    rows.iter().map(|row| row[size].to_f64().unwrap()).collect()
}

#[test]
fn blocks_coupled_by_1e_14_match_exact_fractions() {
    let rng = &mut stream(1, 0);
    let chain = chain_of(12, |from| {
        (0..12).map(|to| (to, rng.random::<f64>() * if from / 4 == to / 4 { 1.0 } else { 1e-14 })).collect()
    });
    stationary(&chain)
        .into_iter()
        .zip(exact_stationary(&chain))
        .for_each(|(found, exact)| assert_relative(found, exact, 1e-13));
}

#[test]
fn a_shuffled_birth_death_chain_matches_exact_fractions() {
    let (size, rng) = (300, &mut stream(2, 0));
    for shuffle in [false, true] {
        let mut place: Vec<usize> = (0..size).collect();
        place[..if shuffle { size } else { 0 }].shuffle(rng);
        let chain = chain_of(size, |state| {
            let level = place.iter().position(|&own| own == state).unwrap();
            vec![
                (place[level.saturating_sub(1)], 0.8),
                (place[(level + 1).min(size - 1)], 0.05 + 0.1 * rng.random::<f64>()),
            ]
        });
        let (found, p) = (stationary(&chain), |from: usize, to: usize| {
            BigRational::from_float(chain.matrix().get(place[from], place[to])).unwrap()
        });
        let mut weights = vec![BigRational::one()];
        (1..size)
            .for_each(|level| weights.push(&weights[level - 1] * p(level - 1, level) / p(level, level - 1)));
        let weights: Vec<f64> = weights.iter().map(|weight| weight.to_f64().unwrap()).collect();
        (0..size).for_each(|level| {
            assert_relative(found[place[level]], weights[level] / weights.iter().sum::<f64>(), 1e-12)
        });
        assert!(chain.is_reversible(&place.iter().enumerate().map(|entry| entry.0).collect::<Vec<_>>()));
    }
}

#[test]
fn every_solver_balances_its_chain() {
    let rng = &mut stream(3, 0);
    let dense = chain_of(300, |_| (0..300).map(|to| (to, rng.random())).collect());
    let grid = chain_of(4900, |state| {
        [1, 70, 4830, 4899].map(|step| ((state + step) % 4900, rng.random_range(0.01..1.0))).into()
    });
    let random = chain_of(30_000, |state| {
        (0..5)
            .map(|i| {
                (
                    if i == 0 { (state + 1) % 30_000 } else { rng.random_range(0..30_000) },
                    rng.random_range(0.1..1.0),
                )
            })
            .collect()
    });
    for (chain, is_iterated) in [(dense, false), (grid, false), (random, true)] {
        let solution = chain.stationary(&chain.classes(), 0).unwrap();
        assert_eq!(solution.error_bound.is_some(), is_iterated);
        let (shares, mut after) = (solution.to_f64(), vec![0.0; chain.size()]);
        chain.matrix().entries().for_each(|(from, to, p)| after[to] += shares[from] * p);
        shares.iter().zip(after).for_each(|(&before, after)| assert_relative(after, before, 1e-10));
    }
}

#[test]
fn a_million_state_ring_has_one_class_and_its_period() {
    let ring = chain_of(1_000_001, |state| vec![(state % 1_000_000 + 1, 1.0)]);
    let classes = ring.classes();
    assert_eq!(
        classes.all.iter().map(|class| (class.is_recurrent, class.period)).collect::<Vec<_>>(),
        [(false, 0), (true, 1_000_000)]
    );
}

#[test]
fn absorption_passage_and_limit_agree_with_many_steps() {
    for seed in 0..200 {
        let rng = &mut stream(4, seed);
        let chain = chain_of(9, |state| {
            if state < 2 {
                vec![(state, 1.0)]
            } else {
                (0..2).map(|_| (rng.random_range(0..9), rng.random_range(0.3..1.0))).collect()
            }
        });
        let classes = chain.classes();
        let (absorption, (passage, _)) =
            (chain.absorption(&classes).unwrap(), chain.first_passage(&[0]).unwrap());
        let late = Chain::matrix_after(std::slice::from_ref(&chain), 1 << 40).unwrap();
        for (row, &state) in absorption.states.iter().enumerate() {
            let (expected, start): (_, Vec<f64>) =
                (late.matrix().get(state, 0), (0..9).map(|own| f64::from(own == state)).collect());
            let (arrival, limit) = (&absorption.classes[0].1, chain.limit(&classes, &start).unwrap());
            for found in [arrival.probability.values[row], passage.probability.values[state], limit.values[0]]
            {
                assert_relative(found.to_f64(), expected, 1e-10);
            }
            if expected > 0.0 {
                assert_relative(passage.steps_given_arrival[state], arrival.steps_given_arrival[row], 1e-12);
            }
        }
    }
}

#[test]
fn second_eigenvalues_match_closed_forms() {
    // A lazy walk on the d-cube has 1 − 1/d; the larger cube is past the dense method.
    for bits in [3, 12] {
        let cube = chain_of(1 << bits, |state| {
            (0..bits).map(|bit| (state ^ 1 << bit, 1.0)).chain([(state, f64::from(bits))]).collect()
        });
        assert_relative(
            cube.second_eigenvalue(&cube.classes()).unwrap().value().unwrap().real,
            1.0 - 1.0 / f64::from(bits),
            1e-8,
        );
    }
}

#[test]
fn slow_chains_keep_the_digits_of_their_gap() {
    let second = |chain: Chain| chain.second_eigenvalue(&chain.classes()).unwrap().value().unwrap();
    let rare = Chain::dense(&[1.0, 1e-30, 3e-30, 1.0]).unwrap();
    assert_relative(second(rare).relaxation_steps().unwrap(), 0.25e30, 1e-9);

    // Walks round a ring are circulant, so their eigenvalues are sums of roots of unity.
    let size = 5001;
    let angle = std::f64::consts::TAU / size as f64;
    let ring = |steps: &[(usize, f64)]| {
        second(chain_of(size, |state| steps.iter().map(|&(step, p)| ((state + step) % size, p)).collect()))
    };
    let lazy = ring(&[(0, 0.5), (1, 0.25), (size - 1, 0.25)]);
    assert_relative(lazy.gap, (angle / 2.0).sin().powi(2), 1e-8);
    let drifting = ring(&[(0, 0.5), (1, 0.5)]);
    assert_relative(drifting.imaginary, angle.sin() / 2.0, 1e-8);
    assert_relative(drifting.gap, 2.0 * (angle / 4.0).sin().powi(2), 1e-6);
    let all_but_periodic = ring(&[(1, 0.5), (size - 1, 0.5)]);
    assert_relative(all_but_periodic.real, -(angle / 2.0).cos(), 1e-12);

    let lopsided = ring(&[(1, 0.5), (3, 0.5)]);
    let moduli = (1..size).map(|k| (k as f64 * angle).cos().abs());
    assert_relative(lopsided.gap, 1.0 - moduli.fold(0.0, f64::max), 1e-6);
    assert!(lopsided.real < 0.0);

    let assert_encloses = |chain: Chain, gap: f64| {
        let [least, most] = chain.second_eigenvalue(&chain.classes()).unwrap().gaps();
        assert_relative(least, gap, 1e-6);
        assert!(most >= least);
    };
    // Nearly periodic in ten steps, so that an eigenvalue far from 1 has little more than half the gap.
    let steps = [(0, 0.001), (1, 0.5), (11, 0.499)];
    let tenfold = chain_of(2010, |state| steps.map(|(step, p)| ((state + step) % 2010, p)).to_vec());
    let modulus = |k: usize| {
        let parts = steps.map(|(step, p)| ((k * step) as f64 * std::f64::consts::TAU / 2010.0, p));
        parts
            .iter()
            .map(|(angle, p)| p * angle.cos())
            .sum::<f64>()
            .hypot(parts.iter().map(|(angle, p)| p * angle.sin()).sum())
    };
    assert_encloses(tenfold, 1.0 - (1..2010).map(modulus).fold(0.0, f64::max));

    // A slow switch beside the ring has the eigenvalue nearest to 1, but not the largest.
    let pair = chain_of(2002, |state| {
        let next = |step: usize, flip: usize| (state / 2 + step) % 1001 * 2 + (state + flip) % 2;
        vec![(next(0, 0), 0.4995), (next(1, 0), 0.4995), (next(0, 1), 0.0005), (next(1, 1), 0.0005)]
    });
    assert_encloses(pair, 1.0 - (std::f64::consts::PI / 1001.0).cos());

    // Gambler's ruin with a pause at half its steps, fair and not.
    for up in [0.25, 0.3] {
        let ruin = chain_of(size, |state| match state {
            0 => vec![(0, 1.0)],
            _ if state == size - 1 => vec![(0, 1.0)],
            _ => vec![(state - 1, 0.5 - up), (state, 0.5), (state + 1, up)],
        });
        let moving = 2.0 * f64::sqrt(up * (0.5 - up)) * (std::f64::consts::PI / (size - 1) as f64).cos();
        assert_relative(second(ruin).gap, 0.5 - moving, 1e-7);
    }
}

#[test]
fn an_eigenvalue_that_rounding_has_moved_is_not_reported() {
    // Two up or one down, mostly down: no eigenvalue but the 1 exceeds 3 (p q² / 4)^⅓.
    let chain = chain_of(200, |state| vec![(state.saturating_sub(1), 0.8), ((state + 2).min(199), 0.2)]);
    let found = chain.second_eigenvalue(&chain.classes()).and_then(|second| second.value());
    assert!(
        found.is_none_or(|value| (value.modulus() - 3.0 * f64::cbrt(0.2 * 0.64 / 4.0)).abs() < 1e-3),
        "{found:?}"
    );
}

#[test]
fn packed_counts_equal_a_count_of_windows() {
    let rng = &mut stream(5, 0);
    let letters: Vec<u8> = (0..20_000)
        .map(|_| if rng.random_bool(0.002) { b'N' } else { b"ACGT"[rng.random_range(0..4)] })
        .collect();
    let text = format!(">a\n{}\n", String::from_utf8_lossy(&letters));
    let (dna, mut packed) = (Alphabet::dna(), PackedDna::default());
    SequenceReader::new(Input::from_bytes("a", text.clone()).unwrap(), &dna, Layouts::Any)
        .unwrap()
        .read_packed(&mut packed)
        .unwrap();
    for highest in 0..=8 {
        let [mut plain, mut fast] = [(); 2].map(|()| Counts::new(&dna, highest).unwrap());
        plain.add(Sequences::parse(&text, &dna).unwrap().get(0));
        fast.add_packed(&packed);
        for order in [highest / 2, highest] {
            let mut expected = vec![0; 4 << (2 * order)];
            let number = |word: &[u8]| {
                word.iter().try_fold(0, |number, letter| {
                    Some(4 * number + b"ACGT".iter().position(|own| own == letter)?)
                })
            };
            letters.windows(order + 1).filter_map(number).for_each(|word| expected[word] += 1);
            assert!(plain.table(order) == expected && fast.table(order) == expected, "{order} of {highest}");
        }
    }
}

fn read(text: &str) -> Result<Chain, String> {
    Matrix::read(Input::from_bytes("a.csv", text).unwrap())
        .and_then(Matrix::into_chain)
        .map_err(|error| error.to_string())
}

#[test]
fn saved_forms_give_the_same_chain() {
    let forms = [
        "0.9 0.1\n0.5 0.5",
        "a,b,Sum\n0.9,0.1,1\n0.5,0.5,1",
        ",a,b\na,18,2\nb,5,5",
        "18 2\n5 5",
        ",a,b,All\na,18,2,20\nb,5,5,10\nAll,23,7,30",
        "from,to,count\na,a,9\na,b,1\nb,a,2\nb,b,2",
        "0,1,\n0.9,0.1,\n0.5,0.5,",
        "1,0.9,0.1\n2,0.5,0.5",
        ",1,2+\n1,0.9,0.1\n2+,0.5,0.5",
        "%%MatrixMarket matrix coordinate real general\n2 2 5\n1 1 0.9\n2 1 0.25\n1 2 0.1\n2 2 0.5\n2 1 0.25\n",
        ",To Wet,To Dry\ndry,0.1,0.9\nwet,0.5,0.5\n",
        "0\t1\n0\t0.9\t0.1\n1\t0.5\t0.5\n",
        "0,9;0,1\r\n\r\n0,5;0,5\r\n",
        "\u{feff}Weather;;\n;dry;wet\ndry;0,9;0,1\n;;\nwet;0,5;0,5\n",
        ",0.9,0.1\n,0.5,0.5\n",
        "Weather,,,\n,,dry,wet\n,dry,0.9,0.1\n,wet,0.5,0.5\n,Total,1.4,0.6\nSource: a diary,,,\n",
        "     [,1] [,2]\n[1,]  0.9  0.1\n[2,]  0.5  0.5\n",
        "     dry wet\n[1,] 0.9 0.1\n[2,] 0.5 0.5\n",
        "[[0.9 0.1]\n [0.5 0.5]]\n",
        "0.9 0.1\n0.5 0.5\nUpdated 2020\n",
        "dry 0.9 0.1\nwet 0.5 0.5\nFrom a diary\n",
        "Dry Wet\n0.9 0.1\n0.5 0.5\n",
        "dry,wet\n0.9,0.1\n0.5,0.5\n",
        "dry\t90%\t10%\nwet\t1/2\t1/2\n",
        "context\t1\t2\n1\t0.9\t0.1\n2\t0.5\t0.5\n",
        ",0,1\n0,0.9,0.1\n1,0.5,0.5\n",
        "\"\",\"wet\",\"dry\"\n\"dry\",0.1,0.9\n\"wet\",0.5,0.5\n",
        "From,To,Probability\ndry,dry,0.9\ndry,wet,0.1\nwet,dry,0.5\nwet,wet,0.5\n",
        "%%MatrixMarket matrix coordinate real general\n% a note\n2 2 4\n1 1 0.9\n2 1 0.5\n1 2 0.1\n2 2 0.5\n",
        "%%MatrixMarket matrix array real general\n2 2\n0.9\n0.5\n0.1\n0.5\n",
    ];
    for form in forms {
        assert_eq!(
            read(form).unwrap_or_else(|error| panic!("{form}: {error}")).matrix(),
            Chain::dense(&[0.9, 0.1, 0.5, 0.5]).unwrap().matrix(),
            "{form}"
        );
    }
}

#[test]
fn faults_are_named() {
    let faults = [
        ("0.9,0.5\n0.1,0.5", "transpose"),
        (",a,b\na,1,1\nb,0.5,0.5", "row 'a' sums to 2"),
        ("from,to,probability\na,a,1\n#REF!,a", "line 3"),
        ("Weather model\n0.9 0.1\n0.5 0.5", "line 1: 'Weather model' could be a title"),
        ("P =\n0.9 0.1\n0.5 0.5", "could be a title"),
        ("18,2,20\n5,5,10\n23,7,30", "totals"),
        ("90,10,0\n50,50,0\n10,10,90", "row 1"),
        (",a,b,c\na,1,0,0\nb,0,1,0\nd,0,0,1", "no column of its name"),
        ("0.9 0.1\n0.5 0.5\nThe next one\n1 0\n0 1", "line 3"),
        ("H T\nHH 0.9 0.1\nHT 0.5 0.5\nTH NA NA\nTT NA NA", "'NA'"),
        ("0.9,0.1\n0.5,0.4", "row 2 sums to 0.9"),
        ("0.9,0.1\n1.5,-0.5", "-0.5"),
        ("0.5,0.25,0.25\n0.5,0.5\n0.2,0.2,0.6", "line 2"),
    ];
    for (text, expected) in faults {
        let error = read(text).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}
