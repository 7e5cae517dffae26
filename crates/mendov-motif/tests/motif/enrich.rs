use std::ops::Range;

use mendov_motif::{Controls, Enrichment, EnrichmentTest, Motif, Residues};
use mendov_prob::random::{Stream, dirichlet, stream};
use rand::Rng;

const WORD: [u8; 8] = [2, 0, 3, 3, 1, 1, 0, 2];

fn motif_of(word: &[u8]) -> Motif {
    let counts =
        word.iter().flat_map(|&code| (0..4).map(move |letter| f64::from(u8::from(letter == code)) * 20.0));
    Motif::from_counts("word", Residues::Dna, counts.collect()).unwrap()
}

fn library(rng: &mut Stream) -> Vec<Motif> {
    let motif = |number: usize| {
        let counts = (0..5 + number % 10).flat_map(|_| dirichlet(&[0.3; 4], rng)).map(|share| 100.0 * share);
        Motif::from_counts("m", Residues::Dna, counts.collect()).unwrap()
    };
    (0..60).map(motif).collect()
}

/// Independent letters, with a length and a share of G and C for each sequence.
fn random_dna(count: usize, lengths: Range<usize>, gc: Range<f64>, rng: &mut Stream) -> Vec<Vec<u8>> {
    let sequence = |_| {
        let (length, gc) = (rng.random_range(lengths.clone()), rng.random_range(gc.clone()));
        (0..length)
            .map(|_| [[0, 3], [1, 2]][usize::from(rng.random_bool(gc))][rng.random_range(0..2)])
            .collect()
    };
    (0..count).map(sequence).collect()
}

fn plant(sequences: &mut [Vec<u8>], mut start: impl FnMut(usize) -> usize) {
    for codes in sequences {
        let start = start(codes.len() - WORD.len());
        codes[start..][..WORD.len()].copy_from_slice(&WORD);
    }
}

fn slices(sequences: &[Vec<u8>]) -> Vec<&[u8]> {
    sequences.iter().map(Vec::as_slice).collect()
}

fn tested(motifs: &[Motif], sequences: &[Vec<u8>], controls: Option<&[Vec<u8>]>, seed: u64) -> Enrichment {
    let test = EnrichmentTest { seed, shuffles: Some(1 + seed as usize % 3), ..EnrichmentTest::default() };
    test.run(motifs, &slices(sequences), controls.map(slices).as_deref()).unwrap()
}

#[test]
fn p_values_hold_with_uneven_length_and_composition() {
    let motifs = library(&mut stream(0, 0));
    for has_controls in [false, true] {
        let (mut small, mut small_central, mut fooled) = (0, 0, 0);
        for seed in 0..40 {
            let rng = &mut stream(seed, 1);
            let mut sequences = random_dna(400, 30..500, 0.4..0.75, rng);
            // Masked ends must not make the rest look central.
            sequences.iter_mut().step_by(2).for_each(|codes| codes[..25].fill(4));
            let controls = random_dna(600, 100..300, 0.25..0.6, rng);
            let found = tested(&motifs, &sequences, has_controls.then_some(&controls), seed).motifs;
            small += found.iter().filter(|it| it.ln_p.exp() < 0.05).count();
            small_central += found.iter().filter(|it| it.central.ln_p.exp() < 0.05).count();
            fooled += usize::from(found[0].is_significant());
        }
        // Of 2,400 p-values, 120 may be this small. Far fewer would mean that the test is timid.
        assert!(
            (30..=130).contains(&small) && (30..=130).contains(&small_central),
            "{small} {small_central}"
        );
        assert!(fooled <= 4, "{fooled}");
    }
}

#[test]
fn a_planted_word_comes_first_and_is_central_only_if_it_was_put_there() {
    let rng = &mut stream(1, 0);
    let motifs = [library(rng), vec![motif_of(&WORD)]].concat();
    let controls = random_dna(900, 100..400, 0.3..0.6, rng);
    for is_central in [false, true] {
        let mut sequences = random_dna(500, 100..400, 0.4..0.6, rng);
        plant(&mut sequences[..100], |room| if is_central { room / 2 } else { rng.random_range(0..=room) });
        for controls in [None, Some(&controls[..])] {
            let best = &tested(&motifs, &sequences, controls, 1).motifs[0];
            assert!(best.index == 60 && best.ln_q < -30.0 && best.enrichment() > 3.0, "{best:?}");
            assert_eq!(best.central.ln_q < -30.0, is_central);
            assert_eq!(best.central.ln_q < -3.0, is_central);
        }
    }
}

#[test]
fn the_count_is_that_of_a_plain_search_even_for_a_short_word() {
    let sequences = random_dna(300, 20..90, 0.3..0.7, &mut stream(2, 0));
    let holds = |codes: &&Vec<u8>| codes.windows(4).any(|word| word == [2, 0, 3, 3] || word == [0, 0, 3, 1]);
    let test = EnrichmentTest { keep_repeats: true, ..EnrichmentTest::default() };
    let found = &test.run(&[motif_of(&WORD[..4])], &slices(&sequences), None).unwrap().motifs[0];
    assert_eq!(found.with_site, sequences.iter().filter(holds).count());
    assert!(found.site_p_value > 1e-3);
}

#[test]
fn a_motif_whose_best_words_all_but_tie_still_has_sites() {
    let sequences = [Residues::Dna.encode("ACGTTGCAGATCCTAGAGCTTCGA").unwrap()];
    for lean in [0.0, 1e-6, 1e-5, 1e-4, 1e-3] {
        let counts = [&[9.0, 0.0, 0.0, 0.0][..], &[1.0 + lean, 1.0, 1.0, 1.0].repeat(2), &[1.0; 32]].concat();
        let motif = Motif::from_counts("m", Residues::Dna, counts).unwrap();
        let found = &tested(&[motif], &sequences, None, 1).motifs[0];
        assert!(found.site_p_value > 0.01 && !found.is_significant(), "{found:?}");
    }
}

#[test]
fn what_the_controls_share_is_not_enriched_and_copies_are_no_evidence() {
    let rng = &mut stream(3, 0);
    let mut all = random_dna(1000, 60..200, 0.4..0.6, rng);
    plant(&mut all, |room| room / 2);
    let motifs = [motif_of(&WORD)];
    assert!(!tested(&motifs, &all[..500], Some(&all[500..]), 1).motifs[0].is_significant());
    let copies = tested(&motifs, &vec![all[0].clone(); 200], None, 3);
    assert!(copies.sequences == 1 && !copies.motifs[0].is_significant());
}

#[test]
fn one_long_control_is_cut_and_short_controls_trim_the_sequences() {
    let rng = &mut stream(4, 0);
    let mut sequences = random_dna(200, 200..201, 0.45..0.55, rng);
    plant(&mut sequences, |room| room / 2);
    for (controls, lost) in [
        (random_dna(1, 100_000..100_001, 0.5..0.51, rng), 0.0),
        (random_dna(500, 50..51, 0.4..0.6, rng), 0.75),
    ] {
        let found = tested(&[motif_of(&WORD)], &sequences, Some(&controls), 1);
        let Controls::Matched { unmatched, trimmed } = found.controls else { panic!() };
        assert!(
            unmatched < 20 && (trimmed - lost).abs() < 0.02 && found.motifs[0].ln_q < -100.0,
            "{unmatched} {trimmed}"
        );
    }
}

/// Of ten runs on what `inputs` makes, those in which some motif is enriched.
fn false_alarms(inputs: impl Fn(&mut Stream) -> (Vec<Vec<u8>>, Option<Vec<Vec<u8>>>)) -> usize {
    let motifs = library(&mut stream(0, 0));
    let is_fooled = |&seed: &u64| {
        let (sequences, controls) = inputs(&mut stream(seed, 5));
        tested(&motifs, &sequences, controls.as_deref(), seed).motifs[0].is_significant()
    };
    (0..10).filter(is_fooled).count()
}

#[test]
fn sequences_that_overlap_are_no_more_evidence() {
    let overlapping = |rng: &mut Stream| {
        let regions = random_dna(150, 240..241, 0.4..0.6, rng);
        (regions.iter().flat_map(|codes| codes.windows(200).step_by(10).map(Vec::from)).collect(), None)
    };
    assert!(false_alarms(overlapping) <= 2);
}

#[test]
fn a_gc_rich_middle_is_no_enrichment() {
    let promoters = |rng: &mut Stream| {
        let promoter = |_| [0.3, 0.7, 0.3].map(|gc| random_dna(1, 200..201, gc..gc + 0.01, rng).concat());
        ((0..300).map(promoter).map(|parts| parts.concat()).collect(), None)
    };
    assert!(false_alarms(promoters) <= 2);
}

#[test]
fn controls_are_matched_in_unknown_letters_and_in_skew() {
    let broken_controls = |rng: &mut Stream| {
        let mut controls = random_dna(1500, 200..201, 0.4..0.6, rng);
        for code in controls[..1000].iter_mut().flatten() {
            *code = if rng.random_bool(0.05) { 4 } else { *code };
        }
        (random_dna(500, 190..191, 0.4..0.6, rng), Some(controls))
    };
    let skewed_sequences = |rng: &mut Stream| {
        let mut all = random_dna(1500, 200..201, 0.4..0.6, rng);
        for code in all[..800].iter_mut().flatten().filter(|code| **code == 3) {
            *code = if rng.random_bool(0.6) { 0 } else { 3 };
        }
        let controls = all.split_off(500);
        (all, Some(controls))
    };
    assert!(false_alarms(broken_controls) <= 2);
    assert!(false_alarms(skewed_sequences) <= 2);
}
