//! A matrix of letter frequencies.

use std::slice::ChunksExact;

use mendov_io::{Error, Result};
use mendov_prob::{information::entropy_bits, normalise};

use crate::Residues;

/// The frequency of each letter in each column of a set of sites.
///
/// ```
/// use mendov_motif::{Motif, Residues};
///
/// let motif = Motif::from_counts("m", Residues::Dna, vec![8.0, 0.0, 0.0, 0.0, 0.0, 4.0, 0.0, 4.0])?;
/// assert_eq!((motif.sites(), motif.information_bits()), (8.0, 3.0));
/// assert_eq!(motif.reverse_complement().consensus(), "RT");
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Motif {
    /// One word that tells it from the others in its file.
    pub id: String,
    /// A further name, such as the factor's; it may be empty.
    pub name: String,
    /// TRANSFAC's `ID`, where the id and the name are taken by `AC` and `NA`; or the factor that
    /// HOMER's name starts with.
    pub alias: Option<String>,
    /// The logarithm of its E-value, if it has one.
    pub ln_e_value: Option<f64>,
    /// Whether its file spells it with U. RNA has one strand.
    pub is_rna: bool,
    residues: Residues,
    frequencies: Vec<f64>,
    sites: f64,
}

impl Motif {
    /// The most columns.
    pub const WIDEST: usize = 300;

    /// The number of sites assumed where a file gives only frequencies.
    pub const USUAL_SITES: f64 = 20.0;

    /// From counts, column after column. The number of sites is the mean sum of a column.
    pub fn from_counts(id: impl Into<String>, residues: Residues, mut counts: Vec<f64>) -> Result<Self> {
        let (letters, width) = (residues.count(), counts.len() / residues.count());
        if !counts.len().is_multiple_of(letters) || !(1..=Self::WIDEST).contains(&width) {
            return Err(Error::new(format_args!(
                "a motif needs 1 to {} columns of {letters} numbers; this one has {} numbers",
                Self::WIDEST,
                counts.len()
            )));
        }
        let mut total = 0.0;
        for (number, column) in (1..).zip(counts.chunks_mut(letters)) {
            if !column.iter().all(|count| (0.0..1e15).contains(count)) || column.iter().all(|&c| c == 0.0) {
                return Err(Error::new(format_args!(
                    "column {number} of the motif needs counts from 0 to 1e15, and not only zeros"
                )));
            }
            total += normalise(column);
        }
        let sites = total / width as f64;
        Ok(Self {
            id: id.into(),
            name: String::new(),
            alias: None,
            ln_e_value: None,
            is_rna: false,
            residues,
            frequencies: counts,
            sites,
        })
    }

    /// The same frequencies, as if counted in this many sites. That sets the weight of pseudocounts.
    pub fn with_sites(self, sites: f64) -> Result<Self> {
        if !(sites > 0.0 && sites < 1e15) {
            return Err(Error::new(format_args!(
                "found {sites} sites; give a number above 0 and below 1e15"
            )));
        }
        Ok(Self { sites, ..self })
    }

    /// Its id, and its name if it has one.
    pub fn title(&self) -> String {
        format!("{} {}", self.id, self.name).trim().into()
    }

    /// Whether this is its id, name or alias, in any letter case. An id needs no version.
    pub fn is_called(&self, name: &str) -> bool {
        let versioned = self.id.rsplit_once('.').filter(|(_, version)| version.parse::<u32>().is_ok());
        let names = [Some(&*self.id), Some(&*self.name), self.alias.as_deref(), versioned.map(|(id, _)| id)];
        names.into_iter().flatten().any(|known| known.eq_ignore_ascii_case(name))
    }

    /// DNA or protein.
    pub fn residues(&self) -> Residues {
        self.residues
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.frequencies.len() / self.residues.count()
    }

    /// The number of sites behind the frequencies.
    pub fn sites(&self) -> f64 {
        self.sites
    }

    /// Whether it has an E-value of at most 0.05.
    pub fn is_significant(&self) -> bool {
        self.ln_e_value.is_some_and(|ln| ln <= 0.05_f64.ln())
    }

    /// All frequencies, column after column.
    pub fn frequencies(&self) -> &[f64] {
        &self.frequencies
    }

    /// Each column's frequencies.
    pub fn columns(&self) -> ChunksExact<'_, f64> {
        self.frequencies.chunks_exact(self.residues.count())
    }

    /// The information content of all columns together.
    pub fn information_bits(&self) -> f64 {
        self.columns().map(|column| (column.len() as f64).log2() - entropy_bits(column)).sum()
    }

    /// The motif of the other strand. A protein motif stays as it is.
    pub fn reverse_complement(&self) -> Self {
        let mut other = self.clone();
        if self.residues == Residues::Dna {
            other.frequencies.reverse();
        }
        other
    }

    /// A letter a column. For DNA it is the IUPAC code of the bases that are at least 40% as
    /// frequent as the commonest; for protein, the residue in half of the sites or else X.
    pub fn consensus(&self) -> String {
        let letter = |column: &[f64]| {
            let top = column.iter().fold(0.0, |top, &f| f.max(top));
            char::from(match self.residues {
                Residues::Dna => {
                    let set: usize = (0..4).filter(|&base| column[base] >= 0.4 * top).map(|b| 1 << b).sum();
                    b"NACMGRSVTWYHKDBN"[set]
                }
                Residues::Protein => {
                    let common = column.iter().position(|&f| f == top && top >= 0.5);
                    common.map_or(b'X', |code| self.residues.letters().as_bytes()[code])
                }
            })
        };
        self.columns().map(letter).collect()
    }

    /// `log2(p / background)` for each cell, where `pseudocount` sites with the background's
    /// letters are added to the motif's own.
    pub fn log_odds_bits(&self, background: &[f64], pseudocount: f64) -> Vec<f64> {
        let cell = |(f, q): (&f64, &f64)| {
            ((f * self.sites + pseudocount * q) / (self.sites + pseudocount) / q).log2()
        };
        self.frequencies.iter().zip(background.iter().cycle()).map(cell).collect()
    }
}
