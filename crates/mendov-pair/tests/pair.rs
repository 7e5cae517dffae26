//! The kernels against a plain table, and that against enumeration.

use mendov_pair::{Aligner, EValues, Gaps, Judge, Matrix, Mode, Pairing, RowScore, Search, Step};
use mendov_prob::random::{Stream, stream};
use mendov_runtime::Isa;
use mendov_seq::{Alignment, Alphabet};
use rand::Rng;

const MODES: [Mode; 3] = [Mode::Local, Mode::Global, Mode::Overlap];

fn pair_score(matrix: &Matrix, a: u8, b: u8) -> f64 {
    matrix.scores()[usize::from(a) * matrix.alphabet().code_count() + usize::from(b)]
}

/// Gotoh's recurrence as textbooks give it.
fn plain(matrix: &Matrix, Gaps { open, extend }: Gaps, mode: Mode, query: &[u8], target: &[u8]) -> f64 {
    let border = |k: usize| if mode == Mode::Global && k > 0 { -open - (k - 1) as f64 * extend } else { 0.0 };
    let mut h: Vec<f64> = (0..=target.len()).map(border).collect();
    let (mut f, mut anywhere, mut right) = (vec![f64::NEG_INFINITY; h.len()], 0.0_f64, 0.0_f64);
    for (i, &a) in query.iter().enumerate() {
        let (mut diagonal, mut e) = (std::mem::replace(&mut h[0], border(i + 1)), f64::NEG_INFINITY);
        for (j, &b) in (1..).zip(target) {
            e = (e - extend).max(h[j - 1] - open);
            f[j] = (f[j] - extend).max(h[j] - open);
            let best = (diagonal + pair_score(matrix, a, b)).max(e).max(f[j]);
            diagonal = std::mem::replace(&mut h[j], if mode == Mode::Local { best.max(0.0) } else { best });
            anywhere = anywhere.max(best);
        }
        right = right.max(h[target.len()]);
    }
    match mode {
        Mode::Local => anywhere,
        Mode::Global => h[target.len()],
        Mode::Overlap => h.into_iter().fold(right, f64::max),
    }
}

/// The best of all global alignments that follow the step `last`.
fn enumerate(matrix: &Matrix, gaps: Gaps, query: &[u8], target: &[u8], last: Step) -> f64 {
    let gap = |step, query, target| {
        enumerate(matrix, gaps, query, target, step) - if step == last { gaps.extend } else { gaps.open }
    };
    let paired = query.split_first().zip(target.split_first()).map(|((&a, query), (&b, target))| {
        pair_score(matrix, a, b) + enumerate(matrix, gaps, query, target, Step::Match)
    });
    let inserted = query.get(1..).map(|query| gap(Step::Insertion, query, target));
    let deleted = target.get(1..).map(|target| gap(Step::Deletion, query, target));
    [paired, inserted, deleted].into_iter().flatten().reduce(f64::max).unwrap_or(0.0)
}

/// Usual, lopsided, wide and fractional scores, with gaps from free to prohibitive.
fn scoring(rng: &mut Stream) -> (Matrix, Gaps) {
    let alphabet = if rng.random() { Alphabet::dna() } else { Alphabet::protein() };
    let unit = [1.0, 1.0, 1.0, 0.25, 9.0, 100.0][rng.random_range(0..6)];
    let noise: Vec<i32> = (0..1024).map(|_| rng.random_range(-7..3)).collect();
    let score =
        |a: u32, b: u32| Some(unit * f64::from(noise[(32 * a + b) as usize] + if a == b { 7 } else { -1 }));
    let matrix =
        if rng.random() { Matrix::usual(&alphabet) } else { Matrix::new("random", &alphabet, score) };
    let extend = unit * [0.0, 1.0, 1.0, 2.0, 11.0][rng.random_range(0..5)];
    (
        matrix.unwrap(),
        Gaps { open: extend + unit * [0.0, 1.0, 5.0, 11.0, 80.0][rng.random_range(0..5)], extend },
    )
}

fn random(matrix: &Matrix, length: usize, rng: &mut Stream) -> Vec<u8> {
    let (letters, codes) = (matrix.alphabet().len() as u8, matrix.alphabet().code_count() as u8);
    let code = |_| {
        let end = if rng.random_ratio(1, 20) { codes } else { letters };
        rng.random_range(0..end)
    };
    (0..length).map(code).collect()
}

/// A copy with stretches of up to `longest` letters replaced, by others of any length.
fn relative(matrix: &Matrix, codes: &[u8], longest: usize, rng: &mut Stream) -> Vec<u8> {
    let mut copy = codes.to_vec();
    for _ in 0..rng.random_range(0..8) {
        let (start, [cut, added]) =
            (rng.random_range(0..=copy.len()), [0; 2].map(|_| rng.random_range(0..=longest)));
        let (cut, added) = [(cut, 0), (0, added), (cut, added)][rng.random_range(0..3)];
        copy.splice(start..copy.len().min(start + cut), random(matrix, added, rng));
    }
    copy
}

/// That the steps cover what the mode demands. Their score is summed again by the aligner.
fn assert_covers(pairing: &Pairing, mode: Mode, query: &[u8], target: &[u8]) {
    let letters = |gap| pairing.steps.iter().filter(|run| run.0 != gap).map(|run| run.1).sum::<usize>();
    assert_eq!(
        [letters(Step::Deletion), letters(Step::Insertion)],
        [pairing.query.len(), pairing.target.len()]
    );
    let starts = [pairing.query.start == 0, pairing.target.start == 0];
    let ends = [pairing.query.end == query.len(), pairing.target.end == target.len()];
    assert!(mode == Mode::Local || [starts, ends] == [[true; 2]; 2]);
}

fn check(seed: u64, (matrix, gaps): (Matrix, Gaps), query: &[u8], target: &[u8]) {
    for mode in MODES {
        let expected = plain(&matrix, gaps, mode, query, target);
        let aligner = Aligner::new(matrix.clone(), gaps, mode).unwrap();
        let pairing = aligner.align(query, target).unwrap();
        assert_eq!(pairing.score, expected, "seed {seed}, {mode:?}, {gaps:?}");
        assert_covers(&pairing, mode, query, target);
        for isa in Isa::available() {
            let aligner = aligner.clone().with_isa(isa);
            assert_eq!(aligner.score(query, target).unwrap(), expected, "seed {seed}, {mode:?}, {isa:?}");
            assert!(aligner.align(query, target).unwrap() == pairing, "seed {seed}, {mode:?}, {isa:?}");
        }
    }
}

#[test]
fn the_plain_table_finds_the_best_of_all_alignments() {
    for seed in 0..150 {
        let rng = &mut stream(seed, 0);
        let (matrix, gaps) = scoring(rng);
        let [query, target] = [0; 2].map(|_| random(&matrix, rng.random_range(0..6), rng));
        let parts = |length: usize| (0..=length).flat_map(|end| (0..=end).map(move |start| start..end));
        for mode in MODES {
            let all = parts(query.len()).flat_map(|a| parts(target.len()).map(move |b| (a.clone(), b)));
            let allowed = all.filter(|(a, b)| match mode {
                Mode::Local => true,
                Mode::Global => (a.len(), b.len()) == (query.len(), target.len()),
                Mode::Overlap => a.start * b.start == 0 && (a.end == query.len() || b.end == target.len()),
            });
            let best = allowed.map(|(a, b)| enumerate(&matrix, gaps, &query[a], &target[b], Step::Match));
            assert_eq!(
                best.reduce(f64::max),
                Some(plain(&matrix, gaps, mode, &query, &target)),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn short_pairs_match_the_plain_table() {
    for seed in 0..600 {
        let rng = &mut stream(seed, 1);
        let scoring = scoring(rng);
        let [own, other] = [0; 2].map(|_| rng.random_range(0..[4, 40, 400][seed as usize % 3]));
        let query = random(&scoring.0, own, rng);
        let target =
            if rng.random() { random(&scoring.0, other, rng) } else { relative(&scoring.0, &query, 60, rng) };
        check(seed, scoring, &query, &target);
    }
}

#[test]
fn paths_cross_tiles_and_halves() {
    for seed in 0..10 {
        let rng = &mut stream(seed, 2);
        let scoring = scoring(rng);
        let query = random(&scoring.0, [4096, 2500, 4400][seed as usize % 3], rng);
        let target = relative(&scoring.0, &query, [30, 900][seed as usize % 2], rng);
        check(seed, scoring, &query, &target);
    }
}

#[test]
fn a_short_sequence_is_found_in_a_huge_one() {
    for seed in 0..4 {
        let rng = &mut stream(seed, 3);
        let scoring = scoring(rng);
        let huge = random(&scoring.0, 270_000, rng);
        let short = relative(&scoring.0, &huge[200_000..200_030], 3, rng);
        if seed % 2 == 0 { check(seed, scoring, &huge, &short) } else { check(seed, scoring, &short, &huge) }
    }
}

#[test]
fn all_against_all_matches_the_plain_table() {
    for seed in 0..60 {
        let rng = &mut stream(seed, 4);
        let (matrix, gaps) = scoring(rng);
        let ancestor = random(&matrix, 150, rng);
        let mut family = |count: usize| -> Vec<Vec<u8>> {
            let member = |i: usize| match i % 3 {
                0 => relative(&matrix, &ancestor, 40, rng),
                _ => random(&matrix, rng.random_range(0..150), rng),
            };
            (0..count).map(member).collect()
        };
        let mut owned = if seed % 2 == 0 { [family(3), family(100)] } else { [family(70), family(2)] };
        if seed < 12 {
            owned[seed as usize % 2][0]
                .splice(..0, random(&matrix, [1990, 4030, 4500][seed as usize % 3], rng));
        }
        let [queries, targets] =
            owned.each_ref().map(|family| family.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let mode = if seed % 5 == 0 { Mode::Global } else { Mode::Local };
        let pairs = queries.iter().flat_map(|query| targets.iter().map(move |target| (query, target)));
        let expected: Vec<f64> =
            pairs.map(|(query, target)| plain(&matrix, gaps, mode, query, target)).collect();
        for isa in Isa::available() {
            let aligner = Aligner::new(matrix.clone(), gaps, mode).unwrap().with_isa(isa);
            let hits = Search::new(Judge::new(&aligner, EValues::None, 1)).hits(&queries, &targets).unwrap();
            assert_eq!(
                hits.iter().map(|hit| hit.score).collect::<Vec<_>>(),
                expected,
                "seed {seed}, {isa:?}"
            );
        }
    }
}

#[test]
fn bad_requests_are_errors() {
    let matrix = Matrix::simple(&Alphabet::dna(), 10_000.0, -0.001).unwrap();
    let aligner = |open, extend| Aligner::new(matrix.clone(), Gaps { open, extend }, Mode::Global);
    for (open, extend) in [(1.0, 2.0), (1.0, -1.0), (f64::NAN, 1.0), (1e9, 1.0), (1.0, 0.00001)] {
        assert!(aligner(open, extend).unwrap_err().is_usage());
    }
    let aligner = aligner(1.0, 1.0).unwrap();
    assert_eq!(aligner.score(&[0; 100], &[0; 100]).unwrap(), 1e6);
    assert!(aligner.score(&[0; 200], &[0; 200]).unwrap_err().to_string().contains("2^30"));
    assert!(aligner.align(b"ACGT", &[0]).unwrap_err().to_string().contains("encode"));
}

#[test]
fn ambiguous_letters_are_no_identities() {
    let matrix = Matrix::usual(&Alphabet::dna()).unwrap();
    let (codes, gaps) = (matrix.encode("ACNNGT").unwrap(), matrix.usual_gaps());
    let aligner = Aligner::new(matrix, gaps, Mode::Global).unwrap();
    assert_eq!(aligner.align(&codes, &codes).unwrap().cigar(), "2=2X2=");
    assert_eq!(aligner.score_rows(&codes, &codes).unwrap().identities, 4);
}

#[test]
fn given_rows_score_as_their_runs_of_columns_do() {
    let (matrix, rng) = (Matrix::usual(&Alphabet::dna()).unwrap(), &mut stream(3, 0));
    for case in 0..2000 {
        let mode = [Mode::Global, Mode::Overlap][case % 2];
        let aligner = Aligner::new(matrix.clone(), Gaps { open: 7.0, extend: 2.0 }, mode).unwrap();
        let mut row = |_| {
            (0..case % 151).map(|_| b"AC---------"[rng.random_range(0..3 + case % 9)]).collect::<Vec<u8>>()
        };
        let [a, b] = [0, 1].map(&mut row);
        let columns: Vec<_> = a.iter().zip(&b).filter(|&pair| pair != (&b'-', &b'-')).collect();
        let gapped = |(a, b): (&u8, &u8)| [*a == b'-', *b == b'-'];
        let mut runs: Vec<_> = columns.chunk_by(|x, y| gapped(*x) == gapped(*y)).collect();
        for _ in 0..2 {
            runs.pop_if(|run| mode == Mode::Overlap && gapped(run[0]).contains(&true));
            runs.reverse();
        }
        let (gaps, pairs): (Vec<&[_]>, Vec<&[_]>) =
            runs.iter().partition(|run| gapped(run[0]).contains(&true));
        let (opened, gaps, pairs) = (gaps.len(), gaps.concat().len(), pairs.concat());
        let identities = pairs.iter().filter(|(a, b)| a == b).count();
        let score = (5 * identities) as f64 - (3 * pairs.len() + 5 * opened + 2 * gaps) as f64;
        let code =
            |letter: &u8| b"AC".iter().position(|own| own == letter).map_or(Alignment::GAP, |at| at as u8);
        let [a, b] = [&a, &b].map(|row| row.iter().map(code).collect::<Vec<_>>());
        let expected = RowScore { score, columns: pairs.len() + gaps, identities, gaps };
        assert_eq!(aligner.score_rows(&a, &b).unwrap(), expected, "{a:?} {b:?}");
    }
}
