//! Chunks of any size, on any number of threads, give what reading straight through gives.

use mendov_io::{Input, Output};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Alphabet, Layouts, PackedDna, SequenceReader, Sequences};

/// A chunk size that no input reaches.
const WHOLE: usize = usize::MAX;

fn reader(input: Input, alphabet: &Alphabet, chunk_size: usize) -> SequenceReader {
    let mut reader = SequenceReader::new(input, alphabet, Layouts::Named).unwrap();
    reader.chunk_size = chunk_size;
    reader.keep_descriptions();
    reader
}

/// The batches, and then the error or the repeated ids.
fn batches(mut reader: SequenceReader, symbols: usize) -> (Vec<Sequences>, String) {
    let (mut batch, mut all) = (Sequences::new(reader.alphabet()), Vec::new());
    loop {
        match reader.read_batch(&mut batch, symbols) {
            Ok(true) => all.push(batch.clone()),
            Ok(false) => return (all, format!("{:?}", reader.repeated_ids())),
            Err(error) => return (all, error.to_string()),
        }
    }
}

/// The records after the first `skipped` batches.
fn packed(
    mut reader: SequenceReader,
    skipped: usize,
    symbols: usize,
) -> Result<Vec<(String, PackedDna)>, String> {
    let (mut batch, mut records) = (Sequences::new(reader.alphabet()), Vec::new());
    for _ in 0..skipped {
        reader.read_batch(&mut batch, symbols).map_err(|error| error.to_string())?;
    }
    let keep = |id: &str, dna: &mut PackedDna| {
        records.push((id.to_owned(), dna.clone()));
        Ok(())
    };
    reader.for_each_packed(keep).map_err(|error| error.to_string())?;
    Ok(records)
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

fn fasta() -> impl Strategy<Value = String> {
    let ending = || prop::sample::select(vec!["\n", "\n", "\r\n", "\r", "\n\n"]);
    let line = prop_oneof![
        200 => "[ACGTNacgt]{0,150}",
        100 => "[ACGT]{60}",
        60 => ">[a-cé]{1,3}( [a-z >]{0,90})?",
        10 => ";[a-z >]{0,90}",
        10 => "[ACGT \u{a0}\u{feff}]{0,70}",
        1 => "[ACGT]{0,90}[%é]A",
    ];
    let lines = prop::collection::vec((line, ending()).prop_map(|(line, ending)| line + ending), 0..40);
    (lines, "(>z|AC)?").prop_map(|(lines, last)| format!(">first\n{}{last}", lines.concat()))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn chunks_change_neither_batches_nor_errors(
        text in fasta(), chunk_size in 1..400_usize, symbols in 100..1500_usize, threads in 1..5_usize, skipped in 0..3_usize,
    ) {
        let open = |alphabet: &Alphabet, size| reader(Input::from_bytes("a", text.clone()).unwrap(), alphabet, size);
        for alphabet in [Alphabet::dna(), Alphabet::parse("A,C,G,T,N").unwrap()] {
            let found = on_threads(threads, || batches(open(&alphabet, chunk_size), symbols));
            prop_assert_eq!(found, batches(open(&alphabet, WHOLE), symbols));
        }
        let found = on_threads(threads, || packed(open(&Alphabet::dna(), chunk_size), skipped, symbols));
        prop_assert_eq!(found, packed(open(&Alphabet::dna(), WHOLE), skipped, symbols));
    }
}

#[test]
fn long_records_come_whole_from_plain_bgzf_and_joined_files() {
    let letters =
        |length: usize| (0..length).map(|i| ["A", "C", "G", "T", "N", "a", "c\n"][i * i % 1009 % 7]);
    let record = |length| format!(">{length}\n{}\n", letters(length).collect::<String>());
    let text = [300_000, 7_000_000, 5, 400_000].map(record).concat();
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.fa", "a.fa.gz", "padded.fa.gz"] {
        let path = folder.path().join(name);
        let mut output = Output::create(&path).unwrap();
        output.write(text.as_bytes()).unwrap();
        output.commit().unwrap();
        if name == "padded.fa.gz" {
            let once = std::fs::read(&path).unwrap();
            std::fs::write(&path, [&once[..], &[0; 100], &once, &[0; 3]].concat()).unwrap();
        }
        let read = |size| batches(reader(Input::open(&path).unwrap(), &Alphabet::dna(), size), 1 << 20);
        let expected = read(WHOLE);
        assert_eq!(expected.0[0].get(1).len(), 7_000_000);
        for threads in [1, 3] {
            assert!(on_threads(threads, || read(40_000)) == expected, "{name}");
        }
    }
}
