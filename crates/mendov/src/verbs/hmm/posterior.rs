//! Posteriors: a table of all labels, or a track of one function of the state.

use mendov_hmm::{Engine, Functions, Model, TileValues};
use mendov_io::{
    Batch, Cell, Cells, Column, Error, Field, Integer, Result, Row, Sink, Text, TextBuffer, ToCell,
};
use mendov_seq::Layouts;
use mendov_seq::track::{Track, Writer};

use super::measured::is_over_numbers;
use super::observed::Observed;
use super::records::{for_each_batch, place};
use super::sketch::Sketch;
use crate::options::{self, Options as _};
use crate::verbs::{Canvas, Processed, Report, Source};

/// Whose posterior.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Write this label's posterior as a track: bedGraph, or bigWig for an output named FILE.bw
    #[option(hyphens)]
    pub label: Option<String>,
    /// Give states or labels a value each, as in P=1,B=-0.5, and write the expected value as a track; the
    /// others count as 0
    #[option(value = "STATE=X,…", conflicts = "label")]
    pub function: Vec<(String, f64)>,
    /// Decimal places; fewer make a track much smaller. By default 6, and in a table 6 significant digits
    #[option(range = 0..=15)]
    pub digits: Option<u32>,
}

impl Options {
    /// Whether the result is a track, and no table.
    pub fn is_track(&self) -> bool {
        self.label.is_some() || !self.function.is_empty()
    }
}

/// Consecutive positions of a record. In a table, each is a row with a column for each label.
#[derive(Clone, Debug, PartialEq)]
pub struct Posteriors {
    /// The record.
    pub id: Text,
    /// The first position, counted from 1. A bin or an interval comes alone, with its first base.
    pub position: usize,
    /// The number of labels.
    pub labels: usize,
    /// Each label's posterior at the first position, then at the second, and so on.
    pub values: Vec<f64>,
    digits: Option<u32>,
}

impl Row for Posteriors {
    fn columns() -> Vec<(&'static str, Column)> {
        vec![("id", Text::column()), ("position", usize::column()), ("values", f64::column())]
    }

    fn cells(&self, cells: &mut impl Cells) {
        for (position, posteriors) in (self.position..).zip(self.values.chunks_exact(self.labels)) {
            cells.put(0, self.id.to_cell());
            cells.put(1, position.to_cell());
            for &p in posteriors {
                cells.put(2, self.digits.map_or(Cell::Rounded(p), |places| Cell::Decimal(p, places)));
            }
        }
    }
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// Every label's posterior, unless the options ask for a track.
    pub table: Sink<Posteriors>,
    /// The track.
    pub track: Track,
    /// The region, or else the first record.
    pub plot: Canvas,
}

/// Gives the posteriors of each record.
pub fn run(
    model: &Model,
    source: &Source,
    options: &Options,
    sinks: &mut Sinks,
) -> Result<Report<Processed>> {
    options.check()?;
    let (Sinks { table, track, plot }, places) = (sinks, options.digits.unwrap_or(6));
    let means = Means::new(model, options, places)?;
    let mut sketch = Sketch::new(plot, &means.names)?;
    let report = if options.is_track() {
        if !is_over_numbers(model) {
            track.check_records(|| source.count_ahead(model.alphabet(), Layouts::Any))?;
        }
        let mut writer = Writer::of_values(track, places)?;
        let (encoder, per_unit) = (writer.encoder(), 10f64.powi(places as i32));
        let encode = |Tile { batch, sequence, start, values }: Tile<'_>| match place(
            batch,
            sequence,
            start,
            values.len(),
        ) {
            Some(place) => vec![encoder.encode(place, values)],
            None => {
                let grid = batch.grid(sequence);
                let level = |value: f64| (value * per_unit).round_ties_even() as i64;
                (start..)
                    .zip(values)
                    .map(|(row, &value)| encoder.constant(grid.interval(row), level(value)))
                    .collect()
            }
        };
        let report = means.stream(source, &mut sketch, encode, |new_record, pieces| {
            new_record.into_iter().try_for_each(|(id, length)| writer.start_record(id, length))?;
            pieces.into_iter().try_for_each(|piece| writer.write(piece))
        })?;
        writer.close().map(|()| report)?
    } else {
        table.rename("values", model.labels());
        let empty = table.batch();
        let encode = |tile: Tile<'_>| batch_of(empty.clone(), tile, model.labels().len(), options.digits);
        means.stream(source, &mut sketch, encode, |_, batch| table.append(batch))?
    };
    plot.draw(|| sketch.draw())?;
    Ok(report)
}

/// Values of consecutive positions of a record, from its position `start` on.
struct Tile<'a> {
    batch: &'a dyn Observed,
    sequence: usize,
    start: usize,
    values: &'a [f64],
}

/// The posterior means of functions of the state.
struct Means<'a> {
    model: &'a Model,
    /// They are not negative, and `shift` is added to their means.
    functions: Functions,
    shift: f64,
    names: Vec<String>,
}

impl<'a> Means<'a> {
    fn new(model: &'a Model, options: &Options, places: u32) -> Result<Self> {
        let plain = |functions, labels: &[String]| {
            let names = labels.iter().map(|label| format!("posterior of {label}")).collect();
            Self { model, functions, shift: 0.0, names }
        };
        match &options.label {
            Some(name) if model.label(name).is_ok() || model.state(name).is_err() => {
                Ok(plain(model.indicator(model.label(name)?), std::slice::from_ref(name)))
            }
            Some(state) => Self::of_terms(model, &[(state.clone(), 1.0)], places),
            None if options.function.is_empty() => {
                Ok(plain(Functions::groups(model.state_labels()), model.labels()))
            }
            None => Self::of_terms(model, &options.function, places),
        }
    }

    /// Each name is a state or a label.
    fn of_terms(model: &'a Model, terms: &[(String, f64)], places: u32) -> Result<Self> {
        let mut values = vec![None; model.owners().len()];
        for (name, value) in terms {
            let (groups, group) = match (model.state(name), model.label(name)) {
                (Ok(state), _) if !model.states()[state].is_silent() => (model.owners(), state),
                (_, Ok(label)) => (model.state_labels(), label),
                (Ok(_), _) => {
                    return Err(Error::new(format_args!(
                        "the state '{name}' is silent, so no position has it"
                    )));
                }
                (Err(unknown), _) => return Err(unknown.into()),
            };
            if !(0.0..Track::LARGEST_SCALED).contains(&(value.abs() * 10f64.powi(places as i32))) {
                let problem =
                    format!("{value} to {places} decimal places has too many digits; lower `digits`");
                return Err(Error::usage(problem));
            }
            let mut members = values.iter_mut().zip(groups).filter(|(_, own)| **own == group);
            if members.any(|(own, _)| own.replace(*value).is_some()) {
                return Err(Error::usage(format_args!("`function` gives a state of '{name}' two values")));
            }
        }
        let shift = values.iter().flatten().fold(0.0, |lowest: f64, &value| lowest.min(value));
        let shifted: Vec<f64> = values.iter().map(|value| value.unwrap_or(0.0) - shift).collect();
        Ok(Self { model, functions: Functions::one(&shifted)?, shift, names: vec!["posterior mean".into()] })
    }

    /// `encode` runs on any thread. `write` gets its results in order, each with
    /// the record's id and length if it starts one.
    fn stream<T: Send>(
        &self,
        source: &Source,
        sketch: &mut Sketch,
        encode: impl Fn(Tile<'_>) -> T + Sync,
        mut write: impl FnMut(Option<(&str, usize)>, T) -> Result<()> + Send,
    ) -> Result<Report<Processed>> {
        for_each_batch(source, self.model, "computed the posterior of", |batch, before| {
            let drawn = sketch.choose(batch, before);
            let map = |TileValues { sequence, start, values }: TileValues<'_, f64>| {
                let needs_copy = self.shift != 0.0 || drawn == Some(sequence);
                let copy: Option<Vec<f64>> =
                    needs_copy.then(|| values.iter().map(|value| value + self.shift).collect());
                let encoded =
                    encode(Tile { batch, sequence, start, values: copy.as_deref().unwrap_or(values) });
                (sequence, start, encoded, copy.filter(|_| drawn == Some(sequence)))
            };
            let emissions = batch.emissions(self.model)?;
            Engine::new(self.model.graph(), &*emissions)?.stream_posterior(
                &self.functions,
                map,
                |(sequence, start, encoded, drawn)| {
                    drawn.iter().for_each(|values| sketch.add_values(start, values));
                    write((start == 0).then(|| (batch.id(sequence), batch.track_length(sequence))), encoded)
                },
            )
        })
    }
}

fn batch_of(
    mut rows: Batch<Posteriors>,
    tile: Tile<'_>,
    labels: usize,
    digits: Option<u32>,
) -> Batch<Posteriors> {
    let (Tile { batch, sequence, start, values }, id) = (&tile, tile.batch.id(tile.sequence));
    let mut add = |base: usize, values: &[f64]| match rows.tabbed_text() {
        Some((dialect, text)) => write_lines(text, &dialect.quote(id), base + 1, values, labels, digits),
        None => rows.push(Posteriors {
            id: id.into(),
            position: base + 1,
            labels,
            values: values.to_vec(),
            digits,
        }),
    };
    match batch.offset(*sequence) {
        Some(offset) => add(offset + start, values),
        None => {
            let grid = batch.grid(*sequence);
            (*start..)
                .zip(values.chunks_exact(labels))
                .for_each(|(row, own)| add(grid.interval(row).start, own));
        }
    }
    rows
}

/// What [`Posteriors::cells`] gives, at the speed that a row a base needs.
fn write_lines(
    text: &mut TextBuffer,
    id: &str,
    first: usize,
    values: &[f64],
    labels: usize,
    digits: Option<u32>,
) {
    let positions = values.len() / labels;
    let widest_value = digits.map_or(13, |places| places as usize + 3);
    let widest_row = id.len() + Integer::new((first + positions) as u64).width() + labels * widest_value + 2;
    let (id, per_unit) = (Field::new(id), 10f64.powi(digits.unwrap_or(0) as i32));
    text.append(positions * widest_row, |out| {
        for (position, posteriors) in (first as u64..).zip(values.chunks_exact(labels)) {
            out.field(&id);
            out.byte(b'\t');
            out.integer(Integer::new(position));
            for &p in posteriors {
                out.byte(b'\t');
                match digits {
                    Some(places) => out.decimal((p * per_unit + 0.5) as i64, places),
                    None => out.probability(p),
                }
            }
            out.byte(b'\n');
        }
    });
}
