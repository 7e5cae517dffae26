//! Phase shifts and the choice of width: moving the ends of all sites together.
//!
//! A sampler that has found half of a motif cannot slide to the other half one site at a time. So
//! the columns on both sides of the sites are counted too, and the best run of columns is kept.

use std::ops::Range;

use mendov_prob::{information::relative_entropy_bits, normalise};

use super::prior::Prior;
use super::{Model, Setting};
use crate::text::{Place, Text};

/// What a column must gain for each site, in nats. Without it, thousands of sites would make the
/// faintest bias in their flanks part of the motif.
pub(super) const WORTH_A_SITE: f64 = 0.05;

/// A column beside the sites with less relative entropy than this shows their surroundings.
const SURROUNDINGS_BITS: f64 = 0.3;

/// What a column loses for each site that ends before it.
const COST_OF_A_LOST_SITE: f64 = 1.0;

/// The share of these costs that a trial frame pays.
const ON_TRIAL: f64 = 0.15;

/// The furthest that an end moves in one step, unless the width demands more.
const REACH: usize = 12;

/// The model of the best frame around some weighted sites. A frame `on_trial` takes in doubtful
/// columns too: false sites dilute the rest of a long motif until those columns help to choose them.
pub(super) fn reframe(
    setting: &Setting<'_>,
    text: &Text,
    sites: impl Iterator<Item = (Place, f64)>,
    width: usize,
    capacity: f64,
    on_trial: bool,
) -> Model {
    let (letters, widths) = (text.residues.count(), &setting.widths);
    let flank = REACH.max(widths.start().saturating_sub(width));
    let (mut counts, mut total) = (vec![0.0; (width + 2 * flank) * letters], 0.0);
    for (place, weight) in sites.filter(|site| site.1 > 1e-3) {
        let (missing, codes) = text.around(place, width, flank);
        (missing..).zip(codes).for_each(|(j, code)| counts[j * letters + usize::from(code)] += weight);
        total += weight;
    }
    let columns: Vec<&[f64]> = counts.chunks(letters).collect();
    // Sites of GC-rich motifs lie in GC-rich sequence, so columns are judged against their own flanks.
    let mut local: Vec<f64> = setting.prior.background.iter().map(|q| 2000.0 * q).collect();
    for column in columns[..flank].iter().chain(&columns[flank + width..]) {
        let mut shares = column.to_vec();
        normalise(&mut shares);
        if relative_entropy_bits(&shares, &setting.prior.background) < SURROUNDINGS_BITS {
            local.iter_mut().zip(*column).for_each(|(sum, count)| *sum += count);
        }
    }
    normalise(&mut local);
    let prior = Prior::new(text.residues, &local);
    let gain = |column: &[f64], sites: f64| {
        let lost = sites - column.iter().sum::<f64>();
        let cost =
            (WORTH_A_SITE * sites + COST_OF_A_LOST_SITE * lost) * if on_trial { ON_TRIAL } else { 1.0 };
        prior.ln_factor(column) - cost
    };
    // Column i of a palindrome is pooled with the complement of column `mirror - i`.
    let pooled = |i: usize, mirror: usize| -> Vec<f64> {
        columns[i].iter().zip(columns[mirror - i].iter().rev()).map(|(a, b)| a + b).collect()
    };
    let gains: Vec<f64> = columns.iter().map(|column| gain(column, total)).collect();
    let mut pair_gains = vec![None; columns.len() * columns.len()];
    let mut score = |frame: &Range<usize>| -> f64 {
        if !setting.search.palindrome {
            return gains[frame.clone()].iter().sum();
        }
        let mirror = frame.start + frame.end - 1;
        let half = |i: usize| {
            *pair_gains[i * columns.len() + mirror - i]
                .get_or_insert_with(|| gain(&pooled(i, mirror), 2.0 * total) / 2.0)
        };
        frame.clone().map(half).sum()
    };
    let frames = widths
        .clone()
        .flat_map(|w| (0..(columns.len() + 1).saturating_sub(w)).map(move |start| start..start + w));
    let overlaps = |frame: &Range<usize>| {
        2 * frame.end.min(flank + width).saturating_sub(frame.start.max(flank)) >= frame.len().min(width)
    };
    let scored = frames.filter(overlaps).map(|frame| (score(&frame), frame));
    let (_, frame) =
        scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).expect("the flanks make room");
    let column = |i: usize| {
        if setting.search.palindrome {
            setting.prior.mixture.posterior_mean(&pooled(i, frame.start + frame.end - 1))
        } else {
            setting.prior.mixture.posterior_mean(columns[i])
        }
    };
    Model {
        width: frame.len(),
        frequencies: frame.clone().flat_map(column).collect(),
        rate: setting.search.occupancy.rate(total, capacity, frame.len()),
    }
}
