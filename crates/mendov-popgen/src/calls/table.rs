//! Typed tables: a person a row with two columns a locus, or a population a row with counts.

use std::collections::{HashMap, HashSet};

use mendov_io::{Error, Input, Result, Row, Sheet, excerpt};

use super::site::{Call, Calls, Site, check_alleles};
use super::{Cohort, Sample};

/// A table held in memory.
#[derive(Clone, Debug)]
pub struct Table {
    /// The file's name as errors show it.
    pub name: String,
    /// The heading of each column; empty above row names.
    pub headings: Vec<String>,
    /// The rows below the header.
    pub rows: Vec<Row>,
}

/// The locus of two neighbouring headings such as `DRB.a1` and `DRB.a2`, `TH01-1` and `TH01-2`, or
/// `TH01` and then `TH01` or `TH01.1`.
fn locus<'a>(first: &'a str, second: &str) -> Option<&'a str> {
    if first == second || second.strip_suffix(".1") == Some(first) {
        // `N` twice is a phenotype and a total.
        return Some(first).filter(|name| !["", "N"].contains(name));
    }
    [("1", "2"), ("2", "1"), ("a", "b"), ("A", "B")].into_iter().find_map(|(one, two)| {
        let stem = first.strip_suffix(one).filter(|&stem| second.strip_suffix(two) == Some(stem))?;
        let words = ["", "a", "A", "allele", "Allele", "ALLELE", "allele_"];
        words.iter().find_map(|word| {
            stem.strip_suffix(word)?.strip_suffix(['.', '-', '_', ' ']).filter(|name| !name.is_empty())
        })
    })
}

/// Spreadsheets may write the repeat counts 9.3 and 12 as `9,3` and `12.0` or `1.2E+01`.
fn allele(cell: &str) -> String {
    let name = cell.replace(',', ".").replace(char::is_control, " ");
    match name.parse::<f32>() {
        Ok(number) if name.contains("E+") || name.contains("e+") => number.to_string(),
        _ => name.strip_suffix(".0").unwrap_or(&name).to_owned(),
    }
}

fn is_missing(cell: &str) -> bool {
    let marks = [".", "-", "?", "-9", "NA", "N/A", "#N/A", "NaN"];
    cell.bytes().all(|byte| byte == b'0') || marks.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// Whether a cell holds both of a person's alleles, as `AG` and `0/1` do.
fn is_genotype(cell: &str) -> bool {
    match cell.as_bytes() {
        [_, b'/' | b'|', _] => true,
        pair @ [_, _] => pair.iter().all(|letter| b"ABCGTN-0".contains(&letter.to_ascii_uppercase())),
        _ => false,
    }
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
        let header = rows.drain(..=first).next_back().expect("it was just found");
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
        let mut table = Self { name: sheet.name().to_owned(), headings, rows };
        if table.rows.len() > 1 && table.is_of_units(&table.rows[0]) {
            table.rows.remove(0);
        }
        if table.rows.len() > 1 + usize::from(table.loci().is_empty()) {
            // A spreadsheet's row of sums is nobody.
            table
                .rows
                .pop_if(|row| ["total", "sum"].iter().any(|word| row.cell(0).eq_ignore_ascii_case(word)));
        }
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
        const UNITS: [&str; 9] = ["bp", "nt", "size", "length", "repeats", "allele", "n", "count", "people"];
        let is_unit = |cell: &str| {
            let word = cell.trim_end_matches(['1', '2', ' ', '_']).trim_matches(['(', ')', '[', ']']);
            UNITS.iter().any(|unit| unit.eq_ignore_ascii_case(word)) && cell != "N"
        };
        let loci = self.loci();
        let columns: Vec<usize> = match loci[..] {
            [] => (1..row.len()).collect(),
            _ => loci.iter().flat_map(|locus| [locus.1, locus.1 + 1]).collect(),
        };
        let mut cells =
            columns.into_iter().map(|column| row.cell(column)).filter(|cell| !cell.is_empty()).peekable();
        cells.peek().is_some() && cells.all(is_unit)
    }

    /// Refuses numbered markers with one column each, which would pass for the halves of a locus.
    fn check_pairs(&self) -> Result<()> {
        let headings: HashSet<_> = self.headings.iter().map(String::as_str).collect();
        for (name, column) in self.loci() {
            let (first, second) = (&self.headings[column], &self.headings[column + 1]);
            let has_third = first != second
                && first.strip_suffix(['1', '2']).is_some_and(|stem| {
                    second.len() == first.len() && headings.contains(&*format!("{stem}3"))
                });
            let cells = self.rows.iter().flat_map(|row| [row.cell(column), row.cell(column + 1)]);
            let mut calls = cells.filter(|cell| !is_missing(&allele(cell))).peekable();
            if has_third || (calls.peek().is_some() && calls.all(is_genotype)) {
                return Err(Error::new(format_args!(
                    "{} and {} seem to be two markers; give each locus two columns with one allele in each",
                    excerpt(first.as_bytes()),
                    excerpt(second.as_bytes())
                ))
                .in_file(&self.name));
            }
            self.check_dosages(name, column)?;
        }
        Ok(())
    }

    /// Refuses two columns of 0, 1 and 2 that may count alleles, unless every 0 is beside another.
    fn check_dosages(&self, name: &str, column: usize) -> Result<()> {
        let pair = |row: &Row| [column, column + 1].map(|column| allele(row.cell(column)));
        let is_small = |cell: String| cell == "1" || cell == "2" || is_missing(&cell);
        if !self.rows.iter().flat_map(pair).all(is_small) {
            return Ok(());
        }
        let has_lone_zero =
            |row: &&Row| pair(row).contains(&"0".into()) && !pair(row).iter().all(|cell| is_missing(cell));
        let is_numbered = self.headings[column + 1].len() == name.len() + 2
            && ["snp", "snv", "marker", "locus", "variant", "site"].contains(&&*name.to_lowercase());
        match self.rows.iter().find(has_lone_zero).or(self.rows.first().filter(|_| is_numbered)) {
            Some(row) => Err(row.error(format_args!(
                "{} and {} hold only 0, 1 and 2, as the dosages of two markers would; give each locus two \
                 columns such as rs1.a1 and rs1.a2, with alleles other than 0, and NA for a missing one",
                excerpt(self.headings[column].as_bytes()),
                excerpt(self.headings[column + 1].as_bytes())
            ))),
            None => Ok(()),
        }
    }

    /// The headings after the first that belong to no locus.
    pub(super) fn unused(&self) -> Vec<&str> {
        let used: HashSet<_> = self.loci().iter().flat_map(|locus| [locus.1, locus.1 + 1]).collect();
        let unused = (1..self.headings.len()).filter(|column| !used.contains(column));
        unused.map(|column| &*self.headings[column]).filter(|name| !name.is_empty()).collect()
    }

    /// The name and first column of each locus.
    pub(super) fn loci(&self) -> Vec<(&str, usize)> {
        let (mut loci, mut column) = (Vec::new(), 0);
        while let [first, second, rest @ ..] = &self.headings[column..] {
            // In `A A.1 A.2` the last two are the pair.
            let yields = first != second && rest.first().is_some_and(|third| *third == format!("{first}.2"));
            let found = locus(first, second).filter(|_| !yields);
            loci.extend(found.map(|name| (name, column)));
            column += 1 + usize::from(found.is_some());
        }
        loci
    }

    /// People are named by the first column if its cells differ and are no alleles, else numbered.
    pub(super) fn cohort(&self) -> Cohort {
        let ids: HashSet<_> = self.rows.iter().map(|row| row.cell(0)).collect();
        let named = ids.len() == self.rows.len() && self.loci()[0].1 > 0;
        let sample = |(row, number): (&Row, usize)| {
            Sample::new(&if named { row.cell(0).to_owned() } else { number.to_string() })
        };
        Cohort { samples: self.rows.iter().zip(1..).map(sample).collect(), ..Cohort::default() }
    }

    /// Visits each locus. Its commonest allele stands as the reference.
    pub(super) fn scan<B: Default + Send>(
        &self,
        visit: impl Fn(&mut B, &Site<'_>) -> Result<()> + Sync,
        consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        let loci = self.loci();
        let work = |calls: &mut Calls, locus: usize| {
            let ((name, column), mut batch) = (loci[locus], B::default());

            let cells = |row: &Row| [column, column + 1].map(|column| allele(row.cell(column)));
            if let Some(row) = self
                .rows
                .iter()
                .find(|row| cells(row).iter().any(|cell| cell.starts_with('#') && !is_missing(cell)))
            {
                return Err(row.error(format_args!(
                    "{name} holds a spreadsheet's error; write an allele, or 0 for missing"
                )));
            }
            let mut copies = HashMap::<String, usize>::new();
            for cell in self.rows.iter().flat_map(cells).filter(|cell| !is_missing(cell)) {
                *copies.entry(cell).or_default() += 1;
            }
            let mut names: Vec<&str> = copies.keys().map(String::as_str).collect();
            names.sort_by_key(|&name| (std::cmp::Reverse(copies[name]), name));
            let alleles = check_alleles(names.len().max(1))?;
            let mut spellings = HashMap::new();
            for &padded in &names {
                if let Some(other) = spellings.insert(padded.trim_start_matches('0'), padded) {
                    let row = self.rows.iter().find(|row| cells(row).iter().any(|cell| cell == padded));
                    return Err(row.expect("it was counted").error(format_args!(
                        "{name} has the alleles {other} and {padded}, which differ only in leading zeros; spell them alike"
                    )));
                }
            }
            calls.reset(self.rows.len());
            for (sample, row) in self.rows.iter().enumerate() {
                let copies = cells(row).map(|cell| Ok(names.iter().position(|name| *name == cell)));
                calls.set(sample, Call::of(copies.into_iter(), alleles)?);
            }
            let alternates =
                names.get(1..).filter(|rest| !rest.is_empty()).map_or(".".into(), |rest| rest.join(","));
            visit(
                &mut batch,
                &Site {
                    chrom: b".",
                    position: 0,
                    id: name.as_bytes(),
                    reference: names.first().unwrap_or(&".").as_bytes(),
                    alternates: alternates.as_bytes(),
                    alleles,
                    calls,
                },
            )?;
            Ok(batch)
        };
        mendov_simd::ordered_map(loci.len(), Calls::default, work, consume)
    }
}
