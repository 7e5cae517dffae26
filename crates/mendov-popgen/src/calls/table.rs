//! Typed tables: a person a row with two columns a locus, or a population a row with counts.

use mendov_io::{Error, Input, Result, Row, Sheet, is_among, is_summary, is_total, is_unit, parse_number};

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
        if table.starts_with_units() {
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

    /// Whether the first row is nobody's, and holds only units or further headings such as `allele 1`.
    fn starts_with_units(&self) -> bool {
        let [row, others @ ..] = &self.rows[..] else { return false };
        let loci = self.loci();
        let columns: Vec<usize> = match loci[..] {
            [] => (1..row.len()).collect(),
            _ => loci.iter().flat_map(|locus| [locus.1, locus.1 + 1]).collect(),
        };
        let has_ids = !columns.contains(&0) && others.first().is_some_and(|next| !next.cell(0).is_empty());
        let is_nobody = row.cell(0).is_empty()
            || is_among(row.cell(0), "- unit units")
            || row.cell(0) == self.headings[0];
        let is_heading = |&column: &usize| {
            let cell = row.cell(column);
            let is_word = is_among(
                cell.trim_end_matches(['1', '2', ' ', '_']),
                "n count people size length repeats allele",
            );
            let is_own =
                || others.iter().all(|other| columns.iter().all(|&column| other.cell(column) != cell));
            is_unit(cell) || if has_ids { is_nobody && (is_word || cell == "-") } else { is_word && is_own() }
        };
        let mut filled = columns.iter().filter(|&&column| !row.cell(column).is_empty()).peekable();
        !others.is_empty() && filled.peek().is_some() && filled.all(is_heading)
    }

    /// Whether the last row is named as a total, or holds the sums or means of the others and has no other name.
    fn ends_in_summary(&self) -> bool {
        let Some((last, others)) = self.rows.split_last() else { return false };
        let people = || others.iter().filter(|row| !is_summary(row.cell(0)));
        let holds = |divisor: usize, tolerance: f64| {
            (1..last.len()).filter(|&column| !last.cell(column).is_empty()).all(|column| {
                let sum: f64 = people().filter_map(|row| parse_number(row.cell(column))).sum();
                parse_number(last.cell(column))
                    .is_some_and(|x| (x * divisor as f64 - sum).abs() <= tolerance * sum)
            })
        };
        let is_unnamed =
            last.cell(0).is_empty() && others.len() > 1 && others.iter().all(|row| !row.cell(0).is_empty());
        is_total(last.cell(0))
            || ((is_unnamed || is_summary(last.cell(0))) && holds(1, 1e-9))
            || (is_among(last.cell(0), "mean average") && holds(people().count(), 0.01))
    }
}
