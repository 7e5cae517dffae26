use mendov_motif::{Discovered, Method, Occupancy, Residues, Search, Significance, Strand};
use mendov_prob::random::{Stream, stream};
use rand::Rng;

/// Random sequences, and the sites planted in them as sequence and start.
struct Planted {
    residues: Residues,
    sequences: Vec<Vec<u8>>,
    sites: Vec<(usize, usize)>,
    rng: Stream,
}

impl Planted {
    fn new(residues: Residues, count: usize, length: usize, seed: u64) -> Self {
        let mut rng = stream(seed, 7);
        let mut sequence = |_| (0..length).map(|_| rng.random_range(0..residues.count() as u8)).collect();
        Self { residues, sequences: (0..count).map(&mut sequence).collect(), sites: Vec::new(), rng }
    }

    /// Plants `word` once in each of `sequences`, keeping 19 letters in 20. DNA gets either strand.
    fn with(mut self, word: &str, sequences: impl Iterator<Item = usize>) -> Self {
        let codes = self.residues.encode(word).unwrap();
        for sequence in sequences {
            let mut starts = std::iter::repeat_with(|| {
                self.rng.random_range(0..=self.sequences[sequence].len() - codes.len())
            });
            let is_free = |start: &usize| {
                self.sites.iter().all(|site| site.0 != sequence || site.1.abs_diff(*start) >= WORD.len())
            };
            let start = starts.find(is_free).unwrap();
            let strand = if self.residues == Residues::Dna && self.rng.random() {
                Strand::Reverse
            } else {
                Strand::Forward
            };
            for (letter, code) in self.sequences[sequence][start..].iter_mut().zip(strand.read(&codes)) {
                if usize::from(code) < self.residues.count() && self.rng.random_bool(0.95) {
                    *letter = code;
                }
            }
            self.sites.push((sequence, start));
        }
        self
    }

    fn slices(&self) -> Vec<&[u8]> {
        self.sequences.iter().map(Vec::as_slice).collect()
    }

    fn find(&self, search: &Search) -> Vec<Discovered> {
        search.run(&self.slices(), None).unwrap().motifs
    }

    /// The share of planted sites that were found, and of found sites that were planted.
    fn agreement(&self, found: &Discovered) -> f64 {
        let is_planted = |site: &&mendov_motif::Site| {
            self.sites
                .iter()
                .any(|&(sequence, start)| sequence == site.sequence && start.abs_diff(site.start) <= 2)
        };
        found.sites.iter().filter(is_planted).count() as f64 / self.sites.len().max(found.sites.len()) as f64
    }
}

/// Whether the consensus on either strand is `word`, where N is any letter. A few sites may bring
/// two more columns by luck.
fn spells(found: &Discovered, word: &str) -> bool {
    let fits = |part: &[u8]| part.iter().zip(word.bytes()).all(|(&a, b)| a == b || b == b'N');
    let holds = |text: String| text.as_bytes().windows(word.len()).any(fits);
    found.motif.width() <= word.len() + if found.sites.len() < 100 { 2 } else { 0 }
        && (holds(found.motif.consensus()) || holds(found.motif.reverse_complement().consensus()))
}

const WORD: &str = "GATTCCAGTCAG";

#[test]
fn both_methods_find_a_planted_word_and_its_width_in_every_mode() {
    for (count, seed) in [(20, 1), (1500, 2)] {
        let random = || Planted::new(Residues::Dna, count, 80, seed);
        let cases = [
            (Occupancy::One, random().with(WORD, 0..count)),
            (Occupancy::ZeroOrOne, random().with(WORD, 0..count * 3 / 5)),
            (Occupancy::Any, random().with(WORD, (0..count / 2).chain(0..count / 4))),
        ];
        for ((occupancy, planted), method) in
            cases.iter().flat_map(|case| [(case, Method::Gibbs), (case, Method::Em)])
        {
            let found =
                &planted.find(&Search { method, occupancy: *occupancy, ..Search::new(Residues::Dna) })[0];
            let case =
                format!("{count} {occupancy:?} {method:?} {} {}", found.motif.id, planted.agreement(found));
            assert!(
                spells(found, WORD) && planted.agreement(found) > 0.79 && found.motif.is_significant(),
                "{case}"
            );
            assert_eq!(found.significance == Significance::Alignments, count == 20, "{case}");
        }
    }
}

#[test]
fn the_matrix_counts_the_letters_of_the_sites() {
    let planted = Planted::new(Residues::Dna, 60, 50, 3).with(WORD, 0..40);
    let Discovered { motif, sites, .. } = &planted.find(&Search::new(Residues::Dna))[0];
    let mut counts = vec![0.0; 4 * motif.width()];
    for site in sites {
        let letters = site.strand.read(&planted.sequences[site.sequence][site.start..][..motif.width()]);
        letters.enumerate().for_each(|(j, code)| counts[4 * j + code as usize] += 1.0);
    }
    assert!(
        counts.iter().zip(motif.frequencies()).all(|(count, f)| (count - f * motif.sites()).abs() < 1e-9)
    );
}

#[test]
fn a_spaced_palindrome_is_found_with_and_without_the_constraint() {
    let word = "TCGGNNNNNNNNNNNCCGA";
    let planted = Planted::new(Residues::Dna, 1200, 100, 4).with(word, 0..400);
    for palindrome in [false, true] {
        let found = &planted.find(&Search { palindrome, ..Search::new(Residues::Dna) })[0];
        assert!(spells(found, word), "{}", found.motif.id);
        assert_eq!(found.motif.frequencies().iter().eq(found.motif.frequencies().iter().rev()), palindrome);
    }
}

#[test]
fn erasing_gives_the_next_motif_and_then_nothing_significant() {
    let planted = Planted::new(Residues::Dna, 1200, 100, 5)
        .with("CCTAAGGTAC", 800..1200)
        .with(WORD, (0..700).chain(0..300));
    let found = planted.find(&Search { motifs: 3, ..Search::new(Residues::Dna) });
    assert!(spells(&found[0], WORD) && spells(&found[1], "CCTAAGGTAC") && !found[2].motif.is_significant());
}

#[test]
fn a_motif_that_the_controls_share_is_passed_over() {
    for count in [30, 600] {
        let common = |seed| Planted::new(Residues::Dna, count, 100, seed).with(WORD, 0..count);
        let (planted, controls) = (common(6).with("CCTAAGGTAC", 0..count * 2 / 3), common(7));
        let search = Search::new(Residues::Dna);
        let plain = &planted.find(&search)[0];
        assert!(spells(plain, WORD), "{}", plain.motif.id);
        let found = &search.run(&planted.slices(), Some(&controls.slices())).unwrap().motifs[0];
        assert!(spells(found, "CCTAAGGTAC"), "{}", found.motif.id);
    }
}

#[test]
fn proteins_few_and_many_and_one_long_sequence() {
    for count in [8, 400] {
        let planted = Planted::new(Residues::Protein, count, 300, 8).with("WCHXXDEKMF", 0..count * 3 / 4);
        let found = &planted.find(&Search::new(Residues::Protein))[0];
        assert!(
            found.motif.consensus().contains("WCHXXDEKMF") && planted.agreement(found) > 0.8,
            "{}",
            found.motif.id
        );
    }
    for length in [3000, 200_000] {
        let planted =
            Planted::new(Residues::Dna, 1, length, 9).with(WORD, std::iter::repeat_n(0, 15 + length / 1000));
        let found = &planted.find(&Search { occupancy: Occupancy::Any, ..Search::new(Residues::Dna) })[0];
        assert!(spells(found, WORD) && found.motif.is_significant(), "{}", found.motif.id);
    }
}

#[test]
fn random_sequences_seldom_give_a_significant_motif() {
    let is_fooled = |seed: &u64| {
        let search = Search { seed: *seed, restarts: Some(8), ..Search::new(Residues::Dna) };
        let random = Planted::new(Residues::Dna, [10, 60, 1500][*seed as usize % 3], 80, *seed);
        random.find(&search).iter().any(|found| found.motif.is_significant())
    };
    assert!((0..30).filter(is_fooled).count() <= 3);
}

#[test]
fn odd_inputs_give_valid_sites_or_an_error() {
    for seed in 0..150 {
        let rng = &mut stream(seed, 9);
        let residues = if seed % 4 == 0 { Residues::Protein } else { Residues::Dna };
        let (kinds, longest) =
            (rng.random_range(1..=residues.count() as u8 + 1), [4, 12, 90][rng.random_range(0..3)]);
        let mut sequence =
            |_| (0..rng.random_range(0..=longest)).map(|_| rng.random_range(0..kinds)).collect();
        let sequences: Vec<Vec<u8>> =
            (0..[0, 1, 2, 5, 45, 300][seed as usize % 6]).map(&mut sequence).collect();
        let sequences: Vec<&[u8]> = sequences.iter().map(Vec::as_slice).collect();
        let least = [2, 6, 60][rng.random_range(0..3)];
        let search = Search {
            motifs: 2,
            widths: least..=rng.random_range(least..=60),
            method: if rng.random() { Method::Gibbs } else { Method::Em },
            occupancy: [Occupancy::One, Occupancy::ZeroOrOne, Occupancy::Any][rng.random_range(0..3)],
            palindrome: residues == Residues::Dna && rng.random_bool(0.2),
            restarts: Some(2),
            ..Search::new(residues)
        };
        let Ok(found) =
            search.run(&sequences, rng.random_bool(0.3).then(|| &sequences[sequences.len() / 2..]))
        else {
            continue;
        };
        let mut covered = std::collections::HashSet::new();
        for Discovered { motif, sites, .. } in &found.motifs {
            assert!(
                search.widths.contains(&motif.width()) && motif.ln_e_value.unwrap().is_finite(),
                "seed {seed}"
            );
            for (site, at) in sites
                .iter()
                .flat_map(|site| (site.start..site.start + motif.width()).map(move |at| (site, at)))
            {
                let is_letter = usize::from(sequences[site.sequence][at]) < residues.count();
                assert!(
                    is_letter && covered.insert((site.sequence, at)) && site.score_bits.is_finite(),
                    "seed {seed}"
                );
            }
        }
    }
}

/// Of some searches in random sequences, how many are significant. `inputs` makes sequences and controls.
fn false_alarms(runs: u64, inputs: impl Fn(u64) -> (Planted, Option<Planted>)) -> usize {
    let is_fooled = |&seed: &u64| {
        let search = Search { seed, restarts: Some(4), ..Search::new(Residues::Dna) };
        let (random, controls) = inputs(seed);
        let found = search.run(&random.slices(), controls.as_ref().map(Planted::slices).as_deref()).unwrap();
        found.motifs.iter().any(|found| found.motif.is_significant())
    };
    (0..runs).filter(is_fooled).count()
}

#[test]
fn held_out_sequences_and_their_larger_controls_are_sieved_alike() {
    // 75 are held out, with too few letters for the sieve; their four shuffles have enough.
    assert!(false_alarms(20, |seed| (Planted::new(Residues::Dna, 300, 100, seed), None)) <= 3);
}

#[test]
fn ambiguous_letters_in_the_controls_are_no_lack_of_matches() {
    let inputs = |seed| {
        let mut controls = Planted::new(Residues::Dna, 2000, 100, 100 + seed);
        controls.sequences.iter_mut().for_each(|codes| codes[30..].fill(4));
        (Planted::new(Residues::Dna, 600, 100, seed), Some(controls))
    };
    assert!(false_alarms(10, inputs) <= 2);
}

#[test]
fn copies_of_a_few_sequences_are_no_evidence_but_have_their_sites() {
    let doubled = |mut planted: Planted| {
        planted.sequences.extend_from_within(..);
        planted
    };
    assert_eq!(false_alarms(5, |seed| (doubled(Planted::new(Residues::Dna, 15, 100, seed)), None)), 0);
    let once = || Planted::new(Residues::Dna, 15, 100, 1).with(WORD, 0..15);
    // The usual order would rise with the number of letters.
    let search = Search { order: Some(0), ..Search::new(Residues::Dna) };
    let [single, double] = [once(), doubled(once())].map(|all| all.find(&search).remove(0));
    assert!(double.motif.is_significant() && double.sites.len() == 2 * single.sites.len());
    assert!((single.motif.ln_e_value.unwrap() - double.motif.ln_e_value.unwrap()).abs() < 1.0);
}

#[test]
fn sequences_that_overlap_are_no_evidence() {
    for count in [10, 150] {
        let overlapping = |seed| {
            let mut planted = Planted::new(Residues::Dna, count, 120, seed);
            let windows = planted.sequences.iter().flat_map(|codes| codes.windows(100).step_by(10));
            planted.sequences = windows.map(Vec::from).collect();
            (planted, None)
        };
        assert!(false_alarms(5, overlapping) <= 1, "{count}");
    }
}

#[test]
fn copies_on_the_other_strand_are_no_evidence_either() {
    let mirrored = |count, seed| {
        let mut planted = Planted::new(Residues::Dna, count, 60, seed);
        // R, whose complement is Y.
        planted.sequences.iter_mut().for_each(|codes| codes[0] = 5);
        let other = |codes: &Vec<u8>| Strand::Reverse.read(&codes[1..]).chain([6]).collect();
        let others: Vec<Vec<u8>> = planted.sequences.iter().map(other).collect();
        planted.sequences.extend(others);
        (planted, None)
    };
    assert_eq!(false_alarms(5, |seed| mirrored(15, seed)), 0);
    let (planted, _): (Planted, Option<Planted>) = mirrored(60, 1);
    let held = |both_strands| {
        let search = Search { both_strands, restarts: Some(4), ..Search::new(Residues::Dna) };
        match planted.find(&search)[0].significance {
            Significance::HeldOut { sequences: [_, held], .. } => held,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!([held(true), held(false)], [15, 30]);
}

#[test]
fn a_motif_is_significant_only_if_the_controls_lack_it() {
    for count in [6, 20, 39, 400] {
        // Sequences so short and uneven that controls cut to their lengths lose many sites.
        let uneven = |seed, planted: usize| {
            let mut all = Planted::new(Residues::Dna, count, 40, seed);
            all.sequences.iter_mut().enumerate().for_each(|(i, codes)| codes.truncate(20 + 7 * i % 20));
            all.with(WORD, 0..planted)
        };
        let is_significant = |controls: Planted| {
            let search = Search { restarts: Some(8), ..Search::new(Residues::Dna) };
            let found = search.run(&uneven(1, count).slices(), Some(&controls.slices())).unwrap();
            found.motifs.iter().any(|found| found.motif.is_significant())
        };
        let verdicts = [uneven(1, count), uneven(2, count), uneven(2, 0)].map(is_significant);
        assert_eq!(verdicts, [false, false, true], "{count}");
    }
}

#[test]
fn simple_repeats_are_no_motif_and_blur_none() {
    for unit in ["A", "CA", "CAG", "GATA", "TTAGGG"] {
        let mut planted = Planted::new(Residues::Dna, 2000, 100, 21);
        let repeat = Residues::Dna.encode(&unit.repeat(40)[..40]).unwrap();
        for sequence in planted.sequences.iter_mut().step_by(3) {
            let start = planted.rng.random_range(0..60);
            sequence[start..start + 40].copy_from_slice(&repeat);
        }
        let search = Search::new(Residues::Dna);
        assert!(!planted.find(&search)[0].motif.is_significant(), "{unit}");
        let planted = planted.with(WORD, (0..2000).step_by(10));
        let found = &planted.find(&search)[0];
        assert!(found.motif.is_significant() && planted.agreement(found) > 0.8, "{unit}: {}", found.motif.id);
    }
}
