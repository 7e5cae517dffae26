//! Sequence weights, so that a crowd of near copies counts for little more than one.

/// Henikoff and Henikoff's (1994) position-based weights, which add up to the number of rows. Each
/// column shares one unit among its kinds of letter, and each kind among the rows that have it.
///
/// `row` shows its second argument the column and letter of each of a row's unambiguous residues.
pub fn position_based(
    rows: usize,
    (columns, letters): (usize, usize),
    row: impl Fn(usize, &mut dyn FnMut(usize, usize)),
) -> Vec<f64> {
    let mut shares = vec![0.0_f64; columns * letters];
    (0..rows).for_each(|index| row(index, &mut |column, letter| shares[column * letters + letter] += 1.0));
    for column in shares.chunks_mut(letters) {
        let kinds = column.iter().filter(|&&count| count > 0.0).count() as f64;
        column.iter_mut().for_each(|count| *count = (kinds * *count).recip());
    }
    let weight = |index| {
        let (mut sum, mut residues) = (0.0, 0.0_f64);
        row(index, &mut |column, letter| {
            (sum, residues) = (sum + shares[column * letters + letter], residues + 1.0)
        });
        sum / residues.max(1.0)
    };
    let mut weights: Vec<f64> = (0..rows).map(weight).collect();
    let total: f64 = weights.iter().sum();
    weights
        .iter_mut()
        .for_each(|weight| *weight = if total > 0.0 { *weight * rows as f64 / total } else { 1.0 });
    weights
}
