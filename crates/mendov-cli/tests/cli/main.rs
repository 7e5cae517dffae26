//! The command as users run it.

mod chain;
mod cpg;
mod cpg_validation;
mod digest;
mod evaluate;
mod every_verb;
mod evolution;
mod faults;
mod genotype_formats;
mod genotypes;
mod genotypes_validation;
mod hmm;
mod labels;
mod limits;
mod manual;
mod mcmc;
mod mcmc_formats;
mod motif;
mod motif_validation;
mod pair;
mod profile;
mod references;
mod sandbox;
mod saved;
mod sex_chromosomes;
mod signals;
