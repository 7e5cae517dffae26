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
        ("a ACGT\nb ACGT\n", "it starts with 'a ACGT'"),
        ("2 4\na ACGT\nb ACG\n", "line 3, record b: this row has 3 columns, but the PHYLIP header says 4"),
        ("3 4\na ACGT\nb ACGT\n", "found 2 rows, but the PHYLIP header says 3"),
        ("2 6\na ACG\nC GT\nG CA\nT TTG\n", "as interleaved and as sequential"),
        (&NEXUS.replace("ntax=3", "ntax=4"), "found 3 rows, but NTAX is 4"),
        (&NEXUS.replace(" matchchar=.", ""), "record b_c: '.' has no meaning"),
        (&NEXUS.replace("=DNA", "=standard"), "DATATYPE=standard"),
        (&NEXUS.replace("interleave", "transpose"), "TRANSPOSE"),
        (&NEXUS[..NEXUS.find("third").unwrap()], "no closing ';'"),
        ("#NEXUS\nbegin trees; tree t = (a,b); end;", "no MATRIX"),
        (">P1;a\nsequence\nMKV*\n", "PIR format; convert it"),
        ("# STOCKHOLM 1.0\n//\n", "no residues"),
        ("", "empty"),
    ] {
        let message = Alignment::parse(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

const NEXUS: &str = "#nexus\n[it's [a] comment;]\nBEGIN TAXA; dimensions ntax=3; taxlabels a 'b c' third; END;\n\
    begin characters;\ndimensions ntax=3 nchar = 12;\nformat datatype=DNA gap=: missing=x matchchar=. interleave;\n\
    matrix\n[ 1 5 ]\na ACGT[4]TG\n'b c' ....A.\nthird XX. {A G}..\n\na CAAGGC\n'b c' .. ....\nthird ..:...\n;\nend;\n\
    begin trees; tree t = (a, 'b c', third); end;\n";

#[test]
fn phylip_nexus_and_every_clustal_header_give_the_same_rows() {
    let expected = codes(">a\nACGTTGCAAGGC\n>b\nACGTAGCAAGGC\n>c\nNNGNTGCA-GGC\n");
    let body = "a ACGTTGCAAGGC\nb ACGTAGCAAGGC\nc ??G?TGCA-GGC\n";
    for text in [
        NEXUS,
        &format!(
            "#NEXUS begin data; dimensions nchar=12; format interleave=no; matrix\n{}; end;",
            body.replace("GCA", "G\nCA")
        ),
        &format!(" 3 12\n{body}"),
        "3 12\nHomo sapieACGTTG CAAGGC\nPan       ACGTAG CAAGGC\n1234567890??G?TG CA-GGC\n",
        "3 12 I\nHomo_sapiens_1 ACGTTG\nb ACGTAG\nc ??G?TG\n\n  CAAGGC\n  CAAGGC\n  CA-GGC\n",
        "3 12\nHomo sapieACGTTG\nPan       ACGTAG\nc         ??G?TG\nCAAGGC\nCAAGGC\nCA-GGC\n",
        "3 12\na ACGTTG\nb ACGTAG\nc ??G?TG\n\na CAAGGC\nb CAAGGC\nc CA-GGC\n",
        "3 12\nHomo sapieACGTTG\nCAAGGC\nPan       ACGTAG\nCAAGGC\nc         ??G?TG\nCA-GGC\n",
        "3 12\na\nACGTTGCAAGGC\nb\n....A.......\nc\n??.?....-...\n",
        ">a\nACGTTGCAAGGC\n>b\nACGTAGCAAGGC\n>c\n??G?TGCA-GGC\n",
        &format!("Biopython 1.89 multiple sequence alignment\n\n\n{body}"),
        &format!("Kalign (2.0) alignment in ClustalW format\n\n{body}"),
    ] {
        for saved in [
            text.into(),
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.to_lowercase(),
            format!("Figure 2: a multiple sequence alignment\n{text}"),
        ] {
            assert_eq!(codes(&saved), expected, "{saved:?}");
        }
    }
    assert_eq!(codes(">a\nMKLF?\n>b\n??LFE\n"), codes(">a\nMKLFX\n>b\nXXLFE\n"));
    let replicates = Input::from_bytes("two", format!("3 12\n{body}").repeat(2)).unwrap();
    assert_eq!(AlignmentReader::new(replicates, None).map(Result::unwrap).count(), 2);
}

#[test]
fn a2m_rows_of_one_length_are_told_from_soft_masking() {
    assert_eq!(codes(">a\nMKwVLAGE\n>b\nMKVLAGwE\n"), codes(">a\nMKWVLAG-E\n>b\nMK-VLAGWE\n"));
    for masked in [">a\nacGTTGCA\n>b\nACGTTGca\n", ">a\nac-gtgca\n>b\nacgt-gca\n"] {
        assert_eq!(codes(masked), codes(&masked.to_uppercase()));
    }
    let width = |name| {
        Alignment::read(Input::from_bytes(name, ">a\nAaAC\n>b\nAAaC\n").unwrap(), None).unwrap().width()
    };
    assert_eq!(["x.a2m", "x.A3M.gz", "x.fa"].map(width), [5, 5, 4]);
}

#[test]
fn the_structure_rows_of_a3m_are_no_sequences() {
    let rows = ">q\nMKVLE\n>h\nMKaaV-E\n";
    let text = format!("#A3M#\n>ss_pred PSIPRED\nCHHHC\n>ss_conf\n987\n65\n{rows}>sa_dssp\nAB-DE\n\0");
    assert_eq!(codes(&text), codes(rows));
}

#[test]
fn insert_columns_are_those_marked_and_not_those_masked() {
    let inserted = |text| Alignment::parse(text).unwrap().insert_columns();
    assert_eq!(inserted(STOCKHOLM), [false, false, true, false, false]);
    let seed = "# STOCKHOLM 1.0\na MKWL\nb M..L\nc MK.L\nd ...L\n//\n";
    assert_eq!(inserted(seed), [false, false, true, false]);
    assert_eq!(inserted(">a\nacGT\n>b\ntcGT\n"), [false; 4]);
}
