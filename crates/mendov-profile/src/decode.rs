//! Scoring and aligning one sequence. Each job runs in scaled floats first, and again in logarithms
//! if Forward and Backward disagree.

use std::f64::consts::LN_2;

use mendov_runtime::dispatch;

use crate::band::Band;
use crate::kernel::accuracy::Accuracy;
use crate::kernel::backward::{Backward, CELLS, FLANKS, TALLY};
use crate::kernel::forward::{Flanks, Lattice, Task};
use crate::kernel::lanes::{Best, Floats, Line, Logs, Odds, Real};
use crate::kernel::stripes::place;
use crate::kernel::walk::{Greedy, walk};
use crate::scorer::ln_null;
use crate::{Path, Scorer, Slot};

/// Which alignment to give.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Method {
    /// The one with the most letters expected to be placed correctly.
    #[default]
    Accuracy,
    /// The likeliest.
    Viterbi,
}

/// Buffers that serve one sequence after another. They hold at most 64 MB of cells, and about 100
/// bytes a letter.
#[derive(Default)]
pub struct Workspace {
    pub(crate) lattice: Lattice,
    pub(crate) backward: Backward,
    accuracy: Accuracy,
    /// For each code, a row of the expected times that each match emitted it.
    pub(crate) emitted: Vec<Floats>,
}

/// Tries a job in odds, then in logarithms. None if no path is possible.
macro_rules! in_range {
    ($scorer:expr, $codes:expr, $flanks:expr, $work:ident.$job:ident($($argument:expr),*)) => {
        $work.$job::<Odds>($scorer.in_odds($codes, $flanks), $($argument),*)
            .or_else(|| $work.$job::<Logs>($scorer.in_logs($codes, $flanks), $($argument),*))
    };
}

impl Scorer {
    /// The log-odds in bits of all the alignments with one domain, against the null model.
    pub fn score_bits(&self, codes: &[u8], work: &mut Workspace) -> f64 {
        let total = self.flank_posteriors(codes, self.flanks_for(codes), work);
        (total.unwrap_or(f64::NEG_INFINITY) - ln_null(codes.len())) / LN_2
    }

    /// Aligns one domain of a sequence. Where no path is possible, every letter stays in the flank.
    pub fn align(&self, codes: &[u8], method: Method, work: &mut Workspace) -> Path {
        let flanks = self.flanks_for(codes);
        let found = match method {
            Method::Accuracy => match Band::of(self, codes) {
                Some(band) => band.accurate_path(work),
                None => self.accurate_path(codes, flanks, false, work),
            },
            Method::Viterbi => self.best_path(codes, flanks, work),
        };
        let scored = |(total, path)| Path { score_bits: (total - ln_null(codes.len())) / LN_2, ..path };
        found.map_or_else(|| Path::unaligned(codes.len()), scored)
    }

    /// The logarithm of the total odds, leaving the flanks' posteriors in the workspace.
    pub(crate) fn flank_posteriors(&self, codes: &[u8], flanks: Flanks, work: &mut Workspace) -> Option<f64> {
        in_range!(self, codes, flanks, work.flanks_only())
    }

    /// The same with the path. With `count`, it also fills [`Workspace::emitted`].
    pub(crate) fn accurate_path(
        &self,
        codes: &[u8],
        flanks: Flanks,
        count: bool,
        work: &mut Workspace,
    ) -> Option<(f64, Path)> {
        in_range!(self, codes, flanks, work.accurate(self, count))
    }

    /// The same, leaving the expected emissions and transitions in the workspace.
    pub(crate) fn expect(&self, codes: &[u8], work: &mut Workspace) -> Option<f64> {
        if let Some(band) = Band::of(self, codes) {
            return band.expect(work);
        }
        in_range!(self, codes, self.flanks_for(codes), work.expected(self))
    }

    /// Replaces a path's confidence by the posteriors of its slots, unless the sequence is impossible.
    pub(crate) fn judge(&self, codes: &[u8], path: &mut Path, work: &mut Workspace) {
        if let Some(band) = Band::of(self, codes) {
            return band.judge(path, work);
        }
        in_range!(self, codes, self.flanks_for(codes), work.confidence(self.nodes(), path));
    }

    fn best_path(&self, codes: &[u8], flanks: Flanks, work: &mut Workspace) -> Option<(f64, Path)> {
        let task = self.for_best_path(codes, flanks);
        let total = Some(work.lattice.fill::<Best, true>(task)).filter(|total| total.is_finite())?;
        let (nodes, mut path) = (self.nodes(), Path::default());
        walk::<Best>(task, &mut work.lattice, nodes, 1, &mut Greedy::default(), |_, _, state, _| {
            path.slots.push(state.slot(nodes));
        });
        path.slots.reverse();
        self.judge(codes, &mut path, work);
        Some((total, path))
    }
}

impl Workspace {
    /// Forward, then Backward with `after` called on each block from the last.
    fn both_ways<R: Real, const DEPTH: u8>(
        &mut self,
        task: Task<'_>,
        mut after: impl FnMut(&mut Self, usize),
    ) -> Option<f64> {
        let total = if DEPTH == FLANKS {
            self.lattice.fill::<R, false>(task)
        } else {
            self.lattice.fill::<R, true>(task)
        };
        if !total.is_finite() {
            return None;
        }
        self.backward.start::<R>(task, &self.lattice);
        for block in (0..self.lattice.blocks()).rev() {
            self.backward.sweep::<R, DEPTH>(task, &mut self.lattice, block);
            after(self, block);
        }
        (R::LOGARITHMIC || self.backward.agrees::<R>(task, &self.lattice)).then_some(total)
    }

    fn flanks_only<R: Real>(&mut self, task: Task<'_>) -> Option<f64> {
        self.both_ways::<R, FLANKS>(task, |_, _| {})
    }

    fn expected<R: Real>(&mut self, task: Task<'_>, scorer: &Scorer) -> Option<f64> {
        self.clear_emitted(task, scorer);
        self.both_ways::<R, TALLY>(task, |work, block| work.count_emitted(task, block))
    }

    fn clear_emitted(&mut self, task: Task<'_>, scorer: &Scorer) {
        self.emitted.clear();
        self.emitted.resize(scorer.codes() * task.stripes.vectors(), Floats([0.0; 16]));
    }

    fn count_emitted(&mut self, task: Task<'_>, block: usize) {
        let (vectors, codes) = (task.stripes.vectors(), &task.codes[self.lattice.letters(block)]);
        dispatch!(task.isa, simd => {
            for (row, &code) in self.lattice.cells.chunks_exact(vectors).zip(codes) {
                for (sum, [matched, _]) in self.emitted[usize::from(code) * vectors..].iter_mut().zip(row) {
                    *sum = Floats::of(sum.load(simd) + matched.load(simd));
                }
            }
        });
    }

    fn confidence<R: Real>(&mut self, task: Task<'_>, nodes: usize, path: &mut Path) -> Option<f64> {
        let vectors = task.stripes.vectors();
        path.confidence.resize(path.slots.len(), 0.0);
        self.both_ways::<R, CELLS>(task, |work, block| {
            for (row, letter) in work.lattice.cells.chunks_exact(vectors).zip(work.lattice.letters(block)) {
                let (slot, flanking) = (path.slots[letter], work.backward.flanking[letter]);
                let (q, lane) = place(slot.node().max(1) - 1, vectors);
                path.confidence[letter] = match slot {
                    _ if slot == Slot::insert(0) => flanking.n,
                    _ if slot == Slot::insert(nodes) => flanking.c,
                    _ => row[q][usize::from(!slot.is_match())].0[lane],
                }
                .min(1.0);
            }
        })
    }

    fn best_sums(&mut self, task: Task<'_>, block: usize) {
        let letters = self.lattice.letters(block);
        let cells = &mut self.lattice.cells[..letters.len() * task.stripes.vectors()];
        self.accuracy.sweep(task.isa, cells, &self.backward.flanking, letters);
    }

    fn accurate<R: Real>(&mut self, task: Task<'_>, scorer: &Scorer, count: bool) -> Option<(f64, Path)> {
        let (length, vectors) = (task.codes.len(), task.stripes.vectors());
        if count {
            self.clear_emitted(task, scorer);
        }
        self.accuracy.start(length, vectors);
        // Where the two backward sweeps stood after each block, so that the one before can be redone.
        let mut frontiers = Vec::new();
        let total = self.both_ways::<R, CELLS>(task, |work, block| {
            if count {
                work.count_emitted(task, block);
            }
            work.best_sums(task, block);
            if block > 1 {
                frontiers.push((work.backward.frontier.clone(), work.accuracy.frontier.clone()));
            }
        })?;
        let mut path = Path {
            slots: Vec::with_capacity(length),
            confidence: Vec::with_capacity(length),
            score_bits: 0.0,
        };
        for block in 0..self.lattice.blocks() {
            if block > 0 {
                if let Some(saved) = frontiers.pop() {
                    (self.backward.frontier, self.accuracy.frontier) = saved;
                } else {
                    self.backward.start::<R>(task, &self.lattice);
                    self.accuracy.start(length, vectors);
                }
                self.backward.sweep::<R, CELLS>(task, &mut self.lattice, block);
                self.best_sums(task, block);
            }
            let letters = self.lattice.letters(block);
            self.accuracy.trace(
                &self.lattice.cells,
                &self.backward.flanking,
                letters,
                scorer.nodes(),
                &mut path,
            );
        }
        Some((total, path))
    }
}
