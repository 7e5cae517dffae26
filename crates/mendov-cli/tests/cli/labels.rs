//! Labels from GFF3, GTF and stranded BED.

use crate::sandbox::{Sandbox, column};

const GFF: &str = "##gff-version 3
x|.|region|1|12|.|+|.|Is_circular=true
x|.|gene|2|6|.|+|.|ID=a
x|.|CDS|3|4|.|+|0|Parent=a.1
%78|a source|CDS|3|5|.|+|0|Parent=a.2;Note=5\" long
###
x|.|probe|.|.|.|+|.|ID=unplaced
x|.|CDS|9|10|.|-|0|Parent=b
##FASTA
>x
ACGTCCGCGGAT
";

/// The record `x`, and the models `stranded.toml` and `plain.toml`.
fn with_models() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("x.fa", ">x\nACGTCCGCGGAT\n");
    sandbox.ok(
        "mendov hmm new --states c+,c-,i,b -o stranded.toml; mendov hmm new --states c,i,b -o plain.toml",
    );
    sandbox
}

fn score(sandbox: &Sandbox, model: &str, flags: &str) -> f64 {
    column(&sandbox.ok(&format!("mendov hmm score -m {model}.toml x.fa {flags}")), "log_likelihood")[0]
}

/// `|` stands for a tab.
#[track_caller]
fn assert_path(sandbox: &Sandbox, model: &str, text: &str, labels: &str, path: &str) {
    sandbox.write("in", text.replace('|', "\t"));
    let labelled = score(sandbox, model, &format!("--unlabelled b --labels {labels}"));
    let expected = score(sandbox, model, &format!("--path {}", path.replace(' ', ",")));
    assert!((labelled - expected).abs() < 1e-9, "{labels}: {text}");
}

#[test]
fn strands_count_only_for_a_model_that_has_them() {
    let sandbox = with_models();
    let gtf = "#!build 1\r\nx|s|CDS|3|5|.|+|0|gene_id \"a\";\r\n\r\nx s cds 9 10 . - 0 gene_id \"b\";\r\n";
    let titled = format!("Our genes\n{gtf}");
    let bed = "x|2|4|c|0|+\nx|2|5|c|0|+\nx|8|10|c|0|-\n";
    for (text, labels) in
        [(GFF, "c:CDS=in"), (gtf, "c:CDS=in"), (&titled, "c:CDS=in"), (bed, "in"), (bed, "c=in")]
    {
        assert_path(&sandbox, "stranded", text, labels, "b b c+ c+ c+ b b b c- c- b b");
        assert_path(&sandbox, "plain", text, labels, "b b c c c b b b c c b b");
    }
}

#[test]
fn features_are_picked_by_type_and_strand_and_the_first_wins() {
    let sandbox = with_models();
    assert_path(&sandbox, "plain", GFF, "c:CDS=in --labels i:gene=in", "b i c c c i b b c c b b");
    assert_path(&sandbox, "plain", GFF, "c:CDS-,gene=in", "b c c c c c b b c c b b");
    assert_path(&sandbox, "plain", GFF, "c:CDS+=in", "b b c c c b b b b b b b");
    assert_path(&sandbox, "plain", "x|.|c|1|2|.|.|.|.\nx|.|i|3|3|.|?|.", "in", "c c i b b b b b b b b b");
    let across_the_origin = format!("{GFF}x|.|CDS|12|13|.|+|0|ID=z\n");
    assert_path(&sandbox, "plain", &across_the_origin, "c:CDS=in", "c b c c c b b b c c b c");
}

#[test]
fn a_base_on_both_strands_may_have_any_label() {
    let sandbox = with_models();
    sandbox.write("both.bed", "x\t0\t7\tc\t0\t+\nx\t5\t12\tc\t0\t-\n");
    sandbox.write("apart.bed", "x\t0\t5\tc+\nx\t7\t12\tc-\n");
    let apart = score(&sandbox, "stranded", "--labels apart.bed --unlabelled unknown");
    assert_eq!(score(&sandbox, "stranded", "--labels both.bed"), apart);
}

#[test]
fn what_would_need_a_guess_is_refused() {
    let sandbox = with_models();
    let placed = GFF.replace("x|.|probe", "#");
    let cases = [
        (&*placed, "c=in", "the types 'CDS', 'gene', 'region'; say which are meant, as in c:TYPE=FILE"),
        (
            &placed,
            "in",
            "line 3, record x: the region 2-6 overlaps 1-12 on line 2 of in; pick features by type",
        ),
        (GFF, "c:exon=in", "no feature has the type 'exon'; the file has 'CDS', 'gene', 'probe', 'region'"),
        ("", "c:CDS=in", "no feature has the type 'CDS'; the file has none"),
        (
            GFF,
            "i:gene=in --labels c:CDS+=in",
            "all that is picked for 'c' lies within labels given before it",
        ),
        ("x|0|3|c|0|+\nx|4|5|c|0|.", "in", "line 2: this region has no strand"),
        ("x|.|CDS|0|5|.|+|0|.", "c=in", "line 1: the start is 0, but GFF counts from 1"),
        ("x|.|CDS|5|3|.|+|0|.", "c=in", "line 1: the start 5 lies after the end 3"),
        ("x|.|CDS|5|13|.|+|0|.", "c=in", "the region 5-13 runs past the end"),
        ("x|.|CDS|1|2|.|+|0|.\nx|.|CDS|5|6|.|1|0|.", "c=in", "line 2: the strand in column 7 is '1'"),
        ("x|.|CDS|1|2|.|+|0|.\nx|.|CDS|5|6", "c=in", "line 2: found 'x . CDS 5 6'"),
        ("x|.|CDS|one|2|.|+|0|.\nx|.|CDS|5|6|.|+|0|.", "c=in", "line 1: found"),
        ("##gff-version 3\nx,.,CDS,1,2,.,+,0,.", "c=in", "nine columns between tabs"),
    ];
    for (text, labels, message) in cases {
        sandbox.write("in", text.replace('|', "\t"));
        sandbox.fails(
            &format!("mendov hmm train -m stranded.toml x.fa --unlabelled b --labels {labels}"),
            1,
            message,
        );
    }
}
