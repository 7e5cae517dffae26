//! STRUCTURE: a label, perhaps a population and flags, and then alleles as whole numbers. An
//! individual has two rows, or one with two columns a locus. A first line may name the loci.
//! `-9` is missing, and so is `0` if there is no `-9` and it comes only in pairs.

use mendov_io::{Error, Result};

use super::matrix::{Line, Locus, Matrix};
use super::{Cohort, Sample};

/// The label may be followed by population, population flag, location and phenotype.
const MOST_LEADING_COLUMNS: usize = 5;

struct Row<'a> {
    line: u64,
    cells: Vec<&'a str>,
}

/// Where the alleles lie.
struct Layout<'a> {
    names: Option<Vec<&'a str>>,
    rows: Vec<Row<'a>>,
    has_two_rows: bool,
    /// The columns before the first locus, if the names tell.
    leading: Option<usize>,
}

fn is_integer(cell: &str) -> bool {
    cell.parse::<i32>().is_ok()
}

/// None unless the lines have STRUCTURE's shape.
fn layout<'a>(lines: &[Line<'a>]) -> Option<Layout<'a>> {
    let split = |line: &Line<'a>| Row { line: line.number, cells: line.text.split_whitespace().collect() };
    let mut rows = lines.iter().filter(|line| !line.text.starts_with('#')).map(split).peekable();
    let width = split(lines.last()?).cells.len();
    let names = rows.next_if(|row| row.cells.len() < width).map(|row| row.cells);
    // Distances between the loci start with -1.
    let is_distances = |row: &Row<'_>| row.cells[0] == "-1" && row.cells.len() < width;
    let has_distances = names.is_some() && rows.next_if(is_distances).is_some();
    let is_individual = |row: &Row<'_>| {
        row.cells.len() == width
            && width > 1
            && row.cells[2.min(width - 1)..].iter().all(|cell| is_integer(cell))
    };
    let rows: Vec<Row<'_>> = rows.map(|row| is_individual(&row).then_some(row)).collect::<Option<_>>()?;
    let is_pair = |pair: &[Row<'_>]| matches!(pair, [first, second] if first.cells[0] == second.cells[0]);
    let has_two_rows = rows.len() >= 4 && rows.chunks(2).all(is_pair);
    let leading = match &names {
        Some(names) if has_two_rows => Some(width - names.len()),
        // A narrower header is a table's if it lacks only the heading of the row names.
        Some(names) if has_distances || names.len() + 1 < width || names.len() == 1 => {
            Some(width.checked_sub(2 * names.len())?)
        }
        None if has_two_rows => None,
        _ => return None,
    };
    let fits = leading.is_none_or(|leading| (1..=MOST_LEADING_COLUMNS).contains(&leading));
    (fits && !rows.is_empty()).then_some(Layout { names, rows, has_two_rows, leading })
}

impl Layout<'_> {
    /// Without names, the loci start at the first column in which somebody's two rows differ.
    fn leading(&self) -> Result<usize> {
        let differs =
            |&column: &usize| self.rows.chunks(2).any(|pair| pair[0].cells[column] != pair[1].cells[column]);
        let last = MOST_LEADING_COLUMNS.min(self.rows[0].cells.len() - 1);
        self.leading.or_else(|| (1..=last).find(differs)).ok_or_else(|| {
            Error::new(
                "this STRUCTURE file does not show where its loci start; add a first line with their names",
            )
        })
    }
}

/// An individual's two alleles at each locus.
fn pairs<'a>(rows: &[Row<'a>], leading: usize) -> Vec<[&'a str; 2]> {
    let first = &rows[0].cells[leading..];
    match rows.get(1) {
        Some(second) => first.iter().zip(&second.cells[leading..]).map(|(&a, &b)| [a, b]).collect(),
        None => first.as_chunks().0.to_vec(),
    }
}

/// None if the lines are not STRUCTURE's.
pub(super) fn read(lines: &[Line<'_>]) -> Result<Option<(Matrix, Cohort)>> {
    let Some(layout) = layout(lines) else { return Ok(None) };
    let (leading, width) = (layout.leading()?, layout.rows[0].cells.len());
    let mut cohort = Cohort::default();
    let mut loci: Vec<Locus> = match &layout.names {
        Some(names) => names.iter().copied().map(Locus::new).collect(),
        None => {
            cohort.unused_columns = (2..=leading).map(|column| format!("column{column}")).collect();
            (leading + 1..=width).map(|column| Locus::new(&format!("column{column}"))).collect()
        }
    };
    let individuals = || layout.rows.chunks(1 + usize::from(layout.has_two_rows));
    // Stacks and PLINK write 0 for a missing call, but others number the four bases from 0.
    let is_zero_an_allele = individuals()
        .flat_map(|rows| pairs(rows, leading))
        .any(|[a, b]| a == "-9" || (a == "0") != (b == "0"));
    let is_called = |allele: &&str| !allele.starts_with('-') && (is_zero_an_allele || *allele != "0");
    for rows in individuals() {
        for (locus, pair) in loci.iter_mut().zip(pairs(rows, leading)) {
            locus
                .push(&pair.map(|allele| Some(allele).filter(is_called)))
                .map_err(|error| error.at_line(rows[0].line))?;
        }
        let population = if leading > 1 { rows[0].cells[1] } else { "" };
        cohort.samples.push(Sample { population: population.into(), ..Sample::new(rows[0].cells[0]) });
    }
    Ok(Some((Matrix(loci), cohort)))
}
