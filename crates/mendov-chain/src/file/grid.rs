//! A matrix with or without a header and row names. Its shape shows which it has.

use std::collections::HashSet;

use mendov_io::table::{Missing, Reader, Role, Row, is_summary};
use mendov_io::{Result, excerpt, parse_number};

use super::{Matrix, names};
use crate::Sparse;

/// The corner that `chain fit` writes.
const CORNER: &str = "context";

fn is_number(cell: &str) -> bool {
    parse_number(cell).is_some()
}

fn is_text(cell: &str) -> bool {
    !cell.is_empty() && !is_number(cell)
}

/// The rows of numbers as written.
struct Block {
    /// Kept whole, because states that are numbered make a header of numbers.
    top: Row,
    /// The other rows. A first cell that is text counts as zero.
    below: Sparse,
    /// These three cover the top row too.
    first_cells: Vec<String>,
    lines: Vec<u64>,
    written_lens: Vec<usize>,
    /// The most cells in a row, up to its last that is filled.
    used: usize,
}

/// Which of the block's edges hold names.
#[derive(Clone, Copy)]
struct Layout {
    top_is_header: bool,
    has_row_names: bool,
}

pub(super) fn read(mut table: Reader) -> Result<Matrix> {
    let width = table.width();
    let is_entries = |row: &Row| {
        let numbers = row.cells().filter(|cell| is_number(cell)).count();
        let is_wide = row.written_len() >= width || (row.len() + 1 == width && numbers == row.len());
        is_wide && numbers > 0 && numbers + 2 > row.filled_cells().count() / 2
    };
    let Some(mut header) = table.find_header(|row| Role::data_if(is_entries(row)))? else {
        return Err(table.error(
            "no row holds numbers; give a matrix without further columns, or an edge list headed `from to probability`",
        ));
    };
    let has_totals = header.names.pop_if(|name| is_summary(name) && !is_state(&table, name)).is_some();
    let block = Block::read(&mut table, if has_totals { header.names.len() } else { usize::MAX })?;
    let layout = block.layout(&header.names);
    let (skipped, first) = (usize::from(layout.top_is_header), usize::from(layout.has_row_names));
    if layout.top_is_header {
        header.names = block.top.cells().map(str::to_owned).collect();
    }

    let height = block.lines.len() - skipped;
    let is_square = block.used <= first + height && block.written_lens.last() >= Some(&(first + height));
    let width = if is_square { height } else { block.used.saturating_sub(first) };
    if let Some(row) = (skipped..block.lines.len()).find(|&row| block.written_lens[row] < first + width) {
        let found = block.written_lens[row] - first;
        let problem = format!(
            "this row has {found} numbers, but the matrix has {width} columns; write every entry, zeros too"
        );
        return Err(table.error(problem).at_line(block.lines[row]));
    }
    let mut values = Sparse::new(width);
    values.reserve(block.below.count() + width);
    if !layout.top_is_header {
        values.push_row(entries(&block.top, first..block.used)?.into_iter().enumerate());
    }
    for row in 0..block.below.height() {
        values.push_row(block.below.row(row).filter_map(|(column, p)| Some((column.checked_sub(first)?, p))));
    }

    let row_names = if layout.has_row_names { block.first_cells[skipped..].to_vec() } else { Vec::new() };
    // The corner may hold anything, or be left out. A row of another width is a title.
    let fits = (width..=first + width).contains(&header.names.len());
    let column_names = if fits { header.names[header.names.len() - width..].to_vec() } else { Vec::new() };
    let [row_names, column_names] =
        names::reconcile(row_names, column_names, [height, width], table.is_spaced())
            .map_err(|why| header.error(why))?;
    Ok(Matrix {
        file: table.name().into(),
        row_names,
        column_names,
        lines: block.lines[skipped..].into(),
        values,
    })
}

/// Whether a name starts a row that is not the last, as that of a row of totals would be.
fn is_state(table: &Reader, name: &str) -> bool {
    let rows = table.upcoming();
    let is_distribution = |row: &Row| row.cells().filter_map(parse_number).sum::<f64>() < 1.5;
    rows.clone()
        .zip(1..)
        .any(|(row, n)| row.cell(0) == name && (n < rows.clone().count() || is_distribution(row)))
}

/// An empty cell is zero.
fn entries(row: &Row, columns: std::ops::Range<usize>) -> Result<Vec<f64>> {
    let mut values = Vec::with_capacity(columns.len());
    for column in columns {
        let value = if matches!(row.cell(column), "" | "0") { 0.0 } else { row.number(column)? };
        if !(0.0..f64::INFINITY).contains(&value) {
            return Err(
                row.error(format_args!("column {} holds {value}, which is no probability", column + 1))
            );
        }
        values.push(value);
    }
    Ok(values)
}

impl Block {
    /// Reads the first `columns` cells of each row.
    fn read(table: &mut Reader, columns: usize) -> Result<Self> {
        let is_spaced = table.is_spaced();
        let Some(top) = table.next_row()?.cloned() else { return Err(table.error("it holds no matrix")) };
        let mut block = Self {
            first_cells: vec![top.cell(0).into()],
            lines: vec![top.line],
            written_lens: vec![top.written_len().min(columns)],
            used: top.len().min(columns),
            below: Sparse::new(0),
            top,
        };
        let mut footer: Option<Row> = None;
        while let Some(row) = table.next_row()? {
            let length = row.len().min(columns);
            if block.is_footer(row, length, is_spaced) {
                footer.get_or_insert_with(|| row.clone());
                continue;
            } else if let Some(footer) = footer {
                let name = excerpt(footer.cell(0).as_bytes());
                return Err(footer.error(format_args!(
                    "the row '{name}' is no part of the matrix, but more rows follow; remove it, or put # before it"
                )));
            }
            let first = parse_number(row.cell(0)).unwrap_or(0.0);
            block.below.push_row([first].into_iter().chain(entries(row, 1..length)?).enumerate());
            block.first_cells.push(row.cell(0).into());
            block.lines.push(row.line);
            block.written_lens.push(row.written_len().min(columns));
            block.used = block.used.max(length);
        }
        Ok(block)
    }

    /// Whether a row is the totals of a whole matrix, or a remark below it.
    fn is_footer(&self, row: &Row, length: usize, is_spaced: bool) -> bool {
        if self.lines.len() + 1 < self.used || !is_text(row.cell(0)) {
            return false;
        }
        let numbers = || row.cells().take(length).filter_map(parse_number);
        let is_entry =
            |cell: &str| Missing::Usual.matches(cell) || parse_number(cell).is_some_and(|p| p <= 1.0);
        let is_named_in_top = self.top.position(row.cell(0)).is_some_and(|column| column > 0);
        let is_totals = is_summary(row.cell(0)) && !is_named_in_top && numbers().sum::<f64>() > 1.5;
        let is_row_of_matrix = length == self.used
            && (!is_spaced
                || numbers().count() + 1 == length && self.first_cells.iter().any(|cell| is_text(cell)));
        is_totals || !(is_row_of_matrix || row.filled_cells().any(is_entry) || row.written_len() > length)
    }

    /// The layout that leaves a square. Only a matrix with contexts for rows has another shape.
    fn layout(&self, header: &[String]) -> Layout {
        let [plain, named, headed, both] = [(false, false), (false, true), (true, false), (true, true)]
            .map(|(top_is_header, has_row_names)| Layout { top_is_header, has_row_names });
        if self.top.cell(0) == CORNER {
            return both;
        } else if header.first().is_some_and(|corner| corner == CORNER) {
            return named;
        }
        let possible = || [both, plain, named, headed].into_iter().filter(|&layout| self.allows(layout));
        let cells = |layout: &Layout| {
            self.lines.len() - usize::from(layout.top_is_header) + usize::from(layout.has_row_names)
        };
        // The last columns may be all blank.
        let written = self.written_lens.last().copied().unwrap_or(0);
        let square = possible()
            .find(|layout| cells(layout) == self.used)
            .or_else(|| possible().find(|layout| (self.used..=written).contains(&cells(layout))));
        let has_corner = header.first().is_some_and(String::is_empty) && header.len() > 2;
        square.unwrap_or(match () {
            () if self.allows(both) && self.top.cell(0).is_empty() => both,
            () if has_corner || !self.allows(plain) => named,
            () => plain,
        })
    }

    /// Whether the cells at the edges can be what the layout takes them for.
    fn allows(&self, Layout { top_is_header, has_row_names }: Layout) -> bool {
        let first_cells = || self.first_cells[usize::from(top_is_header)..].iter().map(String::as_str);
        let side_fits = if has_row_names {
            first_cells().any(is_text) || are_labels(first_cells())
        } else {
            !first_cells().any(is_text)
        };
        let has_corner = has_row_names && self.written_lens.get(1) == Some(&self.top.written_len());
        let headings = self.top.cells().skip(usize::from(has_corner));
        let is_header =
            !(has_corner && is_number(self.top.cell(0))) && headings.len() > 1 && are_labels(headings);
        side_fits && (is_header || !top_is_header)
    }
}

/// Whether cells can name states: all differ, and none is empty or a fraction.
fn are_labels<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    let is_share = |x: f64| x > 0.0 && x < 1.0;
    cells.all(|cell| !cell.is_empty() && !parse_number(cell).is_some_and(is_share) && seen.insert(cell))
}
