//! `mendov motif`.

use crate::sandbox::{
    Sandbox, assert_numbers, column, fasta, in_repository, intervals, reverse_complement, rows, slice,
};

const TWO_MOTIFS: &str = ">M1 E-box\nA 0 0 20 0 0 0 0 2\nC 9 20 0 20 0 0 0 9\nG 9 0 0 0 20 0 20 9\nT 2 0 0 0 0 20 0 0\n\
                          >M2 short\nA 9 0\nC 0 9\nG 0 0\nT 0 0\n";

fn examples() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("cp '{}'/{{crp,lipo,col,chr}}* .", in_repository("examples").display()));
    sandbox.write("two.jaspar", TWO_MOTIFS);
    sandbox
}

#[test]
fn the_crp_sites_are_found_from_nine_seeds_in_ten() {
    let sandbox = examples();
    let known = sandbox.read("crp18.sites.tsv");
    let is_known = |(id, start, _): &&(String, usize, usize)| {
        rows(&known)[1..]
            .iter()
            .any(|row| row[0] == id && row[1].parse::<usize>().unwrap().abs_diff(start + 1) <= 3)
    };
    for method in ["gibbs", "em"] {
        let succeeds = |seed: &u32| {
            let options = format!("--width 22 --sites oops --method {method} --seed {seed}");
            let sites = sandbox.ok(&format!("mendov motif find crp18.fa {options} --sites-out - -o m.meme"));
            intervals(&sites).iter().filter(is_known).count() >= 17
        };
        assert!((1..=10).filter(succeeds).count() >= 9, "{method}");
    }
}

#[test]
fn both_lipocalin_motifs_are_found_in_all_five_proteins() {
    let sandbox = examples();
    let proteins = sandbox.read("lipocalin5.fa").replace('\n', "");
    for options in ["", "--width 16 --sites oops --seed 2"] {
        let sites = intervals(
            &sandbox
                .ok(&format!("mendov motif find lipocalin5.fa --motifs 2 {options} --sites-out - -o m.meme")),
        );
        let cores = ["GAWH", "GTWY", "GKWW", "GTWY", "GEWH", "TDY", "TDY", "TDN", "TDY", "TDY"];
        assert_eq!(sites.len(), 10);
        for ((id, start, end), core) in sites.iter().zip(cores) {
            assert!(proteins.split_once(id).unwrap().1[*start..*end].contains(core), "{id} {core}");
        }
    }
}

/// A genome with a word 5 bases past most summits, and its narrowPeak file.
fn peaks(sandbox: &Sandbox) {
    let (mut genome, mut peaks) = (slice(), String::new());
    for peak in 0..1500 {
        let (start, word) = (600 * peak, "GATTCCAGTCAG");
        peaks +=
            &format!("chr\t{start}\t{}\tp{peak}\t0\t{}\t1\t1\t1\t90\n", start + 400, ["+", "-"][peak % 2]);
        if peak % 5 > 1 {
            genome.replace_range(start + 95..start + 107, &[word.into(), reverse_complement(word)][peak % 2]);
        }
    }
    sandbox.write("genome.fa", fasta("other", "ACGT") + &fasta("chr", &genome));
    sandbox.write("peaks.narrowPeak", peaks);
}

#[test]
fn peaks_are_cut_around_their_summits_and_threads_change_nothing() {
    let sandbox = examples();
    peaks(&sandbox);
    let command = "mendov motif find peaks.narrowPeak --genome genome.fa";
    for options in ["--motifs 2", "--strand given --keep-repeats", "--window 40 --method em"] {
        let run = |threads| {
            sandbox.ok(&format!(
                "{command} {options} --threads {threads} --sites-out s.bed --report r.html; cat r.html s.bed"
            ))
        };
        assert!(run(1) == run(3));
        let sites = sandbox.ok("awk '$4 ~ /^1-/' s.bed");
        let planted = rows(&sites).into_iter().filter(|row| row[1].parse::<usize>().unwrap() % 600 == 95);
        // A few were planted inside tandem repeats.
        let least = if options.contains("--keep-repeats") { 900 } else { 895 };
        assert!(planted.count() >= least && sites.lines().count() < 910, "{options}");
    }
    assert!(sandbox.both(&format!("{command} --strand given")).1.contains("1-GATTCCAGTCAG"));
    sandbox.fails("mendov motif find peaks.narrowPeak", 2, "--genome");
    sandbox.fails(
        "mendov motif find peaks.narrowPeak --genome crp18.fa -o m.meme",
        1,
        "line 1: the genome has no record 'chr'",
    );
    sandbox.fails(
        "echo 'other 7 9' | mendov motif find - --genome genome.fa",
        1,
        "line 1: this peak starts at 7",
    );
    let (_, said) =
        sandbox.both("(cat peaks.narrowPeak; echo 'chrUn 1 9') | mendov motif find - --genome genome.fa");
    assert!(said.contains("left out 1 peak"), "{said}");
}

#[test]
fn untidy_sequences_are_searched_and_bad_requests_refused() {
    let sandbox = examples();
    let clean = sandbox.ok("mendov motif find crp18.fa --width 22");
    assert_eq!(
        clean,
        sandbox.ok(
            "sed '/>/!y/ACGT/acgu/; s/>.*/>same/; s/$/\\r/' crp18.fa | gzip | mendov motif find - --width 22"
        )
    );
    let (_, said) = sandbox.both("(cat crp18.fa; printf '>a\\nACGT\\n>b\\n>c\\nNNNNNNNNNNNNNNNNNNNNNNNNNN\\n') | mendov motif find - --width 22 --sites oops");
    assert!(said.contains("18 sites") && said.contains("2 sequences too short"), "{said}");
    sandbox.fails("mendov motif find crp18.fa --width 61", 2, "widths must lie");
    sandbox.fails("mendov motif find columns20x30.fa --width 31 -o m.meme", 1, "no sequence has 31");
    sandbox.fails("mendov motif find lipocalin5.fa --palindrome", 2, "needs both strands");
    sandbox.fails("mendov motif find --seq ACGTACGTACGT", 1, "--sites any");
    sandbox.fails("mendov motif find crp18.fa --control lipocalin5.fa", 1, "looks like protein");
    sandbox.fails("mendov motif find crp18.fa --sites-out crp18.fa", 2, "crp18.fa");
}

#[test]
fn names_stay_text_in_the_report_and_in_logos() {
    let sandbox = examples();
    let found = sandbox.ok("mendov motif find crp18.fa");
    sandbox.write("db.meme", found.replace("mendov-1", "<script>$x$&\""));
    sandbox.ok(
        "cp crp18.fa '<b>.fa'; mendov motif find '<b>.fa' --database db.meme --report r.html --plot m.png",
    );
    let (page, logo) = (sandbox.read("r.html"), sandbox.ok("mendov motif logo db.meme"));
    for text in [&page, &logo] {
        assert!(
            text.contains("&lt;script&gt;$x$&amp;") && !text.contains("<script") && !text.contains("<b>")
        );
    }
    assert!(page.contains("&lt;b&gt;.fa") && !page.contains("src=") && !page.contains("href="));
}

#[test]
fn hits_have_fimos_columns_and_the_letters_of_their_place() {
    let (sandbox, genome) = (examples(), slice());
    let command = "mendov motif scan -m two.jaspar chr20_slice.fa.gz";
    let (table, said) = sandbox.both(command);
    assert!(said.contains("1 motif too short to reach p = 1e-4: M2"), "{said}");
    assert!(table.starts_with("motif_id\tmotif_alt_id\tsequence_name\tstart\tstop\tstrand\tscore\tp-value\tq-value\tmatched_sequence\n"));
    let bed = intervals(&sandbox.ok(&format!("{command} -o h.bed; cat h.bed")));
    assert!(bed.len() > 50 && bed.len() + 1 == table.lines().count());
    for (row, (_, start, end)) in rows(&table)[1..].iter().zip(bed) {
        assert_eq!([row[3], row[4]], [(start + 1).to_string(), end.to_string()]);
        assert_eq!(
            if row[5] == "+" { row[9].into() } else { reverse_complement(row[9]) },
            genome[start..end]
        );
    }
    assert!(table == sandbox.ok("cat chr20_slice.fa.gz | mendov motif scan -m two.jaspar - --threads 3"));
    assert!(table == sandbox.ok(&format!("{command} --background chr20_slice.fa.gz --motif e-box")));

    let uniform = |options: &str| sandbox.ok(&format!("{command} --background {options}"));
    sandbox.write("flat.txt", "# order 0\nA 0.3\nC 0.2\nG 0.3\nT 0.2\nAA 0.1\n");
    assert!(uniform("uniform") == uniform("flat.txt") && uniform("uniform") != table);
    assert_numbers(&column(&uniform("1,1,1,1"), "p-value")[..1], &[4.0 / 65536.0], 1e-10);
    let later: Vec<f64> =
        column(&uniform("uniform"), "start").into_iter().filter(|&start| start > 500_000.0).collect();
    assert_eq!(
        column(&uniform(&format!("uniform --region {}:500001-1000000", rows(&table)[1][2])), "start"),
        later
    );

    sandbox.write("bad.jaspar", TWO_MOTIFS.replace("C 9 20", "C 20"));
    sandbox.fails("mendov motif scan -m bad.jaspar crp18.fa -o h.tsv", 1, "bad.jaspar, line 3");
    sandbox.fails("mendov motif scan -m two.jaspar lipocalin5.fa -o h.tsv", 1, "looks like protein");
    sandbox.fails("mendov motif find lipocalin5.fa | mendov motif scan -m - crp18.fa", 1, "looks like DNA");
    sandbox.write("n.fa", format!(">c\n{}{}\n", "N".repeat(120_000), "ACGGTCA".repeat(500)));
    sandbox.fails("mendov motif find lipocalin5.fa | mendov motif scan -m - n.fa", 1, "looks like DNA");
    sandbox.fails(&format!("{command} --motif M3"), 1, "no motif has the id or name 'M3'");
    sandbox.fails(&format!("{command} --background 1,2"), 2, "for each of ACGT");
}

#[test]
fn the_textbook_columns() {
    let sandbox = examples();
    let table = sandbox.ok("mendov motif columns columns20x30.fa --background A=.285,C=.225,G=.255,T=.235");
    assert_numbers(&column(&table, "relative_entropy_bits")[14..16], &[0.615317, 0.678115], 1e-6);
    assert_numbers(&column(&table, "mutual_information_next_bits")[14..15], &[1.278898], 1e-6);
    let smoothed = sandbox.ok("mendov motif columns columns20x30.fa --pseudocount 20");
    assert_numbers(
        &["a", "c", "g", "t"].map(|letter| column(&smoothed, letter)[14]),
        &[0.33, 0.23, 0.24, 0.2],
        1e-12,
    );
    let pairs = sandbox.ok("mendov motif columns columns20x30.fa --pairs --small-sample | sort -k3,3g");
    assert!(
        pairs.lines().count() == 1 + 30 * 29 / 2 && pairs.lines().last().unwrap().starts_with("15\t16\t")
    );
}

#[test]
fn every_alignment_format_gives_one_logo_whose_stacks_shrink_with_gaps() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", ">a\nAA-\n>b\nA--\n");
    sandbox.write("a.sto", "# STOCKHOLM 1.0\na AA.\nb a..\n//\n");
    sandbox.write("a.aln", "CLUSTAL W\n\na AA-\nb A--\n  *\n");
    let logo = sandbox.ok("mendov motif logo a.fa");
    assert!(
        logo == sandbox.ok("mendov motif logo a.sto")
            && logo == sandbox.ok("mendov motif columns a.aln --plot l.svg -o t.tsv; cat l.svg")
    );
    // The outline of an A starts with its left foot and its top.
    let height = |path: &str| {
        let numbers: Vec<f64> =
            path.split([' ', 'M', 'L']).filter_map(|number| number.parse().ok()).collect();
        numbers[1] - numbers[3]
    };
    let letters = logo.lines().filter(|line| line.contains("Z\" fill"));
    assert_eq!(letters.map(height).collect::<Vec<_>>(), [80.0, 40.0]);
    assert_eq!(column(&sandbox.read("t.tsv"), "gap_share"), [0.0, 0.5, 1.0]);
    sandbox.fails(
        "printf '>a\\nACG\\n>b\\nAC\\n>c\\nACG\\n' | mendov motif logo - -o l.png",
        1,
        "line 3, record b",
    );
    sandbox.fails("mendov motif logo a.fa --columns 2-4", 1, "last column, 3");
}

#[test]
#[cfg(target_os = "linux")]
fn absurd_sizes_are_refused_under_a_memory_cap() {
    let sandbox = examples();
    sandbox.write("wide.bed", "chr20_slice 0 990000\n".repeat(900));
    let meme =
        |sizes: &str| format!("MEME version 4\nMOTIF m\nletter-probability matrix: {sizes}\n1 0 0 0\n");
    sandbox.write("w.meme", meme("w= 4000000000"));
    sandbox.write("n.meme", meme("nsites= 1e300"));
    for (arguments, code, cause) in [
        ("find wide.bed --genome chr20_slice.fa.gz", 1, "GB of memory"),
        ("find wide.bed --genome chr20_slice.fa.gz --window 4000000000", 1, "lower --window"),
        ("find crp18.fa --motifs 4000000000", 2, "--motifs"),
        ("find crp18.fa --restarts 4000000000", 2, "--restarts"),
        ("find crp18.fa --min-width 4000000000", 2, "widths must lie"),
        ("find crp18.fa --order 4000000000", 2, "at most 5"),
        ("scan -m w.meme crp18.fa", 1, "w= is 4000000000"),
        ("scan -m n.meme crp18.fa", 1, "below 1e15"),
        ("scan -m two.jaspar crp18.fa --pseudocount 1e99", 2, "pseudocount"),
        ("columns columns20x30.fa --pseudocount 1e-320", 2, "from 1e-100"),
        ("logo two.jaspar --columns 1-4000000000", 1, "past the last column"),
    ] {
        sandbox.fails(&format!("ulimit -v 1500000; mendov --threads 1 motif {arguments}"), code, cause);
    }
}

const EIGHT: &str =
    "1 9 0 0 0\n2 0 9 0 0\n3 0 0 9 0\n4 0 0 0 9\n5 9 0 0 0\n6 9 0 0 0\n7 0 0 9 0\n8 0 9 0 0\n";

/// The record, start, stop and strand of each hit.
fn places(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let table = sandbox.ok(&format!("mendov motif scan --background uniform {arguments}"));
    rows(&table)[1..].iter().map(|row| row[2..6].join(" ")).collect()
}

#[test]
fn a_motif_of_rna_has_one_strand() {
    let sandbox = Sandbox::new();
    sandbox.write("rna.txt", format!("Pos A C G U\n{EIGHT}"));
    sandbox.write("dna.txt", format!("Pos A C G T\n{EIGHT}"));
    sandbox.write("s.fa", ">fwd\nUUUUUACGUAAGCUUUUU\n>rev\nUUUUUGCUUACGUUUUUU\n");
    assert_eq!(places(&sandbox, "-m rna.txt s.fa"), ["fwd 6 13 +"]);
    assert_eq!(places(&sandbox, "-m rna.txt s.fa --strand both"), ["fwd 6 13 +", "rev 6 13 -"]);
    assert_eq!(places(&sandbox, "-m rna.txt -m dna.txt s.fa"), ["fwd 6 13 +", "fwd 6 13 +", "rev 6 13 -"]);
}

#[test]
fn ids_from_samtools_and_bedtools_give_genome_coordinates() {
    let sandbox = Sandbox::new();
    sandbox.write("m.txt", format!("Pos A C G T\n{EIGHT}"));
    let letters = "TTTTTACGTAAGCTTTTTTT";
    let other = reverse_complement(letters);
    for (id, letters) in [
        ("chr1:1001-1020", letters),
        ("chr1:1000-1020", letters),
        ("peak::chr1:1000-1020(+)", letters),
        ("chr1:1000-1020(-)", &other),
        ("chr1:1,001-1,020/rc", &other),
    ] {
        sandbox.write("s.fa", fasta(id, letters));
        assert_eq!(places(&sandbox, "-m m.txt s.fa --genome-coordinates"), ["chr1 1006 1013 +"], "{id}");
    }
    sandbox.write("s.fa", fasta("chr1:1001-1100", letters));
    sandbox.fails(
        "mendov motif scan -m m.txt s.fa --parse-genomic-coord -o h.tsv",
        1,
        "do not fill the range",
    );
}

#[test]
fn a_motif_that_cannot_reach_the_p_value_gets_a_warning_with_one_that_works() {
    let sandbox = Sandbox::new();
    sandbox.write("m.txt", format!("Pos A C G T\n{}", &EIGHT[..60]));
    let (_, said) = sandbox.both("mendov motif scan -q -m m.txt --seq ACGTAA --background uniform");
    assert!(said.contains("warning: 1 motif too short") && said.contains("--p-value 3e-4"), "{said}");
    assert_eq!(places(&sandbox, "-m m.txt --seq ACGTAA --p-value 3e-4"), ["1 1 6 +"]);
}

#[test]
fn a_logo_leaves_out_insert_columns() {
    let sandbox = Sandbox::new();
    sandbox.write("a.sto", "# STOCKHOLM 1.0\na MKWWLF\nb M---LW\n#=GC RF xx..xx\n//\n");
    sandbox.write("a.phy", "2 4\na MKLF\nb M-LW\n");
    assert_eq!(sandbox.ok("mendov motif logo a.sto"), sandbox.ok("mendov motif logo a.phy"));
    assert!(sandbox.ok("mendov motif logo a.sto --all-columns").contains(">6<"));
}

#[test]
fn a_file_of_another_kind_is_named() {
    let sandbox = examples();
    sandbox.ok("mendov profile build crp18.fa -o p.hmm");
    sandbox.write("a.vcf", "##fileformat=VCFv4.3\n");
    for (arguments, message) in [
        (
            "motif logo p.hmm",
            "is a profile HMM in HMMER's format, but this needs an alignment or a motif file",
        ),
        ("motif scan -m crp18.fa crp18.fa", "is FASTA, but this needs motifs as MEME"),
        ("motif columns a.vcf", "is VCF, but this needs an alignment"),
        ("profile search -m a.vcf crp18.fa", "is VCF, but this needs profiles"),
    ] {
        sandbox.fails(&format!("mendov {arguments}"), 1, message);
    }
}
