//! The M step: the probabilities that maximise `Σ count × ln p`, with some frozen and some tied.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::{Error, Model, State};

/// Parameters that must sum to `mass`.
struct Row {
    untied: Vec<usize>,
    mass: f64,
}

/// Rows that have the same tied members, and so the same mass left for their untied ones.
struct Family {
    rows: Vec<Row>,
    /// `(tie, how many of a row's parameters are in it)`.
    ties: Vec<(usize, f64)>,
}

pub(super) struct Estimator {
    /// The model's values, which the parameters that are not trained keep.
    fixed: Vec<f64>,
    /// Zeros are part of a model's structure, so they are never trained.
    pub trained: Vec<bool>,
    untied_rows: Vec<Row>,
    families: Vec<Family>,
    /// The members of each tie.
    ties: Vec<Vec<usize>>,
}

impl Estimator {
    /// Fails if the ties cannot hold.
    pub fn new(model: &Model) -> Result<Self, Error> {
        let (layout, states, fixed) = (model.layout(), model.states(), model.parameters());
        let range = |state, part| layout.range(states, state, part).unwrap_or_default();
        let mut trained: Vec<bool> = fixed.iter().map(|&p| p > 0.0).collect();
        for (index, state) in states.iter().enumerate() {
            state.frozen.iter().for_each(|&part| trained[range(index, part)].fill(false));
        }
        // The parameters of emission families are no probabilities, and have an estimator of their own.
        let mut is_own = vec![false; fixed.len()];
        layout.rows().for_each(|row| is_own[row].fill(true));
        trained.iter_mut().zip(&is_own).for_each(|(trained, is_own)| *trained &= is_own);
        let (ties, frozen): (Vec<_>, Vec<_>) = tie_members(model)
            .filter(|members| members.iter().all(|&i| is_own[i]))
            .partition(|members| members.iter().all(|&i| trained[i]));
        for members in frozen {
            if members.iter().any(|&i| (fixed[i] - fixed[members[0]]).abs() > 1e-9 * fixed[i]) {
                let problem =
                    "joins a frozen or zero value to a different one; make them equal, or untie them";
                return Err(tie_error(model, members[0], problem));
            }
            members.into_iter().for_each(|i| trained[i] = false);
        }
        let tie_of: HashMap<usize, usize> =
            (0..).zip(&ties).flat_map(|(tie, members)| members.iter().map(move |&i| (i, tie))).collect();
        let mut estimator = Self { fixed, trained, untied_rows: Vec::new(), families: Vec::new(), ties };
        estimator.sort_rows(layout.rows(), &tie_of);

        let values = estimator.estimate(&estimator.fixed, &estimator.fixed);
        if let Some(mut row) =
            layout.rows().find(|row| (values[row.clone()].iter().sum::<f64>() - 1.0).abs() > 1e-9)
        {
            let problem = "cannot hold while every row sums to 1; untie some of its parts";
            return Err(tie_error(model, row.find(|i| tie_of.contains_key(i)).unwrap_or(0), problem));
        }
        Ok(estimator)
    }

    /// Puts each row that has something to train into `untied_rows` or into its family.
    fn sort_rows(&mut self, rows: impl Iterator<Item = Range<usize>>, tie_of: &HashMap<usize, usize>) {
        let (fixed, trained, mut families) = (&self.fixed, &self.trained, BTreeMap::new());
        for range in rows {
            let sum =
                |is_trained| range.clone().filter(|&i| trained[i] == is_trained).map(|i| fixed[i]).sum();
            let frozen: f64 = sum(false);
            // Subtracting from one would lose a small remainder.
            let mass = if frozen > 0.999 { sum(true) } else { 1.0 - frozen };
            let untied = range.clone().filter(|i| trained[*i] && !tie_of.contains_key(i)).collect();
            let row = Row { untied, mass };
            let mut tied: Vec<usize> = range.filter_map(|i| tie_of.get(&i).copied()).collect();
            tied.sort_unstable();
            if !tied.is_empty() {
                let ties = tied.chunk_by(usize::eq).map(|same| (same[0], same.len() as f64)).collect();
                let key = (tied, row.untied.is_empty(), (mass as f32).to_bits());
                families.entry(key).or_insert(Family { rows: Vec::new(), ties }).rows.push(row);
            } else if !row.untied.is_empty() {
                self.untied_rows.push(row);
            }
        }
        self.families = families.into_values().collect();
    }

    /// The number of values that training is free to choose.
    pub fn degrees_of_freedom(&self) -> usize {
        let rows = self.untied_rows.iter().chain(self.families.iter().flat_map(|family| &family.rows));
        let untied: usize = rows.map(|row| row.untied.len().saturating_sub(1)).sum();
        let wholly_tied = self.families.iter().filter(|family| family.rows[0].untied.is_empty()).count();
        (untied + self.ties.len()).saturating_sub(wholly_tied)
    }

    /// Whether every tie holds in `values`.
    pub fn ties_hold(&self, values: &[f64]) -> bool {
        self.ties
            .iter()
            .all(|members| members.iter().all(|&i| (values[i] / values[members[0]] - 1.0).abs() < 1e-12))
    }

    /// A row with no counts keeps the proportions it has in `current`.
    pub fn estimate(&self, counts: &[f64], current: &[f64]) -> Vec<f64> {
        let mut values = self.fixed.clone();
        let mut share = |row: &Row, mass: f64| {
            let total = |weights: &[f64]| row.untied.iter().map(|&i| weights[i]).sum::<f64>();
            let weights =
                [counts, current].into_iter().find(|weights| total(weights) > 0.0).unwrap_or(&self.fixed);
            let total = total(weights);
            row.untied.iter().for_each(|&i| values[i] = weights[i] / total * mass);
        };
        self.untied_rows.iter().for_each(|row| share(row, row.mass));
        let (tied, left) = self.solve_ties(counts, current);
        for (family, left) in self.families.iter().zip(left) {
            family.rows.iter().for_each(|row| share(row, (left + (row.mass - family.rows[0].mass)).max(0.0)));
        }
        for (members, p) in self.ties.iter().zip(tied) {
            members.iter().for_each(|&i| values[i] = p);
        }
        values
    }

    /// Each tie's value, and the mass that each family has left for its untied parameters.
    ///
    /// With a Lagrange multiplier λ for each family, a tie's value is `count / Σ n λ` over the
    /// families that hold it n times. Solving for one λ at a time is exact after one round unless
    /// ties cross between families.
    fn solve_ties(&self, counts: &[f64], current: &[f64]) -> (Vec<f64>, Vec<f64>) {
        const MOST_ROUNDS: usize = 100_000;
        // A trace of the current values decides whatever the counts leave open.
        let evidence = |i: &usize| counts[*i] + 1e-100 * current[*i].max(1e-100);
        let tie_counts: Vec<f64> =
            self.ties.iter().map(|members| members.iter().map(evidence).sum()).collect();
        let untied_count =
            |family: &Family| family.rows.iter().flat_map(|row| &row.untied).map(evidence).sum();
        let untied_counts: Vec<f64> = self.families.iter().map(untied_count).collect();
        let mut multipliers = vec![0.0; self.families.len()];
        let (mut values, mut left) = (vec![0.0; self.ties.len()], vec![0.0; self.families.len()]);
        let mut holders = vec![Vec::new(); self.ties.len()];
        (0..).zip(&self.families).for_each(|(index, family)| {
            family.ties.iter().for_each(|&(tie, n)| holders[tie].push((index, n)))
        });
        for _ in 0..MOST_ROUNDS {
            let mut change = 0.0_f64;
            for (index, family) in self.families.iter().enumerate() {
                let others = |tie: usize| {
                    let others = holders[tie].iter().filter(|&&(holder, _)| holder != index);
                    others.map(|&(other, n)| n * multipliers[other]).sum::<f64>()
                };
                // The family's sum is Σ count / (offset + λ).
                let mut terms: Vec<(f64, f64)> =
                    family.ties.iter().map(|&(tie, n)| (tie_counts[tie], others(tie) / n)).collect();
                terms.extend((untied_counts[index] > 0.0).then_some((untied_counts[index], 0.0)));
                let multiplier = root(&terms, family.rows[0].mass);
                for (&(tie, n), (count, offset)) in family.ties.iter().zip(&terms) {
                    let value = (count / (offset + multiplier)).min(family.rows[0].mass) / n;
                    change = change.max((value / std::mem::replace(&mut values[tie], value) - 1.0).abs());
                }
                left[index] =
                    if untied_counts[index] > 0.0 { untied_counts[index] / multiplier } else { 0.0 };
                multipliers[index] = multiplier;
            }
            if change < 1e-14 {
                break;
            }
        }
        (values, left)
    }
}

/// The parameters of each tie. Ties that share a parameter are merged, by union-find.
pub(super) fn tie_members(model: &Model) -> impl Iterator<Item = Vec<usize>> {
    let (layout, states) = (model.layout(), model.states());
    let mut parent: Vec<usize> = (0..layout.len()).collect();
    let find = |parent: &[usize], mut i: usize| {
        while parent[i] != i {
            i = parent[i];
        }
        i
    };
    let mut first_parts = HashMap::new();
    for (index, state) in states.iter().enumerate() {
        for (name, part) in &state.ties {
            let own = layout.range(states, index, *part).unwrap_or_default();
            for (a, b) in first_parts.entry(name).or_insert(own.clone()).clone().zip(own) {
                let (a, b) = (find(&parent, a), find(&parent, b));
                parent[a.max(b)] = a.min(b);
            }
        }
    }
    let mut by_first = BTreeMap::new();
    for i in (0..parent.len()).filter(|&i| parent[i] != i) {
        let first = find(&parent, i);
        by_first.entry(first).or_insert_with(|| vec![first]).push(i);
    }
    by_first.into_values()
}

/// Blames the first state that ties `parameter`.
pub(super) fn tie_error(model: &Model, parameter: usize, problem: &str) -> Error {
    let (layout, states) = (model.layout(), model.states());
    let holds = |&(index, state): &(usize, &State)| {
        let mut ranges = state.ties.iter().filter_map(|&(_, part)| layout.range(states, index, part));
        ranges.any(|range| range.contains(&parameter))
    };
    let name = states.iter().enumerate().find(holds).map_or("", |(_, state)| &state.name);
    Error::invalid(format_args!("a tie of state '{name}' {problem}"))
}

/// Solves `Σ count / (offset + x) = mass`. The sum is convex and falls, so Newton's method rises
/// to the root from where the largest term alone makes up the mass.
fn root(terms: &[(f64, f64)], mass: f64) -> f64 {
    let mut x = terms
        .iter()
        .map(|(count, offset)| (count / mass - offset).max((-offset).next_up()))
        .fold(f64::MIN, f64::max);
    loop {
        let (sum, slope) = terms.iter().fold((0.0, 0.0), |(sum, slope), (count, offset)| {
            let term = count / (offset + x);
            (sum + term, slope + term / (offset + x))
        });
        match x + (sum - mass) / slope {
            next if next > x => x = next,
            _ => return x,
        }
    }
}
