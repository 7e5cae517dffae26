//! The alphabet that sequences imply.

use std::collections::BTreeSet;

use mendov_io::{Error, Result};
use mendov_seq::Alphabet;

use super::is_separator;

/// DNA or protein, if these lines are.
pub(super) fn built_in(lines: &[&str]) -> Option<Alphabet> {
    let (mut counts, is_spaced) = ([0_usize; 256], lines.iter().any(|line| line.contains(is_separator)));
    lines
        .iter()
        .flat_map(|line| line.bytes())
        .for_each(|byte| counts[usize::from(byte.to_ascii_uppercase())] += 1);
    let seen: Vec<u8> =
        (0..=u8::MAX).filter(|&byte| counts[usize::from(byte)] > 0 && !is_separator(byte.into())).collect();
    let total = |bytes: &[u8]| bytes.iter().map(|&byte| counts[usize::from(byte)]).sum::<usize>();
    // Short words are states, unless they are the bases themselves.
    let longest = lines.iter().flat_map(|line| line.split(is_separator)).map(str::len).max().unwrap_or(0);
    if is_spaced && longest < 5 {
        (longest == 1 && total(b"ACGTUN") == total(&seen)).then(Alphabet::dna)
    } else if 10 * total(b"ACGTUN") >= 9 * total(&seen) {
        Some(Alphabet::dna())
    } else {
        Some(Alphabet::protein()).filter(|protein| {
            !is_spaced && seen.len() >= 12 && seen.iter().all(|&byte| protein.code([byte]).is_some())
        })
    }
}

pub(super) fn implied(lines: &[&str]) -> Result<Alphabet> {
    if let Some(alphabet) = built_in(lines) {
        return Ok(alphabet);
    }
    let is_spaced = lines.iter().any(|line| line.contains(is_separator));
    let mut symbols = BTreeSet::new();
    for line in lines {
        if is_spaced { symbols.extend(line.split(is_separator)) } else { symbols.extend(line.split("")) }
    }
    let mut symbols: Vec<&str> = symbols.into_iter().filter(|symbol| !symbol.is_empty()).collect();
    symbols.sort_by_key(|symbol| symbol.parse::<i64>().ok());
    let mut folded = BTreeSet::new();
    if let Some(twin) = symbols.iter().find(|symbol| !folded.insert(symbol.to_lowercase())) {
        return Err(Error::new(format_args!(
            "'{twin}' also occurs in another letter case; list the states with --alphabet, to say whether they are one or two"
        )));
    }
    Alphabet::new(symbols)
}
