//! Counts of what sequences do in a profile: along given paths, or expected over all of them.

use std::ops::Range;

use mendov_seq::Alphabet;

use super::model::Sample;
use crate::counts::{Counts, DD, DM, II, IM, MD, MI, MM};
use crate::kernel::lanes::Floats;
use crate::kernel::stripes::place;
use crate::multiple::in_runs;
use crate::{Scorer, Slot, Workspace};

/// A letter with less than this share of the weight at a node is not counted. Estimates take time
/// for each letter that is, and in a small family most have only such traces.
const NEGLIGIBLE: f64 = 1e-4;

pub struct Expected<'a> {
    pub counts: Counts<'a>,
    /// The weight that enters, and that leaves, at each cell.
    pub entered: Vec<f64>,
    pub left: Vec<f64>,
    /// The weighted mean of the sequences' log-odds.
    pub mean_ln_odds: f64,
}

impl<'a> Expected<'a> {
    pub fn new(alphabet: &'a Alphabet, nodes: usize) -> Self {
        Self {
            counts: Counts::new(alphabet, nodes),
            entered: vec![0.0; nodes],
            left: vec![0.0; nodes],
            mean_ln_odds: 0.0,
        }
    }

    pub fn along(alphabet: &'a Alphabet, sample: &Sample<'_>, paths: &[Vec<Slot>], nodes: usize) -> Self {
        let mut all = Self::new(alphabet, nodes);
        for ((codes, path), &weight) in sample.sequences.iter().zip(paths).zip(&sample.weights) {
            all.counts.add(codes, path, [true; 2], weight);
            if let Some(nodes) = Slot::matched_nodes(path) {
                all.entered[nodes.start() - 1] += weight;
                all.left[nodes.end() - 1] += weight;
            }
        }
        all
    }

    /// The E step of Baum-Welch.
    pub fn under(alphabet: &'a Alphabet, sample: &Sample<'_>, scorer: &Scorer) -> Self {
        let (nodes, codes) = (scorer.nodes(), alphabet.code_count());
        let vectors = nodes.div_ceil(16);
        // The rows of the workspace's emissions, then its tallies.
        let none = || (vec![Floats([0.0; 16]); (codes + 5) * vectors], 0.0);
        let count = |work: &mut Workspace, run: Range<usize>| {
            let (mut sums, mut ln_odds) = none();
            for (letters, &weight) in sample.sequences[run.clone()].iter().zip(&sample.weights[run]) {
                if let Some(total) = scorer.expect(letters, work) {
                    let (emitted, tallies) = sums.split_at_mut(codes * vectors);
                    add(emitted, &work.emitted, weight as f32);
                    tallies
                        .chunks_mut(5)
                        .zip(&work.backward.tally)
                        .for_each(|(sums, tally)| add(sums, &tally.to_array(), weight as f32));
                    ln_odds += weight * total;
                }
            }
            (sums, ln_odds)
        };
        let (mut sums, mut ln_odds) = none();
        in_runs(&sample.sequences, nodes, count, |part: (Vec<Floats>, f64)| {
            add(&mut sums, &part.0, 1.0);
            ln_odds += part.1;
        });
        let (mut all, mut matched) = (Self::new(alphabet, nodes), vec![0.0; nodes]);
        all.counts.weight = sample.weights.iter().sum();
        all.mean_ln_odds = ln_odds / all.counts.weight;
        for (cell, matched) in matched.iter_mut().enumerate() {
            let (q, lane) = place(cell, vectors);
            for code in 0..codes {
                let emitted = f64::from(sums[code * vectors + q].0[lane]);
                *matched += emitted;
                if emitted > NEGLIGIBLE * all.counts.weight {
                    all.counts.emit(cell + 1, code as u8, emitted);
                }
            }
            let [entered, left, mi, md, inserted] =
                std::array::from_fn(|kind| f64::from(sums[codes * vectors + 5 * q + kind].0[lane]));
            (all.entered[cell], all.left[cell]) = (entered, left);
            let t = &mut all.counts.transitions[cell + 1];
            (t[MM], t[MI], t[MD], t[IM], t[II]) =
                ((*matched - mi - md - left).max(0.0), mi, md, mi, (inserted - mi).max(0.0));
        }
        // What flows into a state flows out, which gives the deletes' counts without their forward weights.
        for (node, next_matched) in matched.into_iter().enumerate().skip(2) {
            let before = all.counts.transitions[node - 1];
            let (t, deleted) = (&mut all.counts.transitions[node], before[MD] + before[DD]);
            t[DM] = (next_matched - all.entered[node] - t[MM] - t[IM]).clamp(0.0, deleted);
            t[DD] = deleted - t[DM];
        }
        all
    }

    /// The counts, with the begin and end states' own transitions filled in.
    pub fn with_open_ends(&self) -> Counts<'a> {
        let (mut counts, nodes) = (self.counts.clone(), self.counts.nodes());
        counts.transitions[0][MM] += self.entered[0];
        counts.transitions[nodes][MM] += self.left[nodes - 1];
        counts
    }
}

fn add(sums: &mut [Floats], terms: &[Floats], weight: f32) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        sum.0.iter_mut().zip(term.0).for_each(|(sum, term)| *sum += weight * term);
    }
}
