//! The command as users run it.

mod cpg;
mod cpg_validation;
mod faults;
mod genotypes;
mod genotypes_validation;
mod hmm;
mod manual;
mod sandbox;
