//! Motifs against enumeration, plain versions and planted signals.

mod columns;
mod compare;
mod enrich;
mod files;
mod find;
mod scan;
