//! Linkage disequilibrium between two loci.

use std::collections::BTreeMap;

use super::Estimate;

/// The association of two loci. Without variation at either, `d_prime` and `r2` are NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linkage {
    /// `p(AB) - p(A) p(B)` for the first allele present at each locus.
    pub d: f64,
    /// Lewontin's |D'|, averaged over pairs of alleles with weights `p(A) p(B)` (Hedrick 1987).
    pub d_prime: f64,
    /// The squared correlation; with more alleles, Cramér's V squared.
    pub r2: f64,
}

impl Estimate {
    /// The association between two of the loci.
    pub fn linkage(&self, first: usize, second: usize) -> Linkage {
        let (mut rows, mut columns, mut joint) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for (alleles, frequency) in &self.haplotypes {
            *rows.entry(alleles[first]).or_insert(0.0) += frequency;
            *columns.entry(alleles[second]).or_insert(0.0) += frequency;
            *joint.entry((alleles[first], alleles[second])).or_insert(0.0) += frequency;
        }
        let free = rows.len().min(columns.len()).saturating_sub(1);
        if free == 0 {
            return Linkage { d: 0.0, d_prime: f64::NAN, r2: f64::NAN };
        }
        let (mut leading, mut d_prime, mut r2) = (None, 0.0, 0.0);
        for ((&a, &p), (&b, &q)) in
            rows.iter().flat_map(|row| columns.iter().map(move |column| (row, column)))
        {
            let d: f64 = joint.get(&(a, b)).unwrap_or(&0.0) - p * q;
            let most =
                if d < 0.0 { (p * q).min((1.0 - p) * (1.0 - q)) } else { (p * (1.0 - q)).min((1.0 - p) * q) };
            leading.get_or_insert(d);
            d_prime += p * q * (d.abs() / most).min(1.0);
            r2 += d * d / (p * q);
        }
        Linkage { d: leading.unwrap_or(0.0), d_prime: d_prime.min(1.0), r2: (r2 / free as f64).min(1.0) }
    }
}
