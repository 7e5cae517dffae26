//! `mendov mcmc`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use mendov::Result;
use mendov::files::Report;
use mendov::files::mcmc::{self, BurnIn, Selection};
use mendov::io::table::Columns;
use mendov::mcmc::ising::{self, Start};
use mendov::mcmc::{Chains, Enough};

use crate::common::{Common, non_negative, number, whole};

#[derive(Subcommand)]
pub enum Verb {
    /// R-hat, effective sample sizes and Monte Carlo errors of saved chains
    ///
    /// Reads Stan's CSV, logs of BEAST, MrBayes, RevBayes and PhyloBayes, CODA, and plain tables: one
    /// chain a file, or several under a column named chain. Warm-up draws that Stan saved are left out.
    #[command(after_help = "Example:\n  mendov mcmc diagnose run1.p run2.p --plot mixing.png")]
    Diagnose(Diagnose),
    /// Sample the Ising model on a square lattice
    #[command(
        after_help = "Example:\n  mendov mcmc ising --size 64 --temperature 1.5:3.5:0.25 --sweeps 10000"
    )]
    Ising(Ising),
}

#[derive(Args)]
pub struct Diagnose {
    /// Files of draws, plain or compressed; - reads standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Rows to leave out at the start of each chain, as a number or a fraction [default: 0.1 for BEAST,
    /// 0.2 for PhyloBayes, 0.25 for MrBayes and RevBayes, otherwise 0]
    #[arg(long, value_name = "N|FRACTION", alias = "burnin", allow_negative_numbers = true)]
    burn_in: Option<BurnIn>,
    /// Report only these; theta also stands for theta.1 and theta[1]
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', visible_alias = "columns")]
    parameters: Vec<String>,
    /// Leave these out
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Rows with the same value here form one chain [default: chain]
    #[arg(long, value_name = "COLUMN")]
    id_column: Option<String>,
    /// Orders the rows of a chain
    #[arg(long, value_name = "COLUMN")]
    time_column: Option<String>,
    /// What stands for no value [default: NA and the like]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Option<String>,
    /// A larger R-hat has the status unmixed
    #[arg(long, value_name = "X", default_value_t = Enough::default().rhat, value_parser = non_negative)]
    max_rhat: f64,
    /// A smaller bulk or tail ESS has the status few_draws
    #[arg(long, value_name = "N", default_value_t = Enough::default().ess, value_parser = non_negative)]
    min_ess: f64,
    /// Draw traces and ranks of the eight worst parameters, as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

#[derive(Args)]
pub struct Ising {
    /// Sites along each side
    #[arg(long, value_name = "N", value_parser = whole::<usize>(..))]
    size: usize,
    /// One temperature, a list such as 2,2.5,3, or a range FROM:TO:STEP
    #[arg(long, value_name = "T", value_parser = temperatures, allow_negative_numbers = true)]
    temperature: Temperatures,
    /// Sweeps of each chain after the burn-in
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = whole::<u32>(1..))]
    sweeps: u32,
    /// Further sweeps before those, as a number or a fraction of them [default: 0.1, and at least 100]
    #[arg(long, value_name = "N|FRACTION", allow_negative_numbers = true)]
    burn_in: Option<BurnIn>,
    /// Measure after every Nth sweep
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = whole::<u32>(1..))]
    thin: u32,
    /// Independent chains
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = whole::<u16>(1..))]
    chains: u16,
    /// The external field h
    #[arg(long, value_name = "H", default_value_t = 0.0, allow_negative_numbers = true, value_parser = number)]
    field: f64,
    /// The coupling J; below zero, neighbours prefer to differ
    #[arg(long, value_name = "J", default_value_t = 1.0, allow_negative_numbers = true, value_parser = number)]
    coupling: f64,
    /// Leave the edges free, in place of a torus
    #[arg(long)]
    open: bool,
    /// Start from random spins, in place of ordered ones
    #[arg(long)]
    random_start: bool,
    /// Also write every draw, as a table for mcmc diagnose
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Draw the last lattice, or curves over the temperatures, as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

#[derive(Clone)]
struct Temperatures(Vec<f64>);

fn temperatures(text: &str) -> Result<Temperatures, &'static str> {
    const MOST: f64 = 10_000.0;
    let positive = |word: &str| word.trim().parse().ok().filter(|&x: &f64| x > 0.0 && x.is_finite());
    let numbers: Option<Vec<f64>> =
        text.split(if text.contains(':') { ':' } else { ',' }).map(positive).collect();
    match (numbers.as_deref(), text.contains(':')) {
        (Some(list), false) => Ok(Temperatures(list.to_vec())),
        (Some(&[from, to, step]), true) if (to - from).abs() / step < MOST => {
            let at = |i| from + (f64::from(i) * step).copysign(to - from);
            let tidy = |t: f64| format!("{t:.12e}").parse().unwrap_or(t);
            Ok(Temperatures((0..=((to - from).abs() / step + 1e-9) as u32).map(at).map(tidy).collect()))
        }
        _ => Err("give temperatures above zero: 2.5, or 2,2.5,3, or 2:3:0.5 with at most 10,000 steps"),
    }
}

impl Verb {
    pub fn run(&self, common: &Common) -> Result<Report> {
        match self {
            Self::Diagnose(diagnose) => diagnose.job(common).run(),
            Self::Ising(ising) => ising.job(common).run(),
        }
    }
}

impl Diagnose {
    fn job(&self, common: &Common) -> mcmc::Diagnose {
        let columns = Columns {
            data: self.parameters.clone(),
            id: self.id_column.clone(),
            time: self.time_column.clone(),
            missing: self.missing.clone().into(),
        };
        mcmc::Diagnose {
            files: self.files.clone(),
            selection: Selection { columns, exclude: self.exclude.clone() },
            burn_in: self.burn_in,
            enough: Enough { rhat: self.max_rhat, ess: self.min_ess },
            output: common.output.clone(),
            plot: self.plot.clone(),
            meter: common.meter.clone(),
        }
    }
}

impl Ising {
    fn job(&self, common: &Common) -> mcmc::IsingRun {
        let Self { size, field, coupling, .. } = *self;
        let model =
            |&temperature: &f64| ising::Ising { size, temperature, coupling, field, torus: !self.open };
        let (sweeps, thin) = (self.sweeps as usize, self.thin as usize);
        mcmc::IsingRun {
            models: self.temperature.0.iter().map(model).collect(),
            chains: Chains {
                count: self.chains.into(),
                burn_in: self.burn_in.map_or((sweeps / 10).max(100), |burn_in| burn_in.of(sweeps)),
                draws: sweeps.div_ceil(thin),
                thin,
                seed: common.seed,
                until: None,
            },
            start: if self.random_start { Start::Random } else { Start::Ordered },
            output: common.output.clone(),
            plot: self.plot.clone(),
            trace: self.trace.clone(),
            meter: common.meter.clone(),
        }
    }
}
