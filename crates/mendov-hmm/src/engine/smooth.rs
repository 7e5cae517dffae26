//! Posterior probabilities from α and β: `γ[t][i] = α[t][i] β[t][i] / Σⱼ α[t][j] β[t][j]`.

use super::Engine;
use super::arithmetic::{LANES, Probability};
use super::fold::Fold;
use super::group::LoadedGroup;
use super::worker::{Steps, grow, take, with_size};

/// The one function that may be other than zero on a state, and its value there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Term {
    pub function: usize,
    pub value: f64,
}

/// Functions of the state, whose posterior means are wanted.
pub(crate) struct Projection {
    pub functions: usize,
    pub by_state: Vec<Term>,
    /// Whether β itself is wanted, in the form of [`compact`](super::compact).
    pub is_backward_only: bool,
    /// Whether function `i` just marks state `i`.
    is_identity: bool,
    /// A term for each slot of each row of the fold.
    by_row_and_slot: Vec<Term>,
    /// Whether those are the same for every row.
    slots_agree: bool,
}

impl Projection {
    pub fn new(functions: usize, by_state: Vec<Term>, fold: Option<&Fold>) -> Self {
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
        Self { functions, by_state, is_backward_only: false, is_identity, by_row_and_slot, slots_agree }
    }

    pub fn backward_only(states: usize) -> Self {
        Self { is_backward_only: true, ..Self::new(states, Vec::new(), None) }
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
        let columns = projection.terms(loaded).map_or(loaded.size, |_| projection.functions);
        self.output.shape(A::LANES, loaded.steps, columns);
        grow(self.a, &mut self.segment, loaded.longest_segment * columns);
    }

    pub fn add(&mut self, loaded: &LoadedGroup<'_>, steps: Steps<'_, A::Value>, projection: &Projection) {
        let (a, size, LaneValues { values, columns, stride }) = (self.a, loaded.size, &mut self.output);
        let (columns, count) = (*columns, steps.segment.steps * *columns);
        let segment = &mut self.segment[..count];
        a.run(
            #[inline(always)]
            || {
                project(a, &steps, projection.terms(loaded), size, columns, segment);
                let mut lanes: [&mut [f64]; LANES] = Default::default();
                for (lane, values) in lanes.iter_mut().zip(values.chunks_exact_mut(*stride)) {
                    *lane = &mut values[steps.segment.start * columns..][..count];
                }
                let (pairs, odd) = segment.as_chunks::<2>();
                for (index, &pair) in pairs.iter().enumerate() {
                    a.scatter(
                        pair,
                        #[inline(always)]
                        |lane, pair| lanes[lane].as_chunks_mut::<2>().0[index] = pair,
                    );
                }
                if let [last] = *odd {
                    a.scatter(
                        [last; 2],
                        #[inline(always)]
                        |lane, pair| lanes[lane][count - 1] = pair[0],
                    );
                }
            },
        );
    }

    pub fn prepare_for_beta(&mut self, loaded: &LoadedGroup<'_>, states: usize) {
        self.output.shape(A::LANES, loaded.steps, states);
    }

    pub fn add_beta(&mut self, engine: &Engine<'_>, loaded: &LoadedGroup<'_>, steps: Steps<'_, A::Value>) {
        let LaneValues { values, columns, stride } = &mut self.output;
        for (position, row) in (steps.segment.start..).zip(steps.beta.chunks_exact(loaded.size)) {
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
        to.shape(A::LANES, loaded.steps, projection.functions);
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
        }
        std::mem::swap(&mut self.output, &mut self.spare);
    }

    pub fn lane(&mut self, lane: usize, steps: usize) -> &mut [f64] {
        &mut self.output.values[lane * self.output.stride..][..(steps + 1) * self.output.columns]
    }
}

/// Writes `columns` posterior means for each step, or without `terms` the `size` posteriors.
#[inline(always)]
fn project<A: Probability>(
    a: A,
    steps: &Steps<'_, A::Value>,
    terms: Option<&[Term]>,
    size: usize,
    columns: usize,
    means: &mut [A::Value],
) {
    let scale = steps.normaliser(a, size);
    let Some(terms) = terms else {
        for ((mean, &alpha), &beta) in means.iter_mut().zip(steps.alpha).zip(steps.beta) {
            *mean = a.times(a.times(alpha, scale), beta);
        }
        return;
    };
    means.fill(a.zero());
    for (i, &Term { function, value }) in terms.iter().enumerate() {
        if value > 0.0 {
            let factor = a.times(a.constant(value), scale);
            for step in 0..steps.segment.steps {
                let (mean, index) = (&mut means[step * columns + function], step * size + i);
                *mean = a.add_product(*mean, a.times(steps.alpha[index], factor), steps.beta[index]);
            }
        }
    }
}
