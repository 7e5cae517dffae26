use mendov_motif::{Motif, Residues, Scanner, Scoring, Strand};
use mendov_prob::random::{Stream, dirichlet, stream};
use mendov_runtime::Isa;
use rand::Rng;

/// Whole counts of few sites, so that there are zeros and many ties.
fn random_motif(residues: Residues, width: usize, rng: &mut Stream) -> Motif {
    let (sharpness, sites) =
        ([0.1, 0.5, 5.0][rng.random_range(0..3)], [25.0, 2000.0][rng.random_range(0..2)]);
    let column =
        |_| dirichlet(&vec![sharpness; residues.count()], rng).into_iter().map(|p| (p * sites).round());
    Motif::from_counts("m", residues, (0..width).flat_map(column).collect()).unwrap()
}

fn sum(cells: &[f64], letters: usize, word: impl Iterator<Item = u8>) -> f64 {
    cells.chunks(letters).zip(word).map(|(column, code)| column[code as usize]).sum()
}

#[test]
fn every_instruction_set_gives_the_hits_of_a_plain_scan() {
    let mut total = 0;
    for case in 0..16 {
        let (rng, residues) =
            (&mut stream(case, 0), if case % 4 == 3 { Residues::Protein } else { Residues::Dna });
        let letters = residues.count();
        let widths = [1, 2, 5, 8, 11, 14, 21, 33, if case < 4 { 300 } else { 7 }];
        let motifs = widths.map(|width| random_motif(residues, width, rng));
        let p_value = [1.0, 0.03, 1e-3, 1e-4, 1e-3][case as usize % 5];
        let lengths = [0, 3, 40, if p_value > 0.01 { 500 } else { 40_000 }, 0, 16_383, 299, 301, 12];
        let mut code =
            |_| rng.random_range(0..letters as u8) + letters as u8 * u8::from(rng.random_bool(0.001));
        let sequences: Vec<Vec<u8>> =
            lengths.iter().map(|&length| (0..length).map(&mut code).collect()).collect();
        let sequences: Vec<&[u8]> = sequences.iter().map(Vec::as_slice).collect();
        let background = dirichlet(&vec![20.0; letters], rng);
        let scoring = Scoring { p_value, both_strands: case % 2 == 0, ..Scoring::new(background) };
        let scanner = Scanner::new(&motifs, &scoring).unwrap();
        let strands = &[Strand::Forward, Strand::Reverse][..1 + usize::from(scoring.both_strands)];

        let matrices: Vec<Vec<f64>> = (0..motifs.len()).map(|motif| scanner.matrix_bits(motif)).collect();
        let mut expected = Vec::new();
        for (sequence, codes) in sequences.iter().enumerate() {
            for (start, motif) in
                (0..codes.len()).flat_map(|start| (0..widths.len()).map(move |m| (start, m)))
            {
                let word =
                    codes.get(start..start + widths[motif]).filter(|w| w.iter().all(|&c| c < letters as u8));
                let Some((word, threshold)) = word.zip(scanner.threshold_bits(motif)) else { continue };
                let is_hit =
                    |strand: &&Strand| sum(&matrices[motif], letters, strand.read(word)) > threshold - 1e-7;
                expected
                    .extend(strands.iter().filter(is_hit).map(|&strand| (sequence, start, motif, strand)));
            }
        }
        for isa in Isa::available() {
            let (hits, _) = scanner.clone().with_isa(isa).scan(&sequences);
            let found = hits.iter().map(|hit| (hit.sequence(), hit.start, hit.motif(), hit.strand));
            assert!(found.eq(expected.iter().copied()), "case {case} on {}", isa.name());
        }
        total += expected.len();
    }
    assert!(total > 100_000);
}

#[test]
fn p_values_match_the_enumeration_of_all_words() {
    // The last two have too many words in their tails to list, and so are rounded to a grid.
    for (case, (width, p_value, rounding)) in
        [(4, 1.0, 1e-5), (7, 0.01, 1e-5), (9, 1e-3, 1e-5), (8, 0.5, 0.03), (9, 0.1, 0.03)]
            .into_iter()
            .enumerate()
    {
        let rng = &mut stream(case as u64, 1);
        let (motif, background) = (random_motif(Residues::Dna, width, rng), dirichlet(&[10.0; 4], rng));
        let scoring = Scoring { p_value, both_strands: false, ..Scoring::new(background.clone()) };
        let scanner = Scanner::new(std::slice::from_ref(&motif), &scoring).unwrap();
        let words: Vec<Vec<u8>> =
            (0..1 << (2 * width)).map(|n| (0..width).map(|i| (n >> (2 * i) & 3) as u8).collect()).collect();
        let (matrix, unrounded) = (scanner.matrix_bits(0), motif.log_odds_bits(&background, 0.1));
        let score = |cells: &[f64], word: &[u8]| sum(cells, 4, word.iter().copied());
        let chance = |word: &[u8]| word.iter().map(|&code| background[code as usize]).product::<f64>();
        let mut tail: Vec<(f64, f64)> =
            words.iter().map(|word| (score(&matrix, word), chance(word))).collect();
        tail.sort_by(|a, b| b.0.total_cmp(&a.0));
        (1..tail.len()).for_each(|i| tail[i].1 += tail[i - 1].1);
        let exact = |word: &[u8]| {
            let own = score(&matrix, word);
            tail[tail.partition_point(|other| other.0 > own - 1e-7) - 1].1
        };

        let (hits, q_values) = scanner.scan(&words.iter().map(Vec::as_slice).collect::<Vec<_>>());
        assert_eq!(hits.len(), words.iter().filter(|word| exact(word) <= p_value + 1e-12).count());
        let mut ranked: Vec<f64> = hits.iter().map(|hit| scanner.p_value(hit)).collect();
        ranked.sort_by(f64::total_cmp);
        let mut adjusted: Vec<f64> =
            (1..).zip(&ranked).map(|(rank, p)| (p * words.len() as f64 / f64::from(rank)).min(1.0)).collect();
        (1..adjusted.len()).rev().for_each(|i| adjusted[i - 1] = adjusted[i - 1].min(adjusted[i]));
        for hit in &hits {
            let (word, p) = (&words[hit.sequence()], scanner.p_value(hit));
            assert!((p / exact(word) - 1.0).abs() < 1e-9);
            assert!((scanner.score_bits(hit) - score(&unrounded, word)).abs() < rounding);
            assert!((q_values.of(hit) - adjusted[ranked.partition_point(|&other| other < p)]).abs() < 1e-12);
        }
    }
}

#[test]
fn a_motif_without_information_matches_nothing_or_everything() {
    let motif = [Motif::from_counts("flat", Residues::Dna, vec![5.0; 80]).unwrap()];
    for (p_value, hits) in [(0.99, 0), (1.0, 22)] {
        let scanner = Scanner::new(&motif, &Scoring { p_value, ..Scoring::new(vec![0.25; 4]) }).unwrap();
        assert_eq!(scanner.scan(&[&[1; 30]]).0.len(), hits);
    }
}
