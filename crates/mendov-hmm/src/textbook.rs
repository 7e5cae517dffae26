//! The algorithms as textbooks print them: whole tables of logarithms, one cell at a time.
//!
//! They explain short sequences, and are the reference that the engine is tested against.

use mendov_prob::log_sum_exp;

use crate::emissions::Weights;
use crate::{Emissions, Graph};

/// The tables for one sequence, indexed by position and then by state.
///
/// ```
/// use mendov_hmm::{Graph, Likelihoods, textbook::Tables};
///
/// let graph = Graph::dense(&[0.5, 0.5], &[0.9, 0.1, 0.1, 0.9])?;
/// let data = Likelihoods::new(2, vec![0.0, -2.0, 0.0, -2.0], &[2])?;
/// assert_eq!(Tables::new(&graph, &data, 0).path, [0, 0]);
/// # Ok::<(), mendov_hmm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tables {
    /// `ln P(x₁…xₜ, state at t)`, without [`Emissions::log_factor`].
    pub forward: Vec<Vec<f64>>,
    /// `ln P(xₜ₊₁…xₙ | state at t)`, likewise.
    pub backward: Vec<Vec<f64>>,
    /// The same as `forward` for the best path alone.
    pub viterbi: Vec<Vec<f64>>,
    /// `P(state at t | x)`.
    pub posterior: Vec<Vec<f64>>,
    /// The expected count of each of [`Graph::edges`].
    pub edge_counts: Vec<f64>,
    /// `ln P(x)`.
    pub log_likelihood: f64,
    /// The most probable path.
    pub path: Vec<usize>,
    /// `ln P(x, path)`.
    pub path_log_probability: f64,
}

impl Tables {
    /// Fills the tables. The sequence must not be empty, and a model with minimum durations must
    /// be [`expanded`](crate::Model::expanded).
    pub fn new(graph: &Graph, data: &dyn Emissions, sequence: usize) -> Self {
        assert!(!graph.has_delays(), "the tables need the graph of Model::expanded");
        let (n, states) = (data.length(sequence), graph.states());
        let logs = Weights::default().logs(data, sequence, 0..n);
        let e = |t: usize, j: usize| logs[t * states + j];
        let (mut into, mut out_of) = (vec![Vec::new(); states], vec![Vec::new(); states]);
        for edge in &graph.edges {
            into[edge.to].push((edge.from, edge.weight.ln()));
            out_of[edge.from].push((edge.to, edge.weight.ln()));
        }
        let row = |cell: &dyn Fn(usize) -> f64| (0..states).map(cell).collect::<Vec<f64>>();
        let end = row(&|i| graph.end[i].ln());

        let mut f = vec![row(&|j| graph.start[j].ln() + e(0, j))];
        let mut v = f.clone();
        for t in 1..n {
            f.push(row(&|j| e(t, j) + log_sum_exp(into[j].iter().map(|&(i, a)| f[t - 1][i] + a))));
            v.push(row(&|j| e(t, j) + best(into[j].iter().map(|&(i, a)| (i, v[t - 1][i] + a))).1));
        }
        let mut b = vec![end.clone(); n];
        for t in (1..n).rev() {
            b[t - 1] = row(&|i| log_sum_exp(out_of[i].iter().map(|&(j, a)| a + e(t, j) + b[t][j])));
        }
        let total = log_sum_exp((0..states).map(|i| f[n - 1][i] + end[i]));
        // In exact arithmetic every entry equals `total`; these follow the tables' rounding.
        let totals: Vec<f64> = (0..n).map(|t| log_sum_exp((0..states).map(|i| f[t][i] + b[t][i]))).collect();
        let posterior = (0..n).map(|t| row(&|i| (f[t][i] + b[t][i] - totals[t]).exp())).collect();
        let count = |i: usize, j: usize, a: f64| {
            (1..n).map(|t| (f[t - 1][i] + a + e(t, j) + b[t][j] - totals[t]).exp()).sum()
        };
        let edge_counts =
            graph.edges.iter().map(|edge| count(edge.from, edge.to, edge.weight.ln())).collect();

        let (last, score) = best((0..states).map(|i| (i, v[n - 1][i] + end[i])));
        let mut path = vec![last; n];
        for t in (1..n).rev() {
            path[t - 1] = best(into[path[t]].iter().map(|&(i, a)| (i, v[t - 1][i] + a))).0;
        }
        let factor = data.log_factor(sequence);
        let (log_likelihood, path_log_probability) = (total + factor, score + factor);
        Self {
            forward: f,
            backward: b,
            viterbi: v,
            posterior,
            edge_counts,
            log_likelihood,
            path,
            path_log_probability,
        }
    }
}

/// The first of the highest scores.
fn best(scores: impl Iterator<Item = (usize, f64)>) -> (usize, f64) {
    scores.fold((0, f64::NEG_INFINITY), |best, next| if next.1 > best.1 { next } else { best })
}
