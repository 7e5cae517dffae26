//! `hmm evaluate`.

use rand::Rng;

use crate::sandbox::{Sandbox, assert_numbers, column, rows};

const LENGTH: usize = 120;
/// In the order of the table.
const LABELS: [&str; 4] = ["coding+", "coding-", "intron", "other"];

/// A base's true label and its call.
type Base = (Option<&'static str>, Option<&'static str>);

/// Nested features on both strands, and calls with gaps, painted base by base as they are written.
fn random_record(id: &str, rng: &mut impl Rng, gff: &mut String, bed: &mut String, gap: &str) -> Vec<Base> {
    let mut covers = [[false; 3]; LENGTH];
    for feature in 0..rng.random_range(3..14) {
        let start = rng.random_range(0..LENGTH);
        let end = LENGTH.min(start + rng.random_range(1..25));
        let (kind, strand) = [("CDS", '+'), ("CDS", '-'), ("gene", '+')][feature % 3];
        *gff += &format!("{id}\t.\t{kind}\t{}\t{end}\t.\t{strand}\t.\tID={feature}\n", start + 1);
        covers[start..end].iter_mut().for_each(|base| base[feature % 3] = true);
    }
    let truth = covers.map(|cover| match cover {
        [true, true, _] => "unknown",
        [true, false, _] => "coding+",
        [false, true, _] => "coding-",
        [false, false, true] => "intron",
        _ => "gap",
    });
    let (mut calls, mut start) = ([None; LENGTH], 0);
    while start < LENGTH {
        let end = LENGTH.min(start + rng.random_range(1..12));
        let right = LABELS.into_iter().find(|&label| label == truth[start]).unwrap_or("other");
        let label = if rng.random_bool(0.6) { right } else { LABELS[rng.random_range(0..4)] };
        if rng.random_bool(0.9) {
            *bed += &format!("{id}\t{start}\t{end}\t{label}\n");
            calls[start..end].fill(Some(label));
        }
        start = end;
    }
    let base = |(truth, call): (&'static str, Option<&'static str>)| match truth {
        "gap" if gap == "other" && call.is_some() => (Some("other"), call),
        "gap" | "unknown" => (None, None),
        _ => (Some(truth), call),
    };
    truth.into_iter().zip(calls).map(base).chain([(None, None)]).collect()
}

/// Each run, as the list of its bases.
fn runs(marked: &[usize]) -> Vec<&[usize]> {
    marked.chunk_by(|a, b| a + 1 == *b).collect()
}

/// A row of the table, by counting bases.
fn counted(bases: &[Base], label: &str, min_overlap: f64) -> [f64; 10] {
    let truth: Vec<usize> = (0..bases.len()).filter(|&at| bases[at].0 == Some(label)).collect();
    let calls: Vec<usize> = (0..bases.len()).filter(|&at| bases[at].1 == Some(label)).collect();
    let shared = |a: &[usize], b: &[usize]| a.iter().filter(|at| b.contains(at)).count() as f64;
    let is_match = |a: &[usize], b: &[usize]| {
        shared(a, b) >= 1.0 && [a, b].iter().all(|run| shared(a, b) >= min_overlap * run.len() as f64)
    };
    let matched = |side: &[usize], other: &[usize]| {
        runs(side).iter().filter(|run| runs(other).iter().any(|it| is_match(run, it))).count() as f64
    };
    let [called, known, called_runs, known_runs] =
        [calls.len(), truth.len(), runs(&calls).len(), runs(&truth).len()].map(|count| count as f64);
    let (precision, recall) = (matched(&calls, &truth) / called_runs, matched(&truth, &calls) / known_runs);
    let (both, f1) = (shared(&calls, &truth), 2.0 / (1.0 / precision + 1.0 / recall));
    let base_f1 = 2.0 * both / (called + known);
    [both / called, both / known, base_f1, precision, recall, f1, called, known, called_runs, known_runs]
}

#[test]
fn the_table_is_what_counting_each_base_gives() {
    let sandbox = Sandbox::new();
    for seed in 0..60 {
        let mut rng = mendov::prob::random::stream(seed, 0);
        let gap = ["other", "unknown"][rng.random_range(0..2)];
        let min_overlap = [0.0, 0.25, 0.5, 0.75, 1.0][rng.random_range(0..5)];
        let (mut gff, mut bed) = (String::new(), String::new());
        let bases =
            ["b", "a", "c", "d"].map(|id| random_record(id, &mut rng, &mut gff, &mut bed, gap)).concat();
        sandbox.write("t.gff", gff);
        sandbox.write("c.bed", bed);
        let table = sandbox.ok(&format!(
            "mendov hmm evaluate c.bed --labels coding:CDS=t.gff intron:gene=t.gff --unlabelled {gap} \
             --min-overlap {min_overlap}"
        ));
        for label in LABELS.into_iter().filter(|&label| label != "other" || gap == "other") {
            let row = rows(&table).into_iter().find(|row| row[0] == label).unwrap();
            let found: Vec<f64> = row[1..].iter().map(|cell| cell.parse().unwrap()).collect();
            assert_numbers(&found, &counted(&bases, label, min_overlap), 1e-12);
        }
    }
}

#[test]
fn records_that_differ_are_pointed_out() {
    let sandbox = Sandbox::new();
    let evaluate = "mendov hmm evaluate c.bed --labels t.bed --unlabelled sea";
    sandbox.write("t.bed", "chr20\t0\t10\tisland\nx\t0\t10\tisland\n");
    sandbox.write("c.bed", "20\t0\t10\tisland\nx\t0\t10\tisland\n");
    sandbox.fails(evaluate, 1, "the calls have the record '20' where the truth has 'chr20'");
    sandbox.write("c.bed", "NC_000020.11\t0\t10\tisland\n");
    sandbox.fails(evaluate, 1, "no record is on both sides: the calls have 'NC_000020.11'");

    sandbox.write("c.bed", "chr20\t0\t10\tisland\ny\t0\t30\tisland\n");
    let (table, messages) = sandbox.both(evaluate);
    assert_eq!((column(&table, "base_precision"), column(&table, "base_recall")), (vec![0.25], vec![0.5]));
    assert!(
        messages.contains("--unlabelled holds there: 'y'") && messages.contains("as missed: 'x'"),
        "{messages}"
    );
    sandbox.fails("mendov hmm evaluate c.bed --labels t.bed", 2, "record y: no label covers 0-30");
}

#[test]
fn labels_that_differ_are_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.write("t.bed", "a\t0\t10\tisland\na\t10\t20\tsea\n");
    sandbox.write("c.bed", "a\t0\t10\tisland\na\t10\t20\tSea\n");
    let (table, messages) = sandbox.both("mendov hmm evaluate --labels t.bed c.bed");
    assert_eq!(rows(&table)[1][..4], ["Sea", "0", "nan", "0"]);
    assert!(messages.contains("only the calls have 'Sea'") && messages.contains("only the truth has 'sea'"));

    sandbox.write("c.bed", "a\t0\t10\tCpG:12\n");
    sandbox.fails("mendov hmm evaluate c.bed --labels t.bed", 1, "no label is on both sides");
    assert_eq!(column(&sandbox.ok("mendov hmm evaluate island=c.bed --labels t.bed"), "base_f1"), [1.0, 0.0]);
    sandbox.fails("mendov hmm evaluate c.bed", 2, "give the truth with --labels");
}

#[test]
fn stranded_calls_meet_labels_with_signs() {
    let sandbox = Sandbox::new();
    sandbox.write("c.bed", "a\t0\t10\tcoding\t0\t+\na\t20\t30\tcoding\t0\t+\n");
    sandbox.write("t.bed", "a\t0\t10\tcoding+\na\t20\t30\tcoding-\n");
    assert_eq!(column(&sandbox.ok("mendov hmm evaluate c.bed --labels t.bed"), "called_bases"), [20.0, 0.0]);
}
