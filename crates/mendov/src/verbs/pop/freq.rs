//! Allele frequencies from phenotype counts.

use std::fmt;

use mendov_io::table::is_summary;
use mendov_io::{Cell, Error, Power, Result, Row, Sink, Text};
use mendov_popgen::calls::{CountTable, LocusCounts};
use mendov_popgen::counting::{self, Dominance, Estimate, Phenotypes, Posterior};
use mendov_runtime::ordered_map;

use super::{listed, table_warnings};
use crate::options::{self, Argument, Kind, Options as _, Value};
use crate::verbs::{Report, counted};

/// Which alleles hide which, and how to estimate.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Alleles that all others hide, such as O or a null allele
    pub recessive: Vec<String>,
    /// Series in which each allele hides the later ones, such as 'A1>A2'
    pub dominance: Vec<Series>,
    /// A phenotype that could not be counted, such as that of two null alleles
    #[option(value = "NAME", conflicts = "prior")]
    pub unobserved: Option<String>,
    /// Starting frequencies, in the order in which alleles are first named; by default equal
    pub start: Option<Vec<f64>>,
    /// The most steps, or with `plain` exactly this many; by default until they settle
    #[option(range = 0..=1_000_000)]
    pub iterations: Option<usize>,
    /// Textbook steps, without acceleration
    pub plain: bool,
    /// Dirichlet parameters, one for all alleles or one each: gives the posterior's mode, mean and interval
    pub prior: Option<Vec<f64>>,
    /// The posterior probability within the interval
    #[option(default = 0.95, value = "P", range = 0..=1, requires = "prior")]
    pub level: f64,
    /// Seeds the draws from the posterior
    #[option(default = 1)]
    pub seed: u64,
}

impl Options {
    /// Both ways in which alleles hide others.
    pub fn hiding(&self) -> Dominance {
        let series = self.dominance.iter().map(|series| series.0.clone()).collect();
        Dominance { recessive: self.recessive.clone(), series }
    }
}

/// Alleles of which each hides the later ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Series(pub Vec<String>);

impl Argument for Series {
    fn kind() -> Kind {
        Kind::Text
    }

    fn parse(value: Value) -> Result<Self, String> {
        let alleles: Vec<_> = value.text()?.split('>').map(|allele| allele.trim().to_owned()).collect();
        (alleles.len() > 1).then_some(Self(alleles)).ok_or_else(|| "write 'A1>A2', in quotes".into())
    }
}

/// The counts.
pub enum Observed {
    /// Each phenotype of one locus, and its people.
    Counts(Vec<(String, u64)>),
    /// Any number of loci or populations.
    Table(CountTable),
}

/// One allele of one locus.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Frequency {
    /// Its row in a table.
    pub locus: Text,
    /// Its block of columns.
    pub group: Text,
    /// Its name.
    pub allele: Text,
    /// The estimate.
    pub frequency: f64,
    /// Its standard error.
    pub se: f64,
    /// With a prior, the mean.
    pub posterior_mean: f64,
    /// The lower end of the credible interval.
    pub lower: f64,
    /// Its upper end.
    pub upper: f64,
}

/// How well the frequencies of one locus fit.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Fit {
    /// Its row in a table.
    pub locus: Text,
    /// Its block of columns.
    pub group: Text,
    /// The people.
    pub n: f64,
    /// Without the multinomial coefficient.
    pub log_likelihood: f64,
    /// Pearson's statistic.
    pub chi_square: f64,
    /// Its degrees of freedom.
    pub df: usize,
    /// The logarithm of its p-value.
    #[row(name = "p", with = Cell::Exp)]
    pub ln_p: f64,
}

/// The frequencies of one locus after a step.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Step {
    /// Its row in a table.
    pub locus: Text,
    /// Its block of columns.
    pub group: Text,
    /// 0 is the start.
    pub iteration: usize,
    /// Without the multinomial coefficient.
    pub log_likelihood: f64,
    /// A column for each allele.
    #[row(spread)]
    pub frequencies: Vec<f64>,
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// The estimates.
    pub frequencies: Sink<Frequency>,
    /// The tests of fit.
    pub fit: Sink<Fit>,
    /// Every step.
    pub trace: Sink<Step>,
}

/// What was estimated.
#[derive(Clone, Debug, Default, PartialEq, Row)]
pub struct Summary {
    /// The loci or populations.
    pub loci: usize,
    /// The steps of them all.
    pub steps: usize,
    /// The sum of their log-likelihoods.
    pub log_likelihood: f64,
    /// The fit, unless the counts were a table.
    #[row(skip)]
    pub fit: Option<Fit>,
    /// Those of the first locus.
    #[row(skip)]
    phenotypes: Vec<String>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Fit { log_likelihood, chi_square, df, ln_p, .. }) = self.fit else {
            let columns = listed(&self.phenotypes, "column");
            return write!(f, "counted genes in {} of {columns}", counted(self.loci, "row"));
        };
        write!(f, "counted genes in {}; log-likelihood {log_likelihood:.6}", counted(self.steps, "step"))?;
        if df > 0 {
            write!(f, "; goodness of fit: chi-square {chi_square:.6} on {df} df, p {}", Power(ln_p))?;
        }
        Ok(())
    }
}

/// Estimates each locus by gene counting.
pub fn run(observed: &Observed, options: &Options, sinks: &mut Sinks) -> Result<Report<Summary>> {
    options.check()?;
    let dominance = options.hiding();
    let (loci, table) = match observed {
        Observed::Table(table) => (&table.loci[..], Some(table)),
        Observed::Counts(counts) => (&[without_total(counts, &dominance)?][..], None),
    };
    let names = |locus: &LocusCounts| locus.counts.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>();
    let mut summary =
        Summary { phenotypes: loci.first().map(names).unwrap_or_default(), ..Summary::default() };
    if sinks.trace.is_wanted() && loci.iter().any(|locus| names(locus) != summary.phenotypes) {
        return Err(Error::usage(
            "`trace` has a column for each allele, so all loci need the same phenotypes",
        ));
    }
    let has_groups = loci.iter().any(|locus| locus.group.is_some());
    sinks.omit(&["locus", "group"][usize::from(table.is_some()) + usize::from(has_groups)..], options);
    let work = |(): &mut (), index: usize| {
        Locus::estimate(&loci[index], &dominance, options).map_err(|error| match table {
            Some(table) => error.in_file(&table.name).at_line(loci[index].line),
            None => Error::usage(error),
        })
    };
    let (mut unidentified, mut unsettled) = (Vec::new(), Vec::new());
    let consume = |locus: Locus| {
        if summary.loci == 0 {
            sinks.trace.rename("frequencies", locus.data.alleles());
        }
        unidentified.extend((!locus.estimate.is_identified).then(|| locus.fit.locus.clone()));
        unsettled.extend(
            (!locus.estimate.converged && options.iterations.is_none()).then(|| locus.fit.locus.clone()),
        );
        summary.loci += 1;
        summary.steps += locus.estimate.trace.len() - 1;
        summary.log_likelihood += locus.fit.log_likelihood;
        summary.fit = table.is_none().then(|| locus.fit.clone());
        sinks.add(locus)
    };
    ordered_map(loci.len(), || (), work, consume)?;
    let mut warnings = table.map(table_warnings).unwrap_or_default();
    let mut warn = |names: Vec<Text>, problem: &str| {
        let place = table.map(|_| format!("in {}, ", listed(&names, "row"))).unwrap_or_default();
        warnings.extend((!names.is_empty()).then(|| place + problem));
    };
    warn(unidentified, "other frequencies fit as well, so these are arbitrary and have no standard error");
    warn(unsettled, "the steps did not settle");
    Ok(Report { summary, warnings })
}

/// Typed counts may end with their sum.
fn without_total(counts: &[(String, u64)], dominance: &Dominance) -> Result<LocusCounts> {
    let all: u128 = counts.iter().map(|&(_, people)| u128::from(people)).sum();
    let n_is_allele =
        counts.len() <= 2 || counts.iter().any(|(name, _)| name.len() > 1 && name.contains('N'));
    let mut locus = LocusCounts::default();
    for (name, people) in counts {
        let is_sum = 2 * u128::from(*people) == all;
        if is_summary(name) && !is_sum {
            let problem = format!("{name} is not the sum of the other counts; mend them, or leave it out");
            return Err(Error::usage(problem));
        }
        let may_be_total = is_summary(name) || (name.eq_ignore_ascii_case("n") && !n_is_allele);
        if !(is_sum && may_be_total) {
            locus.counts.push((dominance.spelling(name).into(), *people));
        }
    }
    Ok(locus)
}

/// All that was found of one locus.
struct Locus {
    data: Phenotypes,
    estimate: Estimate,
    posterior: Vec<Posterior>,
    fit: Fit,
}

impl Locus {
    fn estimate(counts: &LocusCounts, dominance: &Dominance, options: &Options) -> Result<Self> {
        let Options { start, iterations, plain, prior, level, seed, .. } = options.clone();
        let data = Phenotypes::new(&counts.counts, dominance, options.unobserved.as_deref())?;
        let estimate = data.estimate(&counting::Options { start, iterations, plain, prior })?;
        let posterior = match &options.prior {
            Some(prior) => data.posterior(prior, &estimate.frequencies, level, seed)?,
            None => {
                vec![Posterior { mean: f64::NAN, lower: f64::NAN, upper: f64::NAN }; data.alleles().len()]
            }
        };
        let Estimate { log_likelihood, chi_square, degrees: df, ln_p, .. } = estimate;
        let (locus, group) = (Text::new(&counts.name), counts.group.as_deref().unwrap_or_default().into());
        let fit = Fit { locus, group, n: data.people(), log_likelihood, chi_square, df, ln_p };
        Ok(Self { data, estimate, posterior, fit })
    }
}

impl Sinks {
    /// Leaves out these labels, and the posterior unless there is a prior.
    fn omit(&mut self, labels: &[&str], options: &Options) {
        self.frequencies.omit(labels);
        self.fit.omit(labels);
        self.trace.omit(labels);
        if options.prior.is_none() {
            self.frequencies.omit(&["posterior_mean", "lower", "upper"]);
        }
    }

    fn add(&mut self, Locus { data, estimate, posterior, fit }: Locus) -> Result<()> {
        self.frequencies.extend(data.alleles().iter().enumerate().map(|(a, allele)| Frequency {
            locus: fit.locus.clone(),
            group: fit.group.clone(),
            allele: allele.into(),
            frequency: estimate.frequencies[a],
            se: estimate.errors[a],
            posterior_mean: posterior[a].mean,
            lower: posterior[a].lower,
            upper: posterior[a].upper,
        }))?;
        if self.trace.is_wanted() {
            self.trace.extend(estimate.trace.into_iter().enumerate().map(|(iteration, frequencies)| {
                Step {
                    locus: fit.locus.clone(),
                    group: fit.group.clone(),
                    iteration,
                    log_likelihood: data.log_likelihood(&frequencies),
                    frequencies,
                }
            }))?;
        }
        self.fit.push(fit)
    }
}
