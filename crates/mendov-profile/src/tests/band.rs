//! The band against the whole matrix, and learning against the true alignment.

use std::ops::Range;

use mendov_prob::random::{Stream, stream};
use mendov_runtime::Isa;
use mendov_seq::Alphabet;
use rand::Rng;

use crate::anchors::WordIndex;
use crate::band::Band;
use crate::kernel::forward::Flanks;
use crate::learn::{Expected, Sample};
use crate::{Learner, Method, Mode, Profile, Scorer, Slot, Workspace};

const LENGTH: usize = 900;

/// A base, with its place in the ancestor unless it was inserted.
type Site = (u8, Option<usize>);

fn random_bases(length: usize, rng: &mut Stream) -> Vec<u8> {
    (0..length).map(|_| rng.random_range(0..4)).collect()
}

fn inserted(length: usize, rng: &mut Stream) -> Vec<Site> {
    random_bases(length, rng).into_iter().map(|code| (code, None)).collect()
}

/// A part of the ancestor, with substitutions and short gaps.
fn descendant(ancestor: &[u8], part: Range<usize>, rng: &mut Stream) -> Vec<Site> {
    let mut sites = Vec::new();
    for place in part {
        match rng.random_range(0..200) {
            0 => {}
            1 => sites.extend(inserted(2, rng)),
            2..16 => sites.push((rng.random_range(0..4), Some(place))),
            _ => sites.push((ancestor[place], Some(place))),
        }
    }
    sites
}

fn codes_of(sites: &[Site]) -> Vec<u8> {
    sites.iter().map(|site| site.0).collect()
}

/// Descendants that a band of fixed width would get wrong.
fn awkward_descendants(ancestor: &[u8], rng: &mut Stream) -> Vec<(&'static str, Vec<Site>)> {
    let (unrelated, unknown) =
        (inserted(400, rng), vec![(Alphabet::dna().code("N").unwrap() as u8, None); 100]);
    let mut part = |range| descendant(ancestor, range, rng);
    vec![
        ("whole", part(0..LENGTH)),
        ("deletion", [part(0..250), part(650..LENGTH)].concat()),
        ("insertion", [part(0..450), unrelated.clone(), part(450..LENGTH)].concat()),
        (
            "insertion, then deletion",
            [part(0..200), unrelated[..150].to_vec(), part(200..500), part(650..LENGTH)].concat(),
        ),
        ("start", part(0..300)),
        ("middle", part(300..600)),
        ("end after an overhang", [unrelated[150..].to_vec(), part(600..LENGTH)].concat()),
        ("unknown bases", [part(0..400), unknown, part(500..LENGTH)].concat()),
    ]
}

fn profile_of(ancestor: &[u8]) -> Profile {
    let (dna, path) = (Alphabet::dna(), (1..=ancestor.len()).map(Slot::matched).collect());
    Expected::along(&dna, &Sample::unweighted(vec![ancestor]), &[path], ancestor.len()).counts.estimate(1.0)
}

/// Without a band, and with one.
fn scorers(profile: &Profile) -> [Scorer; 2] {
    [None, WordIndex::of(profile)].map(|words| {
        let mut scorer = Scorer::new(profile, Mode::Local);
        (scorer.flanks, scorer.words) = (Some(Flanks { stay: 0.8, again: 0.0 }), words);
        scorer
    })
}

/// Relative above one, as a long insertion is counted hundreds of times.
fn largest_difference<T: Copy + Into<f64>>(ours: &[T], theirs: &[T]) -> f64 {
    assert_eq!(ours.len(), theirs.len());
    ours.iter()
        .zip(theirs)
        .map(|(&a, &b)| (a.into() - b.into()).abs() / a.into().max(1.0))
        .fold(0.0, f64::max)
}

#[test]
fn a_band_gives_what_the_whole_matrix_does() {
    let (dna, mut work) = (Alphabet::dna(), Workspace::default());
    for seed in 0..3 {
        let rng = &mut stream(seed, 0);
        let ancestor = random_bases(LENGTH, rng);
        let [whole, banded] = scorers(&profile_of(&ancestor));
        for (name, sites) in awkward_descendants(&ancestor, rng) {
            let codes = codes_of(&sites);
            assert!(Band::of(&banded, &codes).is_some(), "{name}");
            let [exact, found] =
                [&whole, &banded].map(|scorer| scorer.align(&codes, Method::Accuracy, &mut work));
            // Some of the weight is in paths that scatter a long deletion far and wide, beyond the band.
            let tolerance = if name == "deletion" { 0.3 } else { 0.03 };
            let lost_bits = exact.score_bits - found.score_bits;
            assert!((-0.01..tolerance).contains(&lost_bits), "{name}: {lost_bits} bits");
            let moved = exact.slots.iter().zip(&found.slots).filter(|(a, b)| a != b).count();
            assert_eq!(moved, 0, "{name}: {moved} letters moved");

            let [exact, found] = [&whole, &banded].map(|scorer| {
                let mut path = exact.clone();
                scorer.judge(&codes, &mut path, &mut work);
                (path.confidence, Expected::under(&dna, &Sample::unweighted(vec![&codes]), scorer))
            });
            assert!(largest_difference(&exact.0, &found.0) < tolerance, "{name}");
            let [exact, found] = [exact.1, found.1].map(|expected| {
                [
                    expected.counts.matches,
                    expected.counts.transitions.concat(),
                    expected.entered,
                    expected.left,
                ]
                .concat()
            });
            assert!(largest_difference(&exact, &found) < tolerance, "{name}");
        }
    }
}

#[test]
fn a_band_is_the_same_on_every_instruction_set() {
    let rng = &mut stream(4, 0);
    let ancestor = random_bases(LENGTH, rng);
    let profile = profile_of(&ancestor);
    for (name, sites) in awkward_descendants(&ancestor, rng) {
        let align = |isa| {
            let [_, banded] = scorers(&profile);
            banded.on(isa).align(&codes_of(&sites), Method::Accuracy, &mut Workspace::default()).slots
        };
        let paths: Vec<_> = Isa::available().into_iter().map(align).collect();
        assert!(paths.iter().all(|path| *path == paths[0]), "{name}");
    }
}

#[test]
fn unrelated_and_repeated_letters_have_no_anchors() {
    let rng = &mut stream(5, 0);
    let ancestor = random_bases(LENGTH, rng);
    let anchors =
        |consensus: &[u8], codes: &[u8]| WordIndex::of(&profile_of(consensus)).unwrap().anchors(codes);
    assert_eq!(anchors(&ancestor, &random_bases(20_000, rng)), []);
    assert_eq!(anchors(&ancestor, &[]), []);
    assert_eq!(anchors(&ancestor[..300].repeat(3), &ancestor[..300]), []);
}

#[test]
fn a_duplicated_part_has_no_anchors() {
    let rng = &mut stream(7, 0);
    let ancestor = random_bases(LENGTH, rng);
    let sites = [descendant(&ancestor, 0..600, rng), descendant(&ancestor, 300..LENGTH, rng)].concat();
    let anchors = WordIndex::of(&profile_of(&ancestor)).unwrap().anchors(&codes_of(&sites));
    assert!(!anchors.is_empty());
    assert!(anchors.iter().all(|anchor| !(300..600).contains(&anchor.cell)), "{anchors:?}");
}

#[test]
fn learning_finds_long_gaps_and_fragments() {
    let (dna, rng) = (Alphabet::dna(), &mut stream(6, 0));
    let ancestor = random_bases(LENGTH, rng);
    let mut family = awkward_descendants(&ancestor, rng);
    family.extend((0..3).map(|_| ("whole", descendant(&ancestor, 0..LENGTH, rng))));
    let codes: Vec<_> = family.iter().map(|(_, sites)| codes_of(sites)).collect();
    let sequences: Vec<_> = codes.iter().map(Vec::as_slice).chain([&ancestor[..]]).collect();
    let alignment = Learner::default().learn(&dna, &sequences).unwrap().align(&sequences);
    let true_columns: Vec<_> = alignment.columns(family.len()).collect();
    for (row, (name, sites)) in family.iter().enumerate() {
        let is_right: Vec<bool> = (sites.iter().zip(alignment.columns(row)))
            .filter_map(|(site, column)| Some(true_columns[site.1?] == column))
            .collect();
        let share = is_right.iter().filter(|&&is_right| is_right).count() as f64 / is_right.len() as f64;
        assert!(share > 0.96, "{name}: {share}");
    }
}
