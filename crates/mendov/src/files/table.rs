//! Small results: a table, and perhaps a picture of it.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use mendov_io::{Number, Output, Pen, Power, Result, Rows};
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
    pub(super) fn open(&self, inputs: &[&Path], extensions: &[&str]) -> Result<Table> {
        mendov_io::check_paths(
            inputs,
            &self.plot.as_deref().into_iter().chain([&*self.output]).collect::<Vec<_>>(),
        )?;
        let separator = if mendov_io::format_extension(&self.output) == "csv" { ',' } else { '\t' };
        let output = outputs::create(&self.output, extensions)?;
        Ok(Table {
            is_exact: output.takes_columns(),
            line: Rows::default(),
            output,
            plot: self.plot.as_deref().map(PlotFile::create).transpose()?,
            separator,
        })
    }
}

pub(super) struct Table {
    pub output: Output,
    plot: Option<PlotFile>,
    separator: char,
    /// Whether the output takes columns, which need neither digits nor quotes.
    is_exact: bool,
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
            let name = self.quoted(name.as_ref());
            write!(self.line, "{name}{}", self.separator);
        }
        for number in numbers.into_iter().map(Into::into) {
            match number {
                Value::Plain(value) if self.is_exact => self.line.append(Pen::WIDEST_NUMBER, |pen| {
                    pen.exact(value);
                    pen.byte(b'\t');
                }),
                _ => write!(self.line, "{number}{}", self.separator),
            }
        }
        self.output.write(self.line.as_bytes().split_last().map_or(&[], |(_, cells)| cells))?;
        self.output.write(b"\n")
    }

    pub fn header(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        self.row(names, [0.0; 0])
    }

    fn quoted<'a>(&self, name: &'a str) -> Cow<'a, str> {
        if !name.contains([self.separator, '"', '\n', '\r']) {
            name.into()
        } else if self.is_exact {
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

impl Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Plain(value) => Number(value).fmt(f),
            Self::Tiny(value) => Power(value.ln()).fmt(f),
        }
    }
}
