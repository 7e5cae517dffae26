//! Discovering motifs.

use std::fmt;

use mendov_io::{Result, Row, Sink, excerpt};
use mendov_motif::{Discovered, Discovery, Library, Match, Method, Motif, Occupancy, Residues, Search, file};
use mendov_plot::Logo;
use mendov_seq::Strands;

use super::compare::{SIGNIFICANT, brief};
use super::logo::{picture, plain_logo};
use super::{Peaks, SiteRow, sequences_of, write_left_out};
use crate::options::{self, Options as _, choices};
use crate::verbs::{Canvas, Report, counted};

/// What to look for.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// The number of motifs to find
    #[option(default = 1, range = 1..=100)]
    pub motifs: usize,
    /// The width of every motif; by default it is chosen for each
    #[option(value = "W", conflicts = "min_width max_width")]
    pub width: Option<usize>,
    /// The least width to choose; by default 6
    #[option(value = "W")]
    pub min_width: Option<usize>,
    /// The greatest width to choose, up to 60; by default 30
    #[option(value = "W")]
    pub max_width: Option<usize>,
    /// How sites are fitted
    #[option(default = "gibbs")]
    pub method: Method,
    /// Sites in each sequence: exactly one (oops), zero or one (zoops), or any number
    #[option(default = "zoops")]
    pub sites: Occupancy,
    /// Search DNA on both strands, or only as given
    #[option(default = "both")]
    pub strand: Strands,
    /// Find only motifs that equal their reverse complement
    pub palindrome: bool,
    /// Search simple repeats too, such as AAAA… or CACA…
    pub keep_repeats: bool,
    /// Markov order of the background and the shuffles; by default 2 for DNA, less for little data, and 0 for protein
    #[option(value = "K")]
    pub order: Option<usize>,
    /// How many starting points to try for each motif; by default 12 to 48, to suit the size of the input
    #[option(range = 1..=10_000)]
    pub restarts: Option<usize>,
    /// Seed for every random choice
    #[option(default = 1)]
    pub seed: u64,
}

choices!(Method { "gibbs" => Gibbs, "em" => Em });
choices!(Occupancy { "oops" => One, "zoops" => ZeroOrOne, "any|anr" => Any });

impl Options {
    fn search(&self, residues: Residues) -> Search {
        let usual = Search::new(residues).widths;
        let (least, most) = (self.width.or(self.min_width), self.width.or(self.max_width));
        let least = least.unwrap_or(most.unwrap_or(usize::MAX).min(*usual.start()));
        Search {
            residues,
            motifs: self.motifs,
            widths: least..=most.unwrap_or(least.max(*usual.end())),
            method: self.method,
            occupancy: self.sites,
            both_strands: self.strand == Strands::Both,
            palindrome: self.palindrome,
            keep_repeats: self.keep_repeats,
            order: self.order,
            restarts: self.restarts,
            seed: self.seed,
        }
    }
}

/// What was found.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// The sequences searched.
    pub sequences: usize,
    /// Their letters.
    pub letters: usize,
    /// The sequences that have no room for the first motif.
    pub too_short: usize,
    /// The motifs and their sites.
    #[row(skip)]
    pub discovery: Discovery,
    /// For each motif, the significant matches in the database, best first, each with its title.
    #[row(skip)]
    pub matches: Vec<Vec<(String, Match)>>,
    /// What was looked for.
    #[row(skip)]
    pub search: Search,
}

impl Summary {
    /// The motifs, best first.
    pub fn motifs(&self) -> impl ExactSizeIterator<Item = &Motif> {
        self.discovery.motifs.iter().map(|found| &found.motif)
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let doubtful: Vec<&str> =
            self.motifs().filter(|motif| !motif.is_significant()).map(|motif| &*motif.id).collect();
        if !doubtful.is_empty() {
            warnings.push(format!("chance could give {}: the E-value is above 0.05", doubtful.join(" and ")));
        }
        let (found, wanted) = (self.motifs().len(), self.search.motifs);
        if found < wanted {
            warnings
                .push(format!("found {found} of {}: nothing else has two sites", counted(wanted, "motif")));
        }
        warnings
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&sequences_of(self.sequences, self.search.residues))?;
        if self.too_short > 0 {
            write!(f, " ({} too short for a site)", counted(self.too_short, "sequence"))?;
        }
        f.write_str(if self.motifs().len() == 0 { ": no motif" } else { ":" })?;
        for (index, (motif, matches)) in self.motifs().zip(&self.matches).enumerate() {
            let (comma, sites) = (if index > 0 { "," } else { "" }, motif.sites().round() as usize);
            write!(f, "{comma} {} ({}, E = {}", motif.id, counted(sites, "site"), e_value(motif))?;
            if let Some((title, found)) = matches.first() {
                write!(f, ", closest to {} at q = {}", excerpt(title.as_bytes()), brief(found.q_value))?;
            }
            f.write_str(")")?;
        }
        write_left_out(f, self.discovery.copies, self.discovery.repeat_letters)
    }
}

pub(super) fn e_value(motif: &Motif) -> String {
    file::scientific(motif.ln_e_value.unwrap_or(0.0))
}

/// Searches `peaks`. Motifs are judged against `controls`, or else against shuffles, and compared with
/// any in `database`. Without a motif, nothing is drawn.
pub fn run(
    peaks: &Peaks,
    controls: Option<&Peaks>,
    database: &[Motif],
    options: &Options,
    sites: &mut Sink<SiteRow>,
    plot: &mut Canvas,
) -> Result<Report<Summary>> {
    options.check()?;
    let search = options.search(peaks.residues);
    let discovery = search
        .run(&peaks.slices(), controls.map(Peaks::slices).as_deref())
        .map_err(|error| peaks.blamed(error))?;
    discovery.motifs.iter().try_for_each(|found| sites.extend(site_rows(peaks, found)))?;
    let library = Library::new(database, peaks.residues, search.both_strands);
    let matches = |found: &Discovered| {
        let titled = |found: Match| (database[found.index].title(), found);
        Ok(library.matches(&found.motif, SIGNIFICANT)?.into_iter().map(titled).collect())
    };
    let width = discovery.motifs.first().map_or(*search.widths.start(), |found| found.motif.width());
    let summary = Summary {
        sequences: peaks.codes.len(),
        letters: peaks.codes.iter().map(Vec::len).sum(),
        too_short: peaks.codes.iter().filter(|codes| codes.len() < width).count(),
        matches: discovery.motifs.iter().map(matches).collect::<Result<_>>()?,
        discovery,
        search,
    };
    if summary.motifs().len() > 0 {
        let logo = |motif: &Motif| Logo { title: motif.id.clone(), ..plain_logo(motif) };
        plot.draw(|| picture(&summary.motifs().map(logo).collect::<Vec<_>>()))?;
    }
    let mut warnings = [peaks.warnings_with(controls), summary.warnings()].concat();
    if !database.is_empty() && library.is_empty() {
        warnings.push(format!("the database has no {} motif", peaks.residues.name()));
    }
    Ok(Report { summary, warnings })
}

/// The score is ten times the log-odds in bits.
fn site_rows(peaks: &Peaks, found: &Discovered) -> impl Iterator<Item = SiteRow> {
    found.sites.iter().map(|site| {
        let (locus, width) = (&peaks.loci[site.sequence], found.motif.width());
        let (start, strand) = locus.place(site.start, width, site.strand);
        let (chrom, name) = (locus.name.clone(), (&found.motif.id).into());
        let score = (10.0 * site.score_bits).round().clamp(0.0, 1000.0) as u32;
        SiteRow { chrom, start, end: start + width, name, score, strand }
    })
}
