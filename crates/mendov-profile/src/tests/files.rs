//! Writing, reading back, and damaged files.

use mendov_io::Input;
use mendov_prob::random::stream;
use mendov_seq::Alphabet;
use rand::Rng;

use super::random_profile;
use crate::Profile;
use crate::calibrate::calibrate;
use crate::search::Query;

fn read(text: impl Into<Vec<u8>>) -> mendov_io::Result<Vec<Profile>> {
    Profile::read_all(Input::from_bytes("a.hmm", text)?)
}

fn text(alphabet: &Alphabet) -> String {
    let mut profile = random_profile(alphabet, 4, 0.5, &mut stream(8, 0));
    (profile.calibration, profile.gathering) = (Some(calibrate(&profile, 1)), Some([20.0, 10.5]));
    profile.to_string()
}

#[test]
fn a_file_reads_back_the_same_however_it_was_saved_and_in_any_version() {
    for clean in [text(&Alphabet::dna()), text(&Alphabet::protein())] {
        let old =
            clean.replace("HMMER3/f", "HMMER3/b").replace("CONS  yes\n", "").replace(" - - -\n", " - -\n");
        let tabs =
            clean.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join("\t") + "\n").collect();
        for saved in [
            clean.replace('\n', "\r\n"),
            format!("\u{feff}Two families\n\n{}", clean.replace('\n', "\n\n")),
            old,
            tabs,
        ] {
            let both = read(saved + &clean).unwrap();
            assert_eq!([both[0].to_string(), both[1].to_string()], [clean.as_str(); 2]);
        }
    }
}

#[test]
fn damage_is_named_with_its_line() {
    let clean = text(&Alphabet::dna());
    let head = |lines: usize| clean.split_inclusive('\n').take(lines).collect::<String>();
    for (text, expected) in [
        (head(20), "line 20: the profile from line 1 has no closing '//'"),
        (head(20) + &clean, "line 21: the profile from line 1 has no closing '//'"),
        (clean.replace("LENG  4", "LENG  5"), "line 30: the profile ends too early"),
        (clean.replace("LENG  4", "LENG  3"), "line 27: the profile goes on past the 3 nodes"),
        (clean.replace("LENG  4", "LENG  4000000000"), "line 3: a profile has 1 to 100000 nodes"),
        (
            clean.replacen("1.38629", "0.38629", 1),
            "line 16: these are −ln p of probabilities that sum to 1.4296",
        ),
        (clean.replacen("1.38629", "1,38629", 1), "line 16: found '1,38629' where a number should be"),
        (clean.replace("HMMER3/f", "HMMER2.0"), "line 14: the header above has no NULE line"),
        (">a\nACGT\n".into(), "the file is FASTA, but this needs profiles"),
        ("ACGT\n".into(), "line 1: found 'ACGT' where a profile should start"),
    ] {
        let message = read(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn no_changed_byte_causes_a_panic() {
    let (clean, mut rng, mut accepted) = (text(&Alphabet::dna()).into_bytes(), stream(9, 0), 0);
    for _ in 0..5000 {
        let mut bytes = clean.clone();
        bytes[rng.random_range(0..clean.len())] = b"*-09e \n#/\xff"[rng.random_range(0..10)];
        accepted += read(bytes).iter().flatten().filter(|profile| Query::new(profile).is_ok()).count();
    }
    assert!((1..5000).contains(&accepted));
}
