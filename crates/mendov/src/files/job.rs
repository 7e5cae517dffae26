//! What all jobs share: checking before the work, and committing after it.

use std::any::Any;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::PathBuf;

use mendov_io::{Cell, Error, Finish, Finished, Folder, Output, Result, Row, Sink};

use super::Destination;
use crate::options::{Field, Options, Value};
use crate::verbs::{Canvas, Report};

/// A verb with its inputs and outputs.
pub trait Job: Options {
    type Summary: Row + Display;

    /// Drops any output that another replaces, before the paths are checked.
    fn settle_outputs(&mut self) {}

    /// Reads the inputs, opens the outputs, runs the verb, and hands each output over.
    fn work(self, outputs: &mut Outputs) -> Result<Report<Self::Summary>>;
}

/// The results of a job, each under the name of its option.
#[derive(Default)]
pub struct Outputs {
    files: Vec<Output>,
    values: Vec<(&'static str, Box<dyn Any + Send>)>,
    /// A folder that has all its files.
    pub(super) folder: Option<Folder>,
    /// Files that the results make needless.
    pub(super) superseded: Vec<PathBuf>,
}

impl Outputs {
    /// Takes a sink that has all its rows.
    pub(super) fn add(&mut self, name: &'static str, sink: impl Finish) -> Result<()> {
        match sink.finish()? {
            Finished::Nothing => {}
            Finished::File(file) => self.files.push(file),
            Finished::Value(value) => self.values.push((name, value)),
        }
        Ok(())
    }

    /// Runs a verb whose only output is a table.
    pub(super) fn with_table<R: Row, T>(
        &mut self,
        output: &Destination,
        run: impl FnOnce(&mut Sink<R>) -> Result<T>,
    ) -> Result<T> {
        self.with_plot(output, Canvas::default(), |rows, _| run(rows))
    }

    /// Runs a verb whose outputs are a table and a picture.
    pub(super) fn with_plot<R: Row, T>(
        &mut self,
        output: &Destination,
        mut canvas: Canvas,
        run: impl FnOnce(&mut Sink<R>, &mut Canvas) -> Result<T>,
    ) -> Result<T> {
        let mut rows = output.table()?;
        let report = run(&mut rows, &mut canvas)?;
        self.add("output", rows)?;
        self.add("plot", canvas)?;
        Ok(report)
    }

    /// Takes a result that is a value, and writes it if there is a file for it.
    pub(super) fn add_value<T: Any + Send>(
        &mut self,
        name: &'static str,
        value: T,
        file: Option<Output>,
        write: impl FnOnce(&T, &mut Output) -> Result<()>,
    ) -> Result<()> {
        if let Some(mut file) = file {
            write(&value, &mut file)?;
            self.files.push(file);
        }
        self.values.push((name, Box::new(value)));
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        Output::commit_all(std::mem::take(&mut self.files))?;
        self.folder.take().map_or(Ok(()), Folder::commit)?;
        self.superseded.iter().try_for_each(|path| match std::fs::remove_file(path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                Err(Error::io("cannot remove", &cause).in_file(path.display()))
            }
            _ => Ok(()),
        })
    }
}

pub(super) fn execute<J: Job>(mut job: J, outputs: &mut Outputs) -> Result<Report<J::Summary>> {
    job.check()?;
    job.settle_outputs();
    let paths = job.paths();
    mendov_io::check_paths(&paths.inputs, &paths.outputs)?;
    let report = job.work(outputs)?;
    outputs.commit()?;
    Ok(report)
}

/// A finished job of any verb.
pub struct Outcome {
    /// The summary as one line, and the warnings.
    pub report: Report<String>,
    /// The fields of the summary.
    pub figures: Vec<(&'static str, Value)>,
    /// The results in memory, by the names of their options.
    pub values: Vec<(&'static str, Box<dyn Any + Send>)>,
}

type FieldsVisitor<'a> = dyn FnMut(&[Field<'_>]) + 'a;

/// A verb as a front end sees it.
pub struct Verb {
    /// Its name, and any other spellings after a `|`.
    pub names: &'static str,
    /// What it does. The first paragraph can stand alone.
    pub about: &'static str,
    /// Command lines that use it.
    pub example: &'static str,
    /// Shows a function the options, with their defaults.
    pub describe: fn(&mut FieldsVisitor<'_>),
    /// Runs it with these options.
    pub run: fn(Vec<(String, Value)>) -> Result<Outcome>,
}

impl Verb {
    pub(super) const fn of<J: Job>(names: &'static str) -> Self {
        Self {
            names,
            about: J::ABOUT,
            example: J::EXAMPLE,
            describe: |show| show(&J::default().fields()),
            run: run::<J>,
        }
    }

    /// Its usual name.
    pub fn name(&self) -> &'static str {
        self.names.split('|').next().unwrap_or_default()
    }

    /// What `describe` makes of each option.
    pub fn map_fields<T>(&self, describe: impl Fn(&Field<'_>, &[Field<'_>]) -> T) -> Vec<T> {
        let mut all = Vec::new();
        (self.describe)(&mut |fields| all.extend(fields.iter().map(|field| describe(field, fields))));
        all
    }
}

fn run<J: Job>(values: Vec<(String, Value)>) -> Result<Outcome> {
    let mut outputs = Outputs::default();
    let Report { summary, warnings } = execute(J::with(values)?, &mut outputs)?;
    let (names, mut figures) = (J::Summary::columns(), Vec::new());
    summary.cells(&mut |field: usize, cell: Cell<'_>| {
        figures.extend(figure(cell).map(|value| (names[field].0, value)))
    });
    Ok(Outcome { report: Report { summary: summary.to_string(), warnings }, figures, values: outputs.values })
}

fn figure(cell: Cell<'_>) -> Option<Value> {
    Some(match cell {
        Cell::Text(text) => Value::Text(text.into()),
        Cell::Integer(number) => Value::Integer(number.into()),
        Cell::Real(number) | Cell::Rounded(number) | Cell::Decimal(number, _) => Value::Real(number),
        Cell::Exp(power) => Value::Real(power.exp()),
        Cell::List(numbers) => Value::List(numbers.iter().copied().map(Value::Real).collect()),
        Cell::Flag(is_on) => Value::Switch(is_on),
        Cell::Missing => return None,
    })
}

/// Lists the jobs of an area for the front ends, and gives each its `run`.
macro_rules! jobs {
    ($($names:literal => $job:ident),+ $(,)?) => {
        pub(super) const VERBS: &[$crate::files::Verb] = &[$($crate::files::Verb::of::<$job>($names)),+];

        $(impl $job {
            /// Does the work. No file appears unless all of it succeeds.
            pub fn run(self) -> mendov_io::Result<$crate::files::Report<<Self as $crate::files::Job>::Summary>> {
                $crate::files::job::execute(self, &mut Default::default())
            }
        })+
    };
}
pub(super) use jobs;
