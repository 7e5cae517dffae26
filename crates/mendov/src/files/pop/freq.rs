//! Allele frequencies from phenotype counts.

use std::path::{Path, PathBuf};

use mendov_io::table::{Columns, is_summary};
use mendov_io::{Error, Number, Output, Power, Result, Rows};
use mendov_popgen::calls::Contents;
use mendov_popgen::counting::{Dominance, Estimate, Options, Phenotypes};
use mendov_runtime::ordered_map;

use super::cohort::{Genotypes, listed};
use super::count_table::{self, Counted};
use crate::files::{Report, counted, outputs};

/// Where the counts come from.
#[derive(Clone, Debug)]
pub enum Observed {
    /// Each phenotype's name and count.
    Counts(Vec<(String, u64)>),
    /// A table with a locus or population in each row, and what is declared of its columns.
    Table(PathBuf, Columns),
}

/// The job of `pop freq`.
#[derive(Clone, Debug)]
pub struct Freq {
    /// The counts.
    pub observed: Observed,
    /// Which alleles hide which.
    pub dominance: Dominance,
    /// A phenotype whose bearers never enter the sample.
    pub unobserved: Option<String>,
    /// How to estimate.
    pub options: Options,
    /// The posterior probability within a credible interval.
    pub level: f64,
    /// Seeds the draws from the posterior.
    pub seed: u64,
    /// The table `allele frequency se`.
    pub output: PathBuf,
    /// The log-likelihood and the test of fit.
    pub fit: Option<PathBuf>,
    /// The frequencies after each step.
    pub trace: Option<PathBuf>,
}

impl Freq {
    /// Runs the job.
    pub fn run(&self) -> Result<Report> {
        let paths = [Some(&self.output), self.fit.as_ref(), self.trace.as_ref()]
            .map(|path| path.map(PathBuf::as_path));
        let written: Vec<&Path> = paths.into_iter().flatten().collect();
        let mut warnings = Vec::new();
        let (rows, table) = match &self.observed {
            Observed::Counts(counts) => {
                mendov_io::check_paths(&[], &written)?;
                (
                    vec![Counted {
                        name: String::new(),
                        group: None,
                        line: 0,
                        missing: 0,
                        counts: self.typed(counts)?,
                    }],
                    None,
                )
            }
            Observed::Table(path, columns) => {
                let file = Genotypes { path: path.clone(), columns: columns.clone(), ..Genotypes::default() };
                file.check_paths(&written)?;
                let Contents::Table(table) = file.open()? else {
                    return Err(Error::new(
                        "this holds genotypes, not counts; pop hwe gives their allele frequencies",
                    )
                    .in_file(path.display()));
                };
                (count_table::read(&table, columns, &self.dominance, &mut warnings)?, Some(table.name))
            }
        };
        let has_other_phenotypes = |row: &Counted| {
            !row.counts.iter().map(|count| &count.0).eq(rows[0].counts.iter().map(|count| &count.0))
        };
        if self.trace.is_some() && rows.iter().any(has_other_phenotypes) {
            return Err(Error::usage(
                "--trace has a column for each allele, so all loci need the same phenotypes",
            ));
        }
        let [output, fit, trace] = paths.map(|path| path.map(outputs::create_table).transpose());
        let mut files = [output?, fit?, trace?];
        let work = |(): &mut (), i: usize| {
            let row = &rows[i];
            self.estimate(row, table.is_some(), i == 0).map(|found| (&*row.name, found)).map_err(|error| {
                match &table {
                    Some(name) => error.in_file(name).at_line(row.line),
                    None => Error::usage(error),
                }
            })
        };
        let (mut summary, mut flat, mut unsettled) = (String::new(), Vec::new(), Vec::new());
        ordered_map(
            rows.len(),
            || (),
            work,
            |(name, (texts, found))| {
                flat.extend((!found.is_identified).then_some(name));
                unsettled.extend((!found.converged && self.options.iterations.is_none()).then_some(name));
                summary = format!(
                    "counted genes in {}; log-likelihood {:.6}",
                    counted(found.trace.len() - 1, "step"),
                    found.log_likelihood
                );
                if found.degrees > 0 {
                    let (statistic, degrees, p) = (found.chi_square, found.degrees, Power(found.ln_p));
                    summary +=
                        &format!("; goodness of fit: chi-square {statistic:.6} on {degrees} df, p {p}");
                }
                files.iter_mut().zip(texts).try_for_each(|(file, text)| {
                    file.as_mut().map_or(Ok(()), |file| file.write(text.as_bytes()))
                })
            },
        )?;
        Output::commit_all(files.into_iter().flatten())?;
        for (names, problem) in [
            (flat, "other frequencies fit as well, so these are arbitrary and have no standard error"),
            (unsettled, "the steps did not settle"),
        ] {
            if !names.is_empty() {
                let place =
                    if table.is_some() { format!("in {}, ", listed(&names, "row")) } else { String::new() };
                warnings.push(place + problem);
            }
        }
        if table.is_some() {
            let names: Vec<_> = rows[0].counts.iter().map(|count| &*count.0).collect();
            summary =
                format!("counted genes in {} of {}", counted(rows.len(), "row"), listed(&names, "column"));
        }
        Ok(Report { summary, warnings })
    }

    /// Typed counts without their total.
    fn typed(&self, counts: &[(String, u64)]) -> Result<Vec<(String, u64)>> {
        let all: u64 = counts.iter().map(|count| count.1).sum();
        let has_n = counts.iter().any(|count| count.0.len() > 1 && count.0.contains('N'));
        let is_total = |(name, people): &&(String, u64)| {
            2 * people == all
                && (is_summary(name) || (name.eq_ignore_ascii_case("n") && counts.len() > 2 && !has_n))
        };
        let kept = counts.iter().filter(|count| !is_total(count));
        match kept.clone().find(|count| is_summary(&count.0)) {
            Some((name, _)) => Err(Error::usage(format_args!(
                "{name} is not the sum of the other counts; mend them, or leave it out"
            ))),
            None => {
                Ok(kept.map(|(name, people)| (self.dominance.spelling(name).to_owned(), *people)).collect())
            }
        }
    }

    /// One row's part of the result, the fit and the trace.
    fn estimate(&self, row: &Counted, is_table: bool, is_first: bool) -> Result<([Rows; 3], Estimate)> {
        let data = Phenotypes::new(&row.counts, &self.dominance, self.unobserved.as_deref())?;
        let found = data.estimate(&self.options)?;
        let prior = self.options.prior.as_deref();
        let posterior = prior
            .map(|prior| data.posterior(prior, &found.frequencies, self.level, self.seed))
            .transpose()?;
        let (heading, name) = match &row.group {
            Some(group) => ("locus\tgroup\t", format!("{}\t{group}\t", row.name)),
            None if is_table => ("locus\t", format!("{}\t", row.name)),
            None => ("", String::new()),
        };
        let [mut result, mut fit, mut trace] = <[Rows; 3]>::default();
        let quantities = [
            ("n", Number(data.people()).to_string()),
            ("log_likelihood", Number(found.log_likelihood).to_string()),
            ("chi_square", Number(found.chi_square).to_string()),
            ("df", found.degrees.to_string()),
            ("p", Power(found.ln_p).to_string()),
        ];
        if is_first {
            let bayes = if prior.is_some() { "\tposterior_mean\tlower\tupper" } else { "" };
            writeln!(result, "{heading}allele\tfrequency\tse{bayes}");
            let names = quantities.each_ref().map(|quantity| quantity.0).join("\t");
            let columns = if is_table { &names } else { "quantity\tvalue" };
            writeln!(fit, "{heading}{columns}");
            writeln!(trace, "{heading}iteration\tlog_likelihood\t{}", data.alleles().join("\t"));
        }
        for (a, allele) in data.alleles().iter().enumerate() {
            write!(result, "{name}{allele}\t{}\t{}", Number(found.frequencies[a]), Number(found.errors[a]));
            if let Some(belief) = posterior.as_ref().map(|all| all[a]) {
                write!(
                    result,
                    "\t{}\t{}\t{}",
                    Number(belief.mean),
                    Number(belief.lower),
                    Number(belief.upper)
                );
            }
            writeln!(result);
        }
        if is_table {
            writeln!(fit, "{name}{}", quantities.map(|quantity| quantity.1).join("\t"));
        } else {
            quantities.iter().for_each(|(quantity, value)| writeln!(fit, "{quantity}\t{value}"));
        }
        for (step, p) in found.trace.iter().enumerate().filter(|_| self.trace.is_some()) {
            write!(trace, "{name}{step}\t{}", Number(data.log_likelihood(p)));
            p.iter().for_each(|&p| write!(trace, "\t{}", Number(p)));
            writeln!(trace);
        }
        Ok(([result, fit, trace], found))
    }
}
