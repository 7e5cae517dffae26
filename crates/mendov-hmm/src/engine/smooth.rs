//! Posterior probabilities from α and β: `γ[t][i] = α[t][i] β[t][i] / Σⱼ α[t][j] β[t][j]`.

use super::Engine;
use super::arithmetic::{LANES, Probability};
use super::fold::Fold;
use super::group::Loaded;
use super::worker::{Steps, grow, take, with_size};

/// `(function, value)`: the one function that may be other than zero on a state.
pub(crate) type Term = (usize, f64);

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
        let is_identity =
            functions == by_state.len() && (0..).zip(&by_state).all(|(i, &term)| term == (i, 1.0));
        let term = |fold: &Fold, index| {
            fold.state(index / fold.slots, index % fold.slots).map_or((0, 0.0), |state| by_state[state])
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
    fn terms(&self, loaded: &Loaded<'_>) -> Option<&[Term]> {
        match loaded.fold {
            Some(fold) => self.slots_agree.then(|| &self.by_row_and_slot[..fold.slots]),
            None => (!self.is_identity).then_some(&self.by_state),
        }
    }
}

/// Rows of values for each lane, position by position.
#[derive(Default)]
struct Staging {
    values: Vec<f64>,
    columns: usize,
    stride: usize,
}

impl Staging {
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
    staging: Staging,
    spare: Staging,
}

impl<A: Probability> Smoother<A> {
    pub fn new(a: A) -> Self {
        Self { a, segment: Vec::new(), staging: Staging::default(), spare: Staging::default() }
    }

    pub fn prepare(&mut self, loaded: &Loaded<'_>, projection: &Projection) {
        let columns = projection.terms(loaded).map_or(loaded.size, |_| projection.functions);
        self.staging.shape(A::LANES, loaded.steps, columns);
        grow(self.a, &mut self.segment, loaded.longest_segment * columns);
    }

    pub fn add(&mut self, loaded: &Loaded<'_>, steps: Steps<'_, A::Value>, projection: &Projection) {
        let (a, size, Staging { values, columns, stride }) = (self.a, loaded.size, &mut self.staging);
        let (columns, count) = (*columns, steps.segment.steps * *columns);
        let segment = &mut self.segment[..count];
        a.run(
            #[inline(always)]
            || {
                let scale = steps.normaliser(a, size);
                match projection.terms(loaded) {
                    None => {
                        for ((value, &alpha), &beta) in segment.iter_mut().zip(steps.alpha).zip(steps.beta) {
                            *value = a.times(a.times(alpha, scale), beta);
                        }
                    }
                    Some(terms) => {
                        segment.fill(a.zero());
                        for (i, &(column, factor)) in terms.iter().enumerate() {
                            if factor > 0.0 {
                                let factor = a.times(a.constant(factor), scale);
                                for step in 0..steps.segment.steps {
                                    let value = &mut segment[step * columns + column];
                                    *value = a.add_product(
                                        *value,
                                        a.times(steps.alpha[step * size + i], factor),
                                        steps.beta[step * size + i],
                                    );
                                }
                            }
                        }
                    }
                }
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

    pub fn prepare_for_beta(&mut self, loaded: &Loaded<'_>, states: usize) {
        self.staging.shape(A::LANES, loaded.steps, states);
    }

    pub fn add_beta(&mut self, engine: &Engine<'_>, loaded: &Loaded<'_>, steps: Steps<'_, A::Value>) {
        let Staging { values, columns, stride } = &mut self.staging;
        for (position, row) in (steps.segment.start..).zip(steps.beta.chunks_exact(loaded.size)) {
            for lane in (0..loaded.lane_steps.len()).filter(|&lane| position < loaded.lane_steps[lane]) {
                take(
                    self.a,
                    engine,
                    loaded,
                    row,
                    lane,
                    position,
                    &mut values[lane * *stride + position * *columns..][..*columns],
                );
            }
        }
    }

    /// Turns posteriors of slots into the functions, where the lanes could not.
    pub fn unfold(&mut self, loaded: &Loaded<'_>, projection: &Projection) {
        let Some(fold) = loaded.fold.filter(|_| !projection.slots_agree) else { return };
        let (from, to) = (&self.staging, &mut self.spare);
        to.shape(A::LANES, loaded.steps, projection.functions);
        for (lane, &steps) in loaded.lane_steps.iter().enumerate() {
            let out = &mut to.values[lane * to.stride..][..steps * to.columns];
            out.fill(0.0);
            with_size::<2>(
                fold.slots,
                #[inline(always)]
                |slots| {
                    let positions = out
                        .chunks_exact_mut(to.columns)
                        .zip(from.values[lane * from.stride..].chunks_exact(slots));
                    for ((out, posteriors), &row) in positions.zip(loaded.rows(lane)) {
                        for (p, &(function, factor)) in posteriors
                            .iter()
                            .zip(&projection.by_row_and_slot[row as usize * slots..][..slots])
                        {
                            out[function] += factor * p;
                        }
                    }
                },
            );
        }
        std::mem::swap(&mut self.staging, &mut self.spare);
    }

    pub fn lane(&mut self, lane: usize, steps: usize) -> &mut [f64] {
        &mut self.staging.values[lane * self.staging.stride..][..(steps + 1) * self.staging.columns]
    }
}
