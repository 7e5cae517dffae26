//! Weighted counts of emissions and transitions, and the profile that they suggest.

use mendov_seq::Alphabet;

use crate::prior::Prior;
use crate::{Marks, Profile, Slot, Transitions};

/// Indices into a node's transitions.
pub const MM: usize = 0;
pub const MI: usize = 1;
pub const MD: usize = 2;
pub const IM: usize = 3;
pub const II: usize = 4;
pub const DM: usize = 5;
pub const DD: usize = 6;

#[derive(Clone, Debug)]
pub struct Counts<'a> {
    pub alphabet: &'a Alphabet,
    /// A row of letters for each of the nodes 1 to M.
    pub matches: Vec<f64>,
    /// For the nodes 0 to M.
    pub transitions: Vec<[f64; 7]>,
    /// The weight of all sequences together.
    pub weight: f64,
}

impl<'a> Counts<'a> {
    pub fn new(alphabet: &'a Alphabet, nodes: usize) -> Self {
        Self {
            alphabet,
            matches: vec![0.0; nodes * alphabet.len()],
            transitions: vec![[0.0; 7]; nodes + 1],
            weight: 0.0,
        }
    }

    pub fn nodes(&self) -> usize {
        self.transitions.len() - 1
    }

    /// An ambiguous letter is shared evenly among those it stands for.
    #[inline]
    pub fn emit(&mut self, node: usize, code: u8, weight: f64) {
        let row = &mut self.matches[(node - 1) * self.alphabet.len()..][..self.alphabet.len()];
        if let Some(count) = row.get_mut(usize::from(code)) {
            *count += weight;
        } else {
            let members = self.alphabet.members(code.into());
            members.iter().for_each(|&letter| row[letter as usize] += weight / members.len() as f64);
        }
    }

    /// Counts one aligned sequence. The model has no step between an insert and a delete, so there an
    /// inserted letter takes the deleted match. A sequence that is `cut` at its start or its end says
    /// nothing of the nodes beyond.
    pub fn add(&mut self, codes: &[u8], slots: &[Slot], cut: [bool; 2], weight: f64) {
        self.weight += weight;
        let (nodes, matched) = (self.nodes(), Slot::matched_letters(slots));
        let Some(matched) = matched.or((cut == [false; 2]).then_some(0..0)) else { return };
        let span = if cut[0] { matched.start } else { 0 }..if cut[1] { matched.end } else { slots.len() };
        let (codes, slots) = (&codes[span.clone()], &slots[span]);
        let mut last = (!cut[0]).then_some(Slot::insert(0));
        let mut has_inserted = false;
        for (at, code) in codes.iter().map(Some).chain([None]).enumerate() {
            let end = Slot::matched(nodes + 1);
            let mut slot = slots.get(at).copied().unwrap_or(end);
            let (node, after) = (slot.node(), slots.get(at + 1).copied().unwrap_or(end));
            if !slot.is_match() && last.is_some_and(|last| last.node() < node) {
                slot = Slot::matched(node);
            } else if !slot.is_match() && after > Slot::matched(node + 1) {
                slot = Slot::matched(node + 1);
            }
            if let Some(last) = last.filter(|_| !cut[1] || slot != end) {
                let (from, to) = (last.node(), slot.node());
                let first = match (has_inserted, to - from) {
                    (true, 0) => II,
                    (true, _) => IM,
                    (false, 0) => MI,
                    (false, 1) => MM,
                    (false, _) => MD,
                };
                self.transitions[from][first] += weight;
                (from + 1..to).for_each(|deleted| {
                    self.transitions[deleted][if deleted + 1 == to { DM } else { DD }] += weight
                });
            }
            if let Some(&code) = code.filter(|_| slot.is_match()) {
                self.emit(slot.node(), code, weight);
            }
            (last, has_inserted) = (Some(slot), !slot.is_match());
        }
    }

    /// The posterior means, with the counts scaled to `effective` sequences.
    pub fn estimate(&self, effective: f64) -> Profile {
        let (prior, nodes) = (Prior::of(self.alphabet), self.nodes());
        let mut scaled = vec![0.0; self.alphabet.len()];
        let mean = |row: &[f64]| {
            scaled.iter_mut().zip(row).for_each(|(scaled, count)| *scaled = count * effective / self.weight);
            prior.matches.posterior_mean(&scaled)
        };
        let transitions = |(node, counts): (usize, &[f64; 7])| {
            let mut t: [f64; 7] =
                std::array::from_fn(|kind| counts[kind] * effective / self.weight + prior.transitions[kind]);
            t[MD] = if node == nodes { 0.0 } else { t[MD] };
            t[DD] = if node == nodes || node == 0 { 0.0 } else { t[DD] };
            for state in [MM..IM, IM..DM, DM..7] {
                mendov_prob::normalise(&mut t[state]);
            }
            Transitions::from(t)
        };
        Profile {
            name: String::new(),
            accession: None,
            description: None,
            gathering: None,
            calibration: None,
            composition: None,
            notes: Vec::new(),
            alphabet: self.alphabet.clone(),
            matches: self.matches.chunks(self.alphabet.len()).flat_map(mean).collect(),
            inserts: prior.inserts.repeat(nodes + 1),
            transitions: self.transitions.iter().enumerate().map(transitions).collect(),
            marks: vec![Marks::default(); nodes],
        }
    }

    /// The estimate from as many effective sequences, at most all, as give a match state `target`
    /// bits of relative entropy on average; and that number. Fewer make a profile find remoter kin.
    pub fn estimate_at_entropy(&self, target: f64) -> (Profile, f64) {
        let at = |ln_effective: f64| {
            let profile = self.estimate(ln_effective.exp());
            ((profile.mean_relative_entropy_bits() / target).ln(), profile)
        };
        // The logarithm of the entropy is concave and smooth in that of the number, so secants do well.
        let (least, most) = (1e-3_f64.ln(), self.weight.ln());
        let (mut x, mut earlier, mut bracket) = (most.min(0.5), None, (least, most));
        for _ in 0..40 {
            let (excess, profile) = at(x);
            if excess.abs() < 1e-3 || (excess < 0.0 && x >= most) || (excess > 0.0 && x <= least) {
                return (profile, x.exp());
            }
            bracket = if excess > 0.0 { (bracket.0, x) } else { (x, bracket.1) };
            let slope = earlier.map_or(0.6, |(x0, excess0): (f64, f64)| (excess - excess0) / (x - x0));
            earlier = Some((x, excess));
            x = (x - excess / slope.max(0.01)).clamp(least, most);
            x = if (bracket.0..=bracket.1).contains(&x) { x } else { bracket.0.midpoint(bracket.1) };
        }
        (at(x).1, x.exp())
    }
}
