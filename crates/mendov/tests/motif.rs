//! The motif pipelines, where the command does not reach.

use mendov::files::Source;
use mendov::files::motif::{Background, Scan};
use mendov::motif::Scoring;

#[test]
fn hits_that_do_not_fit_in_memory_give_the_same_table() {
    let folder = tempfile::tempdir().unwrap();
    let (motifs, output) = (folder.path().join("m.jaspar"), folder.path().join("hits.tsv"));
    std::fs::write(&motifs, ">m\nA 9 0 1 3 0 7\nC 0 9 1 3 0 0\nG 0 0 7 3 1 1\nT 0 0 0 0 8 1\n").unwrap();
    let table = |memory| {
        let scan = Scan {
            source: Source::file(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/chr20_slice.fa.gz")),
            motif_files: vec![motifs.clone()],
            motifs: Vec::new(),
            background: Background::Input,
            scoring: Scoring { p_value: 0.003, ..Scoring::new(Vec::new()) },
            memory,
            output: output.clone(),
        };
        (scan.run().unwrap(), std::fs::read_to_string(&output).unwrap())
    };
    let whole = table(Scan::MEMORY);
    assert!(whole.1.lines().count() > 1000 && whole == table(10_000));
}
