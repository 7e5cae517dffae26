//! The integer filters against plain versions.

use std::f64::consts::LN_2;

use mendov_prob::random::stream;
use mendov_runtime::Isa;
use mendov_seq::Alphabet;
use rand::Rng;

use super::{random_profile, random_sequence};
use crate::kernel::filter::viterbi;
use crate::kernel::tape::{Buffers, Seed, Tape};
use crate::{Mode, Profile, Scorer};

fn score(profile: &Profile, node: usize, code: u8) -> f64 {
    (profile.emissions(node)[usize::from(code)] / profile.background()[usize::from(code)]).ln()
}

fn thirds(nats: f64) -> i32 {
    (nats * 3.0 / LN_2).round() as i32
}

/// The best sum of diagonals, each but the first costing `toll`.
fn plain_diagonals(profile: &Profile, codes: &[u8], toll: i32) -> i32 {
    let (mut row, mut best) = (vec![0; profile.len() + 1], i32::MIN / 2);
    for &code in codes {
        let begin = (best - toll).max(0);
        (1..=profile.len())
            .rev()
            .for_each(|node| row[node] = row[node - 1].max(begin) + thirds(score(profile, node, code)));
        best = row[1..].iter().copied().fold(best, i32::max);
    }
    best
}

fn plain_viterbi(profile: &Profile, codes: &[u8]) -> f64 {
    let (nodes, used, none) = (profile.len(), profile.occupancy(), f64::NEG_INFINITY);
    let fragments: f64 = (0..nodes).map(|cell| used[cell] * (nodes - cell) as f64).sum();
    let t: Vec<_> =
        profile.transitions().iter().map(|t| crate::Transitions::from(t.to_array().map(f64::ln))).collect();
    let (leave, mut ended, mut row) =
        ((3.0 / (codes.len() as f64 + 3.0)).ln(), none, vec![[none; 3]; nodes + 1]);
    for &code in codes {
        let (before, begin) = (row.clone(), ended.max(0.0) + leave);
        for k in 1..=nodes {
            let ([m, i, d], [left_m, _, left_d], [up_m, up_i, _]) = (before[k - 1], row[k - 1], before[k]);
            let entered = begin + (used[k - 1] / fragments).ln();
            let m = score(profile, k, code)
                + entered.max(m + t[k - 1].mm).max(i + t[k - 1].im).max(d + t[k - 1].dm);
            row[k] =
                [m, (up_m + t[k].mi).max(up_i + t[k].ii), (left_m + t[k - 1].md).max(left_d + t[k - 1].dd)];
            ended = ended.max(m - LN_2);
        }
    }
    ended + leave - 3.0
}

#[test]
fn the_filters_equal_their_plain_versions() {
    let (mut bytes, mut words, mut finite) = (Vec::new(), Vec::new(), 0);
    for (case, nodes) in (0..).zip([1, 2, 7, 31, 32, 33, 64, 65, 100, 300].repeat(6)) {
        let mut rng = stream(6, case);
        let profile = random_profile(&Alphabet::protein(), nodes, 1.0 + nodes as f64 / 10.0, &mut rng);
        let (codes, scorer) =
            (random_sequence(&profile, 1 + case as usize % 4, &mut rng), Scorer::new(&profile, Mode::Local));
        let leave = -thirds((3.0 / (codes.len() as f64 + 3.0)).ln());
        let toll = leave + 3 - thirds((2.0 / (nodes * (nodes + 1)) as f64).ln());
        let ungapped = f64::from(plain_diagonals(&profile, &codes, toll) - toll - leave) * LN_2 / 3.0 - 3.0;
        for isa in Isa::available() {
            let gapped = viterbi(isa, scorer.coarse(), &codes, f64::INFINITY, &mut words);
            for (found, plain, tolerance) in [
                (scorer.ungapped().score(isa, &codes, &mut bytes), ungapped, 1e-9),
                (gapped, plain_viterbi(&profile, &codes), 0.05),
            ] {
                assert!(
                    (found - plain).abs() < tolerance || (found == f64::INFINITY && plain > 3.0),
                    "{case}: {found} {plain}"
                );
                finite += usize::from(found.is_finite());
            }
        }
    }
    assert!(finite > 90 * Isa::available().len());
}

#[test]
fn a_tape_gives_each_profiles_best_diagonal() {
    let (mut buffers, mut sums, mut exact) = (Buffers::default(), Vec::new(), 0);
    for case in 0..40 {
        let mut rng = stream(7, case);
        let profile = |_| {
            random_profile(&Alphabet::protein(), rng.random_range(1..=10 + 10 * case as usize), 0.7, &mut rng)
        };
        let profiles: Vec<Profile> = (0..=case % 5).map(profile).collect();
        let ungapped: Vec<_> =
            profiles.iter().map(|profile| Scorer::new(profile, Mode::Local).ungapped()).collect();
        let codes = random_sequence(&profiles[0], 2, &mut rng);
        let plain: Vec<_> = profiles
            .iter()
            .map(|profile| plain_diagonals(profile, &codes, 1 << 20).clamp(0, 255) as u8)
            .collect();
        for isa in Isa::available() {
            let is_exact = Tape::new(isa, &ungapped.iter().collect::<Vec<_>>()).best_diagonals(
                &codes,
                &mut buffers,
                &mut sums,
            );
            assert!(
                if is_exact {
                    sums == plain
                } else {
                    sums.iter().zip(&plain).all(|(found, plain)| found >= plain)
                },
                "{case}"
            );
            exact += usize::from(is_exact);
        }
    }
    assert!(exact > 20 * Isa::available().len());
}

/// The letters and cells where a diagonal passes `limit`, and then starts again.
fn plain_seeds(profile: &Profile, codes: &[u8], limit: u8) -> Vec<(usize, usize)> {
    let (mut row, mut seeds) = (vec![0; profile.len() + 1], Vec::new());
    for (letter, &code) in codes.iter().enumerate() {
        for node in (1..=profile.len()).rev() {
            row[node] = (row[node - 1] + thirds(score(profile, node, code))).max(0);
            if row[node] > limit.into() {
                seeds.push((letter, node - 1));
                row[node] = 0;
            }
        }
    }
    seeds
}

#[test]
fn a_tape_gives_every_seed_on_both_strands() {
    let (mut buffers, mut count) = (Buffers::default(), 0);
    for case in 0..30 {
        let mut rng = stream(8, case);
        let profile =
            random_profile(&Alphabet::dna(), rng.random_range(1..=30 * case as usize + 5), 0.3, &mut rng);
        let mut turned = profile.clone();
        turned.matches.reverse();
        let mut codes = random_sequence(&profile, 2, &mut rng);
        codes.extend(random_sequence(&turned, 2, &mut rng));
        let limits = [rng.random_range(10..=128), rng.random_range(10..=128)];
        let mut plain = Vec::new();
        for (index, own) in [&profile, &turned].into_iter().enumerate() {
            let seeds = plain_seeds(own, &codes, limits[index]).into_iter();
            plain.extend(seeds.map(|(letter, cell)| Seed { profile: index, letter, cell }));
        }
        plain.sort();
        let scorer = Scorer::new(&profile, Mode::Local);
        for isa in Isa::available() {
            let (tape, mut found) =
                (Tape::new(isa, &[&scorer.ungapped(), &scorer.ungapped_reverse()]), Vec::new());
            tape.seeds(&codes, &limits, &mut buffers, |seed| found.push(seed));
            found.sort();
            assert_eq!(found, plain, "{case}");
        }
        count += plain.len();
    }
    assert!(count > 300);
}
