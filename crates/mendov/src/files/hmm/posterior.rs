//! Posteriors as a track or a table.

use std::path::PathBuf;

use mendov_hmm::{Block, Engine, Functions, Model};
use mendov_io::{Error, Field, Integer, Output, Result, Rows};
use mendov_seq::{Layouts, Sequences, track};

use super::records::{Sketch, for_each_batch, start};
use crate::files::model::{Failure, plain};
use crate::files::outputs::{self, PlotFile};
use crate::files::{Report, Source};

/// Whose posterior.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Wanted {
    /// Every label's, as the table `id position LABEL…` with positions counted from 1.
    #[default]
    AllLabels,
    /// One label's, as a track.
    Label(String),
    /// The mean of a function, as a track. Each name is a state or a label; other states get zero.
    Function(Vec<(String, f64)>),
}

/// A run of `mendov hmm posterior`.
#[derive(Clone, Debug)]
pub struct Posterior {
    /// The model file.
    pub model: PathBuf,
    /// The sequences.
    pub source: Source,
    /// Whose posterior.
    pub wanted: Wanted,
    /// Decimal places, at most 15. By default a track has 6, and a table 6 significant digits.
    pub digits: Option<u32>,
    /// A track is bedGraph, or bigWig by its extension.
    pub output: PathBuf,
    /// A picture of the first record.
    pub plot: Option<PathBuf>,
}

/// Functions that are not negative, what to add to their means, and their names.
struct Columns {
    functions: Functions,
    shift: f64,
    names: Vec<String>,
}

impl Posterior {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        let model = start(&self.model, &self.source, &self.output, &[&self.plot])?;
        let columns = self.columns(&model)?;
        let plot = self.plot.as_deref().map(PlotFile::create).transpose()?;
        let mut sketch = plot.as_ref().map(|_| Sketch::new(columns.names.clone())).transpose()?;
        let (report, output) = if self.wanted == Wanted::AllLabels {
            let (mut output, mut header) =
                (outputs::create_table(&self.output)?, Some(columns.names.join("\t")));
            let is_exact = output.takes_columns();
            let format = |id: &str, start: usize, values: &[f64]| {
                table_rows(id, start, values, columns.names.len(), self.digits, is_exact)
            };
            let report = self.stream(&model, &columns, &mut sketch, format, |_, rows| {
                header
                    .take()
                    .into_iter()
                    .try_for_each(|labels| writeln!(output, "id\tposition\t{labels}"))?;
                output.write(rows.as_bytes())
            })?;
            header.into_iter().try_for_each(|labels| writeln!(output, "id\tposition\t{labels}"))?;
            (report, output)
        } else {
            let mut track = outputs::create_track(&self.output, self.places())?;
            track.check_records(|| self.source.count_ahead(model.alphabet(), Layouts::Any))?;
            let encoder = track.encoder();
            let report = self.stream(
                &model,
                &columns,
                &mut sketch,
                |id, start, values| encoder.encode(id, start, values),
                |new_record, piece| {
                    new_record.into_iter().try_for_each(|(id, length)| track.start_record(id, length))?;
                    track.write(piece)
                },
            )?;
            (report, track.finish()?)
        };
        let picture = plot.zip(sketch).map(|(plot, sketch)| plot.finish(&sketch.draw()?)).transpose()?;
        Output::commit_all([output].into_iter().chain(picture))?;
        Ok(report)
    }

    fn places(&self) -> u32 {
        self.digits.unwrap_or(6)
    }

    fn columns(&self, model: &Model) -> Result<Columns> {
        let in_model = |error| plain(error).in_file(self.model.display());
        let terms = match &self.wanted {
            _ if self.places() > Rows::MOST_PLACES => {
                return Err(Error::usage(format_args!(
                    "ask for at most {} decimal places",
                    Rows::MOST_PLACES
                )));
            }
            Wanted::AllLabels => {
                return Ok(Columns {
                    functions: Functions::groups(model.state_labels()),
                    shift: 0.0,
                    names: model.labels().to_vec(),
                });
            }
            Wanted::Label(name) if model.label(name).is_ok() || model.state(name).is_err() => {
                return Ok(Columns {
                    functions: model.indicator(model.label(name).map_err(in_model)?),
                    shift: 0.0,
                    names: vec![name.clone()],
                });
            }
            Wanted::Label(state) => &vec![(state.clone(), 1.0)],
            Wanted::Function(terms) => terms,
        };
        let mut values = vec![None; model.owners().len()];
        for (name, value) in terms {
            let (groups, group) = match (model.state(name), model.label(name)) {
                (Ok(state), _) if !model.states()[state].is_silent() => (model.owners(), state),
                (_, Ok(label)) => (model.state_labels(), label),
                (Ok(_), _) => {
                    return Err(Error::new(format_args!(
                        "the state '{name}' is silent, so no position has it"
                    ))
                    .in_file(self.model.display()));
                }
                (Err(unknown), _) => return Err(in_model(unknown)),
            };
            if !(0.0..track::Writer::LARGEST_SCALED)
                .contains(&(value.abs() * 10f64.powi(self.places() as i32)))
            {
                return Err(Error::usage(format_args!(
                    "{value} to {} decimal places has too many digits; lower --digits",
                    self.places()
                )));
            }
            if values
                .iter_mut()
                .zip(groups)
                .any(|(own, &own_group)| own_group == group && own.replace(*value).is_some())
            {
                return Err(Error::usage(format_args!("--function gives a state of '{name}' two values")));
            }
        }
        let shift = values.iter().flatten().fold(0.0, |lowest: f64, &value| lowest.min(value));
        let functions =
            Functions::one(&values.iter().map(|value| value.unwrap_or(0.0) - shift).collect::<Vec<_>>())
                .map_err(plain)?;
        Ok(Columns { functions, shift, names: vec!["posterior mean".into()] })
    }

    /// `format(id, start, values)` runs on any thread. `write` gets its results in order, each with
    /// the record's id and length if it starts one.
    fn stream<T: Send>(
        &self,
        model: &Model,
        columns: &Columns,
        sketch: &mut Option<Sketch>,
        format: impl Fn(&str, usize, &[f64]) -> T + Sync,
        mut write: impl FnMut(Option<(&str, usize)>, T) -> Result<()> + Send,
    ) -> Result<Report> {
        for_each_batch(&self.source, model, "smoothed", |batch: &Sequences, before| {
            let drawn = sketch.as_mut().and_then(|sketch| sketch.choose(batch, before));
            let map = |Block { sequence, start, values }: Block<'_, f64>| {
                let copied = columns.shift != 0.0 || drawn == Some(sequence);
                let copy: Vec<f64> = if copied {
                    values.iter().map(|value| value + columns.shift).collect()
                } else {
                    Vec::new()
                };
                (
                    sequence,
                    start,
                    format(
                        batch.id(sequence),
                        batch.offset(sequence) + start,
                        if copied { &copy } else { values },
                    ),
                    copy,
                )
            };
            Engine::new(model.graph(), &model.letters(batch.iter())?)?.stream_posterior(
                &columns.functions,
                map,
                |(sequence, start, result, values)| {
                    if let Some(sketch) = sketch.as_mut().filter(|_| drawn == Some(sequence)) {
                        let width = columns.names.len();
                        (0..width).for_each(|name| {
                            sketch.add(
                                name,
                                batch.offset(sequence) + start,
                                values[name..].iter().step_by(width).copied(),
                            )
                        });
                    }
                    Ok::<_, Failure>(write(
                        (start == 0).then(|| (batch.id(sequence), batch.record_length(sequence))),
                        result,
                    )?)
                },
            )
        })
    }
}

fn table_rows(
    id: &str,
    start: usize,
    values: &[f64],
    width: usize,
    digits: Option<u32>,
    is_exact: bool,
) -> Rows {
    let (mut rows, positions) = (Rows::default(), values.len() / width);
    let row = id.len()
        + Integer::new((start + positions) as u64).width()
        + width * digits.map_or(if is_exact { 18 } else { 13 }, |places| places as usize + 3)
        + 2;
    let (id, scale) = (Field::new(id), 10f64.powi(digits.unwrap_or(0) as i32));
    rows.append(positions * row, |pen| {
        for (position, posteriors) in (start as u64 + 1..).zip(values.chunks_exact(width)) {
            pen.field(&id);
            pen.byte(b'\t');
            pen.integer(Integer::new(position));
            for &p in posteriors {
                pen.byte(b'\t');
                match digits {
                    Some(places) => pen.decimal((p * scale + 0.5) as i64, places),
                    None if is_exact => pen.exact(p),
                    None => pen.probability(p),
                }
            }
            pen.byte(b'\n');
        }
    });
    rows
}
