//! Tables with a locus or population in each row, and a phenotype's counts in each column.

use mendov_io::{Error, Result, Row, excerpt, parse_number};
use mendov_popgen::calls::Table;
use mendov_popgen::counting::Dominance;

use super::cohort::{cell, listed};

/// One row's name, line and counts.
pub(super) struct Counted {
    pub name: String,
    pub line: u64,
    pub counts: Vec<(String, u64)>,
}

/// A whole number, perhaps with `.0` after it or with commas or spaces between its thousands.
fn count(text: &str) -> Option<u64> {
    let text = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
    let groups: Vec<_> = text.split([',', ' ', '\u{a0}', '\u{202f}', '\'']).collect();
    let is_grouped =
        groups[1..].iter().all(|group| group.len() == 3) && (groups.len() == 1 || !text.starts_with('0'));
    groups.concat().parse::<u32>().ok().filter(|_| is_grouped).map(u64::from)
}

/// Reads the `columns` asked for, or else all whose headings are phenotypes.
pub(super) fn read(
    table: &Table,
    columns: &[String],
    dominance: &Dominance,
    warnings: &mut Vec<String>,
) -> Result<Vec<Counted>> {
    let (headings, all) = (&table.headings, 0..table.headings.len());
    let cells = |column: usize| table.rows.iter().map(move |row| row.cell(column));
    let is_named =
        |column: usize, names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(&headings[column]));
    let is_whole = |column: usize| cells(column).all(|cell| count(cell).is_some());
    let is_shares = |column: usize| {
        !is_whole(column) && cells(column).all(|cell| parse_number(cell).is_some_and(|x| x <= 1.0))
    };
    let is_label = |column: usize| is_named(column, &["", "id", "no", "nr"]);
    if let Some(name) = columns.iter().find(|name| !headings.contains(name)) {
        return Err(Error::new(format_args!("no column is named '{name}'")).in_file(&table.name));
    }
    let is_counts = |&column: &usize| match columns {
        [] => dominance.is_phenotype(&headings[column]) && !is_label(column) && !is_shares(column),
        _ => columns.contains(&headings[column]),
    };
    let mut used: Vec<_> = all.clone().filter(is_counts).collect();
    let sum = |row: &Row| used.iter().filter_map(|&column| count(row.cell(column))).sum::<u64>();
    let is_total = |column: usize| {
        is_named(column, &["total", "sum"])
            || (is_named(column, &["n"])
                && table.rows.iter().all(|row| count(row.cell(column)).is_some_and(|n| 2 * n == sum(row))))
    };
    let totals: Vec<_> = all.clone().filter(|&column| columns.is_empty() && is_total(column)).collect();
    used.retain(|column| !totals.contains(column));
    if used.len() < 2 {
        return Err(Error::new(
            "found neither counts under headings such as AA, AB and BB, nor loci under pairs such as DRB.a1 and DRB.a2",
        )
        .in_file(&table.name));
    }
    let others = || all.clone().filter(|column| !used.contains(column) && !totals.contains(column));
    let label = others().next();
    let unused = others().filter(|&column| is_whole(column) && !is_label(column));
    let unused: Vec<_> = unused.map(|column| &*headings[column]).collect();
    if columns.is_empty() && !unused.is_empty() {
        warnings.push(format!("{} of whole numbers did not count as phenotypes", listed(&unused, "column")));
    }
    let counted = |(row, number): (&Row, usize)| {
        let named = |&column: &usize| {
            let (heading, text) = (&headings[column], row.cell(column));
            let bad = || {
                row.error(format_args!(
                    "column {} holds '{}', which is no count of people",
                    excerpt(heading.as_bytes()),
                    excerpt(text.as_bytes())
                ))
            };
            Ok((heading.clone(), count(text).ok_or_else(bad)?))
        };
        let name = label.map_or(number.to_string(), |column| cell(row.cell(column)));
        Ok(Counted { name, line: row.line, counts: used.iter().map(named).collect::<Result<_>>()? })
    };
    table.rows.iter().zip(1..).map(counted).collect()
}
