//! The filters, which stop all but a few pairs of a profile and a sequence.

use std::f64::consts::LN_2;

use rayon::prelude::*;

use super::{Hit, Query, Search};
use crate::kernel::filter::{Leaving, viterbi};
use crate::kernel::forward::{Flanks, Task};
use crate::kernel::lanes::{Bytes, Odds, Words};
use crate::kernel::tape::{self, Tape};
use crate::scorer::ln_null;
use crate::{Calibration, Scorer, Workspace};

/// The share of random sequences that pass each filter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Filters {
    /// The best diagonals without gaps.
    pub ungapped: f64,
    /// The best path.
    pub viterbi: f64,
    /// All paths.
    pub forward: f64,
    /// Whether the null model allows for stretches of the profile's own composition.
    pub composition: bool,
}

impl Filters {
    /// Those of hmmsearch.
    pub const FOR_SEQUENCES: Self = Self { ungapped: 0.02, viterbi: 1e-3, forward: 1e-5, composition: true };

    /// For single proteins as queries. With hmmsearch's, most chance hits of an E-value up to 1 would be
    /// stopped in a database of one proteome.
    pub const FOR_QUERIES: Self = Self { forward: 1e-4, ..Self::FOR_SEQUENCES };

    /// Those of nhmmer, but for Forward. Its 3e-5 would stop most chance hits of an E-value up to 1 in a
    /// bacterial genome.
    pub const FOR_WINDOWS: Self = Self { viterbi: 3e-3, forward: 3e-4, ..Self::FOR_SEQUENCES };

    /// A little more sensitive, and far slower.
    pub const NONE: Self = Self { ungapped: 1.0, viterbi: 1.0, forward: 1.0, composition: false };

    /// The same for windows, which only the first filter can mark.
    pub const LEAST_FOR_WINDOWS: Self = Self { ungapped: 0.4, ..Self::NONE };

    /// The usual ones for a kind of query.
    pub fn usual(query: &Query, in_windows: bool) -> Self {
        match (in_windows, query.is_sequence()) {
            (true, _) => Self::FOR_WINDOWS,
            (false, true) => Self::FOR_QUERIES,
            (false, false) => Self::FOR_SEQUENCES,
        }
    }
}

/// The log-odds in nats that a pair must reach at each filter.
pub(super) struct Cutoffs {
    pub ungapped: f64,
    /// An ungapped score so high that Viterbi need not be asked.
    pub sure: f64,
    pub viterbi: f64,
    pub forward: f64,
}

impl Cutoffs {
    fn new(tails: &Calibration, filters: &Filters) -> Self {
        let forward = tails.forward.location - filters.forward.ln() / tails.forward.lambda;
        Self {
            ungapped: LN_2 * tails.ungapped.gumbel_score(filters.ungapped),
            sure: LN_2 * tails.ungapped.gumbel_score(filters.viterbi),
            viterbi: LN_2 * tails.viterbi.gumbel_score(filters.viterbi),
            forward: if filters.forward < 1.0 { LN_2 * forward } else { f64::NEG_INFINITY },
        }
    }
}

/// A query as one search uses it.
pub(super) struct Cascade<'a> {
    pub search: &'a Search,
    /// The query's place among all.
    pub number: usize,
    pub query: &'a Query,
    pub cutoffs: Cutoffs,
}

/// Neighbouring profiles whose first filter runs as one.
pub(super) struct Panel<'a> {
    pub cascades: Vec<Cascade<'a>>,
    /// Each profile once, or once for each strand of a search in windows.
    pub tape: Tape,
}

/// What one thread reuses from sequence to sequence.
#[derive(Default)]
pub(super) struct Buffers {
    pub tape: tape::Buffers,
    sums: Vec<u8>,
    bytes: Vec<Bytes>,
    words: Vec<[Words; 2]>,
    by_length: ByLength,
    pub work: Workspace,
    /// A query's number, and its scorer for an envelope's own background. A new one for each envelope would
    /// fragment the heap, by some kilobytes for each hit.
    pub rescaled: Option<(usize, Scorer)>,
}

/// The null model's score and the cost of leaving a flank, for each length of sequence met so far. Beside one
/// short profile, their logarithms would take a tenth as long as the first filter.
#[derive(Default)]
struct ByLength(Vec<Option<(f64, Leaving)>>);

impl ByLength {
    const MOST_KEPT: usize = 2000;

    fn get(&mut self, length: usize) -> (f64, Leaving) {
        let terms = || (ln_null(length), Leaving::new(length));
        self.0.resize(Self::MOST_KEPT, None);
        self.0.get_mut(length).map_or_else(terms, |kept| *kept.get_or_insert_with(terms))
    }
}

impl<'a> Panel<'a> {
    /// Cuts the queries that have yet to converge into panels.
    pub fn of(search: &'a Search) -> Vec<Self> {
        let strands = search.windows.map_or(1, |windows| windows.strands.len());
        let (mut parts, mut cells) = (Vec::<Vec<Cascade<'_>>>::new(), Tape::CELLS);
        for (number, query) in search.queries.iter().enumerate().filter(|(_, query)| !query.has_converged) {
            if cells >= Tape::CELLS {
                parts.push(Vec::new());
                cells = 0;
            }
            cells += strands * query.nodes();
            let cascade =
                Cascade { search, number, query, cutoffs: Cutoffs::new(&query.tails, &search.filters) };
            parts.last_mut().expect("one was begun").push(cascade);
        }
        let panel = |cascades: Vec<Cascade<'a>>| {
            let tape = match search.windows {
                Some(windows) => windows.tape(&cascades),
                None => {
                    let profiles: Vec<_> = cascades.iter().map(|cascade| &cascade.query.ungapped).collect();
                    Tape::new(cascades[0].query.scorer.isa, &profiles)
                }
            };
            Self { cascades, tape }
        };
        parts.into_par_iter().map(panel).collect()
    }

    /// Shows `found` each profile, by its number, that has a domain in a sequence.
    pub fn search_whole(&self, codes: &[u8], buffers: &mut Buffers, found: &mut dyn FnMut(usize, Hit)) {
        let (null, leaving) = buffers.by_length.get(codes.len());
        let exact = self.tape.best_diagonals(codes, &mut buffers.tape, &mut buffers.sums);
        for (index, cascade) in self.cascades.iter().enumerate() {
            let (score, is_final) = cascade.query.ungapped.score_of_diagonal(buffers.sums[index], leaving);
            if is_final && score < null + cascade.cutoffs.ungapped {
                continue;
            }
            let known = Diagonals {
                at_least: if exact { score } else { f64::NEG_INFINITY },
                is_final: exact && is_final,
            };
            if let Some(hit) = cascade.whole(codes, known, null, buffers) {
                found(cascade.number, hit);
            }
        }
    }
}

/// What the best single diagonal says of the ungapped score.
struct Diagonals {
    at_least: f64,
    is_final: bool,
}

impl<'a> Cascade<'a> {
    /// The steps after the tape, for a whole sequence.
    fn whole(&self, codes: &[u8], known: Diagonals, null: f64, buffers: &mut Buffers) -> Option<Hit> {
        let (query, biased_null) = (self.query, null + self.ln_biased(codes));
        let needed = null.max(biased_null) + self.cutoffs.ungapped;
        let sure = needed.max(biased_null + self.cutoffs.sure);
        let score = if known.is_final || known.at_least >= sure {
            known.at_least
        } else {
            query.ungapped.score(query.scorer.isa, codes, &mut buffers.bytes)
        };
        if score < needed || (score < sure && !self.passes_viterbi(codes, biased_null, buffers)) {
            return None;
        }
        let (task, forward) = self.forward(codes, biased_null, &mut buffers.work)?;
        self.hit(task, forward, &mut buffers.work)
    }

    /// What the null model gains by stretches of the profile's composition.
    pub fn ln_biased(&self, codes: &[u8]) -> f64 {
        if self.search.filters.composition { self.query.composition.ln_odds(codes) } else { 0.0 }
    }

    pub fn passes_viterbi(&self, codes: &[u8], null: f64, buffers: &mut Buffers) -> bool {
        let (scorer, needed) = (&self.query.scorer, null + self.cutoffs.viterbi);
        viterbi(scorer.isa, scorer.coarse(), codes, needed, &mut buffers.words) >= needed
    }

    /// Fills the workspace with Forward, and gives its score if that passes.
    pub fn forward(&self, codes: &'a [u8], null: f64, work: &mut Workspace) -> Option<(Task<'a>, f64)> {
        let task = self.query.scorer.in_odds(codes, Flanks::many_domains(codes.len()));
        let score = work.lattice.fill::<Odds, false>(task);
        (score >= null + self.cutoffs.forward && score.is_finite()).then_some((task, score))
    }
}
