//! The loci of a table with a person in each row, and their alleles.

use std::collections::{HashMap, HashSet};

use mendov_io::{Error, Result, Row, as_code, excerpt, is_among, parse_number};

use super::matrix::{Locus, Matrix};
use super::{Cohort, Sample, Table};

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
        _ => as_code(&name).to_owned(),
    }
}

fn is_uncalled(cell: &str) -> bool {
    cell.bytes().all(|byte| byte == b'0') || cell == "-1" || super::is_unknown(cell)
}

/// Whether a spreadsheet has turned a cell such as 9.3 into a date.
fn is_date(cell: &str) -> bool {
    const MONTHS: &str = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec";
    cell.contains(|c: char| c.is_ascii_digit())
        && cell.split(['-', ' ']).any(|part| MONTHS.split(' ').any(|month| month == part))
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
    /// Refuses a person who would count twice. A first column with many repeats names groups.
    pub(super) fn check_ids(&self) -> Result<()> {
        let Some(&(_, start)) = self.loci().first() else { return Ok(()) };
        let mut seen = HashSet::new();
        // Ids may start again in each population or family.
        let is_new = |row: &&Row| {
            row.cell(0).is_empty()
                || seen.insert(row.cells().take(start).map(str::to_owned).collect::<Vec<_>>())
        };
        let (_, again): (Vec<&Row>, Vec<&Row>) = self.rows.iter().partition(is_new);
        let is_of_ids = start > 0 && is_among(&self.headings[0], "id iid sample individual");
        match again.first().filter(|_| is_of_ids && 2 * again.len() < seen.len()) {
            Some(row) => Err(row.error(format_args!(
                "'{}' has an earlier row too; keep one, or rename one if they are two people",
                excerpt(row.cell(0).as_bytes())
            ))),
            None => Ok(()),
        }
    }

    /// Each row's two alleles at the locus that starts in `column`. Bases have one letter case, and N is none.
    fn alleles(&self, column: usize) -> Vec<[String; 2]> {
        let mut pairs: Vec<_> =
            self.rows.iter().map(|row| [column, column + 1].map(|at| allele(row.cell(at)))).collect();
        let known = pairs.iter().flatten().filter(|cell| !is_uncalled(cell));
        let letters: HashSet<String> =
            known.map(|cell| cell.to_ascii_uppercase()).filter(|cell| cell != "N").collect();
        if letters.len() > 1 && letters.iter().all(|cell| ["A", "C", "G", "T"].contains(&&**cell)) {
            let has_capitals = pairs.iter().flatten().any(|cell| letters.contains(cell));
            for cell in pairs.iter_mut().flatten() {
                if cell.eq_ignore_ascii_case("N") {
                    cell.clear();
                } else if has_capitals {
                    cell.make_ascii_uppercase();
                }
            }
        }
        pairs
    }

    /// Refuses numbered markers with one column each, which would pass for the halves of a locus.
    pub(super) fn check_pairs(&self) -> Result<()> {
        let headings: HashSet<_> = self.headings.iter().map(String::as_str).collect();
        for (name, column) in self.loci() {
            let (first, second) = (&self.headings[column], &self.headings[column + 1]);
            let has_third = first != second
                && first.strip_suffix(['1', '2']).is_some_and(|stem| {
                    second.len() == first.len() && headings.contains(&*format!("{stem}3"))
                });
            let cells = self.rows.iter().flat_map(|row| [row.cell(column), row.cell(column + 1)]);
            let mut calls = cells.filter(|cell| !is_uncalled(&allele(cell))).peekable();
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
        let is_small = |cell: String| cell == "1" || cell == "2" || is_uncalled(&cell);
        if !self.rows.iter().flat_map(pair).all(is_small) {
            return Ok(());
        }
        let has_lone_zero =
            |row: &&Row| pair(row).contains(&"0".into()) && !pair(row).iter().all(|cell| is_uncalled(cell));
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
    fn unused(&self) -> Vec<&str> {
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
    fn cohort(&self) -> Cohort {
        let ids: HashSet<_> = self.rows.iter().map(|row| row.cell(0)).collect();
        let named = ids.len() == self.rows.len() && self.loci()[0].1 > 0;
        let sample = |(row, number): (&Row, usize)| {
            Sample::new(&if named { row.cell(0).to_owned() } else { number.to_string() })
        };
        Cohort {
            samples: self.rows.iter().zip(1..).map(sample).collect(),
            unused_columns: self.unused().into_iter().map(str::to_owned).collect(),
            ..Cohort::default()
        }
    }

    pub(super) fn genotypes(&self) -> Result<(Matrix, Cohort)> {
        let mut loci = Vec::new();
        for (name, column) in self.loci() {
            let (mut locus, mut spellings) = (Locus::new(name), HashMap::new());
            for (row, pair) in self.rows.iter().zip(self.alleles(column)) {
                for cell in pair.iter().filter(|cell| !is_uncalled(cell)) {
                    if cell.starts_with('#') || is_date(cell) {
                        return Err(row.error(format_args!(
                            "{name} holds a spreadsheet's error or date, '{}'; write an allele, or 0 for missing",
                            excerpt(cell.as_bytes())
                        )));
                    }
                    let bare = if cell.contains('.') && parse_number(cell).is_some() {
                        cell.trim_end_matches('0').trim_end_matches('.')
                    } else {
                        cell
                    };
                    let other =
                        spellings.entry(bare.trim_start_matches('0').to_owned()).or_insert(cell.clone());
                    if other != cell {
                        return Err(row.error(format_args!(
                            "{name} has the alleles {other} and {cell}, which differ only in leading zeros or final ones; spell them alike"
                        )));
                    }
                }
                locus.push(&pair.each_ref().map(|cell| (!is_uncalled(cell)).then_some(&**cell)))?;
            }
            loci.push(locus);
        }
        Ok((Matrix(loci), self.cohort()))
    }
}
