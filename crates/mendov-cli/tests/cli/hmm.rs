//! `mendov hmm` against the textbook's values.

use std::process::Stdio;
use std::time::Duration;

use crate::sandbox::{Sandbox, assert_numbers, column, fasta, intervals, rows, slice};

fn with_presets() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("mendov hmm new --preset promoter -o p.toml; mendov hmm new --preset cpg -o c.toml");
    sandbox
}

/// The numbers of a model file, in order.
fn numbers(model: &str) -> Vec<f64> {
    let lines =
        model.lines().filter(|line| ["start", "emit", "next"].iter().any(|key| line.starts_with(key)));
    lines.flat_map(|line| line.split([' ', ','])).filter_map(|word| word.parse().ok()).collect()
}

#[test]
fn scores_and_model_comparison() {
    let sandbox = with_presets();
    sandbox.write("a.txt", "GCAAATGC\nATTACCGCCCGCCTAA\n");
    assert_numbers(
        &column(&sandbox.ok("mendov hmm score -m p.toml a.txt"), "log_likelihood"),
        &[-11.140251313, -21.431998523],
        1e-9,
    );
    sandbox.write("l.bed", "1\t3\t6\n");
    for known in [
        "--path BBBPPPBB",
        "--path background,background,background,promoter,promoter,promoter,background,background",
        "--labels P=l.bed --unlabelled background",
    ] {
        assert_numbers(
            &column(
                &sandbox.ok(&format!("mendov hmm score -m p.toml --seq GCAAATGC {known}")),
                "log_likelihood",
            ),
            &[-17.805415064],
            1e-9,
        );
    }
    for (name, p) in [("x", 0.0396), ("y", 0.0004)] {
        sandbox.write(name, format!("alphabet = ['H', 'T']\n[[state]]\nname = 's'\nstart = 1\nnext.s = 1\nemit = {{ H = {p}, T = {} }}", 1.0 - p));
    }
    assert_numbers(
        &column(&sandbox.ok("mendov hmm score -m x -m y --seq H"), "posterior"),
        &[0.99, 0.01],
        1e-12,
    );
    assert_numbers(
        &column(&sandbox.ok("mendov hmm score -m x -m y --seq H --prior 1,99"), "posterior"),
        &[0.5, 0.5],
        1e-12,
    );
}

#[test]
fn decoding_in_every_way() {
    let sandbox = with_presets();
    let decode = |options: &str| {
        let path = sandbox.ok(&format!("mendov hmm decode -m p.toml --scores s.tsv {options}"));
        (path, column(&sandbox.read("s.tsv"), "log_probability"))
    };
    let (path, scores) = decode("--seq ATTACCGCCCGCCTAA --plot a.svg");
    assert_eq!(path, "1\t0\t4\tbackground\n1\t4\t13\tpromoter\n1\t13\t16\tbackground\n");
    assert_numbers(&scores, &[-25.275122864], 1e-9);
    let (paths, scores) = decode("--seq GCAAATGC --best 300");
    assert!(paths.starts_with("1\t0\t8\tbackground\t1\n") && scores.len() == 256);
    assert_numbers(
        &[scores[0], scores.iter().map(|log| log.exp()).sum::<f64>().ln()],
        &[-12.921134576, -11.140251313],
        1e-9,
    );
    let joint =
        column(&sandbox.ok("mendov hmm score -m p.toml --seq GCAAATGC --path PBBBBBBB"), "log_likelihood");
    for method in ["posterior", "legal"] {
        let (path, scores) = decode(&format!("--seq TTGCAAATGC --region 1:3 --method {method}"));
        assert_eq!(path, "1\t2\t3\tpromoter\n1\t3\t10\tbackground\n");
        assert_numbers(&scores, &joint, 1e-12);
    }
    let (draws, _) = decode("--seq GCAAATGC --draws 4000");
    assert_numbers(
        &[rows(&draws).iter().filter(|row| row[1] == "0" && row[3] == "promoter").count() as f64 / 4000.0],
        &[0.540905],
        0.03,
    );
}

#[test]
fn posteriors_as_table_track_and_textbook_tables() {
    let sandbox = with_presets();
    let expected = [0.540905, 0.469643, 0.276684, 0.198733, 0.181657, 0.213597, 0.354462, 0.443395];
    let run = |verb: &str| sandbox.ok(&format!("mendov hmm {verb} -m p.toml --seq GCAAATGC"));
    let values = |track: String| rows(&track).iter().map(|row| row[3].parse().unwrap()).collect::<Vec<f64>>();
    assert_eq!(column(&run("posterior --plot a.png"), "promoter"), expected);
    assert_eq!(values(run("posterior --label promoter")), expected);
    assert_numbers(
        &values(run("posterior --function P=2,background=-1")),
        &expected.map(|p| 3.0 * p - 1.0),
        3e-6,
    );
    assert_eq!(
        run("posterior --label P --digits 1").lines().collect::<Vec<_>>(),
        ["1\t0\t2\t0.5", "1\t2\t3\t0.3", "1\t3\t6\t0.2", "1\t6\t8\t0.4"]
    );
    let tables = run("explain");
    assert_numbers(
        &column(&tables, "posterior").into_iter().skip(1).step_by(2).collect::<Vec<_>>(),
        &expected,
        1e-6,
    );
    assert_numbers(
        &[column(&tables, "forward")[14..].iter().sum::<f64>().ln(), column(&tables, "viterbi")[14].ln()],
        &[-11.140251313, -12.921134576],
        1e-9,
    );
}

#[test]
fn a_sample_in_words_trains_back_to_its_model() {
    let sandbox = Sandbox::new();
    sandbox.ok("mendov hmm new --states dry,wet --alphabet sun,rain,fog --order 1 -o truth.toml
        mendov hmm new --states dry,wet --alphabet sun,rain,fog --order 1 --seed 2 -o start.toml
        mendov hmm sample -m truth.toml --length 100 --count 5000 --labels-out l.bed -o s.txt");
    assert!(sandbox.read("s.txt").lines().all(|line| line.split(' ').count() == 100));
    let trained = sandbox.ok("cat s.txt | mendov hmm train -m start.toml --labels l.bed -");
    assert_numbers(&numbers(&trained), &numbers(&sandbox.read("truth.toml")), 0.02);
    let partly = sandbox.ok("awk 'NR % 2' l.bed > half.bed; mendov hmm train -m start.toml s.txt --labels half.bed --unlabelled unknown");
    assert_numbers(&numbers(&partly), &numbers(&trained), 0.2);
}

#[test]
fn many_files_beyond_the_cache_equal_one_file_and_any_threads() {
    let (sandbox, letters) = (with_presets(), slice());
    sandbox.write("a.fa", fasta("a", &letters) + &fasta("empty", "") + &fasta("b", &letters[..777]));
    let train = |files: &str| {
        numbers(&sandbox.ok(&format!(
            "mendov hmm train -m p.toml {files} --plain --iterations 2 --tolerance 0 --pseudocount 0"
        )))
    };
    assert_numbers(&train(&"a.fa ".repeat(36)), &train("a.fa"), 1e-12);
    for verb in ["score", "decode", "decode --draws 2", "posterior --label island", "train --iterations 4"] {
        let run = |threads| sandbox.ok(&format!("mendov hmm {verb} -m c.toml a.fa --threads {threads}"));
        assert!(run(1) == run(4));
    }
    let path = intervals(&sandbox.ok("mendov hmm decode -m c.toml a.fa"));
    assert_eq!(path.iter().map(|run| run.2 - run.1).sum::<usize>(), letters.len() + 777);
}

#[cfg(unix)]
#[test]
fn interrupted_training_resumes_to_the_same_model() {
    let sandbox = with_presets();
    sandbox.write("a.fa", fasta("a", &slice()[..100_000]));
    let train = |passes: usize, rest| {
        format!("exec mendov hmm train -m p.toml a.fa --plain --tolerance 0 --iterations {passes} {rest}")
    };
    let mut child = sandbox.shell(&train(100_000_000, "-o t.toml")).stderr(Stdio::null()).spawn().unwrap();
    while !sandbox.path("t.toml.checkpoint").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(2));
    }
    sandbox.ok(&format!("kill -INT {}", child.id()));
    child.wait().unwrap();
    assert_eq!(sandbox.files(), ["a.fa", "c.toml", "p.toml", "t.toml.checkpoint"]);
    sandbox.fails(&train(9, "-o t.toml --pseudocount 3"), 1, "other data or options");
    let passes: usize = sandbox
        .read("t.toml.checkpoint")
        .lines()
        .next()
        .unwrap()
        .rsplit(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!(sandbox.both(&train(passes + 3, "-o t.toml --trace t.tsv --plot t.svg")).1.contains("resumed"));
    assert_eq!(column(&sandbox.read("t.tsv"), "iteration"), [1, 2, 3].map(|more| (passes + more) as f64));
    assert_eq!(sandbox.read("t.toml"), sandbox.ok(&train(passes + 3, "")));
    assert!(!sandbox.path("t.toml.checkpoint").exists());
}

#[test]
fn a_checkpoint_of_the_first_release_resumes() {
    let sandbox = with_presets();
    let start = "# mendov checkpoint 15452883094275774633 0 15";
    sandbox.write("t.toml.checkpoint", format!("{start}\n{}", sandbox.read("p.toml")));
    let train = "mendov hmm train -m p.toml --seq ATTACCGCCCGCCTAAATTTAT -o t.toml";
    assert!(sandbox.both(train).1.contains("resumed"));
}

#[test]
fn labels_leave_several_files_of_sequences_alone() {
    let sandbox = with_presets();
    sandbox.write("l.bed", "x\t0\t4\tbackground\ny\t0\t4\tpromoter\n");
    sandbox.write("x.fa", ">x\nATTA\n");
    sandbox.write("y.fa", ">y\nCGCG\n");
    let scores = sandbox.ok("mendov hmm score -m p.toml --labels l.bed x.fa y.fa");
    assert_eq!(column(&scores, "log_likelihood").len(), 2);
}

#[test]
fn bad_letters_labels_and_impossible_records_are_located() {
    let sandbox = with_presets();
    sandbox.write(
        "no_t.toml",
        "alphabet = 'dna'\n[[state]]\nname = 's'\nstart = 1\nnext.s = 1\nemit = { A = 0.5, C = 0.5 }",
    );
    sandbox.write("a.fa", ">fine\nACCA\n>bad\nACCATA\n");
    assert_eq!(
        column(&sandbox.ok("mendov hmm score -m no_t.toml a.fa"), "log_likelihood")[1],
        f64::NEG_INFINITY
    );
    for verb in [
        "decode",
        "decode --method legal",
        "decode --best 2",
        "decode --draws 2",
        "posterior",
        "explain",
        "train",
        "train --method viterbi",
    ] {
        sandbox.fails(
            &format!("mendov hmm {verb} -m no_t.toml a.fa -o out"),
            1,
            "a.fa, record bad: impossible under the model at position 5",
        );
    }
    sandbox.fails("mendov hmm score -m p.toml --seq ACJT", 1, "'J' at position 3");
    sandbox.fails("mendov hmm score -m p.toml --seq ACG --path BXP", 1, "step 2: unknown state 'X'");
    sandbox.fails(
        "mendov hmm score -m p.toml --seq ACG --path BP",
        1,
        "--path has length 2 but the sequence 3",
    );
    sandbox.fails("mendov hmm posterior -m p.toml a.fa --label promotor", 1, "did you mean 'promoter'?");
    sandbox.fails("mendov hmm sample -m p.toml", 1, "give a length");
    let cases = [
        ("fine\t0\t2\tenhancer", "l.bed, line 1: unknown label 'enhancer'"),
        ("fine\t0\t3\tP\nfine\t2\t4\tB", "l.bed, line 2, record fine: the region 2-4 overlaps 0-3 on line 1"),
        ("fine\t0\t5\tP", "the region 0-5 runs past the end of its record, which has length 4"),
        ("chr1\t0\t2\tP", "no labelled record, such as 'chr1', is among the sequences"),
    ];
    for (bed, message) in cases {
        sandbox.write("l.bed", bed);
        sandbox.fails(
            "mendov hmm train -m p.toml a.fa --labels l.bed --unlabelled unknown -o t.toml",
            1,
            message,
        );
    }
    sandbox.write("l.bed", "fine\t0\t3\tP");
    sandbox.fails(
        "mendov hmm train -m p.toml a.fa --labels l.bed",
        2,
        "no label covers 3-4; say what holds there with --unlabelled",
    );
}
