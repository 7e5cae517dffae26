//! The possible path with the most expected correct labels.
//!
//! ```text
//! s[t][j] = P(label of j at t | x) + max of s[t-1][i] over the i that can lead to j
//! ```

use super::Run;
use super::trails::{Trail, Trails};
use crate::{Block, Engine, Error, Functions};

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
        let with_rows = |block: Block<'_, f64>| {
            (block.sequence, block.start, self.rows_of(&block, functions.count()), block.values.to_vec())
        };
        let (mut scores, mut heads, mut trails) =
            (vec![0.0; states], vec![Trail::EMPTY; states], Trails::default());
        let mut arriving = vec![(f64::NEG_INFINITY, Trail::EMPTY); states];
        self.stream_posterior(&functions, with_rows, |(sequence, start, rows, posteriors)| {
            for ((position, &row), posterior) in
                (start..).zip(&rows).zip(posteriors.chunks_exact(functions.count()))
            {
                self.best_arrivals(position, &scores, &heads, &mut arriving);
                for (state, (&(score, trail), &emission)) in
                    arriving.iter().zip(self.data.table().row(row as usize)).enumerate()
                {
                    let possible = emission != 0.0 && score > f64::NEG_INFINITY;
                    scores[state] =
                        if possible { score + posterior[groups[state]] } else { f64::NEG_INFINITY };
                    heads[state] =
                        if possible { trails.extend(trail, position, groups[state]) } else { Trail::EMPTY };
                }
                if trails.is_due() {
                    trails.prune(heads.iter_mut());
                    trails.take_shared(&heads).into_iter().try_for_each(|run| consume(sequence, run))?;
                }
            }
            // Small scores keep small differences visible.
            let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            scores.iter_mut().for_each(|score| *score -= top);
            if start + rows.len() == self.data.length(sequence) {
                let can_end = (0..states).rev().filter(|&state| !self.graph.end[state].is_zero());
                let last = can_end
                    .max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
                    .map_or(Trail::EMPTY, |state| heads[state]);
                std::mem::take(&mut trails)
                    .runs(last, start + rows.len())
                    .into_iter()
                    .try_for_each(|run| consume(sequence, run))?;
            }
            Ok(())
        })
    }

    /// For each state, the best score and path among those that can step into it.
    fn best_arrivals(&self, position: usize, scores: &[f64], heads: &[Trail], arriving: &mut [(f64, Trail)]) {
        arriving.fill((f64::NEG_INFINITY, Trail::EMPTY));
        if position == 0 {
            return arriving
                .iter_mut()
                .zip(&self.graph.start)
                .filter(|(_, start)| !start.is_zero())
                .for_each(|(best, _)| best.0 = 0.0);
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
