//! The chains of several logs, brought into line.

use std::collections::HashMap;

use mendov_io::{Error, Result, excerpt, parse_number};
use mendov_mcmc::Draws;
use mendov_mcmc::format::{Log, Program};

use crate::options::{Argument, Kind, Value};
use crate::verbs::counted;

/// Draws to leave out at the start of each chain, after any warm-up that Stan saved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BurnIn {
    /// This many rows.
    Draws(usize),
    /// This share of the rows, rounded down.
    Fraction(f64),
}

impl Argument for BurnIn {
    fn kind() -> Kind {
        Kind::Number
    }

    fn parse(value: Value) -> Result<Self, String> {
        let text = value.text()?;
        let fraction = parse_number(&text).filter(|share| (0.0..1.0).contains(share)).map(Self::Fraction);
        let advice = "give a number of draws, or a fraction such as 0.25";
        text.parse().ok().map(Self::Draws).or(fraction).ok_or_else(|| advice.into())
    }
}

impl BurnIn {
    /// How many of a chain's `draws` to leave out.
    pub(super) fn of(self, draws: usize) -> usize {
        match self {
            Self::Draws(count) => count,
            // 0.29 × 100 falls just short of 29.
            Self::Fraction(share) => (share * draws as f64 * (1.0 + 1e-12)) as usize,
        }
    }
}

/// Named draws.
pub(super) struct Samples {
    /// The parameters of `draws`, in the order of the first file.
    pub names: Vec<String>,
    pub draws: Draws,
    /// The parameters with a draw that is missing or infinite, and their places among all.
    pub not_finite: Vec<(usize, String)>,
    /// How many draws of all chains were left out as warm-up or burn-in.
    pub left_out: usize,
    /// The programs whose customary burn-in was left out.
    pub programs: Vec<&'static Program>,
    pub warnings: Vec<String>,
}

impl Samples {
    /// Without a `burn_in`, the log of a [`Program`] loses its customary share.
    pub fn new(logs: Vec<Log>, burn_in: Option<BurnIn>) -> Result<Self> {
        let first = logs.first().ok_or_else(|| Error::usage("no file of draws was given"))?;
        let mut all = Log::new(&first.file, first.names.clone(), Vec::new());
        if all.names.is_empty() {
            return Err(Error::new("no column holds a parameter").in_file(all.file));
        }
        let (mut left_out, mut programs) = (0, Vec::<&Program>::new());
        for mut log in logs {
            log.keep(&columns_in(&log, &all.names, &all.file)?);
            let program = log.program.filter(|program| burn_in.is_none() && program.burn_in > 0.0);
            let customary = BurnIn::Fraction(program.map_or(0.0, |program| program.burn_in));
            let burnt = burn(&mut log, burn_in.unwrap_or(customary))?;
            let is_news = |new: &&Program| burnt > 0 && programs.iter().all(|known| known.name != new.name);
            programs.extend(program.filter(is_news));
            left_out += log.warm_up + burnt;
            all.chains.append(&mut log.chains);
            all.warnings.append(&mut log.warnings);
        }
        match_lengths(&mut all);
        let not_finite = take_not_finite(&mut all)?;
        let Log { names, chains, mut warnings, .. } = all;
        let is_long = chains[0].len() > 10 * names.len();
        if is_long && (1..chains.len()).any(|i| chains[..i].contains(&chains[i])) {
            warnings.push(
                "two chains are the same, so they agree too well; was a file or a seed used twice?".into(),
            );
        }
        let draws = Draws::new(names.len(), chains)?;
        Ok(Self { names, draws, not_finite, left_out, programs, warnings })
    }
}

/// Leaves out the start of each chain, and returns how many draws that was.
fn burn(log: &mut Log, burn_in: BurnIn) -> Result<usize> {
    let (width, mut total) = (log.names.len(), 0);
    for chain in &mut log.chains {
        let draws = chain.len() / width;
        let burnt = burn_in.of(draws);
        if burnt >= draws {
            return Err(Error::new(format_args!(
                "a burn-in of {burnt} leaves none of a chain's {}; it counts rows, not generations",
                counted(draws, "draw")
            ))
            .in_file(&log.file));
        }
        chain.drain(..burnt * width);
        total += burnt;
    }
    Ok(total)
}

/// Takes the first draws from chains that are longer than the shortest.
fn match_lengths(log: &mut Log) {
    let width = log.names.len();
    let lengths = || log.chains.iter().map(|chain| chain.len() / width);
    let (shortest, longest) = (lengths().min().unwrap_or(0), lengths().max().unwrap_or(0));
    if shortest < longest {
        log.warnings.push(format!(
            "the chains have from {shortest} to {longest} draws; the last {shortest} of each were used"
        ));
        log.chains.iter_mut().for_each(|chain| drop(chain.drain(..chain.len() - shortest * width)));
    }
}

/// Takes out the parameters that cannot be diagnosed, unless none would be left.
fn take_not_finite(log: &mut Log) -> Result<Vec<(usize, String)>> {
    let mut is_finite = vec![true; log.names.len()];
    for draw in log.chains.iter().flat_map(|chain| chain.chunks_exact(log.names.len())) {
        is_finite.iter_mut().zip(draw).for_each(|(all, value)| *all &= value.is_finite());
    }
    let (finite, others): (Vec<usize>, Vec<usize>) = (0..log.names.len()).partition(|&k| is_finite[k]);
    let names: Vec<String> = others.iter().map(|&k| log.names[k].clone()).collect();
    let problem =
        format!("some draws of '{}' are missing, NaN or infinite", excerpt(names.join("', '").as_bytes()));
    if finite.is_empty() {
        return Err(
            Error::new(format_args!("{problem}, which leaves nothing to diagnose")).in_file(&log.file)
        );
    } else if !others.is_empty() {
        log.warnings.push(format!("{problem}, so the figures are nan"));
    }
    log.keep(&finite);
    Ok(others.into_iter().zip(names).collect())
}

/// Where a log has each of the first file's parameters.
fn columns_in(log: &Log, names: &[String], first_file: &str) -> Result<Vec<usize>> {
    let mut places: HashMap<&String, usize> = log.names.iter().zip(0..).collect();
    let differ = |this: &str, name: &String, first: &str| {
        let name = excerpt(name.as_bytes());
        Error::new(format_args!(
            "the chains have different columns: this file {this} '{name}', which {first_file} {first}; give chains of \
             one model, or choose columns with `parameters`"
        ))
        .in_file(&log.file)
    };
    let order = names.iter().map(|name| places.remove(name).ok_or_else(|| differ("lacks", name, "has")));
    let order = order.collect::<Result<_>>()?;
    places.into_values().min().map_or(Ok(order), |extra| Err(differ("has", &log.names[extra], "lacks")))
}
