//! Exact tests against all orders of a few allele copies.

use std::collections::HashMap;

use mendov_popgen::hwe::{Counts, Method, Options, Tester};

/// How many orders of the copies give each table, when the first `males` copies stand alone.
fn orders(left: &mut [u64], order: &mut Vec<usize>, males: usize, tables: &mut HashMap<Counts, u64>) {
    if left.iter().all(|&copies| copies == 0) {
        let mut counts = Counts::new(left.len());
        order[..males].iter().for_each(|&a| counts.add_haploid(a, 1));
        order[males..].chunks(2).for_each(|pair| counts.add(pair[0], pair[1], 1));
        *tables.entry(counts).or_default() += 1;
    }
    for a in 0..left.len() {
        if left[a] > 0 {
            left[a] -= 1;
            order.push(a);
            orders(left, order, males, tables);
            order.pop();
            left[a] += 1;
        }
    }
}

#[test]
fn every_table_of_few_copies_matches_enumeration() {
    let cases: [(&[u64], usize); 9] = [
        (&[7, 9], 0),
        (&[4, 2], 0),
        (&[6, 0], 0),
        (&[6, 9], 5),
        (&[3, 4, 5], 0),
        (&[4, 4, 3], 3),
        (&[2, 3, 2, 3], 0),
        (&[1, 0, 3, 2, 4], 2),
        (&[2, 2, 1, 2, 2], 1),
    ];
    for (copies, males) in cases {
        let mut tables = HashMap::new();
        orders(&mut copies.to_vec(), &mut Vec::new(), males, &mut tables);
        let sum = |keep: &dyn Fn(u64) -> bool| tables.values().filter(|&&n| keep(n)).sum::<u64>() as f64;
        for (counts, &own) in &tables {
            for (mid_p, tied) in [(false, 1.0), (true, 0.5)] {
                let tester = Tester::new(Options { mid_p, ..Options::default() }, 3);
                let found = if males > 0 { tester.x_linked(counts) } else { tester.autosomal(counts) };
                let expected = (sum(&|n| n < own) + tied * sum(&|n| n == own)) / sum(&|_| true);
                assert!((found.ln_p - expected.ln()).abs() < 1e-10, "{counts:?}: {found:?}, not {expected}");
            }
        }
    }
}

#[test]
fn monte_carlo_finds_the_exact_value_within_its_error_however_small() {
    let tables: [&[u64]; 4] = [
        &[20, 31, 15, 26, 12, 0],
        &[0, 3, 1, 5, 18, 1, 3, 7, 5, 2],
        &[60, 10, 30, 8, 4, 20],
        &[9, 20, 11, 12, 13, 5],
    ];
    for table in tables {
        let counts = Counts::of_genotypes(table).unwrap();
        let exact = Tester::new(Options::default(), 200).autosomal(&counts);
        for seed in 1..4 {
            let found = Tester::new(Options { monte_carlo: true, seed, ..Options::default() }, 200)
                .autosomal(&counts);
            assert_eq!((exact.method, found.method), (Method::Exact, Method::MonteCarlo));
            assert!(found.relative_error < 0.05, "{found:?}");
            assert!(
                (found.ln_p - exact.ln_p).abs() < 4.0 * found.relative_error + 1e-9,
                "{found:?} {exact:?}"
            );
        }
    }
}

#[test]
fn chi_square_goes_on_below_the_range_of_floats() {
    let tester = Tester::new(Options { chi_square: true, ..Options::default() }, 0);
    let ln_p = |table: &[u64]| tester.autosomal(&Counts::of_genotypes(table).unwrap()).ln_p;
    // The statistics are 4 and 2,500, so these are twice the normal tails beyond 2 and 50.
    assert!((ln_p(&[30, 40, 30]).exp() - 0.045_500_263_9).abs() < 1e-9);
    assert!((ln_p(&[1250, 0, 1250]) + 1_254.138_213_96).abs() < 1e-6);
}
