//! HMMER's five search commands.

use crate::profile::family;
use crate::profile_search::{planted, with_element};
use crate::sandbox::{Sandbox, fasta};

fn data_rows(table: &str) -> Vec<Vec<&str>> {
    table
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split_whitespace().collect())
        .collect()
}

#[test]
fn each_is_the_one_verb_and_keeps_standard_error_empty() {
    let sandbox = family();
    sandbox.ok("head -4 fn3.fa > q.fa");
    for (theirs, ours) in [
        ("hmmsearch --cpu 4 --cut_tc --nobias fn3.hmm", "-m fn3.hmm --cut-tc --no-bias-filter"),
        (
            "hmmsearch --cpu=0 -E1e-9 --incE 1e-15 -Z 5 --tformat FASTA fn3.hmm",
            "-m fn3.hmm --max-e 1e-9 --include-e 1e-15 -Z 5",
        ),
        (
            "hmmscan -T -5 --domT 30 --nonull2 --max fn3.hmm",
            "-m fn3.hmm --scan -T -5 --domT 30 --no-bias-correction --max",
        ),
        (
            "phmmer --mx BLOSUM45 --popen 0.05 --EmL 200 q.fa",
            "--query q.fa --matrix BLOSUM45 --open-p 0.05 --F3 1e-5",
        ),
        ("phmmer --max q.fa", "--query q.fa --max"),
        (
            "jackhmmer -N 2 --wnone --enone --F3 0.01 q.fa",
            "--query q.fa --iterations 2 --no-weights --effective all --F3 0.01",
        ),
    ] {
        let (report, said) = sandbox.both(&format!("mendov {theirs} --tblout a --domtbl b fn3.fa"));
        let own =
            sandbox.ok(&format!("mendov profile search {ours} fn3.fa --report - --tblout c --domtblout d"));
        assert!(said.is_empty() && report == own && report.ends_with("//\n[ok]\n"), "{theirs}");
        assert!(report.starts_with(&format!("# {} ::", theirs.split(' ').next().unwrap())));
        assert!(
            data_rows(&sandbox.read("a")).len() > 20 && sandbox.read("a") == sandbox.read("c"),
            "{theirs}"
        );
        assert_eq!(sandbox.read("b"), sandbox.read("d"));
    }
}

#[test]
fn nhmmer_runs_as_barrnap_calls_it_and_takes_any_kind_of_query() {
    let (sandbox, element) = with_element();
    sandbox.write("genome.fa", fasta("chr", &planted(5000, &element, &[(2000, "-")])));
    sandbox.write("element.sto", format!("# STOCKHOLM 1.0\na {0}\nb {0}\n//\n", element.replace('T', "U")));
    sandbox.ok("sed 's/^ALPH.*/ALPH  RNA/; /^MAXL/d' element.hmm > rna.hmm");
    for query in ["rna.hmm", "element.fa", "element.sto", "- < element.hmm"] {
        let flags = "--cpu 1 -E 1e-06 --w_length 3878 -o /dev/null --tblout /dev/stdout";
        let table = sandbox.ok(&format!("mendov nhmmer {flags} {query} genome.fa 2>&1"));
        let [row] = &data_rows(&table)[..] else { panic!("{table}") };
        assert_eq!(
            (row.len(), &row[4..8], &row[10..12]),
            (16, &["1", "150", "2150", "2001"][..], &["5000", "-"][..])
        );
    }
    assert!(sandbox.ok("mendov nhmmer --watson -E 1e-6 element.hmm genome.fa").contains("[No hits detected"));
    sandbox.ok("mendov nhmmer --crick -E 1e-6 --dfamtblout dfam -A hits.fa element.hmm genome.fa");
    assert_eq!(data_rows(&sandbox.read("dfam"))[0][6..11], ["1", "150", "-", "2150", "2001"]);
    assert!(sandbox.read("hits.fa").starts_with("# STOCKHOLM 1.0\n#=GF ID element\n"));
    assert!(sandbox.ok("mendov hmmsearch -E 1e-6 element.hmm genome.fa").contains("[No hits detected"));
}

#[test]
fn nhmmer_keeps_its_own_e_values_and_writes_rna_as_rna() {
    let (sandbox, element) = with_element();
    sandbox.write("genome.fa", fasta("chr", &planted(5000, &element, &[(2000, "+")])));
    let report = sandbox.ok("mendov nhmmer --rna -A hits.sto element.fa genome.fa");
    let verb = "mendov profile search --query element.fa genome.fa --rna --F3 3e-5 --report -";
    assert_eq!(report, sandbox.ok(&format!("{verb} --nhmmer-e-values")));
    assert_ne!(report, sandbox.ok(verb));
    assert!(sandbox.read("hits.sto").contains(&element.replace('T', "U")));
    // The consensus, and the line that repeats it where the hit agrees.
    assert_eq!(report.matches(&element[..50].to_lowercase()).count(), 2);
}

#[test]
fn the_help_has_hmmers_version_where_pipelines_look_for_it() {
    let help = Sandbox::new().ok("mendov hmmsearch -h");
    assert!(help.lines().nth(1).unwrap().starts_with("# HMMER 3.3 "), "{help}");
}

#[test]
fn jackhmmer_reports_and_saves_each_round() {
    let sandbox = family();
    let report = sandbox
        .ok("head -2 fn3.fa | mendov jackhmmer -N 2 --noali --chkhmm r --chkali r -A last.sto - fn3.fa");
    assert_eq!(report.matches("@@ New targets included:").count(), 2);
    assert!(report.contains("@@ Round:                  2") && !report.contains("Alignments for each"));
    assert_eq!(sandbox.ok("ls r-*"), "r-1.hmm\nr-1.sto\nr-2.hmm\nr-2.sto\n");
    assert_eq!(sandbox.read("r-2.sto"), sandbox.read("last.sto"));
    let emissions = |script: &str| sandbox.ok(&format!("{script} | grep -E '^ +[0-9]+ ' | cut -c 1-180"));
    assert_eq!(emissions("mendov profile build --hand r-1.sto"), emissions("cat r-2.hmm"));
}

#[test]
fn a_table_may_follow_the_report_on_standard_output() {
    let sandbox = family();
    let apart = sandbox.ok("mendov hmmscan --domtblout table fn3.hmm fn3.fa; cat table");
    assert_eq!(sandbox.ok("mendov hmmscan --domtblout /dev/stdout fn3.hmm fn3.fa"), apart);
}

#[test]
fn a_scan_reports_the_sequences_without_hits_too() {
    let sandbox = family();
    let report = sandbox
        .ok("(echo '>first'; head -2 fn3.fa; printf '>last one\\nMKKH\\n') | mendov hmmscan --acc fn3.hmm -");
    let queries: Vec<&str> = report.lines().filter_map(|line| line.strip_prefix("Query:       ")).collect();
    assert_eq!(queries, ["first  [L=0]", "LAR_DROME/418-503  [L=86]", "last  [L=4]"]);
    assert!(
        report.matches("[No hits detected").count() == 2 && report.contains(">> PF00041.20  Fibronectin")
    );
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let sandbox = family();
    sandbox.write("dna.fa", fasta("d", &"ACGGTCA".repeat(9)));
    for (arguments, code, message) in [
        ("jackhmmer --wgsc fn3.fa fn3.fa", 2, "--wgsc is not supported; use --wpb or --wnone"),
        (
            "jackhmmer --fragthresh 0.3 fn3.fa fn3.fa",
            2,
            "--fragthresh is not supported; leave it out, as it is always 0.5",
        ),
        ("nhmmer --aliscoresout x dna.fa dna.fa", 2, "--aliscoresout is not supported"),
        ("nhmmer --seed_max_depth 9 dna.fa dna.fa", 2, "--seed_max_depth"),
        ("nhmmer --watson --crick dna.fa dna.fa", 2, "--crick cannot be used with --watson"),
        ("hmmsearch --tformat genbank fn3.hmm fn3.fa", 2, "--tformat genbank is not supported; convert"),
        ("hmmsearch -E 1 --cut_ga fn3.hmm fn3.fa", 2, "-E cannot be used with --cut_ga"),
        ("hmmsearch --F1 2 fn3.hmm fn3.fa", 2, "--F1"),
        (
            "hmmsearch <(grep -v ^NC fn3.hmm) fn3.fa --cut_nc",
            1,
            "no NC line, which --cut_nc needs; use -E or -T",
        ),
        ("hmmsearch fn3.hmm fn3.fa --tblout fn3.fa", 2, "this is also an input"),
        ("phmmer dna.fa fn3.fa", 1, "this query looks like DNA"),
        ("nhmmer fn3.hmm fn3.fa", 1, "use 'mendov hmmsearch'"),
        ("nhmmer fn3.fa dna.fa", 1, "this looks like protein"),
    ] {
        sandbox.fails(&format!("mendov {arguments} -o out"), code, message);
    }
}
