//! The letters that a file gives its rows or columns.

use mendov_io::Result;

use super::{Line, is_numeric, number};
use crate::Residues;

/// An alphabet in the order of a file.
#[derive(Clone)]
pub(super) struct Letters {
    pub residues: Residues,
    pub codes: Vec<usize>,
    /// Whether the file writes U for T.
    pub is_rna: bool,
}

impl Letters {
    /// In alphabetical order.
    pub fn usual(residues: Residues) -> Self {
        Self { residues, codes: (0..residues.count()).collect(), is_rna: false }
    }

    /// None unless they are each letter of DNA, RNA or protein once.
    pub fn of<'a>(letters: impl Iterator<Item = &'a str> + Clone) -> Option<Self> {
        [Residues::Dna, Residues::Protein].into_iter().find_map(|residues| {
            let codes: Vec<usize> =
                letters.clone().map(|letter| residues.code(letter)).collect::<Option<_>>()?;
            let complete =
                codes.len() == residues.count() && (0..codes.len()).all(|code| codes.contains(&code));
            let is_rna = letters.clone().any(|letter| letter.eq_ignore_ascii_case("U"));
            complete.then_some(Self { residues, codes, is_rna })
        })
    }

    /// From a row for each position, which may end with a consensus letter. Numbered rows count from 0 or 1.
    pub fn counts_by_position(&self, rows: &[Line<'_>], are_numbered: bool) -> Result<Vec<f64>> {
        let size = self.codes.len();
        let from_zero = rows.first().is_some_and(|row| number(row.first_word()) == Some(0.0));
        let mut counts = Vec::new();
        for (position, row) in (u32::from(!from_zero)..).zip(rows) {
            if are_numbered && number(row.first_word()) != Some(position.into()) {
                return Err(row.error(format_args!(
                    "row {position} of the matrix should come here; add it or renumber"
                )));
            }
            let mut words: Vec<&str> = row.words().skip(usize::from(are_numbered)).collect();
            words.pop_if(|consensus| consensus.len() == 1 && !is_numeric(consensus));
            let numbers = row.numbers(words.into_iter())?;
            if numbers.len() != size {
                return Err(row.error(format_args!("found {} counts; a row needs {size}", numbers.len())));
            }
            let start = counts.len();
            counts.resize(start + size, 0.0);
            self.codes.iter().zip(numbers).for_each(|(code, count)| counts[start + code] = count);
        }
        Ok(counts)
    }
}
