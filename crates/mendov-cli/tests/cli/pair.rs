//! `pair score`, `pair align` and `pair matrix`.

use crate::sandbox::{Sandbox, assert_numbers, column, fasta, reverse_complement, rows, slice};

const TEXTBOOK: &str = "--matrix blosum50 --gap-open 8 --gap-extend 8 --e-values none";

#[test]
fn the_textbook_pair() {
    let sandbox = Sandbox::new();
    let align = |mode: &str| {
        let table = sandbox.ok(&format!(
            "mendov pair align --seq HEAGAWGHEE --seq PAWHEAE {TEXTBOOK} --format alignments {mode}"
        ));
        [&rows(&table)[1][2..3], &rows(&table)[1][5..]].concat().join(" ")
    };
    assert_eq!(align("--local"), "28 5 9 2 5 5 4 1 2=1I2= AWGHE AW-HE");
    assert_eq!(align("--global"), "1 1 10 1 7 11 5 5 2I1X1I2=1I2=1D1= HEAGAWGHE-E --P-AW-HEAE");
    assert_eq!(align("--free-ends"), "25 1 10 1 7 11 4 5 3I1X2=1I2=1X1D HEAGAWGHEE- ---PAW-HEAE");
    sandbox.write("a.aln", "CLUSTAL W\n\na HEAGAWGHE--E\nb --P-AW-HE-AE\nc heagawghe--e\n");
    let table = sandbox.ok(&format!("mendov pair score a.aln {TEXTBOOK}"));
    assert_eq!(
        (column(&table, "score"), column(&table, "gaps")),
        (vec![1.0, 79.0, 1.0], vec![5.0, 0.0, 5.0])
    );
    assert_eq!(
        column(&sandbox.ok(&format!("mendov pair score a.aln {TEXTBOOK} --free-ends")), "score")[0],
        17.0
    );
    // With +1 and -1 a match has odds of 3.
    let simple = sandbox.ok("mendov pair score --seq ACGTA --seq ACGTC --match 1 --mismatch -1");
    assert_numbers(&column(&simple, "score_bits"), &[3.0 * 3_f64.log2()], 1e-12);
}

#[test]
fn strands_regions_and_layouts() {
    let (sandbox, genome) = (Sandbox::new(), slice().to_uppercase());
    sandbox.write("genome.fa", fasta("other", "ACGT") + &fasta("chr", &genome[..400_000]));
    sandbox.write("read.fa", fasta("read", &(reverse_complement(&genome[300_000..300_100]) + "NNN")));
    let search = "mendov pair align read.fa genome.fa --strand both --max-e 1e-20";
    for region in ["", "--region chr:299001-301000"] {
        let table = sandbox.ok(&format!("{search} --format alignments {region}"));
        assert_eq!((rows(&table).len(), column(&table, "score")), (2, vec![200.0]));
        assert_eq!(rows(&table)[1][5..14].join(" "), "- 1 100 300001 300100 100 100 0 100=");
    }
    let text = sandbox.ok(&format!("{search} --format text"));
    assert!(text.contains(&format!("read    100 {} 41\n", &genome[300_000..300_060])), "{text}");
    sandbox.ok(&format!("{search} -o pair.fa"));
    assert_eq!(column(&sandbox.ok("mendov pair score pair.fa"), "score"), [200.0]);
    assert_eq!(rows(&sandbox.ok("mendov pair align read.fa --seq NN --max-e 0.5")).len(), 1);
}

#[test]
fn threads_and_instruction_sets_change_nothing() {
    let (sandbox, genome) = (Sandbox::new(), slice());
    let piece = |i: usize| fasta(&format!("s{i}"), &genome[500_000 + 37 * i..][..i * i % 190]);
    sandbox.write("a.fa", (0..70).map(piece).collect::<String>());
    sandbox.write("b.fa", (3..9).map(piece).collect::<String>());
    for flags in
        ["a.fa --format alignments", "b.fa a.fa --global --e-values shuffles", "a.fa b.fa -m NUC.4.4"]
    {
        let usual = sandbox.ok(&format!("mendov pair align {flags} --threads 1"));
        let isa = mendov::Isa::available().pop().unwrap().name();
        assert!(
            usual == sandbox.ok(&format!("mendov pair align {flags} --threads 5 --isa {isa}")),
            "{flags}"
        );
        assert!(column(&usual, "e_value").iter().all(|e| (0.0..=70.0).contains(e)), "{flags}");
    }
}

#[test]
fn odd_letters_and_empty_records_work() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", ">a\r\nwXBZUJO*w\r\n>a\r\nW-XBZCJK*W\r\n>empty\r\n");
    let (table, notes) = sandbox.both("mendov pair align a.fa --global --format alignments");
    assert_eq!(column(&table, "score")[..3], [47.0, 47.0, -20.0]);
    assert!(
        table.contains("wXBZUJO*w\tWXBZCJK*W") && notes.contains("repeated record ids"),
        "{table}{notes}"
    );
    // Alone, the first would pass for DNA.
    assert_eq!(column(&sandbox.ok("mendov pair align --seq CAT --seq ECATE"), "score"), [18.0]);
    let (table, notes) =
        sandbox.both("mendov pair align --seq ACGTTGCA --seq ACGTAGCA --match 1 --mismatch 0");
    assert!(column(&table, "e_value")[0] < 0.05 && notes.contains("shuffles"), "{table}{notes}");
}

#[test]
fn gapped_records_primers_and_rna() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", ">a\nACGT--TGCAAGGCTTAACCGG\n");
    let place = |flags: &str| {
        rows(&sandbox.ok(&format!("mendov pair align {flags} --format alignments")))[1][5..9].join(" ")
    };
    assert_eq!(place("--seq TGCAAGG a.fa --region a:5-11"), "1 7 5 11");
    assert_eq!(place("a.fa --region a:8-15"), "8 15 8 15");
    let (_, notes) = sandbox.both("mendov pair align --seq GGWACWGGWTGAACWGTWTAYCCYCC a.fa");
    assert!(notes.contains("match 2, mismatch -3"), "{notes}");
    let text = sandbox.ok("mendov pair align --seq CCUUGCAAC a.fa --strand both --format fasta");
    assert!(text.contains("GUUGCAAGG"), "{text}");
    let text = sandbox.ok("mendov pair align --seq ACGNTGC --seq ACGNTGC --format text");
    assert!(text.contains("identities 6") && text.contains("||| |||"), "{text}");
}

#[test]
fn matrices() {
    let sandbox = Sandbox::new();
    let statistics =
        |flags: &str| column(&sandbox.ok(&format!("mendov pair matrix --statistics {flags}")), "value");
    assert_numbers(&statistics("")[1..], &[0.3176, 0.134, 0.579, 12.0, 1.0, 0.273, 0.055], 1e-3);
    assert_numbers(
        &statistics("--match 1 --mismatch -1 --background A=2,C=2,G=1,T=1")[1..2],
        &[2.6_f64.ln()],
        1e-12,
    );
    sandbox.write(
        "step.csv",
        ",T,A,G,C\nT,.97,.01,.01,.01\nA,.01,.97,.01,.01\nG,.01,.01,.97,.01\nC,.01,.01,.01,.97",
    );
    sandbox.ok("mendov pair matrix --pam 2 --chain step.csv --per-bit 1 --digits 3 -o own.txt");
    let score = column(&sandbox.ok("mendov pair score --seq A --seq A -m own.txt --e-values none"), "score");
    assert_numbers(&score, &[(4.0 * 0.9412_f64).log2()], 5e-4);
    sandbox.write("a.sto", "# STOCKHOLM 1.0\na ACDEW\nb ACDKY\n//\n# STOCKHOLM 1.0\nc LIVE\nd IIVD\n//\n");
    let (text, notes) = sandbox.both("mendov pair matrix --from a.sto");
    assert!(
        text.contains("# background A=0.111111") && notes.contains("from 9 pairs in 4 clusters"),
        "{text}{notes}"
    );
    sandbox.fails("mendov pair matrix --from a.sto --identity 30", 1, "two clusters");
}

#[test]
fn bad_input_is_named() {
    let sandbox = Sandbox::new();
    let dna = fasta("dna", &"ACGT".repeat(9));
    sandbox.write("dna.fa", &dna);
    sandbox.write("protein.fa", ">p\nMKEFLPQ\n");
    sandbox.write("short.fa", format!(">s\nAC\n{dna}"));
    sandbox.write("mixed.fa", dna + ">p\nMKEFLPQ\n");
    sandbox.write("ragged.fa", ">a\nMKE-L\n>b\nMKEFL\n>c\nMKEF\n");
    sandbox.write("cut.txt", "  A  C  G  T\nA 1 -1 -1 -1\nC -1 1");
    for (arguments, code, message) in [
        ("align mixed.fa dna.fa", 1, "mixed.fa, line 3, record p: this looks like protein"),
        ("align protein.fa dna.fa", 1, "dna.fa, line 1, record dna: this looks like DNA"),
        ("align dna.fa -m BLOSUM62", 1, "--alphabet protein"),
        ("align protein.fa -m NUC.4.4", 1, "protein.fa, line 1"),
        ("align dna.fa -m cut.txt", 1, "cut.txt, line 3"),
        ("align dna.fa -m BLOSUM63", 2, "BLOSUM62"),
        ("align dna.fa --gap-open 1 --gap-extend 2", 2, "extend <= open"),
        ("align dna.fa --match 1 --mismatch 3", 2, "minus sign"),
        ("align dna.fa --global --max-e 1", 2, "--e-values shuffles"),
        ("align dna.fa dna.fa --seq ACGT", 2, "two inputs"),
        ("score ragged.fa", 1, "ragged.fa, line 5, record c: this row has 4 columns"),
        ("score dna.fa", 1, "only one row"),
        ("align short.fa -m BLOSUM62", 1, "record dna: this looks like DNA"),
        ("matrix BLOSUM62 --kappa 3", 2, "--kappa"),
        ("matrix BLOSUM62 --identity 80", 2, "--identity"),
        ("matrix --pam 0", 2, "from a millionth"),
        ("matrix --background A=1", 2, "each letter"),
    ] {
        sandbox.fails(&format!("mendov pair {arguments} -o out.txt"), code, message);
    }
    sandbox.fails("mendov pair align dna.fa -o dna.fa", 2, "also an input");
}

#[test]
fn protein_has_only_the_given_strand() {
    let align = |strand| {
        Sandbox::new().ok(&format!("mendov pair align --seq HEAGAWGHEE --seq PAWHEAE --strand {strand}"))
    };
    assert_eq!(align("both").replace("\tstrand", "").replace("\t+", ""), align("given"));
}

#[test]
#[cfg(target_os = "linux")]
fn absurd_sizes_are_refused_under_a_memory_cap() {
    let sandbox = Sandbox::new();
    for (arguments, code, cause) in [
        ("align --seq ACGT --gap-open 1e99", 2, "gap costs need"),
        ("align --seq ACGT --gap-extend 1e-9", 2, "three decimals"),
        ("align --seq ACGT --match 1e-9 --mismatch -1", 2, "three decimals"),
        ("score --seq AC --seq AC --match 1e99 --mismatch -1", 2, "within ±10000"),
        ("matrix --pam 1e99", 2, "PAM distance"),
        ("matrix --pam 1e-320", 2, "PAM distance"),
        ("matrix --pam 10 --per-bit 1e99", 2, "scores to a bit"),
        ("matrix --pam 10 --per-bit 1e-9", 2, "scores to a bit"),
    ] {
        sandbox.fails(&format!("ulimit -v 1500000; mendov --threads 1 pair {arguments}"), code, cause);
    }
}

#[test]
fn every_table_of_scores_has_the_same_cells() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", fasta("short", "ACGTTGCAAG") + &fasta("long", &slice()[500_000..502_000]));
    let align = |flags: &str| sandbox.ok(&format!("mendov pair align a.fa --strand both {flags}"));
    let (scores, alignments) = (align(""), align("--format alignments"));
    assert!(rows(&scores).iter().zip(rows(&alignments)).all(|(short, long)| short[..] == long[..6]));
    assert_eq!(align("-o a.csv && cat a.csv"), scores.replace('\t', ","));
}
