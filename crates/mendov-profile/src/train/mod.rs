//! x
#![allow(missing_docs)]
mod baum_welch;
use baum_welch::*;
use mendov_seq::Alphabet;
use crate::*;

pub fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().map_or(default, |text| text.parse().unwrap())
}

pub fn weights_of(alphabet: &Alphabet, seqs: &[&[u8]], paths: &[Vec<Slot>], nodes: usize) -> Vec<f64> {
    let mut w = crate::weights::position_based(seqs.len(), (nodes, alphabet.len()), |index, show| {
        for (&code, slot) in seqs[index].iter().zip(&paths[index]) {
            if slot.is_match() && (code as usize) < alphabet.len() { show(slot.node() - 1, code.into()); }
        }
    });
    let p = knob("WPOW", 1.0);
    w.iter_mut().for_each(|w| *w = w.powf(p));
    w
}

/// Returns the new number of nodes.
pub fn surgery(paths: &mut [Vec<Slot>], weights: &[f64], nodes: usize, keep: f64, add: f64) -> usize {
    let total: f64 = weights.iter().sum();
    let mut used = vec![0.0; nodes + 1];
    let mut inserts: Vec<Vec<f64>> = vec![Vec::new(); nodes + 1];
    for (path, w) in paths.iter().zip(weights) {
        for run in path.chunk_by(Slot::eq) {
            let node = run[0].node();
            if run[0].is_match() { used[node] += w } else {
                let v = &mut inserts[node];
                v.resize(v.len().max(run.len()), 0.0);
                v[..run.len()].iter_mut().for_each(|x| *x += w);
            }
        }
    }
    let added: Vec<usize> = inserts.iter().map(|v| v.iter().take_while(|&&x| x > add * total).count()).collect();
    let kept: Vec<bool> = used.iter().map(|&x| x > keep * total).collect();
    let mut new = vec![0; nodes + 1];
    let mut count = 0;
    for node in 0..=nodes { count += usize::from(kept[node]); new[node] = count; count += added[node]; }
    if count == 0 { return nodes; }
    for path in paths {
        for run in path.chunk_by_mut(Slot::eq) {
            let (node, len) = (run[0].node(), run.len());
            if run[0].is_match() {
                run[0] = if kept[node] { Slot::matched(new[node]) } else { Slot::insert(new[node]) };
            } else {
                let (a, base) = (added[node], new[node]);
                let left = if node == 0 { 0 } else if node == nodes { a.min(len) } else { a.min(len).div_ceil(2) };
                let right = a.min(len) - left;
                for (i, slot) in run.iter_mut().enumerate() {
                    *slot = if i < left { Slot::matched(base + i + 1) } else if len - i <= right { Slot::matched(base + a + 1 - (len - i)) } else { Slot::insert(base + left) };
                }
            }
        }
    }
    count
}

pub fn refine(alphabet: &Alphabet, seqs: &[&[u8]], mut model: Model, rounds: usize) -> (Model, Vec<Vec<Slot>>, f64) {
    let mut round = 0;
    loop {
        let mut paths = model.paths(seqs);
        let nodes = model.profile.len();
        let weights = if round == 0 && knob("W0", 1.0) == 0.0 { vec![1.0; seqs.len()] } else { weights_of(alphabet, seqs, &paths, nodes) };
        let t = round as f64 / (rounds - 1).max(1) as f64;
        let eff = knob("E0", 10.0) * (knob("E1", 50.0) / knob("E0", 10.0)).powf(t);
        let geff = knob("G0", 10.0) * (knob("G1", 50.0) / knob("G0", 10.0)).powf(t);
        if round > 0 {
            let nodes = surgery(&mut paths, &weights, nodes, knob("KEEP", 0.4), knob("ADD", 0.5));
            model = Model::from_paths(alphabet, seqs, &paths, &weights, nodes, [eff, geff]);
        }
        let objective;
        (model, objective) = model.fit(seqs, &weights, [eff, geff], knob("PASS", 4.0) as usize);
        round += 1;
        if round >= rounds {
            let paths = model.paths(seqs);
            return (model, paths, objective / weights.iter().sum::<f64>());
        }
    }
}

pub fn learn(alphabet: &Alphabet, seqs: &[&[u8]], start: Option<(Vec<Vec<Slot>>, usize)>) -> (Vec<Vec<Slot>>, usize) {
    let rounds = knob("ROUNDS", 5.0) as usize;
    if let Some((mut paths, nodes)) = start {
        let w = weights_of(alphabet, seqs, &paths, nodes);
        let nodes = surgery(&mut paths, &w, nodes, knob("KEEP", 0.4), 2.0);
        let model = Model::from_paths(alphabet, seqs, &paths, &w, nodes, [knob("E0", 10.0), knob("G0", 10.0)]);
        let (m, paths, o) = refine(alphabet, seqs, model, rounds);
        if knob("V", 0.0) > 1.0 { eprintln!("given {} {o:.2}", m.profile.len()); }
        return (paths, m.profile.len());
    }
    let mut order: Vec<usize> = (0..seqs.len()).collect();
    order.sort_by_key(|&i| seqs[i].len());
    let mut best: Option<(Model, Vec<Vec<Slot>>, f64)> = None;
    for s in 0..knob("STARTS", 1.0) as usize {
        let i = order[(seqs.len() * 6 / 10 + s * 3) % seqs.len()];
        let path: Vec<Slot> = (1..=seqs[i].len()).map(Slot::matched).collect();
        let model = Model::from_paths(alphabet, &[seqs[i]], &[path], &[1.0], seqs[i].len(), [knob("S0", 0.5), 0.5]);
        let r = refine(alphabet, seqs, model, rounds);
        if knob("V", 0.0) > 1.0 { eprintln!("start {} {:.2}", r.0.profile.len(), r.2); }
        if best.as_ref().is_none_or(|b| r.2 > b.2) { best = Some(r); }
    }
    let b = best.unwrap();
    (b.1, b.0.profile.len())
}
