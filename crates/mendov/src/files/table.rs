//! Small results: a table, and perhaps a picture of it.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use mendov_io::{Number, Output, Power, Result};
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
        Ok(Table {
            output: outputs::create(&self.output, extensions)?,
            plot: self.plot.as_deref().map(PlotFile::create).transpose()?,
            separator,
        })
    }
}

pub(super) struct Table {
    pub output: Output,
    plot: Option<PlotFile>,
    separator: char,
}

impl Table {
    /// A row of names and then numbers.
    pub fn row(
        &mut self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
        numbers: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Result<()> {
        use std::fmt::Write;
        let mut line = String::new();
        for name in names {
            line += &self.quoted(name.as_ref());
            line.push(self.separator);
        }
        numbers
            .into_iter()
            .for_each(|number| write!(line, "{}{}", number.into(), self.separator).expect("strings grow"));
        line.pop();
        writeln!(self.output, "{line}")
    }

    pub fn header(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        self.row(names, [0.0; 0])
    }

    fn quoted<'a>(&self, name: &'a str) -> Cow<'a, str> {
        if name.contains([self.separator, '"', '\n', '\r']) {
            format!("\"{}\"", name.replace('"', "\"\"")).into()
        } else {
            name.into()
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
