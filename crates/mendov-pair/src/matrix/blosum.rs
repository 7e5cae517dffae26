//! Matrices counted from alignments, as the BLOSUMs were (Henikoff and Henikoff 1992).

use mendov_io::{Error, Result};
use mendov_runtime::{Isa, dispatch};
use mendov_seq::{Alignment, Alphabet};
use rayon::prelude::*;

use super::{Matrix, Rounding};

/// How often each pair of letters shares a column. Rows that are much alike form a cluster, which
/// counts as one row; pairs within it do not count.
///
/// ```
/// use mendov_pair::{Rounding, Substitutions};
/// use mendov_seq::{Alignment, Alphabet};
///
/// let mut counts = Substitutions::new(&Alphabet::dna(), 0.9);
/// counts.add(&Alignment::parse(">a\nAACCGGTT\n>b\nAACCGGTA")?)?;
/// assert_eq!(counts.matrix(0.0, Rounding::default())?.get("C", "C"), Some(4.0));
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Substitutions {
    alphabet: Alphabet,
    identity: f64,
    /// Each pair counts in both orders.
    counts: Vec<f64>,
    clusters: usize,
}

impl Substitutions {
    /// No counts yet. Rows are joined if at least the share `identity` of the columns where both
    /// have a letter are equal; above 1, none are.
    pub fn new(alphabet: &Alphabet, identity: f64) -> Self {
        Self { alphabet: alphabet.clone(), identity, counts: vec![0.0; alphabet.len().pow(2)], clusters: 0 }
    }

    /// Counts an alignment, without gaps, ambiguous letters, and columns that it marks as insertions.
    pub fn add(&mut self, alignment: &Alignment) -> Result<()> {
        if *alignment.alphabet() != self.alphabet {
            return Err(alignment.rows()[0].error("these alignments mix DNA and protein; keep one kind"));
        }
        let size = self.alphabet.len();
        let is_used = |column: usize| alignment.consensus.as_ref().is_none_or(|marks| marks[column]);
        let row = |row: usize| {
            let used = alignment.codes(row).into_iter().enumerate().filter(|cell| is_used(cell.0));
            used.map(|(_, code)| if usize::from(code) < size { code } else { Alignment::GAP }).collect()
        };
        let rows: Vec<Vec<u8>> = (0..alignment.rows().len()).map(row).collect();
        let rows_of = |members: Vec<usize>| members.into_iter().map(|row| &rows[row][..]).collect();
        let clusters: Vec<Vec<&[u8]>> = clusters(&rows, self.identity).into_iter().map(rows_of).collect();
        let (mut earlier, mut own) = (vec![0.0; size], vec![0.0; size]);
        for column in 0..rows[0].len() {
            earlier.fill(0.0);
            for members in &clusters {
                own.fill(0.0);
                for code in members.iter().map(|row| row[column]).filter(|&code| code != Alignment::GAP) {
                    own[usize::from(code)] += 1.0 / members.len() as f64;
                }
                for (a, share) in own.iter().enumerate().filter(|entry| *entry.1 > 0.0) {
                    for (b, others) in earlier.iter().enumerate() {
                        self.counts[a * size + b] += share * others;
                        self.counts[b * size + a] += share * others;
                    }
                }
                earlier.iter_mut().zip(&own).for_each(|(sum, share)| *sum += share);
            }
        }
        self.clusters += clusters.len();
        Ok(())
    }

    /// The clusters in all alignments so far.
    pub fn clusters(&self) -> usize {
        self.clusters
    }

    /// The weight of all pairs.
    pub fn pairs(&self) -> f64 {
        self.counts.iter().sum::<f64>() / 2.0
    }

    /// The unordered pairs of letters that were never seen.
    pub fn unseen(&self) -> usize {
        let size = self.alphabet.len();
        self.counts.iter().enumerate().filter(|&(i, &count)| i / size <= i % size && count == 0.0).count()
    }

    /// The log-odds, after adding `pseudocount` to each ordered pair.
    pub fn matrix(&self, pseudocount: f64, rounding: Rounding) -> Result<Matrix> {
        if self.pairs() == 0.0 {
            return Err(Error::new(
                "no column has letters from two clusters; give more varied rows, or raise the identity that joins them",
            ));
        } else if !(0.0..1e100).contains(&pseudocount) {
            return Err(Error::usage("a pseudocount must be 0 or more"));
        }
        let mut pairs: Vec<f64> = self.counts.iter().map(|count| count + pseudocount).collect();
        mendov_prob::normalise(&mut pairs);
        let name = match self.identity {
            ..=1.0 => format!("counts with clusters at {}% identity", (self.identity * 1e6).round() / 1e4),
            _ => "counts without clusters".into(),
        };
        Matrix::of_pairs(&name, &self.alphabet, &pairs, rounding)
    }
}

/// The rows of each cluster by single linkage: each grows from its first row until no other is near.
fn clusters(rows: &[Vec<u8>], identity: f64) -> Vec<Vec<usize>> {
    let (isa, mut clusters) = (Isa::current(), Vec::new());
    let mut free: Vec<usize> = (0..rows.len()).rev().collect();
    while let Some(first) = free.pop() {
        let (mut members, mut done) = (vec![first], 0);
        while let Some(&member) = members.get(done).filter(|_| identity <= 1.0) {
            mendov_runtime::check_interrupt();
            let is_near = |&other: &usize| {
                let (shared, equal) = dispatch!(isa, _simd => compare(&rows[member], &rows[other]));
                shared > 0 && equal as f64 >= identity * shared as f64 - 1e-9
            };
            let near: Vec<usize>;
            (near, free) = free.par_iter().with_min_len(2048).copied().partition(is_near);
            members.extend(near);
            done += 1;
        }
        clusters.push(members);
    }
    clusters
}

/// The columns where both rows have a letter, and those where it is the same.
#[inline(always)]
fn compare(first: &[u8], second: &[u8]) -> (usize, usize) {
    let (mut shared, mut equal) = (0, 0);
    // Sums of one byte fill a vector best.
    for (first, second) in first.chunks(128).zip(second.chunks(128)) {
        let (mut both, mut same) = (0_u8, 0_u8);
        for (&a, &b) in first.iter().zip(second) {
            let has_letters = a.max(b) != Alignment::GAP;
            (both, same) =
                (both.wrapping_add(has_letters.into()), same.wrapping_add((has_letters & (a == b)).into()));
        }
        (shared, equal) = (shared + usize::from(both), equal + usize::from(same));
    }
    (shared, equal)
}
