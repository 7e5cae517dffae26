//! Motifs against enumeration, plain versions and planted signals.

mod columns;
mod files;
mod find;
mod scan;
