//! The command: as a program, and verb by verb.

use std::ffi::OsString;
use std::path::PathBuf;

use mendov::files::{self, FigureOptions, Verb};
use mendov::io::Output;
use mendov::options::Kind;
use mendov::verbs::Svg;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::{invalid, located, spelt, spelt_as_code};
use crate::threads::launch;
use crate::{results, values};

/// The whole `mendov` program; returns its exit code.
#[pyfunction]
pub fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| mendov_cli::main(arguments))
}

/// `name` is as in `cpg find`.
fn find(name: &str) -> PyResult<&'static Verb> {
    let verb = name.split_once(' ').and_then(|(area, verb)| files::verb(area, verb));
    verb.ok_or_else(|| invalid(format_args!("there is no verb {name}")))
}

/// An option, as a dict.
#[derive(IntoPyObject)]
pub struct Description {
    name: &'static str,
    help: String,
    kind: &'static str,
    /// The words of a choice, or what an input holds.
    details: Vec<&'static str>,
    default: Option<String>,
    is_list: bool,
    /// Whether it may be left to the function's generated keywords.
    is_keyword: bool,
}

#[pyfunction]
pub fn describe(verb: &str) -> PyResult<Vec<Description>> {
    Ok(find(verb)?.map_fields(|field, _| {
        let (kind, details) = match *field.kind.item() {
            Kind::Switch => ("switch", vec![]),
            Kind::Whole(_) => ("whole", vec![]),
            Kind::Number => ("number", vec![]),
            Kind::Text => ("text", vec![]),
            Kind::Choice(choices) => {
                ("choice", choices.iter().flat_map(|choice| choice.0.split('|')).collect())
            }
            Kind::Input(what) => ("input", vec![what]),
            Kind::Output => ("output", vec![]),
            Kind::Path => ("path", vec![]),
            Kind::Other(what) => ("other", vec![what]),
            Kind::List(_) => ("other", vec!["lists"]),
        };
        Description {
            name: field.name,
            help: spelt_as_code(field.help),
            kind,
            details,
            default: field.default.clone(),
            is_list: matches!(field.kind, Kind::List(_)),
            is_keyword: field.is_keyword && !field.flag.is_positional,
        }
    }))
}

/// A finished verb, as a dict.
#[derive(IntoPyObject)]
pub struct Outcome {
    summary: String,
    warnings: Vec<String>,
    figures: Vec<(&'static str, Py<PyAny>)>,
    /// By the name of their option, each with its kind.
    results: Vec<(&'static str, (&'static str, Py<PyAny>))>,
}

#[pyfunction]
pub fn run(py: Python<'_>, verb: &str, options: &Bound<'_, PyDict>) -> PyResult<Outcome> {
    let (verb, options) = (find(verb)?, values::values(options)?);
    let files::Outcome { report, figures, values } = launch(py, || (verb.run)(options))?.map_err(located)?;
    let figures = figures.into_iter().map(|(name, value)| Ok((name, results::figure(py, value)?)));
    let results = values.into_iter().map(|(name, value)| Ok((name, results::convert(py, value)?)));
    Ok(Outcome {
        summary: spelt(&report.summary),
        warnings: report.warnings.iter().map(|warning| spelt(warning)).collect(),
        figures: figures.collect::<PyResult<_>>()?,
        results: results.collect::<PyResult<_>>()?,
    })
}

/// Writes a picture in the format of the path's extension.
#[pyfunction]
pub fn save_picture(py: Python<'_>, svg: String, path: PathBuf, dpi: u32) -> PyResult<()> {
    launch(py, move || FigureOptions { plot_size: None, dpi }.save(Svg(svg), &path.into()))?.map_err(located)
}

/// Writes a file whole or not at all.
#[pyfunction]
pub fn save_text(py: Python<'_>, text: String, path: PathBuf) -> PyResult<()> {
    let save = move || {
        let mut output = Output::create(path)?;
        output.write(text.as_bytes())?;
        output.commit()
    };
    launch(py, save)?.map_err(located)
}
