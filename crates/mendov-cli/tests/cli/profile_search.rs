//! `mendov profile search` in genomes, with single sequences, and into other formats.

use mendov::prob::random::stream;
use mendov::seq::Alignment;
use rand::Rng;

use crate::profile::family;
use crate::sandbox::{Sandbox, assert_numbers, column, fasta, reverse_complement, rows};

fn random_dna(length: usize, seed: u64) -> String {
    let mut rng = stream(seed, 0);
    (0..length).map(|_| char::from(b"ACGT"[rng.random_range(0..4)])).collect()
}

const ELEMENT: usize = 150;

/// With `element.fa` and its profile `element.hmm`.
pub fn with_element() -> (Sandbox, String) {
    let (sandbox, element) = (Sandbox::new(), random_dna(ELEMENT, 1));
    sandbox.write("element.fa", fasta("element", &element));
    sandbox.ok("mendov profile search --query element.fa element.fa --save-model element.hmm");
    (sandbox, element)
}

/// A random record with copies at these starts, counted from 0.
pub fn planted(length: usize, element: &str, copies: &[(usize, &str)]) -> String {
    let mut letters = random_dna(length, 2);
    for &(start, strand) in copies {
        let copy = if strand == "+" { element.into() } else { reverse_complement(element) };
        letters.replace_range(start..start + element.len(), &copy);
    }
    letters
}

/// The starts and strands in a BED file, which must be these within the few bases that chance may add.
fn assert_copies(bed: &str, copies: &[(usize, &str)]) {
    let found: Vec<_> = rows(bed)
        .iter()
        .map(|row| (row[1].parse::<usize>().unwrap(), row[2].parse::<usize>().unwrap(), row[5]))
        .collect();
    assert_eq!(found.len(), copies.len(), "{bed}");
    for ((start, end, strand), (planted, on)) in found.into_iter().zip(copies) {
        assert!(
            start.abs_diff(*planted) <= 2 && end.abs_diff(planted + ELEMENT) <= 2 && strand == *on,
            "{bed}"
        );
    }
}

#[test]
fn every_copy_is_found_once_wherever_the_record_is_cut() {
    let (sandbox, element) = with_element();
    // A record is cut after 65,536 bases, and the next piece starts two hit lengths before that.
    let places = (64_700..65_700).step_by(23);
    let copies: Vec<_> = places.zip(["+", "-"].into_iter().cycle()).collect();
    let record =
        |(id, copy): (usize, &(usize, &str))| fasta(&format!("r{id}"), &planted(70_000, &element, &[*copy]));
    sandbox.write("genome.fa", copies.iter().enumerate().map(record).collect::<String>());
    let search = "mendov profile search -m element.hmm genome.fa -E 1e-6";
    assert_copies(&sandbox.ok(&format!("{search} --format bed")), &copies);
    let table = sandbox.ok(&format!("{search} --threads 1"));
    assert_numbers(&column(&table, "target_length"), &vec![70_000.0; copies.len()], 0.0);
    assert_eq!(table, sandbox.ok(&format!("{search} --threads 3")));
}

#[test]
fn ends_neighbours_gaps_and_regions() {
    let (sandbox, element) = with_element();
    let copies = [(0, "+"), (1000, "-"), (1150, "-"), (1300, "+"), (150_000, "-"), (199_850, "-")];
    let mut letters = planted(200_000, &element, &copies);
    letters.replace_range(2000..150_000, &"N".repeat(148_000));
    letters.replace_range(1350..1356, "NNRYKM");
    sandbox.write("genome.fa", fasta("empty", "") + &fasta("chr", &letters.to_lowercase()) + ">short\nAC\n");
    let bed = |flags: &str| {
        sandbox.ok(&format!("mendov profile search -m element.hmm genome.fa -E 1e-6 --format bed {flags}"))
    };
    assert_copies(&bed(""), &copies);
    assert_copies(&bed("--strand given"), &[copies[0], copies[3]]);
    assert_copies(&bed("--strand reverse --region chr:1301-199000"), &[copies[4]]);
    let whole = sandbox.ok("mendov profile search -m element.hmm genome.fa --per-sequence --domT 50");
    assert_numbers(&column(&whole, "target_start"), &[1.0, 1301.0], 2.0);
}

#[test]
fn a_hits_score_does_not_depend_on_the_genome_and_its_e_value_grows_with_it() {
    let (sandbox, element) = with_element();
    sandbox.write("small.fa", fasta("a", &planted(10_000, &element, &[(5000, "+")])));
    sandbox.write("large.fa", fasta("a", &reverse_complement(&planted(1_000_000, &element, &[(5000, "+")]))));
    let best = |rest: &str| {
        let table = sandbox.ok(&format!("mendov profile search -m element.hmm -E 1e-6 {rest}"));
        [column(&table, "score_bits")[0], column(&table, "e_value")[0].log10()]
    };
    let [bits, power] = best("small.fa");
    assert_numbers(&best("large.fa"), &[bits, power + 2.0], 0.01);
    assert_numbers(&best("small.fa -Z 1"), &[bits, power + 2.0], 0.01);
    assert_numbers(&best("small.fa --strand given"), &[bits, power - 2_f64.log10()], 0.01);
}

#[test]
fn random_dna_has_about_as_many_hits_as_e_values_promise() {
    let (sandbox, _) = with_element();
    let mut rng = stream(5, 0);
    let ancestor = random_dna(100, 5);
    let relative = |number: usize| {
        let mutate =
            |base| if rng.random_bool(0.25) { char::from(b"ACGT"[rng.random_range(0..4)]) } else { base };
        fasta(&format!("r{number}"), &ancestor.chars().map(mutate).collect::<String>())
    };
    sandbox.write("family.fa", (0..30).map(relative).collect::<String>());
    sandbox.ok("mendov profile build family.fa -o family.hmm");
    sandbox.write("genome.fa", fasta("chr", &random_dna(10_000_000, 6)));
    for profile in ["family.hmm", "element.hmm"] {
        let table = sandbox.ok(&format!("mendov profile search -m {profile} genome.fa -E 25 --F3 0.01"));
        let hits = column(&table, "e_value").len();
        assert!((12..=50).contains(&hits), "{profile}: {hits}");
    }
}

#[test]
fn each_format_has_the_same_hits() {
    let (sandbox, element) = with_element();
    sandbox.write(
        "genome.fa",
        format!(">chr;1 a note\n{}\n", planted(3000, &element, &[(100, "+"), (2000, "-")])),
    );
    let written = |name: &str| {
        sandbox.ok(&format!("mendov profile search -m element.hmm genome.fa -E 1e-6 -o {name}; cat {name}"))
    };
    let table = written("a.tsv");
    assert!(table.starts_with("target\tprofile\tscore_bits\te_value\ttarget_start\ttarget_end\tstrand\t"));
    assert!(table.ends_with("\t.\t.\ta note\n"));
    assert_copies(&written("a.bed"), &[(100, "+"), (2000, "-")]);
    let gff = written("a.gff3");
    assert_eq!(rows(&gff)[2][..5], ["chr%3B1", "mendov", "nucleotide_match", "2001", "2150"]);
    assert!(rows(&gff)[2][8].starts_with("ID=hit2;Name=element;Target=element 1 150;bits="));
    assert!(written("a.fa").contains(&format!(">chr;1/2150-2001 element a note\n{element}\n")));
    for name in ["a.sto", "a.afa", "a.a2m"] {
        let alignment = Alignment::parse(&written(name)).unwrap();
        assert!(
            alignment.rows().len() == 2
                && alignment.rows().iter().all(|row| row.letters == element.as_bytes())
        );
    }
    let shown = sandbox.ok("mendov profile search -m element.hmm genome.fa -E 1e-6 --alignments -");
    assert!(shown.contains(&format!("2150 {} 2071\n", &element[..80])));
}

#[test]
fn the_best_of_overlapping_hits_is_kept_across_strands() {
    let (sandbox, element) = with_element();
    sandbox.write("two.fa", fasta("whole", &element) + &fasta("part", &reverse_complement(&element[..80])));
    let profiles = |flags: &str| {
        sandbox.ok(&format!("mendov profile search --query two.fa element.fa {flags} -E 1e-6 | cut -f 2,7"))
    };
    assert_eq!(profiles(""), "profile\tstrand\nwhole\t+\npart\t-\n");
    assert_eq!(profiles("--best"), "profile\tstrand\nwhole\t+\n");
}

#[test]
fn a_query_scores_as_in_phmmer_and_as_its_saved_profile() {
    let sandbox = family();
    sandbox.ok("head -2 fn3.fa > q.fa");
    let table = sandbox.ok("mendov profile search --query q.fa --seq TVRVQAYTSMGAG --save-model q.hmm");
    // HMMER 3.3.2 gives 16.7 bits.
    assert_numbers(&column(&table, "score_bits"), &[16.7], 0.05);
    assert_eq!(rows(&table)[1][1], "LAR_DROME/418-503");
    let saved = sandbox.ok("mendov profile search -m q.hmm --seq TVRVQAYTSMGAG");
    assert_numbers(&column(&saved, "score_bits"), &column(&table, "score_bits"), 1e-3);
    for flags in ["--matrix PAM30", "--open-p 0.2"] {
        assert_ne!(
            sandbox.ok(&format!("mendov profile search --query q.fa --seq TVRVQAYTSMGAG {flags}")),
            table
        );
    }
}

#[test]
fn rounds_reach_the_whole_family_and_then_stop() {
    let sandbox = family();
    sandbox.ok("head -2 fn3.fa > q.fa; (head -2 fn3.fa; printf '>alone\\nWWHCMWWHCKPWWHC*\\n'; tail -2 fn3.fa) > three.fa");
    let count = |table: &str| column(table, "e_value").into_iter().filter(|&e| e < 1e-3).count();
    let once = sandbox.ok("mendov profile search --query q.fa fn3.fa");
    let (last, summary) = sandbox.both(
        "mendov profile search --query q.fa - --iterations 20 -A a.sto --save-model a.hmm < <(cat fn3.fa)",
    );
    assert!(count(&once) < 70 && count(&last) > 90 && summary.contains("1 profile converged"), "{summary}");
    let members = Alignment::parse(&sandbox.read("a.sto")).unwrap();
    assert_eq!((members.rows().len(), &*members.rows()[0].id), (count(&last) + 1, "LAR_DROME/418-503"));
    let again = sandbox.ok("mendov profile search -m a.hmm fn3.fa --forward-p 1e-4");
    assert_numbers(&column(&again, "score_bits"), &column(&last, "score_bits"), 0.01);
    let together = sandbox.ok("mendov profile search --query three.fa fn3.fa --iterations 20 --threads 3");
    assert!(together.starts_with(&last) && count(&together) > 180);
}

#[test]
fn profiles_are_chosen_by_name_or_accession_and_drawn() {
    let sandbox = family();
    sandbox.ok("head -8 fn3.fa | mendov profile train - -n other | cat - fn3.hmm > both.hmm");
    let table = sandbox.ok("mendov profile search -m fn3.hmm fn3.fa");
    assert!(table.contains("\tPF00041.20\tFibronectin type III domain\t.\n"));
    for name in ["fn3", "PF00041", "PF00041.20 --name fn3"] {
        assert_eq!(sandbox.ok(&format!("mendov profile search -m both.hmm fn3.fa --name {name}")), table);
    }
    let logo = sandbox.ok("mendov profile logo both.hmm --name PF00041 --columns 20-22");
    assert!(logo.contains("fn3 Fibronectin") && logo.contains(">22<") && !logo.contains(">23<"));
}

#[test]
fn a_profile_of_hmmer_2_scores_as_its_conversion() {
    let sandbox = Sandbox::new();
    let node = |(number, base): (usize, usize)| {
        let scores = [0, 1, 2, 3].map(|other| if other == base { "1807" } else { "-2585" }).join(" ");
        format!("{number} {scores}\n- 0 0 0 0\n- -93 -5000 -5000 -1000 -1000 -1000 -1000 * *\n")
    };
    let letters = random_dna(30, 3);
    let nodes: String = (1..).zip(letters.chars().map(|base| "ACGT".find(base).unwrap())).map(node).collect();
    sandbox.write(
        "old.hmm",
        format!(
            "HMMER2.0\nNAME old\nLENG 30\nALPH Nucleic\nNULE 0 0 0 0\nHMM A C G T\nm->m\n0 * *\n{nodes}//\n"
        ),
    );
    let profile =
        mendov::profile::Profile::read_one(mendov::io::Input::open(sandbox.path("old.hmm")).unwrap(), None)
            .unwrap();
    assert_eq!(profile.consensus(), letters.to_lowercase());
    let highest = profile.emissions(1).iter().copied().fold(0.0, f64::max);
    assert_numbers(&[highest, profile.transitions()[1].mi], &[0.875, 1.0 / 32.0], 1e-3);
    assert_eq!(
        column(
            &sandbox.ok(&format!("mendov profile search -m old.hmm --seq TT{letters} -E 1e-4")),
            "target_start"
        ),
        [3.0]
    );
}

#[test]
fn errors_say_what_to_do() {
    let sandbox = family();
    sandbox.write("dna.fa", fasta("d", &random_dna(100, 4)));
    sandbox.ok("head -2 fn3.fa > q.fa; grep -v '^[TN]C' fn3.hmm > plain.hmm");
    for (arguments, code, message) in [
        (
            "--query dna.fa fn3.fa",
            1,
            "this looks like protein, and DNA is needed; give DNA here, or translate",
        ),
        ("--query dna.fa fn3.fa --alphabet protein", 1, "record d: this query looks like DNA"),
        ("--query q.fa dna.fa", 1, "this looks like DNA, but the queries are of protein; translate"),
        ("--query <(cat q.fa; echo '>none') fn3.fa", 1, "line 3, record none: this query is empty; give it"),
        ("--query <(echo '>none') fn3.fa", 1, "this query is empty"),
        ("--query /dev/null fn3.fa", 1, "it is empty"),
        ("--query <(printf '>a\\nMKV-LE\\n') fn3.fa", 1, "say with --query-format"),
        ("--query fn3.sto fn3.fa --matrix PAM30", 2, "for queries that are single sequences"),
        ("--query q.fa fn3.fa --cut-ga", 1, "has no GA line"),
        (
            "-m plain.hmm fn3.fa --cut_tc",
            1,
            "has no TC line, which --cut-tc needs; use --max-e or --min-score",
        ),
        ("-m plain.hmm fn3.fa --cut_nc", 1, "has no NC line"),
        ("-m fn3.hmm fn3.fa --name fn4", 1, "no profile has the name or accession 'fn4'"),
        ("-m fn3.hmm fn3.fa --strand both", 1, "needs DNA or RNA"),
        ("-m fn3.hmm -m plain.hmm fn3.fa --format a2m", 2, "write FILE.sto"),
        ("-m fn3.hmm --query q.fa fn3.fa", 2, "--model cannot be used with --query"),
        ("--query q.fa fn3.fa --iterations 2 --best", 2, "--best cannot be used with --iterations"),
        ("-m fn3.hmm fn3.fa --iterations 2 --cut-ga", 2, "--cut-ga cannot be used with --iterations"),
        ("-m fn3.hmm fn3.fa --rna", 1, "without --rna"),
        ("fn3.fa", 2, "give --model, or sequences to search with as --query"),
        ("--query dna.fa dna.fa --domtblout d", 2, "give --per-sequence"),
        ("--query dna.fa dna.fa --scan", 2, "give --per-sequence"),
    ] {
        sandbox.fails(&format!("mendov profile search {arguments} -o out"), code, message);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_long_record_is_never_held_whole() {
    let (sandbox, element) = with_element();
    let genome = format!("(echo '>chr'; head -c 200000000 /dev/zero | tr '\\0' N; echo {element})");
    let bed = sandbox.ok(&format!(
        "{genome} | (ulimit -d 100000; mendov profile search -m element.hmm - --format bed --threads 1)"
    ));
    assert_copies(&bed, &[(200_000_000, "+")]);
}
