//! Python's values as files in memory, and back.

use std::path::PathBuf;
use std::sync::Arc;

use mendov::io::{Columns, Integer, MemoryFile, Output, Piece, Rows};
use mendov::profile::search::Unranked;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBytes, PyString};

use crate::chain::Matrix;
use crate::errors::{Caught, invalid, located};
use crate::motif::{self, Motif};
use crate::threads::launch;
use crate::{arrays, mcmc, shards, table};

/// Shorter sequences are copied together, and longer ones lent.
const LENT_FROM: usize = 1 << 12;

#[pyclass(frozen, module = "mendov._native")]
pub struct File {
    file: MemoryFile,
    caught: Arc<Caught>,
}

impl From<MemoryFile> for File {
    fn from(file: MemoryFile) -> Self {
        Self { file, caught: Arc::default() }
    }
}

enum Text {
    Str(PyBackedStr),
    Bytes(PyBackedBytes),
}

impl Text {
    fn of(value: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(if value.is_instance_of::<PyString>() {
            Self::Str(value.extract()?)
        } else {
            Self::Bytes(value.extract()?)
        })
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Str(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

#[pymethods]
impl File {
    #[staticmethod]
    fn text(name: &str, text: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(MemoryFile::input(name, vec![Box::new(Text::of(text)?)]).into())
    }

    /// FASTA. Without `ids` the records are named 1, 2, ….
    #[staticmethod]
    fn records(
        name: &str,
        sequences: Vec<Bound<'_, PyAny>>,
        ids: Option<Vec<PyBackedStr>>,
    ) -> PyResult<Self> {
        let argument = name.split('.').next().unwrap_or(name);
        let (mut pieces, mut joined): (Vec<Piece>, _) = (Vec::new(), Rows::default());
        for (index, sequence) in sequences.iter().enumerate() {
            let (id, text) = (ids.as_ref().and_then(|ids| ids.get(index)), Text::of(sequence)?);
            if let Some(id) = id.filter(|id| id.is_empty() || id.contains(char::is_whitespace)) {
                return Err(invalid(format_args!("{argument}: the id '{id}' is empty or holds white space")));
            }
            if memchr::memchr(b'>', text.as_ref()).is_some() {
                return Err(invalid(format_args!(
                    "{argument}: item {index} holds '>'; give FASTA as one string"
                )));
            }
            let copied = Some(text.as_ref()).filter(|bytes| bytes.len() < LENT_FROM);
            joined.append(id.map_or(0, |id| id.len()) + copied.map_or(0, <[u8]>::len) + 24, |pen| {
                pen.bytes(if index == 0 { b">" } else { b"\n>" });
                match id {
                    Some(id) => pen.bytes(id.as_bytes()),
                    None => pen.integer(Integer::new(index as u64 + 1)),
                }
                pen.byte(b'\n');
                pen.bytes(copied.unwrap_or_default());
            });
            if copied.is_none() || joined.as_bytes().len() > 16 * LENT_FROM {
                pieces.push(Box::new(joined.as_bytes().to_vec()));
                joined.clear();
            }
            if copied.is_none() {
                pieces.push(Box::new(text));
            }
        }
        pieces.push(Box::new([joined.as_bytes(), b"\n"].concat()));
        Ok(MemoryFile::input(name, pieces).into())
    }

    /// TSV, after a `header` that may be empty.
    #[staticmethod]
    fn table(name: &str, header: String, columns: Vec<table::Cells<'_>>, height: usize) -> PyResult<Self> {
        let rows = table::text(name, &columns, height)?.as_bytes().to_vec();
        Ok(MemoryFile::input(name, vec![Box::new(header), Box::new(rows)]).into())
    }

    /// An array of codes as text: each code's byte in `letters`.
    #[staticmethod]
    fn spell<'py>(name: &str, codes: &Bound<'py, PyAny>, letters: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
        arrays::spell(name, codes, letters)
    }

    #[staticmethod]
    fn matrix(name: &str, matrix: &Matrix) -> Self {
        MemoryFile::input(name, Vec::new()).with_value(matrix.0.clone()).into()
    }

    #[staticmethod]
    fn motifs(name: &str, motifs: Vec<PyRef<'_, Motif>>) -> Self {
        MemoryFile::input(name, Vec::new()).with_value(motif::unwrapped(&motifs)).into()
    }

    #[staticmethod]
    fn draws(name: &str, names: Vec<String>, values: numpy::PyReadonlyArray3<'_, f64>) -> PyResult<Self> {
        Ok(MemoryFile::input(name, Vec::new()).with_value(mcmc::named_draws(name, names, &values)?).into())
    }

    /// Stands for training data that `gather` counts elsewhere; `stamp` changes with that data.
    #[staticmethod]
    fn shards(name: &str, stamp: String, gather: Py<PyAny>) -> Self {
        let caught = Arc::<Caught>::default();
        let shards = shards::gathered_by(gather, caught.clone());
        Self { file: MemoryFile::input(name, vec![Box::new(stamp)]).with_value(shards), caught }
    }

    /// What [`File::take_hits`] gave for one shard of a search.
    #[staticmethod]
    fn hits(name: &str, packed: &[u8]) -> PyResult<Self> {
        let hits: Unranked =
            postcard::from_bytes(packed).map_err(|_| invalid("the workers run another version of mendov"))?;
        Ok(MemoryFile::input(name, Vec::new()).with_value(hits).into())
    }

    #[staticmethod]
    fn bytes_output(name: &str) -> Self {
        MemoryFile::output(name).into()
    }

    #[staticmethod]
    fn table_output(name: &str, header: Vec<String>, texts: Vec<String>, integers: Vec<String>) -> Self {
        MemoryFile::table_output(name, Columns::new(header, texts, integers)).into()
    }

    #[staticmethod]
    fn value_output(name: &str) -> Self {
        MemoryFile::value_output(name).into()
    }

    /// A number that changes with the file at a path, on disk or in memory.
    #[staticmethod]
    fn stamp(path: PathBuf) -> PyResult<u64> {
        Ok(mendov::io::Replayable::new(&path).map_err(located)?.stamp())
    }

    #[getter]
    fn path(&self) -> String {
        self.file.path().display().to_string()
    }

    fn take_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.file.take_bytes())
    }

    /// The ids and the letters of the FASTA that was written, its lines joined by `separator`.
    fn take_records(&self, separator: &str) -> (Vec<String>, Vec<String>) {
        let bytes = self.file.take_bytes();
        let (mut ids, mut sequences) = (Vec::new(), Vec::<String>::new());
        for line in String::from_utf8(bytes).unwrap_or_default().lines() {
            match (line.strip_prefix('>'), sequences.last_mut()) {
                (None, Some(sequence)) => {
                    sequence.extend([if sequence.is_empty() { "" } else { separator }, line])
                }
                (header, _) => {
                    ids.push(
                        header.and_then(|header| header.split_whitespace().next()).unwrap_or_default().into(),
                    );
                    sequences.push(String::new());
                }
            }
        }
        (ids, sequences)
    }

    fn take_columns<'py>(&self, py: Python<'py>) -> PyResult<Vec<table::Converted<'py>>> {
        self.file.take_columns().finish().map(|(name, column)| table::convert(py, name, column)).collect()
    }

    fn take_matrix(&self) -> Option<Matrix> {
        MemoryFile::take_value::<mendov::chain::Matrix>(self.file.path()).map(Matrix::from)
    }

    fn take_motifs(&self) -> Vec<Motif> {
        let motifs: Vec<mendov::motif::Motif> = MemoryFile::take_value(self.file.path()).unwrap_or_default();
        motifs.into_iter().map(Motif).collect()
    }

    fn take_hits(&self) -> PyResult<Vec<u8>> {
        let hits: Unranked = MemoryFile::take_value(self.file.path()).unwrap_or_default();
        postcard::to_extend(&hits, Vec::new()).map_err(invalid)
    }

    /// Raises what this file's callback raised, if anything.
    fn reraise(&self) -> PyResult<()> {
        self.caught.raise()
    }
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
