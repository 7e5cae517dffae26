//! Small symmetric matrices, stored row by row.

/// The lower triangular L with L Lᵀ = `matrix`. None unless that is positive definite.
pub(super) fn cholesky(matrix: &[f64]) -> Option<Vec<f64>> {
    let (size, mut lower) = (matrix.len().isqrt(), vec![0.0; matrix.len()]);
    for (i, j) in (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let rest =
            matrix[i * size + j] - (0..j).map(|k| lower[i * size + k] * lower[j * size + k]).sum::<f64>();
        lower[i * size + j] =
            if i == j { (rest > 0.0).then(|| rest.sqrt())? } else { rest / lower[j * size + j] };
    }
    Some(lower)
}

/// What a density needs of a positive definite matrix.
pub(super) struct Inverted {
    /// L⁻¹, which makes a vector's entries independent and of variance one.
    pub whitening: Vec<f64>,
    pub inverse: Vec<f64>,
    pub log_determinant: f64,
}

impl Inverted {
    pub fn of(matrix: &[f64]) -> Option<Self> {
        let (size, lower, mut whitening) = (matrix.len().isqrt(), cholesky(matrix)?, vec![0.0; matrix.len()]);
        for (i, j) in (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let known: f64 = (j..i).map(|k| lower[i * size + k] * whitening[k * size + j]).sum();
            whitening[i * size + j] = (f64::from(i == j) - known) / lower[i * size + i];
        }
        let entry =
            |cell: usize| whitening.chunks_exact(size).map(|row| row[cell / size] * row[cell % size]).sum();
        let log_determinant = 2.0 * lower.iter().step_by(size + 1).map(|entry| entry.ln()).sum::<f64>();
        Some(Self { inverse: (0..size * size).map(entry).collect(), whitening, log_determinant })
    }
}

/// The matrix with `sign` times the squares of `floors` added to its diagonal.
pub(super) fn shifted(matrix: &[f64], sign: f64, floors: &[f64]) -> Vec<f64> {
    let mut shifted = matrix.to_vec();
    shifted
        .iter_mut()
        .step_by(floors.len() + 1)
        .zip(floors)
        .for_each(|(entry, floor)| *entry += sign * floor * floor);
    shifted
}
