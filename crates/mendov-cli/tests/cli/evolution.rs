//! `mendov pop drift`, `pop select` and `pop cross`.

use crate::sandbox::{Sandbox, assert_numbers, column, data, rows};

fn drift<const N: usize>(flags: &str, names: [&str; N]) -> [f64; N] {
    let table = Sandbox::new().ok(&format!("mendov pop drift {flags}"));
    names.map(|name| rows(&table).iter().find(|row| row[0] == name).unwrap()[1].parse().unwrap())
}

#[test]
fn strong_mutation_keeps_its_symmetry_or_is_refused() {
    let [p, time] =
        drift("--copies 1000 --start 500 --mutation 0.1,0.1", ["p_fixation", "time_to_absorption"]);
    assert_numbers(&[p], &[0.5], 1e-10);
    assert_numbers(&[time], &[9.162e152], 1e149);
    Sandbox::new().fails("mendov pop drift --copies 3000 --start 1500 --mutation 0.1,0.1", 1, "1e280");
}

#[test]
fn known_fixation_values() {
    assert_numbers(
        &drift("--copies 100 --start 50", ["p_fixation", "time_to_absorption"]),
        &[0.5, 136.60227838],
        1e-8,
    );
    assert_numbers(&drift("--copies 2000 --start 1", ["time_to_fixation"]), &[3995.7445853], 1e-6);
    assert_numbers(
        &drift("--copies 2000 --start 1 --selection -0.05", ["p_fixation"]),
        &[1.5188527e-46],
        1e-53,
    );
}

#[test]
fn simulation_agrees_with_the_exact_answer() {
    for (model, runs) in [
        ("--copies 60 --start 9 --selection 0.04 --dominance 0.2 --mutation 0.002,0.001", 50_000),
        ("--copies 30 --start 15", 90),
    ] {
        let exact = drift(model, ["p_fixation", "time_to_fixation", "time_to_loss"]);
        let found = drift(
            &format!("{model} --simulate {runs}"),
            [
                "p_fixation",
                "time_to_fixation",
                "time_to_loss",
                "p_fixation_se",
                "time_to_fixation_se",
                "time_to_loss_se",
            ],
        );
        (0..3).for_each(|i| assert_numbers(&found[i..=i], &exact[i..=i], 4.0 * found[3 + i]));
    }
    let sandbox = Sandbox::new();
    let [one, two] = [1, 2].map(|threads| {
        sandbox.ok(&format!(
            "mendov pop drift --copies 50 --start 9 --simulate 9000 --plot a.svg --threads {threads}"
        ))
    });
    assert_eq!(one, two);
}

#[test]
fn heterozygosity_decays_and_mutation_balances() {
    let mean = |flags: &str, of: fn(f64) -> f64| {
        let table = Sandbox::new().ok(&format!("mendov pop drift --copies 800 {flags}"));
        column(&table, "frequency")
            .into_iter()
            .zip(column(&table, "probability"))
            .map(|(x, p)| of(x) * p)
            .sum::<f64>()
    };
    assert_numbers(
        &[mean("--frequency 0.5 --generations 300", |x| x * (1.0 - x))],
        &[0.25 * (799.0_f64 / 800.0).powi(300)],
        1e-11,
    );
    assert_numbers(&[mean("--equilibrium --mutation 0.003,0.001", |x| x)], &[0.25], 1e-11);
    Sandbox::new().fails("mendov pop drift --copies 100000000 --start 1", 1, "--simulate");
}

#[test]
fn selection_settles_where_its_equilibria_say() {
    let sandbox = Sandbox::new();
    for model in [
        "--fitness 0.5,1,0.6,1,1,0.7 --frequency 0.2,0.3,0.5",
        "--fitness 0.8,1,0.7 --male-fitness 1,0.9 --frequency 0.1",
    ] {
        let course =
            column(&sandbox.ok(&format!("mendov pop select {model} --generations 1000")), "frequency");
        let stable = sandbox.ok(&format!("mendov pop select {model} --equilibria | grep ^stab"));
        assert_numbers(&column(&stable, "frequency"), &course[1000..], 1e-10);
    }
    let table = sandbox.ok("mendov pop select --frequency 1 --male-frequency 0 --generations 3");
    assert_numbers(&column(&table, "female_a"), &[1.0, 0.5, 0.75, 0.625], 1e-12);
    assert_numbers(
        &column(&sandbox.ok("mendov pop select --genotypes 0.5,0,0.5 --generations 2"), "ab"),
        &[0.0, 0.5, 0.5],
        0.0,
    );
    assert!(sandbox.both("mendov pop cross AaBb AaBb").1.contains("9:3:3:1"));
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn drift_agrees_with_wfes2() {
    let published = std::fs::read_to_string(data("popgen/counts/wfes2_published.tsv")).unwrap();
    for row in &rows(&published)[1..] {
        let flags = format!(
            "--copies {} --selection {} --dominance {} --mutation {},{} --start {}",
            2 * row[0].parse::<u32>().unwrap(),
            row[1],
            row[2],
            row[3],
            row[4],
            row[5]
        );
        let found = drift(
            &flags,
            [
                "p_loss",
                "p_fixation",
                "time_to_loss",
                "time_to_loss_sd",
                "time_to_fixation",
                "time_to_fixation_sd",
            ],
        );
        let ratios: Vec<f64> =
            found.iter().zip(&row[6..]).map(|(found, cell)| found / cell.parse::<f64>().unwrap()).collect();
        assert_numbers(&ratios, &[1.0; 6], 1e-8);
    }
}
