//! What the HTML report says.

use mendov_motif::{
    Discovered, Discovery, Estimator, Match, Method, Motif, Occupancy, Search, Significance, Strand,
    best_matches, file,
};
use mendov_plot::{Logo, MotifReport, MotifSection};

use super::logo_of_motif;
use crate::files::counted;

const MATCHES_SHOWN: usize = 3;

fn facts<const N: usize>(facts: [(&str, String); N]) -> Vec<(String, String)> {
    facts.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

fn logo(motif: &Motif) -> Logo {
    logo_of_motif(motif, &Estimator::default())
}

/// The page on what `search` found in `sequences`, which are called `name`. `database` may be empty.
pub fn report(
    name: &str,
    sequences: &[&[u8]],
    search: &Search,
    found: &Discovery,
    database: &[Motif],
) -> MotifReport {
    let letters = counted(sequences.iter().map(|codes| codes.len()).sum(), "letter");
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
        title: format!("{} in {name}", counted(found.motifs.len(), "motif")),
        facts: facts([
            (
                "Input",
                format!(
                    "{}, {letters}",
                    counted(sequences.len(), &format!("{} sequence", search.residues.name()))
                ),
            ),
            ("Search", format!("{method}, {sites} a sequence{strands}, seed {}", search.seed)),
            ("Background", format!("order {}; {}", found.order, shares.collect::<Vec<_>>().join(", "))),
            ("Program", format!("mendov {}", env!("CARGO_PKG_VERSION"))),
        ]),
        motifs: found.motifs.iter().map(|found| section(found, sequences, search, database)).collect(),
    }
}

fn section(found: &Discovered, sequences: &[&[u8]], search: &Search, database: &[Motif]) -> MotifSection {
    let Discovered { motif, sites, significance } = found;
    let holding = sites.chunk_by(|a, b| a.sequence == b.sequence).count();
    let share = |part: usize, whole: usize| format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64);
    let basis = match *significance {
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
    };
    let mut logos = vec![("Motif".into(), logo(motif))];
    logos.extend(
        search.reads_both_strands().then(|| ("Reverse complement".into(), logo(&motif.reverse_complement()))),
    );
    let mut lengths: Vec<usize> = sites.iter().map(|site| sequences[site.sequence].len()).collect();
    lengths.sort_unstable();
    let offset = |site: &mendov_motif::Site| {
        site.start as f64 + (motif.width() as f64 - sequences[site.sequence].len() as f64) / 2.0
    };
    let matches = best_matches(motif, database, MATCHES_SHOWN, search.both_strands);
    MotifSection {
        title: motif.id.clone(),
        warning: (!motif.is_significant())
            .then(|| "Chance could give this motif: its E-value is above 0.05.".into()),
        facts: facts([
            (
                "Sites",
                format!(
                    "{} in {} ({})",
                    counted(sites.len(), "site"),
                    counted(holding, "sequence"),
                    share(holding, sequences.len())
                ),
            ),
            ("E-value", format!("{}: {basis}", file::scientific(motif.ln_e_value.unwrap_or(0.0)))),
            (
                "Information",
                format!("{:.1} bits in {}", motif.information_bits(), counted(motif.width(), "column")),
            ),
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
    let names = format!("{} {}", known.id, known.name);
    let caption = format!("{}{note}: correlation {:.2}", names.trim(), found.correlation);
    (caption, vec![shifted(query, -found.offset), shifted(&turned, found.offset)])
}
