//! What the HTML report says.

use mendov_motif::{
    Discovered, Estimator, Match, Method, Motif, Occupancy, Search, Significance, Site, Strand, best_matches,
};
use mendov_plot::{Logo, MotifReport, MotifSection};

use super::find::{Summary, e_value};
use super::logo::logo_of_motif;
use super::{Peaks, sequences_of};
use crate::verbs::counted;

const MATCHES_SHOWN: usize = 3;

fn facts<const N: usize>(facts: [(&str, String); N]) -> Vec<(String, String)> {
    facts.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

fn logo(motif: &Motif) -> Logo {
    logo_of_motif(motif, &Estimator::default())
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
    MotifReport {
        title: format!("{} in {}", counted(found.motifs.len(), "motif"), peaks.name),
        facts: facts([
            ("Input", input),
            ("Search", format!("{method}, {sites} a sequence{strands}, seed {}", search.seed)),
            ("Background", format!("order {}; {}", found.order, shares.collect::<Vec<_>>().join(", "))),
            ("Program", format!("mendov {}", env!("CARGO_PKG_VERSION"))),
        ]),
        motifs: found.motifs.iter().map(|found| section(found, &peaks.codes, search, database)).collect(),
    }
}

fn share(part: usize, whole: usize) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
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

fn section(found: &Discovered, sequences: &[Vec<u8>], search: &Search, database: &[Motif]) -> MotifSection {
    let Discovered { motif, sites, significance } = found;
    let holding = sites.chunk_by(|a, b| a.sequence == b.sequence).count();
    let holders = format!("{} ({})", counted(holding, "sequence"), share(holding, sequences.len()));
    let information = format!("{:.1} bits in {}", motif.information_bits(), counted(motif.width(), "column"));
    let mut logos = vec![("Motif".into(), logo(motif))];
    logos.extend(
        search.reads_both_strands().then(|| ("Reverse complement".into(), logo(&motif.reverse_complement()))),
    );
    let mut lengths: Vec<usize> = sites.iter().map(|site| sequences[site.sequence].len()).collect();
    lengths.sort_unstable();
    let offset = |site: &Site| {
        site.start as f64 + (motif.width() as f64 - sequences[site.sequence].len() as f64) / 2.0
    };
    let matches = best_matches(motif, database, MATCHES_SHOWN, search.both_strands);
    MotifSection {
        title: motif.id.clone(),
        warning: (!motif.is_significant())
            .then(|| "Chance could give this motif: its E-value is above 0.05.".into()),
        facts: facts([
            ("Sites", format!("{} in {holders}", counted(sites.len(), "site"))),
            ("E-value", format!("{}: {}", e_value(motif), basis(significance))),
            ("Information", information),
        ]),
        logos,
        offsets: sites.iter().map(offset).collect(),
        reach: lengths.get(lengths.len() * 99 / 100).map_or(0.0, |&length| length as f64 / 2.0),
        matches: matches.iter().map(|found| aligned(motif, &database[found.index], found)).collect(),
    }
}

/// A caption, and the two logos with their matching columns above one another.
fn aligned(query: &Motif, known: &Motif, found: &Match) -> (String, Vec<Logo>) {
    let (turned, note) = match found.strand {
        Strand::Forward => (known.clone(), ""),
        Strand::Reverse => (known.reverse_complement(), ", reverse complement"),
    };
    let shifted = |motif: &Motif, by: isize| {
        let mut logo = logo(motif);
        logo.columns.splice(..0, vec![Vec::new(); by.max(0) as usize]);
        Logo { first: 1 - by.max(0), ..logo }
    };
    let caption = format!("{}{note}: correlation {:.2}", known.title(), found.correlation);
    (caption, vec![shifted(query, -found.offset), shifted(&turned, found.offset)])
}
