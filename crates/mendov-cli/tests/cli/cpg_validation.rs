//! Accuracy on real genomes. `--nocapture` shows the figures.

use crate::sandbox::{Sandbox, data, fasta, intervals, letters_of, reverse_complement};

pub type Interval = (String, usize, usize);
type Intervals = [Interval];

fn bed(path: &str) -> Vec<Interval> {
    intervals(&std::fs::read_to_string(data(path)).unwrap())
}

pub fn bases(all: &Intervals) -> f64 {
    all.iter().map(|one| one.2 - one.1).sum::<usize>() as f64
}

pub fn shared_bases(one: &Interval, others: &Intervals) -> usize {
    others
        .iter()
        .filter(|other| other.1 < one.2 && one.1 < other.2 && other.0 == one.0)
        .map(|other| other.2.min(one.2) - other.1.max(one.1))
        .sum()
}

/// How many of the islands of 500 bp or more a call overlaps, and how many there are.
fn long_found(islands: &Intervals, calls: &Intervals) -> [f64; 2] {
    let long = islands.iter().filter(|island| island.2 - island.1 >= 500);
    [long.clone().filter(|island| shared_bases(island, calls) > 0).count() as f64, long.count() as f64]
}

/// Twice the pairs matched one to one, over the calls and regions together.
pub fn f1(calls: &Intervals, truth: &Intervals) -> f64 {
    let mut free = truth.to_vec();
    let mut take =
        |call| (0..free.len()).find(|&i| shared_bases(call, &free[i..=i]) > 0).map(|i| free.remove(i));
    2.0 * calls.iter().filter_map(&mut take).count() as f64 / (calls.len() + truth.len()) as f64
}

#[track_caller]
pub fn report(name: &str, value: f64, allowed: std::ops::RangeInclusive<f64>) {
    println!("{name}\t{value:.3}");
    assert!(allowed.contains(&value), "{name} is {value}");
}

/// Checks the calls on a chromosome against two truths, each with its least F1, and against UCSC's track.
fn judge(folder: &str, calls: &Intervals, truths: [(&str, f64); 2]) {
    let ucsc = bed(&format!("cpg/{folder}/ucsc_cpgIslandExt.bed"));
    let mut joined: Vec<Interval> = Vec::new();
    for island in &ucsc {
        match joined.last_mut() {
            Some(last) if island.1 <= last.2 + 1000 => last.2 = island.2,
            _ => joined.push(island.clone()),
        }
    }
    joined.retain(|island| island.2 - island.1 >= 400);
    for (name, least) in truths {
        let truth = bed(&format!("cpg/{folder}/h3k4me3_{name}.bed"));
        report(&format!("{folder}, {name}: island F1, not cross-validated"), f1(calls, &truth), least..=1.0);
        report("  of UCSC's track", f1(&ucsc, &truth), 0.5..=least - 0.1);
        report("  of that track, joined and cut", f1(&joined, &truth), 0.6..=least - 0.06);
    }
    let [found, long] = long_found(&ucsc, calls);
    let shared = calls.iter().map(|call| shared_bases(call, &ucsc)).sum::<usize>() as f64;
    report("UCSC's long islands found", found / long, 0.9..=1.0);
    report("per-base F1 against UCSC", 2.0 * shared / (bases(calls) + bases(&ucsc)), 0.75..=1.0);
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn human_chr20() {
    let sandbox = Sandbox::new();
    sandbox.link("g.fa.gz", "cpg/hg19_chr20/genome.fa.gz");
    let calls = intervals(&sandbox.ok("mendov cpg find g.fa.gz --save-model m.toml"));
    judge("hg19_chr20", &calls, [("consensus", 0.785), ("tissues", 0.742)]);
    let [truth, alu] = ["h3k4me3_consensus", "alu"].map(|name| bed(&format!("cpg/hg19_chr20/{name}.bed")));
    let alu_share = |calls: &Intervals| {
        calls.iter().filter(|call| 2 * shared_bases(call, &alu) >= call.2 - call.1).count() as f64
            / calls.len() as f64
    };
    report("calls that are half Alu", alu_share(&calls), 0.0..=0.02);

    // Published programs reach 0.49 with 27% Alu, and 0.66 with 5%.
    for (rule, expected_f1, expected_alu) in [("ucsc", 0.49, 0.27), ("takai-jones", 0.66, 0.05)] {
        let calls = intervals(&sandbox.ok(&format!("mendov cpg find g.fa.gz --rule {rule}")));
        report(&format!("{rule}: island F1"), f1(&calls, &truth), expected_f1 - 0.02..=expected_f1 + 0.02);
        report(&format!("{rule}: half Alu"), alu_share(&calls), expected_alu - 0.01..=expected_alu + 0.01);
    }

    let letters = letters_of(&data("cpg/hg19_chr20/genome.fa.gz"));
    sandbox.write("reverse.fa", fasta("chr20", &reverse_complement(&letters)));
    let reverse = intervals(&sandbox.ok("mendov cpg find reverse.fa -m m.toml"));
    let mirrored = |call: &&Interval| {
        reverse.iter().any(|other| {
            (call.1 + other.2).abs_diff(letters.len()).max((call.2 + other.1).abs_diff(letters.len())) <= 20
        })
    };
    report(
        "mirrored within 20 bp",
        calls.iter().filter(mirrored).count() as f64 / calls.len() as f64,
        0.99..=1.0,
    );
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn other_vertebrates() {
    let sandbox = Sandbox::new();
    let calls = |path, options| {
        sandbox.link("g.fa.gz", path);
        intervals(&sandbox.ok(&format!("mendov cpg find g.fa.gz {options}")))
    };
    let [found, long] =
        long_found(&bed("cpg/mouse/ucsc_cpgIslandExt.bed"), &calls("cpg/mouse/genome.fa.gz", ""));
    report("mouse: UCSC's long islands found", found / long, 1.0..=1.0);
    let [chicken, zebrafish] = ["cpg/chicken.fa.gz", "cpg/zebrafish.fa.gz"]
        .map(|path| long_found(&calls(path, "--rule ucsc"), &calls(path, "")));
    report(
        "chicken and zebrafish: the rule's long islands found",
        (chicken[0] + zebrafish[0]) / (chicken[1] + zebrafish[1]),
        0.93..=1.0,
    );
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn human_chr19() {
    let sandbox = Sandbox::new();
    sandbox.link("g.fa.gz", "cpg/hg38_chr19/genome.fa.gz");
    let calls = intervals(&sandbox.ok("mendov cpg find g.fa.gz"));
    judge("hg38_chr19", &calls, [("brain", 0.75), ("tissues", 0.73)]);
    // Its tandem arrays are candidates of 20 and 36 kb.
    assert!(calls.iter().all(|call| call.2 - call.1 < 10_000));
}

/// The letters of every record of a file, end to end.
fn all_letters(sandbox: &Sandbox, path: &str) -> String {
    sandbox.link("all.fa.gz", &format!("cpg/{path}.fa.gz"));
    sandbox.ok("gzip -dc all.fa.gz | grep -v '>' | tr -d '\\n'")
}

fn calls_of_case(sandbox: &Sandbox, name: &str) -> (Vec<Interval>, String) {
    sandbox.link("case.fa.gz", &format!("cpg/cases/{name}.fa.gz"));
    let (calls, summary) = sandbox.both("mendov cpg find case.fa.gz");
    (intervals(&calls), summary)
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn a_mixed_assembly_has_only_its_hosts_islands() {
    let sandbox = Sandbox::new();
    let (calls, summary) = calls_of_case(&sandbox, "mixed_assembly");
    let host = sandbox.ok("gzip -dc case.fa.gz | awk '/>/ { records++ } records == 1' | mendov cpg find -");
    assert!(calls == intervals(&host) && calls.len() == 17);
    assert!(summary.contains("4 records: hsv1, mtuberculosis_1000001_1100000, lambda, human_rdna"));
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn undepleted_genomes_whole_and_in_pieces() {
    let sandbox = Sandbox::new();
    let genomes = [
        "cases/bacterial_fragments",
        "cases/lambda_30kb",
        "other/kshv",
        "other/human_mito",
        "cases/human_rdna",
        "cases/worm_fragments",
        "other/honeybee",
        "other/rice",
    ];
    // Herpes simplex is the hardest, with an island's GC share throughout.
    sandbox.link("mixed.fa.gz", "cpg/cases/mixed_assembly.fa.gz");
    let herpes = sandbox.ok("gzip -dc mixed.fa.gz | awk '/>/ { keep = /hsv1/; next } keep' | tr -d '\\n'");
    let genomes = genomes.map(|genome| (genome, all_letters(&sandbox, genome), 0.35));
    for (genome, letters, most_of_shortest) in genomes.into_iter().chain([("hsv1", herpes, 0.55)]) {
        let cuttings = [
            (letters.len(), 0.0),
            (100_000, 0.02),
            (20_000, 0.05),
            (5000, 0.05),
            (2000, 0.15),
            (1000, most_of_shortest),
        ];
        for (size, most) in cuttings {
            let piece = |(i, piece)| fasta(&format!("r{i}"), str::from_utf8(piece).unwrap());
            sandbox.write("g.fa", letters.as_bytes().chunks(size).enumerate().map(piece).collect::<String>());
            let calls = intervals(&sandbox.ok("mendov cpg find g.fa"));
            let called: usize = calls.iter().map(|call| call.2 - call.1).sum();
            report(
                &format!("{genome} in {size}: share called"),
                called as f64 / letters.len() as f64,
                0.0..=most,
            );
        }
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn tandem_arrays_are_not_called() {
    let sandbox = Sandbox::new();
    assert_eq!(calls_of_case(&sandbox, "t2t_repeat_array").0, []);
    let (calls, _) = calls_of_case(&sandbox, "chr19_tandem_array");
    assert!(calls.iter().all(|call| call.2 <= 58_641 || call.1 >= 94_532));
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn promoters_and_masked_assemblies_keep_their_islands() {
    let sandbox = Sandbox::new();
    sandbox.link("masked.fa.gz", "cpg/cases/mouse_hard_masked.fa.gz");
    assert_eq!(sandbox.ok("mendov cpg find masked.fa.gz --min-confidence 0.1").lines().count(), 15);
    let (first, _) = calls_of_case(&sandbox, "zebrafish_promoters");
    sandbox.link("more.fa.gz", "cpg/other/zebrafish_promoters.fa.gz");
    let more = sandbox.ok("(gzip -dc more.fa.gz; printf '>last\\nACGT\\n') | mendov cpg find -");
    assert!(first.len() >= 110 && intervals(&more).starts_with(&first));

    let letters = letters_of(&data("cpg/hg19_chr20/genome.fa.gz"));
    sandbox.link("g.fa.gz", "cpg/hg19_chr20/genome.fa.gz");
    let islands = intervals(&sandbox.ok("mendov cpg find g.fa.gz"));
    for flank in [0, 1000] {
        let record =
            |(_, start, end): &Interval| fasta(&format!("i{start}"), &letters[start - flank..end + flank]);
        sandbox.write("p.fa", islands.iter().map(record).collect::<String>());
        let kept: f64 = sandbox.ok("mendov cpg find p.fa | cut -f1 | uniq | wc -l").trim().parse().unwrap();
        report(
            &format!("islands found again with flanks of {flank}"),
            kept / islands.len() as f64,
            0.95..=1.0,
        );
    }
}
