//! Which people and sites of a genotype file count, and in which groups.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use mendov_io::{Error, Input, Meter, Result, Row, Sheet, as_code, excerpt, is_among, is_not_available};
use mendov_popgen::calls::{Groups, Inheritance, Reader, Sample, Sex, Site};
use mendov_seq::Region;

use super::chromosomes::{Chromosomes, describe, par_file};
use crate::files::{Report, counted};

/// A genotype file, and the part of it to use.
#[derive(Clone, Debug, Default)]
pub struct Genotypes {
    /// VCF, BCF, PLINK files, Genepop, STRUCTURE, GenAlEx or a table.
    pub path: PathBuf,
    /// A file of the ids to keep, or the ids themselves with commas between them.
    pub keep: Option<String>,
    /// A table of ids with any of sex, father, mother and groups.
    pub samples: Option<PathBuf>,
    /// The column of that table whose values form the groups, or without a table `pop` for the
    /// populations of the genotype file.
    pub by: Option<String>,
    /// Count people with a named parent too.
    pub nonfounders: bool,
    /// The pseudo-autosomal regions: a human assembly, a BED file or `none`. By default the length
    /// of X in the header tells the assembly.
    pub par: Option<String>,
    /// The chromosome numbers after this one mean X, Y, XY and MT. By default 22 for what PLINK 1
    /// wrote, and otherwise every number is an autosome.
    pub autosomes: Option<u64>,
    /// Use only the sites here.
    pub region: Option<Region>,
    /// Counts the bytes read.
    pub meter: Meter,
}

/// The people and chromosomes of an open file.
pub(super) struct Selection {
    pub groups: Groups,
    pub names: Vec<String>,
    pub chromosomes: Chromosomes,
    /// The summary tells who counts.
    pub report: Report,
    /// Whether PLINK's phenotypes show both cases and controls in one group.
    pub pools_cases: bool,
}

impl Selection {
    /// Visits each site with its inheritance, and returns warnings of where that was not as named.
    pub fn scan<B: Default + Send>(
        &self,
        reader: Reader,
        visit: impl Fn(&mut B, &Site<'_>, Inheritance) -> Result<()> + Sync,
        consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<Vec<String>> {
        let reassigned = reader.scan_inherited(
            &self.groups.sexes(),
            |site| self.chromosomes.of_name(site.chrom),
            |batch, site, inheritance| visit(batch, site, self.chromosomes.at(site, inheritance)),
            consume,
        )?;
        Ok(describe(&reassigned))
    }
}

const ID: &str = "iid sample sample_id sampleid sample_name individual_id individual id name";

/// The column with the first of some names. Spaces and hyphens in a heading count as underscores.
fn column(header: &Row, names: &str) -> Option<usize> {
    let has =
        |name: &str| header.cells().position(|cell| cell.replace([' ', '-'], "_").eq_ignore_ascii_case(name));
    names.split(' ').find_map(has)
}

/// Rows of a sheet in which a `#` before the header, as PLINK 2 writes it, starts no comment.
fn rows(path: &Path) -> Result<Vec<Row>> {
    let input = Input::open(path)?;
    let (name, text) = (input.name().to_owned(), input.read_text(1 << 30)?);
    let is_header = |rest: &&str| {
        ID.split(' ').chain(["fid"]).any(|id| {
            rest.split(['\t', ',', ';', ' ']).next().is_some_and(|first| first.eq_ignore_ascii_case(id))
        })
    };
    let text = text.strip_prefix('#').filter(is_header).unwrap_or(&text);
    let (mut sheet, mut rows) = (Sheet::open(Input::from_bytes(&name, text)?)?, Vec::new());
    while let Some(row) = sheet.next_row()? {
        rows.push(row.clone());
    }
    Ok(rows)
}

/// `3 ids (a, b, c)`.
pub(super) fn listed(ids: &[&str], noun: &str) -> String {
    if ids.is_empty() {
        return counted(0, noun);
    }
    let shown: Vec<_> = ids.iter().take(5).map(|id| excerpt(id.as_bytes())).collect();
    format!("{} ({}{})", counted(ids.len(), noun), shown.join(", "), if ids.len() > 5 { ", …" } else { "" })
}

/// Finds people by id, or by family and id.
struct Index<'a>(Vec<(&'a str, &'a str, usize)>);

impl<'a> Index<'a> {
    fn new(samples: &'a [Sample]) -> Self {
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
}

/// What the sample table says of one person.
#[derive(Clone, PartialEq)]
struct Entry<'a> {
    sex: Sex,
    has_parent: bool,
    group: &'a str,
}

impl Genotypes {
    /// Refuses missing inputs, and outputs that would replace one.
    pub(super) fn check_paths(&self, outputs: &[&Path]) -> Result<()> {
        let files = Reader::files(&self.path);
        let others = [self.keep_file(), self.samples.as_deref(), self.par.as_deref().and_then(par_file)];
        mendov_io::check_paths(
            &files.iter().map(PathBuf::as_path).chain(others.into_iter().flatten()).collect::<Vec<_>>(),
            outputs,
        )
    }

    /// For a table of counts, which has no people or positions to choose from.
    pub(super) fn refuse_choices(&self, name: &str) -> Result<()> {
        if self.keep.is_none() && self.samples.is_none() && self.region.is_none() {
            return Ok(());
        }
        Err(Error::usage("this table holds counts, so --keep, --samples and --region do not apply")
            .in_file(name))
    }

    fn keep_file(&self) -> Option<&Path> {
        self.keep.as_deref().map(Path::new).filter(|path| *path == Path::new("-") || path.exists())
    }

    #[inline]
    pub(super) fn wants(&self, site: &Site<'_>) -> bool {
        self.region.as_ref().is_none_or(|region| {
            let range = region.range_in(&String::from_utf8_lossy(site.chrom));
            range.is_some_and(|range| range.contains(&(site.position.saturating_sub(1) as usize)))
        })
    }

    fn kept(&self, keep: &str, index: &Index<'_>, warnings: &mut Vec<String>) -> Result<Vec<bool>> {
        let rows = self.keep_file().map(rows).transpose()?;
        let lists: Vec<Vec<&str>> = match &rows {
            Some(rows) => rows
                .iter()
                .flat_map(|row| {
                    // Two cells are a family and an id, unless they are all there is and the
                    // samples have no families. More ids on a line are a list.
                    let is_lone = rows.len() == 1 && index.0.iter().all(|entry| entry.1.is_empty());
                    let is_list = (row.len() > 2 || is_lone)
                        && row.cells().all(|id| matches!(index.find(None, id), Ok(Some(_))));
                    if is_list {
                        row.cells().map(|id| vec![id]).collect()
                    } else {
                        vec![row.cells().collect()]
                    }
                })
                .collect(),
            None => keep.split(',').map(|id| vec![id.trim()]).collect(),
        };
        let (mut kept, mut unmatched) = (vec![false; index.0.len()], Vec::new());
        for cells in &lists {
            let with_family = cells.get(1).map(|id| index.find(Some(cells[0]), id)).transpose()?.flatten();
            match with_family.map_or_else(|| index.find(None, cells[0]), |found| Ok(Some(found)))? {
                Some(sample) => kept[sample] = true,
                None if ID.split(' ').chain(["fid"]).any(|name| name.eq_ignore_ascii_case(cells[0])) => {}
                None => unmatched.push(cells[0]),
            }
        }
        if !kept.contains(&true) {
            let keep = excerpt(keep.as_bytes());
            let problem = match rows {
                Some(_) => format!("holds {}, and the genotypes have none of them", listed(&unmatched, "id")),
                None => "is neither a file nor a list that holds a sample's id".into(),
            };
            return Err(Error::new(format_args!("--keep {keep} {problem}")));
        }
        if !unmatched.is_empty() {
            warnings.push(format!("--keep names {} that the genotypes lack", listed(&unmatched, "id")));
        }
        Ok(kept)
    }

    fn entries<'a>(
        &self,
        rows: &'a [Row],
        index: &Index<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Option<Entry<'a>>>> {
        let known = |row: &Row| row.cells().position(|cell| !matches!(index.find(None, cell), Ok(None)));
        let named = rows.iter().take(30).position(|row| row.len() > 1 && column(row, ID).is_some());
        let Some(top) = named.or_else(|| rows.iter().position(|row| known(row).is_some())?.checked_sub(1))
        else {
            return Err(Error::new(
                "found no header row above the samples' ids; add one such as: sample sex population",
            ));
        };
        let (header, rows) = (&rows[top], &rows[top + 1..]);
        let id = column(header, ID).or_else(|| rows.iter().find_map(known)).unwrap_or(0);
        let [family, sex, father, mother] = [
            "fid",
            "sex gender",
            "father father_id fatherid paternal_id paternalid pat sire sire_id",
            "mother mother_id motherid maternal_id maternalid mat dam dam_id",
        ]
        .map(|names| column(header, names));
        let no_column = |by: &str| {
            let names = header.cells().collect::<Vec<_>>().join(", ");
            header.error(format_args!(
                "no column is named '{by}'; the columns are {}",
                excerpt(names.as_bytes())
            ))
        };
        let by = self.by.as_deref().map(|by| header.position(by).ok_or_else(|| no_column(by))).transpose()?;
        let (mut entries, mut unmatched) = (vec![None; index.0.len()], Vec::new());
        for row in rows {
            let cell = |column: Option<usize>| column.map_or("", |column| row.cell(column));
            let is_given = |text: &str| !(is_not_available(text) || [".", "-", "?", "-9"].contains(&text));
            let sex = Sex::parse(cell(sex)).ok_or_else(|| {
                row.error(format_args!(
                    "the sex '{}' is not male, female, M, F, 1, 2 or 0 for unknown",
                    excerpt(cell(sex).as_bytes())
                ))
            })?;
            let has_parent = [father, mother].map(cell).into_iter().any(Sample::names_parent);
            let entry = Entry {
                sex,
                has_parent,
                group: Some(as_code(cell(by))).filter(|group| is_given(group)).unwrap_or(""),
            };
            match index
                .find(family.map(|family| row.cell(family)), row.cell(id))
                .map_err(|error| error.at_line(row.line))?
            {
                Some(sample) if *entries[sample].get_or_insert_with(|| entry.clone()) != entry => {
                    let id = excerpt(row.cell(id).as_bytes());
                    return Err(row.error(format_args!(
                        "an earlier row says something else of '{id}'; keep one of them"
                    )));
                }
                Some(_) => {}
                None => unmatched.push(row.cell(id)),
            }
        }
        if unmatched.len() == rows.len() {
            return Err(Error::new(format_args!(
                "none of its {} is in the genotypes",
                listed(&unmatched, "id")
            )));
        }
        if !unmatched.is_empty() {
            warnings
                .push(format!("the sample table has {} that the genotypes lack", listed(&unmatched, "id")));
        }
        Ok(entries)
    }

    pub(super) fn select(&self, reader: &Reader) -> Result<Selection> {
        let (samples, mut warnings) = (&reader.cohort().samples, Vec::new());
        let populations: BTreeSet<&str> =
            samples.iter().map(|sample| &*sample.population).filter(|name| !name.is_empty()).collect();
        let own_groups = self.by.as_deref().filter(|_| self.samples.is_none());
        if own_groups.is_some_and(|by| populations.is_empty() || !is_among(by, "pop population")) {
            return Err(Error::usage("--by needs the table that has this column; give --samples"));
        }
        if self.by.is_none() && populations.len() > 1 {
            warnings.push(format!(
                "the file's {} populations were pooled; to keep them apart, give --by pop",
                populations.len()
            ));
        }
        if let unused @ [_, ..] = &reader.cohort().unused_columns[..] {
            let unused: Vec<&str> = unused.iter().map(String::as_str).collect();
            warnings.push(format!("{} formed no locus and went unused", listed(&unused, "column")));
        }
        let index = Index::new(if self.keep.is_some() || self.samples.is_some() { samples } else { &[] });
        let kept = self.keep.as_deref().map(|keep| self.kept(keep, &index, &mut warnings)).transpose()?;
        let table = self.samples.as_deref().map(rows).transpose()?;
        let entries = match table.as_ref().zip(self.samples.as_ref()) {
            Some((rows, path)) => {
                self.entries(rows, &index, &mut warnings).map_err(|error| error.in_file(path.display()))?
            }
            None => Vec::new(),
        };
        let (mut absent, mut children) = (Vec::new(), 0);
        let member = |(i, sample): (usize, &'_ Sample)| {
            if kept.as_ref().is_some_and(|kept| !kept[i]) {
                return None;
            }
            let entry = entries
                .get(i)
                .and_then(Option::as_ref)
                .filter(|entry| self.by.is_none() || !entry.group.is_empty());
            if table.is_some() && entry.is_none() {
                absent.push(&*samples[i].id);
            }
            if !self.nonfounders && (!sample.is_founder || entry.is_some_and(|entry| entry.has_parent)) {
                children += 1;
                return None;
            }
            let sex = entry.map(|entry| entry.sex).filter(|&sex| sex != Sex::Unknown).unwrap_or(sample.sex);
            let group = match (own_groups, &self.by) {
                (Some(_), _) => &*samples[i].population,
                (None, Some(_)) => entry?.group,
                (None, None) => "all",
            };
            Some((group, sex))
        };
        let members: Vec<_> = samples.iter().enumerate().map(member).collect();
        if !absent.is_empty() {
            let fate = if self.by.is_some() { "no group for" } else { "no row for" };
            let rest = if self.by.is_some() { ", so they are left out" } else { "" };
            warnings.push(format!("the sample table has {fate} {}{rest}", listed(&absent, "sample")));
        }
        let people = members.iter().flatten().count();
        if people == 0 && !samples.is_empty() {
            return Err(Error::new("no sample is left; check --keep and --by, or give --nonfounders")
                .in_file(reader.name()));
        }
        let mut names = BTreeSet::new();
        names.extend(members.iter().flatten().map(|member| member.0).chain((people == 0).then_some("all")));
        let mut folded = HashMap::new();
        if let Some(twins) =
            names.iter().find_map(|&name| Some([folded.insert(name.to_lowercase(), name)?, name]))
        {
            warnings.push(format!(
                "{} differ only in letter case; spell them alike if they are one",
                listed(&twins, "group")
            ));
        }
        let numbers: HashMap<_, _> = names.iter().copied().zip(0..).collect();
        let mut summary = counted(people, "sample");
        if self.by.is_some() {
            summary += &format!(" in {}", counted(names.len(), "group"));
        }
        if children > 0 {
            summary += &format!(", without {}", counted(children, "non-founder"));
        }
        let has = |is_case| {
            samples
                .iter()
                .zip(&members)
                .any(|(sample, member)| member.is_some() && sample.is_case == Some(is_case))
        };
        Ok(Selection {
            pools_cases: self.by.is_none() && has(true) && has(false),
            groups: Groups::new(
                members.iter().map(|member| member.map(|(name, sex)| (numbers[name], sex))).collect(),
            ),
            names: names.into_iter().map(cell).collect(),
            chromosomes: Chromosomes::new(reader.cohort(), self.par.as_deref(), self.autosomes)?,
            report: Report { summary, warnings },
        })
    }
}

/// Users' text as one cell of a table.
pub(super) fn cell(text: &str) -> String {
    text.replace(char::is_control, " ")
}
