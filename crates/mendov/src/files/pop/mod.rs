//! The pipelines of `mendov pop`.

mod chromosomes;
mod cohort;
mod count_table;
mod freq;
mod haplotypes;
mod hwe;
mod hwe_rows;
mod passing;
mod samples;

pub use cohort::Genotypes;
pub use freq::{Freq, Observed};
pub use haplotypes::Haplotypes;
pub use hwe::{Hwe, Tested};
