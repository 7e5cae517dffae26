//! The alphabet that sequences imply.

use std::collections::BTreeSet;

use mendov_io::{Error, Result, excerpt};

use super::{is_separator, sequence_lines};
use crate::Alphabet;

/// DNA or protein, if these runs of letters are. Words of under five letters are states instead.
pub(super) fn built_in(lines: &[&str]) -> Option<Alphabet> {
    let words = || lines.iter().flat_map(|line| line.split(is_separator));
    let is_spaced = words().count() > lines.len();
    let letters: Vec<u8> = words().flat_map(str::bytes).map(|byte| byte.to_ascii_uppercase()).collect();
    let bases = letters.iter().filter(|letter| b"ACGTUN".contains(letter)).count();
    let (distinct, protein) = (letters.iter().collect::<BTreeSet<_>>(), Alphabet::protein());
    if is_spaced && words().all(|word| word.len() < 5) {
        None
    } else if 10 * bases >= 9 * letters.len() {
        Some(Alphabet::dna())
    } else {
        let are_residues =
            distinct.len() >= 12 && distinct.iter().all(|&&letter| protein.code([letter]).is_some());
        (are_residues && !is_spaced).then_some(protein)
    }
}

/// The words of FASTA's sequences, or their characters if nothing parts them.
pub(super) fn symbols_of_fasta(text: &str) -> impl Iterator<Item = String> {
    let symbols: BTreeSet<&str> = if sequence_lines(text).any(|line| line.contains(is_separator)) {
        sequence_lines(text).flat_map(|line| line.split(is_separator)).collect()
    } else {
        sequence_lines(text).flat_map(|line| line.split("")).collect()
    };
    symbols.into_iter().filter(|symbol| !symbol.is_empty()).map(String::from)
}

/// DNA if the symbols are bases. Otherwise words come in alphabetical order, and then numbers in theirs.
pub(super) fn alphabet(mut symbols: Vec<String>) -> Result<Alphabet> {
    if symbols.is_empty() {
        return Err(Error::new("it holds no states"));
    }
    if symbols.iter().all(|symbol| symbol.len() == 1 && "ACGTUNacgtun".contains(symbol)) {
        return Ok(Alphabet::dna());
    }
    symbols.sort_by_cached_key(|symbol| (symbol.parse::<i64>().ok(), symbol.clone()));
    symbols.dedup();
    let mut folded = BTreeSet::new();
    if let Some(twin) = symbols.iter().find(|symbol| !folded.insert(symbol.to_lowercase())) {
        return Err(Error::new(format_args!(
            "'{}' also occurs in another letter case; list the states with --alphabet, to say whether they are one or two",
            excerpt(twin.as_bytes())
        )));
    }
    Alphabet::new(symbols)
}
