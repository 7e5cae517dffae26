//! The motif pipelines, where the command does not reach.

use mendov::files::Source;
use mendov::files::motif::{Background, Draw, Scan};
use mendov::motif::{Residues, Scoring};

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
            genome_coordinates: false,
            memory,
            output: output.clone(),
        };
        (scan.run().unwrap(), std::fs::read_to_string(&output).unwrap())
    };
    let whole = table(Scan::MEMORY);
    assert!(whole.1.lines().count() > 1000 && whole == table(10_000));
}

#[test]
fn a_background_without_letters_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("n.fa");
    std::fs::write(&path, ">a\nNNNN\n").unwrap();
    let error = Background::File(path).frequencies(Residues::Dna).unwrap_err();
    assert!(error.to_string().contains("no unambiguous letter"), "{error}");
}

#[test]
fn a_motif_is_chosen_by_any_of_its_names() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("m.dat");
    std::fs::write(&input, "AC MA0035.4\nID V$GATA_01\nNA GATA-1\nP0 A C G T\n01 0 0 9 0\n//\n").unwrap();
    let is_found = |name: &str| {
        let draw = Draw {
            input: input.clone(),
            residues: None,
            motifs: vec![name.into()],
            columns: None,
            all_columns: false,
            pseudocount: 0.0,
            corrected: false,
            title: None,
            output: folder.path().join("m.svg"),
        };
        draw.run().is_ok()
    };
    assert_eq!(["MA0035.4", "ma0035", "V$GATA_01", "GATA-1"].map(is_found), [true; 4]);
    assert_eq!(["MA0035.3", "MA003"].map(is_found), [false; 2]);
}
