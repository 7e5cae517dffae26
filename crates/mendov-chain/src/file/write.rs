//! Writing chain files.

use mendov_io::{Cell, Dialect, Output, Result, TextBuffer};

use crate::{Matrix, Predictor, Sparse};

impl Matrix {
    /// Writes a matrix, or an edge list if it is square, large and mostly zero.
    pub fn write(&self, output: &mut Output, dialect: Dialect) -> Result<()> {
        let [rows, columns] = self.names();
        write(&self.values, |row| rows[row].clone(), &columns, output, dialect)
    }
}

impl Predictor {
    /// Writes what its [`Matrix`] would, without holding the name of every context.
    pub fn write(&self, output: &mut Output, dialect: Dialect) -> Result<()> {
        write(&self.matrix, |row| self.context_name(row), self.alphabet.symbols(), output, dialect)
    }
}

fn write(
    matrix: &Sparse,
    row_name: impl Fn(usize) -> String,
    columns: &[String],
    output: &mut Output,
    dialect: Dialect,
) -> Result<()> {
    let (width, mut text) = (matrix.width(), TextBuffer::default());
    let is_edge_list = width > 1000 && matrix.height() == width && 4 * matrix.count() < width.pow(2);
    if is_edge_list {
        dialect.write_line(["from", "to", "probability"].map(Cell::Text), &mut text);
    } else {
        let columns = columns.iter().map(|name| Cell::Text(name));
        dialect.write_line([Cell::Text("context")].into_iter().chain(columns), &mut text);
    }
    for row in 0..matrix.height() {
        let name = row_name(row);
        if is_edge_list {
            for (to, p) in matrix.row(row) {
                dialect.write_line([Cell::Text(&name), Cell::Text(&columns[to]), Cell::Real(p)], &mut text);
            }
        } else {
            let values = (0..width).map(|column| Cell::Real(matrix.get(row, column)));
            dialect.write_line([Cell::Text(&name)].into_iter().chain(values), &mut text);
        }
        output.write(text.as_bytes())?;
        text.clear();
    }
    Ok(())
}
