//! `mendov mcmc diagnose` reads each sampler's files by their own rules.

use crate::sandbox::{Sandbox, rows};

/// Each parameter with its mean, and the messages.
fn means(sandbox: &Sandbox, arguments: &str) -> (String, String) {
    let (table, messages) = sandbox.both(&format!("mendov mcmc diagnose {arguments}"));
    let means: Vec<String> = rows(&table)[1..].iter().map(|row| format!("{}={}", row[0], row[1])).collect();
    (means.join(" "), messages)
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|i| line(i) + "\n").collect()
}

#[test]
fn logs_lose_their_customary_burn_in() {
    let sandbox = Sandbox::new();
    // The draws are 0 to 19, so leaving out the first n gives a mean of (n + 19) / 2.
    for (header, clocks, mean, told) in [
        ("# BEAST v1.10.4\nstate\tx", "", "x=10.5", "10%, as is customary for BEAST"),
        ("Sample\tposterior", "", "posterior=10.5", "BEAST"),
        ("[ID: 9409050143]\nGen\tLnL", "", "LnL=12", "25%, as is customary for MrBayes"),
        ("Iteration\tPosterior", "", "Posterior=12", "RevBayes"),
        ("#cycle\t#treegen\ttime\tloglik", "7\t1.5\t", "loglik=11.5", "20%, as is customary for PhyloBayes"),
        ("iter\ttime\ttopo\tloglik", "1.5\t7\t", "loglik=11.5", "PhyloBayes"),
        ("#iter\ttime\ttopo\tloglik", "1.5\t7\t", "loglik=11.5", "PhyloBayes"),
        ("iteration\tx", "", "x=9.5", "of 20 draws;"),
    ] {
        sandbox.write("log", format!("{header}\n{}", lines(20, |i| format!("{}\t{clocks}{i}", 100 * i))));
        let (found, messages) = means(&sandbox, "log");
        assert!(found == mean && messages.contains(told), "{header}: {found} {messages}");
        assert!(means(&sandbox, "log --burn-in 0").0.ends_with("=9.5"), "{header}");
    }
}

#[test]
fn revbayes_has_replicates_and_vectors_that_grow() {
    let sandbox = Sandbox::new();
    let runs = lines(80, |i| format!("{i}\t{}\t{}", i % 2, 100 * (i % 2) + i % 7));
    sandbox.write("runs", format!("Iteration\tReplicate_ID\trate\n{runs}"));
    let messages = means(&sandbox, "runs").1;
    assert!(messages.contains("1 parameter in 2 chains of 30 draws") && messages.contains("1 unmixed"));

    let ragged = lines(6, |i| format!("{i}\t-{i}\t{}{i}", "9\t".repeat((i + 2) % 4)));
    sandbox.write("ragged", format!("Iteration\tPosterior\tsize[1]\tsize[2]\trate\n{ragged}"));
    assert_eq!(means(&sandbox, "ragged").0, "Posterior=-3 size[1]=nan size[2]=nan rate=3");
}

#[test]
fn one_bad_column_spares_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("log", "state\tposterior\tplace\tk\tk\n0\t-Infinity\tNorth\t1\t2\n10\t1\tSouth\t3\t4\n");
    let (found, messages) = means(&sandbox, "log --burn-in 1");
    assert!(found == "posterior=1 k=3 k (2)=4" && messages.contains("'place' holds words"), "{found}");
    let (found, messages) = means(&sandbox, "log --burn-in 0");
    assert!(found == "posterior=nan k=2 k (2)=3" && messages.contains("1 not_finite"), "{found}");
    sandbox.write("plain", "a,a,mu,ratio\n0,0,1,nan\n0,0,3,2\n");
    assert_eq!(means(&sandbox, "plain --exclude a").0, "mu=2 ratio=nan");
}

#[test]
fn stan_has_rows_that_are_no_draws() {
    let sandbox = Sandbox::new();
    sandbox.write("fit", "lp__,step,t:1,t:2\n0,9,inf,0\n# Adaptation terminated\n0,2,1,2\n0,0,3,4\n");
    assert_eq!(means(&sandbox, "fit --exclude lp__").0, "step=1 t:1=2 t:2=3");
    assert_eq!(means(&sandbox, "fit --parameters t").0, "t:1=2 t:2=3");
    for top in ["# method = variational\nlp__,a,b,mu\n", "lp__,log_p__,log_g__,mu\n"] {
        sandbox.write("fit", format!("{top}0,0,0,9\n0,-5,-1,1\n0,-7,-1,3\n"));
        assert_eq!(means(&sandbox, "fit --parameters mu").0, "mu=2");
    }
}

#[test]
fn coda_chains_are_named_by_their_index() {
    for (first, second, index) in [
        ("CODAchain1.txt", "CODAchain2.txt", "CODAindex.txt"),
        ("coda1.txt", "coda2.txt", "codaIndex.txt"),
        ("bugs1.out", "bugs2.out", "bugs.ind"),
    ] {
        let sandbox = Sandbox::new();
        let chain = |shift| lines(8, |i| format!("{}  {}", 101 + i % 4, i + shift));
        sandbox.write(first, chain(0));
        sandbox.write(second, chain(2));
        sandbox.write(index, "u 1 4\nb[1,2] 5 8\n");
        assert_eq!(means(&sandbox, &format!("{first} {second}")).0, "u=2.5 b[1,2]=6.5");
        assert_eq!(means(&sandbox, &format!("- {index} --parameters b < {first}")).0, "b[1,2]=5.5");
        assert_eq!(means(&sandbox, &format!("{first} --missing 2")).0, "u=nan b[1,2]=5.5");
        sandbox.fails(&format!("mendov mcmc diagnose {index}"), 1, "give the chains");
        sandbox.write(index, "u 1 3\nv 4 8\n");
        sandbox.fails(&format!("mendov mcmc diagnose {first}"), 1, "'v' do not rise");
        sandbox.write(index, "u 1 4\n");
        sandbox.fails(&format!("mendov mcmc diagnose {first}"), 1, "its index lists 4");
    }
}

#[test]
fn flags_settle_what_a_table_means() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "fit,draw,state\na,2,1\nb,2,3\nb,1,?\na,1,?\n");
    let flags = "--id-column fit --time-column draw --missing '?' --columns state --burn-in 1";
    let (found, messages) = means(&sandbox, &format!("in {flags}"));
    assert!(found == "state=2" && messages.contains("2 chains"), "{found} {messages}");
    sandbox.write("in", "1 1\n2 5\n3 3\n");
    assert_eq!(means(&sandbox, "in --time-column 1").0, "column2=3");
}
