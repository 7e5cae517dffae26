//! Inheritance, selection and drift.

pub mod cross;
pub mod drift;
pub mod select;

/// `A`, `B`, … and past 26 alleles `A27`, ….
fn allele_name(allele: usize) -> String {
    if allele < 26 { char::from(b'A' + allele as u8).into() } else { format!("A{}", allele + 1) }
}

fn genotype_names(alleles: usize) -> Vec<String> {
    mendov_popgen::selection::genotypes(alleles).map(|(a, b)| allele_name(a) + &allele_name(b)).collect()
}
