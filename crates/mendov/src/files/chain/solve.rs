//! The tables of a chain's future: steps, equilibrium, absorption and first passage.

use std::path::{Path, PathBuf};

use mendov_chain::{Chain, Classes};
use mendov_io::{Error, Result, parse_number};

use super::{read_chain, write_matrix};
use crate::files::table::{Table, Value};
use crate::files::{Destination, Report, counted};

fn open(path: &Path, output: &Path) -> Result<(Table, Chain)> {
    Ok((Destination::file(output).table(&[path])?, read_chain(path)?))
}

pub(super) fn class_name(chain: &Chain, classes: &Classes, class: usize) -> String {
    chain.name(classes.all[class].states[0]).into_owned()
}

fn report(summary: String, error_bounds: impl IntoIterator<Item = Option<f64>>) -> Report {
    let bound = error_bounds.into_iter().flatten().reduce(f64::max);
    Report::new(
        summary
            + &bound
                .map(|bound| format!(", by iteration with an error below {bound:.0e} of the whole"))
                .unwrap_or_default(),
    )
}

/// A state's name, `uniform`, `NAME=P,…` or a probability for every state.
pub(super) fn start_of(chain: &Chain, text: &str) -> Result<Vec<f64>> {
    let mut start = vec![0.0; chain.size()];
    let number = |text: &str| {
        parse_number(text.trim()).ok_or_else(|| Error::usage(format_args!("--start: '{text}' is no number")))
    };
    match chain.state(text) {
        Ok(state) => start[state] = 1.0,
        Err(_) if text == "uniform" => start.fill(1.0 / chain.size() as f64),
        Err(_) if text.contains('=') => {
            for entry in text.split(',') {
                let (name, p) = entry.rsplit_once('=').unwrap_or((entry, ""));
                start[chain.state(name.trim())?] += number(p)?;
            }
        }
        Err(_) if text.contains(',') => start = text.split(',').map(number).collect::<Result<_>>()?,
        Err(error) => return Err(error),
    }
    if start.len() != chain.size() || mendov_prob::make_distribution(&mut start).is_err() {
        return Err(Error::usage(format_args!(
            "--start must be a distribution over the {}",
            counted(chain.size(), "state")
        )));
    }
    Ok(start)
}

/// Writes the matrix of `steps` steps, or from a start the table `state probability`.
///
/// The chains take turns. No `steps` means the long run. `start` is a state's name, `uniform`,
/// `NAME=P,…` or a probability for every state.
pub fn step(paths: &[PathBuf], steps: Option<u64>, start: Option<&str>, output: &Path) -> Result<Report> {
    let mut table =
        Destination::file(output).table(&paths.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
    let chains: Vec<Chain> = paths.iter().map(read_chain).collect::<Result<_>>()?;
    let chain = chains.first().ok_or_else(|| Error::usage("no chain was given"))?;
    let names: Vec<String> = (0..chain.size()).map(|state| chain.name(state).into_owned()).collect();
    let mut write = |values: Vec<Value>| {
        table.header(["state", "probability"])?;
        names.iter().zip(values).try_for_each(|(name, p)| table.row([name], [p]))
    };
    let mut report = Report::new(format!("took {}", counted(steps.unwrap_or(0) as usize, "step")));
    match (steps, start.map(|start| start_of(chain, start)).transpose()?) {
        (Some(steps), Some(start)) => {
            write(Chain::distribution_after(&chains, &start, steps)?.into_iter().map(Value::from).collect())?
        }
        (Some(steps), None) => write_matrix(
            &mut table,
            Chain::matrix_after(&chains, steps)?.matrix(),
            |row| names[row].clone(),
            &names,
        )?,
        (None, Some(start)) if chains.len() == 1 => {
            let classes = chain.classes();
            let limit = chain.limit(&classes, &start)?;
            report = self::report("found the limit".into(), [limit.error_bound]);
            if classes.all.iter().any(|class| class.period > 1 && !limit.values[class.states[0]].is_zero()) {
                report.warnings.push(
                    "the chain is periodic, so these are shares of time; the distribution itself may cycle"
                        .into(),
                );
            }
            write(limit.values.into_iter().map(Value::from).collect())?;
        }
        (None, _) => return Err(Error::usage("--steps inf takes one chain and a --start")),
    }
    table.finish().map(|()| report)
}

/// Writes `class state probability` for the states of each recurrent class.
pub fn stationary(path: &Path, output: &Path) -> Result<Report> {
    let (mut table, chain) = open(path, output)?;
    let classes = chain.classes();
    let solutions: Vec<_> = classes
        .recurrent()
        .map(|class| chain.stationary(&classes, class))
        .collect::<Result<_>>()
        .map_err(|error| error.in_file(path.display()))?;
    table.header(["class", "state", "probability"])?;
    for (class, solution) in classes.recurrent().zip(&solutions) {
        let name = class_name(&chain, &classes, class);
        classes.all[class]
            .states
            .iter()
            .zip(&solution.values)
            .try_for_each(|(&state, &p)| table.row([&*name, &chain.name(state)], [p]))?;
    }
    table.finish()?;
    Ok(report(
        format!("found {}", counted(solutions.len(), "stationary distribution")),
        solutions.iter().map(|solution| solution.error_bound),
    ))
}

/// Writes `state class probability expected_steps steps_given_class` for each transient state.
pub fn absorb(path: &Path, output: &Path) -> Result<Report> {
    let (mut table, chain) = open(path, output)?;
    let classes = chain.classes();
    let absorption = chain.absorption(&classes).map_err(|error| error.in_file(path.display()))?;
    table.header(["state", "class", "probability", "expected_steps", "steps_given_class"])?;
    for (row, &state) in absorption.states.iter().enumerate() {
        for (class, arrival) in &absorption.classes {
            let values = [
                Value::from(arrival.probability.values[row]),
                absorption.expected_steps[row].into(),
                arrival.steps_given_arrival[row].into(),
            ];
            table.row([&*chain.name(state), &class_name(&chain, &classes, *class)], values)?;
        }
    }
    table.finish()?;
    Ok(report(
        format!("followed {}", counted(absorption.states.len(), "transient state")),
        absorption.classes.iter().map(|class| class.1.probability.error_bound),
    ))
}

/// Writes `state probability expected_steps steps_given_arrival` for first reaching any target.
pub fn passage(path: &Path, targets: &[String], output: &Path) -> Result<Report> {
    let (mut table, chain) = open(path, output)?;
    let solve =
        || chain.first_passage(&targets.iter().map(|name| chain.state(name)).collect::<Result<Vec<_>>>()?);
    let (arrival, certain) = solve().map_err(|error| error.in_file(path.display()))?;
    table.header(["state", "probability", "expected_steps", "steps_given_arrival"])?;
    for (state, &steps) in arrival.steps_given_arrival.iter().enumerate() {
        let expected = if certain[state] { steps } else { f64::INFINITY };
        table.row(
            [chain.name(state)],
            [Value::from(arrival.probability.values[state]), expected.into(), steps.into()],
        )?;
    }
    table.finish()?;
    Ok(report(format!("followed {}", counted(chain.size(), "state")), [arrival.probability.error_bound]))
}
