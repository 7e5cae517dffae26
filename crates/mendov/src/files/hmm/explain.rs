//! The textbook's tables for a short sequence.

use std::path::Path;

use mendov_hmm::textbook::Tables;
use mendov_hmm::{Engine, Model};
use mendov_io::{Error, Number, Power, Result};

use super::records::{for_each_batch, start};
use crate::files::{Report, Source, outputs};

/// Letters × states in one record.
const MOST_CELLS: usize = 1_000_000;

/// Writes a row for each position and state: `id position letter state forward backward viterbi
/// posterior on_viterbi_path`. With `logs` the three tables hold natural logarithms.
pub fn explain(model: &Path, source: &Source, logs: bool, output: &Path) -> Result<Report> {
    let model = start(model, source, output, &[])?;
    let (mut output, names) = (outputs::create_table(output)?, emitting_names(&model));
    let show = |log: f64| if logs { Number(log).to_string() } else { Power(log).to_string() };
    let report = for_each_batch(source, &model, "explained", |batch, before| {
        if let Some(index) = batch.iter().position(|symbols| symbols.len() * names.len() > MOST_CELLS) {
            let message = format!(
                "too long to explain: the limit for this model is {} letters; pick a part with --region",
                MOST_CELLS / names.len()
            );
            return Err(Error::new(message).in_record(batch.id(index)).into());
        }
        let letters = model.letters(batch.iter())?;
        // The engine locates an impossible sequence.
        Engine::new(model.graph(), &letters)?.viterbi()?;
        if before == 0 {
            let log = if logs { "log_" } else { "" };
            writeln!(
                output,
                "id\tposition\tletter\tstate\t{log}forward\t{log}backward\t{log}viterbi\tposterior\ton_viterbi_path"
            )?;
        }
        for (index, symbols) in batch.iter().enumerate().filter(|(_, symbols)| !symbols.is_empty()) {
            let (sums, best) = (
                Tables::new(model.graph(), &letters, index),
                Tables::new(model.best_routes(), &letters, index),
            );
            for (t, code) in symbols.iter().enumerate() {
                let place = format!(
                    "{}\t{}\t{}",
                    batch.id(index),
                    batch.offset(index) + t + 1,
                    model.alphabet().spelling(code)
                );
                for (state, name) in names.iter().enumerate() {
                    let cells = [sums.forward[t][state], sums.backward[t][state], best.viterbi[t][state]]
                        .map(show)
                        .join("\t");
                    writeln!(
                        output,
                        "{place}\t{name}\t{cells}\t{}\t{}",
                        Power(sums.posterior[t][state].ln()),
                        u8::from(best.path[t] == state)
                    )?;
                }
            }
        }
        Ok(())
    })?;
    output.commit()?;
    Ok(report)
}

/// The steps of a minimum duration are told apart as `NAME#1`, `NAME#2` and so on.
fn emitting_names(model: &Model) -> Vec<String> {
    let names = |state: &mendov_hmm::State| match state.min_duration {
        1 => vec![state.name.clone()],
        steps => (1..=steps).map(|step| format!("{}#{step}", state.name)).collect(),
    };
    model.states().iter().filter(|state| !state.is_silent()).flat_map(names).collect()
}
