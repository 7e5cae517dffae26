//! Lists and tables as people save them give what a clean file gives, or a message.

use crate::sandbox::Sandbox;

/// Runs `command` on each text as the file `in`. All must give the same as the first.
#[track_caller]
fn assert_alike(sandbox: &Sandbox, command: &str, texts: &[&str]) {
    let result = |text: &str| {
        sandbox.write("in", text);
        sandbox.ok(&format!("mendov {command} # {text:?}"))
    };
    let clean = result(texts[0]);
    texts[1..].iter().for_each(|text| assert_eq!(result(text), clean, "{text}"));
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, command: &str, cases: &[(&str, &str)]) {
    for (text, message) in cases {
        sandbox.write("in", text);
        sandbox.fails(&format!("mendov {command} # {text:?}"), 1, message);
    }
}

#[test]
fn a_lone_column_may_start_with_two_words() {
    let plain = "state\nlight_rain\nsun\nsun\nlight_rain\nsun\n";
    assert_alike(&Sandbox::new(), "chain fit in", &[plain, &plain.replace('_', " ")]);
}

#[test]
fn columns_of_many_states() {
    let sandbox = Sandbox::new();
    let numbered: Vec<String> = (0..60).map(|n| format!("E{}", n * n % 37)).collect();
    let acids =
        ["ala", "arg", "asn", "cys", "gln", "his", "ile", "lys", "met", "phe", "pro", "thr", "trp", "val"];
    for states in [numbered, (0..90).map(|n| acids[n * 5 % 14].to_owned()).collect()] {
        let column = states.join("\n");
        let indexed: String = states.iter().zip(0..).map(|(state, n)| format!("{n},{state}\n")).collect();
        let forms = [states.join(" "), format!("State\n{column}"), column, format!(",weather\n{indexed}")];
        assert_alike(&sandbox, "chain fit in", &forms.each_ref().map(String::as_str));
    }
    assert_alike(&sandbox, "chain fit in", &["a b__c a", "t,state\n1,a\n2,\"b, c\"\n3,a"]);
    assert_alike(&sandbox, "chain fit in", &["dna rna dna", "dna,rna,dna"]);
    assert_alike(&sandbox, "chain fit in --alphabet protein", &[">1\nSTATE", "STATE"]);
    assert_alike(&sandbox, "chain fit in", &["ATG GCC ATG", "state\nATG\nGCC\nATG"]);
    assert_alike(&sandbox, "chain fit in", &["t,state\n1,<50\n2,>50\n3,<50", "state\n<50\n>50\n<50"]);
    assert_alike(
        &sandbox,
        "chain fit in",
        &["1 2 2 1", "1.0\n2.0\n2\n1", "\"\",\"x\"\n\"1\",1\n\"2\",2\n\"3\",2\n\"4\",1"],
    );
}

#[test]
fn no_step_is_counted_between_two_subjects_or_across_a_gap() {
    let sandbox = Sandbox::new();
    let forms = [
        "a a b\nc c a",
        "a\u{a0}a\u{a0}b\nc c a",
        "a,a,b,,c,c,a",
        "id,state\np1,a\np1,a\np1,b\np2,c\np2,c\np2,a",
        "id,state\np1,a\n,a\n,b\np2,c\n,c\n,a",
        "time;Patient;state\n1;p1;a\n1;p2;c\n2;p1;a\n2;p2;c\n3;p1;b\n3;p2;a",
        "id,sequence\np1,a a b\np2,c c a",
    ];
    assert_alike(&sandbox, "chain fit in", &forms);
    let refused = [
        ("mouse,state\nx,a\nx,b\ny,a\ny,a", "--id-column 'mouse'"),
        ("mouse,state\n1,a\n1,b\n2,a\n2,a", "--id-column 'mouse'"),
        ("id,year,state\nx,2021,a\nx,2020,b", "--time-column 'year'"),
        ("id,date,state\nx,May 2,a\nx,May 1,b", "--time-column 'date'"),
        ("mouse,time,state\nx,1,a\nx,2,b\ny,1,a\ny,2,a", "line 4: 'time' is the same as on line 2"),
        ("time,state\n01/02/2024,a\n02/01/2024,b", "day or the month first"),
        ("time,state\n24-01-31,a\n24-02-01,b", "or the year"),
        ("id,state\nx,a\nNA,b\ny,a\nNA,a", "line 3: 'id' is missing"),
        ("id,time,state\n", "no row follows the header"),
        ("state\n", "no row follows the header"),
        ("state\n1\n#DIV/0!\n2", "line 3: '#DIV/0!' is a spreadsheet's error"),
        ("id,patient,state\n1,x,a\n2,x,b", "choose one with --id-column"),
        ("id,state,state\nx,a,b\nx,b,b", "--columns"),
        ("date,weather\nMay 1,a\nMay 2,b\nMay 3,a\nMay 4,a", "--columns"),
        ("id,y1,y2\np1,a,b\np2,a,a", "--columns"),
        ("p1,a,b\np2,a,a\np3,b,a", "names or numbers the rows"),
        ("Weather in May\nsun rain sun sun\nrain rain sun", "may be a title"),
        ("ATG\nGCC\nATG\nTAA", "one state or a sequence"),
        ("AC\nGT\nCG\nAC", "one state or a sequence"),
        ("6616\n1234\n5521", "one state or a sequence"),
    ];
    assert_refused(&sandbox, "chain fit in", &refused);
    sandbox.write("in", forms[0]);
    let clean = sandbox.ok("mendov chain fit in");
    for (text, flags) in [
        ("mouse,state\n#1,a\n#1,a\n#1,b\n#2,c\n#2,c\n#2,a", "--id-column mouse"),
        ("id,year,state\nx,2022,b\nx,2021,a\ny,2019,c\nx,2020,a\ny,2021,a\ny,2020,c", "--time-column YEAR"),
        (
            "who;seen;health\nx;3.1.2024;b\nx;30.12.2023;a\nx;31.12.2023;a\ny;1.1.2024;c\ny;2.1.2024;c\ny;13.1.2024;a",
            "--id-column who --time-column 2 --columns health",
        ),
        ("id,y1,y2,y3,y4\np1,a,a,b,\np2,-,c,c,a", "--columns y1,y2,y3,y4 --missing -"),
        ("id,state,note\np1,a,x\np1,a,\np1,b,\np2,c,y\np2,c,\np2,a,", "--columns state"),
    ] {
        sandbox.write("in", text);
        assert_eq!(sandbox.ok(&format!("mendov chain fit in {flags}")), clean, "{text}");
    }
    assert_alike(
        &sandbox,
        "chain fit in",
        &[">1\ndna rna\n>2\nrna cell\n>3\nrna rna", "dna rna\nrna cell\nrna rna"],
    );
}

#[test]
fn only_ids_that_number_the_rows_make_one_sequence() {
    let sandbox = Sandbox::new();
    sandbox.ok("mendov hmm new --states 2 --alphabet dry,wet -o m.toml");
    for (text, flags, lengths) in [
        ("id,state\n1,dry\n2,wet", "", &[2.0][..]),
        ("id,time,state\n2,1,dry\n1,2,wet", "", &[2.0]),
        ("id,state\n1,dry\n2,wet", "--id-column id", &[1.0, 1.0]),
        ("id,state\nann,dry\nbob,wet", "", &[1.0, 1.0]),
    ] {
        sandbox.write("in", text);
        let scores = sandbox.ok(&format!("mendov hmm score -m m.toml in {flags}"));
        assert_eq!(crate::sandbox::column(&scores, "length"), lengths, "{text}");
    }
}

#[test]
fn numbers_and_na_may_be_states() {
    let sandbox = Sandbox::new();
    assert!(sandbox.both("seq 998 1009 | mendov chain fit -").1.contains("12 states (998, 999, 1000"));
    sandbox.write("in", "state\nEU\nNA\nAS\nEU\nEU\nNA\nAS\nAS\nEU\n");
    assert!(sandbox.both("mendov chain fit in -q").1.contains("line 3: 'NA' was taken for a missing value"));
    assert!(sandbox.ok("mendov chain fit in --missing ''").ends_with("NA\t1\t0\t0\n"));
}

#[test]
fn a_missing_observation_is_a_position_without_information() {
    let sandbox = Sandbox::new();
    sandbox.ok("mendov hmm new --states 2 --alphabet dry,wet -o m.toml; mendov hmm new --states 2 --alphabet HT -o c.toml");
    let score = |model: &str, text: &str| {
        sandbox.write("in", text);
        crate::sandbox::column(&sandbox.ok(&format!("mendov hmm score -m {model} in")), "log_likelihood")
    };
    let summed =
        score("m.toml", "dry dry dry wet\ndry dry wet wet").iter().map(|log| log.exp()).sum::<f64>().ln();
    for text in ["state\ndry\ndry\nNA\nwet", "dry dry NA wet", "dry,dry,,wet", ">1\ndry dry\nnan wet"] {
        crate::sandbox::assert_numbers(&score("m.toml", text), &[summed], 1e-12);
    }
    // pandas writes a missing value in a lone column as a pair of quotes.
    for text in ["state\ndry\ndry\n\"\"\nwet\n\"\"\n", "dry\ndry\n\"\"\nwet"] {
        crate::sandbox::assert_numbers(&score("m.toml", text), &[summed], 1e-12);
    }
    // Far enough down for the file to be streaming.
    let long = |last: &str| score("c.toml", &format!("{}{last}", "H T H\n".repeat(2000)));
    assert_eq!(long("H NA T")[2000..], score("c.toml", "H,,T"));
    sandbox.write("in", "dry dry NA wet dry\nwet wet wet wet wet");
    assert_eq!(sandbox.ok("mendov hmm score -m m.toml in | cut -f 1,3 | xargs").trim(), "id length 1 5 2 5");
    sandbox.ok("mendov hmm train -m m.toml in | mendov hmm decode -m - in");
}

#[test]
fn the_wrong_kind_of_file_is_named() {
    let sandbox = Sandbox::new();
    sandbox.ok("mendov hmm new --states 2 --alphabet dry,wet -o m.toml");
    let files = [
        ("LOCUS       p 20 bp DNA\nORIGIN\n 1 gaattc\n//\n", "is GenBank"),
        ("##fileformat=VCFv4.2\n#CHROM\tPOS\n", "is VCF"),
        ("chr1\t5\t9\nchr1\t20\t30\n", "is BED"),
        ("HMMER3/f [3.3]\nNAME x\n", "is a profile"),
        ("PK\x03\x04rest", "save the sheet as CSV"),
    ];
    for command in [
        "digest cut -e EcoRI in",
        "hmm decode -m m.toml in",
        "cpg find in",
        "chain stationary in",
        "hmm show -m in",
    ] {
        assert_refused(&sandbox, command, &files);
    }
}

#[test]
fn a_hidden_markov_model_takes_the_same_lists() {
    let sandbox = Sandbox::new();
    sandbox.ok("mendov hmm new --states 2 --alphabet 123456 -o die.toml; mendov hmm new --preset promoter -o dna.toml");
    let rolls = [
        "6616",
        "6\n6\n1\n6\n",
        "roll\r\n6\r\n6\r\n1\r\n6",
        "6,6,1,6",
        "6 6, 1 6",
        "t,state\n1,6\n2,6\n3,1\n4,6",
    ];
    assert_alike(&sandbox, "hmm score -m die.toml in", &rolls);
    assert_refused(
        &sandbox,
        "hmm score -m die.toml in",
        &[("\n1,16,6,3", "line 2: '16' is not in the alphabet")],
    );
    assert_alike(&sandbox, "cpg score in", &["ACGT\nCCG", "dna\nACGT\nCCG", "name,seq\n1,ACGT\n2,CCG"]);
    let wrapped = format!("{0}\n{0}\nACGT\n", "GAATTCCGAT".repeat(6));
    assert_refused(&sandbox, "digest cut in -e EcoRI", &[(&wrapped, "one wrapped sequence")]);

    sandbox.write("x.fa", ">x\nACGTCCGCGGATAT\n");
    let score = "hmm score -m dna.toml x.fa --unlabelled background --labels promoter=in";
    assert_alike(
        &sandbox,
        score,
        &[
            "x\t4\t8",
            "seqnames,start,end,width,strand\nx,5,8,4,*",
            ",seqnames,start,end,strand,width\n1,x,5,8,*,4",
        ],
    );
    assert_refused(
        &sandbox,
        score,
        &[("chrom,start,length\nx,4,4", "is a length"), ("x:4-8\nx 9 10", "x:4-8")],
    );
    assert!(
        sandbox
            .ok("mendov hmm decode -m dna.toml x.fa -o a.csv; cat a.csv")
            .starts_with("chrom,start,end,label\nx,0,")
    );
}

#[test]
fn what_is_written_reads_back() {
    let sandbox = Sandbox::new();
    for (states, order) in [("0 1", 0), ("0 1", 2), ("1 10", 2), ("0.5 1.5", 1), ("=a +(b)", 1)] {
        let names: Vec<&str> = states.split(' ').collect();
        sandbox.write("in", [0, 1, 1, 0, 0, 1, 0, 1, 1, 1, 0, 0, 0, 1].map(|state| names[state]).join(" "));
        let [tsv, csv] = ["a.tsv", "a.csv"].map(|file| {
            sandbox.ok(&format!(
                "mendov chain fit in --order {order} -o {file}; mendov chain score -m {file} in | cut -f 3-"
            ))
        });
        assert!(tsv == csv && tsv.contains("\n14\t-"), "{states}: {tsv}");
    }
    let drawn = "mendov hmm new --states 2 --alphabet N,A,B -o m.toml; mendov hmm sample -m m.toml --count 200 --length";
    for flags in ["1", "2"] {
        assert_eq!(
            sandbox.ok(&format!("{drawn} {flags} | mendov hmm score -m m.toml -")).lines().count(),
            201
        );
    }
}

#[test]
fn names_that_could_be_leftovers_are_kept() {
    let sandbox = Sandbox::new();
    for (text, people) in [
        ("group,AA,AB,BB\nControl,10,20,30\nAML,20,30,10\nALL,15,25,33", "60 60 73"),
        ("group,G.1,G.2\nAML,3,4\nAML,3,3\nALL,4,4\nALL,3,4", "4"),
        ("id,G.1,G.2\n1,n,n\n2,N,n\n3,N,N", "3"),
        ("id,fid,G.1,G.2\n1,x,3,4\n2,x,3,3\n3,x,4,4\n1,y,3,4", "4"),
        ("genotype,M,F\nAA,1,2\nAB,3,4\nBB,5,6", "9 12"),
        ("no,genotype,count\n1,AA,10\n2,AB,20\n3,BB,30\n4,NA,6", "60"),
    ] {
        sandbox.write("in", text);
        assert_eq!(sandbox.ok("mendov pop hwe in | cut -f 7 | tail -n +2 | xargs").trim(), people, "{text}");
    }
}

#[test]
fn columns_of_a_chain_go_by_their_names() {
    let sandbox = Sandbox::new();
    let forms = [
        ",sun,rain\nsun,.9,.1\nrain,.5,.5",
        ",rain_next,sun_next\nsun,.1,.9\nrain,.5,.5",
        ",R,S\nsun,.1,.9\nrain,.5,.5",
        ",sun,rain\n0,.9,.1\n1,.5,.5",
    ];
    assert_alike(&sandbox, "chain stationary in", &forms);
    assert_refused(&sandbox, "chain stationary in", &[(",A,B\nBelow,.9,.1\nAbove,.5,.5", "initials")]);
    assert_alike(&sandbox, "chain stationary in", &[",0,1\n0,.9,.1\n1,.5,.5", ",X1,X0\n0,.1,.9\n1,.5,.5"]);
}

#[test]
fn only_people_and_their_alleles_are_counted() {
    let sandbox = Sandbox::new();
    let (header, people) = ("id,L.1,L.2\n", "a,9.3,12\nb,12,12\nc,9.3,9.3\nd,12,9.3\n");
    let ending = |row: &str| format!("{header}{people}{row}");
    let same = [
        ending(""),
        format!("{header},Allele 1,Allele 2\n{people}"),
        ending("Grand Total:,42.6,42.6\nMean,10.65,10.65"),
        ending(",42.6,42.6"),
    ];
    assert_alike(&sandbox, "pop hwe in", &same.each_ref().map(String::as_str));
    let missing = ["e,0,0", "e,NULL,None", "e,--,-1"].map(ending);
    assert_alike(&sandbox, "pop hwe in", &missing.each_ref().map(String::as_str));
    assert_alike(
        &sandbox,
        "pop hwe in",
        &["id,L.1,L.2\na,A,G\nb,A,A\nc,0,0", "id,L.1,L.2\na,a,g\nb,A,A\nc,N,N"],
    );
    for (row, message) in [("e,9.30,12", "zeros"), ("e,09-Mar,12", "date"), ("a,12,12", "earlier row")] {
        assert_refused(&sandbox, "pop hwe in", &[(&ending(row), message)]);
    }
}

#[test]
fn only_counts_add_up() {
    let sandbox = Sandbox::new();
    let forms = [
        "pop,AA,AB,BB\ncount,30,50,20",
        "pop,AA,AB,BB,All\ncount,30,50,20,100",
        "genotype,count\nAA,30\nAB,50\nBB,20\nTotal,100",
    ];
    assert_alike(&sandbox, "pop hwe in", &forms);
    let refused = [
        (",Count,,,Percent,,\npop,AA,AB,BB,AA,AB,BB\nx,8,4,8,40,20,40", "under 'Percent'"),
        ("pop,AA,AB,BB,,pop,AA,AB,BB\nx,40,20,40,,y,25,50,25", "side by side"),
        ("genotype;north;south\nMM;1.787;30\nMN;3.039;50\nNN;1.303;20", "north holds '1.787'"),
    ];
    assert_refused(&sandbox, "pop hwe in", &refused);
    let typed = ["A=186,B=38,AB=13,O=284", "A=186,B=38,AB=13,0=284", "A=186,B=38,AB=13,O=284,Total=521"];
    assert_alike(&sandbox, "pop freq --recessive O --phenotypes $(cat in)", &typed);
    assert_alike(
        &sandbox,
        "pop freq --recessive O in",
        &["A,B,AB,O\n186,38,13,284", "A,B,AB,0\n186,38,13,284"],
    );
    assert_alike(&sandbox, "pop freq in", &["M,MN,N,N\n3,5,2,10", "M,MN,N,N.1\n3,5,2,10"]);
    sandbox.fails("mendov pop freq --recessive O --phenotypes A=186,B=38,ab=13,O=284", 2, "letter case");
    sandbox.fails("mendov pop freq --phenotypes A=186,B=38,AB=13,O=284", 2, "--recessive O");
}
