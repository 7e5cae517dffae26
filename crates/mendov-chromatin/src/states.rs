//! A model as tables of its states: their emissions, order and colours.

use mendov_hmm::{Family, Model, State};
use mendov_io::{Error, Result};

use crate::Values;

/// A model of chromatin states. Those that share a label count as one, with the first one's parameters.
#[derive(Clone, Debug)]
pub struct States {
    /// As segments name them, such as `E1`.
    pub labels: Vec<String>,
    /// In the model's order.
    pub marks: Vec<String>,
    /// What the model takes.
    pub values: Values,
    /// For each state, each mark's probability, or its mean count.
    pub emissions: Vec<Vec<f64>>,
    /// For each state, the probability of each next one.
    pub transitions: Vec<Vec<f64>>,
}

impl States {
    /// Fails unless the model is over calls or over counts.
    pub fn of(model: &Model) -> Result<Self> {
        let all_are =
            |family| !model.tracks().is_empty() && model.tracks().iter().all(|track| track.family == family);
        let (values, parameters) = match () {
            () if all_are(Family::Bernoulli) => (Values::Calls, 1),
            () if all_are(Family::Poisson) => (Values::Counts, 1),
            () if all_are(Family::NegativeBinomial) => (Values::Counts, 2),
            () => {
                return Err(Error::new(
                    "a model of chromatin has one family for all its tracks: bernoulli, poisson or negative-binomial",
                ));
            }
        };
        let labels = model.labels().to_vec();
        let first_of =
            |label: &String| model.states().iter().find(|state| !state.is_silent() && state.label == *label);
        let firsts: Vec<&State> = labels.iter().filter_map(first_of).collect();
        let next = |state: &&State| {
            let mut row = vec![0.0; labels.len()];
            for &(target, p) in &state.next {
                model.label(&model.states()[target].label).into_iter().for_each(|label| row[label] += p);
            }
            row
        };
        Ok(Self {
            marks: model.columns().map(String::from).collect(),
            values,
            emissions: firsts
                .iter()
                .map(|state| state.emit.iter().step_by(parameters).copied().collect())
                .collect(),
            transitions: firsts.iter().map(next).collect(),
            labels,
        })
    }

    /// A fully connected model with its states in ChromHMM's emission order, and named by it.
    pub(crate) fn in_emission_order(model: &Model) -> Result<Model> {
        let order = shortest_chain(&Self::of(model)?.levels());
        let renamed = |(index, &old): (usize, &usize)| {
            let own = &model.states()[old];
            let next = order.iter().map(|&target| own.next[target].1).enumerate().collect();
            State { start: own.start, emit: own.emit.clone(), next, ..State::new(format!("E{}", index + 1)) }
        };
        Ok(Model::over_tracks(model.tracks().to_vec(), order.iter().enumerate().map(renamed).collect())?)
    }

    /// The emissions from 0 to 1: counts by their logarithm, against the mark's highest.
    pub fn levels(&self) -> Vec<Vec<f64>> {
        if self.values == Values::Calls {
            return self.emissions.clone();
        }
        let highest = |mark: usize| self.emissions.iter().map(|row| row[mark]).fold(1.0, f64::max);
        let level = |(mark, mean): (usize, &f64)| mean.ln_1p() / highest(mark).ln_1p();
        self.emissions.iter().map(|row| row.iter().enumerate().map(level).collect()).collect()
    }

    /// The marks, with those that go together next to each other.
    pub fn mark_order(&self) -> Vec<usize> {
        let levels = self.levels();
        let columns: Vec<Vec<f64>> =
            (0..self.marks.len()).map(|mark| levels.iter().map(|row| row[mark]).collect()).collect();
        shortest_chain(&columns)
    }

    /// Red, green and blue for each state: Okabe and Ito's colours, which stay apart for colour-blind readers.
    /// They return darker after eight states, and a state with weak marks is pale.
    pub fn colours(&self) -> Vec<[u8; 3]> {
        const COLOURS: [u32; 8] =
            [0xd55e00, 0x56b4e9, 0xe69f00, 0x0072b2, 0xf0e442, 0x009e73, 0xcc79a7, 0x555555];
        let colour = |(index, levels): (usize, &Vec<f64>)| {
            let strength = (0.1 + 1.4 * levels.iter().copied().fold(0.0, f64::max).sqrt()).min(1.0);
            let brightness = [1.0, 0.55, 0.78][index / COLOURS.len() % 3];
            let [_, channels @ ..] = COLOURS[index % COLOURS.len()].to_be_bytes();
            channels
                .map(|channel| (255.0 - strength * (255.0 - brightness * f64::from(channel))).round() as u8)
        };
        self.levels().iter().enumerate().map(colour).collect()
    }
}

/// A label without the letter of ChromHMM's order: `3` for `E3`.
pub(crate) fn short_label(label: &str) -> &str {
    let is_number = |rest: &&str| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_digit());
    label.strip_prefix(['E', 'T', 'U', 'F']).filter(is_number).unwrap_or(label)
}

/// Of the chains that start from each vector and go on to the nearest unused one, the shortest.
fn shortest_chain(vectors: &[Vec<f64>]) -> Vec<usize> {
    let distances: Vec<Vec<f64>> =
        vectors.iter().map(|a| vectors.iter().map(|b| distance(a, b)).collect()).collect();
    let chain = |first: usize| {
        mendov_runtime::check_interrupt();
        let (mut order, mut length) = (vec![first], 0.0);
        let mut unused: Vec<usize> = (0..vectors.len()).filter(|&other| other != first).collect();
        while !unused.is_empty() {
            let from = &distances[order[order.len() - 1]];
            let nearest =
                (0..unused.len()).min_by(|&a, &b| from[unused[a]].total_cmp(&from[unused[b]])).unwrap_or(0);
            length += from[unused[nearest]];
            order.push(unused.remove(nearest));
        }
        (length, order)
    };
    // A chain and its reverse differ only by rounding.
    let shorter = |best: (f64, Vec<usize>), other: (f64, Vec<usize>)| {
        if other.0 < best.0 - 1e-9 { other } else { best }
    };
    (0..vectors.len()).map(chain).reduce(shorter).unwrap_or_default().1
}

/// √(1 − r), with Pearson's r taken as 0 if a vector is constant.
fn distance(a: &[f64], b: &[f64]) -> f64 {
    let [mean_a, mean_b] = [a, b].map(|values| values.iter().sum::<f64>() / values.len() as f64);
    let (mut both, mut squares_a, mut squares_b) = (0.0, 0.0, 0.0);
    for (x, y) in a.iter().zip(b).map(|(x, y)| (x - mean_a, y - mean_b)) {
        (both, squares_a, squares_b) = (both + x * y, squares_a + x * x, squares_b + y * y);
    }
    let scale = f64::sqrt(squares_a * squares_b);
    let correlation = if scale > 0.0 { both / scale } else { 0.0 };
    (1.0 - correlation).max(0.0).sqrt()
}
