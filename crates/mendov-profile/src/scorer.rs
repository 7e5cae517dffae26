//! A profile made ready for scoring: odds against the background, and the ways in and out.

use std::sync::OnceLock;

use mendov_runtime::Isa;
use mendov_seq::Strand;

use crate::Profile;
use crate::anchors::WordIndex;
use crate::band::Tile;
use crate::kernel::filter::Ungapped;
use crate::kernel::forward::{Flanks, Task};
use crate::kernel::lanes::{Best, Coarse, Floats, Logs, Odds, Semiring, Words};
use crate::kernel::stripes::{Moves, Reversed, Stripes, place};

/// Which part of the model a sequence must pass through. Its own ends may always stay unaligned.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    /// Any run of nodes.
    #[default]
    Local,
    /// The whole model, if only by deleting nodes.
    Global,
}

/// A transition into a match counts as at least this, because other weights are divided by it.
const LEAST_INTO_MATCH: f64 = 1e-9;

/// The weights of entering and of leaving the model at each match state.
#[derive(Clone, Debug)]
pub(crate) struct Ends {
    pub ln_entry: Vec<f64>,
    pub ln_exit: Vec<f64>,
}

impl Ends {
    fn new(profile: &Profile, mode: Mode) -> Self {
        let (nodes, t) = (profile.len(), profile.transitions());
        let (mut ln_entry, mut ln_exit) = (Vec::new(), vec![0.0; nodes]);
        // Deletes at either end emit nothing, so they fold into these weights.
        if mode == Mode::Local {
            let used = profile.occupancy();
            let total: f64 = used.iter().zip((1..=nodes).rev()).map(|(used, ends)| used * ends as f64).sum();
            ln_entry.extend(used.iter().map(|used| (used / total.max(f64::MIN_POSITIVE)).ln()));
            let mut from_delete = 1.0;
            for node in (1..nodes).rev() {
                ln_exit[node - 1] = (t[node].md * from_delete).ln_1p();
                from_delete = 1.0 + t[node].dd * from_delete;
            }
        } else {
            ln_entry.push((t[0].mm + t[0].mi).ln());
            let (mut leading, mut trailing) = (t[0].md.ln(), 0.0);
            for node in 1..nodes {
                ln_entry.push(leading + t[node].dm.ln());
                leading += t[node].dd.ln();
                ln_exit[nodes - node - 1] = t[nodes - node].md.ln() + trailing;
                trailing += t[nodes - node].dd.ln();
            }
        }
        Self { ln_entry, ln_exit }
    }
}

/// The log-probability that the null model, background letters of geometric number, has this length.
pub(crate) fn ln_null(length: usize) -> f64 {
    let length = length as f64;
    -length * length.max(1.0).recip().ln_1p() - length.ln_1p()
}

/// Scores and aligns sequences with one profile. Threads share it, each with its own
/// [`Workspace`](crate::Workspace).
pub struct Scorer {
    pub(crate) isa: Isa,
    /// In place of flanks that expect each sequence's own length.
    pub(crate) flanks: Option<Flanks>,
    /// With these, long sequences are aligned in a band.
    pub(crate) words: Option<WordIndex>,
    /// For a tile of a band, whether it starts and ends at an anchor.
    anchored: [bool; 2],
    codes: usize,
    /// Logarithms, by cell.
    moves: Vec<Moves<f32>>,
    /// The transition that is folded into each cell's emissions.
    folded: Vec<f32>,
    odds: Stripes<Floats>,
    reversed: OnceLock<Reversed>,
    logs: OnceLock<(Stripes<Floats>, Reversed)>,
    best: OnceLock<Stripes<Floats>>,
    coarse: OnceLock<Stripes<Words>>,
}

impl Scorer {
    /// For the widest instruction set.
    pub fn new(profile: &Profile, mode: Mode) -> Self {
        Self::with_ends(profile, &Ends::new(profile, mode), profile.background())
    }

    /// Runs on another instruction set.
    #[cfg(test)]
    pub(crate) fn on(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// Inserts are scaled by their way back to a match, deletes likewise, and both are divided by
    /// the match's own, which then multiplies the next emission once for all three.
    pub(crate) fn with_ends(profile: &Profile, ends: &Ends, background: &[f64]) -> Self {
        let (nodes, t) = (profile.len(), profile.transitions());
        let mm = |node: usize| if node == 0 { 1.0 } else { t[node].mm.max(LEAST_INTO_MATCH) };
        let delete = |node: usize| t[node].dm.max(LEAST_INTO_MATCH) / mm(node);
        let moves_at = |node: usize| {
            let ln =
                |possible: bool, weight: f64| if possible { weight.ln() as f32 } else { f32::NEG_INFINITY };
            let next_delete = delete((node + 1).min(nodes));
            Moves {
                entry: (ends.ln_entry[node - 1] - mm(node - 1).ln()) as f32,
                exit: ends.ln_exit[node - 1] as f32,
                open_insert: ln(node < nodes, t[node].mi * t[node].im / mm(node)),
                extend_insert: ln(node < nodes, t[node].ii),
                open_delete: ln(node + 1 < nodes, t[node].md * next_delete),
                extend_delete: ln(node + 1 < nodes, t[node].dd * next_delete / delete(node)),
            }
        };
        let moves: Vec<_> = (1..=nodes).map(moves_at).collect();
        let folded: Vec<f32> = (0..nodes).map(|node| mm(node) as f32).collect();
        let (odds, codes) = (match_odds(profile, background), profile.alphabet.code_count());
        let odds = Stripes::new::<Odds>(&moves, codes, |cell, code| odds[cell * codes + code] * folded[cell]);
        Self::from_weights(moves, folded, odds, codes)
    }

    /// The part of the profile in one tile, for the tile's `letters`. The way in and the way out at an
    /// anchor cancel the flanks' weights and the second emission of its letter.
    pub(crate) fn for_tile(&self, tile: &Tile, letters: &[u8], flanks: Flanks) -> Self {
        let (first, last) = (tile.cells.start, tile.cells.len() - 1);
        let (mut moves, ln_leave) =
            (self.moves[tile.cells.clone()].to_vec(), (1.0 - flanks.stay).ln() as f32);
        if tile.anchored[0] {
            moves.iter_mut().for_each(|at| at.entry = f32::NEG_INFINITY);
            moves[0].entry = -ln_leave - self.emission(first, letters[0].into()).ln();
        }
        if tile.anchored[1] {
            moves.iter_mut().for_each(|at| at.exit = f32::NEG_INFINITY);
            moves[last].exit = -ln_leave;
            moves[last].open_insert = f32::NEG_INFINITY;
        }
        let codes = letters.iter().max().map_or(0, |&code| usize::from(code) + 1);
        let odds = Stripes::new::<Odds>(&moves, codes, |cell, code| self.emission(first + cell, code));
        let part = Self::from_weights(moves, self.folded[tile.cells.clone()].to_vec(), odds, codes);
        Self { isa: self.isa, flanks: Some(flanks), anchored: tile.anchored, ..part }
    }

    /// A copy for [`Scorer::rescale`].
    pub(crate) fn copy_of_weights(&self) -> Self {
        let copy = Self::from_weights(self.moves.clone(), self.folded.clone(), self.odds.clone(), self.codes);
        Self { isa: self.isa, reversed: self.reversed.clone(), ..copy }
    }

    /// Makes a copy of `source` score against another background, for which the odds of each code are
    /// multiplied by a factor.
    pub(crate) fn rescale(&mut self, source: &Self, factors: &[f32]) {
        self.odds.rescale(&source.odds, factors);
        (self.logs, self.best, self.coarse) = Default::default();
    }

    fn from_weights(moves: Vec<Moves<f32>>, folded: Vec<f32>, odds: Stripes<Floats>, codes: usize) -> Self {
        Self {
            isa: Isa::current(),
            flanks: None,
            words: None,
            anchored: [false; 2],
            codes,
            odds,
            moves,
            folded,
            reversed: OnceLock::new(),
            logs: OnceLock::new(),
            best: OnceLock::new(),
            coarse: OnceLock::new(),
        }
    }

    /// The number of match states.
    pub fn nodes(&self) -> usize {
        self.moves.len()
    }

    pub(crate) fn flanks_for(&self, codes: &[u8]) -> Flanks {
        self.flanks.unwrap_or(Flanks::one_domain(codes.len()))
    }

    pub(crate) fn codes(&self) -> usize {
        self.codes
    }

    pub(crate) fn folded(&self) -> &[f32] {
        &self.folded
    }

    /// A cell's emission weight, transition included.
    fn emission(&self, cell: usize, code: usize) -> f32 {
        let (q, lane) = place(cell, self.odds.vectors());
        self.odds.emissions(code as u8)[q].0[lane]
    }

    /// How much likelier a code is at a cell's match than in the background.
    pub(crate) fn match_odds(&self, cell: usize, code: usize) -> f32 {
        self.emission(cell, code) / self.folded[cell]
    }

    fn stripes<R: Semiring>(&self, moves: &[Moves<f32>]) -> Stripes<R::Line> {
        Stripes::new::<R>(moves, self.codes, |cell, code| R::cell(self.emission(cell, code).ln().into()))
    }

    /// The best path never takes deletes on its way out if it may leave without them.
    fn best_moves(&self) -> Vec<Moves<f32>> {
        self.moves.iter().map(|&at| Moves { exit: at.exit.min(0.0), ..at }).collect()
    }

    pub(crate) fn in_odds<'a>(&'a self, codes: &'a [u8], flanks: Flanks) -> Task<'a> {
        let reversed = self.reversed.get_or_init(|| Reversed::new::<Odds>(&self.moves));
        Task { isa: self.isa, stripes: &self.odds, reversed, flanks, codes, anchored: self.anchored }
    }

    pub(crate) fn in_logs<'a>(&'a self, codes: &'a [u8], flanks: Flanks) -> Task<'a> {
        let (stripes, reversed) =
            self.logs.get_or_init(|| (self.stripes::<Logs>(&self.moves), Reversed::new::<Logs>(&self.moves)));
        Task { isa: self.isa, stripes, reversed, flanks, codes, anchored: self.anchored }
    }

    pub(crate) fn for_best_path<'a>(&'a self, codes: &'a [u8], flanks: Flanks) -> Task<'a> {
        Task {
            stripes: self.best.get_or_init(|| self.stripes::<Best>(&self.best_moves())),
            ..self.in_odds(codes, flanks)
        }
    }

    pub(crate) fn ungapped(&self) -> Ungapped {
        Ungapped::new(self.nodes(), self.codes, |cell, code| self.match_odds(cell, code).ln().into())
    }

    /// The same for DNA whose other strand matches.
    pub(crate) fn ungapped_reverse(&self) -> Ungapped {
        let complement = |code: usize| Strand::Reverse.read(&[code as u8]).next().map_or(code, usize::from);
        let score = |cell, code| self.match_odds(self.nodes() - 1 - cell, complement(code)).ln().into();
        Ungapped::new(self.nodes(), self.codes, score)
    }

    pub(crate) fn coarse(&self) -> &Stripes<Words> {
        self.coarse.get_or_init(|| self.stripes::<Coarse>(&self.best_moves()))
    }
}

/// By cell and code. An ambiguous letter takes the mean score of those it stands for; a stop cannot match.
fn match_odds(profile: &Profile, background: &[f64]) -> Vec<f32> {
    let alphabet = &profile.alphabet;
    let stop = alphabet.code("*");
    let (mut odds, mut scores) = (Vec::with_capacity(profile.len() * alphabet.code_count()), Vec::new());
    for row in profile.matches.chunks(alphabet.len()) {
        let start = odds.len();
        odds.extend(row.iter().zip(background).map(|(p, f)| (p / f) as f32));
        scores.clear();
        scores.extend(odds[start..].iter().map(|odds| f64::from(odds.ln())));
        for code in alphabet.len() as u32..alphabet.code_count() as u32 {
            let members = || alphabet.members(code).iter().map(|&letter| letter as usize);
            let share: f64 = members().map(|letter| background[letter]).sum();
            let mean = members().map(|letter| background[letter] * scores[letter]).sum::<f64>() / share;
            odds.push(if stop == Some(code) { 0.0 } else { (mean as f32).exp() });
        }
    }
    odds
}
