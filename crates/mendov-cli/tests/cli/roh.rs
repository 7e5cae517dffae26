//! `pop roh`, and several genotype files as one cohort.

use std::ops::Range;

use crate::sandbox::{Sandbox, column, in_repository, rows};

const PEOPLE: usize = 70;
const SPACING: u64 = 5000;

/// Seeded, and uniform from 0 to 1.
fn uniform(site: u64, draw: usize) -> f64 {
    let mut x = (site << 20 | draw as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((x ^ x >> 31) >> 11) as f64 / (1_u64 << 53) as f64
}

fn header() -> String {
    let names: String = (0..PEOPLE).map(|person| format!("\tp{person}")).collect();
    format!("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT{names}\n")
}

/// Independent sites within some megabases. `call` gets a person, the megabase and two drawn alleles.
fn sites(chrom: &str, megabases: Range<u64>, call: impl Fn(usize, u64, [u8; 2]) -> String) -> String {
    let row = |position: u64| {
        let frequency = 0.1 + 0.8 * uniform(position, 1000);
        let allele = |draw| u8::from(uniform(position, draw) < frequency);
        let cell = |person| call(person, position / 1_000_000, [allele(2 * person), allele(2 * person + 1)]);
        let cells: Vec<_> = (0..PEOPLE).map(cell).collect();
        format!("{chrom}\t{position}\t.\tA\tC,G\t.\t.\tDP=9;AF={frequency:.3},0\tGT\t{}\n", cells.join("\t"))
    };
    (megabases.start * 1_000_000 + 1..megabases.end * 1_000_000).step_by(SPACING as usize).map(row).collect()
}

/// p1 has a run from 2 to 6 Mb, and p66 from 7 Mb on.
fn planted(person: usize, megabase: u64, [a, b]: [u8; 2]) -> String {
    let is_inside = matches!((person, megabase), (1, 2..6) | (66, 7..));
    format!("{a}/{}", if is_inside { a } else { b })
}

fn with_cohort(rows: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.vcf", header() + rows);
    sandbox
}

/// Each run as `sample chrom start-end`, in megabases to one decimal place.
fn runs(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let table = sandbox.ok(&format!("mendov pop roh {arguments}"));
    let megabases = |cell: &str| (cell.parse::<f64>().unwrap() / 1e5).round() / 10.0;
    let show = |row: &Vec<&str>| format!("{} {} {}-{}", row[0], row[1], megabases(row[2]), megabases(row[3]));
    rows(&table)[1..].iter().map(show).collect()
}

#[test]
fn planted_runs_are_found_and_add_up_to_the_inbreeding() {
    let sandbox = with_cohort(&sites("1", 0..10, planted));
    for source in ["", "--frequency-field AF"] {
        assert_eq!(runs(&sandbox, &format!("a.vcf {source}")), ["p1 1 2-6", "p66 1 7-10"]);
    }
    let table = sandbox.ok("mendov pop roh a.vcf --inbreeding f.tsv --plot a.svg");
    assert!(table.starts_with("sample\tchrom\tstart\tend\tlength\tsites\tconfidence\n"));
    let [start, end, length, count] = ["start", "end", "length", "sites"].map(|name| column(&table, name)[0]);
    assert_eq!(length, end - start);
    assert_eq!(count, (end / SPACING as f64).ceil() - (start / SPACING as f64).ceil());
    assert!(column(&table, "confidence").iter().all(|confidence| (0.95..=1.0).contains(confidence)));
    let shares = sandbox.read("f.tsv");
    assert_eq!(column(&shares, "covered"), [9_995_001.0; PEOPLE]);
    assert!((column(&shares, "f_roh")[1] - length / 9_995_001.0).abs() < 1e-5);
    assert!(sandbox.read("a.svg").contains(">p66<"));
    assert_eq!(runs(&sandbox, "a.vcf --min-length 3.5e6"), ["p1 1 2-6"]);
    assert_eq!(runs(&sandbox, "a.vcf --region 1:1-4000000"), ["p1 1 2-4"]);
    let bed = sandbox.ok("mendov pop roh a.vcf -o a.bed; cut -f 1-4 a.bed | head -1");
    assert_eq!(bed, format!("1\t{start}\t{end}\tp1\n"));
}

#[test]
fn no_run_crosses_a_gap_in_the_sites_or_in_a_persons_calls() {
    let sandbox = with_cohort(&(sites("1", 0..3, planted) + &sites("1", 5..10, planted)));
    // Beside a gap, a short stretch that is homozygous by chance may be the end of a run.
    let found = runs(&sandbox, "a.vcf --min-length 2e5 --inbreeding f.tsv");
    assert_eq!(found, ["p1 1 2-3", "p1 1 5-6", "p66 1 7-10"]);
    assert_eq!(column(&sandbox.read("f.tsv"), "covered")[0], 7_990_002.0);
    let shares = column(&sandbox.ok("mendov pop roh a.vcf --inbreeding - -o /dev/null"), "f_roh");
    assert!(shares.iter().sum::<f64>() - shares[1] - shares[66] < 0.001 * PEOPLE as f64);
    // If runs may cross the gap, such a stretch also reaches half-way into it.
    assert_eq!(runs(&sandbox, "a.vcf --min-length 1.5e6 --max-gap 3e6"), ["p1 1 2-6", "p66 1 7-10"]);
    for missing in ["./.", "0/.", "1", "0/1/1"] {
        let call = |person, megabase, alleles| match (person, megabase) {
            (1, 3..5) | (2, _) => missing.into(),
            _ => planted(person, megabase, alleles),
        };
        let sandbox = with_cohort(&sites("1", 0..7, call));
        assert_eq!(runs(&sandbox, "a.vcf --inbreeding f.tsv"), ["p1 1 2-3", "p1 1 5-6"], "{missing}");
        let shares = sandbox.read("f.tsv");
        assert!((column(&shares, "f_roh")[1] - 0.4).abs() < 0.02 && column(&shares, "f_roh")[2].is_nan());
    }
}

#[test]
fn further_alleles_and_repeated_or_monomorphic_sites_count_as_they_should() {
    let plain = sites("1", 0..10, planted);
    let sandbox = with_cohort(&plain);
    let expected = sandbox.ok("mendov pop roh a.vcf");
    let second =
        sites("1", 0..10, |person, megabase, alleles| planted(person, megabase, alleles.map(|a| 2 * a)));
    sandbox.write("b.vcf", header() + &second);
    assert_eq!(sandbox.ok("mendov pop roh b.vcf"), expected);
    let both =
        sites("1", 0..10, |person, megabase, alleles| planted(person, megabase, alleles.map(|a| a + 1)));
    let constant = sites("1", 0..10, |_, _, _| "0/0".into());
    let mixed = both.lines().zip(constant.lines()).map(|(a, b)| format!("{a}\n{b}\n{a}\n"));
    sandbox.write("c.vcf", header() + &mixed.collect::<String>());
    assert_eq!(runs(&sandbox, "c.vcf --min-length 2e5"), ["p1 1 2-6", "p66 1 7-10"]);
}

#[test]
fn only_females_are_searched_on_x_and_it_is_no_part_of_the_inbreeding() {
    let is_male = |person: usize| person.is_multiple_of(2);
    let on_x = |person, megabase, [a, b]: [u8; 2]| {
        planted(person, megabase, [a, if is_male(person) { a } else { b }])
    };
    let haploid = |_, _, [a, _]: [u8; 2]| format!("{a}/{a}");
    let all = [
        sites("1", 0..10, planted),
        sites("X", 3..10, on_x),
        sites("Y", 3..6, haploid),
        sites("MT", 0..1, haploid),
    ];
    let sandbox = with_cohort(&all.concat());
    let row = |person| format!("p{person},{},p9\n", if is_male(person) { "M" } else { "F" });
    sandbox.write("sexes.csv", "id,sex,father\n".to_owned() + &(0..PEOPLE).map(row).collect::<String>());
    let found = runs(&sandbox, "a.vcf --samples sexes.csv --inbreeding f.tsv");
    assert_eq!(found, ["p1 1 2-6", "p1 X 3-6", "p66 1 7-10"]);
    assert_eq!(sandbox.ok("mendov pop roh a.vcf --inbreeding - -o /dev/null"), sandbox.read("f.tsv"));
    let (table, warnings) = sandbox.both("mendov pop roh a.vcf");
    assert!(!table.contains('X') && warnings.contains("unknown sex"), "{warnings}");
    sandbox.ok("sed s/^X/23/ a.vcf > numbered.vcf");
    sandbox.fails("mendov pop roh numbered.vcf", 1, "as they fill X in males");
    sandbox.fails("mendov pop roh numbered.vcf --keep p0 --frequency-field AF", 1, "as they fill X in males");
    for remedy in ["--samples sexes.csv", "--autosomes 22"] {
        let shares = sandbox.ok(&format!("mendov pop roh numbered.vcf {remedy} --inbreeding - -o /dev/null"));
        assert_eq!(shares, sandbox.read("f.tsv"), "{remedy}");
    }
    assert!(runs(&sandbox, "numbered.vcf --autosomes 23").contains(&"p0 23 3-10".into()));
}

#[test]
fn each_group_is_judged_by_its_own_frequencies() {
    // From 7 Mb on, every third person belongs to a population without variation.
    let call = |person: usize, megabase, alleles| match (person % 3, megabase) {
        (2, 7..) => "0/0".into(),
        _ => planted(person, megabase, alleles),
    };
    let sandbox = with_cohort(&sites("1", 0..10, call));
    let row = |person: usize| format!("p{person}\t{}\n", if person % 3 == 2 { "isle" } else { "main" });
    sandbox.write("groups.tsv", "id\tpop\n".to_owned() + &(0..PEOPLE).map(row).collect::<String>());
    assert_eq!(runs(&sandbox, "a.vcf").len(), 2 + PEOPLE / 3);
    assert_eq!(runs(&sandbox, "a.vcf --samples groups.tsv --by pop"), ["p1 1 2-6", "p66 1 7-10"]);
}

#[test]
fn a_group_has_the_runs_that_it_has_alone() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "zcat {:?} > all.vcf; grep ^#CHROM all.vcf | cut -f 10- | tr '\t' '\n' > ids
         awk 'BEGIN {{ print \"id pop\" }} {{ print $1, (NR % 9 ? NR % 2 : 2) }}' ids > groups.txt",
        in_repository("examples/europeans.vcf.gz")
    ));
    let alone = "for pop in 0 1 2; do grep \" $pop$\" groups.txt | cut -d ' ' -f 1 > kept.txt
                 mendov pop roh all.vcf --keep kept.txt; done | sort -u";
    assert_eq!(sandbox.ok("mendov pop roh all.vcf --samples groups.txt --by pop | sort"), sandbox.ok(alone));
}

#[test]
fn a_single_person_needs_no_frequencies() {
    let sandbox = with_cohort(&sites("1", 0..10, planted));
    sandbox.ok("cut -f 1-9,11 a.vcf | grep -v 0/0 > one.vcf");
    for source in ["one.vcf", "a.vcf --keep p1", "one.vcf --frequency-field AF"] {
        assert_eq!(runs(&sandbox, source), ["p1 1 2-6"], "{source}");
    }
    assert!(sandbox.both("mendov pop roh one.vcf").1.contains("under 20 samples"));
}

#[test]
fn maps_in_every_layout_agree_and_a_cold_region_needs_a_longer_run() {
    let sandbox = with_cohort(&sites("1", 0..10, planted));
    sandbox.write("hapmap.txt", "Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\nchr1\t1\t2\t0\nchr1\t6500000\t0\t13\nchr1\t10000000\t0\t13\n");
    sandbox.write(
        "impute_chr1.txt",
        "position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n1 2 0\n6500000 0 13\n10000000 0 13\n",
    );
    sandbox.write("shapeit.gmap", "pos\tchr\tcM\n1\t1\t0\n6500000\t1\t13\n10000000\t1\t13\n");
    sandbox.write("plink.map", "1 . 0 1\n1 . 13 10000000\n1 . 13 6500000\n");
    sandbox.write(
        "decode.txt",
        "Chr Begin End cMperMb cM\nchr1 0 1 0 0\nchr1 1 6500000 2 13\nchr1 6500000 10000000 0 13\n",
    );
    let with = |map: &str| sandbox.ok(&format!("mendov pop roh a.vcf --ld-length 1e5 --map {map}"));
    for map in ["impute_chr1.txt", "shapeit.gmap", "plink.map", "decode.txt"] {
        assert_eq!(with(map), with("hapmap.txt"), "{map}");
    }
    assert_eq!(runs(&sandbox, "a.vcf --ld-length 1e5").len(), 2);
    assert_eq!(runs(&sandbox, "a.vcf --ld-length 1e5 --map plink.map"), ["p1 1 2-6"]);
    sandbox.fails("mendov pop roh a.vcf --map hapmap.txt --map plink.map", 1, "has a map already");
    for (map, message) in [
        ("chr pos cM\n1 5 2\n1 9 1\n", "line 3: the map falls"),
        ("1 . 0 1\n1 . 0.13 10000000\n", "may be in morgans"),
        ("1 . 0 5\n1 . 0 9\n", "do not rise"),
        ("chr pos cM\n2 5 0\n2 9 1\n", "has nothing for"),
        ("chr pos cM\n1 20000000 0\n1 30000000 9\n", "has nothing for"),
        ("chr pos cM\n1 5 0\n1 9 x\n", "line 3"),
        ("1 5 0.1 0.2\n1 9 0.1 0.4\n", "no position in bases"),
        ("a b\n1 2\n", "no genetic map"),
    ] {
        sandbox.write("bad.txt", map);
        sandbox.fails("mendov pop roh a.vcf --map bad.txt -o a.tsv", 1, message);
    }
}

#[test]
fn sites_that_say_the_same_do_not_make_a_run() {
    // p1 is homozygous at 25 sites. Where they are linked, everybody has one call at all.
    let rows = |is_linked: bool| {
        let call = |person: usize, megabase, alleles: [u8; 2]| match (megabase, is_linked) {
            (2, true) => ["0/1", "0/0", "0/1", "1/1"][person % 4].into(),
            (2, false) if person == 1 => format!("{0}/{0}", alleles[0]),
            _ => format!("{}/{}", alleles[0], alleles[1]),
        };
        let all = sites("1", 1..4, call);
        all.split_inclusive('\n').take(225).chain(all.split_inclusive('\n').skip(400)).collect::<String>()
    };
    let has_run =
        |is_linked| runs(&with_cohort(&rows(is_linked)), "a.vcf").iter().any(|run| run.starts_with("p1 "));
    assert!(has_run(false) && !has_run(true));
}

#[test]
fn an_unsorted_file_is_an_error_with_its_line() {
    let sorted = sites("1", 0..10, planted);
    let sandbox = with_cohort(&sorted);
    for swapped in [0, 700, 1998] {
        let mut lines: Vec<_> = sorted.split_inclusive('\n').collect();
        lines.swap(swapped, swapped + 1);
        sandbox.write("b.vcf", header() + &lines.concat());
        sandbox.fails(
            "mendov pop roh b.vcf -o a.tsv",
            1,
            &format!("b.vcf, line {}: the sites are not sorted", swapped + 4),
        );
    }
    sandbox.write("b.vcf", header() + &sites("2", 0..1, planted) + &sites("1", 11..12, planted));
    sandbox.fails(
        "mendov pop roh a.vcf b.vcf",
        1,
        "b.vcf, line 203: the sites are not sorted: chromosome 1 comes again",
    );
    sandbox.write("copy.vcf", header() + &sorted);
    sandbox.fails("mendov pop roh a.vcf copy.vcf", 1, "in order and without overlap");
    sandbox.write("c.fam", "f a 0 0 1 -9\n");
    sandbox.write("c.bim", "1 a 0 9 A C\n1 b 0 5 A C\n");
    sandbox.write("c.bed", b"l\x1b\x01\x02\x02");
    sandbox.fails("mendov pop roh c.bed", 1, "c.bim, line 2: the sites are not sorted");
}

#[test]
fn a_search_with_nothing_to_go_on_is_refused() {
    let sandbox = with_cohort(&sites("1", 0..1, planted));
    sandbox.write("table.csv", "id,A.1,A.2\np,a,b\nq,a,a\n");
    sandbox.fails("mendov pop roh table.csv", 1, "no positions");
    sandbox.fails("mendov pop roh table.csv --frequency-field AF", 2, "needs VCF or BCF");
    sandbox.fails("mendov pop roh a.vcf --frequency-field MAF", 1, "no site has an INFO field 'MAF'");
    sandbox.fails("mendov pop roh a.vcf --frequency-field DP", 1, "line 3: --frequency-field holds '9'");
    sandbox.fails("mendov pop roh a.vcf --region chr1", 1, "no site lies in --region");
    sandbox.fails("cut -f 1-8 a.vcf | mendov pop roh -", 1, "no samples");
}

#[test]
fn a_file_for_each_chromosome_gives_what_one_file_does() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "zcat {:?} > all.vcf; grep -v ^22 all.vcf > a,1.vcf; grep -v ^21 all.vcf > b.vcf
         awk -v OFS='\t' '!/^##/ {{ kept = $10; $10 = $NF; $NF = kept }} 1' b.vcf > turned.vcf
         cut -f 1-20 b.vcf > fewer.vcf",
        in_repository("examples/europeans.vcf.gz")
    ));
    let sorted = |files: &str| sandbox.ok(&format!("mendov pop roh {files} | sort"));
    assert_eq!(sorted("turned.vcf a,1.vcf"), sorted("all.vcf"));
    for verb in ["roh", "hwe", "haplotypes --region 22:16000000-16300000"] {
        let whole = sandbox.ok(&format!("mendov pop {verb} all.vcf"));
        for later in ["b.vcf", "turned.vcf"] {
            assert_eq!(sandbox.ok(&format!("mendov pop {verb} a,1.vcf {later}")), whole, "{verb} {later}");
        }
        sandbox.fails(&format!("mendov pop {verb} a,1.vcf fewer.vcf"), 1, "of a,1.vcf is not in this file");
        sandbox.fails(&format!("mendov pop {verb} fewer.vcf a,1.vcf"), 1, "is not in fewer.vcf");
        sandbox.fails(&format!("mendov pop {verb} b.vcf b.vcf"), 2, "given twice");
    }
    sandbox.ok("sed -i /ID=22/d a,1.vcf; mendov pop hwe a,1.vcf b.vcf --min-p 0 --passing kept.vcf
                diff <(sort kept.vcf) <(sort all.vcf)");
    sandbox.fails("mendov pop hwe a,1.vcf turned.vcf --passing other.vcf", 2, "in one order");
}
