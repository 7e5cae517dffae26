//! However records are laid out in a file, they read back the same.

use mendov_io::{Input, Result};
use mendov_seq::{Alphabet, Layouts, PackedDna, SequenceReader, Sequences, Spool, Symbols, bed};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Records = Vec<(String, Vec<u8>)>;

const LETTERS: &[u8] = b"ACGTNRYSWKMBDHV";

fn reader(bytes: &[u8]) -> Result<SequenceReader> {
    SequenceReader::new(Input::from_bytes("test", bytes)?, &Alphabet::dna(), Layouts::Named)
}

fn read(bytes: &[u8]) -> Result<Records> {
    let (mut reader, mut batch, mut records) = (reader(bytes)?, Sequences::new(&Alphabet::dna()), Vec::new());
    while reader.read_batch(&mut batch, 500)? {
        records.extend(
            (0..batch.len())
                .map(|i| (batch.id(i).to_owned(), batch.get(i).iter().map(|code| code as u8).collect())),
        );
    }
    Ok(records)
}

fn read_packed(bytes: &[u8]) -> Result<Vec<(String, PackedDna)>> {
    let mut records = Vec::new();
    reader(bytes)?.for_each_packed(|id, dna| {
        records.push((id.to_owned(), dna.clone()));
        Ok(())
    })?;
    Ok(records)
}

#[track_caller]
fn assert_reads_as(bytes: &[u8], records: &Records) {
    assert!(read(bytes).unwrap() == *records);
    let packed = read_packed(bytes).unwrap();
    assert!(
        packed
            == records
                .iter()
                .map(|(id, codes)| (id.clone(), PackedDna::from_codes(codes)))
                .collect::<Vec<_>>()
    );
    for ((_, dna), (_, codes)) in packed.iter().zip(records) {
        let start = codes.len() / 3;
        assert!(
            dna.codes(start..codes.len()).iter().copied().eq(codes[start..].iter().map(|&code| code.min(4)))
        );
    }
}

fn text(codes: &[u8]) -> String {
    codes.iter().map(|&code| char::from(LETTERS[code as usize])).collect()
}

fn fasta(records: &Records, width: usize, ending: &str) -> String {
    let lines = |(id, codes): &(String, Vec<u8>)| {
        [format!(">{id} a > note")].into_iter().chain(codes.chunks(width).map(text)).collect::<Vec<_>>()
    };
    records.iter().flat_map(lines).map(|line| line + ending).collect()
}

fn twobit(records: &Records, version: u32, big_endian: bool) -> Vec<u8> {
    let word =
        |value: usize| if big_endian { (value as u32).to_be_bytes() } else { (value as u32).to_le_bytes() };
    let mut head = [0x1a41_2743, version as usize, records.len(), 0].map(word).concat();
    let start = head.len() + records.iter().map(|(id, _)| id.len() + 5 + 4 * version as usize).sum::<usize>();
    let mut body = Vec::new();
    for (id, codes) in records {
        head.push(id.len() as u8);
        head.extend(id.bytes());
        let (offset, high) = (word(start + body.len()), &[0; 4][..4 * version as usize]);
        head.extend(if big_endian { [high, &offset] } else { [&offset, high] }.concat());
        let unknown: Vec<usize> = (0..codes.len()).filter(|&i| codes[i] == 4).collect();
        let numbers =
            [&[codes.len(), unknown.len()], &unknown[..], &vec![1; unknown.len()], &[1, 0, codes.len(), 0]]
                .concat();
        body.extend(numbers.into_iter().flat_map(word));
        body.extend(codes.chunks(4).map(|four| {
            (0..).zip(four).fold(0, |byte, (i, &code)| byte | [2, 1, 3, 0, 0][code as usize] << (6 - 2 * i))
        }));
    }
    [head, body].concat()
}

fn records(codes: u8) -> impl Strategy<Value = Records> {
    let code = prop_oneof![9 => 0..4_u8, 1 => 0..codes];
    prop::collection::vec(("[a-z0-9|:.]{1,9}", prop::collection::vec(code, 0..400)), 1..6)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn fasta_as_people_save_it(records in records(15), width in 1..200_usize, ending in "\n|\r\n|\r|\n\n| \t\r\n|\n;note\n") {
        let clean = fasta(&records, width, &ending);
        assert_reads_as(clean.as_bytes(), &records);
        assert_reads_as(format!("\u{feff}\n# remark\nMy genome, v2\r\n{}", clean.trim_end()).as_bytes(), &records);
        assert_reads_as(clean.to_lowercase().as_bytes(), &records);
        assert_reads_as(clean.replace('T', "U").as_bytes(), &records);
        assert_reads_as(&"\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<_>>(), &records);
    }

    #[test]
    fn fastq_with_wrapped_lines_and_any_qualities(records in records(15), width in 1..500_usize, quality in "[@+>I]") {
        let wrap = |line: String| line.as_bytes().chunks(width).map(|part| format!("{}\r\n", str::from_utf8(part).unwrap())).collect::<String>();
        let fastq: String = records.iter().map(|(id, codes)| format!("@{id}\n{}+\n{}", wrap(text(codes)), wrap(quality.repeat(codes.len())))).collect();
        assert_reads_as(fastq.as_bytes(), &records);
    }

    #[test]
    fn twobit_in_both_versions_and_byte_orders(records in records(5), version in 0..2_u32, big_endian: bool, cut in 0.0..1.0) {
        let bytes = twobit(&records, version, big_endian);
        assert_reads_as(&bytes, &records);
        prop_assert!(read(&bytes[..(cut * bytes.len() as f64) as usize]).is_err());
    }

    #[test]
    fn damaged_files_never_panic(records in records(5), place in 0.0..1.0, byte: u8) {
        for mut bytes in [twobit(&records, 1, false), fasta(&records, 60, "\n").into_bytes()] {
            let index = (place * place * bytes.len() as f64) as usize;
            bytes[index] = byte;
            let message = |error: mendov_io::Error| error.to_string();
            prop_assert_eq!(read(&bytes).map(|all| all.len()).map_err(message), read_packed(&bytes).map(|all| all.len()).map_err(message));
        }
    }
}

fn long_records() -> Records {
    let code = |i: usize| if i % 70_001 < 30 { 4 } else { (i.wrapping_mul(2_654_435_761) >> 13 & 3) as u8 };
    (0..3000)
        .map(|n| {
            (
                format!("record{n}"),
                (0..if n % 1000 == 7 { 700_003 } else { n % 311 }).map(|i| code(i + n)).collect(),
            )
        })
        .collect()
}

#[test]
fn records_that_straddle_buffers() {
    let records = long_records();
    for (width, ending) in [(60, "\n"), (1, "\r\n"), (3, "\r"), (usize::MAX, "\n")] {
        assert_reads_as(fasta(&records, width, ending).as_bytes(), &records);
    }
    assert_reads_as(&twobit(&records, 0, false), &records);
}

#[test]
fn a_bad_letter_deep_in_a_file_is_located() {
    let mut records = long_records();
    records[2007].1[600_000] = 14;
    for ending in ["\n", "\r\n", "\r"] {
        let text = fasta(&records, 7, ending).replace('V', "E");
        let line = 1 + text[..text.find('E').unwrap()].matches(ending).count();
        let expected = format!(
            "test, line {line}, record record2007: 'E' at position 600001 is not in the dna alphabet; this looks like protein"
        );
        assert!(read(text.as_bytes()).unwrap_err().to_string().starts_with(&expected));
        assert!(read_packed(text.as_bytes()).unwrap_err().to_string().starts_with(&expected));
    }
}

#[test]
fn a_region_is_cut_from_a_long_record() {
    let records = long_records();
    let mut reader = reader(fasta(&records, 60, "\n").as_bytes()).unwrap();
    reader.restrict(Some("record1007:100,001-300,000".parse().unwrap()));
    let mut batch = Sequences::new(&Alphabet::dna());
    assert!(reader.read_batch(&mut batch, usize::MAX).unwrap());
    assert_eq!((batch.len(), batch.offset(0), batch.record_length(0)), (1, 100_000, 700_003));
    assert!(batch.get(0) == Symbols::Narrow(&records[1007].1[100_000..300_000]));
}

#[test]
fn plain_text_in_other_alphabets() {
    let codes = |text, alphabet| {
        let records =
            Sequences::parse(text, &Alphabet::parse(alphabet).unwrap()).map_err(|error| error.to_string())?;
        Ok::<_, String>(records.iter().map(|symbols| symbols.iter().collect::<Vec<_>>()).collect::<Vec<_>>())
    };
    assert_eq!(codes("HtT\r\n\r\nT H,T", "HT").unwrap(), [vec![0, 1, 1], vec![1, 0, 1]]);
    assert_eq!(codes("sun  Rain\tsun\nRAIN,sun", "sun,rain").unwrap(), [vec![0, 1, 0], vec![1, 0]]);
    assert_eq!(codes(" aA é\n", "aA é").unwrap(), [[2, 0, 1, 2, 3]]);
    assert_eq!(codes(">x\nsun\nrain\n", "sun,rain").unwrap(), [[0, 1]]);
    assert!(
        codes("sun\nsun fog", "sun,rain")
            .unwrap_err()
            .contains("line 2, record 2: 'fog' at position 2 is not in the alphabet (sun rain)")
    );
    let words: Vec<String> = (0..1000).map(|word| format!("w{word}")).collect();
    assert_eq!(codes("w999 w255 w0", &words.join(",")).unwrap(), [[999, 255, 0]]);
}

#[test]
fn a_spool_returns_records_from_memory_and_from_disk() {
    let large = PackedDna::from_codes(&[0, 1, 2, 3, 2, 1, 1].repeat(1 << 20));
    let record = |n: usize| {
        if n.is_multiple_of(2) { large.clone() } else { PackedDna::from_codes(&[4, 4, 1, 4][..n % 5]) }
    };
    let (mut spool, mut dna) = (Spool::default(), PackedDna::default());
    (0..40).for_each(|n| spool.push(&n.to_string(), &mut record(n)).unwrap());
    assert!((0..40).all(|n| spool.pop(&mut dna).unwrap() == Some(n.to_string()) && dna == record(n)));
    assert_eq!(spool.pop(&mut dna).unwrap(), None);
}

#[test]
fn bed_as_people_save_it() {
    let read = |text: &str| {
        let mut found = Vec::new();
        let keep = |feature: bed::Feature<'_>| {
            found.push(format!("{} {:?} {:?}", feature.chrom, feature.range, feature.name));
            Ok(())
        };
        bed::read(Input::from_bytes("a.bed", text)?, keep).map(|()| found)
    };
    let expected = read("c1\t0\t5\tisland\nc1\t7\t9\n").unwrap();
    assert_eq!(expected, ["c1 0..5 Some(\"island\")", "c1 7..9 None"]);
    for text in [
        "\u{feff}track name=x\r\nc1  0 5  island\r\n\r\nc1 7\t9 \r\n",
        "My islands, January 2027\n\nchrom;start;end;name\n\"c1\";0;5;\"island\"\n;;;\nc1;7;9;",
        "# made by hand\rc1,0,5,island,0,+\rc1, 7, 9",
    ] {
        assert_eq!(read(text).unwrap(), expected);
    }
    for (text, problem) in [
        ("c1\t5\t2", "line 1: the start 5"),
        ("c1\t1.5\t9\nc1\t7\t9", "line 1: found"),
        ("c1\t0\t5\nc1\tx\ty", "line 2: found"),
        (">a\nACGT", "the file is FASTA, but this needs BED"),
    ] {
        assert!(read(text).unwrap_err().to_string().contains(problem));
    }
}

#[test]
fn bed_as_r_and_spreadsheets_write_it() {
    for text in ["a\t1e+05\t100200", "a\t100000.0\t100200.0", "a 100,000 100,200", ",,a,100000,100200"] {
        let mut ranges = Vec::new();
        bed::read(Input::from_bytes("a", text).unwrap(), |feature| {
            ranges.push((feature.chrom.to_owned(), feature.range));
            Ok(())
        })
        .unwrap();
        assert_eq!(ranges, [("a".to_owned(), 100_000..100_200)], "{text}");
    }
    assert!(bed::read(Input::from_bytes("a", "a\t1.23E+08\t1.24E+08").unwrap(), |_| Ok(())).is_err());
}

#[test]
fn narrowpeak_has_a_summit_and_bed12_has_none() {
    for (columns, expected) in [
        ("300 700 p 0 . 5 5 5 200", Some(200)),
        ("300 700 p 0 . 5.5 -1 -1 200.0", Some(200)),
        ("300 700 p 0 . 5 5 5 200 GENE", Some(200)),
        ("300 700 p 0 . 5 5 5 200 1.2 0 300 700", Some(200)),
        ("0 400 p 0 . 5 5 5 200", Some(200)),
        ("300 700 p 0 . 5 5 5 -1", None),
        ("300 700 p 0 + 300 700 0 1", None),
        ("300 700 p 0 + 350 600 255,0,0 1", None),
        ("300 700 p 0 + 0 0 0 2 10,10, 0,390,", None),
        ("300 700 p 0 + chr1 250 800 7 0 +", None),
    ] {
        let (input, mut found) = (Input::from_bytes("a", format!("chr1 {columns}")).unwrap(), Vec::new());
        bed::read(input, |feature| {
            found.push(feature.summit);
            Ok(())
        })
        .unwrap();
        assert_eq!(found, [expected], "{columns}");
    }
}

/// The offset and the codes of each record's part, or None after an error.
fn read_region(input: Input, region: &str) -> Option<Vec<(usize, Vec<u32>)>> {
    let mut reader = SequenceReader::new(input, &Alphabet::dna(), Layouts::Named).ok()?;
    reader.restrict(Some(region.parse().unwrap()));
    let (mut batch, mut parts) = (Sequences::new(&Alphabet::dna()), Vec::new());
    while reader.read_batch(&mut batch, 500).ok()? {
        parts.extend((0..batch.len()).map(|i| (batch.offset(i), batch.get(i).iter().collect())));
    }
    Some(parts)
}

/// FASTA and its index.
fn indexed_fasta(records: &Records, width: usize, ending: &str) -> (String, String) {
    let (mut text, mut index) = (String::new(), String::new());
    for (id, codes) in records {
        text += &format!(">{id} words{ending}");
        let letters = width.min(codes.len());
        index += &format!("{id}\t{}\t{}\t{letters}\t{}\n", codes.len(), text.len(), letters + ending.len());
        for line in codes.chunks(width) {
            text.extend(line.iter().map(|&code| LETTERS[code as usize] as char).chain(ending.chars()));
        }
    }
    (text, index)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_index_gives_the_region_that_reading_everything_gives(
        records in records(5), choice in 0..6_usize, start in 1..300_usize, length in 0..300_usize,
        width in 1..80_usize, is_windows: bool,
    ) {
        let region = format!("{}:{start}-{}", records[choice % records.len()].0, start + length);
        let (text, index) = indexed_fasta(&records, width, if is_windows { "\r\n" } else { "\n" });
        let expected = read_region(Input::from_bytes("", text.clone()).unwrap(), &region);
        let folder = tempfile::tempdir().unwrap();
        let moved = format!(">extra\nAC\n{text}");
        for (name, bytes) in [("a.fa", text.into_bytes()), ("stale.fa", moved.into_bytes()), ("a.2bit", twobit(&records, 0, false))] {
            let path = folder.path().join(name);
            std::fs::write(&path, bytes).unwrap();
            std::fs::write(path.with_added_extension("fai"), &index).unwrap();
            prop_assert_eq!(&read_region(Input::open(path).unwrap(), &region), &expected, "{}", name);
        }
    }
}

#[test]
fn an_index_that_would_change_the_result_is_not_used() {
    let path = tempfile::tempdir().map(|folder| (folder.path().join("a.fa"), folder)).unwrap();
    for (text, index) in [
        (">a\nAC GT\nTT GA\nAC\n", "a\t10\t3\t4\t6\n"),
        (">a\nACGTACGT\n>a\nGGGGCCCC\n", "a\t8\t3\t8\t9\n"),
        (">a\nACGTAC\n>b\nA\n>a\nGGCC\n>c\nA\n", "a\t6\t3\t6\t7\nb\t1\t13\t1\t2\nc\t1\t26\t1\t2\n"),
        (">a\nACG\nTAC\nG\n", "a\t7\t3\t2\t3\n"),
    ] {
        std::fs::write(&path.0, text).unwrap();
        std::fs::write(path.0.with_added_extension("fai"), index).unwrap();
        let expected = read_region(Input::from_bytes("", text).unwrap(), "a:3-6").unwrap();
        assert_eq!(read_region(Input::open(&path.0).unwrap(), "a:3-6").unwrap(), expected, "{text}");
    }
}

#[test]
fn an_index_spares_the_rest_of_the_file() {
    let records = vec![("a".into(), vec![0; 9000]), ("b".into(), [0, 1, 2, 3].repeat(3000))];
    let (text, index) = indexed_fasta(&records, 60, "\n");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.fa");
    std::fs::write(&path, text.replacen("AAAA", "AA%A", 1).replacen("ACGT", "AC%T", 1)).unwrap();
    assert_eq!(read_region(Input::open(&path).unwrap(), "b:6002-6004"), None);
    std::fs::write(path.with_added_extension("fai"), index).unwrap();
    assert_eq!(read_region(Input::open(&path).unwrap(), "b:6002-6004"), Some(vec![(6001, vec![1, 2, 3])]));
}
