//! Motifs.

use std::path::PathBuf;
use std::sync::Arc;

use mendov::files::Given;
use mendov::motif::{self, Residues, file};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::errors::{invalid, located};
use crate::threads::launch;
use crate::values::{Object, argument};
use crate::verbs::save_text;

#[pyclass(frozen, module = "mendov._native")]
pub struct Motif(motif::Motif);

/// The arguments of [`Motif::new`], as a dict.
#[derive(IntoPyObject)]
struct Fields<'py> {
    counts: Bound<'py, PyArray2<f64>>,
    id: String,
    name: String,
    sites: f64,
    ln_e_value: Option<f64>,
    alias: Option<String>,
    is_rna: bool,
}

#[pymethods]
impl Motif {
    #[new]
    #[pyo3(signature = (counts, id, name, sites, ln_e_value, alias, is_rna = false))]
    fn new(
        counts: PyReadonlyArray2<'_, f64>,
        id: String,
        name: String,
        sites: Option<f64>,
        ln_e_value: Option<f64>,
        alias: Option<String>,
        is_rna: bool,
    ) -> PyResult<Self> {
        let residues = [Residues::Dna, Residues::Protein]
            .into_iter()
            .find(|residues| residues.count() == counts.shape()[1]);
        let residues = residues.ok_or_else(|| invalid("counts must have shape (width, 4) or (width, 20)"))?;
        if id.is_empty() || id.contains(char::is_whitespace) || name.contains(char::is_control) {
            return Err(invalid("id must be one word, and name one line"));
        }
        let counts = counts.as_slice()?;
        let is_shares =
            counts.chunks(residues.count()).all(|row| (row.iter().sum::<f64>() - 1.0).abs() < 0.01);
        let mut motif = motif::Motif::from_counts(id, residues, counts.to_vec())
            .map_err(|error| invalid(format_args!("counts: {error}")))?;
        if let Some(sites) = sites.or(is_shares.then_some(motif::Motif::USUAL_SITES)) {
            motif = motif.with_sites(sites).map_err(|error| invalid(format_args!("sites: {error}")))?;
        }
        (motif.name, motif.ln_e_value, motif.alias, motif.is_rna) = (name, ln_e_value, alias, is_rna);
        Ok(Self(motif))
    }

    /// Reads a path or a file's contents.
    #[staticmethod]
    fn read(file: &Bound<'_, PyAny>) -> PyResult<Vec<Self>> {
        let given: Given<Vec<motif::Motif>> = argument("path", file)?;
        let motifs = launch(file.py(), move || given.read())?.map_err(located)?;
        Ok(Arc::unwrap_or_clone(motifs).into_iter().map(Self).collect())
    }

    /// Takes what a verb made.
    #[staticmethod]
    fn of(result: &Object) -> PyResult<Vec<Self>> {
        Ok(result.take::<Vec<motif::Motif>>()?.into_iter().map(Self).collect())
    }

    /// For a verb to take.
    fn given(&self) -> Object {
        Object::new(Arc::new(vec![self.0.clone()]))
    }

    #[staticmethod]
    fn save(py: Python<'_>, motifs: Vec<PyRef<'_, Self>>, path: PathBuf) -> PyResult<()> {
        let motifs: Vec<_> = motifs.iter().map(|motif| motif.0.clone()).collect();
        let residues = motifs.first().map_or(Residues::Dna, motif::Motif::residues);
        if motifs.iter().any(|motif| motif.residues() != residues) {
            return Err(invalid("one file cannot hold motifs of DNA and of protein"));
        }
        if motifs.iter().any(|motif| motif.is_rna != motifs[0].is_rna) {
            return Err(invalid("one file cannot hold motifs of DNA and of RNA"));
        }
        save_text(py, file::meme_text(&motifs, &residues.uniform(), residues == Residues::Dna), path)
    }

    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Fields<'py>> {
        let shape = [self.0.width(), self.0.residues().count()];
        let counts = PyArray1::from_slice(py, self.0.frequencies()).reshape(shape)?;
        let motif::Motif { id, name, ln_e_value, alias, is_rna, .. } = self.0.clone();
        Ok(Fields { counts, id, name, sites: self.0.sites(), ln_e_value, alias, is_rna })
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyTuple>, Fields<'py>)> {
        Ok((PyTuple::empty(py), self.fields(py)?))
    }

    fn consensus(&self) -> String {
        self.0.consensus()
    }
}
