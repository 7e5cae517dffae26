//! The tables and pictures of Wright-Fisher drift.

use std::collections::BTreeMap;

use mendov_io::{Error, Result};
use mendov_plot::{Lines, Picture};
use mendov_popgen::drift::{Fate, Simulation, WrightFisher};
use mendov_prob::Extended;

use crate::files::table::Table;
use crate::files::{Destination, Report, counted};

const PLOTTED_RUNS: usize = 20;

/// How far to look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Horizon {
    /// Until loss or fixation: their probabilities and times, as `quantity value`.
    Absorption,
    /// So many generations: `count frequency probability`.
    Generations(u64),
    /// The long run, in the same table.
    Equilibrium,
}

/// A run of `mendov pop drift`.
#[derive(Clone, Debug)]
pub struct Drift {
    /// The population.
    pub model: WrightFisher,
    /// `(count, probability)` pairs.
    pub start: Vec<(usize, f64)>,
    /// What is asked.
    pub horizon: Horizon,
    /// Estimate from this many runs, in place of solving exactly.
    pub runs: Option<usize>,
    /// Seeds the runs.
    pub seed: u64,
    /// The picture shows runs, or an exact distribution.
    pub destination: Destination,
}

impl Drift {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        let (mut table, Self { model, start, .. }) = (self.destination.table(&[])?, self);
        let exact: Option<Vec<Extended>> = match (self.horizon, self.runs) {
            (Horizon::Absorption, None) => {
                write_fates(&mut table, model.fates(start)?, None).map(|()| None)?
            }
            (Horizon::Absorption, runs) => {
                write_fates(&mut table, self.simulated_fates()?, runs).map(|()| None)?
            }
            (Horizon::Generations(generations), None) => {
                Some(model.distribution_after(start, generations)?.into_iter().map(Extended::new).collect())
            }
            (Horizon::Generations(_), Some(runs)) => {
                let mut ends = BTreeMap::new();
                model
                    .simulate(start, self.simulation(), |end| *ends.entry(end.count).or_insert(0.0) += 1.0)?;
                self.write_counts(
                    &mut table,
                    ends.into_iter().map(|(count, ends)| (count, Extended::new(ends / runs as f64))),
                )
                .map(|()| None)?
            }
            (Horizon::Equilibrium, None) => Some(model.equilibrium(start)?),
            (Horizon::Equilibrium, Some(_)) => {
                return Err(Error::usage("a simulation cannot run for ever; give --generations"));
            }
        };
        exact
            .iter()
            .try_for_each(|exact| self.write_counts(&mut table, exact.iter().copied().enumerate()))?;
        table.finish_with(|| self.draw(exact))?;
        Ok(Report::new(self.runs.map_or_else(
            || format!("solved {} exactly", counted(model.copies + 1, "count")),
            |runs| format!("simulated {}", counted(runs, "run")),
        )))
    }

    fn simulation(&self) -> Simulation {
        let generations =
            if let Horizon::Generations(generations) = self.horizon { Some(generations) } else { None };
        Simulation { runs: self.runs.unwrap_or(PLOTTED_RUNS), generations, seed: self.seed }
    }

    fn simulated_fates(&self) -> Result<[Fate; 2]> {
        let mut sums = [[0_u128; 3]; 2];
        self.model.simulate(&self.start, self.simulation(), |end| {
            (0..)
                .zip(&mut sums[usize::from(end.count > 0)])
                .for_each(|(power, sum)| *sum += u128::from(end.generations).pow(power));
        })?;
        Ok(sums.map(|sums| {
            let [runs, first, second] = sums.map(|sum| sum as f64);
            let sd_time = ((second - first * first / runs).max(0.0) / (runs - 1.0)).sqrt();
            Fate {
                probability: Extended::new(runs / self.simulation().runs as f64),
                mean_time: first / runs,
                sd_time,
            }
        }))
    }

    fn write_counts(
        &self,
        table: &mut Table,
        mut masses: impl Iterator<Item = (usize, Extended)>,
    ) -> Result<()> {
        table.header(["count", "frequency", "probability"])?;
        masses.try_for_each(|(count, p)| {
            table.row([count.to_string()], [Extended::new(self.frequency(count)), p])
        })
    }

    fn frequency(&self, count: usize) -> f64 {
        count as f64 / self.model.copies as f64
    }

    fn draw(&self, exact: Option<Vec<Extended>>) -> Result<Picture> {
        let (curves, x, y): (Vec<Vec<_>>, _, _) = match exact {
            Some(masses) => (
                vec![(0..).zip(masses).map(|(count, p)| (self.frequency(count), p.to_f64())).collect()],
                "allele frequency",
                "probability",
            ),
            None => {
                let runs = self.model.trajectories(&self.start, self.simulation(), PLOTTED_RUNS)?;
                (
                    runs.iter()
                        .map(|run| {
                            run.iter()
                                .map(|point| (point.generations as f64, self.frequency(point.count)))
                                .collect()
                        })
                        .collect(),
                    "generation",
                    "allele frequency",
                )
            }
        };
        let curves = (1..).zip(curves).map(|(run, points)| (format!("run {run}"), points)).collect();
        Ok(Lines {
            title: format!("Drift among {} copies", self.model.copies),
            x: x.into(),
            y: y.into(),
            log_y: false,
            curves,
        }
        .draw())
    }
}

/// With `runs`, standard errors follow.
fn write_fates(table: &mut Table, [loss, fixation]: [Fate; 2], runs: Option<usize>) -> Result<()> {
    let mean_of = |value: &dyn Fn(&Fate) -> f64| {
        let term = |fate: &Fate| {
            if fate.probability.to_f64() > 0.0 { fate.probability.to_f64() * value(fate) } else { 0.0 }
        };
        term(&loss) + term(&fixation)
    };
    let mean_time = mean_of(&|fate| fate.mean_time);
    let unit = mean_time.max(1.0);
    let sd_time = unit
        * mean_of(&|fate| (fate.sd_time.max(0.0).hypot(fate.mean_time - mean_time) / unit).powi(2)).sqrt();
    let times = [
        ("absorption", Fate { probability: Extended::ONE, mean_time, sd_time }),
        ("fixation", fixation),
        ("loss", loss),
    ];
    table.header(["quantity", "value"])?;
    times[1..].iter().try_for_each(|(name, fate)| table.row([format!("p_{name}")], [fate.probability]))?;
    times.iter().try_for_each(|(name, fate)| table.row([format!("time_to_{name}")], [fate.mean_time]))?;
    times.iter().try_for_each(|(name, fate)| table.row([format!("time_to_{name}_sd")], [fate.sd_time]))?;
    if let Some(runs) = runs.map(|runs| runs as f64) {
        table.row(["p_fixation_se"], [((loss.probability * fixation.probability).to_f64() / runs).sqrt()])?;
        times.iter().try_for_each(|(name, fate)| {
            table.row(
                [format!("time_to_{name}_se")],
                [fate.sd_time / (runs * fate.probability.to_f64()).sqrt()],
            )
        })?;
    }
    Ok(())
}
