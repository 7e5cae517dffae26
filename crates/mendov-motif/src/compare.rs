//! Finding a motif's likes in a database.

use crate::{Motif, Strand};

/// How a motif of a database lies against a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    /// Its place in the database.
    pub index: usize,
    /// Pearson's correlation over the columns of both; where only one has a column, the other's is uniform.
    pub correlation: f64,
    /// The query's column, from 0, at which it starts once it is turned to `strand`.
    pub offset: isize,
    /// Whether it is taken as given or as its reverse complement.
    pub strand: Strand,
}

/// The `count` motifs most like `query`, best first, each at its best offset and strand.
///
/// ```
/// use mendov_motif::{Strand, best_matches, file};
///
/// let motifs = file::parse(">AC\n9 0\n0 9\n0 0\n0 0\n>AGT\n9 0 0\n0 0 0\n0 9 0\n0 0 9\n")?;
/// let found = best_matches(&motifs[0], &motifs[1..], 1, true)[0];
/// assert_eq!((found.offset, found.strand), (0, Strand::Reverse));
/// assert!((found.correlation - (2.0_f64 / 3.0).sqrt()).abs() < 1e-12);
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub fn best_matches(query: &Motif, database: &[Motif], count: usize, both_strands: bool) -> Vec<Match> {
    let (own, letters) = (standardised(query), query.residues().count());
    let best = |(index, target): (usize, &Motif)| {
        let mut cells = standardised(target);
        let mut best = Match { index, correlation: f64::NEG_INFINITY, offset: 0, strand: Strand::Forward };
        for &strand in query.residues().strands(both_strands) {
            for offset in 1 - target.width() as isize..query.width() as isize {
                let skipped = |columns: isize| columns.max(0) as usize * letters;
                let pairs = own[skipped(offset)..].iter().zip(&cells[skipped(-offset)..]);
                let correlation = pairs.map(|(a, b)| a * b).sum();
                if correlation > best.correlation {
                    best = Match { index, correlation, offset, strand };
                }
            }
            cells.reverse();
        }
        best
    };
    let alike = database.iter().enumerate().filter(|(_, target)| target.residues() == query.residues());
    let mut matches: Vec<Match> = alike.map(best).collect();
    matches.sort_by(|a, b| b.correlation.total_cmp(&a.correlation));
    matches.truncate(count);
    matches
}

/// Departures from the uniform column, scaled to length one.
fn standardised(motif: &Motif) -> Vec<f64> {
    let departures = motif.frequencies().iter().map(|f| f - 1.0 / motif.residues().count() as f64);
    let length = departures.clone().map(|d| d * d).sum::<f64>().sqrt().max(1e-9);
    departures.map(|d| d / length).collect()
}
