//! Letter frequencies as text.

use mendov_io::{Error, Result, excerpt};

use super::{Line, is_numeric, lines, number};
use crate::Residues;

/// Reads letters with their frequencies, as in `A=0.3,C=0.2,…`, in a MEME background file or in the
/// head of a MEME motif file; or bare numbers in alphabetical order. Longer words are passed over.
///
/// ```
/// use mendov_motif::{Residues, file::parse_background};
///
/// let named = parse_background("# order 0\nT 0.125\nG 0.125\nC 0.25\nA 0.5\nAA 0.25", Residues::Dna)?;
/// assert_eq!(named, parse_background("4,2,1,1", Residues::Dna)?);
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub fn parse_background(text: &str, residues: Residues) -> Result<Vec<f64>> {
    let all = lines(text);
    let heading = all.iter().position(|line| line.after("Background letter frequencies").is_some());
    let wanted = all[heading.map_or(0, |i| i + 1)..].iter().take_while(|line| line.after("MOTIF").is_none());
    let (mut named, mut bare) = (vec![0.0; residues.count()], Vec::new());
    for line in wanted {
        let mut words = line.words().flat_map(|word| word.split(['=', ':'])).filter(|word| !word.is_empty());
        if words.clone().all(is_numeric) {
            bare.extend(line.numbers(words)?);
            continue;
        }
        while let Some(letter) = words.next() {
            let value = words.next().unwrap_or("");
            match residues.code(letter) {
                Some(code) => named[code] = frequency(line, value, named[code])?,
                None if is_amino_acid(letter) && is_numeric(value) => {
                    return Err(line.error(format_args!(
                        "found a frequency for '{letter}', as in a protein background; give one for DNA"
                    )));
                }
                None => break,
            }
        }
    }
    let is_named = named.iter().any(|&frequency| frequency > 0.0);
    if is_named && !bare.is_empty() {
        return Err(Error::new("some frequencies have a letter and some have none; give each its letter"));
    }
    residues.background(if is_named { &named } else { &bare })
}

/// Leaves out N, which counts of DNA may list.
fn is_amino_acid(letter: &str) -> bool {
    Residues::Protein.code(letter).is_some() && !letter.eq_ignore_ascii_case("N")
}

fn frequency(line: &Line<'_>, word: &str, earlier: f64) -> Result<f64> {
    if earlier > 0.0 {
        return Err(line.error("a letter has a second frequency here; remove one"));
    }
    let found = excerpt(word.as_bytes());
    number(word).ok_or_else(|| line.error(format_args!("found '{found}' in place of a letter's frequency")))
}
