//! A genotype file, and the files that tell of its people and sites.

use std::path::Path;

use mendov_io::table::Columns;
use mendov_io::{Error, Meter, Origin, Result, excerpt};
use mendov_popgen::calls::samples::{Entry, Index, Matched, SampleTable};
use mendov_popgen::calls::{Contents, Par, Reader};

use crate::files::{Given, Stored};
use crate::options::{Argument, Kind, Options, Paths, Value};
use crate::verbs::pop::listed;
use crate::verbs::pop::subset::{self, HEADING, Metadata, Subset};

/// A file of genotypes or their counts. PLINK's files go by any of their names, or their common start.
#[derive(Clone, Debug, Default)]
pub struct GenotypeFile(pub Origin);

impl Argument for GenotypeFile {
    fn kind() -> Kind {
        Origin::kind()
    }

    fn parse(value: Value) -> Result<Self, String> {
        Origin::parse(value).map(Self)
    }

    fn add_paths(&self, paths: &mut Paths) {
        paths.inputs.extend(self.0.path().into_iter().flat_map(Reader::files));
    }
}

fn is_file(text: &str) -> bool {
    text == "-" || Path::new(text).exists()
}

/// The samples to use.
#[derive(Clone, Debug)]
pub enum Keep {
    /// It has an id, or a family and an id, on each line.
    File(Origin),
    /// Their ids.
    Ids(Vec<String>),
}

impl Argument for Keep {
    fn kind() -> Kind {
        Kind::Text
    }

    fn parse(value: Value) -> Result<Self, String> {
        match value {
            Value::Text(ids) if !is_file(&ids) => {
                Ok(Self::Ids(ids.split(',').map(|id| id.trim().into()).collect()))
            }
            Value::List(_) | Value::Integer(_) => Vec::parse(value).map(Self::Ids),
            _ => Origin::parse(value).map(Self::File),
        }
    }

    fn add_paths(&self, paths: &mut Paths) {
        if let Self::File(file) = self {
            file.add_paths(paths);
        }
    }
}

impl Keep {
    fn read(&self, index: &Index<'_>, warnings: &mut Vec<String>) -> Result<Vec<bool>> {
        let Matched { samples, unmatched, .. } = match self {
            Self::File(file) => index.read_list(file.open()?)?,
            Self::Ids(ids) => index.among(ids)?,
        };
        let strangers = listed(&unmatched, "id");
        if !samples.contains(&true) {
            return Err(Error::new(match self {
                Self::File(file) => {
                    format!("`keep` {} holds {strangers}, and the genotypes have none of them", file.name())
                }
                Self::Ids(ids) => {
                    let ids = excerpt(ids.join(",").as_bytes());
                    format!("`keep` {ids} is neither a file nor a list that holds a sample's id")
                }
            }));
        }
        warnings.extend(
            (!unmatched.is_empty()).then(|| format!("`keep` names {strangers} that the genotypes lack")),
        );
        Ok(samples)
    }
}

impl Stored for Par {
    const NAME: &str = "table";

    fn read(input: mendov_io::Input) -> Result<Self> {
        let mut regions = Vec::new();
        mendov_seq::bed::read(input, |feature| {
            regions.push((feature.chrom.into(), feature.range.start as u64..feature.range.end as u64));
            Ok(())
        })?;
        Ok(Self::Regions(regions))
    }
}

/// Pseudo-autosomal regions, which users name by an assembly or a BED file.
#[derive(Debug)]
pub struct GivenPar(pub Given<Par>);

impl Argument for GivenPar {
    fn kind() -> Kind {
        Origin::kind()
    }

    fn parse(value: Value) -> Result<Self, String> {
        let file = Origin::parse(value)?;
        let Some(name) = file.path().and_then(Path::to_str) else { return Ok(Self(Given::File(file))) };
        match Par::named(name) {
            Some(par) => Ok(Self(Given::Value(par.into()))),
            None if is_file(name) => Ok(Self(Given::File(file))),
            None => Err(format!("{name} is no BED file, nor GRCh38, GRCh37, NCBI36, CHM13 or none")),
        }
    }

    fn add_paths(&self, paths: &mut Paths) {
        self.0.add_paths(paths);
    }
}

/// How to read a genotype file, and which part of it to use.
#[derive(Debug, Options)]
pub struct Cohort {
    /// Use only these samples: a file of ids, or ids with commas between them
    #[option(value = "IDS", heading = HEADING)]
    pub keep: Option<Keep>,
    /// A table of sample ids with any of sex, father, mother and groups
    #[option(value = "TABLE", heading = HEADING)]
    pub samples: Option<Origin>,
    /// Pseudo-autosomal regions: GRCh38, GRCh37, NCBI36, CHM13, none, or a BED file; by default told
    /// from the length of X in the header
    #[option(value = "BUILD|BED", heading = HEADING)]
    pub par: Option<GivenPar>,
    /// The groups and the sites.
    #[option(flatten)]
    pub options: subset::Options,
    /// In a table, the loci or the columns of counts; by default told from the headings
    #[option(value = "A,B", heading = "Tables")]
    pub columns: Vec<String>,
    /// The column that names the rows of a table of genotypes or counts, or else of the sample table
    #[option(value = "C", heading = "Tables")]
    pub id_column: Option<String>,
    /// What stands for no allele or group, beside an empty cell; by default 0 for alleles, NA and the like
    #[option(value = "TEXT", hyphens, heading = "Tables")]
    pub missing: Option<String>,
    /// Shows how far the run has come.
    #[option(hidden)]
    pub meter: Meter,
}

impl Cohort {
    pub(super) fn declared(&self) -> Columns {
        let (data, id) = (self.columns.clone(), self.id_column.clone());
        Columns { data, id, time: None, missing: self.missing.clone().into() }
    }

    pub(super) fn open(&self, files: &[GenotypeFile]) -> Result<Contents> {
        const NO_CALLS: &str = "this holds no genotypes, so it cannot be one of several files";
        let open = |file: &GenotypeFile| Reader::open(&file.0, &self.declared(), &self.meter);
        let (first, later) = files.split_first().ok_or_else(|| Error::usage("give `genotypes`"))?;
        let mut contents = open(first)?;
        for file in later {
            match (&mut contents, open(file)?) {
                (Contents::Calls(reader), Contents::Calls(next)) => reader.join(*next)?,
                (Contents::Table(table), _) => return Err(Error::new(NO_CALLS).in_file(&table.name)),
                (_, Contents::Table(table)) => return Err(Error::new(NO_CALLS).in_file(table.name)),
            }
        }
        Ok(contents)
    }

    /// The same where counts will not do.
    pub(super) fn open_calls(&self, files: &[GenotypeFile]) -> Result<Reader> {
        let problem =
            "found no loci; give each two columns, headed as DRB.a1 and DRB.a2 or as TH01-1 and TH01-2";
        match self.open(files)? {
            Contents::Calls(reader) => Ok(*reader),
            Contents::Table(table) => Err(Error::new(problem).in_file(table.name)),
        }
    }

    /// Whether any people or sites are chosen.
    pub(super) fn chooses(&self) -> bool {
        self.keep.is_some()
            || self.samples.is_some()
            || self.options.by.is_some()
            || self.options.region.is_some()
    }

    pub(super) fn subset(&self, reader: &Reader) -> Result<Subset> {
        let (samples, is_table) = (&reader.cohort().samples, reader.cohort().is_table);
        if !is_table && !self.columns.is_empty() {
            return Err(Error::usage("`columns` applies only to tables").in_file(reader.name()));
        }
        let index = Index::new(if self.keep.is_some() || self.samples.is_some() { samples } else { &[] });
        let mut warnings = Vec::new();
        let kept = self.keep.as_ref().map(|keep| keep.read(&index, &mut warnings)).transpose()?;
        let id = self.id_column.as_deref().filter(|_| !is_table);
        let table = SampleTable { id, by: self.options.by.as_deref(), missing: &self.declared().missing };
        let entries = self
            .samples
            .as_ref()
            .map(|file| read_entries(file, &table, &index, &mut warnings))
            .transpose()?;
        let par = self.par.as_ref().map(|par| par.0.read()).transpose()?.as_deref().cloned();
        Subset::new(reader, &Metadata { kept, entries, par, warnings }, &self.options)
    }
}

fn read_entries(
    file: &Origin,
    table: &SampleTable<'_>,
    index: &Index<'_>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Option<Entry>>> {
    let found = table.read(file.open()?, index)?;
    let strangers = listed(&found.unmatched, "id");
    if found.samples.iter().all(Option::is_none) {
        let problem = format!(
            "none of its {strangers} is in the genotypes; if another column holds the ids, give `id_column`"
        );
        return Err(Error::new(problem).in_file(file.name()));
    }
    warnings.extend(found.warnings);
    if !found.unmatched.is_empty() {
        warnings.push(format!("the sample table has {strangers} that the genotypes lack"));
    }
    Ok(found.samples)
}
