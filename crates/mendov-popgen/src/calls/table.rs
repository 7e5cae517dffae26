//! Typed tables: a person a row with two columns a locus, or a population a row with counts.

use mendov_io::{Error, Input, Result, Row, Sheet, is_summary, is_unit, parse_number};

/// A table held in memory.
#[derive(Clone, Debug)]
pub struct Table {
    /// The file's name as errors show it.
    pub name: String,
    /// The heading of each column; empty above row names.
    pub headings: Vec<String>,
    /// The rows below the header.
    pub rows: Vec<Row>,
    /// The row just above the header, which may name blocks of columns.
    pub above: Option<Row>,
}

impl Table {
    /// Reads a table, passing over titles above its header.
    pub fn read(input: Input) -> Result<Self> {
        let (mut sheet, mut rows) = (Sheet::open(input)?, Vec::<Row>::new());
        while let Some(row) = sheet.next_row()? {
            rows.push(row.clone());
        }
        let mut widths: Vec<_> = rows.iter().map(Row::len).collect();
        widths.sort_unstable();
        let width = widths.get(widths.len() / 2).copied().unwrap_or(0);
        // A title is narrower than the table, and a header at most lacks the row names' heading.
        let is_header =
            |row: &Row| row.len() + 1 >= width && row.cells().filter(|cell| !cell.is_empty()).count() > 1;
        let Some(first) = rows.iter().position(is_header).filter(|first| first + 1 < rows.len()) else {
            return Err(Error::new(
                "found no VCF, BCF or table with a header and rows; is this the right file?",
            )
            .in_file(sheet.name()));
        };
        let mut top: Vec<Row> = rows.drain(..=first).collect();
        let (header, above) = (top.pop().expect("it was just found"), top.pop());
        // Joined files repeat their header.
        rows.retain(|row| !row.cells().eq(header.cells()) || row.cells().all(|cell| cell.len() < 3));
        let mut headings: Vec<_> = header.cells().map(str::to_owned).collect();
        if rows.iter().all(|row| row.len() == header.len() + 1) {
            let is_last = rows.iter().all(|row| row.written_len() == header.written_len());
            headings.insert(if is_last { header.len() } else { 0 }, String::new());
        }
        if let Some(row) = rows.iter().find(|row| row.len() > headings.len()) {
            return Err(row.error(format_args!(
                "the row has {} cells, but the header {}",
                row.len(),
                headings.len()
            )));
        }
        let mut table = Self { name: sheet.name().to_owned(), headings, rows, above };
        if table.rows.len() > 1 && table.is_of_units(&table.rows[0]) {
            table.rows.remove(0);
        }
        while table.rows.len() > 1 + usize::from(table.loci().is_empty()) && table.ends_in_summary() {
            table.rows.pop();
        }
        if table.rows.is_empty() {
            return Err(header.error("no row follows the header"));
        }
        table.check_ids()?;
        table.check_pairs()?;
        if let Some((last, &(_, column))) = table.rows.last().zip(table.loci().last())
            && last.written_len() < column + 2
        {
            return Err(last.error("the row ends before the last locus; is the file truncated?"));
        }
        Ok(table)
    }

    /// Whether a row holds only units or further headings, such as `(bp)`, `allele 1` or `count`.
    fn is_of_units(&self, row: &Row) -> bool {
        let (loci, is_nobody) =
            (self.loci(), ["", "-"].contains(&row.cell(0)) && !self.rows[1].cell(0).is_empty());
        let is_nobody = is_nobody && loci.first().is_none_or(|locus| locus.1 > 0);
        let columns: Vec<usize> = match loci[..] {
            [] => (1..row.len()).collect(),
            _ => loci.iter().flat_map(|locus| [locus.1, locus.1 + 1]).collect(),
        };
        let mut cells =
            columns.into_iter().map(|column| row.cell(column)).filter(|cell| !cell.is_empty()).peekable();
        cells.peek().is_some() && cells.all(|cell| is_unit(cell) || (cell == "-" && is_nobody))
    }

    /// Whether the last row is named as a total, or has no name and sums the others.
    fn ends_in_summary(&self) -> bool {
        let Some((last, others)) = self.rows.split_last() else { return false };
        let sums = |column| {
            let sum: f64 = others.iter().filter_map(|row| parse_number(row.cell(column))).sum();
            parse_number(last.cell(column)).is_some_and(|total| (total - sum).abs() <= 1e-9 * sum)
        };
        let is_unnamed =
            last.cell(0).is_empty() && others.len() > 1 && others.iter().all(|row| !row.cell(0).is_empty());
        is_summary(last.cell(0))
            || (is_unnamed && (1..last.len()).all(|column| last.cell(column).is_empty() || sums(column)))
    }
}
