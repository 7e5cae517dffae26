//! Walking back through a filled [`Lattice`]: along the best path, or along paths drawn at random.

use super::forward::{Lattice, Outer, Task};
use super::lanes::{Floats, Real};
use super::stripes::place;
use crate::Slot;

/// The state that emitted the letter a walker has just passed. Cells count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Left,
    Between,
    Right,
    Match(u32),
    Insert(u32),
}

impl State {
    /// Its slot in a path with one domain.
    pub fn slot(self, nodes: usize) -> Slot {
        match self {
            Self::Match(cell) => Slot::matched(cell as usize + 1),
            Self::Insert(cell) => Slot::insert(cell as usize + 1),
            Self::Left | Self::Between => Slot::insert(0),
            Self::Right => Slot::insert(nodes),
        }
    }
}

/// Picks one of the ways into a state, which are offered in turn.
pub trait Chooser {
    /// Starts a choice among weights that come to `total`.
    fn start(&mut self, total: f64);
    /// Whether to take this one.
    fn takes(&mut self, weight: f64) -> bool;
}

/// Takes the first way that is as good as the best, up to rounding.
#[derive(Default)]
pub struct Greedy(f64);

impl Chooser for Greedy {
    fn start(&mut self, total: f64) {
        self.0 = total - 2e-6 * (4.0 + total.abs());
    }

    fn takes(&mut self, weight: f64) -> bool {
        weight >= self.0
    }
}

/// Takes each way in proportion to its weight.
pub struct AtRandom<G>(pub G, pub f64);

impl<G: rand::RngCore> Chooser for AtRandom<G> {
    #[inline(always)]
    fn start(&mut self, total: f64) {
        self.1 = total * (f64::from(self.0.next_u32()) / 4_294_967_296.0);
    }

    #[inline(always)]
    fn takes(&mut self, weight: f64) -> bool {
        self.1 -= weight;
        self.1 < 0.0
    }
}

/// One letter's row, as seen from the next letter.
struct View<'a> {
    task: Task<'a>,
    cells: &'a [[Floats; 2]],
    places: &'a [(u32, u8)],
    outer: Outer,
    flanks: [f64; 4],
}

/// Takes `count` walkers from the last letter to the first. At each letter `visit` is told the
/// walker, the letter, its state and the state of the letter after. The total must not be zero.
#[inline(never)]
pub fn walk<R: Real>(
    task: Task<'_>,
    lattice: &mut Lattice,
    nodes: usize,
    count: usize,
    chooser: &mut impl Chooser,
    mut visit: impl FnMut(usize, usize, State, bool),
) {
    let (vectors, flanks) = (task.stripes.vectors(), task.flanks.weights::<R>());
    let places: Vec<_> =
        (0..nodes).map(|cell| place(cell, vectors)).map(|(q, lane)| (q as u32, lane as u8)).collect();
    // Each walker's state at the letter after, and the weight of the ways into it.
    let mut walkers = vec![(State::Right, 0.0); count];
    for block in (0..lattice.blocks()).rev() {
        lattice.recall::<R>(task, block);
        for (cells, letter) in lattice.cells.chunks_exact(vectors).zip(lattice.letters(block)).rev() {
            let view = View { task, cells, places: &places, outer: lattice.outer[letter + 1], flanks };
            let (emissions, before) = (task.stripes.emissions(task.codes[letter]), lattice.outer[letter]);
            let unscale = R::div(R::weight(1.0), view.outer.scale);
            for (index, walker) in walkers.iter_mut().enumerate() {
                let (state, ends_domain) = view.step::<R>(*walker, &before, chooser);
                let total = match state {
                    State::Match(cell) => {
                        let (q, lane) = view.place(cell);
                        R::div(cells[q][0].0[lane].into(), emissions[q].0[lane].into())
                    }
                    State::Insert(cell) => view.weight(cell, 1),
                    _ => 0.0,
                };
                *walker = (state, R::mul(total, unscale));
                visit(index, letter, state, ends_domain);
            }
        }
    }
}

/// The likeliest way offered so far, for when rounding leaves none taken.
struct Fallback(f64, State);

impl Fallback {
    #[inline(always)]
    fn offers(&mut self, chooser: &mut impl Chooser, weight: f64, state: State) -> bool {
        let taken = chooser.takes(weight);
        if taken || weight > self.0 {
            *self = Self(weight, state);
        }
        taken
    }
}

impl View<'_> {
    #[inline(always)]
    fn place(&self, cell: u32) -> (usize, usize) {
        let (q, lane) = self.places[cell as usize];
        (q as usize, usize::from(lane & 15))
    }

    #[inline(always)]
    fn weight(&self, cell: u32, state: usize) -> f64 {
        let (q, lane) = self.place(cell);
        self.cells[q][state].0[lane].into()
    }

    /// The state of this letter, and whether it is the last of a domain.
    #[inline(always)]
    fn step<R: Real>(
        &self,
        (after, total): (State, f64),
        before: &Outer,
        chooser: &mut impl Chooser,
    ) -> (State, bool) {
        let [stay, _, again, last] = self.flanks;
        let mut state = match after {
            State::Match(cell) => match self.before_match::<R>(cell, total, chooser) {
                State::Between => {
                    chooser.start(R::add(self.outer.n, self.outer.j));
                    if self.task.flanks.again > 0.0 && chooser.takes(self.outer.j) {
                        State::Between
                    } else {
                        State::Left
                    }
                }
                state => return (state, false),
            },
            State::Insert(cell) => {
                let (q, lane) = self.place(cell);
                let (at, mut way) = (&self.task.stripes.moves[q], Fallback(f64::NEG_INFINITY, after));
                chooser.start(total);
                let opened = R::mul(self.weight(cell, 0), at.open_insert.0[lane].into());
                if !way.offers(chooser, opened, State::Match(cell)) {
                    way.offers(chooser, R::mul(self.weight(cell, 1), at.extend_insert.0[lane].into()), after);
                }
                return (way.1, false);
            }
            flank => flank,
        };
        if state != State::Left {
            let (stayed, ended) = if state == State::Right { (before.c, last) } else { (before.j, again) };
            let (stayed, ended) =
                (R::mul(R::mul(stayed, self.outer.scale), stay), R::mul(self.outer.e, ended));
            chooser.start(R::add(stayed, ended));
            if !chooser.takes(stayed) {
                state = self.out_of_model::<R>(chooser);
            }
        }
        (state, matches!(state, State::Match(_)))
    }

    /// The state before a match. [`State::Between`] stands for the begin state.
    #[inline(always)]
    fn before_match<R: Real>(&self, cell: u32, total: f64, chooser: &mut impl Chooser) -> State {
        let Some(before) = cell.checked_sub(1) else { return State::Between };
        chooser.start(total);
        if chooser.takes(self.weight(before, 0)) {
            return State::Match(before);
        }
        let (moves, mut way) =
            (&self.task.stripes.moves, Fallback(self.weight(before, 0), State::Match(before)));
        let (q, lane) = self.place(cell);
        if way.offers(chooser, self.weight(before, 1), State::Insert(before))
            || way.offers(chooser, R::mul(self.outer.b, moves[q].entry.0[lane].into()), State::Between)
        {
            return way.1;
        }
        let mut deleted = R::weight(1.0);
        for from in (0..before).rev() {
            let (q, lane) = self.place(from);
            let opened = R::mul(self.weight(from, 0), moves[q].open_delete.0[lane].into());
            if way.offers(chooser, R::mul(opened, deleted), State::Match(from)) {
                break;
            }
            deleted = R::mul(deleted, moves[q].extend_delete.0[lane].into());
        }
        way.1
    }

    /// The match from which the end state was reached.
    fn out_of_model<R: Real>(&self, chooser: &mut impl Chooser) -> State {
        let mut way = Fallback(f64::NEG_INFINITY, State::Match(0));
        chooser.start(self.outer.e);
        for cell in (0..self.places.len() as u32).rev() {
            let (q, lane) = self.place(cell);
            let weight = R::mul(self.weight(cell, 0), self.task.stripes.moves[q].exit.0[lane].into());
            if way.offers(chooser, weight, State::Match(cell)) {
                break;
            }
        }
        way.1
    }
}
