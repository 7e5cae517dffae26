//! `mendov chain`.

mod analyze;
mod fit;
mod sequences;
mod solve;

use std::path::Path;
use std::sync::Arc;

pub use analyze::analyze;
pub(super) use analyze::diagram;
pub use fit::{Fit, Order};
use mendov_chain::{Chain, Matrix, Predictor, Sparse};
use mendov_io::{Input, MemoryFile, Result};
pub use sequences::{Sample, score};
pub use solve::{absorb, passage, stationary, step};

use super::Destination;
use super::table::Table;

/// Reads a matrix, an edge list or Matrix Market, or takes the `Arc<Matrix>` of a file in memory.
pub fn read_matrix(path: impl AsRef<Path>) -> Result<Matrix> {
    let held = MemoryFile::take_value::<Arc<Matrix>>(path.as_ref()).map(Arc::unwrap_or_clone);
    held.map_or_else(|| Matrix::read(Input::open(path)?), Ok)
}

/// Reads the same as a chain.
pub fn read_chain(path: impl AsRef<Path>) -> Result<Chain> {
    read_matrix(path)?.into_chain()
}

/// Reads the same as a model of sequences.
pub fn read_predictor(path: impl AsRef<Path>) -> Result<Predictor> {
    read_matrix(path)?.into_predictor()
}

/// Writes a chain file, as TSV or CSV.
pub fn save_matrix(matrix: &Matrix, path: &Path) -> Result<()> {
    let (mut table, [rows, columns]) = (Destination::file(path).table(&[])?, matrix.names());
    write_matrix(&mut table, matrix.values(), |row| rows[row].clone(), &columns)?;
    table.finish()
}

/// Writes a chain file: a matrix, or an edge list if it is square, large and mostly zero.
fn write_matrix(
    table: &mut Table,
    matrix: &Sparse,
    row_name: impl Fn(usize) -> String,
    columns: &[String],
) -> Result<()> {
    let whole = || {
        let rows = (0..matrix.height()).map(&row_name).collect();
        Matrix::new("the chain", matrix.clone(), [rows, columns.to_vec()])
    };
    if table.output.offer(whole)? {
        return Ok(());
    }
    if matrix.width() > 1000
        && matrix.height() == matrix.width()
        && 4 * matrix.count() < matrix.width().pow(2)
    {
        table.header(["from", "to", "probability"])?;
        return matrix.entries().try_for_each(|(from, to, p)| table.row([&columns[from], &columns[to]], [p]));
    }
    table.header(["context"].into_iter().chain(columns.iter().map(String::as_str)))?;
    (0..matrix.height()).try_for_each(|row| {
        table.row([row_name(row)], (0..matrix.width()).map(|column| matrix.get(row, column)))
    })
}
