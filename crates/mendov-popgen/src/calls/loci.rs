//! The loci of a table with a person in each row, and their alleles.

use std::collections::{HashMap, HashSet};

use mendov_io::table::{Columns, Missing, Row, as_code, is_among};
use mendov_io::{Result, excerpt, parse_number};

use super::matrix::{Locus, Matrix};
use super::{Cohort, Sample, Table};

/// The locus of two neighbouring headings such as `DRB.a1` and `DRB.a2`, `TH01-1` and `TH01-2`, or
/// `TH01` and then `TH01` or `TH01.1`.
pub(super) fn locus<'a>(first: &'a str, second: &str) -> Option<&'a str> {
    if first == second || second.strip_suffix(".1") == Some(first) {
        // `N` twice is a phenotype and a total, and `AA` or `AB` twice counts two groups.
        let is_count =
            matches!(first.as_bytes(), [] | [b'N'] | [_, b'/', _]) || is_among(first, "aa ab bb mm mn nn");
        return (!is_count).then_some(first);
    }
    [("1", "2"), ("2", "1"), ("a", "b"), ("A", "B")].into_iter().find_map(|(one, two)| {
        let stem = first.strip_suffix(one).filter(|&stem| second.strip_suffix(two) == Some(stem))?;
        let words = ["", "a", "A", "allele", "Allele", "ALLELE", "allele_"];
        words.iter().find_map(|word| {
            stem.strip_suffix(word)?.strip_suffix(['.', '-', '_', ' ']).filter(|name| !name.is_empty())
        })
    })
}

/// A cell's allele, or None if it is missing. Spreadsheets may write the repeat counts 9.3 and 12 as
/// `9,3` and `12.0` or `1.2E+01`.
pub(super) fn allele(cell: &str, missing: &Missing) -> Option<String> {
    let text = cell.replace(',', ".").replace(char::is_control, " ");
    let name = match text.parse::<f32>() {
        Ok(number) if text.contains("E+") || text.contains("e+") => number.to_string(),
        _ => as_code(&text).to_owned(),
    };
    let is_usual_mark = name.bytes().all(|byte| byte == b'0') || name == "-1" || super::is_unknown(&name);
    let is_missing = if *missing == Missing::Usual { is_usual_mark } else { missing.matches(cell) };
    (!is_missing).then_some(name)
}

/// Whether a spreadsheet has put an error in a cell, or turned one such as 9.3 into a date.
fn is_damaged(cell: &str) -> bool {
    const MONTHS: [&str; 12] =
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let is_date = cell.contains(|c: char| c.is_ascii_digit())
        && cell.split(['-', ' ']).any(|part| MONTHS.contains(&part));
    is_date || cell.starts_with('#')
}

/// Whether a cell holds both of a person's alleles, as `AG` and `0/1` do.
fn is_genotype(cell: &str) -> bool {
    match cell.as_bytes() {
        [_, b'/' | b'|', _] => true,
        pair @ [_, _] => pair.iter().all(|letter| b"ABCGTN-0".contains(&letter.to_ascii_uppercase())),
        _ => false,
    }
}

/// Each person's two alleles at one locus.
type Pairs = Vec<[Option<String>; 2]>;

/// If the alleles are bases, gives them one letter case and takes N for none.
fn unify_bases(pairs: &mut Pairs) {
    let called = || pairs.iter().flatten().flatten();
    let letters: HashSet<String> =
        called().map(|cell| cell.to_ascii_uppercase()).filter(|cell| cell != "N").collect();
    if letters.len() < 2 || !letters.iter().all(|cell| ["A", "C", "G", "T"].contains(&&**cell)) {
        return;
    }
    let has_capitals = called().any(|cell| letters.contains(cell));
    for cell in pairs.iter_mut().flatten() {
        cell.take_if(|base| base.eq_ignore_ascii_case("N"));
        cell.iter_mut().filter(|_| has_capitals).for_each(|base| base.make_ascii_uppercase());
    }
}

/// Reads one locus, and refuses alleles that a spreadsheet has damaged.
pub(super) fn read_locus(name: &str, rows: &[Row], pairs: &Pairs) -> Result<Locus> {
    let (mut locus, mut spellings) = (Locus::new(name), HashMap::new());
    for (row, pair) in rows.iter().zip(pairs) {
        for cell in pair.iter().flatten() {
            if is_damaged(cell) {
                return Err(row.error(format_args!(
                    "{name} holds a spreadsheet's error or date, '{}'; write an allele, or 0 for missing",
                    excerpt(cell.as_bytes())
                )));
            }
            let is_decimal = cell.contains('.') && parse_number(cell).is_some();
            let bare = if is_decimal { cell.trim_end_matches('0').trim_end_matches('.') } else { cell };
            let other = *spellings.entry(bare.trim_start_matches('0')).or_insert(cell);
            if other != cell {
                return Err(row.error(format_args!(
                    "{name} has the alleles {other} and {cell}, which differ only in leading zeros or final ones; spell them alike"
                )));
            }
        }
        locus.push(&pair.each_ref().map(Option::as_deref)).map_err(|error| error.at_line(row.line))?;
    }
    Ok(locus)
}

impl Table {
    /// The name and first column of each locus, among the `chosen` columns if there are any.
    pub(super) fn loci(&self, chosen: &[String]) -> Vec<(&str, usize)> {
        let (mut loci, mut column) = (Vec::new(), 0);
        while let [first, second, rest @ ..] = &self.header.names[column..] {
            // In `A A.1 A.2` the last two are the pair.
            let yields = first != second && rest.first().is_some_and(|third| *third == format!("{first}.2"));
            let found = locus(first, second).filter(|_| !yields);
            loci.extend(found.map(|name| (name, column)));
            column += 1 + usize::from(found.is_some());
        }
        loci.retain(|&locus| chosen.is_empty() || chosen.iter().any(|name| self.is_named(locus, name)));
        loci
    }

    /// Whether a name is that of a locus or of one of its columns.
    fn is_named(&self, (locus, first): (&str, usize), name: &str) -> bool {
        locus == name || self.header.column(name).is_ok_and(|column| column == first || column == first + 1)
    }

    /// Refuses two columns that could as well be two markers, or two cells of a first person.
    fn check_pair(&self, name: &str, column: usize, pairs: &Pairs, missing: &Missing) -> Result<()> {
        let names = &self.header.names;
        let (first, second) = (&names[column], &names[column + 1]);
        let called = || pairs.iter().flatten().flatten();
        if called().any(|cell| cell == name) && names.iter().any(|heading| parse_number(heading).is_some()) {
            return Err(self
                .header
                .error("this row looks like a person; add a header such as: id rs1.a1 rs1.a2"));
        }
        let stem = first.strip_suffix(['1', '2']).filter(|_| first != second && first.len() == second.len());
        let has_third = stem.is_some_and(|stem| names.contains(&format!("{stem}3")));
        let is_small = called().all(|cell| ["0", "1", "2"].contains(&&**cell));
        let is_zero = |row: &Row, side: usize| as_code(row.cell(column + side)) == "0";
        let has_lone_zero = self.rows.iter().zip(pairs).any(|(row, [one, other])| {
            (is_zero(row, 0) && other.is_some()) || (is_zero(row, 1) && one.is_some())
        });
        let is_marker_word = is_among(name, "snp snv marker locus variant site");
        let doubt = if has_third || (called().next().is_some() && called().all(|cell| is_genotype(cell))) {
            "seem to be two markers"
        } else if is_small && *missing == Missing::Usual && (has_lone_zero || is_marker_word) {
            "hold only 0, 1 and 2, as the dosages of two markers would"
        } else {
            return Ok(());
        };
        let [first, second] = [first, second].map(|heading| excerpt(heading.as_bytes()));
        Err(self.header.error(format_args!(
            "{first} and {second} {doubt}; give each locus two columns with one allele in each, or if these are such, \
             name the loci in `columns`, with `missing` NA if 0 is an allele"
        )))
    }

    /// The people, and the columns that describe them. Without a column of ids they are numbered.
    fn people(
        &self,
        declared: Option<&str>,
        is_allele: impl Fn(usize) -> bool,
    ) -> Result<(Vec<Sample>, Vec<usize>)> {
        let headed = |words| self.header.positions(words).find(|&column| !is_allele(column));
        let firsts: HashSet<&str> = self.rows.iter().map(|row| row.cell(0)).collect();
        let id = match declared {
            Some(name) => Some(self.header.column(name)?),
            None => headed("id iid sample individual")
                .or((!is_allele(0) && firsts.len() == self.rows.len()).then_some(0)),
        };
        let (family, population) = (headed("fid"), headed("pop population"));
        let (mut people, mut seen) = (Vec::new(), HashSet::new());
        for (row, number) in self.rows.iter().zip(1..) {
            let cell = |column: Option<usize>| column.map_or("", |column| row.cell(column));
            if id.is_some() && cell(id).is_empty() {
                return Err(row.error("this row has no id; give it one, or remove it if it is no person"));
            }
            if id.is_some() && !seen.insert((cell(family), cell(id))) {
                return Err(row.error(format_args!(
                    "'{}' has an earlier row too; keep one, or if they are two people rename one or give `id_column`",
                    excerpt(cell(id).as_bytes())
                )));
            }
            let person = Sample::new(&id.map_or(number.to_string(), |id| row.cell(id).to_owned()));
            people.push(Sample {
                family: cell(family).into(),
                population: cell(population).into(),
                ..person
            });
        }
        Ok((people, [id, family, population].into_iter().flatten().collect()))
    }

    /// Reads a table that has [loci](Table::loci).
    pub(super) fn genotypes(mut self, columns: &Columns) -> Result<(Matrix, Cohort)> {
        let is_subheading = |cell: &str| cell.to_lowercase().starts_with("allele");
        if self.loci(&columns.data).iter().all(|locus| is_subheading(self.rows[0].cell(locus.1))) {
            self.rows.remove(0);
        }
        let (loci, mut matrix) = (self.loci(&columns.data), Vec::new());
        if let Some(name) =
            columns.data.iter().find(|name| !loci.iter().any(|&locus| self.is_named(locus, name)))
        {
            return Err(self
                .header
                .error(format_args!("'{}' is no locus, nor a column of one", excerpt(name.as_bytes()))));
        }
        for &(name, column) in &loci {
            if let Some(last) = self.rows.last().filter(|last| last.written_len() < column + 2) {
                return Err(last.error("the row ends before the last locus; is the file truncated?"));
            }
            let pair = |row: &Row| [column, column + 1].map(|at| allele(row.cell(at), &columns.missing));
            let mut pairs = self.rows.iter().map(pair).collect();
            if columns.data.is_empty() {
                self.check_pair(name, column, &pairs, &columns.missing)?;
            }
            unify_bases(&mut pairs);
            matrix.push(read_locus(name, &self.rows, &pairs)?);
        }
        let alleles: HashSet<usize> = loci.iter().flat_map(|locus| [locus.1, locus.1 + 1]).collect();
        let (samples, described) = self.people(columns.id.as_deref(), |column| alleles.contains(&column))?;
        let is_unused = |column: &usize| {
            columns.data.is_empty() && !alleles.contains(column) && !described.contains(column)
        };
        let unused_columns =
            (0..self.header.names.len()).filter(is_unused).map(|column| self.header.name(column)).collect();
        let cohort =
            Cohort { samples, unused_columns, warnings: self.warnings, is_table: true, ..Cohort::default() };
        Ok((Matrix(matrix), cohort))
    }
}
