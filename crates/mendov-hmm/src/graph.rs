//! Transitions between emitting states, in the form the engine runs.

use std::ops::Range;

use mendov_prob::Extended;

use crate::Error;

/// A transition of positive probability.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub from: usize,
    pub to: usize,
    pub weight: Extended,
}

/// Start, transition and end probabilities of states that all emit.
///
/// A [`Model`](crate::Model) compiles to one. Build one directly to run the engine on
/// [`Likelihoods`](crate::Likelihoods) of your own.
#[derive(Clone, Debug)]
pub struct Graph {
    pub(crate) start: Vec<Extended>,
    pub(crate) end: Vec<Extended>,
    /// The probability of the empty sequence.
    pub(crate) empty: Extended,
    /// Sorted by source, then by target.
    pub(crate) edges: Vec<Edge>,
    first_edge: Vec<usize>,
    /// The positions that a visit to each state lasts before its edges and its end apply. An edge
    /// from a state to itself begins no new visit.
    pub(crate) durations: Vec<usize>,
    /// Whether a sequence may stop before a duration is over. Every `end` is then one.
    pub(crate) may_cut_short: bool,
}

/// Where a path is, as it is followed from left to right.
#[derive(Clone, Copy, Default)]
pub(crate) struct Visit {
    pub state: usize,
    /// The steps that remain of the state's minimum duration.
    to_serve: usize,
}

impl Visit {
    pub fn begin(graph: &Graph, state: usize) -> Self {
        Self { state, to_serve: graph.durations[state] - 1 }
    }

    /// Takes a step of the minimum duration, or returns false if the next step is along an edge.
    #[inline]
    pub fn serve(&mut self) -> bool {
        let is_serving = self.to_serve > 0;
        self.to_serve -= usize::from(is_serving);
        is_serving
    }

    #[inline]
    pub fn move_to(&mut self, graph: &Graph, state: usize) {
        if state != self.state {
            *self = Self::begin(graph, state);
        }
    }
}

impl Graph {
    /// The most emitting states.
    pub const MOST_STATES: usize = 1 << 16;

    /// From start probabilities and a row-major K × K matrix. A sequence may stop in any state.
    ///
    /// ```
    /// let graph = mendov_hmm::Graph::dense(&[1.0, 0.0], &[0.9, 0.1, 0.0, 1.0]).unwrap();
    /// assert_eq!(graph.edges().collect::<Vec<_>>(), [(0, 0, 0.9), (0, 1, 0.1), (1, 1, 1.0)]);
    /// ```
    pub fn dense(start: &[f64], transitions: &[f64]) -> Result<Self, Error> {
        let states = start.len();
        if transitions.len() != states * states {
            return Err(Error::invalid(format_args!(
                "{states} states need {states} × {states} transitions, not {}",
                transitions.len()
            )));
        }
        Self::sparse(start, transitions.iter().enumerate().map(|(i, &p)| (i / states, i % states, p)))
    }

    /// Like [`Graph::dense`], for rows that must sum to one within 1e-5. They are used as they are.
    pub fn stochastic(start: &[f64], transitions: &[f64]) -> Result<Self, Error> {
        let states = start.len();
        check_rows("start", start, [1, states])?;
        check_rows("transitions", transitions, [states, states])?;
        let edge =
            |(i, &p): (usize, &f64)| Edge { from: i / states, to: i % states, weight: Extended::new(p) };
        let edges = transitions.iter().enumerate().filter(|entry| *entry.1 > 0.0).map(edge).collect();
        let start = start.iter().map(|&p| Extended::new(p)).collect();
        Ok(Self::new(start, vec![Extended::ONE; states], Extended::ONE, edges))
    }

    /// From start probabilities and `(from, to, probability)` triples in any order.
    pub fn sparse(
        start: &[f64],
        transitions: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self, Error> {
        let states = start.len();
        if !(1..=Self::MOST_STATES).contains(&states) {
            return Err(Error::invalid(format_args!(
                "a model needs 1 to {} emitting states",
                Self::MOST_STATES
            )));
        }
        let mut sums = vec![0.0; states];
        let mut edges = Vec::new();
        for (from, to, p) in transitions {
            if from >= states || to >= states {
                return Err(Error::invalid(format_args!(
                    "the transition {from} → {to} leaves the {states} states"
                )));
            }
            edges.push(Edge { from, to, weight: probability(p)? });
            sums[from] += p;
        }
        sums.push(start.iter().sum());
        if let Some(sum) = sums.iter().find(|&&sum| sum > 1.0 + 1e-6) {
            return Err(Error::invalid(format_args!("a row of probabilities sums to {sum}")));
        }
        let start = start.iter().map(|&p| probability(p)).collect::<Result<_, _>>()?;
        let graph = Self::new(start, vec![Extended::ONE; states], Extended::ONE, edges);
        match graph.edges.windows(2).find(|pair| (pair[0].from, pair[0].to) == (pair[1].from, pair[1].to)) {
            Some(pair) => Err(Error::invalid(format_args!(
                "the transition {} → {} is given twice",
                pair[0].from, pair[0].to
            ))),
            None => Ok(graph),
        }
    }

    pub(crate) fn new(
        start: Vec<Extended>,
        end: Vec<Extended>,
        empty: Extended,
        mut edges: Vec<Edge>,
    ) -> Self {
        edges.retain(|edge| !edge.weight.is_zero());
        edges.sort_by_key(|edge| (edge.from, edge.to));
        let first_edge =
            (0..=start.len()).map(|state| edges.partition_point(|edge| edge.from < state)).collect();
        Self { durations: vec![1; start.len()], may_cut_short: false, start, end, empty, edges, first_edge }
    }

    pub(crate) fn with_durations(self, durations: Vec<usize>, may_cut_short: bool) -> Self {
        Self { durations, may_cut_short, ..self }
    }

    /// Whether some state holds a path for a minimum duration.
    pub(crate) fn has_delays(&self) -> bool {
        self.durations.iter().any(|&duration| duration > 1)
    }

    /// Whether an edge lets a path that has served its state's minimum go on in that state.
    #[inline]
    pub(crate) fn skips_delay(&self, edge: &Edge) -> bool {
        edge.from == edge.to && self.durations[edge.to] > 1
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.start.len()
    }

    /// The transitions of positive probability, in the order that [`Counts`](crate::Counts) uses.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = (usize, usize, f64)> {
        self.edges.iter().map(|edge| (edge.from, edge.to, edge.weight.to_f64()))
    }

    /// A value for each of [`Graph::edges`], as a row-major K × K matrix.
    pub fn as_matrix(&self, values: &[f64]) -> Vec<f64> {
        let mut matrix = vec![0.0; self.states().pow(2)];
        self.edges
            .iter()
            .zip(values)
            .for_each(|(edge, &value)| matrix[edge.from * self.states() + edge.to] = value);
        matrix
    }

    /// Whether a sequence may have no letters at all.
    pub fn allows_empty(&self) -> bool {
        !self.empty.is_zero()
    }

    /// The indices of the edges that leave a state.
    #[inline]
    pub(crate) fn leaving(&self, state: usize) -> Range<usize> {
        self.first_edge[state]..self.first_edge[state + 1]
    }

    #[inline]
    pub(crate) fn edge(&self, from: usize, to: usize) -> Option<usize> {
        let leaving = self.leaving(from);
        if leaving.len() == self.states() {
            return Some(leaving.start + to);
        }
        self.edges[leaving.clone()].binary_search_by_key(&to, |edge| edge.to).ok().map(|i| leaving.start + i)
    }

    /// Which states follow from those with a `seed` weight, or with `reversed` lead to them.
    pub(crate) fn closure(&self, seeds: &[Extended], reversed: bool) -> Vec<bool> {
        let mut neighbours = vec![Vec::new(); self.states()];
        for &Edge { from, to, .. } in &self.edges {
            neighbours[if reversed { to } else { from }].push(if reversed { from } else { to });
        }
        let mut found: Vec<bool> = seeds.iter().map(|seed| !seed.is_zero()).collect();
        let mut pending: Vec<usize> = (0..found.len()).filter(|&state| found[state]).collect();
        while let Some(state) = pending.pop() {
            pending
                .extend(neighbours[state].iter().filter(|&&next| !std::mem::replace(&mut found[next], true)));
        }
        found
    }

    /// Whether every path of states is possible, as far as the transitions go.
    pub fn is_complete(&self) -> bool {
        self.edges.len() == self.states() * self.states() && !self.has_delays()
    }
}

/// Checks that a row-major matrix has this shape and that each row is a distribution. Messages
/// start with its `name`.
pub(crate) fn check_rows(name: &str, matrix: &[f64], [rows, width]: [usize; 2]) -> Result<(), Error> {
    let problem = if width == 0 || rows > Graph::MOST_STATES || matrix.len() != rows * width {
        format!(
            "has {} numbers, which do not suit a model of 1 to {} states",
            matrix.len(),
            Graph::MOST_STATES
        )
    } else if let Some(p) = matrix.iter().find(|p| !(0.0..1.001).contains(*p)) {
        format!("holds {p}, which is no probability")
    } else {
        let mut sums = matrix.chunks_exact(width).map(|row| row.iter().sum::<f64>()).enumerate();
        match sums.find(|(_, sum)| (sum - 1.0).abs() > 1.001e-5) {
            Some((_, sum)) if rows == 1 => format!("must sum to 1, but sums to {sum}"),
            Some((row, sum)) => format!("rows must sum to 1, but row {row} sums to {sum}"),
            None => return Ok(()),
        }
    };
    Err(Error::invalid(format_args!("{name} {problem}")))
}

fn probability(p: f64) -> Result<Extended, Error> {
    if (0.0..=1.0 + 1e-6).contains(&p) {
        Ok(Extended::new(p))
    } else {
        Err(Error::invalid(format_args!("{p} is not a probability")))
    }
}
