//! Searching sequences with profiles.

use std::collections::BTreeMap;
use std::fmt;

use mendov_io::{Cell, Result, Row, Sink, Text};
use mendov_plot::{DomainMap, Protein};
use mendov_profile::search::{self, Query, Ranking, Reported, Search, Threshold, Unranked};
use mendov_seq::{Layouts, Sequences, Symbols};

use crate::options::{self, Options as _};
use crate::verbs::{Canvas, Report, Source, counted};

/// Which hits to report.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Report by each profile's gathering thresholds, as Pfam does
    #[option(alias = "cut_ga", conflicts = "max_e min_score max_domain_e min_domain_score")]
    pub cut_ga: bool,
    /// Report sequences up to this E-value
    #[option(default = 10.0, range = 0.., short = 'E')]
    pub max_e: f64,
    /// Report sequences from this score, in place of an E-value
    #[option(short = 'T', value = "BITS", conflicts = "max_e")]
    pub min_score: Option<f64>,
    /// Report their domains up to this conditional E-value
    #[option(default = 10.0, range = 0.., alias = "domE")]
    pub max_domain_e: f64,
    /// Report their domains from this score, in place of an E-value
    #[option(alias = "domT", value = "BITS", conflicts = "max_domain_e")]
    pub min_domain_score: Option<f64>,
    /// Go sequence by sequence, with E-values that count the profiles, as hmmscan does
    pub scan: bool,
    /// Keep only the best of domains that overlap
    pub best: bool,
    /// Turn the filters off: a little more sensitive, and far slower
    pub max: bool,
    /// Work out E-values for this many sequences, so that shards of a database agree; by default those read
    #[option(range = 1e-6..=1e18, short = 'Z', value = "N")]
    pub comparisons: Option<f64>,
    /// Work out conditional E-values for this many hits; by default those reported
    #[option(range = 1e-6..=1e18, alias = "domZ", value = "N")]
    pub domain_comparisons: Option<f64>,
    /// Seeds the splitting of regions that may hold several domains
    #[option(default = 1)]
    pub seed: u64,
}

impl Options {
    /// Sets up a search by these options.
    pub fn apply(&self, mut search: Search) -> Result<Search> {
        self.check()?;
        let threshold = |bits: Option<f64>, e_value: f64| match bits {
            _ if self.cut_ga => Threshold::Gathering,
            Some(bits) => Threshold::Bits(bits),
            None => Threshold::EValue(e_value),
        };
        let Self { scan, best, comparisons, domain_comparisons, .. } = *self;
        let sequence = threshold(self.min_score, self.max_e);
        let domain = threshold(self.min_domain_score, self.max_domain_e);
        search.ranking = Ranking { sequence, domain, scan, best, comparisons, domain_comparisons };
        (search.filtered, search.seed) = (!self.max, self.seed);
        Ok(search)
    }
}

/// One domain. Positions count from 1 and include both ends, and E-values are held as logarithms.
#[derive(Clone, Debug, PartialEq, Row)]
#[expect(missing_docs, reason = "docs/search.md explains each column")]
pub struct Domain {
    pub target: Text,
    pub profile: Text,
    #[row(with = seven_digits)]
    pub score_bits: f64,
    #[row(name = "e_value", with = e_value)]
    pub ln_e_value: f64,
    #[row(with = seven_digits)]
    pub domain_score_bits: f64,
    #[row(name = "domain_e_value", with = e_value)]
    pub ln_domain_e_value: f64,
    pub target_start: usize,
    pub target_end: usize,
    pub profile_start: usize,
    pub profile_end: usize,
    pub envelope_start: usize,
    pub envelope_end: usize,
    pub domain: usize,
    pub domains: usize,
    #[row(name = "conditional_e_value", with = e_value)]
    pub ln_conditional_e_value: f64,
    #[row(with = seven_digits)]
    pub bias_bits: f64,
    #[row(with = seven_digits)]
    pub domain_bias_bits: f64,
    #[row(with = seven_digits)]
    pub accuracy: f64,
    pub target_length: usize,
    pub profile_length: usize,
}

/// That is what the kernels' floats hold.
fn seven_digits(value: f64) -> Cell<'static> {
    Cell::Real(format!("{value:.6e}").parse().unwrap_or(value))
}

fn e_value(ln: f64) -> Cell<'static> {
    if ln.exp().is_normal() { seven_digits(ln.exp()) } else { Cell::Exp(ln) }
}

/// What was found.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// Query by query, the best first.
    #[row(skip)]
    pub hits: Vec<Reported>,
    /// Their domains.
    pub found: usize,
    /// The profiles.
    pub profiles: usize,
    /// The sequences that were searched.
    pub sequences: usize,
    #[row(skip)]
    is_dna: bool,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (found, profiles) = (counted(self.found, "domain"), counted(self.profiles, "profile"));
        let strand = if self.is_dna { ", on the given strand" } else { "" };
        write!(f, "found {found} of {profiles} in {}{strand}", counted(self.sequences, "sequence"))
    }
}

/// Searches on threads. The sequences are read once.
pub fn run(
    search: &Search,
    source: &Source,
    rows: &mut Sink<Domain>,
    plot: &mut Canvas,
) -> Result<Report<Summary>> {
    let Report { summary: found, warnings } = find(search, source)?;
    Ok(Report { summary: rank(search, found, rows, plot)?, warnings })
}

/// The first half of [`run`], for one shard of a database.
pub fn find(search: &Search, source: &Source) -> Result<Report<Unranked>> {
    let (alphabet, mut checked_file) = (search.queries()[0].alphabet(), String::new());
    let mut reader = source.open(alphabet, Layouts::Named)?;
    if search.descriptions {
        reader.keep_descriptions();
    }
    let mut next = || {
        let mut batch = Sequences::new(alphabet);
        let more = reader.read_batch(&mut batch, Search::BATCH)?;
        if more && checked_file != reader.name() {
            checked_file = reader.name().into();
            let sequences = batch.iter().filter_map(Symbols::narrow);
            alphabet.refuse_dna(sequences, "profiles").map_err(|error| error.in_file(&checked_file))?;
        }
        Ok(more.then_some(batch))
    };
    let found = search.find(std::iter::from_fn(|| next().transpose()))?;
    Ok(Report::of(found, &reader))
}

/// The second half, for the hits of all shards.
pub fn rank(search: &Search, found: Unranked, rows: &mut Sink<Domain>, plot: &mut Canvas) -> Result<Summary> {
    let (queries, search::Results { hits, sequences, .. }) = (search.queries(), search.rank(found));
    if rows.is_wanted() {
        rows.extend_in_parallel(hits.len(), |index, batch| batch.extend(domains(queries, &hits[index])))?;
    }
    plot.draw(|| Ok(domain_map(queries, &hits).draw()))?;
    let found = hits.iter().map(|hit| hit.shown.len()).sum();
    Ok(Summary { hits, found, profiles: queries.len(), sequences, is_dna: queries[0].alphabet().is_dna() })
}

fn domains(queries: &[Query], report: &Reported) -> impl Iterator<Item = Domain> {
    let (query, target, hit) = (&queries[report.found.profile], &report.found.target, &report.found.hit);
    (1..).zip(report.domains()).map(move |(number, domain)| Domain {
        target: Text::new(&target.id),
        profile: Text::new(&query.name),
        score_bits: hit.score_bits,
        ln_e_value: report.ln_e_value(),
        domain_score_bits: domain.score_bits,
        ln_domain_e_value: report.ln_domain_e_value(domain),
        target_start: domain.letters.start + 1,
        target_end: domain.letters.end,
        profile_start: domain.nodes.start + 1,
        profile_end: domain.nodes.end,
        envelope_start: domain.envelope.start + 1,
        envelope_end: domain.envelope.end,
        domain: number,
        domains: report.shown.len(),
        ln_conditional_e_value: report.ln_conditional_e_value(domain),
        bias_bits: hit.bias_bits,
        domain_bias_bits: domain.bias_bits,
        accuracy: domain.accuracy,
        target_length: target.length,
        profile_length: query.nodes(),
    })
}

/// The sequences in the order of the input.
fn domain_map(queries: &[Query], hits: &[Reported]) -> DomainMap {
    let mut proteins = BTreeMap::new();
    for report in hits.iter().filter(|report| !report.shown.is_empty()) {
        let (target, name) = (&report.found.target, &queries[report.found.profile].name);
        let new = || Protein { name: target.id.clone(), length: target.length, domains: Vec::new() };
        let domains = report.domains().map(|domain| (domain.letters.clone(), name.clone()));
        proteins.entry(target.index).or_insert_with(new).domains.extend(domains);
    }
    DomainMap { proteins: proteins.into_values().collect() }
}
