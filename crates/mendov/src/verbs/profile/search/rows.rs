//! The table and the picture of a search.

use std::collections::BTreeMap;

use mendov_io::{Cell, Row, Text};
use mendov_plot::{DomainMap, Protein};
use mendov_profile::search::{Query, Reported, Search};
use mendov_seq::Strand;

/// One domain. Positions count from 1 along the given strand and include both ends, and
/// E-values are held as logarithms.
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
    pub strand: Strand,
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
    pub profile_accession: Option<Text>,
    pub profile_description: Option<Text>,
    pub target_description: Option<Text>,
}

/// That is what the kernels' floats hold.
fn seven_digits(value: f64) -> Cell<'static> {
    Cell::Real(format!("{value:.6e}").parse().unwrap_or(value))
}

fn e_value(ln: f64) -> Cell<'static> {
    if ln.exp().is_normal() { seven_digits(ln.exp()) } else { Cell::Exp(ln) }
}

/// The columns that say nothing in this kind of search.
pub(super) fn needless_columns(search: &Search) -> &'static [&'static str] {
    match search.windows {
        Some(_) => &[
            "domain_score_bits",
            "domain_e_value",
            "domain",
            "domains",
            "conditional_e_value",
            "domain_bias_bits",
        ],
        None => &["strand"],
    }
}

pub(super) fn domains(queries: &[Query], report: &Reported) -> impl Iterator<Item = Domain> {
    let (query, target, hit) = (&queries[report.found.profile], &report.found.target, report.found.hit());
    (1..).zip(report.domains()).map(move |(number, domain)| Domain {
        target: Text::new(&target.id),
        profile: Text::new(&query.name),
        score_bits: hit.score_bits,
        ln_e_value: report.ln_e_value(),
        domain_score_bits: domain.score_bits,
        ln_domain_e_value: report.ln_domain_e_value(&domain),
        target_start: domain.letters.start + 1,
        target_end: domain.letters.end,
        strand: report.found.strand(),
        profile_start: domain.nodes.start + 1,
        profile_end: domain.nodes.end,
        envelope_start: domain.envelope.start + 1,
        envelope_end: domain.envelope.end,
        domain: number,
        domains: report.status.shown.len(),
        ln_conditional_e_value: report.ln_conditional_e_value(&domain),
        bias_bits: hit.bias_bits,
        domain_bias_bits: domain.bias_bits,
        accuracy: domain.accuracy,
        target_length: target.length,
        profile_length: query.nodes(),
        profile_accession: query.accession.as_ref().map(Text::new),
        profile_description: query.description.as_ref().map(Text::new),
        target_description: Some(Text::new(&target.description)).filter(|text| !text.is_empty()),
    })
}

/// The sequences in the order of the input.
pub(super) fn domain_map(queries: &[Query], hits: &[Reported]) -> DomainMap {
    let mut proteins = BTreeMap::new();
    for report in hits.iter().filter(|report| !report.status.shown.is_empty()) {
        let (target, name) = (&report.found.target, &queries[report.found.profile].name);
        let new = || Protein { name: target.id.clone(), length: target.length, domains: Vec::new() };
        let domains = report.domains().map(|domain| (domain.letters.clone(), name.clone()));
        proteins.entry(target.index).or_insert_with(new).domains.extend(domains);
    }
    DomainMap { proteins: proteins.into_values().collect() }
}
