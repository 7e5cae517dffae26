//! Testing known motifs for enrichment.

mod report;

use std::fmt;

use mendov_io::{Cell, Result, Row, Sink, Text, excerpt};
use mendov_motif::{Controls, Enriched, Enrichment, EnrichmentTest, Motif, Residues, file};
use mendov_seq::Strands;
pub use report::report;

use super::{Peaks, check_q_value, sequences_of, write_left_out};
use crate::options::{self, Options as _};
use crate::verbs::{Canvas, Report, counted};

/// Losing more than this share of the sequences or of their letters to the matching is worth a warning.
const NOTABLE_LOSS: f64 = 0.25;

/// How to test.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Leave out the motifs with a larger q-value than this
    #[option(value = "Q")]
    pub q_value: Option<f64>,
    /// Scan both strands, or only the given one; by default both for DNA motifs, and given for RNA motifs
    pub strand: Option<Strands>,
    /// Scan simple repeats too, such as AAAA… or CACA…
    pub keep_repeats: bool,
    /// Shuffles keep the words of K + 1 letters; by default K is 2 for DNA, 1 for sequences under 50 bases, and 0 for protein
    #[option(value = "K")]
    pub order: Option<usize>,
    /// Shuffles of each sequence; by default 1, or up to 20 for a small input
    #[option(range = 1..=100)]
    pub shuffles: Option<usize>,
    /// Seed for every random choice
    #[option(default = 1)]
    pub seed: u64,
}

/// One motif's enrichment.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct EnrichmentRow {
    /// Its id.
    pub motif: Text,
    /// Its name.
    pub name: Text,
    /// `with_site` over `expected`, with one added to each.
    #[row(with = Cell::Rounded)]
    pub enrichment: f64,
    /// The logarithm of the p-value.
    #[row(name = "p", with = probability)]
    pub ln_p: f64,
    /// That of Benjamini and Hochberg's q-value, over the library.
    #[row(name = "q", with = probability)]
    pub ln_q: f64,
    /// The sequences that have a site.
    pub with_site: usize,
    /// How many would have one at the rate of their controls.
    #[row(with = Cell::Rounded)]
    pub expected: f64,
    /// The largest p-value of a site.
    #[row(with = Cell::Rounded)]
    pub site_p: f64,
    /// The central part of the sequences in which best sites gather most clearly.
    pub central_share: f64,
    /// The share of best sites that lie there, over `central_share`.
    #[row(with = Cell::Rounded)]
    pub central_enrichment: f64,
    /// The logarithm of the p-value for that.
    #[row(name = "central_p", with = probability)]
    pub central_ln_p: f64,
    /// That of its q-value.
    #[row(name = "central_q", with = probability)]
    pub central_ln_q: f64,
    /// The p-value in a form that other programs can read however small it is.
    #[row(with = Cell::Rounded)]
    pub neg_log10_p: f64,
    /// A letter for each column.
    pub consensus: Text,
}

/// Six digits, unless it lies below the range of a number.
fn probability(ln: f64) -> Cell<'static> {
    if ln > -690.0 { Cell::Rounded(ln.exp()) } else { Cell::Exp(ln) }
}

impl EnrichmentRow {
    fn of(motif: &Motif, found: &Enriched) -> Self {
        Self {
            motif: (&motif.id).into(),
            name: (&motif.name).into(),
            enrichment: found.enrichment(),
            ln_p: found.ln_p,
            ln_q: found.ln_q,
            with_site: found.with_site,
            expected: found.expected,
            site_p: found.site_p_value,
            central_share: found.central.share,
            central_enrichment: found.central.enrichment,
            central_ln_p: found.central.ln_p,
            central_ln_q: found.central.ln_q,
            neg_log10_p: found.ln_p.abs() * std::f64::consts::LOG10_E,
            consensus: motif.consensus().into(),
        }
    }
}

/// What was tested.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// The motifs with a q-value of at most 0.05.
    pub enriched: usize,
    /// All motifs.
    pub motifs: usize,
    /// The sequences that were tested. Copies count once.
    pub sequences: usize,
    /// The controls that they were compared with.
    pub controls: usize,
    /// Every motif's figures.
    #[row(skip)]
    pub enrichment: Enrichment,
    /// How they were tested.
    #[row(skip)]
    pub test: EnrichmentTest,
    #[row(skip)]
    residues: Residues,
    /// The title of the best motif.
    #[row(skip)]
    best: String,
}

impl Summary {
    fn controls_in_words(&self) -> String {
        match self.enrichment.controls {
            Controls::Shuffles { each, order } => {
                format!("{} of each, of order {order}", counted(each, "shuffle"))
            }
            Controls::Matched { .. } => counted(self.controls, "matched control"),
        }
    }

    fn warnings(&self) -> Vec<String> {
        let Controls::Matched { unmatched, trimmed } = self.enrichment.controls else { return Vec::new() };
        let mut warnings = Vec::new();
        if unmatched as f64 > NOTABLE_LOSS * (unmatched + self.sequences) as f64 {
            let unmatched = counted(unmatched, "sequence");
            warnings.push(format!(
                "left out {unmatched} for want of controls of like composition; more controls would help"
            ));
        }
        if trimmed > NOTABLE_LOSS {
            let percent = 100.0 * trimmed;
            warnings.push(format!(
                "trimmed {percent:.0}% of the letters off the sequences' ends, as the controls are shorter"
            ));
        }
        warnings
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (motifs, sequences) =
            (counted(self.motifs, "motif"), sequences_of(self.sequences, self.residues));
        write!(
            f,
            "{} of {motifs} enriched in {sequences} against {}",
            self.enriched,
            self.controls_in_words()
        )?;
        if self.enriched > 0 {
            let best = &self.enrichment.motifs[0];
            let (title, q_value) = (excerpt(self.best.as_bytes()), file::scientific(best.ln_q));
            write!(f, "; first is {title} ({:.1} times, q = {q_value})", best.enrichment())?;
        }
        write_left_out(f, self.enrichment.copies, self.enrichment.repeat_letters)
    }
}

/// Tests each motif in `peaks` against `controls`, or else against shuffles.
pub fn run(
    motifs: &[Motif],
    peaks: &Peaks,
    controls: Option<&Peaks>,
    options: &Options,
    rows: &mut Sink<EnrichmentRow>,
    plot: &mut Canvas,
) -> Result<Report<Summary>> {
    options.check()?;
    options.q_value.map_or(Ok(()), check_q_value)?;
    controls.into_iter().chain([peaks]).try_for_each(|sequences| sequences.check_suit(motifs))?;
    let test = EnrichmentTest {
        both_strands: options.strand != Some(Strands::Given),
        rna_on_both_strands: options.strand == Some(Strands::Both),
        keep_repeats: options.keep_repeats,
        order: options.order,
        shuffles: options.shuffles,
        seed: options.seed,
    };
    let enrichment = test
        .run(motifs, &peaks.slices(), controls.map(Peaks::slices).as_deref())
        .map_err(|error| peaks.blamed(error))?;
    let ln_cut = options.q_value.map_or(0.0, f64::ln);
    let wanted = enrichment.motifs.iter().filter(|found| found.ln_q <= ln_cut);
    rows.extend(wanted.map(|found| EnrichmentRow::of(&motifs[found.index], found)))?;
    let summary = Summary {
        enriched: enrichment.motifs.iter().filter(|found| found.is_significant()).count(),
        motifs: motifs.len(),
        sequences: enrichment.sequences,
        controls: enrichment.control_count,
        residues: peaks.residues,
        best: motifs[enrichment.motifs[0].index].title(),
        enrichment,
        test,
    };
    plot.draw(|| report::picture(motifs, &summary))?;
    let warnings = [peaks.warnings_with(controls), summary.warnings()].concat();
    Ok(Report { summary, warnings })
}
