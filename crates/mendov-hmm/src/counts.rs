//! The E step of Baum-Welch: how often each start, transition and emission is expected to be used.

use std::ops::Range;

use mendov_runtime::ordered_map;

use crate::engine::sums::{SumWorker, Sums};
use crate::engine::{Group, Tallied, Workers};
use crate::posterior::{Smoothing, at_boundary};
use crate::{Engine, Error};

/// Uses summed over all sequences. Empty sequences are left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Counts {
    /// The log-likelihood of the sequences together.
    pub log_likelihood: f64,
    /// Sequences that start in each state.
    pub start: Vec<f64>,
    /// Sequences that end in each state.
    pub end: Vec<f64>,
    /// Uses of each transition, in the order of [`Graph::edges`](crate::Graph::edges).
    pub edges: Vec<f64>,
    /// For each row of the [`Table`](crate::Table), its uses by each state. Empty for
    /// [`Likelihoods`](crate::Likelihoods), where that is the posterior itself.
    pub rows: Vec<f64>,
}

impl Counts {
    fn add(&mut self, other: &Self) {
        self.log_likelihood += other.log_likelihood;
        for (sums, terms) in [
            (&mut self.start, &other.start),
            (&mut self.end, &other.end),
            (&mut self.edges, &other.edges),
            (&mut self.rows, &other.rows),
        ] {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
    }
}

impl Engine<'_> {
    /// Expected counts under the posterior.
    ///
    /// ```
    /// use mendov_hmm::{Engine, Graph, Likelihoods};
    ///
    /// let graph = Graph::dense(&[1.0, 0.0], &[0.5, 0.5, 0.0, 1.0])?;
    /// let data = Likelihoods::new(2, vec![0.0; 4], &[2])?;
    /// assert_eq!(Engine::new(&graph, &data)?.expected_counts()?.edges, [0.5, 0.5, 0.0]);
    /// # Ok::<(), mendov_hmm::Error>(())
    /// ```
    pub fn expected_counts(&self) -> Result<Counts, Error> {
        let sums = Sums::new(self);
        let smoothing = Smoothing::new(self, &sums);
        let mut total = self.no_counts();
        // Each job clears and adds a whole table, which its steps must outweigh.
        let jobs = self.tiling.jobs(8 * total.rows.len() / self.graph.states());
        let work = |(workers, group): &mut (_, _), job: usize| {
            count_job(&smoothing, workers, group, jobs[job].clone())
        };
        ordered_map(
            jobs.len(),
            || (sums.workers(), Group::default()),
            work,
            |counts| {
                total.add(&counts);
                Ok(())
            },
        )?;
        Ok(total)
    }

    pub(crate) fn no_counts(&self) -> Counts {
        let (states, table) = (self.graph.states(), self.data.table());
        let rows = vec![0.0; if table.pooled { table.weights.len() } else { 0 }];
        Counts {
            log_likelihood: 0.0,
            start: vec![0.0; states],
            end: vec![0.0; states],
            edges: vec![0.0; self.graph.edges.len()],
            rows,
        }
    }
}

fn count_job(
    smoothing: &Smoothing<'_>,
    workers: &mut Workers<'_, dyn SumWorker + '_>,
    group: &mut Group,
    job: Range<usize>,
) -> Result<Counts, Error> {
    let engine = smoothing.engine;
    let mut in_lanes: Vec<usize> = job.clone().collect();
    // A lane that is lost on the way back has spoilt the tally, so the job starts again without it.
    let mut counts = loop {
        let (mut counts, mut lost) = (engine.no_counts(), Vec::new());
        for tiles in engine.groups(in_lanes.iter().copied()) {
            lost.extend(count_group(smoothing, workers.get(false), group, &tiles, &mut counts));
        }
        drain(workers.get(false), &mut counts);
        if lost.is_empty() {
            break counts;
        }
        lost.sort_unstable();
        in_lanes.retain(|tile| lost.binary_search(tile).is_err());
    };
    if in_lanes.len() < job.len() {
        let mut rest = job.filter(|tile| in_lanes.binary_search(tile).is_err());
        let impossible = rest
            .find(|&tile| !count_group(smoothing, workers.get(true), group, &[tile], &mut counts).is_empty());
        drain(workers.get(true), &mut counts);
        impossible.map_or(Ok(()), |tile| Err(smoothing.impossible(tile)))?;
    }
    Ok(counts)
}

fn drain(worker: &mut dyn SumWorker, counts: &mut Counts) {
    worker.drain_tally(Tallied { edges: &mut counts.edges, rows: &mut counts.rows });
}

/// Tallies the steps of `tiles`, adds what happens at sequences' ends, and returns the lost tiles.
fn count_group(
    smoothing: &Smoothing<'_>,
    worker: &mut dyn SumWorker,
    group: &mut Group,
    tiles: &[usize],
    counts: &mut Counts,
) -> Vec<usize> {
    let (engine, states) = (smoothing.engine, counts.start.len());
    let ends = smoothing.forward(worker, group, tiles);
    let gains = group.gains;
    if !group.all_lost() {
        worker.tally(group);
    }
    for (lane, &index) in tiles.iter().enumerate().filter(|&(lane, _)| !group.is_lost(lane)) {
        let tile = engine.tiling.tiles[index];
        counts.log_likelihood += gains[lane];
        if tile.start == 0 {
            counts.log_likelihood +=
                engine.data.log_factor(tile.sequence) + smoothing.alpha.first_gain(tile.sequence);
            let posterior = at_boundary(smoothing.alpha.entry(index), group.vector(lane));
            counts.start.iter_mut().zip(posterior).for_each(|(sum, p)| *sum += p);
        }
        if engine.tiling.is_last(index) {
            let alpha = &ends[lane * states..][..states];
            counts.log_likelihood += engine.ending(alpha);
            let row = engine.row(tile.sequence, tile.start + tile.steps);
            for (state, p) in at_boundary(alpha, smoothing.beta.entry(index)).enumerate() {
                counts.end[state] += p;
                if let Some(uses) = counts.rows.get_mut(row * states + state) {
                    *uses += p;
                }
            }
        }
    }
    group.lost_of(tiles)
}
