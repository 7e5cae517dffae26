//! Shannon's measures, in bits, of distributions that sum to one.
//!
//! ```
//! use mendov_prob::information::{entropy_bits, mutual_information_bits, relative_entropy_bits};
//!
//! assert_eq!(entropy_bits(&[0.5, 0.25, 0.25, 0.0]), 1.5);
//! assert_eq!(relative_entropy_bits(&[1.0, 0.0], &[0.25, 0.75]), 2.0);
//! assert_eq!(mutual_information_bits(&[0.5, 0.0, 0.0, 0.5], 2), 1.0);
//! ```

/// `−Σ p log₂ p`.
pub fn entropy_bits(p: &[f64]) -> f64 {
    p.iter().filter(|&&p| p > 0.0).fold(0.0, |sum, p| sum - p * p.log2())
}

/// `Σ p log₂(p / q)`, which is infinite if `q` rules out what `p` allows.
pub fn relative_entropy_bits(p: &[f64], q: &[f64]) -> f64 {
    let terms = p.iter().zip(q).filter(|(p, _)| **p > 0.0);
    terms.fold(0.0, |sum, (p, q)| sum + p * (p / q).log2()).max(0.0)
}

/// The relative entropy of a joint distribution, given in rows of `columns` cells, to the product
/// of its margins.
pub fn mutual_information_bits(joint: &[f64], columns: usize) -> f64 {
    let mut margin = vec![0.0; columns];
    for row in joint.chunks(columns) {
        margin.iter_mut().zip(row).for_each(|(sum, p)| *sum += p);
    }
    let of_row = |row: &[f64]| {
        let total: f64 = row.iter().sum();
        let terms = row.iter().zip(&margin).filter(|(p, _)| **p > 0.0);
        terms.fold(0.0, |sum, (p, q)| sum + p * (p / (total * q)).log2())
    };
    joint.chunks(columns).map(of_row).sum::<f64>().max(0.0)
}
