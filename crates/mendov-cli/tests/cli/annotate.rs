//! `cpg annotate`, `cpg plot`, and regions for genome browsers.

use std::ops::Range;

use crate::sandbox::{Sandbox, fasta, intervals, rows, slice};

/// Numbers below a bound, the same in every run.
fn numbers(seed: u64) -> impl FnMut(usize) -> usize {
    let mut state = seed;
    move |bound| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    }
}

struct Transcript {
    gene: usize,
    strand: char,
    exons: [Range<usize>; 2],
}

impl Transcript {
    fn span(&self) -> Range<usize> {
        self.exons[0].start..self.exons[1].end
    }

    fn start(&self) -> usize {
        if self.strand == '+' { self.span().start } else { self.span().end - 1 }
    }
}

/// Two for each of 30 genes.
fn transcripts() -> Vec<Transcript> {
    let (mut draw, mut all) = (numbers(1), Vec::new());
    for gene in 0..30 {
        let (place, strand) = (draw(400_000), ['+', '-'][draw(2)]);
        for _ in 0..2 {
            let (first, second) = (place + draw(3000), place + 4000 + draw(15_000));
            all.push(Transcript { gene, strand, exons: [first..first + 200, second..second + 300] });
        }
    }
    all
}

/// As GTF with exons alone, as GFF3 with children before their parents, and as BED12.
fn write_genes(sandbox: &Sandbox, transcripts: &[Transcript]) {
    let (mut gtf, mut gff, mut bed) = (String::new(), String::new(), String::new());
    for (id, transcript @ Transcript { gene, strand, exons }) in transcripts.iter().enumerate() {
        let line = |kind: &str, range: &Range<usize>, attributes: String| {
            format!("chr1\t.\t{kind}\t{}\t{}\t.\t{strand}\t.\t{attributes}\n", range.start + 1, range.end)
        };
        for exon in exons {
            gtf += &line(
                "exon",
                exon,
                format!("gene_id \"g{gene}\"; transcript_id \"t{id}\"; gene_name \"G{gene}\";"),
            );
            gff += &line("exon", exon, format!("Parent=t{id};Name=e"));
        }
        let Range { start, end } = transcript.span();
        gff += &line("lnc_RNA", &(start..end), format!("ID=t{id};Parent=g{gene};Name=T{id}"));
        if id % 2 == 1 {
            let other = transcripts[id - 1].span();
            gff += &line(
                "ncRNA_gene",
                &(start.min(other.start)..end.max(other.end)),
                format!("ID=g{gene};Name=G{gene}"),
            );
        }
        let second = exons[1].start - start;
        bed += &format!(
            "chr1\t{start}\t{end}\tG{gene}\t0\t{strand}\t{end}\t{end}\t0\t2\t200,300,\t0,{second},\n"
        );
    }
    sandbox.write("genes.gtf", gtf);
    sandbox.write("genes.gff3", "chr1\t.\tchromosome\t1\t500000\t.\t.\t.\tID=chr1\n".to_owned() + &gff);
    sandbox.write("genes.bed", bed);
}

fn write_islands(sandbox: &Sandbox, count: usize) -> Vec<Range<usize>> {
    let mut draw = numbers(2);
    let island = |_| {
        let start = draw(420_000);
        start..start + 1 + draw(2000)
    };
    let islands: Vec<_> = (0..count).map(island).collect();
    sandbox.write(
        "islands.bed",
        islands.iter().map(|it| format!("chr1\t{}\t{}\n", it.start, it.end)).collect::<String>(),
    );
    islands
}

#[test]
fn every_format_of_genes_gives_what_a_search_of_all_transcripts_does() {
    let (sandbox, transcripts) = (Sandbox::new(), transcripts());
    write_genes(&sandbox, &transcripts);
    let islands = write_islands(&sandbox, 300);
    let tables = ["gtf", "gff3", "bed"]
        .map(|format| sandbox.ok(&format!("mendov cpg annotate islands.bed --genes genes.{format}")));
    assert_eq!(tables[0], tables[1]);
    for table in &tables {
        assert_eq!(rows(table).len(), 1 + islands.len());
        for (island, row) in islands.iter().zip(&rows(table)[1..]) {
            let gap = |it: &Transcript| island.clone().map(|base| base.abs_diff(it.start())).min().unwrap();
            let reported = transcripts.iter().find(|it| it.start().to_string() == row[7]).unwrap();
            let nearest = transcripts
                .iter()
                .map(|it| it.start().abs_diff(it.start().clamp(island.start, island.end - 1)))
                .min();
            assert_eq!(Some(gap(reported)), nearest);
            let is_upstream = (island.start < reported.start()) == (reported.strand == '+');
            let distance = gap(reported) as i64 * if is_upstream { -1 } else { 1 };
            let hosts =
                transcripts.iter().filter(|it| it.span().start < island.end && island.start < it.span().end);
            let hosts: Vec<_> = hosts.map(|it| format!("G{}", it.gene)).collect();
            let context = match hosts.len() {
                _ if distance.abs() <= 1000 => "promoter",
                0 => "intergenic",
                _ => "gene_body",
            };
            assert_eq!(
                [row[4], row[8], row[9]],
                [&format!("G{}", reported.gene), &distance.to_string(), context]
            );
            assert!(hosts.iter().any(|host| host == row[10]) || (hosts.is_empty() && row[10] == "."));
        }
    }
}

#[test]
fn each_base_is_a_shore_or_a_shelf_by_its_nearest_island() {
    let sandbox = Sandbox::new();
    let islands = write_islands(&sandbox, 60);
    let length = islands.iter().map(|island| island.end).max().unwrap() + 2500;
    sandbox.write("sizes", format!("chr1\t{length}\n"));
    sandbox.ok("mendov cpg annotate islands.bed --flanks flanks.bed --sizes sizes");
    let mut expected = vec![""; length];
    for (name, reach) in [("shelf", 4000), ("shore", 2000), ("", 0)] {
        islands
            .iter()
            .for_each(|it| expected[it.start.saturating_sub(reach)..length.min(it.end + reach)].fill(name));
    }
    let (text, mut found) = (sandbox.read("flanks.bed"), vec![""; length]);
    for ((_, start, end), row) in intervals(&text).into_iter().zip(rows(&text)) {
        assert!(row.len() == 4 && found[start..].iter().all(|name| name.is_empty()));
        found[start..end].fill(row[3]);
    }
    assert!(found == expected);
    sandbox.write("sizes", "chr1\t1000\n");
    sandbox.fails("mendov cpg annotate islands.bed --flanks f.bed --sizes sizes", 1, "one assembly");
}

#[test]
fn chromosomes_that_do_not_match_are_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.write("islands.bed", "chr20\t100\t200\nchr20\t9000\t9100\nchrUn\t5\t9\n");
    sandbox.write("starts.bed", "20\t150\t151\n");
    let (table, messages) = sandbox.both("mendov cpg annotate islands.bed --genes starts.bed");
    assert_eq!(rows(&table)[1..].iter().map(|row| row[9]).collect::<Vec<_>>(), ["promoter", "distal", "."]);
    assert!(
        messages.contains("'20' in --genes was taken for 'chr20'") && messages.contains("no gene on 'chrUn'")
    );
    assert!(messages.contains("no strand for 1 gene"), "{messages}");
    let (_, messages) = sandbox.both("mendov cpg plot islands.bed --bed starts.bed");
    assert!(messages.contains("'20' in the track 'starts' was taken for 'chr20'"), "{messages}");
    sandbox.write("starts.bed", "NC_000020.11\t150\t151\n");
    sandbox.fails("mendov cpg annotate islands.bed --genes starts.bed", 1, "has 'NC_000020.11'");
    sandbox.fails("mendov cpg plot islands.bed --region chr7:1-500", 1, "no track has anything on 'chr7'");
}

#[test]
fn compressed_regions_get_the_index_that_their_positions_need() {
    let sandbox = Sandbox::new();
    for (start, index) in [(5000, "flanks.bed.gz.tbi"), (600_000_000, "flanks.bed.gz.csi")] {
        sandbox.write("islands.bed", format!("chr1\t{start}\t{}\n", start + 10));
        sandbox.ok("mendov cpg annotate islands.bed --flanks flanks.bed.gz");
        assert_eq!(sandbox.files(), ["flanks.bed.gz", index, "islands.bed"]);
    }
    sandbox.write("a.fa", fasta("a", &slice()[..200_000]));
    sandbox.ok("mendov cpg find a.fa -o a.bb; mendov cpg annotate <(mendov cpg find a.fa) --flanks f.bigBed");
    assert!(std::fs::read(sandbox.path("a.bb")).unwrap().starts_with(b"\xeb\xf2\x89\x87"));
    sandbox.fails("ulimit -f 0; mendov cpg find a.fa -o b.bb", 1, "cannot write");
    sandbox.fails("ulimit -f 0; mendov cpg find a.fa -o b.bed.gz", 1, "cannot write");
    sandbox.fails("mendov cpg find a.fa -o b.bb.gz", 2, "uncompressed");
}

#[test]
fn a_picture_has_each_gene_once_and_each_site() {
    let sandbox = Sandbox::new();
    write_genes(&sandbox, &transcripts());
    write_islands(&sandbox, 10);
    sandbox.write("a.cov", "chr1 10 10 50 1 1\nchr1 90 90 0 0 4\n");
    sandbox.write("b.cov", "chr1 10 10 50 1 1\nchr1 70 70 0 0 4\n");
    let pictures = ["gtf", "gff3", "bed"].map(|format| {
        sandbox.ok(&format!("mendov cpg plot islands.bed --genes genes.{format} --methylation 'x<=a.cov' --methylation 'x<=b.cov'"))
    });
    assert!(pictures[0] == pictures[1] && pictures[0] == pictures[2]);
    assert!((0..30).all(|gene| pictures[0].matches(&format!(">G{gene}<")).count() == 1));
    assert_eq!((pictures[0].matches("<circle").count(), pictures[0].matches(">x&lt;<").count()), (3, 1));
    assert!(sandbox.ok("mendov cpg plot islands.bed --region chr1:1-60,000,000").contains("per 500 kb"));

    sandbox.write("a.fa", fasta("chr1", &slice()[..450_000]));
    assert!(
        sandbox
            .ok("mendov cpg find a.fa --genes genes.gtf --plot a.svg >/dev/null; cat a.svg")
            .contains(">G7<")
    );
    sandbox.fails("mendov cpg find a.fa --genes genes.gtf", 2, "give --plot");
}

#[test]
fn genes_are_kept_apart_and_named_however_their_file_was_saved() {
    let sandbox = Sandbox::new();
    sandbox.write("islands.bed", "c\t100\t200\nc\t9000\t9100\n");
    let gtf = |attributes: fn(&str) -> String| {
        format!(
            "c\t.\texon\t151\t900\t.\t+\t.\t{}\nc\t.\texon\t8000\t9050\t.\t-\t.\t{}\n",
            attributes("A"),
            attributes("B")
        )
    };
    for genes in [
        gtf(|gene| format!("gene_id \"{gene}\"; transcript_id \"unknown\";")),
        gtf(|gene| format!("\"gene_id \"\"{gene}\"\"; transcript_id \"\"{gene}\"\";\"")),
        // A transcript has the id of its own gene or of another, and the genes have lines of their own.
        gtf(|gene| format!("gene_id \"{gene}\"; transcript_id \"B\";"))
            + "c\t.\tgene\t8000\t12000\t.\t-\t.\tgene_id \"B\";\n\
               c\t.\texon\t8000\t12000\t.\t-\t.\tgene_id \"B\"; transcript_id \"B2\";\n",
        gtf(|gene| format!("gene_id \"g\"; transcript_id \"t\"; gene_name \"{gene}\";")),
        "c\t150\t900\tA\t+\nc\t7999\t9050\tB\t-\n".into(),
        "c\t150\t900\tA\t+\tlncRNA\nc\t7999\t9050\tB\t-\tmiRNA\n".into(),
        "chrom,start,end,symbol,orientation\nc,150,900,A,+\nc,7999,9050,B,-\n".into(),
        "chrom,start,end,symbol,orientation,strand\nc,150,900,A,-,plus\nc,7999,9050,B,+,Minus\n".into(),
        "gene_name,chrom,start,end,strand\nA,c,150,900,1\nB,c,7999,9050,-1\n".into(),
    ] {
        sandbox.write("genes", &genes);
        let found = sandbox.ok("mendov cpg annotate islands.bed --genes genes | cut -f 5,7,8 | tail -2");
        assert_eq!(found, "A\t+\t150\nB\t-\t9049\n", "{genes}");
    }
}
