//! Letters of an alphabet, each conditioned on up to `order` letters before it.

use mendov_runtime::{Isa, dispatch};
use mendov_seq::Symbols;

use super::{Emissions, Table};
use crate::{Error, Model};

/// Numbers the contexts of every length from `order` down to none.
///
/// A context is shorter than the order at the start of a sequence and after an ambiguous letter.
/// Table row `code × count + context` holds the weights of a code after a context.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contexts {
    pub letters: usize,
    pub order: usize,
}

impl Contexts {
    pub fn of_length(self, length: usize) -> usize {
        self.letters.pow(length as u32)
    }

    /// The number of the first context of a length. Within a length, the latest letter counts least.
    pub fn first(self, length: usize) -> usize {
        (length + 1..=self.order).map(|longer| self.of_length(longer)).sum()
    }

    pub fn count(self) -> usize {
        self.first(0) + 1
    }

    /// The table row of each position of `codes` from `start` on.
    #[inline(always)]
    pub(super) fn rows<C: Copy + Ord + Into<u32>>(self, codes: &[C], start: usize, rows: &mut [u32]) {
        let (Self { letters, order }, count) = (self, self.count() as u32);
        rows.iter_mut().zip(&codes[start..]).for_each(|(row, &code)| *row = code.into() * count);
        if order == 0 {
            return;
        }
        // Rows near the start, or anywhere if a letter is ambiguous, may have short contexts.
        let seen = &codes[start.saturating_sub(order)..start + rows.len()];
        let ambiguous = seen.iter().fold(0, |top, &code| code.into().max(top)) as usize >= letters;
        let irregular = if ambiguous { rows.len() } else { order.saturating_sub(start).min(rows.len()) };
        let (head, tail) = rows.split_at_mut(irregular);
        for (position, row) in (start..).zip(head) {
            let before = codes[..position].iter().rev().take(order).map(|&code| code.into() as usize);
            let (mut length, mut context, mut place) = (0, 0, 1);
            for letter in before.take_while(|&letter| letter < letters) {
                (length, context, place) = (length + 1, context + letter * place, place * letters);
            }
            *row += (self.first(length) + context) as u32;
        }
        for back in (1..=order).filter(|&back| back <= start + irregular) {
            let place = self.of_length(back - 1) as u32;
            for (row, &code) in tail.iter_mut().zip(&codes[start + irregular - back..]) {
                *row += code.into() * place;
            }
        }
    }
}

/// The table for the first `codes` codes. A context that is shorter than a state's order averages
/// the rows that end in it.
pub(crate) fn emission_table(model: &Model, codes: usize) -> Table {
    let (alphabet, contexts) = (model.alphabet(), model.contexts());
    let (letters, states, count) = (contexts.letters, model.owners().len(), contexts.count());
    let mut weights = vec![0.0; codes * count * states];
    let mut mean = vec![0.0; letters];
    for (state, &owner) in model.owners().iter().enumerate() {
        let rows = &model.states()[owner].emit;
        let own = rows.len() / letters;
        for length in 0..=contexts.order {
            let (first, number) = (contexts.first(length), contexts.of_length(length));
            for context in 0..number {
                mean.fill(0.0);
                let share = 1.0 / (own / number).max(1) as f64;
                for row in rows.chunks_exact(letters).skip(context % own).step_by(number) {
                    mean.iter_mut().zip(row).for_each(|(mean, p)| *mean += share * p);
                }
                for code in 0..codes {
                    let members = alphabet.members(code as u32);
                    let sum = || members.iter().map(|&letter| mean[letter as usize]).sum();
                    weights[(code * count + first + context) * states + state] =
                        if members.len() == letters { 1.0 } else { sum() };
                }
            }
        }
    }
    Table { states, weights, common_rows: letters * count }
}

/// Encoded sequences under a model's emissions; made by [`Model::letters`](crate::Model::letters).
#[derive(Clone, Debug)]
pub struct Letters<'a> {
    sequences: Vec<Symbols<'a>>,
    contexts: Contexts,
    table: Table,
}

impl<'a> Letters<'a> {
    pub(crate) fn new(sequences: Vec<Symbols<'a>>, model: &Model) -> Result<Self, Error> {
        let alphabet = model.alphabet();
        let codes = codes_in_use(&sequences, alphabet.code_count())?.max(alphabet.len());
        Ok(Self { sequences, contexts: model.contexts(), table: emission_table(model, codes) })
    }

    /// Each code is a row of the table.
    pub(crate) fn plain(sequences: Vec<Symbols<'a>>, table: Table) -> Result<Self, Error> {
        codes_in_use(&sequences, table.rows())?;
        Ok(Self { sequences, contexts: Contexts { letters: table.rows(), order: 0 }, table })
    }
}

/// One more than the largest code, which must be below `limit`.
fn codes_in_use(sequences: &[Symbols<'_>], limit: usize) -> Result<usize, Error> {
    let mut codes = 0;
    for (index, sequence) in sequences.iter().enumerate() {
        let largest = dispatch!(Isa::current(), simd => sequence.largest()) as usize;
        if largest >= limit {
            let position = sequence.iter().position(|code| code as usize >= limit).unwrap_or_default();
            let code = sequence.at(position);
            return Err(Error::invalid(format_args!(
                "sequence {index} has the code {code} at position {position}, which the alphabet lacks"
            )));
        }
        codes = codes.max(largest + 1);
    }
    Ok(codes)
}

impl Emissions for Letters<'_> {
    fn sequences(&self) -> usize {
        self.sequences.len()
    }

    fn length(&self, sequence: usize) -> usize {
        self.sequences[sequence].len()
    }

    fn table(&self) -> &Table {
        &self.table
    }

    fn rows(&self, sequence: usize, start: usize, rows: &mut [u32]) {
        dispatch!(Isa::current(), simd => match self.sequences[sequence] {
            Symbols::Narrow(codes) => self.contexts.rows(codes, start, rows),
            Symbols::Wide(codes) => self.contexts.rows(codes, start, rows),
        })
    }
}
