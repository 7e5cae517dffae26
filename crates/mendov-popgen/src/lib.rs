//! Population genetics.

pub mod cross;
pub mod drift;
pub mod selection;
