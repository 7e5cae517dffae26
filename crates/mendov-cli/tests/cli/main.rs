//! The command as users run it.

mod cpg;
mod cpg_validation;
mod digest;
mod faults;
mod hmm;
mod manual;
mod mcmc;
mod sandbox;
