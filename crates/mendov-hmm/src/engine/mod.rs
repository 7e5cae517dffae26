//! The machinery under every algorithm; `docs/architecture.md` draws the whole.
//!
//! The engine cuts a sequence at three sizes:
//!
//! - A **tile** is what one lane works on alone, and the unit in which results are streamed.
//! - A **stretch** is consecutive tiles that one lane crosses to find the vectors between them.
//! - A **segment** is the steps of a tile that one call of the recurrence takes.
//!
//! A *group* is the tiles that run side by side, in up to four *banks* of eight lanes, and a *job*
//! the tiles that a thread takes at once.
//! Work goes in two phases. [`boundaries`] finds the vectors between [`tiles`]. Each tile is
//! then a small problem of its own, solved in any lane of any thread.

mod arithmetic;
pub(crate) mod boundaries;
pub(crate) mod compact;
mod counter;
mod fold;
mod forward_backward;
mod group;
mod keys;
mod lookup;
mod matrix;
pub(crate) mod maxima;
mod observed;
mod recurrence;
pub(crate) mod short;
mod smooth;
pub(crate) mod sums;
mod tiles;
mod worker;

use std::ops::Range;
use std::sync::Arc;

use boundaries::Boundaries;
pub(crate) use forward_backward::{Job, Smoothing, at_boundary};
pub(crate) use group::Group;
use mendov_prob::Extended;
use mendov_runtime::{Isa, ordered_map};
pub(crate) use smooth::{Output, Projection, Term};
pub(crate) use tiles::{Tile, observed_width};

use crate::emissions::Weights;
use crate::graph::Edge;
use crate::spacing::Powers;
use crate::{Emissions, Error, Graph, Spacing};

/// Runs inference for one [`Graph`] on one set of sequences, on rayon's threads.
///
/// Results do not depend on the number of threads, nor on the instruction set if it has a fused
/// multiply-add.
pub struct Engine<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) data: &'a dyn Emissions,
    pub(crate) tiling: tiles::Tiling,
    pub(crate) fold: Option<fold::Fold>,
    pub(crate) powers: Option<Arc<Powers<'a>>>,
    /// Whether every state leads to every other, and to the end, with a weight that is not tiny.
    mixes_in_one_step: bool,
    isa: Isa,
}

impl<'a> Engine<'a> {
    /// Fails if the emissions are for another number of states.
    pub fn new(graph: &'a Graph, data: &'a dyn Emissions) -> Result<Self, Error> {
        let (states, columns) = (graph.states(), data.table().states);
        if states != columns {
            return Err(Error::invalid(format_args!(
                "the transitions have {states} states but the emissions {columns}"
            )));
        }
        let fold = fold::Fold::find(graph, data.table());
        let steps = tiles::cached_steps(states + 2 * tiles::observed_width(data))
            .min(boundaries::steps_in_range(graph, data));
        Ok(Self {
            graph,
            data,
            tiling: tiles::Tiling::new(graph, data, steps),
            fold,
            powers: None,
            mixes_in_one_step: graph.is_complete()
                && none_is_tiny(graph.edges.iter().map(|edge| &edge.weight).chain(&graph.end)),
            isa: Isa::current(),
        })
    }

    /// Takes the data's positions for sites at these distances, and the graph's transitions for those
    /// from one base to the next. [Counts](crate::Counts::edges) of transitions then cover every base.
    ///
    /// Such an engine gives likelihoods, posteriors, counts and the best path. It takes no minimum
    /// durations.
    pub fn with_spacing(self, spacing: &'a Spacing) -> Result<Self, Error> {
        if self.graph.has_delays() {
            return Err(Error::invalid(
                "sites at uneven distances need a model without long minimum durations",
            ));
        } else if (0..self.data.sequences()).any(|own| spacing.keys(own).len() != self.data.length(own)) {
            return Err(Error::invalid("the spacing does not have a site for each position of the data"));
        }
        let powers = Powers::new(self.graph, spacing)?;
        let mixes_in_one_step = self.mixes_in_one_step && none_is_tiny(&powers.weights);
        Ok(Self { fold: None, powers: Some(Arc::new(powers)), mixes_in_one_step, ..self })
    }

    /// The same with tiles of about `steps` steps.
    pub(crate) fn retiled(&self, steps: usize) -> Self {
        let tiling = tiles::Tiling::new(self.graph, self.data, steps);
        Self { tiling, fold: self.fold.clone(), powers: self.powers.clone(), ..*self }
    }

    /// The weights that a step may take: those of the edges, or with a spacing every entry of every power.
    pub(crate) fn step_weights(&self) -> impl Iterator<Item = Extended> {
        let edges = self.graph.edges.iter().filter(|_| self.powers.is_none()).map(|edge| edge.weight);
        edges.chain(self.powers.iter().flat_map(|powers| powers.weights.iter().copied()))
    }

    /// Which of [`Engine::step_weights`] leads from one state to another at a position, if any does.
    #[inline]
    pub(crate) fn step_into(
        &self,
        sequence: usize,
        position: usize,
        from: usize,
        to: usize,
    ) -> Option<usize> {
        let Some(powers) = &self.powers else { return self.graph.edge(from, to) };
        let cell = powers.cell(powers.spacing.keys(sequence)[position] as usize, from, to);
        (!powers.weights[cell].is_zero()).then_some(cell)
    }

    /// Uses another instruction set than the widest.
    pub fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    fn row(&self, sequence: usize, position: usize) -> usize {
        let mut row = [0];
        self.data.rows(sequence, position, &mut row);
        row[0] as usize
    }

    /// The log weights of a sequence's first position less their largest, and that largest.
    fn first_logs(&self, sequence: usize) -> (Vec<f64>, f64) {
        let mut logs = Weights::default().logs(self.data, sequence, 0..1);
        let top = argmax(logs.iter().copied()).map_or(0.0, |best| logs[best]);
        logs.iter_mut().for_each(|log| *log -= top);
        (logs, top)
    }

    fn entries<W>(&self, transposed: bool, weight: impl Fn(&Edge) -> W) -> Vec<matrix::Entry<W>> {
        let entry = |edge: &Edge| {
            if transposed { (edge.to, edge.from, weight(edge)) } else { (edge.from, edge.to, weight(edge)) }
        };
        self.graph.edges.iter().map(entry).collect()
    }

    /// The matrices that each lane picks its own from. Those of a fold have the emissions in them, and
    /// come from `folded`. The entries of a spacing's powers go through `convert`.
    fn own_matrices(
        &self,
        folded: impl FnOnce(&fold::Fold) -> lookup::Lookup,
        convert: impl Fn(Extended) -> f64,
    ) -> lookup::Lookup {
        match &self.powers {
            Some(powers) => lookup::Lookup::padded(&powers.weights, self.graph.states().pow(2), convert),
            None => self.fold.as_ref().map(folded).unwrap_or_default(),
        }
    }

    /// The emission table with rows padded to pairs.
    fn padded_table(&self, convert: impl Fn(f64) -> f64) -> lookup::Lookup {
        let table = self.data.table();
        lookup::Lookup::padded(&table.weights, table.states, convert)
    }

    /// The tiles of a job in groups of similar length.
    pub(crate) fn groups(&self, job: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut tiles: Vec<usize> = job.into_iter().collect();
        tiles.sort_by_key(|&tile| std::cmp::Reverse(self.tiling.tiles[tile].steps));
        let (mut rest, mut groups) = (&tiles[..], Vec::new());
        while let Some(&longest) = rest.first() {
            let lanes = self.tiling.lanes_for(longest).min(rest.len());
            groups.extend(rest.split_off(..lanes).map(<[_]>::to_vec));
        }
        groups
    }

    /// Runs `work` on each job in parallel, and hands its results to `consume` in order.
    pub(crate) fn map_jobs<'w, W: ?Sized, T: Send, E: Send>(
        jobs: &[Range<usize>],
        workers: impl Fn() -> Workers<'w, W> + Sync,
        work: impl Fn(&mut Workers<'w, W>, &mut Group, Range<usize>) -> Result<T, E> + Sync,
        consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let work = |(workers, group): &mut (_, _), job: usize| work(workers, group, jobs[job].clone());
        ordered_map(jobs.len(), || (workers(), Group::default()), work, consume)
    }

    /// Calls `run(tiles, unbounded)` on each group of a job, and again on the tiles that it returns
    /// as lost, `lanes` at a time. Returns the first tile that is lost even then: it has no path.
    pub(crate) fn run_job(
        &self,
        job: impl IntoIterator<Item = usize>,
        lanes: usize,
        mut run: impl FnMut(&[usize], bool) -> Vec<usize>,
    ) -> Result<(), usize> {
        let mut lost: Vec<usize> = self.groups(job).iter().flat_map(|tiles| run(tiles, false)).collect();
        lost.sort_unstable();
        lost.chunks(lanes).try_for_each(|tiles| run(tiles, true).first().map_or(Ok(()), |&tile| Err(tile)))
    }

    /// Locates the failure of the sequence that holds `tile`, from forward vectors in which
    /// `zero` marks the impossible states.
    pub(crate) fn impossible(&self, tile: usize, forward: &Boundaries, zero: f64) -> Error {
        let sequence = self.tiling.tiles[tile].sequence;
        let possible =
            |tile: usize| forward.entry(tile).iter().map(|&entry| entry != zero).collect::<Vec<_>>();
        let Some(last) = self.tiling.of_sequence(sequence).rfind(|&tile| possible(tile).contains(&true))
        else {
            return Error::Impossible { sequence, position: 0 };
        };
        let (mut reached, start) = (possible(last), self.tiling.tiles[last].start);
        let mut weights = Weights::default();
        let position = (start + 1..self.data.length(sequence)).find(|&position| {
            let emissions =
                weights.read(self.data, sequence, position..position + 1).next().unwrap_or_default();
            let mut next = vec![false; reached.len()];
            for from in (0..reached.len()).filter(|&from| reached[from]) {
                match &self.powers {
                    Some(_) => (0..next.len())
                        .for_each(|to| next[to] |= self.step_into(sequence, position, from, to).is_some()),
                    None => self.graph.edges[self.graph.leaving(from)]
                        .iter()
                        .for_each(|edge| next[edge.to] = true),
                }
            }
            reached =
                next.iter().zip(emissions).map(|(&is_next, &emission)| is_next && emission != 0.0).collect();
            !reached.contains(&true)
        });
        Error::Impossible { sequence, position: position.unwrap_or(self.data.length(sequence)) }
    }
}

fn none_is_tiny<'a>(weights: impl IntoIterator<Item = &'a Extended>) -> bool {
    weights.into_iter().all(|weight| weight.to_f64() > 1e-30)
}

/// The index of the first of the largest values; None if all are minus infinity.
#[inline]
pub(crate) fn argmax(values: impl IntoIterator<Item = f64>) -> Option<usize> {
    let (mut best, mut largest) = (None, f64::NEG_INFINITY);
    for (index, value) in values.into_iter().enumerate() {
        if value > largest {
            (best, largest) = (Some(index), value);
        }
    }
    best
}

/// One thread's worker in lanes, and the one of unbounded range once it is needed.
pub(crate) struct Workers<'a, W: ?Sized> {
    in_lanes: Box<W>,
    unbounded: Option<Box<W>>,
    make_unbounded: Box<dyn Fn() -> Box<W> + 'a>,
}

impl<'a, W: ?Sized> Workers<'a, W> {
    fn new(in_lanes: Box<W>, make_unbounded: impl Fn() -> Box<W> + 'a) -> Self {
        Self { in_lanes, unbounded: None, make_unbounded: Box::new(make_unbounded) }
    }

    pub fn get(&mut self, unbounded: bool) -> &mut W {
        if unbounded { self.unbounded.get_or_insert_with(&self.make_unbounded) } else { &mut self.in_lanes }
    }
}
