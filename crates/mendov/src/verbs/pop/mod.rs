//! Equilibrium tests, the frequencies of alleles and haplotypes, and runs of homozygosity.

pub mod freq;
pub mod haplotypes;
pub mod hwe;
pub mod roh;
pub mod subset;

use mendov_io::excerpt;
use mendov_popgen::calls::CountTable;

use super::counted;

/// `3 ids (a, b, c)`.
pub(crate) fn listed(names: &[impl AsRef<str>], noun: &str) -> String {
    if names.is_empty() {
        return counted(0, noun);
    }
    let shown: Vec<_> = names.iter().take(5).map(|name| excerpt(name.as_ref().as_bytes())).collect();
    format!(
        "{} ({}{})",
        counted(names.len(), noun),
        shown.join(", "),
        if names.len() > 5 { ", …" } else { "" }
    )
}

/// A warning that starts with some names, if there are any.
fn warning(names: &[impl AsRef<str>], noun: &str, rest: &str) -> Option<String> {
    (!names.is_empty()).then(|| format!("{} {rest}", listed(names, noun)))
}

fn table_warnings(table: &CountTable) -> Vec<String> {
    let unused = warning(&table.unused_columns, "column", "of whole numbers did not count as phenotypes");
    let uncalled = warning(&table.uncalled_columns, "column", "counted as missing calls");
    table.warnings.iter().cloned().chain(unused).chain(uncalled).collect()
}
