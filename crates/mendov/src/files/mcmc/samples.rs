//! The chains of several files, brought into line.

use std::collections::HashMap;
use std::path::PathBuf;
use std::str::FromStr;

use mendov_io::{Error, Meter, Result, excerpt, parse_number};
use mendov_mcmc::Draws;
use rayon::prelude::*;

use super::log::{Log, rearrange};
use crate::files::counted;

/// Draws to leave out at the start of each chain, after any warm-up that Stan saved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BurnIn {
    /// This many rows.
    Draws(usize),
    /// This share of the rows, rounded down.
    Fraction(f64),
}

impl FromStr for BurnIn {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let fraction = || parse_number(text).filter(|share| (0.0..1.0).contains(share)).map(Self::Fraction);
        text.parse()
            .ok()
            .map(Self::Draws)
            .or_else(fraction)
            .ok_or("give a number of draws, or a fraction such as 0.25")
    }
}

impl BurnIn {
    /// How many of a chain's `draws` to leave out.
    pub fn of(self, draws: usize) -> usize {
        match self {
            Self::Draws(count) => count,
            // 0.29 × 100 falls just short of 29.
            Self::Fraction(share) => (share * draws as f64 * (1.0 + 1e-12)) as usize,
        }
    }
}

/// Which parameters to read. A name also stands for its elements, such as `theta.1` or `theta[1]`.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// All, if this is empty.
    pub only: Vec<String>,
    /// Left out in any case.
    pub exclude: Vec<String>,
}

pub(super) fn stands_for(wanted: &str, name: &str) -> bool {
    name.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', '(', '{']))
}

impl Selection {
    pub(super) fn takes(&self, name: &str) -> bool {
        let among = |list: &[String]| list.iter().any(|wanted| stands_for(wanted, name));
        (self.only.is_empty() || among(&self.only)) && !among(&self.exclude)
    }
}

/// Named draws, read from files.
#[derive(Clone, Debug)]
pub struct Samples {
    /// The parameters, in the order of the first file.
    pub names: Vec<String>,
    /// Their draws.
    pub draws: Draws,
    /// How many draws of all chains were left out as warm-up or burn-in.
    pub left_out: usize,
    /// Things about the files that the user should know.
    pub warnings: Vec<String>,
}

impl Samples {
    /// Reads one chain from each file, or several where a file has a `chain` column.
    pub fn read(
        files: &[PathBuf],
        selection: &Selection,
        burn_in: Option<BurnIn>,
        meter: &Meter,
    ) -> Result<Self> {
        meter.start(Some(files.len() as u64));
        let read = |path: &PathBuf| Log::open(path, selection).inspect(|_| meter.advance(1));
        let logs: Vec<Result<Log>> = files.par_iter().map(read).collect();
        let logs = logs.into_iter().collect::<Result<Vec<Log>>>()?;
        let first = logs.first().ok_or_else(|| Error::usage("no file of draws was given"))?;
        let (names, first_file) = (first.names.clone(), first.file.clone());
        if let Some(absent) =
            selection.only.iter().find(|wanted| !names.iter().any(|name| stands_for(wanted, name)))
        {
            return Err(Error::new(format_args!("no parameter is named '{}'", excerpt(absent.as_bytes())))
                .in_file(first_file));
        } else if names.is_empty() {
            return Err(Error::new("no column holds a parameter").in_file(first_file));
        }
        let is_column =
            |wanted: &str| logs.iter().flat_map(|log| &log.header).any(|name| stands_for(wanted, name));
        if let Some(absent) = selection.exclude.iter().find(|wanted| !is_column(wanted)) {
            return Err(Error::new(format_args!(
                "there is no column '{}' to exclude",
                excerpt(absent.as_bytes())
            ))
            .in_file(first_file));
        }
        let (mut chains, mut warnings, mut left_out, width) = (Vec::new(), Vec::new(), 0, names.len());
        if burn_in.is_none() && logs.iter().any(|log| log.has_burn_in) {
            warnings.push(
                "logs of BEAST and MrBayes include the burn-in, and none was left out; try --burn-in 0.25"
                    .into(),
            );
        }
        for log in logs {
            let order = columns_in(&log, &names, &first_file)?;
            for mut chain in log.chains {
                let (draws, burnt) =
                    (chain.len() / width, burn_in.map_or(0, |burn_in| burn_in.of(chain.len() / width)));
                if burnt >= draws {
                    return Err(Error::new(format_args!(
                        "a burn-in of {burnt} leaves none of a chain's {}; it counts rows, not generations",
                        counted(draws, "draw")
                    ))
                    .in_file(log.file));
                }
                chain.drain(..burnt * width);
                rearrange(&mut chain, width, &order);
                chains.push(chain);
                left_out += burnt;
            }
            left_out += log.warm_up;
            warnings.extend(log.warnings);
        }
        let lengths = || chains.iter().map(|chain| chain.len() / width);
        let (shortest, longest) = (lengths().min().unwrap_or(0), lengths().max().unwrap_or(0));
        if shortest < longest {
            warnings.push(format!(
                "the chains have from {shortest} to {longest} draws; the last {shortest} of each were used"
            ));
            chains.iter_mut().for_each(|chain| drop(chain.drain(..chain.len() - shortest * width)));
        }
        if (1..chains.len()).any(|i| shortest > 10 && chains[..i].contains(&chains[i])) {
            warnings.push(
                "two chains are the same, so they agree too well; was a file or a seed used twice?".into(),
            );
        }
        Ok(Self { names, draws: Draws::new(width, chains).map_err(Error::new)?, left_out, warnings })
    }
}

/// Where a log has each of the first file's parameters.
fn columns_in(log: &Log, names: &[String], first_file: &str) -> Result<Vec<usize>> {
    let mut places: HashMap<&String, usize> = log.names.iter().zip(0..).collect();
    let differ = |this: &str, name: &String, first: &str| {
        let name = excerpt(name.as_bytes());
        Error::new(format_args!(
            "the chains have different columns: this file {this} '{name}', which {first_file} {first}; give chains of \
             one model, or choose columns with --parameters"
        ))
        .in_file(&log.file)
    };
    let order = names.iter().map(|name| places.remove(name).ok_or_else(|| differ("lacks", name, "has")));
    let order = order.collect::<Result<_>>()?;
    places.into_values().min().map_or(Ok(order), |extra| Err(differ("has", &log.names[extra], "lacks")))
}
