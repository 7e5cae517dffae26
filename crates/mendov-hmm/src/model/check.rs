//! What makes a list of states a model.

use std::collections::{HashMap, HashSet};

use mendov_prob::{NoDistribution, make_distribution};
use mendov_seq::Alphabet;

use super::tracks::{check_parameters, part_name, slots};
use super::{Model, Parameters, Part, State};
use crate::{Graph, Track};

/// A mistake, with the key of the model file that it belongs to.
#[derive(Debug)]
pub(super) struct Fault {
    pub state: Option<usize>,
    pub key: &'static str,
    /// The row of `emit`, if the mistake is in one.
    pub context: Option<usize>,
    pub message: String,
}

impl Fault {
    pub fn new(state: Option<usize>, key: &'static str, message: impl Into<String>) -> Self {
        Self { state, key, context: None, message: message.into() }
    }
}

pub(super) fn check(alphabet: &Alphabet, tracks: &[Track], states: &mut [State]) -> Result<(), Fault> {
    check_size(alphabet, states, states.iter().filter(|state| !state.is_silent()).count())?;
    check_durations(states)?;
    let (count, slots, mut seen) = (states.len(), slots(tracks), HashSet::new());
    for (index, state) in states.iter_mut().enumerate() {
        check_names(index, state, &mut seen)?;
        check_transitions(index, state, count)?;
        if tracks.is_empty() {
            check_emissions(index, state, alphabet)?;
        } else if !state.is_silent() {
            check_parameters(tracks, &slots, &mut state.emit)
                .map_err(|message| Fault::new(Some(index), "emit", message))?;
        }
        check_parts(index, state, tracks)?;
    }
    let mut starts: Vec<&mut f64> = states.iter_mut().map(|state| &mut state.start).collect();
    distribution(&mut starts, "start over all states")
        .map_err(|message| Fault::new(None, "start", message))?;
    check_constraints(alphabet, states)
}

/// Letters and numbers each have parts of their own.
fn check_parts(index: usize, state: &State, tracks: &[Track]) -> Result<(), Fault> {
    let is_foreign = |part: &Part| match *part {
        Part::EmitRange(start, end) => part_name(tracks, &(start..end)).is_none(),
        Part::EmitAfter(_) | Part::EmitEntry(_) => !tracks.is_empty(),
        _ => false,
    };
    let mut priors = state.priors.iter().map(|prior| &prior.0);
    if state.frozen.iter().chain(state.ties.iter().map(|tie| &tie.1)).chain(priors.clone()).any(is_foreign) {
        Err(Fault::new(Some(index), "frozen", "a constraint names a parameter that this state lacks"))
    } else if !tracks.is_empty() && priors.any(|part| matches!(part, Part::Emit | Part::EmitRange(..))) {
        Err(Fault::new(
            Some(index),
            "prior",
            "a track's parameters take no prior; freeze or tie them instead",
        ))
    } else {
        Ok(())
    }
}

fn check_names(index: usize, state: &State, seen: &mut HashSet<String>) -> Result<(), Fault> {
    for (key, text) in [("name", &state.name), ("label", &state.label)] {
        if text.trim() != text || text.is_empty() || text.contains(char::is_control) {
            let message =
                format!("the {key} {text:?} is empty, or has tabs, line breaks or outer spaces; remove them");
            return Err(Fault::new(Some(index), key, message));
        }
    }
    if !seen.insert(state.name.clone()) {
        let message = format!("two states are named '{}'; rename one", state.name);
        return Err(Fault::new(Some(index), "name", message));
    }
    Ok(())
}

fn check_transitions(index: usize, state: &mut State, states: usize) -> Result<(), Fault> {
    let fault = |key, message: &str| Fault::new(Some(index), key, message);
    if state.min_duration == 0 || (state.is_silent() && state.min_duration > 1) {
        return Err(fault("min_duration", "min_duration must be 1 or more, and needs a state that emits"));
    }
    let mut targets = HashSet::new();
    if !state.next.iter().all(|&(target, _)| target < states && targets.insert(target)) {
        return Err(fault("next", "next names a state twice, or one that does not exist"));
    }
    let what = if state.end > 0.0 { "next and end together" } else { "next" };
    let mut row: Vec<&mut f64> = state.next.iter_mut().map(|(_, p)| p).chain([&mut state.end]).collect();
    distribution(&mut row, what).map_err(|message| fault("next", &message))
}

fn check_emissions(index: usize, state: &mut State, alphabet: &Alphabet) -> Result<(), Fault> {
    let fault = |message: String| Fault::new(Some(index), "emit", message);
    let order = state.order(alphabet.len());
    if !state.is_silent() && state.emit.len() != alphabet.len().pow(order as u32 + 1) {
        return Err(fault(format!("{} emissions are no power of the alphabet's size", state.emit.len())));
    }
    for (context, row) in state.emit.chunks_exact_mut(alphabet.len()).enumerate() {
        if let Err(mut message) = distribution(&mut row.iter_mut().collect::<Vec<_>>(), "emit") {
            if order > 0 {
                message =
                    message.replacen("emit", &format!("emit.{}", alphabet.word_name(context, order)), 1);
            }
            return Err(Fault { context: Some(context), ..fault(message) });
        }
    }
    Ok(())
}

fn check_durations(states: &[State]) -> Result<(), Fault> {
    let mut total = 0;
    for (index, state) in states.iter().enumerate() {
        let fault = |message| Err(Fault::new(Some(index), "min_duration", message));
        if state.min_duration > Model::LONGEST_DURATION {
            return fault(format!("min_duration is above the limit of {}", Model::LONGEST_DURATION));
        }
        total += state.min_duration;
        if total > Model::MOST_DURATIONS {
            return fault(format!("the minimum durations add up to more than {}", Model::MOST_DURATIONS));
        }
    }
    Ok(())
}

/// `emitting` is the number of states that the engine would run.
pub(super) fn check_size(alphabet: &Alphabet, states: &[State], emitting: usize) -> Result<(), Fault> {
    let widest = states.iter().map(|state| state.emit.len()).max().unwrap_or(0);
    let message = if widest == 0 {
        "no state emits; add a [[state]] with an emit table".into()
    } else if emitting.max(states.len()) > Graph::MOST_STATES {
        format!("the model has more than {} states", Graph::MOST_STATES)
    } else if emitting * widest > Model::MOST_EMISSIONS {
        too_many_emissions(alphabet)
    } else {
        return Ok(());
    };
    Err(Fault::new(None, "min_duration", message))
}

pub(super) fn too_many_emissions(alphabet: &Alphabet) -> String {
    format!(
        "states × {}^(order + 1) is above the limit of {}; lower the order",
        alphabet.len(),
        Model::MOST_EMISSIONS
    )
}

fn distribution(row: &mut [&mut f64], what: &str) -> Result<(), String> {
    make_distribution(row).map_err(|problem| match problem {
        NoDistribution::Entry(p) => {
            format!("{what} holds {p}, which is no probability; use numbers from 0 to 1")
        }
        NoDistribution::Sum(0.0) => {
            format!("{what} is missing or all zero; give probabilities that sum to 1")
        }
        NoDistribution::Sum(sum) => format!("{what} sums to {sum}; make it sum to 1"),
    })
}

fn check_constraints(alphabet: &Alphabet, states: &[State]) -> Result<(), Fault> {
    let layout = Parameters::new(alphabet.len(), states);
    let mut sizes = HashMap::new();
    for (index, state) in states.iter().enumerate() {
        let size = |key, part| {
            let missing =
                || Fault::new(Some(index), key, format!("{key} names a parameter that this state lacks"));
            layout.range(states, index, part).map(|range| range.len()).ok_or_else(missing)
        };
        state.frozen.iter().try_for_each(|&part| size("frozen", part).map(drop))?;
        for &(part, count) in &state.priors {
            size("prior", part)?;
            if !(0.0..1e100).contains(&count) {
                let message = format!("the prior {count} must be a pseudocount of 0 or more");
                return Err(Fault::new(Some(index), "prior", message));
            }
        }
        for (name, part) in &state.ties {
            let own = size("tie", *part)?;
            let first = *sizes.entry(name).or_insert(own);
            if own != first {
                let message = format!(
                    "the tie '{name}' joins {own} parameters here and {first} before; tie parts of one size"
                );
                return Err(Fault::new(Some(index), "tie", message));
            }
        }
    }
    Ok(())
}
