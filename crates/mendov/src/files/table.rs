//! Small results: a table, and perhaps a picture of it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use mendov_io::{Output, Power, Result, Rows};
use mendov_plot::Picture;
use mendov_prob::Extended;

use super::outputs::{self, PlotFile};

/// Where a result goes.
#[derive(Clone, Debug)]
pub struct Destination {
    /// The result itself.
    pub output: PathBuf,
    /// A picture of it, as SVG or PNG.
    pub plot: Option<PathBuf>,
}

impl Destination {
    /// No picture.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { output: path.into(), plot: None }
    }

    /// Checks that no input is overwritten, and opens the files before the work.
    pub(super) fn table(&self, inputs: &[&Path]) -> Result<Table> {
        self.open(inputs, &outputs::TABLE)
    }

    /// The same for a result with these formats.
    pub(super) fn open(&self, inputs: &[&Path], extensions: &[&str]) -> Result<Table> {
        mendov_io::check_paths(
            inputs,
            &self.plot.as_deref().into_iter().chain([&*self.output]).collect::<Vec<_>>(),
        )?;
        outputs::check_format(&self.output, extensions)?;
        let output = Output::table(&self.output)?;
        let is_exact = output.takes_columns();
        Ok(Table {
            is_exact,
            needs_quotes: !is_exact && mendov_io::format_extension(&self.output) != "csv",
            line: Rows::default(),
            output,
            plot: self.plot.as_deref().map(PlotFile::create).transpose()?,
        })
    }
}

pub(super) struct Table {
    pub output: Output,
    plot: Option<PlotFile>,
    /// Whether the output takes columns, which need no digits.
    is_exact: bool,
    /// Whether cells are written as they come, so that odd names must be quoted here.
    needs_quotes: bool,
    line: Rows,
}

impl Table {
    /// A row of names and then numbers.
    pub fn row(
        &mut self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
        numbers: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Result<()> {
        self.line.clear();
        for name in names {
            self.line.text("\t");
            self.line.text(&self.quoted(name.as_ref()));
        }
        for number in numbers {
            match number.into() {
                Value::Plain(value) => self.line.cell(value, self.is_exact),
                Value::Tiny(value) => write!(self.line, "\t{}", Power(value.ln())),
            }
        }
        self.line.text("\n");
        self.output.write(&self.line.as_bytes()[1..])
    }

    pub fn header(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        self.row(names, [0.0; 0])
    }

    fn quoted<'a>(&self, name: &'a str) -> Cow<'a, str> {
        if !name.bytes().any(|byte| matches!(byte, b'\t' | b'"' | b'\n' | b'\r')) {
            name.into()
        } else if !self.needs_quotes {
            name.replace(char::is_control, " ").into()
        } else {
            format!("\"{}\"", name.replace('"', "\"\"")).into()
        }
    }

    /// Commits the table, and the picture if one was asked for.
    pub fn finish_with(self, draw: impl FnOnce() -> Result<Picture>) -> Result<()> {
        self.finish_beside([], draw)
    }

    /// The same with other files of the run.
    pub fn finish_beside(
        self,
        others: impl IntoIterator<Item = Output>,
        draw: impl FnOnce() -> Result<Picture>,
    ) -> Result<()> {
        let plot = self.plot.map(|plot| plot.finish(&draw()?)).transpose()?;
        Output::commit_all([self.output].into_iter().chain(plot).chain(others))
    }

    pub fn finish(self) -> Result<()> {
        self.finish_with(|| Err(mendov_io::Error::usage("this result has no picture")))
    }
}

/// A number, which may lie below the range of `f64`.
pub(super) enum Value {
    Plain(f64),
    Tiny(Extended),
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::Plain(value)
    }
}

impl From<Extended> for Value {
    fn from(value: Extended) -> Self {
        if value.is_zero() || value.to_f64().is_normal() {
            Self::Plain(value.to_f64())
        } else {
            Self::Tiny(value)
        }
    }
}
