//! Whether chains have converged.

use std::fmt;

use mendov_io::{Cell, Column, Result, Row, Sink, ToCell, excerpt};
use mendov_mcmc::format::{Log, Program};
use mendov_mcmc::{self as mcmc, Enough};
use mendov_plot::{Mixing, Picture, trace_and_rank};

use super::samples::{BurnIn, Samples};
use crate::options::{self, Options as _};
use crate::verbs::{Canvas, Report, counted};

const MOST_PLOTTED: usize = 8;
const RANK_BINS: usize = 20;

/// Which draws count, and what they must reach.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Rows to leave out at the start of each chain, as a number or a fraction; by default 0.1 for BEAST,
    /// 0.2 for PhyloBayes, 0.25 for MrBayes and RevBayes, otherwise 0
    #[option(value = "N|FRACTION", alias = "burnin")]
    pub burn_in: Option<BurnIn>,
    /// A parameter with a larger R-hat gets the status unmixed
    #[option(default = Enough::default().rhat, range = 0..)]
    pub max_rhat: f64,
    /// A parameter with a smaller bulk or tail ESS gets the status few_draws
    #[option(default = Enough::default().ess, range = 0.., value = "N")]
    pub min_ess: f64,
}

/// The verdict on a parameter, from the most worrying.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Its R̂ is too large.
    Unmixed,
    /// Its effective sample size is too small.
    FewDraws,
    /// It meets both limits.
    Fine,
    /// It is one of Stan's own columns.
    Sampler,
    /// It never changes.
    Constant,
    /// A draw is missing or infinite.
    NotFinite,
}

impl Status {
    fn name(self) -> &'static str {
        ["unmixed", "few_draws", "ok", "sampler", "constant", "not_finite"][self as usize]
    }
}

impl ToCell for Status {
    fn column() -> Column {
        <&str>::column()
    }

    fn to_cell(&self) -> Cell<'_> {
        Cell::Text(self.name())
    }
}

/// One parameter.
#[derive(Clone, Debug, PartialEq, Row)]
#[expect(missing_docs, reason = "the figures are those of `mendov_mcmc::Summary`")]
pub struct Diagnosis {
    pub parameter: String,
    pub mean: f64,
    pub sd: f64,
    pub mcse_mean: f64,
    pub ess_bulk: f64,
    pub ess_tail: f64,
    pub rhat: f64,
    pub rhat_classic: f64,
    pub q5: f64,
    pub median: f64,
    pub q95: f64,
    pub status: Status,
}

impl Diagnosis {
    fn new(name: &str, figures: mcmc::Summary, status: Status) -> Self {
        let mcmc::Summary { mean, sd, quantiles: [q5, median, q95], .. } = figures;
        let mcmc::Summary { mcse_mean, ess_bulk, ess_tail, rhat, rhat_classic, .. } =
            if status == Status::Constant { mcmc::Summary::UNDEFINED } else { figures };
        let parameter = name.into();
        Self {
            parameter,
            mean,
            sd,
            mcse_mean,
            ess_bulk,
            ess_tail,
            rhat,
            rhat_classic,
            q5,
            median,
            q95,
            status,
        }
    }
}

/// What was diagnosed, and how many parameters have each doubtful status.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// All parameters.
    pub parameters: usize,
    /// The chains.
    pub chains: usize,
    /// The draws used of each chain.
    pub draws: usize,
    /// The draws of all chains that were warm-up or burn-in.
    pub left_out: usize,
    /// See [`Status::Unmixed`].
    pub unmixed: usize,
    /// See [`Status::FewDraws`].
    pub few_draws: usize,
    /// See [`Status::Constant`].
    pub constant: usize,
    /// See [`Status::NotFinite`].
    pub not_finite: usize,
    /// The unmixed parameter with the largest R̂.
    #[row(skip)]
    pub worst: Option<Diagnosis>,
    /// The programs whose customary burn-in was left out.
    #[row(skip)]
    pub programs: Vec<&'static Program>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (chains, draws) = (counted(self.chains, "chain"), counted(self.draws, "draw"));
        write!(f, "{} in {chains} of {draws}", counted(self.parameters, "parameter"))?;
        if self.left_out > 0 {
            write!(f, ", after leaving out {}", counted(self.left_out, "early draw"))?;
        }
        for Program { name, burn_in, .. } in &self.programs {
            write!(f, " (a burn-in of {}%, as is customary for {name})", 100.0 * burn_in)?;
        }
        let counts = [
            (self.unmixed, Status::Unmixed),
            (self.few_draws, Status::FewDraws),
            (self.constant, Status::Constant),
            (self.not_finite, Status::NotFinite),
        ];
        for (count, status) in counts.into_iter().filter(|&(count, _)| count > 0) {
            write!(f, "; {count} {}", status.name())?;
        }
        self.worst.iter().try_for_each(|Diagnosis { parameter, rhat, .. }| {
            write!(f, "; worst is {}, with R-hat {rhat:.3}", excerpt(parameter.as_bytes()))
        })
    }
}

/// Diagnoses the chains of all logs together. The picture has the parameters that mixed worst.
pub fn run(
    logs: Vec<Log>,
    options: &Options,
    rows: &mut Sink<Diagnosis>,
    plot: &mut Canvas,
) -> Result<Report<Summary>> {
    options.check()?;
    let samples = Samples::new(logs, options.burn_in)?;
    let enough = Enough { rhat: options.max_rhat, ess: options.min_ess };
    let diagnose = |(index, figures)| {
        let status = status(&samples, index, &figures, enough);
        Diagnosis::new(&samples.names[index], figures, status)
    };
    let mut found: Vec<_> = samples.draws.summaries().into_iter().enumerate().map(diagnose).collect();
    let mut worst_first: Vec<usize> = (0..found.len()).collect();
    worst_first.sort_by(|&a, &b| {
        found[a].status.cmp(&found[b].status).then(found[b].rhat.total_cmp(&found[a].rhat))
    });
    plot.draw(|| Ok(picture(&samples, &worst_first)))?;
    let worst = Some(found[worst_first[0]].clone()).filter(|worst| worst.status == Status::Unmixed);
    for (place, name) in &samples.not_finite {
        found.insert(*place, Diagnosis::new(name, mcmc::Summary::UNDEFINED, Status::NotFinite));
    }
    let count = |status| found.iter().filter(|row| row.status == status).count();
    let summary = Summary {
        parameters: found.len(),
        chains: samples.draws.chains(),
        draws: samples.draws.length(),
        left_out: samples.left_out,
        unmixed: count(Status::Unmixed),
        few_draws: count(Status::FewDraws),
        constant: count(Status::Constant),
        not_finite: count(Status::NotFinite),
        worst,
        programs: samples.programs,
    };
    rows.extend(found)?;
    Ok(Report { summary, warnings: samples.warnings })
}

fn status(
    Samples { names, draws, .. }: &Samples,
    index: usize,
    figures: &mcmc::Summary,
    enough: Enough,
) -> Status {
    // Stan's own columns. Each chain settles on its own step size, which is no failure to mix.
    let is_of_sampler = names[index].ends_with("__") && names[index] != "lp__";
    if draws.length() == 1 {
        Status::FewDraws
    } else if figures.is_constant() || (is_of_sampler && draws.gelman_rubin(index).within == 0.0) {
        Status::Constant
    } else if is_of_sampler {
        Status::Sampler
    } else if figures.rhat > enough.rhat {
        Status::Unmixed
    } else if enough.is_met_by(figures) {
        Status::Fine
    } else {
        Status::FewDraws
    }
}

fn picture(Samples { names, draws, .. }: &Samples, worst_first: &[usize]) -> Picture {
    let row = |&index: &usize| Mixing {
        name: names[index].clone(),
        traces: (0..draws.chains()).map(|chain| draws.trace(chain, index).collect()).collect(),
        ranks: draws.rank_histograms(index, RANK_BINS),
    };
    trace_and_rank(&worst_first.iter().take(MOST_PLOTTED).map(row).collect::<Vec<_>>())
}
