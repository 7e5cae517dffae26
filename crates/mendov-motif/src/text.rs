//! Many sequences in one buffer.

use std::ops::Range;

use crate::{Residues, Strand};

/// Where a window lies in a [`Text`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// Its leftmost position, on either strand.
    pub at: u32,
    pub strand: Strand,
}

/// Sequences with a separator before and after each. The separator, ambiguous letters and erased
/// sites all have the code `residues.count()`.
#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub residues: Residues,
    pub codes: Vec<u8>,
    /// Of each sequence, and of one more.
    starts: Vec<usize>,
    /// The longest stretches of letters, and the sequence of each.
    runs: Vec<(usize, Range<usize>)>,
}

impl Text {
    pub fn new<'a>(residues: Residues, sequences: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let unknown = residues.count() as u8;
        let (mut codes, mut starts) = (vec![unknown], vec![1]);
        for sequence in sequences {
            codes.extend(sequence.iter().map(|&code| code.min(unknown)).chain([unknown]));
            starts.push(codes.len());
        }
        let mut text = Self { residues, codes, starts, runs: Vec::new() };
        text.erase([]);
        text
    }

    /// The number of sequences.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn range(&self, sequence: usize) -> Range<usize> {
        self.starts[sequence]..self.starts[sequence + 1] - 1
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.len()).map(|sequence| self.range(sequence))
    }

    pub fn sequences(&self) -> impl Iterator<Item = &[u8]> {
        self.ranges().map(|range| &self.codes[range])
    }

    pub fn runs(&self) -> &[(usize, Range<usize>)] {
        &self.runs
    }

    /// Makes some stretches unknown.
    pub fn erase(&mut self, stretches: impl IntoIterator<Item = Range<usize>>) {
        stretches.into_iter().for_each(|stretch| self.codes[stretch].fill(self.residues.count() as u8));
        let mut sequence = 0;
        let numbered = |run: Range<usize>| {
            sequence += self.starts[sequence + 1..].iter().take_while(|&&next| next <= run.start).count();
            (sequence, run)
        };
        self.runs = self.residues.runs(&self.codes).map(numbered).collect();
    }

    /// For each sequence, the windows of one strand that hold only letters.
    pub fn window_counts(&self, width: usize) -> Vec<usize> {
        let mut counts = vec![0; self.len()];
        self.runs
            .iter()
            .for_each(|(sequence, run)| counts[*sequence] += (run.len() + 1).saturating_sub(width));
        counts
    }

    /// A window's letters and up to `flank` more on each side, read on its strand, with the number
    /// that are missing from the flank before it.
    #[inline]
    pub fn around(&self, place: Place, width: usize, flank: usize) -> (usize, impl Iterator<Item = u8>) {
        let (start, end) = (place.at as usize, place.at as usize + width);
        let is_letter = |code: &&u8| usize::from(**code) < self.residues.count();
        let left = self.codes[..start].iter().rev().take(flank).take_while(is_letter).count();
        let right = self.codes[end..].iter().take(flank).take_while(is_letter).count();
        let before = if place.strand == Strand::Forward { left } else { right };
        (flank - before, place.strand.read(&self.codes[start - left..end + right]))
    }
}

/// A word as a number.
pub(crate) fn pack(residues: Residues, letters: impl IntoIterator<Item = u8>) -> usize {
    letters.into_iter().fold(0, |word, code| word << residues.bits() | usize::from(code))
}
