//! Forward, Backward, Viterbi, accuracy, sampling and counts.

use std::f64::consts::LN_2;

use mendov_prob::random::stream;
use mendov_runtime::Isa;
use mendov_seq::Alphabet;

use super::general::{General, name};
use super::{random_profile, random_sequence};
use crate::kernel::forward::Flanks;
use crate::kernel::lanes::Odds;
use crate::kernel::walk::{AtRandom, State, walk};
use crate::learn::{Expected, Sample};
use crate::scorer::{Ends, ln_null};
use crate::{Method, Mode, Profile, Scorer, Slot, Workspace};

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
}

/// The highest sum of posteriors along any legal series of slots.
fn most_accurate(letters: usize, nodes: usize, posterior: impl Fn(usize, &str) -> f64) -> f64 {
    let slots: Vec<Slot> = (0..=nodes).map(Slot::insert).chain((1..=nodes).map(Slot::matched)).collect();
    let may_follow = |from: Slot, to: Slot| match (from.is_match(), to.is_match()) {
        (true, true) => to > from,
        (true, false) => to.node() == from.node() || to.node() == nodes,
        (false, true) => from.node() == 0 || to.node() == from.node() + 1,
        (false, false) => to == from,
    };
    let mut best = vec![(Slot::insert(0), 0.0)];
    for letter in 0..letters {
        let before = |to: Slot| {
            best.iter()
                .filter(|from| may_follow(from.0, to))
                .fold(f64::NEG_INFINITY, |top, from| top.max(from.1))
        };
        best = slots.iter().map(|&to| (to, before(to) + posterior(letter, &name(to)))).collect();
    }
    best.iter()
        .filter(|last| last.0.is_match() || last.0.node() == nodes)
        .fold(0.0, |top, last| last.1.max(top))
}

fn check(profile: &Profile, mode: Mode, codes: &[u8], work: &mut Workspace) {
    let general = General::new(profile, mode, Flanks::one_domain(codes.len()));
    let (forward, (viterbi, states), posterior) =
        (general.forward(codes), general.viterbi(codes), general.posterior(codes));
    let (bits, best_sum) =
        (|ln: f64| (ln - ln_null(codes.len())) / LN_2, most_accurate(codes.len(), profile.len(), &posterior));
    for isa in Isa::available() {
        let scorer = Scorer::new(profile, mode).on(isa);
        assert_close(scorer.score_bits(codes, work), bits(forward), 1e-3);
        let (accurate, best) =
            (scorer.align(codes, Method::Accuracy, work), scorer.align(codes, Method::Viterbi, work));
        assert_close(accurate.score_bits, bits(forward), 1e-3);
        assert_close(best.score_bits, bits(viterbi), 1e-3);
        // Equal letters can change places at no cost.
        let emissions = |names: Vec<String>| {
            let flanks = [0, profile.len()].map(|node| name(Slot::insert(node)));
            let inner = names.into_iter().zip(codes).filter(|(name, _)| !flanks.contains(name));
            inner.map(|(name, code)| (name.starts_with('M').then_some(code), name)).collect::<Vec<_>>()
        };
        assert_eq!(emissions(best.slots.iter().copied().map(name).collect()), emissions(states.clone()));
        for path in [&accurate, &best] {
            assert!(path.slots.is_sorted() && path.slots.len() == codes.len());
            for (letter, (&slot, &p)) in path.slots.iter().zip(&path.confidence).enumerate() {
                assert_close(p.into(), posterior(letter, &name(slot)), 1e-3);
            }
        }
        assert_close(accurate.confidence.iter().sum::<f32>().into(), best_sum, 1e-2);
    }
}

#[test]
fn scores_paths_and_posteriors_are_those_of_the_general_engine() {
    let mut work = Workspace::default();
    for (case, nodes) in (0..).zip([1, 2, 3, 5, 15, 16, 17, 31, 33, 50, 70].repeat(2)) {
        let (mut rng, alphabet) =
            (stream(1, case), if case % 2 == 0 { Alphabet::protein() } else { Alphabet::dna() });
        let profile = random_profile(&alphabet, nodes, 0.5, &mut rng);
        let codes = random_sequence(&profile, 1 + case as usize % 3 / 2, &mut rng);
        [Mode::Local, Mode::Global].into_iter().for_each(|mode| check(&profile, mode, &codes, &mut work));
    }
}

/// After the first copy, starting afresh is over 200 bits behind: out of the range of floats.
#[test]
fn a_better_domain_after_a_strong_one_is_not_lost() {
    let profile = random_profile(&Alphabet::protein(), 90, 0.01, &mut stream(2, 0));
    let consensus = mendov_seq::Record::new("", profile.consensus()).codes(&profile.alphabet);
    let (codes, mut work) = ([&consensus[..75], &consensus].concat(), Workspace::default());
    for mode in [Mode::Local, Mode::Global] {
        check(&profile, mode, &codes, &mut work);
        assert_eq!(
            Scorer::new(&profile, mode).align(&codes, Method::Accuracy, &mut work).aligned(),
            Some(75..165)
        );
    }
}

#[test]
fn a_sequence_of_stops_or_of_nothing_has_no_path() {
    let profile = random_profile(&Alphabet::protein(), 9, 0.5, &mut stream(3, 0));
    for (codes, method) in
        [(&[24; 5][..], Method::Accuracy), (&[24; 5], Method::Viterbi), (&[], Method::Accuracy)]
    {
        let path = Scorer::new(&profile, Mode::Local).align(codes, method, &mut Workspace::default());
        assert_eq!(
            (path.aligned(), path.slots.len(), path.score_bits),
            (None, codes.len(), f64::NEG_INFINITY)
        );
    }
}

#[test]
fn many_domains_have_the_general_engines_posteriors_and_are_drawn_by_them() {
    const DRAWS: usize = 4000;
    let (mut rng, mut work) = (stream(4, 0), Workspace::default());
    let profile = random_profile(&Alphabet::protein(), 20, 0.5, &mut rng);
    let codes = random_sequence(&profile, 3, &mut rng);
    let (flanks, scorer) = (Flanks::many_domains(codes.len()), Scorer::new(&profile, Mode::Local));
    let general = General::new(&profile, Mode::Local, flanks);
    let posterior = general.posterior(&codes);
    assert_close(scorer.flank_posteriors(&codes, flanks, &mut work).unwrap(), general.forward(&codes), 1e-4);
    for (letter, at) in work.backward.flanking.iter().enumerate() {
        [(at.n, "I0"), (at.j, "J"), (at.c, "I20")]
            .iter()
            .for_each(|&(p, name)| assert_close(p.into(), posterior(letter, name), 1e-4));
    }
    let (task, mut drawn) = (scorer.in_odds(&codes, flanks), std::collections::HashMap::new());
    work.lattice.fill::<Odds, true>(task);
    walk::<Odds>(task, &mut work.lattice, 20, DRAWS, &mut AtRandom(rng, 0.0), |_, letter, state, _| {
        let name = if state == State::Between { "J".into() } else { name(state.slot(20)) };
        *drawn.entry((letter, name)).or_insert(0.0) += 1.0 / DRAWS as f64;
    });
    drawn.iter().for_each(|((letter, name), &share)| assert_close(share, posterior(*letter, name), 0.035));
}

/// A transition's expected count is the derivative of the log-likelihood by its logarithm.
#[test]
fn expected_transitions_are_the_likelihoods_derivatives() {
    let (mut rng, protein, nodes) = (stream(5, 0), Alphabet::protein(), 19);
    let profile = random_profile(&protein, nodes, 0.5, &mut rng);
    let codes = random_sequence(&profile, 1, &mut rng);
    let ends = Ends { ln_entry: vec![-3.0; nodes], ln_exit: vec![-2.0; nodes] };
    let expect = |profile: &Profile| {
        Expected::under(
            &protein,
            &Sample::unweighted(vec![&codes]),
            &Scorer::with_ends(profile, &ends, profile.background()),
        )
    };
    let counts = expect(&profile).counts.transitions;
    for (node, kind) in (1..nodes).flat_map(|node| (0..7).map(move |kind| (node, kind))) {
        let nudged = |by: f64| {
            let (mut profile, mut t) = (profile.clone(), profile.transitions[node].to_array());
            t[kind] *= by.exp();
            profile.transitions[node] = t.into();
            expect(&profile).mean_ln_odds
        };
        assert_close(counts[node][kind], (nudged(0.02) - nudged(-0.02)) / 0.04, 2e-3);
    }
}
