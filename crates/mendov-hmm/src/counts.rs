//! The E step of Baum-Welch: how often each start, transition and emission is expected to be used.

use crate::emissions::Weights;
use crate::engine::sums::SumWorker;
use crate::engine::{Group, Job, Smoothing, Workers, at_boundary};
use crate::{Engine, Error, duration};

/// Expected counts, summed over all sequences. Empty sequences are left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Counts {
    /// The log-likelihood of the sequences together.
    pub log_likelihood: f64,
    /// Sequences that start in each state.
    pub start: Vec<f64>,
    /// Sequences that end in each state.
    pub end: Vec<f64>,
    /// The count of each transition, in the order of [`Graph::edges`](crate::Graph::edges).
    pub edges: Vec<f64>,
    /// For each row of the [`Table`](crate::Table), its count in each state. Empty for
    /// [`Densities`](crate::Densities).
    pub rows: Vec<f64>,
    /// The sufficient statistics of [`Densities`](crate::Densities).
    pub statistics: Vec<f64>,
}

impl Counts {
    pub(crate) fn add(&mut self, other: &Self) {
        self.log_likelihood += other.log_likelihood;
        add_counts(&mut self.start, &other.start);
        add_counts(&mut self.end, &other.end);
        add_counts(&mut self.edges, &other.edges);
        add_counts(&mut self.rows, &other.rows);
        add_counts(&mut self.statistics, &other.statistics);
    }
}

pub(crate) fn add_counts(totals: &mut [f64], counts: &[f64]) {
    totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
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
        if self.graph.has_delays() {
            return duration::expected_counts(self);
        }
        let mut total = self.no_counts();
        // Each job clears and adds a whole table, which its steps must outweigh.
        let least_steps = 8
            * (total.rows.len() + self.powers.as_ref().map_or(0, |powers| powers.weights.len()))
            / self.graph.states();
        let add = |counts| {
            total.add(&counts);
            Ok::<_, Error>(())
        };
        Smoothing::new(self).map_jobs(least_steps, count_job, add)?;
        if let Some(powers) = &self.powers {
            total.edges = powers.edge_counts(self.graph, total.edges);
        }
        Ok(total)
    }

    /// Until the end, `edges` has a count for each of [`Engine::step_weights`].
    pub(crate) fn no_counts(&self) -> Counts {
        let (states, table) = (self.graph.states(), self.data.table());
        let rows = vec![0.0; table.weights.len()];
        Counts {
            log_likelihood: 0.0,
            start: vec![0.0; states],
            end: vec![0.0; states],
            edges: vec![
                0.0;
                self.powers.as_ref().map_or(self.graph.edges.len(), |powers| powers.weights.len())
            ],
            rows,
            statistics: vec![0.0; self.data.densities().map_or(0, |densities| densities.statistics())],
        }
    }
}

/// Fails with a tile that is lost in any range.
fn count_job(
    job: &mut Job<'_>,
    workers: &mut Workers<'_, dyn SumWorker + '_>,
    group: &mut Group,
) -> Result<Counts, usize> {
    let (engine, all) = (job.engine, job.tiles.clone());
    let mut in_lanes: Vec<usize> = all.clone().collect();
    // A lane that is lost on the way back has spoilt the counts, so the job starts again without it.
    let mut counts = loop {
        let (mut counts, mut lost) = (engine.no_counts(), Vec::new());
        for tiles in engine.groups(in_lanes.iter().copied()) {
            lost.extend(count_group(job, workers.get(false), group, &tiles, &mut counts));
        }
        workers.get(false).drain_counts(&mut counts);
        if lost.is_empty() {
            break counts;
        }
        lost.sort_unstable();
        in_lanes.retain(|tile| lost.binary_search(tile).is_err());
    };
    if in_lanes.len() < all.len() {
        let rest: Vec<usize> = all.filter(|tile| in_lanes.binary_search(tile).is_err()).collect();
        let impossible = rest.chunks(engine.tiling.lanes).find_map(|tiles| {
            count_group(job, workers.get(true), group, tiles, &mut counts).first().copied()
        });
        workers.get(true).drain_counts(&mut counts);
        if let Some(tile) = impossible {
            return Err(tile);
        }
    }
    Ok(counts)
}

/// Counts the steps of `tiles`, adds what happens at sequences' ends, and returns the lost tiles.
fn count_group(
    job: &mut Job<'_>,
    worker: &mut dyn SumWorker,
    group: &mut Group,
    tiles: &[usize],
    counts: &mut Counts,
) -> Vec<usize> {
    let (engine, states) = (job.engine, counts.start.len());
    let ends = job.forward(worker, group, tiles);
    let log_scales = group.log_scales;
    if !group.all_lost() {
        worker.count(group);
    }
    let (mut weights, mut posterior) = (Weights::default(), Vec::new());
    for (lane, index) in group.kept_of(tiles) {
        let (tile, alpha) = (engine.tiling.tiles[index], &ends[lane * states..][..states]);
        job.check(index, alpha, group.vector(lane));
        counts.log_likelihood += job.log_likelihood(index, log_scales[lane], alpha);
        if tile.start == 0 {
            let posterior = at_boundary(job.alpha(index), group.vector(lane));
            counts.start.iter_mut().zip(posterior).for_each(|(sum, p)| *sum += p);
        }
        if engine.tiling.is_last(index) {
            posterior.clear();
            posterior.extend(at_boundary(alpha, job.beta(index)));
            add_counts(&mut counts.end, &posterior);
            weights.count(engine.data, tile.sequence, tile.start + tile.steps, &posterior, counts);
        }
    }
    group.lost_of(tiles)
}
