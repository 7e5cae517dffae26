//! The alphabet that sequences imply.

use std::collections::BTreeSet;

use mendov_io::{Error, Result, excerpt};

use super::is_separator;
use crate::{Alphabet, LetterCounts};

/// DNA or protein, if these runs of letters are. Words of under five letters are states instead.
pub(in crate::read) fn built_in(lines: &[&str]) -> Option<Alphabet> {
    let words = || lines.iter().flat_map(|line| line.split(is_separator));
    let is_spaced = words().count() > lines.len();
    let letters: Vec<u8> = words().flat_map(str::bytes).map(|byte| byte.to_ascii_uppercase()).collect();
    let (distinct, protein) = (letters.iter().collect::<BTreeSet<_>>(), Alphabet::protein());
    if is_spaced && words().all(|word| word.len() < 5) {
        None
    } else if LetterCounts::are_dna(&letters) {
        Some(Alphabet::dna())
    } else {
        let are_residues =
            distinct.len() >= 12 && distinct.iter().all(|&&letter| protein.code([letter]).is_some());
        (are_residues && !is_spaced).then_some(protein)
    }
}

/// The words of sequences, or their characters if nothing parts them.
pub(in crate::read) fn symbols_of<'a>(
    texts: impl Iterator<Item = &'a str> + Clone,
) -> impl Iterator<Item = String> {
    let lines = texts.flat_map(str::lines);
    let symbols: BTreeSet<&str> = if lines.clone().any(|line| line.contains(is_separator)) {
        lines.flat_map(|line| line.split(is_separator)).collect()
    } else {
        lines.flat_map(|line| line.split("")).collect()
    };
    symbols.into_iter().filter(|symbol| !symbol.is_empty()).map(String::from)
}

/// DNA if the symbols are bases.
pub(in crate::read) fn alphabet(mut symbols: Vec<String>) -> Result<Alphabet> {
    if symbols.is_empty() {
        return Err(Error::new("it holds no states"));
    }
    if symbols.iter().all(|symbol| symbol.len() == 1 && LetterCounts::are_dna(symbol.as_bytes())) {
        return Ok(Alphabet::dna());
    }
    sort(&mut symbols);
    let mut folded = BTreeSet::new();
    if let Some(twin) = symbols.iter().find(|symbol| !folded.insert(symbol.to_lowercase())) {
        return Err(Error::new(format_args!(
            "'{}' also occurs in another letter case; list the states with `alphabet`, to say whether they are one or two",
            excerpt(twin.as_bytes())
        )));
    }
    Alphabet::new(symbols)
}

/// Names that were given one by one are exact, so they are DNA only if every base is among them.
pub(in crate::read) fn of_names(mut names: Vec<String>) -> Result<Alphabet> {
    let upper: BTreeSet<String> = names.iter().map(|name| name.to_uppercase()).collect();
    if upper.iter().filter(|name| *name != "N").eq(["A", "C", "G", "T"]) {
        return Ok(Alphabet::dna());
    }
    sort(&mut names);
    Alphabet::new(names)
}

/// Words come in alphabetical order, and then numbers in theirs.
fn sort(symbols: &mut Vec<String>) {
    symbols.sort_by_cached_key(|symbol| (symbol.parse::<i64>().ok(), symbol.clone()));
    symbols.dedup();
}
