//! The best alignment of two sequences, and the score of a given one.

use std::ops::Range;

use mendov_io::{Error, Result};
use mendov_runtime::Isa;
use mendov_seq::Alignment;

use crate::scoring::{CODES, Scoring};
use crate::sweep::{Grid, Panel};
use crate::{Gaps, Matrix, Pairing, Step};

/// How much of the sequences an alignment must cover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Any part of each (Smith and Waterman 1981).
    #[default]
    Local,
    /// All of both (Needleman and Wunsch 1970).
    Global,
    /// All of both, but what overhangs at either end stands against gaps that are free.
    Overlap,
}

/// What two rows of an alignment come to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RowScore {
    /// In the units of the matrix.
    pub score: f64,
    /// The columns that count.
    pub columns: usize,
    /// Those with the same letter twice, and not an ambiguous one.
    pub identities: usize,
    /// Those with a gap.
    pub gaps: usize,
}

/// A matrix, gap costs and a mode.
#[derive(Clone, Debug)]
pub struct Aligner {
    matrix: Matrix,
    pub(crate) mode: Mode,
    pub(crate) scoring: Scoring,
    /// For the query and target swapped.
    pub(crate) transposed: Scoring,
    isa: Isa,
}

impl Aligner {
    /// Checks the gap costs.
    pub fn new(matrix: Matrix, gaps: Gaps, mode: Mode) -> Result<Self> {
        let scoring = Scoring::new(&matrix, gaps)?;
        Ok(Self { matrix, mode, transposed: scoring.transposed(), scoring, isa: Isa::current() })
    }

    /// Uses another instruction set, which changes no result.
    pub fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// The scores of pairs of letters.
    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    /// The costs of gaps.
    pub fn gaps(&self) -> Gaps {
        Gaps {
            open: self.unscaled(self.scoring.open.into()),
            extend: self.unscaled(self.scoring.extend.into()),
        }
    }

    /// The best score.
    pub fn score(&self, query: &[u8], target: &[u8]) -> Result<f64> {
        self.check(&[query], &[target])?;
        Ok(self.unscaled(self.scores(&[query], &[target])[0].into()))
    }

    /// A best alignment, in memory that follows the sum of the lengths.
    pub fn align(&self, query: &[u8], target: &[u8]) -> Result<Pairing> {
        self.check(&[query], &[target])?;
        Ok(self.trace(&mut self.grids(), query, target))
    }

    /// Scores two rows of codes that have [`Alignment::GAP`] for gaps. Columns of two gaps do not
    /// count, nor do gaps at the ends unless the mode is global.
    pub fn score_rows(&self, query: &[u8], target: &[u8]) -> Result<RowScore> {
        const BOTH: u8 = 3;
        if query.len() != target.len() {
            return Err(Error::new("the rows differ in length; align them first"));
        }
        // A gap wraps round to 0.
        let top = |row: &[u8]| row.iter().fold(1, |top, code| code.wrapping_add(1).max(top)) - 1;
        self.check_codes(&[&[top(query), top(target)]])?;
        // A bit for each row that has a gap.
        let kind = |(&a, &b): (&u8, &u8)| u8::from(a == Alignment::GAP) | u8::from(b == Alignment::GAP) << 1;
        let kinds = |columns: Range<usize>| query[columns.clone()].iter().zip(&target[columns]).map(kind);
        let overhang = |kinds: &mut dyn Iterator<Item = u8>| {
            let mut gap = BOTH;
            let is_free = |&kind: &u8| {
                gap = if gap == BOTH { kind } else { gap };
                self.mode != Mode::Global && kind != 0 && (kind == gap || kind == BOTH)
            };
            kinds.take_while(is_free).count()
        };
        let end = query.len() - overhang(&mut kinds(0..query.len()).rev());
        let start = overhang(&mut kinds(0..end));
        let (query, target) = (&query[start..end], &target[start..end]);
        let Scoring { table, letters, open, extend, .. } = &self.scoring;
        // Gaps have zeros in the table.
        let cell = |(&a, &b): (&u8, &u8)| i64::from(table[usize::from(a) % CODES][usize::from(b) % CODES]);
        let mut score: i64 = query.iter().zip(target).map(cell).sum();
        let (mut columns, mut identities, mut gaps, mut carries) = (query.len(), 0, 0, [0; 2]);
        for (a, b) in query.chunks(64).zip(target.chunks(64)) {
            identities +=
                usize::from(a.iter().zip(b).map(|(a, b)| u8::from((a == b) & (a < letters))).sum::<u8>());
            let masks = [a, b].map(gap_bits);
            let both = masks[0] & masks[1];
            columns -= both.count_ones() as usize;
            for (own, carry) in masks.map(|mask| mask & !both).into_iter().zip(&mut carries) {
                // A gap's bit moves on by one column, and the sum carries it past those of two gaps.
                let next = (u128::from(own) << 1 | *carry) + u128::from(both);
                let (all, extended) = (own.count_ones(), (own & next as u64).count_ones());
                score -=
                    i64::from(all - extended) * i64::from(*open) + i64::from(extended) * i64::from(*extend);
                (gaps, *carry) = (gaps + all as usize, next >> 64);
            }
        }
        Ok(RowScore { score: self.unscaled(score), columns, identities, gaps })
    }

    fn rescored(&self, pairing: Pairing, query: &[u8], target: &[u8]) -> Pairing {
        let (mut i, mut j, mut score) = (pairing.query.start, pairing.target.start, 0);
        for &(step, count) in &pairing.steps {
            let pair = |k: usize| self.scoring.table[usize::from(query[i + k])][usize::from(target[j + k])];
            score += if step.is_gap() {
                -self.scoring.gap(count)
            } else {
                (0..count).map(pair).map(i64::from).sum()
            };
            i += if step == Step::Deletion { 0 } else { count };
            j += if step == Step::Insertion { 0 } else { count };
        }
        Pairing { score: self.unscaled(score), ..pairing }
    }

    pub(crate) fn unscaled(&self, score: i64) -> f64 {
        score as f64 / self.scoring.factor
    }

    /// One as the sequences are given, and one for them swapped.
    pub(crate) fn grids(&self) -> [Grid<'_>; 2] {
        [&self.scoring, &self.transposed].map(|scoring| Grid::new(scoring, self.mode, self.isa))
    }

    pub(crate) fn trace(&self, grids: &mut [Grid<'_>; 2], query: &[u8], target: &[u8]) -> Pairing {
        let pairing = if is_lopsided(query.len(), target.len()) {
            grids[1].trace(target, query).swapped()
        } else {
            grids[0].trace(query, target)
        };
        let pairing = self.rescored(pairing, query, target);
        if self.mode == Mode::Overlap { pairing.with_overhangs(query.len(), target.len()) } else { pairing }
    }

    pub(crate) fn panel<'a>(&'a self, targets: &'a [&'a [u8]]) -> Panel<'a> {
        Panel::new(&self.scoring, self.mode, self.isa, targets)
    }

    /// Whether the queries should be the ones to fill the lanes, or to stream past.
    pub(crate) fn prefers_swapped(queries: &[&[u8]], targets: &[&[u8]]) -> bool {
        let [own, other] = [queries, targets].map(longest);
        is_lopsided(own, other) || (targets.len() < queries.len().min(64) && !is_lopsided(other, own))
    }

    /// The score of each query against each target, a query's together.
    pub(crate) fn scores(&self, queries: &[&[u8]], targets: &[&[u8]]) -> Vec<i32> {
        if !Self::prefers_swapped(queries, targets) {
            return self.panel(targets).scores(queries);
        }
        let scores = Panel::new(&self.transposed, self.mode, self.isa, queries).scores(targets);
        (0..queries.len())
            .flat_map(|query| scores.iter().skip(query).step_by(queries.len()).copied())
            .collect()
    }

    fn check_codes(&self, sequences: &[&[u8]]) -> Result<()> {
        let largest = sequences.iter().map(|codes| codes.iter().fold(0, |top, &code| code.max(top))).max();
        if usize::from(largest.unwrap_or(0)) < self.matrix.alphabet().code_count() {
            return Ok(());
        }
        Err(Error::new("a sequence holds a byte that is no code of the matrix's alphabet; encode it first"))
    }

    /// Refuses unknown codes, and lengths at which a sum could leave 32 bits.
    pub(crate) fn check(&self, queries: &[&[u8]], targets: &[&[u8]]) -> Result<()> {
        self.check_codes(queries).and(self.check_codes(targets))?;
        let ([m, n], scoring) = ([queries, targets].map(longest), &self.scoring);
        let fall = match self.mode {
            Mode::Local => 0,
            Mode::Global => scoring.gap(m) + scoring.gap(n),
            Mode::Overlap => scoring.gap(m.min(n)),
        };
        let rise = m.min(n) as i64 * i64::from(scoring.highest);
        if rise.max(fall + 2 * scoring.gap(m.max(n).min(4096) + 64)) < 1 << 30 {
            return Ok(());
        }
        Err(Error::new(format_args!(
            "sequences of {m} and {n} letters could score beyond ±2^30 steps; use smaller scores, fewer decimals or shorter pieces"
        )))
    }
}

/// A bit for each gap among up to 64 codes.
fn gap_bits(codes: &[u8]) -> u64 {
    let mut padded = [0; 64];
    padded[..codes.len()].copy_from_slice(codes);
    // Only a gap has its high bit set, and the product gathers those of eight bytes in the last.
    let gather =
        |eight| (u64::from_le_bytes(eight) & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56;
    padded.as_chunks::<8>().0.iter().rev().fold(0, |bits, &eight| bits << 8 | gather(eight))
}

fn longest(sequences: &[&[u8]]) -> usize {
    sequences.iter().map(|sequence| sequence.len()).max().unwrap_or(0)
}

/// A sweep keeps eight bytes for each letter of the query, so a huge one should be the target.
fn is_lopsided(query: usize, target: usize) -> bool {
    query > target.max(1 << 18)
}
