//! Reading and writing models.

use mendov_hmm::{Error, Model, Shape};
use mendov_seq::Alphabet;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::enumeration::cases;

const EVERY_KEY: &str = r#"format = 1
alphabet = ["sun", "light.rain", "é"]

[[state]]
name = "a \"b\".c"
start = 0.6
min_duration = 3
emit.sun = { sun = 1 }
emit."light.rain" = { sun = 0.333, "light.rain" = 0.333, "é" = 0.333 }
emit."é" = { "é" = 1.0, sun = 1e-300 }
next = { "a \"b\".c" = 0.5, 2 = 0.5 }
frozen = ["emit.light.rain.sun", "emit.sun", "next.2", "start"]
prior = { emit = 2, next.2 = 0.5 }

[[state]]
name = 2
label = "silent"
start = 0.4
next = { "a \"b\".c" = 0.5 }
end = 0.5
tie = { even = ["next", "end"] }
"#;

#[test]
fn saving_and_loading_keeps_every_bit() {
    let shape = Shape {
        names: vec!["x".into(), "y".into()],
        alphabet: Alphabet::parse("one,two").unwrap(),
        order: 2,
        left_to_right: true,
    };
    let others =
        [Model::parse(EVERY_KEY), Model::preset("cpg"), Model::random(&shape, 1)].map(Result::unwrap);
    for model in cases().map(|case| case.0).chain(others) {
        assert_eq!(Model::parse(&model.to_string()).unwrap(), model);
        assert_eq!(Model::parse(&model.to_string().replace('\n', "\r\n")).unwrap(), model);
    }
}

#[test]
fn a_mistake_gets_its_line_and_a_fix() {
    let good = Model::preset("promoter").unwrap().to_string();
    let mistakes = [
        ("format = 1", "format = 3", 1, "newer mendov"),
        ("\"dna\"", "\"rna\"", 2, "must be \"dna\""),
        ("label = \"promoter\"", "lable = \"promoter\"", 13, "did you mean 'label'?"),
        ("name = \"P\"", "name = \"B\"", 12, "two states are named 'B'"),
        ("C = 0.42", "C = 0.52", 15, "emit sums to 1.1; make it sum to 1"),
        ("C = 0.42", "C = -0.42", 15, "no probability"),
        ("C = 0.42", "C = 0,42", 15, "with a point"),
        ("C = 0.42", "C = \"0.42\"", 15, "without quotes"),
        ("C = 0.42", "N = 0.42", 15, "unknown letter 'N'; use one of A, C, G, T"),
        ("P = 0.75", "Q = 0.75", 16, "unknown state 'Q'; use one of B, P"),
        ("P = 0.75 }", "P = 0.75 }\nend = 0.1", 16, "next and end together sums to 1.1"),
        ("P = 0.75 }", "P = 0.75 }\nfrozen = [\"emits\"]", 17, "did you mean 'emit'?"),
        ("P = 0.75 }", "P = 0.75 }\ntie = { x = [\"emit\", \"end\"] }", 17, "tie parts of one size"),
        ("P = 0.75 }", "P = 0.75 }\nmin_duration = 9999999999", 17, "above the limit of 100000000"),
        ("emit = { A = 0.15", "emit.A = { A = 0.15", 15, "emit.C is missing"),
        ("emit = { A = 0.15", "emit.AAAAAAAAAAAAAAAAAAAA = { A = 0.15", 15, "lower the order"),
        ("emit = { A = 0.15", "# emit = { A = 0.15", 16, "silent states loop"),
        ("start = 0.5", "start = 0.2", 7, "start over all states sums to 0.4"),
    ];
    for (right, wrong, expected_line, expected) in mistakes {
        match Model::parse(&good.replace(right, wrong)) {
            Err(Error::File { line, message }) => assert!(
                line == expected_line && message.contains(expected),
                "{wrong}: line {line}: {message}"
            ),
            other => panic!("{wrong}: {other:?}"),
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_refused_or_saves_again(at in 0..EVERY_KEY.len(), cut in 0..12_usize, insert in "[-0-9a-z\"{}\\[\\].,= \né]{0,3}") {
        let text: String = EVERY_KEY.chars().take(at).chain(insert.chars()).chain(EVERY_KEY.chars().skip(at + cut)).collect();
        if let Ok(model) = Model::parse(&text) {
            prop_assert_eq!(Model::parse(&model.to_string()), Ok(model));
        }
    }
}
