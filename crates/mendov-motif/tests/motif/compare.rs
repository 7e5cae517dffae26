use mendov_motif::{Library, Motif, Residues, Strand};
use mendov_prob::random::{Stream, dirichlet, stream};
use mendov_runtime::Isa;
use rand::Rng;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// Columns of 50 letters, which a comparison need not round.
type Counts = Vec<Vec<i32>>;

fn random_counts(residues: Residues, width: usize, rng: &mut Stream) -> Counts {
    let column = |_| {
        let shares = dirichlet(&vec![0.3; residues.count()], rng);
        let mut counts: Vec<i32> = shares.iter().map(|share| (50.0 * share) as i32).collect();
        counts[0] += 50 - counts.iter().sum::<i32>();
        counts
    };
    (0..width).map(column).collect()
}

fn motif_of(residues: Residues, counts: &Counts) -> Motif {
    Motif::from_counts("m", residues, counts.concat().into_iter().map(f64::from).collect()).unwrap()
}

fn turned(counts: &Counts, strand: Strand) -> Counts {
    let complement = |column: &Vec<i32>| column.iter().rev().copied().collect();
    if strand == Strand::Forward { counts.clone() } else { counts.iter().rev().map(complement).collect() }
}

fn shared(a: &[i32], b: &[i32]) -> i32 {
    a.iter().zip(b).map(|(a, b)| *a.min(b)).sum()
}

/// The definition, with every choice of columns from the library spelt out.
struct Plain {
    query: Counts,
    /// For each column of the query, its score with every column of the library.
    scores: Vec<Vec<i32>>,
    medians: Vec<i32>,
}

impl Plain {
    fn new(query: Counts, columns: &Counts) -> Self {
        let (mut scores, mut medians) = (Vec::new(), Vec::new());
        for own in &query {
            let mut all: Vec<i32> = columns.iter().map(|other| shared(own, other)).collect();
            all.sort_unstable();
            let median = all[(all.len() - 1) / 2];
            scores.push(all.iter().map(|parts| parts - median).collect());
            medians.push(median);
        }
        Self { query, scores, medians }
    }

    fn offsets(&self, width: usize) -> std::ops::Range<isize> {
        1 - self.query.len() as isize..width as isize
    }

    fn aligned(&self, width: usize, offset: isize) -> impl Iterator<Item = usize> {
        (0..self.query.len()).filter(move |&i| (0..width as isize).contains(&(i as isize + offset)))
    }

    fn score(&self, target: &Counts, offset: isize) -> i32 {
        let term =
            |i: usize| shared(&self.query[i], &target[(i as isize + offset) as usize]) - self.medians[i];
        self.aligned(target.len(), offset).map(term).sum()
    }

    fn p_value(&self, width: usize, strands: usize, score: i32) -> f64 {
        let misses = |offset: isize| {
            let mut sums = vec![0];
            for i in self.aligned(width, offset) {
                sums =
                    sums.iter().flat_map(|sum| self.scores[i].iter().map(move |term| sum + term)).collect();
            }
            sums.iter().filter(|&&sum| sum < score).count() as f64 / sums.len() as f64
        };
        1.0 - self.offsets(width).map(misses).product::<f64>().powi(strands as i32)
    }
}

#[test]
fn alignments_and_p_values_are_those_of_enumeration() {
    let mut exact = 0;
    for case in 0..24 {
        let (rng, residues) =
            (&mut stream(case, 0), if case % 4 == 3 { Residues::Protein } else { Residues::Dna });
        let strands = &[Strand::Forward, Strand::Reverse][..1 + usize::from(case % 2 == 0)];
        let targets =
            [3, 1, 2, if case % 3 == 0 { 3 } else { 6 }].map(|width| random_counts(residues, width, rng));
        let columns: Counts =
            targets.iter().flat_map(|it| strands.iter().flat_map(|&s| turned(it, s))).collect();
        let plain = Plain::new(
            random_counts(residues, rng.random_range(1..=if case % 3 == 0 { 7 } else { 4 }), rng),
            &columns,
        );
        let motifs = targets.each_ref().map(|counts| motif_of(residues, counts));
        let library = Library::new(&motifs, residues, strands.len() == 2);
        let matches = library.matches(&motif_of(residues, &plain.query), 1.0).unwrap();
        assert!(matches.len() == 4 && matches.is_sorted_by_key(|found| found.p_value));
        for (rank, found) in matches.iter().enumerate() {
            let (target, width) = (&targets[found.index], targets[found.index].len());
            let best_on = |&strand: &Strand| {
                plain.offsets(width).map(|offset| plain.score(&turned(target, strand), offset)).max()
            };
            let best = strands.iter().filter_map(best_on).max().unwrap();
            assert_eq!(plain.score(&turned(target, found.strand), found.offset), best);
            assert_eq!(found.overlap, plain.aligned(width, found.offset).count());
            let of_score = plain.p_value(width, strands.len(), best);
            let alignments = plain.offsets(width).len() * strands.len();
            let in_one = student_tail(found.correlation, found.overlap * (residues.count() - 1) - 1);
            let of_correlation = 1.0 - (1.0 - in_one).powi(alignments as i32);
            assert!(found.p_value > of_score.max(of_correlation) - 1e-12, "{case}");
            if found.correlation > 0.6 && 2.0 * of_correlation < of_score {
                assert!((found.p_value - of_score).abs() < 1e-12, "{case}");
                exact += 1;
            }
            let adjusted = (rank..4).map(|later| matches[later].p_value * 4.0 / (later + 1) as f64);
            assert!((found.q_value - adjusted.fold(1.0, f64::min)).abs() < 1e-12);
        }
    }
    assert!(exact > 20, "{exact}");
}

/// The chance of at least this correlation.
fn student_tail(correlation: f64, freedom: usize) -> f64 {
    let t = correlation * (freedom as f64 / (1.0 - correlation * correlation).max(1e-300)).sqrt();
    StudentsT::new(0.0, 1.0, freedom as f64).unwrap().sf(t)
}

#[test]
fn faint_queries_do_not_match_a_motif_for_its_spacer() {
    let rng = &mut stream(3, 0);
    let faint = |width: usize, rng: &mut Stream| -> Vec<f64> {
        (0..width).flat_map(|_| dirichlet(&[4.0; 4], rng)).collect()
    };
    let motif = |cells: Vec<f64>| Motif::from_counts("m", Residues::Dna, cells).unwrap();
    let mut motifs = random_library(rng);
    let spaced = [motifs[0].frequencies(), &faint(14, rng), motifs[1].frequencies()].concat();
    motifs.push(motif(spaced));
    let library = Library::new(&motifs, Residues::Dna, true);
    let has_match = |_: &usize| !library.matches(&motif(faint(14, rng)), 0.05).unwrap().is_empty();
    assert!((0..100).filter(has_match).count() <= 5);
    assert_eq!(library.matches(&motifs[100], 0.05).unwrap()[0].index, 100);
}

fn random_library(rng: &mut Stream) -> Vec<Motif> {
    let motif = |_| motif_of(Residues::Dna, &random_counts(Residues::Dna, rng.random_range(5..20), rng));
    (0..100).map(motif).collect()
}

#[test]
fn unrelated_motifs_have_even_p_values_on_every_instruction_set() {
    let rng = &mut stream(1, 0);
    let (motifs, queries) = (random_library(rng), random_library(rng));
    let all = |isa: Isa| {
        let library = Library::new(&motifs, Residues::Dna, true).with_isa(isa);
        queries.iter().flat_map(|query| library.matches(query, 1.0).unwrap()).collect::<Vec<_>>()
    };
    let matches = all(Isa::current());
    assert!(Isa::available().into_iter().all(|isa| all(isa) == matches));
    let small = matches.iter().filter(|found| found.p_value < 0.02).count();
    assert!((100..260).contains(&small), "{small} of 10,000");
}

#[test]
fn a_cut_only_drops_rows_and_the_widest_motif_finds_itself() {
    let rng = &mut stream(2, 0);
    let mut motifs = random_library(rng);
    let library = Library::new(&motifs, Residues::Dna, true);
    for query in &motifs {
        let mut expected = library.matches(query, 1.0).unwrap();
        expected.retain(|found| found.q_value <= 0.4);
        assert_eq!(library.matches(query, 0.4).unwrap(), expected);
    }
    motifs.push(motif_of(Residues::Dna, &random_counts(Residues::Dna, Motif::WIDEST, rng)));
    let found = Library::new(&motifs, Residues::Dna, true)
        .matches(&motifs[100].reverse_complement(), 0.05)
        .unwrap()[0];
    assert_eq!((found.index, found.offset, found.strand, found.overlap), (100, 0, Strand::Reverse, 300));
    assert!(found.p_value > 0.0 && found.p_value < 1e-250 && (found.correlation - 1.0).abs() < 1e-12);
}
