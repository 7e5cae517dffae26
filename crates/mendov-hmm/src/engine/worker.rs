//! One thread's buffers, and the sweeps over a group of tiles.

use super::Engine;
use super::arithmetic::{Arithmetic, BANKS, LANES, LaneSet, MOST_LANES, Probability};
use super::counter::WIDEST_SQUARE;
use super::group::{Group, LoadedGroup, Segment};
use super::lookup::Lookup;
use super::matrix::Layout;
use super::observed::Weigher;
use super::recurrence::{self, SegmentRows, Transitions, padded};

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
    /// The matrices that each lane picks its own from: those of a fold, or the powers of a spacing.
    pub matrices: Lookup,
    /// What a step under a spacing multiplies each state's row of its matrix by, if anything.
    pub tags: Vec<W>,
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
    /// As [`recurrence::run`] leaves them, and then some values to spare.
    pub weights: &'a [V],
    /// Rows for the position after the last step.
    pub beta_after: &'a [V],
}

impl<V: Copy> Steps<'_, V> {
    /// For each bank, what turns α × β into a probability. No rescaling falls inside a segment, so
    /// one position tells.
    #[inline(always)]
    pub fn normalisers<A: Probability<Value = V>>(&self, a: A, banks: usize, size: usize) -> [V; BANKS] {
        let mut scales = [a.zero(); BANKS];
        for (bank, scale) in scales[..banks].iter_mut().enumerate() {
            let mut sum = a.zero();
            for (&alpha, &beta) in self.alpha[bank * size..][..size].iter().zip(&self.beta[bank * size..]) {
                sum = a.add_product(sum, alpha, beta);
            }
            *scale = a.reciprocal(sum);
        }
        scales
    }
}

pub(super) type Visit<'a, V> = dyn FnMut(&LoadedGroup<'_>, Steps<'_, V>) + 'a;

pub(super) struct Worker<'a, A: Arithmetic> {
    pub a: A,
    pub engine: &'a Engine<'a>,
    program: &'a Program<A::Weight>,
    emissions: &'a Lookup,
    pub loaded: LoadedGroup<'a>,
    /// Every forward row of the group, if they were kept.
    pub alpha: Vec<A::Value>,
    /// Two halves that take turns, for rows that are not kept.
    scratch: Vec<A::Value>,
    /// A segment's, or with `keeps_weights` those of every step.
    weights: Vec<A::Value>,
    keeps_weights: bool,
    /// With a spacing, a segment's emissions before they go into its matrices.
    emitted: Vec<A::Value>,
    weigher: Option<Weigher<'a>>,
    has_origins: bool,
}

impl<'a, A: Arithmetic> Worker<'a, A> {
    pub fn new(
        a: A,
        engine: &'a Engine<'a>,
        program: &'a Program<A::Weight>,
        emissions: &'a Lookup,
        has_origins: bool,
    ) -> Self {
        let (alpha, scratch, weights) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            a,
            engine,
            program,
            emissions,
            loaded: LoadedGroup::default(),
            alpha,
            scratch,
            weights,
            keeps_weights: false,
            emitted: Vec::new(),
            weigher: engine
                .data
                .densities()
                .map(|densities| Weigher::new(densities, engine.graph.states(), engine.mixes_in_one_step)),
            has_origins,
        }
    }

    /// With `keep`, the group is to be smoothed, counted or traced.
    pub fn load(&mut self, group: &Group, keep: bool) {
        mendov_runtime::check_interrupt();
        self.loaded.load::<A>(self.engine, &group.tiles);
        self.loaded.cut_segments(self.program.interval, keep);
        let LoadedGroup { size, width, banks, longest_segment, .. } = self.loaded;
        // Densities cost more to work out again on the way back than to keep.
        let is_spaced = self.engine.powers.is_some();
        self.keeps_weights = keep && self.weigher.is_some() && self.program.backward.is_some() && !is_spaced;
        grow(self.a, &mut self.emitted, if is_spaced { longest_segment * banks * padded(size) } else { 0 });
        let steps = if self.keeps_weights { self.loaded.steps } else { longest_segment };
        grow(self.a, &mut self.weights, steps * banks * width + WIDEST_SQUARE);
        grow(self.a, &mut self.scratch, 2 * longest_segment * banks * size);
    }

    /// Where a segment's weights start.
    fn first_weight(&self, segment: Segment) -> usize {
        if self.keeps_weights { segment.start * self.loaded.banks * self.loaded.width } else { 0 }
    }

    /// Readies the weights of a segment, and adds any factor that it takes out to `logs`.
    fn transitions(
        &mut self,
        segment: Segment,
        layout: &'a Layout<A::Weight>,
        logs: &mut [f64; MOST_LANES],
    ) -> Transitions<'a, A::Weight> {
        let (keys, first) = (self.loaded.keys(segment), self.first_weight(segment));
        if let Some(fold) = self.loaded.fold {
            self.program.matrices.fill(self.a, keys, fold.rows * fold.rows, &mut self.weights);
            return Transitions::Own { size: fold.slots };
        }
        let is_spaced = self.engine.powers.is_some();
        let emissions = if is_spaced { &mut self.emitted[..] } else { &mut self.weights[first..] };
        let columns = self.emissions.short_columns(self.a, self.loaded.rows.limit);
        if let Some(weigher) = &mut self.weigher {
            weigher.fill(self.a, &self.loaded.observed, segment, emissions, logs);
        } else if columns.is_some() && !is_spaced {
            return Transitions::Shared(layout, columns);
        } else {
            self.emissions.fill(self.a, keys, self.loaded.rows.limit, emissions);
        }
        if is_spaced { self.own_matrices(segment) } else { Transitions::Shared(layout, None) }
    }

    /// Multiplies the power that each step crosses by the emissions that it arrives at.
    fn own_matrices(&mut self, segment: Segment) -> Transitions<'a, A::Weight> {
        let (a, keys, tags) = (self.a, self.loaded.powers(segment), &self.program.tags);
        self.program.matrices.fill(a, keys, self.loaded.powers.limit, &mut self.weights);
        run_sized::<A, 4>(
            a,
            self.loaded.size,
            #[inline(always)]
            |size| {
                for step in 0..keys.len() {
                    let emissions = &self.emitted[step * padded(size)..][..size];
                    let matrix = &mut self.weights[step * padded(size * size)..][..size * size];
                    for i in 0..size {
                        for j in 0..size {
                            let weight = a.times(matrix[i * size + j], emissions[j]);
                            matrix[i * size + j] =
                                if i < tags.len() { a.times(weight, a.splat(tags[i])) } else { weight };
                        }
                    }
                }
            },
        );
        Transitions::Own { size: self.loaded.size }
    }

    /// Carries each lane's vector from the end of its tile to the start, showing `visit` each
    /// segment. The group must be loaded; lanes lost already are left out.
    pub fn backward(&mut self, group: &mut Group, visit: &mut Visit<'_, A::Value>) {
        let (a, size, banks) = (self.a, self.loaded.values(), self.loaded.banks);
        let layout = self.program.backward.as_ref().expect("sum-product has a backward matrix");
        let half = self.loaded.longest_segment * size;
        let mut at = 0;
        self.scratch[..size].fill(a.zero());
        for index in (0..=self.loaded.segments.len()).rev() {
            let segment = index.checked_sub(1).map(|index| self.loaded.segments[index]);
            let position = segment.map_or(0, |segment| segment.start + segment.steps);
            let row = &mut self.scratch[at..at + size];
            if segment.is_none_or(|segment| segment.rescale) {
                for lane in self.loaded.ending_at(position) {
                    group.log_scales[lane] = 0.0;
                    if !group.is_lost(lane) {
                        put(a, &self.loaded, row, lane, position, group.vector(lane));
                    }
                }
                group.lost |= rescale(a, &self.loaded, row, position, &mut group.log_scales);
            }
            let Some(segment) = segment.filter(|_| !group.all_lost()) else { break };
            let transitions = if self.keeps_weights {
                Transitions::Shared(layout, None)
            } else {
                self.transitions(segment, layout, &mut group.log_scales)
            };
            let first = self.first_weight(segment);
            let to = if at < half { half } else { 0 };
            let [known, rows] = self
                .scratch
                .get_disjoint_mut([at..at + size, to..to + segment.steps * size])
                .expect("two halves");
            let weights = &mut self.weights[first..][..segment.steps * banks * self.loaded.width];
            let keys = self.loaded.keys(segment);
            recurrence::run::<A, true>(a, &transitions, SegmentRows { banks, keys, known, weights, rows });
            let alpha = self.alpha.get(segment.start * size..position * size).unwrap_or_default();
            visit(
                &self.loaded,
                Steps { segment, alpha, beta: rows, weights: &self.weights[first..], beta_after: known },
            );
            at = to;
        }
        for lane in 0..group.tiles.len() {
            let row = &self.scratch[at..at + size];
            group.log_scales[lane] +=
                take(a, self.engine, &self.loaded, row, lane, 0, group.vector_mut(lane));
        }
    }

    /// Hands `group` the results of the lanes whose tiles end at `position`.
    fn finish_lanes(&self, group: &mut Group, row: &[A::Value], position: usize, logs: &[f64; MOST_LANES]) {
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
        self.load(group, keep);
        let (a, size, states) = (self.a, self.loaded.values(), self.engine.graph.states());
        let half = self.loaded.longest_segment * size;
        if keep {
            grow(a, &mut self.alpha, (self.loaded.steps + 1) * size);
        }
        let mut values = std::mem::take(if keep { &mut self.alpha } else { &mut self.scratch });
        let (mut at, mut position, mut rescales) = (0, 0, true);
        let mut logs = [0.0; MOST_LANES];
        group.lost = 0;
        group.origins.resize(if self.has_origins { group.tiles.len() * states } else { 0 }, 0);
        values[..size].fill(a.zero());
        for lane in 0..group.tiles.len() {
            put(a, &self.loaded, &mut values[..size], lane, 0, group.vector(lane));
        }
        for index in 0.. {
            let row = &mut values[at..at + size];
            if rescales {
                group.lost |= rescale(a, &self.loaded, row, position, &mut logs);
                self.finish_lanes(group, row, position, &logs);
            }
            let Some(&segment) = self.loaded.segments.get(index).filter(|_| !group.all_lost()) else { break };
            let transitions = self.transitions(segment, &self.program.forward, &mut logs);
            let first = self.first_weight(segment);
            let other_half = if at < half { half } else { 0 };
            let to = if keep { at + size } else { other_half };
            let [known, rows] =
                values.get_disjoint_mut([at..at + size, to..to + segment.steps * size]).expect("two halves");
            let keys = self.loaded.keys(segment);
            let (banks, weights) = (self.loaded.banks, &mut self.weights[first..]);
            recurrence::run::<A, false>(a, &transitions, SegmentRows { banks, keys, known, weights, rows });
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

/// Returns the lanes that are lost at `position`.
fn rescale<A: Arithmetic>(
    a: A,
    loaded: &LoadedGroup<'_>,
    rows: &mut [A::Value],
    position: usize,
    logs: &mut [f64; MOST_LANES],
) -> LaneSet {
    let mut lost = 0;
    for (bank, (row, logs)) in rows.chunks_exact_mut(loaded.size).zip(logs.as_chunks_mut().0).enumerate() {
        let own = a.run(
            #[inline(always)]
            || a.rescale(row, logs),
        );
        lost |= own << (bank * LANES);
    }
    if lost == 0 { 0 } else { lost & loaded.reaching(position) }
}

fn put<A: Arithmetic>(
    a: A,
    loaded: &LoadedGroup<'_>,
    row: &mut [A::Value],
    lane: usize,
    position: usize,
    vector: &[f64],
) {
    let row = &mut row[loaded.row_of(lane)];
    let mut put = |(slot, state): (usize, usize)| a.put(&mut row[slot], lane % LANES, vector[state], slot);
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
    let (key, row, lane) = (loaded.rows(lane)[position] as usize, &row[loaded.row_of(lane)], lane % LANES);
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
    let row = &row[loaded.row_of(lane)];
    // The tag of an impossible state is arbitrary, and is never followed.
    let tag = |slot: usize| a.tag(&row[slot], lane % LANES).min(row.len() - 1);
    let rows = loaded.rows(lane);
    match loaded.fold {
        Some(fold) => fold.places(rows[loaded.lane_steps[lane]] as usize).for_each(|(slot, state)| {
            origins[state] = fold.state(rows[0] as usize, tag(slot)).unwrap_or(0) as u16;
        }),
        None => origins.iter_mut().enumerate().for_each(|(state, origin)| *origin = tag(state) as u16),
    }
}
