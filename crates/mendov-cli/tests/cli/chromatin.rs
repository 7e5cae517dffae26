//! Learning, segmenting and enrichment.

use crate::sandbox::{Sandbox, assert_numbers, column, in_repository, rows};

fn with_example() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "cp {:?}/*chr11* .; mkdir binary; mv *_binary.txt.gz binary; gunzip binary/*",
        in_repository("examples")
    ));
    sandbox
}

#[test]
fn both_model_files_give_the_segments_and_the_likelihood_of_learning() {
    let sandbox = with_example();
    sandbox.ok("mendov chromatin learn binary --states 5 --posteriors --state-by-line -o learned
                for model in model_5.txt model.toml; do
                    mendov chromatin segment -m learned/$model binary -o $model
                    for file in $(ls $model); do cmp $model/$file learned/$file; done
                done");
    // `hmm score` goes bin by bin, on a table.
    let scores = sandbox.ok("for cell in GM12878 K562; do tail -n +2 binary/$cell* > $cell.tsv; done
                             mendov hmm score -m learned/model.toml GM12878.tsv K562.tsv");
    let stated: f64 = rows(&sandbox.read("learned/model_5.txt"))[0][3].parse().unwrap();
    assert_numbers(&[column(&scores, "log_likelihood").iter().sum()], &[stated], 1e-6);

    let posteriors = sandbox.read("learned/POSTERIOR/K562_5_chr11_posterior.txt");
    let states = sandbox.read("learned/STATEBYLINE/K562_5_chr11_statebyline.txt");
    assert_eq!((posteriors.lines().count(), states.lines().count()), (40_002, 40_002));
    for (row, state) in rows(&posteriors).iter().zip(states.lines()).skip(2) {
        let row: Vec<f64> = row.iter().map(|cell| cell.parse().unwrap()).collect();
        assert_numbers(&[row.iter().sum()], &[1.0], 3e-4);
        assert!(row.iter().all(|&p| p <= row[state.parse::<usize>().unwrap() - 1]));
    }
}

#[test]
fn a_range_keeps_each_model_and_segments_with_the_best() {
    let sandbox = with_example();
    sandbox.ok(
        "mendov chromatin learn binary --states 1-3 -o out; mendov chromatin learn binary --states 2 -o two
                cmp out/model_2.txt two/model_2.txt; ls out/model_1.txt out/K562_3_segments.bed",
    );
    let table = sandbox.read("out/comparison.tsv");
    assert_eq!(column(&table, "free_parameters"), [10.0, 23.0, 38.0]);
    assert!(column(&table, "log_likelihood").is_sorted());
}

#[test]
fn marks_are_matched_by_name_or_refused() {
    let sandbox = with_example();
    let learn = "mendov chromatin learn binary --states 3";
    sandbox.ok(&format!(
        "{learn} -o usual; cp binary/K562* K562.txt
         awk -v OFS='\t' 'NR > 1 {{ first = $1; $1 = $7; $7 = first }} 1' K562.txt | sed 's/$/\\r/' > binary/K562_chr11_binary.txt
         {learn} -o swapped; cmp usual/K562_3_segments.bed swapped/K562_3_segments.bed
         cut -f 1-9 K562.txt > binary/K562_chr11_binary.txt"
    ));
    sandbox.fails(&format!("{learn} -o out"), 1, "choose shared ones with --marks");
    sandbox.fails(
        "mendov chromatin segment -m usual/model_3.txt binary -o out",
        1,
        "the mark 'WCE' is not among",
    );
    sandbox.fails(&format!("{learn} --marks CTCF,ctcf -o out"), 2, "'ctcf' is not among");
    sandbox.ok(&format!("{learn} --marks H3K4me3,CTCF -o two"));
    let warnings = sandbox.both("mendov chromatin segment -m two/model_3.txt binary --cells K562 -o out").1;
    assert!(warnings.contains("the model has no H3K27ac, "), "{warnings}");
    assert_eq!(sandbox.ok("ls out"), "K562_3_dense.bed\nK562_3_segments.bed\n");
}

#[test]
fn damaged_marks_and_models_are_refused_with_their_place() {
    let sandbox = Sandbox::new();
    let learn = "mendov chromatin learn a_binary.txt --states 2 -o out";
    for (text, message) in [
        ("A\tc\nm\tn\n0\t1\n0", "line 4: this row should have a value for each mark (2), and has 1"),
        ("A\tc\nm\tn\n0\t1\n0\t3\n", "line 4: found '3'"),
        ("A\tc\nm\tn\n0\t1\n\n0\t1\n", "line 4: an empty row"),
        ("A\tc\nm\tm\n0\t1\n", "heads two columns"),
        ("m\tn\n0\t1\n0\t1\n", "line 2: the second line must name"),
        ("A\tc\nm\tn\n", "fewer bins (0) than states"),
        ("A\tc\nm\tn\n0\t2\n1\t2\n", "'n' has too few values"),
        ("", "line 1"),
    ] {
        sandbox.write("a_binary.txt", text);
        sandbox.fails(learn, 1, message);
    }
    sandbox.write("a_binary.txt", "A\tc\nm\tn\n0\t1\n0\t1\n0\t0\n");
    sandbox.write("sizes", "c\t400\n");
    sandbox.fails(&format!("{learn} --sizes sizes"), 1, "too few for the 3 bins");
    sandbox.fails(&format!("{learn} --counts"), 1, "no file here has _signal");
    sandbox.fails(&format!("{learn} --paired"), 2, "binarised already");
    sandbox.ok(&format!("{learn}; head -n -1 out/model_2.txt > cut.txt; gzip -k a_binary.txt"));
    sandbox.fails("mendov chromatin learn . --states 2 -o new", 1, "holds c of 'A' too");
    sandbox.fails("mendov chromatin segment -m cut.txt a_binary.txt -o new", 1, "is the file cut short?");
}

#[test]
fn reads_become_segments_in_one_command_as_calls_or_as_counts() {
    let sandbox = Sandbox::new();
    let reads = |rich: std::ops::Range<usize>| -> String {
        let depth =
            |bin: usize| if rich.contains(&bin) { 12 + bin % 5 } else { usize::from(bin.is_multiple_of(3)) };
        (0..1000).map(|bin| format!("c\t{}\t{}\t+\n", 200 * bin, 200 * bin + 50).repeat(depth(bin))).collect()
    };
    sandbox.write("x.bed", reads(100..130));
    sandbox.write("y.bed", reads(500..540));
    sandbox.write("design.tsv", "A\tx\tx.bed\nA\ty\ty.bed\nB\tx\tx.bed\n");
    sandbox.write("sizes", "c\t200100\n");
    for counts in ["", "--counts"] {
        sandbox.ok(&format!(
            "rm -rf bins one two; mendov chromatin binarize design.tsv --sizes sizes {counts} -o bins
             mendov chromatin learn bins --states 3 {counts} -o two
             mendov chromatin learn design.tsv --sizes sizes --states 3 {counts} -o one; diff -r one two
             mendov chromatin segment -m one/model.toml design.tsv --sizes sizes -o two; diff -r one two"
        ));
        assert_eq!(sandbox.ok("cut -f 3 one/A_3_segments.bed | xargs"), "20000 26000 100000 108000 200000\n");
    }
}

#[test]
fn files_are_not_read_with_another_width_than_they_were_binarised_with() {
    let sandbox = Sandbox::new();
    sandbox.write("x.narrowPeak", "c\t3000\t6000\n");
    sandbox.write("design.tsv", "A\tm\tx.narrowPeak\n");
    sandbox.write("sizes", "c\t20000\n");
    let (binarize, learn) = (
        "mendov chromatin binarize design.tsv --sizes sizes -o bins",
        "mendov chromatin learn bins --states 2",
    );
    let ends =
        |flags: &str| sandbox.ok(&format!("{learn} {flags} -o out; cut -f 3 out/A_2_segments.bed | xargs"));
    sandbox.ok(&format!("{binarize} --bin 1000"));
    assert_eq!(ends("--bin 1000"), "3000 6000 20000\n");
    sandbox.fails(&format!("{learn} -o new"), 1, "give --bin 1000");
    sandbox.fails("mendov chromatin segment -m out/model.toml bins/*binary.txt -o new", 1, "give --bin 1000");
    sandbox.ok(binarize);
    assert_eq!(ends(""), "3000 6000 20000\n");

    sandbox.ok("head -50 bins/A_c_binary.txt | sed s/A/B/ > bins/B_c_binary.txt");
    assert!(sandbox.both(&format!("{learn} -o out")).1.contains("c has 100 bins in 'A' and 48 in 'B'"));
}

#[test]
fn counts_of_unequal_depth_get_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("a_signal.txt", "A\tc\nm\tn\n1\t4\n3\t0\n");
    sandbox.write("b_signal.txt", "B\tc\nm\tn\n-1\t9\n-1\t3\n");
    let warnings = sandbox.both("mendov chromatin learn . --counts --states 1 -o out").1;
    assert!(warnings.contains("'B' has 3.0 times the n reads of 'A'"), "{warnings}");
}

#[test]
fn names_that_are_nearly_alike_are_kept_apart_or_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("a_binary.txt", "A\tc\nm\tn\n0\t1\n0\t1\n1\t0\n1\t0\n");
    sandbox.ok("echo c 0 300 | tee v4.starts.bed v4.ends.bed > x.narrowPeak; echo c 800 > sizes
                mendov chromatin learn a_binary.txt --states 2 --anchors v4.* -o out
                ls out/A_2_v4.starts.bed_neighborhood.txt out/A_2_v4.ends.bed_neighborhood.txt");
    sandbox.write("design.tsv", "A\tm\tx.narrowPeak\nA\tN\tx.narrowPeak\n");
    sandbox.fails(
        "mendov chromatin segment -m out/model.toml design.tsv --sizes sizes -o new",
        1,
        "name them alike",
    );
}

#[test]
fn enrichments_are_those_worked_out_by_hand() {
    let sandbox = Sandbox::new();
    // The last bin counts in full, so E2 has 600 of 1,000 bases.
    sandbox.write("segments.bed", "c\t0\t600\tE2\nc\t600\t950\tE10\n");
    sandbox.write("genes.bed", "c\t500\t700\nc\t550\t900\nc\t1000\t1100\nd\t0\t9\n");
    sandbox.write("other.bed", "1\t0\t9\n");
    let (table, warnings) = sandbox.both("mendov chromatin enrich segments.bed genes.bed other.bed");
    assert_eq!(rows(&table)[1][..2], ["E2", "genes.bed"]);
    assert_numbers(&[column(&table, "fold")[0], column(&table, "fold")[2]], &[0.25 / 0.6, 0.75 / 0.4], 1e-12);
    assert!(warnings.contains("nothing in other.bed lies within the segments"));
    sandbox.fails("mendov chromatin enrich segments.bed other.bed", 1, "no annotation lies within");
    sandbox.fails(
        "cat segments.bed segments.bed | mendov chromatin enrich - genes.bed",
        1,
        "two segments hold",
    );

    for anchors in ["c\t450\t+\nc\t650\t-\n", "c\t450\t999\tg\t0\t+\nc\t0\t651\th\t0\t-\n"] {
        sandbox.write("anchors", anchors);
        let table = sandbox.ok("mendov chromatin neighborhood segments.bed anchors --reach 200");
        assert_eq!(column(&table, "anchors"), [1.0; 6]);
        assert_numbers(&column(&table, "fold")[2..4], &[0.5 / 0.6, 0.5 / 0.4], 1e-12);
    }
}

#[test]
fn names_stay_text_in_the_report_and_it_loads_nothing() {
    let sandbox = Sandbox::new();
    let name = "<img src=x onerror=\"a()\">&";
    sandbox.write("a_binary.txt", format!("{name}\tc\n{name}\tn\n0\t1\n0\t1\n1\t0\n1\t0\n"));
    sandbox.write("<img x>.bed", "c\t0\t300\n");
    sandbox.ok("mendov chromatin learn a_binary.txt --states 2 --annotations *.bed --anchors *.bed -o out
                mendov chromatin segment -m out/model.toml a_binary.txt --report new/page.html -o new");
    for page in ["out/report.html", "new/page.html"] {
        let page = sandbox.read(page).replace("xmlns=\"http://www.w3.org/2000/svg\"", "");
        assert!(page.contains("&lt;img src=x") && page.matches("<svg").count() >= 3);
        assert!(["<img", "<script", "<link", "http", "url("].iter().all(|loader| !page.contains(loader)));
    }
    assert_eq!(sandbox.ok("head -1 out/*dense.bed").matches('"').count(), 6);
}
