//! Typed tables: a person a row with two columns a locus, or a population a row with counts.

use mendov_io::Result;
use mendov_io::table::{Header, Reader, Role, Row, is_among};

use super::loci::locus;
use crate::counting::Dominance;

/// A table held in memory.
#[derive(Clone, Debug)]
pub struct Table {
    /// The file's name as errors show it.
    pub name: String,
    /// The headings, and the rows above them.
    pub header: Header,
    /// The rows below the header.
    pub rows: Vec<Row>,
    /// What the user should know of how it was read.
    pub warnings: Vec<String>,
}

/// Whether a row holds a pair of numbered alleles, two genotypes, or a heading for phenotypes.
fn has_known_headings(row: &Row) -> bool {
    let (cells, dominance) = (row.cells().collect::<Vec<_>>(), Dominance::default());
    cells.windows(2).any(|pair| pair[0] != pair[1] && locus(pair[0], pair[1]).is_some())
        || cells.iter().any(|cell| is_among(cell, Table::PHENOTYPE_HEADINGS))
        || dominance.alleles_in(&cells).values().filter(|alleles| alleles.len() == 2).count() > 1
}

/// Whether a row names blocks of columns, above the first of each or above all of them.
fn names_blocks(row: &Row, width: usize) -> bool {
    let cells: Vec<&str> = row.cells().collect();
    let is_repeated = |three: &[&str]| !three[0].is_empty() && three[0] == three[1] && three[1] == three[2];
    2 * row.filled_cells().count() < width || cells.windows(3).any(is_repeated)
}

impl Table {
    /// The headings of a column that names phenotypes, for [`is_among`].
    pub(super) const PHENOTYPE_HEADINGS: &str =
        "genotype genotypes phenotype phenotypes blood_group blood_type";

    /// Reads the rest of a table.
    pub(super) fn read(mut reader: Reader) -> Result<Self> {
        let line = header_line(&reader);
        let written = reader.upcoming().find(|row| Some(row.line) == line).map_or(0, Row::written_len);
        let header = reader
            .find_header(|row| Role::header_if(Some(row.line) == line))?
            .filter(|header| header.names.len() > 1);
        let mut header = header.ok_or_else(|| {
            reader.error("found no VCF, BCF or table with a header and rows; is this the right file?")
        })?;
        reader.allow_hashed_names();
        let rows = reader.read_all()?;
        if rows.is_empty() {
            return Err(header.error("no row follows the header"));
        }
        // A last column may have an empty heading.
        if written > header.names.len() && rows.iter().all(|row| row.len() == written) {
            header.names.resize(written, String::new());
        }
        rows.iter().try_for_each(|row| header.check_width(row))?;
        Ok(Self { name: reader.name().to_owned(), header, rows, warnings: reader.take_warnings() })
    }
}

/// The line of the first row that is as wide as the table, or of the second if only that has known headings.
fn header_line(reader: &Reader) -> Option<u64> {
    let spans_table = reader.spans_table();
    let mut wide = reader.upcoming().filter(|row| spans_table(row) && !names_blocks(row, reader.width()));
    let first = wide.next()?;
    let has_twins =
        (1..first.len()).any(|column| locus(first.cell(column - 1), first.cell(column)).is_some());
    let may_be_title = !has_twins && !has_known_headings(first);
    Some(wide.next().filter(|second| may_be_title && has_known_headings(second)).unwrap_or(first).line)
}
