//! Matrices and tails against published figures, closed forms and counts on shuffled sequences.

use mendov_chain::Chain;
use mendov_io::Input;
use mendov_pair::{
    Aligner, EValues, Gaps, Judge, Matrix, Mode, Mutation, Rounding, Search, Substitutions, Tail,
};
use mendov_prob::random::{cumulative, dirichlet, draw, stream};
use mendov_seq::{Alignment, Alphabet};
use rand::Rng;

const FINE: Rounding = Rounding { per_bit: 1.0, digits: 3 };

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
}

fn read(text: &str) -> mendov_io::Result<Matrix> {
    Matrix::read(Input::from_bytes("m.txt", text)?)
}

#[test]
fn ungapped_statistics_are_blasts() {
    let dna = |equal, unequal| Matrix::simple(&Alphabet::dna(), equal, unequal).unwrap();
    for (matrix, lambda, k, nats) in [
        (Matrix::named("BLOSUM62").unwrap(), 0.3176, 0.134, 0.4012),
        (Matrix::named("PAM30").unwrap(), 0.3400, 0.283, 1.754),
        (dna(1.0, -3.0), 1.374, 0.711, 1.307),
        (dna(2.0, -6.0), 0.687, 0.711, 1.307),
        (dna(0.1, -0.3), 13.74, 0.711, 1.307),
    ] {
        let found = matrix.ungapped().unwrap();
        assert_near(found.lambda / lambda, 1.0, 1e-3);
        assert_near(found.k, k, 1e-3);
        assert_near(found.entropy_bits * 2_f64.ln(), nats, 1e-3);
    }
    // For steps of one, up with p and down with q, λ = ln(q / p) and K = (q - p)² / q.
    let walk = dna(1.0, -1.0).ungapped().unwrap();
    assert_near(walk.lambda, 3_f64.ln(), 1e-12);
    assert_near(walk.k, 1.0 / 3.0, 1e-12);
    assert!(dna(3.0, -1.0).ungapped().is_none() && dna(0.0, -1.0).ungapped().is_none());
}

#[test]
fn the_fitted_tail_is_near_blasts() {
    for (name, open, extend, lambda) in
        [("BLOSUM62", 12.0, 1.0, 0.267), ("BLOSUM62", 12.0, 2.0, 0.291), ("PAM70", 11.0, 1.0, 0.291)]
    {
        let aligner = Aligner::new(Matrix::named(name).unwrap(), Gaps { open, extend }, Mode::Local).unwrap();
        assert_near(Tail::of(&aligner).unwrap().lambda, lambda, 0.015);
    }
}

#[test]
fn pam_matrices_follow_their_chain() {
    for (distance, name) in [(70.0, "PAM70"), (250.0, "PAM250")] {
        let own = Mutation::dayhoff().matrix(distance, Mutation::usual_rounding(distance)).unwrap();
        let (published, letters) = (Matrix::named(name).unwrap(), own.alphabet().symbols());
        let errors: Vec<f64> = letters
            .iter()
            .flat_map(|a| {
                letters.iter().map(|b| (own.get(a, b).unwrap() - published.get(a, b).unwrap()).abs())
            })
            .collect();
        assert!(errors.iter().all(|&error| error <= 1.0) && errors.iter().sum::<f64>() < 40.0, "{errors:?}");
    }
    // Jukes and Cantor's chain has one eigenvalue beside 1.
    for distance in [0.5, 1.0, 47.0, 47.25, 120.0_f64] {
        let kept = (1.0 - 0.04 / 3.0_f64).powf(distance.floor()) * (1.0 - distance.fract() * 0.04 / 3.0);
        let matrix = Mutation::dna(1.0).unwrap().matrix(distance, FINE).unwrap();
        assert_near(matrix.get("A", "A").unwrap(), (1.0 + 3.0 * kept).log2(), 5e-4);
        assert_near(matrix.get("A", "G").unwrap(), (1.0 - kept).log2(), 5e-4);
        assert_near(matrix.ungapped().unwrap().lambda, 2_f64.ln(), 0.02);
    }
    let kimura = Mutation::dna(5.0).unwrap().matrix(20.0, FINE).unwrap();
    assert!(kimura.get("C", "T") > kimura.get("C", "G") && kimura.get("C", "T") == kimura.get("G", "A"));
    assert!(Mutation::new(&Chain::dense(&[0.25; 16]).unwrap()).is_err());
}

#[test]
fn counts_weigh_clusters() {
    let matrix = |text: &str, identity: f64| {
        let mut counts = Substitutions::new(&Alphabet::dna(), identity);
        counts.add(&Alignment::parse(text).unwrap()).unwrap();
        (counts.clusters(), counts.pairs(), counts.matrix(0.0, FINE).unwrap())
    };
    // Nine A and a C make 36 pairs AA and 9 pairs AC.
    let (_, pairs, column) = matrix(&("A\n".repeat(9) + "C\n"), 2.0);
    assert_eq!((pairs, column.background()), (45.0, &[0.9, 0.1, 0.0, 0.0][..]));
    assert_near(column.get("A", "A").unwrap(), (0.8_f64 / 0.81).log2(), 5e-4);
    assert_near(column.get("A", "C").unwrap(), (0.2_f64 / 0.18).log2(), 5e-4);
    // The first and third rows are linked only through the second. Each counts a third.
    let (clusters, pairs, linked) = matrix("AAAA\nAAAC\nAACC\nCGGA\n", 0.75);
    assert_eq!(clusters, 2);
    assert_near(pairs, 4.0, 1e-12);
    assert_near(linked.get("A", "A").unwrap(), ((2.0 / 24.0) / (12.0_f64 / 24.0).powi(2)).log2(), 5e-4);
}

#[test]
fn text_comes_back_as_it_went() {
    let made = [Matrix::named("PAM123").unwrap(), Mutation::dna(2.0).unwrap().matrix(30.0, FINE).unwrap()];
    for matrix in Matrix::names().map(|name| Matrix::named(name).unwrap()).chain(made) {
        let again = read(&matrix.to_string()).unwrap();
        assert_eq!(again.scores(), matrix.scores());
        again.background().iter().zip(matrix.background()).for_each(|(a, b)| assert_near(*a, *b, 2e-6));
    }
    let expected = read(" A C G T\nA 2 -1 .5 -1\nC -1 2 -1 .5\nG .5 -1 2 -1\nT -1 .5 -1 2").unwrap();
    for text in [
        "\u{feff}My matrix;;\r\n;u;g;c;a\r\n;;;;\r\na;-1;0,5;-1;2\r\nu;2;-1;0,5;-1\r\ng;-1;2;-1;0,5\r\nc;0,5;-1;2;-1\r\n",
        "base,A,C,G,T\nA,2\nC,-1,2\nG,.5,-1,2\nT,-1,.5,-1,2",
        "A\tC\tG\tT\n2\t-1\t.5\t-1\n-1\t2\t-1\t.5\n.5\t-1\t2\t-1\n-1\t.5\t-1\t2",
    ] {
        assert_eq!(read(text).unwrap(), expected, "{text}");
    }
    assert_eq!([expected.get("R", "A"), expected.get("R", "Y")], [Some(1.5), Some(-1.0)]);
    for (text, message) in [
        ("", "no row of letters"),
        ("A C G T\nA 1 0 0 0\nC 0 1 0", "line 3: the row of C has 3 scores, not 4"),
        ("A C G T\nA 1 0 0 0\nC 0 1 0 0", "G has no row"),
        ("A C G T\nA 1 0 0 0\nA 0 1 0 0", "line 3: A has a second row"),
        ("A C G T\nA 1 0 nan 0", "line 2: 'nan' is no score"),
        ("A C G A", "A heads two columns"),
        ("A C G E\nA 1\nC 0 1\nG 0 0 1\nE 0 0 0 1", "A has no score against D"),
        ("A C G T\nA 1\nC 0 1\nG 0 0 1\nT 0 0 0 0.12345", "three decimals"),
    ] {
        let error = read(text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

/// The hits of unrelated sequences with E-values up to 1 and up to 10, over what those promise.
fn surplus(
    matrix: Matrix,
    gaps: Gaps,
    mode: Mode,
    e_values: EValues,
    [queries, targets, longest]: [usize; 3],
) -> [f64; 2] {
    let (rng, aligner) = (&mut stream(7, 0), Aligner::new(matrix, gaps, mode).unwrap());
    let concentrations: Vec<f64> = aligner.matrix().background().iter().map(|share| 100.0 * share).collect();
    let mut random = |_| {
        let shares = cumulative(dirichlet(&concentrations, rng));
        (0..rng.random_range(longest / 5..longest)).map(|_| draw(&shares, rng) as u8).collect()
    };
    let sequences: Vec<Vec<u8>> = (0..queries + targets).map(&mut random).collect();
    let sequences: Vec<&[u8]> = sequences.iter().map(Vec::as_slice).collect();
    let search = Search { max_e_value: 10.0, ..Search::new(Judge::new(&aligner, e_values, 1)) };
    let hits = search.hits(&sequences[..queries], &sequences[queries..]).unwrap();
    [1.0_f64, 10.0]
        .map(|e| hits.iter().filter(|hit| hit.ln_e_value <= e.ln()).count() as f64 / (e * queries as f64))
}

#[test]
fn e_values_count_the_hits_of_chance() {
    let (many, few) = ([80, 600, 400], [60, 60, 100]);
    for (name, open, extend, mode, e_values, sizes) in [
        ("BLOSUM62", 12.0, 1.0, Mode::Local, EValues::Auto, many),
        ("PAM120", 11.0, 2.5, Mode::Local, EValues::Auto, many),
        ("NUC.4.4", 16.0, 4.0, Mode::Local, EValues::Auto, many),
        ("NUC.4.4", 10.0, 0.5, Mode::Local, EValues::Auto, few),
        ("BLOSUM62", 12.0, 1.0, Mode::Global, EValues::Shuffles, few),
    ] {
        let found = surplus(Matrix::named(name).unwrap(), Gaps { open, extend }, mode, e_values, sizes);
        assert!(found.iter().all(|ratio| (0.5..2.0).contains(ratio)), "{name} {open} {extend}: {found:?}");
    }
}

#[test]
fn skewed_letters_are_not_significant_but_their_relatives_are() {
    let (matrix, rng) = (Matrix::usual(&Alphabet::dna()).unwrap(), &mut stream(8, 0));
    let aligner = Aligner::new(matrix.clone(), matrix.usual_gaps(), Mode::Local).unwrap();
    let shares = cumulative(vec![0.45, 0.05, 0.05, 0.45]);
    let sequences: Vec<Vec<u8>> =
        (0..140).map(|_| (0..500).map(|_| draw(&shares, rng) as u8).collect()).collect();
    let sequences: Vec<&[u8]> = sequences.iter().map(Vec::as_slice).collect();
    let search = Search { max_e_value: 1.0, ..Search::new(Judge::new(&aligner, EValues::Auto, 1)) };
    let hits = search.hits(&sequences[..40], &sequences[40..]).unwrap().len();
    assert!((15..80).contains(&hits), "{hits}");
    let relative = [&sequences[0][..200], &sequences[1][200..]].concat();
    assert!(search.hits(&sequences[..1], &[&relative]).unwrap()[0].ln_e_value < -15.0);
}

#[test]
fn a_tiny_pair_is_judged_by_its_few_orders() {
    let matrix = Matrix::named("BLOSUM62").unwrap();
    let aligner = Aligner::new(matrix.clone(), matrix.usual_gaps(), Mode::Local).unwrap();
    let (codes, judge) = (matrix.encode("WCW").unwrap(), Judge::new(&aligner, EValues::Auto, 1));
    assert_near(judge.ln_e_value(&codes, &codes, 31.0, 1.0).unwrap().exp(), 1.0 / 3.0, 0.2);
}

#[test]
fn a_short_sequence_is_judged_by_its_own_letters() {
    let rng = &mut stream(9, 0);
    for (alphabet, word) in [
        (Alphabet::protein(), "LAVSIKET"),
        (Alphabet::protein(), "WHCYPGDF"),
        (Alphabet::protein(), "ASLEVKTIGRADL"),
        (Alphabet::dna(), "GATTCCAGT"),
    ] {
        let matrix = Matrix::usual(&alphabet).unwrap();
        let aligner = Aligner::new(matrix.clone(), matrix.usual_gaps(), Mode::Local).unwrap();
        let (short, shares) = (matrix.encode(word).unwrap(), cumulative(matrix.background().to_vec()));
        let others: Vec<Vec<u8>> =
            (0..50_000).map(|_| (0..200).map(|_| draw(&shares, rng) as u8).collect()).collect();
        let (short, others) = ([&short[..]], others.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let search = Search { comparisons: Some(1.0), ..Search::new(Judge::new(&aligner, EValues::Auto, 1)) };
        for hits in [search.hits(&short, &others), search.hits(&others, &short)] {
            let mut hits = hits.unwrap();
            hits.sort_by(|a, b| b.score.total_cmp(&a.score));
            // The p-values of those with one rare score, against the share that score as well.
            let score = hits[60].score;
            let same: Vec<f64> =
                hits.iter().filter(|hit| hit.score == score).map(|hit| hit.ln_e_value).collect();
            let seen = hits.partition_point(|hit| hit.score >= score) as f64 / 50_000.0;
            let ratio = (same.iter().sum::<f64>() / same.len() as f64).exp() / seen;
            assert!((0.6..1.7).contains(&ratio), "{word}: {ratio}");
        }
    }
}

#[test]
fn a_background_is_read_however_it_is_spelled() {
    for start in ["#background ", "# Background: ", "#\tBACKGROUND\t"] {
        let text = format!("{start}A=3 C=1 G=1 T=3\nA C G T\nA 1\nC -1 1\nG -1 -1 1\nT -1 -1 -1 1");
        assert_eq!(read(&text).unwrap().background(), [0.375, 0.125, 0.125, 0.375], "{start}");
    }
}

#[test]
fn usual_gaps_cost_a_few_matches_at_most() {
    let dna = |equal, unequal| Matrix::simple(&Alphabet::dna(), equal, unequal).unwrap();
    for (matrix, open, extend) in [
        (dna(2.0, -1.0), 10.0, 2.0),
        (dna(5.0, -2.0), 25.0, 6.0),
        (Matrix::named("NUC.4.4").unwrap(), 23.0, 6.0),
        (Matrix::named("HOXD70").unwrap(), 425.0, 106.0),
    ] {
        assert_eq!(matrix.usual_gaps(), Gaps { open, extend });
    }
}
