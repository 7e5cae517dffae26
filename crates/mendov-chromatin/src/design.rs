//! ChromHMM's cell-mark table: which files hold which mark of which cell type.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use mendov_io::table::{Reader, Role, Row, is_among};
use mendov_io::{Error, Input, Result};

const NEEDED: &str = "a cell type, a mark, a file and perhaps a control file on each line";

/// The files of one mark in one cell type. Their reads are pooled.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Experiment {
    /// Reads, peaks or tracks.
    pub files: BTreeSet<PathBuf>,
    /// Those of its control, if it has one.
    pub controls: BTreeSet<PathBuf>,
}

/// The experiments, by cell type and then by mark.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Design(pub BTreeMap<String, BTreeMap<String, Experiment>>);

impl Design {
    /// Reads the table, whose paths start from `folder`, and checks that its files exist.
    pub fn read(mut input: Input, folder: &Path) -> Result<Self> {
        input.check_format(&[], &format!("a folder of binarised files, or a table with {NEEDED}"))?;
        let mut table = Reader::open(input)?;
        let role = |row: &Row| {
            if row.len() >= 3 && is_among(row.cell(1), "mark marks target assay antibody") {
                Role::Header
            } else {
                Role::data_if(
                    (3..=4).contains(&row.len())
                        && (row.cell(2).contains('.') || folder.join(row.cell(2)).is_file()),
                )
            }
        };
        let header = table.find_header(role)?.unwrap_or_default();
        // A damaged first row must not pass for a title or a header.
        let names_file = |cell: &str| folder.join(cell).is_file();
        if let Some(title) =
            header.titles.iter().find(|title| title.cells().flat_map(str::split_whitespace).any(names_file))
        {
            return Err(misshapen(title));
        } else if header.names.get(1).is_some_and(|name| !is_among(name, "mark marks target assay antibody"))
        {
            return Err(header.error(format_args!("this row names no file; this needs {NEEDED}")));
        }

        let mut design = Self::default();
        while let Some(row) = table.next_row()? {
            if !(3..=4).contains(&row.len()) || (0..3).any(|column| row.cell(column).is_empty()) {
                return Err(misshapen(row));
            }
            let file = |column: usize| {
                let path = folder.join(row.cell(column));
                let missing =
                    |cause| row.locate(Error::io(&format!("cannot open {}", path.display()), &cause));
                path.metadata().map_err(missing)?;
                Ok::<_, Error>(path)
            };
            let experiment =
                design.0.entry(row.cell(0).into()).or_default().entry(row.cell(1).into()).or_default();
            experiment.files.insert(file(2)?);
            if !mendov_io::table::Missing::Usual.matches(row.cell(3)) {
                experiment.controls.insert(file(3)?);
            }
            if row.cells().take(2).any(|name| name.contains(char::is_control)) {
                return Err(row.error("a name has a tab or a line break; remove it"));
            }
        }
        if design.0.is_empty() {
            return Err(table.error(format_args!("the table is empty; this needs {NEEDED}")));
        }
        Ok(design)
    }

    /// The marks of any cell type, sorted by character code.
    pub fn marks(&self) -> Vec<String> {
        let marks: BTreeSet<&String> = self.0.values().flat_map(BTreeMap::keys).collect();
        marks.into_iter().cloned().collect()
    }

    /// One cell type, `genome`, with a mark `CELL_MARK` for each experiment.
    pub fn stacked(self) -> Result<Self> {
        let mut marks = BTreeMap::new();
        for (cell, experiments) in self.0 {
            for (mark, experiment) in experiments {
                if marks.insert(format!("{cell}_{mark}"), experiment).is_some() {
                    return Err(Error::new(format_args!(
                        "two stacked marks would be '{cell}_{mark}'; rename one"
                    )));
                }
            }
        }
        Ok(Self([("genome".to_owned(), marks)].into()))
    }
}

fn misshapen(row: &Row) -> Error {
    let count = row.filled_cells().count();
    row.error(format_args!(
        "this row has {count} cell{}; this needs {NEEDED}",
        if count == 1 { "" } else { "s" }
    ))
}
