//! Each genotype format is read by its own rules, or refused by name.

use crate::genotypes::{tallies, vcf};
use crate::sandbox::{Sandbox, rows};

/// Six individuals from two populations, with two alleles at each of two loci.
const PEOPLE: [(u8, [u16; 4]); 6] = [
    (1, [120, 120, 201, 205]),
    (1, [120, 124, 201, 201]),
    (1, [124, 124, 205, 205]),
    (2, [120, 124, 201, 205]),
    (2, [120, 120, 201, 205]),
    (2, [120, 124, 205, 205]),
];

fn people(line: impl Fn(usize, u8, [u16; 4]) -> String) -> String {
    PEOPLE.iter().enumerate().map(|(i, &(population, alleles))| line(i, population, alleles) + "\n").collect()
}

#[test]
fn formats_with_a_person_a_row_agree() {
    let sandbox = Sandbox::new();
    let genepop = people(|i, _, [a, b, c, d]| format!("{}ind , {a}{b}\n {c}{d}", ["POP\n", "", ""][i % 3]));
    let two_rows =
        people(|i, pop, [a, b, c, d]| format!("i{i}\t{pop}\t1\t{a}\t{c}\ni{i}\t{pop}\t1\t{b}\t{d}"));
    let one_row = people(|i, pop, [a, b, c, d]| format!("i{i} {pop} {a} {b} {c} {d}"));
    let genalex = people(|i, pop, [a, b, c, d]| format!("i{i},{pop},{a},{b},{c},{d}"));
    for text in [
        format!("2,6,2,3,3,\nMy study,,,1,2,\nInd,Pop,locA,,locB,\n{genalex}"),
        format!("2,6,2,3,3\n\nInd,Pop,locA,,locB,\n{genalex}").replace(',', "\t"),
        format!("id,pop,locA.1,locA.2,locB.1,locB.2\n{genalex}"),
        format!("My study, of 2020\nlocA\nlocB\n{genepop}"),
        format!("\r\nlocA, locB\r\n{genepop}"),
        two_rows.clone(),
        format!("# a comment\n\t\t\tlocA\tlocB\n{two_rows}"),
        format!("locA locB\n-1 500\n{one_row}"),
        format!("locA locB\n{one_row}"),
    ] {
        sandbox.write("a.txt", &text);
        let (table, notes) = sandbox.both("mendov pop hwe a.txt");
        assert_eq!(tallies(&table), ["6 0 2 3 1 exact 0 0"; 2], "{text}");
        assert!(rows(&table)[2][3..5] == ["205", "201"] && notes.contains("--by pop"), "{text}");
        assert_eq!(
            tallies(&sandbox.ok("mendov pop hwe - --by pop < a.txt"))[..2],
            ["3 0 1 1 1 exact 0 0", "3 0 1 2 0 exact 0 0"]
        );
    }
}

#[test]
fn each_format_has_its_own_mark_for_missing() {
    let sandbox = Sandbox::new();
    for text in [
        "title\nA\nPop\na, 0101\nb, 0102\nc, 0000\n",
        "A\na 1\na 1\nb 1\nb 2\nc 0\nc 0\n",
        "A\na 0\na 0\nb 0\nb 3\nc -9\nc -9\n",
    ] {
        sandbox.write("a.txt", text);
        assert_eq!(tallies(&sandbox.ok("mendov pop hwe a.txt")), ["2 1 1 1 0 exact 0 0"], "{text}");
    }
}

#[test]
fn plink_text_files() {
    let sandbox = Sandbox::new();
    sandbox.write("a.map", "1 snp1 0 100\n1 skipped 0 -1\n23 snp2 0 5000000\n");
    for ped in [
        "f a 0 0 1 1 A A T T C C\nf b 0 0 2 1 A G T T C T\nf c a b 1 1 G G T T T T\ng d 0 0 2 1 0 0 T T C C\n",
        "f a 0 0 1 1 AA TT CC\nf b 0 0 2 1 AG TT CT\nf c a b 1 1 GG TT TT\ng d 0 0 2 1 00 TT CC\n",
    ] {
        sandbox.write("a.ped", ped);
        for name in ["a.ped", "a.map", "a"] {
            let table = sandbox.ok(&format!("mendov pop hwe {name}"));
            assert_eq!(tallies(&table), ["2 1 1 1 0 exact 0 0", "3 0 1 1 0 x_exact 1 0"]);
        }
        sandbox.fails("mendov pop hwe - < a.ped", 1, "PLINK .ped");
    }
    sandbox.write("a.map", "1 snp1 0 100\n");
    sandbox.fails("mendov pop hwe a.ped", 1, "a.ped, line 1: the row has 9 columns");
}

#[test]
fn plink_binary_files_as_plink_reads_them() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.fam", "f a 0 0 1 1 0.3 NA\nf b 0 0 2 1 0.3 NA\nf c 0 0 1 2 0.3 NA\nf d 0 0 2 2 0.3 NA\n");
    sandbox.write("a.bed", [0x6c, 0x1b, 1, 0xff, 0b00_00_11_11]);
    for bim in ["1 s0 0 -100 G A\n1 s1 0 200 G A\n", "1 s0 -100 G A\n1 s1 200 G A\n"] {
        sandbox.write("a.bim", bim);
        let (table, notes) = sandbox.both("mendov pop hwe a.bed --min-p 0.5");
        assert_eq!(rows(&table)[1..].concat()[..11].join(" "), "1 200 s1 A G all 4 0 2 0 2");
        assert!(notes.contains("only the controls"), "{notes}");
    }
    for (file, text, message) in [
        ("a.bim", "1 s0 0 100 G A\n1 s1 0 200 G\n", "line 2: the row has 5 columns"),
        ("a.bim", "1 s0 0 100 G\n1 s1 0 200 G\n", "line 1: the row has 5 columns"),
        ("a.fam", "f a 0 0 1 1\nf b 2 0 0 2 1\n", "line 2: the row has 7 columns"),
    ] {
        sandbox.write(file, text);
        sandbox.fails("mendov pop hwe a.bed -o out.tsv", 1, message);
    }
}

#[test]
fn reference_blocks_stand_for_later_calls() {
    let sandbox = Sandbox::new();
    // Enough rows that the blocks cross from one thread's chunk to the next.
    let inside: Vec<String> = (101..=30_099).map(|at| format!("1 {at} G . . 0/1")).collect();
    let mut sites = vec!["1 100 <*> 0/0:30000 0/0:1 ."];
    sites.extend(inside.iter().map(String::as_str).chain(["1 30100 G . . 0/1", "2 150 G . . 0/1"]));
    let header = "##FORMAT=<ID=LEN,Number=1,Type=Integer>\n#CHROM";
    sandbox.write("a.vcf", vcf(&sites).replacen("\tGT\t", "\tGT:LEN\t", 1).replace("#CHROM", header));
    let found = tallies(&sandbox.ok("mendov pop hwe a.vcf --threads 3"));
    assert!(found[1..30_000].iter().all(|tally| tally == "2 1 1 1 0 exact 0 0"));
    assert_eq!(found[30_000..], ["1 2 0 1 0 exact 0 0"; 2]);
}

#[test]
fn other_formats_are_refused_by_name() {
    let sandbox = Sandbox::new();
    for (text, name) in [
        ("l\x1b\x10\x01\0\0\0", "plink2 --pfile"),
        ("1 rs1 0 100 A A A G\n1 rs2 0 200 C C C T\n", ".tped"),
        ("1 rs1 100 A G 1 0 0 0 1 0\n1 rs2 200 C T 1 0 0 0 0 1\n", "Oxford"),
        ("FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_C\nf a 0 0 1 1 0 2\n", ".raw"),
        ("2,2,1,2\n\nInd,Pop,A,B\na,x,1,2\nb,x,1,1\n", "only codominant"),
        ("f,a,0,0,1,1,A,A\nf,b,0,0,2,1,A,G\n", "looks like a person"),
        ("[Profile]\nTitle=\"a\"\n", "Arlequin"),
        ("1 1 4 1\nlocA\n1 12\n1 44\n", "FSTAT"),
        ("title\nA\nB\nPop\na, 0101\n", "Genepop file names 2 loci"),
        ("title\nA\nPop\na, 098102\nb, 98102\n", "line 5: '98102' is no Genepop genotype"),
        ("a 1 5\na 1 5\nb 1 6\nb 1 6\n", "STRUCTURE"),
    ] {
        sandbox.write("a.txt", text);
        sandbox.fails("mendov pop hwe a.txt", 1, name);
    }
}
