//! GenAlEx: a row of sizes, a row of titles, a header, and then individuals with two columns a locus.
//!
//! ```text
//! 2,1,1,1
//! My study,,,North
//! Ind,Pop,locA,,locB,
//! first,North,120,124,201,201
//! ```

use mendov_io::table::{Missing, Reader, Row};
use mendov_io::{Result, parse_count, parse_number};

use super::loci::{allele, locus, read_locus};
use super::matrix::Matrix;
use super::{Cohort, Sample};

/// The id and the population come before the loci.
const FIRST_LOCUS: usize = 2;

/// The numbers of loci and individuals, and the header. None unless the top rows are GenAlEx's.
fn signature(reader: &Reader) -> Option<(usize, usize, Row)> {
    let mut rows = reader.upcoming();
    let sizes: Vec<u64> = rows.next()?.filled_cells().map(parse_count).collect::<Option<_>>()?;
    let [loci, individuals, _populations, ..] = sizes[..] else { return None };
    // The row of titles may be empty, and then it was passed over.
    let is_header = |row: &&Row| {
        (0..=FIRST_LOCUS).all(|column| !row.cell(column).is_empty()) && parse_number(row.cell(1)).is_none()
    };
    let header = rows.take(2).find(is_header).filter(|_| loci > 0)?;
    Some((usize::try_from(loci).ok()?, usize::try_from(individuals).ok()?, header.clone()))
}

/// None, with no row read, if the table is not GenAlEx's.
pub(super) fn read(reader: &mut Reader) -> Result<Option<(Matrix, Cohort)>> {
    let Some((loci, individuals, header)) = signature(reader) else { return Ok(None) };
    let mut rows = Vec::new();
    reader.allow_hashed_names();
    while let Some(row) = reader.next_row()? {
        rows.extend((row.line > header.line && row.len() > 1).then(|| row.clone()));
    }
    if rows.len() != individuals {
        return Err(reader.error(format_args!(
            "the first row of this GenAlEx file counts {individuals} individuals, but {} follow the header",
            rows.len()
        )));
    }
    let mut matrix = Vec::new();
    for column in (FIRST_LOCUS..).step_by(2).take(loci) {
        let (name, second) = (header.cell(column), header.cell(column + 1));
        if name.is_empty() || !(second.is_empty() || locus(name, second).is_some()) {
            return Err(header.error(format_args!(
                "this GenAlEx file does not head its {loci} loci with a name and an empty cell each; only codominant data is read"
            )));
        }
        let pair = |row: &Row| [column, column + 1].map(|at| allele(row.cell(at), &Missing::Usual));
        matrix.push(read_locus(name, &rows, &rows.iter().map(pair).collect())?);
    }
    let sample = |row: &Row| Sample { population: row.cell(1).into(), ..Sample::new(row.cell(0)) };
    let cohort = Cohort {
        samples: rows.iter().map(sample).collect(),
        warnings: reader.take_warnings(),
        ..Cohort::default()
    };
    Ok(Some((Matrix(matrix), cohort)))
}
