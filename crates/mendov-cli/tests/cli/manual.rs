//! The manual's worked examples. A block headed by a file name is saved; in a `console` block, each
//! line after `$` must print the lines below it.

use crate::sandbox::{Sandbox, in_repository};

/// A number's last digits depend on the processor.
fn rounded(text: &str) -> String {
    let cell =
        |cell: &str| cell.trim_end().parse::<f64>().map_or(cell.into(), |number| format!("{number:.10e}\t"));
    text.trim_end().split_inclusive(['\t', '\n']).map(cell).collect()
}

fn follow(page: &str) {
    let (sandbox, text) = (Sandbox::new(), std::fs::read_to_string(in_repository(page)).unwrap());
    sandbox.ok(&format!("cp {:?}/* .", in_repository("examples")));
    let mut commands = 0;
    for (heading, body) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        if let Some((_, name)) = heading.split_once(' ') {
            sandbox.write(name, body);
        }
        for (command, expected) in
            format!("\n{body}").split("\n$ ").skip(1).map(|step| step.split_once('\n').unwrap_or((step, "")))
        {
            assert_eq!(rounded(&sandbox.ok(command)), rounded(expected), "{command}");
            commands += 1;
        }
    }
    assert!(commands > 0);
}

#[test]
fn the_tutorial() {
    follow("docs/tutorial.md");
}

#[test]
fn the_pages_on_chains_and_evolution() {
    follow("docs/chains.md");
    follow("docs/evolution.md");
}

#[test]
fn the_page_on_signals() {
    follow("docs/signals.md");
}

#[test]
fn the_page_on_genes_and_figures() {
    follow("docs/annotate.md");
}

#[test]
fn the_page_on_figures() {
    follow("docs/figures.md");
}

#[test]
fn the_page_on_chromatin() {
    follow("docs/chromatin.md");
}

#[test]
fn the_page_on_labels() {
    follow("docs/labels.md");
}

#[test]
fn the_digest_manual() {
    follow("docs/digest.md");
}

#[test]
fn the_genotypes_page() {
    follow("docs/genotypes.md");
    follow("docs/roh.md");
}

#[test]
fn the_motif_manual() {
    follow("docs/motifs.md");
    follow("docs/known-motifs.md");
}

#[test]
fn the_page_on_pairs() {
    follow("docs/pairs.md");
}

#[test]
fn the_pages_on_profiles() {
    follow("docs/profiles.md");
    follow("docs/search.md");
    follow("docs/hmmer.md");
}

#[test]
fn the_pages_on_islands_monte_carlo_and_methods() {
    ["docs/cpg.md", "docs/methylation.md", "docs/files.md", "docs/mcmc.md", "docs/methods.md"]
        .into_iter()
        .for_each(follow);
}
