//! Entropy and information of the columns of an alignment.

use std::f64::consts::LN_2;

use mendov_io::{Error, Result};
use mendov_prob::information::{entropy_bits, mutual_information_bits, relative_entropy_bits};
use mendov_prob::normalise;
use mendov_seq::Alignment;

use crate::{Composition, Residues};

/// How frequencies and entropies are estimated from counts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Estimator {
    /// Added to each letter's count, which gives the mean of a Dirichlet posterior. A pair of
    /// letters gets this over the number of letters, so that margins agree.
    pub pseudocount: f64,
    /// For the relative entropy; None takes the alignment's own composition.
    pub background: Option<Vec<f64>>,
    /// Whether to take out the bias of a small sample, to first order.
    pub corrected: bool,
}

/// What one column holds. Without letters, it has equal frequencies and no information.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// The share of rows that have a gap or an ambiguity code.
    pub gap_share: f64,
    /// Of each letter among the other rows.
    pub frequencies: Vec<f64>,
    /// Shannon's entropy.
    pub entropy_bits: f64,
    /// The largest possible entropy less this one.
    pub information_bits: f64,
    /// To the background.
    pub relative_entropy_bits: f64,
}

impl Estimator {
    /// Twice the sample size times a measure, in nats, is chi-square where the true measure is 0.
    fn bias_bits(&self, degrees_of_freedom: f64, sample: f64) -> f64 {
        if self.corrected { degrees_of_freedom / (2.0 * sample.max(1.0) * LN_2) } else { 0.0 }
    }
}

impl Column {
    /// From the count of each letter and of gaps. `background` stands in for that of `estimator`.
    pub fn of(counts: &[f64], gaps: f64, background: &[f64], estimator: &Estimator) -> Self {
        let (letters, kinds) = (counts.iter().sum::<f64>(), counts.len() as f64);
        let frequencies = estimate(counts.iter().copied(), estimator.pseudocount);
        let bias = if letters == 0.0 { f64::INFINITY } else { estimator.bias_bits(kinds - 1.0, letters) };
        let entropy = (entropy_bits(&frequencies) + bias).min(kinds.log2());
        Self {
            gap_share: gaps / (letters + gaps),
            entropy_bits: entropy,
            information_bits: kinds.log2() - entropy,
            relative_entropy_bits: (relative_entropy_bits(&frequencies, background) - bias).max(0.0),
            frequencies,
        }
    }
}

/// An alignment, ready to be measured.
///
/// ```
/// use mendov_motif::{Columns, Estimator, Residues};
///
/// let rows = ["AAC", "ACA", "ANN"].map(|row| Residues::Dna.encode(row).unwrap());
/// let columns = Columns::new(Residues::Dna, &rows.each_ref().map(Vec::as_slice), &Estimator::default())?;
/// assert_eq!((columns.column(0).information_bits, columns.column(1).gap_share), (2.0, 1.0 / 3.0));
/// assert_eq!(columns.mutual_information_bits(1, 2), 1.0);
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Columns {
    residues: Residues,
    rows: usize,
    /// Column after column. Whatever is no letter has the code `residues.count()`.
    codes: Vec<u8>,
    background: Vec<f64>,
    estimator: Estimator,
}

impl Columns {
    /// Takes rows of equal length. Every code that is no letter counts as a gap.
    pub fn new(residues: Residues, rows: &[&[u8]], estimator: &Estimator) -> Result<Self> {
        let width = rows.first().map_or(0, |row| row.len());
        if width == 0 || rows.iter().any(|row| row.len() != width) {
            return Err(Error::new("an alignment needs rows of one length, and at least one column"));
        }
        if estimator.pseudocount != 0.0 && !(1e-100..1e100).contains(&estimator.pseudocount) {
            return Err(Error::usage("the pseudocount must be 0, or from 1e-100 to 1e100"));
        }
        let background = match &estimator.background {
            Some(weights) => residues.background(weights)?,
            None => {
                let composition = Composition::of(residues, rows.iter().copied());
                estimate(composition.counts().iter().map(|&count| count as f64), estimator.pseudocount)
            }
        };
        let mut codes = vec![0; width * rows.len()];
        // A band of rows at a time keeps both reading and writing within the cache.
        let gap = residues.count() as u8;
        for (band, some) in rows.chunks(64).enumerate() {
            for (column, cells) in codes.chunks_mut(rows.len()).enumerate() {
                for (cell, row) in cells[64 * band..].iter_mut().zip(some) {
                    *cell = row[column].min(gap);
                }
            }
        }
        Ok(Self { residues, rows: rows.len(), codes, background, estimator: estimator.clone() })
    }

    /// The same for an alignment, whose memory is freed on the way.
    pub fn of(alignment: Alignment, estimator: &Estimator) -> Result<Self> {
        let rows: Vec<Vec<u8>> = (0..alignment.rows().len()).map(|row| alignment.codes(row)).collect();
        let residues = Residues::of(alignment.alphabet());
        drop(alignment);
        Self::new(residues, &rows.iter().map(Vec::as_slice).collect::<Vec<_>>(), estimator)
    }

    /// DNA or protein.
    pub fn residues(&self) -> Residues {
        self.residues
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.codes.len() / self.rows
    }

    /// The number of sequences.
    pub fn rows(&self) -> usize {
        self.rows
    }

    fn codes(&self, column: usize) -> &[u8] {
        &self.codes[column * self.rows..][..self.rows]
    }

    /// Measures a column, counted from 0.
    pub fn column(&self, column: usize) -> Column {
        let composition = Composition::of(self.residues, [self.codes(column)]);
        let counts: Vec<f64> = composition.counts().iter().map(|&count| count as f64).collect();
        Column::of(&counts, self.rows as f64 - counts.iter().sum::<f64>(), &self.background, &self.estimator)
    }

    /// Between two columns, over the rows that have a letter in both.
    pub fn mutual_information_bits(&self, first: usize, second: usize) -> f64 {
        let kinds = self.residues.count();
        let mut table = [[0_u32; 32]; 32];
        for (&a, &b) in self.codes(first).iter().zip(self.codes(second)) {
            table[usize::from(a & 31)][usize::from(b & 31)] += 1;
        }
        let counts = table[..kinds].iter().flat_map(|row| &row[..kinds]).map(|&count| f64::from(count));
        let joint = estimate(counts.clone(), self.estimator.pseudocount / kinds as f64);
        let mut bias = 0.0;
        if self.estimator.corrected {
            let seen = |cell: &dyn Fn(usize, usize) -> u32| {
                (0..kinds).filter(|&a| (0..kinds).any(|b| cell(a, b) > 0)).count().saturating_sub(1) as f64
            };
            bias =
                self.estimator.bias_bits(seen(&|a, b| table[a][b]) * seen(&|a, b| table[b][a]), counts.sum());
        }
        (mutual_information_bits(&joint, kinds) - bias).max(0.0)
    }
}

fn estimate(counts: impl Iterator<Item = f64>, pseudocount: f64) -> Vec<f64> {
    let mut frequencies: Vec<f64> = counts.map(|count| count + pseudocount).collect();
    if normalise(&mut frequencies) == 0.0 {
        let equal = 1.0 / frequencies.len() as f64;
        frequencies.fill(equal);
    }
    frequencies
}
