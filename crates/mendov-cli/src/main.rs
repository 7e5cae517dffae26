//! The `mendov` command: parse, call the library, report.

mod chain;
mod common;
mod cpg;
mod digest;
mod evolution;
mod genotypes;
mod hmm;
mod mcmc;
mod pair;
mod progress;
#[cfg(unix)]
mod signals;
mod train;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, Subcommand};
use common::Common;
use mendov::files::Report;
use mendov::{Error, Result};

/// Probabilistic sequence analysis and statistical genetics
#[derive(Parser)]
#[command(name = "mendov", version, propagate_version = true, max_term_width = 100)]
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
    /// Score and align pairs of sequences, and make substitution matrices
    #[command(subcommand)]
    Pair(pair::Verb),
}

#[derive(Subcommand)]
enum Pop {
    #[command(flatten)]
    Genotypes(genotypes::Verb),
    #[command(flatten)]
    Evolution(evolution::Verb),
}

fn main() -> ExitCode {
    let (started, Command { area, common }) = (Instant::now(), Command::parse());
    // If standard error is closed too, there is nobody left to tell.
    let say = |kind: &str, message: &dyn std::fmt::Display| {
        drop(writeln!(std::io::stderr(), "mendov: {kind}{message}"))
    };
    match run(area, &common) {
        Ok(report) => {
            report.warnings.iter().for_each(|warning| say("warning: ", warning));
            if !common.quiet {
                say("", &format_args!("{} ({:.2} s)", report.summary, started.elapsed().as_secs_f64()));
            }
            ExitCode::SUCCESS
        }
        Err(error) if error.io_kind() == Some(ErrorKind::BrokenPipe) => ExitCode::SUCCESS,
        Err(error) => {
            say("error: ", &error);
            ExitCode::from(if error.is_usage() { 2 } else { 1 })
        }
    }
}

fn run(area: Area, common: &Common) -> Result<Report> {
    #[cfg(unix)]
    signals::watch()?;
    // Freeing a large block teaches glibc to keep that much, not to return and refault each job's rows.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(4 << 20)));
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
    match area {
        Area::Cpg(verb) => verb.run(common),
        Area::Hmm(verb) => verb.run(common),
        Area::Chain(verb) => verb.run(common),
        Area::Pop(Pop::Genotypes(verb)) => verb.run(common),
        Area::Pop(Pop::Evolution(verb)) => verb.run(common),
        Area::Mcmc(verb) => verb.run(common),
        Area::Digest(verb) => verb.run(common),
        Area::Pair(verb) => verb.run(common),
    }
}
