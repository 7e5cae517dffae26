//! One alignment in every format, and damaged ones.

use mendov_io::Input;
use mendov_seq::{Alignment, AlignmentReader};

fn codes(text: &str) -> Vec<Vec<u8>> {
    let alignment = Alignment::parse(text).unwrap();
    (0..alignment.rows().len()).map(|row| alignment.codes(row)).collect()
}

const STOCKHOLM: &str = "# STOCKHOLM 1.0\n#=GF ID  demo\n#=GS a DE the first\na MK.\nb M-e\n#=GC RF xx.\n\n\
                         a LF\nb LW\n#=GC RF xx\n//\n";

#[test]
fn every_format_and_every_way_of_saving_it_gives_the_same_codes() {
    let clustal =
        "CLUSTAL O(1.2.4) multiple sequence alignment\n\na   MK- 2\nb   M-E 2\n    *  \n\na   LF\nb   LW\n";
    let expected = codes(">a\nMK-LF\n>b\nM-ELW\n");
    assert_eq!(expected[1], [10, Alignment::GAP, 3, 9, 18]);
    for text in [STOCKHOLM, clustal, ">a\nMK.LF\n>b\nM-eLW\n", ">a\nMKLF\n>b\nM-eLW\n", "MK-LF\nM-ELW"] {
        for saved in
            [text.into(), text.replace('\n', "\r\n"), format!("\u{feff}{}", text.replace('\n', " \n\n"))]
        {
            assert_eq!(codes(&saved), expected, "{saved:?}");
        }
    }
    assert_eq!(codes(&format!("My family, 2 rows\n{clustal}")), expected);
}

#[test]
fn stockholm_keeps_its_notes_and_may_hold_several() {
    let input = Input::from_bytes("two", STOCKHOLM.repeat(2)).unwrap();
    let both: Vec<_> = AlignmentReader::new(input, None).map(Result::unwrap).collect();
    assert_eq!(both.len(), 2);
    assert_eq!((both[1].note("ID"), &*both[1].rows()[0].description), (Some("demo"), "the first"));
    assert_eq!(both[1].consensus, Some(vec![true, true, false, true, true]));
}

#[test]
fn damage_is_named_with_its_line() {
    let mixed = format!(">p\n{}\n>q\n{}\n>d\n{}\n", "MKLE".repeat(6), "MRLE".repeat(6), "ACGT".repeat(6));
    for (text, expected) in [
        (">a\nAC-T\n>b\nACT\n>c\nACGT\n", "line 3, record b: this row has 3 columns, but 'a' has 4"),
        (&STOCKHOLM.replace("//\n", ""), "line 10: the file ends without the closing"),
        (&STOCKHOLM.replace("b LW", "b L7"), "line 9, record b: '7' is no letter"),
        (&STOCKHOLM.repeat(2), "line 15, record a: a second alignment"),
        (&mixed, "line 5, record d: this looks like DNA, but 'p' like protein"),
        ("2 4\na ACGT\nb ACGT\n", "it starts with '2 4'"),
        ("# STOCKHOLM 1.0\n//\n", "no residues"),
        ("", "empty"),
    ] {
        let message = Alignment::parse(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
