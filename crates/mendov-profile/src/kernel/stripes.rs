//! A profile's weights, laid out so that neighbouring nodes are never in one vector (Farrar 2007).
//!
//! With Q vectors a row, lane l of vector q holds cell l·Q + q, which is node l·Q + q + 1.

use super::lanes::{FLOOR, Floats, Line, Real, Semiring};

/// The weights at one cell. `recurrence.rs` shows where each is used.
#[derive(Clone, Copy, Debug)]
pub struct Moves<T> {
    pub entry: T,
    pub exit: T,
    pub open_insert: T,
    pub extend_insert: T,
    pub open_delete: T,
    pub extend_delete: T,
}

#[derive(Clone)]
pub struct Stripes<L> {
    pub moves: Vec<Moves<L>>,
    /// The weight of deleting from the first cell of a lane up to this one.
    pub reach: Vec<L>,
    /// The same across the 1, 2, 4, … lanes before this one.
    pub jumps: Vec<L>,
    /// Relative to B, what D at the first cell of a lane must exceed to beat an entry further on.
    pub useful_delete: L,
    /// A row for each code.
    emissions: Vec<L>,
}

/// One row of lines, with `cell` asked for every cell below `length` and `padding` in the rest.
pub fn striped<L: Line>(
    length: usize,
    padding: L::Cell,
    cell: impl Fn(usize) -> L::Cell,
) -> impl Iterator<Item = L> {
    let vectors = length.div_ceil(L::LANES);
    (0..vectors).map(move |q| {
        L::from_fn(|lane| if lane * vectors + q < length { cell(lane * vectors + q) } else { padding })
    })
}

/// The cell at `index` of a row of `vectors` lines, as (vector, lane).
#[inline(always)]
pub fn place(index: usize, vectors: usize) -> (usize, usize) {
    ((index as u32 % vectors as u32) as usize, (index as u32 / vectors as u32) as usize % Floats::LANES)
}

/// The logarithm of the weight of deleting the cells `from..to`.
fn deletion(moves: &[Moves<f32>]) -> impl Fn(usize, usize) -> f64 {
    // Counting the closed steps apart keeps differences of the sums finite.
    let mut sums = vec![(0.0, 0)];
    for cell in moves {
        let ((sum, closed), step) = (sums[sums.len() - 1], f64::from(cell.extend_delete));
        sums.push(if step.is_finite() { (sum + step, closed) } else { (sum, closed + 1) });
    }
    move |from, to| match (sums.get(from), sums.get(to)) {
        (Some(from), Some(to)) if from.1 == to.1 => to.0 - from.0,
        _ => f64::NEG_INFINITY,
    }
}

/// For each cell, the logarithm of the least D that could beat entering at any later cell.
fn least_useful_deletes(moves: &[Moves<f32>]) -> Vec<f64> {
    /// In nats, above what rounding the weights of a scan can gain.
    const MARGIN: f64 = 0.02;
    let mut least = vec![f64::INFINITY; moves.len()];
    for cell in (0..moves.len().saturating_sub(1)).rev() {
        let further = least[cell + 1] - f64::from(moves[cell].extend_delete);
        least[cell] = (f64::from(moves[cell + 1].entry) - MARGIN).min(further);
    }
    least
}

impl<L: Line> Stripes<L> {
    /// From the logarithms of each cell's moves, and a cell's emission of a code.
    pub fn new<R: Semiring<Line = L>>(
        moves: &[Moves<f32>],
        codes: usize,
        emission: impl Fn(usize, usize) -> L::Cell,
    ) -> Self {
        let (length, vectors, deletion) = (moves.len(), moves.len().div_ceil(L::LANES), deletion(moves));
        let lines = |q: usize| {
            let line = |weight: fn(&Moves<f32>) -> f32| {
                L::from_fn(|lane| {
                    moves.get(lane * vectors + q).map_or(R::ZERO, |cell| R::cell(weight(cell).into()))
                })
            };
            Moves {
                entry: line(|cell| cell.entry),
                exit: line(|cell| cell.exit),
                open_insert: line(|cell| cell.open_insert),
                extend_insert: line(|cell| cell.extend_insert),
                open_delete: line(|cell| cell.open_delete),
                extend_delete: line(|cell| cell.extend_delete),
            }
        };
        let jump = |step: u32| {
            let from = |lane: usize| lane.checked_sub(1 << step);
            L::from_fn(|lane| {
                from(lane).map_or(R::ZERO, |from| R::cell(deletion(from * vectors, lane * vectors)))
            })
        };
        let useful = least_useful_deletes(moves);
        let mut emissions = Vec::with_capacity(codes * vectors);
        (0..codes)
            .for_each(|code| emissions.extend(striped::<L>(length, R::ZERO, |cell| emission(cell, code))));
        Self {
            moves: (0..vectors).map(lines).collect(),
            reach: striped(length, R::ZERO, |cell| R::cell(deletion(cell - cell % vectors, cell))).collect(),
            jumps: (0..L::LANES.ilog2()).map(jump).collect(),
            useful_delete: L::from_fn(|lane| {
                R::cell(useful.get(lane * vectors).copied().unwrap_or(f64::INFINITY))
            }),
            emissions,
        }
    }

    /// The number of vectors in a row, Q.
    #[inline(always)]
    pub fn vectors(&self) -> usize {
        self.moves.len()
    }

    #[inline(always)]
    pub fn emissions(&self, code: u8) -> &[L] {
        &self.emissions[usize::from(code) * self.vectors()..][..self.vectors()]
    }
}

impl Stripes<Floats> {
    /// Takes the emissions of `source`, which has the same shape, with each code's multiplied by a factor.
    pub fn rescale(&mut self, source: &Self, factors: &[f32]) {
        let vectors = self.vectors();
        self.emissions.copy_from_slice(&source.emissions);
        for (row, factor) in self.emissions.chunks_mut(vectors).zip(factors) {
            row.iter_mut().for_each(|line| line.0 = line.0.map(|odds| odds * factor));
        }
    }
}

/// What Backward needs beside the [`Stripes`]: the weights that may be too small for a float, rounded
/// down where Forward rounds them up.
#[derive(Clone)]
pub struct Reversed {
    /// Entry and exit.
    pub ends: Vec<[Floats; 2]>,
    /// The weight of deleting from the first cell of a lane up to its last.
    pub reach: Floats,
    /// The same across this lane and the 0, 1, 3, 7 after it.
    pub jumps: [Floats; 4],
}

impl Reversed {
    pub fn new<R: Real>(moves: &[Moves<f32>]) -> Self {
        let (length, vectors, deletion) = (moves.len(), moves.len().div_ceil(Floats::LANES), deletion(moves));
        let cell =
            |ln: f64| Some(R::cell(ln)).filter(|&cell| R::LOGARITHMIC || cell > FLOOR).unwrap_or(R::ZERO);
        let across =
            |cells: usize| Floats::from_fn(|lane| cell(deletion(lane * vectors, lane * vectors + cells)));
        let entries = striped(length, R::ZERO, |index| cell(moves[index].entry.into()));
        let exits = striped(length, R::ZERO, |index| cell(moves[index].exit.into()));
        Self {
            ends: entries.zip(exits).map(|(entry, exit)| [entry, exit]).collect(),
            reach: across(vectors - 1),
            jumps: std::array::from_fn(|step| across(vectors << step)),
        }
    }
}
