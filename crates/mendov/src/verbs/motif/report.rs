//! What the HTML report of a search says.

use mendov_motif::{Discovered, Match, Method, Motif, Occupancy, Search, Significance, Site};
use mendov_plot::{Logo, MotifReport, MotifSection, Positions};

use super::compare::{MATCHES_SHOWN, aligned, caption};
use super::find::{Summary, e_value};
use super::logo::plain_logo;
use super::{Peaks, sequences_of};
use crate::verbs::counted;

pub(super) fn facts<const N: usize>(facts: [(&str, String); N]) -> Vec<(String, String)> {
    facts.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

/// The page on what was found in `peaks`. `database` may be empty.
pub fn report(peaks: &Peaks, summary: &Summary, database: &[Motif]) -> MotifReport {
    let Summary { search, discovery: found, .. } = summary;
    let input = format!(
        "{}, {}",
        sequences_of(summary.sequences, search.residues),
        counted(summary.letters, "letter")
    );
    let method = if search.method == Method::Gibbs { "Gibbs sampling" } else { "EM" };
    let sites = match search.occupancy {
        Occupancy::One => "one site",
        Occupancy::ZeroOrOne => "at most one site",
        Occupancy::Any => "any number of sites",
    };
    let strands = if search.reads_both_strands() { ", both strands" } else { "" };
    let shares = search
        .residues
        .letters()
        .chars()
        .zip(&found.background)
        .map(|(letter, q)| format!("{letter}\u{a0}{q:.3}"));
    let described = |(found, matches): (&Discovered, &Vec<(String, Match)>)| {
        let mut section = section(found, &peaks.codes, search);
        let shown = |(_, matched): &(String, Match)| {
            let known = &database[matched.index];
            (caption(known, matched), aligned(&found.motif, &[(known, matched)]))
        };
        section.matches = matches.iter().take(MATCHES_SHOWN).map(shown).collect();
        if matches.is_empty() && !database.is_empty() {
            section.facts.push(("Known motifs".into(), "none matches with a q-value of 0.05 or less".into()));
        }
        section
    };
    MotifReport {
        title: format!("{} in {}", counted(found.motifs.len(), "motif"), peaks.name),
        facts: facts([
            ("Input", input),
            ("Search", format!("{method}, {sites} a sequence{strands}, seed {}", search.seed)),
            ("Background", format!("order {}; {}", found.order, shares.collect::<Vec<_>>().join(", "))),
            ("Program", format!("mendov {}", env!("CARGO_PKG_VERSION"))),
        ]),
        motifs: found.motifs.iter().zip(&summary.matches).map(described).collect(),
    }
}

pub(super) fn share(part: usize, whole: usize) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// The logo of each strand, with its caption.
pub(super) fn logos(motif: &Motif, both_strands: bool) -> Vec<(String, Logo)> {
    let mut logos = vec![("Motif".into(), plain_logo(motif))];
    logos
        .extend(both_strands.then(|| ("Reverse complement".into(), plain_logo(&motif.reverse_complement()))));
    logos
}

/// Half of a length that few of these exceed.
pub(super) fn reach(lengths: impl Iterator<Item = usize>) -> f64 {
    let mut lengths: Vec<usize> = lengths.collect();
    lengths.sort_unstable();
    lengths.get(lengths.len() * 99 / 100).map_or(0.0, |&length| length as f64 / 2.0)
}

/// What an E-value rests on.
fn basis(significance: &Significance) -> String {
    match *significance {
        Significance::HeldOut { sequences: [own, held], controls: [other, controls] } => format!(
            "it matches {} of {} and {} of {}",
            share(own, held),
            counted(held, "held-out sequence"),
            share(other, controls),
            counted(controls, "control")
        ),
        Significance::Controls { matches: [own, other], places } => format!(
            "it matches at {own} of {} in the sequences and {other} of {} in the controls",
            counted(places[0], "place"),
            counted(places[1], "place")
        ),
        Significance::Alignments => {
            "a bound from the alignment's score, as there are too few sequences to hold any out".into()
        }
    }
}

fn section(found: &Discovered, sequences: &[Vec<u8>], search: &Search) -> MotifSection {
    let Discovered { motif, sites, significance } = found;
    let holding = sites.chunk_by(|a, b| a.sequence == b.sequence).count();
    let holders = format!("{} ({})", counted(holding, "sequence"), share(holding, sequences.len()));
    let information = format!("{:.1} bits in {}", motif.information_bits(), counted(motif.width(), "column"));
    let offset = |site: &Site| {
        site.start as f64 + (motif.width() as f64 - sequences[site.sequence].len() as f64) / 2.0
    };
    MotifSection {
        title: motif.id.clone(),
        warning: (!motif.is_significant())
            .then(|| "Chance could give this motif: its E-value is above 0.05.".into()),
        facts: facts([
            ("Sites", format!("{} in {holders}", counted(sites.len(), "site"))),
            ("E-value", format!("{}: {}", e_value(motif), basis(significance))),
            ("Information", information),
        ]),
        logos: logos(motif, search.reads_both_strands()),
        positions: Positions {
            offsets: sites.iter().map(offset).collect(),
            reach: reach(sites.iter().map(|site| sequences[site.sequence].len())),
        },
        matches: Vec::new(),
    }
}
