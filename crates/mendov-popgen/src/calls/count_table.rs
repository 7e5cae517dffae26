//! Tables of counts: a locus or population in each row and a phenotype in each column, or the reverse.
//!
//! Headings that come twice form blocks, such as cases and controls. If a row above names the blocks, each
//! is a group. Otherwise the declared columns add them up by heading, or choose one by number.

use mendov_io::table::{Columns, Row, is_among, is_summary};
use mendov_io::{Error, Result, excerpt, parse_count, parse_number};

use super::Table;
use crate::counting::{Dominance, Phenotypes};
use crate::hwe::Counts;

/// What a table of counts holds.
#[derive(Clone, Debug, Default)]
pub struct CountTable {
    /// The file's name as errors show it.
    pub name: String,
    /// There is at least one.
    pub loci: Vec<LocusCounts>,
    /// The columns of whole numbers that did not count as phenotypes.
    pub unused_columns: Vec<String>,
    /// The columns that counted as missing calls.
    pub uncalled_columns: Vec<String>,
    /// What the user should know of how it was read.
    pub warnings: Vec<String>,
}

/// The counts of one locus or population.
#[derive(Clone, Debug, Default)]
pub struct LocusCounts {
    /// Its name, or else its number.
    pub name: String,
    /// The name of its block of columns, if the table has several.
    pub group: Option<String>,
    /// Its line in the file.
    pub line: u64,
    /// Each phenotype, and its people.
    pub counts: Vec<(String, u64)>,
    /// People without a call.
    pub missing: u64,
}

impl LocusCounts {
    /// The alleles and the counts, if every phenotype is a genotype.
    pub fn genotypes(&self) -> Result<(Vec<String>, Counts)> {
        let codominance = Dominance::default();
        let found = Phenotypes::new(&self.counts, &codominance, None)?;
        let names: Vec<_> = self.counts.iter().map(|(name, _)| &**name).collect();
        let are_genotypes = codominance.alleles_in(&names).values().all(|shown| shown.len() == 2);
        match found.genotypes() {
            Some(counts) if are_genotypes && found.alleles().len() > 1 => {
                Ok((found.alleles().into(), counts))
            }
            _ => Err(Error::new(
                "head each column with a genotype such as AB or 12/14; for phenotypes use pop freq",
            )),
        }
    }
}

/// Small enough that no sum overflows.
fn count(text: &str) -> Option<u64> {
    parse_count(text).filter(|&count| count <= u32::MAX.into())
}

/// The point of `1.787` may mark thousands, so a column of such numbers is not passed over.
fn may_be_count(text: &str) -> bool {
    let is_grouped = !text.starts_with('0') && text.split('.').skip(1).all(|group| group.len() == 3);
    count(text).is_some() || (is_grouped && count(&text.replace('.', "")).is_some())
}

fn people(table: &Table, row: &Row, column: usize) -> Result<u64> {
    count(row.cell(column)).ok_or_else(|| {
        let (heading, text) = (table.header.name(column), excerpt(row.cell(column).as_bytes()));
        row.error(format_args!(
            "column {heading} holds '{text}', which is no count of people; mend it, or name the columns of counts in `columns`"
        ))
    })
}

/// Whether a name counts people without a call. `NA` is a genotype if `NN` and `AA` are among the `names`.
fn is_uncalled(name: &str, names: &[&str]) -> bool {
    let has_homozygote = |a: char| names.iter().any(|other| other.chars().filter(|&c| c != '/').eq([a, a]));
    is_among(name, "./. .|. missing unknown")
        || (is_among(name, "na n/a nc") && !name.chars().filter(|&c| c != '/').all(has_homozygote))
}

fn is_derived(heading: &str) -> bool {
    ["percent", "%", "expect", "freq", "proportion", "share"]
        .iter()
        .any(|word| heading.to_lowercase().contains(word))
}

/// A table with a phenotype in each column.
struct Wide<'a> {
    table: &'a Table,
    dominance: &'a Dominance,
    /// Without the `.1` that pandas and R add to a repeated one, and with the blood group `0` as `O`.
    headings: Vec<&'a str>,
}

impl<'a> Wide<'a> {
    fn new(table: &'a Table, dominance: &'a Dominance) -> Self {
        let names = &table.header.names;
        let plain = |heading: &'a String| {
            let stem = heading
                .trim_end_matches(char::is_numeric)
                .strip_suffix('.')
                .map(|stem| stem.trim_end_matches('.'));
            let repeated = stem.filter(|&stem| {
                stem.starts_with(char::is_alphabetic) && names.iter().any(|other| other == stem)
            });
            dominance.spelling(repeated.unwrap_or(heading))
        };
        Self { table, dominance, headings: names.iter().map(plain).collect() }
    }

    fn columns(&self, keep: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.headings.len()).filter(|&column| keep(column)).collect()
    }

    fn names(&self, columns: &[usize]) -> Vec<&'a str> {
        columns.iter().map(|&column| self.headings[column]).collect()
    }

    fn is_whole(&self, column: usize) -> bool {
        self.table.rows.iter().all(|row| count(row.cell(column)).is_some())
    }

    /// Whether a column holds frequencies, as `pA` does, or letters, as PLINK's `A1` does.
    fn is_annotation(&self, column: usize) -> bool {
        let cells = || self.table.rows.iter().map(|row| row.cell(column));
        let numbers = || cells().filter_map(parse_number).filter(|x| x.is_finite());
        let has_one_letter = self.headings[column].matches(char::is_alphabetic).count() == 1;
        (numbers().any(|x| x.fract() != 0.0) && numbers().all(|x| x <= 1.0))
            || (has_one_letter
                && cells().all(|cell| !["", "NA"].contains(&cell) && cell.chars().all(char::is_alphabetic)))
    }

    /// `N` is a total, unless it is a declared allele, or there is a heading such as `MN` and no `NN`.
    fn is_total(&self, column: usize) -> bool {
        let heading = self.headings[column];
        let has = |test: &dyn Fn(&str) -> bool| {
            self.headings
                .iter()
                .any(|other| !is_uncalled(other, &self.headings) && test(&other.replace('/', "")))
        };
        let is_allele = || {
            let mut declared = self.dominance.recessive.iter().chain(self.dominance.series.iter().flatten());
            (declared.any(|name| name.eq_ignore_ascii_case(heading))
                || has(&|other| other.len() == 2 && other.contains(heading)))
                && !has(&|other| other == heading.repeat(2))
        };
        is_summary(heading) || (is_among(heading, "n") && !is_allele())
    }

    /// The columns that are headed by phenotypes.
    fn phenotypes(&self) -> Result<Vec<usize>> {
        let mut found = self.columns(|column| {
            let heading = self.headings[column];
            let is_other = is_among(heading, "id no nr") || is_uncalled(heading, &self.headings);
            !is_other && !self.is_total(column) && !self.is_annotation(column)
        });
        let shown = self.dominance.alleles_in(&self.names(&found));
        for column in found.extract_if(.., |column| !shown.contains_key(self.headings[*column])) {
            let heading = self.headings[column];
            if heading.len() == 2 && heading.chars().all(char::is_alphabetic) && self.is_whole(column) {
                return Err(self.table.header.error(format_args!(
                    "the alleles of column {heading} are in no other heading; spell them alike, or name the columns of counts in `columns`"
                )));
            }
        }
        // Of two columns N, one may be the sum of all the others.
        let is_sum = |&column: &usize| {
            let all = |row: &Row| found.iter().map(|&other| count(row.cell(other))).sum::<Option<u64>>();
            self.table.rows.iter().all(|row| all(row) == count(row.cell(column)).map(|total| 2 * total))
        };
        let twins = self.columns(|column| self.headings[column] == "N" && found.contains(&column));
        let total = twins.iter().copied().find(|column| twins.len() == 2 && is_sum(column));
        found.retain(|&column| Some(column) != total);
        Ok(found)
    }

    /// A heading stands for all the columns that have it.
    fn chosen(&self, names: &[String]) -> Result<Vec<usize>> {
        let mut chosen = Vec::new();
        for name in names {
            let headed = self.columns(|column| self.headings[column] == self.dominance.spelling(name));
            chosen.extend(if headed.is_empty() { vec![self.table.header.column(name)?] } else { headed });
        }
        Ok(self.columns(|column| chosen.contains(&column)))
    }

    fn repeated(&self, columns: &[usize]) -> Option<&'a str> {
        let names = self.names(columns);
        (0..names.len()).find(|&i| !names[i].is_empty() && names[..i].contains(&names[i])).map(|i| names[i])
    }

    /// The columns of counts, in the blocks that the row above names if a heading comes twice.
    fn blocks(&self, used: &[usize]) -> Result<Vec<(Option<&'a str>, Vec<usize>)>> {
        let header = &self.table.header;
        let Some(repeated) = self.repeated(used) else { return Ok(vec![(None, used.to_vec())]) };
        if let Some(label) = self.repeated(&self.columns(|column| {
            !used.contains(&column) && !self.is_whole(column) && !self.is_annotation(column)
        })) {
            return Err(header.error(format_args!(
                "'{}' heads two columns, as if tables stood side by side; put one below the other",
                excerpt(label.as_bytes())
            )));
        }
        // The blocks have the same headings, and each has one name somewhere above it.
        let width =
            (1..used.len()).find(|&i| self.headings[used[i]] == self.headings[used[0]]).unwrap_or(used.len());
        let (mut blocks, mut start) = (Vec::new(), 0);
        for columns in used.chunks(width) {
            let end = columns[columns.len() - 1] + 1;
            let above = header
                .titles
                .last()
                .and_then(|row| (start..end).rev().map(|at| row.cell(at)).find(|name| !name.is_empty()));
            let is_alike =
                self.names(columns) == self.names(&used[..width]) && self.repeated(columns).is_none();
            let Some(name) =
                above.filter(|&name| is_alike && blocks.iter().all(|(other, _)| *other != Some(name)))
            else {
                return Err(header.error(format_args!(
                    "{repeated} heads several columns; name each block in a row above, or give `columns` with \
                     the headings to add them up, or with numbers to choose among them"
                )));
            };
            if is_derived(name) {
                return Err(header.error(format_args!(
                    "the columns under '{}' are no counts; choose the others by their numbers in `columns`",
                    excerpt(name.as_bytes())
                )));
            }
            blocks.push((Some(name), columns.to_vec()));
            start = end;
        }
        Ok(blocks)
    }

    fn read(&self, used: &[usize], columns: &Columns) -> Result<CountTable> {
        let (table, is_declared) = (self.table, !columns.data.is_empty());
        let blocks = if is_declared { vec![(None, used.to_vec())] } else { self.blocks(used)? };
        let uncalled =
            self.columns(|column| !is_declared && is_uncalled(self.headings[column], &self.headings));
        let others = self.columns(|column| {
            !used.contains(&column)
                && !uncalled.contains(&column)
                && !self.is_total(column)
                && self.headings[column] != "N"
        });
        let label = columns
            .id
            .as_ref()
            .map(|name| table.header.column(name))
            .transpose()?
            .or(others.first().copied());
        let unused = self.columns(|column| {
            !is_declared && others.contains(&column) && Some(column) != label && self.is_whole(column)
        });
        let mut counted = Vec::new();
        for (row, number) in table.rows.iter().zip(1..) {
            for (block, (group, columns)) in blocks.iter().enumerate() {
                let named =
                    |&column: &usize| Ok((self.headings[column].to_owned(), people(table, row, column)?));
                let is_in_block = |&&column: &&usize| {
                    blocks.iter().rposition(|other| other.1[0] < column).unwrap_or(0) == block
                };
                counted.push(LocusCounts {
                    name: label.map_or(number.to_string(), |column| row.cell(column).into()),
                    group: group.map(Into::into),
                    line: row.line,
                    counts: columns.iter().map(named).collect::<Result<_>>()?,
                    missing: uncalled
                        .iter()
                        .filter(is_in_block)
                        .filter_map(|&column| count(row.cell(column)))
                        .sum(),
                });
            }
        }
        let [unused_columns, uncalled_columns] =
            [unused, uncalled].map(|columns| self.names(&columns).into_iter().map(Into::into).collect());
        Ok(CountTable { loci: counted, unused_columns, uncalled_columns, ..CountTable::default() })
    }
}

/// A table with its phenotypes in one column, and a column of counts for each population. With a
/// column of ids, the rows of each id form a locus, and the columns are its groups.
fn upright(
    table: &Table,
    phenotypes: usize,
    columns: &Columns,
    dominance: &Dominance,
) -> Result<Vec<LocusCounts>> {
    let header = &table.header;
    let id = columns.id.as_ref().map(|name| header.column(name)).transpose()?;
    let mut used: Vec<usize> = columns.data.iter().map(|name| header.column(name)).collect::<Result<_>>()?;
    if used.is_empty() {
        let is_counted = |&column: &usize| {
            let heading = &header.names[column];
            let is_other = heading.is_empty()
                || is_among(heading, "id no nr")
                || (header.names.len() > 2 && (is_summary(heading) || is_derived(heading)));
            column != phenotypes
                && Some(column) != id
                && !is_other
                && table.rows.iter().any(|row| may_be_count(row.cell(column)))
        };
        used.extend((0..header.names.len()).filter(is_counted));
    }
    let mut rows: Vec<&Row> = table.rows.iter().collect();
    let id_of = |row: &Row| id.map(|id| row.cell(id).to_owned());
    rows.sort_by_cached_key(|row| id_of(row));
    let mut loci: Vec<&[&Row]> = rows.chunk_by(|one, other| id_of(one) == id_of(other)).collect();
    loci.sort_by_key(|rows| rows[0].line);
    let mut counted = Vec::new();
    for rows in loci {
        let names: Vec<&str> = rows.iter().map(|row| dominance.spelling(row.cell(phenotypes))).collect();
        if let Some(again) = (0..rows.len()).find(|&i| names[..i].contains(&names[i])) {
            return Err(rows[again].error(format_args!(
                "'{}' has an earlier row too; if a column tells loci or populations apart, give it as `id_column`; \
                 a table of people needs two columns a locus",
                excerpt(names[again].as_bytes())
            )));
        }
        for &column in &used {
            let named = |(row, &name): (&&Row, &&str)| Ok((name.to_owned(), people(table, row, column)?));
            let mut counts: Vec<(String, u64)> = rows.iter().zip(&names).map(named).collect::<Result<_>>()?;
            let missing =
                counts.extract_if(.., |count| is_uncalled(&count.0, &names)).map(|count| count.1).sum();
            let heading = header.names[column].clone();
            let (name, group) = match id_of(rows[0]) {
                Some(id) => (id, (used.len() > 1).then_some(heading)),
                None => (heading, None),
            };
            counted.push(LocusCounts { name, group, line: rows[0].line, counts, missing });
        }
    }
    Ok(counted)
}

impl Table {
    /// Reads the columns that are declared, or else all whose headings are phenotypes.
    pub fn counts(self, columns: &Columns, dominance: &Dominance) -> Result<CountTable> {
        let wide = Wide::new(&self, dominance);
        // Beside the headings AA, AB and BB, a column `phenotype` names cases and controls.
        let has_genotype =
            |names: &[&str]| dominance.alleles_in(names).values().any(|alleles| alleles.len() == 2);
        let is_upright = |&column: &usize| {
            let cells: Vec<&str> = self.rows.iter().map(|row| row.cell(column)).collect();
            has_genotype(&cells) || !has_genotype(&wide.headings)
        };
        let found = if let Some(phenotypes) = self.header.positions(Self::PHENOTYPE_HEADINGS).find(is_upright)
        {
            CountTable { loci: upright(&self, phenotypes, columns, dominance)?, ..CountTable::default() }
        } else {
            let used = if columns.data.is_empty() { wide.phenotypes()? } else { wide.chosen(&columns.data)? };
            if used.len() > 1 { wide.read(&used, columns)? } else { CountTable::default() }
        };
        if found.loci.is_empty() {
            return Err(self.header.error(
                "found neither counts under headings such as AA, AB and BB, nor loci under pairs such as DRB.a1 and DRB.a2",
            ));
        }
        Ok(CountTable { name: self.name, warnings: self.warnings, ..found })
    }
}
