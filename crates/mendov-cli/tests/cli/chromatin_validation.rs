//! The chromatin verbs against what ChromHMM 1.27 wrote for real data.

use crate::sandbox::{Sandbox, column, data, rows};

fn with_data() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("ln -s {:?}/* .", data("signals")));
    sandbox
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn binarised_files_are_chromhmms() {
    let sandbox = with_data();
    for (set, expected, flag) in [
        ("chr21", "expected", ""),
        ("k562_chr1", "expected", ""),
        ("k562_chr1", "expected_paired", "--paired"),
        ("ctcf_chr22", "expected", ""),
    ] {
        sandbox.ok(&format!(
            "rm -rf out; mendov chromatin binarize reads/{set}/table.txt --sizes reads/hg19.sizes {flag} --gzip -o out
             diff <(ls out) <(ls reads/{set}/{expected}); cmp <(zcat out/*) <(zcat reads/{set}/{expected}/*)"
        ));
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn a_track_of_coverage_gives_nearly_the_calls_of_its_reads() {
    let sandbox = with_data();
    // Reads per million, in steps of 20 bases, of fragments of 200.
    let counts = sandbox.ok(r#"zcat reads/ctcf_chr22/*ChIP* | awk -v OFS='	' '
            { start = int(($6 == "+" ? $2 : $3 - 200) / 20); for (i = 0; i < 10; i++) depth[start + i]++ }
            END { for (i in depth) print "chr22", 20 * i, 20 * i + 20, depth[i] * 1e6 / NR }' | sort -k 2n > x.bedGraph
        { echo A reads reads/ctcf_chr22/*ChIP*; echo A track x.bedGraph; } > design
        mendov chromatin binarize design --sizes reads/hg19.sizes -o out
        awk 'NR > 2 { reads += $1; track += $2; both += $1 * $2 } END { print both / reads "\t" both / track }' out/*"#);
    assert!(rows(&counts)[0].iter().all(|share| share.parse::<f64>().unwrap() > 0.7), "{counts}");
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn its_model_gives_its_segments_and_enrichments() {
    with_data().ok("ln -s chromatin/* .
        mendov chromatin segment -m expected/model_10.txt binary --sizes hg18.sizes \
            --annotations coords --anchors RefSeqTSS.hg18.anchors.txt.gz -o out
        for cell in GM12878 K562; do zcat expected/${cell}_10_segments.bed.gz | cmp - out/${cell}_10_segments.bed; done
        mendov chromatin enrich expected/GM12878_10_segments.bed.gz coords --matrix overlap.txt
        mendov chromatin neighborhood expected/GM12878_10_segments.bed.gz RefSeqTSS* --matrix RefSeqTSS_neighborhood.txt
        for table in overlap.txt RefSeqTSS_neighborhood.txt; do
            cmp $table expected/GM12878_10_$table; cmp $table out/GM12878_10_$table
        done");
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn the_default_fit_beats_its_likelihood() {
    let sandbox = with_data();
    for (states, theirs, margin) in
        [(10, -742_604.1, 500.0), (15, -715_488.1, 2000.0), (25, -694_888.0, 2500.0)]
    {
        let model = sandbox.ok(&format!(
            "mendov chromatin learn chromatin/binary --states {states} -o out; cat out/model_{states}.txt"
        ));
        let ours: f64 = rows(&model)[0][3].parse().unwrap();
        assert!(ours > theirs + margin, "{states} states: {ours}");
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn counts_give_a_state_that_sits_on_the_starts_of_genes() {
    let sandbox = with_data();
    sandbox.ok(
        "mendov chromatin learn reads/chr21/table.txt --sizes reads/hg19.sizes --counts --states 5 -o out",
    );
    let table =
        sandbox.ok("mendov chromatin enrich out/cell_5_segments.bed reads/coords_hg19/RefSeqTSS.hg19.bed.gz");
    let emissions = sandbox.read("out/emissions_5.txt");
    let highest = |values: Vec<f64>| (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b]));
    assert_eq!(highest(column(&table, "fold")), highest(column(&emissions, "H3K4me3")));
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn tracks_of_counts_give_the_calls_of_their_reads() {
    let sandbox = with_data();
    let binarize = "mendov chromatin binarize design --sizes reads/hg19.sizes -o out";
    sandbox.ok(&format!(
        r#"read cell mark chip control < reads/ctcf_chr22/table.txt
        for file in $chip $control; do
            zcat reads/ctcf_chr22/$file | awk '{{ reads[int(($6 == "+" ? $2 + 100 : $3 - 101) / 200)]++ }}
                END {{ for (bin in reads) print "chr22", 200 * bin, 200 * bin + 200, reads[bin] }}' | sort -k 2n > $file.bg
        done
        echo $cell $mark $chip.bg $control.bg > design
        {binarize}; cmp out/* <(zcat reads/ctcf_chr22/expected/*)"#
    ));
}
