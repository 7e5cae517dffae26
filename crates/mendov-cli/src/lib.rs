//! The `mendov` command: parse, call the library, report.

mod chain;
mod common;
mod cpg;
mod digest;
mod evolution;
mod genotypes;
mod hmm;
mod mcmc;
mod motif;
mod pair;
mod profile;
mod progress;
mod shell;
#[cfg(unix)]
mod signals;
mod train;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::time::Instant;

use clap::{CommandFactory, Parser, Subcommand};
use common::Common;
use mendov::files::Report;
use mendov::{Error, Result};

/// Probabilistic sequence analysis and statistical genetics
#[derive(Parser)]
#[command(name = "mendov", bin_name = "mendov", version, propagate_version = true, max_term_width = 100)]
struct Command {
    #[command(subcommand)]
    area: Area,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Area {
    /// Find and score CpG islands
    #[command(subcommand)]
    Cpg(cpg::Verb),
    /// Write, run and train hidden Markov models
    #[command(subcommand)]
    Hmm(hmm::Verb),
    /// Build and learn profile HMMs, align to them, and search with them
    #[command(subcommand)]
    Profile(profile::Verb),
    /// Fit, run and analyse Markov chains
    #[command(subcommand)]
    Chain(chain::Verb),
    /// Population genetics
    #[command(subcommand)]
    Pop(Pop),
    /// Check Monte Carlo chains, and sample the Ising model
    #[command(subcommand)]
    Mcmc(mcmc::Verb),
    /// Cut DNA with restriction enzymes, and map double digests
    #[command(subcommand)]
    Digest(digest::Verb),
    /// Find, scan for and draw motifs of DNA and protein
    #[command(subcommand)]
    Motif(motif::Verb),
    /// Score and align pairs of sequences, and make substitution matrices
    #[command(subcommand)]
    Pair(pair::Verb),
    /// Write the script with which a shell completes these commands
    Completions(shell::Completions),
    /// Write a manual page for each command
    Man(shell::Man),
}

#[derive(Subcommand)]
enum Pop {
    #[command(flatten)]
    Genotypes(genotypes::Verb),
    #[command(flatten)]
    Evolution(evolution::Verb),
}

/// Runs the command as the process's only job, and returns its exit code. The first of the
/// `arguments` is the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let (started, Command { area, common }) = (Instant::now(), Command::parse_from(arguments));
    // If standard error is closed too, there is nobody left to tell.
    let say = |kind: &str, message: &dyn std::fmt::Display| {
        drop(writeln!(std::io::stderr(), "mendov: {kind}{message}"))
    };
    match run_alone(area, &common) {
        Ok(report) => {
            report.warnings.iter().for_each(|warning| say("warning: ", warning));
            if !common.quiet {
                say("", &format_args!("{} ({:.2} s)", report.summary, started.elapsed().as_secs_f64()));
            }
            0
        }
        Err(error) if error.io_kind() == Some(ErrorKind::BrokenPipe) => 0,
        Err(error) => {
            say("error: ", &error);
            if error.is_usage() { 2 } else { 1 }
        }
    }
}

/// Runs `mendov ARGUMENTS…` on rayon's current pool. It prints nothing, and leaves signals alone.
///
/// The Python package calls its pipelines through this, so that each option has one default and
/// one check.
///
/// ```
/// let table = mendov::io::MemoryFile::output("table.tsv");
/// let arguments = ["pop", "cross", "Aa", "aa", "-o"].map(Into::into);
/// let report = mendov_cli::run(arguments.into_iter().chain([table.path().into()]))?;
/// assert_eq!(report.summary, "2 genotypes, 2 phenotypes in the ratio 1:1");
/// # Ok::<(), mendov::Error>(())
/// ```
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> Result<Report> {
    let Command { area, common } = Command::try_parse_from(["mendov".into()].into_iter().chain(arguments))
        .map_err(|error| {
            let text = error.render().to_string();
            let problem = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            Error::usage(problem.lines().map(str::trim).collect::<Vec<_>>().join(" "))
        })?;
    run_area(area, &common)
}

fn run_alone(area: Area, common: &Common) -> Result<Report> {
    #[cfg(unix)]
    signals::watch()?;
    if let Some(isa) = common.isa {
        isa.make_current();
    }
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(common.threads.map_or(0, usize::from))
        .use_current_thread();
    threads
        .build_global()
        .map_err(|why| Error::new(format_args!("cannot start the threads: {why}; lower --threads")))?;
    let _bar = progress::Bar::show(common);
    run_area(area, common)
}

fn run_area(area: Area, common: &Common) -> Result<Report> {
    match area {
        Area::Cpg(verb) => verb.run(common),
        Area::Hmm(verb) => verb.run(common),
        Area::Profile(verb) => verb.run(common),
        Area::Chain(verb) => verb.run(common),
        Area::Pop(Pop::Genotypes(verb)) => verb.run(common),
        Area::Pop(Pop::Evolution(verb)) => verb.run(common),
        Area::Mcmc(verb) => verb.run(common),
        Area::Digest(verb) => verb.run(common),
        Area::Motif(verb) => verb.run(common),
        Area::Pair(verb) => verb.run(common),
        Area::Completions(job) => job.run(Command::command(), &common.output),
        Area::Man(job) => job.run(Command::command()),
    }
}
