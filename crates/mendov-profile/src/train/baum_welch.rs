use mendov_seq::Alphabet;

use super::knob;
use crate::counts::{Counts, DD, DM, II, IM, MD, MI, MM};
use crate::kernel::forward::Flanks;
use crate::kernel::lanes::Floats;
use crate::kernel::stripes::place;
use crate::prior::Prior;
use crate::scorer::Ends;
use crate::{Profile, Scorer, Slot, Workspace};

#[derive(Clone)]
pub struct Model {
    pub profile: Profile,
    pub entry: Vec<f64>,
    pub exit: Vec<f64>,
}

pub struct Expected<'a> {
    counts: Counts<'a>,
    entered: Vec<f64>,
    left: Vec<f64>,
}

impl Expected<'_> {
    fn estimate(&self, [eff, geff]: [f64; 2]) -> Model {
        let w = self.counts.weight;
        let nodes = self.counts.nodes();
        let (uniform, decay, strength) = (knob("UNI", 0.1), knob("DECAY", 0.7), knob("ENDS", 0.5));
        let smooth = |counts: &mut dyn Iterator<Item = &f64>| {
            let mut v: Vec<f64> = counts.enumerate().map(|(k, c)| strength * c / w + (1.0 - strength) * (uniform / nodes as f64 + (1.0 - uniform) * (1.0 - decay) * decay.powi(k as i32))).collect();
            mendov_prob::normalise(&mut v);
            v
        };
        let mut exit = smooth(&mut self.left.iter().rev());
        exit.reverse();
        let mut profile = self.counts.estimate(eff.min(w), geff.min(w));
        let (open, p) = (knob("OPEN", 1.0), knob("TPOW", 1.0));
        for t in &mut profile.transitions { t.mi *= open; t.md *= open; *t = t.to_array().map(|x| x.powf(p)).into(); }
        Model { profile, entry: smooth(&mut self.entered.iter()), exit }
    }
}

pub fn flanks() -> Flanks { Flanks { stay: knob("STAY", 0.95), again: 0.0 } }

impl Model {
    pub fn from_paths(alphabet: &Alphabet, seqs: &[&[u8]], paths: &[Vec<Slot>], weights: &[f64], nodes: usize, eff: [f64; 2]) -> Self {
        let mut e = Expected { counts: Counts::new(alphabet, nodes), entered: vec![0.0; nodes], left: vec![0.0; nodes] };
        for ((codes, path), &w) in seqs.iter().zip(paths).zip(weights) {
            e.counts.add(codes, path, true, w);
            let mut m = path.iter().filter(|s| s.is_match()).map(|s| s.node() - 1);
            if let Some(first) = m.next() { e.entered[first] += w; e.left[m.next_back().unwrap_or(first)] += w; }
        }
        e.estimate(eff)
    }

    pub fn scorer(&self) -> Scorer {
        let ln = |v: &[f64]| v.iter().map(|x| x.ln()).collect();
        let mix = knob("BG", 0.0);
        let own = self.profile.mean_emissions();
        let (pol, shift) = (knob("POL", 0.0), knob("SHIFT", 0.0).exp());
        let bg: Vec<f64> = (0..own.len()).map(|a| { let f = self.profile.background()[a]; ((1.0 - mix) * f + mix * own[a]) * (Prior::of(&self.profile.alphabet).inserts[a] / f).powf(pol) / shift }).collect();
        Scorer::with_ends(&self.profile, &Ends { ln_entry: ln(&self.entry), ln_exit: ln(&self.exit) }, &bg)
    }

    pub fn paths(&self, seqs: &[&[u8]]) -> Vec<Vec<Slot>> {
        let (scorer, mut work, flanks) = (self.scorer(), Workspace::default(), flanks());
        seqs.iter().map(|codes| scorer.accurate_path(codes, flanks, false, &mut work).unwrap().1.slots).collect()
    }

    pub fn expect<'a>(&'a self, seqs: &[&[u8]], weights: &[f64]) -> (Expected<'a>, f64) {
        let (scorer, mut work, flanks) = (self.scorer(), Workspace::default(), flanks());
        let (nodes, alphabet) = (self.profile.len(), &self.profile.alphabet);
        let vectors = nodes.div_ceil(16);
        let mut emitted = vec![Floats([0.0; 16]); vectors * alphabet.code_count()];
        let mut tally = vec![[Floats([0.0; 16]); 5]; vectors];
        let mut objective = 0.0;
        let mut e = Expected { counts: Counts::new(alphabet, nodes), entered: vec![0.0; nodes], left: vec![0.0; nodes] };
        for (codes, &w) in seqs.iter().zip(weights) {
            let Some(total) = scorer.expect(codes, flanks, &mut work) else { continue };
            objective += w * total;
            e.counts.weight += w;
            let add = |sum: &mut Floats, new: &Floats| sum.0.iter_mut().zip(new.0).for_each(|(s, n)| *s += w as f32 * n);
            emitted.iter_mut().zip(&work.emitted).for_each(|(s, n)| add(s, n));
            for (s, t) in tally.iter_mut().zip(&work.backward.tally) {
                s.iter_mut().zip([t.entered, t.left, t.opened_insert, t.opened_delete, t.inserted]).for_each(|(s, n)| add(s, &n));
            }
        }
        let mut used = vec![0.0; nodes];
        for cell in 0..nodes {
            let (q, lane) = place(cell, vectors);
            for code in 0..alphabet.code_count() {
                let n = f64::from(emitted[code * vectors + q].0[lane]);
                used[cell] += n;
                e.counts.emit(cell + 1, code as u8, n);
            }
            let [entered, left, mi, md, inserted] = tally[q].map(|l| f64::from(l.0[lane]));
            (e.entered[cell], e.left[cell]) = (entered, left);
            let t = &mut e.counts.transitions[cell + 1];
            (t[MM], t[MI], t[MD], t[IM], t[II]) = ((used[cell] - mi - md - left).max(0.0), mi, md, mi, (inserted - mi).max(0.0));
        }
        for node in 2..nodes {
            let before = e.counts.transitions[node - 1];
            let (t, inflow) = (&mut e.counts.transitions[node], before[MD] + before[DD]);
            t[DM] = (used[node] - e.entered[node] - t[MM] - t[IM]).clamp(0.0, inflow);
            t[DD] = inflow - t[DM];
        }
        (e, objective)
    }

    pub fn fit(mut self, seqs: &[&[u8]], weights: &[f64], eff: [f64; 2], passes: usize) -> (Self, f64) {
        let mut objective = 0.0;
        for _ in 0..passes {
            let (e, o) = self.expect(seqs, weights);
            objective = o;
            self = e.estimate(eff);
        }
        (self, objective)
    }
}
