//! The Ising model at one temperature or many.

use std::path::{Path, PathBuf};

use mendov_io::{Error, Meter, Number, Output, Result};
use mendov_mcmc::ising::{Estimates, Ising, Start};
use mendov_mcmc::{Chains, Enough};
use mendov_plot::Lines;

use crate::files::outputs::{self, PlotFile};
use crate::files::{Report, counted};

/// A draw, its ranks and its Fourier transform.
const BYTES_A_DRAW: f64 = 180.0;

/// A run of `mendov mcmc ising`.
#[derive(Clone, Debug)]
pub struct IsingRun {
    /// One model gives a table of quantities, and several give a row each.
    pub models: Vec<Ising>,
    /// A step is a sweep. Each further model takes the next seed.
    pub chains: Chains,
    /// The first spins.
    pub start: Start,
    /// The table.
    pub output: PathBuf,
    /// For one model, the last lattice of the first chain; for several, curves against the temperature.
    pub plot: Option<PathBuf>,
    /// Every draw, as `mcmc diagnose` reads them. It takes one model.
    pub trace: Option<PathBuf>,
    /// Counts the models done.
    pub meter: Meter,
}

impl IsingRun {
    /// The most sites in all chains together, at two bytes each.
    pub const MOST_SITES: usize = 1 << 31;

    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        let paths: Vec<&Path> =
            self.plot.iter().chain(&self.trace).chain([&self.output]).map(PathBuf::as_path).collect();
        mendov_io::check_paths(&[], &paths)?;
        let is_single = self.models.len() == 1;
        if self.models.is_empty() || (self.trace.is_some() && !is_single) {
            return Err(Error::usage("give one temperature, or several without --trace"));
        }
        let count = self.chains.count as f64;
        let sites =
            self.models.iter().map(|model| model.size as f64 * model.size as f64 * count).fold(0.0, f64::max);
        if sites > Self::MOST_SITES as f64 {
            return Err(Error::usage(format_args!(
                "the chains may hold {} in all",
                counted(Self::MOST_SITES, "site")
            )));
        }
        mendov_runtime::check_memory(
            2.0 * sites + BYTES_A_DRAW * count * self.chains.draws as f64,
            "this run",
        )
        .map_err(|why| Error::usage(format_args!("{why}; raise --thin, or lower --size or --chains")))?;
        let mut output = outputs::create_table(&self.output)?;
        let plot = self.plot.as_deref().map(PlotFile::create).transpose()?;
        let mut trace = self.trace.as_deref().map(outputs::create_table).transpose()?;
        let (mut results, mut lattice, mut sweeps) = (Vec::new(), None, 0);
        self.meter.start(Some(self.models.len() as u64));
        for (model, number) in self.models.iter().zip(0..) {
            let chains = Chains { seed: self.chains.seed.wrapping_add(number), ..self.chains };
            let mut run = model.sample(&chains, self.start).map_err(Error::usage)?;
            results.push((model.temperature, model.estimate(&run.draws).map_err(Error::usage)?));
            sweeps += chains.count * (chains.burn_in + run.draws.length() * chains.thin);
            lattice = Some(run.samplers.swap_remove(0));
            trace.as_mut().map_or(Ok(()), |trace| write_trace(trace, &run.draws.into_chains()))?;
            self.meter.advance(1);
        }
        write_table(&mut output, &results)?;
        let picture = || match (&lattice, &self.models[..]) {
            (Some(lattice), [Ising { size, temperature, field, .. }]) => {
                let title = format!("{size} × {size}, T = {temperature}, h = {field}");
                mendov_plot::spins(&title, *size, |row, column| lattice.is_up(row, column))
            }
            _ => curves(&results).draw(),
        };
        let plot = plot.map(|plot| plot.finish(&picture())).transpose()?;
        Output::commit_all([output].into_iter().chain(plot).chain(trace))?;

        let enough = self.chains.until.unwrap_or(Enough { rhat: 1.05, ess: 100.0 });
        let is_doubtful = |e: &Estimates| {
            [e.energy, e.abs_magnetization].iter().any(|one| !one.is_constant() && !enough.is_met_by(one))
        };
        let doubtful: Vec<String> =
            results.iter().filter(|r| is_doubtful(&r.1)).map(|r| r.0.to_string()).collect();
        let warning = (!doubtful.is_empty()).then(|| {
            format!(
                "at T = {} the chains have not mixed well, so the errors may be too small; raise --sweeps",
                doubtful.join(", ")
            )
        });
        let summary = format!("{} at {}", counted(sweeps, "sweep"), counted(results.len(), "temperature"));
        Ok(Report { summary, warnings: warning.into_iter().collect() })
    }
}

fn quantities(estimates: &Estimates) -> Vec<(String, f64)> {
    let named = [
        ("energy_per_site", estimates.energy),
        ("abs_magnetization", estimates.abs_magnetization),
        ("magnetization", estimates.magnetization),
        ("specific_heat", estimates.specific_heat),
        ("susceptibility", estimates.susceptibility),
    ];
    let figures = named.map(|(name, s)| {
        [("", s.mean), ("_se", s.mcse_mean), ("_rhat", s.rhat)]
            .map(|(ending, value)| (format!("{name}{ending}"), value))
    });
    figures.concat()
}

fn write_table(output: &mut Output, results: &[(f64, Estimates)]) -> Result<()> {
    let first = quantities(&results[0].1);
    if results.len() == 1 {
        writeln!(output, "quantity\tvalue")?;
        return first.iter().try_for_each(|(name, value)| writeln!(output, "{name}\t{}", Number(*value)));
    }
    writeln!(output, "temperature{}", first.iter().fold(String::new(), |row, (name, _)| row + "\t" + name))?;
    results.iter().try_for_each(|(temperature, estimates)| {
        write!(output, "{}", Number(*temperature))?;
        quantities(estimates).iter().try_for_each(|(_, value)| write!(output, "\t{}", Number(*value)))?;
        writeln!(output)
    })
}

fn write_trace(output: &mut Output, chains: &[Vec<f64>]) -> Result<()> {
    writeln!(output, "chain\tdraw\tenergy_per_site\tabs_magnetization\tmagnetization")?;
    for (chain, draws) in (1..).zip(chains) {
        for (draw, values) in (1..).zip(draws.as_chunks::<3>().0) {
            let [energy, absolute, signed] = values.map(Number);
            writeln!(output, "{chain}\t{draw}\t{energy}\t{absolute}\t{signed}")?;
        }
    }
    Ok(())
}

fn curves(results: &[(f64, Estimates)]) -> Lines {
    let mut sorted = results.to_vec();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let curve = |name: &str, value: fn(&Estimates) -> f64| {
        (name.into(), sorted.iter().map(|r| (r.0, value(&r.1))).collect())
    };
    Lines {
        title: "Ising model".into(),
        x: "temperature".into(),
        y: "per site".into(),
        log_y: false,
        curves: vec![
            curve("energy", |e| e.energy.mean),
            curve("|magnetisation|", |e| e.abs_magnetization.mean),
            curve("specific heat", |e| e.specific_heat.mean),
        ],
    }
}
