//! Population genetics.

pub mod calls;
pub mod counting;
pub mod haplotypes;
pub mod hwe;
