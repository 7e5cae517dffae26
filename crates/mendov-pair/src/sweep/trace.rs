//! The best path, in memory that follows the lengths and not their product.
//!
//! A large rectangle is halved. Sweeping the first half gives the border of the second, which is
//! traced first; the path then goes on in the first half from where it crossed. That is about 1.5
//! sweeps in all, and gives the same path as a full table would.

use super::grid::{COLUMNS, Grid, ROWS};
use super::tile::{Edge, Peak, Tile};
use crate::{Mode, Pairing, Step};

/// The most cells recorded at once.
const RECORDED: usize = 1 << 18;

/// A path, found from its end.
struct Path {
    row: usize,
    column: usize,
    /// Inside a gap: its kind, and its score in this cell.
    gap: Option<(Step, i32)>,
    /// Whether a local path has reached its start.
    is_whole: bool,
    steps: Vec<(Step, usize)>,
}

impl Path {
    fn back(&mut self, step: Step, count: usize) {
        self.row -= if step == Step::Deletion { 0 } else { count };
        self.column -= if step == Step::Insertion { 0 } else { count };
        Step::extend(&mut self.steps, step, count);
    }
}

/// What is known of a rectangle that reaches from `origin` to the path.
#[derive(Clone, Copy)]
struct Frame<'a> {
    origin: (usize, usize),
    corner: i32,
    left: &'a [Edge],
    top: &'a [Edge],
}

impl Grid<'_> {
    /// A best alignment. Of equal ones it prefers, from the end, a pair to a gap.
    pub fn trace(&mut self, query: &[u8], target: &[u8]) -> Pairing {
        let Peak { score, row, column } = match self.mode {
            Mode::Global => Peak { score: 0, row: query.len(), column: target.len() },
            _ => self.best(query, target),
        };
        let mut path = Path { row, column, gap: None, is_whole: false, steps: Vec::new() };
        let start =
            if self.mode == Mode::Local { column.saturating_sub(self.scoring.reach(row, score)) } else { 0 };
        let (left, top) = (self.border(0, row), self.border(start, column - start));
        self.follow(
            [query, target],
            Frame { origin: (0, start), corner: 0, left: &left, top: &top },
            &mut path,
        );
        if self.mode == Mode::Global {
            path.back(Step::Insertion, path.row);
            path.back(Step::Deletion, path.column);
        }
        path.steps.reverse();
        Pairing { score: 0.0, query: path.row..row, target: path.column..column, steps: path.steps }
    }

    /// Follows the path until it leaves the frame.
    fn follow(&mut self, sequences @ [query, target]: [&[u8]; 2], frame: Frame<'_>, path: &mut Path) {
        let Frame { origin, mut corner, .. } = frame;
        let (rows, columns) = (path.row - origin.0, path.column - origin.1);
        if path.is_whole || rows == 0 || columns == 0 {
            return;
        }
        let is_small = rows <= ROWS && columns <= COLUMNS && rows * columns <= RECORDED;
        let (height, width) = match () {
            () if is_small => (rows, columns),
            () if rows > columns => ((rows / 2).next_multiple_of(64), columns),
            () => (rows, columns / 2),
        };
        let (mut left, mut top) = (frame.left[..height].to_vec(), frame.top[..width].to_vec());
        let (query, target) = (&query[origin.0..][..height], &target[origin.1..][..width]);
        let tile = Tile { query, target, origin, corner: &mut corner, left: &mut left, top: &mut top };
        if is_small {
            self.tile(tile, true);
            return self.walk(query, target, frame, path);
        }
        self.sweep(tile);
        let second = if height < rows {
            drop(left);
            let (origin, corner) = ((origin.0 + height, origin.1), frame.left[height - 1].best);
            Frame { origin, corner, left: &frame.left[height..], top: &top }
        } else {
            drop(top);
            Frame { origin: (origin.0, origin.1 + width), corner, left: &left, top: &frame.top[width..] }
        };
        self.follow(sequences, second, path);
        self.follow(sequences, frame, path);
    }

    /// The same in a tile that was just recorded. A gap is known by its score, so H is enough.
    fn walk(&self, query: &[u8], target: &[u8], frame: Frame<'_>, path: &mut Path) {
        let (open, extend) = (self.scoring.open, self.scoring.extend);
        let best = |i: usize, j: usize| match (i, j) {
            (0, 0) => frame.corner,
            (0, _) => frame.top[j - 1].best,
            (_, 0) => frame.left[i - 1].best,
            _ => self.recorded(i - 1, j - 1),
        };
        let place = |path: &Path| (path.row - frame.origin.0, path.column - frame.origin.1);
        while let (i @ 1.., j @ 1..) = place(path) {
            let (step, score) = match path.gap {
                Some(gap) => gap,
                None => {
                    let (score, a, b) = (best(i, j), query[i - 1], target[j - 1]);
                    if self.mode == Mode::Local && score == 0 {
                        path.is_whole = true;
                        return;
                    }
                    if score == best(i - 1, j - 1) + self.scoring.table[usize::from(a)][usize::from(b)] {
                        path.back(Step::of_pair(a, b, self.scoring.letters), 1);
                        continue;
                    }
                    let is_across = score == frame.left[i - 1].gap - j as i32 * extend
                        || (0..j).any(|further| {
                            score == best(i, j - 1 - further) - open - further as i32 * extend
                        });
                    (if is_across { Step::Deletion } else { Step::Insertion }, score)
                }
            };
            path.back(step, 1);
            let (i, j) = place(path);
            path.gap = (score != best(i, j) - open).then_some((step, score + extend));
        }
    }
}
