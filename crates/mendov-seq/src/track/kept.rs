//! A track in memory.
//!
//! As columns, a run takes 32 bytes, and fetching that memory page by page costs more than computing the
//! values. Here it mostly takes four, until the owner of the columns can allocate them whole.

use mendov_io::{Finished, Result};

use super::Binary;
use super::changes::Change;
use super::encoder::runs_between;

/// The runs of a whole track, packed.
#[derive(Debug, Default)]
pub struct Kept {
    /// Each record's id, and the number of its runs.
    pub records: Vec<(String, usize)>,
    pieces: Vec<Packed>,
}

/// Runs that follow one another without a gap.
#[derive(Debug)]
struct Packed {
    start: usize,
    per_unit: f64,
    runs: Runs,
}

/// Each run's length and level.
#[derive(Debug)]
enum Runs {
    /// The length is in the lowest byte.
    Narrow(Vec<i32>),
    Wide(Vec<[i64; 2]>),
}

impl Kept {
    /// Calls `visit` with the start, the end and the value of each run.
    #[inline]
    pub fn for_each_run(&self, mut visit: impl FnMut(usize, usize, f64)) {
        for Packed { start, per_unit, runs } in &self.pieces {
            let mut end = *start;
            let mut next = |[length, level]: [i64; 2]| {
                end += length as usize;
                visit(end - length as usize, end, level as f64 / per_unit);
            };
            match runs {
                Runs::Narrow(runs) => runs.iter().for_each(|&run| next([run & 255, run >> 8].map(i64::from))),
                Runs::Wide(runs) => runs.iter().copied().for_each(next),
            }
        }
    }
}

impl Binary for Kept {
    fn check_records(&self, _: &mut dyn FnMut() -> Result<usize>) -> Result<()> {
        Ok(())
    }

    fn start_record(&mut self, id: &str, _: usize) -> Result<()> {
        self.records.push((id.into(), 0));
        Ok(())
    }

    fn write(&mut self, changes: &[Change], per_unit: f64) -> Result<()> {
        let Some(first) = changes.first() else { return Ok(()) };
        let wide = runs_between(changes).map(|run| [(run.end - run.start) as i64, run.level]);
        self.records.last_mut().expect("a record was started").1 += wide.len();
        let runs = if wide.clone().all(|[length, level]| length < 256 && level.abs() < 1 << 23) {
            Runs::Narrow(wide.map(|[length, level]| (level << 8 | length) as i32).collect())
        } else {
            Runs::Wide(wide.collect())
        };
        self.pieces.push(Packed { start: first.position, per_unit, runs });
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        Ok(Finished::Value(self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_come_back_whatever_their_size() {
        for (length, level) in [(1, -1), (255, (1 << 23) - 1), (256, 5), (3, 1 << 23), (1 << 40, -(1 << 50))]
        {
            let changes = [(7, level), (7 + length, 0), (8 + length, 0)];
            let (mut kept, mut runs) = (Kept::default(), Vec::new());
            kept.start_record("a", 0).unwrap();
            kept.write(&changes.map(|(position, level)| Change { position, level }), 4.0).unwrap();
            kept.for_each_run(|start, end, value| runs.push((start, end, value)));
            assert_eq!(runs, [(7, 7 + length, level as f64 / 4.0), (7 + length, 8 + length, 0.0)]);
            assert_eq!(kept.records, [("a".into(), 2)]);
        }
    }
}
