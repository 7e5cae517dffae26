//! A whole table as tiles, each in the narrowest lanes that hold it.

use mendov_runtime::{Isa, dispatch};

use super::tile::{Edge, Lane, Memory, Peak, Tile, Window};
use crate::Mode;
use crate::scoring::Scoring;

/// A tile's column stays in the first cache. Its rows fill whole vectors of any width.
pub(super) const ROWS: usize = 4096;
pub(super) const COLUMNS: usize = 2048;

/// The memory to sweep tables with one scoring and mode.
pub(crate) struct Grid<'a> {
    pub(super) scoring: &'a Scoring,
    pub(super) mode: Mode,
    isa: Isa,
    memory: Memory,
    /// Whether the last tile took 32 bits.
    was_wide: bool,
    peak: Peak,
}

impl<'a> Grid<'a> {
    pub fn new(scoring: &'a Scoring, mode: Mode, isa: Isa) -> Self {
        Self { scoring, mode, isa, memory: Memory::default(), was_wide: false, peak: Peak::default() }
    }

    /// The cells of row 0 or column 0 after the first `start`.
    pub(super) fn border(&self, start: usize, length: usize) -> Vec<Edge> {
        let edge = |position| {
            let best = if self.mode == Mode::Global { -self.scoring.gap(position) as i32 } else { 0 };
            Edge { best, gap: best - self.scoring.open }
        };
        (start + 1..=start + length).map(edge).collect()
    }

    /// The best score, and the cell where its alignment ends. Memory follows the query alone.
    pub fn best(&mut self, query: &[u8], target: &[u8]) -> Peak {
        let (mut left, mut corner) = (self.border(0, query.len()), 0);
        let (row, column) = (query.len(), target.len());
        let mut end = Peak { score: 0, row, column: 0 };
        self.peak = Peak::default();
        for (start, target) in (0..).step_by(COLUMNS).zip(target.chunks(COLUMNS)) {
            let top = &mut self.border(start, target.len());
            self.sweep(Tile { query, target, origin: (0, start), corner: &mut corner, left: &mut left, top });
            for (column, edge) in (start + 1..).zip(&*top).filter(|_| self.mode == Mode::Overlap) {
                if edge.best > end.score {
                    end = Peak { score: edge.best, row, column };
                }
            }
        }
        match self.mode {
            Mode::Local => self.peak,
            Mode::Global if row == 0 => Peak { score: -self.scoring.gap(column) as i32, row, column },
            Mode::Global => Peak { score: left[row - 1].best, row, column },
            Mode::Overlap => (1..).zip(left).fold(end, |end, (row, edge)| {
                if edge.best > end.score { Peak { score: edge.best, row, column } } else { end }
            }),
        }
    }

    /// Sweeps a rectangle of any size.
    pub(super) fn sweep(&mut self, Tile { query, target, origin, corner, left, top }: Tile<'_>) {
        for (block, (target, top)) in target.chunks(COLUMNS).zip(top.chunks_mut(COLUMNS)).enumerate() {
            let mut next = std::mem::replace(corner, top[top.len() - 1].best);
            for (strip, (query, left)) in query.chunks(ROWS).zip(left.chunks_mut(ROWS)).enumerate() {
                let corner = &mut std::mem::replace(&mut next, left[left.len() - 1].best);
                let origin = (origin.0 + strip * ROWS, origin.1 + block * COLUMNS);
                self.tile(Tile { query, target, origin, corner, left, top }, false);
            }
        }
    }

    /// Sweeps at most [`ROWS`] by [`COLUMNS`], and if it `records` keeps every H for [`Grid::recorded`].
    pub(super) fn tile(&mut self, mut tile: Tile<'_>, records: bool) {
        mendov_runtime::check_interrupt();
        let Scoring { open, lowest, highest, .. } = *self.scoring;
        let (borders, corner) = (tile.left.iter().chain(&*tile.top).map(|edge| edge.best), *tile.corner);
        let (low, high) = borders.fold((corner, corner), |(low, high), best| (best.min(low), best.max(high)));
        let (is_local, rows) = (self.mode == Mode::Local, tile.query.len().next_multiple_of(64));
        // Every cell is one gap away from the top.
        let least = (low - self.scoring.gap(rows) as i32).max(if is_local { 0 } else { i32::MIN });
        // A local sweep watches its scores, so it may start in lanes that they will outgrow.
        let may_stop = is_local && !records;
        let reach = i64::from(high)
            + if may_stop { 0 } else { i64::from(highest) * rows.min(tile.target.len()) as i64 };
        let window = |top: i32, margin: i32| {
            let zero = least - margin + top + 1;
            let window = Window { zero, least, most: zero + top - highest };
            (open.max(-lowest).max(highest) <= top && reach <= window.most.into()).then_some(window)
        };
        let narrow = window(i8::MAX.into(), 0).filter(|_| may_stop && least == 0);
        let (middle, wide) =
            (window(i16::MAX.into(), open.max(-lowest)), Window { zero: 0, least, most: i32::MAX });
        self.was_wide = middle.is_none();
        let done = match (narrow, middle, is_local) {
            (Some(window), ..) => self.run::<i8, true>(window, &mut tile, records),
            (_, Some(window), true) => self.run::<i16, true>(window, &mut tile, records),
            (_, Some(window), false) => self.run::<i16, false>(window, &mut tile, records),
            (_, None, true) => self.run::<i32, true>(wide, &mut tile, records),
            (_, None, false) => self.run::<i32, false>(wide, &mut tile, records),
        };
        let Tile { target, top, origin, .. } = tile;
        if done < target.len() {
            let origin = (origin.0, origin.1 + done);
            self.tile(Tile { target: &target[done..], top: &mut top[done..], origin, ..tile }, records);
        }
    }

    fn run<T: Lane, const LOCAL: bool>(
        &mut self,
        window: Window,
        tile: &mut Tile<'_>,
        records: bool,
    ) -> usize {
        let stripes = T::stripes(&mut self.memory);
        dispatch!(self.isa, simd => stripes.sweep::<_, LOCAL>(simd, self.scoring, window, tile, &mut self.peak, records))
    }

    /// H in a cell of the tile that was recorded last, counted from 0.
    #[inline]
    pub(super) fn recorded(&self, row: usize, column: usize) -> i32 {
        let ((_, middle, wide), extend) = (&self.memory, self.scoring.extend);
        if self.was_wide { wide.recorded(row, column, extend) } else { middle.recorded(row, column, extend) }
    }
}
