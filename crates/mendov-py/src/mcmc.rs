//! Samplers and annealing, with Python functions as targets and proposals.

use std::collections::HashSet;
use std::sync::Arc;

use mendov::mcmc::format::Log;
use mendov::mcmc::proposal::{Proposal, RandomWalk, SingleComponent};
use mendov::mcmc::{Annealing, Chains, Cooling, Draws, Enough, Field, Gibbs, Metropolis, Stream, Visiting};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyTuple};

use crate::arrays::{Vector, empty};
use crate::errors::{Caught, invalid};
use crate::threads::{compute, here};
use crate::values::Object;

/// The most numbers in all draws together: 8 GB.
const MOST_KEPT: usize = 1 << 30;

/// An array by chain, draw and quantity, as `mcmc diagnose` takes it.
#[pyfunction]
pub fn draws(names: Vec<String>, values: PyReadonlyArray3<'_, f64>) -> PyResult<Object> {
    let (length, width) = (values.shape()[1], values.shape()[2]);
    if length * width * values.shape()[0] == 0 {
        return Err(invalid("draws: there are no draws"));
    } else if names.len() != width || names.iter().collect::<HashSet<_>>().len() != width {
        return Err(invalid(format_args!("draws: give each of the {width} quantities its own name")));
    }
    let chains = values.as_slice()?.chunks(length * width).map(<[f64]>::to_vec).collect();
    Ok(Object::new(Log::new("draws", names, chains)))
}

/// Chains, burn-in, draws, thinning, the seed, and the R̂ and ESS to stop at.
#[derive(FromPyObject)]
pub struct Plan(usize, usize, usize, usize, u64, Option<(f64, f64)>);

impl Plan {
    fn chains(self, width: usize) -> PyResult<Chains> {
        let Self(count, burn_in, draws, thin, seed, until) = self;
        if count.saturating_mul(draws).saturating_mul(width) > MOST_KEPT {
            return Err(invalid(format_args!(
                "draws: at most {MOST_KEPT} numbers can be kept; thin the chains"
            )));
        }
        Ok(Chains { count, burn_in, draws, thin, seed, until: until.map(|(rhat, ess)| Enough { rhat, ess }) })
    }
}

fn flattened(py: Python<'_>, draws: Draws) -> PyResult<Vector<'_>> {
    let size = draws.length() * draws.quantities();
    let array = empty(py, draws.chains() * size)?;
    for (place, chain) in array.try_readwrite()?.as_slice_mut()?.chunks_mut(size).zip(draws.into_chains()) {
        place.copy_from_slice(&chain);
    }
    Ok(array)
}

#[derive(Clone)]
enum State {
    Number(f64),
    Numbers(Vec<f64>),
    Object(Arc<Py<PyAny>>),
}

impl State {
    /// A fresh array each time, so that a function may keep or change it.
    fn object<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self {
            Self::Number(x) => x.into_bound_py_any(py),
            Self::Numbers(x) => Ok(PyArray1::from_slice(py, x).into_any()),
            Self::Object(x) => Ok(x.bind(py).clone()),
        }
    }

    /// What `function` says of this state; NaN, which stops the sampler, if it raises.
    fn evaluate(&self, function: &Py<PyAny>, caught: &Caught) -> f64 {
        caught.attempt(|py| function.call1(py, (self.object(py)?,))?.extract(py)).unwrap_or(f64::NAN)
    }
}

#[derive(FromPyObject)]
pub enum Moves {
    /// The scale of Gaussian noise, and whether it moves one component at a time.
    Walk(f64, bool),
    /// `propose(x)`, and `log_q(x, y)` unless it is symmetric.
    Given(Py<PyAny>, Option<Py<PyAny>>),
}

impl Moves {
    fn start(&self, state: &Bound<'_, PyAny>) -> PyResult<State> {
        match self {
            Self::Walk(..) if state.is_instance_of::<PyFloat>() => state.extract().map(State::Number),
            Self::Walk(..) => state.extract().map(State::Numbers),
            Self::Given(..) => Ok(State::Object(Arc::new(state.clone().unbind()))),
        }
    }
}

struct Proposer<'a>(&'a Moves, &'a Caught);

impl Proposal<State> for Proposer<'_> {
    fn propose(&self, state: &mut State, rng: &mut Stream) {
        match (self.0, state) {
            (&Moves::Walk(scale, _), State::Number(x)) => RandomWalk(scale).propose(x, rng),
            (&Moves::Walk(scale, false), State::Numbers(x)) => RandomWalk(scale).propose(x, rng),
            (&Moves::Walk(scale, true), State::Numbers(x)) => {
                SingleComponent(RandomWalk(scale)).propose(x, rng)
            }
            (Moves::Given(propose, _), State::Object(x)) => {
                if let Some(y) = self.1.attempt(|py| propose.call1(py, (x.bind(py),))) {
                    *x = Arc::new(y);
                }
            }
            _ => unreachable!("the moves chose the kind of state"),
        }
    }

    fn log_ratio(&self, x: &State, y: &State) -> f64 {
        let Moves::Given(_, Some(log_q)) = self.0 else { return 0.0 };
        let log_q = |from: &State, to: &State| {
            self.1
                .attempt(|py| log_q.call1(py, (from.object(py)?, to.object(py)?))?.extract(py))
                .unwrap_or(f64::NAN)
        };
        log_q(y, x) - log_q(x, y)
    }
}

/// Runs a chain from each `(start, moves)`. Returns the draws, each chain's share of accepted
/// moves, and whether the plan's goal was met.
#[pyfunction]
pub fn metropolis<'py>(
    py: Python<'py>,
    target: Py<PyAny>,
    starts: Vec<(Bound<'py, PyAny>, Moves)>,
    observe: Option<Py<PyAny>>,
    width: usize,
    plan: Plan,
) -> PyResult<(Vector<'py>, Vec<f64>, bool)> {
    let (chains, caught) = (plan.chains(width)?, Caught::default());
    let starts: Vec<_> = starts
        .into_iter()
        .map(|(state, moves)| Ok((moves.start(&state)?, moves)))
        .collect::<PyResult<_>>()?;
    let start = |chain: usize, _: &mut Stream| {
        let (state, moves) = &starts[chain];
        Metropolis::new(
            |state: &State| state.evaluate(&target, &caught),
            Proposer(moves, &caught),
            state.clone(),
        )
    };
    let seen = |state: &State| match (state, &observe) {
        (_, Some(observe)) => {
            caught.attempt(|py| observe.call1(py, (state.object(py)?,))?.extract(py)).unwrap_or_default()
        }
        (State::Number(x), None) => vec![*x],
        (State::Numbers(x), None) => x.clone(),
        (State::Object(_), None) => Vec::new(),
    };
    let run = here(|| chains.run(start, seen))?;
    caught.raise()?;
    let run = run.map_err(invalid)?;
    let acceptance = run.samplers.iter().map(Metropolis::acceptance_rate).collect();
    Ok((flattened(py, run.draws)?, acceptance, run.converged))
}

/// Returns the best state, its energy and the step that reached it.
#[pyfunction]
pub fn anneal<'py>(
    energy: Py<PyAny>,
    start: (Bound<'py, PyAny>, Moves),
    cooling: (String, f64, f64),
    steps: u64,
    goal: Option<f64>,
    seed: u64,
) -> PyResult<(Bound<'py, PyAny>, f64, u64)> {
    let ((start, moves), (schedule, first, last), caught) = (start, cooling, Caught::default());
    let cooling = match &*schedule {
        "geometric" => Cooling::Geometric { first, last },
        "inverse" => Cooling::Inverse(first),
        "logarithmic" => Cooling::Logarithmic(first),
        _ => return Err(invalid(format!("cooling is '{schedule}'; use geometric, inverse or logarithmic"))),
    };
    let (state, mut rng) = (moves.start(&start)?, mendov::prob::random::stream(seed, 0));
    let energy = |state: &State| state.evaluate(&energy, &caught);
    let best = here(|| {
        Annealing { cooling, steps, goal }.minimise(energy, Proposer(&moves, &caught), state, &mut rng)
    })?;
    caught.raise()?;
    let best = best.map_err(invalid)?;
    Ok((best.state.object(start.py())?, best.energy, best.step))
}

/// Each clique has its sites and a function of their values. Returns the draws, and whether the
/// plan's goal was met.
#[pyfunction]
pub fn gibbs<'py>(
    py: Python<'py>,
    levels: Vec<usize>,
    cliques: Vec<(Vec<usize>, Py<PyAny>)>,
    blocks: Vec<Vec<usize>>,
    at_random: bool,
    start: Vec<usize>,
    plan: Plan,
) -> PyResult<(Vector<'py>, bool)> {
    let (chains, caught) = (plan.chains(levels.len())?, Caught::default());
    let mut field = Field::new(levels).map_err(|error| invalid(format_args!("levels: {error}")))?;
    for (sites, potential) in &cliques {
        let added = field.add_clique(sites, |values| {
            caught
                .attempt(|py| potential.call1(py, PyTuple::new(py, values)?)?.extract(py))
                .unwrap_or(f64::NAN)
        });
        caught.raise()?;
        added.map_err(|error| invalid(format_args!("cliques: {error}")))?;
    }
    let visiting = if at_random { Visiting::Random } else { Visiting::Systematic };
    let sampler = |_, _: &mut Stream| Gibbs::with_blocks(&field, blocks.clone(), visiting, start.clone());
    let seen = |state: &[usize]| state.iter().map(|&value| value as f64).collect::<Vec<_>>();
    let run = compute(py, usize::MAX, || chains.run(sampler, seen))?.map_err(invalid)?;
    Ok((flattened(py, run.draws)?, run.converged))
}
