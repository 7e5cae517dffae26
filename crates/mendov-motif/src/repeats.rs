//! Simple repeats: runs of one letter, and short units in tandem.
//!
//! Neither a Markov background nor its shuffles hold such stretches. They skew both, so that ordinary
//! sequence looks like a motif. A repeat of period p is a stretch where most letters equal the one p
//! places before.

use std::borrow::Cow;
use std::ops::Range;

use mendov_runtime::fearless_simd::{prelude::*, u8x16};
use mendov_runtime::{Isa, dispatch};
use rayon::prelude::*;

use crate::Residues;

/// The longest unit.
const PERIODS: usize = 16;
/// Two copies may be a motif, such as the direct repeat of a nuclear receptor.
const LEAST_COPIES: usize = 3;

/// Scores are roughly bits of log-odds. This is ten matching bases, or seven amino acids.
const LEAST_SCORE: u8 = 20;
const MISMATCH: u8 = 3;
/// A repeat ends where its score has fallen this far, so that a site between two repeats is spared.
const DROP: usize = 12;
/// The letters spared at each end, where a neighbouring site may carry the repeat on by chance.
const MARGIN: usize = 3;

fn match_score(residues: Residues) -> u8 {
    if residues == Residues::Dna { 2 } else { 3 }
}

/// The sequences with their repeats made unknown, and how many letters that took.
pub(crate) fn masked<'a>(residues: Residues, sequences: &[&'a [u8]]) -> (Vec<Cow<'a, [u8]>>, usize) {
    let unknown = residues.count() as u8;
    let mask = |padded: &mut Vec<u8>, &codes: &&'a [u8]| {
        let (mut masked, mut letters) = (Cow::Borrowed(codes), 0);
        for run in residues.runs(codes) {
            let stretch = &codes[run.clone()];
            for period in possible_periods(stretch, match_score(residues), padded) {
                for repeat in repeats(stretch, period, match_score(residues)) {
                    let repeat = &mut masked.to_mut()[run.clone()][repeat];
                    letters += repeat.iter().filter(|&&code| code != unknown).count();
                    repeat.fill(unknown);
                }
            }
        }
        (masked, letters)
    };
    let (masked, letters): (Vec<_>, Vec<usize>) = sequences.par_iter().map_init(Vec::new, mask).unzip();
    (masked, letters.iter().sum())
}

/// What [`masked`] gave, as other functions take it.
pub(crate) fn slices<'a>(sequences: &'a [Cow<'_, [u8]>]) -> Vec<&'a [u8]> {
    sequences.iter().map(AsRef::as_ref).collect()
}

/// The periods at which some stretch scores enough, all tried at once in the lanes of a vector.
fn possible_periods(codes: &[u8], gain: u8, padded: &mut Vec<u8>) -> impl Iterator<Item = usize> + use<> {
    padded.clear();
    padded.extend([u8::MAX; PERIODS]);
    padded.extend(codes);
    let peaks: [u8; PERIODS] = dispatch!(Isa::current(), simd => {
        let [zero, gain, loss] = [0, gain + MISMATCH, MISMATCH].map(|value| u8x16::splat(simd, value));
        let (mut scores, mut peaks) = (zero, zero);
        for (before, &code) in padded.windows(PERIODS).zip(codes) {
            let matches = u8x16::from_slice(simd, before).simd_eq(u8x16::splat(simd, code));
            scores = scores.saturating_add(matches.select(gain, zero)).saturating_sub(loss);
            peaks = peaks.max(scores);
        }
        peaks.into()
    });
    (1..=PERIODS).filter(move |period| peaks[PERIODS - period] >= LEAST_SCORE)
}

/// The best-scoring stretches of one period, each with its first unit and less its margins.
fn repeats(codes: &[u8], period: usize, gain: u8) -> Vec<Range<usize>> {
    let matches = |at: usize| codes[at] == codes[at - period];
    let (mut found, mut from) = (Vec::new(), period);
    while let Some(start) = (from..codes.len()).find(|&at| matches(at)) {
        let (mut score, mut peak, mut end) = (0_usize, 0, start);
        for at in start..codes.len() {
            score =
                if matches(at) { score + usize::from(gain) } else { score.saturating_sub(MISMATCH.into()) };
            if score > peak {
                (peak, end) = (score, at + 1);
            } else if score == 0 || peak - score >= DROP {
                break;
            }
        }
        let repeat = start - period..end;
        if peak >= LEAST_SCORE.into() && repeat.len() >= LEAST_COPIES * period {
            found.push(repeat.start + MARGIN..repeat.end - MARGIN);
        }
        from = end;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lower case is what must be masked.
    #[test]
    fn repeats_are_masked_and_sites_are_not() {
        for text in [
            "GTCAAAaaaaaaAAAGTC",
            "GGTCACacacacacagacacacacACATTG",
            "TTCAGcagcagcagCAGTTA",
            "CCTTAgggttagggttaGGGCCA",
            "AAAaaaaaaaaaaaaaaaaaaaAAATGCCGTCGAAAaaaaaaaaaaaaaaaaaaaAAA",
            "AGGTCAAAGGTCA",
            "GGGGCGGGGCGGGG",
            "AAAAAAAANAAAAAAAA",
        ] {
            let codes = Residues::Dna.encode(text).unwrap();
            let (masked, letters) = masked(Residues::Dna, &[&codes]);
            let changed: Vec<bool> = codes.iter().zip(&*masked[0]).map(|(a, b)| a != b).collect();
            assert_eq!(changed, text.chars().map(char::is_lowercase).collect::<Vec<_>>(), "{text}");
            assert_eq!(letters, text.matches(char::is_lowercase).count());
        }
    }
}
