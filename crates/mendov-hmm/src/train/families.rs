//! The M step for the parameters of emission families, with some frozen and some tied.

use std::collections::HashMap;

use mendov_prob::em::Scale;
use mendov_prob::normalise;

use super::estimate::{tie_error, tie_members};
use crate::family::{Kernel, Kind, Member, Place, kernels, places};
use crate::model::{Parameters, Slot, slots};
use crate::numbers::Spread;
use crate::{Error, Model, Part};

/// A spread within this factor of its floor has collapsed.
const AT_FLOOR: f64 = 1.1;

/// One named parameter of some states, which are tied if there are several.
struct Group {
    slot: usize,
    states: Vec<usize>,
}

pub(super) struct FamilyEstimator<'a> {
    model: &'a Model,
    layout: Parameters,
    families: Vec<(Box<dyn Kernel>, Place)>,
    slots: Vec<Slot>,
    /// Those that are trained, in the order of their slots.
    groups: Vec<Group>,
    /// What the last pass found: each state's statistics, each column's spread, and the estimates.
    statistics: Vec<f64>,
    spreads: Vec<Spread>,
    latest: Vec<f64>,
}

/// The statistics of one state.
fn statistics_of_state(model: &Model) -> usize {
    places(model.families()).last().map_or(0, |last| last.statistics.end)
}

/// What follows the parameters' own counts: each state's statistics, and then each column's
/// [`Spread`] times the number of positions. All of it can be added up over batches.
pub(super) fn extra_counts(model: &Model) -> usize {
    model.states().len() * statistics_of_state(model) + 2 * model.columns().count()
}

/// Adds what a batch of `positions` gave to the [`extra_counts`].
pub(super) fn add_statistics(
    model: &Model,
    statistics: &[f64],
    spreads: &[Spread],
    positions: usize,
    extra: &mut [f64],
) {
    let each = statistics_of_state(model);
    for (&state, own) in model.owners().iter().zip(statistics.chunks_exact(each)) {
        crate::counts::add_counts(&mut extra[state * each..], own);
    }
    for (sums, spread) in extra[model.states().len() * each..].as_chunks_mut().0.iter_mut().zip(spreads) {
        *sums = [spread.noise, spread.floor].map(|value| value * positions as f64);
    }
}

impl<'a> FamilyEstimator<'a> {
    /// Fails if the ties cannot hold.
    pub fn new(model: &'a Model) -> Result<Self, Error> {
        let (layout, states, slots, latest) =
            (model.layout(), model.states(), slots(model.tracks()), model.parameters());
        let ties: HashMap<usize, Vec<usize>> = tie_members(model)
            .flat_map(|members| members.clone().into_iter().map(move |member| (member, members.clone())))
            .collect();
        let mut groups = Vec::new();
        for (index, slot) in slots.iter().enumerate() {
            let first = |state: usize| layout.emit(state).start + slot.range.start;
            let emitting = (0..states.len()).filter(|&state| !states[state].is_silent());
            let state_at: HashMap<usize, usize> =
                emitting.clone().map(|state| (first(state), state)).collect();
            let covers = |state: usize, part: Part| {
                layout.range(states, state, part).is_some_and(|range| range.contains(&first(state)))
            };
            let is_frozen = |&state: &usize| states[state].frozen.iter().any(|&part| covers(state, part));
            let values = |state: usize| &latest[first(state)..][..slot.range.len()];
            for state in emitting {
                let tied = ties.get(&first(state)).map_or(Some(vec![state]), |members| {
                    members.iter().map(|at| state_at.get(at).copied()).collect()
                });
                let tied = tied.ok_or_else(|| {
                    tie_error(
                        model,
                        first(state),
                        "joins different parameters; tie one parameter of one track across states",
                    )
                })?;
                if !tied.iter().any(is_frozen) {
                    groups.extend((tied[0] == state).then_some(Group { slot: index, states: tied }));
                } else if values(state) != values(tied[0]) {
                    return Err(tie_error(
                        model,
                        first(state),
                        "joins a frozen value to a different one; make them equal, or untie them",
                    ));
                }
            }
        }
        let families = kernels(model.families());
        Ok(Self {
            model,
            layout,
            families,
            slots,
            groups,
            statistics: Vec::new(),
            spreads: Vec::new(),
            latest,
        })
    }

    /// The number of values that training is free to choose.
    pub fn degrees_of_freedom(&self) -> usize {
        let of_group = |Group { slot, states }: &Group| {
            let Slot { parameter, range, .. } = &self.slots[*slot];
            parameter.freedom(&self.model.states()[states[0]].emit[range.clone()])
        };
        self.groups.iter().map(of_group).sum()
    }

    /// A state's parameters for one track.
    fn own<'b>(&self, values: &'b [f64], state: usize, track: usize) -> &'b [f64] {
        &values[self.layout.emit(state)][self.families[track].1.parameters.clone()]
    }

    fn floors(&self, track: usize, factor: f64) -> Vec<f64> {
        self.spreads[self.families[track].1.columns.clone()]
            .iter()
            .map(|spread| factor * spread.floor)
            .collect()
    }

    /// Where a slot of a state lies among all parameters.
    fn range(&self, state: usize, slot: usize) -> std::ops::Range<usize> {
        let (first, own) = (self.layout.emit(state).start, &self.slots[slot].range);
        first + own.start..first + own.end
    }

    /// Writes the emissions of `new`, from the [`extra_counts`] of a pass under `old`.
    pub fn estimate(
        &mut self,
        extra: &[f64],
        positions: usize,
        old: &[f64],
        new: &mut [f64],
    ) -> Result<(), Error> {
        let each = statistics_of_state(self.model);
        let (statistics, spreads) = extra.split_at(self.model.states().len() * each);
        let mean = |&[noise, floor]: &[f64; 2]| Spread {
            noise: noise / positions as f64,
            floor: floor / positions as f64,
        };
        (self.statistics, self.spreads) =
            (statistics.to_vec(), spreads.as_chunks().0.iter().map(mean).collect());
        (0..self.model.states().len())
            .for_each(|state| new[self.layout.emit(state)].copy_from_slice(&old[self.layout.emit(state)]));
        for Group { slot, states } in &self.groups {
            let &Slot { track, index, ref parameter, .. } = &self.slots[*slot];
            let ((kernel, place), floors) = (&self.families[track], self.floors(track, 1.0));
            let is_spread = parameter.kind.is_spread();
            if let Some(column) = floors.iter().position(|&floor| floor == 0.0).filter(|_| is_spread) {
                return Err(constant_track(&self.model.tracks()[track].columns[column]));
            }
            let member = |&state: &usize| Member {
                statistics: &statistics[state * each..][place.statistics.clone()],
                old: self.own(old, state, track),
                new: self.own(new, state, track),
            };
            let estimate = kernel.update(index, &states.iter().map(member).collect::<Vec<_>>(), &floors);
            if let Some(values) = estimate.filter(|values| parameter.check(values).is_ok()) {
                states.iter().for_each(|&state| new[self.range(state, *slot)].copy_from_slice(&values));
            }
        }
        self.latest.copy_from_slice(new);
        Ok(())
    }

    /// Writes the emissions of `values`: those of `wanted` where they are legal, and otherwise the latest.
    pub fn project(&self, wanted: &[f64], values: &mut [f64]) {
        (0..self.model.states().len()).for_each(|state| {
            values[self.layout.emit(state)].copy_from_slice(&self.latest[self.layout.emit(state)])
        });
        for Group { slot, states } in self.groups.iter().filter(|_| !self.spreads.is_empty()) {
            let (&Slot { track, ref parameter, .. }, range) =
                (&self.slots[*slot], self.range(states[0], *slot));
            let mut own = wanted[range.clone()].to_vec();
            if parameter.kind == Kind::Distribution {
                normalise(&mut own);
            }
            values[range.clone()].copy_from_slice(&own);
            if parameter.check(&own).is_err()
                || self.families[track]
                    .0
                    .is_narrower(self.own(values, states[0], track), &self.floors(track, 1.0))
            {
                own.copy_from_slice(&self.latest[range]);
            }
            states.iter().for_each(|&state| values[self.range(state, *slot)].copy_from_slice(&own));
        }
    }

    /// How each parameter is to be extrapolated, so that the columns' units make no difference.
    pub fn scales(&self) -> Vec<Scale> {
        let mut scales = vec![Scale::Probability; self.layout.len()];
        for Group { slot, states } in self.groups.iter().filter(|_| !self.spreads.is_empty()) {
            let Slot { track, parameter, .. } = &self.slots[*slot];
            let spreads = &self.spreads[self.families[*track].1.columns.clone()];
            let noise = |index: usize| spreads[index % spreads.len()].noise;
            for (entry, index) in states.iter().flat_map(|&state| self.range(state, *slot).enumerate()) {
                scales[index] = match parameter.kind {
                    Kind::Location => Scale::Real(noise(entry)),
                    Kind::Covariance => Scale::Real(noise(entry) * noise(entry / spreads.len())),
                    Kind::Scale | Kind::Rate | Kind::PositiveRate => Scale::Positive,
                    // The data say little of these, so they must not set the length of a jump.
                    Kind::Shape => Scale::Real(f64::INFINITY),
                    Kind::Probability | Kind::Proportion | Kind::Distribution => Scale::Probability,
                };
            }
        }
        scales
    }

    /// The states with a trained spread that has shrunk to its floor, and the track of each.
    fn collapsed(&self, values: &[f64]) -> Vec<(usize, usize)> {
        let spreads = self
            .groups
            .iter()
            .filter(|group| !self.spreads.is_empty() && self.slots[group.slot].parameter.kind.is_spread());
        let all =
            spreads.flat_map(|group| group.states.iter().map(|&state| (state, self.slots[group.slot].track)));
        all.filter(|&(state, track)| {
            self.families[track].0.is_narrower(self.own(values, state, track), &self.floors(track, AT_FLOOR))
        })
        .collect()
    }

    /// The positions that each state explained in the last pass.
    pub fn positions(&self) -> Vec<f64> {
        self.statistics.iter().step_by(statistics_of_state(self.model).max(1)).copied().collect()
    }

    /// A state on one value gains likelihood without bound as it narrows. Yet it may be real, as the
    /// zeros of a coverage track are. So it is credited as if it had a usual spread, less a penalty.
    pub fn unearned(&self, values: &[f64], positions: &[f64]) -> f64 {
        let narrowing = |spread: &Spread| (0.2 * spread.noise / spread.floor).max(1.25).ln();
        let penalty = 3.0 * positions.iter().sum::<f64>().ln();
        let of_state = |(state, track): (usize, usize)| {
            let ((kernel, place), floors) = (&self.families[track], self.floors(track, AT_FLOOR));
            let is_narrow = |column: usize| {
                let alone: Vec<f64> =
                    (0..floors.len()).map(|own| if own == column { floors[own] } else { 0.0 }).collect();
                kernel.is_narrower(self.own(values, state, track), &alone)
            };
            let narrow = self.spreads[place.columns.clone()]
                .iter()
                .enumerate()
                .filter(|&(column, _)| is_narrow(column));
            penalty
                + positions.get(state).unwrap_or(&0.0)
                    * narrow.map(|(_, spread)| narrowing(spread)).sum::<f64>()
        };
        self.collapsed(values).into_iter().map(of_state).sum()
    }

    /// What suggests that `values` have more states than the data support.
    pub fn warnings(&self, values: &[f64], positions: &[f64]) -> Vec<String> {
        let (states, collapsed) = (self.model.states(), self.collapsed(values));
        let listed = |own: Vec<usize>| {
            let names: Vec<&str> = own.iter().map(|&state| states[state].name.as_str()).collect();
            (!names.is_empty()).then(|| names.join(", "))
        };
        let narrow = self.model.tracks().iter().enumerate().filter_map(|(index, track)| {
            let names = listed(collapsed.iter().filter(|own| own.1 == index).map(|own| own.0).collect())?;
            let cause = if track.columns.len() > 1 { "one value, or columns that follow from each other" } else { "one value" };
            Some(format!("the spread of '{}' was kept from reaching zero in {names}, where it has {cause}; unless that is real, try fewer states or another family", track.name))
        });
        let is_rare = |&state: &usize| !states[state].is_silent() && positions[state] < 2.5;
        let rare = listed((0..positions.len()).filter(is_rare).collect());
        let rare = rare.map(|names| {
            format!("too few positions are in {names} to estimate anything from; try fewer states")
        });
        narrow.chain(rare).collect()
    }
}

pub(super) fn constant_track(column: &str) -> Error {
    Error::invalid(format_args!(
        "the track '{column}' has only one value, or none, so it cannot tell states apart; leave it out"
    ))
}
