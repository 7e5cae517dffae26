//! The motif verbs, where the command does not reach.

use mendov::Source;
use mendov::files::motif::Background;
use mendov::io::{Bytes, Origin, Sink};
use mendov::motif::{Residues, file};
use mendov::verbs::motif::{scan, select};

#[test]
fn hits_that_do_not_fit_in_memory_give_the_same_table() {
    let motifs = file::parse(">m\nA 9 0 1 3 0 7\nC 0 9 1 3 0 0\nG 0 0 7 3 1 1\nT 0 0 0 0 8 1\n").unwrap();
    let source = Source::file(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/chr20_slice.fa.gz"));
    let table = |memory, q_value| {
        let options = scan::Options { p_value: 0.003, q_value, memory, ..Default::default() };
        let mut sinks = scan::Sinks { hits: Sink::collect(), ..Default::default() };
        (scan::run(&motifs, &source, None, &options, &mut sinks).unwrap(), sinks.hits.into_rows())
    };
    let whole = table(usize::MAX, None);
    assert!(whole.1.len() > 1000 && whole == table(10_000, None));
    let cut = Some(whole.1.iter().map(|hit| hit.q_value).fold(1.0, f64::min));
    let best = table(usize::MAX, cut);
    assert!(!best.1.is_empty() && best == table(10_000, cut));
}

#[test]
fn a_background_without_letters_is_refused() {
    let background = Background::File(Origin::Contents("n.fa".into(), Bytes::new(">a\nNNNN\n")));
    let error = background.frequencies(Residues::Dna).unwrap_err();
    assert!(error.to_string().contains("no unambiguous letter"), "{error}");
}

#[test]
fn a_motif_is_chosen_by_any_of_its_names() {
    let motifs = file::parse("AC MA0035.4\nID V$GATA_01\nNA GATA-1\nP0 A C G T\n01 0 0 9 0\n//\n").unwrap();
    let is_found = |name: &str| select(motifs.clone(), &[name.into()]).is_ok();
    assert_eq!(["MA0035.4", "ma0035", "V$GATA_01", "GATA-1"].map(is_found), [true; 4]);
    assert_eq!(["MA0035.3", "MA003"].map(is_found), [false; 2]);
}
