//! The possible path with the most expected correct labels.
//!
//! ```text
//! s[t][j] = P(label of j at t | x) + max of s[t-1][i] over the i that can lead to j
//! ```

use super::Run;
use super::traceback::{PathId, Traceback};
use crate::posterior::OwnedTile;
use crate::{Engine, Error, Functions, TileValues};

impl Engine<'_> {
    /// Calls `consume(sequence, run)` for the runs of each sequence's best legal path, in order,
    /// as soon as they are settled. `groups` gives each state's label.
    pub fn stream_legal<E: From<Error> + Send>(
        &self,
        groups: &[usize],
        mut consume: impl FnMut(usize, Run) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        self.check_groups(groups)?;
        let (functions, states) = (Functions::groups(groups), groups.len());
        let copy = |tile: TileValues<'_, f64>| self.owned_tile(tile, functions.count());
        let (mut scores, mut heads, mut traceback) =
            (vec![0.0; states], vec![PathId::EMPTY; states], Traceback::default());
        let mut arriving = vec![(f64::NEG_INFINITY, PathId::EMPTY); states];
        self.stream_posterior(&functions, copy, |OwnedTile { sequence, start, rows, values }| {
            let posteriors = values.chunks_exact(functions.count());
            for ((position, &row), posterior) in (start..).zip(&rows).zip(posteriors) {
                self.best_arrivals(position, &scores, &heads, &mut arriving);
                let emissions = self.data.table().row(row as usize);
                for (state, (&(score, id), &emission)) in arriving.iter().zip(emissions).enumerate() {
                    (scores[state], heads[state]) = if emission != 0.0 && score > f64::NEG_INFINITY {
                        (score + posterior[groups[state]], traceback.extend(id, position, groups[state]))
                    } else {
                        (f64::NEG_INFINITY, PathId::EMPTY)
                    };
                }
                if traceback.is_due() {
                    traceback.prune(heads.iter_mut());
                    traceback.take_shared(&heads).into_iter().try_for_each(|run| consume(sequence, run))?;
                }
            }
            // Small scores keep small differences visible.
            let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            scores.iter_mut().for_each(|score| *score -= top);
            if start + rows.len() == self.data.length(sequence) {
                let can_end = (0..states).rev().filter(|&state| !self.graph.end[state].is_zero());
                let last = can_end.max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
                let head = last.map_or(PathId::EMPTY, |state| heads[state]);
                for run in std::mem::take(&mut traceback).runs(head, start + rows.len()) {
                    consume(sequence, run)?;
                }
            }
            Ok(())
        })
    }

    /// For each state, the best score and path among those that can step into it.
    fn best_arrivals(
        &self,
        position: usize,
        scores: &[f64],
        heads: &[PathId],
        arriving: &mut [(f64, PathId)],
    ) {
        arriving.fill((f64::NEG_INFINITY, PathId::EMPTY));
        if position == 0 {
            let starts = arriving.iter_mut().zip(&self.graph.start).filter(|(_, start)| !start.is_zero());
            return starts.for_each(|((score, _), _)| *score = 0.0);
        }
        for (from, &score) in scores.iter().enumerate().filter(|(_, score)| **score > f64::NEG_INFINITY) {
            for edge in &self.graph.edges[self.graph.leaving(from)] {
                if score > arriving[edge.to].0 {
                    arriving[edge.to] = (score, heads[from]);
                }
            }
        }
    }
}
