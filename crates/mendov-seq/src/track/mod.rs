//! A value a base, as bedGraph or bigWig, or a label a base as BED, with equal neighbours merged.
//!
//! Threads turn values into [`Piece`]s with an [`Encoder`]; one [`Writer`] joins them in order.

mod bigwig;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use mendov_io::{Error, Field, Integer, Output, Pen, Result, Rows, format_extension};

use bigwig::BigWig;

/// Values that are looked over at once for any change.
const SCAN: usize = 64;

/// Bases `start..end` share `level / 10^places`.
#[derive(Clone, Copy, Debug)]
struct Run {
    start: usize,
    end: usize,
    level: i64,
}

/// Rounds and formats values for one [`Writer`].
#[derive(Clone, Debug)]
pub struct Encoder {
    places: u32,
    form: Form,
}

#[derive(Clone, Debug)]
enum Form {
    Text,
    Binary,
    /// For an output in memory.
    Columns,
    /// A level is the index of a label.
    Labels(Arc<[String]>),
}

/// Consecutive values of one record. The outer runs stay open, to merge with their neighbours.
#[derive(Debug, Default)]
pub struct Piece {
    first: Option<Run>,
    middle: Encoded,
    last: Option<Run>,
}

/// Runs as bytes, or for columns as each `(position, level)` where one starts or ends.
#[derive(Debug, Default)]
struct Encoded {
    rows: Rows,
    changes: Vec<(usize, i64)>,
}

fn runs_between(changes: &[(usize, i64)]) -> impl ExactSizeIterator<Item = Run> + Clone {
    changes.windows(2).map(|pair| Run { start: pair[0].0, end: pair[1].0, level: pair[0].1 })
}

impl Encoder {
    /// Encodes the values of the bases from `start` on.
    pub fn encode(&self, id: &str, start: usize, values: &[f64]) -> Piece {
        let scale = 10f64.powi(self.places as i32);
        // Adding and removing 1.5 × 2^52 rounds to a whole number, several values at a time.
        const ROUNDER: f64 = 6_755_399_441_055_744.0;
        self.runs(id, start, values, |value| {
            (value * scale + ROUNDER).to_bits() as i64 - ROUNDER.to_bits() as i64
        })
    }

    /// Encodes a path, for a writer of labels. `labels[state]` is the index of a state's label.
    pub fn encode_path(&self, id: &str, start: usize, path: &[u16], labels: &[usize]) -> Piece {
        self.runs(id, start, path, |state| labels[state as usize] as i64)
    }

    /// A range of bases with one value, in units of the last decimal place, or with one label.
    pub fn constant(&self, range: Range<usize>, level: i64) -> Piece {
        Piece {
            first: (!range.is_empty()).then_some(Run { start: range.start, end: range.end, level }),
            ..Piece::default()
        }
    }

    #[inline(always)]
    fn runs<T: Copy>(&self, id: &str, start: usize, values: &[T], level: impl Fn(T) -> i64) -> Piece {
        let Some(&first) = values.first() else { return Piece::default() };
        // Every value is noted, and kept only if it differs: changes are too irregular for a branch.
        let (mut changes, mut count, mut current) = (Vec::new(), 0, level(first));
        for (start, values) in (start..).step_by(SCAN).zip(values.chunks(SCAN)) {
            if values.iter().fold(false, |differs, &value| differs | (level(value) != current)) {
                changes.resize(count + SCAN, (0, 0));
                for (position, &value) in (start..).zip(values) {
                    changes[count] = (position, level(value));
                    count += usize::from(std::mem::replace(&mut current, level(value)) != current);
                }
            }
        }
        let (changes, end) = (&changes[..count], start + values.len());
        let mut middle = Encoded::default();
        self.push(id, changes, &mut middle);
        let first = Run { start, end: changes.first().map_or(end, |change| change.0), level: level(first) };
        Piece {
            first: Some(first),
            middle,
            last: changes.last().map(|&(start, level)| Run { start, end, level }),
        }
    }

    /// Appends the run from each `(position, level)` to the next.
    fn push(&self, id: &str, changes: &[(usize, i64)], encoded: &mut Encoded) {
        let [(start, _), .., (end, _)] = *changes else { return };
        let (runs, rows) = (runs_between(changes), &mut encoded.rows);
        let widest = match &self.form {
            Form::Columns => return encoded.changes.extend(changes),
            Form::Binary => return bigwig::push(runs, 10f64.powi(self.places as i32), rows),
            Form::Text => Pen::WIDEST_NUMBER,
            Form::Labels(labels) => {
                runs.clone().map(|run| labels[run.level as usize].len()).max().unwrap_or(0)
            }
        };
        let (row, id, mut start) = (
            id.len() + 2 * Integer::new(end as u64).width() + widest + 4,
            Field::new(id),
            Integer::new(start as u64),
        );
        rows.append(row * runs.len(), |pen| {
            for run in runs {
                let end = Integer::new(run.end as u64);
                pen.field(&id);
                for position in [std::mem::replace(&mut start, end), end] {
                    pen.byte(b'\t');
                    pen.integer(position);
                }
                pen.byte(b'\t');
                match &self.form {
                    Form::Labels(labels) => pen.bytes(labels[run.level as usize].as_bytes()),
                    _ => pen.decimal(run.level, self.places),
                }
                pen.byte(b'\n');
            }
        });
    }
}

/// Writes bigWig to a name ending in `.bw` or `.bigWig`, and bedGraph to any other.
///
/// ```
/// let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("a.bedGraph");
/// let mut track = mendov_seq::track::Writer::create(&path, 2)?;
/// track.start_record("x", 3)?;
/// track.write(track.encoder().encode("x", 0, &[0.501, 0.499, 1.0]))?;
/// track.finish()?.commit()?;
/// assert_eq!(std::fs::read_to_string(path).unwrap(), "x\t0\t2\t0.5\nx\t2\t3\t1\n");
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub struct Writer {
    output: Output,
    encoder: Encoder,
    bigwig: Option<BigWig>,
    id: String,
    open: Option<Run>,
    closed: Encoded,
}

impl Writer {
    /// Values times `10^places` must be smaller than this.
    pub const LARGEST_SCALED: f64 = 2e15;

    /// Starts a track whose values are rounded to `places` decimals, at most [`Rows::MOST_PLACES`].
    pub fn create(path: &Path, places: u32) -> Result<Self> {
        if places > Rows::MOST_PLACES {
            return Err(Error::usage(format_args!(
                "a track has at most {} decimal places",
                Rows::MOST_PLACES
            )));
        }
        let output = Output::create(path)?;
        let bigwig =
            matches!(&*format_extension(path), "bw" | "bigwig").then(|| BigWig::new(&output)).transpose()?;
        let form = match bigwig {
            Some(_) => Form::Binary,
            None if output.takes_columns() => Form::Columns,
            None => Form::Text,
        };
        Ok(Self { bigwig, ..Self::new(output, Encoder { places, form }) })
    }

    /// Writes runs of these labels as BED.
    pub fn of_labels(output: Output, labels: &[String]) -> Self {
        Self::new(output, Encoder { places: 0, form: Form::Labels(labels.into()) })
    }

    fn new(output: Output, encoder: Encoder) -> Self {
        Self { output, encoder, bigwig: None, id: String::new(), open: None, closed: Encoded::default() }
    }

    /// The encoder whose pieces this writer takes.
    pub fn encoder(&self) -> Encoder {
        self.encoder.clone()
    }

    /// Refuses, before any work is done, more records than the format holds. `count` gives the number
    /// that are not empty, and is called only if the format has a limit.
    pub fn check_records(&self, count: impl FnOnce() -> Result<usize>) -> Result<()> {
        if self.bigwig.is_some() && count()? > bigwig::MOST_RECORDS {
            return Err(bigwig::cannot_hold(bigwig::TOO_MANY).in_file(self.output.name()));
        }
        Ok(())
    }

    /// Says that the pieces to come belong to a record of this id and whole length.
    pub fn start_record(&mut self, id: &str, length: usize) -> Result<()> {
        self.close_run()?;
        id.clone_into(&mut self.id);
        self.bigwig
            .as_mut()
            .map_or(Ok(()), |file| file.start_record(id, length))
            .map_err(|e| e.in_file(self.output.name()))
    }

    /// Adds the next piece of the record.
    pub fn write(&mut self, piece: Piece) -> Result<()> {
        let Some(mut first) = piece.first else { return Ok(()) };
        match self.open {
            Some(open) if open.end == first.start && open.level == first.level => first.start = open.start,
            _ => self.close_run()?,
        }
        self.open = Some(first);
        if piece.last.is_some() {
            self.close_run()?;
            self.emit(&piece.middle)?;
            self.open = piece.last;
        }
        Ok(())
    }

    /// Completes the file, which the caller then commits.
    pub fn finish(mut self) -> Result<Output> {
        self.close_run()?;
        if let Some(file) = self.bigwig {
            file.finish(&self.output)?;
        }
        Ok(self.output)
    }

    fn close_run(&mut self) -> Result<()> {
        let Some(run) = self.open.take() else { return Ok(()) };
        let mut closed = std::mem::take(&mut self.closed);
        closed.rows.clear();
        closed.changes.clear();
        self.encoder.push(&self.id, &[(run.start, run.level), (run.end, 0)], &mut closed);
        self.emit(&closed).map(|()| self.closed = closed)
    }

    fn emit(&mut self, Encoded { rows, changes }: &Encoded) -> Result<()> {
        match (&mut self.bigwig, &self.encoder.form) {
            (Some(file), _) => file.spool(rows.as_bytes()),
            (None, Form::Columns) => {
                let scale = 10f64.powi(self.encoder.places as i32);
                let runs = runs_between(changes).map(|run| (run.start, run.end, run.level as f64 / scale));
                self.output.write_runs(&self.id, runs)
            }
            (None, _) => self.output.write(rows.as_bytes()),
        }
    }
}
