//! Columns as whole numbers, so that scores add exactly and many fit a vector.

use crate::Motif;

/// A column is this many letters. Two columns share the sum over the alphabet of the smaller count.
pub(super) const PARTS: usize = 50;

/// A motif's frequencies as counts that sum to [`PARTS`] in each column.
pub(super) fn rounded(motif: &Motif) -> Vec<u8> {
    let mut cells = Vec::with_capacity(motif.frequencies().len());
    for frequencies in motif.columns() {
        let start = cells.len();
        cells.extend(frequencies.iter().map(|frequency| (frequency * PARTS as f64) as u8));
        let column = &mut cells[start..];
        // What is left over goes to the largest remainders.
        for _ in column.iter().sum::<u8>()..PARTS as u8 {
            let remainder = |letter: usize| frequencies[letter] * PARTS as f64 - f64::from(column[letter]);
            let largest = (0..column.len()).max_by(|&a, &b| remainder(a).total_cmp(&remainder(b)));
            column[largest.expect("a column has letters")] += 1;
        }
    }
    cells
}
