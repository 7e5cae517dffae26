//! The page and the picture of an enrichment. A library holds many motifs that are nearly the same, so both show
//! one of each family.

use mendov_io::Result;
use mendov_motif::{Enriched, Library, Match, Motif, Residues, file};
use mendov_plot::{Logo, MotifReport, MotifSection, Picture, Positions};

use super::Summary;
use crate::verbs::counted;
use crate::verbs::motif::compare::SIGNIFICANT;
use crate::verbs::motif::logo::plain_logo;
use crate::verbs::motif::report::{facts, logos, reach, share};
use crate::verbs::motif::{Peaks, sequences_of};

const FAMILIES_ON_A_PAGE: usize = 20;
const FAMILIES_DRAWN: usize = 5;
const RELATIVES_NAMED: usize = 30;
/// A relative matches significantly, and its aligned columns correlate at least this well.
const LEAST_CORRELATION: f64 = 0.75;

/// An enriched motif, and the enriched ones behind it that are like it.
struct Family<'a> {
    motif: &'a Motif,
    found: &'a Enriched,
    relatives: Vec<&'a Motif>,
}

impl Summary {
    fn reads_both_strands(&self, motif: &Motif) -> bool {
        self.residues == Residues::Dna
            && self.test.both_strands
            && (!motif.is_rna || self.test.rna_on_both_strands)
    }

    /// The `most` best families. If nothing is enriched, the best motif stands alone.
    fn families<'a>(&'a self, motifs: &'a [Motif], most: usize) -> Result<Vec<Family<'a>>> {
        let both_strands = motifs.iter().any(|motif| self.reads_both_strands(motif));
        let library = Library::new(motifs, self.residues, both_strands);
        let mut left: Vec<&Enriched> = self.enrichment.motifs[..self.enriched.max(1)].iter().collect();
        let mut families = Vec::new();
        while !left.is_empty() && families.len() < most {
            let found = left.remove(0);
            let motif = &motifs[found.index];
            let matches = library.matches(motif, SIGNIFICANT)?;
            let is_relative = |other: &mut &Enriched| {
                matches
                    .iter()
                    .any(|like: &Match| like.index == other.index && like.correlation >= LEAST_CORRELATION)
            };
            let relatives = left.extract_if(.., is_relative).map(|other| &motifs[other.index]).collect();
            families.push(Family { motif, found, relatives });
        }
        Ok(families)
    }

    fn positions(&self, family: &Family<'_>) -> Result<Positions> {
        let offsets = self.enrichment.offsets(family.motif, family.found)?;
        Ok(Positions { offsets, reach: reach(self.enrichment.lengths()) })
    }
}

/// The logo of each leading family, and where its sites lie.
pub(super) fn picture(motifs: &[Motif], summary: &Summary) -> Result<Picture> {
    let row = |family: &Family<'_>| {
        let Family { motif, found, .. } = family;
        let verdict = if found.is_significant() { "" } else { ", not significant" };
        let (times, q_value) = (found.enrichment(), file::scientific(found.ln_q));
        let title = format!("{}: {times:.1} times as common, q = {q_value}{verdict}", motif.title());
        Ok((Logo { title, ..plain_logo(motif) }, summary.positions(family)?))
    };
    let rows: Vec<_> = summary.families(motifs, FAMILIES_DRAWN)?.iter().map(row).collect::<Result<_>>()?;
    Ok(Positions::draw_beside_logos(&rows))
}

/// The page on which of `motifs` are enriched in `peaks`.
pub fn report(motifs: &[Motif], peaks: &Peaks, summary: &Summary) -> Result<MotifReport> {
    let families = summary.families(motifs, FAMILIES_ON_A_PAGE)?;
    let mut shown = "the best of each family of like motifs".to_owned();
    let covered: usize = families.iter().map(|family| 1 + family.relatives.len()).sum();
    if let rest @ 1.. = summary.enriched.saturating_sub(covered) {
        shown += &format!("; the table has {} of other families", counted(rest, "more enriched motif"));
    }
    Ok(MotifReport {
        title: format!("{} enriched in {}", counted(summary.enriched, "known motif"), peaks.name),
        facts: facts([
            ("Input", sequences_of(summary.sequences, summary.residues)),
            ("Controls", format!("{}, seed {}", summary.controls_in_words(), summary.test.seed)),
            (
                "Library",
                format!(
                    "{}; enriched are those with a q-value of 0.05 or less",
                    counted(summary.motifs, "motif")
                ),
            ),
            ("Shown", shown),
            ("Program", format!("mendov {}", env!("CARGO_PKG_VERSION"))),
        ]),
        motifs: families.iter().map(|family| section(family, summary)).collect::<Result<_>>()?,
    })
}

fn section(family: &Family<'_>, summary: &Summary) -> Result<MotifSection> {
    let Family { motif, found, relatives } = family;
    let [p_value, q_value, site_p] = [found.ln_p, found.ln_q, found.site_p_value.ln()].map(file::scientific);
    let (holders, holding) =
        (counted(found.with_site, "sequence"), share(found.with_site, summary.sequences));
    let central = found.central;
    let centre = if central.ln_q <= SIGNIFICANT.ln() {
        let (part, q_value) = (100.0 * central.share, file::scientific(central.ln_q));
        format!(
            "best sites are {:.1} times as dense in the central {part:.0}%, q = {q_value}",
            central.enrichment
        )
    } else {
        "sites do not gather there".into()
    };
    let mut facts = facts([
        ("Enrichment", format!("{:.1} times, p = {p_value}, q = {q_value}", found.enrichment())),
        (
            "Sites",
            format!(
                "in {holders} ({holding}), where {:.1} were expected; each has p ≤ {site_p}",
                found.expected
            ),
        ),
        ("Centre", centre),
    ]);
    if !relatives.is_empty() {
        let mut names: Vec<String> =
            relatives.iter().take(RELATIVES_NAMED).map(|motif| motif.title()).collect();
        names.extend(
            (relatives.len() > names.len())
                .then(|| format!("and {} more", relatives.len() - RELATIVES_NAMED)),
        );
        facts.push(("Like it, and enriched too".into(), names.join(", ")));
    }
    Ok(MotifSection {
        title: motif.title(),
        warning: (!found.is_significant())
            .then(|| "This motif ranks first, but chance could give its enrichment.".into()),
        facts,
        logos: logos(motif, summary.reads_both_strands(motif)),
        positions: summary.positions(family)?,
        matches: Vec::new(),
    })
}
