//! `mendov digest`.

use crate::sandbox::{Sandbox, column, data, rows};

const SMALL: &str = "mendov digest map --a 1,3,3,12 --b 1,2,3,3,4,6 --ab 1,1,1,1,2,2,2,3,6";

#[test]
fn all_maps_are_listed_or_the_stop_is_told() {
    let sandbox = Sandbox::new();
    let (table, summary) = sandbox.both(&format!("{SMALL} --all --plot a.svg"));
    assert_eq!(column(&table, "cost"), [0.0; 104]);
    assert!(
        summary.contains("there is no other exact map") && sandbox.read("a.svg").contains("Map 1 of 104")
    );
    let (table, warning) = sandbox.both(&format!("{SMALL} --all --max-maps 5 --quiet"));
    assert!(rows(&table).len() == 6 && warning.contains("stopped at 5 maps"));
    assert!(
        sandbox.both(&format!("{SMALL} --all --max-steps 20 --quiet")).1.contains("stopped before its end")
    );
    let textbook = sandbox.ok(&format!("{SMALL} --method anneal --adjacent --cooling inverse"));
    assert_eq!(column(&textbook, "cost")[0], 0.0);
}

#[test]
fn decimals_add_exactly() {
    let table = Sandbox::new().ok("mendov digest map --a '0.1, 0.7' --b '0.3 0.5' --ab 0.1,0.2,0.5");
    assert_eq!(table, "a\tb\tcost\tgroup\n0.1,0.7\t0.3,0.5\t0\t1\n");
}

#[test]
fn noisy_maps_do_not_depend_on_threads() {
    let (sandbox, command) =
        (Sandbox::new(), "mendov digest map --a 101,298,604 --b 247,755 --ab 99,152,149,597");
    let table = sandbox.ok(&format!("{command} --error 2% --threads 1"));
    assert_eq!(rows(&table)[1][..2], ["101,298,604", "247,755"]);
    assert_eq!(table, sandbox.ok(&format!("{command} --error 0.02 --threads 3")));
    sandbox.fails(command, 1, "add up to 1003 in A, 1002 in B and 997 in A+B");
    sandbox.fails(&format!("{command} --error 0.001"), 1, "an error of at least 0.003");
}

#[test]
fn bad_digests_and_enzymes_are_named() {
    let sandbox = Sandbox::new();
    sandbox.fails("mendov digest map --a 1,x --b 3 --ab 3", 2, "'x' is no length");
    sandbox.fails("mendov digest map --a 4,-1 --b 3 --ab 3", 1, "must be positive");
    sandbox.fails("mendov digest map --a '' --b 3 --ab 3", 1, "has 0 fragments");
    sandbox.fails("mendov digest cut --seq ACGT -e EcoR1", 2, "the nearest is EcoRI");
    sandbox.fails("mendov digest cut --seq ACGT -e GAATTC", 2, "must show its cut");
    sandbox.fails("mendov digest cut --seq ACGT -e 'Mine=G^AEC'", 2, "no IUPAC code");
    sandbox.fails("mendov digest cut --seq ACGT -e 'GGTCTCN^'", 2, "no palindrome");
    let (table, warning) = sandbox.both("mendov digest map --a 4,6 --b 3,7 --ab 2,3,5");
    assert!(column(&table, "cost")[0] > 0.0 && warning.contains("no map fits"));
}

#[test]
fn a_site_may_span_the_origin_or_lie_in_a_region() {
    let sandbox = Sandbox::new();
    let table = sandbox.ok("mendov digest cut --seq ttcAAGGATCCAgaa -e EcoRI,BamHI --circular --plot a.png");
    assert_eq!(
        rows(&table)[1..],
        [["1", "6", "13", "7", "BamHI", "EcoRI"], ["1", "13", "6", "8", "EcoRI", "BamHI"]]
    );
    sandbox.ok("mendov digest cut --seq ttcAAGGATCCAgaa -e BamHI --region 1:4-13 -o a.bed --sites-out s.tsv");
    assert_eq!(sandbox.read("a.bed"), "1\t3\t6\t.-BamHI\n1\t6\t13\tBamHI-.\n");
    assert_eq!(rows(&sandbox.read("s.tsv"))[1], ["1", "BamHI", "6", "5", "+"]);
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn lambda_validation() {
    let (sandbox, known) =
        (Sandbox::new(), std::fs::read_to_string(data("digest/lambda_digests.tsv")).unwrap());
    sandbox.link("lambda.fa.gz", "digest/lambda_virus.fa.gz");
    for row in &rows(&known)[1..] {
        let [first, second, a, b, ab, with_mirrors] = row[..] else { panic!("six columns") };
        for (enzymes, expected) in [(first, a), (second, b), (&format!("{first},{second}"), ab)] {
            let table = sandbox.ok(&format!("mendov digest cut lambda.fa.gz --enzyme {enzymes}"));
            assert_eq!(rows(&table)[1..].iter().map(|row| row[3]).collect::<Vec<_>>().join(","), expected);
        }
        let table = sandbox.ok(&format!("mendov digest map --a {a} --b {b} --ab {ab} --all"));
        assert_eq!(column(&table, "cost"), vec![0.0; with_mirrors.parse::<usize>().unwrap() / 2]);
        let mirrored = [a, b].map(|list| list.rsplit(',').collect::<Vec<_>>().join(","));
        assert!(rows(&table).iter().any(|map| map[..2] == [a, b] || map[..2] == mirrored));
    }
}

#[test]
fn close_maps_are_listed_and_hopeless_ones_told() {
    let sandbox = Sandbox::new();
    let map = |flags: &str| sandbox.both(&format!("mendov digest map --error 0.02 {flags}"));
    let (table, summary) =
        map("--a 7624,2987,7505,1908 --b 1012,14297,3544,1105 --ab 1010,6431,2981,4903,2626,845,1105");
    assert!(
        table.contains("1908,7505,2987,7624\t1105,3544,14297,1012\t17.") && !summary.contains("fits"),
        "{table}"
    );
    let table = map("--circular --a 8009,3992,8000 --b 1991,12999,5006 --ab 2003,2004,8003,3009,1005,3995").0;
    assert!(column(&table, "offset").iter().any(|offset| (offset - 1000.0).abs() < 30.0), "{table}");
    let summary = map("--a 3000,7000 --b 4000,6000 --ab 5000,5000").1;
    assert!(summary.contains("no map was found that fits") && !summary.contains("no other"));
}

#[test]
fn with_an_error_no_flag_promises_every_map() {
    let command =
        "mendov digest map --a 1,3,3,12 --b 1,2,3,3,4,6 --ab 1,1,1,1,2,2,2,3,6 --error 2% --max-maps 2";
    let warning = Sandbox::new().both(command).1;
    assert!(warning.contains("may still be missed") && !warning.contains("--all"), "{warning}");
}
