//! Where searches start: words that are commoner than in the controls, and windows that have a good
//! match in many sequences.

use std::ops::Range;

use mendov_runtime::{Isa, dispatch};
use rayon::prelude::*;

use super::Setting;
use super::significance::deviance;
use crate::text::pack;
use crate::text::{Place, Text};
use crate::{Residues, Strand};

/// Words with a gap are counted in this many letters at most.
const GAPPED_SAMPLE: usize = 300_000;
/// A long sequence counts as several of this length.
const PIECE: usize = 1000;
/// Letters compared in looking for the best windows of one width.
const COMPARISONS: usize = 1_000_000_000;

/// A first guess at some sites.
pub(super) struct Seed {
    pub places: Vec<Place>,
    pub width: usize,
}

/// Letters, then a gap, then letters.
#[derive(Clone, Copy)]
struct Shape {
    left: usize,
    gap: usize,
    right: usize,
}

impl Shape {
    fn all(residues: Residues) -> Vec<Self> {
        let shapes: Vec<[usize; 3]> = match residues {
            Residues::Dna => {
                [[4, 0, 4], [4, 0, 3]].into_iter().chain((0..=14).map(|gap| [3, gap, 3])).collect()
            }
            Residues::Protein => (0..=4).flat_map(|gap| [[2, gap, 1], [1, gap + 1, 2]]).collect(),
        };
        shapes.into_iter().map(|[left, gap, right]| Self { left, gap, right }).collect()
    }

    fn span(self) -> usize {
        self.left + self.gap + self.right
    }

    /// Shows `visit` the piece, the position and the packed letters of each word in `limit` letters.
    #[inline]
    fn for_each(self, text: &Text, limit: usize, mut visit: impl FnMut(usize, usize, usize)) {
        let bits = text.residues.bits();
        let (left_mask, right_mask) = ((1 << (bits * self.left)) - 1, (1 << (bits * self.right)) - 1);
        for (sequence, run) in text.runs().iter().take_while(|(_, run)| run.start < limit) {
            let codes = &text.codes[run.start..run.end.min(limit)];
            let origin = text.range(*sequence).start;
            if codes.len() < self.span() {
                continue;
            }
            let mut left = pack(text.residues, codes[..self.left - 1].iter().copied());
            let mut right = pack(text.residues, codes[self.left + self.gap..self.span() - 1].iter().copied());
            for (at, (&a, &b)) in
                (run.start..).zip(codes[self.left - 1..].iter().zip(&codes[self.span() - 1..]))
            {
                left = (left << bits | usize::from(a)) & left_mask;
                right = (right << bits | usize::from(b)) & right_mask;
                visit(origin + (at - origin) / PIECE, at, left << (bits * self.right) | right);
            }
        }
    }

    /// The number of pieces that hold each word.
    fn count(self, text: &Text, limit: usize) -> Vec<(u32, u32)> {
        let mut table = vec![(0, 0); 1 << (text.residues.bits() * (self.left + self.right))];
        self.for_each(text, limit, |piece, _, word| {
            let (count, last) = &mut table[word];
            *count += u32::from(std::mem::replace(last, piece as u32) != piece as u32);
        });
        table
    }

    fn letters(self, residues: Residues, word: usize) -> Vec<u8> {
        let letter = |back: usize| (word >> (residues.bits() * back) & ((1 << residues.bits()) - 1)) as u8;
        (0..self.left + self.right).rev().map(letter).collect()
    }

    /// The packed reverse complement. DNA shapes with a gap are symmetric.
    fn opposite(self, word: usize) -> usize {
        (0..self.left + self.right).fold(0, |other, i| other << 2 | (3 - (word >> (2 * i) & 3)))
    }
}

/// The occurrences of up to `count` words that the text has more often than the control, best first,
/// leaving out any that mostly lie where a better one does.
pub(super) fn enriched_words(setting: &Setting<'_>, text: &Text, control: &Text, count: usize) -> Vec<Seed> {
    let (both, residues) = (setting.strands.len() == 2, text.residues);
    let best_of = |shape: Shape| {
        let limit = if shape.gap > 0 { GAPPED_SAMPLE } else { usize::MAX };
        let (own, other) = (shape.count(text, limit), shape.count(control, limit));
        let sizes = [text, control].map(|text| text.codes.len().min(limit) as f64);
        let scored = |word: usize| {
            let opposite = if both { shape.opposite(word) } else { word };
            let stands_for_both = word <= opposite || own[opposite].0 == 0;
            let total = |table: &[(u32, u32)]| {
                f64::from(table[word].0 + u32::from(opposite != word) * table[opposite].0)
            };
            let is_worth_a_score =
                stands_for_both && total(&own) >= 2.0 && total(&own) * sizes[1] > total(&other) * sizes[0];
            is_worth_a_score
                .then(|| (deviance([total(&own), total(&other)], sizes), shape, word.min(opposite)))
        };
        let mut words: Vec<_> = (0..own.len()).filter(|&word| own[word].0 > 0).filter_map(scored).collect();
        words.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.2.cmp(&b.2)));
        words.truncate(20 * count);
        words
    };
    let shapes =
        Shape::all(residues).into_par_iter().filter(|shape| shape.span() <= *setting.widths.end().max(&6));
    let mut words: Vec<(f64, Shape, usize)> = shapes.flat_map_iter(best_of).collect();
    words.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut seeds, mut claimed) = (Vec::new(), Claimed(vec![false; text.codes.len()]));
    for (_, shape, word) in words.into_iter().take(40 * count) {
        let seed = occurrences(setting, text, shape, &shape.letters(residues, word));
        if claimed.admits(&seed) {
            seeds.push(seed);
        }
        if seeds.len() == count {
            break;
        }
    }
    seeds
}

fn occurrences(setting: &Setting<'_>, text: &Text, shape: Shape, letters: &[u8]) -> Seed {
    let (width, mut places) = (shape.span(), Vec::new());
    let codes = &text.codes[..text.codes.len().min(2 * GAPPED_SAMPLE)];
    let mut matches = vec![0; codes.len()];
    for &strand in setting.strands {
        let columns = (0..shape.left).chain(shape.left + shape.gap..width);
        compare(codes, columns.zip(strand.read(letters)).map(|(j, code)| (j, code, 1)), &mut matches);
        let whole = letters.len() as u8;
        for (chunk, some) in
            matches.chunks(64).enumerate().filter(|(_, some)| some.iter().fold(0, |a, &b| b.max(a)) == whole)
        {
            let found = (64 * chunk as u32..).zip(some).filter(|found| *found.1 == whole);
            places.extend(found.map(|(at, _)| Place { at, strand }));
        }
    }
    places.retain(|&place| is_whole(text, place, width));
    places.sort_unstable();
    places.dedup_by_key(|place| place.at);
    Seed { places, width }
}

fn is_whole(text: &Text, place: Place, width: usize) -> bool {
    let codes = text.codes.get(place.at as usize..place.at as usize + width);
    codes.is_some_and(|codes| codes.iter().all(|&code| usize::from(code) < text.residues.count()))
}

/// For each start, the sum of the weights of the columns that hold their letter.
fn compare(codes: &[u8], columns: impl Iterator<Item = (usize, u8, u8)>, sums: &mut [u8]) {
    sums.fill(0);
    dispatch!(Isa::current(), simd => for (column, letter, weight) in columns {
        for (sum, &code) in sums.iter_mut().zip(codes.get(column..).unwrap_or_default()) {
            // The weights fit a byte together, and a check for overflow would keep this from being vectorised.
            *sum = sum.wrapping_add(if code == letter { weight } else { 0 });
        }
    });
}

/// The positions that chosen seeds cover.
struct Claimed(Vec<bool>);

impl Claimed {
    /// Takes a seed, unless it has fewer than two sites or the middles of most are covered.
    fn admits(&mut self, seed: &Seed) -> bool {
        let taken = seed.places.iter().filter(|place| self.0[place.at as usize + seed.width / 2]).count();
        let is_new = seed.places.len() >= 2 && 2 * taken < seed.places.len();
        if is_new {
            seed.places.iter().for_each(|place| self.0[place.at as usize..][..seed.width].fill(true));
        }
        is_new
    }
}

/// Tries windows of the text as a motif, and keeps the `count` whose best matches in the other
/// sequences are closest, each with those matches. Rare letters count for more.
pub(super) fn shared_windows(setting: &Setting<'_>, text: &Text, width: usize, count: usize) -> Vec<Seed> {
    let piece = PIECE.min(text.codes.len() / 8).max(4 * width);
    let cut = |range: Range<usize>| {
        let step = if text.len() < 4 { piece } else { PIECE };
        range.clone().step_by(step).map(move |start| start..range.end.min(start + step))
    };
    let pieces: Vec<Range<usize>> = text.ranges().flat_map(cut).collect();
    let weights: Vec<u8> = setting
        .prior
        .background
        .iter()
        .map(|q| (2.0 - 1.5 * q.ln()).round().min(255.0 / width as f64) as u8)
        .collect();
    let score = |sums: &mut [Vec<u8>; 2], at: usize| {
        for (strand, sums) in setting.strands.iter().zip(sums.iter_mut()) {
            let letters = strand.read(&text.codes[at..at + width]).enumerate();
            compare(&text.codes, letters.map(|(j, code)| (j, code, weights[code as usize])), sums);
            sums[at.saturating_sub(width - 1)..at + width].fill(0);
        }
        let mut total = 0;
        dispatch!(Isa::current(), simd => for piece in &pieces {
            let best = |sums: &Vec<u8>| sums[piece.clone()].iter().fold(0, |top, &sum| sum.max(top));
            total += u64::from(best(&sums[0]).max(best(&sums[1]))).pow(2);
        });
        total
    };
    let scratch = || [0, 1].map(|_| vec![0; text.codes.len()]);
    let stride = text
        .codes
        .len()
        .saturating_pow(2)
        .saturating_mul(width * setting.strands.len())
        .div_ceil(COMPARISONS);
    let starts = text.runs().iter().flat_map(|(_, run)| run.start..(run.end + 1).saturating_sub(width));
    let starts: Vec<usize> = starts.step_by(stride).collect();
    let mut scored: Vec<(u64, usize)> =
        starts.into_par_iter().map_init(scratch, |sums, at| (score(sums, at), at)).collect();
    scored.sort_by_key(|&(score, at)| (std::cmp::Reverse(score), at));
    let (mut sums, mut claimed) = (scratch(), Claimed(vec![false; text.codes.len()]));
    let seed = |(_, at): (u64, usize)| {
        score(&mut sums, at);
        let best = |piece: &Range<usize>| {
            let places = setting
                .strands
                .iter()
                .flat_map(|&strand| piece.clone().map(move |at| Place { at: at as u32, strand }));
            let scored = places.map(|place| (sums[place.strand as usize][place.at as usize], place));
            scored.fold(None, |best: Option<(u8, Place)>, next| {
                if best.is_none_or(|best| next.0 > best.0) && is_whole(text, next.1, width) {
                    Some(next)
                } else {
                    best
                }
            })
        };
        let others = pieces.iter().filter(|piece| !piece.contains(&at)).filter_map(best).map(|best| best.1);
        Seed { places: others.chain([Place { at: at as u32, strand: Strand::Forward }]).collect(), width }
    };
    scored.into_iter().take(20 * count).map(seed).filter(|seed| claimed.admits(seed)).take(count).collect()
}
