//! Finding a motif's likes in a library, with p-values after Gupta et al. (2007).
//!
//! Two columns score the share of letters that they have in common, less the median of that share
//! between the query's column and all columns of the library. An alignment scores the sum over the
//! columns that overlap. So a column that hangs over counts like one that meets an ordinary column.
//!
//! By that score alone, a query of faint columns matches any motif with a long spacer, whatever their
//! letters. So the aligned columns must also correlate beyond chance, and the larger p-value is given.

mod align;
mod chance;
mod column;

use mendov_io::{Error, Result, excerpt};
use mendov_runtime::Isa;

use crate::false_discovery::ln_q_values;
use crate::{Motif, Residues, Strand};
use align::{Alignment, Targets};
use chance::Pool;

/// How a motif of a library lies against a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    /// Its place in the library.
    pub index: usize,
    /// Its columns to the left of the query's first, once it is turned to `strand`. It is negative if
    /// the query starts first.
    pub offset: isize,
    /// Whether it is taken as given or as its reverse complement.
    pub strand: Strand,
    /// The number of columns that are aligned.
    pub overlap: usize,
    /// Pearson's correlation of the frequencies in those columns.
    pub correlation: f64,
    /// The chance that as many random columns of the library match as well, at any offset and on any strand;
    /// or that of so high a correlation, if it is larger.
    pub p_value: f64,
    /// Benjamini and Hochberg's, over the library.
    pub q_value: f64,
}

/// Motifs that are ready to be compared with.
///
/// ```
/// use mendov_motif::{Library, Residues, Strand, file};
///
/// let known = file::parse(">GATAAC\n0 9 0 9 9 0\n0 0 0 0 0 9\n9 0 0 0 0 0\n0 0 9 0 0 0\n")?;
/// let query = file::parse(">TTATC\n0 0 9 0 0\n0 0 0 0 9\n0 0 0 0 0\n9 9 0 9 0\n")?;
/// let found = Library::new(&known, Residues::Dna, true).matches(&query[0], 0.05)?[0];
/// assert_eq!((found.offset, found.strand, found.overlap), (1, Strand::Reverse, 5));
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Library<'a> {
    motifs: &'a [Motif],
    residues: Residues,
    strands: &'static [Strand],
    /// The places of the motifs in `residues`, from the narrowest up, and their widths.
    places: Vec<usize>,
    widths: Vec<usize>,
    /// Each of those on each strand.
    targets: Targets,
    pool: Pool,
    isa: Isa,
}

impl<'a> Library<'a> {
    /// Takes those of `motifs` that are in `residues`.
    pub fn new(motifs: &'a [Motif], residues: Residues, both_strands: bool) -> Self {
        let mut places: Vec<usize> =
            (0..motifs.len()).filter(|&i| motifs[i].residues() == residues).collect();
        places.sort_by_key(|&place| motifs[place].width());
        let (strands, mut rounded) = (residues.strands(both_strands), Vec::new());
        for &place in &places {
            let mut cells = column::rounded(&motifs[place]);
            for _ in strands {
                rounded.push(cells.clone());
                cells.reverse();
            }
        }
        Self {
            motifs,
            residues,
            strands,
            widths: places.iter().map(|&place| motifs[place].width()).collect(),
            places,
            targets: Targets::new(&rounded, residues.count()),
            pool: Pool::new(&rounded, residues.count()),
            isa: Isa::current(),
        }
    }

    /// The same on another instruction set, which gives the same matches.
    pub fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// The number of motifs that were taken.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether none was.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// The motifs that match `query` with at most this q-value, best first, each at its best offset and strand.
    pub fn matches(&self, query: &Motif, q_value: f64) -> Result<Vec<Match>> {
        if query.residues() != self.residues {
            let (id, own, other) =
                (excerpt(query.id.as_bytes()), query.residues().name(), self.residues.name());
            return Err(Error::new(format_args!(
                "the motif {id} is {own} and others are {other}; compare them separately"
            )));
        }
        if self.is_empty() {
            return Ok(Vec::new());
        }
        let cells = column::rounded(query);
        let chances = self.pool.chances(self.isa, &cells);
        let medians: Vec<i16> = chances.iter().map(|column| column.median).collect();
        let alignments = self.targets.align(self.isa, &cells, &medians);
        let best: Vec<(Strand, Alignment)> =
            alignments.chunks(self.strands.len()).map(on_better_strand).collect();
        let scores: Vec<i16> = best.iter().map(|(_, alignment)| alignment.score).collect();
        let mut p_values = chance::p_values(self.isa, &chances, &self.widths, &scores);
        if self.strands.len() == 2 {
            p_values.iter_mut().for_each(|p| *p = chance::either(*p, *p));
        }

        let candidates = (0..self.len()).filter(|&target| p_values[target] <= q_value);
        let mut matches: Vec<Match> =
            candidates.map(|target| self.described(query, target, best[target], p_values[target])).collect();
        matches.retain(|found| found.p_value <= q_value);
        // Twins may differ by less than the columns are rounded, and so have one p-value.
        matches.sort_unstable_by(|a, b| {
            let by_correlation = || b.correlation.total_cmp(&a.correlation).then(a.index.cmp(&b.index));
            a.p_value.total_cmp(&b.p_value).then_with(by_correlation)
        });
        let ln_q = ln_q_values(matches.iter().map(|found| found.p_value.ln()).collect(), self.len());
        for (found, ln_q) in matches.iter_mut().zip(ln_q) {
            found.q_value = ln_q.exp().max(found.p_value);
        }
        matches.retain(|found| found.q_value <= q_value);
        Ok(matches)
    }

    /// The match of a target whose score has this p-value. It has no q-value yet.
    fn described(&self, query: &Motif, target: usize, best: (Strand, Alignment), of_score: f64) -> Match {
        let (index, strand, offset) = (self.places[target], best.0, isize::from(best.1.offset));
        let (overlap, correlation) = agreement(query, &self.motifs[index], offset, strand);
        let alignments = (query.width() + self.widths[target] - 1) * self.strands.len();
        let dimensions = overlap * (self.residues.count() - 1);
        let p_value = of_score.max(chance::of_correlation(correlation, dimensions, alignments));
        Match { index, offset, strand, overlap, correlation, p_value, q_value: 1.0 }
    }
}

/// A tie goes to the strand that was given.
fn on_better_strand(alignments: &[Alignment]) -> (Strand, Alignment) {
    match *alignments {
        [forward, reverse] if reverse.score > forward.score => (Strand::Reverse, reverse),
        _ => (Strand::Forward, alignments[0]),
    }
}

/// The number of aligned columns, and the correlation of their frequencies. Flat columns give 0.
fn agreement(query: &Motif, target: &Motif, offset: isize, strand: Strand) -> (usize, f64) {
    let letters = query.residues().count();
    let skipped = |columns: isize| columns.max(0) as usize * letters;
    let (own, other) = (&query.frequencies()[skipped(-offset)..], target.frequencies());
    let cells = own.len().min(other.len() - skipped(offset));
    let (mean, [mut own_squares, mut other_squares, mut products]) = (1.0 / letters as f64, [0.0; 3]);
    for (a, cell) in own[..cells].iter().zip(skipped(offset)..) {
        let b = other[if strand == Strand::Forward { cell } else { other.len() - 1 - cell }];
        own_squares += (a - mean) * (a - mean);
        other_squares += (b - mean) * (b - mean);
        products += (a - mean) * (b - mean);
    }
    (cells / letters, products / f64::sqrt(own_squares * other_squares).max(1e-12))
}
