//! `pop hwe`, `pop freq` and `pop haplotypes`.

use crate::sandbox::{Sandbox, assert_numbers, bgzf, column, rows};

/// A VCF of the samples s0, s1, …, from rows of `chrom pos alt call call …`.
pub fn vcf(sites: &[&str]) -> String {
    let names: String = (3..sites[0].split(' ').count()).map(|i| format!("\ts{}", i - 3)).collect();
    let header =
        format!("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT{names}\n");
    sites.iter().fold(header, |text, site| {
        let cells: Vec<_> = site.split(' ').collect();
        text + &format!(
            "{}\t{}\t.\tA\t{}\t.\t.\t.\tGT\t{}\n",
            cells[0],
            cells[1],
            cells[2],
            cells[3..].join("\t")
        )
    })
}

/// The columns `n missing hom_ref het hom_alt`, `test`, `hap_ref` and `hap_alt` of each row.
pub fn tallies(table: &str) -> Vec<String> {
    rows(table)[1..].iter().map(|row| [&row[6..11], &row[13..14], &row[16..18]].concat().join(" ")).collect()
}

#[test]
fn reference_values() {
    let sandbox = Sandbox::new();
    let p = |flags: &str| column(&sandbox.ok(&format!("mendov pop hwe --counts {flags}")), "p")[0];
    let found = [p("298,489,213"), p("298,489,213 --midp"), 1e7 * p("8,5,87"), p("20,31,15,26,12,0")];
    assert_numbers(&found, &[0.65566349, 0.63309653, 0.21307043, 0.03370688], 1e-8);
    let tiny = sandbox.ok("mendov pop hwe --counts 1250,0,1250");
    assert!(tiny.contains("\t3.7627392") && tiny.contains("e-753\t"), "{tiny}");
    let freq = |flags: &str| {
        column(&sandbox.ok(&format!("mendov pop freq --recessive O --phenotypes {flags}")), "frequency")
    };
    assert_numbers(&freq("A=186,B=38,AB=13,O=284"), &[0.213591, 0.050145, 0.736264], 1e-6);
    assert_numbers(&freq("A=60,B=30,AB=10,O=0"), &[0.5, 0.25, 0.25], 1e-12);
    assert_numbers(
        &freq("A=60,B=30,AB=10 --plain --iterations 5 --start .6,.3,.1"),
        &[0.514561, 0.256580, 0.228859],
        1e-6,
    );
    assert_numbers(&freq("A1=75,A2=21,O=4 --dominance 'A1>A2'"), &[0.5, 0.3, 0.2], 1e-12);
}

#[test]
fn ploidy_rules_and_the_x_chromosome() {
    let sandbox = Sandbox::new();
    let sites = [
        "1 5 C 0/1 1 0/. 0/1/1 1/1",
        "X 5000000 C 0 1/1 0/. 0/1 1/1",
        "X 70000 C 0/1 0/0 0/0 0/1 1/1",
        "Y 5 C 0 1/1 0/1 . .",
    ];
    sandbox.write("a.vcf", vcf(&sites));
    sandbox.write("s.csv", "Cohort\r\nSex;Sample\r\nF;s4\r\nf;s3\r\nmale;s0\r\n1;s1\r\nM;s2\r\nM;gone\r\n");
    let (table, notes) = sandbox.both("mendov pop hwe a.vcf --samples s.csv --par GRCh37");
    assert_eq!(
        tallies(&table),
        ["3 2 0 1 1 exact 0 1", "5 0 0 1 1 x_exact 2 1", "5 0 2 2 1 exact 0 0", "2 3 0 0 0 none 1 1"]
    );
    assert_eq!(column(&table, "alt_freq")[0], 0.8);
    assert!(
        ["(gone)", "1 half-missing", "1 polyploid", "1 haploid"].iter().all(|note| notes.contains(note)),
        "{notes}"
    );
    let typed = sandbox.ok("mendov pop hwe --counts 0,1,1 --males 2,1");
    assert_numbers(&column(&table, "p")[1..2], &column(&typed, "p"), 1e-6);
    assert!(
        sandbox
            .ok("mendov pop hwe a.vcf --samples s.csv --region X:70000-70000")
            .contains("par_unknown\tnan")
    );
    assert!(sandbox.ok("mendov pop hwe a.vcf --region X:5000000").contains("sex_unknown\tnan"));
}

#[test]
fn plink_files_count_founders_and_must_match() {
    let sandbox = Sandbox::new();
    let fam = "f a 0 0 1 1\nf b 0 0 2 1\nf c a b 1 1\ng d 0 0 2 1\ng e 0 0 2 1\ng h 0 0 2 1\n";
    sandbox.write("a.fam", fam);
    sandbox.write("a.bim", "1 rs1 0 5 C A\n");
    sandbox.write("a.bed", [0x6c, 0x1b, 1, 0b01_00_10_11, 0b11_10]);
    assert_eq!(tallies(&sandbox.ok("mendov pop hwe a.bed")), ["4 1 2 2 0 exact 0 0"]);
    assert_eq!(tallies(&sandbox.ok("mendov pop hwe a --nonfounders --keep a,c")), ["2 0 1 0 1 exact 0 0"]);
    sandbox.write("a.fam", format!("FID IID PAT MAT SEX PHENO\n{}", fam.replace(" 0 0", " \"0\" NA")));
    sandbox.write("a.bim", format!("\"Y\"  \"{}\" 0 5 \"C\" \"A\" ", "r".repeat(70)));
    assert_eq!(tallies(&sandbox.both("mendov pop hwe a.bed").0), ["1 4 0 0 0 none 1 0"]);
    sandbox.fails("mendov pop hwe a.bed -o a.fam", 2, "also an input");
    for (file, text, message) in [
        ("a.bim", "1 rs1 0 5 C A\n1 rs2 0 6 C A\n", "line 2: the .bed ends"),
        ("a.bim", "", "more sites"),
        ("a.bim", "29 rs1 0 5 C A\n", "--autosomes"),
        ("a.fam", &fam[12..], "more samples"),
        ("a.fam", &fam.repeat(2), "does not fit"),
    ] {
        sandbox.write(file, text);
        sandbox.fails("mendov pop hwe a.bed -o out.tsv", 1, message);
    }
}

#[test]
fn groups_compression_and_threads() {
    let sandbox = Sandbox::new();
    let sites: Vec<_> = (1..4000)
        .map(|at| format!("1 {at} C{}{}", " 0/0".repeat(50), [" 1/1", " 0/0"][at % 2].repeat(50)))
        .collect();
    let text = vcf(&sites.iter().map(String::as_str).collect::<Vec<_>>());
    let blocks = bgzf(text.as_bytes());
    sandbox.write("a.vcf", &text);
    sandbox.write("a.vcf.gz", blocks.concat());
    sandbox.write(
        "s.tsv",
        (0..100).rev().fold("id\tpop\n".to_owned(), |text, i| text + &format!("s{i}\tp{}\n", i / 50)),
    );
    let (table, notes) =
        sandbox.both("mendov pop hwe a.vcf --threads 1 --passing ok.txt --plot a.svg --qq b.svg");
    assert!(notes.contains("1999 with p below") && notes.contains("--by"), "{notes}");
    assert_eq!(sandbox.read("ok.txt").lines().count(), 2000);
    assert!(["a.svg", "b.svg"].iter().all(|name| (1000..100_000).contains(&sandbox.read(name).len())));
    for script in
        ["mendov pop hwe a.vcf.gz --threads 5", "sed 's/$/\\r/' a.vcf | gzip | mendov pop hwe - --threads 3"]
    {
        assert!(sandbox.ok(script) == table, "{script}");
    }
    let (table, notes) = sandbox.both("mendov pop hwe a.vcf --samples s.tsv --by POP");
    assert!(notes.contains("; 0 with p below") && !notes.contains("--by"), "{notes}");
    assert_eq!(tallies(&table)[2..4], ["50 0 50 0 0 exact 0 0", "50 0 0 0 50 exact 0 0"]);
    sandbox.write("cut.vcf.gz", blocks[..20].concat());
    sandbox.fails("mendov pop hwe cut.vcf.gz -o out.tsv --threads 4", 1, "truncated");
    sandbox.write("cut.vcf", &text[..text.len() - 3]);
    sandbox.fails("mendov pop hwe cut.vcf -o out.tsv", 1, "line 4001: the file is truncated");
}

#[test]
fn bad_rows_name_their_line() {
    let sandbox = Sandbox::new();
    for (row, message) in [
        ("1 6 C 0/0", "line 4: the row has 1 samples"),
        ("1 6 C 0/0 0/0 0/0", "line 4: the row has 3 samples"),
        ("1 6 C 0/0 0/2", "line 4: a call has allele 2"),
        ("1 6 C 0/0 A/C", "line 4: sample 2"),
        ("1 x C 0/0 0/0", "line 4: the position"),
    ] {
        sandbox.write("a.vcf", vcf(&["1 5 C 0/0 0/1", row]));
        sandbox.fails("mendov pop hwe a.vcf -o out.tsv --passing ok.txt", 1, message);
    }
    sandbox.write("a.tsv", "pop\tMM\tMN\tNN\nx\t1\t2\t3\ny\t1\t2x\t3\n");
    sandbox.fails("mendov pop freq a.tsv -o out.tsv", 1, "line 3: column MN");
    sandbox.fails("mendov pop freq --phenotypes a=9,o=4 --recessive O", 2, "spell them alike");
    sandbox.fails("mendov pop hwe --counts 1,2", 2, "AA,AB,BB");
    sandbox.fails("mendov pop freq --phenotypes A=1,AO=2 --recessive O", 2, "shares a genotype");
}

#[test]
fn names_of_phenotypes() {
    let sandbox = Sandbox::new();
    let freq = |flags: &str| column(&sandbox.both(&format!("mendov pop freq {flags}")).0, "frequency");
    let abo = [0.213591, 0.050145, 0.736264];
    assert_numbers(&freq("--phenotypes Rh+=84,Rh-=16 --recessive Rh-"), &[0.6, 0.4], 1e-9);
    assert_numbers(&freq("--phenotypes IA=186,IB=38,IAIB=13,i=284 --recessive i"), &abo, 1e-6);
    assert_numbers(&freq("--phenotypes C=75,I=21,T=4 --dominance 'C>I,I>T'"), &[0.5, 0.3, 0.2], 1e-9);
    assert_numbers(&freq("--phenotypes 'AA|BB=80,AB=20'"), &[0.887298, 0.112702], 1e-6);
    sandbox.fails("mendov pop freq --phenotypes IA=186,IB=38,i=284 --recessive i", 2, "one allele or two");
    sandbox.write("a.csv", "pop,N,A,B,AB,O\np,530,186,38,13,284\n");
    assert_numbers(&freq("a.csv --recessive O"), &abo, 1e-6);
    for text in ["pop,M,MN,N\np,30,20,50", "pop,N,M,MN,N\np,100,30,20,50", "pop,M,MN,N,N\np,30,20,50,100"] {
        sandbox.write("a.csv", text);
        assert_numbers(&freq("a.csv"), &[0.4, 0.6], 1e-9);
    }
    sandbox.write("a.csv", "pop,N,M,MN,N\np,103,30,20,50\n");
    sandbox.fails("mendov pop freq a.csv", 1, "N heads several columns");
}

#[test]
fn headings_of_tables() {
    let sandbox = Sandbox::new();
    for (text, tally, note) in [
        ("pop,N,MM,MN,NN\na,101,30,50,20", "100 0 30 50 20", ""),
        ("snp,A1,A2,AA,AB,BB,NA\na,A,G,30,50,20,10", "100 10 30 50 20", ""),
        ("pop,0/0,0/1,1/1,./.\na,30,50,20,10", "100 10 30 50 20", ""),
        ("id,T,T.1,B1,B2\np,01,01,3,4\nq,00,000,3,3\nr,01,02,4,4", "2 1 1 1 0", "(B1, B2)"),
        ("id,A.1,A.2\np,1,1\nq,1,2\nr,,", "2 1 1 1 0", ""),
        ("id,A.1,A.2\np,12,1.2E+01\nq,12,9.3\nTotal,24,21.3", "2 0 1 1 0", ""),
        ("id,A.1,A.2\n,(bp),(bp)\np,12,12\nq,12,9", "2 0 1 1 0", ""),
        ("AA,AB,BB,\n30,50,20,7", "100 0 30 50 20", ""),
        ("pop,AA,AB,BB\n-,-,-,-\na,30,50,20", "100 0 30 50 20", ""),
        ("genotype, x, y\nAA, 30, 1\nAB, 50, 2\nBB, 20, 3", "100 0 30 50 20", ""),
        ("pop,AA,AB,BB,pA\na,30,50,20,0.55\nb,0,0,0,NA", "100 0 30 50 20", ""),
    ] {
        sandbox.write("a.csv", text);
        let (table, notes) = sandbox.both("mendov pop hwe a.csv");
        assert!(tallies(&table)[0].starts_with(tally) && notes.contains(note), "{text}\n{table}{notes}");
    }
    sandbox.write("a.csv", "pop,AA,AB,BB\na,3,5,2\nb,1,1,1\nTotal,4,6,3");
    assert_eq!(tallies(&sandbox.ok("mendov pop hwe a.csv")).len(), 2);
    for (text, message) in [
        ("pop,Yr,MM,MN,NN\na,2001,30,50,20", "column Yr"),
        ("pop,AA,AA,AB,AB,BB,BB\na,30,31,50,51,20,21", "AA heads several columns"),
        ("pop,AA,ab,BB\na,30,50,20", "column ab"),
        ("id,SNP_1,SNP_2,SNP_3\np,0,1,2", "two markers"),
        ("id,SNP_1,SNP_2\np,AA,CT", "two markers"),
        ("id,SNP_1,SNP_2\np,1,2\nq,1,1", "dosages of two markers"),
        ("id,m_1,m_2\np,1,2\nq,0,1\nr,2,2", "line 1: m_1 and m_2 hold only 0, 1 and 2"),
        ("id,A.1,A.2\np,0101,0101\nq,0101,101", "line 3: A has the alleles 0101 and 101"),
        ("id,A.1,A.2,B.1,B.2\np,a,a,x,x\nq,a,b,y,x\nr,b,b", "line 4: the row ends"),
    ] {
        sandbox.write("a.csv", text);
        sandbox.fails("mendov pop hwe a.csv", 1, message);
    }
    sandbox.write("a.csv", "id,A.1,A.2\np,0101,0101\nq,0101,0201");
    assert_eq!(rows(&sandbox.ok("mendov pop hwe a.csv"))[1][3..5], ["0101", "0201"]);
}

#[test]
fn people_who_count() {
    let sandbox = Sandbox::new();
    let pedigree = "##PEDIGREE=<ID=s0,Father=0,Mother=.>\n#CHROM";
    sandbox.write("a.vcf", vcf(&["1 5 C 0/1 0/0 1/1"]).replace("#CHROM", pedigree));
    sandbox.write("x.vcf", vcf(&["X 100000 C 0/1 0/0 1/1"]));
    sandbox.write("parents.csv", "id,sire,dam\ns0,N/A,unknown\ns1,-9,0\ns2,s0,s1\n");
    sandbox.write("sexes.txt", "#FID IID SEX\nf s0 1\nf s1 2\nf s2 1\n");
    sandbox.write("two.txt", "s0,s1\n");
    sandbox.write("other.txt", "t0\n");
    for flags in ["--samples parents.csv", "--keep two.txt"] {
        assert_eq!(
            tallies(&sandbox.both(&format!("mendov pop hwe a.vcf {flags}")).0),
            ["2 0 1 1 0 exact 0 0"]
        );
    }
    sandbox.fails("mendov pop hwe a.vcf --keep other.txt", 1, "holds 1 id (t0)");
    sandbox.fails("mendov pop haplotypes x.vcf --samples sexes.txt", 1, "give --par");
}

#[test]
fn blank_rows_margins_and_footers_change_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("g.csv", "id,x.1,x.2\np,4,5\nq,4,4\nr,5,5\n");
    sandbox.write("saved.csv", ",id,x.1,x.2\n,p,4,5\n,q,4,4\n,r,5,5\nSource: a survey\n");
    sandbox.write("keep", "FID IID\np\n\u{a0}\nq\n");
    assert_eq!(
        sandbox.ok("mendov pop hwe saved.csv --keep keep"),
        sandbox.ok("mendov pop hwe g.csv --keep p,q")
    );
    sandbox.write("groups", "id,pop\np,North\nq,NORTH\nr,South\n");
    assert!(sandbox.both("mendov pop hwe g.csv --samples groups --by pop").1.contains("only in letter case"));
}

#[test]
fn passing_sites_are_exactly_those_that_pass() {
    let sandbox = Sandbox::new();
    let (good, bad) = (" 0/0 0/1 0/1 1/1".repeat(20), " 0/1".repeat(80));
    let text = vcf(&[&format!("1 100 C{bad}"), &format!("1 100 G{good}"), &format!("1 200 T{good}")]);
    let without_bad: String = text.split_inclusive('\n').filter(|line| !line.contains("\tA\tC\t")).collect();
    sandbox.write("a.vcf", text.trim_end());
    sandbox.ok("mendov pop hwe a.vcf --passing ok.vcf.gz");
    assert_eq!(sandbox.ok("gzip -dc ok.vcf.gz"), without_bad);
    assert!(
        sandbox.both("mendov pop hwe a.vcf --passing ok.txt").1.contains("2 passing sites without an id")
    );
    assert_eq!(sandbox.read("ok.txt"), "1:100:A:G\n1:200:A:T\n");
    sandbox.fails("mendov pop hwe a.vcf -o out.tsv --passing no.bed", 1, "same place");
    sandbox.write("a.vcf", text.replace("100\t.", "100\trs1"));
    sandbox.fails("mendov pop hwe a.vcf -o out.tsv --passing no.txt", 1, "1 failing site (rs1)");
    sandbox.fails("mendov pop hwe --counts 1,2,3 --passing no.vcf", 2, "only from a VCF");
}

#[test]
fn rare_variants_do_not_move_the_qq_plot() {
    let sandbox = Sandbox::new();
    let common: String = (0..40).map(|i| format!("c{i},30,{},30\n", 20 + i)).collect();
    let rare: String = (0..400).map(|i| format!("r{i},100,{},0\n", i % 4)).collect();
    sandbox.write("a.csv", format!("snp,AA,AB,BB\n{common}"));
    sandbox.write("b.csv", format!("snp,AA,AB,BB\n{common}{rare}"));
    sandbox.ok("mendov pop hwe a.csv --qq a.svg && mendov pop hwe b.csv --qq b.svg");
    assert!(sandbox.read("a.svg").contains("(n = 40)") && sandbox.read("a.svg") == sandbox.read("b.svg"));
}

#[test]
fn blocks_of_counts_are_never_pooled_unasked() {
    let sandbox = Sandbox::new();
    let table = "SNP,AA,AB,BB,AA,AB,BB\nrs1,81,18,1,1,18,81\n";
    for above in
        [",Cases,,,Controls,,", ",,Cases,,,Controls,", ",Cases,Cases,Cases,Controls,Controls,Controls"]
    {
        sandbox.write("a.csv", format!("{above}\n{table}"));
        let found = sandbox.ok("mendov pop hwe a.csv | cut -f 3,6,9-11,15 | tail -n +2 | xargs");
        assert_eq!(found.trim(), "rs1 Cases 81 18 1 1 rs1 Controls 1 18 81 1");
        assert!(sandbox.ok("mendov pop freq a.csv").contains("rs1\tControls\tB\t0.9"));
    }
    sandbox.write("a.csv", table);
    sandbox.fails("mendov pop hwe a.csv", 1, "AA heads several columns");
    assert_eq!(tallies(&sandbox.ok("mendov pop hwe a.csv --columns AA,AB,BB")), ["200 0 82 36 82 exact 0 0"]);
    assert_eq!(tallies(&sandbox.ok("mendov pop hwe a.csv --columns 5,6,7")), ["100 0 1 18 81 exact 0 0"]);
    sandbox.write("a.csv", "pop,genotype,n\ny,AA,81\nx,AA,1\ny,AB,18\nx,AB,18\ny,BB,1\nx,BB,81\n");
    sandbox.fails("mendov pop hwe a.csv", 1, "--id-column");
    let apart = tallies(&sandbox.ok("mendov pop hwe a.csv --id-column pop"));
    assert_eq!(apart, ["100 0 81 18 1 exact 0 0", "100 0 1 18 81 exact 0 0"]);
}

#[test]
fn meanings_are_declared() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "id,A.1,A.2\n1,a,a\n#2,a,b\n#3,b,b\n4,a,a\n");
    sandbox.write("keep", "1\n#2\n");
    assert_eq!(tallies(&sandbox.ok("mendov pop hwe a.csv")), ["4 0 2 1 1 exact 0 0"]);
    assert_eq!(tallies(&sandbox.ok("mendov pop hwe a.csv --keep keep")), ["2 0 1 1 0 exact 0 0"]);
    sandbox.write("a.csv", "plate,tag,m_1,m_2\n1,p,0,0\n1,q,0,1\n1,r,NA,NA\n");
    sandbox.fails("mendov pop hwe a.csv", 1, "--missing NA");
    let declared = sandbox.ok("mendov pop hwe a.csv --columns m --missing NA --id-column tag --keep p,q,r");
    assert_eq!(tallies(&declared), ["2 1 1 1 0 exact 0 0"]);
    sandbox.write("a.vcf", vcf(&["1 5 C 0/1 0/0 1/1"]));
    sandbox.write("popmap", "gone\tlake\ns0\triver\ns1\tNA\ns2\triver\n");
    let groups = |flags: &str| {
        sandbox.ok(&format!("mendov pop hwe a.vcf --samples popmap {flags} | cut -f 6,7 | xargs"))
    };
    assert_eq!(groups("--by 2"), "group n river 2\n");
    assert_eq!(groups("--by 2 --missing ."), "group n NA 1 river 2\n");
    sandbox.fails("mendov pop hwe a.vcf --samples popmap --by pop", 1, "the number of a column");
}
