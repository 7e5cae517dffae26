//! What must hold for all commands alike.

use std::collections::BTreeSet;

use crate::sandbox::{Sandbox, in_repository, rows};

/// A small run of each verb.
const RUNS: &str = "\
cpg find dna.fa
cpg annotate calls.bed --genes calls.bed
cpg plot calls.bed --genes calls.bed
cpg unmethylated simulated.cov.gz
cpg score dna.fa
hmm new --states 2
hmm show -m model.toml
hmm score -m model.toml dna.fa
hmm decode -m model.toml dna.fa
hmm posterior -m model.toml dna.fa
hmm explain -m model.toml --seq GCAAATGC
hmm train -m model.toml dna.fa --iterations 3
hmm sample -m model.toml --length 100
hmm evaluate calls.bed --labels calls.bed
chromatin enrich calls.bed calls.bed
chromatin neighborhood calls.bed calls.bed
profile build fn3.sto
profile train few.fa
profile align few.fa
profile search -m fn3.hmm fn3.fa
profile search --query few.fa fn3.fa --iterations 2
profile search --query crp18.fa crp18.fa
profile logo fn3.hmm
pair align few.fa
pair score --seq HEAG --seq HE-G
pair matrix BLOSUM62
motif find crp18.fa --width 8 --restarts 4
motif scan -m crp.meme crp18.fa
motif enrich -m crp.meme crp18.fa
motif compare crp.meme -m crp.meme
motif columns columns20x30.fa
motif logo columns20x30.fa
chain fit dna.fa
chain score -m chain.tsv dna.fa
chain sample chain.tsv --length 100
chain step chain.tsv --steps 3
chain analyze chain.tsv
chain stationary chain.tsv
chain absorb walk.csv
chain passage chain.tsv --to A
pop hwe --counts 298,489,213
pop freq --phenotypes A=186,B=38,AB=13,O=284 --recessive O
pop haplotypes calls.vcf
pop roh europeans.vcf.gz
pop cross AaBb AaBb
pop select --fitness 0.9,1,0.2 --frequency 0.5
pop drift --copies 100 --start 5 --simulate 500
mcmc diagnose draws.csv
mcmc ising --size 8 --temperature 3 --sweeps 500
digest cut dna.fa --enzyme MspI
digest map --a 1,3,3,12 --b 1,2,3,3,4,6 --ab 1,1,1,1,2,2,2,3,6
digest enzymes";

/// The same for HMMER's commands, which write no summary.
#[cfg(target_os = "linux")]
const HMMER_RUNS: &str = "\
hmmsearch fn3.hmm few.fa
hmmscan fn3.hmm few.fa
phmmer few.fa few.fa
jackhmmer -N 2 few.fa few.fa
nhmmer crp18.fa crp18.fa";

/// The same for the verbs that write a folder.
const FOLDER_RUNS: &str = "\
chromatin binarize design.tsv --sizes sizes --peaks
chromatin learn . --states 3 --posteriors
chromatin segment -m states/model_2.txt .";

#[cfg(target_os = "linux")]
#[test]
fn a_folder_is_the_same_for_any_threads_and_appears_whole_or_not_at_all() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "cp {:?}/*chr11* .; mendov chromatin learn . --states 2 -o states",
        in_repository("examples")
    ));
    sandbox.write("design.tsv", "a\tm\tchr11_islands.bed\n");
    sandbox.write("sizes", "chr11\t8000000\n");
    for run in FOLDER_RUNS.lines() {
        sandbox.ok(&format!(
            "rm -rf a b; mendov {run} --threads 1 -o a; mendov {run} --threads 3 -o b; diff -r a b"
        ));
        sandbox.fails(&format!("mendov {run}"), 2, "name a folder");
        sandbox.fails(&format!("mendov {run} -o sizes"), 2, "need a folder");
        sandbox.fails(&format!("mendov {run} -o nowhere/new"), 1, "nowhere/new: cannot create");
        for folder in ["new", "a"] {
            sandbox.fails(&format!("ulimit -f 2; mendov {run} -o {folder}"), 1, "cannot write");
        }
        sandbox.ok(&format!("diff -r a b; echo own | tee a/own > b/own; mendov {run} -o a; diff -r a b"));
    }
}

fn with_inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("cp {:?}/* .", in_repository("examples")));
    sandbox.write("calls.bed", "a\t0\t5\tisland\n");
    sandbox.write("walk.csv", "1,0,0\n.25,.5,.25\n0,0,1\n");
    sandbox.write(
        "draws.csv",
        (0..200).fold("chain,x\n".to_owned(), |text, n| text + &format!("{},{}\n", n / 100, n * 37 % 23)),
    );
    let header = "##fileformat=VCFv4.2\n#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b c\n";
    sandbox.write(
        "calls.vcf",
        format!("{header}1 1 . A C . . . GT 0/0 0/1 1/1\n1 2 . A C . . . GT 0/0 0/1 0/1\n")
            .replace(' ', "\t"),
    );
    sandbox.ok("zcat chr20_slice.fa.gz | sed -n 1,3000p > dna.fa; head -12 fn3.fa > few.fa
                mendov hmm new --preset promoter -o model.toml; mendov chain fit dna.fa -o chain.tsv
                mendov profile build fn3.sto -o fn3.hmm; mendov motif find crp18.fa --width 12 -o crp.meme");
    sandbox
}

#[test]
fn each_has_a_run_here_a_manual_page_and_completions() {
    let sandbox = Sandbox::new();
    let verbs: BTreeSet<String> = RUNS
        .lines()
        .chain(FOLDER_RUNS.lines())
        .map(|run| run.split(' ').take(2).collect::<Vec<_>>().join("-"))
        .collect();
    let pages = sandbox.ok("mendov man pages; ls pages");
    let of_verbs = pages
        .lines()
        .filter_map(|page| page.strip_prefix("mendov-")?.strip_suffix(".1"))
        .filter(|name| name.contains('-'));
    assert_eq!(of_verbs.map(String::from).collect::<BTreeSet<_>>(), verbs);
    assert!(sandbox.read("pages/mendov-cpg-find.1").contains(r"min\-confidence"));
    let completed = "source <(mendov completions bash); COMP_WORDS=(mendov cpg find --min); COMP_CWORD=3
                     _mendov mendov --min find; echo $COMPREPLY";
    assert_eq!(sandbox.ok(completed), "--min-confidence\n");
}

#[test]
fn threads_change_nothing_and_a_file_gets_what_standard_output_does() {
    let sandbox = with_inputs();
    for run in RUNS.lines() {
        let (alone, summary) = sandbox.both(&format!("mendov {run} --threads 1"));
        assert!(!alone.is_empty() && summary.starts_with("mendov: "), "{run}");
        assert_eq!(sandbox.ok(&format!("mendov --threads 3 {run} -o result; cat result")), alone, "{run}");
    }
}

#[test]
fn each_table_may_be_csv_and_compressed() {
    let sandbox = with_inputs();
    for run in RUNS.lines() {
        let table = sandbox.ok(&format!("mendov {run}"));
        // BED starts with a record's name, and a table with its header.
        if table.lines().next().is_some_and(|header| header.contains('\t') && !header.starts_with("chr20")) {
            let quoted =
                |cell: &str| if cell.contains(',') { format!("\"{cell}\"") } else { cell.to_owned() };
            let lines = rows(&table)
                .into_iter()
                .map(|row| row.into_iter().map(quoted).collect::<Vec<_>>().join(",") + "\n");
            assert_eq!(
                sandbox.ok(&format!("mendov {run} -o a.csv.gz; zcat a.csv.gz")),
                lines.collect::<String>(),
                "{run}"
            );
        }
    }
}

#[test]
fn numbers_are_spelt_alike_for_every_flag() {
    let sandbox = Sandbox::new();
    let [plain, other] = ["100 --frequency 0.25 --selection 0.01", "1e2 --frequency 1/4 --selection 1%"]
        .map(|flags| sandbox.ok(&format!("mendov pop drift --copies {flags}")));
    assert_eq!(plain, other);
    sandbox.fails("mendov pop drift --copies 1e12 --start 1", 2, "from 1 to 4294967295");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_a_missing_folder_and_a_closed_pipe_harm_nothing() {
    let sandbox = with_inputs();
    sandbox.write("old", "old");
    for run in RUNS.lines().chain(HMMER_RUNS.lines()) {
        sandbox.fails(&format!("mendov {run} > /dev/full"), 1, "No space left");
        sandbox.fails(&format!("ulimit -f 0; mendov {run} -o old"), 1, "cannot write");
        sandbox.fails(&format!("mendov {run} -o nowhere/new"), 1, "nowhere/new: cannot create");
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let ended = sandbox.shell(&format!("mendov {run}")).stdout(closed).output().unwrap();
        assert!(ended.status.success() && ended.stderr.is_empty(), "{run}");
        assert_eq!(sandbox.read("old"), "old", "{run}");
    }
}
