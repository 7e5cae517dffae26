//! `mendov mcmc`.

use crate::sandbox::{Sandbox, assert_numbers, column, rows};

const CHAINS: [[i32; 4]; 3] = [[1, 2, 3, 4], [2, 3, 4, 5], [4, 5, 6, 9]];

/// Writes the three chains as files 0, 1 and 2, with rows made from a draw's number and value.
fn write_chains(sandbox: &Sandbox, head: &str, row: impl Fn(usize, i32) -> String) {
    for (file, chain) in CHAINS.iter().enumerate() {
        let rows: String = chain.iter().enumerate().map(|(i, &x)| row(i, x)).collect();
        sandbox.write(&file.to_string(), format!("{head}{rows}"));
    }
}

fn quantity(table: &str, name: &str) -> f64 {
    rows(table).iter().find(|row| row[0] == name).unwrap()[1].parse().unwrap()
}

#[test]
fn every_format_gives_the_same_table() {
    let sandbox = Sandbox::new();
    write_chains(&sandbox, "x\n", |_, x| format!("{x}\n"));
    let plain = sandbox.ok("mendov mcmc diagnose 0 1 2");
    assert_numbers(&column(&plain, "rhat_classic"), &[1.40312152], 1e-8);
    let same = |flags: &str| assert_eq!(sandbox.ok(&format!("mendov mcmc diagnose 0 1 2 {flags}")), plain);

    let stan =
        "# num_warmup = 3 (Default)\n#  save_warmup = true\n# thin = 2\nx\n70\n80\n# Adaptation terminated\n";
    write_chains(&sandbox, stan, |_, x| format!("{x}\n"));
    same("");
    write_chains(&sandbox, "# warmup=1\n# save_warmup=1\nx\n70\n80\n", |_, x| format!("{x}\n"));
    same("--burn-in 1");
    write_chains(&sandbox, "# BEAST v1.10\nstate\tx\t\n0\t99\t\n", |i, x| {
        format!("{}\t{x}.0\t\n", 1000 * (i + 1))
    });
    same("--burn-in 0.2");
    write_chains(&sandbox, "[ID: 9409050143]\r\nGen\tx\r\n", |i, x| {
        format!("{}\t{x}.000000e+00\r\n", 500 * i)
    });
    same("--burn-in 0");
    write_chains(&sandbox, "\u{feff}My run;\n;\n\"\";\"x\"\n", |i, x| format!("\"{}\";{x},0\n", i + 1));
    same("");
    write_chains(&sandbox, "\"x\"\n", |i, x| format!("\"{}\" {x}\n", i + 1));
    same("");

    let long: String = (0..12).map(|i| format!("{},c{},{}\n", i / 3, i % 3, CHAINS[i % 3][i / 3])).collect();
    sandbox.write("long.csv", format!("Iteration,Chain,x\n{long}"));
    assert_eq!(sandbox.ok("gzip < long.csv | mendov mcmc diagnose -"), plain);
}

#[test]
fn constants_are_not_called_unmixed() {
    let sandbox = Sandbox::new();
    let lines: String = (0..40).map(|i| format!("{0},0.1,0.{0},{0},{1}.5\n", i / 20 + 1, i % 2)).collect();
    sandbox.write("a.csv", format!("chain,fixed,stepsize__,stuck,state\n{lines}"));
    let table = sandbox.ok("mendov mcmc diagnose a.csv --plot a.svg");
    let statuses: Vec<_> = rows(&table)[1..].iter().map(|row| (row[0], row[row.len() - 1])).collect();
    assert_eq!(
        statuses,
        [("fixed", "constant"), ("stepsize__", "constant"), ("stuck", "unmixed"), ("state", "few_draws")]
    );
    assert!(sandbox.read("a.svg").contains("stuck"));
}

#[test]
fn bad_draws_are_named() {
    let sandbox = Sandbox::new();
    for (name, text) in
        [("a", "x,y\n1,2\n3,4\n"), ("b", "x,z\n1,2\n3,4\n"), ("nan", "x,y\n1,2\n3,NaN\n"), ("none", "x,y\n")]
    {
        sandbox.write(name, text);
    }
    sandbox.write("ragged", "x,y\n1,2\n3\n5,6\n7,8\n");
    sandbox.write("torn", "x,y\n1,2\n3,4\n5");
    assert_eq!(column(&sandbox.ok("mendov mcmc diagnose torn"), "mean"), [2.0, 3.0]);
    sandbox.write("running", "y x\n2 1\n4 3\n5");
    sandbox.fails(
        "mendov mcmc diagnose a b -o out.tsv",
        1,
        "b: the chains have different columns: this file lacks 'y'",
    );
    sandbox.fails("mendov mcmc diagnose a nan --parameters y", 1, "some draws of 'y' are missing");
    sandbox.fails("mendov mcmc diagnose none", 1, "there are no draws");
    sandbox.fails("mendov mcmc diagnose ragged", 1, "line 3: this row has 1 cells");
    sandbox.fails("mendov mcmc diagnose a --burn-in 2", 1, "leaves none");
    sandbox.fails("mendov mcmc diagnose a --burn-in 1.5", 2, "fraction");
    sandbox.fails("mendov mcmc diagnose a --parameters x,w", 1, "no parameter is named 'w'");
    assert_eq!(column(&sandbox.ok("mendov mcmc diagnose a nan --exclude y"), "mean"), [2.0]);
    let (table, warning) = sandbox.both("mendov mcmc diagnose a running");
    assert!(column(&table, "mean") == [2.0, 3.0] && warning.contains("line 4"));
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn stan_files_validation() {
    let sandbox = Sandbox::new();
    for name in ["bern1", "bern2", "bern3", "bern4", "bernoulli_warmup", "bernoulli_thin"] {
        sandbox.link(name, &format!("mcmc/{name}.csv"));
    }
    // From Stan's summary, then from R's posterior 1.4.
    let table = sandbox.ok("mendov mcmc diagnose bern? --parameters theta");
    let found =
        ["mean", "sd", "mcse_mean", "ess_bulk", "ess_tail", "rhat"].map(|name| column(&table, name)[0]);
    let expected =
        [0.251297410482, 0.121546686658, 0.00323399160715, 1407.51242268, 1291.71312241, 1.00678968411];
    assert_numbers(&found, &expected, 1e-8);
    let (table, summary) = sandbox.both("mendov mcmc diagnose bernoulli_warmup");
    assert!(summary.contains("1 chain of 1,000 draws, after leaving out 1,000"));
    assert_eq!(
        table,
        sandbox.ok("sed -n '/^lp__/p; /Adaptation/,$p' bernoulli_warmup | mendov mcmc diagnose -")
    );
    assert!(sandbox.both("mendov mcmc diagnose bernoulli_thin").1.contains("1 chain of 1,000 draws;"));
}

#[test]
fn ising_gives_the_exact_values_on_any_threads() {
    let (sandbox, command) = (Sandbox::new(), "mendov mcmc ising --size 4 --temperature 2 --sweeps 20000");
    let table = sandbox.ok(&format!("{command} --threads 3 --trace t.tsv --plot a.png"));
    assert_eq!(table, sandbox.ok(&format!("{command} --threads 1")));
    for (name, exact) in [("energy_per_site", -1.75538029), ("abs_magnetization", 0.91894327)] {
        assert_numbers(&[quantity(&table, name)], &[exact], 4.0 * quantity(&table, &format!("{name}_se")));
    }
    let again = sandbox.ok("mendov mcmc diagnose t.tsv");
    assert_eq!(column(&again, "rhat")[0], quantity(&table, "energy_per_site_rhat"));

    let sweep = sandbox.ok("mendov mcmc ising --size 4 --temperature 2:3:0.2 --plot a.svg");
    assert_eq!(column(&sweep, "temperature"), [2.0, 2.2, 2.4, 2.6, 2.8, 3.0]);
    assert_numbers(&column(&sweep, "energy_per_site")[5..], &[-1.01706963], 0.03);
    sandbox.fails("mendov mcmc ising --size 1 --temperature 2", 2, "size must be");
    sandbox.fails("mendov mcmc ising --size 4 --temperature -1", 2, "above zero");
    sandbox.fails("mendov mcmc ising --size 4 --temperature 2 --field nan", 2, "give a number");
}

#[test]
fn headers_counters_and_cut_rows_are_no_draws() {
    let (sandbox, command) = (Sandbox::new(), "mendov mcmc diagnose a");
    for (text, means, told) in [
        ("0,1\n1.5,2\n2.5,4\n", &[2.0, 3.0][..], ""),
        ("# chain mu\n0 1\n1 2\n0 3\n1 6\n", &[3.0], "2 chains"),
        ("x,y\n1,2\n3,4", &[2.0, 3.0], "no line end"),
        ("x,y\n1,2\n3,4\n5,-", &[2.0, 3.0], "left out"),
        ("lp__,y\n1,2\n3,4\n5,6", &[2.0, 3.0], "left out"),
        ("Unnamed: 0,x\n0,3\n1,1\n", &[2.0], ""),
        ("Sample\tx\n0\t1\n1\t3\n1\t1\n2\t3\n3\t1\n4\t3\n", &[2.0], "repeats"),
        ("x\n90\n# Adaptation terminated\n1\n3\n", &[2.0], "1 early draw"),
        ("#cycle\tx\n0\t9\n1\t3\n2\t1\n3\t3\n4\t1\n", &[2.0], "20%"),
        (",0,1\n0,1.5,2\n1,2.5,4\n", &[2.0, 3.0], ""),
        ("state,posterior\n0,1\n1\n2,3\n", &[2.0], "line 3: this row has 1 cells"),
        (",,x,y\n,,1,2\n,,3,4\nEnd of the run\n", &[2.0, 3.0], ""),
        ("b[1,1],b[1,2]\n1,2\n3,4\n", &[2.0, 3.0], ""),
        ("x\n2\n", &[2.0], "1 few_draws"),
    ] {
        sandbox.write("a", text);
        let (table, summary) = sandbox.both(command);
        assert!(column(&table, "mean") == means && summary.contains(told), "{text}{table}{summary}");
    }
    for (text, flags, cause) in [
        ("0,1\n1,0\n1,1\n", "", "a header or a draw"),
        ("a b c\n1 2 3\n1 3\n1 2 3\n", "--parameters b", "line 3: this row has 2 cells"),
        ("iter,x\n0,1\n1,3\n2,1\n0,3\n1,1\n2,3\n", "", "restarts"),
        ("x,y\nN/A,N/A\n1,2\n3,4\n", "", "nothing to diagnose"),
        ("x,y\n1,oops\n3,4\n", "", "line 2: 'y' holds 'oops'"),
        ("model,x\na,1\nb,2\n", "", "--id-column"),
        ("chain,run,x\n1,1,1\n1,2,2\n", "", "--id-column"),
        ("state,x\n0,1\n1,2\n0,2\n", "", "--parameters"),
        ("t,x\n0,1\n1,2\n0,2\n", "--time-column t", "--id-column"),
        ("x,x\n1,2\n3,4\n", "", "two columns are named 'x'"),
        ("1 0.5\n2 0.7\n3 0.1\n", "", "CODA"),
        ("#NEXUS\nbegin trees;\n", "", "a Nexus file"),
        ("x,y\n1,2\nx,y\n3,4\n", "", "line 3: the header comes again"),
        ("x\n1\n# Adaptation terminated\n2\n# Adaptation terminated\n3\n", "", "several runs"),
        ("x\n1\n2\n# Adaptation terminated\n", "", "all draws are among"),
        ("x\n1\n2\n", "--exclude nope", "no column 'nope'"),
    ] {
        sandbox.write("a", text);
        sandbox.fails(&format!("{command} {flags}"), 1, cause);
    }
    sandbox.write("a", "# mu sigma\n1 10\n3 30\n");
    sandbox.write("b", "# sigma mu\n30 3\n10 1\n");
    assert_eq!(column(&sandbox.ok("mendov mcmc diagnose a b"), "mean"), [2.0, 20.0]);
    sandbox.write("a", "x,y,note\n1,2,\n3,4,\n");
    assert_eq!(column(&sandbox.ok("mendov mcmc diagnose a --exclude note"), "mean"), [2.0, 3.0]);
}

/// All texts must give the same table as the first.
#[track_caller]
fn assert_alike(sandbox: &Sandbox, texts: &[&str]) {
    let table = |text: &str| {
        sandbox.write("in", text);
        sandbox.ok("mendov mcmc diagnose in")
    };
    texts[1..].iter().for_each(|text| assert_eq!(table(text), table(texts[0]), "{text}"));
}

#[test]
fn only_draws_are_diagnosed() {
    let sandbox = Sandbox::new();
    let draws: String = (0..40).map(|n| format!("{},{}\n", n * 7 % 11, n * 5 % 13)).collect();
    let sums = [(7, 11), (5, 13)].map(|(a, b)| (0..40).map(|n| n * a % b).sum::<u32>());
    let forms = [
        format!("a,b\n{draws}"),
        format!("a,b\nmm,kg\n{draws}"),
        format!("a,b\n{draws}{},{}\n", sums[0], sums[1]),
    ];
    assert_alike(&sandbox, &forms.each_ref().map(String::as_str));
    let rows: String = (0..40).map(|n| format!("{},{}\n", n % 2, n * 7 % 11)).collect();
    assert_alike(&sandbox, &[&format!("chain,x\n{rows}"), &format!("run,x\n{rows}Total,9\nMean,4\n")]);
    let shuffled: String = (0..40).map(|n| format!("{},{}\n", n * 7 % 40, n % 3)).collect();
    sandbox.write("in", format!("draw,x\n{shuffled}"));
    sandbox.fails("mendov mcmc diagnose in", 1, "sort the rows");
    let chains =
        |a: &str, b: &str| format!("chain,x\n{a},1\n{a},2\n{a},4\n{a},3\n{b},2\n{b},3\n{b},5\n{b},9\n");
    assert_alike(&sandbox, &[&chains("1", "2"), &chains("fixed", "mean")]);
    sandbox.write("in", "run,x\n0,1\n3,2\n3,4\n1,2\n");
    sandbox.fails("mendov mcmc diagnose in", 1, "could name the chains");
}
