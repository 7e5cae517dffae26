//! The windows of one width that may be sites, laid out for many sweeps.
//!
//! A small text keeps every window. A large one keeps those that the sieve passes for the present
//! matrix, about one in a hundred; the others have next to no posterior weight.

use std::ops::Range;

use mendov_runtime::Isa;

use super::{Model, Occupancy, Setting};
use crate::scan::loss_bound;
use crate::sieve::{Block, Sieve, into_losses};
use crate::text::{Place, Text};
use crate::{Strand, residues::symmetrise};

/// Texts up to this many letters keep every window.
pub(super) const EXHAUSTIVE_UP_TO: usize = 10_000;

/// The share of random windows that the sieve should pass, at most, on each strand.
const PASSED: f64 = 0.005;

/// Windows that are no likelier than this to be a site are not counted, which spares most of them.
const NEGLIGIBLE: f64 = 1e-6;

/// A column's value for each letter, padded so that a masked code needs no bounds check.
pub(super) type Row = [f64; 32];

pub(super) fn rows(cells: &[f64], letters: usize) -> Vec<Row> {
    cells
        .chunks(letters)
        .map(|column| std::array::from_fn(|a| column.get(a).copied().unwrap_or(0.0)))
        .collect()
}

pub(super) struct Windows {
    pub width: usize,
    /// In order of position.
    pub places: Vec<Place>,
    /// The letters of each, as its strand reads them.
    letters: Vec<u8>,
    /// One over each one's probability under the background.
    inverses: Vec<f64>,
    /// One for each sequence that has room for a site.
    pub groups: Vec<Group>,
    /// Sequences, or where any number of sites is allowed, positions: what a rate is counted in.
    pub capacity: f64,
}

pub(super) struct Group {
    pub sequence: usize,
    pub windows: Range<usize>,
    /// The prior probability of each window, given a site in the sequence; or where any number of
    /// sites is allowed, of each strand.
    pub share: f64,
}

impl Windows {
    pub fn new(setting: &Setting<'_>, text: &Text, model: &Model) -> Self {
        Self::like(text, setting, text, model)
    }

    /// Sieves `text` only if `pattern` would be. Texts whose matches are compared must be treated
    /// alike, or the sieved one would seem to have fewer.
    pub fn like(pattern: &Text, setting: &Setting<'_>, text: &Text, model: &Model) -> Self {
        let (width, strands) = (model.width, setting.strands);
        let counts = text.window_counts(width);
        let mut windows = Self {
            width,
            places: Vec::new(),
            letters: Vec::new(),
            inverses: Vec::new(),
            groups: Vec::new(),
            capacity: 0.0,
        };
        let is_small = pattern.codes.len() <= EXHAUSTIVE_UP_TO;
        let passed = if is_small { Vec::new() } else { sift(setting, text, model) };
        let (mut passed, table) = (&passed[..], rows(&model.frequencies, text.residues.count()));
        for runs in text.runs().chunk_by(|a, b| a.0 == b.0).filter(|runs| counts[runs[0].0] > 0) {
            let (sequence, first) = (runs[0].0, windows.places.len());
            let starts =
                runs.iter().map(|(_, run)| run.start as u32..(run.end + 1).saturating_sub(width) as u32);
            for starts in starts.clone() {
                let within = passed.iter().take_while(|place| place.at < starts.end).count();
                let here = passed.split_off(..within).unwrap_or_default().iter();
                here.filter(|place| place.at >= starts.start)
                    .for_each(|&place| windows.push(setting, text, place));
            }
            let lacks_its_site = setting.search.occupancy == Occupancy::One && windows.places.len() == first;
            if is_small || lacks_its_site {
                let all =
                    starts.flatten().flat_map(|at| strands.iter().map(move |&strand| Place { at, strand }));
                if is_small {
                    all.for_each(|place| windows.push(setting, text, place));
                } else {
                    let score = |place: &Place| {
                        let letters = text.around(*place, width, 0).1.zip(&table);
                        letters
                            .map(|(a, row)| row[a as usize] / setting.prior.background[a as usize])
                            .product::<f64>()
                    };
                    let best = all.map(|place| (score(&place), place)).max_by(|a, b| a.0.total_cmp(&b.0));
                    windows.push(setting, text, best.expect("the sequence has a window").1);
                }
            }
            let is_any = setting.search.occupancy == Occupancy::Any;
            let choices = strands.len() * if is_any { 1 } else { counts[sequence] };
            windows.capacity += if is_any { (counts[sequence] + width - 1) as f64 } else { 1.0 };
            windows.groups.push(Group {
                sequence,
                windows: first..windows.places.len(),
                share: 1.0 / choices as f64,
            });
        }
        windows
    }

    #[inline]
    fn push(&mut self, setting: &Setting<'_>, text: &Text, place: Place) {
        let codes = &text.codes[place.at as usize..][..self.width];
        // The background is alike on both strands.
        let twin = self.places.last().zip(self.inverses.last()).filter(|(last, _)| last.at == place.at);
        self.inverses.push(twin.map_or_else(|| setting.background.inverse(codes), |(_, &inverse)| inverse));
        self.places.push(place);
        self.letters.extend(place.strand.read(codes));
    }

    pub fn group_of(&self, window: usize) -> &Group {
        &self.groups[self.groups.partition_point(|group| group.windows.end <= window)]
    }

    /// The positions that a window covers.
    pub fn range(&self, window: usize) -> Range<usize> {
        self.places[window].at as usize..self.places[window].at as usize + self.width
    }

    #[inline]
    pub fn letters(&self, window: usize) -> &[u8] {
        &self.letters[window * self.width..][..self.width]
    }

    /// For some windows, `factor` times the product of their letters' values over their
    /// probability under the background.
    #[inline]
    pub fn weigh(&self, windows: Range<usize>, table: &[Row], factor: f64, weights: &mut Vec<f64>) {
        let letters =
            self.letters[windows.start * self.width..windows.end * self.width].chunks_exact(self.width);
        weights.clear();
        weights.extend(letters.zip(&self.inverses[windows]).map(|(letters, inverse)| {
            let cells = letters.iter().zip(table).map(|(&code, row)| row[usize::from(code & 31)]);
            cells.fold(factor * inverse, |product, cell| product * cell)
        }));
    }

    /// Weights of 1 for `sites` and 0 for the other windows.
    pub fn indicators(&self, sites: &[usize]) -> Vec<f64> {
        let mut weights = vec![0.0; self.places.len()];
        sites.iter().for_each(|&site| weights[site] = 1.0);
        weights
    }

    /// The letters of each column, with each window counted by its weight.
    pub fn count(&self, setting: &Setting<'_>, weights: &[f64]) -> Vec<f64> {
        let letters = setting.search.residues.count();
        let mut counts = vec![0.0; self.width * letters];
        for (window, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > NEGLIGIBLE) {
            for (j, &code) in self.letters(window).iter().enumerate() {
                counts[j * letters + usize::from(code)] += weight;
            }
        }
        if setting.search.palindrome {
            symmetrise(&mut counts);
        }
        counts
    }
}

/// The best windows by the matrix and the letter frequencies alone, in order. Some hold ambiguous letters.
fn sift(setting: &Setting<'_>, text: &Text, model: &Model) -> Vec<Place> {
    let background = &setting.prior.background;
    let mut losses: Vec<f64> =
        model.frequencies.iter().zip(background.iter().cycle()).map(|(p, q)| (p / q).ln()).collect();
    let best: f64 = into_losses(&mut losses, background.len()).iter().sum();
    // A window with odds of 1 to e against the motif is not worth keeping either.
    let budget = loss_bound(&losses, background, PASSED).min(best + 1.0);
    let sieve = |&strand: &Strand| {
        let sieve = Sieve::new(text.residues, &losses, budget);
        losses.reverse();
        (strand, sieve)
    };
    let sieves: Vec<(Strand, Sieve)> = setting.strands.iter().map(sieve).collect();
    let (mut block, mut passed, mut places) = (Block::new(text.residues), Vec::new(), Vec::new());
    for first in (0..text.codes.len()).step_by(Block::STARTS) {
        let (rest, known) = (&text.codes[first..], places.len());
        block.load([&rest[..rest.len().min(Block::STARTS + model.width)]], rest.len().min(Block::STARTS));
        for (strand, sieve) in &sieves {
            sieve.pass(Isa::current(), &block, &mut passed);
            places.extend(passed.iter().map(|start| Place { at: first as u32 + start, strand: *strand }));
        }
        places[known..].sort_by_key(|place| place.at);
    }
    places
}
