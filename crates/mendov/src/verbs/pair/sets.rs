//! The queries and the targets, held in memory.

use mendov_io::{Error, Result};
use mendov_seq::{Alphabet, Layouts, Record, Region, is_gap};
use rayon::prelude::*;

use crate::verbs::{Report, Source};

/// The records of one source.
pub(super) struct Set {
    pub name: String,
    pub records: Vec<Record>,
    /// Where the letters start in their records.
    pub offset: usize,
    pub warnings: Vec<String>,
    alphabet: Alphabet,
}

impl Set {
    /// The queries, and then the targets unless they are the same.
    pub fn read_both(
        queries: &Source,
        targets: Option<&Source>,
        demanded: Option<&Alphabet>,
    ) -> Result<Vec<Self>> {
        match (targets, &queries.region) {
            (Some(targets), _) => {
                Ok(vec![Self::read(queries, "1", demanded)?, Self::read(targets, "2", demanded)?])
            }
            (None, None) => Ok(vec![Self::read(queries, "1", demanded)?]),
            (None, Some(region)) => {
                let whole = Self::read(&Source { region: None, ..queries.clone() }, "1", demanded)?;
                let (records, offset) =
                    cut(&whole.records, region).map_err(|error| error.in_file(&whole.name))?;
                let (name, alphabet) = (whole.name.clone(), whole.alphabet.clone());
                Ok(vec![whole, Self { name, records, offset, alphabet, warnings: Vec::new() }])
            }
        }
    }

    /// A sequence that was typed is named by its `number`.
    fn read(source: &Source, number: &str, demanded: Option<&Alphabet>) -> Result<Self> {
        // The reader would count gaps as positions, so a region is cut from its whole record here.
        let region = source.region.as_ref().map(Region::whole_record);
        let codes = source.codes.as_ref().or(demanded).cloned();
        let mut reader =
            Source { region, codes, ..source.clone() }.open(&Alphabet::written(), Layouts::Any)?;
        let (mut records, name, mut offset) = (Record::read_all(&mut reader)?, source.name(&reader), 0);
        if records.is_empty() {
            return Err(Error::new("it holds no sequence").in_file(&name));
        }
        if let Some(region) = &source.region {
            (records, offset) = cut(&records, region).map_err(|error| error.in_file(&name))?;
        }
        if source.seq.as_ref().is_some_and(|text| !text.starts_with('>')) {
            records[0].id = number.into();
        }
        let alphabet = Record::alphabet_of(&records, demanded).map_err(|error| error.in_file(&name))?;
        Ok(Self { name, records, offset, alphabet, warnings: Report::of((), &reader).warnings })
    }

    /// A short peptide may pass for DNA, so protein on either side decides. But a degenerate primer
    /// passes for protein, so beside what is surely DNA, IUPAC codes are DNA too.
    pub fn common_alphabet(sets: &[Self]) -> Alphabet {
        let [dna, protein] =
            [true, false].map(|is_dna| sets.iter().find(|set| set.alphabet.is_dna() == is_dna));
        let is_primer = |other: &&Self| {
            dna.is_some_and(|dna| dna.records.iter().any(Record::is_surely_dna))
                && Record::alphabet_of(&other.records, Some(&Alphabet::dna())).is_ok()
        };
        protein.filter(|set| !is_primer(set)).map_or_else(Alphabet::dna, |set| set.alphabet.clone())
    }

    /// The codes of each record. Its letters lose their gaps, or are dropped.
    pub fn encode(&mut self, alphabet: &Alphabet, keeps_letters: bool) -> Vec<Vec<u8>> {
        let encode = |record: &mut Record| {
            let codes = record.codes(alphabet);
            if keeps_letters {
                record.letters.retain(|&letter| !is_gap(letter));
            } else {
                record.letters = Vec::new();
            }
            codes
        };
        self.records.par_iter_mut().map(encode).collect()
    }
}

/// What a region covers of one or more records, and where it starts. Gaps are no positions.
fn cut(records: &[Record], region: &Region) -> Result<(Vec<Record>, usize)> {
    let (mut parts, mut offset) = (Vec::new(), 0);
    for record in records {
        if let Some(range) = region.range_in(&record.id) {
            let range = region.clip(range, record.residues().count())?;
            let letters: Vec<u8> = record.residues().skip(range.start).take(range.len()).collect();
            parts.push(Record {
                line: record.line,
                file: record.file.clone(),
                ..Record::new(&record.id, letters)
            });
            offset = range.start;
        }
    }
    if parts.is_empty() { Err(region.not_found(&records[0].id)) } else { Ok((parts, offset)) }
}
