//! Motifs.

use std::path::PathBuf;

use mendov::files::motif::read_motifs;
use mendov::motif::{self, Residues, file};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::errors::{invalid, located};
use crate::files::save_text;
use crate::threads::launch;

#[pyclass(frozen, module = "mendov._native")]
pub struct Motif(pub motif::Motif);

/// The arguments of [`Motif::new`].
type Fields<'py> = (Bound<'py, PyArray2<f64>>, String, String, f64, Option<f64>, Option<String>, bool);

pub fn unwrapped(motifs: &[PyRef<'_, Motif>]) -> Vec<motif::Motif> {
    motifs.iter().map(|motif| motif.0.clone()).collect()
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

    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf) -> PyResult<Vec<Self>> {
        Ok(launch(py, move || read_motifs(&path))?.map_err(located)?.into_iter().map(Self).collect())
    }

    #[staticmethod]
    fn save(py: Python<'_>, motifs: Vec<PyRef<'_, Self>>, path: PathBuf) -> PyResult<()> {
        let motifs = unwrapped(&motifs);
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
        let motif = &self.0;
        let frequencies = PyArray1::from_slice(py, motif.frequencies())
            .reshape([motif.width(), motif.residues().count()])?;
        Ok((
            frequencies,
            motif.id.clone(),
            motif.name.clone(),
            motif.sites(),
            motif.ln_e_value,
            motif.alias.clone(),
            motif.is_rna,
        ))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Fields<'py>> {
        self.fields(py)
    }

    fn consensus(&self) -> String {
        self.0.consensus()
    }
}
