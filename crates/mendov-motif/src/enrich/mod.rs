//! Which known motifs are commoner in some sequences than in their controls.
//!
//! Sequences and controls are put into small strata of like length and composition. Without enrichment, those
//! of a stratum that have a site are as likely to be any of its members, whatever the motif. That gives a
//! test that needs no model of the sequences.

mod count;
mod matching;
mod strata;
mod tail;

use std::borrow::Cow;

use mendov_io::{Error, Result};

use crate::copies::{counted_once, left_out};
use crate::false_discovery::ln_q_values;
use crate::repeats::{self, slices};
use crate::shuffle::check_order;
use crate::{Composition, Motif, Residues, Scanner, Scoring, Search};
use count::{Count, HALVINGS, THRESHOLDS};
use strata::Strata;
use tail::{Draw, ln_tail};

/// How to test. The result depends on the seed, and not on the number of threads.
///
/// ```
/// use mendov_motif::{EnrichmentTest, Residues, file};
///
/// let motifs = file::parse(">GATAAC\n0 9 0 9 9 0\n0 0 0 0 0 9\n9 0 0 0 0 0\n0 0 9 0 0 0\n")?;
/// let peaks = ["CTTCAGGATAACTGCATGTA", "TACCGTTATCAGTCATTGCA", "ATGTCAGCGATAACATTCCT", "GCATACGTTATCTAGACTTG"];
/// let peaks = peaks.map(|letters| Residues::Dna.encode(letters).unwrap());
/// let found = EnrichmentTest::default().run(&motifs, &peaks.each_ref().map(Vec::as_slice), None)?;
/// assert!(found.motifs[0].with_site == 4 && found.motifs[0].is_significant());
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct EnrichmentTest {
    /// Whether DNA is also read as its reverse complement.
    pub both_strands: bool,
    /// Whether that holds for motifs of RNA too.
    pub rna_on_both_strands: bool,
    /// Whether simple repeats are scanned too. Otherwise they count as unknown letters.
    pub keep_repeats: bool,
    /// Shuffles keep words of one letter more than this. None takes 2 for DNA, 1 if most sequences have under 50
    /// bases, and 0 for protein.
    pub order: Option<usize>,
    /// The shuffles of each sequence. None takes one, or up to 20 for a small input.
    pub shuffles: Option<usize>,
    /// For every random choice.
    pub seed: u64,
}

impl Default for EnrichmentTest {
    fn default() -> Self {
        Self {
            both_strands: true,
            rna_on_both_strands: false,
            keep_repeats: false,
            order: None,
            shuffles: None,
            seed: 1,
        }
    }
}

/// What the sequences were compared with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Controls {
    /// Themselves, shuffled in blocks of 100 letters or more.
    Shuffles {
        /// The shuffles of each.
        each: usize,
        /// They keep words of one letter more than this.
        order: usize,
    },
    /// The caller's.
    Matched {
        /// The sequences that were left out, as no control is like them.
        unmatched: usize,
        /// The share of the sequences' letters that were trimmed off, as the controls are shorter.
        trimmed: f64,
    },
}

/// The outcome of an [`EnrichmentTest`].
#[derive(Clone, Debug)]
pub struct Enrichment {
    /// Every motif, best first.
    pub motifs: Vec<Enriched>,
    /// The number of sequences that were tested.
    pub sequences: usize,
    /// The number that were left out, as they are copies of others or lie mostly within them.
    pub copies: usize,
    /// The number of controls that they were compared with.
    pub control_count: usize,
    /// What those were.
    pub controls: Controls,
    /// The letters of the sequences that were left out as simple repeats.
    pub repeat_letters: usize,
    strata: Strata,
    scoring: Scoring,
}

/// One motif's enrichment, at the threshold that shows it best.
#[derive(Clone, Debug, PartialEq)]
pub struct Enriched {
    /// Its place in the library.
    pub index: usize,
    /// The threshold: the largest p-value of a site.
    pub site_p_value: f64,
    /// The sequences that have a site.
    pub with_site: usize,
    /// How many would have one at the rate of their controls.
    pub expected: f64,
    /// The logarithm of the p-value, which has been multiplied by the number of thresholds.
    pub ln_p: f64,
    /// That of Benjamini and Hochberg's q-value, over the library.
    pub ln_q: f64,
    /// How the sites gather in the middle of their sequences.
    pub central: Central,
}

/// The central part of the sequences that holds the most surprising number of best sites.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Central {
    /// Its share of the places where a site could lie: a half, a quarter and so on.
    pub share: f64,
    /// The share of best sites that lie there, over `share`. NaN without any site.
    pub enrichment: f64,
    /// The logarithm of the p-value, which has been multiplied by the number of parts.
    pub ln_p: f64,
    /// That of Benjamini and Hochberg's q-value, over the library.
    pub ln_q: f64,
}

impl Enriched {
    /// The sequences with a site over those expected, with one added to each.
    pub fn enrichment(&self) -> f64 {
        (self.with_site as f64 + 1.0) / (self.expected + 1.0)
    }

    /// Whether its q-value is at most 0.05.
    pub fn is_significant(&self) -> bool {
        self.ln_q <= 0.05_f64.ln()
    }
}

impl EnrichmentTest {
    /// Tests each motif in `sequences` against `controls`, or else against shuffles.
    pub fn run(
        &self,
        motifs: &[Motif],
        sequences: &[&[u8]],
        controls: Option<&[&[u8]]>,
    ) -> Result<Enrichment> {
        let residues = motifs.first().ok_or_else(|| Error::usage("there is no motif to test"))?.residues();
        check_order(residues, self.order)?;
        Search::check_size(sequences, controls)?;
        let (masked, repeat_letters) = self.masked(residues, sequences);
        let kept = self.counted_once(residues, &masked, "sequences")?;
        let copies = left_out(residues, &slices(&masked), kept.len());
        let sequences = slices(&kept);
        let (strata, controls) = match controls {
            None => Strata::with_shuffles(residues, &sequences, self)?,
            Some(controls) => {
                let pieces = matching::pieces(controls, &sequences, self.seed);
                let masked = self.masked(residues, &pieces).0;
                let controls = self.counted_once(residues, &masked, "controls")?;
                matching::matched(residues, sequences, slices(&controls), self)?
            }
        };
        // Sequences and controls together set the background, so that it favours neither.
        let scoring = Scoring {
            both_strands: self.both_strands,
            rna_on_both_strands: self.rna_on_both_strands,
            ..Scoring::new(Composition::of(residues, strata.members()).frequencies())
        };
        let scanner = Scanner::graded(motifs, &scoring, &THRESHOLDS)?;
        let counts = count::count(&scanner, motifs, &strata, self.seed);
        let sequences = strata.sequences().count();
        Ok(Enrichment {
            motifs: ranked(counts.iter().enumerate().map(|(index, counts)| tested(index, counts)).collect()),
            sequences,
            copies,
            control_count: strata.members().count() - sequences,
            controls,
            repeat_letters,
            strata,
            scoring,
        })
    }

    fn masked<'a>(&self, residues: Residues, sequences: &[&'a [u8]]) -> (Vec<Cow<'a, [u8]>>, usize) {
        if self.keep_repeats {
            return (sequences.iter().copied().map(Cow::Borrowed).collect(), 0);
        }
        repeats::masked(residues, sequences)
    }

    fn counted_once<'a>(
        &self,
        residues: Residues,
        all: &'a [Cow<'_, [u8]>],
        what: &str,
    ) -> Result<Vec<Cow<'a, [u8]>>> {
        let kept = counted_once(residues, residues.strands(self.both_strands), &slices(all));
        if kept.is_empty() {
            let outside = if self.keep_repeats { "" } else { " outside simple repeats" };
            return Err(Error::new(format_args!(
                "the {what} have no unambiguous letter{outside}; give others"
            )));
        }
        Ok(kept)
    }
}

impl Enrichment {
    /// How far the middle of each site of a tested motif lies from the centre of its sequence.
    pub fn offsets(&self, motif: &Motif, found: &Enriched) -> Result<Vec<f64>> {
        let scoring = Scoring { p_value: found.site_p_value, ..self.scoring.clone() };
        let sequences: Vec<&[u8]> = self.strata.sequences().collect();
        let mut hits = Scanner::new(std::slice::from_ref(motif), &scoring)?.scan(&sequences).0;
        hits.dedup_by_key(|hit| (hit.sequence(), hit.start));
        let spare = |sequence: usize| (sequences[sequence].len() - motif.width()) as f64;
        Ok(hits.iter().map(|hit| hit.start as f64 - spare(hit.sequence()) / 2.0).collect())
    }

    /// The lengths of the sequences, as they were tested.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.strata.sequences().map(<[u8]>::len)
    }
}

/// The place and the logarithm of the first of the smallest p-values, with Bonferroni's price for the
/// choice.
fn best_of(ln_p_values: impl ExactSizeIterator<Item = f64>) -> (usize, f64) {
    let price = (ln_p_values.len() as f64).ln();
    let (place, ln_p) =
        ln_p_values.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a choice");
    (place, (ln_p + price).min(0.0))
}

/// Tests one motif, given its counts at each threshold. The q-values are left to [`ranked`].
fn tested(index: usize, counts: &[Count]) -> Enriched {
    let (best, ln_p) = best_of(counts.iter().map(|count| ln_tail(&count.draws, count.with_site())));
    let count = &counts[best];
    Enriched {
        index,
        site_p_value: count.site_p_value,
        with_site: count.with_site(),
        expected: count.expected,
        ln_p,
        ln_q: 0.0,
        central: central(count),
    }
}

/// The threshold was chosen without regard to where sites lie, so it costs nothing here.
fn central(count: &Count) -> Central {
    let sites = count.with_site();
    let binomial = |halvings: usize| {
        let draw = Draw { members: 1 << halvings, drawn: 1, marked: 1, times: sites };
        ln_tail(&[draw], count.within[halvings])
    };
    let (best, ln_p) = best_of((0..HALVINGS).map(|part| binomial(part + 1)));
    let share = 0.5_f64.powi(best as i32 + 1);
    Central { share, enrichment: count.within[best + 1] as f64 / sites as f64 / share, ln_p, ln_q: 0.0 }
}

/// Puts the best first, and adds the q-values.
fn ranked(mut motifs: Vec<Enriched>) -> Vec<Enriched> {
    let tests = motifs.len();
    motifs.sort_by(|a, b| a.central.ln_p.total_cmp(&b.central.ln_p));
    let ln_q = ln_q_values(motifs.iter().map(|found| found.central.ln_p).collect(), tests);
    motifs.iter_mut().zip(ln_q).for_each(|(found, ln_q)| found.central.ln_q = ln_q);

    motifs.sort_by(|a, b| a.ln_p.total_cmp(&b.ln_p).then(b.enrichment().total_cmp(&a.enrichment())));
    let ln_q = ln_q_values(motifs.iter().map(|found| found.ln_p).collect(), tests);
    motifs.iter_mut().zip(ln_q).for_each(|(found, ln_q)| found.ln_q = ln_q);
    motifs
}
