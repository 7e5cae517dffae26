//! Posterior probabilities from α and β: `γ[t][i] = α[t][i] β[t][i] / Σⱼ α[t][j] β[t][j]`.

use super::arithmetic::{LANES, Probability};
use super::fold::Fold;
use super::group::Loaded;
use super::worker::{Steps, grow};

/// `(index, factor)` pairs of a weighted sum.
type Terms = Vec<(usize, f64)>;

/// Functions of the state, whose posterior means are wanted.
pub(crate) struct Projection {
    pub functions: usize,
    /// For each state, the functions that are not zero on it.
    pub by_state: Vec<Terms>,
    /// For each function, the states; none if function `i` just marks state `i`.
    over_states: Option<Vec<Terms>>,
    /// For each function, the slots; none if a slot's values depend on the letter.
    over_slots: Option<Vec<Terms>>,
}

impl Projection {
    pub fn new(functions: usize, by_state: Vec<Terms>, fold: Option<&Fold>) -> Self {
        let transpose = |columns: &[&Terms]| {
            let mut sums = vec![Vec::new(); functions];
            (0..)
                .zip(columns)
                .for_each(|(i, terms)| terms.iter().for_each(|&(f, factor)| sums[f].push((i, factor))));
            sums
        };
        let identity =
            functions == by_state.len() && (0..).zip(&by_state).all(|(i, terms)| terms[..] == [(i, 1.0)]);
        let over_states = (!identity).then(|| transpose(&by_state.iter().collect::<Vec<_>>()));
        let none = Vec::new();
        let over_slots = fold.and_then(|fold| {
            let of_slot = |slot| {
                let mut all =
                    (0..fold.rows).filter_map(|row| fold.state(row, slot)).map(|state| &by_state[state]);
                let first = all.next().unwrap_or(&none);
                all.all(|terms| terms == first).then_some(first)
            };
            (0..fold.slots).map(of_slot).collect::<Option<Vec<_>>>().map(|columns| transpose(&columns))
        });
        Self { functions, by_state, over_states, over_slots }
    }

    fn sums(&self, loaded: &Loaded<'_>) -> Option<&[Terms]> {
        if loaded.fold.is_some() { self.over_slots.as_deref() } else { self.over_states.as_deref() }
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
        let columns = projection.sums(loaded).map_or(loaded.size, <[_]>::len);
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
                match projection.sums(loaded) {
                    None => {
                        for ((value, &alpha), &beta) in segment.iter_mut().zip(steps.alpha).zip(steps.beta) {
                            *value = a.times(a.times(alpha, scale), beta);
                        }
                    }
                    Some(sums) => {
                        segment.fill(a.zero());
                        for (column, terms) in sums.iter().enumerate() {
                            for &(i, factor) in terms {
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

    /// Turns posteriors of slots into the functions, where the lanes could not.
    pub fn unfold(&mut self, loaded: &Loaded<'_>, projection: &Projection) {
        let Some(fold) = loaded.fold.filter(|_| projection.over_slots.is_none()) else { return };
        let (from, to) = (&self.staging, &mut self.spare);
        to.shape(A::LANES, loaded.steps, projection.functions);
        let terms = |index: usize| {
            fold.state(index / fold.slots, index % fold.slots)
                .map_or(&[][..], |state| &projection.by_state[state])
        };
        let terms: Vec<&[(usize, f64)]> = (0..fold.rows * fold.slots).map(terms).collect();
        for (lane, &steps) in loaded.lane_steps.iter().enumerate() {
            let out = &mut to.values[lane * to.stride..][..steps * to.columns];
            out.fill(0.0);
            let positions = out
                .chunks_exact_mut(to.columns)
                .zip(from.values[lane * from.stride..].chunks_exact(fold.slots));
            for ((out, slots), &row) in positions.zip(loaded.rows(lane)) {
                for (p, terms) in slots.iter().zip(&terms[row as usize * fold.slots..]) {
                    terms.iter().for_each(|&(function, factor)| out[function] += factor * p);
                }
            }
        }
        std::mem::swap(&mut self.staging, &mut self.spare);
    }

    pub fn lane(&mut self, lane: usize, steps: usize) -> &mut [f64] {
        &mut self.staging.values[lane * self.staging.stride..][..(steps + 1) * self.staging.columns]
    }
}
