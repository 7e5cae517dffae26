//! Log-odds of whole sequences: the textbook's island chain against its background chain.

use mendov_cpg::Dinucleotides;
use mendov_io::{Result, Row, Sink, Text};
use mendov_seq::{Alphabet, Layouts, Sequences};

use crate::verbs::{Processed, Report, Source};

/// One record's score.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Score {
    /// The record.
    pub id: Text,
    /// Its bases.
    pub length: usize,
    /// Above zero, it is more like an island.
    pub log_odds_bits: f64,
    /// The same over the length.
    pub per_base_bits: f64,
}

/// Scores each record.
pub fn run(source: &Source, scores: &mut Sink<Score>) -> Result<Report<Processed>> {
    let (dna, mut summary) = (Alphabet::dna(), Processed::new("scored"));
    let (mut reader, mut batch) = (source.open(&dna, Layouts::Any)?, Sequences::new(&dna));
    while reader.read_batch(&mut batch, 1 << 21)? {
        scores.extend_in_parallel(batch.len(), |index, scores| {
            let codes = batch.get(index).narrow().expect("DNA has one-byte codes");
            let (id, length) = (batch.id(index).into(), codes.len());
            let log_odds_bits = Dinucleotides::of(codes).log_odds_bits();
            scores.push(Score {
                id,
                length,
                log_odds_bits,
                per_base_bits: log_odds_bits / length.max(1) as f64,
            });
        })?;
        summary.add(&batch);
    }
    Ok(Report::of(summary, &reader))
}
