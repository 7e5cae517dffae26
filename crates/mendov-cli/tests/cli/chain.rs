//! `mendov chain` and `hmm show`.

use crate::sandbox::{Sandbox, assert_numbers, column};

#[test]
fn the_gamblers_ruin() {
    let sandbox = Sandbox::new();
    let inner: String = (-4..5).map(|i| format!("{i} {} 0.6\n{i} {} 0.4\n", i + 1, i - 1)).collect();
    sandbox.write("walk.txt", format!("from to probability\n-5 -5 1\n{inner}5 5 1\n"));
    let table = sandbox.ok("mendov chain absorb walk.txt | awk 'NR == 1 || $1 == 2'");
    assert_numbers(&column(&table, "probability"), &[0.0419129685, 0.9580870315], 1e-10);
    assert_numbers(&column(&table, "expected_steps"), &[12.90435157; 2], 1e-8);
    assert_numbers(&column(&table, "steps_given_class"), &[24.13317762, 12.41312957], 1e-8);
    for steps in ["inf", "1e18"] {
        let table = sandbox.ok(&format!("mendov chain step walk.txt --start 0 --steps {steps}"));
        assert_numbers(&column(&table, "probability")[10..], &[0.8836363636], 1e-10);
    }
    let report = sandbox.ok("mendov chain analyze walk.txt --plot walk.svg");
    assert!(
        report.contains("Class -4: transient, period 2")
            && sandbox.read("walk.svg").contains("5 (absorbing)")
    );
}

#[test]
fn bic_finds_the_order_that_was_sampled() {
    let sandbox = Sandbox::new();
    sandbox.write("true.csv", "context,H,T\nHH,0.1,0.9\nHT,0.5,0.5\nTH,0.7,0.3\nTT,0.8,0.2\n");
    let table =
        sandbox.ok("mendov chain sample true.csv --length 50000 --count 2 | mendov chain fit - --order auto");
    assert_numbers(&column(&table, "H"), &[0.1, 0.5, 0.7, 0.8], 0.015);
}

#[test]
fn lists_of_states_fit_alike_however_they_are_saved() {
    let sandbox = Sandbox::new();
    for text in [
        "wet wet dry wet dry dry dry",
        "wet,wet,dry,wet,dry,dry,dry\r\n",
        "\u{feff}state\nwet\nwet\ndry\n\nwet\ndry\ndry\ndry\n",
        "w;w;d;w;d;d;d",
        "day,state\n1,w\n2,w\n3,d\n4,w\n5,d\n6,d\n7,d\n",
        "\"very wet\",\"very wet\",dry,very wet,dry,dry,dry",
        "My diary\nday,state,site\n1,w,x\n2,w,x\n3,d,x\n4,w,x\n5,d,x\n6,d,x\n7,d,x\n8,,x\n9,w,x\n",
        "day state\n1 1 w\n2 2 w\n3 3 d\n4 4 w\n5 5 d\n6 6 d\n7 7 d\n",
        "state\nAB\nAB\nAA\nAB\nAA\nAA\nAA\nNA\nAB\n",
        "B B A B A A A",
        ">a\nwwdw\nddd\n",
    ] {
        sandbox.write("days.txt", text);
        let table = sandbox.ok("mendov chain fit days.txt | cut -f 2 | tail -n +2");
        assert_numbers(&column(&format!("p\n{table}"), "p"), &[2.0 / 3.0; 2], 1e-12);
    }
}

#[test]
fn probabilities_below_the_range_of_floats_keep_their_digits() {
    let sandbox = Sandbox::new();
    sandbox.write("steep.csv", "1,1e-200,0\n1,0,1e-200\n0,1,0\n");
    assert!(sandbox.ok("mendov chain stationary steep.csv").ends_with("e-400\n"));
}

#[test]
fn a_models_stays_and_shares() {
    let sandbox = Sandbox::new();
    let table = sandbox.ok("mendov hmm new --preset promoter | mendov hmm show -m - --plot m.png");
    assert_numbers(&column(&table, "mean_stay"), &[1.0 / 0.15, 4.0], 1e-10);
    assert_numbers(&column(&table, "stationary"), &[0.625, 0.375], 1e-12);
}

#[test]
fn a_title_with_a_comma_names_no_states() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "Weather model, March\n0.9,0.1\n0.5,0.5\n");
    sandbox.fails("mendov chain stationary a.csv", 1, "could be a title");
}

#[test]
fn a_state_with_a_space_is_scored_from_a_table_and_from_words() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", ",light rain,sun\nlight rain,0.9,0.1\nsun,0.5,0.5\n");
    for states in ["id,state\n1,light rain\n1,sun\n", "light_rain sun\n"] {
        sandbox.write("in", states);
        let table = sandbox.ok("mendov chain score -m a.csv in");
        assert_numbers(&column(&table, "log_likelihood"), &[0.1_f64.ln()], 1e-12);
    }
}
