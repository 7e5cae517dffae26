//! Small valid files that use most of what each format has.

use std::io::Write;

use mendov::hmm::Model;
use mendov::profile::Builder;
use mendov::seq::Alignment;

pub const FASTA: [&str; 3] = [
    ">a one\nACGTNNNNacgtRYCGCGCGCGCGCGCGATATATATTTACGATCGATCGACTAGCTAGCTACGACGCGCGCGGCGATCG\nAC\n>b\n\n>c\nUU\n",
    "A title.\r\n; note\r\n>a\r\nACG T \r\n>a\r\nCG",
    "ACGTACGT\nCGCG\n",
];
pub const FASTQ: [&str; 2] = ["@a one\nACGTN\n+\nII@+I\n@b\n\n+b\n\n", "@a\r\nAC\r\nGT\r\n+\r\n@I\r\n+I\r\n"];
pub const BED: [&str; 2] = [
    "track name=x\na\t2\t9\tpromoter\t0\t+\na\t12\t14\tpromoter\nb\t0\t1\tbackground\n",
    "chrom,start,end,name\r\n\"a\",0,20,promoter\r\n,,\r\n",
];
pub const PEAKS: [&str; 2] = [
    "a\t2\t14\tp\t0\t-\t1\t1\t1\t3\na\t9\t25\tq\t0\t-\t1\t1\t1\t-1\na\t10\t12\tr\t0\t+\t1\t1\t1\t0\n",
    "track name=x\na 5 6\na 0 30\nb 0 2\nc 1 9\n",
];
pub const GFF: [&str; 2] = [
    "##gff-version 3\na\t.\tregion\t1\t20\t.\t+\t.\tIs_circular=true\n%61\t.\tCDS\t3\t9\t.\t+\t0\tID=c%3B1\n\
     a\t.\tCDS\t8\t22\t.\t-\t2\tParent=x,y\n##FASTA\n>a\nACGT\n",
    "#!build 1\r\na\tx\texon\t1\t12\t.\t-\t.\tgene_id \"g;1\"; level 2;\r\na x CDS 2 7 . - 0 gene_id \"g\"\r\n",
];
pub const GENES: [&str; 3] = [
    "a\t.\tgene\t1\t90\t.\t-\t.\tID=g;Name=G\na\t.\tmRNA\t5\t90\t.\t-\t.\tID=t;Parent=g\n\
     a\t.\texon\t5\t20\t.\t-\t.\tParent=t,u\na\t.\tCDS\t9\t20\t.\t-\t0\tParent=t\n",
    "a\t.\texon\t5\t20\t.\t+\t.\tgene_id \"g\"; transcript_id \"t\"; gene_name \"G\";\n",
    "a\t10\t90\tG\t0\t-\t20\t80\t255,0,0\t2\t15,20,\t0,60,\nb\t5\t6\n",
];
pub const SIZES: [&str; 2] = ["a\t5000\t3\t60\t61\nb\t20\t5100\t60\t61\n", "chrom,size\r\nchrA,9\r\n"];
pub const METHYLATION: [&str; 7] = [
    "a\t9\t10\tm,CG,0\t4\t+\t9\t10\t255,0,0\t4 50.00 2 1 1 0 0 0 0\na\t10\t11\th\t4\t-\t10\t11\t255,0,0\t4 25.00 1 1 2 0 0 0 0\n",
    "a\t9\t10\t.\t4\t+\t9\t10\t0,255,0\t4\t75\n",
    "a\t10\t10\t33.3333333333333\t1\t2\na\t11\t11\t0\t0\t70000\nb\t5\t5\t100\t1\t0\n",
    "track type=\"bedGraph\" description=\"x CpG methylation levels\"\na\t9\t11\t66\t2\t1\n",
    "a\t10\t+\t3\t1\tCG\tCGA\na\t11\t-\t0\t0\tCG\tCGT\na\t14\t+\t0\t5\tCHH\tCAT\n",
    "#a 5000\na\t9\t+\tCpG\t0.75\t4\na\t30\t+\tCpGx\t0\t9\n",
    "chrom,start,strand,methylated,reads\r\na,9,-,3,4\r\n",
];
pub const REGIONS: [&str; 3] = ["a:1,0-2,0", "a:3", "a"];
pub const ENZYMES: [&str; 4] = ["EcoRI-HF", "Mine=GT^MKAC", "CC^TCA_GC", "GGTCTC(1/5)"];
pub const CHAINS: [&str; 8] = [
    "Weather;;\n;dry;wet\ndry;0,9;10%\nwet;1/2;0,5\nSource: a diary\n",
    "0.5 0.5 0\n0 0 1\n0 0 1\n",
    "0\t1\n0\t0.9\t0.1\n1\t0.5\t0.5\n",
    "context,H,T\nHH,0.1,0.9\nHT,0.5,0.5\nTH,0.7,0.3\nTT,0.8,0.2\n",
    "from,to,probability\n1,1,0.9\n1,b,0.1\nb,1,1\n",
    "     [,1] [,2]\n[1,]  0.9  0.1\n[2,]  0.5  0.5\n",
    "%%MatrixMarket matrix coordinate real general\n% note\n2 2 3\n1 1 0.9\n2 1 1\n1 2 0.1\n",
    "%%MatrixMarket matrix array real symmetric\n2 2\n0.9\n0.1\n0.9\n",
];
pub const STATES: [&str; 7] = [
    "Diary\nid,time,state\np,1,w\nq,1,d\np,2,d\nq,2,NA\n,3,w\n",
    ",weather\n0,w\n1,d\n2,w\n",
    "name;sequence\na;w d, w\nb;dd\n",
    "wet wet dry NA wet dry\ndry dry\n",
    "day,state\n1,w\n2,w\n3,d\n4,\"very d\"\n5,d\n",
    "state\n1\n2\n2\n10\n1\n",
    ">a\nHHTHT\nTTH\n",
];
pub const NUMBERS: [&str; 4] = [
    "Title\nid,time,x,y\na,2,1.5,3\nb,1,NA,0\na,1,-2e3,\n,3,4,TRUE\n",
    "count\n3\n\"\"\n0\n7\n",
    "0.5\n1\nnan\n",
    ";time;x\n0;2024-02-01;0,5\n1;2024-01-31;1/4\n",
];
pub const BEDGRAPHS: [&str; 2] = [
    "track type=bedGraph\na\t0\t10\t1.5\na\t10\t20\tNA\na\t40\t50\t0\na\t50\t53\t2\nb\t5\t15\t-1\n",
    "chrom,start,end,depth\r\n\"a\",0,10,1\r\na,10.0,20,2\r\n",
];
pub const WIGGLES: [&str; 2] = [
    "track type=wiggle_0\nfixedStep chrom=a start=11 step=10 span=5\n1\n2.5\nfixedStep chrom=b start=1 step=5 span=5\n0\n",
    "# note\r\nvariableStep chrom=a span=2\r\n3 0.5\r\n21\t-1\r\na 30 32 4\r\n",
];
pub const GENOTYPES: [&str; 6] = [
    "id,L.1,L.2\n,bp,bp\na,3,4\nb,4,4\n#3,3,3\nSum,10,11\n",
    "Title\nA, B\nPop\na , 0101 003004\nPOP\nb , 0102\n000000\n",
    "A B\na 1 3 5\na 1 4 5\nb 2 3 -9\nb 2 3 -9\n",
    "2,2,1,2\nTitle,,,x\nInd,Pop,A,,B,\na,x,3,4,5,5\nb,x,3,3,0,0\n",
    "id,DRB.a1,DRB.a2,B-1,B-2\np1,4,11,7,7\np2,4,4,7,9.3\np3,11,13,NA,\np4,4,13,9.3,8\n",
    "Title\nTH01\tTH01\tx\tx.1\n\"1\"\tA\tC\t5\t6\n\"2\"\tA\tA\t6\t6\n",
];
pub const COUNTS: [&str; 5] = [
    "genotype,x,y\nAA,3,1\nAB,4,0\nBB,2,2\nNA,1,0\n",
    ",males,,,females\nid,AA,AB,BB,AA.1,AB.1,BB.1\nm,1,2,3,4,5,6\n",
    "marker,AA,AB,BB,total,NA\nm1,298,489,213,1000,2\nm2,1,0,5,6,0\n",
    "pop;MM;MN;NN;N\nx;1 200;38;13;1251\n",
    "1/1\t1/2\t2/2\t1/3\t2/3\t3/3\n4\t5\t6\t1\t0\t2\n",
];
pub const PHENOTYPES: [&str; 1] = ["pop,A,B,AB,O\nx,186,38,13,284\ny,10,0,2,20\n"];
pub const SAMPLES: [&str; 2] = [
    "Title\nsample,sex,father,mother,pop\ns0,M,0,0,n\ns1,female,,,s\ns2,1,s0,s1,n\n",
    "#FID\tIID\tSEX\tpop\n0\ts0\t1\tn\n0\ts3\tNA\ts\n",
];
pub const KEEP: [&str; 2] = ["s0\ns1\ns2\n", "FID IID\nf s0\nf s3\n"];
pub const GENETIC_MAPS: [&str; 3] = [
    "Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\nchr1\t3\t2.9\t0\nchr1\t82571\t2.0\t0.08\nchrX\t7\t1\t0\n",
    "position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n1 0 0\n7 1.5 0.25\n900 0 3\n",
    "1 rs1 0 4\n1 . 0.5 600\n23 . 1 -1\n",
];
pub const FAM: &str = "f s0 0 0 1 -9\nf s1 0 0 2 -9\nf s2 s0 s1 1 2\ng s3 0 0 0 1\ng s4 0 0 2 1\n";
pub const BIM: &str = "1\trs1\t0\t100\tA\tC\n23\trs2\t0\t5000000\t0\tG\n24\trs3\t0\t7\tT\tG\n";
pub const PLINK_BED: &[u8] = b"l\x1b\x01\xe4\x03\xff\x02\x0f\x01";
pub const LOGS: [&str; 5] = [
    "# num_warmup = 1\n# save_warmup = true\n# thin = 1\nlp__,a.1\n-7,0.1\n# Adaptation terminated\n-6,0.3\n-8,0.2\n",
    "[ID: 1]\nGen\tLnL\t\n0\t-1.5e+02\t\n10\t-1.2e+02\t\n20\t-99\t\n30\t-98\t\n40\t-99\t\n50\t-97\t\n60\t-9",
    "\"\";chain;x\n1;a;0,5\n2;b;1\n3;a;2\n4;b;3\n",
    "# mu sigma\n1 2\n3 4\n1 5\n2 2\n0 1\n7 1\n2 2\n1 1\n",
    "0,1\n1.5,2\n2.5,4\n",
];
pub const ALIGNMENTS: [&str; 9] = [
    "# STOCKHOLM 1.0\n#=GF ID x\n#=GF GA 1.5 2;\n#=GS a DE y\na MKV.L\nb MR-aL\n#=GC RF xxx.x\n\na WE\nb WD\n#=GC RF xx\n//\n",
    "CLUSTAL W (1.83)\n\na ACGT- 4\nb AC-TT 4\n  ** *\n\na AA\nb A-\n",
    ">a\nACgtG-\n>b\nA-GT\n",
    ">a\nMKV-L\n>b\nMRVAL\n",
    "#A3M#\n>ss_conf\n9876\n>a\nMKwV?\n>b\nMRV-w\n",
    " 2 6\na         ACG\nb c       A.?\n\nT-A\nTTA\n",
    "2 4\nlong_name_1 AC\nGT\nb AC\n-T\n",
    "#NEXUS\n[a [b]]\nbegin data;\ndimensions ntax=2 nchar=4;\nformat datatype=dna gap=- matchchar=. interleave;\nmatrix\na AC\n'b c' .{AG}\na GT\n'b c' -?\n;\nend;\n",
    "Kalign (2.0) alignment in ClustalW format\n\na ACGT\nb AC-T\n",
];

pub const MOTIFS: [&str; 8] = [
    "MEME version 4\nALPHABET= ACGU\nMOTIF a\nletter-probability matrix: w= 2\n1 0 0 0\n.5 .5 0 0\n",
    ">a b\nA [ 6 0 ]\nC [ 2 0 ]\nG [ 0 8 ]\nT [ 0 0 ]\n",
    "AC M1\nP0 A C G T\n01 6 2 0 0 A\n02 0 0 8 0 G\n//\n",
    ">AG\tx(y)/z\t6.0\n0.7\t0.1\t0.1\t0.1\n0.1\t0.1\t0.7\t0.1\n",
    ">a\n1 1 9 1\n9 1 1 1\n1 1 1 9\n9 1 1 1\n>b\n1 2 3 4\n",
    "TF Name\tx\nMotif\tM1\nPos\tA\tC\tG\tT\n1\t1\t0\t0\t0\n2\t0\t0\t1\t0\n",
    "Gene: x Motif: AG\nA:\t1 0\nC:\t0 0\nG:\t0 1\nT:\t0 0\n\ny\nA: 1\nC: 0\nG: 0\nT: 0\n",
    "1 AG 0.4\nEnergy matrix\nPO 1\nA: -1\nC: 1\nG: 1\nT: 1\nProbability matrix\nA: 1\nC: 0\nG: 0\nT: 0\n",
];

pub fn models() -> Vec<Vec<u8>> {
    let typed = r#"format = 1
alphabet = ["H", "T"]
[[state]]
name = "s"
start = 1
next = { a = 0.5, b = 0.5 }
[[state]]
name = "a"
label = "x"
min_duration = 2
emit.H = { H = 0.5, T = 0.5 }
emit.T = { H = 1 }
next = { a = 0.5, s = 0.4 }
end = 0.1
frozen = ["emit.H", "next.s"]
tie = { stay = "next.a" }
[[state]]
name = "b"
emit = { H = 0.9, T = 0.1 }
next = { b = 0.5, a = 0.5 }
tie = { stay = ["next.b"] }
prior = { emit = 1, next.a = 10 }
"#;
    vec![typed.into(), Model::preset("promoter").unwrap().to_string().into()]
}

pub fn profiles() -> Vec<Vec<u8>> {
    let build =
        |text| Builder::default().build("x", &Alignment::parse(text).unwrap()).unwrap().to_string().into();
    let version_2 = "HMMER2.0\nNAME two\nLENG 2\nALPH Nucleic\nNULE 0 0 0 0\nHMM A C G T\nm->m\n-28 * -5687\n\
                     1 -1892 -1526 -2061 1652 1\n- 0 0 0 0\n- -57 -5687 -5687 -2115 -379 -1585 -585 -57 *\n\
                     2 1768 -2564 -2145 -2324 2\n- * * * *\n- * * * * * * * * 0\n//\n";
    ALIGNMENTS[..2].iter().copied().map(build).chain([version_2.into()]).collect()
}

/// One record with a run of N and a masked run, in each version and byte order.
pub fn two_bit() -> Vec<Vec<u8>> {
    let file = |word: fn(u32) -> [u8; 4], version: u32, offset: &[u32]| {
        let words = |values: &[u32]| values.iter().copied().flat_map(word).collect::<Vec<_>>();
        let record = words(&[22, 1, 2, 3, 1, 0, 4, 0]);
        [words(&[0x1a41_2743, version, 1, 0]), b"\x01a".into(), words(offset), record, vec![0x1b; 6]].concat()
    };
    vec![file(u32::to_le_bytes, 0, &[22]), file(u32::to_be_bytes, 1, &[0, 26])]
}

/// Enough for the readers that take sixteen calls at once.
const PEOPLE: usize = 35;

fn header() -> String {
    let names: String = (0..PEOPLE).map(|i| format!("\ts{i}")).collect();
    format!(
        "##fileformat=VCFv4.2\n##contig=<ID=1,IDX=0>\n##contig=<ID=X,length=156040895>\n##FORMAT=<ID=GT>\n\
         ##PEDIGREE=<ID=s9,Father=s0>\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT{names}\n"
    )
}

pub fn vcf() -> Vec<u8> {
    let row = |start: &str, calls: [&str; 5]| format!("{start}\t{}\n", calls.repeat(PEOPLE / 5).join("\t"));
    let rows = [
        row("1\t5\trs1\tA\tC\t.\t.\t.\tGT", ["0/0", "0|1", "1/1", "./.", "0/0"]),
        row("X\t5000000\t.\tA\tC,G\t.\t.\t.\tGT:DP", ["0/2:7", "1:12", "./1", "0/0/1:3", "0|0:1"]),
        row("1\t9\t.\tA\t.\t.\t.\t.\tDP:GT", ["1:0/0", ".", "3:0/0", "4:0", "5:./."]),
    ];
    (header() + &rows.concat()).into()
}

pub fn bcf() -> Vec<u8> {
    let record = |chrom: u32, shape: u8, calls: &[u8]| {
        let calls = calls.repeat(PEOPLE / 5);
        let words = [33, 3 + calls.len() as u32, chrom, 4, 1, 0, 3 << 16, 1 << 24 | PEOPLE as u32];
        [&words.map(u32::to_le_bytes).concat(), &b"\x07\x17A\x17C\x17G\x11\0\x11\x01"[..], &[shape], &calls]
            .concat()
    };
    let text = header();
    [
        [b"BCF\x02\x02", &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat(),
        record(0, 0x21, &[2, 2, 2, 5, 4, 6, 0, 0, 4, 0x81]),
        record(1, 0x12, &[2, 0, 4, 0, 6, 0, 0, 0, 2, 0]),
    ]
    .concat()
}

/// Small blocks, so that much of the file is their headers.
pub fn bgzf(bytes: &[u8]) -> Vec<u8> {
    let block = |part: &[u8]| {
        let builder = flate2::GzBuilder::new().extra(*b"BC\x02\0\0\0");
        let mut encoder = builder.write(Vec::new(), flate2::Compression::fast());
        encoder.write_all(part).unwrap();
        let mut block = encoder.finish().unwrap();
        let last = block.len() as u16 - 1;
        block[16..18].copy_from_slice(&last.to_le_bytes());
        block
    };
    bytes.chunks(300).chain([&[][..]]).flat_map(block).collect()
}

/// A section of each kind, stored plain and compressed.
pub fn bigwigs() -> Vec<Vec<u8>> {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let (one, node) = (1_f32.to_bits(), |is_leaf: u32, items: u32| is_leaf | items << 16);
    let sections = [
        words(&[0, 0, 20, 0, 0, node(1, 2), 0, 10, one, 10, 20, 0]),
        words(&[0, 20, 40, 0, 10, node(2, 2), 20, one, 30, 0]),
        words(&[0, 40, 60, 10, 10, node(3, 2), one, 0]),
    ];
    let deflate = |section: &Vec<u8>| {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(section).unwrap();
        encoder.finish().unwrap()
    };
    let file = |blocks: &[Vec<u8>], inflated_bytes: u32| {
        let header = words(&[0x888f_fc26, 4, 64, 0, 0, 0, 112, 0, 0, 0, 0, 0, 0, inflated_bytes, 0, 0]);
        let names = words(&[0x78ca_8c91, 1, 4, 8, 1, 0, 0, 0, node(1, 1), u32::from(b'a'), 0, 100]);
        let mut index = words(&[0x2468_ace0, 3, 3, 0, 0, 0, 0, 60, 0, 0, 2, 0]);
        index.extend(words(&[node(0, 1), 0, 0, 0, 60, 188, 0, node(1, 3)]));
        let mut offset = 288;
        for (start, block) in (0..).step_by(20).zip(blocks) {
            index.extend(words(&[0, start, 0, start + 20, offset, 0, block.len() as u32, 0]));
            offset += block.len() as u32;
        }
        [header, names, index, blocks.concat()].concat()
    };
    vec![file(&sections, 0), file(&sections.each_ref().map(deflate), 48)]
}
