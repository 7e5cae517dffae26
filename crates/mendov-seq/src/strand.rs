//! The two strands of DNA.

use mendov_io::{Cell, Column, ToCell};

/// The strand that something is read on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Strand {
    /// As given.
    #[default]
    Forward,
    /// The reverse complement.
    Reverse,
}

/// The strands that are searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strands {
    /// The sequence and its reverse complement.
    Both,
    /// The sequence alone.
    Given,
}

/// The complement of each code of [`Alphabet::dna`](crate::Alphabet::dna): ACGT, N, RY, S, W, KM, BDHV.
const COMPLEMENTS: [u8; 15] = [3, 2, 1, 0, 4, 6, 5, 7, 8, 10, 9, 14, 13, 12, 11];

impl Strand {
    /// `+` or `-`.
    pub fn sign(self) -> &'static str {
        if self == Self::Forward { "+" } else { "-" }
    }

    /// The strand that a cell names. Anything but `+` and `-` names none.
    pub fn of_sign(sign: &str) -> Option<Self> {
        [Self::Forward, Self::Reverse].into_iter().find(|strand| strand.sign() == sign)
    }

    /// The other strand.
    pub fn opposite(self) -> Self {
        if self == Self::Forward { Self::Reverse } else { Self::Forward }
    }

    /// Codes of DNA as this strand reads them. Any other code stays as it is.
    #[inline]
    pub fn read(self, codes: &[u8]) -> impl ExactSizeIterator<Item = u8> {
        (0..codes.len()).map(move |i| match self {
            Self::Forward => codes[i],
            Self::Reverse => {
                let code = codes[codes.len() - 1 - i];
                COMPLEMENTS.get(usize::from(code)).copied().unwrap_or(code)
            }
        })
    }
}

impl Strands {
    /// Each of them.
    pub fn each(self) -> &'static [Strand] {
        if self == Self::Both { &[Strand::Forward, Strand::Reverse] } else { &[Strand::Forward] }
    }
}

impl ToCell for Strand {
    fn column() -> Column {
        <&str>::column()
    }

    fn to_cell(&self) -> Cell<'_> {
        Cell::Text(self.sign())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complement_stands_for_the_complements_of_its_bases() {
        let dna = crate::Alphabet::dna();
        for code in 0..dna.code_count() as u8 {
            let other = Strand::Reverse.read(&[code]).next().unwrap();
            let expected = dna.members(code.into()).iter().rev().map(|base| 3 - base);
            assert!(expected.eq(dna.members(other.into()).iter().copied()));
        }
    }
}
