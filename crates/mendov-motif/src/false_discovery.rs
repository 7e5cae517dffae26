//! Benjamini and Hochberg's q-values.

/// The logarithms of the q-values, given those of the smallest p-values of `tests`, in rising order. A
/// q-value that is below every p-value left out is what it would be with them.
pub(crate) fn ln_q_values(mut ln_p_values: Vec<f64>, tests: usize) -> Vec<f64> {
    let mut least = 0.0_f64;
    for (before, value) in ln_p_values.iter_mut().enumerate().rev() {
        least = least.min(*value + (tests as f64 / (before + 1) as f64).ln());
        *value = least;
    }
    ln_p_values
}
