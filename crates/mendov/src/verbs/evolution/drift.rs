//! Wright-Fisher drift, exact or simulated.

use std::fmt;

use mendov_io::{Error, Result, Row, Sink};
use mendov_plot::{Lines, Picture};
use mendov_popgen::drift::{Fate, Simulated, Simulation, Start, WrightFisher};
use mendov_prob::Extended;

use crate::options::{self, Argument, Kind, Options as _, Value};
use crate::verbs::{Canvas, Real, Report, counted};

const PLOTTED_RUNS: usize = 20;

/// The population, and what is asked of it.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Gene copies in the population: twice the number of diploids
    #[option(required, value = "2N", range = 1..=u32::MAX)]
    pub copies: usize,
    /// Copies of the allele at the start, or a distribution as in 1=0.7,2=0.3
    #[option(value = "COUNT")]
    pub start: Vec<StartCount>,
    /// The start as a frequency, rounded to a whole count
    #[option(value = "P", range = 0..=1, conflicts = "start")]
    pub frequency: Option<f64>,
    /// The selection coefficient: the allele's homozygote has fitness 1 + s, and the other homozygote 1
    #[option(value = "s", default = 0.0)]
    pub selection: f64,
    /// The dominance: the heterozygote has fitness 1 + hs
    #[option(value = "h", default = 0.5)]
    pub dominance: f64,
    /// The rates of mutation away from the allele and towards it
    #[option(value = "u,v", default = "0,0")]
    pub mutation: Vec<f64>,
    /// Give the distribution of the allele's count after so many generations
    pub generations: Option<u64>,
    /// Give the distribution of the allele's count in the long run
    #[option(conflicts = "generations simulate")]
    pub equilibrium: bool,
    /// Estimate from so many simulated populations, in place of solving exactly
    #[option(value = "RUNS", range = 1..=u32::MAX)]
    pub simulate: Option<usize>,
    /// Seed for the simulated populations
    #[option(default = 1)]
    pub seed: u64,
}

/// A count at the start, and its probability.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StartCount(pub usize, pub f64);

impl Argument for StartCount {
    fn kind() -> Kind {
        Kind::Other("count")
    }

    fn parse(value: Value) -> Result<Self, String> {
        let has_probability =
            matches!(&value, Value::Named(_)) || matches!(&value, Value::Text(text) if text.contains('='));
        let (count, probability) =
            if has_probability { Argument::parse(value)? } else { (value.text()?, 1.0) };
        let count = count.trim().parse().map_err(|_| "give a whole number of copies, or use `frequency`")?;
        Ok(Self(count, probability))
    }
}

/// A chance or a time of fixation or loss.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Quantity {
    /// As in `p_fixation` or `time_to_loss_sd`.
    pub quantity: String,
    /// Times are in generations.
    pub value: Real,
}

/// One count of a distribution.
#[derive(Clone, Copy, Debug, PartialEq, Row)]
pub struct Mass {
    /// Copies of the allele.
    pub count: usize,
    /// Their share of all copies.
    pub frequency: f64,
    /// The chance of this count.
    pub probability: Real,
}

/// Where the results go. [`Options::asks_for_distribution`] tells which table gets rows.
#[derive(Default)]
pub struct Sinks {
    /// The chances and times of fixation and loss.
    pub fates: Sink<Quantity>,
    /// The distribution of the count.
    pub distribution: Sink<Mass>,
    /// An exact distribution, or else simulated runs.
    pub plot: Canvas,
}

/// How the answer was found.
#[derive(Clone, Copy, Debug, PartialEq, Row)]
pub struct Summary {
    /// The counts that the allele can have.
    pub counts: usize,
    /// The runs, if it was simulated.
    pub runs: Option<usize>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.runs {
            Some(runs) => write!(f, "simulated {}", counted(runs, "run")),
            None => write!(f, "solved {} exactly", counted(self.counts, "count")),
        }
    }
}

impl Options {
    /// Whether the result is a distribution, and not the fates.
    pub fn asks_for_distribution(&self) -> bool {
        self.equilibrium || self.generations.is_some()
    }

    fn model(&self) -> Result<WrightFisher> {
        let [away, towards] = self.mutation[..] else {
            return Err(Error::usage("`mutation` takes two rates, as in 1e-4,1e-9"));
        };
        Ok(WrightFisher {
            copies: self.copies,
            selection: self.selection,
            dominance: self.dominance,
            away,
            towards,
        })
    }

    fn start_counts(&self) -> Result<Vec<(usize, f64)>> {
        let problem = if let Some(frequency) = self.frequency {
            let count = (frequency * self.copies as f64).round() as usize;
            let loses_an_allele = [0, self.copies].contains(&count) && frequency.fract() > 0.0;
            if !loses_an_allele {
                return Ok(vec![(count, 1.0)]);
            }
            format!("`frequency` {frequency} rounds to {count} of {} copies; give `start`", self.copies)
        } else if !self.start.is_empty() {
            return Ok(self
                .start
                .iter()
                .map(|&StartCount(count, probability)| (count, probability))
                .collect());
        } else if !self.equilibrium {
            "give `start` or `frequency`".into()
        } else if self.mutation == [0.0, 0.0] {
            "without mutation the long run depends on the start; give `start`".into()
        } else {
            return Ok(vec![(0, 1.0)]);
        };
        Err(Error::usage(problem))
    }
}

/// Gives the fates, or the distribution of the count.
pub fn run(options: &Options, sinks: &mut Sinks) -> Result<Report<Summary>> {
    options.check()?;
    let (model, start) = (options.model()?, options.start_counts()?);
    let Options { generations, simulate: runs, seed, .. } = *options;
    let simulation = Simulation { runs: runs.unwrap_or(PLOTTED_RUNS), generations, seed };
    let mass = |(count, probability): (usize, Extended)| Mass {
        count,
        frequency: count as f64 / model.copies as f64,
        probability: probability.into(),
    };
    if runs.is_none() && options.asks_for_distribution() {
        let exact = match generations {
            Some(last) => model.distribution_after(&start, last)?.into_iter().map(Extended::new).collect(),
            None => model.equilibrium(&start)?,
        };
        let masses = exact.into_iter().enumerate().map(mass);
        sinks.distribution.extend(masses.clone())?;
        let points = masses.map(|mass| (mass.frequency, mass.probability.to_f64()));
        sinks.plot.draw(|| Ok(draw(&model, ["allele frequency", "probability"], vec![points.collect()])))?;
    } else {
        match runs {
            None => write_fates(model.fates(&start)?, None, &mut sinks.fates)?,
            Some(count) if generations.is_none() => {
                write_fates(model.simulated_fates(&start, count, seed)?, runs, &mut sinks.fates)?;
            }
            Some(_) => {
                let shares = model.simulated_distribution(&start, simulation)?.into_iter();
                sinks
                    .distribution
                    .extend(shares.map(|(count, share)| mass((count, Extended::new(share)))))?;
            }
        }
        sinks.plot.draw(|| draw_runs(&model, &start, simulation))?;
    }
    Ok(Report::new(Summary { counts: model.copies + 1, runs }))
}

/// With `runs`, standard errors follow.
fn write_fates(fates: [Fate; 2], runs: Option<usize>, rows: &mut Sink<Quantity>) -> Result<()> {
    let named = [("absorption", Fate::either(fates)), ("fixation", fates[1]), ("loss", fates[0])];
    let chance =
        |(name, fate): &(_, Fate)| Quantity { quantity: format!("p_{name}"), value: fate.probability.into() };
    let times = |suffix: &str, value: &dyn Fn(&Fate) -> f64| {
        named.map(|(name, fate)| Quantity {
            quantity: format!("time_to_{name}{suffix}"),
            value: Real::Plain(value(&fate)),
        })
    };
    rows.extend(named[1..].iter().map(chance))?;
    rows.extend(times("", &|fate| fate.mean_time))?;
    rows.extend(times("_sd", &|fate| fate.sd_time))?;
    let Some(runs) = runs else { return Ok(()) };
    let value = Real::Plain(Fate::probability_error(fates, runs));
    rows.push(Quantity { quantity: "p_fixation_se".into(), value })?;
    rows.extend(times("_se", &|fate| fate.time_error(runs)))
}

fn draw_runs(model: &WrightFisher, start: &Start, simulation: Simulation) -> Result<Picture> {
    let point = |at: &Simulated| (at.generations as f64, at.count as f64 / model.copies as f64);
    let runs = model.trajectories(start, simulation, PLOTTED_RUNS)?;
    let curves = runs.iter().map(|run| run.iter().map(point).collect()).collect();
    Ok(draw(model, ["generation", "allele frequency"], curves))
}

fn draw(model: &WrightFisher, [x, y]: [&str; 2], curves: Vec<Vec<(f64, f64)>>) -> Picture {
    let curves = (1..).zip(curves).map(|(run, points)| (format!("run {run}"), points)).collect();
    let title = format!("Drift among {} copies", model.copies);
    Lines { title, x: x.into(), y: y.into(), log_y: false, curves }.draw()
}
