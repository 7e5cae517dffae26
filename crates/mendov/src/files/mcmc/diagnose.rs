//! The table of convergence diagnostics.

use std::path::{Path, PathBuf};

use mendov_io::{Meter, Number, Result, excerpt};
use mendov_mcmc::{Enough, Summary};
use mendov_plot::{Mixing, Picture, trace_and_rank};

use super::{BurnIn, Samples, Selection};
use crate::files::{Destination, Report, counted};

const MOST_PLOTTED: usize = 8;
const RANK_BINS: usize = 20;

/// A run of `mendov mcmc diagnose`.
#[derive(Clone, Debug)]
pub struct Diagnose {
    /// As for [`Samples::read`].
    pub files: Vec<PathBuf>,
    /// The parameters to report.
    pub selection: Selection,
    /// None leaves out the share that is customary for the program that wrote each file.
    pub burn_in: Option<BurnIn>,
    /// The limits behind the column `status`.
    pub enough: Enough,
    /// The table.
    pub output: PathBuf,
    /// Trace and rank plots of the parameters that mixed worst.
    pub plot: Option<PathBuf>,
    /// Counts the files read.
    pub meter: Meter,
}

/// From the most worrying.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Unmixed,
    FewDraws,
    Fine,
    Sampler,
    Constant,
    NotFinite,
}

impl Status {
    fn name(self) -> &'static str {
        ["unmixed", "few_draws", "ok", "sampler", "constant", "not_finite"][self as usize]
    }
}

impl Diagnose {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        let inputs: Vec<&Path> = self.files.iter().map(PathBuf::as_path).collect();
        let mut table =
            Destination { output: self.output.clone(), plot: self.plot.clone() }.table(&inputs)?;
        let output = &mut table.output;
        let samples = Samples::read(&self.files, &self.selection, self.burn_in, &self.meter)?;
        let (mut judged, mut rows) = (Vec::new(), Vec::new());
        writeln!(
            output,
            "parameter\tmean\tsd\tmcse_mean\tess_bulk\tess_tail\trhat\trhat_classic\tq5\tmedian\tq95\tstatus"
        )?;
        for (index, (name, mut s)) in samples.names.iter().zip(samples.draws.summaries()).enumerate() {
            let status = match samples.draws.length() {
                1 => Status::FewDraws,
                _ => self.judge(name, &s, || samples.draws.gelman_rubin(index).within == 0.0),
            };
            if status == Status::Constant {
                [s.mcse_mean, s.ess_bulk, s.ess_tail, s.rhat, s.rhat_classic] = [f64::NAN; 5];
            }
            let figures = [s.mean, s.sd, s.mcse_mean, s.ess_bulk, s.ess_tail, s.rhat, s.rhat_classic];
            rows.push((name, [&figures[..], &s.quantiles].concat(), status));
            judged.push((status, s.rhat, index));
        }
        for (place, name) in &samples.not_finite {
            rows.insert(*place, (name, vec![f64::NAN; 10], Status::NotFinite));
        }
        for (name, figures, status) in &rows {
            write!(output, "{}", name.replace(char::is_control, " "))?;
            figures.iter().try_for_each(|&figure| write!(output, "\t{}", Number(figure)))?;
            writeln!(output, "\t{}", status.name())?;
        }
        judged.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        table.finish_with(|| Ok(picture(&samples, judged.iter().map(|worst| worst.2))))?;

        let (draws, count) = (&samples.draws, |status| rows.iter().filter(|row| row.2 == status).count());
        let mut summary = format!(
            "{} in {} of {}",
            counted(rows.len(), "parameter"),
            counted(draws.chains(), "chain"),
            counted(draws.length(), "draw")
        );
        if samples.left_out > 0 {
            summary += &format!(", after leaving out {}", counted(samples.left_out, "early draw"));
        }
        for program in &samples.programs {
            summary += &format!(
                " (a burn-in of {}%, as is customary for {})",
                100.0 * program.burn_in,
                program.name
            );
        }
        for status in [Status::Unmixed, Status::FewDraws, Status::Constant, Status::NotFinite]
            .into_iter()
            .filter(|&s| count(s) > 0)
        {
            summary += &format!("; {} {}", count(status), status.name());
        }
        if let Some(&(Status::Unmixed, rhat, index)) = judged.first() {
            summary +=
                &format!("; worst is {}, with R-hat {rhat:.3}", excerpt(samples.names[index].as_bytes()));
        }
        Ok(Report { summary, warnings: samples.warnings })
    }

    fn judge(&self, name: &str, summary: &Summary, is_fixed_in_each_chain: impl Fn() -> bool) -> Status {
        // Stan's own columns. Each chain settles on its own step size, which is no failure to mix.
        let is_of_sampler = name.ends_with("__") && name != "lp__";
        if summary.is_constant() || (is_of_sampler && is_fixed_in_each_chain()) {
            Status::Constant
        } else if is_of_sampler {
            Status::Sampler
        } else if summary.rhat > self.enough.rhat {
            Status::Unmixed
        } else if self.enough.is_met_by(summary) {
            Status::Fine
        } else {
            Status::FewDraws
        }
    }
}

fn picture(samples: &Samples, worst_first: impl Iterator<Item = usize>) -> Picture {
    let draws = &samples.draws;
    let row = |index: usize| Mixing {
        name: samples.names[index].clone(),
        traces: (0..draws.chains()).map(|chain| draws.trace(chain, index).collect()).collect(),
        ranks: draws.rank_histograms(index, RANK_BINS),
    };
    trace_and_rank(&worst_first.take(MOST_PLOTTED).map(row).collect::<Vec<_>>())
}
