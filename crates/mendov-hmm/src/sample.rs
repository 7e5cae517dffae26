//! Sequences drawn from a model.

use mendov_prob::random::{Stream, cumulative, draw};
use rand::{Rng, SeedableRng};

use crate::emissions::emission_table;
use crate::family::{Kernel, Place, kernels};
use crate::graph::Visit;
use crate::paths::skip_draw;
use crate::{Emissions, Engine, Error, Model, Table};

/// The most positions that [`Sampler::stream`] hands over at once.
const BUFFER_LENGTH: usize = 1 << 16;

/// A path that is conditioned on its length is held in memory.
const MOST_CONDITIONED: usize = 50_000_000;

/// Consecutive positions of a drawn sequence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sampled {
    /// The code of each letter.
    pub letters: Vec<u32>,
    /// In their place, for a model over numbers, a row of [`Model::columns`] for each position.
    pub values: Vec<f64>,
    /// The emitting state behind each; see [`Model::owners`] and [`Model::state_labels`].
    pub states: Vec<u16>,
}

/// Draws sequences from one model.
///
/// ```
/// use mendov_hmm::{Model, Sampler};
/// use mendov_prob::random::stream;
///
/// let model = Model::preset("promoter")?;
/// let sampled = Sampler::new(&model, Some(100))?.sample(&mut stream(1, 0))?;
/// assert!(model.log_likelihoods([&sampled.letters[..]])?[0] > -200.0);
/// # Ok::<(), mendov_hmm::Error>(())
/// ```
pub struct Sampler<'a> {
    model: &'a Model,
    length: Option<usize>,
    /// Running sums over the states, then the empty sequence.
    start: Vec<f64>,
    /// For each state, running sums over its edges, then the end.
    steps: Vec<Vec<f64>>,
    /// For each context and state, running sums over the letters.
    letters: Vec<f64>,
    families: Vec<(Box<dyn Kernel>, Place)>,
}

impl<'a> Sampler<'a> {
    /// A model with no `end` needs a length. One with `end` is conditioned on the length if that
    /// is given, and otherwise chooses its own.
    pub fn new(model: &'a Model, length: Option<usize>) -> Result<Self, Error> {
        let graph = model.graph();
        if length.is_none() && !(model.has_end() && always_ends(model)) {
            return Err(Error::invalid("this model can go on for ever, so give a length"));
        }
        if model.has_end() && length > Some(MOST_CONDITIONED) {
            return Err(Error::invalid(format_args!(
                "a model with an end can be held to a length of at most {MOST_CONDITIONED}"
            )));
        }
        let stop = |weight: mendov_prob::Extended| if model.has_end() { weight.to_f64() } else { 0.0 };
        let start = cumulative(graph.start.iter().map(|start| start.to_f64()).chain([stop(graph.empty)]));
        let steps = |state: usize| {
            let edges = graph.edges[graph.leaving(state)].iter().map(|edge| edge.weight.to_f64());
            cumulative(edges.chain([stop(graph.end[state])]))
        };
        let families = kernels(model.families());
        let letters = if families.is_empty() { letter_sums(model) } else { Vec::new() };
        Ok(Self { model, length, start, steps: (0..graph.states()).map(steps).collect(), letters, families })
    }

    /// One whole sequence.
    pub fn sample(&self, rng: &mut Stream) -> Result<Sampled, Error> {
        let mut whole = Sampled::default();
        self.stream(rng, |buffer| {
            whole.letters.extend(&buffer.letters);
            whole.values.extend(&buffer.values);
            whole.states.extend(&buffer.states);
            Ok::<_, Error>(())
        })?;
        Ok(whole)
    }

    /// One sequence, a buffer at a time.
    pub fn stream<E: From<Error>>(
        &self,
        rng: &mut Stream,
        mut consume: impl FnMut(&Sampled) -> Result<(), E>,
    ) -> Result<(), E> {
        let (graph, contexts) = (self.model.graph(), self.model.contexts());
        let fixed_length = self.length.filter(|_| self.model.has_end());
        let mut conditioned = fixed_length.map(|length| self.path_of_length(length, rng)).transpose()?;
        let (mut buffer, mut visit) = (Sampled::default(), Visit::default());
        let (mut context, mut first, full) = (0, contexts.first(0), contexts.of_length(contexts.order));
        for position in 0..self.length.unwrap_or(usize::MAX) {
            let state = match &mut conditioned {
                Some(path) => path.next(),
                None => self.step(position, &mut visit, rng),
            };
            let Some(state) = state else { break };
            if self.families.is_empty() {
                let cell = (first + context) * graph.states() + state;
                let letter = draw(&self.letters[cell * contexts.letters..][..contexts.letters], rng);
                if contexts.order > 0 {
                    context = (context * contexts.letters + letter) % full;
                    first = if position < contexts.order { contexts.first(position + 1) } else { 0 };
                }
                buffer.letters.push(letter as u32);
            }
            for (kernel, place) in &self.families {
                let emit = &self.model.states()[self.model.owners()[state]].emit;
                kernel.draw(&emit[place.parameters.clone()], rng, &mut buffer.values);
            }
            buffer.states.push(state as u16);
            if buffer.states.len() == BUFFER_LENGTH {
                consume(&buffer)?;
                buffer.letters.clear();
                buffer.values.clear();
                buffer.states.clear();
            }
        }
        if buffer.states.is_empty() { Ok(()) } else { consume(&buffer) }
    }

    /// The state at `position`, or None if the sequence ends before it.
    fn step(&self, position: usize, visit: &mut Visit, rng: &mut Stream) -> Option<usize> {
        let graph = self.model.graph();
        if position == 0 {
            let state = Some(draw(&self.start, rng)).filter(|&state| state < graph.states())?;
            *visit = Visit::begin(graph, state);
        } else if visit.serve() {
            skip_draw(rng);
        } else {
            let edge = graph.edges[graph.leaving(visit.state)].get(draw(&self.steps[visit.state], rng))?;
            visit.move_to(graph, edge.to);
        }
        Some(visit.state)
    }

    /// A path drawn from the posterior given only how long the sequence is.
    fn path_of_length(
        &self,
        length: usize,
        rng: &mut Stream,
    ) -> Result<impl Iterator<Item = usize> + use<>, Error> {
        let (graph, seed, mut runs) = (self.model.graph(), rng.random(), Vec::new());
        let data = Uninformative { length, table: Table::new(graph.states(), vec![1.0; graph.states()])? };
        let drawn = Engine::new(graph, &data)?.draw_paths(
            1,
            &(0..graph.states()).collect::<Vec<_>>(),
            |_, _| Stream::seed_from_u64(seed),
            |_, mut paths| {
                runs = paths.remove(0).runs;
                Ok::<_, Error>(())
            },
        );
        if drawn.is_err() || (length == 0 && graph.empty.is_zero()) {
            return Err(Error::invalid(format_args!(
                "the model cannot end after exactly {length} letters; change the length, or leave it out"
            )));
        }
        Ok(runs.into_iter().flat_map(|run| std::iter::repeat_n(run.group, run.range.len())))
    }
}

fn letter_sums(model: &Model) -> Vec<f64> {
    let (size, cells) = (model.alphabet().len(), model.contexts().count() * model.graph().states());
    let table = emission_table(model, size);
    (0..cells)
        .flat_map(|cell| cumulative((0..size).map(|letter| table.weights[letter * cells + cell])))
        .collect()
}

/// Whether every state that can be reached can also lead to an end.
fn always_ends(model: &Model) -> bool {
    let graph = model.graph();
    let (reached, can_end) = (graph.closure(&graph.start, false), graph.closure(&graph.end, true));
    reached.into_iter().zip(can_end).all(|(reached, can_end)| can_end || !reached)
}

/// One sequence that says nothing about its states.
struct Uninformative {
    length: usize,
    table: Table,
}

impl Emissions for Uninformative {
    fn sequences(&self) -> usize {
        1
    }

    fn length(&self, _: usize) -> usize {
        self.length
    }

    fn table(&self) -> &Table {
        &self.table
    }

    fn rows(&self, _: usize, _: usize, rows: &mut [u32]) {
        rows.fill(0);
    }
}
