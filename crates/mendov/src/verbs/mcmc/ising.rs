//! The Ising model at one temperature or many.

use std::fmt;

use mendov_io::{Error, Meter, Result, Row, Sink};
use mendov_mcmc::ising::{Estimates, Ising, Start};
use mendov_mcmc::{Chains, Draws, Enough};
use mendov_plot::{Lines, Picture};

use super::BurnIn;
use crate::options::{self, Argument, Kind, Options as _, Value};
use crate::verbs::{Canvas, Report, counted};

/// The most sites in all chains together, at two bytes each.
const MOST_SITES: usize = 1 << 31;
/// A draw, its ranks and its Fourier transform.
const BYTES_A_DRAW: f64 = 180.0;
/// Short of this, the errors may be too small.
const MIXED: Enough = Enough { rhat: 1.05, ess: 100.0 };

/// The model, and how to sample it.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// The sites along each side of the lattice, from 2 to 16384
    #[option(required)]
    pub size: usize,
    /// One temperature, a list such as 2,2.5,3, or a range FROM:TO:STEP
    #[option(required, value = "T", hyphens)]
    pub temperature: Temperatures,
    /// Sweeps of each chain after the burn-in
    #[option(default = 10_000, range = 1..)]
    pub sweeps: u32,
    /// Sweeps to discard first, as a number or a fraction of `sweeps`; by default 0.1, and at least 100
    #[option(value = "N|FRACTION")]
    pub burn_in: Option<BurnIn>,
    /// Measure after every Nth sweep
    #[option(default = 1, range = 1..)]
    pub thin: u32,
    /// How many independent chains to run
    #[option(default = 4, range = 1..)]
    pub chains: u16,
    /// The external field h
    #[option(default = 0.0, value = "H")]
    pub field: f64,
    /// The coupling J; below zero, neighbours prefer to differ
    #[option(default = 1.0, value = "J")]
    pub coupling: f64,
    /// Leave the edges free, in place of a torus
    pub open: bool,
    /// Start from random spins, in place of ordered ones
    pub random_start: bool,
    /// Seed for the first temperature; each further one takes the next seed
    #[option(default = 1)]
    pub seed: u64,
    /// Counts the temperatures done.
    #[option(hidden)]
    pub meter: Meter,
}

/// Temperatures above zero.
#[derive(Clone, Debug, Default)]
pub struct Temperatures(pub Vec<f64>);

impl Argument for Temperatures {
    fn kind() -> Kind {
        Kind::Text
    }

    fn parse(value: Value) -> Result<Self, String> {
        let list = match value {
            Value::Text(text) if text.contains(':') => steps(&text),
            list => Vec::parse(list).ok(),
        };
        let advice = "give temperatures above zero: 2.5, or 2,2.5,3, or 2:3:0.5 with at most 10,000 steps";
        list.filter(|list| list.iter().all(|&t| t > 0.0)).map(Self).ok_or_else(|| advice.into())
    }
}

/// The numbers of `FROM:TO:STEP`.
fn steps(range: &str) -> Option<Vec<f64>> {
    let numbers = Vec::<f64>::parse(Value::List(range.split(':').map(|x| Value::Text(x.into())).collect()));
    let [from, to, step] = numbers.ok()?.try_into().ok()?;
    let count = (to - from).abs() / step;
    let at = |i| from + (f64::from(i) * step).copysign(to - from);
    let tidy = |t: f64| format!("{t:.12e}").parse().unwrap_or(t);
    (step > 0.0 && count < 10_000.0).then(|| (0..=(count + 1e-9) as u32).map(at).map(tidy).collect())
}

/// With one temperature, a row for each quantity. With several, a row for each temperature.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Estimate {
    /// Empty if the row holds all quantities.
    pub quantity: String,
    /// T.
    pub temperature: f64,
    /// Of that quantity, or of each.
    #[row(spread)]
    pub value: Vec<f64>,
}

/// The lattice after a sweep.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Draw {
    /// Counted from 1.
    pub chain: usize,
    /// Counted from 1.
    pub draw: usize,
    /// e.
    pub energy_per_site: f64,
    /// |m|.
    pub abs_magnetization: f64,
    /// m.
    pub magnetization: f64,
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// The averages, each with its error and R̂.
    pub estimates: Sink<Estimate>,
    /// Every draw. It takes one temperature.
    pub trace: Sink<Draw>,
    /// For one temperature, the last lattice of the first chain; for several, curves.
    pub plot: Canvas,
}

/// What was sampled.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// Of all chains at all temperatures.
    pub sweeps: usize,
    /// Each temperature with its averages.
    #[row(skip)]
    pub estimates: Vec<(f64, Estimates)>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", counted(self.sweeps, "sweep"), counted(self.estimates.len(), "temperature"))
    }
}

impl Options {
    /// The chains at the first temperature, if they fit in memory.
    fn plan(&self) -> Result<Chains> {
        let (count, sweeps, thin) = (usize::from(self.chains), self.sweeps as usize, self.thin as usize);
        let (sites, draws) = ((self.size as f64).powi(2) * count as f64, sweeps.div_ceil(thin));
        if sites > MOST_SITES as f64 {
            return Err(Error::usage(format_args!(
                "the chains may hold {} in all",
                counted(MOST_SITES, "site")
            )));
        }
        mendov_runtime::check_memory(2.0 * sites + BYTES_A_DRAW * count as f64 * draws as f64, "this run")
            .map_err(|why| Error::usage(format_args!("{why}; raise `thin`, or lower `size` or `chains`")))?;
        let burn_in = self.burn_in.map_or((sweeps / 10).max(100), |burn_in| burn_in.of(sweeps));
        Ok(Chains { count, burn_in, draws, thin, seed: self.seed, until: None })
    }
}

/// Samples the model at each temperature.
pub fn run(options: &Options, sinks: &mut Sinks) -> Result<Report<Summary>> {
    options.check()?;
    let &Options { size, field, coupling, temperature: Temperatures(ref temperatures), .. } = options;
    let is_single = temperatures.len() == 1;
    if temperatures.is_empty() || (sinks.trace.is_wanted() && !is_single) {
        return Err(Error::usage("give one temperature, or several without `trace`"));
    }
    let start = if options.random_start { Start::Random } else { Start::Ordered };
    let (mut chains, mut estimates) = (options.plan()?, Vec::new());
    options.meter.start(Some(temperatures.len() as u64));
    for &temperature in temperatures {
        let model = Ising { size, temperature, coupling, field, torus: !options.open };
        let run = model.sample(&chains, start)?;
        estimates.push((temperature, model.estimate(&run.draws)?));
        if is_single {
            let title = format!("{size} × {size}, T = {temperature}, h = {field}");
            let is_up = |row, column| run.samplers[0].is_up(row, column);
            sinks.plot.draw(|| Ok(mendov_plot::spins(&title, size, is_up)))?;
            add_trace(&mut sinks.trace, run.draws)?;
        }
        chains.seed = chains.seed.wrapping_add(1);
        options.meter.advance(1);
    }
    add_estimates(&mut sinks.estimates, &estimates)?;
    if !is_single {
        sinks.plot.draw(|| Ok(curves(estimates.clone())))?;
    }
    let sweeps = temperatures.len() * chains.count * (chains.burn_in + chains.draws * chains.thin);
    Ok(Report { warnings: unmixed(&estimates).into_iter().collect(), summary: Summary { sweeps, estimates } })
}

fn unmixed(estimates: &[(f64, Estimates)]) -> Option<String> {
    let is_unmixed = |(_, found): &&(f64, Estimates)| {
        [found.energy, found.abs_magnetization].iter().any(|one| !one.is_constant() && !MIXED.is_met_by(one))
    };
    let temperatures: Vec<String> = estimates.iter().filter(is_unmixed).map(|(t, _)| t.to_string()).collect();
    let problem = "the chains have not mixed well, so the errors may be too small; raise `sweeps`";
    (!temperatures.is_empty()).then(|| format!("at T = {} {problem}", temperatures.join(", ")))
}

fn add_estimates(rows: &mut Sink<Estimate>, estimates: &[(f64, Estimates)]) -> Result<()> {
    let names = ["energy_per_site", "abs_magnetization", "magnetization", "specific_heat", "susceptibility"]
        .into_iter()
        .flat_map(|name| ["", "_se", "_rhat"].map(|ending| format!("{name}{ending}")));
    let values = |found: &Estimates| {
        [
            found.energy,
            found.abs_magnetization,
            found.magnetization,
            found.specific_heat,
            found.susceptibility,
        ]
        .into_iter()
        .flat_map(|average| [average.mean, average.mcse_mean, average.rhat])
    };
    if let &[(temperature, ref found)] = estimates {
        rows.omit(&["temperature"]);
        let row = |(quantity, value)| Estimate { quantity, temperature, value: vec![value] };
        return rows.extend(names.zip(values(found)).map(row));
    }
    rows.omit(&["quantity"]);
    rows.rename("value", names);
    rows.extend(estimates.iter().map(|&(temperature, ref found)| Estimate {
        quantity: String::new(),
        temperature,
        value: values(found).collect(),
    }))
}

fn add_trace(rows: &mut Sink<Draw>, draws: Draws) -> Result<()> {
    for (chain, draws) in (1..).zip(draws.into_chains()) {
        for (draw, &[energy_per_site, abs_magnetization, magnetization]) in (1..).zip(draws.as_chunks().0) {
            rows.push(Draw { chain, draw, energy_per_site, abs_magnetization, magnetization })?;
        }
    }
    Ok(())
}

fn curves(mut estimates: Vec<(f64, Estimates)>) -> Picture {
    estimates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let curve = |name: &str, value: fn(&Estimates) -> f64| {
        (name.into(), estimates.iter().map(|(temperature, found)| (*temperature, value(found))).collect())
    };
    let curves = vec![
        curve("energy", |found| found.energy.mean),
        curve("|magnetisation|", |found| found.abs_magnetization.mean),
        curve("specific heat", |found| found.specific_heat.mean),
    ];
    Lines { title: "Ising model".into(), x: "temperature".into(), y: "per site".into(), log_y: false, curves }
        .draw()
}
