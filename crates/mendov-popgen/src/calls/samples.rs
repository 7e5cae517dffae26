//! The table of samples and the list of those to keep, matched to the people of a genotype file.

use mendov_io::table::{Header, Missing, Reader, Role, Row, as_code, is_among};
use mendov_io::{Error, Input, Result, excerpt};

use super::{Sample, Sex};

/// The headings of each kind of column, the likeliest first.
const ID: &str = "iid sample sample_id sampleid sample_name individual_id individual id name";
const SEX: &str = "sex gender";
const FATHER: &str = "father father_id fatherid paternal_id paternalid pat sire sire_id";
const MOTHER: &str = "mother mother_id motherid maternal_id maternalid mat dam dam_id";

/// What a list or a table says of the people of a genotype file.
#[derive(Clone, Debug)]
pub struct Matched<T> {
    /// One for each sample.
    pub samples: Vec<T>,
    /// The ids that no sample has.
    pub unmatched: Vec<String>,
    /// What the user should know of how it was read.
    pub warnings: Vec<String>,
}

/// Finds people by id, or by family and id.
pub struct Index<'a>(Vec<(&'a str, &'a str, usize)>);

impl<'a> Index<'a> {
    /// Sorts the ids.
    pub fn new(samples: &'a [Sample]) -> Self {
        let mut ids: Vec<_> =
            samples.iter().enumerate().map(|(i, sample)| (&*sample.id, &*sample.family, i)).collect();
        ids.sort_unstable();
        Self(ids)
    }

    fn find(&self, family: Option<&str>, id: &str) -> Result<Option<usize>> {
        let same =
            self.0[self.0.partition_point(|entry| entry.0 < id)..].iter().take_while(|entry| entry.0 == id);
        let mut found =
            same.filter(|entry| entry.1.is_empty() || family.is_none_or(|family| family == entry.1));
        match (found.next(), found.next()) {
            (first, None) => Ok(first.map(|entry| entry.2)),
            _ => Err(Error::new(format_args!(
                "several samples have the id '{}'; rename them, or give the family in a column fid before it",
                excerpt(id.as_bytes())
            ))),
        }
    }

    fn has(&self, id: &str) -> bool {
        !matches!(self.find(None, id), Ok(None))
    }

    /// The first column of a row that holds somebody's id.
    fn column_in(&self, row: &Row) -> Option<usize> {
        row.cells().position(|cell| self.has(cell))
    }

    /// Whether each sample is in a file that lists ids, or families and ids.
    pub fn read_list(&self, input: Input) -> Result<Matched<bool>> {
        let (mut reader, mut rows, mut hashed) = (Reader::open(input)?, Vec::new(), Vec::new());
        loop {
            let row: Option<Vec<String>> =
                reader.next_row()?.map(|row| row.cells().map(str::to_owned).collect());
            hashed.extend(reader.comments().map(|text| format!("#{text}")).filter(|id| self.has(id)));
            let Some(row) = row else { break };
            rows.push(row);
        }
        // Two cells are a family and an id, unless they are all there is and the samples have no families.
        let is_lone = rows.len() == 1 && self.0.iter().all(|entry| entry.1.is_empty());
        let is_list = |row: &mut Vec<String>| (row.len() > 2 || is_lone) && row.iter().all(|id| self.has(id));
        let ids: Vec<String> = rows.extract_if(.., is_list).flatten().chain(hashed).collect();
        self.mark(rows.iter().map(Vec::as_slice).chain(ids.chunks(1)))
    }

    /// Whether each sample has one of these ids.
    pub fn among(&self, ids: &[String]) -> Result<Matched<bool>> {
        self.mark(ids.chunks(1))
    }

    /// Each row starts with an id, or with a family and an id.
    fn mark<'r>(&self, rows: impl Iterator<Item = &'r [String]>) -> Result<Matched<bool>> {
        let (mut samples, mut unmatched) = (vec![false; self.0.len()], Vec::new());
        for cells in rows {
            let first = &*cells[0];
            let with_family = cells.get(1).map(|id| self.find(Some(first), id)).transpose()?.flatten();
            match with_family.map_or_else(|| self.find(None, first), |found| Ok(Some(found)))? {
                Some(sample) => samples[sample] = true,
                None if is_among(first, ID) || is_among(first, "fid") => {}
                None => unmatched.push(first.into()),
            }
        }
        Ok(Matched { samples, unmatched, warnings: Vec::new() })
    }
}

/// What the sample table says of one person.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// The sex.
    pub sex: Sex,
    /// Whether a father or a mother is named.
    pub has_parent: bool,
    /// Empty for none.
    pub group: String,
}

/// What is declared of a sample table.
pub struct SampleTable<'a> {
    /// The column of ids.
    pub id: Option<&'a str>,
    /// The column of groups.
    pub by: Option<&'a str>,
    /// What stands for no value.
    pub missing: &'a Missing,
}

/// Spaces and hyphens in a heading count as underscores.
fn is_headed(cell: &str, words: &str) -> bool {
    is_among(&cell.replace('-', "_"), words)
}

/// The column with the first of some headings.
fn column(header: &Header, words: &str) -> Result<Option<usize>> {
    let heading = words.split(' ').find_map(|word| header.names.iter().find(|name| is_headed(name, word)));
    heading.map(|name| header.column(name)).transpose()
}

impl SampleTable<'_> {
    /// The header has no names if there is none, as in a population map of Stacks.
    fn header(&self, reader: &mut Reader, index: &Index<'_>) -> Result<Header> {
        let is_declared =
            |cell: &str| [self.id, self.by].into_iter().flatten().any(|name| name.eq_ignore_ascii_case(cell));
        let is_heading = |cell: &str| {
            [ID, SEX, FATHER, MOTHER].iter().any(|words| is_headed(cell, words))
                || (is_declared(cell) && cell.parse::<usize>().is_err())
        };
        let spans_table = reader.spans_table();
        let is_header = |row: &Row| row.cells().any(is_heading);
        // A title's words may be headings too, so the last such row above the samples is taken.
        let top =
            reader.upcoming().filter(|row| spans_table(row)).take_while(|row| index.column_in(row).is_none());
        let line = top.filter(|row| is_header(row)).last().map(|row| row.line);
        let is_first = |row: &Row| Some(row.line) == line;
        // Without one, the header may be a comment, as PLINK 2 writes it.
        let role = |row: &Row| {
            if line.is_some() { Role::header_if(is_first(row)) } else { Role::data_if(spans_table(row)) }
        };
        Ok(reader.find_header(role)?.unwrap_or_default())
    }

    /// The entry of each sample that has one.
    pub fn read(&self, input: Input, index: &Index<'_>) -> Result<Matched<Option<Entry>>> {
        let mut reader = Reader::open(input)?;
        let header = self.header(&mut reader, index)?;
        if header.names.is_empty() && self.by.is_none_or(|by| by.parse::<usize>().is_err()) {
            let first = reader.upcoming().next().map_or(Vec::new(), |row| row.cells().collect());
            let wanted =
                self.by.map_or("sex or parents".into(), |by| format!("'{}'", excerpt(by.as_bytes())));
            return Err(reader.error(format_args!(
                "no column is named {wanted}, since the table starts with: {}; add a header such as 'sample sex population', \
                 or give `by` the number of a column",
                excerpt(first.join(", ").as_bytes())
            )));
        }
        reader.allow_hashed_names();
        let mut rows = Vec::new();
        while let Some(row) = reader.next_row()? {
            rows.push(row.clone());
        }
        let declared = |name: Option<&str>| name.map(|name| header.column(name)).transpose();
        let id = declared(self.id)?
            .or(column(&header, ID)?)
            .or_else(|| rows.iter().find_map(|row| index.column_in(row)))
            .unwrap_or(0);
        let (family, sex, by) = (column(&header, "fid")?, column(&header, SEX)?, declared(self.by)?);
        let parents = [column(&header, FATHER)?, column(&header, MOTHER)?];
        let (mut entries, mut unmatched) = (vec![None; index.0.len()], Vec::new());
        for row in &rows {
            let cell = |column: Option<usize>| {
                column.map(|column| row.cell(column)).filter(|cell| !self.is_missing(cell)).unwrap_or("")
            };
            let sex = Sex::parse(cell(sex)).ok_or_else(|| {
                row.error(format_args!(
                    "the sex '{}' is not male, female, M, F, 1, 2 or 0 for unknown",
                    excerpt(cell(sex).as_bytes())
                ))
            })?;
            let has_parent = parents.map(cell).into_iter().any(Sample::names_parent);
            let entry = Entry { sex, has_parent, group: as_code(cell(by)).to_owned() };
            let found = index.find(family.map(|family| row.cell(family)), row.cell(id));
            match found.map_err(|error| error.in_file(reader.name()).at_line(row.line))? {
                Some(sample) if *entries[sample].get_or_insert_with(|| entry.clone()) != entry => {
                    let id = excerpt(row.cell(id).as_bytes());
                    return Err(row.error(format_args!(
                        "an earlier row says something else of '{id}'; keep one of them"
                    )));
                }
                Some(_) => {}
                None => unmatched.push(row.cell(id).into()),
            }
        }
        Ok(Matched { samples: entries, unmatched, warnings: reader.take_warnings() })
    }

    fn is_missing(&self, cell: &str) -> bool {
        self.missing.matches(cell)
            || (*self.missing == Missing::Usual && [".", "-", "?", "-9"].contains(&as_code(cell)))
    }
}
