//! Textbook values, from enumeration or exact arithmetic, that no area's own tests hold.

use crate::sandbox::{Sandbox, assert_numbers, column};

#[test]
fn a_small_hardy_weinberg_p_value() {
    assert_numbers(
        &column(&Sandbox::new().ok("mendov pop hwe --counts 8,5,87"), "p"),
        &[2.130_704_3e-8],
        1e-15,
    );
}

#[test]
fn drift_from_one_copy() {
    let value = |flags: &str, quantity: &str| {
        column(
            &Sandbox::new()
                .ok(&format!("mendov pop drift --start 1 {flags} | grep -P '^(quantity|{quantity})\\t'")),
            "value",
        )
    };
    assert_numbers(&value("--copies 100", "time_to_absorption"), &[10.536_923_06], 1e-8);
    let all_forces = "--copies 2000 --selection 0.001 --dominance 0.5 --mutation 1e-4,1e-9";
    assert_numbers(&value(all_forces, "p_fixation"), &[8.668_345_946_7e-4], 1e-14);
    assert_numbers(&value(all_forces, "time_to_fixation"), &[4_709.806_151_5], 1e-7);
}

#[test]
fn the_gamblers_walk_from_the_middle() {
    let sandbox = Sandbox::new();
    let steps: String = (-4..5).map(|at| format!("{at},{},.6\n{at},{},.4\n", at + 1, at - 1)).collect();
    sandbox.write("walk.csv", format!("from,to,probability\n-5,-5,1\n5,5,1\n{steps}"));
    let table = sandbox.ok("mendov chain absorb walk.csv | grep -E '^(state|0)\\s'");
    assert_numbers(&column(&table, "expected_steps"), &[19.181_818_18; 2], 1e-8);
}

#[test]
fn the_island_chains_letters_and_pairs() {
    let plus = mendov::hmm::cpg_chains()[0];
    let sandbox = Sandbox::new();
    sandbox.write("plus.csv", plus.map(|row| row.map(|p| p.to_string()).join(",")).join("\n"));
    let shares = column(&sandbox.ok("mendov chain stationary plus.csv"), "probability");
    assert_numbers(&shares, &[0.154_625_61, 0.341_189_80, 0.349_722_50, 0.154_462_09], 1e-8);
    assert_numbers(&[shares[3] * plus[3][1], shares[2] * plus[2][0]], &[0.054_834_0, 0.056_305_3], 1e-7);
}

/// The counts of A, B, C and D are 13, 3, 4 and 0.
#[test]
fn a_dirichlet_priors_mode_and_mean() {
    let run = |flags: &str| {
        Sandbox::new().ok(&format!("mendov pop freq --phenotypes AA=6,AB=1,BB=1,CC=2,DD=0 {flags}"))
    };
    assert_numbers(&column(&run(""), "frequency"), &[0.65, 0.15, 0.20, 0.0], 1e-9);
    assert_numbers(&column(&run("--prior 20"), "posterior_mean"), &[0.33, 0.23, 0.24, 0.20], 1e-9);
    assert_numbers(
        &column(&run("--prior 20"), "frequency"),
        &[32.0, 22.0, 23.0, 19.0].map(|mode| mode / 96.0),
        1e-9,
    );
}
