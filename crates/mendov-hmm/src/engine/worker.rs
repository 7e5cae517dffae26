//! One thread's buffers, and the sweeps over a group of tiles.

use super::Engine;
use super::arithmetic::{Arithmetic, LANES, LaneSet, Probability};
use super::group::{Group, LoadedGroup, Segment};
use super::matrix::Layout;
use super::recurrence::{self, Lookup, Transitions};

/// Calls an `#[inline(always)]` closure with `size`, as a constant if it is in `2..=HIGH`.
#[inline(always)]
pub(super) fn with_size<const HIGH: usize>(size: usize, mut body: impl FnMut(usize)) {
    match size {
        2 => body(2),
        3 if HIGH >= 3 => body(3),
        4 if HIGH >= 4 => body(4),
        _ => body(size),
    }
}

/// [`with_size`] inside [`Arithmetic::run`].
#[inline(always)]
pub(super) fn run_sized<A: Arithmetic, const HIGH: usize>(a: A, size: usize, body: impl FnMut(usize)) {
    a.run(
        #[inline(always)]
        || with_size::<HIGH>(size, body),
    );
}

/// A model's weights in the form of one arithmetic.
pub(super) struct Program<W> {
    pub forward: Layout<W>,
    /// The transposed matrix; max-plus has no backward sweep.
    pub backward: Option<Layout<W>>,
    /// The table of [`Fold::table`](super::fold::Fold::table), if there is a fold.
    pub folded: Vec<f64>,
    /// The most steps between two rescalings.
    pub interval: usize,
}

/// The forward sweep, with the arithmetic hidden.
pub(crate) trait Forward {
    /// Carries each lane's vector from the start of its tile to the end. With `keep`, the rows in
    /// between stay for a call that smooths, counts or traces back.
    fn forward(&mut self, group: &mut Group, keep: bool);
}

/// What a backward sweep has at hand for the steps of one segment.
pub(super) struct Steps<'a, V> {
    pub segment: Segment,
    /// Rows for the positions that the steps leave.
    pub alpha: &'a [V],
    pub beta: &'a [V],
    /// As [`recurrence::run`] leaves them.
    pub weights: &'a mut [V],
    /// Row for the position after the last step.
    pub beta_after: &'a [V],
}

impl<V: Copy> Steps<'_, V> {
    /// What turns α × β into a probability. No rescaling falls inside a segment, so one row tells.
    #[inline(always)]
    pub fn normaliser<A: Probability<Value = V>>(&self, a: A, size: usize) -> V {
        let mut sum = a.zero();
        for (&alpha, &beta) in self.alpha[..size].iter().zip(self.beta) {
            sum = a.add_product(sum, alpha, beta);
        }
        a.reciprocal(sum)
    }
}

pub(super) type Visit<'a, V> = dyn FnMut(&LoadedGroup<'_>, Steps<'_, V>) + 'a;

pub(super) struct Worker<'a, A: Arithmetic> {
    pub a: A,
    pub engine: &'a Engine<'a>,
    program: &'a Program<A::Weight>,
    /// Emission weights, each row padded to pairs, and a last row of ones.
    table: &'a [f64],
    pub loaded: LoadedGroup<'a>,
    /// Every forward row of the group, if they were kept.
    pub alpha: Vec<A::Value>,
    /// Two halves that take turns, for rows that are not kept.
    scratch: Vec<A::Value>,
    weights: Vec<A::Value>,
    has_origins: bool,
}

impl<'a, A: Arithmetic> Worker<'a, A> {
    pub fn new(
        a: A,
        engine: &'a Engine<'a>,
        program: &'a Program<A::Weight>,
        table: &'a [f64],
        has_origins: bool,
    ) -> Self {
        let (alpha, scratch, weights) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            a,
            engine,
            program,
            table,
            loaded: LoadedGroup::default(),
            alpha,
            scratch,
            weights,
            has_origins,
        }
    }

    pub fn load(&mut self, group: &Group) {
        mendov_runtime::check_interrupt();
        self.loaded.load(self.engine, &group.tiles, A::LANES, self.program.interval);
        let LoadedGroup { size, width, longest_segment, .. } = self.loaded;
        grow(self.a, &mut self.weights, longest_segment * width);
        grow(self.a, &mut self.scratch, 2 * longest_segment * size);
    }

    fn table(&self) -> &'a [f64] {
        if self.loaded.fold.is_some() { &self.program.folded } else { self.table }
    }

    fn transitions(loaded: &LoadedGroup<'_>, layout: &'a Layout<A::Weight>) -> Transitions<'a, A::Weight> {
        loaded.fold.map_or(Transitions::Shared(layout), |fold| Transitions::Folded { slots: fold.slots })
    }

    /// Carries each lane's vector from the end of its tile to the start, showing `visit` each
    /// segment. The group must be loaded; lanes lost already are left out.
    pub fn backward(&mut self, group: &mut Group, visit: &mut Visit<'_, A::Value>) {
        let (a, size) = (self.a, self.loaded.size);
        let layout = self.program.backward.as_ref().expect("sum-product has a backward matrix");
        let half = self.loaded.longest_segment * size;
        let mut at = 0;
        self.scratch[..size].fill(a.zero());
        for index in (0..=self.loaded.segments.len()).rev() {
            let segment = index.checked_sub(1).map(|index| self.loaded.segments[index]);
            let position = segment.map_or(0, |segment| segment.start + segment.steps);
            let row = &mut self.scratch[at..at + size];
            if segment.is_none_or(|segment| segment.rescale) {
                for lane in self.loaded.ending_at(position).filter(|&lane| !group.is_lost(lane)) {
                    put(a, &self.loaded, row, lane, position, group.vector(lane));
                }
                group.lost |= rescale(a, row, &mut group.log_scales) & self.loaded.reaching(position);
            }
            let Some(segment) = segment.filter(|_| !group.all_lost()) else { break };
            let lookup = Lookup { table: self.table(), keys: self.loaded.keys(segment) };
            let to = if at < half { half } else { 0 };
            let [known, rows] = self
                .scratch
                .get_disjoint_mut([at..at + size, to..to + segment.steps * size])
                .expect("two halves");
            let weights = &mut self.weights[..segment.steps * self.loaded.width];
            let transitions = Self::transitions(&self.loaded, layout);
            recurrence::run::<A, true>(a, &transitions, lookup, known, rows, weights);
            let alpha = self.alpha.get(segment.start * size..position * size).unwrap_or_default();
            visit(&self.loaded, Steps { segment, alpha, beta: rows, weights, beta_after: known });
            at = to;
        }
        for lane in 0..group.tiles.len() {
            take(a, self.engine, &self.loaded, &self.scratch[at..at + size], lane, 0, group.vector_mut(lane));
        }
    }

    /// Hands `group` the results of the lanes whose tiles end at `position`.
    fn finish_lanes(&self, group: &mut Group, row: &[A::Value], position: usize, logs: &[f64; LANES]) {
        let (a, states) = (self.a, self.engine.graph.states());
        for lane in self.loaded.ending_at(position) {
            let log_scale = take(a, self.engine, &self.loaded, row, lane, position, group.vector_mut(lane));
            group.log_scales[lane] = logs[lane] + log_scale;
            if self.has_origins {
                origins(a, &self.loaded, row, lane, &mut group.origins[lane * states..][..states]);
            }
        }
    }
}

impl<A: Arithmetic> Forward for Worker<'_, A> {
    fn forward(&mut self, group: &mut Group, keep: bool) {
        self.load(group);
        let (a, size, states) = (self.a, self.loaded.size, self.engine.graph.states());
        let half = self.loaded.longest_segment * size;
        if keep {
            grow(a, &mut self.alpha, (self.loaded.steps + 1) * size);
        }
        let mut values = std::mem::take(if keep { &mut self.alpha } else { &mut self.scratch });
        let (mut at, mut position, mut rescales) = (0, 0, true);
        let mut logs = [0.0; LANES];
        group.lost = 0;
        group.origins.resize(if self.has_origins { LANES * states } else { 0 }, 0);
        values[..size].fill(a.zero());
        for lane in 0..group.tiles.len() {
            put(a, &self.loaded, &mut values[..size], lane, 0, group.vector(lane));
        }
        for index in 0.. {
            let row = &mut values[at..at + size];
            if rescales {
                group.lost |= rescale(a, row, &mut logs) & self.loaded.reaching(position);
                self.finish_lanes(group, row, position, &logs);
            }
            let Some(&segment) = self.loaded.segments.get(index).filter(|_| !group.all_lost()) else { break };
            let lookup = Lookup { table: self.table(), keys: self.loaded.keys(segment) };
            let other_half = if at < half { half } else { 0 };
            let to = if keep { at + size } else { other_half };
            let [known, rows] =
                values.get_disjoint_mut([at..at + size, to..to + segment.steps * size]).expect("two halves");
            let transitions = Self::transitions(&self.loaded, &self.program.forward);
            recurrence::run::<A, false>(a, &transitions, lookup, known, rows, &mut self.weights);
            at = to + (segment.steps - 1) * size;
            (position, rescales) = (position + segment.steps, segment.rescale);
        }
        *(if keep { &mut self.alpha } else { &mut self.scratch }) = values;
    }
}

pub(super) fn grow<A: Arithmetic>(a: A, values: &mut Vec<A::Value>, length: usize) {
    if values.len() < length {
        // Exactly, and without copying: these buffers are most of a thread's memory.
        *values = Vec::new();
        *values = vec![a.zero(); length];
    }
}

fn rescale<A: Arithmetic>(a: A, row: &mut [A::Value], logs: &mut [f64; LANES]) -> LaneSet {
    a.run(
        #[inline(always)]
        || a.rescale(row, logs),
    )
}

fn put<A: Arithmetic>(
    a: A,
    loaded: &LoadedGroup<'_>,
    row: &mut [A::Value],
    lane: usize,
    position: usize,
    vector: &[f64],
) {
    let mut put = |(slot, state): (usize, usize)| a.put(&mut row[slot], lane, vector[state], slot);
    match loaded.fold {
        Some(fold) => fold.places(loaded.rows(lane)[position] as usize).for_each(put),
        None => (0..vector.len()).for_each(|state| put((state, state))),
    }
}

pub(super) fn take<A: Arithmetic>(
    a: A,
    engine: &Engine<'_>,
    loaded: &LoadedGroup<'_>,
    row: &[A::Value],
    lane: usize,
    position: usize,
    vector: &mut [f64],
) -> f64 {
    let key = loaded.rows(lane)[position] as usize;
    match engine.fold.as_ref().filter(|fold| key < fold.rows) {
        // An unfolded β also covers states that cannot emit the letter. Dropping them makes the
        // vector the same whether or not the group could be folded.
        Some(fold) => {
            let folded = loaded.fold.is_some();
            let places = fold.places(key).map(|(slot, state)| (if folded { slot } else { state }, state));
            a.take(row, lane, places, vector)
        }
        None => a.take(row, lane, (0..row.len()).map(|state| (state, state)), vector),
    }
}

fn origins<A: Arithmetic>(
    a: A,
    loaded: &LoadedGroup<'_>,
    row: &[A::Value],
    lane: usize,
    origins: &mut [u16],
) {
    // The tag of an impossible state is arbitrary, and is never followed.
    let tag = |slot: usize| a.tag(&row[slot], lane).min(row.len() - 1);
    let rows = loaded.rows(lane);
    match loaded.fold {
        Some(fold) => fold.places(rows[loaded.lane_steps[lane]] as usize).for_each(|(slot, state)| {
            origins[state] = fold.state(rows[0] as usize, tag(slot)).unwrap_or(0) as u16;
        }),
        None => origins.iter_mut().enumerate().for_each(|(state, origin)| *origin = tag(state) as u16),
    }
}
