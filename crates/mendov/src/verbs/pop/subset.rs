//! Which people and sites of a genotype file count, and in which groups.

use std::collections::{BTreeSet, HashMap};

use mendov_io::table::is_among;
use mendov_io::{Error, Result};
use mendov_popgen::calls::samples::Entry;
use mendov_popgen::calls::{
    Chromosomes, Cohort, Groups, Inheritance, Par, Reader, Reassigned, Sample, Sex, Site,
};
use mendov_seq::Region;

use super::{listed, warning};
use crate::options;
use crate::verbs::counted;

/// The section of the help for these options.
pub(crate) const HEADING: &str = "People and sites";

/// How to choose people and sites.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Give results for each value in this column of the sample table, by name or number; without
    /// one, pop names the populations of the genotype file
    #[option(value = "COLUMN", heading = HEADING)]
    pub by: Option<String>,
    /// Count people with a named parent too, as pop roh always does
    #[option(heading = HEADING)]
    pub nonfounders: bool,
    /// Read the four chromosome numbers after N as X, Y, XY and MT; by default 22 for PLINK files
    #[option(heading = HEADING)]
    pub autosomes: Option<u64>,
    /// Restrict the run to CHROM or CHROM:START-END, counted from 1 with both ends included
    #[option(heading = HEADING)]
    pub region: Option<Region>,
}

/// What is known beside the genotype file.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    /// Whether each sample is wanted.
    pub kept: Option<Vec<bool>>,
    /// What a sample table says of each.
    pub entries: Option<Vec<Option<Entry>>>,
    /// The pseudo-autosomal regions.
    pub par: Option<Par>,
    /// What was noticed in reading these.
    pub warnings: Vec<String>,
}

/// The people and sites that count.
pub struct Subset {
    pub(super) groups: Groups,
    pub(super) group_names: Vec<String>,
    /// Whether groups were asked for.
    pub(super) is_grouped: bool,
    pub(super) chromosomes: Chromosomes,
    pub(super) region: Option<Region>,
    pub(super) samples: usize,
    /// As in "9 samples in 2 groups".
    pub(super) description: String,
    /// Whether PLINK's phenotypes show both cases and controls in one group.
    pub(super) pools_cases: bool,
    warnings: Vec<String>,
}

/// Each sample's group and sex, or why it is left out.
#[derive(Default)]
struct Members<'a> {
    all: Vec<Option<(&'a str, Sex)>>,
    /// Those without a row or a group.
    unlisted: Vec<&'a str>,
    non_founders: usize,
}

impl<'a> Members<'a> {
    fn of(samples: &'a [Sample], metadata: &'a Metadata, options: &Options) -> Self {
        let mut members = Self { all: vec![None; samples.len()], ..Self::default() };
        let is_kept = |&(place, _): &(usize, _)| metadata.kept.as_ref().is_none_or(|kept| kept[place]);
        for (place, sample) in samples.iter().enumerate().filter(is_kept) {
            let entry = metadata.entries.as_ref().and_then(|entries| entries[place].as_ref());
            let group = match (&options.by, &metadata.entries) {
                (None, _) => "all",
                (Some(_), None) => &sample.population,
                (Some(_), Some(_)) => entry.map_or("", |entry| &entry.group),
            };
            if group.is_empty() || (metadata.entries.is_some() && entry.is_none()) {
                members.unlisted.push(&sample.id);
            }
            let has_parent = !sample.is_founder || entry.is_some_and(|entry| entry.has_parent);
            if has_parent && !options.nonfounders {
                members.non_founders += 1;
            } else if !group.is_empty() {
                let sex = entry.map(|entry| entry.sex).filter(|&sex| sex != Sex::Unknown);
                members.all[place] = Some((group, sex.unwrap_or(sample.sex)));
            }
        }
        members
    }
}

/// Refuses groups that nothing defines, and warns of what the file has to no use.
fn check_file(cohort: &Cohort, metadata: &Metadata, by: Option<&str>) -> Result<Vec<String>> {
    let populations = cohort.samples.iter().map(|sample| &sample.population).filter(|name| !name.is_empty());
    let populations = populations.collect::<BTreeSet<_>>().len();
    let is_in_file = |by| populations > 0 && is_among(by, "pop population");
    if metadata.entries.is_none() && !by.is_none_or(is_in_file) {
        return Err(Error::usage("`by` needs the table that has this column; give `samples`"));
    }
    let pooled = (by.is_none() && populations > 1).then(|| {
        format!("the file's {populations} populations were pooled; to keep them apart, give `by` pop")
    });
    let unused = warning(&cohort.unused_columns, "column", "formed no locus and went unused");
    Ok(cohort.warnings.iter().cloned().chain(pooled).chain(unused).collect())
}

impl Subset {
    /// Chooses among the people and sites of an open file.
    pub fn new(reader: &Reader, metadata: &Metadata, options: &Options) -> Result<Self> {
        let (cohort, is_grouped) = (reader.cohort(), options.by.is_some());
        let mut warnings = check_file(cohort, metadata, options.by.as_deref())?;
        warnings.extend_from_slice(&metadata.warnings);
        let members = Members::of(&cohort.samples, metadata, options);
        if !members.unlisted.is_empty() {
            let (lack, fate) = if is_grouped { ("group", ", so they are left out") } else { ("row", "") };
            warnings.push(format!(
                "the sample table has no {lack} for {}{fate}",
                listed(&members.unlisted, "sample")
            ));
        }
        let samples = members.all.iter().flatten().count();
        if samples == 0 && !cohort.samples.is_empty() {
            let problem = "no sample is left; check `keep` and `by`, or give `nonfounders`";
            return Err(Error::new(problem).in_file(reader.name()));
        }
        let names = members.all.iter().flatten().map(|&(group, _)| group);
        let names: BTreeSet<_> = names.chain((samples == 0).then_some("all")).collect();
        let mut folded = HashMap::new();
        if let Some(twins) =
            names.iter().find_map(|&name| Some([folded.insert(name.to_lowercase(), name)?, name]))
        {
            warnings.extend(warning(
                &twins,
                "group",
                "differ only in letter case; spell them alike if they are one",
            ));
        }
        let mut description = counted(samples, "sample");
        if is_grouped {
            description += &format!(" in {}", counted(names.len(), "group"));
        }
        if members.non_founders > 0 {
            description += &format!(", without {}", counted(members.non_founders, "non-founder"));
        }
        let numbers: HashMap<_, _> = names.iter().copied().zip(0..).collect();
        let numbered = members.all.iter().map(|member| member.map(|(name, sex)| (numbers[name], sex)));
        let used = cohort.samples.iter().zip(&members.all).filter(|(_, member)| member.is_some());
        let has = |is_case| used.clone().any(|(sample, _)| sample.is_case == Some(is_case));
        Ok(Self {
            groups: Groups::new(numbered.collect()),
            group_names: names.into_iter().map(Into::into).collect(),
            chromosomes: Chromosomes::new(cohort, metadata.par.clone(), options.autosomes)?,
            region: options.region.clone(),
            pools_cases: !is_grouped && has(true) && has(false),
            is_grouped,
            samples,
            description,
            warnings,
        })
    }

    #[inline]
    pub(super) fn has(&self, site: &Site<'_>) -> bool {
        self.region.as_ref().is_none_or(|region| {
            let range = region.range_in(&String::from_utf8_lossy(site.chrom));
            range.is_some_and(|range| range.contains(&(site.position.saturating_sub(1) as usize)))
        })
    }

    /// Visits each site of the file with its inheritance, and returns the warnings.
    pub(super) fn scan<B: Default + Send>(
        &self,
        mut reader: Reader,
        visit: impl Fn(&mut B, &Site<'_>, Inheritance) -> Result<()> + Sync,
        consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<Vec<String>> {
        self.narrow(&mut reader);
        Ok(self.warnings(&reader.scan_inherited(&self.groups, &self.chromosomes, visit, consume)?))
    }

    /// Lets a reader pass over sites outside the region.
    pub(super) fn narrow(&self, reader: &mut Reader) {
        if let Some(region) = &self.region {
            reader.narrow(&self.groups, |chrom| region.range_in(chrom));
        }
    }

    /// Those on the people, and on what a scan made of the chromosomes.
    pub(super) fn warnings(&self, reassigned: &[Reassigned]) -> Vec<String> {
        self.warnings.iter().cloned().chain(describe(reassigned)).collect()
    }
}

/// Tells where the calls overturned the names.
fn describe(reassigned: &[Reassigned]) -> impl Iterator<Item = String> {
    let kinds = [
        (Inheritance::X, "X-linked"),
        (Inheritance::Y, "Y-linked"),
        (Inheritance::Z, "Z-linked"),
        (Inheritance::W, "W-linked"),
        (Inheritance::Autosomal, "autosomal or pseudo-autosomal"),
    ];
    kinds.into_iter().filter_map(|(inheritance, word)| {
        let found = reassigned.iter().filter(|found| found.inheritance == inheritance);
        let sites = counted(found.clone().map(|found| found.sites).sum(), "site");
        let mut chroms: Vec<_> = found.map(|found| &found.chrom).collect();
        chroms.dedup();
        let place = warning(&chroms, "chromosome", "counted as")?;
        Some(format!("{sites} on {place} {word}, judged from the calls of the two sexes"))
    })
}
