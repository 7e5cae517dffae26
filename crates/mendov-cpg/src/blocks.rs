//! The coarse view of a genome: one symbol for 32 bases, made of their GC and CpG counts.
//!
//! The classes differ in just those two things, so little is lost, and a class can change only
//! between blocks. That is the same model at a 32nd of the cost.

use std::ops::Range;

use mendov_hmm::{Emissions, Error, Graph, Model, Table};
use mendov_runtime::{Isa, dispatch};
use mendov_seq::PackedDna;
use mendov_seq::dna::{C, G};

use crate::GAP;

pub(crate) const BLOCK: usize = 32;

/// Counts beyond these are not told apart, so that a symbol fits a byte.
const FEWEST_GC: usize = 2;
const MOST_CPG: usize = 7;

/// A block that touches a gap or the end of its record; it says nothing.
const UNKNOWN: u8 = symbol(BLOCK, MOST_CPG) + 1;
pub(crate) const SYMBOLS: usize = UNKNOWN as usize + 1;

#[inline(always)]
const fn symbol(gc: usize, cpg: usize) -> u8 {
    (gc.saturating_sub(FEWEST_GC) * (MOST_CPG + 1) + if cpg < MOST_CPG { cpg } else { MOST_CPG }) as u8
}

/// The GC and CpG counts that a symbol stands for.
pub(crate) fn counts(symbol: usize) -> Option<[f64; 2]> {
    (symbol < UNKNOWN as usize)
        .then(|| [(symbol / (MOST_CPG + 1) + FEWEST_GC) as f64, (symbol % (MOST_CPG + 1)) as f64])
}

/// Fills `symbols` for the blocks from `first` on, which must be even. A CpG counts where its G is.
pub(crate) fn summarise(dna: &PackedDna, first: usize, symbols: &mut [u8]) {
    let words = &dna.words()[first / 2..];
    let (pairs, odd) = symbols.as_chunks_mut::<2>();
    if let [last] = odd {
        *last = pair_at(dna, first / 2 + pairs.len())[0];
    }
    if let [head, rest @ ..] = pairs {
        *head = pair_at(dna, first / 2);
        let (before, words) = (&words[..rest.len()], &words[1..=rest.len()]);
        dispatch!(Isa::current(), simd => for i in 0..rest.len() {
            rest[i] = pair(before[i], words[i]);
        });
    }
    let bases = first * BLOCK..(first + symbols.len()) * BLOCK;
    let gaps =
        dna.unknown_in(bases.start.saturating_sub(GAP)..bases.end + GAP).filter(|run| run.len() >= GAP);
    for gap in gaps.chain(std::iter::once(dna.len()..usize::MAX)) {
        let blocks = covering(gap.start.clamp(bases.start, bases.end)..gap.end.clamp(bases.start, bases.end));
        symbols[blocks.start - first..blocks.end - first].fill(UNKNOWN);
    }
}

/// The symbols of the two blocks of a packed word.
#[inline(always)]
fn pair([low_before, high_before]: [u64; 2], [low, high]: [u64; 2]) -> [u8; 2] {
    let (c, g) = (low & !high, high & !low);
    let (gc, cpg) = (c | g, (c << 1 | (low_before & !high_before) >> 63) & g);
    let first_half = u64::from(u32::MAX);
    [
        symbol((gc & first_half).count_ones() as usize, (cpg & first_half).count_ones() as usize),
        symbol((gc >> 32).count_ones() as usize, (cpg >> 32).count_ones() as usize),
    ]
}

fn pair_at(dna: &PackedDna, word: usize) -> [u8; 2] {
    pair(word.checked_sub(1).map_or([0; 2], |before| dna.words()[before]), dna.words()[word])
}

/// The blocks that hold some of these bases.
pub(crate) fn covering(bases: Range<usize>) -> Range<usize> {
    bases.start / BLOCK..bases.end.div_ceil(BLOCK)
}

/// The share of each base under a chain that forgets quickly, as those of DNA do.
pub(crate) fn equilibrium(chain: &[f64]) -> [f64; 4] {
    (0..64).fold([0.25; 4], |shares, _| {
        std::array::from_fn(|y| (0..4).map(|x| shares[x] * chain[4 * x + y]).sum())
    })
}

/// The probability of each symbol under a first-order chain in equilibrium.
pub(crate) fn symbol_probabilities(chain: &[f64]) -> [f64; SYMBOLS] {
    type Counts = [[f64; MOST_CPG + 1]; BLOCK + 1];
    // By the last letter, then the GC count, then the CpG count.
    let mut paths: [Counts; 4] = equilibrium(chain).map(|share| {
        let mut counts = [[0.0; MOST_CPG + 1]; BLOCK + 1];
        counts[0][0] = share;
        counts
    });
    for length in 0..BLOCK {
        let mut longer = [[[0.0; MOST_CPG + 1]; BLOCK + 1]; 4];
        for (x, y) in (0..16).map(|pair| (pair / 4, pair % 4)) {
            let (is_gc, is_cpg) = (y == C as usize || y == G as usize, (x, y) == (C as usize, G as usize));
            for (from, to) in paths[x][..=length].iter().zip(&mut longer[y][usize::from(is_gc)..]) {
                let mut moved = *from;
                if is_cpg {
                    moved.rotate_right(1);
                    moved[MOST_CPG] += std::mem::take(&mut moved[0]);
                }
                to.iter_mut().zip(moved).for_each(|(to, p)| *to += p * chain[4 * x + y]);
            }
        }
        paths = longer;
    }
    let mut probabilities = [0.0; SYMBOLS];
    for (gc, by_cpg) in paths.iter().flat_map(|counts| counts.iter().enumerate()) {
        (0..).zip(by_cpg).for_each(|(cpg, p)| probabilities[symbol(gc, cpg) as usize] += p);
    }
    probabilities[UNKNOWN as usize] = 1.0;
    probabilities
}

/// The model's transitions over a whole block.
pub(crate) fn block_graph(model: &Model) -> Result<Graph, Error> {
    let size = model.states().len();
    let mut matrix = vec![0.0; size * size];
    model.graph().edges().for_each(|(from, to, p)| matrix[from * size + to] = p);
    for _ in 0..BLOCK.ilog2() {
        let product = |cell: usize| {
            (0..size).map(|via| matrix[cell / size * size + via] * matrix[via * size + cell % size]).sum()
        };
        matrix = (0..size * size).map(product).collect();
    }
    Graph::dense(&model.states().iter().map(|state| state.start).collect::<Vec<_>>(), &matrix)
}

pub(crate) fn block_table(columns: &[[f64; SYMBOLS]]) -> Result<Table, Error> {
    // A count that no class can give, such as CpG without C, is never looked up.
    let weights = (0..SYMBOLS).flat_map(|symbol| columns.iter().map(move |column| column[symbol]));
    Table::new(columns.len(), weights.collect())
}

/// Runs of symbols as input for the engine.
pub(crate) struct Symbols<'a, T> {
    pub sequences: &'a [&'a [T]],
    pub table: &'a Table,
}

impl<T: Copy + Into<u32> + Sync> Emissions for Symbols<'_, T> {
    fn sequences(&self) -> usize {
        self.sequences.len()
    }

    fn length(&self, sequence: usize) -> usize {
        self.sequences[sequence].len()
    }

    fn table(&self) -> &Table {
        self.table
    }

    fn rows(&self, sequence: usize, start: usize, rows: &mut [u32]) {
        let symbols = &self.sequences[sequence][start..][..rows.len()];
        dispatch!(Isa::current(), simd => for i in 0..rows.len() {
            rows[i] = symbols[i].into();
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::Classes;

    #[test]
    fn symbols_equal_counting_base_by_base() {
        let rng = &mut mendov_prob::random::stream(1, 0);
        let mut codes: Vec<u8> = (0..1000).map(|_| rng.random_range(0..4)).collect();
        codes[318..329].fill(4);
        let mut symbols = [0; 30];
        summarise(&PackedDna::from_codes(&codes), 2, &mut symbols);
        for (block, &found) in (2..).zip(&symbols) {
            let bases = block * BLOCK..(block * BLOCK + BLOCK).min(1000);
            let gc = codes[bases.clone()].iter().filter(|&&code| code == C || code == G).count();
            let cpg = bases.filter(|&i| codes[i - 1..=i] == [C, G]).count();
            assert_eq!(found, if [9, 10, 31].contains(&block) { UNKNOWN } else { symbol(gc, cpg) });
        }
    }

    #[test]
    fn symbol_probabilities_have_the_class_means() {
        let class = Classes::BUILT_IN.0[3];
        let probabilities = symbol_probabilities(&class.chain().concat());
        let mean = |of: fn([f64; 2]) -> f64| {
            (0..SYMBOLS).filter_map(|symbol| Some(probabilities[symbol] * of(counts(symbol)?))).sum::<f64>()
        };
        assert!((mean(|_| 1.0) - 1.0).abs() < 1e-12);
        assert!((mean(|[gc, _]| gc) - 32.0 * class.gc).abs() < 1e-6);
        assert!((mean(|[_, cpg]| cpg) - 32.0 * class.cpg_share()).abs() < 1e-6);
    }
}
