//! Gene counting and haplotypes where the answer has a closed form.

use mendov_popgen::calls::Call::{Diploid, Haploid, Missing};
use mendov_popgen::counting::{Dominance, Options, Phenotypes};
use mendov_popgen::haplotypes;

fn phenotypes(counts: &[(&str, u64)], recessive: &[&str], unobserved: Option<&str>) -> Phenotypes {
    let counts: Vec<_> = counts.iter().map(|&(name, people)| (name.to_owned(), people)).collect();
    let recessive = recessive.iter().map(|&name| name.to_owned()).collect();
    Phenotypes::new(&counts, &Dominance { recessive, series: Vec::new() }, unobserved).unwrap()
}

#[track_caller]
fn close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() < tolerance, "{found} is not {expected}");
}

#[test]
fn a_recessive_trait_has_the_square_root_and_its_error() {
    let data = phenotypes(&[("A", 84), ("a", 16)], &["a"], None);
    let found = data.estimate(&Options::default()).unwrap();
    close(found.frequencies[1], 0.4, 1e-13);
    close(found.errors[1], (0.84_f64 / 400.0).sqrt(), 1e-12);
    let density = |i: i32| {
        (
            f64::from(i) / 1000.0,
            data.log_likelihood(&[1.0 - f64::from(i) / 1000.0, f64::from(i) / 1000.0]).exp(),
        )
    };
    let (moment, mass) = (1..1000).map(density).fold((0.0, 0.0), |sums, (q, d)| (sums.0 + q * d, sums.1 + d));
    close(data.posterior(&[1.0], &found.frequencies, 0.95, 1).unwrap()[1].mean, moment / mass, 1e-3);
}

#[test]
fn a_prior_on_visible_genotypes_is_conjugate() {
    let data = phenotypes(&[("MM", 5), ("MN", 3), ("NN", 0)], &[], None);
    let found = data.estimate(&Options { prior: Some(vec![3.0]), ..Options::default() }).unwrap();
    close(found.frequencies[0], 15.0 / 20.0, 1e-13);
    close(data.posterior(&[3.0], &found.frequencies, 0.95, 1).unwrap()[0].mean, 16.0 / 22.0, 1e-13);
    let only = phenotypes(&[("MM", 5), ("NN", 0)], &[], None);
    close(only.posterior(&[1.0], &[1.0, 0.0], 0.9, 1).unwrap()[0].lower, 0.05_f64.powf(1.0 / 11.0), 1e-6);
}

#[test]
fn a_null_allele_is_found_without_its_homozygotes() {
    let found = phenotypes(&[("A", 45), ("B", 21), ("AB", 30)], &["O"], Some("O"))
        .estimate(&Options::default())
        .unwrap();
    found.frequencies.iter().zip([0.5, 0.3, 0.2]).for_each(|(&p, expected)| close(p, expected, 1e-12));
    let flat = phenotypes(&[("A|B|AB", 75), ("O", 25)], &["O"], None).estimate(&Options::default()).unwrap();
    assert!(found.is_identified && !flat.is_identified);
}

#[test]
fn two_loci_reach_the_top_of_their_likelihood() {
    let (het, hom) = (Diploid(0, 1), |a| Diploid(a, a));
    let people = [
        (hom(0), hom(0), 9),
        (het, het, 7),
        (hom(1), hom(1), 4),
        (hom(0), het, 3),
        (het, hom(0), 2),
        (hom(1), Missing, 2),
        (Haploid(1), Haploid(0), 1),
    ];
    let loci = [0, 1].map(|locus| people.iter().flat_map(|&(a, b, n)| vec![[a, b][locus]; n]).collect());
    let found = haplotypes::estimate(&loci, &haplotypes::Options::default()).unwrap();
    let f = [[0, 0], [0, 1], [1, 0], [1, 1]]
        .map(|h| found.haplotypes.iter().find(|other| other.0 == h).unwrap().1);
    let score = |[a, b, c, d]: [f64; 4]| -> f64 {
        let chances = [a * a, 2.0 * (a * d + b * c), d * d, 2.0 * a * b, 2.0 * a * c, (c + d) * (c + d), c];
        chances.iter().zip(people).map(|(chance, person)| person.2 as f64 * chance.ln()).sum()
    };
    close(found.log_likelihood, score(f), 1e-8);
    for (from, to) in (0..16).map(|i| (i / 4, i % 4)) {
        let mut moved = f;
        moved[from] -= 1e-4;
        moved[to] += 1e-4;
        assert!(score(moved) <= score(f) + 1e-12);
    }
    let (p, q, d, pair) = (f[0] + f[1], f[0] + f[2], f[0] * f[3] - f[1] * f[2], found.linkage(0, 1));
    close(pair.r2, d * d / (p * (1.0 - p) * q * (1.0 - q)), 1e-12);
    close(pair.d_prime, d / (p * (1.0 - q)).min(q * (1.0 - p)), 1e-12);
    assert_eq!((found.people, found.copies), (28, 55));
}
