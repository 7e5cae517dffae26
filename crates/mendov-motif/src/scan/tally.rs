//! False discovery rates, which need the hits and the number of tests of a whole scan.

use super::{Hit, Scanner};
use crate::Motif;

/// What a scan has seen so far. It does not grow with the input.
#[derive(Clone, Debug)]
pub struct Tally {
    /// For each motif, the hits at each level.
    hits: Vec<Vec<f64>>,
    /// The number of positions that have just this many letters from them on, up to the widest motif.
    room: Vec<u64>,
}

/// Benjamini and Hochberg's q-values, for each motif on its own.
#[derive(Clone, Debug)]
pub struct QValues(Vec<Vec<f64>>);

impl QValues {
    /// The q-value of a hit that was tallied.
    #[inline]
    pub fn of(&self, hit: &Hit) -> f64 {
        self.0[hit.motif()][hit.level as usize]
    }
}

impl Tally {
    /// Nothing seen yet.
    pub fn new(scanner: &Scanner) -> Self {
        let hits = scanner.matrices.iter().map(|matrix| vec![0.0; matrix.tail.p_values.len()]).collect();
        Self { hits, room: vec![0; Motif::WIDEST + 1] }
    }

    /// Counts the windows of sequences that are scanned.
    pub fn add_sequences(&mut self, scanner: &Scanner, sequences: &[&[u8]]) {
        let mut runs = vec![0; Motif::WIDEST + 1];
        for run in sequences.iter().flat_map(|codes| scanner.residues.runs(codes)) {
            runs[run.len().min(Motif::WIDEST)] += 1;
            self.room[Motif::WIDEST] += run.len().saturating_sub(Motif::WIDEST) as u64;
        }
        let mut as_long = 0;
        for (room, runs) in self.room.iter_mut().zip(runs).rev() {
            as_long += runs;
            *room += as_long;
        }
    }

    /// Counts their hits.
    pub fn add_hits(&mut self, hits: &[Hit]) {
        hits.iter().for_each(|hit| self.hits[hit.motif()][hit.level as usize] += 1.0);
    }

    /// Ends the count. Every window on every strand is a test. Windows that are no hits are not
    /// ranked, which can only raise a q-value.
    pub fn q_values(mut self, scanner: &Scanner) -> QValues {
        for (levels, matrix) in self.hits.iter_mut().zip(&scanner.matrices) {
            let tests = self.room[matrix.width..].iter().sum::<u64>() as f64 * matrix.strands.len() as f64;
            let (mut rank, mut least) = (levels.iter().sum::<f64>(), 1.0_f64);
            for (cell, p) in levels.iter_mut().zip(&matrix.tail.p_values).rev().filter(|level| *level.0 > 0.0)
            {
                least = least.min(p * tests / rank);
                rank -= std::mem::replace(cell, least);
            }
        }
        QValues(self.hits)
    }
}
