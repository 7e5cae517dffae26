//! Known counts, written in each format by its own rules, must come back.

use mendov_io::{Input, Result};
use mendov_seq::methylation::{Methylome, Site};
use proptest::prelude::*;

/// The C's position, and the methylated and unmethylated reads of each strand.
type Cpg = (u32, [[u32; 2]; 2]);

/// The rows of one cytosine, from its 0-based position, its strand, and its two counts.
type Writer = fn(u32, char, u32, u32) -> String;

fn percent(methylated: u32, unmethylated: u32) -> f64 {
    100.0 * f64::from(methylated) / f64::from((methylated + unmethylated).max(1))
}

fn modkit_row(name: &str, at: u32, strand: char, [own, other, plain]: [u32; 3]) -> String {
    let (end, reads, level) = (at + 1, own + other + plain, percent(own, other + plain));
    format!(
        "c\t{at}\t{end}\t{name}\t{reads}\t{strand}\t{at}\t{end}\t255,0,0\t{reads} {level:.2} {own} {plain} {other} 1 2 0 0\n"
    )
}

const WRITERS: [Writer; 8] = [
    |at, strand, m, u| {
        modkit_row("h", at, strand, [m / 3, m - m / 3, u])
            + &modkit_row("m", at, strand, [m - m / 3, m / 3, u])
    },
    |at, strand, m, u| {
        modkit_row("m,CG,0", at, strand, [m, 0, u]) + &modkit_row("m,CH,0", at + 2, '+', [1, 0, 9])
    },
    |at, strand, m, u| {
        format!(
            "c\t{at}\t{0}\t.\t0\t{strand}\t{at}\t{0}\t0,255,0\t{1}\t{2:.0}\n",
            at + 1,
            m + u,
            percent(m, u)
        )
    },
    |at, _, m, u| format!("c\t{0}\t{0}\t{1}\t{m}\t{u}\r\n", at + 1, percent(m, u)),
    |at, _, m, u| format!("c\t{at}\t{}\t{}\t{m}\t{u}\n", at + 1, percent(m, u).floor()),
    |at, strand, m, u| {
        format!("c\t{}\t{strand}\t{m}\t{u}\tCG\tCGA\nc\t{}\t+\t0\t7\tCHH\tCAT\n", at + 1, at + 3)
    },
    |at, strand, m, u| {
        format!("c {at} {strand} CpG {:.6} {}\nc {} + CpGx 0 5\n", percent(m, u) / 100.0, m + u, at + 2)
    },
    |at, strand, m, u| format!("\"c\";{};\"{strand}\";{m};{u};\"CG\";\"CGA\"\n", at + 1),
];

fn write(cpgs: &[Cpg], writer: Writer) -> String {
    let rows = |&(at, [plus, minus]): &Cpg| {
        writer(at, '+', plus[0], plus[1]) + &writer(at + 1, '-', minus[0], minus[1])
    };
    cpgs.iter().map(rows).collect()
}

fn pooled(texts: &[&str]) -> Result<Methylome> {
    let mut methylome = Methylome::default();
    texts.iter().try_for_each(|text| methylome.pool(Input::from_bytes("counts", *text)?))?;
    Ok(methylome)
}

fn sites(texts: &[&str]) -> Vec<(u32, u16, u16)> {
    let methylome = pooled(texts).unwrap();
    let all = methylome.chromosomes().iter().flat_map(|chromosome| &chromosome.sites);
    all.map(|&Site { position, methylated, reads }| (position, methylated, reads)).collect()
}

fn cpgs() -> impl Strategy<Value = Vec<Cpg>> {
    prop::collection::vec((2..40u32, [[0..20u32, 1..20], [0..20, 0..20]]), 1..400).prop_map(|mut cpgs| {
        (1..cpgs.len()).for_each(|index| cpgs[index].0 += cpgs[index - 1].0);
        cpgs
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_format_gives_the_sums_of_the_strands_and_replicates_add_up(cpgs in cpgs()) {
        let sum = |&(at, [[a, b], [c, d]]): &Cpg| (at, (a + c) as u16, (a + b + c + d) as u16);
        let expected: Vec<_> = cpgs.iter().map(sum).collect();
        let (even, odd): (Vec<Cpg>, Vec<Cpg>) = cpgs.iter().partition(|cpg| cpg.0 % 2 == 0);
        for (index, writer) in WRITERS.into_iter().enumerate() {
            let whole = write(&cpgs, writer);
            prop_assert_eq!(&sites(&[&whole]), &expected, "format {}", index);
            let parts = [write(&even, WRITERS[(index + 1) % 8]), whole, write(&odd, WRITERS[(index + 2) % 8])];
            let parts: Vec<&str> = parts.iter().map(String::as_str).filter(|part| !part.is_empty()).collect();
            let doubled: Vec<_> = expected.iter().map(|&(at, m, n)| (at, 2 * m, 2 * n)).collect();
            prop_assert_eq!(sites(&parts), doubled);
        }
    }
}

#[test]
fn merged_strands_titles_and_named_columns_are_read() {
    for text in [
        "c\t11\t12\t75.000000\t3\t1",
        "track type=\"bedGraph\" description=\"a CpG merged methylation levels\"\nc\t10\t12\t75\t3\t1\n",
        "Sample 7 of the liver\n\nchr start end percent M U\nc 11 11 75 3 1\n\n",
        "chrom,start,context,methylated,reads\nc,10,CpG,3,4\nc,15,CHH,0,9\n",
        "reads,chrom,methylated,start\n4,c,3,10\n",
        "chrom;start;methylated;reads\nc;10;3;4\nTotal;10;3;4\n",
        ",chr,pos,strand,context,level,n\n0,c,11,-,CpG,0.75,4\n",
        "c\t10\t11\tliver 7\t4\t+\t10\t11\t0,0,0\t4\t75\tCG\tCG\t9\nc\t20\t21\tliver 7\t4\t+\t20\t21\t0,0,0\t4\t0\tCA\tCA\t9\n",
        "c 10 11 C 4 . 10 11 0 4 75 3 1 0 0 0 0 0\nc 20 21 C 1 . 20 21 0 1 0 0 1 0 0 0 2 12\n",
        "c 10 + CpG 0.75 4\rc 20 + CpG 0 0\r",
    ] {
        assert_eq!(sites(&[text]), [(10, 3, 4)], "{text}");
    }
}

#[test]
fn replicates_may_differ_in_order_strand_and_depth() {
    let texts = ["a 11 11 100 2 0\nb 5 5 0 0 60000\n", "c 1 1 0 0 1\nb 5 5 100 20000 0\na 12 12 0 0 1\n"];
    assert_eq!(sites(&texts), [(10, 2, 3), (4, 16384, 65535), (0, 0, 1)]);
    let error = pooled(&["chr1 1 1 0 0 1\n", "1 1 1 0 0 1\n"]).unwrap_err().to_string();
    assert!(error.contains("'1' where an earlier file has 'chr1'"), "{error}");
}

#[test]
fn lines_are_counted_across_blocks() {
    let mut text: String = (1..=30_000).map(|row| format!("c\t{}\t+\tCpG\t0.5\t2\r\n", 9 * row)).collect();
    assert_eq!(pooled(&[&text]).unwrap().site_count(), 30_000);
    text += "c\t5\t+\tCpG\t0.5\t2";
    assert!(
        pooled(&[&text]).unwrap_err().to_string().starts_with("counts, line 30001: the sites are unsorted")
    );
}

#[test]
fn bad_files_are_refused_with_their_line() {
    let all_cytosines: String = (1..3000).map(|row| format!("c {0} {0} 0 0 5\n", row * 5 / 2)).collect();
    let percentages: String = (1..200).map(|row| format!("c {0} {0} 75 75 25\n", 9 * row)).collect();
    let one_strand: String = (1..3000).map(|row| format!("c {0} {0} 0 0 1\n", 5 * row + row % 2)).collect();
    for (text, expected) in [
        ("c 9 + CpG 1 1\nc 9 - CpG 1 1\nc 9 + CpG 1 1\n", "line 3: this site is repeated"),
        ("c x + 1 1 CG CGA\nc 9 + 1 1 CG CGA\n", "line 1: found 'c x +"),
        ("c 9 + CpG 1 1\nc 19 + GpC 1 1\n", "line 2: column 4 holds 'GpC'"),
        ("c 9 10 . 4 + 9 10 0 4 0.75\n", "line 1: column 11 holds '0.75'"),
        ("chrom start end methylated reads\nc 0 1000 3 4\n", "line 2: column 3 holds '1000'"),
        (&percentages, "line 100: every row down to here has exactly 100 reads"),
        (&one_strand, "too close to be CpG alone"),
        ("c 9 9 50 1 1\nc 5 5 50 1 1\n", "line 2: the sites are unsorted"),
        ("c 9 9 50 1 1\nd 5 5 50 1 1\nc 20 20 50 1 1\n", "line 3: the sites are unsorted: 'c' comes again"),
        ("# a\nc 9 + CpG 1 1\nc 9 + CpG 1 1\n", "line 3: this site is repeated"),
        ("c 9 + CpG 75 4\n", "line 1: column 5 holds '75', which is above 1"),
        ("c 9 9 33.3 33.3 66.7\n", "line 1: column 5 holds '33.3', which is no count"),
        ("c 9 9 75 3 4\n", "line 1: 75% does not fit 3 methylated reads of 7"),
        (
            "c 9 10 m 4 + 9 10 0 4 75 5 1 0 0 0 0 0\n",
            "line 1: there are more methylated reads (5) than reads (4)",
        ),
        ("c 9 10 . 4 + 9 10 0 4 120\n", "line 1: column 11 holds '120', which is above 100%"),
        ("track type=bedGraph\nc\t9\t10\t75\n", "line 2: found 'c 9 10 75', which has a percentage"),
        (
            "track description=\"a CHH methylation levels\"\nc 9 10 75 3 1\n",
            "line 1: these are counts at CHH",
        ),
        ("c 0 + 1 1 CG CGA\n", "line 1: Bismark counts from 1"),
        ("c 9 9 50 1 1\nc 12 12 50 1", "line 2: this row has 5 cells"),
        ("c 9 900 50 1 1\n", "line 1: column 3 holds '900'"),
        ("c 9 10 h 4 + 9 10 0 4 75 3 1 0 0 0 0 0\n", "no CpG with reads"),
        (">c\nACGT\n", "the file is FASTA"),
        ("", "there are no sites"),
        (&all_cytosines, "too close to be CpG alone"),
    ] {
        let error = pooled(&[text]).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
