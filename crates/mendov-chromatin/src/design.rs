//! ChromHMM's cell-mark table: which files hold which mark of which cell type.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use mendov_io::table::{Missing, Reader, Role, Row, is_among};
use mendov_io::{Error, Input, Result, excerpt};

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
        input.check_format(&[], &format!("a design, with {NEEDED}"))?;
        let mut table = Reader::open(input)?;
        let layout = Layout::find(&mut table, folder)?;
        let (mut design, mut cells, mut marks) =
            (Self::default(), Spellings::of("cell type"), Spellings::of("mark"));
        while let Some(row) = table.next_row()? {
            let [cell, mark, file, control] = layout.cells(row)?;
            if [cell, mark].iter().any(|name| name.contains(char::is_control)) {
                return Err(row.error("a name has a tab, a line break or the like; remove it"));
            }
            cells.check(cell, row)?;
            marks.check(mark, row)?;
            let existing = |name: &str| {
                let path = folder.join(name);
                let missing =
                    |cause| row.locate(Error::io(&format!("cannot open {}", path.display()), &cause));
                path.metadata().map_err(missing)?;
                Ok::<_, Error>(path)
            };
            let experiment = design.0.entry(cell.into()).or_default().entry(mark.into()).or_default();
            experiment.files.insert(existing(file)?);
            if !Missing::Usual.matches(control) {
                experiment.controls.insert(existing(control)?);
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

/// The names in one column. Two that differ only in case would pass for two cell types or marks.
struct Spellings {
    kind: &'static str,
    /// By their lower case.
    first: BTreeMap<String, String>,
}

impl Spellings {
    fn of(kind: &'static str) -> Self {
        Self { kind, first: BTreeMap::new() }
    }

    fn check(&mut self, name: &str, row: &Row) -> Result<()> {
        let first = self.first.entry(name.to_lowercase()).or_insert_with(|| name.to_owned());
        if first == name {
            return Ok(());
        }
        let [name, first] = [name, first].map(|name| excerpt(name.as_bytes()));
        Err(row.error(format_args!("the {} '{name}' is '{first}' above; spell them alike", self.kind)))
    }
}

/// The headings of the cell type, the mark, the file and the control.
const HEADINGS: [&str; 4] = [
    "cell celltype cell_type cell_line sample",
    "mark target assay antibody",
    "file path filename",
    "control input control_file",
];

/// The columns that hold those, among the table's `width`.
struct Layout {
    columns: [Option<usize>; 4],
    width: usize,
}

impl Layout {
    /// Passes any titles and header. Without a header, the columns are in ChromHMM's order.
    fn find(table: &mut Reader, folder: &Path) -> Result<Self> {
        let names_file = |cell: &str| folder.join(cell).is_file();
        let role = |row: &Row| {
            if HEADINGS[..3].iter().all(|words| row.cells().any(|cell| is_among(cell, words))) {
                Role::Header
            } else {
                Role::data_if(row.len() >= 3 && (row.cell(2).contains('.') || names_file(row.cell(2))))
            }
        };
        let header = table.find_header(role)?.unwrap_or_default();
        // A damaged first row must not pass for a title or a header.
        let is_damaged = |title: &&Row| title.cells().flat_map(str::split_whitespace).any(names_file);
        if let Some(title) = header.titles.iter().find(is_damaged) {
            return Err(misshapen(title));
        } else if header.names.is_empty() {
            return Ok(Self { columns: [0, 1, 2, 3].map(Some), width: 4 });
        }
        let columns = HEADINGS.map(|words| header.positions(words).next());
        let width = header.names.len();
        // A further column under another heading could be the controls.
        if columns[..3].contains(&None) || (columns[3].is_none() && width > 3) {
            return Err(header.error(
                "this row names no file; if it is a header, head the columns cell, mark, file and control",
            ));
        }
        Ok(Self { columns, width })
    }

    fn cells<'a>(&self, row: &'a Row) -> Result<[&'a str; 4]> {
        let cells = self.columns.map(|column| column.map_or("", |column| row.cell(column)));
        if row.len() > self.width || cells[..3].contains(&"") { Err(misshapen(row)) } else { Ok(cells) }
    }
}

fn misshapen(row: &Row) -> Error {
    let count = row.filled_cells().count();
    row.error(format_args!(
        "this row fills {count} cell{}; this needs {NEEDED}",
        if count == 1 { "" } else { "s" }
    ))
}
