//! Ungapped motifs of DNA and protein: discovery, scanning, enrichment, comparison and column statistics.
//!
//! Sequences are slices of the codes of [`Residues::alphabet`]. No site holds an ambiguous letter.
//!
//! ```
//! use mendov_motif::{Residues, Search};
//!
//! let letters = ["TTGACGTCATCA", "CATGACGTCAGG", "ATGACGTCACCT", "GGCTGACGTCAA"];
//! let codes = letters.map(|text| Residues::Dna.encode(text).unwrap());
//! let search = Search { widths: 8..=8, ..Search::new(Residues::Dna) };
//! let found = search.run(&codes.each_ref().map(Vec::as_slice), None)?;
//! assert_eq!(found.motifs[0].motif.consensus(), "TGACGTCA");
//! # Ok::<(), mendov_io::Error>(())
//! ```

mod columns;
mod compare;
mod copies;
mod enrich;
mod false_discovery;
pub mod file;
mod find;
mod motif;
mod repeats;
mod residues;
mod scan;
mod shuffle;
mod sieve;
mod text;

pub use columns::{Column, Columns, Estimator};
pub use compare::{Library, Match};
pub use enrich::{Central, Controls, Enriched, Enrichment, EnrichmentTest};
pub use find::{Discovered, Discovery, Method, Occupancy, Search, Significance, Site};
pub use mendov_seq::Strand;
pub use motif::Motif;
pub use residues::{Composition, Residues};
pub use scan::{Hit, QValues, Scanner, Scoring, Tally};
