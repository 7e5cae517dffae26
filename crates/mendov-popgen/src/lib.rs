//! Population genetics.

pub mod calls;
pub mod counting;
pub mod cross;
pub mod drift;
pub mod haplotypes;
pub mod hwe;
pub mod roh;
pub mod selection;
