//! DNA that stays packed while the engine runs over it.

use std::ops::Range;

use mendov_runtime::{Isa, dispatch};
use mendov_seq::{PackedDna, dna};

use super::letters::emission_table;
use super::{Contexts, Emissions, Table};
use crate::{Error, Model};

/// Ranges of [`PackedDna`] under a model's emissions, each a sequence of its own.
#[derive(Clone, Debug)]
pub struct PackedLetters<'a> {
    ranges: Vec<(&'a PackedDna, Range<usize>)>,
    contexts: Contexts,
    table: Table,
}

impl<'a> PackedLetters<'a> {
    /// Fails unless the model's alphabet is DNA and every range lies within its record.
    pub fn new(model: &Model, ranges: Vec<(&'a PackedDna, Range<usize>)>) -> Result<Self, Error> {
        if !model.alphabet().is_dna() {
            return Err(Error::invalid("the model must have alphabet = \"dna\""));
        }
        if ranges.iter().any(|(dna, range)| range.end > dna.len()) {
            return Err(Error::invalid("a part runs past the end of its record"));
        }
        Ok(Self { ranges, contexts: model.contexts(), table: emission_table(model, dna::N as usize + 1) })
    }
}

impl Emissions for PackedLetters<'_> {
    fn sequences(&self) -> usize {
        self.ranges.len()
    }

    fn length(&self, sequence: usize) -> usize {
        self.ranges[sequence].1.len()
    }

    fn table(&self) -> &Table {
        &self.table
    }

    fn rows(&self, sequence: usize, start: usize, rows: &mut [u32]) {
        let ((dna, range), context) = (&self.ranges[sequence], start.min(self.contexts.order));
        let codes = dna.codes(range.start + start - context..range.start + start + rows.len());
        dispatch!(Isa::current(), simd => self.contexts.rows(&codes, context, rows));
    }
}
