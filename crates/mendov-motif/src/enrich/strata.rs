//! Sequences, each in a small group with the controls that it is compared with.

use mendov_io::{Error, Result};
use mendov_prob::random::{Stream, stream};
use mendov_runtime::{check_interrupt, check_memory};
use rayon::prelude::*;

use super::{Controls, EnrichmentTest};
use crate::Residues;
use crate::shuffle::shuffled;
use crate::text::Text;

/// A small input gets more shuffles, until they have about this many letters.
const SHUFFLED_LETTERS: usize = 150_000;
const MOST_USUAL_SHUFFLES: usize = 20;
const MOST_SHUFFLES: usize = 100;
/// A shorter sequence has few shuffles that keep its triplets.
const LONG_ENOUGH_FOR_TRIPLETS: usize = 50;
/// A sequence is shuffled in blocks of at least about this length. Its composition may change along it, as
/// around a promoter, and a shuffle of the whole would have fewer sites of any GC-rich or AT-rich motif.
const LEAST_BLOCK: usize = 100;
/// These many sequences are shuffled with one random stream.
const SEQUENCES_A_TASK: usize = 256;

/// The size of a stratum. Its sequences come before its controls, and it has some of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shape {
    pub sequences: usize,
    pub controls: usize,
}

impl Shape {
    pub fn members(self) -> usize {
        self.sequences + self.controls
    }
}

#[derive(Clone, Debug)]
pub(super) struct Strata {
    /// The members of one stratum after another.
    pub texts: Vec<Text>,
    pub shapes: Vec<Shape>,
}

impl Strata {
    /// A stratum of each sequence and its shuffles.
    pub fn with_shuffles(
        residues: Residues,
        sequences: &[&[u8]],
        test: &EnrichmentTest,
    ) -> Result<(Self, Controls)> {
        let letters: usize = sequences.iter().map(|codes| codes.len()).sum();
        let each = test.shuffles.unwrap_or((SHUFFLED_LETTERS / letters).clamp(1, MOST_USUAL_SHUFFLES));
        if !(1..=MOST_SHUFFLES).contains(&each) {
            return Err(Error::of_option(
                "shuffles",
                format_args!("give a number from 1 to {MOST_SHUFFLES}"),
            ));
        }
        check_memory(letters as f64 * (each + 1) as f64, "shuffling these sequences")
            .map_err(|why| Error::new(format_args!("{why}; give fewer, or lower `shuffles`")))?;
        let long = sequences.iter().filter(|codes| codes.len() >= LONG_ENOUGH_FOR_TRIPLETS).count();
        let order = test.order.unwrap_or(match residues {
            Residues::Dna if 2 * long >= sequences.len() => 2,
            Residues::Dna => 1,
            Residues::Protein => 0,
        });
        let task = |(number, sequences): (usize, &[&[u8]])| {
            check_interrupt();
            each_with_shuffles(residues, sequences, each, order, &mut stream(test.seed, number as u64))
        };
        let texts = sequences.par_chunks(SEQUENCES_A_TASK).enumerate().map(task).collect();
        let shapes = vec![Shape { sequences: 1, controls: each }; sequences.len()];
        Ok((Self { texts, shapes }, Controls::Shuffles { each, order }))
    }

    pub fn members(&self) -> impl Iterator<Item = &[u8]> {
        self.texts.iter().flat_map(Text::sequences)
    }

    /// The members that are no controls.
    pub fn sequences(&self) -> impl Iterator<Item = &[u8]> {
        let kinds =
            self.shapes.iter().flat_map(|shape| (0..shape.members()).map(|member| member < shape.sequences));
        self.members().zip(kinds).filter_map(|(codes, is_sequence)| is_sequence.then_some(codes))
    }
}

/// Each sequence, followed by `each` shuffles of it.
fn each_with_shuffles(
    residues: Residues,
    sequences: &[&[u8]],
    each: usize,
    order: usize,
    rng: &mut Stream,
) -> Text {
    let copies = sequences.iter().flat_map(|&codes| std::iter::repeat_n(codes, each));
    // A block with fewer letters than there are words to keep has few shuffles, and most hold its sites.
    let least = LEAST_BLOCK.max(3 * residues.count().pow(order as u32 + 1) / 2);
    let shuffled_blocks =
        shuffled(&Text::new(residues, copies.flat_map(|codes| blocks(codes, least))), order, rng);
    let letters = shuffled_blocks.sequences().collect::<Vec<_>>().concat();
    let (mut rest, mut members) = (&letters[..], Vec::new());
    for &codes in sequences {
        members.push(codes);
        members.extend((0..each).map_while(|_| rest.split_off(..codes.len())));
    }
    Text::new(residues, members)
}

fn blocks(codes: &[u8], least: usize) -> impl Iterator<Item = &[u8]> {
    let count = (codes.len() / least).max(1);
    codes.chunks(codes.len().div_ceil(count))
}
