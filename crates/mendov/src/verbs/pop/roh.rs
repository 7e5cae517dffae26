//! Runs of homozygosity, and the share of each person's genome that lies in them.

use std::collections::HashSet;
use std::fmt;

use mendov_io::{Cell, Error, Result, Row, Sink, Text, excerpt};
use mendov_plot::{PersonRuns, Picture, RunMap};
use mendov_popgen::calls::{Reader, Sample};
use mendov_popgen::roh::{self, Found, GeneticMap, Person, Search};

use super::subset::Subset;
use super::{listed, warning};
use crate::options::{self, Options as _};
use crate::verbs::{Canvas, Report, counted};

/// With fewer people in a group, its frequencies deserve a warning.
const FEWEST_PEOPLE: usize = 20;
/// The rows of the picture.
const MOST_DRAWN: usize = 50;

/// The model, and which runs to keep.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Take the ALT frequencies from this INFO field, such as AF; by default they are counted in the cohort, or in each group
    #[option(value = "KEY", alias = "af-tag")]
    pub frequency_field: Option<String>,
    /// The share of calls that are wrong
    #[option(default = roh::Options::default().error_rate, value = "P", range = 0.000001..=0.25)]
    pub error_rate: f64,
    /// Use only sites with at least this minor allele frequency
    #[option(default = roh::Options::default().min_maf, value = "P", range = 0..=0.5)]
    pub min_maf: f64,
    /// Let this many bases give at most one unit of log odds for a run, however many sites they hold.
    /// Raise it to find only longer runs
    #[option(default = roh::Options::default().ld_length, value = "BASES", range = 1..)]
    pub ld_length: u64,
    /// No run crosses a longer stretch without a call; by default 1,000,000, or more if sites are sparse
    #[option(value = "BASES")]
    pub max_gap: Option<u64>,
    /// Leave out shorter runs, also from the inbreeding
    #[option(default = 0, value = "BASES")]
    pub min_length: u64,
    /// Leave out runs with a lower confidence, also from the inbreeding
    #[option(default = 0.0, value = "P", range = 0..=1)]
    pub min_confidence: f64,
}

/// One run of one person.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Run {
    /// The person's id; after the family's and `_`, if ids repeat.
    pub sample: Text,
    /// The chromosome.
    pub chrom: Text,
    /// Its first base, counted from 0.
    pub start: u64,
    /// The base after its last.
    pub end: u64,
    /// In bases.
    pub length: u64,
    /// The sites that were used, and where the person has a call.
    pub sites: usize,
    /// The mean posterior probability.
    #[row(with = Cell::Rounded)]
    pub confidence: f64,
}

/// One person's runs on the autosomes.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Inbreeding {
    /// As in [`Run::sample`].
    pub sample: Text,
    /// `length` over `covered`.
    #[row(with = Cell::Rounded)]
    pub f_roh: f64,
    /// Their number.
    pub runs: usize,
    /// Their bases.
    pub length: u64,
    /// The bases where a run could have been found: those between the person's calls, less the gaps.
    pub covered: u64,
    /// The group, or `all`.
    pub group: Text,
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// Person by person, in the order of the genome.
    pub runs: Sink<Run>,
    /// A row for each person.
    pub inbreeding: Sink<Inbreeding>,
    /// The runs along the genome.
    pub plot: Canvas,
}

/// What was found.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Summary {
    /// The runs.
    pub runs: usize,
    /// The people.
    pub samples: usize,
    /// The sites read.
    pub sites: usize,
    /// Those that were used.
    pub used_sites: usize,
    /// The share of everybody's covered autosomes that lies in runs.
    pub f_roh: f64,
    #[row(skip)]
    people: String,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (runs, used, read) =
            (counted(self.runs, "run"), counted(self.used_sites, "site"), counted(self.sites, "site"));
        write!(f, "found {runs} in {}; read {read} and used {used}", self.people)?;
        if self.f_roh.is_nan() {
            Ok(())
        } else {
            write!(f, "; {:.2}% of the covered autosomes lies in runs", 100.0 * self.f_roh)
        }
    }
}

/// Finds everybody's runs. The `map` may be empty.
pub fn run(
    mut reader: Reader,
    subset: &Subset,
    map: &GeneticMap,
    options: &Options,
    sinks: &mut Sinks,
) -> Result<Report<Summary>> {
    options.check()?;
    let (file, names) = (reader.name().to_owned(), names(&reader.cohort().samples));
    if subset.samples == 0 {
        return Err(Error::new("the file has no samples, so it has no genotypes").in_file(file));
    } else if options.frequency_field.as_ref().is_some_and(|field| !reader.keep_info(field)) {
        return Err(Error::usage("`frequency_field` needs VCF or BCF, since other files have no INFO"));
    }
    subset.narrow(&mut reader);
    let Options { error_rate, min_maf, ld_length, max_gap, min_length, min_confidence, .. } = *options;
    let search = Search {
        groups: &subset.groups,
        chromosomes: &subset.chromosomes,
        is_wanted: &|site| subset.has(site),
        uses_info: options.frequency_field.is_some(),
        map,
        options: roh::Options { error_rate, min_maf, ld_length, max_gap, min_length, min_confidence },
    };
    let found = search.run(reader)?;
    check(&found, subset, options).map_err(|error| error.in_file(file))?;
    let mut people = Vec::new();
    for ((member, person), sample) in subset.groups.members().iter().zip(&found.people).zip(names) {
        let Some((group, _)) = *member else { continue };
        sinks.runs.extend(person.runs.iter().map(|run| Run::new(&sample, run, &found)))?;
        people.push((Inbreeding::new(sample, &subset.group_names[group as usize], person, &found), person));
    }
    if !subset.is_grouped {
        sinks.inbreeding.omit(&["group"]);
    }
    sinks.inbreeding.extend(people.iter().map(|(row, _)| row.clone()))?;
    let total = |bases: fn(&Inbreeding) -> u64| people.iter().map(|(row, _)| bases(row) as f64).sum::<f64>();
    let summary = Summary {
        runs: found.people.iter().map(|person| person.runs.len()).sum(),
        samples: subset.samples,
        sites: found.sites.read,
        used_sites: found.sites.used,
        f_roh: total(|row| row.length) / total(|row| row.covered),
        people: subset.description.clone(),
    };
    sinks.plot.draw(|| draw(people, &found))?;
    Ok(Report { summary, warnings: warnings(&found, subset, options) })
}

impl Run {
    fn new(sample: &Text, run: &roh::Run, found: &Found) -> Self {
        let (chrom, start, end) =
            (Text::new(&found.chromosomes[run.chromosome].name), run.bases.start, run.bases.end);
        Self {
            sample: sample.clone(),
            chrom,
            start,
            end,
            length: end - start,
            sites: run.sites,
            confidence: run.confidence,
        }
    }
}

impl Inbreeding {
    fn new(sample: Text, group: &str, person: &Person, found: &Found) -> Self {
        let runs = person.runs.iter().filter(|run| found.chromosomes[run.chromosome].is_autosome);
        let (length, covered) =
            (runs.clone().map(|run| run.bases.end - run.bases.start).sum(), person.covered);
        Self {
            sample,
            f_roh: length as f64 / covered as f64,
            runs: runs.count(),
            length,
            covered,
            group: group.into(),
        }
    }
}

/// PLINK's ids may repeat from family to family.
fn names(samples: &[Sample]) -> Vec<Text> {
    let are_unique = samples.iter().map(|sample| &sample.id).collect::<HashSet<_>>().len() == samples.len();
    let name = |Sample { id, family, .. }: &Sample| {
        if are_unique || family.is_empty() { Text::new(id) } else { format!("{family}_{id}").into() }
    };
    samples.iter().map(name).collect()
}

/// Refuses a search that had nothing to go on, since no runs would pass for an answer, and one whose
/// inbreeding may hold the X of males.
fn check(found: &Found, subset: &Subset, options: &Options) -> Result<()> {
    let sites = found.sites;
    let field = excerpt(options.frequency_field.as_deref().unwrap_or_default().as_bytes());
    let problem = if sites.read == 0 && subset.region.is_some() {
        "no site lies in `region`; check the spelling of its chromosome".into()
    } else if sites.read > 0 && sites.unplaced == sites.read {
        "the sites have no positions; give VCF, BCF or PLINK files that have them".into()
    } else if sites.used == 0 && sites.without_frequency > 0 {
        format!(
            "no site has an INFO field '{field}' with a frequency for each ALT allele; check `frequency_field`"
        )
    } else if !found.unmapped.is_empty() && found.unmapped.len() == found.chromosomes.len() {
        let chromosomes = listed(&found.unmapped, "chromosome");
        format!(
            "`map` has nothing for the sites on {chromosomes}; check its names, and that its positions are in bases"
        )
    } else if !found.like_x.is_empty() && subset.region.is_none() {
        format!(
            "runs fill {} in a fifth of the people or more, as they fill X in males; if that is X or Z, \
             name it so or give `samples` with both sexes, and if not, give the number of `autosomes`",
            listed(&found.like_x, "chromosome")
        )
    } else {
        return Ok(());
    };
    Err(Error::new(problem))
}

fn warnings(found: &Found, subset: &Subset, options: &Options) -> Vec<String> {
    let mut warnings = subset.warnings(&found.reassigned);
    let sites = found.sites;
    for (count, lack) in
        [(sites.unplaced, "a place"), (sites.without_frequency, "a frequency in `frequency_field`")]
    {
        warnings
            .extend((count > 0).then(|| format!("{} without {lack} went unused", counted(count, "site"))));
    }
    if sites.used == 0 {
        warnings
            .push("no site on an autosome or X varies enough to be used, so no run could be found".into());
    }
    let unsexed = "went unsearched in people of unknown sex; give `samples` with a column sex";
    warnings.extend(warning(&found.lacking_sexes, "sex chromosome", unsexed));
    warnings.extend(warning(
        &found.unmapped,
        "chromosome",
        "had no sites within `map`, and got a centimorgan to the megabase",
    ));
    if options.frequency_field.is_none() {
        warnings.extend(small_groups(subset));
    }
    warnings
}

/// A warning if frequencies were counted in few people.
fn small_groups(subset: &Subset) -> Option<String> {
    let mut sizes = vec![0; subset.group_names.len()];
    subset.groups.members().iter().flatten().for_each(|&(group, _)| sizes[group as usize] += 1);
    let small: Vec<_> = subset
        .group_names
        .iter()
        .zip(sizes)
        .filter(|(_, size)| *size < FEWEST_PEOPLE)
        .map(|(name, _)| name)
        .collect();
    if small.is_empty() {
        return None;
    }
    let place = if subset.is_grouped { format!(" in {}", listed(&small, "group")) } else { String::new() };
    Some(format!(
        "frequencies come from under {FEWEST_PEOPLE} samples{place}, so runs are less sure; \
         give `frequency_field` if the file has those of a population"
    ))
}

fn draw(mut people: Vec<(Inbreeding, &Person)>, found: &Found) -> Result<Picture> {
    if found.chromosomes.is_empty() {
        return Err(Error::new(
            "there is nothing to plot, since no chromosome could be searched; leave out `plot`",
        ));
    }
    let bases = |person: &Person| person.runs.iter().map(|run| run.bases.end - run.bases.start).sum::<u64>();
    people.sort_by(|a, b| {
        b.0.f_roh.max(0.0).total_cmp(&a.0.f_roh.max(0.0)).then_with(|| bases(b.1).cmp(&bases(a.1)))
    });
    let (all, with_runs) =
        (people.len(), people.iter().filter(|(_, person)| !person.runs.is_empty()).count());
    let drawn = if all <= MOST_DRAWN { all } else { with_runs.clamp(1, MOST_DRAWN) };
    let title = if drawn == all {
        "Runs of homozygosity".into()
    } else {
        format!("Runs of homozygosity in the {drawn} most inbred of {}", counted(all, "sample"))
    };
    let row = |(row, person): &(Inbreeding, &Person)| PersonRuns {
        name: row.sample.to_string(),
        inbreeding: row.f_roh,
        runs: person.runs.iter().map(|run| (run.chromosome, run.bases.clone())).collect(),
    };
    let chromosomes = found.chromosomes.iter().map(|own| (own.name.clone(), own.covered.clone())).collect();
    Ok(RunMap { title, chromosomes, people: people.iter().take(drawn).map(row).collect() }.draw())
}
