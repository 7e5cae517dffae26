//! Where the marks come from: binarised files, or a design that is binarised on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use mendov_chromatin::{Assembly, Dataset, Design, Epigenomes, MarkFile, Values, listed};
use mendov_io::{Error, Meter, Origin, Result, excerpt};

use super::{bin_width, binarize};
use crate::options::Options;
use crate::verbs::Report;

/// Which part of the data to use, and in what form.
#[derive(Clone, Debug, PartialEq, Options)]
pub struct Selection {
    /// The width of a bin, in bases
    #[option(default = 200, range = 1..=1e9)]
    pub bin: usize,
    /// Use each bin's count of reads in place of a call; such files are named CELL_CHROM_signal.txt
    pub counts: bool,
    /// Only these cell types
    pub cells: Vec<String>,
    /// Only these marks, in this order
    pub marks: Vec<String>,
}

/// Binarised files, or a design.
#[derive(Clone, Debug, Options)]
pub struct Data {
    /// A folder of binarised files, or such files; or a design, as the verb binarize takes
    #[option(positional, repeated)]
    pub data: Vec<Origin>,
    /// The length of each chromosome; a design needs it
    #[option(value = "FILE")]
    pub sizes: Option<Origin>,
    /// What to take.
    #[option(flatten)]
    pub selection: Selection,
    /// For a design.
    #[option(flatten)]
    pub binarizing: binarize::Options,
    /// Shows how far the reading has come.
    #[option(hidden)]
    pub meter: Meter,
}

/// What one process must be given as [`Data`] to hold one cell type.
#[derive(Clone, Debug, PartialEq)]
pub struct Share {
    /// The cell type.
    pub cell: String,
    /// Its files, or the design.
    pub data: Vec<PathBuf>,
    /// Those of all cell types, in order.
    pub marks: Vec<String>,
}

enum Found {
    Files(Vec<MarkFile>),
    Design(Design),
}

/// Fails unless all the `wanted` of an option are `known`, and none comes twice.
fn check_names(option: &'static str, wanted: &[String], known: &BTreeSet<&String>) -> Result<()> {
    let mut seen = BTreeSet::new();
    for name in wanted {
        let shown = excerpt(name.as_bytes());
        if !known.contains(name) {
            return Err(Error::of_option(option, format_args!("'{shown}' is not among {}", listed(known))));
        } else if !seen.insert(name) {
            return Err(Error::of_option(option, format_args!("'{shown}' is named twice")));
        }
    }
    Ok(())
}

impl Selection {
    pub(super) fn values(&self) -> Values {
        if self.counts { Values::Counts } else { Values::Calls }
    }

    fn has_cell(&self, cell: &String) -> bool {
        self.cells.is_empty() || self.cells.contains(cell)
    }

    /// The chosen cell types, and the chosen marks or else those of the whole design.
    pub(super) fn of_design(&self, design: Design, is_stacked: bool) -> Result<(Design, Vec<String>)> {
        let mut design = if is_stacked { design.stacked()? } else { design };
        let marks = design.marks();
        check_names("cells", &self.cells, &design.0.keys().collect())?;
        check_names("marks", &self.marks, &marks.iter().collect())?;
        design.0.retain(|cell, _| self.has_cell(cell));
        Ok((design, if self.marks.is_empty() { marks } else { self.marks.clone() }))
    }

    /// The chosen cell types' files, and the chosen marks or else those of the first file.
    fn of_files(&self, mut files: Vec<MarkFile>) -> Result<(Vec<MarkFile>, Vec<String>)> {
        check_names("cells", &self.cells, &files.iter().map(|file| &file.cell).collect())?;
        check_names("marks", &self.marks, &files.iter().flat_map(|file| &file.marks).collect())?;
        files.retain(|file| self.has_cell(&file.cell));
        let marks = if self.marks.is_empty() { files[0].marks.clone() } else { self.marks.clone() };
        Ok((files, marks))
    }
}

/// The files in a folder that are not hidden, sorted by name.
pub(crate) fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let list =
        || std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>();
    let mut paths = list().map_err(|cause| Error::io("cannot list", &cause).in_file(folder.display()))?;
    paths.retain(|path| !path.is_dir() && !file_name(path).starts_with('.'));
    paths.sort();
    Ok(paths)
}

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Reads a design, whose paths start from its own folder.
pub(crate) fn read_design(origin: &Origin) -> Result<Design> {
    Design::read(origin.open()?, origin.path().and_then(Path::parent).unwrap_or(Path::new("")))
}

impl Data {
    /// The sizes, if they were given.
    pub fn read_sizes(&self) -> Result<Option<Assembly>> {
        self.sizes.as_ref().map(|sizes| Assembly::read(sizes.open()?)).transpose()
    }

    fn find(&self, values: Values) -> Result<Found> {
        self.check()?;
        let has_tag = |path: &Path, values: Values| file_name(path).contains(values.tag());
        let other = if values == Values::Calls { Values::Counts } else { Values::Calls };
        let is_binarized = |path: &Path| path.is_dir() || has_tag(path, values) || has_tag(path, other);
        match &self.data[..] {
            [] => {
                return Err(Error::usage("no data was given; name a folder of binarised files, or a design"));
            }
            [origin] if !origin.path().is_some_and(is_binarized) => {
                return read_design(origin).map(Found::Design);
            }
            _ if self.binarizing != binarize::Options::default() => {
                return Err(Error::usage(
                    "these files are binarised already; options such as `stacked` and `threshold` need a design",
                ));
            }
            _ => {}
        }
        let mut files = Vec::new();
        for origin in &self.data {
            let path = origin.path().ok_or_else(|| Error::usage("give one design, or else paths"))?;
            let all = if path.is_dir() { files_in(path)? } else { vec![path.to_owned()] };
            if !all.iter().any(|path| has_tag(path, values)) {
                let advice = match values {
                    _ if !all.iter().any(|path| has_tag(path, other)) => {
                        "`mendov chromatin binarize` writes such files"
                    }
                    Values::Calls => "counts need `counts`, or a model that was learned with it",
                    Values::Counts => "calls need no `counts`, and a model that was learned without it",
                };
                let problem = format!("no file here has {} in its name; {advice}", values.tag());
                return Err(Error::new(problem).in_file(path.display()));
            }
            for path in all.into_iter().filter(|path| has_tag(path, values)) {
                files.push(MarkFile::open(path.into())?);
            }
        }
        Ok(Found::Files(files))
    }

    /// Without `marks`, all files must have the same ones.
    fn checked_files(&self, files: Vec<MarkFile>) -> Result<(Vec<MarkFile>, Vec<String>)> {
        let (files, marks) = self.selection.of_files(files)?;
        let differs = |file: &&MarkFile| BTreeSet::from_iter(&file.marks) != BTreeSet::from_iter(&marks);
        if let Some(file) = files.iter().find(differs).filter(|_| self.selection.marks.is_empty()) {
            let (own, first) = (listed(&file.marks), files[0].origin.name());
            let problem = format!(
                "its marks are {own}, and those of {first} are {}; choose shared ones with `marks`",
                listed(&marks)
            );
            return Err(Error::new(problem).in_file(file.origin.name()).at_line(2));
        }
        Ok((files, marks))
    }

    fn read_files(&self, files: &[MarkFile], marks: &[String], values: Values) -> Result<Epigenomes> {
        let epigenomes = Epigenomes::read(files, marks, values, &self.meter)?;
        bin_width::check(files, epigenomes.outline(), self.selection.bin)?;
        Ok(epigenomes)
    }

    fn binarize(
        &self,
        design: &Design,
        marks: &[String],
        sizes: Option<&Assembly>,
        values: Values,
    ) -> Result<Epigenomes> {
        let sizes = sizes.ok_or_else(|| Error::usage("a design needs `sizes`"))?;
        Epigenomes::binarize(
            design,
            marks,
            sizes,
            &self.binarizing.binarizer(self.selection.bin, values),
            &self.meter,
        )
    }

    /// Reads it all. A design needs the `sizes`.
    pub fn read(&self, sizes: Option<&Assembly>) -> Result<Epigenomes> {
        let values = self.selection.values();
        match self.find(values)? {
            Found::Files(files) => {
                let (files, marks) = self.checked_files(files)?;
                self.read_files(&files, &marks, values)
            }
            Found::Design(design) => {
                let (design, marks) = self.selection.of_design(design, self.binarizing.stacked)?;
                self.binarize(&design, &marks, sizes, values)
            }
        }
    }

    /// Shows `visit` one cell type after another, with the `marks` and `values` of a model.
    pub(super) fn for_each_cell(
        &self,
        marks: &[String],
        values: Values,
        sizes: Option<&Assembly>,
        mut visit: impl FnMut(&Epigenomes) -> Result<()>,
    ) -> Result<Report<()>> {
        let mut warnings = Vec::new();
        let mut visit = |cell: Epigenomes| {
            warnings.extend_from_slice(&cell.outline().warnings);
            visit(&cell)
        };
        let found: BTreeSet<String> = match self.find(values)? {
            Found::Files(files) => {
                let (files, _) = self.selection.of_files(files)?;
                let found = files.iter().flat_map(|file| file.marks.clone()).collect();
                by_cell(files).values().try_for_each(|own| visit(self.read_files(own, marks, values)?))?;
                found
            }
            Found::Design(design) => {
                let (design, found) = self.selection.of_design(design, self.binarizing.stacked)?;
                check_design_marks(&found, marks)?;
                design.0.into_iter().try_for_each(|cell| {
                    visit(self.binarize(&Design([cell].into()), marks, sizes, values)?)
                })?;
                found.into_iter().collect()
            }
        };
        let unknown: Vec<&String> = found.iter().filter(|mark| !marks.contains(mark)).collect();
        if !unknown.is_empty() {
            warnings.push(format!("the model has no {}; that data was left out", listed(unknown)));
        }
        let lacking: Vec<&String> = marks.iter().filter(|mark| !found.contains(*mark)).collect();
        if !lacking.is_empty() {
            warnings.push(format!("the design has no {}; the model took that for missing", listed(lacking)));
        }
        Ok(Report { summary: (), warnings })
    }

    /// The data divided by cell type, in the order of their names. Only the files' first lines are read.
    pub fn shares(&self) -> Result<Vec<Share>> {
        let (cells, marks): (Vec<(String, Vec<PathBuf>)>, _) = match self.find(self.selection.values())? {
            Found::Files(files) => {
                let (files, marks) = self.checked_files(files)?;
                let paths = |own: Vec<MarkFile>| {
                    own.iter().filter_map(|file| file.origin.path().map(PathBuf::from)).collect()
                };
                (by_cell(files).into_iter().map(|(cell, own)| (cell, paths(own))).collect(), marks)
            }
            Found::Design(design) => {
                let (design, marks) = self.selection.of_design(design, self.binarizing.stacked)?;
                let paths: Vec<PathBuf> =
                    self.data.iter().filter_map(Origin::path).map(PathBuf::from).collect();
                (design.0.into_keys().map(|cell| (cell, paths.clone())).collect(), marks)
            }
        };
        Ok(cells.into_iter().map(|(cell, data)| Share { cell, data, marks: marks.clone() }).collect())
    }
}

/// A design may lack marks of a model, but not all of them, and not by spelling one in another case.
fn check_design_marks(found: &[String], marks: &[String]) -> Result<()> {
    let is_misspelt =
        |own: &String| !marks.contains(own) && marks.iter().any(|mark| mark.eq_ignore_ascii_case(own));
    if found.iter().any(is_misspelt) || !found.iter().any(|own| marks.contains(own)) {
        let (found, marks) = (listed(found), listed(marks));
        return Err(Error::new(format_args!(
            "the design has the marks {found}, and the model {marks}; name them alike"
        )));
    }
    Ok(())
}

fn by_cell(files: Vec<MarkFile>) -> BTreeMap<String, Vec<MarkFile>> {
    let mut cells = BTreeMap::<String, Vec<MarkFile>>::new();
    files.into_iter().for_each(|file| cells.entry(file.cell.clone()).or_default().push(file));
    cells
}
