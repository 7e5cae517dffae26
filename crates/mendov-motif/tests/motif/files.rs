use mendov_motif::{Motif, Residues, file};
use mendov_prob::random::stream;
use rand::Rng;

const JASPAR: &str = ">M1 two words\nA [ 6 0 1 ]\nC [ 2 0 1 ]\nG [ 0 8 2 ]\nT [ 0 0 4 ]\n";
const TRANSFAC: &str = "VV 1\nXX\n//\nAC  M1\nXX\nID  V$X\nNA  two words\nP0  A  C  T  G\n01  6 2 0 0 A\n02  0 0 0 8 G\n03 1 1 4 2 K\nXX\n//\n";
const MEME: &str = "MEME version 5\n\nALPHABET= ACGT\n\nMOTIF M1 two words\nletter-probability matrix: alength= 4 w= 3 nsites= 8 E= 2.5e-400\n0.75 0.25 0 0\n0 0 1 0\n0.125 0.125 0.25 0.5\nURL none\n";
const HOCOMOCO: &str = ">M1 two words\n6.0\t2.0\t0.0\t0.0\n0.0\t0.0\t8.0\t0.0\n1.0\t1.0\t2.0\t4.0\n";
const CIS_BP: &str = "TF\tT1\nTF Name\ttwo words\nMotif\tM1\nFamily\tbZIP\nPos\tA\tC\tT\tG\n1\t6\t2\t0\t0\n2\t0\t0\t0\t8\n3\t1\t1\t4\t2\n";
const HOMER: &str = ">GATC\tDam(x)/Homer\t6.0\t-9.5\t0\tT:9.0(5%),P:1e-4\n.1 .1 .7 .1\n.7 .1 .1 .1\n.1 .1 .1 .7\n.1 .7 .1 .1\n";
const UNIPROBE: &str = "Gene:  Gata-primary  Motif:  GATA  Enrichment Score:  0.49\nA:\t0 1 0 1\nC:\t0 0 0 0\nG:\t1 0 0 0\nT:\t0 0 1 0\n";

#[test]
fn every_format_gives_the_same_motif() {
    let counts = vec![6.0, 2.0, 0.0, 0.0, 0.0, 0.0, 8.0, 0.0, 1.0, 1.0, 2.0, 4.0];
    let mut expected = Motif::from_counts("M1", Residues::Dna, counts).unwrap();
    expected.name = "two words".into();
    let bare = ">M1 two words\n6 0 1\n2 0 1\n0 8 2\n0 0 4";
    let full = MEME.replace("MOTIF M1 two words", "MOTIF M1 two words\twidth =   3  sites =   8\n\tMotif M1 block diagrams\nSEQUENCE NAME  MOTIF DIAGRAM\n\tMotif M1 position-specific scoring matrix\nlog-odds matrix: alength= 4 w= 3\n -5 1 2 3");
    for text in [
        JASPAR,
        TRANSFAC,
        MEME,
        bare,
        HOCOMOCO,
        CIS_BP,
        ">M1 two words\nA C G T\n6 2 0 0\n0 0 8 0\n1 1 2 4",
        ">M1 two words\nA [6,0,1]\nC [2,0,1]\nG [ 0,8,2 ]\nT [0,0,4]",
        &MEME.replace(
            "= ACGT",
            " \"DNA\" DNA-LIKE\nA \"a=b\" CC0000 ~ T \"Thymine\"\nC ~ G\nN \"Any\" = ACGT\nEND ALPHABET",
        ),
        &full,
        &MEME.replace("0.", "0,"),
        &MEME.replace("= ", "=").replace("ACGT", "ACGU"),
    ] {
        for saved in [
            text.to_owned(),
            text.replace('\n', "\r\n\r\n"),
            text.replace('\n', " \r"),
            format!("My motifs\n\n{text}"),
            format!("Motif collection\n2024 JASPAR download\n{text}"),
        ] {
            let mut found = file::parse(&saved).unwrap();
            assert_eq!(found[0].alias.take().as_deref(), (text == TRANSFAC).then_some("V$X"));
            found[0].ln_e_value = None;
            assert_eq!(std::mem::take(&mut found[0].is_rna), text.contains("ACGU"));
            assert_eq!(found, [expected.clone()], "{saved}");
            assert!(file::is_motif_file(&saved), "{saved}");
        }
    }
    assert_eq!(file::scientific(file::parse(MEME).unwrap()[0].ln_e_value.unwrap()), "2.5e-400");
    assert_eq!(
        [0.0, 0.0999_f64.ln(), 994.0_f64.ln()].map(file::scientific),
        ["1.0e+00", "1.0e-01", "9.9e+02"]
    );
}

#[test]
fn optional_keys_may_be_missing_and_proteins_come_back() {
    let least = file::parse("MOTIF a\nletter-probability matrix:\n1 0 0 0\n.5 .5 0 0\nMOTIF b\nletter-probability matrix: w= 1\n0 0 0 1").unwrap();
    assert_eq!((least[0].consensus(), least[0].sites(), least[1].width()), ("AM".into(), 20.0, 1));
    let protein = [Motif::from_counts("p", Residues::Protein, [vec![0.0; 19], vec![7.0]].concat()).unwrap()];
    assert_eq!(file::parse(&file::meme_text(&protein, &[0.05; 20], false)).unwrap(), protein);
    assert!(!file::is_motif_file(">a 1 2\nACGT\n") && !file::is_motif_file("CLUSTAL W\n\nP0 ACGT 4\n"));
}

#[test]
fn a_malformed_matrix_is_named_with_its_line() {
    for (text, from, to, message) in [
        (JASPAR, "2 0 1", "2 0", "line 3: found 2 counts, and 3"),
        (JASPAR, "0 8", "0 x", "line 4: found 'x'"),
        (JASPAR, "0 8", "0 -8", "line 4: found '-8'"),
        (JASPAR, "0 8", "0 0", "line 1: column 2"),
        (JASPAR, "T [ 0 0 4 ]", "", "line 1: this matrix has 3 rows"),
        (TRANSFAC, "02 ", "04 ", "line 10: row 2"),
        (TRANSFAC, "0 0 0 8", "0 0 8", "line 10: found 3 counts"),
        (MEME, "0 0 1 0", "0 1 0", "line 8: found 3 numbers"),
        (MEME, "0 0 1 0", "0 1 1 0", "line 8: this row sums to 2"),
        (MEME, "0 0 1 0", "nan 0 1 0", "line 8: found 'nan'"),
        (MEME, "w= 3", "w= 4", "line 6: w= is 4"),
        (MEME, "letter-", "", "line 5: this motif has no"),
        (MEME, "ACGT", "ACGTM", "line 3: found the alphabet"),
        (MEME, "= ACGT", " \"odd\"\nW\nX\nY\nZ\nEND ALPHABET", "line 3: found the alphabet 'WXYZ'"),
        (MEME, "URL none", JASPAR, "line 10: found a '>' record"),
        (MEME, "URL none", "NaN NaN NaN NaN", "line 10: found 'NaN'"),
        (MEME, "0 0 1 0", "? ? ? ?", "line 8: found '? ? ? ?' among"),
        (TRANSFAC, "03 ", "O3 ", "line 11: row 3"),
        (TRANSFAC, "VV 1\n", JASPAR, "line 1: found a '>' record"),
        (">a\nACGT\n", "", "", "line 2: found 'ACGT'"),
        (HOCOMOCO, "0.0\t0.0\t8.0", "-1.0\t1.0\t8.0", "line 3: found '-1.0'"),
        (CIS_BP, "2\t0\t0\t0", "3\t0\t0\t0", "line 7: row 2"),
        (CIS_BP, "3\t1\t1", "x3\t1\t1", "line 8: these numbers belong to no matrix"),
        (UNIPROBE, "C:\t0 0 0 0", "", "line 1: this matrix has 3 rows"),
        ("Pos A C G T\n1 9 0 0\n2 0 9 0\n", "", "", "line 2: found 3 counts"),
        ("", "", "", "found no motif"),
    ] {
        let error = file::parse(&text.replacen(from, to, 1)).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn damage_gives_an_error_or_a_valid_motif() {
    let rng = &mut stream(1, 0);
    for text in [JASPAR, TRANSFAC, MEME, HOCOMOCO, CIS_BP, HOMER, UNIPROBE].repeat(2000) {
        let mut letters: Vec<char> = text.chars().collect();
        for _ in 0..rng.random_range(1..4) {
            let at = rng.random_range(0..letters.len());
            letters[at] = ['\n', ' ', '>', '9', 'e', '-', ',', 'é', '=', '/'][rng.random_range(0..10)];
        }
        for motif in file::parse(&String::from_iter(letters)).into_iter().flatten() {
            assert!(motif.columns().all(|column| (column.iter().sum::<f64>() - 1.0).abs() < 1e-12));
        }
    }
}

#[test]
fn a_matrix_of_four_positions_is_read_the_right_way_round_or_refused() {
    let square = ">GATC\n0 0 9 0\n9 0 0 0\n0 0 0 9\n0 9 0 0\n";
    let consensus = |text: &str| file::parse(text).unwrap()[0].consensus();
    assert!(file::parse(square).unwrap_err().to_string().contains("a row for each position"));
    assert_eq!(consensus(&format!("{square}{HOCOMOCO}")), "GATC");
    assert_eq!(consensus(&format!("{square}{JASPAR}")), "CTAG");
    assert_eq!(consensus(HOMER), "GATC");
    for gata in [
        ">GATA\n1 1 20 1\n20 1 1 1\n1 1 1 20\n20 1 1 1",
        ">a\n0 9 0 9\n0 0 0 0\n9 0 0 0\n0 0 9 0",
        "Pos A C G T\n1 .1 .1 .7 .1\n2 .7 .1 .1 .1\n3 .1 .1 .1 .7\n4 .7 .1 .1 .1",
        UNIPROBE,
    ] {
        assert_eq!(consensus(gata), "GATA");
    }
}

#[test]
fn each_motif_of_a_collection_keeps_its_names() {
    let names = |text: &str| -> Vec<String> {
        file::parse(text).unwrap().iter().map(|m| format!("{} {} {}", m.id, m.name, m.consensus())).collect()
    };
    assert_eq!(names(&HOMER.repeat(2)), ["Dam(x)/Homer GATC GATC"; 2]);
    assert_eq!(file::parse(HOMER).unwrap()[0].alias.as_deref(), Some("Dam"));
    assert_eq!(names(&format!("{CIS_BP}Motif\tM2\nPos\tA\tC\tG\tT\n{CIS_BP}")), ["M1 two words AGK"; 2]);
    let rows = UNIPROBE.split_once('\n').unwrap().1;
    assert_eq!(
        names(&format!("{UNIPROBE}\nTwo_primary\n{rows}")),
        ["Gata-primary  GATA", "Two_primary  GATA"]
    );
    let scores = rows.replace('1', "-0.4");
    let full = format!(
        "1\tGATA\t0.49\nEnrichment score matrix\n{scores}Energy matrix\nPO 1 2 3 4\n{scores}Probability matrix\n{rows}"
    );
    assert_eq!(names(&full.repeat(2)), ["1-GATA  GATA"; 2]);
    let file = mendov_io::Input::from_bytes("pwms/M1_2.00.txt", "Pos A C G U\n1 0 0 0 1\n").unwrap();
    let rna = file::read(file).unwrap();
    assert!(
        rna[0].id == "M1_2.00" && file::parse(&file::meme_text(&rna, &[0.25; 4], true)).unwrap()[0].is_rna
    );
}

#[test]
fn ordinary_words_do_not_change_what_a_line_is() {
    let described = file::parse(&MEME.replace("two words", "Description unknown")).unwrap();
    assert_eq!(described[0].name, "Description unknown");
    assert!(
        !file::is_motif_file("Alignment 1\n>a\nACGT\n") && !file::is_motif_file("CLUSTAL 2.1\n\na ACGT 4\n")
    );
}

#[test]
fn a_protein_background_is_refused_for_dna() {
    for separator in [" ", "\n"] {
        let text: String =
            Residues::Protein.letters().chars().map(|a| format!("{a} 0.05{separator}")).collect();
        assert!(file::parse_background(&text, Residues::Protein).is_ok());
        assert!(file::parse_background(&text, Residues::Dna).unwrap_err().to_string().contains("protein"));
    }
    assert_eq!(file::parse_background("A 1\nC 1\nG 1\nT 1\nN 3", Residues::Dna).unwrap(), [0.25; 4]);
}

#[test]
fn points_that_may_mark_thousands_are_refused() {
    for text in ["A;1.500;900\nC;0;600\nG;0;0\nT;0;0", "P0 A C G T\n01 1.500 0 0 0\n02 900 600 0 0\n//"] {
        let error = mendov_motif::file::parse(text).unwrap_err().to_string();
        assert!(error.contains("'1.500' may mark thousands"), "{error}");
    }
    assert_eq!(mendov_motif::file::parse("A 1.500 9\nC 8.500 1\nG 0 0\nT 0 0").unwrap()[0].sites(), 10.0);
}
