//! Sex chromosomes under any name, and autosomes that only look like them.

use mendov::prob::random::stream;
use rand::Rng;

use crate::genotypes::{tallies, vcf};
use crate::sandbox::{Sandbox, bgzf, column, rows};

/// Runs of calls, such as `25 0/0, 50 0/1`.
fn calls(runs: &str) -> String {
    let run = |(count, call): (&str, &str)| format!(" {call}").repeat(count.parse().unwrap());
    runs.split(", ").map(|text| run(text.split_once(' ').unwrap())).collect()
}

const TWO: &str = "25 0/0, 50 0/1, 25 1/1";
const ONE: &str = "50 0/0, 50 1/1";
const NONE: &str = "100 ./.";

/// A sandbox whose `sex.tsv` lists this many females and then as many males.
fn with_sexes(each: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let people: String = (0..2 * each).map(|i| format!("s{i}\t{}\n", ["F", "M"][i / each])).collect();
    sandbox.write("sex.tsv", format!("id\tsex\n{people}"));
    sandbox
}

fn site(chrom: &str, position: u64, females: &str, males: &str) -> String {
    format!("{chrom} {position} G{}{}", calls(females), calls(males))
}

fn file(header: &str, sites: &[String]) -> String {
    vcf(&sites.iter().map(String::as_str).collect::<Vec<_>>()).replace("#CHROM", &format!("{header}#CHROM"))
}

/// The same sites as `a.bed`, `a.bim` and `a.fam`.
fn write_plink(sandbox: &Sandbox, sites: &[String], people: usize) {
    let (mut bed, mut bim) = (b"l\x1b\x01".to_vec(), String::new());
    for site in sites {
        let cells: Vec<&str> = site.split(' ').collect();
        bim += &format!("{} . 0 {} G A\n", cells[0], cells[1]);
        let code = |call: &&str| [3, 2, 0][call.matches('1').count()];
        bed.extend(
            cells[3..].chunks(4).map(|four| four.iter().map(code).rfold(0, |byte, code| byte << 2 | code)),
        );
    }
    sandbox.write("a.bed", bed);
    sandbox.write("a.bim", bim);
    sandbox.write("a.fam", (0..people).map(|i| format!("f s{i} 0 0 0 -9\n")).collect::<String>());
}

fn tests(table: &str) -> Vec<&str> {
    rows(table)[1..].iter().map(|row| row[13]).collect()
}

#[test]
fn one_site_is_judged_by_its_name_or_its_calls() {
    let sandbox = with_sexes(100);
    let (x, z, y) =
        ("200 0 25 50 25 x_exact 50 50", "200 0 25 50 25 z_exact 50 50", "100 100 0 0 0 none 50 50");
    for (chrom, females, males, expected) in [
        ("0X", TWO, ONE, x),
        ("23", TWO, ONE, x),
        ("CM000685.2", TWO, ONE, x),
        ("scaffold_7", TWO, ONE, x),
        ("scaffold_7", TWO, "50 0, 50 1", x),
        ("scaffold_7", TWO, "50 0/., 50 1/.", x),
        ("scaffold_7", TWO, NONE, "100 100 25 50 25 exact 0 0"),
        ("chrZ", ONE, TWO, z),
        ("scaffold_7", ONE, TWO, z),
        ("scaffold_7", NONE, ONE, y),
        ("scaffold_7", ONE, NONE, y),
        ("W", ONE, ONE, y),
        ("23", TWO, TWO, "200 0 50 100 50 exact 0 0"),
        // Inbred lines, and sexes from two populations.
        ("23", ONE, ONE, "200 0 100 0 100 exact 0 0"),
        ("23", TWO, "100 0/0", "200 0 125 50 25 exact 0 0"),
    ] {
        sandbox.write("a.vcf", file("", &[site(chrom, 50_000_000, females, males)]));
        let table = sandbox.ok("mendov pop hwe a.vcf --samples sex.tsv");
        assert_eq!(tallies(&table), [expected], "{chrom}: {females} and {males}");
        assert!(![x, z].contains(&expected) || column(&table, "p") == [1.0]);
    }
    sandbox.write("a.vcf", file("", &[site("scaffold_7", 5, ONE, TWO)]));
    let (table, notes) = sandbox.both("mendov pop haplotypes a.vcf --samples sex.tsv");
    assert!(column(&table, "copies") == [150.0, 150.0] && notes.contains("(scaffold_7) counted as Z-linked"));
}

#[test]
fn the_header_and_the_neighbours_have_their_say() {
    let sandbox = with_sexes(100);
    let run = |header: &str, sites: &[String], flags: &str| {
        sandbox.write("a.vcf", file(header, sites));
        tests(&sandbox.ok(&format!("mendov pop hwe a.vcf {flags}"))).join(" ")
    };
    let (sexes, stray) = ("--samples sex.tsv", "1 0/1, 49 0/0, 50 1/1");
    let human = "##contig=<ID=23,length=155270560>\n";
    assert_eq!(
        run(human, &[site("23", 70_000, TWO, TWO), site("23", 5_000_000, TWO, ONE)], ""),
        "exact sex_unknown"
    );
    assert_eq!(
        run("##contig=<ID=X,length=169476592>\n", &[site("X", 155_000_000, TWO, stray)], sexes),
        "x_exact"
    );
    assert_eq!(run("", &[site("X", 155_000_000, TWO, stray)], sexes), "par_unknown");
    let yeast = "##contig=<ID=chrIX,length=439888>\n##contig=<ID=chrX,length=745751>\n";
    assert_eq!(run(yeast, &[site("chrX", 5, TWO, TWO)], ""), "exact");
    // One odd site changes nothing, wherever it lies.
    for odd in 0..3 {
        let sites = [0, 1, 2].map(|i| site("23", i + 1, TWO, if i == odd { ONE } else { TWO }));
        assert_eq!(run("", &sites, sexes), "exact exact exact");
    }
    // PLINK's codes for X and Y are autosomes of the zebrafish.
    let fish = [site("23", 5, TWO, TWO), site("24", 5, TWO, TWO)];
    assert_eq!(run("##source=PLINKv1.90\n", &fish, sexes), "exact exact");
    let human = [site("23", 5_000_000, TWO, ONE), site("24", 5, "100 0/0", ONE)];
    assert_eq!(run("##source=PLINKv1.90\n", &human, sexes), "x_exact none");
}

#[test]
fn long_chromosomes_are_cut_at_the_boundary_whatever_the_threads() {
    for (each, shared) in [(40, 1500), (6, 0)] {
        let (sandbox, mut rng) = (with_sexes(each), stream(1, 0));
        let (mut sites, mut expected) = (Vec::new(), Vec::new());
        for (chrom, position) in
            ["LG1", "LG2", "LG3"].into_iter().flat_map(|chrom| (1..4000).map(move |at| (chrom, at)))
        {
            let (is_x, frequency) = (chrom == "LG2" && position > shared, 0.5 * rng.random::<f64>().powi(3));
            let mut row = format!("{chrom} {position} G");
            for person in 0..2 * each {
                let [a, b] = [(); 2].map(|()| u8::from(rng.random_bool(frequency)));
                let is_single = is_x && person >= each && !rng.random_bool(0.02);
                row += &format!(" {a}/{}", if is_single { a } else { b });
            }
            sites.push(row);
            expected.push(if is_x { "x_exact" } else { "exact" });
        }
        let text = file("", &sites);
        sandbox.write("a.vcf", &text);
        sandbox.write("a.vcf.gz", bgzf(text.as_bytes()).concat());
        let table =
            sandbox.ok("mendov pop hwe a.vcf --samples sex.tsv --threads 1 --min-p 0 --passing all.vcf");
        let wrong = tests(&table).iter().zip(&expected).filter(|(found, right)| found != right).count();
        assert!(wrong <= shared / 100 && sandbox.read("all.vcf") == text, "{wrong} sites of {each} a sex");
        write_plink(&sandbox, &sites, 2 * each);
        for input in ["a.bed --threads 2", "a.vcf.gz --threads 5", "- --threads 3 < a.vcf"] {
            assert!(sandbox.ok(&format!("mendov pop hwe --samples sex.tsv {input}")) == table, "{input}");
        }
    }
}
