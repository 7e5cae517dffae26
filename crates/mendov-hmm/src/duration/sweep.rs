//! The backward algorithm for states with a minimum duration D, at a cost that does not grow with D.
//!
//! ```text
//!              t         t+D-1
//! visit[t][j]  |e e e e e e e|β      a visit to j begins at t
//! stay[t][j]   |e|β                  j has served its minimum, and goes on
//!
//! visit[t][j] = e[t][j] ⋯ e[t+D-1][j] β[t+D-1][j]
//! stay[t][j]  = e[t][j] β[t][j]
//! β[t-1][i]   = a[i][i] stay[t][i] ⊕ ⨁ a[i][j] visit[t][j], over j ≠ i
//! P(x)        = ⨁ start[j] visit[0][j]
//! ```
//!
//! β waits in a ring for D − 1 steps. It goes in divided by the running product of the state's
//! emissions and comes out multiplied by it, which leaves the product over the window.
//!
//! States differ by far more than an `f64` holds. So each number counts in a *unit* of unbounded
//! range, and each transition is scaled from its target's unit to its source's. Units change only
//! when a number leaves [`RANGE`], and the steps between are plain arithmetic.

use std::array;
use std::f64::consts::LN_2;
use std::ops::Range;

use mendov_prob::Extended;
use mendov_runtime::fearless_simd::{f64x4, prelude::*};
use mendov_runtime::{Isa, check_interrupt, dispatch};

use super::delay::{Ring, Units};
use super::trellis::{LANES, Lanes, Trellis};
use super::{Semiring, Weights};
use crate::engine::compact;
use crate::graph::Edge;

/// Holds each running product, and each β that is not zero. A visit then lies within 1e±150.
const RANGE: Range<f64> = 1e-50..1e50;
/// A smaller scaled transition adds under 1e-100 of any β in range. A larger one, cut to this,
/// still takes β out of range, and makes no NaN of a zero.
const SCALED: Range<f64> = 1e-300..1e250;

/// The numbers of four states. Lanes beyond the last state keep a β of one.
struct Band {
    beta: Lanes,
    /// Of the emissions so far, leaving out zeros.
    product: Lanes,
    rings: [Ring; LANES],
    /// The next position at which a ring changes its unit.
    next_change: Option<usize>,
}

/// A sweep from the end of a sequence.
pub(super) struct Sweep<'a> {
    trellis: &'a Trellis<'a>,
    sequence: usize,
    /// This position and all later ones are done.
    pub position: usize,
    /// The powers of two that all weights have been multiplied by.
    doublings: u64,
    bands: Vec<Band>,
    units: Vec<Units>,
    visits: Vec<Lanes>,
    /// For each link, its transitions from unit to unit, and those times what they lead to.
    scaled: Vec<Lanes>,
    terms: Vec<Lanes>,
}

impl<'a> Sweep<'a> {
    /// Goes back to position `first`. Unless `records` is empty, it gets those of each position
    /// from `first` on, for the step into that position.
    pub fn run<S: Semiring>(&mut self, first: usize, records: &mut [[S::Record; LANES]]) {
        let (width, mut weights) = (S::width(self.trellis), Weights::default());
        while self.position > first {
            check_interrupt();
            let positions = self.position.saturating_sub(Weights::CHUNK).max(first)..self.position;
            let rows = weights.read(self.trellis.data, self.sequence, positions.clone()).rev();
            let doublings = steadying_doublings(rows.clone());
            self.doublings += u64::from(doublings) * positions.len() as u64;
            let gain = f64::from(1 << doublings);
            dispatch!(Isa::current(), simd => for emissions in rows {
                self.position -= 1;
                let place = (self.position - first) * width;
                self.emit(simd, emissions, gain);
                self.step::<S, _>(simd, records.get_mut(place..place + width));
            });
        }
    }

    /// Finds the visits, and turns each β into a stay.
    #[inline(always)]
    fn emit<V: Simd>(&mut self, simd: V, emissions: &[f64], gain: f64) {
        let load = |lanes: Lanes| f64x4::simd_from(simd, lanes);
        for (index, own) in emissions.chunks(LANES).enumerate() {
            let padded = || array::from_fn(|lane| own.get(lane).copied().unwrap_or(gain.recip()));
            let own = load(own.try_into().unwrap_or_else(|_| padded()));
            let (band, mut emission) = (&self.bands[index], own * gain);
            if is_out_of_range(load(band.product) * emission) || band.next_change == Some(self.position) {
                emission = load(self.change_units(index, own.into(), gain));
            }
            let band = &mut self.bands[index];
            let (beta, product) = (load(band.beta), load(band.product));
            let mut delayed = Lanes::from(beta * (load([1.0; LANES]) / product));
            for (value, ring) in delayed.iter_mut().zip(&mut band.rings) {
                *value = ring.exchange(*value);
            }
            (band.beta, band.product) = ((beta * emission).into(), (product * emission).into());
            self.visits[index] = (load(delayed) * (product * emission)).into();
        }
    }

    /// From visits and stays to the β before them.
    #[inline(always)]
    fn step<S: Semiring, V: Simd>(&mut self, simd: V, mut records: Option<&mut [[S::Record; LANES]]>) {
        let load = |lanes: Lanes| f64x4::simd_from(simd, lanes);
        for (index, links) in self.trellis.bands.iter().enumerate() {
            let (scaled, targets) = (&self.scaled[links.clone()], &self.trellis.targets[links.clone()]);
            let (terms, visits) = (&mut self.terms[links.clone()], self.visits.as_flattened());
            let mut total = f64x4::splat(simd, 0.0);
            for link in 1..scaled.len() {
                let term = load(scaled[link]) * visits[targets[link]];
                (terms[link], total) = (term.into(), S::join_lanes(total, term));
            }
            let staying = load(scaled[0]) * load(self.bands[index].beta);
            (terms[0], total) = (staying.into(), S::join_lanes(total, staying));
            if is_out_of_range(total) {
                total = load(self.step_exactly::<S>(index, total.into()));
            } else {
                self.bands[index].beta = total.into();
            }
            if let Some(records) = &mut records {
                S::record(records, index, links.clone(), &self.terms[links.clone()], total);
            }
        }
    }

    /// Takes the step again in unbounded range where a band's `totals` are out of range. That
    /// gives β a new unit. Returns the totals of the terms as they then are.
    #[cold]
    fn step_exactly<S: Semiring>(&mut self, band: usize, mut totals: Lanes) -> Lanes {
        let Trellis { graph, places, .. } = self.trellis;
        for (lane, total) in totals.iter_mut().enumerate() {
            let state = band * LANES + lane;
            if RANGE.contains(total) {
                self.bands[band].beta[lane] = *total;
                continue;
            }
            // Known labels rule out most edges at most positions.
            let is_open = |edge: &&Edge| edge.to == state || !self.units[edge.to].visit.is_zero();
            let terms =
                graph.edges[graph.leaving(state)].iter().filter(is_open).map(|edge| self.exact_term(edge));
            let beta = terms.fold(Extended::ZERO, S::join);
            if beta.is_zero() {
                (self.bands[band].beta[lane], *total) = (0.0, 1.0);
                continue;
            }
            let scale = beta.recip();
            for edge in graph.leaving(state) {
                self.terms.as_flattened_mut()[places[edge]] =
                    (self.exact_term(&graph.edges[edge]) * scale).to_f64();
            }
            *total = (beta * scale).to_f64();
            self.set_beta(state, beta, self.position);
        }
        totals
    }

    /// Makes the changes of unit that a band needs before its `emissions`. Returns those times the
    /// `gain`, with one for each that has gone into the units.
    #[cold]
    fn change_units(&mut self, band: usize, emissions: Lanes, gain: f64) -> Lanes {
        let mut applied = [1.0; LANES];
        for (state, emission) in (band * LANES..self.units.len()).zip(emissions) {
            let (lane, units) = (state % LANES, &mut self.units[state]);
            let Band { beta, product, .. } = &mut self.bands[band];
            let mut has_changed = false;
            if RANGE.contains(&(product[lane] * emission * gain)) {
                applied[lane] = emission * gain;
            } else if emission == 0.0 {
                beta[lane] = 0.0;
                units.forget_ring(self.position);
            } else {
                let factor = compact::expand(emission) * Extended::new(gain);
                let stay = units.beta * Extended::new(beta[lane]) * factor;
                units.multiply_product(Extended::new(product[lane]) * factor);
                (product[lane], has_changed) = (1.0, true);
                self.set_beta(state, stay, self.position + 1);
            }
            if self.units[state].change_ring(self.position) || has_changed {
                self.scale(self.trellis.entering[state].iter().copied());
            }
        }
        self.bands[band].next_change =
            self.units[band * LANES..].iter().take(LANES).filter_map(Units::next_change).max();
        applied
    }

    /// Gives β a value, and a unit to suit it, for the steps before `position`.
    fn set_beta(&mut self, state: usize, beta: Extended, position: usize) {
        let (band, units) = (&mut self.bands[state / LANES], &mut self.units[state]);
        let (value, unit) = if beta.is_zero() { (0.0, units.beta) } else { (1.0, beta) };
        units.set_beta(unit, position);
        band.beta[state % LANES] = value;
        band.next_change = band.next_change.max(units.next_change());
        self.scale(self.trellis.graph.leaving(state));
    }

    fn scale(&mut self, edges: impl Iterator<Item = usize>) {
        let Trellis { graph, places, .. } = self.trellis;
        for edge in edges {
            let Edge { from, to, weight } = graph.edges[edge];
            let scaled =
                if from == to { weight } else { weight * self.units[to].visit * self.units[from].per_beta };
            let scaled = scaled.to_f64();
            self.scaled.as_flattened_mut()[places[edge]] =
                if scaled < SCALED.start { 0.0 } else { scaled.min(SCALED.end) };
        }
    }

    #[inline]
    fn exact_term(&self, &Edge { from, to, weight }: &Edge) -> Extended {
        let stay = || Extended::new(self.bands[to / LANES].beta[to % LANES]) * self.units[to].beta;
        weight * if from == to { stay() } else { self.exact_visit(to) }
    }

    #[inline]
    fn exact_visit(&self, state: usize) -> Extended {
        Extended::new(self.visits.as_flattened()[state]) * self.units[state].visit
    }

    /// At position 0, the weight of starting in each state, up to a common factor.
    pub fn starts(&self) -> impl Iterator<Item = Extended> {
        self.trellis.graph.start.iter().enumerate().map(|(state, &start)| start * self.exact_visit(state))
    }

    /// The logarithm of the probability that a weight of [`Sweep::starts`] stands for.
    pub fn log_probability(&self, weight: Extended) -> f64 {
        weight.ln() - self.doublings as f64 * LN_2
            + crate::emissions::log_factor(self.trellis.data, self.sequence)
    }

    /// A copy that can go back as far as position `first`.
    pub fn checkpoint(&self, first: usize) -> Self {
        let copy = |band: &Band| Band {
            rings: band.rings.each_ref().map(|ring| ring.copy_for(self.position - first)),
            ..*band
        };
        Self {
            bands: self.bands.iter().map(copy).collect(),
            units: self.units.clone(),
            visits: self.visits.clone(),
            scaled: self.scaled.clone(),
            terms: self.terms.clone(),
            ..*self
        }
    }

    pub fn new(trellis: &'a Trellis<'a>, sequence: usize) -> Self {
        let (graph, length) = (trellis.graph, trellis.data.length(sequence));
        let mut durations = trellis.durations(sequence);
        let band = |_| {
            // A spare ring of one would make each step wait for its own division.
            let rings = array::from_fn(|_| Ring::new(durations.next().unwrap_or(8)));
            Band { beta: [1.0; LANES], product: [1.0; LANES], rings, next_change: None }
        };
        let mut sweep = Self {
            trellis,
            sequence,
            position: length,
            doublings: 0,
            bands: trellis.bands.iter().map(band).collect(),
            units: trellis
                .durations(sequence)
                .map(|duration| Units::new(duration, graph.may_cut_short))
                .collect(),
            visits: vec![[0.0; LANES]; trellis.bands.len()],
            scaled: vec![[0.0; LANES]; trellis.targets.len()],
            terms: vec![[0.0; LANES]; trellis.targets.len()],
        };
        // This is what keeps the spare lanes at one.
        let last = trellis.bands.len() - 1;
        sweep.scaled[trellis.bands[last].start][graph.states() - last * LANES..].fill(1.0);
        graph.end.iter().enumerate().for_each(|(state, &end)| sweep.set_beta(state, end, length));
        sweep
    }
}

#[inline(always)]
fn is_out_of_range<V: Simd>(values: f64x4<V>) -> bool {
    values.simd_lt(RANGE.start).any_true() || values.simd_ge(RANGE.end).any_true()
}

/// The doublings that bring a typical emission near one, so that units seldom have to change.
fn steadying_doublings<'a>(rows: impl Iterator<Item = &'a [f64]>) -> u32 {
    let weights = rows.take(16).flatten().filter(|&&weight| weight > 0.0);
    let (count, sum) = weights.fold((0.0, 0.0), |(count, sum), weight| (count + 1.0, sum + weight));
    (f64::log2(count / sum).round() as u32).min(30)
}
