//! `mendov hmm` over numbers.

use crate::sandbox::{Sandbox, assert_numbers, column, in_repository, rows};

/// Zucchini and MacDonald (2009) start EM on the earthquakes from this model.
const POISSON: &str = r#"format = 2
tracks = { count = "poisson" }

[[state]]
name = "calm"
start = 0.5
emit.count = { mean = 10 }
next = { calm = 0.9, active = 0.1 }

[[state]]
name = "active"
start = 0.5
emit.count = { mean = 30 }
next = { calm = 0.1, active = 0.9 }
"#;

const MIXED: &str = r#"format = 2
tracks = { reads = "poisson", ratio = "gaussian" }

[[state]]
name = "low"
start = 0.5
emit.reads = { mean = 2 }
emit.ratio = { mean = 0, sd = 1 }
next = { low = 0.9, high = 0.1 }

[[state]]
name = "high"
start = 0.5
emit.reads = { mean = 20 }
emit.ratio = { mean = 3, sd = 1 }
next = { low = 0.1, high = 0.9 }
"#;

fn with_models() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("poisson.toml", POISSON);
    sandbox.write("mixed.toml", MIXED);
    sandbox.ok(&format!("cp {:?} quakes.tsv", in_repository("examples/earthquakes.tsv")));
    sandbox
}

/// The earthquakes in bins of 100 bases from base 1,000 on, as bedGraph and as wiggle.
fn with_tracks() -> Sandbox {
    let sandbox = with_models();
    sandbox.ok(r#"awk 'NR > 1 { print "chr1", 800 + 100 * NR, 900 + 100 * NR, $2 }' OFS='\t' quakes.tsv > q.bedGraph
                  (echo fixedStep chrom=chr1 start=1001 step=100 span=100; cut -f4 q.bedGraph) | gzip > q.wig.gz"#);
    sandbox
}

fn parameter(model: &str, key: &str) -> Vec<f64> {
    let after = model.split(key).skip(1);
    after.map(|rest| rest.split([' ', ',', '\n']).next().unwrap().parse().unwrap()).collect()
}

#[test]
fn the_earthquakes_give_the_published_values() {
    let sandbox = with_models();
    let score = sandbox.ok("mendov hmm score -m poisson.toml quakes.tsv");
    assert_numbers(&column(&score, "log_likelihood"), &[-413.27542], 1e-5);
    let plain = "--plain --tolerance 0 --pseudocount 0 --iterations 2";
    let trained = sandbox.ok(&format!("mendov hmm train -m poisson.toml quakes.tsv {plain}"));
    assert_numbers(&parameter(&trained, "log_likelihood = "), &[-343.13618], 1e-5);

    let best =
        sandbox.ok("mendov hmm train --states 2-3 --family count=poisson quakes.tsv --comparison c.tsv");
    assert_numbers(&column(&sandbox.read("c.tsv"), "log_likelihood"), &[-341.8787, -328.52748], 0.05);
    assert_eq!(column(&sandbox.read("c.tsv"), "free_parameters"), [5.0, 11.0]);
    assert_numbers(&parameter(&best, "mean = "), &[15.421, 26.018], 0.05);
}

#[test]
fn tracks_give_a_table_s_results_in_genome_coordinates() {
    let sandbox = with_tracks();
    let in_bases = |cell: &str| (1000 + 100 * cell.parse::<usize>().unwrap()).to_string();
    for options in ["", "--method posterior", "--method legal", "--best 3", "--draws 2"] {
        let of_table = sandbox.ok(&format!("mendov hmm decode -m poisson.toml quakes.tsv {options}"));
        let line = |row: &Vec<&str>| {
            format!("chr1\t{}\t{}\t{}\n", in_bases(row[1]), in_bases(row[2]), row[3..].join("\t"))
        };
        let expected: String = rows(&of_table).iter().map(line).collect();
        for data in ["q.bedGraph", "q.wig.gz", "q.wig.gz --bin 100", "- < q.bedGraph"] {
            assert_eq!(sandbox.ok(&format!("mendov hmm decode -m poisson.toml {options} {data}")), expected);
        }
    }
    for (verb, name) in [("posterior", "active"), ("explain", "posterior")] {
        let [table, track] = ["quakes.tsv", "q.bedGraph"]
            .map(|data| sandbox.ok(&format!("mendov hmm {verb} -m poisson.toml {data}")));
        assert_eq!(column(&table, name), column(&track, name));
        let first_bases: Vec<f64> =
            column(&table, "position").iter().map(|row| 901.0 + 100.0 * row).collect();
        assert_eq!(column(&track, "position"), first_bases);
    }
    let part = sandbox.ok("mendov hmm score -m poisson.toml q.bedGraph --region chr1:1150-1400");
    let same = sandbox.ok("mendov hmm score -m poisson.toml --seq 14,8,10");
    assert_eq!(rows(&part)[1][2..], rows(&same)[1][2..]);
}

#[test]
fn a_bigwig_reads_as_the_bedgraph_that_it_holds() {
    let sandbox = with_tracks();
    let write = "mendov hmm posterior -m poisson.toml q.bedGraph --function calm=3,active=40 --digits 0";
    sandbox.ok(&format!("{write} -o p.bw; {write} -o p.bedGraph; gzip -k p.bw"));
    for region in ["", "--region chr1:2001-7050"] {
        let explain =
            |data| sandbox.ok(&format!("mendov hmm explain -m poisson.toml --bin 100 {region} {data}"));
        for data in ["p.bw", "p.bw.gz", "- < p.bw"] {
            assert_eq!(explain(data), explain("p.bedGraph"));
        }
    }
    sandbox.ok("head -c 200 p.bw > cut.bw; mv p.bw reads.bw; head -50 q.bedGraph > short.bg; printf 'chr1 20000 20100 1\\n' > ratio.bg");
    sandbox.fails("mendov hmm score -m poisson.toml cut.bw", 1, "cut.bw: this bigWig is damaged");
    let mixed = "mendov hmm score -m mixed.toml --bin 100 reads.bw";
    sandbox.fails(
        &format!("{mixed} ratio.bg"),
        1,
        "ratio.bg, record chr1: the record has values up to 20100, but reads.bw gives it 11700",
    );
    sandbox.ok("mendov hmm posterior -m poisson.toml short.bg --label calm -o ratio.bw");
    sandbox.fails(&format!("{mixed} ratio.bw"), 1, "different assemblies");
}

#[test]
fn a_sample_is_read_back_and_its_labels_supervise_training() {
    let sandbox = with_models();
    sandbox.ok("mendov hmm sample -m mixed.toml --length 500 --count 3 -o d.csv --labels-out truth.bed");
    let table = sandbox.read("d.csv").replace(',', "\t");
    let truth = sandbox.read("truth.bed");
    let is_high = rows(&truth).into_iter().flat_map(|row| {
        vec![row[3] == "high"; row[2].parse::<usize>().unwrap() - row[1].parse::<usize>().unwrap()]
    });
    let high: Vec<f64> =
        column(&table, "reads").into_iter().zip(is_high).filter(|pair| pair.1).map(|pair| pair.0).collect();
    let trained = sandbox.ok("mendov hmm train -m mixed.toml d.csv --labels truth.bed");
    let mean = high.iter().sum::<f64>() / high.len() as f64;
    assert_numbers(&parameter(&trained, "reads = { mean = ")[1..], &[mean], 1e-2);

    sandbox.ok("awk -F, '{ print $3, $1, $2 }' d.csv > swapped.txt");
    let [straight, swapped] =
        ["d.csv", "swapped.txt"].map(|data| sandbox.ok(&format!("mendov hmm score -m mixed.toml {data}")));
    assert_eq!((column(&straight, "length"), &straight), (vec![500.0; 3], &swapped));
}

#[test]
fn a_probe_has_the_label_of_its_middle_and_a_run_spans_its_gaps() {
    let sandbox = with_models();
    sandbox.write("p.wig", "variableStep chrom=c span=10\n1 0\n101 9\n301 31\n501 28\n");
    let path = sandbox.ok("mendov hmm decode -m poisson.toml p.wig | tee path.bed");
    assert_eq!(path, "c\t0\t110\tcalm\nc\t300\t510\tactive\n");
    sandbox.write("wide.bed", "c\t0\t305\tcalm\nc\t305\t9000\tactive\n");
    let score = |known: &str| sandbox.ok(&format!("mendov hmm score -m poisson.toml p.wig {known}"));
    let expected = score("--path calm,calm,active,active");
    assert_eq!([score("--labels path.bed"), score("--labels wide.bed")], [expected.clone(), expected]);
    let track = sandbox.ok("mendov hmm posterior -m poisson.toml p.wig --label active --digits 1");
    assert_eq!(track, "c\t0\t10\t0\nc\t100\t110\t0\nc\t300\t310\t1\nc\t500\t510\t1\n");
    sandbox.ok("mendov hmm decode -m poisson.toml p.wig --plot a.svg; grep -q '>count<' a.svg; grep -q '>active<' a.svg");
}

#[test]
fn bins_hold_what_was_asked_for() {
    let sandbox = with_models();
    sandbox.write("a.bg", "c\t10\t20\t1\nc\t20\t30\t2\nc\t30\t40\t5\nc\t70\t80\t4\n");
    let values = |options: &str| {
        let table = sandbox.ok(&format!("mendov hmm explain -m poisson.toml a.bg --bin 20 {options}"));
        rows(&table).iter().skip(1).step_by(2).map(|row| row[2]).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(values("--aggregate rounded --uncovered missing"), "1 4 NA 4");
    assert_eq!(values("--aggregate rounded --uncovered zero"), "1 4 0 2");
    assert_eq!(values("--aggregate sum --uncovered missing"), "NA 7 NA NA");
    assert_eq!(values("--aggregate sum --uncovered zero"), "1 7 0 4");
    assert_eq!(values("--aggregate max --uncovered zero --missing 5"), "1 2 0 4");
    assert_eq!(values("--aggregate rounded --uncovered zero --region c:25-50"), "4 0");
    let score = "mendov hmm score -m poisson.toml a.bg";
    sandbox.fails(&format!("{score} --bin 20"), 1, "a.bg, record c: the track has gaps, as at 40-70");
    sandbox.fails(&format!("{score} --bin 20 --uncovered missing"), 1, "--aggregate sum or rounded");
    sandbox.fails(
        &format!("{score} --bin 25 --aggregate sum"),
        1,
        "line 2, record c: the interval 20-30 lies in several bins",
    );
}

#[test]
fn bad_data_is_named_with_its_place() {
    let sandbox = with_models();
    for (text, message) in [
        ("count\n3\n\n-1\n", "a, line 4, record 1: at position 2 of track 'count'"),
        ("id,n\nx,3\ny,1\nx,2.5\n", "a, line 4, record x: at position 2 of track 'count'"),
        ("count\n3\n4\n-inf\n", "a, line 4: in column 'count', the value is infinite"),
        ("count\n3\n4\n?\n", "a, line 4: in column 'count', '?' is no number"),
        ("year,n\n1990,3\n1991,4\n", "the column 'year' seems to say where or when"),
        ("x,y\n1,3\n2,4\n", "the tracks must be 'count', but the data has 'x', 'y'"),
        ("name,count\na,3\nb,4\nTotal,7\n", "line 4: this row seems to sum up the others"),
        ("id,count\na,3\na,4\nTotal,7\n", "line 4: this row seems to sum up the others"),
        ("When,What\nyear,count\n1990,3\n1991,-4\n1992,5\n", "line 4, record 1: at position 2"),
        ("time,count\n1,3\n2,4\n1,5\n", "line 4: the time is the same as on line 2"),
        ("c\t0\t10\t1\nc\t10\t20\t0.5\n", "a, record c: at 10-20 of track 'count'"),
        ("c\t0\t10\t1\r\nc\t5\t15\t2\r\n", "a, line 2, record c: the interval 5-15 overlaps 0-10"),
        ("c\t20\t30\t1\nc\t0\t10\t2\n", "a, line 2, record c: the interval 0-10 comes after 20-30"),
        ("c\t0\t10\t1\nd\t0\t10\t2\nc\t10\t20\t1\n", "line 3, record c: the interval 10-20 is apart"),
        ("c\t0\t10\t1\nc\t10\t50\t2\nc\t50\t60\t1\n", "give --bin (10 would undo that)"),
        ("fixedStep chrom=c start=0 step=1\n1\n", "a, line 1: wiggle counts from 1"),
        (">a\nACGT\n", "the file is FASTA, but this needs numbers"),
    ] {
        sandbox.write("a", text);
        sandbox.fails("mendov hmm decode -m poisson.toml a -o out.bed", 1, message);
    }
    sandbox.write("reads.bg", "chr1\t0\t10\t1\n");
    for (text, message) in [
        ("1\t0\t10\t1\n", "ratio.bg: it has records such as '1', and reads.bg has only others"),
        ("chr1\t5\t10\t1\n", "ratio.bg, record chr1: interval 1 is 5-10 here, and 0-10 in reads.bg"),
    ] {
        sandbox.write("ratio.bg", text);
        sandbox.fails("mendov hmm decode -m mixed.toml ratio.bg reads.bg", 1, message);
    }
    sandbox.write("tied.csv", "id,time,count\na,1,3\na,2,4\na,2,5\n");
    assert!(sandbox.both("mendov hmm score -m poisson.toml tied.csv").1.contains("keep their order"));
    let fit = "mendov hmm train --states 2 --family gaussian";
    sandbox.fails(&format!("sed s/year/when/ quakes.tsv | {fit} -"), 1, "the column 'when' only rises");
    sandbox.fails(&format!("{fit} quakes.tsv -m poisson.toml"), 2, "cannot be used with");
    sandbox.fails("mendov hmm train quakes.tsv", 2, "give --model, or for numbers --states and --family");
    sandbox.fails("mendov hmm score -m poisson.toml quakes.tsv --bin 5", 2, "the data is a table");
}

#[test]
fn an_unreadable_first_value_is_no_heading() {
    let sandbox = Sandbox::new();
    for (table, message) in [
        ("count\n1,234\n200\n300\n500\n987\n", "line 2: in column 'count', '1,234' is no number"),
        ("count\n<5\n20\n30\n12\n", "line 2: in column 'count', '<5' is no number"),
        ("year\tcount\n1900\t1,234\n1901\t2,100\n", "line 2: in column 'count', '1,234' is no number"),
    ] {
        sandbox.write("counts.txt", table);
        sandbox.fails("mendov hmm train counts.txt --columns count --states 1 --family poisson", 1, message);
    }
    sandbox.write("counts.txt", "count\n\"1,234\"\n200\n300\n500\n");
    sandbox.fails("mendov hmm train counts.txt --states 1 --family poisson", 1, "line 2");
}
