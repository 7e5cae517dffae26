//! Every window that a motif scores above a p-value.

mod tail;
mod tally;

use std::convert::Infallible;

use mendov_io::{Error, Result, excerpt};
use mendov_runtime::{Isa, ordered_map};
use rayon::prelude::*;

use crate::residues::symmetrise;
use crate::sieve::{Block, Sieve, into_losses};
use crate::{Motif, Residues, Strand};
use tail::Tail;
pub(crate) use tail::loss_bound;
pub use tally::{QValues, Tally};

/// Scores are whole numbers of these parts of a bit, so that they add exactly.
const PARTS: f64 = 1e6;
/// The loss of an ambiguous letter, which no budget covers.
const RULED_OUT: u64 = 1 << 50;
const HITS_A_BLOCK: f64 = 1e5;

/// How windows are scored.
#[derive(Clone, Debug, PartialEq)]
pub struct Scoring {
    /// The largest p-value of a hit.
    pub p_value: f64,
    /// Letter frequencies. On both strands, those of complementary bases are averaged.
    pub background: Vec<f64>,
    /// Sites with the background's letters that are added to each motif's own.
    pub pseudocount: f64,
    /// Whether DNA is also read as its reverse complement.
    pub both_strands: bool,
    /// Whether that holds for motifs of RNA too, as it should to scan a genome.
    pub rna_on_both_strands: bool,
}

impl Scoring {
    /// Both strands of DNA, p-values up to 1e-4 and a pseudocount of 0.1.
    pub fn new(background: Vec<f64>) -> Self {
        Self { p_value: 1e-4, background, pseudocount: 0.1, both_strands: true, rna_on_both_strands: false }
    }

    /// Refuses a p-value or a pseudocount that is out of range.
    pub fn check(&self) -> Result<()> {
        if !(self.p_value > 0.0 && self.p_value <= 1.0) {
            return Err(Error::of_option("p_value", "give a probability above 0 and at most 1"));
        }
        if !(1e-12..1e12).contains(&self.pseudocount) {
            return Err(Error::of_option("pseudocount", "give a number from 1e-12 to below 1e12"));
        }
        Ok(())
    }

    fn strands_for(&self, motif: &Motif) -> &'static [Strand] {
        motif.residues().strands(self.both_strands && (!motif.is_rna || self.rna_on_both_strands))
    }
}

/// A window that scores well. [`Scanner`] gives its score and p-value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// Its leftmost position, counted from 0, on either strand.
    pub start: usize,
    /// The strand that matches.
    pub strand: Strand,
    sequence: u32,
    motif: u32,
    level: u32,
}

impl Hit {
    /// The index of its sequence.
    pub fn sequence(&self) -> usize {
        self.sequence as usize
    }

    /// The index of its motif.
    pub fn motif(&self) -> usize {
        self.motif as usize
    }

    /// The place of its p-value among the [levels](Scanner::levels) of its motif.
    pub(crate) fn level(&self) -> u32 {
        self.level
    }
}

#[derive(Clone, Debug)]
struct Matrix {
    width: usize,
    /// The best score in each column, and their sum.
    tops: Vec<i64>,
    best: i64,
    tail: Tail,
    /// The p-value of its best word.
    least_p_value: f64,
    /// For each strand: the filter, and the losses with one more cell a column for ambiguous letters.
    strands: Vec<(Strand, Sieve, Vec<u64>)>,
}

/// Motifs that are ready to be scanned for.
///
/// ```
/// use mendov_motif::{Residues, Scanner, Scoring, file};
///
/// let motifs = file::parse(">GAT\nA 0 9 0\nC 0 0 0\nG 9 0 0\nT 0 0 9\n")?;
/// let scanner = Scanner::new(&motifs, &Scoring { p_value: 0.02, ..Scoring::new(vec![0.25; 4]) })?;
/// let (hits, q_values) = scanner.scan(&[&Residues::Dna.encode("CGATNATC")?]);
/// assert_eq!(hits.iter().map(|hit| (hit.start, hit.strand.sign())).collect::<Vec<_>>(), [(1, "+"), (5, "-")]);
/// assert_eq!((scanner.p_value(&hits[0]), q_values.of(&hits[0])), (1.0 / 64.0, 3.0 / 64.0));
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scanner {
    residues: Residues,
    matrices: Vec<Matrix>,
    /// The windows in a block: fewer where so many would be hits that they would fill memory.
    starts: usize,
    isa: Isa,
}

/// The windows of one block: they run on from a position of a sequence, through the ones after it.
#[derive(Clone, Copy)]
struct Job {
    sequence: usize,
    position: usize,
}

impl Scanner {
    /// Works out each motif's scores and p-values.
    pub fn new(motifs: &[Motif], scoring: &Scoring) -> Result<Self> {
        Self::with(motifs, scoring, None)
    }

    /// A faster scanner that only tells which of some rising p-values a hit passes, in place of that of
    /// `scoring`. A motif's best word is a hit however common it is.
    pub(crate) fn graded(motifs: &[Motif], scoring: &Scoring, grades: &[f64]) -> Result<Self> {
        Self::with(motifs, scoring, Some(grades))
    }

    fn with(motifs: &[Motif], scoring: &Scoring, grades: Option<&[f64]>) -> Result<Self> {
        let residues = motifs.first().ok_or_else(|| Error::new("there is no motif to scan for"))?.residues();
        if let Some(other) = motifs.iter().find(|motif| motif.residues() != residues) {
            return Err(Error::new(format_args!(
                "the motif {} is {} and the first is not; scan for them separately",
                excerpt(other.id.as_bytes()),
                other.residues().name()
            )));
        }
        scoring.check()?;
        let background = residues.background(&scoring.background)?;
        let prepare = |motif: &Motif| Matrix::new(motif, &background, scoring, grades);
        let matrices: Vec<Matrix> = motifs.par_iter().map(prepare).collect();
        let hit_rate =
            |matrix: &Matrix| matrix.tail.p_values.last().unwrap_or(&0.0) * matrix.strands.len() as f64;
        let hits_a_window: f64 = matrices.iter().map(hit_rate).sum();
        Ok(Self {
            residues,
            starts: ((HITS_A_BLOCK / hits_a_window) as usize).clamp(256, Block::STARTS),
            matrices,
            isa: Isa::current(),
        })
    }

    /// The same on another instruction set, which gives the same hits.
    pub fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// The log-odds of a hit.
    #[inline]
    pub fn score_bits(&self, hit: &Hit) -> f64 {
        let matrix = &self.matrices[hit.motif()];
        (matrix.best - matrix.tail.loss(hit.level as usize) as i64) as f64 / PARTS
    }

    /// The chance that a word drawn from the background scores at least as well as a hit.
    #[inline]
    pub fn p_value(&self, hit: &Hit) -> f64 {
        self.matrices[hit.motif()].tail.p_values[hit.level as usize]
    }

    /// The lowest score that is a hit. None if even the motif's best word is too common.
    pub fn threshold_bits(&self, motif: usize) -> Option<f64> {
        let matrix = &self.matrices[motif];
        matrix.tail.budget().map(|budget| (matrix.best - budget as i64) as f64 / PARTS)
    }

    /// The p-value of a motif's best word.
    pub fn least_p_value(&self, motif: usize) -> f64 {
        self.matrices[motif].least_p_value
    }

    /// The p-values that a motif's hits can have, from the least up.
    pub(crate) fn levels(&self, motif: usize) -> &[f64] {
        &self.matrices[motif].tail.p_values
    }

    /// The scores of a motif's letters as the scan rounds them, column after column.
    pub fn matrix_bits(&self, motif: usize) -> Vec<f64> {
        let Matrix { tops, strands, .. } = &self.matrices[motif];
        let columns = strands[0].2.chunks(self.residues.count() + 1).zip(tops);
        let cells = columns
            .flat_map(|(losses, top)| losses[..losses.len() - 1].iter().map(move |&loss| top - loss as i64));
        cells.map(|score| score as f64 / PARTS).collect()
    }

    /// All hits, in the order of sequence, start, motif and strand, and their q-values.
    pub fn scan(&self, sequences: &[&[u8]]) -> (Vec<Hit>, QValues) {
        let (mut all, mut tally) = (Vec::new(), Tally::new(self));
        let Ok(()) = self.stream(
            sequences,
            |hits| hits,
            |hits| {
                all.extend(hits);
                Ok::<_, Infallible>(())
            },
        );
        tally.add_sequences(self, sequences);
        tally.add_hits(&all);
        (all, tally.q_values(self))
    }

    /// The same hits, a few thousand windows at a time. `map` runs on any thread, and `consume`
    /// gets its results in order. Neither may call into rayon.
    pub fn stream<T: Send, E: Send>(
        &self,
        sequences: &[&[u8]],
        map: impl Fn(Vec<Hit>) -> T + Sync,
        consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        assert!(u32::try_from(sequences.len()).is_ok(), "scan at most 2^32 sequences at a time");
        let (mut jobs, mut next) = (Vec::new(), 0);
        for (sequence, codes) in sequences.iter().enumerate() {
            while next <= codes.len() {
                jobs.push(Job { sequence, position: next });
                next += self.starts;
            }
            next -= codes.len() + 1;
        }
        let work = |block: &mut Block, job: usize| Ok(map(self.scan_block(sequences, jobs[job], block)));
        ordered_map(jobs.len(), || Block::new(self.residues), work, consume)
    }

    fn scan_block(&self, sequences: &[&[u8]], job: Job, block: &mut Block) -> Vec<Hit> {
        // Each piece's start in the block, and its letters.
        let (mut pieces, mut length) = (Vec::new(), 0);
        for codes in &sequences[job.sequence..] {
            let codes = &codes[if pieces.is_empty() { job.position } else { 0 }..];
            pieces.push((length, &codes[..codes.len().min(self.starts + Motif::WIDEST - length)]));
            length += codes.len() + 1;
            if length >= self.starts {
                break;
            }
        }
        block.load(pieces.iter().map(|piece| piece.1), length.min(self.starts));
        let (mut hits, mut passed, stride) = (Vec::new(), Vec::new(), self.residues.count() + 1);
        for (motif, matrix) in (0..).zip(&self.matrices) {
            let Some(budget) = matrix.tail.budget() else { continue };
            for &(strand, ref sieve, ref losses) in &matrix.strands {
                sieve.pass(self.isa, block, &mut passed);
                for start in passed.iter().map(|&start| start as usize) {
                    let letters = block.codes()[start..][..matrix.width].iter().enumerate();
                    let loss: u64 = letters.map(|(j, &code)| losses[j * stride + usize::from(code)]).sum();
                    if loss <= budget {
                        hits.push(Hit {
                            start,
                            strand,
                            sequence: 0,
                            motif,
                            level: matrix.tail.level(loss) as u32,
                        });
                    }
                }
            }
        }
        let (mut hits, mut piece) = (by_start(&hits), 0);
        for hit in &mut hits {
            while pieces.get(piece + 1).is_some_and(|next| next.0 <= hit.start) {
                piece += 1;
            }
            hit.sequence = (job.sequence + piece) as u32;
            hit.start = hit.start - pieces[piece].0 + if piece == 0 { job.position } else { 0 };
        }
        hits
    }
}

/// A stable sort of a block's hits, by counting.
fn by_start(hits: &[Hit]) -> Vec<Hit> {
    let mut sorted = hits.to_vec();
    if hits.len() < Block::STARTS / 32 {
        sorted.sort_by_key(|hit| hit.start);
        return sorted;
    }
    let (mut places, mut sum) = (vec![0_u32; Block::STARTS], 0);
    hits.iter().for_each(|hit| places[hit.start] += 1);
    places.iter_mut().for_each(|place| sum += std::mem::replace(place, sum));
    for hit in hits {
        sorted[places[hit.start] as usize] = *hit;
        places[hit.start] += 1;
    }
    sorted
}

impl Matrix {
    fn new(motif: &Motif, background: &[f64], scoring: &Scoring, grades: Option<&[f64]>) -> Self {
        let (strands, mut background) = (scoring.strands_for(motif), background.to_vec());
        if strands.len() == 2 {
            symmetrise(&mut background);
        }
        let background = &background[..];
        let mut scores = motif.log_odds_bits(background, scoring.pseudocount);
        let tops: Vec<i64> = into_losses(&mut scores, background.len())
            .iter()
            .map(|top| (top * PARTS).round() as i64)
            .collect();
        let mut losses: Vec<u64> = scores.iter().map(|loss| (loss * PARTS).round() as u64).collect();
        let chance_of_best = |column: &[u64]| -> f64 {
            column.iter().zip(background).filter(|(loss, _)| **loss == 0).map(|(_, q)| q).sum()
        };
        let best_word = |losses: &[u64]| losses.chunks(background.len()).map(chance_of_best).product::<f64>();
        let tail = match grades {
            None => Tail::new(&mut losses, background, scoring.p_value),
            // Rounding may tie more words with the best, and so make it commoner.
            Some(grades) => loop {
                let loosest = grades.iter().copied().fold(best_word(&losses), f64::max);
                let tail = Tail::new(&mut losses, background, loosest);
                if tail.budget().is_some() {
                    break tail.graded(grades);
                }
            },
        };
        let least_p_value = best_word(&losses);
        let strand = |&strand: &Strand| {
            let exact: Vec<f64> = losses.iter().map(|&loss| loss as f64).collect();
            let sieve = Sieve::new(motif.residues(), &exact, tail.budget().unwrap_or(0) as f64);
            let columns = losses.chunks(background.len());
            let padded = columns.flat_map(|column| column.iter().copied().chain([RULED_OUT])).collect();
            losses.reverse();
            (strand, sieve, padded)
        };
        Self {
            width: motif.width(),
            best: tops.iter().sum(),
            tops,
            strands: strands.iter().map(strand).collect(),
            least_p_value,
            tail,
        }
    }
}
