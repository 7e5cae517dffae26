//! Backward, which turns a filled [`Lattice`] into posterior probabilities and expected counts.
//!
//! It uses Forward's scale factors and starts from the reciprocal of its total, so a forward weight
//! times a backward weight is a probability.

use mendov_runtime::dispatch;
use mendov_runtime::fearless_simd::{f32x16, prelude::*};

use super::forward::{Lattice, Task};
use super::lanes::{FLOOR, Floats, Line, Real};
use super::recurrence;

/// How much [`Backward::sweep`] works out: the flanks' posteriors alone, those of the cells too, or
/// also the expected transitions.
pub const FLANKS: u8 = 0;
pub const CELLS: u8 = 1;
pub const TALLY: u8 = 2;

/// Posterior probabilities at one letter.
#[derive(Clone, Copy, Default)]
pub struct Flanking {
    /// That N, J or C emits it.
    pub n: f32,
    pub j: f32,
    pub c: f32,
    /// That a domain begins, or ends, with it.
    pub begin: f32,
    pub end: f32,
}

/// Expected uses of the cells of one vector.
#[derive(Clone, Copy)]
pub struct Tally {
    pub entered: Floats,
    pub left: Floats,
    pub opened_insert: Floats,
    pub opened_delete: Floats,
    pub inserted: Floats,
}

impl Tally {
    /// In the order of the fields.
    pub fn to_array(self) -> [Floats; 5] {
        [self.entered, self.left, self.opened_insert, self.opened_delete, self.inserted]
    }

    pub const NONE: Self = {
        let none = Floats([FLOOR; 16]);
        Self { entered: none, left: none, opened_insert: none, opened_delete: none, inserted: none }
    };
}

/// The weights of finishing from just after some letter.
#[derive(Clone, Default)]
pub struct Frontier {
    /// The working row, then a line for its carry.
    row: Vec<[Floats; 2]>,
    /// From B; and from N, J and C if they emit the next letter.
    outer: [f64; 4],
}

#[derive(Default)]
pub struct Backward {
    pub flanking: Vec<Flanking>,
    pub tally: Vec<Tally>,
    pub frontier: Frontier,
}

impl Backward {
    /// Goes to the end of the sequence.
    pub fn start<R: Real>(&mut self, task: Task<'_>, lattice: &Lattice) {
        let (length, vectors, none) = (task.codes.len(), task.stripes.vectors(), R::weight(0.0));
        self.flanking.resize(length, Flanking::default());
        self.tally.clear();
        self.tally.resize(vectors, Tally::NONE);
        self.frontier.row.clear();
        self.frontier.row.resize(vectors + 1, [Floats([R::ZERO; 16]); 2]);
        self.frontier.outer = [none, none, none, R::div(R::weight(1.0), lattice.outer[length].c)];
    }

    /// After the first block, whether the two directions found the same total. If they did not, a
    /// path that matters was out of the range of floats.
    pub fn agrees<R: Real>(&self, task: Task<'_>, lattice: &Lattice) -> bool {
        let ([b, n, ..], [_, leave, ..]) = (self.frontier.outer, task.flanks.weights::<R>());
        (R::probability(lattice.outer[0].n, R::add(n, R::mul(b, leave))) - 1.0).abs() < 2e-3
    }

    /// Goes back over one block. From [`CELLS`] on, the lattice's cells become posteriors.
    #[inline(never)]
    pub fn sweep<R: Real, const DEPTH: u8>(&mut self, task: Task<'_>, lattice: &mut Lattice, block: usize) {
        if DEPTH >= CELLS {
            lattice.recall::<R>(task, block);
            lattice.held = None;
        }
        dispatch!(task.isa, simd => self.rows::<R, _, DEPTH>(simd, task, lattice, block));
    }

    #[inline(always)]
    fn rows<R: Real, S: Simd, const DEPTH: u8>(
        &mut self,
        simd: S,
        task: Task<'_>,
        lattice: &mut Lattice,
        block: usize,
    ) {
        let ([stay, leave, again, last], vectors) = (task.flanks.weights::<R>(), task.stripes.vectors());
        let (row, carried) = self.frontier.row.split_at_mut(vectors);
        let (mut carry, tally) = (carried[0][0].load(simd), &mut self.tally[..vectors]);
        let ([mut b, mut n, mut j, mut c], one) = (self.frontier.outer, R::weight(1.0));
        let [stay_before, stay_after] = task.outer_stays::<R>();
        let floor = f32x16::splat(simd, FLOOR);
        for (offset, letter) in lattice.letters(block).enumerate().rev() {
            let (before, here) = (lattice.outer[letter], lattice.outer[letter + 1]);
            n = R::add(n, R::mul(b, leave));
            let mut e = R::mul(c, last);
            if task.flanks.again > 0.0 {
                j = R::add(j, R::mul(b, leave));
                e = R::add(e, R::mul(j, again));
            }
            let cells =
                if DEPTH >= CELLS { &mut lattice.cells[offset * vectors..][..vectors] } else { &mut [] };
            let (entered, begin);
            entered = R::splat(simd, R::mul(before.b, here.scale));
            [carry, begin] = recurrence::backward::<R, S>(
                simd,
                (task.stripes, task.reversed),
                task.codes[letter],
                row,
                [carry, R::splat(simd, e)],
                #[inline(always)]
                |q, finish| {
                    if DEPTH < CELLS {
                        return;
                    }
                    let (m, i) = (cells[q][0].load(simd), cells[q][1].load(simd));
                    cells[q] = [
                        Floats::of(R::probabilities(m, finish.m, floor)),
                        Floats::of(R::probabilities(i, finish.i, floor)),
                    ];
                    if DEPTH == TALLY {
                        let Tally { entered: entries, left, opened_insert, opened_delete, inserted } =
                            &mut tally[q];
                        add::<R, S>(entries, entered, finish.entering);
                        add::<R, S>(left, m, finish.by_exit);
                        add::<R, S>(opened_insert, m, finish.by_insert);
                        add::<R, S>(opened_delete, m, finish.by_delete);
                        add::<R, S>(inserted, i, finish.i);
                    }
                },
            );
            b = R::total(begin);
            [n, j, c] = [R::mul(n, stay_before), R::mul(j, stay), R::mul(c, stay_after)];
            if here.scale != one {
                carry = recurrence::scale::<R, S>(simd, row, carry, here.scale);
                [b, n, j, c] = [b, n, j, c].map(|weight| R::mul(weight, here.scale));
            }
            self.flanking[letter] = Flanking {
                n: R::probability(before.n, n),
                j: R::probability(before.j, j),
                c: R::probability(before.c, c),
                begin: R::probability(before.b, b),
                end: R::probability(here.e, e),
            };
        }
        carried[0][0] = Floats::of(carry);
        self.frontier.outer = [b, n, j, c];
    }
}

#[inline(always)]
fn add<R: Real, S: Simd>(sum: &mut Floats, reached: f32x16<S>, finished: f32x16<S>) {
    *sum = Floats::of(R::probabilities(reached, finished, sum.load(reached.simd)));
}
