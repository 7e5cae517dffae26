//! Maps against enumeration of all orders, and cuts against a plain scan.

use std::collections::BTreeSet;

use mendov_digest::{Digest, DoubleDigest, Ending, Enzyme, Method, Shape, Solver};
use mendov_mcmc::Stream;
use mendov_prob::random::stream;
use mendov_seq::Alphabet;
use rand::Rng;

type Cuts = BTreeSet<i64>;

/// On a circle of `length`; a line is a circle that both enzymes cut at 0.
fn gaps(cuts: &Cuts, length: i64) -> Vec<f64> {
    let next = cuts.iter().copied().skip(1).chain(cuts.first().map(|first| first + length));
    cuts.iter().zip(next).map(|(from, to)| (to - from) as f64).collect()
}

fn sorted(mut lengths: Vec<f64>) -> Vec<f64> {
    lengths.sort_by(f64::total_cmp);
    lengths
}

fn cuts(order: &[f64], offset: i64, length: i64) -> Cuts {
    (0..order.len()).map(|i| (offset + order[..i].iter().sum::<f64>() as i64) % length).collect()
}

fn orders(lengths: &[f64]) -> Vec<Vec<f64>> {
    let starting_with = |i: usize| {
        let rest = orders(&[&lengths[..i], &lengths[i + 1..]].concat());
        rest.into_iter().map(move |rest| [&[lengths[i]], &rest[..]].concat())
    };
    if lengths.is_empty() { vec![Vec::new()] } else { (0..lengths.len()).flat_map(starting_with).collect() }
}

/// The same for all mirror images and turns of a map.
fn key(map: &[Cuts; 2], length: i64, shape: Shape) -> [Cuts; 2] {
    let turns = if shape == Shape::Circular { length } else { 1 };
    let moved = |sign: i64, turn: i64| {
        map.each_ref().map(|cuts| cuts.iter().map(|x| (sign * x + turn).rem_euclid(length)).collect())
    };
    (0..turns).flat_map(|turn| [moved(1, turn), moved(-1, turn)]).min().unwrap()
}

/// A, B and A+B in their true orders, and B's offset.
fn random_digest(rng: &mut Stream, counts: [usize; 2], length: i64, shape: Shape) -> ([Vec<f64>; 3], f64) {
    let offset = if shape == Shape::Circular { rng.random_range(0..length) } else { 0 };
    let mut draw =
        |first, count| (1..count).map(|_| rng.random_range(0..length)).chain([first]).collect::<Cuts>();
    let (a, b) = (draw(0, counts[0]), draw(offset, counts[1]));
    ([gaps(&a, length), gaps(&b, length), gaps(&(&a | &b), length)], *b.first().unwrap() as f64)
}

fn problem(lengths: &[Vec<f64>; 3], error: f64, shape: Shape) -> DoubleDigest {
    DoubleDigest::new(lengths.each_ref().map(Vec::as_slice), error, shape).unwrap()
}

#[test]
fn the_search_finds_what_enumeration_finds() {
    for seed in 0..400 {
        let (rng, shape) = (&mut stream(seed, 0), [Shape::Linear, Shape::Circular][seed as usize % 2]);
        let (counts, length) = ([rng.random_range(1..6), rng.random_range(1..5)], rng.random_range(2..25));
        let (lengths, mut expected) = (random_digest(rng, counts, length, shape).0, BTreeSet::new());
        for (a, b) in
            orders(&lengths[0]).iter().flat_map(|a| orders(&lengths[1]).into_iter().map(move |b| (a, b)))
        {
            for offset in 0..if shape == Shape::Circular { length } else { 1 } {
                let map = [cuts(a, 0, length), cuts(&b, offset, length)];
                if sorted(gaps(&(&map[0] | &map[1]), length)) == sorted(lengths[2].clone()) {
                    expected.insert(key(&map, length, shape));
                }
            }
        }
        let solution = Solver::all().solve(&problem(&lengths, 0.0, shape)).unwrap();
        let as_cuts =
            |map: &mendov_digest::Map| [cuts(&map.a, 0, length), cuts(&map.b, map.offset as i64, length)];
        let found: BTreeSet<_> = solution.maps.iter().map(|map| key(&as_cuts(map), length, shape)).collect();
        assert_eq!((solution.maps.len(), solution.ending), (expected.len(), Ending::Complete), "{lengths:?}");
        assert_eq!(found, expected);
    }
}

#[test]
fn the_energy_counts_missing_and_surplus_pieces() {
    let surplus = problem(&[vec![4.0, 6.0], vec![4.0, 6.0], vec![4.0, 6.0]], 0.0, Shape::Linear);
    assert_eq!(surplus.cost(&[4.0, 6.0], &[6.0, 4.0], 0.0), Some(4.0 / 6.0 + 2.0));
    let missing = problem(&[vec![4.0, 6.0], vec![4.0, 6.0], vec![4.0, 2.0, 4.0]], 0.0, Shape::Linear);
    assert_eq!(missing.cost(&[4.0, 6.0], &[4.0, 6.0], 0.0), Some(1.0 + 2.0));
    assert_eq!(missing.cost(&[4.0, 4.0], &[4.0, 6.0], 0.0), None);
}

#[test]
fn annealing_alone_solves_lambda_from_every_seed() {
    let lengths = [
        &[5509, 5626, 6527, 6766, 7233, 16841][..],
        &[3526, 4878, 5643, 5804, 7421, 21230],
        &[1120, 1868, 2564, 2752, 3240, 3526, 3758, 3775, 4669, 5509, 15721],
    ];
    let lambda =
        problem(&lengths.map(|list| list.iter().copied().map(f64::from).collect()), 0.0, Shape::Linear);
    for seed in 0..100 {
        let maps = Solver { method: Method::Anneal, seed, ..Solver::default() }.solve(&lambda).unwrap().maps;
        assert_eq!((maps.len(), maps[0].cost), (1, 0.0));
        assert_eq!(maps[0].a, [5509.0, 16841.0, 5626.0, 6527.0, 7233.0, 6766.0]);
        assert_eq!(maps[0].b, [21230.0, 4878.0, 5643.0, 7421.0, 5804.0, 3526.0]);
    }
}

#[test]
fn noisy_lengths_reach_the_true_maps_energy() {
    for shape in [Shape::Linear, Shape::Circular] {
        let is_reached = |&seed: &u64| {
            let rng = &mut stream(seed, 1);
            let (mut lengths, offset) = random_digest(rng, [6, 6], 50_000, shape);
            lengths.iter_mut().flatten().for_each(|length| *length *= rng.random_range(0.98..1.02));
            let digest = problem(&lengths, 0.02, shape);
            let maps = Solver::default().solve(&digest).unwrap().maps;
            assert!(
                maps.iter()
                    .all(|map| (digest.cost(&map.a, &map.b, map.offset).unwrap() - map.cost).abs() < 1e-6)
            );
            maps[0].cost <= digest.cost(&lengths[0], &lengths[1], offset).unwrap()
        };
        assert!((0..10).filter(is_reached).count() >= 9);
    }
}

#[test]
fn cuts_match_a_plain_scan_of_both_strands() {
    // Each site as the bases allowed at each place, and its cuts in the two strands.
    let kinds =
        [("GAT(1/3)", &["G", "A", "T"][..], [4, 6]), ("R^ANY_C", &["AG", "A", "ACGT", "CT", "C"], [1, 4])];
    let enzymes = kinds.map(|kind| kind.0.parse::<Enzyme>().unwrap());
    for seed in 0..60 {
        let (rng, shape) = (&mut stream(seed, 2), [Shape::Linear, Shape::Circular][seed as usize % 2]);
        let n: i64 = [7, 40, 4095, 4097, 9000][seed as usize % 5];
        let codes: Vec<u8> = (0..n).map(|_| rng.random_range(0..4)).collect();
        let mut expected = Cuts::new();
        for ((_, site, [own, other]), start) in
            kinds.iter().flat_map(|kind| (0..n).map(move |start| (kind, start)))
        {
            let (length, code) = (site.len() as i64, |i: i64| usize::from(codes[((start + i) % n) as usize]));
            let on_top = (0..length).all(|i| site[i as usize].contains(&"ACGT"[code(i)..=code(i)]));
            let below =
                (0..length).all(|i| site[(length - 1 - i) as usize].contains(&"TGCA"[code(i)..=code(i)]));
            for (is_site, ends) in [(on_top, [*own, *other]), (below, [length - other, length - own])] {
                let is_inside = start + length <= n && ends.iter().all(|end| (1..n).contains(&(start + end)));
                expected.extend(
                    (is_site && (is_inside || shape == Shape::Circular))
                        .then(|| (start + ends[0]).rem_euclid(n)),
                );
            }
        }
        let digest = Digest::of(&codes, &enzymes, shape);
        assert_eq!(digest.sites().iter().map(|site| site.cut as i64).collect::<Cuts>(), expected);
        expected.extend((shape == Shape::Linear || expected.is_empty()).then_some(0));
        assert_eq!(
            digest.fragments().map(|fragment| fragment.length as f64).collect::<Vec<_>>(),
            gaps(&expected, n)
        );
    }
}

#[test]
fn an_ambiguous_base_matches_only_if_it_must() {
    let count = |letters: &str, enzyme: &str| {
        let codes: Vec<u8> =
            letters.bytes().map(|letter| Alphabet::dna().code([letter]).unwrap() as u8).collect();
        Digest::of(&codes, &[enzyme.parse().unwrap()], Shape::Linear).sites().len()
    };
    assert_eq!([count("GANTC", "HinfI"), count("GNATTC", "EcoRI"), count("RAATTT", "ApoI")], [1, 0, 1]);
}

#[test]
fn scouting_loses_no_map_of_a_large_digest() {
    for seed in 0..6 {
        let (lengths, _) = random_digest(&mut stream(seed, 3), [12, 12], 1500, Shape::Linear);
        let solution = Solver::all().solve(&problem(&lengths, 0.0, Shape::Linear)).unwrap();
        let as_key = |a: &[f64], b: &[f64]| key(&[cuts(a, 0, 1500), cuts(b, 0, 1500)], 1500, Shape::Linear);
        let found: BTreeSet<_> = solution.maps.iter().map(|map| as_key(&map.a, &map.b)).collect();
        assert!(solution.ending == Ending::Complete && found.contains(&as_key(&lengths[0], &lengths[1])));
        // With the enzymes swapped, the search takes another course.
        let swapped = [1, 0, 2].map(|i| lengths[i].clone());
        let again = Solver::all().solve(&problem(&swapped, 0.0, Shape::Linear)).unwrap();
        assert_eq!(again.maps.iter().map(|map| as_key(&map.b, &map.a)).collect::<BTreeSet<_>>(), found);
    }
}

#[test]
fn a_suppliers_name_gives_the_parent_enzyme() {
    let name = |text: &str| text.parse::<Enzyme>().map(|enzyme| enzyme.name().to_owned()).ok();
    for sold in ["BsaI-HFv2", "BsaI-HF®v2", "bsai hf", "BsaI-v2", "FastDigest BsaI", "Anza™ 36 BsaI"] {
        assert_eq!(name(sold).as_deref(), Some("BsaI"), "{sold}");
    }
    assert_eq!(
        [name("EcoRV-HF"), name("TaqαI"), name("Nt.BsaI")],
        [Some("EcoRV".into()), Some("TaqI".into()), None]
    );
    assert!(Enzyme::built_in().all(|enzyme| name(enzyme.name()).as_deref() == Some(enzyme.name())));
    assert_eq!("DpnI".parse::<Enzyme>().unwrap().site(), "GA^TC");
}
