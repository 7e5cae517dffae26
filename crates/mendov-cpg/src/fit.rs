//! Fitting the two backgrounds to a genome, from a sample that ignores the order of its records.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use mendov_hmm::{Engine, Error, Graph};
use mendov_prob::em::{self, Problem, Step};
use mendov_seq::PackedDna;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::blocks::{self, BLOCK, SYMBOLS, Symbols};
use crate::{Class, Classes, Composition, surroundings};

/// Bases in a piece: several times a background's mean length.
const PIECE: usize = 16_384;
/// Bases in the whole sample.
const SAMPLE: usize = 3 << 20;
/// With less than this, the built-in backgrounds are the better guess.
const FEWEST_TO_FIT: usize = 1_000_000;
/// A shorter record may be an organelle, a virus or a plasmid, which can be depleted too.
const SHORTEST_RECORD: usize = 100_000;

/// The pieces of a genome whose contents have the smallest hashes.
///
/// Names, order and file format play no part in the choice, and a repeated piece counts once.
/// Only long records with islands in depleted DNA are sampled, so that foreign records beside
/// them do not sway the fit.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pieces: BTreeMap<u64, (Vec<u8>, Composition)>,
    blocks: usize,
    /// The smallest hash that did not fit.
    ceiling: Option<u64>,
}

impl Sample {
    /// Offers every piece of a record.
    pub fn add(&mut self, dna: &PackedDna) {
        if dna.len() < SHORTEST_RECORD {
            return;
        }
        let has_islands = LazyCell::new(|| has_islands(dna));
        for start in (0..dna.len()).step_by(PIECE) {
            let bases = start..dna.len().min(start + PIECE);
            let unknown: usize = dna.unknown_in(bases.clone()).map(|run| run.len()).sum();
            let hash = xxh3_64_with_seed(
                dna.word_bytes(bases.start / 64..bases.end.div_ceil(64)),
                (bases.len() + PIECE * unknown) as u64,
            );
            if 2 * unknown > bases.len()
                || self.ceiling.is_some_and(|ceiling| hash >= ceiling)
                || self.pieces.contains_key(&hash)
                || !*has_islands
            {
                continue;
            }
            let mut symbols = vec![0; bases.len().div_ceil(BLOCK)];
            blocks::summarise(dna, start / BLOCK, &mut symbols);
            self.blocks += symbols.len();
            self.pieces.insert(hash, (symbols, Composition::of(dna, bases)));
            while self.blocks * BLOCK > SAMPLE {
                let Some((hash, (symbols, _))) = self.pieces.pop_last() else { break };
                (self.blocks, self.ceiling) = (self.blocks - symbols.len(), Some(hash));
            }
        }
    }

    /// The composition of the sample.
    pub fn composition(&self) -> Composition {
        self.pieces.values().map(|piece| piece.1).sum()
    }

    /// Whether there is enough sequence for [`Sample::fit`] to change anything.
    pub fn is_enough(&self) -> bool {
        self.composition().known >= FEWEST_TO_FIT
    }

    /// The built-in classes, with the backgrounds fitted by Baum-Welch if there is enough sequence.
    pub fn fit(&self) -> Result<Classes, Error> {
        let classes = Classes::BUILT_IN;
        if !self.is_enough() {
            return Ok(classes);
        }
        let mut problem = Backgrounds {
            graph: blocks::block_graph(&classes.model()?)?,
            columns: classes.0.map(|class| blocks::symbol_probabilities(&class.chain().concat())),
            pieces: self.pieces.values().map(|piece| &piece.0[..]).collect(),
        };
        let start =
            classes.0[Classes::BACKGROUNDS].iter().flat_map(|class| [class.gc, class.cpg_ratio]).collect();
        let fit =
            em::fit(&mut problem, start, &em::Options { passes: 60, tolerance: 5.0, accelerate: true })?;
        // Rounding keeps the last digits, which depend on the processor, out of the calls.
        Ok(with_backgrounds(
            &fit.parameters.iter().map(|value| (value * 1000.0).round() / 1000.0).collect::<Vec<_>>(),
        ))
    }
}

/// Whether a record is depleted and has something like an island. It is read a megabase at a time,
/// until one of them tells.
fn has_islands(dna: &PackedDna) -> bool {
    const STRETCH: usize = 1 << 20;
    const WINDOW: usize = 512;
    let is_like_island = |start: usize| {
        let window = Composition::of(dna, start..dna.len().min(start + WINDOW));
        2 * window.known > WINDOW && window.gc_share() >= 0.6 && window.cpg_ratio() >= 0.6
    };
    for bases in (0..dna.len()).step_by(STRETCH).map(|start| start..dna.len().min(start + STRETCH)) {
        let undepleted = surroundings::undepleted(&[(dna, bases.clone())]);
        if 2 * undepleted.iter().map(|span| span.1.len()).sum::<usize>() > bases.len() {
            return false;
        }
        if bases.step_by(WINDOW).any(is_like_island) {
            return true;
        }
    }
    false
}

fn with_backgrounds(parameters: &[f64]) -> Classes {
    let mut classes = Classes::BUILT_IN;
    for (class, pair) in classes.0[Classes::BACKGROUNDS].iter_mut().zip(parameters.chunks(2)) {
        *class = Class { gc: pair[0], cpg_ratio: pair[1], ..*class };
    }
    classes
}

/// The parameters are each background's GC share and CpG ratio.
struct Backgrounds<'a> {
    graph: Graph,
    columns: [[f64; SYMBOLS]; 5],
    pieces: Vec<&'a [u8]>,
}

impl Problem for Backgrounds<'_> {
    type Error = Error;

    /// A block's GC and CpG counts are sufficient for a class, so the M step matches their means.
    fn step(&mut self, parameters: &[f64]) -> Result<Step, Error> {
        /// Blocks' worth of belief in the built-in values, for a background that the genome lacks.
        const PRIOR: f64 = 20.0;
        let classes = with_backgrounds(parameters);
        for state in Classes::BACKGROUNDS {
            self.columns[state] = blocks::symbol_probabilities(&classes.0[state].chain().concat());
        }
        let data = Symbols { sequences: &self.pieces, table: &blocks::block_table(&self.columns)? };
        let counts = Engine::new(&self.graph, &data)?.expected_counts()?;
        let mut next = Vec::new();
        for state in Classes::BACKGROUNDS {
            let (prior, mut bases) = (Classes::BUILT_IN.0[state], PRIOR * BLOCK as f64);
            let (mut gc, mut cpg) = (bases * prior.gc, bases * prior.cpg_share());
            for (symbol, uses) in counts.rows.chunks(classes.0.len()).enumerate() {
                if let Some([own_gc, own_cpg]) = blocks::counts(symbol) {
                    (bases, gc, cpg) = (
                        bases + uses[state] * BLOCK as f64,
                        gc + uses[state] * own_gc,
                        cpg + uses[state] * own_cpg,
                    );
                }
            }
            next.extend([gc / bases, 4.0 * cpg * bases / (gc * gc)]);
        }
        self.project(&mut next);
        Ok(Step { objective: counts.log_likelihood, next })
    }

    /// A background may hold at most half the island's CpG, or it could take the island's place.
    fn project(&self, parameters: &mut [f64]) {
        for pair in parameters.chunks_mut(2) {
            pair[0] = pair[0].clamp(0.1, 0.75);
            pair[1] = pair[1]
                .clamp(0.01, (2.0 * Classes::BUILT_IN.0[0].cpg_share() / (pair[0] * pair[0])).min(1.0));
        }
    }
}
