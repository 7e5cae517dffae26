//! A profile written out state by state, as in the textbook, for the general HMM engine.

use mendov_hmm::{Model, State};

use crate::kernel::forward::Flanks;
use crate::{Mode, Profile, Slot};

pub struct General {
    model: Model,
    /// The total weight of all paths, by which the model was divided to make it stochastic.
    ln_total: f64,
    background: &'static [f64],
}

/// The name of the state that emits at a slot.
pub fn name(slot: Slot) -> String {
    format!("{}{}", if slot.is_match() { 'M' } else { 'I' }, slot.node())
}

/// Every transition. The flanks are I0, J and IM, with silent states n, j and c that choose whether to emit.
fn edges(profile: &Profile, mode: Mode, flanks: Flanks) -> Vec<(String, String, f64)> {
    let (nodes, t, mut edges) = (profile.len(), profile.transitions(), Vec::new());
    let mut add = |from: &str, to: &str, weight: f64| edges.push((from.to_owned(), to.to_owned(), weight));
    for (silent, emitting, next) in [("n", "I0", "B"), ("j", "J", "B"), ("c", &format!("I{nodes}"), "end")] {
        add(silent, emitting, flanks.stay);
        add(emitting, silent, 1.0);
        add(silent, next, 1.0 - flanks.stay);
    }
    add("E", "j", flanks.again);
    add("E", "c", 1.0 - flanks.again);
    let used = profile.occupancy();
    let fragments: f64 = (0..nodes).map(|cell| used[cell] * (nodes - cell) as f64).sum();
    for k in 1..=nodes {
        // L is a delete before the first match; a path must match somewhere.
        let [m, i, d, l] = ["M", "I", "D", "L"].map(|kind| format!("{kind}{k}"));
        let [next_m, next_d, next_l] = ["M", "D", "L"].map(|kind| format!("{kind}{}", k + 1));
        if mode == Mode::Local {
            add("B", &m, used[k - 1] / fragments);
        } else if k == 1 {
            add("B", &m, t[0].mm + t[0].mi);
            add("B", &l, t[0].md);
        }
        if mode == Mode::Local || k == nodes {
            add(&m, "E", 1.0);
            add(&d, "E", 1.0);
        }
        if k < nodes {
            let to = [&next_m, &i, &next_d, &next_m, &i, &next_m, &next_d];
            [&m, &m, &m, &i, &i, &d, &d]
                .iter()
                .zip(to)
                .zip(t[k].to_array())
                .for_each(|((from, to), p)| add(from, to, p));
            add(&l, &next_m, t[k].dm);
            add(&l, &next_l, t[k].dd);
        }
    }
    edges
}

impl General {
    pub fn new(profile: &Profile, mode: Mode, flanks: Flanks) -> Self {
        let edges = edges(profile, mode, flanks);
        let mut names: Vec<&String> = edges.iter().flat_map(|edge| [&edge.0, &edge.1]).collect();
        names.sort();
        names.dedup();
        let index = |name: &str| names.binary_search(&&name.to_owned()).unwrap();
        let edges: Vec<_> = edges.iter().map(|edge| (index(&edge.0), index(&edge.1), edge.2)).collect();
        // The weight of all ways to finish from each state. Scaling by it keeps the paths' ratios.
        let (mut rest, mut before, end) = (vec![0.0; names.len()], Vec::new(), index("end"));
        while rest != before {
            before = std::mem::replace(&mut rest, vec![0.0; names.len()]);
            rest[end] = 1.0;
            edges.iter().for_each(|&(from, to, weight)| rest[from] += weight * before[to]);
        }
        let mut states: Vec<State> = names.iter().map(|&name| State::new(name)).collect();
        for &(from, to, weight) in edges.iter().filter(|edge| edge.2 * rest[edge.1] > 0.0) {
            states[from].next.push((to, weight * rest[to] / rest[from]));
        }
        for state in &mut states {
            state.next.sort_by_key(|next| next.0);
            state.end = if state.next.is_empty() { 1.0 } else { 0.0 };
            state.start = if state.name == "n" { 1.0 } else { 0.0 };
            state.emit = match state.name.split_at(1) {
                ("M", node) => profile.emissions(node.parse().unwrap()).to_vec(),
                ("I" | "J", _) => profile.background().to_vec(),
                _ => Vec::new(),
            };
        }
        let model = Model::new(profile.alphabet.clone(), states).unwrap();
        Self { model, ln_total: rest[index("n")].ln(), background: profile.background() }
    }

    fn ln_odds(&self, codes: &[u8], ln_p: f64) -> f64 {
        ln_p + self.ln_total - codes.iter().map(|&code| self.background[usize::from(code)].ln()).sum::<f64>()
    }

    pub fn forward(&self, codes: &[u8]) -> f64 {
        self.ln_odds(codes, self.model.log_likelihoods([codes]).unwrap()[0])
    }

    pub fn viterbi(&self, codes: &[u8]) -> (f64, Vec<String>) {
        let path = &self.model.viterbi([codes]).unwrap()[0];
        let names = path.states.iter().map(|&state| self.model.states()[usize::from(state)].name.clone());
        (self.ln_odds(codes, path.log_probability), names.collect())
    }

    /// The probability of a named state at a letter.
    pub fn posterior(&self, codes: &[u8]) -> impl Fn(usize, &str) -> f64 {
        let (all, labels) = (self.model.posterior([codes]).unwrap().remove(0), self.model.labels());
        move |letter, name| {
            labels.iter().position(|label| label == name).map_or(0.0, |at| all[letter * labels.len() + at])
        }
    }
}
