//! `mendov profile`.

use mendov::seq::Alignment;

use crate::sandbox::{Sandbox, assert_numbers, column, in_repository, rows};

/// With `fn3.sto`, `fn3.fa` and the profile `fn3.hmm`.
pub fn family() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "cp {:?}/fn3.* . && mendov profile build fn3.sto -o fn3.hmm",
        in_repository("examples")
    ));
    sandbox
}

fn letters(sandbox: &Sandbox, record: usize) -> String {
    sandbox.read("fn3.fa").lines().nth(2 * record + 1).unwrap().into()
}

fn residues(text: &str) -> Vec<(String, Vec<u8>)> {
    let row = |row: &mendov::seq::Record| {
        (row.id.clone(), row.residues().map(|letter| letter.to_ascii_uppercase()).collect())
    };
    Alignment::parse(text).unwrap().rows().iter().map(row).collect()
}

/// The share of the reference's pairs of residues, in its full columns, that an alignment has too.
fn agreement(reference: &str, found: &str) -> f64 {
    let columns = |text| {
        let alignment = Alignment::parse(text).unwrap();
        let filled =
            |row| (0..).zip(alignment.codes(row)).filter(|cell| cell.1 != Alignment::GAP).map(|cell| cell.0);
        (0..alignment.rows().len()).flat_map(filled).collect::<Vec<usize>>()
    };
    let mut pairs: Vec<_> = columns(reference).into_iter().zip(columns(found)).collect();
    pairs.sort_unstable();
    let count = |same: fn(&(usize, usize), &(usize, usize)) -> bool| {
        pairs.chunk_by(same).map(|run| run.len() * (run.len() - 1)).sum::<usize>()
    };
    count(|a, b| a == b) as f64 / count(|a, b| a.0 == b.0) as f64
}

#[test]
fn aligning_with_or_without_the_profile_recovers_the_curated_alignment() {
    let sandbox = family();
    let seed = sandbox.read("fn3.sto");
    for (flags, least) in [("-m fn3.hmm", 0.85), ("-m fn3.hmm --global --method viterbi", 0.85), ("", 0.8)] {
        let aligned = sandbox.ok(&format!("mendov profile align {flags} fn3.fa --threads 1"));
        assert!(agreement(&seed, &aligned) > least, "{flags}: {}", agreement(&seed, &aligned));
        assert_eq!(aligned, sandbox.ok(&format!("mendov profile align {flags} fn3.fa --threads 3")));
    }
}

#[test]
fn every_sequence_comes_back_unchanged_in_every_format() {
    let sandbox = family();
    let (a, b) = (letters(&sandbox, 0), letters(&sandbox, 1));
    let odd = [
        a.clone(),
        a.clone(),
        b[20..50].into(),
        format!("{}XBZUOJ{}*", &b[..30], &b[30..]),
        String::new(),
        "*".into(),
        a.repeat(30),
    ];
    sandbox.write(
        "odd.fa",
        odd.iter()
            .enumerate()
            .map(|(n, letters)| format!(">s{n} a note\n{}\n", letters.to_lowercase()))
            .collect::<String>(),
    );
    let expected: Vec<_> =
        odd.iter().enumerate().map(|(n, letters)| (format!("s{n}"), letters.clone().into_bytes())).collect();
    for flags in ["", "-m fn3.hmm", "-m fn3.hmm --global", "-m fn3.hmm --method viterbi"] {
        for format in ["fasta", "a2m", "stockholm"] {
            assert_eq!(
                residues(&sandbox.ok(&format!("mendov profile align {flags} odd.fa --format {format}"))),
                expected
            );
        }
    }
    assert_eq!(sandbox.ok("mendov profile align --seq MKVLA"), ">1\nMKVLA\n");
    sandbox.fails(
        "cat odd.fa odd.fa | mendov profile align - -o x.sto",
        1,
        "line 15, record s0: in Stockholm an id cannot be repeated",
    );
}

#[test]
fn what_only_a_subfamily_has_is_aligned_too() {
    let sandbox = family();
    let tail = letters(&sandbox, 50).chars().rev().collect::<String>();
    let long = format!(
        ">a\n{}{tail}\n>b\n{}{}{}\n",
        letters(&sandbox, 0),
        letters(&sandbox, 1),
        &tail[..10],
        &tail[25..]
    );
    sandbox.write("more.fa", sandbox.read("fn3.fa") + &long);
    let aligned = sandbox.ok("mendov profile align more.fa");
    let lines: Vec<&str> = aligned.lines().rev().collect();
    assert_eq!(lines[0].find(&tail[40..55]).unwrap(), lines[2].find(&tail[40..55]).unwrap());
}

#[test]
fn many_pieces_and_a_long_deletion_line_up_with_the_one_whole_sequence() {
    let sandbox = family();
    let whole: String = [0, 20, 40].map(|record| letters(&sandbox, record)).concat().chars().rev().collect();
    let pieces = (0..whole.len() - 40).step_by(15).map(|start| whole[start..start + 40].to_owned());
    for others in [pieces.collect(), vec![format!("{}{}", &whole[..60], &whole[180..])]] {
        sandbox.write(
            "in.fa",
            [&whole].into_iter().chain(&others).map(|letters| format!(">s\n{letters}\n")).collect::<String>(),
        );
        for row in sandbox.ok("mendov profile align in.fa").lines().skip(1).step_by(2) {
            assert!(row.chars().zip(whole.chars()).all(|(own, above)| own == '-' || own == above), "{row}");
        }
    }
}

#[test]
fn unrelated_sequences_get_little_confidence() {
    let sandbox = family();
    let sure = |script: &str| {
        let text = sandbox.ok(&format!(
            "{script} | mendov profile align - --format stockholm | grep '^#=GR' | sed 's/.* PP //'"
        ));
        text.matches('*').count() as f64 / text.matches(|mark| !".\n".contains(mark)).count() as f64
    };
    let unrelated =
        "mendov hmm new --states 1 --alphabet protein | mendov hmm sample -m - --length 90 --count 6";
    assert!(sure(unrelated) < 0.3 && sure("cat fn3.fa") > 0.7);
}

#[test]
fn a_learned_profile_finds_its_family_and_an_alignment_can_be_built_from() {
    let sandbox = family();
    sandbox.ok("mendov profile train fn3.fa -o learned.hmm && mendov profile align fn3.fa -o own.sto --save-model saved.hmm");
    assert_eq!(sandbox.read("learned.hmm"), sandbox.read("saved.hmm"));
    sandbox.ok("mendov profile build own.sto --hand -o built.hmm");
    for model in ["learned.hmm", "built.hmm"] {
        assert!(rows(&sandbox.ok(&format!("mendov profile search -m {model} fn3.fa -E 1e-4"))).len() > 95);
    }
}

#[test]
fn a_search_finds_each_domain_where_it_was_put() {
    let sandbox = family();
    let (a, b, spacer) = (letters(&sandbox, 0), letters(&sandbox, 2), "MKDEHLRCWQAF".repeat(9));
    sandbox.write(
        "p.fa",
        format!(
            ">empty\n>two\n{spacer}{a}{b}{spacer}*\n>none\n{spacer}\n>long\n{}{a}\n",
            spacer.repeat(2000)
        ),
    );
    let table = sandbox
        .ok("gzip -c p.fa | mendov profile search -m fn3.hmm - --cut_ga --plot p.svg --alignments p.txt");
    assert_eq!(rows(&table).iter().map(|row| row[0]).collect::<Vec<_>>(), ["target", "two", "two", "long"]);
    assert_numbers(&column(&table, "envelope_start"), &[109.0, 109.0 + a.len() as f64, 216_001.0], 3.0);
    assert!(sandbox.read("p.svg").contains(">fn3<") && sandbox.read("p.txt").contains(&a[5..20]));
    assert_eq!(table, sandbox.ok("mendov profile search -m fn3.hmm p.fa --cut-ga --max --threads 1"));
    let part = sandbox.ok("mendov profile search -m fn3.hmm p.fa --region long:215000-216086");
    assert_numbers(&column(&part, "target_start"), &column(&table, "target_start")[2..], 1.0);
}

#[test]
fn shards_scans_and_overlaps() {
    let sandbox = family();
    let search = |rest: &str| sandbox.ok(&format!("mendov profile search -m fn3.hmm {rest} | cut -f 1-12"));
    sandbox.ok("head -40 fn3.fa > a.fa; tail -n +41 fn3.fa > b.fa; head -60 fn3.fa | mendov profile train - -n own -o own.hmm");
    let sorted = |tables: &[String]| {
        tables
            .iter()
            .flat_map(|table| table.lines().skip(1).map(String::from))
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(sorted(&[search("fn3.fa")]), sorted(&[search("a.fa -Z 98"), search("b.fa -Z 98")]));
    assert_eq!(sorted(&[search("-m own.hmm a.fa --scan")]), sorted(&[search("-m own.hmm a.fa -Z 2")]));
    let (both, best) = (search("-m own.hmm a.fa --scan"), search("-m own.hmm a.fa --scan --best"));
    assert_eq!(
        (rows(&both).len(), rows(&both)[1][0], rows(&both)[2][0]),
        (41, "LAR_DROME/418-503", "LAR_DROME/418-503")
    );
    assert_eq!(best.lines().skip(1).collect::<Vec<_>>(), both.lines().skip(1).step_by(2).collect::<Vec<_>>());
}

#[test]
fn errors_say_what_to_do() {
    let sandbox = family();
    sandbox.write("dna.fa", format!(">d\n{}\n", "ACGGTCA".repeat(9)));
    sandbox.ok("grep -v ^STATS fn3.hmm > raw.hmm; grep -v ^GA fn3.hmm > plain.hmm; mendov profile train dna.fa -o dna.hmm");
    for (script, message) in [
        (
            "search -m fn3.hmm dna.fa",
            "dna.fa: this looks like DNA, but the profiles are of protein; translate",
        ),
        ("align -m fn3.hmm dna.fa", "dna.fa: this looks like DNA"),
        (
            "search -m fn3.hmm <(printf '>r\\n%09000d\\n' 0 | tr 0 N; tail -1 dna.fa | tr T U)",
            "looks like DNA",
        ),
        ("build <(printf 'CLUSTAL\\n\\na MK\\na MR\\n')", "line 4, record a: this name comes twice"),
        ("build <(sed 's/GA   24.50/GA   24,50/' fn3.sto)", "'#=GF GA 24,50 24.50;' should give scores"),
        ("align fn3.sto", "the file is a Stockholm alignment, but this needs sequences"),
        ("search -m dna.hmm fn3.fa", "this looks like protein"),
        ("search -m raw.hmm fn3.fa", "raw.hmm, line 1, record fn3: this profile lacks the three STATS lines"),
        ("search -m plain.hmm fn3.fa --cut-ga", "'fn3' has no GA line"),
        ("search -m fn3.hmm -m dna.hmm fn3.fa", "differ in alphabet"),
        ("search -m <(head -50 fn3.hmm) fn3.fa", "line 50: the profile from line 1 has no closing '//'"),
        ("align -m <(cat fn3.hmm dna.hmm) fn3.fa", "choose one with --name"),
        ("align fn3.fa dna.fa", "dna.fa, line 1, record d: this looks like DNA"),
        ("build fn3.fa", "align the sequences first"),
        ("build fn3.sto --hand", "no columns are marked"),
        ("train <(echo '>a')", "every sequence is empty"),
    ] {
        sandbox.fails(&format!("mendov profile {script} -o out"), 1, message);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn absurd_sizes_are_refused_under_a_memory_cap() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", ">a\nVGAHAGEY\n>b\nVEADVAGH\n");
    sandbox.ok("for n in 100000 4000000000; do mendov profile build a.fa | sed \"s/^LENG.*/LENG $n/\" > $n.hmm; done");
    for (arguments, code, cause) in [
        ("search -m 4000000000.hmm a.fa", 1, "1 to 100000 nodes"),
        ("align -m 100000.hmm a.fa", 1, "LENG is wrong"),
        ("search -m 100000.hmm a.fa -Z 1e99", 2, "--comparisons"),
        ("build a.fa --effective 1e99", 2, "--effective"),
        ("train a.fa --restarts 4000000000", 2, "--restarts"),
        ("align a.fa --iterations 4000000000", 2, "--iterations"),
    ] {
        sandbox.fails(&format!("ulimit -v 1500000; mendov --threads 1 profile {arguments}"), code, cause);
    }
}

#[test]
fn inclusion_goes_by_e_value_whatever_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", ">a\nMKVLAAGIVGLEKWRHPCY\n");
    sandbox.ok("mendov profile build a.fa -o a.hmm");
    let reported_and_included = |options: &str| {
        let table = sandbox.ok(&format!("mendov profile search -m a.hmm a.fa --tblout - {options}"));
        let row = table.lines().find(|line| !line.starts_with('#')).unwrap();
        row.split_whitespace().skip(16).take(2).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(reported_and_included("-T 0 --domT 0"), "1 1");
    assert_eq!(reported_and_included("-T 0 --domT 0 -Z 9e17"), "1 0");
    assert_eq!(reported_and_included("--domT 1000"), "0 1");
}
