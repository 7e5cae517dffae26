//! DNA that stays packed while the engine runs over it.

use std::ops::Range;

use mendov_runtime::{Isa, dispatch};
use mendov_seq::{PackedDna, dna};

use super::letters::emission_table;
use super::{Contexts, Emissions, Table};
use crate::{Error, Model};

/// Parts of [`PackedDna`] under a model's emissions, each part a sequence of its own.
#[derive(Clone, Debug)]
pub struct PackedLetters<'a> {
    parts: Vec<(&'a PackedDna, Range<usize>)>,
    contexts: Contexts,
    table: Table,
}

impl<'a> PackedLetters<'a> {
    /// Fails unless the model's alphabet is DNA and every part lies within its record.
    pub fn new(model: &Model, parts: Vec<(&'a PackedDna, Range<usize>)>) -> Result<Self, Error> {
        if !model.alphabet().is_dna() {
            return Err(Error::invalid("the model must have alphabet = \"dna\""));
        }
        if parts.iter().any(|(dna, part)| part.end > dna.len()) {
            return Err(Error::invalid("a part runs past the end of its record"));
        }
        Ok(Self { parts, contexts: model.contexts(), table: emission_table(model, dna::N as usize + 1) })
    }
}

impl Emissions for PackedLetters<'_> {
    fn sequences(&self) -> usize {
        self.parts.len()
    }

    fn length(&self, sequence: usize) -> usize {
        self.parts[sequence].1.len()
    }

    fn table(&self) -> &Table {
        &self.table
    }

    fn rows(&self, sequence: usize, start: usize, rows: &mut [u32]) {
        let ((dna, part), context) = (&self.parts[sequence], start.min(self.contexts.order));
        let codes = dna.codes(part.start + start - context..part.start + start + rows.len());
        dispatch!(Isa::current(), simd => self.contexts.rows(&codes, context, rows));
    }
}
