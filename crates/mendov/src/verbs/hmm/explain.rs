//! The textbook's tables for a short sequence.

use mendov_hmm::textbook::Tables;
use mendov_hmm::{Engine, Model, State};
use mendov_io::{Cell, Column, Error, Result, Row, Sink, Text, ToCell};

use super::records::{for_each_batch, unit};
use crate::options;
use crate::verbs::{Processed, Report, Source};

/// Letters × states in one record.
const MOST_CELLS: usize = 1_000_000;

/// How to show the tables.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Show natural logarithms in the forward, backward and Viterbi tables
    pub log: bool,
}

/// A probability, which may lie far below the range of `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// Its natural logarithm.
    pub log: f64,
    is_shown_as_log: bool,
}

impl ToCell for Entry {
    fn column() -> Column {
        f64::column()
    }

    fn to_cell(&self) -> Cell<'_> {
        if self.is_shown_as_log { Cell::Real(self.log) } else { Cell::Exp(self.log) }
    }
}

/// One state at one position.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Step {
    /// The record.
    pub id: Text,
    /// Counted from 1. For a bin or an interval, its first base.
    pub position: usize,
    /// The letter there, or the tracks' values with commas between them.
    pub letter: Text,
    /// The steps of a minimum duration are told apart as `NAME#1`, `NAME#2` and so on.
    pub state: Text,
    /// The letters so far, ending in this state.
    pub forward: Entry,
    /// The letters to come, given this state.
    pub backward: Entry,
    /// The letters so far by their best path to this state.
    pub viterbi: Entry,
    /// This state, given all letters.
    pub posterior: Entry,
    /// 1 if the best path has this state here, and otherwise 0.
    pub on_viterbi_path: u8,
}

/// Gives a row for each position and state.
pub fn run(
    model: &Model,
    source: &Source,
    options: &Options,
    rows: &mut Sink<Step>,
) -> Result<Report<Processed>> {
    let model = &model.expanded()?;
    let names = emitting_names(model);
    for table in ["forward", "backward", "viterbi"].into_iter().filter(|_| options.log) {
        rows.rename(table, [format!("log_{table}")]);
    }
    let entry = |log: f64| Entry { log, is_shown_as_log: options.log };
    for_each_batch(source, model, "explained", |batch, _| {
        if let Some(index) = (0..batch.count()).find(|&index| batch.length(index) * names.len() > MOST_CELLS)
        {
            let most = MOST_CELLS / names.len();
            let problem = format!(
                "too long to explain: the limit for this model is {most} {}s; pick a part with `region`",
                unit(model)
            );
            return Err(Error::new(problem).in_record(batch.id(index)));
        }
        let emissions = batch.emissions(model)?;
        // The engine locates an impossible sequence.
        Engine::new(model.graph(), &*emissions)?.viterbi()?;
        for index in (0..batch.count()).filter(|&index| batch.length(index) > 0) {
            let [sums, best] =
                [model.graph(), model.best_routes()].map(|graph| Tables::new(graph, &*emissions, index));
            for (t, bases) in batch.grid(index).intervals(0..batch.length(index)).enumerate() {
                rows.extend(names.iter().enumerate().map(|(state, name)| Step {
                    id: batch.id(index).into(),
                    position: bases.start + 1,
                    letter: batch.spelling(model, index, t),
                    state: name.clone(),
                    forward: entry(sums.forward[t][state]),
                    backward: entry(sums.backward[t][state]),
                    viterbi: entry(best.viterbi[t][state]),
                    posterior: Entry { log: sums.posterior[t][state].ln(), is_shown_as_log: false },
                    on_viterbi_path: u8::from(best.path[t] == state),
                }))?;
            }
        }
        Ok(())
    })
}

fn emitting_names(model: &Model) -> Vec<Text> {
    let names = |state: &State| match state.min_duration {
        1 => vec![state.name.clone()],
        steps => (1..=steps).map(|step| format!("{}#{step}", state.name)).collect(),
    };
    model.states().iter().filter(|state| !state.is_silent()).flat_map(names).map(Text::from).collect()
}
