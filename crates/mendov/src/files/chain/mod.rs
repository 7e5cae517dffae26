//! `mendov chain`.

mod analyze;
mod fit;
mod sequences;
mod solve;
mod states;

use std::path::Path;

pub use analyze::analyze;
pub(super) use analyze::diagram;
pub use fit::{Fit, Order};
use mendov_chain::{Chain, Matrix, Predictor, Sparse};
use mendov_io::{Input, Result};
pub use sequences::{Sample, score};
pub use solve::{absorb, passage, stationary, step};

use super::table::Table;

/// Reads a matrix, an edge list or Matrix Market.
pub fn read_chain(path: impl AsRef<Path>) -> Result<Chain> {
    Matrix::read(Input::open(path)?)?.into_chain()
}

/// Reads the same as a model of sequences.
pub fn read_predictor(path: impl AsRef<Path>) -> Result<Predictor> {
    Matrix::read(Input::open(path)?)?.into_predictor()
}

/// Writes a chain file: a matrix, or an edge list if it is square, large and mostly zero.
fn write_matrix(
    table: &mut Table,
    matrix: &Sparse,
    row_name: impl Fn(usize) -> String,
    columns: &[String],
) -> Result<()> {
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
