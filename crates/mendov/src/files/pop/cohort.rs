//! Which people and sites of a genotype file count, and in which groups.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use mendov_io::table::{Columns, is_among};
use mendov_io::{Error, Meter, Result, excerpt};
use mendov_popgen::calls::{Contents, Groups, Inheritance, Reader, Sample, Sex, Site};
use mendov_seq::Region;

use super::chromosomes::{Chromosomes, describe, par_file};
use super::samples::{Index, SampleTable, kept};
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
    /// What the columns of a table of genotypes or counts mean. With any other format, the column of
    /// ids is that of the sample table.
    pub columns: Columns,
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

/// `3 ids (a, b, c)`.
pub(super) fn listed(ids: &[&str], noun: &str) -> String {
    if ids.is_empty() {
        return counted(0, noun);
    }
    let shown: Vec<_> = ids.iter().take(5).map(|id| excerpt(id.as_bytes())).collect();
    format!("{} ({}{})", counted(ids.len(), noun), shown.join(", "), if ids.len() > 5 { ", …" } else { "" })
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
        if self.keep.is_none() && self.samples.is_none() && self.by.is_none() && self.region.is_none() {
            return Ok(());
        }
        Err(Error::usage("this table holds counts, so --keep, --samples, --by and --region do not apply")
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

    pub(super) fn open(&self) -> Result<Contents> {
        Reader::open_with(&self.path, &self.columns, &self.meter)
    }

    pub(super) fn select(&self, reader: &Reader) -> Result<Selection> {
        let (samples, mut warnings) = (&reader.cohort().samples, reader.cohort().warnings.clone());
        let is_table = reader.cohort().is_table;
        if !is_table && !self.columns.data.is_empty() {
            return Err(Error::usage("--columns applies only to tables").in_file(reader.name()));
        }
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
        let kept = self
            .keep
            .as_deref()
            .map(|keep| kept(keep, self.keep_file(), &index, &mut warnings))
            .transpose()?;
        let table = self.samples.as_deref().map(|path| SampleTable {
            path,
            id: self.columns.id.as_deref().filter(|_| !is_table),
            by: self.by.as_deref(),
            missing: &self.columns.missing,
        });
        let entries =
            table.as_ref().map(|table| table.read(&index, &mut warnings)).transpose()?.unwrap_or_default();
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
                (Some(_), _) if sample.population.is_empty() => {
                    absent.push(&*samples[i].id);
                    return None;
                }
                (Some(_), _) => &*samples[i].population,
                (None, Some(_)) => &entry?.group,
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
