//! Posterior probabilities from α and β: `γ[t][i] = α[t][i] β[t][i] / Σⱼ α[t][j] β[t][j]`.

use super::arithmetic::{LANES, Probability};
use super::fold::Fold;
use super::group::LoadedGroup;
use super::worker::{Steps, grow, take, with_size};
use super::{Engine, argmax};

/// The one function that may be other than zero on a state, and its value there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Term {
    pub function: usize,
    pub value: f64,
}

/// What a backward sweep stores for each position.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Output {
    /// The posterior mean of each function.
    Means,
    /// The index of the first function with the largest mean.
    Largest,
    /// β itself, in the form of [`compact`](super::compact).
    Backward,
}

/// Functions of the state, whose posterior means are wanted.
pub(crate) struct Projection {
    pub functions: usize,
    pub by_state: Vec<Term>,
    pub output: Output,
    /// Whether function `i` just marks state `i`.
    is_identity: bool,
    /// A term for each slot of each row of the fold.
    by_row_and_slot: Vec<Term>,
    /// Whether those are the same for every row.
    slots_agree: bool,
}

impl Projection {
    pub fn new(functions: usize, by_state: Vec<Term>, output: Output, fold: Option<&Fold>) -> Self {
        let is_indicator = |(state, term): (usize, &Term)| term.function == state && term.value == 1.0;
        let is_identity = functions == by_state.len() && by_state.iter().enumerate().all(is_indicator);
        let term = |fold: &Fold, index| {
            fold.state(index / fold.slots, index % fold.slots)
                .map_or(Term::default(), |state| by_state[state])
        };
        let by_row_and_slot: Vec<Term> =
            fold.iter().flat_map(|fold| (0..fold.rows * fold.slots).map(|index| term(fold, index))).collect();
        let slots_agree = fold.is_some_and(|fold| {
            by_row_and_slot.chunks(fold.slots).all(|row| *row == by_row_and_slot[..fold.slots])
        });
        Self { functions, by_state, output, is_identity, by_row_and_slot, slots_agree }
    }

    pub fn backward_only(states: usize) -> Self {
        Self::new(states, Vec::new(), Output::Backward, None)
    }

    /// The values for each position.
    pub fn width(&self) -> usize {
        if self.output == Output::Largest { 1 } else { self.functions }
    }

    /// Writes the `values` of one position from its posteriors. `means` is room to work in.
    #[inline]
    pub fn apply(&self, posteriors: impl Iterator<Item = f64>, means: &mut [f64], values: &mut [f64]) {
        let sums = if self.output == Output::Largest { &mut *means } else { &mut *values };
        sums.fill(0.0);
        posteriors.zip(&self.by_state).for_each(|(p, term)| sums[term.function] += term.value * p);
        if self.output == Output::Largest {
            values[0] = argmax(means.iter().copied()).unwrap_or(0) as f64;
        }
    }

    /// Whether the lanes report posteriors of slots, which [`Smoother::unfold`] must finish.
    fn needs_unfolding(&self, loaded: &LoadedGroup<'_>) -> bool {
        loaded.fold.is_some() && !self.slots_agree
    }

    /// A term for each value of a row, or none if the lanes should report the values themselves.
    fn terms(&self, loaded: &LoadedGroup<'_>) -> Option<&[Term]> {
        match loaded.fold {
            Some(fold) => self.slots_agree.then(|| &self.by_row_and_slot[..fold.slots]),
            None => (!self.is_identity).then_some(&self.by_state),
        }
    }
}

/// Rows of values for each lane, position by position.
#[derive(Default)]
struct LaneValues {
    values: Vec<f64>,
    columns: usize,
    stride: usize,
}

impl LaneValues {
    fn shape(&mut self, lanes: usize, steps: usize, columns: usize) {
        (self.columns, self.stride) = (columns, ((steps + 1) * columns + 1).next_multiple_of(16) + 8);
        if self.values.len() < lanes * self.stride {
            self.values = vec![0.0; lanes * self.stride];
        }
    }
}

pub(super) struct Smoother<A: Probability> {
    a: A,
    segment: Vec<A::Value>,
    output: LaneValues,
    spare: LaneValues,
}

impl<A: Probability> Smoother<A> {
    pub fn new(a: A) -> Self {
        Self { a, segment: Vec::new(), output: LaneValues::default(), spare: LaneValues::default() }
    }

    pub fn prepare(&mut self, loaded: &LoadedGroup<'_>, projection: &Projection) {
        let columns = if projection.needs_unfolding(loaded) { loaded.size } else { projection.width() };
        self.output.shape(loaded.banks * A::LANES, loaded.steps, columns);
        grow(self.a, &mut self.segment, loaded.longest_segment * projection.functions.max(loaded.size));
    }

    pub fn add(&mut self, loaded: &LoadedGroup<'_>, steps: Steps<'_, A::Value>, projection: &Projection) {
        let (a, LaneValues { values, columns, stride }) = (self.a, &mut self.output);
        let (terms, count) = (projection.terms(loaded), steps.segment.steps);
        let means = terms.map_or(loaded.size, |_| projection.functions);
        let picks_largest = projection.output == Output::Largest && !projection.needs_unfolding(loaded);
        let segment = &mut self.segment[..count * means];
        a.run(
            #[inline(always)]
            || {
                let scales = steps.normalisers(a, loaded.banks, loaded.size);
                for (bank, &scale) in scales[..loaded.banks].iter().enumerate() {
                    project(a, loaded, &steps, (bank, scale), terms, means, segment);
                    if picks_largest {
                        for step in 0..count {
                            segment[step] = a.argmax(&segment[step * means..][..means]);
                        }
                    }
                    let first = bank * LANES * *stride + steps.segment.start * *columns;
                    scatter(a, &segment[..count * *columns], &mut values[first..], *stride);
                }
            },
        );
    }

    pub fn prepare_for_beta(&mut self, loaded: &LoadedGroup<'_>, states: usize) {
        self.output.shape(loaded.banks * A::LANES, loaded.steps, states);
    }

    pub fn add_beta(&mut self, engine: &Engine<'_>, loaded: &LoadedGroup<'_>, steps: Steps<'_, A::Value>) {
        let LaneValues { values, columns, stride } = &mut self.output;
        for (position, row) in (steps.segment.start..).zip(steps.beta.chunks_exact(loaded.values())) {
            for lane in (0..loaded.lane_steps.len()).filter(|&lane| position < loaded.lane_steps[lane]) {
                let vector = &mut values[lane * *stride + position * *columns..][..*columns];
                take(self.a, engine, loaded, row, lane, position, vector);
            }
        }
    }

    /// Turns posteriors of slots into the functions, where the lanes could not.
    pub fn unfold(&mut self, loaded: &LoadedGroup<'_>, projection: &Projection) {
        let Some(fold) = loaded.fold.filter(|_| !projection.slots_agree) else { return };
        let (from, to) = (&self.output, &mut self.spare);
        to.shape(loaded.banks * A::LANES, loaded.steps, projection.functions);
        for (lane, &steps) in loaded.lane_steps.iter().enumerate() {
            let out = &mut to.values[lane * to.stride..][..steps * to.columns];
            out.fill(0.0);
            with_size::<2>(
                fold.slots,
                #[inline(always)]
                |slots| {
                    let posteriors = from.values[lane * from.stride..].chunks_exact(slots);
                    let positions = out.chunks_exact_mut(to.columns).zip(posteriors);
                    for ((out, posteriors), &row) in positions.zip(loaded.rows(lane)) {
                        let terms = &projection.by_row_and_slot[row as usize * slots..][..slots];
                        for (p, term) in posteriors.iter().zip(terms) {
                            out[term.function] += term.value * p;
                        }
                    }
                },
            );
            if projection.output == Output::Largest {
                for step in 0..steps {
                    let means = &out[step * to.columns..][..to.columns];
                    out[step] = argmax(means.iter().copied()).unwrap_or(0) as f64;
                }
            }
        }
        to.columns = projection.width();
        std::mem::swap(&mut self.output, &mut self.spare);
    }

    pub fn lane(&mut self, lane: usize, steps: usize) -> &mut [f64] {
        &mut self.output.values[lane * self.output.stride..][..(steps + 1) * self.output.columns]
    }
}

/// Writes a bank's `columns` posterior means for each step, or without `terms` its posteriors.
#[inline(always)]
fn project<A: Probability>(
    a: A,
    loaded: &LoadedGroup<'_>,
    steps: &Steps<'_, A::Value>,
    (bank, scale): (usize, A::Value),
    terms: Option<&[Term]>,
    columns: usize,
    means: &mut [A::Value],
) {
    let (size, stride) = (loaded.size, loaded.values());
    let (alpha, beta) = (&steps.alpha[bank * size..], &steps.beta[bank * size..]);
    let Some(terms) = terms else {
        for step in 0..steps.segment.steps {
            let (alpha, beta) = (&alpha[step * stride..][..size], &beta[step * stride..][..size]);
            for (i, mean) in means[step * size..][..size].iter_mut().enumerate() {
                *mean = a.times(a.times(alpha[i], scale), beta[i]);
            }
        }
        return;
    };
    means.fill(a.zero());
    for (i, &Term { function, value }) in terms.iter().enumerate() {
        if value > 0.0 {
            let factor = a.times(a.constant(value), scale);
            for step in 0..steps.segment.steps {
                let (mean, index) = (&mut means[step * columns + function], step * stride + i);
                *mean = a.add_product(*mean, a.times(alpha[index], factor), beta[index]);
            }
        }
    }
}

/// Writes each lane of `values` as a row of `lanes`; the rows start `stride` apart.
#[inline(always)]
fn scatter<A: Probability>(a: A, values: &[A::Value], lanes: &mut [f64], stride: usize) {
    let (mut rows, mut rest): ([&mut [f64]; LANES], _) = (Default::default(), lanes);
    for row in &mut rows[..A::LANES] {
        let own;
        (own, rest) = rest.split_at_mut(stride.min(rest.len()));
        *row = &mut own[..values.len()];
    }
    let (pairs, odd) = values.as_chunks::<2>();
    for (index, &pair) in pairs.iter().enumerate() {
        a.scatter(
            pair,
            #[inline(always)]
            |lane, pair| rows[lane].as_chunks_mut::<2>().0[index] = pair,
        );
    }
    if let [last] = *odd {
        a.scatter(
            [last; 2],
            #[inline(always)]
            |lane, pair| rows[lane][values.len() - 1] = pair[0],
        );
    }
}
