//! Matching the user's controls to the sequences, in length and in composition.

use mendov_io::{Error, Result};
use mendov_prob::random::stream;
use mendov_seq::dna;
use rand::seq::SliceRandom;

use super::strata::{Shape, Strata};
use super::{Controls, EnrichmentTest};
use crate::residues::symmetrise;
use crate::text::Text;
use crate::{Composition, Residues};

/// A larger stratum is halved. Smaller ones match better, but more of them lack a sequence or a control.
const LARGEST_STRATUM: usize = 12;
/// The controls to choose among: this many for each sequence, or else the second number.
const CANDIDATES_A_SEQUENCE: usize = 20;
const FEWEST_CANDIDATES: usize = 100_000;
/// These put the covariates on the scale of the logarithm of length: a step of one in any of them changes the
/// rate of a typical motif about as much.
const LETTER_WEIGHT: f64 = 16.0;
const CPG_WEIGHT: f64 = 6.0;
const SKEW_WEIGHT: f64 = 16.0;
/// An unknown letter between two others costs a wide motif this many places.
const BREAK_WEIGHT: f64 = 30.0;

/// A sample of the controls. If they are fewer than the sequences, any much longer one, such as a
/// chromosome, is cut into pieces as long as those.
pub(super) fn pieces<'a>(controls: &[&'a [u8]], sequences: &[&[u8]], seed: u64) -> Vec<&'a [u8]> {
    let longest = sequences.iter().map(|codes| codes.len()).max().unwrap_or(0);
    let (mut lengths, mut pieces) = (sequences.iter().map(|codes| codes.len()).cycle(), Vec::new());
    for mut rest in controls.iter().copied() {
        if controls.len() < sequences.len() && rest.len() >= 2 * longest {
            pieces.extend(lengths.by_ref().map_while(|length| rest.split_off(..length)));
        } else {
            pieces.push(rest);
        }
    }
    let wanted = FEWEST_CANDIDATES.max(CANDIDATES_A_SEQUENCE * sequences.len());
    pieces.partial_shuffle(&mut stream(seed, 0), wanted).0.to_vec()
}

/// A sequence or a control.
struct Member<'a> {
    codes: &'a [u8],
    is_control: bool,
    /// What it is matched by.
    covariates: Vec<f32>,
}

/// Strata of sequences and controls that are alike. What is like nothing of the other kind is left out.
pub(super) fn matched<'a>(
    residues: Residues,
    mut sequences: Vec<&'a [u8]>,
    mut controls: Vec<&'a [u8]>,
    test: &EnrichmentTest,
) -> Result<(Strata, Controls)> {
    let mut rng = stream(test.seed, 1);
    let letters = |all: &[&[u8]]| all.iter().map(|codes| residues.known(codes)).sum::<usize>() as f64;
    let untrimmed = letters(&sequences);
    sequences.shuffle(&mut rng);
    trim_alike(residues, [&mut sequences, &mut controls]);

    let kinds =
        sequences.iter().map(|codes| (*codes, false)).chain(controls.iter().map(|codes| (*codes, true)));
    let member = |(codes, is_control)| Member {
        codes,
        is_control,
        covariates: covariates(residues, codes, test.both_strands),
    };
    let mut members: Vec<Member<'_>> = kinds.map(member).collect();
    // The test is exact only if strata are formed blindly, so ties must not go by kind.
    members.shuffle(&mut rng);
    let (mut shapes, mut kept) = (Vec::new(), Vec::new());
    for_each_stratum(&mut members, &mut |stratum| {
        stratum.sort_by_key(|member| member.is_control);
        let sequences = stratum.partition_point(|member| !member.is_control);
        if (1..stratum.len()).contains(&sequences) {
            shapes.push(Shape { sequences, controls: stratum.len() - sequences });
            kept.extend(stratum.iter().map(|member| member.codes));
        }
    });
    if shapes.is_empty() {
        return Err(Error::new(
            "no control is like any sequence in its letters; give others, or leave out `control`",
        ));
    }
    let unmatched = sequences.len() - shapes.iter().map(|shape| shape.sequences).sum::<usize>();
    let controls = Controls::Matched { unmatched, trimmed: 1.0 - letters(&sequences) / untrimmed };
    Ok((Strata { texts: vec![Text::new(residues, kept)], shapes }, controls))
}

/// Gives two sets the same distribution of lengths: each member is trimmed to the length that the other
/// set has at the same quantile. Only unambiguous letters count.
fn trim_alike(residues: Residues, mut sets: [&mut Vec<&[u8]>; 2]) {
    let lengths = sets.each_mut().map(|set| {
        set.sort_by_cached_key(|codes| residues.known(codes));
        set.iter().map(|codes| residues.known(codes)).collect::<Vec<_>>()
    });
    for (set, others) in sets.into_iter().zip(lengths.iter().rev()) {
        let count = set.len();
        for (rank, codes) in set.iter_mut().enumerate() {
            *codes = middle(residues, codes, others[(2 * rank + 1) * others.len() / (2 * count)]);
        }
    }
}

/// The part of `codes` that holds its middle `length` unambiguous letters.
fn middle(residues: Residues, codes: &[u8], length: usize) -> &[u8] {
    let excess = residues.known(codes).saturating_sub(length);
    if excess == 0 {
        return codes;
    }
    let mut kept = residues.runs(codes).flatten().skip(excess / 2).take(length);
    let first = kept.next().expect("every member has a letter");
    &codes[first..=kept.last().unwrap_or(first)]
}

/// Length, breaks by unknown letters, the share of each letter, and for DNA that of CpG.
fn covariates(residues: Residues, codes: &[u8], both_strands: bool) -> Vec<f32> {
    let length = residues.known(codes) as f64;
    let breaks = (residues.runs(codes).count() - 1) as f64;
    let mut covariates = vec![length.ln(), BREAK_WEIGHT * breaks / length];
    let mut shares: Vec<f64> =
        Composition::of(residues, [codes]).counts().iter().map(|&count| count as f64 / length).collect();
    if let [a, c, g, t] = shares[..]
        && both_strands
    {
        // Which strand is rich in A or G does not matter then, but how rich it is does.
        covariates.push(SKEW_WEIGHT * ((a - t).powi(2) + (g - c).powi(2)));
        symmetrise(&mut shares);
    }
    covariates.extend(shares.iter().map(|share| LETTER_WEIGHT * share));
    if residues == Residues::Dna {
        let cpg = codes.windows(2).filter(|pair| *pair == [dna::C, dna::G]).count();
        covariates.push(CPG_WEIGHT * (cpg as f64 / length).sqrt());
    }
    covariates.into_iter().map(|value| value as f32).collect()
}

/// Halves `members` by the covariate in which they differ most, again and again.
fn for_each_stratum<'a>(members: &mut [Member<'a>], visit: &mut impl FnMut(&mut [Member<'a>])) {
    if members.len() <= LARGEST_STRATUM {
        return visit(members);
    }
    let variance = |index: usize| {
        let values = members.iter().map(|member| f64::from(member.covariates[index]));
        let mean = values.clone().sum::<f64>() / members.len() as f64;
        values.map(|value| (value - mean).powi(2)).sum::<f64>()
    };
    let variances = (0..members[0].covariates.len()).map(variance).enumerate();
    let (widest, _) = variances.max_by(|a, b| a.1.total_cmp(&b.1)).expect("length is a covariate");
    let half = members.len() / 2;
    members.select_nth_unstable_by(half, |a, b| a.covariates[widest].total_cmp(&b.covariates[widest]));
    let (lower, upper) = members.split_at_mut(half);
    for_each_stratum(lower, visit);
    for_each_stratum(upper, visit);
}
